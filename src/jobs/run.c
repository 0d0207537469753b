#include "jobs/run.h"

#include "engine/results.h"
#include "jobs/compare.h"
#include "jobs/file_checks.h"
#include "jobs/golden.h"
#include "jobs/image_output.h"
#include "jobs/loop_frames.h"
#include "jobs/recorded.h"
#include "jobs/yuv_planes.h"
#include "report/describe.h"
#include "report/describe_observed.h"

Result *run_main_result(Job *job, bool add) {
    Results *results = &job->run.results;
    VEC_EACH (result, results)
        if (result->path && !recorded_is_asker(result))
            return result;
    return add && VEC_PUSH(&job->arena, results, (Result){.path = ""})
               ? &results->items[results->count - 1]
               : NULL;
}

bool run_gather_files(Job *job, bool prints, Error *err) {
    const Request *request = &job->request;
    Arena *arena = &job->arena;
    Inputs *inputs = &job->run.inputs;
    Strings paths = {0};
    VEC_EACH (path, &request->inputs)
        VEC_ADD(arena, inputs, (Input){.label = *path, .is_positional = true});
    VEC_EACH (stage, &request->chain.stages)
        VEC_EACH (argument, &stage->options.arguments)
            if (argument_is_file(argument))
                VEC_ADD(arena, inputs, (Input){.label = argument->value});
    VEC_EACH (input, inputs)
        VEC_ADD(arena, &paths, input->label);
    if (request->expect)
        VEC_ADD(arena, &paths, request->expect);
    VEC_EACH (more, &request->also_expect)
        VEC_ADD(arena, &paths, more->path);
    VEC_EACH (stage, &request->chain.stages)
        VEC_ADD(arena, &paths, stage->spec.file);
    prints |= request->explain || request->chain.traces || request->chain.observing.profile ||
              (request->expect && !request->quiet);
    VEC_EACH (result, &request->results) {
        prints |= !result->path;
        VEC_ADD(arena, &job->run.results, *result);
    }
    goldens_gather(job);
    Result *first = run_main_result(job, request->preview || request->chain.traces);
    if (first)
        first->is_traced = request->chain.traces;
    return arena_check(arena, err) && files_check(job, &paths, prints, err);
}

static bool gather(Job *job, Error *err) {
    return run_gather_files(job, false, err);
}

// A kernel counts structs, where a file that is compared or inspected has their bytes.
static void gather_structs(Input *input) {
    const Records *records = input->image.stored ? &input->image.stored->records : NULL;
    input->has_structs = records && records->size;
    input->has_opaque_structs = input->has_structs && !records->are_channels;
    if (!input->has_opaque_structs)
        return;
    input->image.extent = records->extent;
    input->image.format.channels = (uint32_t)records->size;
}

static bool prepare(Job *job, Error *err) {
    VEC_EACH (input, &job->run.inputs)
        gather_structs(input);
    return files_check_dropped(job, false, err) && yuv_split_inputs(job, err) &&
           (!(job->is_frame || job->request.explain) || yuv_add_results(job, err));
}

static bool launch(Job *job, Pipeline *pipeline, Error *err) {
    if (!pipeline_plan(pipeline, &job->run, err))
        return false;
    loop_frames_ask(job);
    return job->request.explain || (yuv_check_results(job, err) && recorded_ask(job, err) &&
                                    pipeline_launch(pipeline, &job->run, err));
}

static bool stage_files(Job *job, Error *err) {
    Run *run = &job->run;
    VEC_EACH (result, &run->results) {
        Image image;
        if (!result->path || !*result->path)
            continue;
        if (!job_result_image(job, result, &image, err))
            return false;
        if (job->spends_inputs && result == &run->results.items[run->results.count - 1])
            VEC_EACH (input, &run->inputs)
                image_release(&job->arena, &input->image);
        if (!(loop_frames_take(job, result)
                  ? loop_frames_stage(job, result, &image, err)
                  : job_stage_image(job, result->path, &image, PNG_KEEP_COLOUR_SPACE, err)))
            return false;
    }
    return true;
}

