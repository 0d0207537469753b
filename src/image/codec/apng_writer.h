// Writes an animated PNG to a file, frame by frame. Each frame is whole, and replaces the last.
#pragma once

#include "base/output.h"
#include "image/codec/png_frames.h"

// It starts as zeroes.
typedef struct {
    uint32_t frames, chunks, plays;
    size_t control_at; // where acTL is
    // Until a second frame comes: the first as a plain PNG, and as a frame if that is another.
    Text plain, first;
    FrameTiming first_timing;
} ApngWriter;

// All frames must have one size and format.
MUST_USE bool apng_add(ApngWriter *writer, Arena *arena, Output *output, const Image *image,
                       Encoding encoding, FrameTiming timing, Error *err);
// A single frame is written as a plain PNG, and none as nothing.
MUST_USE bool apng_finish(ApngWriter *writer, Output *output, Error *err);
