#include "run/execution.h"

#include "base/checked.h"

#include <string.h>

static Memory *memory_of(const Execution *e, const Resource *r) {
    return &e->memories[r - e->plan->resources.items];
}

bool execution_fetch(const Execution *e, const Resource *r, Image *image, Error *err) {
    if (!image->pixels && !image_create(e->arena, r->extent, r->format, image, err))
        return false;
    return memory_read(e->device, memory_of(e, r), image->pixels, err) &&
           (!r->planar || image_swap_layout(e->arena, image, false, err));
}

static bool upload_image(Execution *e, const Resource *r, const Image *source, Range range,
                         Error *err) {
    Arena scratch = {0};
    Image image = *source;
    unsigned loss = 0;
    bool ok = format_equal(image.format, r->format) ||
              image_convert(&scratch, source, r->format, range, &image, &loss, err);
    if (loss && !r->format_was_asked_for)
        notes_add(e->notes, NOTE_WARNING,
                  "%s loses %s, since '%s' takes %s; --arg %s.format=%s accepts that",
                  r->input->label, loss_describe(&scratch, loss), r->slot->name,
                  format_name(r->format).text, r->slot->name, format_name(r->format).text);
    ok = ok && (!r->planar || image_swap_layout(&scratch, &image, true, err)) &&
         memory_write(e->device, memory_of(e, r), image.pixels, err);
    arena_free(&scratch);
    return ok;
}

// A kernel's `char` may hold a picture's bits, but a file's signed samples are always numbers.
static bool upload_file(Execution *e, const Resource *r, Error *err) {
    Arena scratch = {0};
    Image image = r->input->image;
    Format wide = {SAMPLE_I32, image.format.channels};
    bool widen = sample_as_image(image.format.type) != image.format.type &&
                 (sample_is_float(r->format.type) || sample_size(r->format.type) > 2);
    bool ok = (!widen || image_convert(&scratch, &image, wide, r->range, &image, NULL, err)) &&
              upload_image(e, r, &image, r->range, err);
    arena_free(&scratch);
    return ok;
}

static bool take_over(Execution *e, const Resource *r, const Handoff *handoff, Error *err) {
    const Resource *from = handoff->resource;
    if (format_equal(from->format, r->format) && from->planar == r->planar &&
        extent_equal(from->layout.extent, r->layout.extent))
        return memory_copy(e->device, memory_of(e, r), memory_of(handoff->execution, from), err);
    Image image = {0};
    bool ok = execution_fetch(handoff->execution, from, &image, err) &&
              upload_image(e, r, &image,
                           sample_is_float(from->format.type) ? from->range : r->range, err);
    image_release(handoff->execution->arena, &image);
    return ok;
}

static bool upload_fill(Execution *e, const Resource *r, const uint8_t *pixel, Error *err) {
    Arena scratch = {0};
    Image image;
    size_t size = format_size(r->format);
    bool ok = image_create(&scratch, r->extent, r->format, &image, err);
    for (size_t at = 0, end = image_size(&image); ok && at < end; at += size)
        memcpy(image.pixels + at, pixel, size);
    ok = ok && upload_image(e, r, &image, r->range, err);
    arena_free(&scratch);
    return ok;
}

static bool fill(Execution *e, const Resource *r, Error *err) {
    if (r->input)
        return r->input->handoff ? take_over(e, r, r->input->handoff, err) : upload_file(e, r, err);
    if (r->listed.size)
        return memory_write(e->device, memory_of(e, r), r->listed.data, err);
    return !r->fill || upload_fill(e, r, r->fill, err);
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
    bool ok = memory_create(e->device, e->module, &layout, &variable, err) &&
              memory_write(e->device, &variable, &value, err);
    memory_free(e->device, &variable);
    return ok;
}

static bool bind(Execution *e, const Resource *r, View *view, Error *err) {
    Memory *memory = memory_of(e, r);
    if (r->kind == SLOT_VALUE)
        return true;
    if (r->kind == SLOT_POINTER)
        return deliver(e, r->slot, memory->address, err);
    *view = (View){.is_surface = r->kind == SLOT_SURFACE,
                   .sampler = r->sampler,
                   .reference = slot_is_reference(r->slot) ? r->slot->variable->name : NULL};
    return view_create(e->device, e->module, memory, view, err) &&
           (view->reference || deliver(e, r->slot, view->handle, err));
}

bool execution_prepare(Execution *e, Error *err) {
    const Plan *plan = e->plan;
    e->memories = arena_array(e->arena, plan->resources.count, sizeof *e->memories);
    e->views = arena_array(e->arena, plan->resources.count, sizeof *e->views);
    if (!e->memories || !e->views)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < plan->resources.count; i++) {
        const Resource *r = &plan->resources.items[i];
        if (!memory_create(e->device, e->module, &r->layout, &e->memories[i], err) ||
            !fill(e, r, err) || !bind(e, r, &e->views[i], err))
            return false;
    }
    e->launch = (Launch){
        .signature = plan->signature,
        .shared = plan->shared,
        .notes = e->notes,
        .parameters = {plan->parameters, plan->signature->kernel.function->parameter_size}};
    memcpy(e->launch.grid, plan->grid, sizeof plan->grid);
    memcpy(e->launch.block, plan->block, sizeof plan->block);
    return true;
}

void execution_free(Execution *e) {
    for (size_t i = 0; e->memories && e->views && i < e->plan->resources.count; i++) {
        view_free(e->device, &e->views[i]);
        memory_free(e->device, &e->memories[i]);
    }
    e->memories = NULL;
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

bool execution_can_check(const Execution *e, const Resource *r) {
    return r->role == ROLE_OUT && r->is_image && !r->layout.will_be_filled && !e->is_stale &&
           can_repeat(e->plan);
}

bool execution_check_written(Execution *e, const Resource *r, const Image *fetched, Error *err) {
    size_t size = format_size(r->format), count = extent_count(r->extent), first = 0;
    if (!execution_can_check(e, r))
        return true;
    while (first < count && !pixel_is(fetched->pixels + first * size, size, 0))
        first++;
    if (first == count)
        return true;
    uint8_t marker[4 * sizeof(uint64_t)];
    memset(marker, 0x5a, sizeof marker);
    Launch again = e->launch;
    again.printed = NULL;
    again.check = false;
    Image second = {0};
    double seconds;
    if (!upload_fill(e, r, marker, err) ||
        !device_launch(e->device, e->module, &again, &seconds, err) ||
        !execution_fetch(e, r, &second, err))
        return false;
    size_t unwritten = 0;
    for (size_t i = count; i--;) {
        if (pixel_is(second.pixels + i * size, size, marker[0]) &&
            pixel_is(fetched->pixels + i * size, size, 0)) {
            unwritten++;
            first = i;
        }
    }
    image_release(e->arena, &second);
    if (unwritten)
        notes_add(e->notes, NOTE_WARNING,
                  "kernel '%s' left %zu of the %zu pixels of '%s' unwritten, the first at %zu,%zu; "
                  "they are zero. Cover them with "
                  "--threads or --grid, or choose their value with --arg %s.fill=0",
                  e->plan->signature->kernel.name.name, unwritten, count, r->slot->name,
                  first % r->extent.width, first / r->extent.width, r->slot->name);
    return true;
}
