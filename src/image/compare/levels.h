// The samples of two images on one scale, with nothing rounded, so that unlike formats can be
// compared. docs/comparing.md has the rules.
#pragma once

#include "image/image.h"

// How the samples of one image become levels.
typedef struct {
    const Image *image;
    SampleType type; // as they are read
    Number factor;
    Number opaque; // the alpha, if it has none
} Levels;

typedef struct {
    Levels a, b;
    Number white; // the difference in levels that is an error of 255
} Scale;

Scale scale_choose(const Image *a, const Image *b);
// Writes R, G, B and A for each of the first `count` pixels of row `y`.
void levels_load_row(const Levels *levels, size_t y, size_t count, Number *rgba);
