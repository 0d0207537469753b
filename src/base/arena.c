#include "base/arena.h"

#include "base/checked.h"

#include <stdio.h>
#include <string.h>

// Each allocation is its own heap block, so that the sanitizers see every overrun.
struct ArenaBlock {
    ArenaBlock *previous, *next;
    Heap *heap;
    size_t skipped; // bytes before it in the heap's block
    max_align_t payload[];
};

// Large ones start at a cache line, or vectors along their rows would each straddle two.
enum { LARGE = 256 << 10, CACHE_LINE = 64 };

static void *start_of(ArenaBlock *block) {
    return block ? (char *)block - block->skipped : NULL;
}

static ArenaBlock *block_of(void *memory) {
    return (ArenaBlock *)((char *)memory - offsetof(ArenaBlock, payload));
}

static void *block_link(Arena *arena, ArenaBlock *block) {
    block->previous = NULL;
    block->next = arena->blocks;
    if (block->next)
        block->next->previous = block;
    arena->blocks = block;
    return block->payload;
}

static void block_unlink(Arena *arena, ArenaBlock *block) {
    if (block->previous)
        block->previous->next = block->next;
    else
        arena->blocks = block->next;
    if (block->next)
        block->next->previous = block->previous;
}

static Heap *heap_of(const Arena *arena) {
    return arena->budget ? arena->budget->heap : NULL;
}

// `start` is NULL if the heap had none.
static void *block_take(Arena *arena, char *start, size_t skipped, Heap *heap) {
    if (start) {
        ArenaBlock *block = (ArenaBlock *)(start + skipped);
        block->heap = heap;
        block->skipped = skipped;
        return block_link(arena, block);
    }
    arena->exhausted = true;
    if (arena->budget)
        arena->budget->is_short = true;
    return NULL;
}

static void *allocate(Arena *arena, size_t size, HeapUse use, bool zeroed) {
    Heap *heap = heap_of(arena);
    size_t slack = size >= LARGE ? CACHE_LINE : 0;
    char *start = heap_alloc(heap, size_add(size, sizeof(ArenaBlock) + slack), use, zeroed);
    return block_take(arena, start, slack ? (0 - (uintptr_t)start - sizeof(ArenaBlock)) % slack : 0,
                      heap);
}

void *arena_alloc(Arena *arena, size_t size) {
    return allocate(arena, size, HEAP_OTHER, true);
}

void *arena_pixels(Arena *arena, size_t size, bool zeroed) {
    return allocate(arena, size, HEAP_PIXELS, zeroed);
}

void *arena_array(Arena *arena, size_t count, size_t size) {
    return arena_alloc(arena, size_mul(count, size));
}

void *arena_resize(Arena *arena, void *memory, size_t size) {
    ArenaBlock *old = memory ? block_of(memory) : NULL;
    size_t skipped = old ? old->skipped : 0;
    if (old)
        block_unlink(arena, old);
    Heap *heap = old ? old->heap : heap_of(arena);
    char *start = heap_resize(heap, start_of(old), size_add(size, sizeof(ArenaBlock) + skipped));
    if (old && !start)
        block_link(arena, old);
    return block_take(arena, start, skipped, heap);
}

void arena_release(Arena *arena, void *memory) {
    if (!memory)
        return;
    ArenaBlock *block = block_of(memory);
    block_unlink(arena, block);
    heap_free(block->heap, start_of(block));
}

void arena_adopt(Arena *arena, Arena *from) {
    for (ArenaBlock *block = from->blocks, *next; block; block = next) {
        next = block->next;
        block_link(arena, block);
    }
    arena->exhausted |= from->exhausted;
    *from = arena_beside(from);
}

void arena_free(Arena *arena) {
    for (ArenaBlock *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        heap_free(block->heap, start_of(block));
    }
    *arena = arena_beside(arena);
}

bool arena_check(const Arena *arena, Error *err) {
    return !arena->exhausted || FAIL_MEMORY(err);
}

const char *arena_strndup(Arena *arena, const char *text, size_t length) {
    char *copy = arena_alloc(arena, size_add(length, 1));
    return copy ? memcpy(copy, text, length) : "";
}

const char *arena_strdup(Arena *arena, const char *text) {
    return arena_strndup(arena, text, strlen(text));
}

const char *arena_vprintf(Arena *arena, const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    int length = vsnprintf(NULL, 0, format, args);
    char *text = arena_alloc(arena, length < 0 ? SIZE_MAX : (size_t)length + 1);
    if (text)
        vsnprintf(text, (size_t)length + 1, format, again);
    va_end(again);
    return text ? text : "";
}

const char *arena_printf(Arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *text = arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}

bool vec_make_room(Arena *arena, void *items_field, size_t *capacity, size_t count, size_t size) {
    if (count < *capacity)
        return true;
    void *items;
    memcpy(&items, items_field, sizeof items);
    size_t wanted = MAX(4, size_mul(count, 2));
    items = arena_resize(arena, items, size_mul(wanted, size));
    if (!items)
        return false;
    memcpy(items_field, &items, sizeof items);
    *capacity = wanted;
    return true;
}
