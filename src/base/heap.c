#include "base/heap.h"

#include "base/checked.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { LARGE = 4 << 20, PAGE = 4096, MAX_BLOCKS = 1024 };

typedef struct {
    uint8_t *memory;
    size_t size;
    HeapUse use;
    bool is_idle;
    const Pinner *pinner; // if it is pinned
} Block;

static struct {
    pthread_mutex_t lock;
    bool keeps;
    Block blocks[MAX_BLOCKS];
    size_t count, in_use, most_in_use; // the last two in bytes
} heap = {.lock = PTHREAD_MUTEX_INITIALIZER};

static atomic_size_t shortages;

size_t heap_shortages(void) {
    return shortages;
}

static void *counted(void *memory) {
    if (!memory)
        shortages++;
    return memory;
}

static void *with_huge_pages(uint8_t *memory, size_t size) {
    size_t skipped = (0 - (uintptr_t)memory) % PAGE;
    if (memory && size >= LARGE)
        madvise(memory + skipped, size - skipped - PAGE, MADV_HUGEPAGE);
    return memory;
}

static Block *block_holding(const void *inside) {
    for (Block *block = heap.blocks; block < heap.blocks + heap.count; block++)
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
static void drop_idle_blocks(bool has_device) {
    size_t kept = 0;
    for (size_t i = 0; i < heap.count; i++)
        kept += heap.blocks[i].size;
    for (size_t i = 0;
         i < heap.count && (kept > 2 * heap.most_in_use || heap.count == MAX_BLOCKS);) {
        Block *block = &heap.blocks[i];
        if (!block->is_idle || (block->pinner && !has_device)) {
            i++;
            continue;
        }
        kept -= block->size;
        unpin(block);
        free(block->memory);
        memmove(block, block + 1, (--heap.count - i) * sizeof *block);
    }
}

// Blocks come in a few sizes, so that images of nearly one size can share them.
static void *take_block(size_t size, HeapUse use, bool *is_fresh) {
    size = size_round_up(size, (size_t)1 << (60 - __builtin_clzll(size)));
    Block *found = NULL;
    for (Block *block = heap.blocks; block < heap.blocks + heap.count && !found; block++)
        found = block->is_idle && block->size == size && block->use == use ? block : NULL;
    *is_fresh = !found;
    if (!found) {
        drop_idle_blocks(false);
        uint8_t *memory = size <= PTRDIFF_MAX ? with_huge_pages(calloc(1, size), size) : NULL;
        if (!memory || heap.count == MAX_BLOCKS)
            return memory;
        found = &heap.blocks[heap.count++];
        *found = (Block){.memory = memory, .size = size, .use = use};
    }
    found->is_idle = false;
    heap.in_use += size;
    heap.most_in_use = MAX(heap.most_in_use, heap.in_use);
    return found->memory;
}

void *heap_alloc(size_t size, HeapUse use, bool zeroed) {
    if (size > PTRDIFF_MAX)
        return NULL;
    if (!heap.keeps || size < LARGE)
        return with_huge_pages(counted(zeroed ? calloc(1, size) : malloc(size)), size);
    bool is_fresh;
    pthread_mutex_lock(&heap.lock);
    void *memory = take_block(size, use, &is_fresh);
    pthread_mutex_unlock(&heap.lock);
    return memory && zeroed && !is_fresh ? memset(memory, 0, size) : memory;
}

void heap_free(void *memory) {
    Block *block = NULL;
    if (heap.keeps && malloc_usable_size(memory) >= LARGE) {
        pthread_mutex_lock(&heap.lock);
        if ((block = block_holding(memory))) {
            block->is_idle = true;
            heap.in_use -= block->size;
        }
        pthread_mutex_unlock(&heap.lock);
    }
    if (!block)
        free(memory);
}

void *heap_resize(void *memory, size_t size) {
    size_t old = malloc_usable_size(memory);
    if (memory && size <= PTRDIFF_MAX && !(heap.keeps && MAX(old, size) >= LARGE))
        return counted(realloc(memory, size));
    void *moved = heap_alloc(size, HEAP_OTHER, false);
    if (moved && memory) {
        memcpy(moved, memory, MIN(old, size));
        heap_free(memory);
    }
    return moved;
}

void heap_keep_blocks(void) {
    heap.keeps = true;
    // The same for the smaller ones, which malloc would hand back to the system at each free.
    mallopt(M_MMAP_THRESHOLD, LARGE);
    mallopt(M_TRIM_THRESHOLD, 4 * LARGE);
}

void heap_pin(const void *inside, const Pinner *pinner) {
    pthread_mutex_lock(&heap.lock);
    drop_idle_blocks(true);
    Block *block = block_holding(inside), copy = block ? *block : (Block){0};
    pthread_mutex_unlock(&heap.lock);
    // Pinning is slow, and the block is the caller's, so others may use the heap meanwhile.
    if (!block || copy.pinner || !pinner->pin(pinner->context, copy.memory, copy.size))
        return;
    pthread_mutex_lock(&heap.lock);
    if ((block = block_holding(inside)))
        block->pinner = pinner;
    pthread_mutex_unlock(&heap.lock);
}

void heap_unpin_all(void) {
    pthread_mutex_lock(&heap.lock);
    for (size_t i = 0; i < heap.count; i++)
        unpin(&heap.blocks[i]);
    pthread_mutex_unlock(&heap.lock);
}
