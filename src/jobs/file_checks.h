// What is checked of a job's files before the work.
#pragma once

#include "jobs/job.h"

// The files that the request's results and its picture of differences go to.
Strings files_written(Job *job);
// Refuses an output that cannot be written, and two uses of one file or stream. `prints` says that
// the job has words for standard output.
MUST_USE bool files_check(Job *job, const Strings *inputs, bool prints, Error *err);
// Refuses a JUnit or HTML file that cannot be written, or that is one of the `others`. Outside a
// batch, files_check does this.
MUST_USE bool files_check_reports(Job *job, const Strings *others, Error *err);
// A kernel gets the first picture of a file. This warns of the frames and images that are not used,
// and refuses to write over a file that has any. With `keeps_frames`, frames are carried over.
MUST_USE bool files_check_dropped(Job *job, bool keeps_frames, Error *err);
// Whether writing the output would replace the input, which may be standard input.
bool files_would_replace(const char *output, const char *input);
