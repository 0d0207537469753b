// Runs blocks in compiled code. Warps take their turns in the interpreter's order.
#include "device/cpu/native/loaded.h"
#include "device/cpu/native/native.h"

#include "base/checked.h"

#include <string.h>

static Runtime *runtime_create(Worker *worker, const Compilation *compilation) {
    const Grid *grid = worker->grid;
    const Source *source = &compilation->source;
    Runtime *runtime = (Runtime *)worker_bytes(worker, sizeof *runtime);
    if (!runtime)
        return NULL;
    Frame *frame = &runtime->frame;
    runtime->compilation = compilation;
    frame->parameters = grid->launch->parameters.data;
    frame->sites = (Site *)worker_bytes(worker, source->sites * sizeof(Site));
    frame->pictures = (Picture *)worker_bytes(worker, source->pictures * sizeof(Picture));
    memcpy(frame->dimensions + SPECIAL_BLOCK_DIM, grid->launch->block, sizeof grid->launch->block);
    memcpy(frame->dimensions + SPECIAL_GRID_DIM, grid->launch->grid, sizeof grid->launch->grid);
    services_offer(frame);
    size_t stack = (size_t)grid->code->routines[grid->code->kernel->id].frame_size * LANES;
    for (uint32_t i = 0; i < grid->warps; i++) {
        bool shares = i && (!grid->code->warps_interleave || !(stack | source->saved_size));
        runtime->stacks[i] = shares ? runtime->stacks[0] : (uint32_t *)worker_bytes(worker, stack);
        runtime->saved[i] = shares ? runtime->saved[0] : worker_bytes(worker, source->saved_size);
    }
    return worker->arena.exhausted ? NULL : runtime;
}

// Compiled code leaves a warp's stack as it found it, so only the interpreter's use costs a start.
static void begin(Warp *warp) {
    if (!warp->is_compiled)
        warp_start(warp);
    warp->is_compiled = true;
    warp->alive = (Mask)low_bits(MIN(warp->grid->threads - warp->index * LANES, LANES));
    warp->resume = warp->polls = 0;
}

bool native_block_start(Worker *worker) {
    const Compilation *compilation = worker->grid->compilation;
    if (!worker->runtime && (!compilation || !(worker->runtime = runtime_create(worker, compilation))))
        return false;
    memcpy(worker->runtime->frame.dimensions + SPECIAL_BLOCK, worker->block_index,
           sizeof worker->block_index);
    for (uint32_t i = 0; worker->grid->code->warps_interleave && i < worker->grid->warps; i++)
        begin(&worker->warps[i]);
    worker->compiled_blocks++;
    return true;
}

static inline WarpEnd advance(Runtime *runtime, Warp *warp) {
    Frame *frame = &runtime->frame;
    runtime->warp = warp;
    frame->thread = &warp->grid->thread_index[0][(size_t)warp->index * LANES];
    frame->file = warp->file;
    frame->saved = runtime->saved[warp->index];
    frame->stack = runtime->stacks[warp->index];
    frame->pcs = warp->pcs;
    frame->polls = &warp->polls;
    frame->alive = warp->alive;
    frame->resume = warp->resume;
    WarpEnd end = runtime->compilation->run_warp(frame);
    warp->alive = frame->alive;
    warp->resume = frame->resume;
    return end;
}

bool native_warp_run(Warp *warp) {
    Runtime *runtime = warp->worker->runtime;
    WarpEnd end = warp->untold_end ? (WarpEnd)warp->untold_end : advance(runtime, warp);
    warp->worker->has_acted = true;
    warp->untold_end = warp->active = warp->rejoin = 0;
    if (end == WARP_AT_BARRIER) {
        warp->pc = warp->resume;
        run_barrier(warp, NULL, warp->alive);
    } else if (end == WARP_HANDED_OVER) {
        warp->is_compiled = false;
        stack_exchange(warp, runtime->stacks[warp->index], warp->alive, false);
    }
    return end != WARP_STOPPED;
}

static BlockState run_one_by_one(Worker *worker) {
    for (Warp *warp = worker->warps; warp < worker->warps + worker->grid->warps; warp++) {
        begin(warp);
        if ((warp->untold_end = advance(worker->runtime, warp)) == WARP_DONE)
            continue;
        if (!warp_run(warp) || (warp->alive && !fault_deadlock(worker)))
            return BLOCK_STOPPED;
    }
    return BLOCK_DONE;
}

static bool is_at_syncthreads(const Warp *warp) {
    const Op *op = &warp->grid->code->ops.items[warp->resume - 1];
    const PtxOperand *barrier = op->source->operands;
    return op->target == BARRIER_SYNC && !op->in[1] && barrier->kind == OPERAND_INTEGER &&
           !barrier->bits;
}

// __syncthreads needs no counting: a round ends with every warp there or done. At anything else,
// the scheduler takes over, and hears where the round's warps have come to as it gives them turns.
static BlockState run_in_rounds(Worker *worker) {
    Warp *end = worker->warps + worker->grid->warps;
    for (bool any_waits = true; any_waits;) {
        any_waits = false;
        for (Warp *warp = worker->warps; warp < end; warp++) {
            if (!warp->alive || (warp->untold_end = advance(worker->runtime, warp)) == WARP_DONE)
                continue;
            if (warp->untold_end == WARP_STOPPED)
                return BLOCK_STOPPED;
            if (warp->untold_end != WARP_AT_BARRIER || !is_at_syncthreads(warp))
                return BLOCK_WAITS;
            any_waits = true;
        }
        for (Warp *warp = worker->warps; any_waits && warp < end; warp++)
            warp->untold_end = WARP_DONE;
        if (any_waits && !worker_may_go_on(worker))
            return BLOCK_STOPPED;
    }
    return BLOCK_DONE;
}

BlockState native_block_run(Worker *worker) {
    return worker->grid->code->warps_interleave ? run_in_rounds(worker) : run_one_by_one(worker);
}

bool native_never_waits(const Grid *grid) {
    const Compilation *compilation = grid->compilation;
    return compilation && !compilation->source.polls;
}
