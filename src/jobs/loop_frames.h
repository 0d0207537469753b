// Writes the outputs that a loop gives every so many passes, as a series for each file.
#pragma once

#include "jobs/job.h"

// Has the run, which is planned, hand its frames over, if it has any.
void loop_frames_ask(Job *job);
// Whether the result is written once for each frame.
bool loop_frames_take(const Job *job, const Result *result);
// Adds the last picture, and stages the series.
MUST_USE bool loop_frames_stage(Job *job, const Result *result, const Image *last, Error *err);
