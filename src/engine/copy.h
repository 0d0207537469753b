// The round trip of an image through a linear uchar4 texture.
#pragma once

#include "engine/pipeline.h"

typedef enum { VIA_ANY, VIA_OBJECT, VIA_REFERENCE } Via;

typedef struct {
    Via via; // what the kernel must use; afterwards, what it did use
    bool is_builtin, opaque;
    bool keeps_numbers; // the result is for an NPY file, where True is 1 and not white
    bool keeps_frames;  // of an animated PNG, which go into the result as they are stored
    bool holds_samples; // the output's format does, in the input's own type
    Input input;        // its image is replaced at each step
    Format own;         // the image's, once it is widened
    bool was_invisible, was_boolean;
    size_t pieces;  // afterwards
    double seconds; // afterwards: the device's time for the launches
} Copy;

// The built-in kernel for that binding.
const char *copy_builtin(Via via);

// These three, in turn, replace the image, whose pixels the run's arena owns, by the result. It
// keeps its channels, unless the result needs more. The run needs only its arena and its notes.
MUST_USE bool copy_widen(Copy *copy, Run *run, Error *err);
MUST_USE bool copy_launch(Copy *copy, Pipeline *pipeline, Run *run, Error *err);
MUST_USE bool copy_narrow(Copy *copy, Run *run, Error *err);
