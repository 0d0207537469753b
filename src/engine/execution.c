#include "engine/execution.h"

#include "base/checked.h"
#include "device/observations.h"
#include "engine/mipmaps.h"
#include "engine/upload.h"

#include <string.h>

enum { MARKER = 0x5a };

static Memory *memory_of(const Execution *e, const Resource *r) {
    return &e->buffers[r - e->plan->resources.items].memory;
}

bool execution_fetch(const Execution *e, const Resource *r, Image *image, Error *err) {
    if (!image->pixels && !image_reserve(e->arena, r->extent, r->format, image, err))
        return false;
    if (!memory_read(e->pool->queue, memory_of(e, r), image->pixels, err))
        return false;
    if (r->is_bgr && !r->planar)
        image_swap_red_and_blue(image);
    if (!r->planar)
        return true;
    Image mixed = *image;
    if (!image_swap_layout(e->arena, &mixed, false, err))
        return false;
    memcpy(image->pixels, mixed.pixels, image_size(image));
    image_release(e->arena, &mixed);
    if (r->is_bgr)
        image_swap_red_and_blue(image);
    return true;
}

bool execution_take(Execution *e, const Resource *r, Image *image, Error *err) {
    uint8_t **lent = &memory_of(e, r)->layout.lent;
    *image = (Image){.extent = r->extent, .format = r->format, .pixels = image->pixels};
    if (!image->pixels && !r->input) {
        image->pixels = *lent;
        *lent = NULL;
    }
    return execution_fetch(e, r, image, err);
}

// A caller's own buffer on the device, which holds the resource with no gaps.
static Memory packed_at(const Resource *r, uint64_t address) {
    return (Memory){.layout = {.format = r->layout.format,
                               .extent = r->layout.extent,
                               .pitch = r->layout.extent.width * format_size(r->layout.format)},
                    .address = address};
}

bool execution_export(const Execution *e, const Resource *r, uint64_t address, Error *err) {
    Memory to = packed_at(r, address);
    return memory_copy(e->pool->queue, &to, memory_of(e, r), err);
}

static bool copy(Execution *e, const Resource *r, const Handoff *handoff, Error *err) {
    Upload upload = {e->arena, e->notes, e->pool->queue, r, memory_of(e, r), handoff->label};
    const Resource *from = handoff->resource;
    if (resources_hold_alike(from, r))
        return memory_copy(upload.queue, upload.memory, memory_of(handoff->execution, from), err);
    Image image = {0};
    bool ok = queue_settle(upload.queue, err) &&
              execution_fetch(handoff->execution, from, &image, err) &&
              upload_image(&upload, &image,
                           sample_is_float(from->format.type) ? from->range : r->range, err);
    image_release(e->arena, &image);
    return ok;
}

static bool fill(Execution *e, const Resource *r, Error *err) {
    Upload upload = {e->arena, e->notes,        e->pool->queue,
                     r,        memory_of(e, r), r->input ? r->input->label : NULL};
    if (r->input && r->input->handoff)
        return copy(e, r, r->input->handoff, err);
    if (r->input && r->input->address) {
        Memory from = packed_at(r, r->input->address);
        return memory_copy(upload.queue, upload.memory, &from, err);
    }
    return queue_settle(upload.queue, err) && upload_contents(&upload, err);
}

// An address or a handle goes into the parameter block, or into a variable.
static bool deliver(Execution *e, const Slot *slot, uint64_t value, Error *err) {
    if (!slot->variable) {
        memcpy(e->plan->parameters + slot->offset, &value, sizeof value);
        return true;
    }
    MemoryLayout layout = {.name = slot->name,
                           .kind = MEMORY_VARIABLE,
                           .format = {SAMPLE_U64, 1},
                           .extent = {1, 1, 1},
                           .pitch = sizeof value,
                           .symbol = slot->variable->name,
                           .offset = slot->offset};
    Memory variable;
    bool ok = memory_create(e->pool->queue, e->module, &layout, &variable, err) &&
              memory_write(e->pool->queue, &variable, &value, err);
    memory_free(e->pool->queue, &variable);
    return ok;
}

static bool bind(Execution *e, const Resource *r, Buffer *buffer, Error *err) {
    if (r->kind == SLOT_VALUE)
        return true;
    if (r->kind == SLOT_POINTER)
        return deliver(e, r->slot, buffer->memory.address, err);
    View view = {.is_surface = r->kind == SLOT_SURFACE,
                 .sampler = r->sampler,
                 .reference = slot_is_reference(r->slot) ? r->slot->variable->name : NULL};
    return pool_bind(e->pool, e->module, view, buffer, err) &&
           (view.reference || deliver(e, r->slot, buffer->view.handle, err));
}

static bool refill_levels(Execution *e, const Resource *r, Error *err) {
    return !r->layout.levels || (queue_settle(e->pool->queue, err) &&
                                 mipmaps_fill(e->pool->queue, memory_of(e, r), err));
}

