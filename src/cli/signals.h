#pragma once

#include <sys/types.h>

// After this, Ctrl-C and its kin leave no temporary file and no worker process behind.
void signals_install(void);
// The worker to end along with this process; 0 for none.
void signals_set_worker(pid_t worker);
