// Reading, writing and comparing images, by the steps that the commands take.
#include "base/file.h"
#include "cli/options.h"
#include "jobs/compare.h"
#include "jobs/file_checks.h"
#include "jobs/image_output.h"
#include "jobs/startup.h"
#include "library/image.h"
#include "library/session.h"
#include "report/text.h"

static bool check_path(const char *path, Error *err) {
    return !path || !path_is_stream(path) ||
           FAIL(err, STATUS_USAGE,
                "the library uses no standard input or output" REMEDY "name a file in place of -");
}

static bool read_image(Job *job, const char *path, ptxrun_image **image, Error *err) {
    if (!check_path(path, err) ||
        !(VEC_PUSH(&job->arena, &job->run.inputs, (Input){.label = path}) || FAIL_MEMORY(err)) ||
        !startup_read(job, err))
        return false;
    job->request.command = "inspect";
    if (!files_check_dropped(job, false, err))
        return false;
    const char *warnings = warnings_of(&job->arena, &job->notes);
    error_check_memory(job->arena.budget, err);
    if (err->status != STATUS_OK ||
        !image_adopt(&job->arena, &job->run.inputs.items->image, image, err))
        return false;
    (*image)->warnings = warnings;
    return true;
}

ptxrun_status ptxrun_image_read(const char *path, ptxrun_image **image,
                                const ptxrun_error **error) {
    Error err = {0};
    Session session;
    locale_t locale = locale_enter();
    session_start(&session);
    read_image(&session.job, path, image, &err);
    locale_leave(locale);
    return session_end(&session, &err, error);
}

// As the one result of a run on an image of the same kind.
static bool write_image(Job *job, const ptxrun_image *image, const char *path, Error *err) {
    const Appearance *look = &image->appearance;
    Slot slot = {.name = look->name};
    Resource resource = {.slot = &slot,
                         .is_image = true,
                         .extent = image->image.extent,
                         .format = look->format,
                         .packed_by_default = true,
                         .layout.format = image->image.format,
                         .range = look->range};
    Result result = {.path = path, .resource = &resource};
    Input input = {.label = look->name, .image = image->image};
    input.image.format = look->input;
    job->run.inputs = (Inputs){&input, 1, 0};
    job->run.repeats_last = true;
    if (!check_path(path, err) || !image_check_output_name(path, &job->notes, err) ||
        !image_gather(&job->arena, NULL, image, false, &result.image, err))
        return false;
    result.image.format = look->format;
    result.image.sequence = NULL;
    Image written;
    return job_result_image(job, &result, &written, err) &&
           job_stage_image(job, path, &written, PNG_KEEP_COLOUR_SPACE, err) &&
           arena_check(&job->arena, err) && job_write_streams(job, err) && job_commit(job, err);
}

ptxrun_status ptxrun_image_write(ptxrun_image *image, const char *path,
                                 const ptxrun_error **error) {
    Error err = {0};
    Session session;
    locale_t locale = locale_enter();
    session_start(&session);
    write_image(&session.job, image, path, &err);
    const char *warnings = warnings_of(&session.job.arena, &session.job.notes);
    if (!string_is(warnings, image->warnings))
        image->warnings = arena_strdup(&image->arena, warnings);
    locale_leave(locale);
    return session_end(&session, &err, error);
}

static bool admits(const Option *option) {
    return option->group == GROUP_COMPARISON && !option_writes_report(option);
}

static double figure_of(const Record *record, const char *key) {
    return record_get_bool(record, "same_size") ? record_get_number(record, key) : 0;
}

static bool compare(Session *session, const ptxrun_image *const both[2], const char *const *words,
                    ptxrun_comparison *comparison, Error *err) {
    Job *job = &session->job;
    if (!session_parse(session, (const char *[]){"compare", NULL}, words, admits, err))
        return false;
    if (session->cli.operands.count)
        return FAIL(err, STATUS_USAGE, "'%s' is not an option" REMEDY "leave it out",
                    session->cli.operands.items[0]);
    job->request.measures_channels = true;
    Image a, b;
    if (!check_path(job->request.diff, err) ||
        !image_gather(&job->arena, NULL, both[0], false, &a, err) ||
        !image_gather(&job->arena, NULL, both[1], false, &b, err) ||
        !compare_images(job, "the first image", &a, "the second", &b, false, err))
        return false;
    const Record *found = job->comparison;
    Text words_of_it = {.arena = &job->arena};
    text_put_comparison(&words_of_it, found, true);
    *comparison =
        (ptxrun_comparison){.match = record_get_bool(found, "match"),
                            .different_pixels = record_get_count(found, "different_pixels"),
                            .max_error = figure_of(found, "max_error"),
                            .rmse = figure_of(found, "rmse"),
                            .psnr = figure_of(found, "psnr")};
    string_copy(comparison->summary, sizeof comparison->summary, text_string(&words_of_it));
    return job_write_streams(job, err) && job_commit(job, err);
}

ptxrun_status ptxrun_compare(const ptxrun_image *a, const ptxrun_image *b, const char *const *words,
                             ptxrun_comparison *comparison, const ptxrun_error **error) {
    Error err = {0};
    Session session;
    locale_t locale = locale_enter();
    session_start(&session);
    compare(&session, (const ptxrun_image *[]){a, b}, words, comparison, &err);
    locale_leave(locale);
    return session_end(&session, &err, error);
}
