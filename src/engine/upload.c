#include "engine/upload.h"

#include <string.h>

bool upload_image(const Upload *u, const Image *source, Range range, Error *err) {
    const Resource *r = u->resource;
    Arena scratch = arena_beside(u->arena);
    Image image = *source;
    unsigned loss = 0;
    bool ok = (format_equal(image.format, r->format) && !r->is_bgr) ||
              image_convert(&scratch, source, r->format, range, &image, &loss, err);
    if (loss && u->label && !r->format_was_asked_for)
        notes_add(
            u->notes, NOTE_WARNING,
            "%s loses %s, since '%s' takes %s; " SETTING_TO("arg", "%s.format=%s") " accepts that",
            u->label, loss_describe(&scratch, loss), r->slot->name, format_name(r->format).text,
            r->slot->name, format_name(r->format).text);
    if (ok && r->is_bgr)
        image_swap_red_and_blue(&image);
    ok = ok && (!r->planar || image_swap_layout(&scratch, &image, true, err)) &&
         memory_write(u->queue, u->memory, image.pixels, err);
    arena_free(&scratch);
    return ok;
}

// A texture that scales its integers to floats gives 1.0 for the highest.
static Range range_for_file(const Resource *r) {
    bool is_scaled = r->input->image.format.type == SAMPLE_BOOL && r->kind == SLOT_TEXTURE &&
                     r->slot->use.reads_float && !sample_is_float(r->format.type);
    return is_scaled ? (Range){0, (double)sample_highest(r->format.type)} : r->range;
}

// The type that the kernel reads, if an NPY's integers may not fit it; else SAMPLE_NONE. Wider
// types, and pictures between two depths, are image_convert's.
static SampleType narrow_type(const Resource *r, const Image *file) {
    SampleType from = file->format.type, declared = r->slot->format.type,
               to = sample_as_image(declared) == r->format.type ? declared : r->format.type;
    if (file->origin || from == to || from == SAMPLE_BOOL || sample_is_float(from) ||
        sample_is_float(to) || sample_size(to) > 2)
        return SAMPLE_NONE;
    if (sample_size(from) > 2)
        return to;
    bool is_picture = sample_size(from) != sample_size(to) &&
                      (sample_is_signed(from) ? file->format.channels != r->format.channels
                                              : !sample_is_signed(to));
    return is_picture || r->format_was_asked_for || declared == SAMPLE_NONE ? SAMPLE_NONE : to;
}

bool upload_is_plain(const Resource *r) {
    const Image *image = &r->input->image;
    return format_equal(image->format, r->format) && !r->planar && !r->is_bgr &&
           extent_count(image->extent) == extent_count(r->extent) &&
           (image->format.type == SAMPLE_U8 || narrow_type(r, image) == SAMPLE_NONE);
}

static bool narrow_numbers(const Upload *u, Arena *arena, Image *image, Error *err) {
    const Resource *r = u->resource;
    SampleType from = image->format.type, to = narrow_type(r, image);
    if (to == SAMPLE_NONE)
        return true;
    // An unsigned picture that is scaled, or read as `char`, keeps its bits as a PNG does.
    bool keeps_bits = from == SAMPLE_U8 || (from == SAMPLE_U16 && to == SAMPLE_I8), fits;
    Image narrow;
    if (!image_clamp(arena, image, keeps_bits ? sample_integer(sample_size(from), true) : to,
                     &narrow, &fits, err))
        return false;
    if (!fits && !r->format_was_asked_for)
        notes_add(u->notes, NOTE_WARNING,
                  "%s has out-of-range values for '%s', which holds %.0Lf to %.0Lf: %s",
                  r->input->label, r->slot->name, sample_lowest(to), sample_highest(to),
                  keeps_bits ? "it gets a picture's bits, so they read as negative"
                             : "they are clamped");
    *image = keeps_bits ? *image : narrow;
    return true;
}

// A kernel's `char` may hold a picture's bits, but a file's signed samples are always numbers.
static bool upload_file(const Upload *u, Error *err) {
    const Resource *r = u->resource;
    Arena scratch = arena_beside(u->arena);
    Image image = r->input->image;
    Format wide = {SAMPLE_I32, image.format.channels};
    bool is_unsigned = image.format.type == SAMPLE_U8 || image.format.type == SAMPLE_U16;
    if (!image.origin && is_unsigned && sample_is_float(r->format.type) && !r->range_was_asked_for)
        notes_add(u->notes, NOTE_NOTICE,
                  "%s is unsigned, so '%s' gets it as a picture, from 0 to 1; " SETTING_TO(
                      "arg", "%s.range=0:%.0Lf") " keeps its numbers, as signed ones are kept",
                  r->input->label, r->slot->name, r->slot->name, sample_highest(image.format.type));
    bool widen = sample_as_image(image.format.type) != image.format.type &&
                 (sample_is_float(r->format.type) || sample_size(r->format.type) > 2);
    bool ok = narrow_numbers(u, &scratch, &image, err) &&
              (!widen || image_convert(&scratch, &image, wide, r->range, &image, NULL, err)) &&
              upload_image(u, &image, range_for_file(r), err);
    arena_free(&scratch);
    return ok;
}

static bool upload_fill(const Upload *u, const uint8_t *pixel, Error *err) {
    const Resource *r = u->resource;
    Arena scratch = arena_beside(u->arena);
    Image image;
    size_t size = format_size(r->format);
    bool ok = image_create(&scratch, r->extent, r->format, &image, err);
    for (size_t at = 0, end = image_size(&image); ok && at < end; at += size)
        memcpy(image.pixels + at, pixel, size);
    ok = ok && upload_image(u, &image, r->range, err);
    arena_free(&scratch);
    return ok;
}

static bool resident_serves(const Resident *kept, const Resource *r) {
    return kept->memory.exists && format_equal(kept->format, r->format) &&
           kept->planar == r->planar && kept->range.low == r->range.low &&
           kept->range.high == r->range.high &&
           extent_equal(kept->memory.layout.extent, r->layout.extent);
}

static bool upload_or_recall(const Upload *u, Error *err) {
    const Resource *r = u->resource;
    Resident *kept = r->input->resident;
    Memory *memory = u->memory;
    if (!kept || r->is_bgr || kept->queue != u->queue || memory->layout.lent ||
        r->kind == SLOT_VALUE)
        return upload_file(u, err);
    if (resident_serves(kept, r))
        return memory_copy(u->queue, memory, &kept->memory, err);
    memory_free(u->queue, &kept->memory);
    *kept =
        (Resident){.queue = u->queue, .format = r->format, .range = r->range, .planar = r->planar};
    MemoryLayout packed = {.name = "kept input",
                           .format = r->layout.format,
                           .extent = r->layout.extent,
                           .pitch = r->layout.extent.width * format_size(r->layout.format),
                           .will_be_filled = true};
    return upload_file(u, err) && memory_create(u->queue, NULL, &packed, &kept->memory, err) &&
           memory_copy(u->queue, &kept->memory, memory, err);
}

bool upload_contents(const Upload *u, Error *err) {
    const Resource *r = u->resource;
    if (r->input)
        return upload_or_recall(u, err);
    if (r->listed.size)
        return memory_write(u->queue, u->memory, r->listed.data, err);
    return !r->fill || upload_fill(u, r->fill, err);
}
