// Bounds checks. An axis is guarded if a thread far out along it can reach no store: comparisons
// with its index are decided as they would be for that thread, and the branches are followed.
#include "analysis/tracer.h"

enum { MAX_BOUNDS = 32 };

// The sign that the difference takes far out along the axis; 0 if that does not decide it.
static int far_sign(const Poly *difference, Atom axis) {
    int sign = 0;
    if (!difference || poly_has_opaque(difference))
        return 0;
    EACH_TERM (term, difference) {
        for (Atom other = 0; other < 3; other++)
            if (other != axis && term_has(term, ATOM_BLOCK + other))
                return 0;
        if (term_has(term, ATOM_BLOCK + axis))
            sign = term->coefficient > 0 ? 1 : -1;
    }
    return sign;
}

// What a comparison bounds the axis by, or false.
static bool read_bound(const Tracer *t, size_t at, Atom index, Poly *bound) {
    const PtxInstruction *instruction = &t->kernel->instructions.items[at];
    int sign = far_sign(t->effects[at].difference, index);
    if (!sign)
        return false;
    // x <= n is x < n + 1.
    Poly start = poly_constant(
        comparison_truth(instruction, 0) == comparison_truth(instruction, sign) ? 0 : -1);
    return poly_add_scaled(&start, t->effects[at].difference, sign, bound);
}

// Whether a thread that is past `bound` is past `other` too.
static bool implies(const Poly *bound, const Poly *other) {
    Poly gap;
    if (!poly_add_scaled(other, bound, -1, &gap))
        return false;
    EACH_TERM (term, &gap)
        if (term->coefficient < 0 || term->atoms[0] >= ATOM_SLOT)
            return false;
    return true;
}

static void find_flat_bounds(Tracer *t) {
    Polys *bounds = &t->signature->flat_bounds;
    for (size_t i = 0; i < t->kernel->instructions.count; i++) {
        const Poly *difference = t->effects[i].difference;
        Poly bound;
        if (!difference || poly_has_opaque(difference) || !poly_has(difference, ATOM_BLOCK) ||
            !poly_has(difference, ATOM_BLOCK + 1) || bounds->count == MAX_BOUNDS)
            continue;
        int sign = poly_slope(difference, ATOM_BLOCK).terms[0].coefficient > 0 ? 1 : -1;
        if (poly_add_scaled(&(Poly){0}, difference, sign, &bound))
            VEC_ADD(t->arena, bounds, bound);
    }
}

// Whether each thread along the axis has a place of its own, unlike bins[tid] or sums[blockIdx.x].
static bool is_by_position(const Tracer *t, const AtomSet *depends, Atom index) {
    bool by_thread = !t->signature->axes[index].thread;
    for (Atom i = 0; i < 3; i++)
        by_thread |= atoms_have(depends, ATOM_THREAD + i);
    return by_thread && atoms_have(depends, ATOM_BLOCK + index);
}

// In a histogram or a reduction, threads past the bound still help to write the block's result.
// That does no harm if the bound keeps them from reading.
static bool is_harmless(const Tracer *t, Atom index) {
    bool stores = false, loads = false, loads_spared = false;
    for (size_t i = 0; i < t->kernel->instructions.count; i++) {
        const Effect *effect = &t->effects[i];
        bool reads_own = is_by_position(t, &effect->loads_by, index),
             reached = effect->is_on_path && effect->runs != NO;
        loads_spared |= reads_own && !reached;
        if (!reached)
            continue;
        if (effect->prints || is_by_position(t, &effect->stores_by, index) ||
            atoms_have(&effect->stores_by, ATOM_DATA))
            return false;
        stores |= effect->stores;
        loads |= reads_own;
    }
    return !stores || (loads_spared && !loads);
}

// Whether threads just past `bound` do no harm; with NULL, those past every bound.
static bool is_guard(Tracer *t, Atom index, const Poly *bound) {
    for (size_t i = 0; i < t->kernel->instructions.count; i++) {
        Poly own;
        bool is_past = read_bound(t, i, index, &own) && (!bound || implies(bound, &own));
        t->effects[i].compared = is_past
                                     ? comparison_truth(&t->kernel->instructions.items[i],
                                                        far_sign(t->effects[i].difference, index))
                                     : MAYBE;
    }
    return tracer_follow_path(t) && is_harmless(t, index);
}

void tracer_find_guards(Tracer *t) {
    size_t count = t->kernel->instructions.count;
    for (Atom index = 0; index < 3; index++) {
        Axis *axis = &t->signature->axes[index];
        Poly bound;
        for (size_t i = 0; i < count && axis->bounds.count < MAX_BOUNDS; i++)
            if (read_bound(t, i, index, &bound))
                VEC_ADD(t->arena, &axis->bounds, bound);
        axis->guarded = axis->bounds.count && is_guard(t, index, NULL);
        for (size_t i = 0; axis->guarded && i < axis->bounds.count; i++)
            if (axis->bounds.count == 1 || is_guard(t, index, &axis->bounds.items[i]))
                axis->guards |= 1U << i;
    }
    find_flat_bounds(t);
}
