#include "engine/direct.h"

#include "device/gpu/guest.h"
#include "engine/upload.h"
#include "engine/variables.h"

#include <string.h>

// No access is wider than the first.
enum { ALIGNMENT = 32, MARKER = 0x5a };

static bool is_plain_pointer(const Resource *r) {
    return r->kind == SLOT_POINTER && !r->slot->variable && !r->planar && !r->is_bgr && !r->fill &&
           !r->listed.size && r->layout.kind < MEMORY_ARRAY &&
           memory_size(&r->layout) == extent_count(r->extent) * format_size(r->format);
}

// Whether it writes the same places whatever the pixels are, and reads none of them.
static bool writes_alike(const Plan *plan, const Resource *r) {
    return !r->slot->use.read && !r->slot->use.atomic &&
           !atoms_have(&plan->signature->steers, ATOM_DATA) &&
           !atoms_have(&r->slot->use.depends, ATOM_DATA);
}

static bool describe_buffer(const Run *run, const Resource *r, Addresses at, DirectBuffer *buffer) {
    *buffer = (DirectBuffer){r->slot->offset, memory_size(&r->layout), DIRECT_NONE, DIRECT_NONE,
                             !r->input && !writes_alike(&run->stages->plan, r)};
    for (size_t i = 0; r->input && i < run->inputs.count; i++)
        if (run->inputs.items[i].label == r->input->label && at.inputs[i])
            buffer->input = i;
    for (size_t i = 0; i < run->results.count; i++) {
        if (run->results.items[i].resource != r)
            continue;
        if (buffer->result != DIRECT_NONE)
            return false;
        buffer->result = i;
    }
    // A plan that has read a table's numbers may not hold for others.
    bool has_input = r->input && buffer->input != DIRECT_NONE && upload_is_plain(r) &&
                     (r->is_image || !r->input->image.pixels);
    return is_plain_pointer(r) && (!r->input || has_input) &&
           (buffer->result != DIRECT_NONE || (has_input && !r->slot->use.written));
}

static uint64_t address_of(const DirectBuffer *buffer, Addresses at) {
    return buffer->result != DIRECT_NONE ? at.results[buffer->result] : at.inputs[buffer->input];
}

static bool overlap(uint64_t a, size_t a_size, uint64_t b, size_t b_size) {
    return a < b + b_size && b < a + a_size;
}

bool direct_admits(const Direct *direct, Addresses at) {
    VEC_EACH (own, &direct->buffers) {
        uint64_t address = address_of(own, at);
        if (address % ALIGNMENT)
            return false;
        if (own->result == DIRECT_NONE)
            continue;
        VEC_EACH (other, &direct->buffers) {
            if (other != own && overlap(address, own->size, address_of(other, at), other->size))
                return false;
            uint64_t input = other->input == DIRECT_NONE ? 0 : at.inputs[other->input];
            if (input && !(other == own && input == address) &&
                overlap(address, own->size, input, other->size))
                return false;
        }
    }
    return true;
}

static void set_pointers(Direct *direct, Addresses at) {
    VEC_EACH (buffer, &direct->buffers)
        memcpy(direct->parameters + buffer->offset, &(uint64_t){address_of(buffer, at)},
               sizeof(uint64_t));
}

static bool start_buffers(Queue *queue, void *stream, const Direct *direct, Addresses at,
                          Error *err) {
    VEC_EACH (buffer, &direct->buffers) {
        uint64_t address = address_of(buffer, at);
        if (buffer->must_clear && !gpu_stream_fill(queue, stream, address, 0, buffer->size, err))
            return false;
        if (buffer->input != DIRECT_NONE && at.inputs[buffer->input] != address &&
            !gpu_stream_copy(queue, stream, address, at.inputs[buffer->input], buffer->size, err))
            return false;
    }
    return true;
}

bool direct_launch(Queue *queue, void *stream, Direct *direct, Addresses at, Error *err) {
    set_pointers(direct, at);
    return start_buffers(queue, stream, direct, at, err) &&
           gpu_stream_launch(queue, stream, &direct->launch, err);
}

static bool is_unproven(const DirectBuffer *buffer) {
    return buffer->input == DIRECT_NONE && !buffer->must_clear;
}

