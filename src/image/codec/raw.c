#include "image/codec/raw.h"

#include "base/checked.h"
#include "image/codec/metadata.h"
#include "image/convert.h"

#include <stdio.h>
#include <string.h>

static const char *const plane_names[] = {[RAW_NV12] = "nv12", [RAW_YUV420P] = "yuv420p"};

bool raw_parse_format(const char *name, RawLayout *layout) {
    static const char *const ffmpeg[][2] = {
        {"gray", "r8"},       {"rgb24", "rgb8"},      {"rgba", "rgba8"},
        {"bgr24", "bgr8"},    {"bgra", "bgra8"},      {"gray16le", "r16"},
        {"rgb48le", "rgb16"}, {"rgba64le", "rgba16"}, {"grayf32le", "r32f"}};
    for (size_t i = 0; i < COUNT_OF(ffmpeg); i++)
        name = string_is(name, ffmpeg[i][0]) ? ffmpeg[i][1] : name;
    int planes = string_index(name, plane_names, COUNT_OF(plane_names));
    layout->planes = planes > 0 ? (RawPlanes)planes : RAW_PACKED;
    return format_parse_ordered(planes > 0 ? "r8" : name, &layout->format, &layout->is_bgr);
}

ShortName raw_format_name(const RawLayout *layout) {
    ShortName name = format_name_ordered(layout->format, layout->is_bgr);
    if (layout->planes)
        snprintf(name.text, sizeof name.text, "%s", plane_names[layout->planes]);
    return name;
}

size_t raw_planes(const RawLayout *layout, Image planes[RAW_MOST_PLANES]) {
    Extent whole = layout->extent, half = {(uint32_t)size_div_up(whole.width, 2),
                                           (uint32_t)size_div_up(whole.height, 2), 1};
    planes[0] = (Image){.extent = whole, .format = layout->format};
    planes[1] = planes[2] =
        (Image){.extent = half, .format = {SAMPLE_U8, layout->planes == RAW_NV12 ? 2 : 1}};
    return layout->planes == RAW_PACKED ? 1 : layout->planes == RAW_NV12 ? 2 : 3;
}

size_t raw_frame_size(const RawLayout *layout) {
    Image planes[RAW_MOST_PLANES];
    size_t size = 0;
    for (size_t i = raw_planes(layout, planes); i--;)
        size = size_add(size, image_size(&planes[i]));
    return size;
}

bool raw_frame_reserve(Arena *arena, const ImageSource *source, Image *image, Error *err) {
    const RawLayout *layout = &source->raw;
    Extent extent = layout->extent;
    size_t size = raw_frame_size(layout);
    if (!extent_check_limit(extent, source->pixel_limit, err))
        return false;
    if (layout->planes && size > UINT32_MAX)
        return FAIL(err, STATUS_USAGE,
                    "a frame in planes has at most 4 GiB" REMEDY "check its size");
    if (layout->planes)
        extent = size % extent.width ? (Extent){(uint32_t)size, 1, 1}
                                     : (Extent){extent.width, (uint32_t)(size / extent.width), 1};
    return image_reserve(arena, extent, layout->format, image, err);
}

static bool check_whole(const RawLayout *layout, size_t size, Error *err) {
    return size >= raw_frame_size(layout) ||
           FAIL(err, STATUS_USAGE,
                "it is cut short: %zu of the %zu bytes of a %s %s frame" REMEDY
                "check the size and the format in " SETTING("raw") ", and what wrote the frames",
                size, raw_frame_size(layout), extent_name(layout->extent).text,
                raw_format_name(layout).text);
}

bool raw_frame_finish(Arena *arena, const ImageSource *source, size_t size, Image *image,
                      Error *err) {
    if (!check_whole(&source->raw, size, err))
        return false;
    if (source->raw.is_bgr)
        image_swap_red_and_blue(image);
    Stored stored = {.format = "raw",
                     .is_in_yuv_planes = source->raw.planes,
                     .details = arena_strdup(arena, raw_format_name(&source->raw).text)};
    return metadata_attach(arena, image, stored, true, err);
}

bool raw_find_end(Bytes start, const ImageSource *source, Scan *scan) {
    scan->at = raw_frame_size(&source->raw);
    return scan->at <= start.size;
}

// All of a file's frames are held to the limit, where they are read at once.
bool raw_measure(Bytes start, const ImageSource *source, size_t *size, Error *err) {
    (void)start;
    *size = size_mul(source->pixel_limit / extent_count(source->raw.extent),
                     raw_frame_size(&source->raw));
    return extent_check_limit(source->raw.extent, source->pixel_limit, err);
}

bool raw_decode(Arena *arena, Bytes file, const ImageSource *source, Image *image, Error *err) {
    size_t size = raw_frame_size(&source->raw);
    // Bytes left over mean that the size or the format is wrong.
    if (!check_whole(&source->raw, file.size && file.size % size == 0 ? size : file.size % size,
                     err) ||
        !raw_frame_reserve(arena, source, image, err))
        return false;
    memcpy(image->pixels, file.data, size);
    return raw_frame_finish(arena, source, size, image, err);
}

// Planes come one by one, each with its own channels.
Format raw_fit(Format own, const Encoding *encoding) {
    return encoding->raw.planes           ? (Format){SAMPLE_U8, own.channels}
           : raw_is_given(&encoding->raw) ? encoding->raw.format
                                          : own;
}

bool raw_encode(const Image *image, Encoding encoding, Text *file, Error *err) {
    size_t start = file->length;
    text_append(file, image->pixels, image_size(image));
    if (!arena_check(file->arena, err))
        return false;
    Image written = *image;
    written.pixels = (uint8_t *)file->data + start;
    if (encoding.raw.is_bgr)
        image_swap_red_and_blue(&written);
    return true;
}
