// A job for each PNG under a folder. Threads take files in turn, so that while one has the device,
// the others decode and encode. They run in a worker process, since a fault on a GPU poisons its
// process, and only a new one can go on.
#pragma once

#include "cli/job.h"

// A job for each file. Steps with no `launch` get no device.
MUST_USE bool batch_run(Cli *cli, const JobSteps *steps, Error *err);
// Runs a batch if an input is a folder, and else the one job.
MUST_USE bool job_run(Cli *cli, const JobSteps *steps, Error *err);
