// What the benchmarks share.
#pragma once

#include "image/image.h"

#include <stdlib.h>

static inline int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline double median(double *values, size_t count) {
    qsort(values, count, sizeof *values, ascending);
    return values[count / 2];
}

static inline void fill_random(Image *image) {
    uint64_t state = 1;
    for (size_t i = 0, size = image_size(image); i < size; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        image->pixels[i] = (uint8_t)(state >> 56);
    }
}
