#pragma once

#include "image/image.h"

// Of a channel's finite samples, in the image's own units. NaN if it has none.
typedef struct {
    double least, most, mean;
    size_t not_finite;
} Statistics;

Statistics image_statistics(const Image *image, uint32_t channel);
// Whether every pixel has the bits of the first.
bool image_is_flat(const Image *image);
