// The stated limits, which --limit NAME=N changes. They hold for the whole process, and are set
// before any thread starts.
#pragma once

#include "base/error.h"

typedef enum {
    LIMIT_PIXELS,
    LIMIT_CHUNK,
    LIMIT_SOURCE,
    LIMIT_PTX,
    LIMIT_BINARY,
    LIMIT_FILES,
    LIMIT_NESTING,
    LIMIT_MEMORY,
    LIMIT_STACK,
    LIMIT_HEAP,
    LIMIT_TEXELS,
    LIMIT_CACHE,
    LIMIT_COUNT,
} Limit;

typedef struct {
    const char *name, *unit, *scope; // "ptx", "bytes", "of PTX"
    size_t standard, highest;
} LimitRule;

#define DEFAULT_PIXEL_LIMIT ((size_t)1 << 28)

const LimitRule *limit_rule(Limit limit);
size_t limit_get(Limit limit);
// Whether --limit gave it.
bool limit_is_chosen(Limit limit);
// The value is from 1 to the rule's highest.
void limit_set(Limit limit, size_t value);
void limit_reset_all(void);

// Refuses an amount over the limit, naming the flag that admits it. The format gives the words
// before the amount, such as "%s is".
MUST_USE PRINTF_LIKE(4) bool limit_check(Limit limit, size_t amount, Error *err, const char *format,
                                         ...);
// The refusal where the count stopped at the limit, so the whole amount is unknown. Always false.
PRINTF_LIKE(3) bool limit_fail(Limit limit, Error *err, const char *format, ...);
