// Makes a job of each frame, from the inputs of the job that they belong to.
#pragma once

#include "image/codec/frame_reader.h"
#include "jobs/job.h"

typedef struct {
    Job job;
    size_t number; // from 1
    FrameTiming timing;
    Error err; // it could not be read or run, and is the last
    bool is_unread;
} Frame;

typedef struct {
    Job pattern; // the request as it was before compiling, which another thread may do meanwhile
    int stop;    // as a FrameReader's
    FrameReader *readers; // one for each input
    Image *firsts;        // an input of one picture is the same in every frame
    size_t count;
} FrameSource;

// The job's files must be gathered. The source must stay in place; close it even after a failure.
MUST_USE bool frame_source_open(FrameSource *source, const Job *job, Error *err);
// From any thread: ends a wait for input, as if the input had ended.
void frame_source_stop(FrameSource *source);
// NULL after the last, and if there is no memory for one; its budget then says so.
Frame *frame_source_next(FrameSource *source);
// Once its frames are freed.
void frame_source_close(FrameSource *source);
void frame_free(Frame **frame);
