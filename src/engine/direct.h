// A run on a caller's own buffers on a GPU, cut down to its launch, to be made again in place. It
// gives the same bytes as the pipeline would.
#pragma once

#include "engine/pipeline.h"

#define DIRECT_NONE SIZE_MAX

typedef struct {
    size_t offset, size;  // of its pointer among the parameters; and of its contents
    size_t input, result; // its places among the run's, or DIRECT_NONE
    bool must_clear;      // the kernel may read or leave what was there
} DirectBuffer;

typedef struct {
    Launch launch;
    uint8_t *parameters;
    VEC(DirectBuffer) buffers;
} Direct;

// Where the run's inputs and results are this time.
typedef struct {
    const uint64_t *inputs, *results;
} Addresses;

// From a run that has just been launched, with its results at those addresses. `*suits` says
// whether it can be made so. It lasts as long as the arena and the pipeline's modules.
MUST_USE bool direct_prepare(Arena *arena, Pipeline *pipeline, const Run *run, Addresses addresses,
                             Direct *direct, bool *suits, Error *err);
// Whether they are aligned, and nothing that is written overlaps anything else.
bool direct_admits(const Direct *direct, Addresses addresses);
// Leaves it running.
MUST_USE bool direct_launch(Queue *queue, void *stream, Direct *direct, Addresses addresses,
                            Error *err);
// The float parameter of that name, if no value of it could change the run's plan; or NULL.
const Slot *direct_free_scalar(const Run *run, const char *name);
