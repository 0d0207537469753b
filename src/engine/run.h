// One pass of a chain over one set of inputs.
#pragma once

#include "engine/chain.h"
#include "engine/execution.h"

typedef VEC(Input) Inputs;

typedef struct {
    Plan plan;
    Execution execution;
    double seconds; // the device's time for the launch
} StageRun;

// Something to get out of a run.
typedef struct {
    const char *name; // as asked for, or NULL for the next output
    const char *path; // NULL for a table
    size_t follows;   // the stage that it was asked for after
    StageRun *stage;
    const Resource *resource;
    Image image;      // in the resource's format; pixels that are set beforehand are filled
    bool is_complete; // the kernel is known to write every pixel
    bool is_traced;   // the chain's traced pixel is one of its
} Result;

typedef VEC(Result) Results;

typedef struct Run {
    Arena *arena;
    Notes *notes;
    Inputs inputs; // the positional images, and those that arguments name
    Results results;
    // Finds each result's resource from the plans, or refuses them; NULL for results_resolve.
    bool (*resolve)(struct Run *run, Error *err);
    void *context;     // for that
    bool goes_on;      // from the pipeline's last run, with the variables as that left them
    bool repeats_last; // on another frame, whose pixels are not searched for mistakes

    // Once it is planned.
    const Chain *chain;
    StageRun *stages;
    // Once it is launched.
    Text printed;
    Observations observations;
    PixelTrace trace;
    const StageRun *refused; // the stage whose launch failed, if one did
} Run;

static inline StageRun *run_last_stage(const Run *run) {
    return &run->stages[run->chain->stages.count - 1];
}
