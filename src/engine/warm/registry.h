// Where warm workers are found: a folder that only the user can enter. Each has a socket there, and
// a file with its state, which it keeps locked for as long as it lives.
#pragma once

#include "base/digest.h"
#include "base/text.h"

#include <sys/types.h>

typedef struct {
    char device[16];   // empty until a command has opened one
    uint64_t commands; // that it has finished
    double since;      // by clock_seconds: when it last took or finished one
    double patience;   // the seconds from then for which it is worth waiting for
    double stays;      // the seconds for which it stays idle
    bool is_busy;
} WarmState;

// A worker's place in the folder.
typedef struct {
    int folder;
    DigestHex name;
    int state, listener; // the worker's own
} WarmEntry;

// Opens the folder. If it is missing and not to be made, that is no error, and `*folder` is -1.
MUST_USE bool registry_open(Arena *arena, bool make, int *folder, Error *err);

// Takes the place and listens. False if another worker has it, or on any failure.
MUST_USE bool registry_claim(WarmEntry *entry);
void registry_publish(const WarmEntry *entry, const WarmState *state);
// Frees the place for another worker. Callers that are waiting are turned away.
void registry_withdraw(WarmEntry *entry);

// These give a connection to a process of the same user; or -1, with the cause in errno.
int registry_accept(const WarmEntry *entry);
int registry_connect(const WarmEntry *entry);
// Gives the process that has the place, or 0. That process itself must not ask.
pid_t registry_read(const WarmEntry *entry, WarmState *state);

typedef VEC(WarmEntry) WarmEntries;

// Those of dead workers too.
WarmEntries registry_list(Arena *arena, int folder);
// Ends the worker, if there is one, waits for that, and removes its files.
MUST_USE bool registry_stop(const WarmEntry *entry, Error *err);
