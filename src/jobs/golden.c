#include "jobs/golden.h"

#include "base/file.h"
#include "engine/results.h"
#include "jobs/compare.h"
#include "jobs/image_output.h"
#include "report/describe.h"

#include <errno.h>
#include <string.h>

static bool is_taken(const Job *job, size_t result) {
    VEC_EACH (golden, &job->goldens)
        if (golden->result == result)
            return true;
    return false;
}

// With no name, the next file that is written; or else the next output.
static size_t result_called(Job *job, const char *name) {
    Results *results = &job->run.results;
    for (size_t i = 0; i < results->count; i++)
        if (results->items[i].path &&
            (name ? string_is(results->items[i].name, name) : !is_taken(job, i)))
            return i;
    VEC_ADD(&job->arena, results, (Result){.name = name, .path = ""});
    return results->count - 1;
}

void goldens_gather(Job *job) {
    const Request *request = &job->request;
    if (request->expect)
        VEC_ADD(&job->arena, &job->goldens,
                (Golden){{request->expect_name, request->expect}, SIZE_MAX, &job->expected});
    VEC_EACH (more, &request->also_expect)
        VEC_ADD(&job->arena, &job->goldens,
                (Golden){*more, SIZE_MAX, arena_alloc(&job->arena, sizeof(Image))});
    for (int named = 1; named >= 0; named--)
        VEC_EACH (golden, &job->goldens)
            if ((golden->file.name != NULL) == named)
                golden->result = result_called(job, golden->file.name);
}

static const Result *result_of(const Job *job, const Golden *golden) {
    return &job->run.results.items[golden->result];
}

static bool image_to_compare(Job *job, const Golden *golden, Image *image, Error *err) {
    const Result *result = result_of(job, golden);
    if (!result_image(&job->run, result, !golden->image->origin, job->request.opaque, image, err))
        return false;
    image->format = compare_format(result->resource, image->format, golden->image);
    return true;
}

// It is the kernel's samples that are compared, and a file may hold less.
static const char *name_to_compare(const Job *job, const Golden *golden) {
    const Result *result = result_of(job, golden);
    bool is_as_written = *result->path && !job_encoding(job, result->path).format->fit;
    return is_as_written ? result->path : result->resource->slot->name;
}

static bool measure(Job *job, const Golden *golden, Compared *compared, Error *err) {
    Image image;
    *compared = (Compared){.name_a = name_to_compare(job, golden), .name_b = golden->file.path};
    return image_to_compare(job, golden, &image, err) &&
           sequence_compare(&job->arena, &image, golden->image, &job->request.compare,
                            &compared->deciding, &compared->comparison, NULL, err);
}

static bool find_deciding(Job *job, const Golden **deciding, Error *err) {
    Record *all = record_array(job->result, "comparisons");
    bool all_match = true;
    VEC_EACH (golden, &job->goldens) {
        Compared compared;
        if (!measure(job, golden, &compared, err))
            return false;
        describe_comparison(record_object(all, NULL), &compared);
        if (all_match && !compared.comparison.match)
            *deciding = golden;
        all_match &= compared.comparison.match;
    }
    return true;
}

bool goldens_compare(Job *job, Error *err) {
    const Golden *deciding = job->goldens.items;
    Image image;
    return (job->goldens.count == 1 || find_deciding(job, &deciding, err)) &&
           image_to_compare(job, deciding, &image, err) &&
           compare_images(job, name_to_compare(job, deciding), &image, deciding->file.path,
                          deciding->image, false, err);
}

static bool rewrite(Job *job, const Golden *golden, Error *err) {
    const char *path = golden->file.path;
    VEC_EACH (input, &job->run.inputs)
        if (file_is_same(input->label, path)) {
            notes_add(&job->notes, NOTE_WARNING, "%s is an input too, so it is not updated", path);
            return true;
        }
    if (!folder_make(path_folder(&job->arena, path), 0777))
        return FAIL(err, STATUS_USAGE,
                    "cannot make the folder of %s: %s" REMEDY "check the path and its permissions",
                    path, strerror(errno));
    Result result = *result_of(job, golden);
    result.path = path;
    Image image;
    job->updated++;
    return image_check_output_name(path, &job->notes, err) &&
           job_result_image(job, &result, &image, err) &&
           job_stage_image(job, path, &image, PNG_KEEP_COLOUR_SPACE, err);
}

bool goldens_update(Job *job, Error *err) {
    VEC_EACH (golden, &job->goldens) {
        Compared compared = {0};
        if ((golden->image->pixels && !measure(job, golden, &compared, err)) ||
            (!compared.comparison.match && !rewrite(job, golden, err)))
            return false;
    }
    return true;
}
