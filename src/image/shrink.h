#pragma once

#include "image/image.h"

// 8-bit RGB that fits the box, with the shape kept and a checkerboard behind what is transparent.
// A pixel is the mean of those that it covers, or with `keep_marks` the most colourful of them.
// The image must have 8 or 16 bits; slices are stacked.
MUST_USE bool image_shrink(Arena *arena, const Image *image, Extent box, bool keep_marks,
                           Image *small, Error *err);
