#include "jobs/job.h"

#include "report/html.h"

enum { DEFAULT_TIMEOUT_SECONDS = 60 };

void job_init(Job *job, const Front *front, Budget *budget) {
    Arena *arena = &job->arena;
    *job = (Job){.arena.budget = budget,
                 .front = front,
                 .request = {.chain.timeout = DEFAULT_TIMEOUT_SECONDS,
                             .png_level = PNG_DEFAULT_LEVEL,
                             .jpeg_quality = JPEG_DEFAULT_QUALITY},
                 .notes.arena = arena,
                 .run = {.arena = arena, .notes = &job->notes}};
    job->result = record_new(arena, front->spell);
}

void job_branch(const Job *job, Budget *budget, Job *branch) {
    job_init(branch, job->front, budget);
    Arena *arena = &branch->arena;
    Request *request = &branch->request;
    *request = job->request;
    request->inputs = (Strings){0};
    request->results = (Results){0};
    request->chain.stages = (Chain){0}.stages;
    VEC_EACH (input, &job->request.inputs)
        VEC_ADD(arena, &request->inputs, *input);
    VEC_EACH (result, &job->request.results)
        VEC_ADD(arena, &request->results, *result);
    VEC_EACH (stage, &job->request.chain.stages)
        VEC_ADD(arena, &request->chain.stages, stage_copy(arena, stage));
}

void job_free(Job *job) {
    VEC_EACH (series, &job->series)
        series_close(series);
    VEC_EACH (output, &job->outputs)
        output_keep(output);
    arena_free(&job->arena);
    if (job->owns_heap)
        heap_close(&job->arena.budget->heap);
}

bool job_stage(Job *job, const char *path, Bytes contents, Error *err) {
    if (!VEC_PUSH(&job->arena, &job->outputs, (Output){0}))
        return FAIL_MEMORY(err);
    return output_stage(&job->arena, path, contents, &job->outputs.items[job->outputs.count - 1],
                        err);
}

bool job_stage_profile(Job *job, const Record *profile, Error *err) {
    Text html = {.arena = &job->arena};
    if (!job->request.report)
        return true;
    html_put_profile(&html, profile);
    return arena_check(&job->arena, err) &&
           job_stage(job, job->request.report, text_bytes(&html), err);
}

bool job_write_streams(Job *job, Error *err) {
    VEC_EACH (output, &job->outputs)
        if (!output->target && !output_commit(output, err))
            return false;
    return true;
}

bool job_commit(Job *job, Error *err) {
    VEC_EACH (output, &job->outputs)
        if (output->target && !output->is_placed && !output_commit(output, err)) {
            job_discard(job);
            return false;
        }
    return true;
}

void job_discard(Job *job) {
    while (job->outputs.count)
        output_discard(&job->outputs.items[--job->outputs.count]);
}
