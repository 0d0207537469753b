// A process that does the launches, and can be replaced. The caller must have no threads, and must
// not have started the driver.
#pragma once

#include "base/error.h"

#include <sys/types.h>

// Zeroed memory that the caller and its workers all see; NULL if there is none. It is never freed.
void *worker_share(size_t size);
// Runs `work` in a new process, which dies with this one, and waits. `*signal_number` is what
// killed it, or 0.
MUST_USE bool worker_run(void (*work)(void *context), void *context, int *signal_number,
                         Error *err);
// The same in two steps, for several at once. The second gives the process that has ended, or -1 if
// there is none.
MUST_USE bool worker_start(void (*work)(void *context), void *context, pid_t *id, Error *err);
pid_t worker_wait_any(int *signal_number);
// Runs `work` in a new process that outlives this one, with none of its standard streams. It waits
// until that has called worker_announce or has ended, or could not be started.
void worker_detach(void (*work)(void *context), void *context);
void worker_announce(void);
// Ends the worker from within, as if `work` had returned, though its other threads may be stuck.
_Noreturn void worker_leave(void);
// For a signal handler: ends the worker, if there is one, and waits for that.
void worker_stop(void);
