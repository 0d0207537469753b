#include "jobs/kept.h"

#include "base/checked.h"
#include "device/gpu/gpu.h"

// The bytes that may be held between jobs, on the host and on the device.
enum { MOST_ON_HOST = 1 << 30, MOST_ON_DEVICE = 512 << 20 };

void kept_renew(Kept *kept) {
    Heap *heap = kept->budget.heap;
    if (heap && heap_size(heap) > MOST_ON_HOST) {
        heap_unpin_all(heap);
        heap_close(&heap);
    }
    kept->budget = (Budget){.heap = heap ? heap : heap_open()};
}

Pool kept_lend(Kept *kept, bool stays_in_bounds) {
    Pool *pool = &kept->pool;
    pool->allowance = stays_in_bounds ? MIN(kept->gpu->limits.memory / 16, MOST_ON_DEVICE) : 0;
    if (!stays_in_bounds)
        pool_drain(pool);
    return *pool;
}

// Views and names belong to the job's modules and arena.
void kept_take_back(Kept *kept, Pool *pool) {
    for (Buffer *idle = pool->idle; idle < pool->idle + pool->idle_count; idle++) {
        view_free(pool->queue, &idle->view);
        idle->view = (View){0};
        idle->memory.layout.name = "";
    }
    kept->pool = *pool;
    kept->pool.in_use = 0;
    *pool = (Pool){.queue = pool->queue};
}

bool kept_is_sound(const Kept *kept, Status status) {
    return status != STATUS_SYSTEM &&
           (!kept->gpu || (status != STATUS_FAULT && gpu_is_as_new(kept->gpu)));
}

bool kept_has_lasted(Kept *kept) {
    return !kept->gpu || gpu_answers(kept->gpu);
}
