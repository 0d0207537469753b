// Loads, stores, fetches and surface accesses: which slot each one reaches, and how.
#include "analysis/tracer.h"

#include "base/checked.h"

enum { MAX_ADDRESSES = 64, MAX_CELLS = 256 };

typedef struct {
    const PtxInstruction *instruction;
    Value address;
    size_t size; // of one element of a vector
    bool loads, stores;
} Access;

static const PtxOperand *operand_part(const PtxOperand *operand, size_t index) {
    return operand->kind == OPERAND_VECTOR && index < operand->count ? &operand->items[index]
                                                                     : operand;
}

static bool could_be_handle(const Slot *slot) {
    return slot->kind == SLOT_VALUE && slot->size == 8 && slot->count == 1 &&
           !sample_is_float(slot->format.type);
}

void tracer_claim_pointer(Tracer *t, const Value *address) {
    Slot *first = NULL;
    VEC_EACH (slot, &t->signature->slots) {
        if (slot->kind == SLOT_POINTER && atoms_have(&address->depends, slot->atom))
            return;
        if (!first && could_be_handle(slot) && poly_coefficient(&address->poly, slot->atom, 0) == 1)
            first = slot;
    }
    if (first) {
        first->kind = SLOT_POINTER;
        first->format = (Format){0};
    }
}

static void remember(Tracer *t, Polys *list, const Poly *poly) {
    VEC_EACH (known, list)
        if (poly_equal(known, poly))
            return;
    if (list->count < MAX_ADDRESSES)
        VEC_ADD(t->arena, list, *poly);
}

static Format moved_format(Tracer *t, const PtxInstruction *instruction, const PtxOperand *stored) {
    PtxType type = instruction->types[0];
    size_t size = ptx_type_size(type);
    bool is_float = ptx_type_is_float(type) ||
                    (stored && size >= 4 && tracer_read(t, operand_part(stored, 0)).is_float);
    return (Format){is_float ? sample_float(size) : sample_integer(size, false),
                    MIN(instruction->vector, 4)};
}

static void record(Tracer *t, Slot *slot, const Access *access, Format moved) {
    Use *use = &slot->use;
    use->reached = true;
    use->read |= access->loads;
    use->written |= access->stores;
    use->atomic |= access->loads && access->stores;
    use->keeps_least |= access->loads && access->stores && ptx_has(access->instruction, "min");
    atoms_merge(&use->depends, &access->address.depends);
    if (!use->texel_is_known &&
        (format_size(moved) > format_size(use->accessed) ||
         (format_size(moved) == format_size(use->accessed) && sample_is_float(moved.type))))
        use->accessed = moved;
    remember(t, access->stores ? &use->stores : &use->loads, &access->address.poly);
    t->effect->stores |= access->stores;
    atoms_merge(access->stores ? &t->effect->stores_by : &t->effect->loads_by,
                &access->address.depends);
}

static const PtxVariable *variable_in(const Tracer *t, const Poly *address) {
    EACH_TERM (term, address)
        if (term->coefficient == 1 && term_degree(term) == 1 && term->atoms[0] >= ATOM_VARIABLE &&
            term->atoms[0] - ATOM_VARIABLE < t->module->variables.count)
            return t->module->variables.items[term->atoms[0] - ATOM_VARIABLE];
    return NULL;
}

static Value data_value(Tracer *t) {
    AtomSet data = {0};
    atoms_add(&data, ATOM_DATA);
    return tracer_opaque(t, data);
}

static void cell_store(Tracer *t, Cells *cells, Cell fresh, bool exact) {
    fresh.offset = exact ? fresh.offset : INT64_MIN;
    VEC_EACH (cell, cells) {
        if (cell->offset != fresh.offset)
            continue;
        if (!exact || cell->block != fresh.block)
            fresh.value = tracer_join(t, &cell->value, &fresh.value);
        *cell = fresh;
        return;
    }
    if (cells->count < MAX_CELLS)
        VEC_ADD(&t->scratch, cells, fresh);
}

static Value cell_load(Tracer *t, const Cells *cells, int64_t offset, size_t size, bool exact) {
    AtomSet depends = {0};
    VEC_EACH (cell, cells) {
        if (exact && cell->offset == offset && cell->size == size)
            return cell->value;
        if (!exact || cell->offset == INT64_MIN ||
            (cell->offset < offset + (int64_t)size && offset < cell->offset + (int64_t)cell->size))
            atoms_merge(&depends, &cell->value.depends);
    }
    return tracer_opaque(t, depends);
}

static bool slot_lives_in(const Tracer *t, const Slot *slot, const PtxVariable *home) {
    return slot->parameter < 0 ? slot->variable == home
                               : t->kernel->parameters.items[slot->parameter] == home;
}

