// What the parts of the texture unit share. Not for use outside them.
#pragma once

#include "device/cpu/warp.h"

// Filter weights are whole numbers that add up to this.
enum { WHOLE = 256 };

// One level of a view, with those of its sampler's settings that have any effect on it.
typedef struct {
    const uint8_t *bytes;
    const uint32_t *border; // as a fetch gives it
    AddressMode address[3];
    SampleType type;
    size_t channels, sample_size, axes; // a layer is no axis
    size_t srgb_channels;
    int64_t sides[3];
    size_t strides[3];
    double steps; // a normalized coordinate is cut down to a whole number of these
    bool is_linear, is_layered, is_cube, is_seamless;
    bool filters, is_normalized, promotes; // the last: integers are read as floats
} Texture;

static inline bool texture_gives_floats(const Texture *t) {
    return t->promotes || t->type == SAMPLE_F32 || t->type == SAMPLE_F16;
}

// With no sRGB, and a border of zeroes.
static inline bool texture_is_plain(const Texture *t) {
    return !t->srgb_channels && !(t->border[0] | t->border[1] | t->border[2] | t->border[3]);
}

// texture.c
Texture texture_of(const CpuView *view, const MemoryLayout *level, const uint8_t *bytes,
                   Geometry used);
// One lane's four results.
void texture_sample(const Texture *t, const Warp *warp, const Op *op, unsigned lane,
                    uint32_t *results);

// mipmap.c. `top` is the view's first level.
void mipmap_fetch(const CpuView *view, const Texture *top, Warp *warp, const Op *op, Mask mask);
