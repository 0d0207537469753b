// What a front can ask for. Each fills in the job's result, for the front to deliver.
#pragma once

#include "jobs/job.h"

// These three make a batch if an input is a folder.
MUST_USE bool job_copy(Job *job, Error *err);
MUST_USE bool job_run(Job *job, Error *err);
MUST_USE bool job_compare(Job *job, Error *err);

// It delivers a result for each run, and returns only if it cannot go on. `argument_files` are
// those that the request was read from.
MUST_USE bool job_watch(Job *job, const Strings *argument_files, Error *err);
// It tells as it goes, and has no result but `program_code` and the status.
MUST_USE bool job_exec(Job *job, const Strings *argument_files, Error *err);
// It delivers a result for each case, and its own sums them up.
MUST_USE bool job_test(Job *job, Error *err);
MUST_USE bool job_bench(Job *job, Error *err);
MUST_USE bool job_compile(Job *job, Error *err);
// An image or a file of kernels; with NULL, the built-in kernels.
MUST_USE bool job_inspect(Job *job, const char *subject, Error *err);
// How the GPU tiles an array; `size` is as in 256x256.
MUST_USE bool job_inspect_array(Job *job, const char *size, Error *err);
MUST_USE bool job_doctor(Job *job, Error *err);
