// Makes ready what a launch needs besides its blocks, and times it.
#include "device/cpu/observer.h"

#include "base/checked.h"
#include "base/clock.h"
#include "device/cpu/native/native.h"

// Of an H100's multiprocessors, and of each.
enum {
    PROCESSORS = 132,
    BLOCKS_EACH = 32,
    WARPS_EACH = 64,
    SHARED_EACH = 228 << 10,
    SHARED_RESERVED = 1 << 10
};

// A card may hold fewer, for want of registers.
static uint64_t resident_blocks(const Grid *grid, size_t shared) {
    return (uint64_t)PROCESSORS * MAX(MIN(MIN(BLOCKS_EACH, WARPS_EACH / grid->warps),
                                          SHARED_EACH / (shared + SHARED_RESERVED)),
                                      1);
}

static bool add_workspace(Cpu *cpu, Grid *grid, Error *err) {
    const HostLaunch *host = grid->launch->host;
    Region workspace = {
        .size = WORKSPACE_SIZE, .layout.name = "the grid's barrier", .is_filled = true};
    return !(host ? host->is_cooperative : grid->code->needs.cooperation) ||
           (launch_check_resident(&cpu->queue, grid->launch, grid->resident, err) &&
            region_create(cpu, workspace, &grid->workspace, err));
}

// A kernel may test for null and do without, so this is no error.
static void warn_of_heap(const Grid *grid) {
    Arena scratch = {0};
    notes_add(
        grid->launch->notes, NOTE_WARNING, "in kernel '%s', %s, so its result may be wrong; %s",
        grid->launch->signature->kernel.name.name, heap_refusal(&scratch, grid), heap_remedy(grid));
    arena_free(&scratch);
}

static bool shadow_regions(Cpu *cpu, Error *err) {
    if (cpu->tracked == cpu->serial)
        return true;
    VEC_EACH (region, &cpu->regions)
        if (region->bytes && !region_track_writes(cpu, region))
            return FAIL_MEMORY(err);
    cpu->tracked = cpu->serial;
    return true;
}

bool cpu_launch(Queue *queue, Module *module, const Launch *launch, double *seconds, Error *err) {
    const uint32_t *block = launch->block;
    Grid grid = {.cpu = cpu_of(queue),
                 .module = module,
                 .launch = launch,
                 .tools = lanes_tools(),
                 .threads = block[0] * block[1] * block[2],
                 .blocks = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2],
                 .first_failure = UINT64_MAX,
                 .notes_lock = PTHREAD_MUTEX_INITIALIZER};
    grid.warps = (uint32_t)size_div_up(grid.threads, LANES);
    for (uint32_t i = 0; i < grid.threads; i++) {
        grid.thread_index[0][i] = i % block[0];
        grid.thread_index[1][i] = i / block[0] % block[1];
        grid.thread_index[2][i] = i / block[0] / block[1];
    }
    Cpu *cpu = cpu_of(queue);
    if (!code_decode(module, launch->signature->kernel.function, &grid.code, err))
        return false;
    size_t fixed = grid.code->shared_size - grid.code->reserved_size;
    grid.resident = resident_blocks(&grid, fixed + launch->shared);
    if (!launch_check_shared(queue, launch, fixed, err) ||
        (launch->check && !shadow_regions(cpu, err)) ||
        (grid.code->uses_heap && !device_heap_open(cpu, err)) || !add_workspace(cpu, &grid, err))
        return false;
    Observer observer;
    grid.deadline = clock_seconds() + launch->timeout;
    bool ok = observer_open(&grid, &observer, err) && native_launch_begin(module, &grid, err) &&
              (!launch->observations || !launch->observations->trace || trace_search(&grid, err));
    double start = clock_seconds();
    grid.deadline = start + launch->timeout;
    for (unsigned i = 0; ok && i <= launch->repeats; i++)
        ok = grid_run(&grid, err);
    *seconds = (clock_seconds() - start) / (launch->repeats + 1);
    native_launch_end(&grid);
    observer_close(&grid);
    if (grid.workspace)
        region_free(cpu, grid.workspace);
    if (ok && grid.refused)
        warn_of_heap(&grid);
    return ok || (err->status == STATUS_OK && launch_fail_timeout(queue, launch, err));
}
