#include "image/convert.h"

#include "base/checked.h"
#include "base/threads.h"
#include "image/rgb8.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

enum { PIXELS_PER_TASK = 1 << 18 };

// White, for the types that have one; 0 for floats and for wide integers, which hold plain counts.
static double full_scale(SampleType type) {
    return type == SAMPLE_U8 ? 255 : type == SAMPLE_U16 ? 65535 : type == SAMPLE_BOOL;
}

static bool is_wide_integer(SampleType type) {
    return !sample_is_float(type) && sample_size(type) > 2;
}

bool bool_is_white(Format booleans, Format other) {
    return sample_is_float(other.type) ||
           (booleans.channels != other.channels && !is_wide_integer(other.type));
}

static inline double value_load(SampleType type, const uint8_t *at) {
    if (type == SAMPLE_U8)
        return *at;
    if (type == SAMPLE_F32) {
        float value;
        memcpy(&value, at, sizeof value);
        return value;
    }
    return (double)sample_load(type, at);
}

static inline void value_store(SampleType type, uint8_t *at, double value) {
    if (type == SAMPLE_U8) {
        *at = (uint8_t)value;
    } else if (type == SAMPLE_F32) {
        float narrow = (float)value;
        memcpy(at, &narrow, sizeof narrow);
    } else {
        sample_store(type, at, sample_is_float(type) ? value : fminl(value, sample_highest(type)));
    }
}

typedef struct {
    SampleType from, to;
    double from_scale, to_scale, lowest, highest;
    bool from_float, to_float;
    bool is_mask; // booleans that stay numbers: the ends of the range
    Range range;
    unsigned loss;
} Scaler;

static inline double value_rescale(Scaler *s, double value) {
    if (s->to_float) {
        if (s->from_scale == 0)
            return value;
        return s->range.low + value * (s->range.high - s->range.low) / s->from_scale;
    }
    if (s->is_mask)
        value = s->range.low + value * (s->range.high - s->range.low);
    else if (s->from_float && s->to_scale > 0)
        value = (value - s->range.low) / (s->range.high - s->range.low) * s->to_scale;
    else if (s->from_scale > 0 && s->to_scale > 0)
        value = value * s->to_scale / s->from_scale;
    double whole = floor(value + 0.5);
    if (whole != value && !s->from_float)
        s->loss |= LOSS_DEPTH;
    else if (whole != value && s->to_scale == 0)
        s->loss |= LOSS_FRACTIONS;
    if (whole >= s->lowest && whole <= s->highest)
        return whole;
    s->loss |= LOSS_CLAMPED;
    return isnan(whole) ? 0 : whole < s->lowest ? s->lowest : s->highest;
}

static double white_of(SampleType type, Range range) {
    return sample_is_float(type) ? range.high : full_scale(type) > 0 ? full_scale(type) : 255;
}

static unsigned convert_any(const uint8_t *from, Format source, uint8_t *to, Format target,
                            size_t count, Range range) {
    Scaler s = {
        .from = sample_as_image(source.type), .to = sample_as_image(target.type), .range = range};
    s.from_scale = full_scale(s.from);
    s.to_scale = full_scale(s.to);
    s.from_float = sample_is_float(s.from);
    s.to_float = sample_is_float(s.to);
    s.is_mask = s.from == SAMPLE_BOOL && !bool_is_white(source, target);
    s.lowest = (double)sample_lowest(s.to);
    s.highest = (double)sample_highest(s.to);
    size_t from_size = sample_size(s.from), to_size = sample_size(s.to);
    bool from_colour = format_has_colour(source), to_colour = format_has_colour(target);
    bool from_alpha = format_has_alpha(source), to_alpha = format_has_alpha(target);
    double from_white = white_of(s.from, range), to_white = white_of(s.to, range);

    for (size_t i = 0; i < count; i++) {
        double v[4] = {0};
        for (uint32_t c = 0; c < source.channels; c++, from += from_size)
            v[c] = value_load(s.from, from);
        double alpha = v[source.channels - 1];
        if (!from_colour) {
            v[1] = v[2] = v[0];
        } else if (!to_colour && (v[0] != v[1] || v[0] != v[2])) {
            s.loss |= LOSS_COLOUR;
            // Whole weights keep ties exact.
            v[0] = (299 * v[0] + 587 * v[1] + 114 * v[2]) / 1000;
            v[0] = s.from_float || s.from == SAMPLE_BOOL ? v[0] : floor(v[0] + 0.5);
        }
        for (int c = 0; c < (to_colour ? 3 : 1); c++, to += to_size)
            value_store(s.to, to, value_rescale(&s, v[c]));
        if (to_alpha) {
            value_store(s.to, to, from_alpha ? value_rescale(&s, alpha) : to_white);
            to += to_size;
        } else if (from_alpha && alpha != from_white) {
            s.loss |= LOSS_ALPHA;
        }
    }
    return s.loss;
}

