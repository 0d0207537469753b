#include "jobs/loop_frames.h"

#include "engine/loops.h"
#include "jobs/image_output.h"

enum { FRAMES_A_SECOND = 25 };

bool loop_frames_take(const Job *job, const Result *result) {
    const Loop *loop = loop_with_frames(&job->run);
    return job->run.take_frame && result->path && *result->path &&
           result->stage >= &job->run.stages[loop->first];
}

static bool add(Job *job, const Result *result, const Image *image, Series **own, Error *err) {
    *own = NULL;
    VEC_EACH (series, &job->series)
        *own = series->path == result->path ? series : *own;
    if (!*own && !VEC_PUSH(&job->arena, &job->series, job_series(job, result->path)))
        return FAIL_MEMORY(err);
    *own = *own ? *own : &job->series.items[job->series.count - 1];
    return series_add(*own, image, job_frame_timing(job, (FrameTiming){{1, FRAMES_A_SECOND}, 0}),
                      &job->notes, err);
}

// The next pass overwrites the result's pixels, so a picture that must wait for its writer is a
// copy.
static bool take_picture(Job *job, const Result *result, Error *err) {
    Image image, own;
    if (!job_result_image(job, result, &image, err))
        return false;
    if (!job->is_frame)
        return add(job, result, &image, &(Series *){0}, err);
    if (!image_convert(&job->arena, &image, image.format, RANGE_UNIT, &own, NULL, err))
        return false;
    image.pixels = own.pixels;
    return job_stage_image(job, result->path, &image, PNG_KEEP_COLOUR_SPACE, err);
}

static bool take_frame(Run *run, Error *err) {
    Job *job = run->context;
    Arena scratch = arena_beside(&job->arena);
    run->arena = job->is_frame ? run->arena : &scratch;
    bool ok = true;
    VEC_EACH (result, &run->results)
        ok = ok && (!loop_frames_take(job, result) || take_picture(job, result, err));
    run->arena = &job->arena;
    arena_free(&scratch);
    return ok;
}

void loop_frames_ask(Job *job) {
    job->run.take_frame = loop_with_frames(&job->run) ? take_frame : NULL;
    job->run.context = job;
}

bool loop_frames_stage(Job *job, const Result *result, const Image *last, Error *err) {
    Series *series;
    if (job->is_frame)
        return job_stage_image(job, result->path, last, PNG_KEEP_COLOUR_SPACE, err);
    return add(job, result, last, &series, err) && job_stage_series(job, series, err);
}
