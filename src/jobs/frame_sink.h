// Writes the pictures of each frame, and gathers what the frames have to say into their job.
#pragma once

#include "jobs/frame_source.h"
#include "jobs/image_output.h"

// Set the job, and leave the rest zero. No other thread may change the job meanwhile.
typedef struct {
    Job *job;
    VEC(Series) series; // one for each path
    Frame *last;        // its result will be the job's, unless another comes
    size_t count;
    bool is_torn; // all frames were written but one that could not be read
} FrameSink;

// Takes the frame over. Its error, if it has one, is the job's.
MUST_USE bool frame_sink_take(FrameSink *sink, Frame *frame, Error *err);
// Stages the files and fills in the job's result, given the error so far; and frees all.
MUST_USE bool frame_sink_finish(FrameSink *sink, Error *err);
