// NumPy's .npy files, which keep floats and wide integers as they are.
//
// Shapes are (W), (H, W), (H, W, C), (D, H, W) and (D, H, W, C), where C is at most 4. A third
// axis of 4 or fewer is read as channels, so a volume that narrow is written with all four axes.
// In planes, the channels come before the rows where the shape allows it: (C, H, W), (D, C, H, W).
// (1, C, H, W) can mean nothing else. An array of structs has up to three axes.
#pragma once

#include "image/codec/codec.h"

bool npy_is(Bytes file);
bool npy_find_end(Bytes start, const ImageSource *source, Scan *scan);
MUST_USE bool npy_measure(Bytes start, const ImageSource *source, size_t *size, Error *err);
// Takes either byte order, and C or Fortran order.
MUST_USE bool npy_decode(Arena *arena, Bytes file, const ImageSource *source, Image *image,
                         Error *err);
MUST_USE bool npy_encode(const Image *image, Encoding encoding, Text *file, Error *err);
