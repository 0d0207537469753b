#include "base/heap.h"

#include "base/checked.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// Pixels are kept from a smaller size than the rest, since the driver holds up other threads while
// it copies memory that is not pinned.
enum { FEW_PIXELS = 32 << 10, SPARE = 8 << 20, PAGE = 4096, MAX_BLOCKS = 256 };

typedef struct {
    uint8_t *memory;
    size_t size;
    HeapUse use;
    bool is_idle;
    const Pinner *pinner; // if it is pinned
} Block;

struct Heap {
    pthread_mutex_t lock;
    Block blocks[MAX_BLOCKS];
    size_t count, in_use, most_in_use; // the last two in bytes
};

static void *with_huge_pages(uint8_t *memory, size_t size) {
    size_t skipped = (0 - (uintptr_t)memory) % PAGE;
    if (memory && size >= HEAP_LARGE)
        madvise(memory + skipped, size - skipped - PAGE, MADV_HUGEPAGE);
    return memory;
}

static Block *block_holding(Heap *heap, const void *inside) {
    for (Block *block = heap->blocks; block < heap->blocks + heap->count; block++)
        if ((uintptr_t)inside - (uintptr_t)block->memory < block->size)
            return block;
    return NULL;
}

static void unpin(Block *block) {
    if (block->pinner)
        block->pinner->unpin(block->pinner->context, block->memory);
    block->pinner = NULL;
}

// Idle blocks of sizes that have gone out of use must not pile up. Unpinning waits for a running
// kernel, which may never end, so only the thread that has the device may do it.
static void drop_idle_blocks(Heap *heap, bool has_device) {
    size_t kept = 0;
    for (size_t i = 0; i < heap->count; i++)
        kept += heap->blocks[i].size;
    for (size_t i = 0; i < heap->count &&
                       (kept > MAX(2 * heap->most_in_use, SPARE) || heap->count == MAX_BLOCKS);) {
        Block *block = &heap->blocks[i];
        if (!block->is_idle || (block->pinner && !has_device)) {
            i++;
            continue;
        }
        kept -= block->size;
        unpin(block);
        free(block->memory);
        memmove(block, block + 1, (--heap->count - i) * sizeof *block);
    }
}

// Whole pages are pinned, so a block shares none. A large one has a mapping of its own.
static uint8_t *new_block(size_t size) {
    if (size >= HEAP_LARGE)
        return size <= PTRDIFF_MAX ? with_huge_pages(calloc(1, size), size) : NULL;
    uint8_t *memory = aligned_alloc(PAGE, size);
    return memory ? memset(memory, 0, size) : NULL;
}

// Blocks come in a few sizes, so that images of nearly one size can share them. A small
// one serves any smaller image too.
static void *take_block(Heap *heap, size_t size, HeapUse use, bool *is_fresh) {
    size = size_round_up(size, (size_t)1 << (60 - __builtin_clzll(size)));
    Block *found = NULL;
    for (Block *block = heap->blocks; block < heap->blocks + heap->count; block++)
        if (block->is_idle && block->use == use && (!found || block->size < found->size) &&
            (block->size == size || (block->size > size && block->size < HEAP_LARGE)))
            found = block;
    *is_fresh = !found;
    if (!found) {
        drop_idle_blocks(heap, false);
        uint8_t *memory = new_block(size);
        if (!memory || heap->count == MAX_BLOCKS)
            return memory;
        found = &heap->blocks[heap->count++];
        *found = (Block){.memory = memory, .size = size, .use = use};
    }
    found->is_idle = false;
    heap->in_use += found->size;
    heap->most_in_use = MAX(heap->most_in_use, heap->in_use);
    return found->memory;
}

void *heap_alloc(Heap *heap, size_t size, HeapUse use, bool zeroed) {
    if (size > PTRDIFF_MAX)
        return NULL;
    if (!heap || size < (use == HEAP_PIXELS ? FEW_PIXELS : HEAP_LARGE))
        return with_huge_pages(zeroed ? calloc(1, size) : malloc(size), size);
    bool is_fresh;
    pthread_mutex_lock(&heap->lock);
    void *memory = take_block(heap, size, use, &is_fresh);
    pthread_mutex_unlock(&heap->lock);
    return memory && zeroed && !is_fresh ? memset(memory, 0, size) : memory;
}

void heap_free(Heap *heap, void *memory) {
    Block *block = NULL;
    if (heap && malloc_usable_size(memory) >= FEW_PIXELS) {
        pthread_mutex_lock(&heap->lock);
        if ((block = block_holding(heap, memory))) {
            block->is_idle = true;
            heap->in_use -= block->size;
        }
        pthread_mutex_unlock(&heap->lock);
    }
    if (!block)
        free(memory);
}

void *heap_resize(Heap *heap, void *memory, size_t size) {
    size_t old = malloc_usable_size(memory);
    if (memory && size <= PTRDIFF_MAX && !(heap && (old >= FEW_PIXELS || size >= HEAP_LARGE)))
        return realloc(memory, size);
    void *moved = heap_alloc(heap, size, HEAP_OTHER, false);
    if (moved && memory) {
        memcpy(moved, memory, MIN(old, size));
        heap_free(heap, memory);
    }
    return moved;
}

Heap *heap_open(void) {
    Heap *heap = calloc(1, sizeof *heap);
    if (heap)
        pthread_mutex_init(&heap->lock, NULL);
    return heap;
}

void heap_close(Heap **heap) {
    for (size_t i = 0; *heap && i < (*heap)->count; i++)
        free((*heap)->blocks[i].memory);
    free(*heap);
    *heap = NULL;
}

size_t heap_size(Heap *heap) {
    size_t size = 0;
    pthread_mutex_lock(&heap->lock);
    for (size_t i = 0; i < heap->count; i++)
        size += heap->blocks[i].size;
    pthread_mutex_unlock(&heap->lock);
    return size;
}

void heap_pin(Heap *heap, const void *inside, const Pinner *pinner) {
    if (!heap)
        return;
    pthread_mutex_lock(&heap->lock);
    drop_idle_blocks(heap, true);
    Block *block = block_holding(heap, inside), copy = block ? *block : (Block){0};
    pthread_mutex_unlock(&heap->lock);
    // Pinning is slow, and the block is the caller's, so others may use the heap meanwhile.
    if (!block || copy.pinner || !pinner->pin(pinner->context, copy.memory, copy.size))
        return;
    pthread_mutex_lock(&heap->lock);
    if ((block = block_holding(heap, inside)))
        block->pinner = pinner;
    pthread_mutex_unlock(&heap->lock);
}

void heap_unpin_all(Heap *heap) {
    if (!heap)
        return;
    pthread_mutex_lock(&heap->lock);
    for (size_t i = 0; i < heap->count; i++)
        unpin(&heap->blocks[i]);
    pthread_mutex_unlock(&heap->lock);
}