bool execution_copy(Execution *e, const Resource *r, const Handoff *from, Error *err) {
    return copy(e, r, from, err) && refill_levels(e, r, err);
}

bool execution_clear(Execution *e, const Resource *r, Error *err) {
    return memory_clear(e->pool->queue, memory_of(e, r), err);
}

static bool reinitialise(Execution *e, const Resource *r, Error *err) {
    const Text *initial = &r->slot->variable->initial;
    size_t size = memory_size(&r->layout), start = MIN(r->slot->offset, initial->length);
    uint8_t *bytes = arena_alloc(e->arena, size);
    if (!bytes)
        return FAIL_MEMORY(err);
    memcpy(bytes, text_string(initial) + start, MIN(size, initial->length - start));
    bool ok = memory_write(e->pool->queue, memory_of(e, r), bytes, err);
    arena_release(e->arena, bytes);
    return ok;
}

bool execution_restart(Execution *e, const Resource *r, Error *err) {
    if (r->layout.will_be_filled || r->listed.size)
        return fill(e, r, err) && refill_levels(e, r, err);
    return r->kind == SLOT_VALUE ? reinitialise(e, r, err) : execution_clear(e, r, err);
}

bool execution_rebind(Execution *e, const Resource *r, Error *err) {
    return bind(e, r, &e->buffers[r - e->plan->resources.items], err);
}

static bool take_memory(Execution *e, const Resource *r, Memory memory, Error *err) {
    size_t index = (size_t)(r - e->plan->resources.items);
    Buffer *buffer = &e->buffers[index];
    View spare = e->spare_views[index];
    e->spare_views[index] = buffer->view;
    *buffer = (Buffer){memory, spare};
    return bind(e, r, buffer, err);
}

bool execution_swap(Execution *a, const Resource *of_a, Execution *b, const Resource *of_b,
                    Error *err) {
    Memory first = *memory_of(a, of_a);
    bool ok = take_memory(a, of_a, *memory_of(b, of_b), err);
    return take_memory(b, of_b, first, err) && ok;
}

// On the CPU, an input that is only read and an output need no second copy.
static uint8_t *pixels_to_lend(const Execution *e, const Resource *r) {
    const Image *image = r->input ? &r->input->image : NULL;
    size_t size = size_mul(extent_count(r->extent), format_size(r->format));
    if (e->pool->queue->device->kind != DEVICE_CPU || e->repeats || r->planar || r->is_bgr ||
        r->kind == SLOT_VALUE || size > e->pool->queue->device->limits.memory)
        return NULL;
    if (!image)
        return resource_is_output(r) ? arena_alloc(e->arena, size) : NULL;
    return r->role == ROLE_IN && !r->slot->use.written && format_equal(image->format, r->format) &&
                   (uintptr_t)image->pixels % 16 == 0
               ? image->pixels
               : NULL;
}

static bool prepare_replay(Execution *e, Error *err) {
    const Plan *plan = e->plan;
    if (!restore_capture(e->arena, e->pool->queue, e->module, plan, &e->restored, err))
        return false;
    VEC_EACH (r, &plan->resources) {
        *memory_of(e, r) = restored_part(&e->restored, plan, r);
        if (!fill(e, r, err) || (r->input && !mipmaps_fill(e->pool->queue, memory_of(e, r), err)))
            return false;
    }
    e->launch = plan_as_launch(plan);
    e->launch.notes = e->notes;
    e->launch.host = &e->restored.host;
    return true;
}

bool execution_prepare(Execution *e, Error *err) {
    const Plan *plan = e->plan;
    e->buffers = arena_array(e->arena, plan->resources.count, sizeof *e->buffers);
    if (e->repeats)
        e->spare_views = arena_array(e->arena, plan->resources.count, sizeof *e->spare_views);
    if (!e->buffers || (e->repeats && !e->spare_views))
        return FAIL_MEMORY(err);
    if (plan->replay)
        return prepare_replay(e, err);
    if (!memory_check_room(e->pool->queue, plan->signature->kernel.name.name,
                           size_add(e->pool->in_use, plan_memory_cost(plan)), err))
        return false;
    for (size_t i = 0; i < plan->resources.count; i++) {
        const Resource *r = &plan->resources.items[i];
        MemoryLayout layout = r->layout;
        layout.lent = pixels_to_lend(e, r);
        if (!pool_take(e->pool, e->module, &layout, &e->buffers[i], err) || !fill(e, r, err) ||
            !mipmaps_fill(e->pool->queue, &e->buffers[i].memory, err) ||
            !bind(e, r, &e->buffers[i], err))
            return false;
    }
    e->launch = plan_as_launch(plan);
    e->launch.notes = e->notes;
    return true;
}

