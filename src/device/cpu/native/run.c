// Runs blocks in compiled code. Warps take their turns in the interpreter's order.
#include "device/cpu/native/loaded.h"
#include "device/cpu/native/native.h"

#include "base/checked.h"

#include <string.h>

static bool warps_prepare(Runtime *runtime) {
    Worker *worker = runtime->worker;
    const Code *code = worker->grid->code;
    size_t stack = (size_t)code->routines[code->kernel->id].frame_size * LANES,
           saved = runtime->compilation->needs.saved_size;
    for (uint32_t i = 0; i < worker->grid->warps; i++) {
        Warp *warp = &worker->warps[i];
        bool shares = i && !code->warps_interleave;
        runtime->warps[i] = (WarpFrame){.thread = &worker->grid->thread_index[0][(size_t)i * LANES],
                                        .file = warp->file,
                                        .saved = saved ? worker_bytes(worker, saved) : NULL,
                                        .stack = shares  ? runtime->warps->stack
                                                 : stack ? (uint32_t *)worker_bytes(worker, stack)
                                                         : NULL,
                                        .pcs = warp->pcs,
                                        .polls = &warp->polls};
    }
    return !worker->arena.exhausted;
}

static Runtime *runtime_create(Worker *worker, const Compilation *compilation) {
    const Grid *grid = worker->grid;
    const Needs *needs = &compilation->needs;
    Runtime *runtime = (Runtime *)worker_bytes(worker, sizeof *runtime);
    if (!runtime)
        return NULL;
    Frame *frame = &runtime->frame;
    runtime->compilation = compilation;
    runtime->worker = worker;
    frame->grid = grid->launch->grid;
    frame->block_index = worker->block_index;
    frame->block = &worker->block;
    frame->shared = worker->shared;
    frame->shared_size = grid->code->shared_size + grid->launch->shared;
    frame->parameters = grid->launch->parameters.data;
    frame->sites = (Site *)worker_bytes(worker, needs->sites * sizeof(Site));
    frame->pictures = (Picture *)worker_bytes(worker, needs->pictures * sizeof(Picture));
    frame->warp = frame->warps = runtime->warps;
    services_offer(frame);
    return warps_prepare(runtime) ? runtime : NULL;
}

// Compiled code leaves a warp's stack as it found it, so only the interpreter's use costs a start.
bool native_block_start(Worker *worker) {
    const Grid *grid = worker->grid;
    const Compilation *compilation = grid->compilation;
    if (!worker->runtime &&
        (!compilation || !(worker->runtime = runtime_create(worker, compilation))))
        return false;
    Runtime *runtime = worker->runtime;
    if (runtime->has_faulted)
        return false;
    for (uint32_t i = 0; (!runtime->is_fresh || compilation->needs.polls) && i < grid->warps; i++) {
        if (!runtime->is_fresh)
            warp_start(&worker->warps[i]);
        worker->warps[i].is_compiled = true;
        worker->warps[i].polls = 0;
    }
    runtime->is_fresh = true;
    worker->compiled_blocks++;
    return true;
}

static WarpEnd run_warps(Runtime *runtime, Mask turns, uint32_t resume, bool is_whole) {
    Frame *frame = &runtime->frame;
    frame->turns = turns;
    frame->resume = resume;
    frame->is_whole = is_whole;
    WarpEnd end = runtime->compilation->run_warps(frame);
    frame->more_blocks = 0;
    if (end == WARP_HANDED_OVER || !is_whole)
        tallies_close(runtime);
    // It may have gone on to another block, which began with all its warps.
    Mask had = is_whole ? (Mask)low_bits(runtime->worker->grid->warps) : turns;
    EACH_ACTIVE (i, had & ~frame->turns)
        runtime->warps[i].alive = 0;
    return end;
}

