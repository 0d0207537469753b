#include "base/limit.h"

#include <stdarg.h>
#include <stdio.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define ANY ((size_t)1 << 48)

static const LimitRule rules[LIMIT_COUNT] = {
    [LIMIT_PIXELS] = {"pixels", "pixels", "in an image or a buffer", DEFAULT_PIXEL_LIMIT, ANY},
    [LIMIT_CHUNK] = {"chunk", "bytes", "in an image file besides its pixels", 256 * MIB, ANY},
    [LIMIT_SOURCE] = {"source", "bytes", "of source with its headers", 64 * MIB, 2047 * MIB},
    [LIMIT_PTX] = {"ptx", "bytes", "of PTX", 64 * MIB, 2047 * MIB},
    [LIMIT_BINARY] = {"binary", "bytes", "in a cubin or a fatbin", 1024 * MIB, ANY},
    [LIMIT_FILES] = {"files", "files", "brought in by #include, or by @FILE", 20000, ANY},
    // The parsers recurse, so the stack bounds this one.
    [LIMIT_NESTING] = {"nesting", "levels", "in PTX, arithmetic or @FILEs", 64, 1024},
    [LIMIT_MEMORY] = {"memory", "bytes", "of device memory at once", 32768 * MIB, ANY},
    // A card gives a thread under 512 KiB of local memory in all.
    [LIMIT_STACK] = {"stack", "bytes", "for each thread of a kernel that recurses", 64 * KIB,
                     500 * KIB},
    // The driver cuts a much larger heap down, and does not say so.
    [LIMIT_HEAP] = {"heap", "bytes", "for a kernel's malloc and new", 1024 * MIB, 16384 * MIB},
    [LIMIT_TEXELS] = {"texels", "texels", "in one piece of a copy", (size_t)1 << 30, ANY},
    [LIMIT_CACHE] = {"cache", "bytes", "in the compile cache", 256 * MIB, ANY},
};

static size_t chosen[LIMIT_COUNT]; // 0 where the standard holds

const LimitRule *limit_rule(Limit limit) {
    return &rules[limit];
}

size_t limit_get(Limit limit) {
    return chosen[limit] ? chosen[limit] : rules[limit].standard;
}

bool limit_is_chosen(Limit limit) {
    return chosen[limit] != 0;
}

void limit_set(Limit limit, size_t value) {
    chosen[limit] = value;
}

void limit_reset_all(void) {
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        chosen[i] = 0;
}

bool limit_check(Limit limit, size_t amount, Error *err, const char *format, ...) {
    if (amount <= limit_get(limit))
        return true;
    const LimitRule *rule = &rules[limit];
    char subject[sizeof err->message], remedy[128];
    va_list args;
    va_start(args, format);
    vsnprintf(subject, sizeof subject, format, args);
    va_end(args);
    if (amount <= rule->highest)
        snprintf(remedy, sizeof remedy, "if that is meant, add --limit %s=%zu", rule->name, amount);
    else
        snprintf(remedy, sizeof remedy, "make it smaller: --limit %s=N goes no higher than %zu",
                 rule->name, rule->highest);
    return FAIL(err, STATUS_USAGE, "%s %zu %s, over the limit of %zu" REMEDY "%s", subject, amount,
                rule->unit, limit_get(limit), remedy);
}

bool limit_fail(Limit limit, Error *err, const char *format, ...) {
    char subject[sizeof err->message];
    va_list args;
    va_start(args, format);
    vsnprintf(subject, sizeof subject, format, args);
    va_end(args);
    return FAIL(err, STATUS_USAGE,
                "%s over the limit of %zu %s" REMEDY "if that is meant, raise it with --limit %s=N",
                subject, limit_get(limit), rules[limit].unit, rules[limit].name);
}