// Clearing costs as much as a small kernel, and is spared where a launch over other contents gives
// the same bytes. Every result is left as the pipeline made it.
static bool find_gaps(Arena *scratch, Queue *queue, Module *module, Direct *direct, Addresses at,
                      Error *err) {
    void *stream = gpu_stream_of(queue);
    DirectBuffer *buffers = direct->buffers.items;
    uint8_t **kept = (uint8_t **)arena_array(scratch, direct->buffers.count, sizeof *kept);
    bool ok = kept || FAIL_MEMORY(err);
    for (size_t i = 0; ok && i < direct->buffers.count; i++) {
        uint64_t address = address_of(&buffers[i], at);
        if (buffers[i].result != DIRECT_NONE)
            ok = ((kept[i] = arena_pixels(scratch, buffers[i].size, false)) || FAIL_MEMORY(err)) &&
                 gpu_download(queue, kept[i], address, buffers[i].size, err) &&
                 (!is_unproven(&buffers[i]) ||
                  gpu_stream_fill(queue, stream, address, MARKER, buffers[i].size, err));
    }
    set_pointers(direct, at);
    ok = ok && start_buffers(queue, stream, direct, at, err) &&
         queue_launch(queue, module, &direct->launch, &(double){0}, err);
    for (size_t i = 0; ok && i < direct->buffers.count; i++) {
        if (!kept[i])
            continue;
        uint64_t address = address_of(&buffers[i], at);
        uint8_t *again = arena_pixels(scratch, buffers[i].size, false);
        ok = (again || FAIL_MEMORY(err)) &&
             gpu_download(queue, again, address, buffers[i].size, err);
        if (ok && memcmp(again, kept[i], buffers[i].size) != 0) {
            buffers[i].must_clear |= is_unproven(&buffers[i]);
            ok = gpu_upload(queue, address, kept[i], buffers[i].size, err);
        }
    }
    return ok;
}

bool direct_prepare(Arena *arena, Pipeline *pipeline, const Run *run, Addresses at, Direct *direct,
                    bool *suits, Error *err) {
    const Plan *plan = &run->stages->plan;
    Queue *queue = pipeline->pool.queue;
    *direct = (Direct){.launch = plan_as_launch(plan)};
    *suits = run->chain->stages.count == 1 && !run_has_loops(run) && !plan->replay &&
             !variables_may_change(plan->signature->program);
    bool has_unproven = false;
    VEC_EACH (r, &plan->resources) {
        DirectBuffer buffer;
        *suits = *suits && describe_buffer(run, r, at, &buffer) &&
                 VEC_PUSH(arena, &direct->buffers, buffer);
        has_unproven |= *suits && is_unproven(&buffer);
    }
    *suits = *suits && direct_admits(direct, at) &&
             gpu_launch_can_be_left(queue, pipeline->modules[0], &direct->launch) &&
             (direct->parameters = arena_alloc(arena, direct->launch.parameters.size + 1));
    if (!*suits)
        return arena_check(arena, err);
    memcpy(direct->parameters, plan->parameters, direct->launch.parameters.size);
    direct->launch.parameters.data = direct->parameters;
    direct->launch.timeout = run->chain->timeout;
    Arena scratch = arena_beside(run->arena);
    bool ok = !has_unproven || find_gaps(&scratch, queue, pipeline->modules[0], direct, at, err);
    arena_free(&scratch);
    return ok;
}

static bool is_mentioned(const LaunchOptions *options, const char *name) {
    const char *const texts[] = {options->size, options->block, options->grid, options->threads,
                                 options->shared};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        found |= texts[i] && strstr(texts[i], name);
    VEC_EACH (argument, &options->arguments)
        found |= strstr(argument->value, name) != NULL;
    return found;
}

const Slot *direct_free_scalar(const Run *run, const char *name) {
    const Stage *stage = run->chain->stages.items;
    VEC_EACH (slot, &stage->signature.slots) {
        if (slot->kind != SLOT_VALUE || slot->variable || !string_is(slot->name, name))
            continue;
        SampleType type = slot->format.type;
        bool is_free = (type == SAMPLE_F32 || type == SAMPLE_F64) &&
                       slot->size == sample_size(type) &&
                       !atoms_have(&stage->signature.steers, slot->atom) &&
                       !is_mentioned(&stage->options, name);
        VEC_EACH (r, &run->stages->plan.resources)
            is_free &= !atoms_have(&r->slot->use.depends, slot->atom);
        return is_free ? slot : NULL;
    }
    return NULL;
}
