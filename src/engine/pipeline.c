#include "engine/pipeline.h"

#include "base/checked.h"
#include "engine/passes.h"
#include "engine/results.h"
#include "engine/variables.h"

#include <stdlib.h>

#define REPLAY_SECONDS 10.0

bool pipeline_plan(Pipeline *pipeline, Run *run, Error *err) {
    run->chain = pipeline->chain;
    run->printed.arena = run->arena;
    run->refused = NULL;
    return prepared_plan(&pipeline->plans, run, err);
}

// A lone stage with the same arguments sets the same constants in every run, but a later one's
// would reach an earlier one.
static void forget_last_run(Pipeline *pipeline, Arena *arena) {
    const Chain *chain = pipeline->chain;
    for (size_t i = 0; i < chain->stages.count; i++)
        if (pipeline->modules[i] &&
            !variables_restore(arena, pipeline->pool.queue, pipeline->modules[i],
                               &chain->stages.items[i].own_program,
                               chain->stages.count > 1 || pipeline->varies_arguments))
            module_free(pipeline->pool.queue, &pipeline->modules[i]);
}

typedef struct {
    size_t last_reader;  // the stage after whose launch it is done with
    Resources handed_on; // to the stages that lead to a result
    bool leads_to_result;
} Lifetime;

static void trace_lifetimes(const Run *run, Lifetime *lifetimes) {
    size_t count = run->chain->stages.count;
    VEC_EACH (result, &run->results)
        lifetimes[result->stage - run->stages].leads_to_result = true;
    for (size_t i = count; i--;) {
        const Plan *plan = &run->stages[i].plan;
        lifetimes[i].last_reader = MAX(lifetimes[i].last_reader, i);
        // Later machine code may read it through the same reference or variable, unseen.
        VEC_EACH (r, &plan->resources)
            if (plan->signature->is_binary && r->slot->variable)
                lifetimes[i].last_reader = count - 1;
        VEC_EACH (handoff, &run->stages[i].handoffs) {
            Lifetime *from = &lifetimes[(*handoff)->stage];
            from->last_reader = MAX(from->last_reader, i);
            from->leads_to_result |= lifetimes[i].leads_to_result;
            if (lifetimes[i].leads_to_result)
                VEC_ADD(run->arena, &from->handed_on, (*handoff)->resource);
        }
    }
}

// Those that are done with once the stages from `start` to before `end` have run.
static bool retire_stages(Run *run, const Lifetime *lifetimes, size_t start, size_t end,
                          Error *err) {
    for (size_t i = 0; i < end; i++) {
        if (lifetimes[i].last_reader < start || lifetimes[i].last_reader >= end)
            continue;
        if (!results_fetch_stage(run, &run->stages[i], &lifetimes[i].handed_on, err))
            return false;
        execution_free(&run->stages[i].execution);
    }
    return true;
}

static bool launch_stages(Pipeline *pipeline, Run *run, Error *err) {
    size_t count = pipeline->chain->stages.count;
    Lifetime *lifetimes = arena_array(run->arena, count, sizeof *lifetimes);
    if (!pipeline->modules)
        pipeline->modules = calloc(count, sizeof(Module *));
    if (!lifetimes || !pipeline->modules || !run->stages)
        return FAIL_MEMORY(err);
    if (!run->goes_on)
        forget_last_run(pipeline, run->arena);
    run->observations = (Observations){.arena = run->arena, .wants = pipeline->chain->observing};
    trace_lifetimes(run, lifetimes);
    bool ok = true;
    Walk walk = {.run = run, .pool = &pipeline->pool, .modules = pipeline->modules};
    for (size_t i = 0; i < count; i++)
        run->stages[i].launches = 0;
    for (size_t start = 0, end = 0; ok && end < count; start = end)
        ok = walk_on(&walk, &end, err) &&
             (pipeline->keeps_stages || retire_stages(run, lifetimes, start, end, err));
    if (ok && pipeline->keeps_stages)
        return true;
    ok = ok && results_fetch_variables(run, err);
    pipeline_release(pipeline, run);
    return ok;
}

