// Sample types and pixel formats, with the names that the command line uses for them.
#pragma once

#include "base/text.h"

typedef enum {
    SAMPLE_NONE,
    SAMPLE_U8,
    SAMPLE_I8,
    SAMPLE_U16,
    SAMPLE_I16,
    SAMPLE_U32,
    SAMPLE_I32,
    SAMPLE_U64,
    SAMPLE_I64,
    SAMPLE_F16,
    SAMPLE_F32,
    SAMPLE_F64,
    SAMPLE_BOOL, // a byte of 0 or 1, which only an NPY file holds
} SampleType;

// One channel is grey, two are grey and alpha, three RGB, four RGBA. More are the bytes of a
// struct, which only a kernel's buffer has.
typedef struct {
    SampleType type;
    uint32_t channels;
} Format;

typedef struct {
    char text[32];
} ShortName;

// Holds every value of every sample type exactly.
typedef long double Number;

#define FORMAT_RGBA8 ((Format){SAMPLE_U8, 4})

size_t sample_size(SampleType type);
bool sample_is_float(SampleType type);
bool sample_is_signed(SampleType type);
// The integer or float type of that many bytes, or SAMPLE_NONE.
SampleType sample_integer(size_t size, bool is_signed);
SampleType sample_float(size_t size);
// Signed 8- and 16-bit samples hold an image's bits, as a `char *` buffer does.
static inline SampleType sample_as_image(SampleType type) {
    return type == SAMPLE_I8 ? SAMPLE_U8 : type == SAMPLE_I16 ? SAMPLE_U16 : type;
}
// "u8", "f32" and so on.
const char *sample_name(SampleType type);
SampleType sample_parse(const char *name);
Number sample_lowest(SampleType type);
Number sample_highest(SampleType type);

Number sample_load(SampleType type, const void *at);
// The value must be in the type's range.
void sample_store(SampleType type, void *at, Number value);
// The shortest spelling that reads back as the same sample.
ShortName sample_spell(SampleType type, Number value);

// Its channels, joined by commas.
const char *pixel_spell(Arena *arena, Format format, const void *at);

size_t format_size(Format format);
bool format_equal(Format a, Format b);
bool format_has_alpha(Format format);
bool format_has_colour(Format format);
// "rgba8", "r32f" and so on.
ShortName format_name(Format format);
MUST_USE bool format_parse(const char *name, Format *format);
// The same, with "bgr8" and "bgra8" too, which are orders in memory of rgb8 and rgba8.
ShortName format_name_ordered(Format format, bool is_bgr);
MUST_USE bool format_parse_ordered(const char *name, Format *format, bool *is_bgr);
