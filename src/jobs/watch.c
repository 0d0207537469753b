#include "jobs/commands.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/watcher.h"
#include "engine/results.h"
#include "engine/upload.h"
#include "engine/worker.h"
#include "image/codec/image_file.h"
#include "jobs/batch_files.h"
#include "jobs/file_checks.h"
#include "jobs/image_output.h"
#include "jobs/run.h"
#include "jobs/startup.h"
#include "report/describe.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

// What outlives a worker.
typedef struct {
    size_t runs, good_runs;
    char saved[PATH_MAX]; // what started the latest run; empty for the first
    bool is_running;
    Error fatal;
    Watcher watcher;
} Shared;

typedef struct {
    Arena arena;
    const char *path;
    Stamp stamp;
    Image image;
    Resident resident;
} KeptInput;

typedef struct {
    Job *job; // as first asked for
    Shared *shared;
    Device *device;
    Queue *queue;
    NvrtcServers servers;
    VEC(KeptInput *) inputs;
    Arena last_arena;
    Image last; // the last good result
    bool needs_new_process;
} Watch;

static KeptInput *kept_input(Watch *w, const char *path) {
    Arena *arena = &w->job->arena;
    VEC_EACH (kept, &w->inputs)
        if (string_is((*kept)->path, path))
            return *kept;
    KeptInput *kept = arena_alloc(arena, sizeof *kept);
    if (!kept || !VEC_PUSH(arena, &w->inputs, kept))
        return NULL;
    *kept = (KeptInput){.arena = arena_beside(arena),
                        .path = arena_strdup(arena, path),
                        .resident.queue = w->queue};
    return kept;
}

static void forget_input(KeptInput *kept) {
    memory_free(kept->resident.queue, &kept->resident.memory);
    arena_free(&kept->arena);
    kept->stamp = (Stamp){0};
}

static Strings images_read(Job *job) {
    Strings paths = {0};
    VEC_EACH (input, &job->run.inputs)
        VEC_ADD(&job->arena, &paths, input->label);
    if (job->request.expect)
        VEC_ADD(&job->arena, &paths, job->request.expect);
    return paths;
}

static bool take_inputs(Watch *w, Job *job, Error *err) {
    Strings paths = images_read(job);
    VEC_EACH (kept, &w->inputs)
        if (string_index((*kept)->path, paths.items, paths.count) < 0)
            forget_input(*kept);
    for (size_t i = 0; i < paths.count; i++) {
        KeptInput *kept = kept_input(w, paths.items[i]);
        if (!kept)
            return FAIL_MEMORY(err);
        Stamp stamp = file_stamp(kept->path);
        if (!stamp.inode || !stamp_equal(stamp, kept->stamp)) {
            forget_input(kept);
            if (!image_read(&kept->arena, kept->path, job->request.reading, &job->notes,
                            &kept->image, err))
                return false;
            kept->stamp = stamp;
        }
        Input *input = i < job->run.inputs.count ? &job->run.inputs.items[i] : NULL;
        *(input ? &input->image : &job->expected) = kept->image;
        if (input)
            input->resident = &kept->resident;
    }
    return arena_check(&job->arena, err);
}

static bool check_files(Job *job, Error *err) {
    if (!run_steps.gather(job, err))
        return false;
    if (batch_is_wanted(&job->request))
        return FAIL(err, STATUS_USAGE,
                    "watch takes images, not a folder" REMEDY
                    "name one image, or use 'ptxrun run'");
    Strings inputs = images_read(job), outputs = files_written(job);
    bool streams =
        string_index("-", outputs.items, outputs.count) >= 0 || path_is_stream(job->request.kernel);
    VEC_EACH (input, &inputs) {
        streams |= path_is_stream(*input);
        VEC_EACH (file, &outputs)
            if (file_exists(*file) && stamp_equal(file_stamp(*file), file_stamp(*input)))
                return FAIL(err, STATUS_USAGE,
                            "%s is both read and written, so each run would start another" REMEDY
                            "write to another file",
                            *file);
    }
    return !streams || FAIL(err, STATUS_USAGE,
                            "watch cannot use standard input or output ('-')" REMEDY "name files");
}

