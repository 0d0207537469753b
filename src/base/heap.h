// The heap under the arenas. An image's pages cost more to fault in than to fill, so large blocks
// get huge pages, and can be kept for the next image, pinned for a device.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Kept blocks keep to one use. Pixels fill and pin a whole block, and a file's reserve seldom does,
// so trading them would make a long batch grow.
typedef enum { HEAP_OTHER, HEAP_PIXELS } HeapUse;

void *heap_alloc(size_t size, HeapUse use, bool zeroed);
void *heap_resize(void *memory, size_t size);
void heap_free(void *memory);
// How often memory has run out, on any thread. Strings and lists may have come out short since, so
// no result is to be trusted. Kept blocks do not count: one image too large fails only its own job.
size_t heap_shortages(void);

typedef struct {
    bool (*pin)(void *context, void *memory, size_t size);
    void (*unpin)(void *context, void *memory);
    void *context;
} Pinner;

// From now on, freed large blocks are kept to be used again. Call it before starting threads.
void heap_keep_blocks(void);
// Pins the kept block that holds `inside`, if there is one. It may unpin idle ones, so no
// kernel may be running.
void heap_pin(const void *inside, const Pinner *pinner);
// Unpins every block, for a device that is about to close.
void heap_unpin_all(void);
