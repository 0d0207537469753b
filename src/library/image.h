#pragma once

#include "engine/run.h"

#include <ptxrun.h>

// What decides how an image is written as a picture, beside its samples.
typedef struct {
    const char *name;
    Format format; // the same bytes may be words as numbers, and RGBA as a picture
    Range range;
    Format input; // that of the first image which it was made from
} Appearance;

struct ptxrun_image {
    ptxrun_array array; // with its strides set
    Image image;        // with no pixels: they are the array's
    bool is_packed;
    Appearance appearance;
    const char *warnings;
    Arena arena;
};

// With its pixels, which it shares if they are packed on the host and `must_copy` is not set.
// `queue` is needed if they are on a GPU.
MUST_USE bool image_gather(Arena *arena, Queue *queue, const ptxrun_image *from, bool must_copy,
                           Image *image, Error *err);
// Fills it from packed pixels.
MUST_USE bool image_scatter(Arena *arena, Queue *queue, const uint8_t *pixels, ptxrun_image *to,
                            Error *err);
// The array that a planned result is, with no data.
ptxrun_array array_of_result(const Result *result, bool is_flat);
// A new image for it, with room for its pixels if `has_data`.
MUST_USE bool image_for_result(const Run *run, const Result *result, bool is_flat, bool has_data,
                               ptxrun_image **image, Error *err);
// Takes a file's image, and all that its arena owns.
MUST_USE bool image_adopt(Arena *arena, const Image *read, ptxrun_image **image, Error *err);

static inline uint64_t image_address(const ptxrun_image *image) {
    return (uintptr_t)image->array.data;
}
