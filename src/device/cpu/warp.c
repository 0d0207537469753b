// Runs a warp: of its lanes that can go on, always those that are furthest behind.
#include "device/cpu/warp.h"

#include "base/checked.h"
#include "base/clock.h"
#include "device/cpu/native/native.h"

#include <string.h>

enum { JUMPS_BETWEEN_CLOCKS = 1 << 12 };

void warp_park(Warp *warp, Mask mask, uint32_t pc) {
    EACH_ACTIVE (lane, mask)
        warp->pcs[lane] = pc;
    warp->active &= ~mask;
    warp->rejoin = 0;
}

bool warp_choose_lanes(Warp *warp) {
    warp_park(warp, warp->active, warp->pc);
    warp->pc = warp->rejoin = UINT32_MAX;
    EACH_ACTIVE (lane, warp_ready(warp)) {
        uint32_t pc = warp->pcs[lane];
        if (pc < warp->pc) {
            warp->rejoin = warp->pc;
            warp->pc = pc;
            warp->active = 0;
        }
        warp->active |= (Mask)(pc == warp->pc) << lane;
        warp->rejoin = pc > warp->pc ? MIN(pc, warp->rejoin) : warp->rejoin;
    }
    return warp->active;
}

bool warp_run(Warp *warp) {
    const Op *ops = warp->grid->code->ops.items;
    if (warp->worker->observed)
        return warp_run_observed(warp);
    if (warp->is_compiled && !native_warp_run(warp))
        return false;
    if (warp->is_compiled)
        return true;
    while (warp->pc < warp->rejoin || warp_choose_lanes(warp)) {
        const Op *op = &ops[warp->pc++];
        Mask mask = op_lanes(warp, op);
        if ((!op->guard || mask) && !op_run(warp, op, mask))
            return false;
    }
    warp->napping = warp->rejoin = 0;
    return true;
}

bool run_scalar(Warp *warp, const Op *op, Mask mask) {
    EACH_ACTIVE (lane, mask) {
        uint64_t in[MAX_INPUTS];
        for (size_t i = 0; i < MAX_INPUTS; i++)
            in[i] = reg_get(warp, op->in[i], lane);
        reg_set(warp, op->out[0], lane, scalar_apply(op->compute, &op->mode, in));
    }
    return true;
}

void reg_fill(const Warp *warp, Reg reg, Mask mask, uint64_t value) {
    void *target = reg_target(warp, reg, mask);
    if (reg_is_wide(reg))
        EACH_LANE (lane)
            ((Long *)target)[lane] = value;
    else
        EACH_LANE (lane)
            ((Word *)target)[lane] = (Word)value;
    reg_commit(warp, reg, mask);
}