// An access to the kernel's own parameters or to a variable.
static Value access_slots(Tracer *t, const Access *access, const PtxVariable *home, int64_t offset,
                          bool exact) {
    Value value =
        home->space == SPACE_PARAM && exact ? tracer_opaque(t, (AtomSet){0}) : data_value(t);
    offset += (int64_t)home->offset;
    VEC_EACH (slot, &t->signature->slots) {
        int64_t start = (int64_t)slot->offset;
        bool overlaps =
            start < offset + (int64_t)access->size && offset < start + (int64_t)slot->size;
        if (!slot_lives_in(t, slot, home) || (exact && !overlaps))
            continue;
        slot->use.reached = true;
        if (slot->kind == SLOT_VALUE && slot->variable)
            record(t, slot, access, moved_format(t, access->instruction, NULL));
        if (slot->count != 1)
            continue;
        if (exact && start == offset && slot->size >= access->size)
            value = (Value){poly_atom(slot->atom), .is_float = sample_is_float(slot->format.type)};
        atoms_add(&value.depends, slot->atom);
    }
    return value;
}

// A tile's side is the distance to the next larger stride, or to the end of the array.
static void note_tile(Tracer *t, const PtxVariable *tile, const Value *address) {
    int64_t strides[4] = {0};
    for (Atom i = 0; i < 3; i++) {
        strides[i] = poly_coefficient(&address->poly, ATOM_THREAD + i, 0);
        t->signature->uses_tiles |= strides[i] != 0;
    }
    strides[3] = (int64_t)tile->size;
    for (size_t i = 0; i < 3; i++) {
        int64_t span = strides[3];
        for (size_t j = 0; j < 3; j++)
            span = strides[j] > strides[i] ? MIN(span, strides[j]) : span;
        Axis *axis = &t->signature->axes[i];
        uint32_t side = strides[i] > 0 ? (uint32_t)MIN(span / strides[i], UINT32_MAX) : 0;
        // Outside a loop, an array indexed by blockDim too holds some unknown multiple of the
        // block.
        if (side && t->walk && !poly_has_opaque(&address->poly) &&
            poly_coefficient(&address->poly, ATOM_BLOCK_DIM + (Atom)i, 0))
            side = 1;
        axis->tile = axis->tile && side ? MIN(axis->tile, side) : MAX(axis->tile, side);
    }
}

static void access_pointers(Tracer *t, const Access *access, const PtxOperand *stored) {
    tracer_claim_pointer(t, &access->address);
    VEC_EACH (slot, &t->signature->slots)
        if (slot->kind == SLOT_POINTER && atoms_have(&access->address.depends, slot->atom))
            record(t, slot, access, moved_format(t, access->instruction, stored));
}

static void access_memory(Tracer *t, const Access *access, const PtxOperand *result,
                          const PtxOperand *stored) {
    const PtxInstruction *instruction = access->instruction;
    const PtxVariable *home = variable_in(t, &access->address.poly);
    int64_t offset = poly_coefficient(&access->address.poly, 0, 0);
    bool exact = access->address.poly.count == 1U + (offset != 0);
    bool on_stack = home && ptx_is_in_frame(home);
    if (!home && instruction->space <= SPACE_GLOBAL)
        access_pointers(t, access, stored);
    if (home && home->space == SPACE_SHARED && home->size)
        note_tile(t, home, &access->address);
    for (size_t i = 0; i < instruction->vector; i++, offset += (int64_t)access->size) {
        Value value = data_value(t);
        if (on_stack && stored)
            cell_store(
                t, tracer_cells(t, home),
                (Cell){offset, access->size, t->block, tracer_read(t, operand_part(stored, i))},
                exact);
        else if (on_stack)
            value = cell_load(t, tracer_cells(t, home), offset, access->size, exact);
        else if (home)
            value = access_slots(t, access, home, offset, exact);
        value.is_float |= ptx_type_is_float(instruction->types[0]);
        if (result)
            tracer_write(t, instruction, operand_part(result, i), value);
    }
}

void tracer_access_memory(Tracer *t, const PtxInstruction *instruction) {
    const PtxOperand *operands = instruction->operands;
    bool copies = instruction->opcode == OP_cp,
         copies_out = copies && instruction->space == SPACE_GLOBAL,
         address_first = copies_out || ptx_does(instruction, NO_RESULT);
    if (instruction->operand_count < 2U + copies)
        return;
    Access access = {.instruction = instruction,
                     .address = tracer_read(t, &operands[!address_first]),
                     .size = ptx_type_size(instruction->types[0]),
                     .loads = !copies_out && ptx_does(instruction, LOADS),
                     .stores = copies_out || ptx_does(instruction, STORES)};
    if (copies)
        access_pointers(t, &access, NULL);
    else
        access_memory(t, &access, address_first ? NULL : operands,
                      address_first ? &operands[1] : NULL);
}

