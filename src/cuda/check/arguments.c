// Looks a launch's pointers and handles up in the ledger.
#include "base/checked.h"
#include "cuda/check/launch.h"

#include <string.h>

bool slot_contents(const Launching *launching, const Slot *slot, Bytes *contents) {
    Bytes home = launching->parameters;
    if (slot->variable) {
        uint64_t address = module_symbol(launching->kernel->module, slot->variable->name);
        const Allocation *variable = allocation_at(address);
        if (slot->variable->space != SPACE_CONST ||
            (address && (!variable || variable->constants_are_lost)))
            return false;
        home = variable ? text_bytes(&variable->constants) : (Bytes){0};
    }
    size_t start = MIN(slot->offset, home.size);
    *contents = (Bytes){start ? home.data + start : home.data, MIN(slot->size, home.size - start)};
    return true;
}

static uint64_t word_at(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static void resolve_pointer(Arena *arena, UsedArgument *argument) {
    Allocation *memory = argument->memory = allocation_at(argument->value);
    const char *problem = memory ? NULL : device_pointer_problem(arena, argument->value);
    if (problem)
        argument->problem = problem_printf(arena, "pointer", "%s is %s", argument->name, problem);
    if (memory)
        argument->offset = (int64_t)(argument->value - memory->entry.start);
}

static void resolve_view(Arena *arena, UsedArgument *argument) {
    const Slot *slot = argument->slot;
    EntryKind kind = slot_is_reference(slot)      ? ENTRY_REFERENCE
                     : slot->kind == SLOT_TEXTURE ? ENTRY_TEXTURE
                                                  : ENTRY_SURFACE;
    const TrackedView *view = argument->view = ledger_find_live(kind, argument->value);
    if (view || kind == ENTRY_REFERENCE) {
        argument->problem =
            view_problem(arena, argument->name, slot, view, &argument->problem_is_sure);
        Allocation *memory = view ? view_memory(view) : NULL;
        argument->memory = memory && !memory->entry.freed.call ? memory : NULL;
        argument->offset = argument->memory ? (int64_t)(view->memory - memory->entry.start) : 0;
        return;
    }
    const char *problem = handle_problem(arena, kind, argument->value);
    if (!problem && !argument->value)
        problem = arena_printf(arena,
                               "0, where %s is needed" REMEDY
                               "create it before the launch, and check that the call succeeded",
                               entry_noun(kind));
    if (problem)
        argument->problem = problem_printf(arena, "handle", "%s is %s", argument->name, problem);
}

// A pointer that is only compared or stored may stand for an end, or be used by a later kernel.
static void note_passed_on(Launching *launching, Bytes contents) {
    for (size_t at = 0; at + sizeof(uint64_t) <= contents.size; at += sizeof(uint64_t)) {
        uint64_t word = word_at(contents.data + at);
        if (allocation_at(word) || allocation_at(word - 1))
            launching->is_untraceable = launching->kernel->traits.hides_pointers = true;
        if (ledger_find_live(ENTRY_TEXTURE, word) && contents.size > sizeof word)
            launching->kernel->traits.hides_pointers = true;
    }
}

// A word at a time, since every launch pays for it.
static void add_to_shape(Launching *launching, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const uint8_t *)bytes + at, MIN(sizeof word, size - at));
        word = (launching->shape ^ word) * 0x9e3779b97f4a7c15U + 1;
        launching->shape = word ^ word >> 32;
    }
}

static void resolve(Launching *launching, const Slot *slot) {
    Arena *arena = &launching->arena;
    const Use *use = &slot->use;
    uint64_t value;
    Bytes contents = {0};
    if (slot_is_reference(slot)) {
        value = module_symbol(launching->kernel->module, slot->variable->name);
    } else if (!slot_contents(launching, slot, &contents)) {
        launching->is_untraceable |= use->read || slot->kind != SLOT_VALUE;
        return;
    } else if (slot->kind == SLOT_VALUE || !(use->read || use->written) ||
               contents.size != sizeof value) {
        add_to_shape(launching, contents.data, contents.size);
        if (slot->kind == SLOT_VALUE || slot->kind == SLOT_POINTER)
            note_passed_on(launching, contents);
        return;
    } else {
        value = word_at(contents.data);
    }
    UsedArgument argument = {slot, .value = value, .problem_is_sure = true};
    argument.name =
        launching->kernel->slot_names.items[slot - launching->kernel->signature->slots.items];
    (slot->kind == SLOT_POINTER ? resolve_pointer : resolve_view)(arena, &argument);
    Allocation *memory = argument.memory;
    if (memory && slot->named && memory->home != HOME_VARIABLE)
        string_copy(memory->name, sizeof memory->name, slot->name);
    size_t facts[] = {(size_t)argument.offset, memory ? memory->size : 0, !argument.problem.text};
    add_to_shape(launching, facts, sizeof facts);
    VEC_ADD(arena, &launching->arguments, argument);
}

