#include "engine/copy.h"

#include "base/checked.h"

#include <string.h>

const char *copy_builtin(Via via) {
    return via == VIA_REFERENCE ? "copy_texref" : "copy";
}

static bool is_four_bytes(Format format) {
    return sample_size(format.type) == 1 && format.channels == 4;
}

static bool find_output(Run *run, Error *err) {
    Copy *copy = run->context;
    const Plan *plan = &run->stages->plan;
    Extent extent = run->inputs.items->image.extent;
    run->results.items->stage = run->stages;
    const Resource **output = &run->results.items->resource;
    const Resource *texture = NULL;
    size_t outputs = 0;
    VEC_EACH (r, &plan->resources) {
        texture = r->input && r->input->is_positional ? r : texture;
        if (resource_is_output(r) && !outputs++)
            *output = r;
    }
    const char *file = plan->signature->program->name;
    if (!texture || texture->kind != SLOT_TEXTURE || texture->layout.kind != MEMORY_LINEAR ||
        !is_four_bytes(texture->format) || outputs != 1 || !is_four_bytes((*output)->format) ||
        !extent_equal((*output)->extent, extent))
        return FAIL(err, STATUS_USAGE,
                    "%s: copy needs a kernel that reads a uchar4 texture with tex1Dfetch and "
                    "writes as many pixels of four bytes" REMEDY
                    "for any other kernel, use: ptxrun run %s IN " SETTING_TO("output", "OUT"),
                    file, file);
    Via used = slot_is_reference(texture->slot) ? VIA_REFERENCE : VIA_OBJECT;
    if (copy->via != VIA_ANY && copy->via != used)
        return FAIL(err, STATUS_USAGE,
                    "%s: the kernel reads a texture %s, which contradicts " SETTING("via") REMEDY
                    "leave out " SETTING("via") ": the kernel decides",
                    file, used == VIA_REFERENCE ? "reference" : "object");
    copy->via = used;
    return true;
}

// The result goes over the piece's own pixels: at once, unless the kernel may have to run again.
static bool copy_piece(Copy *copy, Pipeline *pipeline, Run *run, Image piece, Error *err) {
    Result *result = run->results.items;
    run->inputs.items->image = piece;
    *result = (Result){.image.pixels = copy->is_builtin ? piece.pixels : NULL,
                       .is_complete = copy->is_builtin};
    if (!pipeline_plan(pipeline, run, err) || !pipeline_launch(pipeline, run, err))
        return false;
    if (!copy->is_builtin) {
        memcpy(piece.pixels, result->image.pixels, image_size(&piece));
        image_release(run->arena, &result->image);
    }
    copy->seconds += run->stages->seconds;
    copy->pieces++;
    run->goes_on = true;
    return true;
}

// Pieces are whole rows, unless one row is too long.
bool copy_launch(Copy *copy, Pipeline *pipeline, Run *run, Error *err) {
    const Image *rgba = &copy->input.image;
    *run = (Run){.arena = run->arena, .notes = run->notes, .resolve = find_output, .context = copy};
    if (!VEC_PUSH(run->arena, &run->inputs, copy->input) ||
        !VEC_PUSH(run->arena, &run->results, (Result){0}))
        return FAIL_MEMORY(err);
    size_t limit = MIN(MIN(limit_get(run->arena->budget, LIMIT_TEXELS),
                           pipeline->pool.queue->device->limits.linear_texels),
                       (size_t)1 << 30);
    size_t per_pixel = format_size(rgba->format) / 4, width = rgba->extent.width * per_pixel,
           total = width * image_rows(rgba);
    limit = MAX(limit / per_pixel, 1) * per_pixel;
    for (size_t done = 0; done < total;) {
        size_t rows = MIN(total - done, limit) / width;
        Extent extent = {(uint32_t)(rows ? width : MIN(total - done, limit)),
                         (uint32_t)MAX(rows, 1), 1};
        if (!copy_piece(copy, pipeline, run,
                        (Image){.extent = extent,
                                .format = FORMAT_RGBA8,
                                .pixels = rgba->pixels + 4 * done},
                        err))
            return false;
        done += extent_count(extent);
    }
    return true;
}

static bool change_channels(Arena *arena, Image *image, Format format, Error *err) {
    Image old = *image;
    if (format_equal(image->format, format))
        return true;
    if (!image_convert(arena, &old, format, RANGE_UNIT, image, NULL, err))
        return false;
    image_release(arena, &old);
    return true;
}

// Wide samples are a texel or two each, which only the built-in kernel leaves whole.
static bool goes_as_words(const Copy *copy) {
    return sample_size(copy->own.type) >= 4 && copy->holds_samples && copy->is_builtin &&
           !copy->opaque;
}

bool copy_widen(Copy *copy, Run *run, Error *err) {
    Image *image = &copy->input.image;
    copy->was_boolean = image->format.type == SAMPLE_BOOL;
    if (copy->was_boolean) {
        image->format.type = SAMPLE_U8;
        for (size_t i = 0, size = image_size(image); !copy->keeps_numbers && i < size; i++)
            image->pixels[i] *= 255;
    }
    Format own = copy->own = image->format;
    if (goes_as_words(copy))
        return true;
    if (own.type != SAMPLE_U8 && own.type != SAMPLE_U16)
        return FAIL(err, STATUS_USAGE,
                    "%s holds %s, and copy takes only unsigned 8- and 16-bit images, or wider "
                    "samples as they are" REMEDY
                    "write a format that holds them, such as .npy or .tif; or use 'ptxrun run' "
                    "with a kernel for that type",
                    copy->input.label, format_name(own).text);
    copy->was_invisible = image_alpha_is_zero(image);
    return change_channels(run->arena, image, (Format){own.type, 4}, err);
}

bool copy_narrow(Copy *copy, Run *run, Error *err) {
    Image *image = &copy->input.image;
    if (goes_as_words(copy))
        return true;
    if (copy->opaque)
        image_make_opaque(image, RANGE_UNIT);
    else if (!copy->was_invisible && image_alpha_is_zero(image))
        notes_add(run->notes, NOTE_WARNING,
                  "every pixel of the result has alpha 0, so the PNG is invisible; " SETTING(
                      "opaque") " sets "
                                "alpha to full");
    if (!change_channels(run->arena, image, image_narrowest(image, copy->own), err))
        return false;
    if (copy->was_boolean && copy->keeps_numbers && copy->is_builtin && !copy->opaque)
        image->format.type = SAMPLE_BOOL;
    return true;
}
