#include "engine/timing.h"

#include "base/checked.h"
#include "base/clock.h"

#include <math.h>
#include <stdlib.h>

enum {
    MIN_SAMPLES = 5,
    MAX_SAMPLES = 101,
    MAX_REPEATS = 200,
    COPY_SIZE = 256 << 20,
    COPY_SAMPLES = 9
};

#define WARM_UP_SECONDS 0.05
#define SAMPLING_SECONDS 0.25
// Launches go back to back for this long, since events add microseconds of their own.
#define SAMPLE_SECONDS 1e-3

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

Timing timing_of(double *samples, size_t count) {
    qsort(samples, count, sizeof *samples, ascending);
    return (Timing){samples[count / 2], (samples[count - 1 - count / 4] - samples[count / 4]) / 2};
}

// A loop's work follows its data, so it starts from its inputs each time.
static bool time_loops(Pipeline *pipeline, Run *run, double *total, Error *err) {
    pipeline_release(pipeline, run);
    run->printed.length = 0;
    if (!pipeline_launch(pipeline, run, err))
        return false;
    for (const StageRun *stage = run->stages; stage <= run_last_stage(run); stage++)
        *total += stage->seconds;
    return true;
}

static bool time_pass(Pipeline *pipeline, Run *run, bool cold, double *total, Error *err) {
    *total = 0;
    if (run_has_loops(run))
        return time_loops(pipeline, run, total, err);
    for (size_t i = 0; i < run->chain->stages.count; i++) {
        StageRun *stage = &run->stages[i];
        Execution *e = &stage->execution;
        Launch launch = e->launch;
        launch.printed = NULL;
        launch.cold = cold && !i;
        launch.repeats =
            cold ? 0 : (unsigned)MIN(SAMPLE_SECONDS / MAX(stage->seconds, 1e-9), MAX_REPEATS);
        if (!queue_launch(e->pool->queue, e->module, &launch, &stage->seconds, err))
            return false;
        *total += stage->seconds;
    }
    return true;
}

static bool sample(Pipeline *pipeline, Run *run, bool cold, Timing *timing, Error *err) {
    double samples[MAX_SAMPLES], end = clock_seconds() + SAMPLING_SECONDS;
    size_t count = 0;
    while (count < MIN_SAMPLES || (count < MAX_SAMPLES && clock_seconds() < end))
        if (!time_pass(pipeline, run, cold, &samples[count++], err))
            return false;
    *timing = timing_of(samples, count);
    return true;
}

bool run_measure(Pipeline *pipeline, Run *run, Measurement *m, Error *err) {
    const StageRun *slowest = run->stages;
    *m = (Measurement){.cold = {NAN, NAN}};
    for (double end = clock_seconds() + WARM_UP_SECONDS, ignored; clock_seconds() < end;)
        if (!time_pass(pipeline, run, false, &ignored, err))
            return false;
    for (const StageRun *stage = run->stages; stage < run->stages + run->chain->stages.count;
         stage++) {
        slowest = stage->seconds > slowest->seconds ? stage : slowest;
        m->pixels = extent_count(stage->plan.domain) * stage->launches;
        VEC_EACH (r, &stage->plan.resources)
            if (r->is_image && r->role != ROLE_SCRATCH)
                m->bytes += extent_count(r->extent) * format_size(r->format) *
                            (r->role == ROLE_INOUT ? 2 : 1) * stage->launches;
    }
    const Execution *e = &slowest->execution;
    return sample(pipeline, run, false, &m->warm, err) &&
           (e->pool->queue->device->kind != DEVICE_GPU ||
            ((run_has_loops(run) || sample(pipeline, run, true, &m->cold, err)) &&
             gpu_kernel_usage(e->pool->queue, e->module, &e->launch, &m->usage, err)));
}

bool measure_copy_bandwidth(Queue *gpu, double *bandwidth, Error *err) {
    uint32_t size = (uint32_t)MIN(COPY_SIZE, gpu->device->limits.memory / 8);
    MemoryLayout layout = {
        .name = "copy", .format = {SAMPLE_U8, 1}, .extent = {size, 1, 1}, .pitch = size};
    Memory from = {0}, to = {0};
    double samples[COPY_SAMPLES];
    bool ok = memory_create(gpu, NULL, &layout, &from, err) &&
              memory_create(gpu, NULL, &layout, &to, err);
    for (size_t i = 0; ok && i < COPY_SAMPLES; i++)
        ok = gpu_time_copy(gpu, &to, &from, 10, &samples[i], err);
    if (ok)
        *bandwidth = 2.0 * size / timing_of(samples, COPY_SAMPLES).median;
    memory_free(gpu, &from);
    memory_free(gpu, &to);
    return ok;
}
