// Passes items from one thread to another, with room for one between them.
#pragma once

#include <pthread.h>
#include <stdbool.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    void *item; // once both threads are done, one that was never taken
    bool has_ended, is_refused;
} Handover;

#define HANDOVER_START \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER }

// Waits for room. False if no more are wanted, and the item is then still the caller's.
bool handover_give(Handover *handover, void *item);
// Waits for an item. NULL after the last, and once no more are wanted.
void *handover_take(Handover *handover);
// No more will come.
void handover_end(Handover *handover);
// No more are wanted.
void handover_refuse(Handover *handover);
