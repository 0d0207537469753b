// Modules, memory and views, held to the device's limits.
#include "device/backend.h"

#include "base/checked.h"

bool module_load(Queue *queue, const Program *program, Module **module, Error *err) {
    size_t size = 0;
    VEC_EACH (variable, &program->module.variables)
        if ((*variable)->space == SPACE_GLOBAL)
            size = size_add(size, (*variable)->size);
    return memory_check_room(queue, program->name, size, err) &&
           queue->device->calls->module_load(queue, program, module, err);
}

void module_free(Queue *queue, Module **module) {
    if (*module)
        queue->device->calls->module_free(queue, *module);
    *module = NULL;
}

static size_t level_size(const MemoryLayout *layout) {
    return size_mul(layout->pitch, size_mul(layout->extent.height, layout->extent.depth));
}

MemoryLayout memory_level(const MemoryLayout *layout, uint32_t level, size_t *offset) {
    MemoryLayout own = *layout;
    Extent *extent = &own.extent;
    own.levels = 0;
    for (*offset = 0; level--;) {
        *offset = size_add(*offset, level_size(&own));
        extent->width = MAX(extent->width / 2, 1);
        if (own.geometry != GEOMETRY_1D_LAYERED)
            extent->height = MAX(extent->height / 2, 1);
        if (own.geometry == GEOMETRY_3D)
            extent->depth = MAX(extent->depth / 2, 1);
        own.pitch = extent->width * format_size(own.format);
    }
    return own;
}

uint32_t memory_most_levels(const MemoryLayout *layout) {
    Extent extent = layout->extent;
    uint32_t longest =
        MAX(extent.width, MAX(layout->geometry == GEOMETRY_1D_LAYERED ? 1 : extent.height,
                              layout->geometry == GEOMETRY_3D ? extent.depth : 1));
    return 32U - (uint32_t)__builtin_clz(longest | 1);
}

bool memory_get_level(Queue *queue, const Memory *memory, uint32_t level, Memory *own, Error *err) {
    size_t offset;
    *own = (Memory){.layout = memory_level(&memory->layout, level, &offset)};
    own->address = memory->address + offset;
    const DeviceCalls *calls = queue->device->calls;
    return !calls->memory_get_level || calls->memory_get_level(queue, memory, level, own, err);
}

size_t memory_size(const MemoryLayout *layout) {
    size_t size;
    memory_level(layout, MAX(layout->levels, 1), &size);
    return size_add(size, layout->padding);
}

size_t memory_cost(const MemoryLayout *layout) {
    return layout->kind == MEMORY_VARIABLE ? 0 : memory_size(layout);
}

bool memory_check_room(const Queue *queue, const char *name, size_t total, Error *err) {
    return limit_check(queue->budget, LIMIT_MEMORY, total, err,
                       "'%s' brings the device's memory to", name) &&
           (total <= queue->device->limits.memory ||
            FAIL(err, STATUS_USAGE,
                 "'%s' brings the device's memory to %zu bytes, and %s has %zu" REMEDY
                 "use a smaller size",
                 name, total, queue->device->name, queue->device->limits.memory));
}

const char *memory_kind_name(MemoryKind kind) {
    static const char *const names[] = {"linear", "pitch", "array", "variable"};
    return names[kind];
}

static bool check_extent(const Device *device, const MemoryLayout *layout, Extent limit,
                         const char *what, Error *err) {
    Extent extent = layout->extent;
    return (extent.width <= limit.width && extent.height <= limit.height &&
            extent.depth <= limit.depth) ||
           FAIL(err, STATUS_USAGE,
                "'%s' needs a %s %s of %s, and %s allows at most %s" REMEDY
                "use a smaller image, or read it through a pointer",
                layout->name, geometry_name(layout->geometry), what, extent_name(extent).text,
                device->name, extent_name(limit).text);
}

static bool check_layout(const Queue *queue, const MemoryLayout *layout, Error *err) {
    const DeviceLimits *limits = &queue->device->limits;
    if (!memory_check_room(queue, layout->name, memory_cost(layout), err))
        return false;
    if (layout->kind != MEMORY_ARRAY)
        return true;
    if (layout->for_gather)
        return check_extent(queue->device, layout, limits->gather, "array for gathering", err);
    return check_extent(queue->device, layout,
                        (layout->for_surface ? limits->surface : limits->texture)[layout->geometry],
                        "array", err);
}

bool memory_create(Queue *queue, Module *module, const MemoryLayout *layout, Memory *memory,
                   Error *err) {
    *memory = (Memory){.layout = *layout};
    return check_layout(queue, layout, err) &&
           queue->device->calls->memory_create(queue, module, memory, err);
}

// The CPU device checks bounds, so its memory has no room to spare, and no array of its own.
bool memory_can_hold(const Memory *memory, const MemoryLayout *layout) {
    const MemoryLayout *own = &memory->layout;
    if (own->kind != MEMORY_ARRAY)
        return layout->kind < MEMORY_ARRAY && memory_size(layout) <= own->room;
    return memory->own && layout->kind == MEMORY_ARRAY &&
           format_equal(own->format, layout->format) && extent_equal(own->extent, layout->extent) &&
           own->geometry == layout->geometry && own->levels == layout->levels &&
           own->for_surface == layout->for_surface && own->for_gather == layout->for_gather;
}

bool memory_reuse(Queue *queue, const MemoryLayout *layout, Memory *memory, Error *err) {
    size_t room = memory->layout.room;
    memory->layout = *layout;
    memory->layout.room = room;
    return queue->device->calls->memory_clear(queue, memory, err);
}

// A GPU clears an array from the host.
bool memory_clear(Queue *queue, Memory *memory, Error *err) {
    Memory unfilled = *memory;
    unfilled.layout.will_be_filled = false;
    return (memory->layout.kind != MEMORY_ARRAY || queue_settle(queue, err)) &&
           queue->device->calls->memory_clear(queue, &unfilled, err);
}

void memory_free(Queue *queue, Memory *memory) {
    if (memory->exists)
        queue->device->calls->memory_free(queue, memory);
    memory->exists = false;
}

bool memory_write(Queue *queue, Memory *memory, const void *from, Error *err) {
    return queue_settle(queue, err) && queue->device->calls->memory_write(queue, memory, from, err);
}

bool memory_read(Queue *queue, const Memory *memory, void *to, Error *err) {
    return queue_settle(queue, err) && queue->device->calls->memory_read(queue, memory, to, err);
}

bool memory_copy(Queue *queue, Memory *to, const Memory *from, Error *err) {
    return queue->device->calls->memory_copy(queue, to, from, err);
}

bool view_create(Queue *queue, Module *module, const Memory *memory, View *view, Error *err) {
    const MemoryLayout *layout = &memory->layout;
    size_t texels = extent_count(layout->extent);
    if (layout->kind == MEMORY_LINEAR && texels > queue->device->limits.linear_texels)
        return FAIL(
            err, STATUS_USAGE,
            "'%s' needs a linear texture of %zu texels, and %s allows at most %zu" REMEDY
            "use a smaller image, or 'ptxrun copy " SETTING("kernel") "', which goes in pieces",
            layout->name, texels, queue->device->name, queue->device->limits.linear_texels);
    if (layout->kind == MEMORY_PITCH &&
        !check_extent(queue->device, layout, queue->device->limits.pitched, "pitched texture", err))
        return false;
    return queue->device->calls->view_create(queue, module, memory, view, err);
}

void view_free(Queue *queue, View *view) {
    if (view->exists)
        queue->device->calls->view_free(queue, view);
    view->exists = false;
}
