// Conversions between pixel formats. Golden images freeze these rules: see docs/images.md.
#pragma once

#include "image/image.h"

// The floats that stand for black and white.
typedef struct {
    double low, high;
} Range;

#define RANGE_UNIT ((Range){0, 1})

// What a conversion really lost, not what it might have.
typedef enum {
    LOSS_COLOUR = 1,
    LOSS_ALPHA = 2,
    LOSS_DEPTH = 4,      // 16-bit samples that 8 bits cannot hold
    LOSS_CLAMPED = 8,    // values outside the range, or NaN
    LOSS_FRACTIONS = 16, // floats rounded to plain integers
} Loss;

// Whether True is white in that format. In integers of its own channels, it is the number 1.
bool bool_is_white(Format booleans, Format other);

// `to` may be `from`; the old pixels are not released. `loss` may be NULL.
MUST_USE bool image_convert(Arena *arena, const Image *from, Format format, Range range, Image *to,
                            unsigned *loss, Error *err);
// The same numbers in another integer type, or else the nearest that it holds.
MUST_USE bool image_clamp(Arena *arena, const Image *from, SampleType type, Image *to, bool *fits,
                          Error *err);
// Converts `count` pixels between two buffers, and gives the Loss bits.
unsigned pixels_convert(const uint8_t *from, Format from_format, uint8_t *to, Format to_format,
                        size_t count, Range range);
// "colour and alpha", for a warning.
const char *loss_describe(Arena *arena, unsigned loss);

// The fewest channels, at least those of `wanted`, that hold an 8- or 16-bit RGBA image exactly.
Format image_narrowest(const Image *rgba, Format wanted);
bool image_alpha_is_zero(const Image *image);
void image_make_opaque(Image *image, Range range);
// Rearranges between pixel after pixel and one plane a channel.
MUST_USE bool image_swap_layout(Arena *arena, Image *image, bool to_planar, Error *err);
// In place, for 8-bit colour.
void image_swap_red_and_blue(Image *image);
