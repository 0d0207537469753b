// The texture unit. Its rules are those that an H100 was recorded to follow; but those of cubemaps,
// offsets, border colours and sRGB are the manuals'.
#include "device/cpu/texture.h"

#include "base/checked.h"
#include "base/half.h"
#include "device/cpu/cubemap.h"
#include "device/cpu/observer.h"
#include "device/cpu/real.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { OUTSIDE = -1 };

// Where one lane fetches.
typedef struct {
    double at[3]; // in texels
    const uint8_t *layer;
    unsigned face;
} Spot;

// Two neighbours along one axis, and the weight of the second.
typedef struct {
    int64_t at[2];
    uint32_t fraction;
} Pair;

// Stands for any texel that is outside.
static const uint8_t border[16];

static AddressMode address_of(const CpuView *view, const Texture *t, size_t axis) {
    const SamplerExtras *extras = &view->extras;
    AddressMode mode = !axis || !extras->has_axes ? view->sampler.address
                       : axis == 1                ? extras->address_y
                                                  : extras->address_z;
    bool repeats = mode == ADDRESS_WRAP || mode == ADDRESS_MIRROR;
    return t->is_linear                                       ? ADDRESS_BORDER
           : t->is_seamless || (repeats && !t->is_normalized) ? ADDRESS_CLAMP
                                                              : mode;
}

// A fetch gets the texels as they are bound, whatever type it asks for.
Texture texture_of(const CpuView *view, const MemoryLayout *level, const uint8_t *bytes,
                   Geometry used) {
    static const uint32_t black[4];
    Extent extent = level->extent;
    SampleType type = level->format.type;
    bool is_linear = level->kind == MEMORY_LINEAR, is_cube = geometry_is_cube(level->geometry);
    uint32_t longest = MAX(extent.width, MAX(extent.height, extent.depth));
    Texture t = {
        .bytes = bytes,
        .border = is_linear ? black : view->extras.border,
        .steps = longest <= 8192    ? 0x1p21
                 : longest <= 65536 ? 0x1p22
                                    : 0x1p23,
        .type = type,
        .channels = level->format.channels,
        .sample_size = sample_size(type),
        .axes = geometry_axes(MIN(level->geometry, used)),
        .sides = {is_linear ? (int64_t)extent_count(extent) : extent.width, extent.height,
                  extent.depth},
        .strides = {format_size(level->format), level->pitch, level->pitch * extent.height},
        .is_linear = is_linear,
        .is_layered = level->geometry >= GEOMETRY_1D_LAYERED,
        .is_cube = is_cube,
        .is_seamless = is_cube && view->extras.is_seamless,
        .is_normalized =
            !is_linear && (view->sampler.normalized || is_cube || view->layout.levels > 1)};
    t.promotes = view->sampler.read_float && t.sample_size <= 2 && type != SAMPLE_F16;
    t.filters = view->sampler.filter == FILTER_LINEAR && !is_linear && texture_gives_floats(&t);
    t.srgb_channels = view->extras.is_srgb && t.promotes && type == SAMPLE_U8 ? 3 : 0;
    for (size_t axis = 0; axis < 3; axis++)
        t.address[axis] = address_of(view, &t, axis);
    return t;
}

static inline int64_t addressed(int64_t at, int64_t side, AddressMode mode) {
    if (at >= 0 && at < side)
        return at;
    if (mode == ADDRESS_CLAMP || mode == ADDRESS_BORDER)
        return mode == ADDRESS_BORDER ? OUTSIDE : at < 0 ? 0 : side - 1;
    int64_t period = mode == ADDRESS_WRAP ? side : 2 * side;
    at = (at % period + period) % period;
    return at < side ? at : period - 1 - at;
}

static inline int64_t floor_of(double x) {
    int64_t cut = (int64_t)x;
    return cut - ((double)cut > x);
}