// Between integers of which one is wide, the number itself is kept, with its sign and all 64 bits.
static unsigned convert_integers(const uint8_t *from, SampleType source, uint8_t *to,
                                 SampleType target, SampleType positive, size_t count) {
    Number lowest = sample_lowest(target), highest = sample_highest(positive);
    size_t from_size = sample_size(source), to_size = sample_size(target);
    unsigned loss = 0;
    for (size_t i = 0; i < count; i++, from += from_size, to += to_size) {
        Number value = sample_load(source, from), kept = MIN(MAX(value, lowest), highest);
        loss |= kept != value ? LOSS_CLAMPED : 0;
        sample_store(kept < 0 ? target : positive, to, kept);
    }
    return loss;
}

static bool are_plain_integers(Format a, Format b) {
    return a.channels == b.channels && a.type != SAMPLE_BOOL && !sample_is_float(a.type) &&
           !sample_is_float(b.type) && (is_wide_integer(a.type) || is_wide_integer(b.type));
}

static void grey_to_rgba8(const uint8_t *from, uint32_t channels, uint8_t *to, size_t count) {

    for (size_t i = 0; i < count; i++, from += channels, to += 4) {
        to[0] = from[0];
        to[1] = from[0];
        to[2] = from[0];
        to[3] = channels == 2 ? from[1] : 255;
    }
}

static unsigned narrow_to_rgb8(const uint8_t *from, uint8_t *to, size_t count) {
    rgba8_drop_alpha(from, to, count);
    return rgba8_is_opaque(from, count) ? 0 : LOSS_ALPHA;
}

// These two give just what convert_any does, for the commonest floats. Only alpha may be added.
static void bytes_to_floats(const uint8_t *from, uint32_t channels, uint8_t *to, bool adds_alpha,
                            size_t count, Range range) {
    float levels[256], white = (float)range.high;
    for (size_t i = 0; i < COUNT_OF(levels); i++)
        levels[i] = (float)(range.low + (double)i * (range.high - range.low) / 255);
    for (size_t i = 0; i < count; i++) {
        for (uint32_t c = 0; c < channels; c++, to += sizeof white)
            memcpy(to, &levels[*from++], sizeof white);
        if (adds_alpha)
            to = mempcpy(to, &white, sizeof white);
    }
}

static unsigned floats_to_bytes(const uint8_t *from, uint8_t *to, size_t count, Range range) {
    bool fits = true;
    for (size_t i = 0; i < count; i++) {
        double value = value_load(SAMPLE_F32, from + i * sizeof(float)),
               raised = (value - range.low) / (range.high - range.low) * 255 + 0.5;
        fits &= raised >= 0 && raised < 256;
        to[i] = (uint8_t)(raised > 0 ? MIN(raised, 255) : 0);
    }
    return fits ? 0 : LOSS_CLAMPED;
}

unsigned pixels_convert(const uint8_t *from, Format from_format, uint8_t *to, Format to_format,
                        size_t count, Range range) {
    bool same_type = sample_as_image(from_format.type) == sample_as_image(to_format.type);
    bool bytes = same_type && sample_as_image(from_format.type) == SAMPLE_U8;
    uint32_t channels = from_format.channels;
    bool adds_alpha = !format_has_alpha(from_format) && to_format.channels == channels + 1;
    if (same_type && from_format.channels == to_format.channels)
        memcpy(to, from, count * format_size(from_format));
    else if (bytes && channels == 3 && adds_alpha)
        rgb8_add_alpha(from, to, count);
    else if (bytes && to_format.channels == 4)
        grey_to_rgba8(from, from_format.channels, to, count);
    else if (bytes && from_format.channels == 4 && to_format.channels == 3)
        return narrow_to_rgb8(from, to, count);
    else if (from_format.type == SAMPLE_U8 && to_format.type == SAMPLE_F32 && count > 256 &&
             (to_format.channels == channels || adds_alpha))
        bytes_to_floats(from, channels, to, adds_alpha, count, range);
    else if (from_format.type == SAMPLE_F32 && to_format.type == SAMPLE_U8 &&
             to_format.channels == channels && count > 1)
        return floats_to_bytes(from, to, count * channels, range);
    else if (are_plain_integers(from_format, to_format)) // a signed byte takes 200, as its bits
        return convert_integers(from, from_format.type, to, to_format.type,
                                sample_as_image(to_format.type), count * to_format.channels);
    else
        return convert_any(from, from_format, to, to_format, count, range);
    return 0;
}

