// Times a run that has been launched once, by a pipeline that keeps its stages.
#pragma once

#include "device/gpu/gpu.h"
#include "engine/pipeline.h"

// Seconds for one pass of the whole chain. The spread is half the range between the quartiles.
typedef struct {
    double median, spread;
} Timing;

typedef struct {
    Timing warm, cold; // of the L2 cache; the CPU device and loops have NaN for the second
    size_t pixels;     // in the last stage's domain, for each of its launches
    size_t bytes;      // of the images: each counts once for being read, once for being written
    KernelUsage usage; // on a GPU, of the slowest stage
} Measurement;

MUST_USE bool run_measure(Pipeline *pipeline, Run *run, Measurement *measurement, Error *err);
// Bytes read and written in a second, by the driver's own copy of a buffer well past the L2's size.
MUST_USE bool measure_copy_bandwidth(Queue *gpu, double *bandwidth, Error *err);
// It sorts the samples.
Timing timing_of(double *samples, size_t count);
