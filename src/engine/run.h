// One pass of a chain over one set of inputs.
#pragma once

#include "engine/chain.h"
#include "engine/execution.h"

typedef VEC(Input) Inputs;

typedef struct StageRun StageRun;

typedef struct {
    StageRun *stage;
    const Resource *resource;
} StageBuffer;

// What one pass of a loop leaves to the next.
typedef struct {
    StageBuffer to, from; // the same, for an input that is stated to stay
    const char *label;    // of the source
    bool can_swap;        // their memory, in place of a copy
} Feed;

// Loops nest, and no two end at one stage.
typedef struct {
    size_t first, last;     // stages
    size_t most, every;     // passes; or 0
    VEC(StageBuffer) flags; // it ends once all are zero
    VEC(Feed) feeds;        // each is made before any that overwrites its source
} Loop;

// What a resource needs when its stage is launched again.
typedef struct {
    size_t first_reader; // the next stage that takes it, or SIZE_MAX
    bool is_contested;   // another stage sets the same variable or reference
    bool varies;         // which of its pixels are written may differ from launch to launch
} Renewal;

struct StageRun {
    Plan plan;
    VEC(const Handoff *) handoffs; // all that it takes from earlier stages
    Loop *loop;                    // the one that ends here, or NULL
    Renewal *renewals;             // for each resource; NULL if it is launched only once

    Execution execution;
    size_t launches;
    double once;    // the device's time for the first launch
    double seconds; // and its share of the time for them all
};

// Something to get out of a run.
typedef struct {
    const char *name; // as asked for, or NULL for the next output
    const char *path; // NULL for a table
    size_t follows;   // the stage that it was asked for after
    StageRun *stage;
    const Resource *resource;
    Image image;      // in the resource's format; pixels that are set beforehand are filled
    uint64_t address; // on the device, where it is to be copied packed and not fetched; or 0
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
    // Takes the results of a pass but the last, where a loop is to give them; or NULL.
    bool (*take_frame)(struct Run *run, Error *err);
    void *context;     // for those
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

static inline bool run_has_loops(const Run *run) {
    for (const StageRun *stage = run->stages; stage <= run_last_stage(run); stage++)
        if (stage->loop)
            return true;
    return false;
}
