#include "jobs/startup.h"

#include "base/file.h"
#include "base/threads.h"
#include "image/codec/image_file.h"
#include "jobs/kept.h"
#include "jobs/yuv_planes.h"
#include "report/describe.h"
#include "report/describe_observed.h"

typedef struct {
    const char *path;
    Image *image;
    ReadOptions options;
    Arena arena;
    Notes notes;
    Error err;
} Reading;

typedef VEC(Reading) Readings;

static void read_one(void *readings, size_t index) {
    Reading *r = &((Readings *)readings)->items[index];
    r->notes.arena = &r->arena;
    if (!image_read(&r->arena, r->path, r->options, &r->notes, r->image, &r->err))
        r->image->pixels = NULL;
}

static void read_all(void *context) {
    Readings *readings = context;
    if (readings->count)
        threads_for(readings->count, budget_threads(readings->items->arena.budget), read_one,
                    readings);
}

static void readings_add(Job *job, Readings *readings, const char *path, Image *image) {
    VEC_ADD(&job->arena, readings,
            (Reading){.path = path,
                      .image = image,
                      .options = job->request.reading,
                      .arena = arena_beside(&job->arena)});
}

static Readings readings_of(Job *job) {
    Readings readings = {0};
    VEC_EACH (input, &job->run.inputs)
        readings_add(job, &readings, input->label, &input->image);
    VEC_EACH (golden, &job->goldens)
        if (!job->request.update || !file_is_missing(golden->file.path))
            readings_add(job, &readings, golden->file.path, golden->image);
    return readings;
}

// Every new case of a suite starts so.
static void offer_update(const Job *job, const char *path, Error *err) {
    VEC_EACH (golden, &job->goldens)
        if (golden->file.path == path && file_is_missing(path))
            string_copy(
                err->remedy, sizeof err->remedy,
                "check the path; in a suite, 'ptxrun test " SETTING("update") "' writes it");
}

// A bad input is the error that counts, whatever else failed meanwhile.
static bool readings_collect(Job *job, Readings *readings, Error *err) {
    bool ok = true;
    VEC_EACH (r, readings) {
        arena_adopt(&job->arena, &r->arena);
        VEC_EACH (note, &r->notes.list)
            notes_add(&job->notes, note->level, "%s", note->text);
        if (ok && r->err.status != STATUS_OK) {
            *err = r->err;
            offer_update(job, r->path, err);
        }
        ok &= r->err.status == STATUS_OK;
    }
    arena_release(&job->arena, readings->items);
    return ok && arena_check(&job->arena, err);
}

bool startup_read(Job *job, Error *err) {
    Readings readings = readings_of(job);
    read_all(&readings);
    return readings_collect(job, &readings, err);
}

bool startup_choose_device(const Request *request, DeviceChoice *choice, Error *err) {
    const char *name = request->device ? request->device : environment_get("PTXRUN_DEVICE");
    if (!device_choice_parse(name ? name : "auto", choice, err)) {
        error_prefix(err, request->device ? SETTING("device") : "PTXRUN_DEVICE");
        return false;
    }
    const char *setting = chain_needs_cpu(&request->chain);
    if (setting && request->device && choice->kind == DEVICE_GPU)
        return FAIL(err, STATUS_USAGE,
                    "%s runs on the CPU, which contradicts " SETTING_TO("device", "%s") REMEDY
                    "leave out one of them",
                    setting, name);
    choice->kind = setting ? DEVICE_CPU : choice->kind;
    return true;
}

bool startup_device(Job *job, Device **device, Error *err) {
    DeviceChoice choice;
    bool ok =
        startup_choose_device(&job->request, &choice, err) &&
        (job->request.explain || device_open(choice, job->arena.budget, &job->notes, device, err));
    describe_device(job->result, *device);
    return ok;
}

bool startup_gpu(Job *job, const char *why, Device **device, Error *err) {
    DeviceChoice choice;
    if (!startup_choose_device(&job->request, &choice, err))
        return false;
    if (choice.kind == DEVICE_CPU)
        return FAIL(err, STATUS_SYSTEM,
                    "%s, and the CPU device was chosen" REMEDY "give " SETTING_TO("device", "gpu"),
                    why);
    if (!device_open((DeviceChoice){DEVICE_GPU, choice.index}, NULL, &job->notes, device, err))
        error_prefix(err, why);
    describe_device(job->result, *device);
    return *device != NULL;
}

