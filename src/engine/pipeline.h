// A compiled chain on one queue, to be run many times. It keeps its modules, its plans and its
// memory from one run to the next, and no run sees what another left. One thread at a time uses it.
#pragma once

#include "engine/prepared.h"

#include <pthread.h>

// Set the first members, and leave the rest zero. With no queue it can only plan.
typedef struct {
    const Chain *chain;
    Pool pool;
    // Pipelines that share a device hold this for a run that needs more than the pool's allowance.
    // It may be NULL.
    pthread_mutex_t *turn;
    unsigned turn_threads; // what the queue's budget has meanwhile
    bool varies_arguments; // from run to run
    bool keeps_stages;     // on the device until pipeline_release, and fetches no results

    Module **modules; // by stage, of those that own one
    PreparedCache plans;
} Pipeline;

// Set the run's first members first. Its plans last until the pipeline plans another, or closes.
MUST_USE bool pipeline_plan(Pipeline *pipeline, Run *run, Error *err);
// Runs the stages, reads the results, and warns of pixels that any stage left unwritten. A GPU says
// only what kind of fault it met, so then the CPU device runs it again, to say where.
MUST_USE bool pipeline_launch(Pipeline *pipeline, Run *run, Error *err);
void pipeline_release(Pipeline *pipeline, Run *run);
// Lets go of what it has on the device, and keeps the plans.
void pipeline_unload(Pipeline *pipeline);
void pipeline_close(Pipeline *pipeline);