void pipeline_release(Pipeline *pipeline, Run *run) {
    for (size_t i = 0; run->stages && i < pipeline->chain->stages.count; i++) {
        execution_free(&run->stages[i].execution);
        run->stages[i].execution = (Execution){0};
    }
}

// False if it did not run to its end.
static bool launch_on_cpu(Run *run, bool *timed_out, Error *err) {
    Chain brief = *run->chain;
    brief.timeout = MIN(brief.timeout, REPLAY_SECONDS / (double)brief.stages.count);
    brief.times_loops = true;
    Pipeline pipeline = {.chain = &brief};
    Run again = {
        .arena = run->arena, .chain = &brief, .stages = run->stages, .printed.arena = run->arena};
    Device *cpu = NULL;
    // The GPU is lost, so its other users have no more need of the cores.
    Budget budget = {.limits = run->arena->budget ? run->arena->budget->limits : (Limits){{0}}};
    bool ok = device_open((DeviceChoice){DEVICE_CPU, 0}, NULL, NULL, &cpu, err) &&
              queue_open(cpu, &budget, &pipeline.pool.queue, err) &&
              launch_stages(&pipeline, &again, err);
    *timed_out = pipeline.pool.queue && pipeline.pool.queue->timed_out;
    pipeline_close(&pipeline);
    queue_close(&pipeline.pool.queue);
    device_close(&cpu);
    run->printed = run->printed.length ? run->printed : again.printed;
    return ok;
}

static void locate_fault(Run *run, Error *err) {
    VEC_EACH (input, &run->inputs)
        if (input->address) {
            error_set_detail(
                err, "Its inputs were lost with the GPU, so it cannot be replayed; " SETTING(
                         "check") " finds the line.");
            return;
        }
    Error found = {0};
    bool timed_out = false, ran = launch_on_cpu(run, &timed_out, &found);
    if (found.status == STATUS_FAULT && !timed_out) {
        error_set_detail(
            &found, arena_printf(run->arena, "%s; a replay on the CPU found this:", err->message));
        *err = found;
        return;
    }
    error_set_detail(
        err, ran ? "A replay on the CPU met no fault; " SETTING(
                       "check") " looks for races and unwritten memory."
             : timed_out
                 ? "A replay on the CPU met no fault in its time; " SETTING_TO(
                       "device", "cpu") " runs it to the end."
                 : arena_printf(run->arena, "It cannot be replayed on the CPU: %s", found.message));
}

static bool launch_in_turn(Pipeline *pipeline, Run *run, Error *err) {
    Budget *budget = pipeline->pool.queue->budget;
    unsigned threads = budget->threads;
    pthread_mutex_lock(pipeline->turn);
    budget->threads = pipeline->turn_threads;
    bool ok = launch_stages(pipeline, run, err);
    budget->threads = threads;
    pthread_mutex_unlock(pipeline->turn);
    return ok;
}

bool pipeline_launch(Pipeline *pipeline, Run *run, Error *err) {
    const Queue *queue = pipeline->pool.queue;
    size_t size = 0;
    for (size_t i = 0; i < run->chain->stages.count; i++)
        size = size_add(size, plan_memory_cost(&run->stages[i].plan));
    bool takes_turn = pipeline->turn && size >= pipeline->pool.allowance;
    bool ok = (takes_turn ? launch_in_turn : launch_stages)(pipeline, run, err);
    if (!ok && queue->lost_device && !queue->timed_out)
        locate_fault(run, err);
    return ok;
}

void pipeline_unload(Pipeline *pipeline) {
    pool_drain(&pipeline->pool);
    for (size_t i = 0; pipeline->modules && i < pipeline->chain->stages.count; i++)
        module_free(pipeline->pool.queue, &pipeline->modules[i]);
    free(pipeline->modules);
    pipeline->modules = NULL;
}

void pipeline_close(Pipeline *pipeline) {
    pipeline_unload(pipeline);
    prepared_clear(&pipeline->plans);
}