typedef struct {
    const Image *from;
    Image *to;
    Range range;
    atomic_uint loss;
} Conversion;

static void convert_part(void *context, size_t index) {
    Conversion *job = context;
    size_t first = index * PIXELS_PER_TASK;
    size_t count = MIN(PIXELS_PER_TASK, extent_count(job->from->extent) - first);
    Format from = job->from->format, to = job->to->format;
    job->loss |= pixels_convert(job->from->pixels + first * format_size(from), from,
                                job->to->pixels + first * format_size(to), to, count, job->range);
}

bool image_convert(Arena *arena, const Image *from, Format format, Range range, Image *to,
                   unsigned *loss, Error *err) {
    Image result;
    if (!image_reserve(arena, from->extent, format, &result, err))
        return false;
    Conversion job = {.from = from, .to = &result, .range = range};
    threads_for(size_div_up(extent_count(from->extent), PIXELS_PER_TASK),
                budget_threads(arena->budget), convert_part, &job);
    result.origin = from->origin;
    result.stored = from->stored;
    *to = result;
    if (loss)
        *loss = job.loss;
    return true;
}

bool image_clamp(Arena *arena, const Image *from, SampleType type, Image *to, bool *fits,
                 Error *err) {
    if (!image_reserve(arena, from->extent, (Format){type, from->format.channels}, to, err))
        return false;
    size_t count = extent_count(from->extent) * from->format.channels;
    *fits = !convert_integers(from->pixels, from->format.type, to->pixels, type, type, count);
    return true;
}

const char *loss_describe(Arena *arena, unsigned loss) {
    static const char *const names[] = {"colour", "alpha", "the low 8 bits", "out-of-range values",
                                        "fractions"};
    Text text = {.arena = arena};
    for (unsigned i = 0; i < COUNT_OF(names); i++)
        if (loss >> i & 1)
            text_join(&text, " and ", names[i]);
    return text_string(&text);
}

Format image_narrowest(const Image *rgba, Format wanted) {
    bool colour = format_has_colour(wanted), alpha = format_has_alpha(wanted);
    size_t size = sample_size(rgba->format.type), last = size - 1;
    const uint8_t *end = rgba->pixels + image_size(rgba);
    if (colour && !alpha && size == 1)
        return (Format){rgba->format.type,
                        rgba8_is_opaque(rgba->pixels, extent_count(rgba->extent)) ? 3 : 4};
    for (const uint8_t *p = rgba->pixels; p < end && !(colour && alpha); p += 4 * size) {
        const uint8_t *g = p + size, *b = g + size, *a = b + size;
        colour |= (p[0] ^ g[0]) | (p[0] ^ b[0]) | (p[last] ^ g[last]) | (p[last] ^ b[last]);
        alpha |= (a[0] & a[last]) != 255;
    }
    return (Format){rgba->format.type, (colour ? 3U : 1U) + alpha};
}

bool image_alpha_is_zero(const Image *image) {
    if (!format_has_alpha(image->format))
        return false;
    size_t step = format_size(image->format), size = image_size(image);
    for (size_t at = step - sample_size(image->format.type); at < size; at += step)
        if (value_load(image->format.type, image->pixels + at) != 0)
            return false;
    return true;
}

void image_make_opaque(Image *image, Range range) {
    if (!format_has_alpha(image->format))
        return;
    SampleType type = sample_as_image(image->format.type);
    size_t step = format_size(image->format), size = image_size(image);
    double white = white_of(type, range);
    for (size_t at = step - sample_size(type); at < size; at += step)
        value_store(type, image->pixels + at, white);
}

bool image_swap_layout(Arena *arena, Image *image, bool to_planar, Error *err) {
    Image result;
    if (!image_create(arena, image->extent, image->format, &result, err))
        return false;
    size_t count = extent_count(image->extent), size = sample_size(image->format.type);
    for (size_t c = 0; c < image->format.channels; c++) {
        for (size_t i = 0; i < count; i++) {
            size_t planar = (c * count + i) * size, mixed = (i * image->format.channels + c) * size;
            memcpy(result.pixels + (to_planar ? planar : mixed),
                   image->pixels + (to_planar ? mixed : planar), size);
        }
    }
    image->pixels = result.pixels;
    return true;
}

void image_swap_red_and_blue(Image *image) {
    size_t step = image->format.channels;
    for (uint8_t *at = image->pixels, *end = at + image_size(image); at < end; at += step) {
        uint8_t red = at[0];
        at[0] = at[2];
        at[2] = red;
    }
}