// In texels.
static inline double position(const Texture *t, size_t axis, uint32_t bits, bool is_integer) {
    if (is_integer)
        return (int32_t)bits + 0.5;
    double x = float_from(bits);
    if (!(fabs(x) >= 0x1p-126))
        return 0;
    if (fabs(x) > 0x1p24)
        x = t->address[axis] == ADDRESS_WRAP || t->address[axis] == ADDRESS_MIRROR
                ? 0
                : copysign(0x1p24, x);
    return t->is_normalized ? (double)floor_of(x * t->steps) / t->steps * (double)t->sides[axis]
                            : x;
}

static Pair pair_around(double at, int64_t side, AddressMode mode) {
    int64_t fixed = floor_of((at - 0.5) * WHOLE + 0.5), low = fixed >> 8;
    bool is_clamped = mode == ADDRESS_CLAMP && (low < 0 || low >= side - 1);
    return (Pair){{addressed(low, side, mode), addressed(low + 1, side, mode)},
                  is_clamped ? 0 : (uint32_t)(fixed & (WHOLE - 1))};
}

static void spot_on_cube(const Texture *t, const Warp *warp, const Op *op, unsigned lane,
                         Spot *spot) {
    float direction[3];
    for (size_t i = 0; i < 3; i++)
        direction[i] = float_from((uint32_t)reg_get(warp, op->in[i + 1], lane));
    spot->face = cube_face(direction);
    FaceVector seen = cube_project(spot->face, direction);
    spot->at[0] = position(t, 0, float_bits((seen.s / seen.major + 1) / 2), false);
    spot->at[1] = position(t, 1, float_bits((seen.t / seen.major + 1) / 2), false);
    int64_t cube = MIN((int64_t)reg_get(warp, op->in[4], lane), t->sides[2] / CUBE_FACES - 1);
    spot->layer = t->bytes + (size_t)(cube * CUBE_FACES + spot->face) * t->strides[2];
}

__attribute__((always_inline)) static inline void spot_of(const Texture *t, const Warp *warp,
                                                          const Op *op, unsigned lane, Spot *spot) {
    if (t->is_cube) {
        spot_on_cube(t, warp, op, lane, spot);
        return;
    }
    for (size_t axis = 0; axis < t->axes; axis++)
        spot->at[axis] = position(t, axis, ((const Word *)reg_at(warp, op->in[axis + 1]))[lane],
                                  op->mode.types[1] != PTX_F32);
    // An offset has four bits.
    for (size_t axis = 0; op->fetch && axis < t->axes; axis++)
        spot->at[axis] += (double)extend(reg_get(warp, op->fetch->offsets[axis], lane), 4, true);
    spot->layer = t->bytes;
    if (t->is_layered) {
        int64_t layer = (uint32_t)reg_get(warp, op->in[t->axes + 1], lane);
        spot->layer += (size_t)MIN(layer, t->sides[t->axes] - 1) * t->strides[t->axes];
    }
}

static inline const uint8_t *nearest_texel(const Texture *t, const Warp *warp, const Op *op,
                                           unsigned lane) {
    Spot spot = {0};
    spot_of(t, warp, op, lane, &spot);
    const uint8_t *texel = spot.layer;
    for (size_t axis = 0; axis < t->axes; axis++) {
        int64_t at = addressed(floor_of(spot.at[axis]), t->sides[axis], t->address[axis]);
        if (at == OUTSIDE)
            return border;
        texel += (size_t)at * t->strides[axis];
    }
    return texel;
}

static inline int64_t sample_at(const uint8_t *at, SampleType type) {
    uint16_t half;
    uint32_t word;
    switch (type) {
    case SAMPLE_U8: return *at;
    case SAMPLE_I8: return (int8_t)*at;
    case SAMPLE_U16:
    case SAMPLE_I16:
    case SAMPLE_F16:
        memcpy(&half, at, sizeof half);
        return type == SAMPLE_I16 ? (int16_t)half : (int64_t)half;
    default: memcpy(&word, at, sizeof word); return word;
    }
}

static inline float full_scale(SampleType type) {
    return type == SAMPLE_U8    ? 255.0F
           : type == SAMPLE_I8  ? 127.0F
           : type == SAMPLE_U16 ? 65535.0F
                                : 32767.0F;
}