static bool watch_files(Watcher *watcher, Job *job, const Strings *argument_files, Error *err) {
    Strings images = images_read(job);
    bool ok = true;
    VEC_EACH (path, argument_files)
        ok = ok && watcher_add(watcher, *path, err);
    VEC_EACH (path, &images)
        ok = ok && watcher_add(watcher, *path, err);
    VEC_EACH (stage, &job->request.chain.stages) {
        const char *file =
            stage->swap && stage->own_program.name ? stage->own_program.name : stage->spec.file;
        ok = ok && (!file || watcher_add(watcher, file, err));
        VEC_EACH (path, &stage->own_program.headers)
            ok = ok && watcher_add_header(watcher, *path, err);
    }
    return ok;
}

// A new worker finds the last result in the file that was written, if that holds all of it.
static void recall_last(Watch *w, const Result *result) {
    if (w->shared->good_runs && !w->last.pixels && file_is_regular(result->path) &&
        !job_encoding(w->job, result->path).format->fit &&
        !image_read(&w->last_arena, result->path, w->job->request.reading, NULL, &w->last,
                    &(Error){0}))
        w->last.pixels = NULL;
}

static bool compare_with_last(Watch *w, Job *job, const Result *result, Error *err) {
    Image now;
    Compared change = {0};
    const Comparison *c = &change.comparison;
    if (!job_result_image(job, result, &now, err) ||
        (w->last.pixels && !image_compare(&job->arena, &now, &w->last, &job->request.compare,
                                          &change.comparison, NULL, err)))
        return false;
    record_number(job->result, "changed_pixels", c->same_size ? (double)c->different_pixels : NAN);
    if (w->last.pixels)
        describe_comparison(record_object(record_aside(job->result), "change"), &change);
    else
        describe_shape(record_object(record_aside(job->result), "first"), now.extent, now.format);
    arena_free(&w->last_arena);
    w->last.pixels = NULL;
    now.stored = NULL;
    return image_convert(&w->last_arena, &now, now.format, RANGE_UNIT, &w->last, NULL, err);
}

// A kernel that only prints has no result to follow.
static const Result *result_to_follow(Job *job, Pipeline *pipeline, Error *err) {
    size_t outputs = 0;
    if (!job->run.results.count && pipeline_plan(pipeline, &job->run, err))
        VEC_EACH (r, &run_last_stage(&job->run)->plan.resources)
            outputs += resource_is_output(r);
    return run_main_result(job, outputs == 1);
}

static bool launch_and_write(Watch *w, Job *job, Error *err) {
    Pipeline pipeline = {.chain = &job->request.chain, .pool.queue = w->queue};
    const Result *result = result_to_follow(job, &pipeline, err);
    if (result)
        recall_last(w, result);
    bool ok = err->status == STATUS_OK && run_steps.prepare(job, err) &&
              job_launch(job, &run_steps, &pipeline, err);
    w->needs_new_process = w->device->kind == DEVICE_GPU && err->status >= STATUS_FAULT;
    ok = ok && run_steps.finish(job, err) && (!result || compare_with_last(w, job, result, err));
    pipeline_close(&pipeline);
    return ok;
}

// An argument file may ask for another device than the one that is open.
static bool check_device(const Watch *w, const Request *request, Error *err) {
    if (request->chain.check && w->device->kind != DEVICE_CPU)
        return FAIL(err, STATUS_USAGE,
                    SETTING("check") " needs the CPU, and this watch has the GPU" REMEDY
                                     "start it again");
    const char *now = request->device;
    return !now || string_is(w->job->request.device, now) || string_is(now, w->device->id) ||
           FAIL(err, STATUS_USAGE,
                SETTING_TO("device", "%s") " is asked for, and this watch has %s" REMEDY
                                           "start it again",
                now, w->device->id);
}

// The request is made anew each time, since its argument files may have changed.
static bool run_job(Watch *w, Job *job, Strings *argument_files, Error *err) {
    describe_device(job->result, w->device);
    bool is_read = job->front->reread(job, argument_files, err);
    // Its reader expects one format, even if the argument file that asked for it is now broken.
    job->request.as_json = w->job->request.as_json;
    job->request.command = w->job->request.command;
    job->request.chain.servers = &w->servers;
    if (!is_read || !check_device(w, &job->request, err) || !check_files(job, err))
        return false;
    double start = clock_seconds();
    if (!startup_compile(job, w->device, err))
        return false;
    record_number(job->result, "compile_ms", (clock_seconds() - start) * 1e3);
    return take_inputs(w, job, err) && launch_and_write(w, job, err);
}