bool startup_compile(Job *job, const Device *device, Error *err) {
    Chain *chain = &job->request.chain;
    VEC_EACH (stage, &chain->stages)
        stage->flags.architecture = job->request.architecture;
    bool is_compiled = chain_compile(&job->arena, chain, device, &job->notes, err);
    VEC_EACH (stage, &chain->stages)
        if (stage->own_program.main_place)
            notes_add(&job->notes, NOTE_NOTICE,
                      "%s: main and the rest of the host code are not run; 'ptxrun exec' runs and "
                      "checks a whole program",
                      stage->own_program.main_place);
    if (!is_compiled)
        return false;
    VEC_EACH (stage, &chain->stages)
        if (!job->front->read_defaults(job, stage, err))
            return false;
    yuv_describe_buffers(job);
    return true;
}

bool startup_queue(Job *job, Device *device, Queue **queue, Error *err) {
    return !device ||
           (device_adopt(device, err) && queue_open(device, job->arena.budget, queue, err));
}

bool job_launch(Job *job, const JobSteps *steps, Pipeline *pipeline, Error *err) {
    bool ok = steps->launch(job, pipeline, err);
    record_bytes(job->result, "printf", text_bytes(&job->run.printed));
    if (job->request.chain.observing.keep_going)
        describe_faults(job->result, &job->run.observations);
    if (job->run.observations.faults.count)
        job->status = STATUS_FAULT;
    return ok;
}

typedef struct {
    Device *device;
    Pipeline pipeline;
    Kept *keeper; // of the device and its queue, if they outlast the job
} Opened;

// The CPU device costs nothing to open, and depends on the job's threads, so it is not kept.
static bool open_device(Job *job, Opened *opened, Error *err) {
    Kept *kept = job->kept;
    if (kept && kept->gpu) {
        opened->device = kept->gpu;
        device_note(kept->gpu, &job->notes);
        describe_device(job->result, kept->gpu);
    } else if (!startup_device(job, &opened->device, err)) {
        return false;
    }
    if (!kept || !opened->device)
        return true;
    string_copy(kept->device_id, sizeof kept->device_id, opened->device->id);
    if (opened->device->kind == DEVICE_GPU) {
        kept->gpu = opened->device;
        opened->keeper = kept;
    }
    return true;
}

static bool open_queue(Job *job, Opened *opened, Error *err) {
    Kept *kept = opened->keeper;
    if (!kept)
        return startup_queue(job, opened->device, &opened->pipeline.pool.queue, err);
    if (!(kept->pool.queue ? device_adopt(kept->gpu, err)
                           : startup_queue(job, kept->gpu, &kept->pool.queue, err)))
        return false;
    const Request *request = &job->request;
    bool is_plain_copy = !request->kernel && !request->chain.stages.items->options.arguments.count;
    opened->pipeline.pool = kept_lend(kept, is_plain_copy);
    return true;
}

static bool start(Job *job, Opened *opened, Error *err) {
    if (!startup_choose_device(&job->request, &(DeviceChoice){0}, err))
        return false;
    Readings readings = readings_of(job);
    Task reading;
    task_start(&reading, read_all, &readings);
    bool ok = open_device(job, opened, err) && startup_compile(job, opened->device, err);
    task_wait(&reading);
    if (!readings_collect(job, &readings, err) || !ok)
        return false;
    job->front->tell(job);
    return open_queue(job, opened, err);
}

static void close_device(void *context) {
    Opened *opened = context;
    // What was loaded is handed back even if the device has failed since. One that is kept must
    // have finished starting, while the job's folder and environment are still there.
    if (opened->pipeline.pool.queue || opened->keeper)
        (void)!device_adopt(opened->device, &(Error){0});
    if (opened->keeper && opened->pipeline.pool.queue)
        kept_take_back(opened->keeper, &opened->pipeline.pool);
    pipeline_unload(&opened->pipeline);
    if (opened->keeper)
        return;
    queue_close(&opened->pipeline.pool.queue);
    device_close(&opened->device);
}

bool job_run_once(Job *job, const JobSteps *steps, Error *err) {
    job->spends_inputs = !job->request.expect && !job->request.preview;
    if (!steps->gather(job, err))
        return false;
    if (!steps->launch)
        return startup_read(job, err) && steps->finish(job, err);
    Opened opened = {.pipeline.chain = &job->request.chain};
    bool ok = start(job, &opened, err) && (!steps->prepare || steps->prepare(job, err));
    if (ok)
        ok = job_launch(job, steps, &opened.pipeline, err);
    else
        record_string(job->result, "printf", "");
    Task closing;
    task_start(&closing, close_device, &opened);
    ok = ok && steps->finish(job, err);
    task_wait(&closing);
    pipeline_close(&opened.pipeline);
    return ok;
}
