// The kernel is decoded as for a launch, and the operations that would reach a buffer, wait for
// other threads or go on without end are then replaced.
#include "device/cpu/dry_run.h"

#include "analysis/cargo.h"
#include "base/checked.h"
#include "device/cpu/cpu.h"
#include "device/cpu/cubemap.h"
#include "device/cpu/real.h"
#include "device/cpu/warp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Far above the windows of the module's variables.
enum { WINDOW_SLOTS = 1 << 22, CALL_COST = 64, MAX_MOVED = 32 };

struct DryRun {
    Worker worker; // first, so that a warp leads back here
    Grid grid;
    Launch launch;
    Device *device;
    Queue *queue;
    Module *module;
    uint8_t *parameters;
    Extent extents[MAX_SLOTS];
    DryHandler *handler;
    void *context;
    size_t *budget;
    const PtxInstruction *last_jump;
};

static DryRun *run_of(const Warp *warp) {
    return (DryRun *)warp->worker;
}

// The slot that an address or a handle belongs to; SIZE_MAX if there is none.
static size_t slot_at(const DryRun *run, uint64_t value) {
    const Signature *signature = run->launch.signature;
    size_t slot = (size_t)(value >> WINDOW_BITS) - WINDOW_SLOTS;
    VEC_EACH (each, &signature->slots)
        if (slot_is_reference(each) &&
            value == window_start(WINDOW_REFERENCES) + each->variable->id)
            slot = (size_t)(each - signature->slots.items);
    return slot < signature->slots.count && run->extents[slot].width ? slot : SIZE_MAX;
}

static bool report(Warp *warp, const Op *op, unsigned lane, DryAccess access) {
    _Alignas(16) uint8_t data[MAX_MOVED] = {0};
    access.source = op->source;
    access.size = (size_t)op->size * op->count;
    if (access.slot == SIZE_MAX || access.size > MAX_MOVED)
        return false;
    run_of(warp)->handler(run_of(warp)->context, &access, data);
    if (!op->stores)
        elements_load(warp, op, lane, data);
    return true;
}

static bool dry_access(Warp *warp, const Op *op, Mask mask) {
    unsigned lane = first_lane(mask);
    uint64_t address = lane_address(warp, op, lane);
    DryAccess access = {op->stores ? DRY_STORE : DRY_LOAD, slot_at(run_of(warp), address),
                        .x = (int64_t)(address - window_middle(address >> WINDOW_BITS))};
    // The grid's barrier has always just flipped.
    if (address == warp->grid->workspace + WORKSPACE_BARRIER) {
        reg_set(warp, op->out[0], lane, op->stores ? 0 : 1U << 31);
        return true;
    }
    if (access.slot == SIZE_MAX)
        return (!op->stores ? run_load : op->loads ? run_atomic : run_store)(warp, op, mask);
    if (op->loads && op->stores)
        reg_set(warp, op->out[0], lane, 0);
    return report(warp, op, lane, access);
}

static bool dry_part(Warp *warp, const Op *op, Mask mask) {
    if (lanes_loading_all(warp, op, mask))
        return dry_access(warp, op, mask);
    elements_load(warp, op, first_lane(mask), (const uint8_t *)(const uint32_t[4]){0});
    return true;
}

static bool dry_mbarrier(Warp *warp, const Op *op, Mask mask) {
    reg_fill(warp, op->out[0], mask, UINT64_MAX);
    return true;
}

static bool dry_surface(Warp *warp, const Op *op, Mask mask) {
    unsigned lane = first_lane(mask);
    return report(warp, op, lane,
                  (DryAccess){op->stores ? DRY_STORE : DRY_LOAD,
                              slot_at(run_of(warp), reg_get(warp, op->in[0], lane)),
                              .x = (int32_t)reg_get(warp, op->in[1], lane),
                              .y = (int32_t)reg_get(warp, op->in[2], lane)});
}

static bool dry_fetch(Warp *warp, const Op *op, Mask mask) {
    unsigned lane = first_lane(mask);
    DryAccess access = {DRY_FETCH, .slot = slot_at(run_of(warp), reg_get(warp, op->in[0], lane))};
    for (size_t axis = 0; axis < 3; axis++) {
        uint32_t bits = (uint32_t)reg_get(warp, op->in[axis + 1], lane);
        access.at[axis] = op->mode.types[1] == PTX_F32 ? float_from(bits) : (double)(int32_t)bits;
    }
    if (geometry_is_cube(op->geometry)) {
        const float direction[] = {(float)access.at[0], (float)access.at[1], (float)access.at[2]};
        FaceVector seen = cube_project(cube_face(direction), direction);
        // The face's far edges are still on it.
        access.at[0] = fmin((seen.s / seen.major + 1) / 2, 1 - 0x1p-24);
        access.at[1] = fmin((seen.t / seen.major + 1) / 2, 1 - 0x1p-24);
        access.at[2] = 0;
    }
    return report(warp, op, lane, access);
}

static bool dry_query(Warp *warp, const Op *op, Mask mask) {
    size_t slot = slot_at(run_of(warp), reg_get(warp, op->in[0], first_lane(mask)));
    if (slot == SIZE_MAX)
        return false;
    Extent extent = run_of(warp)->extents[slot];
    const size_t sides[] = {extent.width, extent.height, extent.depth};
    reg_fill(warp, op->out[0], mask, sides[op->target]);
    return true;
}

static bool dry_print(Warp *warp, const Op *op, Mask mask) {
    (void)mask;
    uint8_t data[MAX_MOVED];
    run_of(warp)->handler(run_of(warp)->context,
                          &(DryAccess){.kind = DRY_PRINT, .source = op->source}, data);
    return true;
}

