// TIFF, through libtiff. Pages are slices.
#pragma once

#include "image/codec/codec.h"

bool tiff_is(Bytes file);
MUST_USE bool tiff_measure(Bytes start, const ImageSource *source, size_t *size, Error *err);
// Gives the file's own type of sample. A palette becomes RGB, grey of under 8 bits is scaled to 8,
// and grey in which 0 is white is inverted.
MUST_USE bool tiff_decode(Arena *arena, Bytes file, const ImageSource *source, Image *image,
                          Error *err);
MUST_USE bool tiff_encode(const Image *image, Encoding encoding, Text *file, Error *err);
