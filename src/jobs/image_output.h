// The format that each of a job's pictures is written in, and the writing.
#pragma once

#include "image/codec/series.h"
#include "jobs/job.h"

// By the path's ending; or else as the request asks, or as a PNG.
Encoding job_encoding(const Job *job, const char *path);
// A result as the file at its path takes it, with what the first input's file said that still
// holds.
MUST_USE bool job_result_image(const Job *job, const Result *result, Image *image, Error *err);
// Stages an image, to be committed with the other files. In a job that is one frame of many, it is
// only listed, for their writer.
MUST_USE bool job_stage_image(Job *job, const char *path, const Image *image, PngKeep keep,
                              Error *err);

// A series for the path, to add pictures to, and to close in any case.
Series job_series(Job *job, const char *path);
// Finishes it, and stages its file as job_stage does.
MUST_USE bool job_stage_series(Job *job, Series *series, Error *err);
// The timing that the request asks for, or else `own`.
FrameTiming job_frame_timing(const Job *job, FrameTiming own);
