#include "device/cpu/cpu.h"

#include "base/checked.h"
#include "device/cpu/native/native.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool variable_create(Cpu *cpu, Module *module, const PtxVariable *variable, Error *err) {
    const Declaration *facts = facts_find(&module->program->facts, variable->name);
    Region region = {
        .size = variable->size,
        .layout = {.name = facts ? facts->name : demangle(&module->arena, variable->name).name,
                   .kind = MEMORY_VARIABLE},
        .is_constant = variable->space == SPACE_CONST,
        .is_filled = true};
    if (!variable->is_managed || !cpu->serves_program)
        return region_create(cpu, region, &module->addresses[variable->id], err);
    size_t align = MAX(variable->align, 256);
    uint8_t *bytes = arena_alloc(&module->arena, size_add(variable->size, align));
    if (!bytes)
        return FAIL_MEMORY(err);
    region.bytes = bytes + (0 - (uintptr_t)bytes) % align;
    if (!host_range_add(cpu, region, err))
        return false;
    module->addresses[variable->id] = (uintptr_t)region.bytes;
    return true;
}

static void variable_initialise(Cpu *cpu, const Module *module, const PtxVariable *variable) {
    uint8_t *bytes = region_find(cpu, module->addresses[variable->id])->bytes;
    memcpy(bytes, text_string(&variable->initial), variable->initial.length);
    VEC_EACH (r, &variable->relocations) {
        uint64_t target = r->function ? window_start(WINDOW_FUNCTIONS) + r->function->id
                                      : module->addresses[r->variable->id];
        target = (target + (uint64_t)r->addend) >> r->shift;
        memcpy(bytes + r->offset, &target, r->size);
    }
}

static void cpu_module_free(Queue *queue, Module *module) {
    for (size_t i = 0; module->addresses && i < module->program->module.variables.count; i++)
        region_free(cpu_of(queue), module->addresses[i]);
    VEC_EACH (native, &module->natives)
        native_free(*native);
    arena_free(&module->arena);
    free(module);
}

static bool module_fill(Cpu *cpu, Module *module, Error *err) {
    const PtxVariables *variables = &module->program->module.variables;
    module->addresses = arena_array(&module->arena, variables->count, sizeof *module->addresses);
    module->references = arena_array(&module->arena, variables->count, sizeof *module->references);
    if (!module->addresses || !module->references)
        return FAIL_MEMORY(err);
    VEC_EACH (each, variables)
        if (((*each)->space == SPACE_GLOBAL || (*each)->space == SPACE_CONST) &&
            (*each)->type < PTX_TEXREF && !variable_create(cpu, module, *each, err))
            return false;
    VEC_EACH (each, variables)
        if (module->addresses[(*each)->id])
            variable_initialise(cpu, module, *each);
    return arena_check(&module->arena, err);
}

static bool cpu_module_load(Queue *queue, const Program *program, Module **module, Error *err) {
    if (!program->ptx)
        return FAIL(err, STATUS_COMPILE,
                    "%s holds machine code and no readable PTX, which the CPU device needs" REMEDY
                    "run its source or its PTX (nvcc keeps a fatbin's readable with "
                    "--no-compress), or use a GPU",
                    program->name);
    Module *loaded = calloc(1, sizeof *loaded);
    if (!loaded)
        return FAIL_MEMORY(err);
    loaded->arena.budget = queue->budget;
    loaded->program = program;
    loaded->serial = ++cpu_of(queue)->serial;
    loaded->is_programs = cpu_of(queue)->serves_program;
    if (module_fill(cpu_of(queue), loaded, err))
        *module = loaded;
    else
        cpu_module_free(queue, loaded);
    return err->status == STATUS_OK;
}

static bool cpu_memory_create(Queue *queue, Module *module, Memory *memory, Error *err) {
    const MemoryLayout *layout = &memory->layout;
    memory->layout.room = 0;
    if (layout->kind != MEMORY_VARIABLE) {
        Region region = {.size = memory_size(layout), .layout = *layout};
        return memory->exists = region_create(cpu_of(queue), region, &memory->address, err);
    }
    const PtxVariable *variable = ptx_find_variable(&module->program->module, layout->symbol);
    if (!variable || !module->addresses[variable->id] ||
        size_add(layout->offset, memory_size(layout)) > variable->size)
        return FAIL(err, STATUS_COMPILE,
                    "%s has no room for '%s'" REMEDY "compile the source again",
                    module->program->name, layout->name);
    memory->address = module->addresses[variable->id] + layout->offset;
    return true;
}

static void cpu_memory_free(Queue *queue, Memory *memory) {
    region_free(cpu_of(queue), memory->address);
}

static uint8_t *bytes_of(Queue *queue, const Memory *memory) {
    const Region *region = region_find(cpu_of(queue), memory->address);
    return region->bytes + (memory->address - region->start);
}

// A pitch of 0 is that of packed rows.
static void copy_rows(const MemoryLayout *shape, uint8_t *to, size_t to_pitch, const uint8_t *from,
                      size_t from_pitch) {
    size_t row = shape->extent.width * format_size(shape->format);
    for (size_t y = 0; to != from && y < (size_t)shape->extent.height * shape->extent.depth; y++)
        memcpy(to + y * MAX(to_pitch, row), from + y * MAX(from_pitch, row), row);
}

static bool cpu_memory_clear(Queue *queue, Memory *memory, Error *err) {
    (void)err;
    memset(bytes_of(queue, memory), 0, memory_size(&memory->layout));
    return true;
}

