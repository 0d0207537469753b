#include "jobs/compare.h"

#include "base/file.h"
#include "jobs/file_checks.h"
#include "jobs/image_output.h"
#include "report/describe.h"
#include "report/html.h"

bool compare_open_log(Job *job, size_t count, CaseLog **log, Error *err) {
    const Request *request = &job->request;
    if ((!request->report && !request->junit) || request->explain)
        return true;
    Record *suite = record_new(&job->arena, job->front->spell);
    record_string(suite, "command", request->command);
    // It tells apart suites that have the same file names.
    record_string(suite, "class", request->kernel ? request->kernel : request->inputs.items[0]);
    record_number(suite, "tolerance", request->compare.tolerance);
    record_bool(suite, "ignore_alpha", request->compare.ignore_alpha);
    return case_log_open(suite, count, request->junit, request->report, log, err);
}

bool compare_stage_log(Job *job, CaseLog *log, Error *err) {
    const Request *request = &job->request;
    Text xml = {.arena = &job->arena}, html = xml;
    if (!log || !case_log_compose(log, &job->notes, &xml, &html, err))
        return !log;
    if (record_get(job->result, "profile"))
        html_put_profile(&html, record_get(job->result, "profile"));
    return (!request->junit || job_stage(job, request->junit, text_bytes(&xml), err)) &&
           (!request->report || job_stage(job, request->report, text_bytes(&html), err));
}

Format compare_format(const Resource *output, Format own, const Image *reference) {
    bool is_signed = own.type == SAMPLE_U8 && output->slot->format.type == SAMPLE_I8 &&
                     reference->format.type == SAMPLE_I8;
    return is_signed ? (Format){SAMPLE_I8, own.channels} : own;
}

static void keep(Job *job, const Compared *compared) {
    job->comparison = record_new(&job->arena, job->front->spell);
    describe_comparison(job->comparison, compared);
}

bool compare_images(Job *job, const char *name_a, const Image *a, const char *name_b,
                    const Image *b, bool shows, Error *err) {
    const Request *request = &job->request;
    CompareOptions options = request->compare;
    options.wants_channels = request->as_json || request->verbose || request->report ||
                             request->junit || request->measures_all || request->measures_channels;
    options.wants_ssim |= request->report || request->measures_all;
    Compared compared = {.name_a = name_a, .name_b = name_b};
    Image diff;
    if (!sequence_compare(&job->arena, a, b, &options, &compared.deciding, &compared.comparison,
                          request->diff || shows ? &diff : NULL, err) ||
        (request->diff && !job_stage_image(job, request->diff, &diff, PNG_KEEP_COLOUR_SPACE, err)))
        return false;
    if (a->stored && b->stored && image_orientation(a) != image_orientation(b))
        notes_add(
            &job->notes, NOTE_WARNING,
            "%s and %s have different EXIF orientations; their samples are compared as stored",
            path_shown(name_a), path_shown(name_b));
    keep(job, &compared);
    if (shows)
        record_image(record_aside(job->result), "preview_of_differences", &diff);
    CaseLog *log = NULL;
    if (!job->subject && !compare_open_log(job, 1, &log, err))
        return false;
    case_log_add(log, &job->arena, 0, name_b, job->comparison, err);
    bool ok = compare_stage_log(job, log, err);
    case_log_close(&log);
    return ok;
}

void compare_conclude(Job *job) {
    record_include(job->result, job->comparison);
    if (job->status == STATUS_OK && !record_get_bool(job->comparison, "match"))
        job->status = STATUS_DIFFERENT;
}

static bool gather(Job *job, Error *err) {
    const Strings *paths = &job->request.inputs;
    VEC_EACH (path, paths)
        if (job->subject && file_is_missing(*path)) {
            keep(job, &(Compared){
                          .name_a = paths->items[0], .name_b = paths->items[1], .missing = *path});
            return true;
        }
    VEC_EACH (path, paths)
        VEC_ADD(&job->arena, &job->run.inputs, (Input){.label = *path, .varies = true});
    return arena_check(&job->arena, err) && files_check(job, paths, !job->request.quiet, err);
}

static bool finish(Job *job, Error *err) {
    const Input *both = job->run.inputs.items;
    if (both && (!compare_images(job, both[0].label, &both[0].image, both[1].label, &both[1].image,
                                 job->request.preview, err) ||
                 !job_write_streams(job, err)))
        return false;
    compare_conclude(job);
    return true;
}

const JobSteps compare_steps = {.endings = ".png .npy", .gather = gather, .finish = finish};
