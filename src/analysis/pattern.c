#include "analysis/pattern.h"

#include "base/checked.h"

#include <math.h>

enum { MAX_NESTING = 3 };

const Poly *pattern_next(const Slot *slot, const Poly *address) {
    const Polys *stores = &slot->use.stores, *loads = &slot->use.loads;
    if (!address && stores->count)
        return stores->items;
    if (!address || (stores->count && address == &stores->items[stores->count - 1]))
        return loads->count ? loads->items : NULL;
    return loads->count && address == &loads->items[loads->count - 1] ? NULL : address + 1;
}

size_t pattern_dimensions(const Signature *signature) {
    size_t count = 0;
    for (size_t i = 0; i < 3; i++)
        count += signature->axes[i].thread || signature->axes[i].block;
    return count;
}

void term_add_slots(const Signature *signature, const Term *term, AtomSet *slots) {
    for (size_t i = 0; i < term_degree(term); i++) {
        Atom atom = term->atoms[i];
        if (atom_is_slot(atom))
            atoms_add(slots, atom);
        else if (atom >= ATOM_QUOTIENT && atom < ATOM_OPAQUE)
            atoms_merge(slots, &signature->derived.items[atom - ATOM_QUOTIENT].slots);
    }
}

// y * (pitch / 4) and y * pitch / 4 both have a quarter of their term's coefficient.
static long double stride_within(const Signature *signature, const Term *term, Atom atom,
                                 bool is_multiplied, int nesting) {
    long double size = fabsl((long double)term->coefficient);
    int64_t divisor;
    is_multiplied |= term_degree(term) > 1;
    if (term_has(term, atom))
        return is_multiplied ? size : 0;
    VEC_EACH (d, &signature->derived) {
        if (!nesting || d->kind != DERIVED_QUOTIENT || !atoms_have(&d->slots, atom) ||
            !term_has(term, d->atom) || !poly_is_constant(&d->divisor, &divisor) || divisor < 1)
            continue;
        EACH_TERM (inner, &d->dividend) {
            long double stride = stride_within(signature, inner, atom, is_multiplied, nesting - 1);
            if (stride > 0)
                return size * stride * d->factor / divisor;
        }
    }
    return 0;
}

static uint64_t whole_bytes(long double stride) {
    return stride > 0 && stride < 0x1p62L ? (uint64_t)(stride + 1e-6L) : 0;
}

uint64_t term_stride(const Signature *signature, const Term *term, Atom atom) {
    return whole_bytes(stride_within(signature, term, atom, false, MAX_NESTING));
}

uint64_t pattern_stride(const Signature *signature, const Slot *resource, const Slot *number) {
    uint64_t stride = 0;
    if (resource->kind != SLOT_POINTER || !atoms_have(&resource->use.depends, number->atom))
        return 0;
    bool is_divided = false;
    VEC_EACH (d, &signature->derived)
        is_divided |= d->kind == DERIVED_QUOTIENT && atoms_have(&d->slots, number->atom);
    EACH_ADDRESS (address, resource)
        EACH_TERM (term, address)
            if (term_has(term, number->atom) || (term->atoms[0] >= ATOM_QUOTIENT && is_divided))
                stride = gcd_u64(stride, term_stride(signature, term, number->atom));
    return stride;
}

uint64_t pattern_row_step(const Signature *signature, const Slot *resource, const Slot *length) {
    uint64_t step = pattern_stride(signature, resource, length);
    EACH_ADDRESS (address, resource)
        EACH_TERM (term, address)
            if (step > 1 && term_degree(term) == 1)
                step = gcd_u64(step, whole_bytes(stride_within(signature, term, length->atom, true,
                                                               MAX_NESTING)));
    return step;
}

