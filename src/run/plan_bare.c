// Bare PTX has no names: a lone integer is taken for the count, and two for the width and height,
// unless the bounds and addresses say otherwise.
#include "run/planner.h"

typedef struct {
    Binding *binding;
    bool bounds[2];   // it alone limits x, or y
    bool steps_index; // it multiplies a thread's index in an address
    bool steps;       // or a loop's counter
} Integer;

static Integer read_integer(const Planner *p, Binding *binding) {
    Integer n = {.binding = binding};
    for (size_t axis = 0; axis < 2; axis++)
        VEC_EACH (bound, &p->signature->axes[axis].bounds)
            n.bounds[axis] |= planner_share(p, bound, binding->atom, 0) < 0;
    VEC_EACH (bound, &p->signature->flat_bounds)
        if (planner_share(p, bound, binding->atom, 0) < 0)
            n.bounds[0] = n.bounds[1] = true;
    // An output's rows may be a transpose's, so they count only where there is no input.
    bool reads = false;
    VEC_EACH (slot, &p->signature->slots)
        reads |= slot->kind != SLOT_VALUE && slot->use.read;
    VEC_EACH (slot, &p->signature->slots) {
        bool counts =
            slot->kind == SLOT_POINTER && (slot->use.read || !reads || planner_dimensions(p) == 1);
        for (size_t i = 0; counts && i < address_count(slot); i++) {
            Poly slope = poly_slope(address_at(slot, i), binding->atom);
            n.steps |= poly_varies(&slope) || poly_has_opaque(&slope);
            n.steps_index |= poly_has(&slope, ATOM_BLOCK) || poly_has(&slope, ATOM_BLOCK + 1);
        }
    }
    return n;
}

static void assume(const Integer *a, SizeKind first, const Integer *b, SizeKind second) {
    a->binding->size.kind = first;
    b->binding->size.kind = second;
}

static bool bounds_any(const Integer *n) {
    return n->bounds[0] || n->bounds[1];
}

static void guess_pair_1d(const Integer *a, const Integer *b) {
    if (bounds_any(a) == bounds_any(b)) {
        bool swapped = b->steps && !a->steps;
        assume(swapped ? b : a, MEANS_WIDTH, swapped ? a : b, MEANS_HEIGHT);
        return;
    }
    const Integer *limit = bounds_any(a) ? a : b, *other = limit == a ? b : a;
    // A thread for each column; or for each row, but (rows, cols) looks just like (n, channels).
    if (limit->steps || (limit == a && !other->steps && !other->binding->slot->use.reached))
        assume(limit, limit->steps ? MEANS_WIDTH : MEANS_COUNT, other, MEANS_HEIGHT);
    else if (other->steps_index && limit == b)
        assume(other, MEANS_WIDTH, limit, MEANS_HEIGHT);
    else if (!other->steps_index)
        assume(limit, MEANS_COUNT, other, MEANS_NOTHING);
}

static void guess_pair_2d(const Integer *a, const Integer *b) {
    bool a_both = a->bounds[0] && a->bounds[1], b_both = b->bounds[0] && b->bounds[1];
    if (a_both != b_both && !bounds_any(a_both ? b : a)) {
        assume(a_both ? a : b, MEANS_COUNT, a_both ? b : a, MEANS_NOTHING);
        return;
    }
    // What counts rows is the width, whichever axis it limits.
    bool swapped = a->steps != b->steps
                       ? b->steps
                       : (b->bounds[0] && !a->bounds[0]) || (a->bounds[1] && !b->bounds[1]);
    assume(swapped ? b : a, MEANS_WIDTH, swapped ? a : b, MEANS_HEIGHT);
}

static bool is_channel_count(const Binding *binding) {
    return binding->given[PROPERTY_VALUE] && string_in(binding->given[PROPERTY_VALUE], "1 2 3 4");
}

void plan_bare_sizes(Planner *p) {
    Integer integers[3];
    size_t count = 0;
    bool flat = planner_dimensions(p) == 1, rows_given = false;
    VEC_EACH (binding, &p->bindings) {
        const Slot *slot = binding->slot;
        if (slot->named || slot->kind != SLOT_VALUE || slot->variable || slot->count != 1 ||
            slot->size < 2 || sample_is_float(slot->format.type))
            continue;
        if (binding->given[PROPERTY_VALUE] || binding->given[PROPERTY_TYPE])
            rows_given |= read_integer(p, binding).steps_index && !is_channel_count(binding);
        else if (count < 3)
            integers[count++] = read_integer(p, binding);
    }
    if (count == 1 && !(flat && (integers->steps_index || rows_given)))
        integers->binding->size.kind = MEANS_COUNT;
    else if (count == 2 && flat)
        guess_pair_1d(&integers[0], &integers[1]);
    else if (count == 2)
        guess_pair_2d(&integers[0], &integers[1]);
}
