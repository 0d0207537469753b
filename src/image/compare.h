// Compares two images: every channel at full depth, colour under transparent pixels included,
// whatever their formats. Errors are on the 0..255 scale.
#pragma once

#include "image/image.h"

typedef struct {
    double tolerance; // a channel may be off by this much
    double allow;     // this many pixels may be off by more
    bool allow_is_percent;
    bool has_allow, has_min_psnr, has_min_ssim;
    double min_psnr, min_ssim;
    bool ignore_alpha;
} CompareOptions;

typedef struct {
    uint32_t x, y, width, height;
} Bounds;

typedef struct {
    bool match;
    bool same_size; // if not, nothing below was measured
    size_t pixels, different_pixels;
    double max_error, rmse;
    double psnr;   // infinite if the images are equal
    double ssim;   // NaN unless options asked for it
    Bounds bounds; // around the different pixels; slices count as stacked rows
} Comparison;

// `diff` may be NULL. Otherwise it gets an opaque picture: `a` faded, with the different pixels
// from red (the least error) to yellow, and those within the tolerance in blue. Where the sizes
// differ, what only one image covers is magenta.
MUST_USE bool image_compare(Arena *arena, const Image *a, const Image *b,
                            const CompareOptions *options, Comparison *result, Image *diff,
                            Error *err);