int special_find(const char *name) {
    static const char *const names[] = {"laneid",
                                        "lanemask_lt",
                                        "lanemask_le",
                                        "lanemask_eq",
                                        "lanemask_ge",
                                        "lanemask_gt",
                                        "warpid",
                                        "nwarpid",
                                        "nsmid gridid",
                                        "dynamic_smem_size",
                                        "total_smem_size",
                                        "clock clock64 globaltimer globaltimer_lo",
                                        "clock_hi globaltimer_hi",
                                        "envreg1",
                                        "envreg2",
                                        "smid"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (string_in(name + 1, names[i]))
            return SPECIAL_LANE + (int)i;
    return string_starts(name, "%envreg") ? SPECIAL_ZERO : ptx_index_register(name);
}

static uint64_t special_of_warp(const Warp *warp, uint32_t special) {
    const Launch *launch = warp->grid->launch;
    if (special < SPECIAL_LANE)
        return (special < SPECIAL_BLOCK_DIM  ? warp->worker->block_index
                : special < SPECIAL_GRID_DIM ? launch->block
                                             : launch->grid)[special % 3];
    switch (special) {
    case SPECIAL_WARP: return warp->index;
    case SPECIAL_WARP_SLOTS: return (uint64_t)2 * MAX_WARPS;
    case SPECIAL_ONE: return 1;
    case SPECIAL_DYNAMIC_SHARED: return launch->shared;
    case SPECIAL_ALL_SHARED: return warp->grid->code->shared_size + launch->shared;
    case SPECIAL_CLOCK: return (uint64_t)(clock_seconds() * 1e9);
    case SPECIAL_CLOCK_HIGH: return (uint64_t)(clock_seconds() * 1e9) >> 32;
    case SPECIAL_WORKSPACE_HIGH: return warp->grid->workspace >> 32;
    case SPECIAL_WORKSPACE: return (uint32_t)warp->grid->workspace;
    default: return 0;
    }
}

static uint32_t special_of_lane(const Warp *warp, uint32_t special, unsigned lane) {
    Mask own = 1U << lane;
    const uint32_t values[] = {lane, own - 1, own | (own - 1), own, ~(own - 1), ~(own | (own - 1))};
    return special < SPECIAL_BLOCK ? warp->grid->thread_index[special][warp->index * LANES + lane]
                                   : values[special - SPECIAL_LANE];
}

bool run_special(Warp *warp, const Op *op, Mask mask) {
    uint32_t special = op->target;
    if (special < SPECIAL_BLOCK && mask == warp->alive && !reg_is_wide(op->out[0]))
        memcpy(reg_at(warp, op->out[0]),
               &warp->grid->thread_index[special][(size_t)warp->index * LANES],
               LANES * sizeof(Word));
    else if (special < SPECIAL_BLOCK || (special >= SPECIAL_LANE && special < SPECIAL_WARP))
        EACH_ACTIVE (lane, mask)
            reg_set(warp, op->out[0], lane, special_of_lane(warp, special, lane));
    else
        reg_fill(warp, op->out[0], mask, special_of_warp(warp, special));
    return true;
}

bool grid_must_end(const Grid *grid, double now) {
    const Budget *budget = grid->cpu->queue.budget;
    return now > grid->deadline || (budget && budget->is_interrupted);
}

bool worker_may_go_on(Worker *worker) {
    Grid *grid = worker->grid;
    if (worker->patience--)
        return true;
    worker->patience = JUMPS_BETWEEN_CLOCKS;
    double now = clock_seconds();
    if (grid_must_end(grid, now))
        grid->timed_out = true;
    native_look(grid, now);
    return !grid->timed_out && worker->block < grid->first_failure;
}

// The host may write to its own memory at any time, so a wait on that is never known to be in vain.
void warp_poll(Warp *warp, const Op *op, uint64_t address) {
    warp->last_poll = op;
    bool is_known = false;
    for (size_t i = 0; i < POLLED_ADDRESSES; i++)
        is_known |= warp->polled[i] == address;
    if (!is_known)
        warp->polled[warp->next_polled++ % POLLED_ADDRESSES] = address;
    warp->worker->has_acted |= !is_known || is_host_address(address);
    warp->awaits =
        address == warp->grid->workspace + WORKSPACE_BARRIER ? AWAITS_GRID : AWAITS_WRITE;
    warp->polls += warp->awaits == AWAITS_GRID ? POLLS_BEFORE_A_NAP : 1;
}

bool run_branch(Warp *warp, const Op *op, Mask mask) {
    bool goes_back = op->target < warp->pc;
    // Lanes that keep polling may be waiting for others, which must get their turn.
    bool naps = goes_back && warp->polls >= POLLS_BEFORE_A_NAP;
    if (naps) {
        warp->polls = 0;
        warp->napping |= mask;
        warp->worker->has_napped = true;
    }
    if (mask == warp->active && !naps)
        warp->pc = op->target;
    else
        warp_park(warp, mask, op->target);
    return !goes_back || worker_may_go_on(warp->worker);
}

bool run_indexed_branch(Warp *warp, const Op *op, Mask mask) {
    EACH_ACTIVE (lane, mask) {
        uint32_t index = (uint32_t)reg_get(warp, op->in[0], lane);
        if (index >= op->targets.count)
            return fault(warp, op, lane,
                         "a jump to target %u of %zu" REMEDY "give the switch a default", index,
                         op->targets.count);
        warp_park(warp, 1U << lane, op->targets.items[index]);
    }
    return worker_may_go_on(warp->worker);
}

bool run_exit(Warp *warp, const Op *op, Mask mask) {
    (void)op;
    warp->worker->has_acted = true;
    warp->alive &= ~mask;
    warp->active &= ~mask;
    warp->rejoin = 0;
    collectives_settle(warp);
    return true;
}

bool run_trap(Warp *warp, const Op *op, Mask mask) {
    if (warp->grid->code->needs.cooperation && !warp->grid->workspace)
        return fault(warp, op, first_lane(mask),
                     "the kernel reached a trap, as its grid-wide sync does in a launch that is "
                     "not cooperative" REMEDY
                     "launch it with cudaLaunchCooperativeKernel or cuLaunchCooperativeKernel");
    return fault(warp, op, first_lane(mask),
                 "the kernel reached a trap" REMEDY
                 "look for __trap(), or for a path that the compiler took to be impossible");
}
