// Which numbers are sizes. A name only proposes: the kernel's use of the number must confirm it,
// and no other number may have a better claim to be the same size.
#include "plan/planner.h"

typedef enum { EVIDENCE_NONE, EVIDENCE_LOOSE, EVIDENCE_FIRM } Evidence;

bool term_has_size(const Planner *p, const Term *term, SizeKind kind) {
    AtomSet slots = {0};
    term_add_slots(p->signature, term, &slots);
    VEC_EACH (binding, &p->bindings)
        if (binding->size.kind == kind && atoms_have(&slots, binding->slot->atom))
            return true;
    return false;
}

const Binding *planner_size(const Planner *p, SizeKind kind) {
    VEC_EACH (binding, &p->bindings)
        if (binding->size.kind == kind)
            return binding;
    return NULL;
}

bool term_is_area(const Planner *p, const Term *term) {
    return term_has_size(p, term, MEANS_HEIGHT) &&
           (term_has_size(p, term, MEANS_WIDTH) || term_has_size(p, term, MEANS_PITCH));
}

// The height that goes with a width, or the other way round.
static const Binding *partner_of(const Planner *p, const Binding *side) {
    VEC_EACH (other, &p->bindings)
        if (other->size.kind == MEANS_WIDTH + MEANS_HEIGHT - side->size.kind &&
            string_is(other->size.family, side->size.family))
            return other;
    return NULL;
}

// As in p[c * n + i], or p[i] beside p[n + i] and p[2 * n + i].
static bool counts_planes(const Planner *p, const Binding *count) {
    VEC_EACH (slot, &p->signature->slots) {
        int64_t seen = 0;
        EACH_ADDRESS (address, slot) {
            int64_t own = poly_coefficient(address, count->slot->atom, 0);
            if (own && seen && own != seen)
                return true;
            seen = own ? own : seen;
        }
    }
    return count->slot->indexing.strides && !count->slot->indexing.strides_index &&
           !count->slot->indexing.bounds[0];
}

bool planner_has_volume(const Planner *p) {
    uint32_t sides[3];
    const char *size = p->request->options->size;
    bool found =
        size &&
        expression_triple(p->arena->budget, size, NULL, DIVIDE_DOWN, sides, NULL, &(Error){0}) &&
        sides[2] > 1;
    for (size_t i = 0; i < p->request->input_count; i++)
        found |= p->request->inputs[i].image.extent.depth > 1 && !p->request->inputs[i].is_table;
    return found;
}

static bool has_planes(const Planner *p) {
    bool found = p->dimensions == 3 || planner_has_volume(p);
    VEC_EACH (slot, &p->signature->slots) {
        found |= slot->use.geometry > GEOMETRY_2D;
        EACH_ADDRESS (address, slot)
            EACH_TERM (term, address)
                found |= term_moves(term) && term_is_area(p, term);
    }
    return found;
}

static Evidence evidence_of_count(const Planner *p, const Binding *binding) {
    const Indexing *use = &binding->slot->indexing;
    bool is_flat = p->dimensions < 2 || !p->signature->axes[1].block;
    // One that guards both axes is the side of a square.
    if (use->bounds_flat || (use->guards[0] && (is_flat || use->guards[1])) ||
        counts_planes(p, binding))
        return EVIDENCE_FIRM;
    bool is_bound = use->guards[0] || (use->bounds[0] && use->bounds[1]);
    bool counts_rounds = use->ends_loop && !p->signature->axes[0].block;
    return is_bound || (is_flat && (use->meets_index || counts_rounds)) ? EVIDENCE_LOOSE
                                                                        : EVIDENCE_NONE;
}

static Evidence evidence_for(const Planner *p, const Binding *binding) {
    const Indexing *use = &binding->slot->indexing;
    bool guards = use->guards[0] || use->guards[1] || use->guards[2] || use->bounds_flat;
    switch (binding->size.kind) {
    case MEANS_NOTHING: return EVIDENCE_NONE;
    case MEANS_WIDTH:
    case MEANS_HEIGHT:
        return guards || use->strides_index ? EVIDENCE_FIRM
               : use->strides || use->meets_index || (use->ends_loop && binding->size.is_plain)
                   ? EVIDENCE_LOOSE
                   : EVIDENCE_NONE;
    case MEANS_DEPTH:
        return guards && (use->bounds[2] || p->dimensions == 1)        ? EVIDENCE_FIRM
               : has_planes(p) && (use->meets_index || use->ends_loop) ? EVIDENCE_LOOSE
                                                                       : EVIDENCE_NONE;
    case MEANS_PITCH: return EVIDENCE_FIRM; // its value comes from the address, or from nowhere
    case MEANS_CHANNELS: {
        bool is_shown = use->strides || guards;
        VEC_EACH (d, &p->signature->derived)
            is_shown |= poly_has(&d->divisor, binding->slot->atom);
        bool counts = (use->ends_loop || use->bounds[2]) && has_planes(p);
        return is_shown || counts ? EVIDENCE_FIRM : EVIDENCE_NONE;
    }
    default: return evidence_of_count(p, binding);
    }
}

