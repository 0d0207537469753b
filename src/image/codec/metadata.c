#include "image/codec/metadata.h"

#include "image/codec/png.h"

#include <string.h>

enum { ORIENTATION_TAG = 0x112, SHORT_TYPE = 3, ENTRY_SIZE = 12 };

bool metadata_attach(Arena *arena, Image *image, Stored stored, bool is_picture, Error *err) {
    static const PngColour colours[] = {COLOUR_GREY, COLOUR_GREY_ALPHA, COLOUR_RGB, COLOUR_RGBA};
    Format format = image->format;
    Stored *copy = arena_alloc(arena, sizeof *copy);
    if (!copy)
        return FAIL_MEMORY(err);
    *copy = stored;
    image->stored = copy;
    if (!is_picture || (format.type != SAMPLE_U8 && format.type != SAMPLE_U16))
        return arena_check(arena, err);
    PngOrigin *origin = arena_alloc(arena, sizeof *origin);
    if (origin)
        *origin = (PngOrigin){.colour = colours[format.channels - 1],
                              .bit_depth = 8 * (uint32_t)sample_size(format.type)};
    image->origin = origin;
    return arena_check(arena, err);
}

// 0 beyond the end.
static size_t exif_number(Bytes exif, size_t at, size_t size) {
    size_t number = 0;
    for (size_t i = 0; at + size <= exif.size && i < size; i++)
        number = number << 8 | exif.data[at + (exif.data[0] == 'M' ? i : size - 1 - i)];
    return number;
}

uint32_t exif_find(Bytes exif, uint16_t tag) {
    if (exif_number(exif, 2, 2) != 42)
        return 0;
    size_t first = exif_number(exif, 4, 4), count = exif_number(exif, first, 2);
    for (size_t at = first + 2; count-- && at < exif.size; at += ENTRY_SIZE)
        if (exif_number(exif, at, 2) == tag)
            return (uint32_t)exif_number(exif, at + 8,
                                         exif_number(exif, at + 2, 2) == SHORT_TYPE ? 2 : 4);
    return 0;
}

uint8_t exif_orientation(Bytes exif) {
    // Some writers leave JPEG's prefix on a PNG's chunk.
    if (exif.size >= 6 && memcmp(exif.data, "Exif\0", 6) == 0)
        exif = (Bytes){exif.data + 6, exif.size - 6};
    uint32_t value = exif_find(exif, ORIENTATION_TAG);
    return value <= 8 ? (uint8_t)value : 0;
}

void exif_put_orientation(Text *exif, unsigned orientation) {
    static const char one_entry[] = "MM\0*\0\0\0\x08\0\1\1\x12\0\3\0\0\0\1\0";
    text_append(exif, one_entry, sizeof one_entry - 1);
    text_append(exif, (uint8_t[7]){(uint8_t)orientation}, 7);
}
