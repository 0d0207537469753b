#include "image/codec/series.h"

#include "base/checked.h"
#include "base/file.h"
#include "image/codec/file_formats.h"
#include "image/codec/image_file.h"
#include "image/codec/metadata.h"
#include "image/codec/profile.h"
#include "image/convert.h"

#include <string.h>

// Gives the % and its length; or NULL.
static const char *find_number(const char *path, size_t *length) {
    for (const char *at = path_name(path); (at = strchr(at, '%')); at++) {
        *length = at[1] == '0' && char_is_digit(at[2]) ? 4 : 2;
        if (at[*length - 1] == 'd' && (at[*length] == '_' || !char_is_word(at[*length])))
            return at;
    }
    return NULL;
}

bool series_is_numbered(const char *path) {
    return find_number(path, &(size_t){0});
}

const char *series_numbered_path(Arena *arena, const char *path, size_t number) {
    size_t length;
    const char *at = find_number(path, &length);
    return at ? arena_printf(arena, "%.*s%0*zu%s", (int)(at - path), path,
                             length == 2 ? 1 : at[2] - '0', number, at + length)
              : path;
}

static bool encode(const Series *s, const Image *image, Text *file, Error *err) {
    if (s->encoding.format->encode(image, s->encoding, file, err))
        return true;
    error_prefix(err, s->path);
    return false;
}

static bool fail_unlike(const Series *s, const Image *image, Error *err) {
    return FAIL(err, STATUS_USAGE,
                "%s: frame %zu is %s %s, and the first is %s %s" REMEDY
                "write a file for each, as to frame%%03d.png",
                path_is_stream(s->path) ? "standard output" : s->path, s->count + 1,
                extent_name(image->extent).text, format_name(image->format).text,
                extent_name(s->shape.extent).text, format_name(s->shape.format).text);
}

// A frame with fewer channels or bits than the first can have them.
static bool match_first(Arena *scratch, const Series *s, Image *image, Error *err) {
    Image own = *image;
    unsigned loss = 0;
    if (!format_equal(own.format, s->shape.format) &&
        !image_convert(scratch, &own, s->shape.format, RANGE_UNIT, image, &loss, err))
        return false;
    return (!loss && extent_equal(own.extent, s->shape.extent)) || fail_unlike(s, &own, err);
}

static bool add_slices(Arena *scratch, Series *s, const Image *image, Error *err) {
    Extent all = s->shape.extent;
    all.depth = (uint32_t)MIN(size_mul(all.depth, s->count + 1), UINT32_MAX);
    if (!extent_check_limit(all, limit_get(scratch->budget, LIMIT_PIXELS), err)) {
        error_prefix(err, s->path);
        return false;
    }
    s->held.arena = s->arena;
    text_append(&s->held, image->pixels, image_size(image));
    if (s->count || !image->stored)
        return arena_check(s->arena, err);
    Stored stored = {.orientation = image->stored->orientation, .is_nchw = image->stored->is_nchw};
    Text profile = {.arena = s->arena};
    Bytes own = profile_of(scratch, image);
    text_append(&profile, own.data, own.size);
    stored.profile = text_bytes(&profile);
    return metadata_attach(s->arena, &s->shape, stored, false, err);
}

static bool add_in_turn(Arena *scratch, Series *s, const Image *image, Error *err) {
    Text file = {.arena = scratch};
    if (file_format_is(s->encoding.format, FILE_RAW) && !s->encoding.raw.is_bgr)
        return output_put(&s->output, (Bytes){image->pixels, image_size(image)}, -1, err);
    return encode(s, image, &file, err) && output_put(&s->output, text_bytes(&file), -1, err);
}

static bool add(Arena *scratch, Series *s, Image *image, FrameTiming timing, Error *err) {
    const FileFormat *format = s->encoding.format;
    Text file = {.arena = scratch};
    if (series_is_numbered(s->path))
        return encode(s, image, &file, err) &&
               output_write(scratch, series_numbered_path(scratch, s->path, s->count + 1),
                            text_bytes(&file), err);
    if (!s->count && !output_begin(s->arena, s->path, &s->output, err))
        return false;
    if (!s->count)
        s->shape = (Image){.extent = image->extent, .format = image->format};
    // A TIFF's offsets count from the start of the file, so nothing can follow one.
    Many many = s->output.target || !format->find_end ? format->many : MANY_IN_TURN;
    if (many == MANY_NONE && s->count)
        return FAIL(err, STATUS_USAGE,
                    "%s: a %s holds one picture, and there are more" REMEDY
                    "write a file for each, as to frame%%03d%s",
                    s->path, format->name, format->endings[0]);
    // Nothing would tell the reader of raw frames that their size has changed.
    bool needs_one_shape =
        file_format_is(format, FILE_RAW) ? !s->encoding.raw.planes : many != MANY_IN_TURN;
    if (needs_one_shape && !match_first(scratch, s, image, err))
        return false;
    return many == MANY_AS_SLICES ? add_slices(scratch, s, image, err)
           : many == MANY_AS_FRAMES
               ? apng_add(&s->animation, s->arena, &s->output, image, s->encoding, timing, err)
               : add_in_turn(scratch, s, image, err);
}

bool series_add(Series *s, const Image *image, FrameTiming timing, Notes *notes, Error *err) {
    Arena scratch = arena_beside(s->arena);
    Image fitted = *image;
    bool ok = image_fit(&scratch, s->path, &s->encoding, notes, &fitted, &s->is_lossy, err) &&
              add(&scratch, s, &fitted, timing, err);
    s->count += ok;
    arena_free(&scratch);
    return ok;
}

static bool put_slices(Series *s, Error *err) {
    Image volume = s->shape;
    Text file = {.arena = s->arena};
    volume.extent.depth *= (uint32_t)s->count;
    volume.pixels = (uint8_t *)s->held.data;
    return encode(s, &volume, &file, err) && output_put(&s->output, text_bytes(&file), -1, err);
}

bool series_finish(Series *s, Error *err) {
    return (!s->held.length || put_slices(s, err)) && apng_finish(&s->animation, &s->output, err) &&
           output_end(&s->output, err);
}

void series_close(Series *s) {
    output_discard(&s->output);
}
