#pragma once

#include "jobs/job.h"

// Call it before anything is changed.
Inheritance signals_inherited(void);
// After this, Ctrl-C and its kin leave no temporary file and no worker process behind.
void signals_install(void);
// After this, they end the warm worker on that connection too, and wait for it; -1 is for none.
void signals_share_end(int connection);
// After this, a crash of this process while memory is short is reported as that. The stack may fail
// to grow, and libraries abort. The job must last until this is called with NULL.
void signals_report_shortage(const Job *job);
// Dies of SIGINT, which a shell shows as 130, and takes as the end of its loop or script.
void signals_end_as_interrupted(void);