// PTX with no names: whether an integer counts an input's rows. An output's may be a transpose's.
static bool strides_rows(const Planner *p, const Binding *number) {
    bool reads = false, strides = false, divides = false;
    VEC_EACH (slot, &p->signature->slots)
        reads |= slot->kind != SLOT_VALUE && slot->use.read;
    VEC_EACH (d, &p->signature->derived)
        divides |= poly_has(&d->dividend, ATOM_THREAD) && poly_has(&d->divisor, number->slot->atom);
    VEC_EACH (slot, &p->signature->slots)
        strides |=
            (divides && p->dimensions == 1 && pattern_is_flat(&slot->use.loads)) ||
            ((slot->use.read || !reads) && pattern_steps_by(p->signature, slot, number->slot));
    return strides;
}

static bool bounds_axis(const Binding *number, size_t axis) {
    return number->slot->indexing.bounds[axis] || number->slot->indexing.bounds_flat;
}

// What strides rows is the width, whichever axis it bounds.
static void propose_pair(const Planner *p, Binding *a, Binding *b) {
    bool is_flat = p->dimensions == 1, a_strides = strides_rows(p, a),
         b_strides = strides_rows(p, b);
    bool a_bounds = bounds_axis(a, 0) || bounds_axis(a, 1),
         b_bounds = bounds_axis(b, 0) || bounds_axis(b, 1);
    Binding *limit = a_bounds == b_bounds ? NULL : a_bounds ? a : b, *other = limit == a ? b : a;
    bool swapped = a_strides != b_strides
                       ? b_strides
                       : !is_flat && ((bounds_axis(b, 0) && !bounds_axis(a, 0)) ||
                                      (bounds_axis(a, 1) && !bounds_axis(b, 1)));
    // With a thread for each row, (rows, cols) looks just like (n, channels).
    if (is_flat && limit == a && !a_strides && b->slot->indexing.strides_index)
        return;
    if (limit && (is_flat ? !strides_rows(p, limit) && !other->slot->indexing.strides_index
                          : bounds_axis(limit, 0) && bounds_axis(limit, 1))) {
        limit->size.kind = MEANS_COUNT;
        return;
    }
    a->size.kind = swapped ? MEANS_HEIGHT : MEANS_WIDTH;
    b->size.kind = swapped ? MEANS_WIDTH : MEANS_HEIGHT;
}

// With no names, a lone integer is proposed as the count, and two as the sides.
static void propose_unnamed(Planner *p) {
    Binding *open[3];
    size_t count = 0;
    bool has_rows = false;
    VEC_EACH (binding, &p->bindings) {
        const Slot *slot = binding->slot;
        const char *value = stated(binding, PROPERTY_VALUE);
        if (slot->named || slot->kind != SLOT_VALUE || slot->variable || slot->count != 1 ||
            slot->size < 2 || sample_is_float(slot->format.type))
            continue;
        has_rows |= slot->indexing.strides_index && !(value && string_in(value, "1 2 3 4"));
        if (!value && !stated(binding, PROPERTY_TYPE) && count < COUNT_OF(open))
            open[count++] = binding;
    }
    if (count == 1 && !(p->dimensions == 1 && has_rows))
        open[0]->size.kind = MEANS_COUNT;
    else if (count == 2)
        propose_pair(p, open[0], open[1]);
}

// All are judged before any is denied, since each is evidence about the others.
static void deny(Planner *p) {
    VEC_EACH (binding, &p->bindings)
        if (binding->size_is_denied)
            binding->size.kind = MEANS_NOTHING;
}

// In x < w * cols or x < w * n, one is a factor: the one that strides no rows by itself.
static bool is_factor(const Planner *p, const Binding *binding) {
    const Binding *width = binding->size.kind == MEANS_HEIGHT ? partner_of(p, binding) : binding;
    bool is_count = size_is_count(binding->size.kind), multiplies = false, strides = false;
    if (!width || binding->size.names_image || (!is_count && width->size.kind != MEANS_WIDTH))
        return false;
    VEC_EACH (other, &p->bindings) {
        if (other == width || other->size.kind != MEANS_WIDTH)
            continue;
        VEC_EACH (bound, &p->signature->axes[0].bounds)
            EACH_TERM (term, bound)
                multiplies |=
                    term_has(term, width->slot->atom) && term_has(term, other->slot->atom);
        VEC_EACH (slot, &p->signature->slots)
            strides |= pattern_steps_by(p->signature, slot, width->slot) &&
                       !pattern_steps_by(p->signature, slot, other->slot);
    }
    return multiplies && (is_count || !(strides || width->size.is_plain));
}