static double srgb_to_linear(uint8_t sample) {
    double x = sample / 255.0;
    return x <= 0.04045 ? x / 12.92 : pow((x + 0.055) / 1.055, 2.4);
}

static inline uint32_t plain_result(const Texture *t, const uint8_t *at) {
    int64_t sample = sample_at(at, t->type);
    if (t->type == SAMPLE_F16)
        return float_bits(half_to_float((uint16_t)sample));
    return t->promotes ? float_bits(MAX((float)sample / full_scale(t->type), -1))
                       : (uint32_t)sample;
}

static uint32_t channel_result(const Texture *t, const uint8_t *texel, size_t channel) {
    return channel >= t->channels       ? 0
           : texel == border            ? t->border[channel]
           : channel < t->srgb_channels ? float_bits((float)srgb_to_linear(texel[channel]))
                                        : plain_result(t, texel + channel * t->sample_size);
}

// The usual fetch: plain coordinates. Gives the lanes that are not inside the texture.
static Mask locate_inside(const Texture *t, const Warp *warp, const Op *op,
                          const uint8_t **texels) {
    Mask outside = 0;
    EACH_LANE (lane)
        texels[lane] = t->bytes;
    for (size_t axis = 0; axis < t->axes; axis++) {
        const Word *given = reg_at(warp, op->in[axis + 1]);
        // The bits of floats that are not negative are in their order.
        uint32_t end = float_bits(t->is_normalized ? 1 : (float)t->sides[axis]);
        float steps = t->is_normalized ? (float)t->steps : 1;
        int64_t scale = t->is_normalized ? t->sides[axis] : 1;
        int shift = __builtin_ctz((unsigned)steps);
        size_t stride = t->strides[axis];
        EACH_LANE (lane) {
            if (given[lane] < end)
                texels[lane] +=
                    (size_t)((int32_t)(float_from(given[lane]) * steps) * scale >> shift) * stride;
            else
                outside |= 1U << lane;
        }
    }
    return outside;
}

static void fetch_nearest(const Texture *t, Warp *warp, const Op *op, Mask mask) {
    const uint8_t *texels[LANES];
    const Word *indices = reg_at(warp, op->in[1]);
    bool by_index = op->mode.types[1] != PTX_F32;
    Mask left = 0;
    if (t->is_linear && by_index && !op->fetch)
        EACH_LANE (lane)
            texels[lane] =
                indices[lane] < t->sides[0] ? t->bytes + indices[lane] * t->strides[0] : border;
    else if (!by_index && !op->fetch && !t->is_linear && !t->is_layered)
        left = locate_inside(t, warp, op, texels);
    else
        left = UINT32_MAX;
    EACH_ACTIVE (lane, left)
        texels[lane] = mask >> lane & 1 ? nearest_texel(t, warp, op, lane) : border;
    bool is_rgba8 = t->type == SAMPLE_U8 && t->channels == 4 && !t->promotes;
    Word words[LANES];
    if (is_rgba8)
        EACH_LANE (lane)
            memcpy(&words[lane], texels[lane], sizeof *words);
    for (unsigned c = 0; c < 4; c++) {
        Word *target = reg_target(warp, op->out[c], mask);
        if (is_rgba8)
            EACH_LANE (lane)
                target[lane] = words[lane] >> 8 * c & 255;
        else if (c < t->channels)
            EACH_LANE (lane)
                target[lane] = plain_result(t, texels[lane] + c * t->sample_size);
        else
            memset(target, 0, LANES * sizeof *target);
        reg_commit(warp, op->out[c], mask);
    }
}

// Corner 4z + 2y + x of the texels around a place, with its weight.
typedef struct {
    const uint8_t *texels[8];
    uint32_t weights[8];
    size_t count;
} Footprint;

// The weight is split by z, then by x, then by y, with a rounding at each step.
static void share_out(uint32_t total, const Pair *pairs, uint32_t *weights) {
    uint32_t right = (total * pairs[0].fraction + 128) >> 8, left = total - right;
    weights[2] = (left * pairs[1].fraction + 127) >> 8;
    weights[3] = (right * pairs[1].fraction + 128) >> 8;
    weights[0] = left - weights[2];
    weights[1] = right - weights[3];
}

