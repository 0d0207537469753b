// Work on other threads. Where no thread can be started, the caller's thread does the work.
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    void (*work)(void *context);
    void *context;
    pthread_t thread;
    bool running;
} Task;

// `task` must stay in place until task_wait, which may be called more than once.
void task_start(Task *task, void (*work)(void *context), void *context);
void task_wait(Task *task);

// The cores that this thread may spread its work over.
unsigned threads_available(void);
// For the whole process; call it before starting any thread.
void threads_limit(unsigned most);
// For the calling thread, while others have work of their own. 0 lifts it.
void threads_limit_own(unsigned most);

// Calls `work` once for each index below `count`, on up to `threads` threads, and waits.
void threads_for(size_t count, unsigned threads, void (*work)(void *context, size_t index),
                 void *context);
