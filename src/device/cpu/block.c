// Runs a block: its warps in turn, and the barriers between them. As on the card, a barrier counts
// warps, and a warp arrives once all its threads that have not returned are there.
#include "device/cpu/observer.h"

#include "base/checked.h"
#include "device/cpu/native/native.h"

#include <string.h>

enum { NAPS_IN_A_TURN = 256 };

static uint32_t barrier_of(const Warp *warp, unsigned lane) {
    return (uint32_t)reg_get(warp, lane_op(warp, lane)->in[0], lane) % BARRIERS;
}

bool run_barrier(Warp *warp, const Op *op, Mask mask) {
    (void)op;
    warp_park(warp, mask, warp->pc - 1);
    warp->at_barrier |= mask;
    return true;
}

static void let_through(Warp *warp, const Barrier *barrier) {
    const uint64_t results[] = {[BARRIER_COUNT] = barrier->votes,
                                [BARRIER_ALL] = barrier->votes == barrier->threads ? UINT64_MAX : 0,
                                [BARRIER_ANY] = barrier->votes ? UINT64_MAX : 0};
    EACH_ACTIVE (lane, warp->at_barrier) {
        const Op *op = lane_op(warp, lane);
        reg_set(warp, op->out[0], lane, results[op->target]);
        warp->pcs[lane]++;
    }
    warp->at_barrier = 0;
    warp->has_arrived = false;
}

static void arrive(Warp *warp) {
    if (!warp->alive || warp->at_barrier != warp->alive || warp->has_arrived)
        return;
    unsigned first = first_lane(warp->alive);
    uint32_t id = barrier_of(warp, first), votes = 0;
    EACH_ACTIVE (lane, warp->alive) {
        if (barrier_of(warp, lane) != id)
            return;
        votes += (uint32_t)reg_get(warp, lane_op(warp, lane)->in[2], lane) & 1;
    }
    const Op *op = lane_op(warp, first);
    Barrier *barrier = &warp->worker->barriers[id];
    barrier->warps++;
    barrier->expected = (uint32_t)size_div_up((uint32_t)reg_get(warp, op->in[1], first), LANES);
    barrier->threads += (uint32_t)__builtin_popcount(warp->alive);
    barrier->votes += votes;
    warp->has_arrived = true;
    if (op->target == BARRIER_ARRIVE)
        let_through(warp, barrier);
}

static bool waits_at(const Warp *warp, uint32_t id) {
    return warp->has_arrived && barrier_of(warp, first_lane(warp->alive)) == id;
}

static void open_if_complete(Worker *worker, uint32_t id) {
    Barrier *barrier = &worker->barriers[id];
    Warp *warps = worker->warps, *end = warps + worker->grid->warps;
    const Op *op = NULL;
    bool all_there = true;
    for (const Warp *warp = warps; warp < end; warp++) {
        bool waits = waits_at(warp, id);
        all_there &= waits || !warp->alive;
        op = waits && !op ? lane_op(warp, first_lane(warp->alive)) : op;
    }
    if (!op || !(all_there ||
                 barrier->warps >= (barrier->expected ? barrier->expected : worker->grid->warps)))
        return;
    if (worker->shadows && !barrier->expected)
        check_barrier(worker, op);
    for (Warp *warp = warps; warp < end; warp++)
        if (waits_at(warp, id))
            let_through(warp, barrier);
    *barrier = (Barrier){0};
    worker->epoch++;
    if (worker->observed)
        worker->observed->barrier_tick = ++worker->observed->tick;
}

void warp_start(Warp *warp) {
    const Grid *grid = warp->grid;
    const Routine *kernel = &grid->code->routines[grid->code->kernel->id];
    warp->active = warp->alive = (Mask)low_bits(MIN(grid->threads - warp->index * LANES, LANES));
    warp->at_barrier = warp->at_collective = warp->napping = warp->polls = 0;
    warp->has_arrived = false;
    warp->pc = kernel->start;
    warp->rejoin = UINT32_MAX;
    if (warp->worker->shadows)
        taints_clear(warp);
    if (!grid->code->stack_size && !kernel->start)
        return;
    EACH_LANE (lane) {
        warp->top[lane] = 0;
        warp->calls[lane].count = warp->saved[lane].count = 0;
        frame_enter(warp, lane, kernel);
    }
}