void arguments_resolve(Launching *launching) {
    add_to_shape(launching, launching->grid, sizeof launching->grid);
    add_to_shape(launching, launching->block, sizeof launching->block);
    add_to_shape(launching, &launching->shared, sizeof launching->shared);
    VEC_EACH (slot, &launching->kernel->signature->slots)
        if (slot->use.reached)
            resolve(launching, slot);
}

static size_t element_of(const UsedArgument *argument) {
    const Slot *slot = argument->slot;
    return argument->view              ? format_size(argument->view->format)
           : format_size(slot->format) ? format_size(slot->format)
           : argument->reach.is_placed && argument->reach.element ? argument->reach.element
                                                                  : format_size(slot->use.accessed);
}

// A texture may be read anywhere.
static ByteRange fetch_range(const UsedArgument *argument) {
    const TrackedView *view = argument->view;
    const Reach *reach = &argument->reach;
    size_t texel = format_size(view->format),
           end = view->kind == VIEW_ARRAY ? argument->memory->size
                 : view->kind == VIEW_PITCHED
                     ? (view->extent.height - 1) * view->pitch + view->extent.width * texel
                 : reach->is_placed && reach->high[0] >= 0
                     ? MIN(view->size, ((size_t)reach->high[0] + 1) * texel)
                     : 0;
    return (ByteRange){0, (int64_t)end, end ? reach->touched : NULL, reach->touched};
}

// A kernel that takes a pitched allocation as one run of pixels ends where they would.
static size_t stride_of(const UsedArgument *argument, size_t end) {
    const Allocation *memory = argument->memory;
    if (argument->view && argument->view->kind == VIEW_PITCHED)
        return argument->view->pitch;
    if (!argument->view && argument->reach.stride > 0)
        return (size_t)argument->reach.stride;
    return end == allocation_payload(memory) ? memory->row : 0;
}

static bool is_written_too(const Launching *launching, const UsedArgument *argument) {
    VEC_EACH (other, &launching->arguments)
        if (other != argument && other->memory == argument->memory && other->slot->use.written)
            return true;
    return false;
}

static uint64_t first_output(const Launching *launching) {
    VEC_EACH (argument, &launching->arguments)
        if (argument->memory && argument->slot->use.written && !argument->slot->use.read)
            return argument->memory->entry.start;
    return 0;
}

KernelAccess argument_access(const Launching *launching, const UsedArgument *argument,
                             bool writes) {
    const Use *use = &argument->slot->use;
    const Reach *reach = &argument->reach;
    ByteRange range = argument->slot->kind == SLOT_TEXTURE ? fetch_range(argument)
                      : !reach->is_placed                  ? (ByteRange){0}
                      : writes                             ? reach->stores
                                                           : reach->loads;
    bool is_aliased = is_written_too(launching, argument);
    KernelAccess access = {launching->kernel->record,
                           .is_traced = reach->touched,
                           .element = element_of(argument),
                           .pixel = (size_t)reach->step,
                           .output = first_output(launching),
                           .is_both = (use->read && use->written) || is_aliased,
                           .needs_contents = use->read && !reach->stores_first && !is_aliased,
                           .shape = launching->shape,
                           .gap = is_aliased || writes != use->written ? (Gap){0} : reach->gap};
    if (range_exists(range) && argument->offset + range.high > 0) {
        access.start = (size_t)MAX(argument->offset + range.low, 0);
        access.end = (size_t)(argument->offset + range.high);
    }
    access.stride = stride_of(argument, access.end);
    return access;
}

void arguments_follow(const Launching *launching) {
    if (launching->kernel->traits.hides_pointers || launching->kernel->traits.hides_handles)
        contents_lose_track(false);
    for (int writes = 0; writes < 2; writes++) {
        VEC_EACH (argument, &launching->arguments) {
            const Use *use = &argument->slot->use;
            if (!argument->memory || !(writes ? use->written : use->read))
                continue;
            KernelAccess access = argument_access(launching, argument, writes);
            (writes ? contents_kernel_writes : contents_kernel_reads)(argument->memory, &access);
            argument->memory->constants_are_lost |= writes;
        }
    }
}
