#include "base/map.h"

#include "base/checked.h"

#include <string.h>

static MapEntry *entry_find(const Map *map, const char *key, size_t length) {
    uint64_t hash = 0xcbf29ce484222325U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)key[i]) * 0x100000001b3U;
    for (hash ^= hash >> 32;; hash++) {
        MapEntry *entry = &map->entries[hash & (map->capacity - 1)];
        if (!entry->key || (entry->length == length && memcmp(entry->key, key, length) == 0))
            return entry;
    }
}

static bool map_grow(Arena *arena, Map *map) {
    Map larger = {.count = map->count, .capacity = MAX(16, map->capacity * 2)};
    larger.entries = arena_array(arena, larger.capacity, sizeof *larger.entries);
    if (!larger.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].key)
            *entry_find(&larger, map->entries[i].key, map->entries[i].length) = map->entries[i];
    arena_release(arena, map->entries);
    *map = larger;
    return true;
}

void map_put(Arena *arena, Map *map, const char *key, size_t length, size_t value) {
    if (map->count * 2 >= map->capacity && !map_grow(arena, map))
        return;
    MapEntry *entry = entry_find(map, key, length);
    map->count += !entry->key;
    *entry = (MapEntry){key, length, value};
}

bool map_get(const Map *map, const char *key, size_t length, size_t *value) {
    const MapEntry *entry = map->capacity ? entry_find(map, key, length) : NULL;
    if (!entry || !entry->key)
        return false;
    *value = entry->value;
    return true;
}