// The texel type is in the name of the inlined tex2D<T> or surf2Dwrite<T> that the line table
// gives.
static bool source_texel(const Tracer *t, const PtxInstruction *instruction, Format *texel,
                         bool *normalised) {
    for (const PtxLocation *at = instruction->location; at; at = at->inlined_at) {
        const char *name = ptx_inlined_name(t->module, at);
        if (name && demangle_texel(name, texel, normalised))
            return true;
    }
    return demangle_texel(t->frame->function->name, texel, normalised);
}

// With no source, a texel is as wide as the results that are used, and narrow if they are cut down.
static Format guess_texel(const Tracer *t, const PtxInstruction *instruction) {
    const PtxOperand *results = instruction->operands[0].kind == OPERAND_PAIR
                                    ? instruction->operands[0].items
                                    : instruction->operands;
    uint32_t channels = 1;
    bool narrowed = false;
    for (uint32_t i = 0; results->kind == OPERAND_VECTOR && i < results->count && i < 4; i++) {
        const Register *r = results->items[i].kind == OPERAND_REGISTER
                                ? &t->frame->registers[results->items[i].index]
                                : NULL;
        channels = r && r->readers ? i + 1 : channels;
        narrowed |= r && r->narrowed;
    }
    PtxType type = instruction->types[0];
    SampleType sample = sample_integer(narrowed || channels > 1 ? 1 : 4, ptx_type_is_signed(type));
    return (Format){ptx_type_is_float(type) ? SAMPLE_F32 : sample, channels == 3 ? 4 : channels};
}

static void record_image(Tracer *t, Slot *slot, const Access *access) {
    const PtxInstruction *instruction = access->instruction;
    bool is_texture = ptx_family(instruction) == FAMILY_TEXTURE, normalised = false;
    SlotKind kind = is_texture ? SLOT_TEXTURE : SLOT_SURFACE;
    Use *use = &slot->use;
    Geometry geometry = geometry_of(instruction);
    use->conflicting |=
        use->geometry && geometry && (use->geometry != geometry || slot->kind != kind);
    use->reached = true;
    slot->kind = kind;
    slot->format = (Format){0};
    if (!geometry)
        return;
    use->geometry = geometry;
    bool gathers = instruction->opcode == OP_tld4,
         reads_float = ptx_type_is_float(instruction->types[0]);
    Format texel, guess = is_texture
                              ? guess_texel(t, instruction)
                              : moved_format(t, instruction,
                                             access->stores ? &instruction->operands[1] : NULL);
    bool known = source_texel(t, instruction, &texel, &normalised);
    // NVRTC 11 fetches a normalised float into an integer register.
    reads_float |= known && is_texture && normalised;
    known = known && (is_texture ? reads_float == (normalised || sample_is_float(texel.type))
                                 : format_size(texel) == format_size(guess));
    if (gathers && !(known && slot_is_reference(slot))) {
        // Gathering from an object names the result's type, which has four of one channel.
        guess = (Format){known ? texel.type : guess.type, ptx_has(instruction, "r") ? 1 : 4};
        known = false;
    }
    if (known && (!use->texel_is_known || format_size(texel) > format_size(use->accessed)))
        use->accessed = texel;
    use->texel_is_known |= known;
    use->conflicting |= is_texture && use->read && use->reads_float != reads_float;
    use->reads_float |= is_texture && reads_float;
    use->fetched |= is_texture && instruction->types[1] == PTX_S32;
    use->gathered |= gathers;
    use->takes_level |= ptx_has(instruction, "level grad");
    record(t, slot, access, guess);
}

void tracer_access_image(Tracer *t, const PtxInstruction *instruction) {
    bool stores = ptx_does(instruction, STORES);
    const PtxOperand *where =
        instruction->operand_count >= 2 ? &instruction->operands[!stores] : NULL;
    if (!where || where->kind != OPERAND_ADDRESS)
        return;
    Value handle = tracer_read(t, where->items),
          everywhere = tracer_read(t, &where->items[where->count - 1]);
    bool layered = ptx_has(instruction, "a1d a2d acube");
    Access access = {.instruction = instruction,
                     .address =
                         tracer_read(t, operand_part(&where->items[where->count - 1], layered)),
                     .loads = ptx_does(instruction, LOADS),
                     .stores = stores};
    AtomSet across = access.address.depends;
    access.address.depends = everywhere.depends;
    VEC_EACH (slot, &t->signature->slots) {
        if (atoms_have(&handle.depends, slot->atom) &&
            (slot->kind == SLOT_TEXTURE || slot->kind == SLOT_SURFACE || could_be_handle(slot))) {
            record_image(t, slot, &access);
            atoms_merge(&slot->use.across, &across);
        }
    }
    Value texel = data_value(t);
    texel.is_float = ptx_type_is_float(instruction->types[0]);
    if (!stores)
        tracer_write(t, instruction, instruction->operands, texel);
}
