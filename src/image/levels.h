// A row of any format as doubles on one scale, so that unlike formats can be compared.
#pragma once

#include "image/image.h"

// White. With it 8- and 16-bit samples are both whole numbers, so equal ones compare equal.
#define LEVEL_WHITE 65535.0
// The levels in one step of the 0..255 scale.
#define LEVEL_STEP 257.0

// Writes R, G, B and A for each of the first `count` pixels of row `y`.
void levels_load_row(const Image *image, size_t y, size_t count, double *rgba);