static bool dry_barrier(Warp *warp, const Op *op, Mask mask) {
    reg_fill(warp, op->out[0], mask, reg_get(warp, op->in[2], first_lane(mask)));
    return true;
}

static bool spend(const Warp *warp, size_t cost) {
    size_t *budget = run_of(warp)->budget;
    *budget -= MIN(*budget, cost);
    return *budget > 0;
}

static bool dry_branch(Warp *warp, const Op *op, Mask mask) {
    warp->polls = 0;
    if (op->guard && op->target >= warp->pc)
        run_of(warp)->last_jump = op->source;
    return spend(warp, warp->pc - MIN(warp->pc, op->target)) && run_branch(warp, op, mask);
}

static bool dry_call(Warp *warp, const Op *op, Mask mask) {
    return spend(warp, CALL_COST) &&
           (op->targets.count ? run_indexed_branch : run_call)(warp, op, mask);
}

static void replace_operations(const Code *code) {
    static Handler *const swaps[][2] = {
        {run_load, dry_access},      {run_store, dry_access},        {run_atomic, dry_access},
        {run_surface, dry_surface},  {run_texture, dry_fetch},       {run_query, dry_query},
        {run_printf, dry_print},     {run_barrier, dry_barrier},     {run_branch, dry_branch},
        {run_call, dry_call},        {run_indexed_branch, dry_call}, {run_load_part, dry_part},
        {run_mbarrier, dry_mbarrier}};
    VEC_EACH (op, &code->ops)
        for (size_t i = 0; i < COUNT_OF(swaps); i++)
            op->run = op->run == swaps[i][0] ? swaps[i][1] : op->run;
}

static bool decode(DryRun *run, Error *err) {
    const PtxFunction *kernel = run->launch.signature->kernel.function;
    run->module->left_out = cargo_find(&run->worker.arena, kernel);
    return code_decode(run->module, kernel, &run->grid.code, err);
}

DryRun *dry_run_open(Budget *budget, const Launch *launch, DryHandler *handler, void *context) {
    DryRun *run = calloc(1, sizeof *run);
    if (!run)
        return NULL;
    Grid *grid = run->worker.grid = &run->grid;
    Error *err = &run->worker.err;
    run->worker.arena.budget = budget;
    run->launch = *launch;
    run->handler = handler;
    run->context = context;
    run->parameters = arena_alloc(&run->worker.arena, launch->parameters.size);
    run->launch.parameters.data = run->parameters;
    grid->launch = &run->launch;
    grid->tools = lanes_tools();
    grid->threads = launch->block[0] * launch->block[1] * launch->block[2];
    grid->warps = 1;
    grid->workspace = window_middle(WINDOW_SLOTS - 1);
    grid->deadline = INFINITY;
    grid->first_failure = UINT64_MAX;
    if (!run->parameters || !cpu_open(budget, &run->device, err) ||
        !queue_open(run->device, budget, &run->queue, err) ||
        !module_load(run->queue, launch->signature->program, &run->module, err) ||
        !decode(run, err) ||
        (grid->code->uses_heap && !device_heap_open(cpu_of(run->queue), err)) ||
        !launch_check_shared(run->queue, launch, 0, err) || !worker_prepare(&run->worker)) {
        dry_run_close(&run);
        return NULL;
    }
    memcpy(run->parameters, launch->parameters.data, launch->parameters.size);
    grid->cpu = cpu_of(run->queue);
    grid->module = run->module;
    replace_operations(grid->code);
    return run;
}

void dry_run_close(DryRun **run) {
    if (!*run)
        return;
    module_free((*run)->queue, &(*run)->module);
    queue_close(&(*run)->queue);
    device_close(&(*run)->device);
    arena_free(&(*run)->worker.arena);
    free(*run);
    *run = NULL;
}

void dry_run_fill(DryRun *run, const Slot *slot, Bytes contents) {
    const Region *home = slot->variable
                             ? region_at(run->grid.cpu, run->module->addresses[slot->variable->id])
                             : NULL;
    size_t room = home ? home->size : slot->variable ? 0 : run->launch.parameters.size;
    if (slot->offset < room && contents.size)
        memcpy((home ? home->bytes : run->parameters) + slot->offset, contents.data,
               MIN(contents.size, room - slot->offset));
}

void dry_run_bind(DryRun *run, size_t slot, Extent extent) {
    uint64_t address = window_middle(WINDOW_SLOTS + slot);
    run->extents[slot] = extent;
    dry_run_fill(run, &run->launch.signature->slots.items[slot],
                 (Bytes){(const uint8_t *)&address, sizeof address});
}

bool dry_run_heeds_data(const DryRun *run) {
    return !run->module->left_out;
}

const PtxInstruction *dry_run_last_jump(const DryRun *run) {
    return run->last_jump;
}

bool dry_run_thread(DryRun *run, const int64_t place[3], size_t *budget) {
    const uint32_t *block = run->launch.block;
    Warp *warp = run->worker.warps;
    uint32_t thread = (uint32_t)((place[2] % block[2] * block[1] + place[1] % block[1]) * block[0] +
                                 place[0] % block[0]);
    for (size_t axis = 0; axis < 3; axis++) {
        run->worker.block_index[axis] = (uint32_t)(place[axis] / block[axis]);
        run->grid.thread_index[axis][thread] = (Word)(place[axis] % block[axis]);
    }
    memset(run->worker.shared, 0, run->grid.code->shared_size + run->launch.shared);
    run->budget = budget;
    run->last_jump = NULL;
    warp->index = thread / LANES;
    warp_start(warp);
    warp->active = warp->alive = 1U << thread % LANES;
    return warp_run(warp) && !warp->alive;
}