// Such warps share one register file, so each starts when the one before has ended.
static bool run_one_by_one(Worker *worker) {
    for (Warp *warp = worker->warps; warp < worker->warps + worker->grid->warps; warp++) {
        warp_start(warp);
        if (!warp_run(warp))
            return false;
        if (warp->alive)
            return fault_deadlock(worker);
    }
    return true;
}

// One turn for each warp that can go on. False if the block is to stop.
static bool run_round(Worker *worker, bool *any_ran) {
    *any_ran = false;
    for (Warp *warp = worker->warps; warp < worker->warps + worker->grid->warps; warp++) {
        if (!warp_ready(warp))
            continue;
        if (!warp_run(warp))
            return false;
        *any_ran = true;
        arrive(warp);
        for (uint32_t id = 0; id < BARRIERS; id++)
            if (worker->barriers[id].warps)
                open_if_complete(worker, id);
    }
    return true;
}

static uint64_t mix_words(uint64_t hash, const void *words, size_t size) {
    for (size_t i = 0; i < size / sizeof(Long); i++)
        hash = (hash ^ hash >> 32 ^ ((const Long *)words)[i]) * 0x9e3779b97f4a7c15U;
    return hash;
}

// A loop that computes, and now and then looks at a flag, is not waiting. The libraries' loops at
// barriers are, though they count and read the clock.
static bool has_computed(Worker *worker) {
    uint64_t hash = 0, before = worker->state_hash;
    for (const Warp *warp = worker->warps; warp < worker->warps + worker->grid->warps; warp++) {
        if (!warp_ready(warp) || warp->awaits != AWAITS_WRITE)
            continue;
        hash = mix_words(hash, warp->file, worker->grid->code->file_size);
        EACH_ACTIVE (lane, warp->alive)
            hash = mix_words(hash, lane_stack(warp, lane), warp->top[lane]);
    }
    worker->state_hash = hash;
    return hash != before;
}

// A block that polls and does nothing else gives way at once. One that stores as it waits looks
// like one at work, and gives way after a long time.
static BlockState run_in_turn(Worker *worker) {
    bool any_ran = true, has_acted = false;
    for (unsigned naps = 0; any_ran;) {
        worker->has_acted = worker->has_napped = false;
        if (!run_round(worker, &any_ran))
            return BLOCK_STOPPED;
        has_acted |= worker->has_acted;
        if (worker->has_napped && (!worker->has_acted || ++naps == NAPS_IN_A_TURN)) {
            worker->has_acted = has_acted || has_computed(worker);
            return BLOCK_WAITS;
        }
    }
    for (const Warp *warp = worker->warps; warp < worker->warps + worker->grid->warps; warp++)
        if (warp->alive && !fault_deadlock(worker))
            return BLOCK_STOPPED;
    return BLOCK_DONE;
}

// Most blocks follow the last along x, which saves the divisions.
static void find_block_index(Worker *worker) {
    const uint32_t *sides = worker->grid->launch->grid;
    uint64_t x = worker->block - worker->row_start;
    if (x >= sides[0]) {
        x = worker->block % sides[0];
        worker->row_start = worker->block - x;
        worker->block_index[1] = (uint32_t)(worker->block / sides[0] % sides[1]);
        worker->block_index[2] = (uint32_t)(worker->block / sides[0] / sides[1]);
    }
    worker->block_index[0] = (uint32_t)x;
}

void block_start(Worker *worker) {
    const Grid *grid = worker->grid;
    size_t shared = grid->code->shared_size + grid->launch->shared;
    find_block_index(worker);
    worker->first_epoch = ++worker->epoch;
    worker->phase = 0;
    if (worker->observed)
        observer_new_block(worker);
    if (shared)
        memset(worker->shared, 0, shared);
    worker->starts_compiled = native_block_start(worker);
    if (!grid->code->warps_interleave || worker->starts_compiled)
        return;
    memset(worker->barriers, 0, sizeof worker->barriers);
    for (uint32_t i = 0; i < grid->warps; i++)
        warp_start(&worker->warps[i]);
}

BlockState block_run(Worker *worker) {
    BlockState state = worker->starts_compiled ? native_block_run(worker) : BLOCK_WAITS;
    worker->starts_compiled = false;
    if (state != BLOCK_WAITS)
        return state;
    if (worker->grid->code->warps_interleave)
        return run_in_turn(worker);
    return run_one_by_one(worker) ? BLOCK_DONE : BLOCK_STOPPED;
}
