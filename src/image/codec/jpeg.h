// JPEG, through libjpeg-turbo with its default settings, as djpeg and Pillow have them.
#pragma once

#include "image/codec/codec.h"

typedef struct {
    Extent extent; // zeroes if no frame header is found
    size_t scans;
    bool is_arithmetic;
    size_t appendices; // further pictures that belong to it, such as a phone's depth map
} JpegOutline;

bool jpeg_is(Bytes file);
bool jpeg_find_end(Bytes start, const ImageSource *source, Scan *scan);
MUST_USE bool jpeg_measure(Bytes start, const ImageSource *source, size_t *size, Error *err);
// From the markers alone. False if the file ends before the image does.
bool jpeg_outline(Bytes file, JpegOutline *outline);

// Gives 8-bit grey or RGB. What libjpeg would make up for damage is an error.
MUST_USE bool jpeg_decode(Arena *arena, Bytes file, const ImageSource *source, Image *image,
                          Error *err);
MUST_USE bool jpeg_encode(const Image *image, Encoding encoding, Text *file, Error *err);
