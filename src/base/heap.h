// The heap under the arenas. An image's pages cost more to fault in than to fill, so large blocks
// get huge pages, and a Heap keeps blocks for the next image, pinned for a device.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Heap Heap;

enum { HEAP_LARGE = 4 << 20 };

// NULL if there is no memory. It must outlive its blocks. The calls below take NULL for malloc's.
Heap *heap_open(void);
void heap_close(Heap **heap);
// The bytes in its blocks, idle or not.
size_t heap_size(Heap *heap);

// Kept blocks keep to one use. Pixels fill and pin a whole block, and a file's reserve seldom does,
// so trading them would make a long batch grow.
typedef enum { HEAP_OTHER, HEAP_PIXELS } HeapUse;

void *heap_alloc(Heap *heap, size_t size, HeapUse use, bool zeroed);
void *heap_resize(Heap *heap, void *memory, size_t size);
void heap_free(Heap *heap, void *memory);

typedef struct {
    bool (*pin)(void *context, void *memory, size_t size);
    void (*unpin)(void *context, void *memory);
    void *context;
} Pinner;

// Pins the kept block that holds `inside`, if there is one. It may unpin idle ones, which waits for
// any kernel that is running.
void heap_pin(Heap *heap, const void *inside, const Pinner *pinner);
// Unpins every block, for a queue that is about to close.
void heap_unpin_all(Heap *heap);
