#include "image/image.h"

#include "base/checked.h"

#include <stdio.h>

size_t extent_count(Extent extent) {
    return size_mul(size_mul(extent.width, extent.height), extent.depth);
}

bool extent_equal(Extent a, Extent b) {
    return a.width == b.width && a.height == b.height && a.depth == b.depth;
}

ShortName extent_name(Extent extent) {
    ShortName name;
    size_t length =
        (size_t)snprintf(name.text, sizeof name.text, "%ux%u", extent.width, extent.height);
    if (extent.depth > 1)
        snprintf(name.text + length, sizeof name.text - length, "x%u", extent.depth);
    return name;
}

bool extent_check_limit(Extent extent, size_t limit, Error *err) {
    size_t count = extent_count(extent);
    return count <= limit || FAIL(err, STATUS_USAGE,
                                  "%s is %zu pixels, over the limit of %zu" REMEDY
                                  "if that size is meant, add " SETTING_TO("limit", "pixels=%zu"),
                                  extent_name(extent).text, count, limit, count);
}

static bool allocate(Arena *arena, Extent extent, Format format, bool zeroed, Image *image,
                     Error *err) {
    *image = (Image){.extent = extent, .format = format};
    image->pixels = arena_pixels(arena, image_size(image), zeroed);
    return image->pixels ||
           FAIL(err, STATUS_SYSTEM,
                "out of memory for a %s %s image" REMEDY "free some memory, or use a smaller image",
                extent_name(extent).text, format_name(format).text);
}

bool image_create(Arena *arena, Extent extent, Format format, Image *image, Error *err) {
    return allocate(arena, extent, format, true, image, err);
}

bool image_reserve(Arena *arena, Extent extent, Format format, Image *image, Error *err) {
    return allocate(arena, extent, format, false, image, err);
}

void image_release(Arena *arena, Image *image) {
    arena_release(arena, image->pixels);
    image->pixels = NULL;
}

size_t image_row_size(const Image *image) {
    return size_mul(image->extent.width, format_size(image->format));
}

size_t image_size(const Image *image) {
    return size_mul(extent_count(image->extent), format_size(image->format));
}

size_t image_rows(const Image *image) {
    return size_mul(image->extent.height, image->extent.depth);
}

Image image_of_bytes(const Image *image) {
    Image bytes = *image;
    if (image->format.channels <= 4)
        return bytes;
    bytes.extent = (Extent){image->format.channels, (uint32_t)extent_count(image->extent), 1};
    bytes.format.channels = 1;
    return bytes;
}