static bool cpu_memory_write(Queue *queue, Memory *memory, const void *from, Error *err) {
    (void)err;
    copy_rows(&memory->layout, bytes_of(queue, memory), memory->layout.pitch, from, 0);
    region_find(cpu_of(queue), memory->address)->is_filled = true;
    return true;
}

static bool cpu_memory_read(Queue *queue, const Memory *memory, void *to, Error *err) {
    (void)err;
    copy_rows(&memory->layout, to, 0, bytes_of(queue, memory), memory->layout.pitch);
    return true;
}

static bool cpu_memory_copy(Queue *queue, Memory *to, const Memory *from, Error *err) {
    (void)err;
    copy_rows(&to->layout, bytes_of(queue, to), to->layout.pitch, bytes_of(queue, from),
              from->layout.pitch);
    region_find(cpu_of(queue), to->address)->is_filled = true;
    return true;
}

static bool cpu_view_create(Queue *queue, Module *module, const Memory *memory, View *view,
                            Error *err) {
    Cpu *cpu = cpu_of(queue);
    CpuView made = {.exists = true,
                    .is_surface = view->is_surface,
                    .sampler = view->sampler,
                    .extras = {.level_filter = view->sampler.filter,
                               .highest_level = (float)memory->layout.levels},
                    .address = memory->address,
                    .serial = region_at(cpu, memory->address)->serial,
                    .layout = memory->layout};
    if (view->extras)
        made.extras = *view->extras;
    if (!view->reference)
        return view->exists = view_add(cpu, &made, &view->handle, err);
    module->references[ptx_find_variable(&module->program->module, view->reference)->id] = made;
    return true;
}

static void cpu_view_free(Queue *queue, View *view) {
    view_remove(cpu_of(queue), view->handle);
}

static bool cpu_adopt(Device *device, Error *err) {
    (void)device, (void)err;
    return true;
}

static void cpu_close(Device *device) {
    free(device);
}

static bool cpu_queue_open(Device *device, Budget *budget, Queue **queue, Error *err) {
    Cpu *cpu = malloc(sizeof *cpu);
    if (!cpu)
        return FAIL_MEMORY(err);
    *cpu = (Cpu){.queue = {.device = device, .budget = budget}, .arena.budget = budget};
    *queue = &cpu->queue;
    return true;
}

static void cpu_queue_close(Queue *queue) {
    device_heap_close(cpu_of(queue));
    arena_free(&cpu_of(queue)->arena);
    free(queue);
}

static bool cpu_queue_is_bystander(Queue *queue) {
    (void)queue;
    return false;
}

static const DeviceCalls calls = {
    .adopt = cpu_adopt,
    .close = cpu_close,
    .queue_open = cpu_queue_open,
    .queue_close = cpu_queue_close,
    .queue_is_bystander = cpu_queue_is_bystander,
    .module_load = cpu_module_load,
    .module_free = cpu_module_free,
    .memory_create = cpu_memory_create,
    .memory_clear = cpu_memory_clear,
    .memory_free = cpu_memory_free,
    .memory_write = cpu_memory_write,
    .memory_read = cpu_memory_read,
    .memory_copy = cpu_memory_copy,
    .view_create = cpu_view_create,
    .view_free = cpu_view_free,
    .launch = cpu_launch,
};

// An H100's, so that what runs here also fits there.
static const DeviceLimits limits = {
    .linear_texels = (size_t)1 << 30,
    .texture = {[GEOMETRY_1D] = {131072, 1, 1},
                [GEOMETRY_2D] = {131072, 65536, 1},
                [GEOMETRY_3D] = {16384, 16384, 16384},
                [GEOMETRY_1D_LAYERED] = {32768, 2048, 1},
                [GEOMETRY_2D_LAYERED] = {32768, 32768, 2048},
                [GEOMETRY_CUBE] = {32768, 32768, CUBE_FACES},
                [GEOMETRY_CUBE_LAYERED] = {32768, 32768, 2046 * CUBE_FACES}},
    .surface = {[GEOMETRY_1D] = {32768, 1, 1},
                [GEOMETRY_2D] = {131072, 65536, 1},
                [GEOMETRY_3D] = {16384, 16384, 16384},
                [GEOMETRY_1D_LAYERED] = {32768, 2048, 1},
                [GEOMETRY_2D_LAYERED] = {32768, 32768, 2048},
                [GEOMETRY_CUBE] = {32768, 32768, CUBE_FACES},
                [GEOMETRY_CUBE_LAYERED] = {32768, 32768, 2046 * CUBE_FACES}},
    .pitched = {131072, 65000, 1},
    .gather = {32768, 32768, 1},
    .shared_per_block = 227 << 10,
};

bool cpu_open(const Budget *budget, Device **device, Error *err) {
    Device *cpu = *device = malloc(sizeof *cpu);
    if (!cpu)
        return FAIL_MEMORY(err);
    *cpu = (Device){
        .calls = &calls, .kind = DEVICE_CPU, .id = "cpu", .architecture = 90, .limits = limits};
    cpu->limits.memory =
        MIN(size_mul((size_t)sysconf(_SC_PHYS_PAGES), (size_t)sysconf(_SC_PAGESIZE)),
            (size_t)1 << (WINDOW_BITS - 2));
    unsigned threads = budget_threads(budget);
    snprintf(cpu->name, sizeof cpu->name, "the CPU executor (%u thread%s)", threads,
             plural(threads));
    return true;
}