// At a corner of the cube there are just three texels, which share the weight of the fourth.
static void footprint_over_edges(const Texture *t, const Spot *spot, Footprint *f) {
    int64_t side = t->sides[0];
    Pair pairs[2];
    // Moved in by one, on a face with a rim, no texel is outside.
    for (size_t axis = 0; axis < 2; axis++)
        pairs[axis] =
            pair_around(fmin(fmax(spot->at[axis], 0), (double)side) + 1, side + 2, ADDRESS_CLAMP);
    f->count = 4;
    share_out(WHOLE, pairs, f->weights);
    const uint8_t *cube = spot->layer - spot->face * t->strides[2];
    for (size_t i = 0; i < 4; i++) {
        unsigned face = spot->face;
        int64_t x = pairs[0].at[i & 1] - 1, y = pairs[1].at[i >> 1] - 1;
        bool past_x = x < 0 || x >= side, past_y = y < 0 || y >= side;
        if (past_x && past_y) {
            uint32_t third = f->weights[i] / 3;
            f->weights[i] -= 2 * third;
            f->weights[i ^ 1] += third;
            f->weights[i ^ 2] += third;
            x = x < 0 ? 0 : side - 1;
            y = y < 0 ? 0 : side - 1;
        } else if (past_x || past_y) {
            cube_cross_edge(side, &face, &x, &y);
        }
        f->texels[i] =
            cube + face * t->strides[2] + (size_t)y * t->strides[1] + (size_t)x * t->strides[0];
    }
}

static void footprint_of(const Texture *t, const Warp *warp, const Op *op, unsigned lane,
                         Footprint *f) {
    Spot spot = {0};
    spot_of(t, warp, op, lane, &spot);
    if (t->is_seamless) {
        footprint_over_edges(t, &spot, f);
        return;
    }
    Pair pairs[3] = {0};
    for (size_t axis = 0; axis < t->axes; axis++)
        pairs[axis] = pair_around(spot.at[axis], t->sides[axis], t->address[axis]);
    // A plain 1D array is filtered as a 2D one, at y = 0.
    if (t->axes == 1 && !t->is_layered)
        pairs[1] = pair_around(0, 1, t->address[1]);
    f->count = t->axes == 3 ? 8 : 4;
    share_out(WHOLE - pairs[2].fraction, pairs, f->weights);
    share_out(pairs[2].fraction, pairs, f->weights + 4);
    for (size_t i = 0; i < f->count; i++) {
        int64_t x = pairs[0].at[i & 1], y = pairs[1].at[i >> 1 & 1], z = pairs[2].at[i >> 2];
        f->texels[i] = (x | y | z) < 0 ? border
                                       : spot.layer + (size_t)x * t->strides[0] +
                                             (size_t)y * t->strides[1] + (size_t)z * t->strides[2];
    }
}

static inline float flushed(uint32_t bits) {
    return float_from(bits & 0x7f800000 ? bits : bits & 0x80000000);
}

// A half rounds away from zero.
static inline uint32_t rounded(double sum) {
    const uint64_t half = 1 << (DBL_MANT_DIG - FLT_MANT_DIG - 1);
    return fabs(sum) >= FLT_MIN && fabs(sum) <= FLT_MAX
               ? float_bits((float)double_from((double_bits(sum) + half) & ~(2 * half - 1)))
               : (uint32_t)real_bits(PTX_F32, sum, ROUND_AWAY);
}

