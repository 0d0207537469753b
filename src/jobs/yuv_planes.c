#include "jobs/yuv_planes.h"

#include "image/codec/file_formats.h"
#include "image/codec/raw.h"
#include "jobs/image_output.h"

#include <string.h>

static bool is_raw_frame(const Input *input) {
    const Stored *stored = input->image.stored;
    return input->is_positional && stored && stored->is_in_yuv_planes;
}

bool yuv_split_inputs(Job *job, Error *err) {
    Image planes[RAW_MOST_PLANES];
    size_t count = raw_planes(&job->request.reading.raw, planes);
    Inputs split = {0};
    if (count == 1)
        return true;
    VEC_EACH (input, &job->run.inputs) {
        if (!is_raw_frame(input)) {
            VEC_ADD(&job->arena, &split, *input);
            continue;
        }
        Input plane = *input;
        plane.resident = NULL;
        for (size_t i = 0; i < count; i++) {
            plane.image.extent = planes[i].extent;
            plane.image.format = planes[i].format;
            VEC_ADD(&job->arena, &split, plane);
            plane.image.pixels += image_size(&plane.image);
        }
        job->spends_inputs = false;
    }
    job->run.inputs = split;
    return arena_check(&job->arena, err);
}

bool yuv_is_output(const Job *job, const char *path) {
    if (!path || !*path)
        return false;
    Encoding encoding = job_encoding(job, path);
    return file_format_is(encoding.format, FILE_RAW) && encoding.raw.planes;
}

static size_t output_planes(const Job *job, Image planes[RAW_MOST_PLANES]) {
    VEC_EACH (result, &job->request.results)
        if (!result->name && yuv_is_output(job, result->path)) {
            RawLayout layout = job_encoding(job, result->path).raw;
            return raw_planes(&layout, planes);
        }
    return 0;
}

bool yuv_add_results(Job *job, Error *err) {
    Image planes[RAW_MOST_PLANES];
    size_t count = output_planes(job, planes);
    Results all = {0};
    if (!count)
        return true;
    VEC_EACH (result, &job->run.results)
        for (size_t i = !result->name && yuv_is_output(job, result->path) ? count : 1; i--;)
            VEC_ADD(&job->arena, &all, *result);
    job->run.results = all;
    return arena_check(&job->arena, err);
}

static bool is_stated(const Stage *stage, const char *target) {
    VEC_EACH (argument, &stage->options.arguments)
        if (string_is(argument->target, target))
            return true;
    return false;
}

static void state(Job *job, Stage *stage, const Slot *slot, const char *property,
                  const char *value) {
    const char *target = arena_printf(&job->arena, "%s.%s", slot->name, property);
    if (!is_stated(stage, target) &&
        !is_stated(stage, arena_printf(&job->arena, "%d.%s", slot->parameter, property)))
        VEC_ADD(&job->arena, &stage->options.arguments, (Argument){target, value, false});
}

// They are taken for the planes only if there are just so many.
static void describe_buffers(Job *job, Stage *stage, bool are_written, const Image *planes,
                             size_t count) {
    VEC(const Slot *) slots = {0};
    VEC_EACH (slot, &stage->signature.slots)
        if (slot->kind != SLOT_VALUE && slot->use.reached && !slot->use.atomic &&
            (are_written ? slot->use.written : slot->use.read && !is_stated(stage, slot->name)))
            VEC_ADD(&job->arena, &slots, slot);
    for (size_t i = 0; slots.count == count && i < count; i++) {
        const Slot *slot = slots.items[i];
        const char *luma = slots.items[0]->name;
        if (slot->kind == SLOT_POINTER && format_size(slot->format) <= 1)
            state(job, stage, slot, "format",
                  arena_strdup(&job->arena, format_name(planes[i].format).text));
        if (i && are_written && !slot->use.read)
            state(job, stage, slot, "size",
                  arena_printf(&job->arena, "(%s.width+1)/2,(%s.height+1)/2", luma, luma));
    }
}

void yuv_describe_buffers(Job *job) {
    Image planes[RAW_MOST_PLANES];
    Chain *chain = &job->request.chain;
    size_t count = raw_planes(&job->request.reading.raw, planes);
    if (count > 1)
        describe_buffers(job, chain->stages.items, false, planes, count);
    // Planes are handed down a chain as they came.
    if (!(count = output_planes(job, planes)))
        return;
    VEC_EACH (stage, &chain->stages) {
        if (stage != chain->stages.items)
            describe_buffers(job, stage, false, planes, count);
        describe_buffers(job, stage, true, planes, count);
    }
}

static bool check_planes(Job *job, const Result *first, size_t count, Error *err) {
    Image planes[RAW_MOST_PLANES];
    RawLayout layout = job_encoding(job, first->path).raw;
    layout.extent = first->resource->extent;
    size_t wanted = raw_planes(&layout, planes);
    for (size_t i = 0; i < wanted; i++) {
        const Resource *r = first[i < count ? i : 0].resource;
        if (i >= count || (i && r == first->resource))
            return FAIL(
                err, STATUS_USAGE,
                "a frame of %s has %zu planes, and the output is only '%s', which is %s" REMEDY
                "add " SETTING_TO("raw-output", "%s") " to write that alone",
                raw_format_name(&layout).text, wanted, r->slot->name, format_name(r->format).text,
                format_name(r->format).text);
        size_t row = (size_t)r->extent.width * r->format.channels;
        if (row != image_row_size(&planes[i]) || r->extent.height != planes[i].extent.height ||
            r->extent.depth > 1 || (!i && r->format.channels > 1) ||
            (sample_size(r->format.type) != 1 && !sample_is_float(r->format.type)))
            return FAIL(err, STATUS_USAGE,
                        "plane %zu of a frame of %s is %s %s, and '%s' is %s %s" REMEDY
                        "give it that size and format, or choose another " SETTING("raw-output"),
                        i + 1, raw_format_name(&layout).text, extent_name(planes[i].extent).text,
                        format_name(planes[i].format).text, r->slot->name,
                        extent_name(r->extent).text, format_name(r->format).text);
    }
    return true;
}

bool yuv_check_results(Job *job, Error *err) {
    Results *results = &job->run.results;
    for (size_t i = 0, count; i < results->count; i += count) {
        Result *first = &results->items[i];
        for (count = 1; i + count < results->count && first[count].path == first->path;)
            count++;
        if (!yuv_is_output(job, first->path))
            continue;
        if (!job->is_frame && !format_has_colour(first->resource->format))
            return FAIL(err, STATUS_USAGE,
                        "frames in planes are written only by a plain 'ptxrun run'" REMEDY
                        "leave out " SETTING_TO("output", "%s") ", or write one plane to a PNG",
                        first->path);
        if (raw_is_given(&job->request.raw_output) || !format_has_colour(first->resource->format) ||
            first[count - 1].resource != first->resource) {
            if (!check_planes(job, first, count, err))
                return false;
            continue;
        }
        memmove(first + 1, first + count, (results->count - i - count) * sizeof *first);
        results->count -= count - 1;
        count = 1;
    }
    return true;
}
