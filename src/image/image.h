// An image in host memory: tightly packed rows, top first, slice after slice, in host byte order.
#pragma once

#include "base/budget.h"
#include "image/format.h"

typedef struct {
    uint32_t width, height, depth;
} Extent;

typedef struct PngOrigin PngOrigin;
typedef struct Sequence Sequence;
typedef struct Stored Stored;

typedef struct {
    Extent extent;
    Format format;
    uint8_t *pixels;          // an arena owns them
    const PngOrigin *origin;  // of a picture, how a PNG has it; NULL for an array of numbers
    const Sequence *sequence; // the other pictures of its file, or NULL
    const Stored *stored;     // what else its file said, or NULL
} Image;

size_t extent_count(Extent extent);
bool extent_equal(Extent a, Extent b);
// "640x480", with the depth if it is over 1.
ShortName extent_name(Extent extent);
// Refuses an extent of more than `limit` pixels, naming the setting that raises it.
MUST_USE bool extent_check_limit(Extent extent, size_t limit, Error *err);

// The pixels start as zeroes.
MUST_USE bool image_create(Arena *arena, Extent extent, Format format, Image *image, Error *err);
// The same, for a caller that sets every pixel.
MUST_USE bool image_reserve(Arena *arena, Extent extent, Format format, Image *image, Error *err);
void image_release(Arena *arena, Image *image);
size_t image_row_size(const Image *image);
size_t image_size(const Image *image);
// Rows in all slices together.
size_t image_rows(const Image *image);
// Structs of over four bytes as grey rows, one for each. Any other image is given back.
Image image_of_bytes(const Image *image);
