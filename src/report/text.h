// The text view: a result in words, safe for a terminal but for what a kernel printed.
#pragma once

#include "report/record.h"
#include "report/terminal.h"

// It tells by the members what kind of result it is.
void text_put_result(Text *out, const Record *result, bool quiet, bool verbose);

// text_comparison.c: one line; with `in_full`, a line for each channel too.
void text_put_comparison(Text *out, const Record *comparison, bool in_full);
// The same for a result; where it has several, a line for each.
void text_put_comparisons(Text *out, const Record *result, bool in_full);
// text_suite.c
void text_put_case(Text *out, const Record *result, bool quiet, bool verbose);
void text_put_suite(Text *out, const Record *summary);
// text_bench.c
void text_put_bench(Text *out, const Record *result);
// text_inspect.c
void text_put_inspection(Text *out, const Record *result);
// text_observed.c
void text_put_trace(Text *out, const Record *trace);
void text_put_profile(Text *out, const Record *profile);
// text_doctor.c
void text_put_doctor(Text *out, const Record *result);

static inline const char *text_clean(const Text *out, const Record *object, const char *key) {
    return terminal_clean(out->arena, record_get_string(object, key), false);
}

static inline ShortName text_extent(const Record *shape) {
    return extent_name((Extent){(uint32_t)record_get_count(shape, "width"),
                                (uint32_t)record_get_count(shape, "height"),
                                (uint32_t)record_get_count(shape, "depth")});
}
