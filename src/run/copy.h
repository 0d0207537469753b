// The round trip of an image through a linear uchar4 texture.
#pragma once

#include "run/chain.h"

typedef enum { VIA_ANY, VIA_OBJECT, VIA_REFERENCE } Via;

typedef struct {
    Chain *chain; // of one compiled stage
    Via via;      // what the kernel must use; afterwards, what it did use
    bool is_builtin, opaque;
    size_t texel_limit; // for one piece, besides the device's own
    const char *label;
    Notes *notes;
    Text *printed;
    size_t pieces;  // afterwards
    double seconds; // afterwards: the device's time for the launches
} Copy;

// The built-in kernel for that binding.
const char *copy_builtin(Via via);

// Replaces the image, whose pixels `arena` owns, by the result. It keeps its channels, unless the
// result needs more.
MUST_USE bool copy_image(Arena *arena, Copy *copy, Image *image, Error *err);