bool native_warp_run(Warp *warp) {
    Runtime *runtime = warp->worker->runtime;
    const WarpFrame *own = &runtime->warps[warp->index];
    WarpEnd end = warp->untold_end ? (WarpEnd)warp->untold_end
                                   : run_warps(runtime, 1U << warp->index, own->resume, false);
    warp->worker->has_acted = true;
    warp->alive = own->alive;
    warp->untold_end = warp->active = warp->rejoin = 0;
    if (end == WARP_HANDED_OVER) {
        warp->is_compiled = false;
        stack_exchange(warp, own->stack, warp->alive, false);
    } else if (end != WARP_STOPPED) {
        warp->pc = own->resume;
        run_barrier(warp, NULL, warp->alive);
    }
    return end != WARP_STOPPED;
}

// The scheduler hears where the round's warps have come to as it gives them their turns.
static BlockState leave_to_scheduler(Runtime *runtime, WarpEnd end) {
    Worker *worker = runtime->worker;
    for (uint32_t i = 0; i < worker->grid->warps; i++) {
        const WarpFrame *own = &runtime->warps[i];
        Warp *warp = &worker->warps[i];
        bool has_run = end == WARP_DONE || own < runtime->frame.warp;
        warp->alive = own->alive;
        warp->untold_end = has_run                      ? own->alive ? WARP_AT_BARRIER : 0
                           : own == runtime->frame.warp ? end
                                                        : 0;
    }
    memset(worker->barriers, 0, sizeof worker->barriers);
    return BLOCK_WAITS;
}

// The rest of the worker's turn, as far as the end of the grid's row.
static uint32_t blocks_that_follow(const Worker *worker) {
    if (worker->runtime->compilation->needs.polls || worker->block >= worker->turn_end)
        return 0;
    return (uint32_t)MIN(worker->turn_end - worker->block,
                         worker->grid->launch->grid[0] - worker->block_index[0]) -
           1;
}

// The fault need not be the first in the blocks' own order. They read nothing that they write, so
// the interpreter can start them again, and find that one.
static BlockState leave_fault_to_interpreter(Runtime *runtime) {
    Worker *worker = runtime->worker;
    error_clear(&worker->err);
    worker->fault = (Fault){0};
    runtime->has_faulted = true;
    for (uint32_t i = 0; i < worker->grid->warps; i++)
        worker->warps[i].is_compiled = false;
    return BLOCK_WAITS;
}

// __syncthreads needs no counting: a round ends with every warp there or done.
BlockState native_block_run(Worker *worker) {
    Runtime *runtime = worker->runtime;
    Frame *frame = &runtime->frame;
    frame->more_blocks = blocks_that_follow(worker);
    for (Mask turns = (Mask)low_bits(worker->grid->warps); turns;) {
        WarpEnd end = run_warps(runtime, turns, 0, true);
        if (end == WARP_DONE && !frame->turns)
            break;
        if (runtime->compilation->needs.joins && worker->err.status == STATUS_FAULT)
            return leave_fault_to_interpreter(runtime);
        if (end == WARP_STOPPED || !worker_may_go_on(worker))
            return BLOCK_STOPPED;
        runtime->is_fresh = false;
        if (worker->grid->code->warps_interleave)
            return leave_to_scheduler(runtime, end);
        Warp *warp = &worker->warps[frame->warp - runtime->warps];
        turns = frame->turns & ~(1U << warp->index);
        warp->untold_end = end;
        if (!warp_run(warp) || (warp->alive && !fault_deadlock(worker)))
            return BLOCK_STOPPED;
    }
    return BLOCK_DONE;
}

void native_worker_end(Worker *worker) {
    if (worker->runtime)
        tallies_close(worker->runtime);
}

uint32_t native_blocks_joined(const Grid *grid) {
    const Compilation *compilation = grid->compilation;
    return compilation && compilation->needs.joins
               ? (uint32_t)size_div_up(LANES, grid->launch->block[0])
               : 1;
}

bool native_never_waits(const Grid *grid) {
    const Compilation *compilation = grid->compilation;
    return compilation && !compilation->needs.waits;
}