// Integer texels are blended at 16 bits, and halves give a half.
static uint32_t blend(const Texture *t, const Footprint *f, size_t channel) {
    double sum = 0;
    for (size_t i = 0; i < f->count; i++) {
        if (!f->weights[i])
            continue;
        int64_t sample = sample_at(f->texels[i] + channel * t->sample_size, t->type);
        sum += f->weights[i] * (t->type == SAMPLE_F32   ? (double)flushed((uint32_t)sample)
                                : t->type == SAMPLE_F16 ? half_to_float((uint16_t)sample)
                                                        : (double)sample);
    }
    sum /= WHOLE;
    if (t->type == SAMPLE_F32)
        return rounded(sum);
    if (t->type == SAMPLE_F16)
        return float_bits(half_to_float((uint16_t)real_bits(PTX_F16, sum, ROUND_AWAY)));
    float steps = t->type == SAMPLE_I8 || t->type == SAMPLE_I16 ? 32767 : 65535;
    return float_bits(MAX((float)floor_of(sum * steps / full_scale(t->type) + 0.5) / steps, -1));
}

// For colours that no stored sample need stand for.
static uint32_t blend_results(const Texture *t, const Footprint *f, size_t channel) {
    double sum = 0;
    for (size_t i = 0; i < f->count; i++)
        if (f->weights[i])
            sum += f->weights[i] * (double)float_from(channel_result(t, f->texels[i], channel));
    return float_bits((float)(sum / WHOLE));
}

void texture_sample(const Texture *t, const Warp *warp, const Op *op, unsigned lane,
                    uint32_t *results) {
    static const size_t corners[] = {2, 3, 1, 0};
    bool gathers = op->source->opcode == OP_tld4;
    if (!gathers && !t->filters) {
        const uint8_t *texel = nearest_texel(t, warp, op, lane);
        for (size_t c = 0; c < 4; c++)
            results[c] = channel_result(t, texel, c);
        return;
    }
    Footprint f;
    footprint_of(t, warp, op, lane, &f);
    bool plain = texture_is_plain(t);
    for (size_t c = 0; c < 4; c++)
        results[c] = gathers            ? channel_result(t, f.texels[corners[c]], op->target)
                     : c >= t->channels ? 0
                     : plain            ? blend(t, &f, c)
                                        : blend_results(t, &f, c);
}

static void fetch_each(const Texture *t, Warp *warp, const Op *op, Mask mask) {
    EACH_ACTIVE (lane, mask) {
        uint32_t results[4];
        texture_sample(t, warp, op, lane, results);
        for (size_t c = 0; c < 4; c++)
            ((Word *)reg_at(warp, op->out[c]))[lane] = results[c];
    }
}

// Of a filtered fetch, only the nearest texel counts.
static bool check_races(const Texture *t, Warp *warp, const Op *op, Mask mask,
                        const Region *region) {
    if (!races_follow(warp, op, region, LANES))
        return true;
    uint8_t *at[LANES];
    EACH_ACTIVE (lane, mask) {
        at[lane] = (uint8_t *)nearest_texel(t, warp, op, lane);
        mask &= ~((Mask)(at[lane] == border) << lane);
    }
    return races_touch(warp, op, mask, region, at);
}

// Lanes with the same handle go together.
bool run_texture(Warp *warp, const Op *op, Mask mask) {
    bool gathers = op->source->opcode == OP_tld4;
    while (mask) {
        const Region *region;
        const CpuView *view = view_of(warp, op, first_lane(mask), &region);
        if (!view)
            return false;
        const Long *handles = reg_at(warp, op->in[0]);
        Long handle = handles[first_lane(mask)], differing = 0;
        EACH_LANE (lane)
            differing |= handles[lane] ^ handle;
        Mask same = mask;
        EACH_ACTIVE (lane, differing ? mask : 0)
            same &= ~((Mask)(handles[lane] != handle) << lane);
        Texture t = texture_of(view, &view->layout, region->bytes + (view->address - region->start),
                               op->geometry);
        if (warp->worker->shadows && view->layout.levels <= 1 &&
            !check_races(&t, warp, op, same, region))
            return false;
        if (view->layout.levels > 1 && op->fetch &&
            (op->fetch->has_level || op->fetch->has_gradients))
            mipmap_fetch(view, &t, warp, op, same);
        else if (gathers || t.filters || !texture_is_plain(&t))
            fetch_each(&t, warp, op, same);
        else
            fetch_nearest(&t, warp, op, same);
        mask &= ~same;
    }
    return true;
}
