// A hash table from strings to indices. All zeroes is empty.
#pragma once

#include "base/arena.h"

typedef struct {
    const char *key;
    size_t length, value;
} MapEntry;

typedef struct {
    MapEntry *entries;
    size_t count, capacity;
} Map;

// The key is not copied. An existing value is replaced. Lack of memory shows in arena_check.
void map_put(Arena *arena, Map *map, const char *key, size_t length, size_t value);
MUST_USE bool map_get(const Map *map, const char *key, size_t length, size_t *value);
