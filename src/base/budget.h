// What a piece of work may use: the stated limits, threads, and a heap. Arenas carry it to wherever
// it is needed. All zeroes, or a NULL pointer, is the standard limits and every core.
#pragma once

#include "base/error.h"
#include "base/heap.h"

#include <stdatomic.h>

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
    LIMIT_CAPTURE,
    LIMIT_COUNT,
} Limit;

typedef struct {
    const char *name, *unit, *scope; // "ptx", "bytes", "of PTX"
    size_t standard, highest;
} LimitRule;

// Each is from 1 to its rule's highest, or 0 where the standard holds.
typedef struct {
    size_t chosen[LIMIT_COUNT];
} Limits;

typedef struct {
    Limits limits;
    unsigned threads; // 0 for one on each core
    Heap *heap;       // or NULL
    // Memory ran out in one of its arenas. Strings and lists may have come out short since, so no
    // result is to be trusted.
    atomic_bool is_short;
    atomic_bool is_interrupted; // its work is to end; on a GPU, before the next launch
    atomic_uint slow_names; // mangled ones that took too long; after a few, no such name is tried
} Budget;

#define DEFAULT_PIXEL_LIMIT ((size_t)1 << 28)

unsigned budget_threads(const Budget *budget);

const LimitRule *limit_rule(Limit limit);
size_t limit_get(const Budget *budget, Limit limit);
bool limit_is_chosen(const Budget *budget, Limit limit);

// Refuses an amount over the limit, naming the setting that admits it. The format gives the words
// before the amount, such as "%s is".
MUST_USE PRINTF_LIKE(5) bool limit_check(const Budget *budget, Limit limit, size_t amount,
                                         Error *err, const char *format, ...);
// The refusal where the count stopped at the limit, so the whole amount is unknown. Always false.
PRINTF_LIKE(4)
bool limit_fail(const Budget *budget, Limit limit, Error *err, const char *format, ...);
