#pragma once

#include "cli/cli.h"

#include <sys/types.h>

// After this, Ctrl-C and its kin leave no temporary file and no worker process behind.
void signals_install(void);
// After this, a crash of this process while memory is short is reported as that. The stack may fail
// to grow, and libraries abort. `cli` must last until the process ends.
void signals_report_shortage(const Cli *cli);
// The worker to end along with this process; 0 for none.
void signals_set_worker(pid_t worker);
