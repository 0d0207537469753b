// Takes a job's steps for each picture of its inputs, in order: raw frames, the images of a stream,
// or the frames of an animation.
#pragma once

#include "jobs/job.h"

bool frames_are_wanted(const Request *request);
MUST_USE bool frames_run(Job *job, const JobSteps *steps, Error *err);
