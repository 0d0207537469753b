// Plans and runs one call: from the caller's images to the engine's inputs, and from its results
// back.
#include "device/gpu/guest.h"
#include "engine/upload.h"
#include "library/arguments.h"
#include "library/image.h"
#include "report/describe.h"
#include "report/text.h"

typedef struct {
    ptxrun_pipeline *p;
    const ptxrun_call *call;
    Job job;
    size_t *places;      // of each argument's image among the run's inputs
    ptxrun_image **made; // for the outputs that the caller has none for
    bool has_gpu_inputs; // whose pixels have not been fetched
    Text explanation;
} Calling;

static Queue *queue_of(const Calling *c) {
    return c->p->pipeline.pool.queue;
}

// Its earlier work is waited for, since the engine has a stream of its own.
static bool receive_image(const Calling *c, const ptxrun_image *image, Error *err) {
    const ptxrun_device *device = c->p->device;
    if (image && !image->array.data)
        return FAIL(err, STATUS_USAGE,
                    "an image comes from a plan, and has no pixels" REMEDY
                    "free it, and give NULL or one of your own in its place");
    if (!image || !image->array.on_gpu)
        return true;
    if (image->array.gpu != device->gpu)
        return FAIL(err, STATUS_USAGE,
                    "an array is on gpu:%d, and the kernel runs on %s" REMEDY
                    "load the kernel on that device, or copy the array to the host",
                    image->array.gpu, device->device->id);
    return gpu_stream_wait(queue_of(c), image->array.stream, err);
}

static bool gather_inputs(Calling *c, bool from_gpu, Error *err) {
    c->has_gpu_inputs = false;
    for (size_t i = 0; i < c->call->argument_count; i++) {
        const ptxrun_image *image = c->call->arguments[i].image;
        Input *input = image ? &c->job.run.inputs.items[c->places[i]] : NULL;
        if (!image || input->image.pixels)
            continue;
        input->address =
            image->array.on_gpu && image->is_packed && !from_gpu ? image_address(image) : 0;
        c->has_gpu_inputs |= input->address != 0;
        // A copy in the pipeline's own memory, which is pinned, goes up several times as fast.
        Image whole;
        if (!input->address &&
            !image_gather(&c->job.arena, queue_of(c), image, c->p->device->gpu >= 0, &whole, err))
            return false;
        input->image.pixels = input->address ? NULL : whole.pixels;
    }
    return true;
}

static bool begin(Calling *c, Error *err) {
    const ptxrun_call *call = c->call;
    Arena *arena = &c->job.arena;
    c->places = arena_array(arena, call->argument_count + 1, sizeof *c->places);
    c->made = (ptxrun_image **)arena_array(arena, call->output_count + 1, sizeof(ptxrun_image *));
    if (!c->places || !c->made)
        return FAIL_MEMORY(err);
    if ((c->p->device->gpu >= 0 && !gpu_check_usable(queue_of(c), err)) ||
        !arguments_apply(c->p, arena, call, err))
        return false;
    for (size_t i = 0; i < call->argument_count; i++)
        if (!receive_image(c, call->arguments[i].image, err))
            return false;
    for (size_t i = 0; i < call->output_count; i++) {
        if (!receive_image(c, call->outputs[i].image, err))
            return false;
        VEC_ADD(arena, &c->job.run.results, (Result){.name = call->outputs[i].name, .path = ""});
    }
    return arguments_list_inputs(c->p, &c->job, call, c->places, err) &&
           gather_inputs(c, false, err);
}

static Digest digest_plans(const Run *run) {
    Digest digest = digest_start();
    for (const StageRun *stage = run->stages; stage <= run_last_stage(run); stage++) {
        digest_add(&digest, stage->plan.grid, sizeof stage->plan.grid);
        digest_add(&digest, stage->plan.block, sizeof stage->plan.block);
        VEC_EACH (r, &stage->plan.resources) {
            digest_add(&digest, &r->extent, sizeof r->extent);
            digest_add(&digest, &r->format, sizeof r->format);
        }
    }
    return digest;
}

static bool needs_no_pixels(const Run *run) {
    for (const StageRun *stage = run->stages; stage <= run_last_stage(run); stage++)
        VEC_EACH (r, &stage->plan.resources)
            if (r->input && r->input->address && (stage->plan.replay || !upload_is_plain(r)))
                return false;
    return true;
}

// Inputs on a GPU stay there once a run has shown, with their pixels at hand, what the plan must
// be. That first run gets every check, and a fault in it can be replayed for its line.
static bool plan(Calling *c, bool is_to_run, Error *err) {
    Run *run = &c->job.run;
    Results asked = run->results;
    size_t told = c->job.notes.list.count;
    if (c->has_gpu_inputs && pipeline_plan(&c->p->pipeline, run, &(Error){0}) &&
        (!is_to_run || (digest_plans(run).state == c->p->checked.state && needs_no_pixels(run))))
        return true;
    c->job.notes.list.count = told;
    VEC_EACH (result, &asked)
        *result = (Result){.name = result->name, .path = ""};
    return gather_inputs(c, true, err) && pipeline_plan(&c->p->pipeline, run, err);
}

static bool is_flat(const Calling *c) {
    for (size_t i = 0; i < c->call->argument_count; i++)
        if (c->call->arguments[i].image && c->places[i] == 0)
            return c->call->arguments[i].image->array.axes == 1;
    return false;
}

