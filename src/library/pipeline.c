// A pipeline's life, and the calls on it that do next to nothing. call.c has the rest.
#include "library/pipeline.h"

#include "base/checked.h"
#include "base/file.h"
#include "cli/options.h"
#include "cli/parse.h"
#include "device/gpu/guest.h"
#include "jobs/startup.h"

#include <stdlib.h>

// The CPU device's buffers cost little to make.
enum { KEPT_ON_CPU = 8 << 20 };

void pipeline_keep_words(ptxrun_pipeline *p, const Job *job, const char *printed) {
    arena_free(&p->said);
    p->said = arena_beside(&job->arena);
    p->warnings = warnings_of(&p->said, &job->notes);
    p->printed = *printed ? arena_strdup(&p->said, printed) : "";
}

static bool read_request(ptxrun_pipeline *p, const char *kernel, const char *const *words,
                         Error *err) {
    Cli *cli = &p->loaded.cli;
    Arena *arena = &p->loaded.job.arena;
    if (!session_parse(&p->loaded, (const char *[]){"run", NULL}, words, option_suits_library, err))
        return false;
    if (cli->operands.count)
        return FAIL(err, STATUS_USAGE,
                    "'%s' is not an option" REMEDY "give images when the kernel is run",
                    cli->operands.items[0]);
    if (path_is_stream(kernel))
        return FAIL(err, STATUS_USAGE,
                    "the library uses no standard input" REMEDY "put the kernel in a file");
    return (VEC_PUSH(arena, &cli->operands, arena_strdup(arena, kernel)) || FAIL_MEMORY(err)) &&
           cli_take_operands(cli, err);
}

static bool take_device(ptxrun_pipeline *p, ptxrun_device *device, Error *err) {
    Request *request = &p->loaded.job.request;
    if (device->gpu < 0 || !chain_needs_cpu(&request->chain)) {
        device->users++;
        p->device = device;
        return true;
    }
    request->device = *device->asked ? device->asked : NULL;
    bool ok = startup_choose_device(request, &(DeviceChoice){0}, err);
    request->device = NULL;
    return ok && (ptxrun_device_open("cpu", &p->device, NULL) == PTXRUN_OK || FAIL_MEMORY(err));
}

static bool open_queue(ptxrun_pipeline *p, Error *err) {
    Budget *budget = &p->loaded.budget;
    Device *device = p->device->device;
    size_t share = MIN(limit_get(budget, LIMIT_MEMORY), device->limits.memory / 4);
    p->pipeline.pool.allowance = device->kind == DEVICE_CPU ? MIN(share, KEPT_ON_CPU) : share;
    if (device->kind == DEVICE_GPU && !(budget->heap = heap_open()))
        return FAIL_MEMORY(err);
    void *earlier = NULL;
    if (!device_enter(p->device, &earlier, err))
        return false;
    bool ok = queue_open(device, budget, &p->pipeline.pool.queue, err);
    device_leave(p->device, earlier);
    return ok;
}

static bool load(ptxrun_pipeline *p, ptxrun_device *device, const char *kernel,
                 const char *const *words, Error *err) {
    Job *job = &p->loaded.job;
    Chain *chain = &job->request.chain;
    p->pipeline.chain = chain;
    p->pipeline.varies_arguments = true;
    if (!read_request(p, kernel, words, err) || !take_device(p, device, err) ||
        !startup_compile(job, p->device->device, err) || !open_queue(p, err))
        return false;
    p->stated = arena_array(&job->arena, chain->stages.count, sizeof *p->stated);
    for (size_t i = 0; p->stated && i < chain->stages.count; i++)
        p->stated[i] = chain->stages.items[i].options;
    pipeline_keep_words(p, job, "");
    return true;
}

ptxrun_status ptxrun_pipeline_load(ptxrun_device *device, const char *kernel,
                                   const char *const *words, ptxrun_pipeline **pipeline,
                                   const ptxrun_error **error) {
    Error err = {0};
    ptxrun_pipeline *p = calloc(1, sizeof *p);
    if (!p) {
        (void)FAIL_MEMORY(&err);
        return error_publish(&err, error);
    }
    locale_t locale = locale_enter();
    session_start(&p->loaded);
    load(p, device, kernel, words, &err);
    locale_leave(locale);
    error_check_memory(&p->loaded.budget, &err);
    if (err.status == STATUS_OK)
        *pipeline = p;
    else
        ptxrun_pipeline_free(p);
    return error_publish(&err, error);
}

void ptxrun_pipeline_free(ptxrun_pipeline *p) {
    if (!p)
        return;
    void *earlier = NULL;
    bool has_entered = p->device && device_enter(p->device, &earlier, &(Error){0});
    if (has_entered && p->shortcuts.kept[0])
        gpu_wait_for_all(p->pipeline.pool.queue);
    shortcuts_clear(&p->shortcuts);
    pipeline_close(&p->pipeline);
    queue_close(&p->pipeline.pool.queue);
    if (has_entered)
        device_leave(p->device, earlier);
    arena_free(&p->said);
    job_free(&p->settings);
    job_free(&p->loaded.job);
    heap_close(&p->loaded.budget.heap);
    ptxrun_device_free(p->device);
    free(p);
}

ptxrun_status ptxrun_pipeline_enqueue(ptxrun_pipeline *p, const ptxrun_call *call,
                                      const ptxrun_error **error) {
    Shortcut *shortcut = shortcuts_find(&p->shortcuts, call);
    if (!shortcut)
        return PTXRUN_UNPREPARED;
    Queue *queue = p->pipeline.pool.queue;
    void *earlier = NULL;
    Error err;
    error_clear(&err);
    if (gpu_check_usable(queue, &err) && device_enter(p->device, &earlier, &err)) {
        (void)!shortcut_launch(shortcut, queue, &err);
        device_leave(p->device, earlier);
    }
    return error_publish(&err, error);
}

void ptxrun_pipeline_interrupt(ptxrun_pipeline *p) {
    p->loaded.budget.is_interrupted = true;
}

const char *ptxrun_pipeline_warnings(const ptxrun_pipeline *p) {
    return p->warnings;
}

const char *ptxrun_pipeline_printed(const ptxrun_pipeline *p) {
    return p->printed;
}
