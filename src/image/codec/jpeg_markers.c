// Where a JPEG ends, and how large it claims to be, without libjpeg.
#include "image/codec/jpeg.h"

#include "base/checked.h"
#include "image/codec/metadata.h"

#include <string.h>

enum { SOF0 = 0xc0, RST0 = 0xd0, SOI = 0xd8, EOI = 0xd9, SOS = 0xda, APP2 = 0xe2 };
enum { PICTURES_TAG = 0xb001 };

bool jpeg_is(Bytes file) {
    return file.size >= 3 && memcmp(file.data, "\xff\xd8\xff", 3) == 0;
}

static uint32_t big_endian_16(const uint8_t *at) {
    return (uint32_t)at[0] << 8 | at[1];
}

static void take_segment(uint8_t marker, Bytes data, JpegOutline *outline) {
    // Tables have the other three numbers among the frame headers'.
    bool is_frame = marker >> 4 == SOF0 >> 4 && (marker == SOF0 || marker % 4);
    if (is_frame && data.size >= 5 && !outline->extent.depth) {
        outline->extent = (Extent){big_endian_16(data.data + 3), big_endian_16(data.data + 1), 1};
        outline->is_arithmetic = marker & 8;
    }
    outline->scans += marker == SOS;
    if (marker == APP2 && data.size >= 4 && !memcmp(data.data, "MPF", 4) && !outline->appendices)
        outline->appendices =
            MAX(exif_find((Bytes){data.data + 4, data.size - 4}, PICTURES_TAG), 1) - 1;
}

// In coded data, a byte of 255 is followed by 0 or by a restart marker.
static bool walk(Bytes file, size_t *at, JpegOutline *outline) {
    for (const uint8_t *found; (found = memchr(file.data + *at, 0xff, file.size - *at));) {
        *at = (size_t)(found - file.data);
        size_t left = file.size - *at;
        if (left < 2)
            return false;
        uint8_t marker = found[1];
        if (marker <= 1 || marker == 0xff || (marker >= RST0 && marker <= EOI)) {
            *at += marker == 0xff ? 1 : 2;
            if (marker == EOI)
                return true;
            continue;
        }
        size_t length = left < 4 ? left : MAX(big_endian_16(found + 2), 2);
        if (left < 2 + length)
            return false;
        take_segment(marker, (Bytes){found + 4, length - 2}, outline);
        *at += 2 + length;
    }
    *at = file.size;
    return false;
}

bool jpeg_outline(Bytes file, JpegOutline *outline) {
    *outline = (JpegOutline){0};
    return walk(file, &(size_t){0}, outline);
}

bool jpeg_find_end(Bytes start, const ImageSource *source, Scan *scan) {
    (void)source;
    JpegOutline outline = {.appendices = scan->count};
    bool has_ended;
    while ((has_ended = walk(start, &scan->at, &outline)) && outline.appendices)
        outline.appendices--;
    scan->count = outline.appendices;
    return has_ended;
}

// Metadata may fill the start, and then all of the file counts as surplus.
bool jpeg_measure(Bytes start, const ImageSource *source, size_t *size, Error *err) {
    enum { MOST_PER_PIXEL = 8 };
    JpegOutline outline;
    jpeg_outline(start, &outline);
    *size = size_mul(extent_count(outline.extent), MOST_PER_PIXEL);
    return extent_check_limit(outline.extent, source->pixel_limit, err);
}