// Without the axes of length 1, if `squeezes`.
static const char *spell_array(Arena *arena, const ptxrun_array *array, bool squeezes) {
    Text shape = {.arena = arena};
    for (int axis = 0; axis < array->axes; axis++)
        if (!squeezes || array->shape[axis] > 1)
            text_join(&shape, ", ", arena_printf(arena, "%zu", array->shape[axis]));
    return arena_printf(arena, "%s (%s)", sample_name((SampleType)array->type),
                        text_string(&shape));
}

static bool check_output(Calling *c, const Result *result, const ptxrun_image *image, Error *err) {
    Arena *arena = &c->job.arena;
    const Resource *r = result->resource;
    ptxrun_array wanted = array_of_result(result, is_flat(c));
    return (extent_equal(image->image.extent, r->extent) &&
            format_equal(image->image.format, r->format)) ||
           string_is(spell_array(arena, &wanted, true), spell_array(arena, &image->array, true)) ||
           FAIL(err, STATUS_USAGE,
                "'%s' is %s, and the array for it is %s" REMEDY
                "give an array like the first, or set " SETTING_TO(
                    "arg", "%s.size") " or " SETTING_TO("arg", "%s.format"),
                r->slot->name, spell_array(arena, &wanted, false),
                spell_array(arena, &image->array, false), r->slot->name, r->slot->name);
}

static bool is_an_input_too(const Calling *c, const ptxrun_image *image) {
    uint64_t start = image_address(image), end = start + image_size(&image->image);
    VEC_EACH (input, &c->job.run.inputs)
        if (input->address && input->address < end &&
            start < input->address + image_size(&input->image))
            return true;
    return false;
}

static bool place_outputs(Calling *c, bool is_to_run, Error *err) {
    Run *run = &c->job.run;
    for (size_t i = 0; i < c->call->output_count; i++) {
        Result *result = &run->results.items[i];
        const ptxrun_image *image = c->call->outputs[i].image;
        const Resource *r = result->resource;
        if (!(image ? check_output(c, result, image, err)
                    : image_for_result(run, result, is_flat(c), is_to_run, &c->made[i], err)))
            return false;
        // In a chain, a later stage may still read the input that an early result would replace.
        if (image && image->array.on_gpu && image->is_packed && r->kind != SLOT_VALUE &&
            !r->planar && !r->is_bgr &&
            (run->chain->stages.count == 1 || !is_an_input_too(c, image)))
            result->address = image_address(image);
    }
    return arena_check(&c->job.arena, err);
}

static bool hand_over(Calling *c, Error *err) {
    for (size_t i = 0; i < c->call->output_count; i++) {
        const Result *result = &c->job.run.results.items[i];
        if (!result->address &&
            !image_scatter(&c->job.arena, queue_of(c), result->image.pixels,
                           c->made[i] ? c->made[i] : c->call->outputs[i].image, err))
            return false;
    }
    return c->p->device->gpu < 0 || gpu_stream_wait(queue_of(c), gpu_stream_of(queue_of(c)), err);
}

static bool run(Calling *c, Error *err) {
    ptxrun_pipeline *p = c->p;
    Run *own = &c->job.run;
    if (!begin(c, err) || !plan(c, true, err) || !place_outputs(c, true, err))
        return false;
    Digest plans = digest_plans(own);
    own->repeats_last = p->is_like_last && plans.state == p->checked.state;
    queue_of(c)->timed_out = false;
    p->is_like_last = pipeline_launch(&p->pipeline, own, err) && hand_over(c, err) &&
                      shortcuts_learn(&p->shortcuts, &p->pipeline, own, c->call, c->places, err);
    p->checked = p->is_like_last ? plans : (Digest){0};
    return p->is_like_last;
}

static bool explain(Calling *c, Error *err) {
    if (!begin(c, err) || !plan(c, false, err) || !place_outputs(c, false, err))
        return false;
    describe_stages(c->job.result, &c->job.run, false);
    text_put_result(&c->explanation, c->job.result, false, false);
    return true;
}

static ptxrun_status perform(ptxrun_pipeline *p, const ptxrun_call *call,
                             bool (*work)(Calling *, Error *), const ptxrun_error **error) {
    Error err = {0};
    Budget *budget = &p->loaded.budget;
    budget->is_short = budget->is_interrupted = false;
    locale_t locale = locale_enter();
    Calling c = {.p = p, .call = call, .explanation.arena = &c.job.arena};
    job_init(&c.job, &p->loaded.cli.front, budget);
    c.job.request.command = "inspect";
    void *earlier = NULL;
    if (device_enter(p->device, &earlier, &err)) {
        work(&c, &err);
        device_leave(p->device, earlier);
    }
    pipeline_keep_words(p, &c.job, text_string(work == run ? &c.job.run.printed : &c.explanation));
    error_check_memory(budget, &err);
    for (size_t i = 0; c.made && i < call->output_count; i++)
        if (err.status != STATUS_OK)
            ptxrun_image_free(c.made[i]);
        else if (c.made[i])
            call->outputs[i].image = c.made[i];
    job_free(&c.job);
    locale_leave(locale);
    if (err.status == STATUS_FAULT && budget->is_interrupted && !queue_of(&c)->lost_device) {
        error_clear(&err);
        error_set(&err, (Status)PTXRUN_INTERRUPTED, "the run was interrupted");
    }
    return error_publish(&err, error);
}

ptxrun_status ptxrun_pipeline_run(ptxrun_pipeline *pipeline, const ptxrun_call *call,
                                  const ptxrun_error **error) {
    return perform(pipeline, call, run, error);
}

ptxrun_status ptxrun_pipeline_plan(ptxrun_pipeline *pipeline, const ptxrun_call *call,
                                   const ptxrun_error **error) {
    return perform(pipeline, call, explain, error);
}
