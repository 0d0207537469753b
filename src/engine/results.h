// What the user asked to get out of a run: which resource each request means, and its contents as a
// picture or as numbers.
#pragma once

#include "engine/run.h"
#include "image/stored.h"

// Finds each result's resource. It needs only the plans.
MUST_USE bool results_resolve(Run *run, Error *err);
// Reads a stage's results but for variables, and warns of unwritten pixels in them and in what it
// handed on, where a hole need not show as zeroes in the end.
MUST_USE bool results_fetch_stage(Run *run, StageRun *stage, const Resources *handed_on,
                                  Error *err);
// Later stages may change these, so they are read last.
MUST_USE bool results_fetch_variables(Run *run, Error *err);

// As the kernel saw it, for tables. It shares the result's pixels.
Image result_numbers(const Result *result);
// The structs of the input whose type it has, or NULL.
const Records *result_records(const Result *result);
// As it is written: as those numbers for an NPY file, or else in 8 or 16 bits for a PNG.
MUST_USE bool result_image(const Run *run, const Result *result, bool as_numbers, bool opaque,
                           Image *image, Error *err);