bool pattern_steps_by(const Signature *signature, const Slot *resource, const Slot *number) {
    EACH_ADDRESS (address, resource) {
        EACH_TERM (term, address) {
            size_t numbers = 0;
            for (size_t i = 0; i < term_degree(term); i++)
                numbers += term->atoms[i] >= ATOM_SLOT && term->atoms[i] < ATOM_OPAQUE;
            // i % w * h is compiled as i * h - i / w * w * h.
            bool undoes_division = numbers > 1 && term->atoms[0] & ATOM_VARIES;
            if (resource->kind == SLOT_POINTER && term_moves(term) && !undoes_division &&
                term_stride(signature, term, number->atom))
                return true;
        }
    }
    return false;
}

bool pattern_is_flat(const Polys *addresses) {
    VEC_EACH (address, addresses)
        EACH_TERM (term, address)
            if (term->atoms[0] >= ATOM_QUOTIENT ||
                (term->atoms[0] >= ATOM_SLOT && term_degree(term) > 1))
                return false;
    return addresses->count > 0;
}

bool pattern_starts_flat(const Slot *resource) {
    const Polys *all = resource->use.stores.count ? &resource->use.stores : &resource->use.loads;
    return pattern_is_flat(&(Polys){all->items, MIN(all->count, 1), 0});
}

int pattern_column_axis(const Slot *resource) {
    AtomSet across = resource->use.across;
    EACH_ADDRESS (address, resource)
        EACH_TERM (term, address)
            for (Atom atom = ATOM_BLOCK; atom < ATOM_BLOCK + 2; atom++)
                if (resource->kind == SLOT_POINTER && term_has(term, atom) &&
                    term->atoms[0] < ATOM_GRID_DIM)
                    atoms_add(&across, atom);
    bool x = atoms_have(&across, ATOM_BLOCK), y = atoms_have(&across, ATOM_BLOCK + 1);
    return x == y ? -1 : y;
}

// The slots that push a bound further out. `chosen` has a bit for each bound that counts.
static AtomSet slots_limiting(const Signature *signature, const Polys *bounds, uint32_t chosen) {
    AtomSet slots = {0};
    for (size_t i = 0; i < bounds->count; i++)
        EACH_TERM (term, &bounds->items[i])
            if (chosen >> i & 1 && term->coefficient < 0 && !term_moves(term))
                term_add_slots(signature, term, &slots);
    return slots;
}

void pattern_gather(Signature *signature, const AtomSet *meet_index, const AtomSet *end_loops) {
    AtomSet striding = {0}, striding_index = {0};
    VEC_EACH (slot, &signature->slots) {
        EACH_ADDRESS (address, slot) {
            EACH_TERM (term, address) {
                if (term_degree(term) < 2 || slot->kind != SLOT_POINTER)
                    continue;
                term_add_slots(signature, term, &striding);
                for (Atom atom = ATOM_BLOCK; atom < ATOM_BLOCK_DIM; atom++)
                    if (term_has(term, atom))
                        term_add_slots(signature, term, &striding_index);
            }
        }
    }
    AtomSet bounding_flat = slots_limiting(signature, &signature->flat_bounds, UINT32_MAX);
    VEC_EACH (slot, &signature->slots)
        slot->indexing = (Indexing){.bounds_flat = atoms_have(&bounding_flat, slot->atom),
                                    .strides = atoms_have(&striding, slot->atom),
                                    .strides_index = atoms_have(&striding_index, slot->atom),
                                    .meets_index = atoms_have(meet_index, slot->atom),
                                    .ends_loop = atoms_have(end_loops, slot->atom)};
    for (size_t i = 0; i < 3; i++) {
        const Axis *axis = &signature->axes[i];
        AtomSet bounding = slots_limiting(signature, &axis->bounds, UINT32_MAX),
                guarding = slots_limiting(signature, &axis->bounds, axis->guards);
        VEC_EACH (slot, &signature->slots) {
            slot->indexing.bounds[i] = atoms_have(&bounding, slot->atom);
            slot->indexing.guards[i] = atoms_have(&guarding, slot->atom);
        }
    }
}