static void note_what_is_kept(Job *job) {
    const Run *run = &job->run;
    VEC_EACH (r, &run_last_stage(run)->plan.resources)
        if (!run->results.count && resource_is_output(r) && !job->request.chain.observing.profile &&
            !job->request.is_case)
            notes_add(&job->notes, NOTE_WARNING,
                      "'%s' is not kept; add " SETTING_TO("output",
                                                          "FILE") " or " SETTING_TO("print", "%s"),
                      r->slot->name, r->slot->name);
    VEC_EACH (result, &run->results)
        if (result->path && *result->path)
            notes_add(&job->notes, NOTE_VERBOSE, "wrote %s: '%s', %s %s", result->path,
                      result->resource->slot->name, extent_name(result->image.extent).text,
                      format_name(result->image.format).text);
}

// A file that is added to look at an earlier buffer changes what is compared.
static void warn_if_compared_is_early(Job *job, const Result *compared) {
    if (compared->stage != run_last_stage(&job->run) ||
        !(resource_is_output(compared->resource) || compared->resource->slot->use.written))
        notes_add(&job->notes, NOTE_WARNING,
                  SETTING("expect") " compares the first " SETTING(
                      "output") ", %s, which is '%s' of kernel '%s' and not the "
                                "last stage's output; to compare that, give its " SETTING(
                                    "output") " first",
                  compared->path, compared->resource->slot->name,
                  compared->stage->plan.signature->kernel.name.name);
}

// The members of a run are all there, with null for what only a launch gives.
static void explain(Job *job) {
    record_null(job->result, "device");
    record_null(job->result, "device_name");
    describe_results(job->result, &job->run, false);
    if (job->request.expect)
        describe_comparison(job->result, NULL);
}

static void offer_trace(Job *job) {
    const Record *worst = record_get(job->comparison, "worst");
    // The trace is of the first output.
    if (worst && job->goldens.count == 1 &&
        &job->run.results.items[job->goldens.items->result] == run_main_result(job, false) &&
        !job->subject && job->status == STATUS_DIFFERENT && !job->request.chain.traces &&
        string_is(job->request.command, "run") && !job->request.as_json)
        notes_add(&job->notes, NOTE_NOTICE,
                  "to see how the worst pixel came about, run this again with " SETTING_TO(
                      "trace", "%zu,%zu") "%s",
                  record_get_count(worst, "x"), record_get_count(worst, "y"),
                  job->request.device && string_starts(job->request.device, "gpu")
                      ? " " SETTING_TO("device", "cpu")
                      : "");
}

static bool finish(Job *job, Error *err) {
    const Request *request = &job->request;
    const Result *first = run_main_result(job, false);
    bool compares = request->expect && first;
    describe_stages(job->result, &job->run, !request->explain);
    if (compares && !request->expect_name && !request->also_expect.count)
        warn_if_compared_is_early(job, first);
    if (request->explain) {
        explain(job);
        return true;
    }
    if (request->update)
        return job->status != STATUS_OK || goldens_update(job, err);
    if (first && first->is_traced)
        describe_trace(job->result, &job->run, first);
    if (request->chain.observing.profile)
        describe_profile(job->result, &job->run.observations);
    if (!stage_files(job, err) || (compares && !goldens_compare(job, err)) ||
        (!compares && !recorded_compare(job, &compares, err)) ||
        (!job->comparison && !job->subject && request->chain.observing.profile &&
         !job_stage_profile(job, record_get(job->result, "profile"), err)) ||
        !job_write_streams(job, err))
        return false;
    note_what_is_kept(job);
    describe_results(job->result, &job->run, true);
    if (compares)
        compare_conclude(job);
    if (request->expect)
        offer_trace(job);
    if (!request->preview || !first)
        return true;
    Image picture;
    if (!result_image(&job->run, first, false, request->opaque, &picture, err))
        return false;
    record_image(record_aside(job->result), "preview", &picture);
    return true;
}

const JobSteps run_steps = {".png", gather, prepare, launch, finish};