static void describe_cause(Job *job, const Shared *shared) {
    record_count(job->result, "run", shared->runs);
    record_string(job->result, "saved", *shared->saved ? shared->saved : NULL);
    record_bool(record_aside(job->result), "has_had_output", shared->good_runs);
}

static void run_once(Watch *w, const char *saved) {
    Shared *shared = w->shared;
    Budget *budget = w->job->arena.budget;
    Job job;
    Error err = {0};
    Strings argument_files = {0};
    budget->is_short = false;
    job_init(&job, w->job->front, budget);
    shared->is_running = true;
    watcher_begin(&shared->watcher);
    shared->runs++;
    snprintf(shared->saved, sizeof shared->saved, "%s", saved);
    describe_cause(&job, shared);
    bool ok = run_job(w, &job, &argument_files, &err);
    shared->good_runs += ok;
    // Only a good run knows all its files. One that it no longer reads may now be its output.
    if (watch_files(&shared->watcher, &job, &argument_files, &shared->fatal) && ok)
        watcher_drop_rest(&shared->watcher);
    if (job.front->deliver(&job, &err) > STATUS_DIFFERENT && ok)
        error_set(&shared->fatal, STATUS_USAGE, "standard output is closed, so the watch ends");
    shared->is_running = false;
    job_free(&job);
}

// NVRTC's first compilation takes twice as long, and the first run may have come from the cache.
static void warm_compiler(Watch *w) {
    Arena scratch = {0};
    Target target = {.architecture = w->device->architecture,
                     .want_cubin = w->device->kind == DEVICE_GPU,
                     .no_cache = true,
                     .servers = &w->servers};
    (void)!program_load(&scratch, "invert", &(Strings){0}, &(CompilerFlags){0}, target, NULL,
                        &(Program){0}, &(Error){0});
    arena_free(&scratch);
}

static void work(void *watch) {
    Watch *w = watch;
    Shared *shared = w->shared;
    w->job->arena.budget->heap = heap_open();
    if (!startup_device(w->job, &w->device, &shared->fatal))
        return;
    warm_compiler(w);
    if (!startup_queue(w->job, w->device, &w->queue, &shared->fatal))
        return;
    if (!shared->runs) {
        w->job->front->tell(w->job);
        run_once(w, "");
    }
    while (!w->needs_new_process && shared->fatal.status == STATUS_OK)
        run_once(w, watcher_wait(&shared->watcher));
}

// The run that a worker died in gets its result like any other.
static void deliver_death(const Watch *w, int signal_number) {
    Job job;
    job_branch(w->job, w->job->arena.budget, &job);
    Error err = {0};
    error_set(&err, STATUS_SYSTEM, "the worker process died (%s)" REMEDY "save again to retry",
              strsignal(signal_number));
    describe_cause(&job, w->shared);
    job.front->deliver(&job, &err);
    job_free(&job);
}

bool job_watch(Job *job, const Strings *argument_files, Error *err) {
    if (job->request.explain)
        return job_run_once(job, &run_steps, err);
    Watch w = {.job = job,
               .shared = worker_share(sizeof(Shared)),
               .last_arena = arena_beside(&job->arena)};
    if (!w.shared)
        return FAIL_MEMORY(err);
    if (!check_files(job, err) || !watcher_open(&w.shared->watcher, err) ||
        !watch_files(&w.shared->watcher, job, argument_files, err))
        return false;
    while (w.shared->fatal.status == STATUS_OK) {
        int signal_number;
        if (!worker_run(work, &w, &signal_number, err))
            return false;
        if (signal_number && !w.shared->is_running)
            return FAIL(err, STATUS_SYSTEM,
                        "the worker process died (%s)" REMEDY "run 'ptxrun doctor'",
                        strsignal(signal_number));
        if (signal_number)
            deliver_death(&w, signal_number);
        w.shared->is_running = false;
    }
    *err = w.shared->fatal;
    return false;
}
