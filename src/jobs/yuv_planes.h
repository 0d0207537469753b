// Raw frames in planes, such as NV12, which are several inputs of a kernel, and several outputs.
#pragma once

#include "jobs/job.h"

// Replaces each input that is such a frame by its planes.
MUST_USE bool yuv_split_inputs(Job *job, Error *err);
// Whether the file at the path is to hold such frames.
bool yuv_is_output(const Job *job, const char *path);
// Gives each result that goes to one a further result for each further plane.
MUST_USE bool yuv_add_results(Job *job, Error *err);
// Gives the compiled chain's buffers their planes' formats and sizes, where none is stated. How a
// kernel indexes a byte pointer at half the size would not show them.
void yuv_describe_buffers(Job *job);
// Once the run is planned: refuses outputs that are not the planes of a frame. A lone output in
// colour is written in its own format.
MUST_USE bool yuv_check_results(Job *job, Error *err);