void execution_free(Execution *e) {
    if (e->buffers && e->plan->replay) {
        restored_free(e->pool->queue, e->plan, &e->restored);
        return;
    }
    for (size_t i = 0; e->buffers && i < e->plan->resources.count; i++) {
        const Resource *r = &e->plan->resources.items[i];
        uint8_t *lent = r->input ? NULL : e->buffers[i].memory.layout.lent;
        if (e->spare_views)
            view_free(e->pool->queue, &e->spare_views[i]);
        if (r->kind != SLOT_VALUE)
            pool_give(e->pool, &e->buffers[i]);
        arena_release(e->arena, lent);
    }
}

static bool pixel_is(const uint8_t *pixel, size_t size, uint8_t byte) {
    for (size_t i = 0; i < size; i++)
        if (pixel[i] != byte)
            return false;
    return true;
}

// A second launch gives the same result only if the first changed nothing that it reads.
static bool can_repeat(const Plan *plan) {
    VEC_EACH (r, &plan->resources)
        if (r->slot->use.read && r->slot->use.written)
            return false;
    return !plan->signature->is_binary;
}

static void warn_of_unwritten(Execution *e, const Resource *r, size_t count, size_t first) {
    const Signature *signature = e->plan->signature;
    const PtxInstruction *test = plan_skipping_test(e->arena, e->plan, r, first);
    const char *name = r->slot->name,
               *remedy = test ? arena_printf(e->arena,
                                             "The test at %s leaves that one out: write them too",
                                             code_line(e->arena, signature->program, test))
                              : "Cover them with " SETTING("threads") " or " SETTING("grid");
    if (r->extent.depth > 1 && count == extent_count(r->extent) - first &&
        first == (size_t)r->extent.width * r->extent.height)
        remedy = "It has done only the first slice: give it a z, or stack the input's slices "
                 "with " SETTING_TO("arg", "NAME.size=width,height*depth");
    notes_add(e->notes, NOTE_WARNING,
              "kernel '%s' left %zu of the %zu pixels of '%s' unwritten, the first at %zu,%zu; "
              "they are zero. %s, give a smaller %s, or choose their value with %s",
              signature->kernel.name.name, count, extent_count(r->extent), name,
              first % r->extent.width, first / r->extent.width, remedy,
              arena_printf(e->arena, SETTING_TO("arg", "%s.size"), name),
              arena_printf(e->arena, SETTING_TO("arg", "%s.fill=0"), name));
}

static bool check_written(Execution *e, const Resource *r, const Image *fetched, Error *err) {
    size_t size = format_size(r->format), count = extent_count(r->extent), first = 0;
    // Every zero pixel starts with a zero byte, and those are quick to find.
    for (; first < count && !pixel_is(fetched->pixels + first * size, size, 0); first++) {
        const uint8_t *next = fetched->pixels + (first + 1) * size,
                      *zero = memchr(next, 0, (count - first - 1) * size);
        first = zero ? first + (size_t)(zero - next) / size : count - 1;
    }
    if (first == count)
        return true;
    Launch again = e->launch;
    again.printed = NULL;
    again.check = false;
    Observations unkept = {.arena = e->arena, .wants.keep_going = true};
    again.observations =
        again.observations && again.observations->wants.keep_going ? &unkept : NULL;
    // The fetched pixels may be the device's own, so they are put aside, and their place is used.
    Image kept, second = *fetched;
    double seconds;
    if (!image_convert(e->arena, fetched, fetched->format, RANGE_UNIT, &kept, NULL, err))
        return false;
    memset(second.pixels, MARKER, count * size);
    if (!memory_write(e->pool->queue, memory_of(e, r), second.pixels, err) ||
        !queue_launch(e->pool->queue, e->module, &again, &seconds, err) ||
        !execution_fetch(e, r, &second, err))
        return false;
    size_t unwritten = 0;
    bool is_same = memcmp(kept.pixels, second.pixels, count * size) == 0;
    for (size_t i = count, from = first; !is_same && i-- > from;) {
        if (pixel_is(kept.pixels + i * size, size, 0) &&
            pixel_is(second.pixels + i * size, size, MARKER)) {
            unwritten++;
            first = i;
        }
    }
    memcpy(fetched->pixels, kept.pixels, count * size);
    image_release(e->arena, &kept);
    if (unwritten)
        warn_of_unwritten(e, r, unwritten, first);
    return true;
}

bool execution_check_written(Execution *e, const Resource *r, const Image *fetched, Error *err) {
    if (r->role != ROLE_OUT || !r->is_image || r->layout.will_be_filled || e->is_stale ||
        !can_repeat(e->plan))
        return true;
    Image own = {0};
    bool ok = (fetched || execution_fetch(e, r, &own, err)) &&
              check_written(e, r, fetched ? fetched : &own, err);
    image_release(e->arena, &own);
    return ok;
}
