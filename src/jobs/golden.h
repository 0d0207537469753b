// The files that a run's results are expected to match: which result each is for, how they compare,
// and their rewriting.
#pragma once

#include "jobs/job.h"

// Lists the job's goldens, and adds the results that only they ask for.
void goldens_gather(Job *job);
// Compares each. The first that differs, or else the first of all, becomes the job's comparison.
MUST_USE bool goldens_compare(Job *job, Error *err);
// Stages the results in place of those that differ or are missing. No input is replaced.
MUST_USE bool goldens_update(Job *job, Error *err);
