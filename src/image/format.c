#include "image/format.h"

#include "base/half.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "Number must hold 64-bit integers");

static const struct {
    const char *name, *suffix, *other_suffix;
    size_t size;
    Number lowest, highest;
} samples[] = {
    [SAMPLE_NONE] = {"unknown", "", "", 0, 0, 0},
    [SAMPLE_U8] = {"u8", "8", "8u", 1, 0, UINT8_MAX},
    [SAMPLE_I8] = {"i8", "8i", "8s", 1, INT8_MIN, INT8_MAX},
    [SAMPLE_U16] = {"u16", "16", "16u", 2, 0, UINT16_MAX},
    [SAMPLE_I16] = {"i16", "16i", "16s", 2, INT16_MIN, INT16_MAX},
    [SAMPLE_U32] = {"u32", "32u", "32ui", 4, 0, UINT32_MAX},
    [SAMPLE_I32] = {"i32", "32i", "32s", 4, INT32_MIN, INT32_MAX},
    [SAMPLE_U64] = {"u64", "64u", "64ui", 8, 0, UINT64_MAX},
    [SAMPLE_I64] = {"i64", "64i", "64s", 8, INT64_MIN, INT64_MAX},
    [SAMPLE_F16] = {"f16", "16f", "16f", 2, -65504, 65504},
    [SAMPLE_F32] = {"f32", "32f", "32f", 4, -FLT_MAX, FLT_MAX},
    [SAMPLE_F64] = {"f64", "64f", "64f", 8, -DBL_MAX, DBL_MAX},
    [SAMPLE_BOOL] = {"bool", "8", "8", 1, 0, 1},
};

typedef union {
    uint8_t u8;
    int8_t i8;
    uint16_t u16;
    int16_t i16;
    uint32_t u32;
    int32_t i32;
    uint64_t u64;
    int64_t i64;
    float f32;
    double f64;
} Sample;

size_t sample_size(SampleType type) {
    return samples[type].size;
}

bool sample_is_float(SampleType type) {
    return type >= SAMPLE_F16 && type <= SAMPLE_F64;
}

bool sample_is_signed(SampleType type) {
    return samples[type].lowest < 0;
}

SampleType sample_integer(size_t size, bool is_signed) {
    for (SampleType type = SAMPLE_U8; type <= SAMPLE_I64; type++)
        if (sample_size(type) == size && sample_is_signed(type) == is_signed)
            return type;
    return SAMPLE_NONE;
}

SampleType sample_float(size_t size) {
    return size == 2 ? SAMPLE_F16 : size == 4 ? SAMPLE_F32 : size == 8 ? SAMPLE_F64 : SAMPLE_NONE;
}

const char *sample_name(SampleType type) {
    return samples[type].name;
}

SampleType sample_parse(const char *name) {
    for (SampleType type = SAMPLE_U8; type <= SAMPLE_F64; type++)
        if (string_is(name, samples[type].name))
            return type;
    return SAMPLE_NONE;
}

Number sample_lowest(SampleType type) {
    return samples[type].lowest;
}

Number sample_highest(SampleType type) {
    return samples[type].highest;
}

Number sample_load(SampleType type, const void *at) {
    Sample sample = {.u64 = 0};
    memcpy(&sample, at, sample_size(type));
    switch (type) {
    case SAMPLE_I8: return sample.i8;
    case SAMPLE_I16: return sample.i16;
    case SAMPLE_I32: return sample.i32;
    case SAMPLE_I64: return sample.i64;
    case SAMPLE_F16: return half_to_float(sample.u16);
    case SAMPLE_F32: return sample.f32;
    case SAMPLE_F64: return sample.f64;
    default: return sample.u64;
    }
}

void sample_store(SampleType type, void *at, Number value) {
    Sample sample;
    if (type == SAMPLE_F16)
        sample.u16 = half_from_double((double)value);
    else if (type == SAMPLE_F32)
        sample.f32 = (float)value;
    else if (type == SAMPLE_F64)
        sample.f64 = (double)value;
    else if (value < 0)
        sample.i64 = (int64_t)value;
    else
        sample.u64 = (uint64_t)value;
    memcpy(at, &sample, sample_size(type));
}

ShortName sample_spell(SampleType type, Number value) {
    ShortName spelling = {"nan"};
    if (isnan(value))
        return spelling;
    if (!sample_is_float(type) || (value == truncl(value) && fabsl(value) < 1e15L)) {
        snprintf(spelling.text, sizeof spelling.text, "%.0Lf", value);
        return spelling;
    }
    for (int digits = 1; digits <= DBL_DECIMAL_DIG; digits++) {
        Sample back;
        snprintf(spelling.text, sizeof spelling.text, "%.*g", digits, (double)value);
        sample_store(type, &back, strtod(spelling.text, NULL));
        if (sample_load(type, &back) == value)
            break;
    }
    return spelling;
}

const char *pixel_spell(Arena *arena, Format format, const void *at) {
    Text text = {.arena = arena};
    const uint8_t *sample = at;
    for (size_t c = 0; c < format.channels; c++, sample += sample_size(format.type))
        text_join(&text, ",", sample_spell(format.type, sample_load(format.type, sample)).text);
    return text_string(&text);
}

size_t format_size(Format format) {
    return sample_size(format.type) * format.channels;
}

bool format_equal(Format a, Format b) {
    return a.type == b.type && a.channels == b.channels;
}

bool format_has_alpha(Format format) {
    return format.channels % 2 == 0;
}

bool format_has_colour(Format format) {
    return format.channels >= 3;
}

ShortName format_name(Format format) {
    ShortName name = {"unknown"};
    if (format.channels > 4)
        snprintf(name.text, sizeof name.text, "struct%zu", format_size(format));
    else if (format.type != SAMPLE_NONE)
        snprintf(name.text, sizeof name.text, "%.*s%s", (int)format.channels, "rgba",
                 samples[format.type].suffix);
    return name;
}

bool format_parse(const char *name, Format *format) {
    uint32_t channels = 0;
    while (channels < 4 && name[channels] == "rgba"[channels])
        channels++;
    for (SampleType type = SAMPLE_U8; channels && type <= SAMPLE_F64; type++) {
        if (string_is(name + channels, samples[type].suffix) ||
            string_is(name + channels, samples[type].other_suffix)) {
            *format = (Format){type, channels};
            return true;
        }
    }
    return false;
}

ShortName format_name_ordered(Format format, bool is_bgr) {
    ShortName name = format_name(format);
    if (is_bgr)
        memcpy(name.text, (char[]){'b', 'g', 'r'}, 3);
    return name;
}

bool format_parse_ordered(const char *name, Format *format, bool *is_bgr) {
    *is_bgr = string_is(name, "bgr8") || string_is(name, "bgra8");
    return format_parse(!*is_bgr ? name : name[3] == 'a' ? "rgba8" : "rgb8", format);
}
