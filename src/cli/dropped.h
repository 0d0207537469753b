// A kernel gets the first picture of a file. The others are never dropped without a word.
#pragma once

#include "cli/job.h"

// Warns of the frames and images that the job will not use, and refuses to write over a file that
// has any. With `keeps_frames`, the job carries the frames over to its output.
MUST_USE bool job_check_dropped(const Job *job, bool keeps_frames, Error *err);