void plan_confirm_sizes(Planner *p) {
    propose_unnamed(p);
    // The depth of a flat image is its channels.
    VEC_EACH (b, &p->bindings)
        if (b->size.kind == MEANS_DEPTH && string_ends(b->slot->name, "depth") &&
            p->dimensions < 3 && !planner_has_volume(p))
            b->size.kind = b->slot->indexing.ends_loop ? MEANS_CHANNELS : MEANS_NOTHING;
    VEC_EACH (binding, &p->bindings) {
        const Binding *partner = partner_of(p, binding);
        binding->size_is_unconfirmed =
            binding->slot->use.reached && !evidence_for(p, binding) &&
            !(partner && (evidence_for(p, partner) || (partner->slot->indexing.ends_loop &&
                                                       binding->slot->indexing.ends_loop)));
        binding->size_is_denied =
            (binding->size_is_unconfirmed && !binding->size.is_plain) || is_factor(p, binding);
    }
    deny(p);
}

bool resource_is_on_side(const Resource *r, Side side) {
    return r->is_image && !r->is_aside &&
           (side == SIDE_EITHER || (side == SIDE_INPUT ? r->role == ROLE_IN || r->role == ROLE_INOUT
                                                       : resource_is_output(r)));
}

// A side with no owner in its name belongs to the image whose rows it counts, an output first.
static const Resource *subject_of_width(const Planner *p, const Binding *width) {
    const Resource *input = NULL;
    bool enlarges = false;
    VEC_EACH (r, &p->plan->resources) {
        uint64_t stride =
            r->is_image && !r->is_aside ? pattern_stride(p->signature, r->slot, width->slot) : 0;
        // An output whose rows are several widths apart is an enlargement of the input.
        bool is_larger = !r->input && r->format.type && stride > format_size(r->format);
        enlarges |= is_larger;
        if (stride && resource_is_output(r) && !is_larger)
            return r->input &&
                           (!p->request->options->size || r->extent.width != p->plan->domain.width)
                       ? r
                       : NULL;
        input = input || !stride || !r->input ? input : r;
    }
    // Beside dst_width, a plain width that guards nothing is the input's.
    VEC_EACH (other, &p->bindings)
        enlarges |= other->size.kind == MEANS_WIDTH && other->size.side == SIDE_OUTPUT &&
                    evidence_for(p, width) < EVIDENCE_FIRM;
    return input || !enlarges ? input : planner_first_input(p);
}

const Resource *size_subject(const Planner *p, const Binding *binding) {
    const SizeName *size = &binding->size;
    if (size->owner && binding_of(p, size->owner)->resource)
        return binding_of(p, size->owner)->resource;
    const Binding *width = size->kind == MEANS_HEIGHT ? partner_of(p, binding) : NULL;
    VEC_EACH (other, &p->bindings)
        if (!width && size->kind != MEANS_WIDTH && size->kind <= MEANS_DEPTH &&
            other->size.kind == MEANS_WIDTH && other->size.side == size->side && !other->size.owner)
            width = other;
    width = width ? width : binding;
    if (size->side == SIDE_EITHER && size->kind <= MEANS_DEPTH)
        return subject_of_width(p, width);
    const Resource *first = NULL;
    VEC_EACH (r, &p->plan->resources) {
        if (resource_is_on_side(r, size->side) &&
            pattern_stride(p->signature, r->slot, width->slot))
            return r;
        first = first || !resource_is_on_side(r, size->side) ? first : r;
    }
    return first;
}

// An image that is changed in place is as good as the domain.
static const Resource *contested(const Planner *p, const Binding *binding) {
    const Resource *r = size_subject(p, binding);
    return r && r->role == ROLE_INOUT && !binding->size.names_image ? NULL : r;
}

// Any size that guards the launch is a count's rival: it tells how far the index goes.
static bool is_outdone(const Planner *p, const Binding *binding) {
    SizeKind kind = binding->size.kind;
    VEC_EACH (other, &p->bindings) {
        const Indexing *use = &other->slot->indexing;
        bool is_rival = size_is_count(kind) ? use->guards[0] || use->bounds_flat
                                            : other->size.kind == kind &&
                                                  contested(p, other) == contested(p, binding);
        // A crop's stated width leaves the rows to the other.
        is_rival &= !(stated(other, PROPERTY_VALUE) && !size_is_count(kind) &&
                      binding->slot->indexing.strides);
        if (is_rival && evidence_for(p, other) > evidence_for(p, binding))
            return true;
    }
    return false;
}

void plan_settle_rivals(Planner *p) {
    VEC_EACH (binding, &p->bindings)
        binding->size_is_denied = binding->size.kind && binding->slot->use.reached &&
                                  !binding->size.names_image && is_outdone(p, binding);
    deny(p);
}
