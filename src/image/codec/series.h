// Writes a series of pictures to one destination, as they come:
//
//   frame%03d.png          a file for each, numbered from 1, which is in place at once
//   a pipe, "-"            one image after another, or raw frames, which go out at once
//   out.png                an animated PNG; or a plain one, of a single picture
//   out.raw, out.ppm ...   one after another
//   out.npy, out.tif       the slices of one volume, which is held in memory
#pragma once

#include "base/output.h"
#include "image/codec/apng_writer.h"

// Set the first members, and leave the rest zero. One thread at a time uses it.
typedef struct {
    Arena *arena; // it must last as long as the output
    const char *path;
    Encoding encoding;

    size_t count;
    bool is_lossy;
    Output output;
    Image shape; // of the first picture; with slices, of all so far
    Text held;   // the slices
    ApngWriter animation;
} Series;

// Whether it has %d or such as %03d, which no letter or digit follows.
bool series_is_numbered(const char *path);
const char *series_numbered_path(Arena *arena, const char *path, size_t number);

// The image is as result_image gives it for the encoding, and is not needed afterwards.
MUST_USE bool series_add(Series *series, const Image *image, FrameTiming timing, Notes *notes,
                         Error *err);
// Leaves `output` staged, if it has a target, for the caller to commit or to take over.
MUST_USE bool series_finish(Series *series, Error *err);
// Discards an output that was not taken over or kept.
void series_close(Series *series);
