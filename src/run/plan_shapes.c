// Outputs that are not the domain's shape, as far as names and addresses tell before any number is
// known: transposes, and one value for each row, column or block.
#include "run/planner.h"

static bool term_steps_rows(const Planner *p, const Term *term) {
    return (term_has_size(p, term, MEANS_WIDTH) || term_has_size(p, term, MEANS_PITCH)) &&
           !term_has_size(p, term, MEANS_HEIGHT);
}

static bool term_has_any_size(const Planner *p, const Term *term) {
    for (SizeKind kind = MEANS_WIDTH; kind <= MEANS_CHANNELS; kind++)
        if (term_has_size(p, term, kind) || term_divides_size(p, term, kind))
            return true;
    return false;
}

bool addresses_are_flat(const Planner *p, const Polys *addresses) {
    VEC_EACH (address, addresses)
        EACH_TERM (term, address)
            if (term->atoms[0] >= ATOM_OPAQUE || term_has_any_size(p, term))
                return false;
    return addresses->count > 0;
}

bool addresses_walk_columns(const Planner *p, const Polys *addresses) {
    bool steps_rows = false;
    VEC_EACH (address, addresses) {
        EACH_TERM (term, address) {
            if ((term_has(term, ATOM_BLOCK) && term_steps_rows(p, term)) ||
                term_has(term, ATOM_GRID_DIM))
                return false;
            steps_rows |= !term_varies(term) && term_steps_rows(p, term) && term->coefficient > 0 &&
                          poly_has(address, ATOM_BLOCK);
        }
    }
    return steps_rows && planner_dimensions(p) == 1;
}

// Whether the axis is held below the input's side of that kind, and below no other size.
static bool is_bounded_by(const Planner *p, size_t axis, SizeKind kind) {
    bool found = false;
    VEC_EACH (bound, &p->signature->axes[axis].bounds) {
        EACH_TERM (term, bound) {
            const Binding *size = binding_of_atom(p, term->atoms[0]);
            if (!term_has_any_size(p, term))
                continue;
            if (!size || size->size.kind != kind || term_degree(term) > 1 ||
                size->size.side == SIDE_OUTPUT || (size->size.owner && !size->size.owner->use.read))
                return false;
            found = true;
        }
    }
    return found;
}

// The one axis whose blocks move along the resource's rows; else -1.
static int column_axis(const Planner *p, const Resource *r) {
    AtomSet across = r->slot->use.across;
    for (size_t i = 0; r->kind == SLOT_POINTER && i < address_count(r->slot); i++)
        EACH_TERM (term, address_at(r->slot, i))
            for (Atom atom = ATOM_BLOCK; atom < ATOM_BLOCK + 2; atom++)
                if (term_has(term, atom) && !term_has_any_size(p, term))
                    atoms_add(&across, atom);
    bool x = atoms_have(&across, ATOM_BLOCK), y = atoms_have(&across, ATOM_BLOCK + 1);
    return x == y ? -1 : y;
}

static bool columns_follow_height(const Planner *p, const Resource *r) {
    int axis = planner_dimensions(p) > 1 ? column_axis(p, r) : -1;
    if (axis < 0 || p->signature->axes[axis].bounds.count)
        return axis >= 0 && is_bounded_by(p, (size_t)axis, MEANS_HEIGHT);
    VEC_EACH (input, &p->plan->resources)
        if (axis == 1 && input->input && column_axis(p, input) == 0)
            return true;
    return false;
}

// out[i] is at i % height, i / height.
static bool index_splits_by_height(const Planner *p) {
    bool by_height = false;
    VEC_EACH (d, &p->signature->derived) {
        const Term *divisor = d->divisor.terms;
        if (d->kind > DERIVED_REMAINDER || d->divisor.count != 1 || !poly_varies(&d->dividend))
            continue;
        if (term_has_size(p, divisor, MEANS_WIDTH))
            return false;
        const Binding *size = binding_of_atom(p, divisor->atoms[0]);
        by_height |= size && size->size.kind == MEANS_HEIGHT && size->size.side != SIDE_OUTPUT &&
                     poly_coefficient(&d->dividend, ATOM_THREAD, 0) == 1;
    }
    VEC_EACH (input, &p->plan->resources)
        if (input->input && !addresses_are_flat(p, &input->slot->use.loads))
            return by_height && planner_dimensions(p) == 1;
    return false;
}

bool resource_is_transposed(const Planner *p, const Resource *r) {
    if (p->request->options->size || r->kind == SLOT_TEXTURE)
        return false;
    if (r->kind == SLOT_SURFACE)
        return columns_follow_height(p, r);
    bool by_height = false, by_pitch = false;
    VEC_EACH (address, &r->slot->use.stores) {
        EACH_TERM (term, address) {
            bool has_height = term_has_size(p, term, MEANS_HEIGHT),
                 has_width = term_has_size(p, term, MEANS_WIDTH);
            if (has_width && !has_height)
                return false;
            by_pitch |= term_has_size(p, term, MEANS_PITCH);
            by_height |= term_varies(term) && has_height && !has_width;
        }
    }
    if (by_pitch)
        return columns_follow_height(p, r);
    return by_height || (addresses_are_flat(p, &r->slot->use.stores) && index_splits_by_height(p));
}

// The only axis whose blocks move the stores; else -1.
static int lone_axis(const Resource *r) {
    int found = -1;
    for (int axis = 0; axis < 3; axis++) {
        if (!atoms_have(&r->slot->use.depends, ATOM_BLOCK + (Atom)axis))
            continue;
        if (found >= 0)
            return -1;
        found = axis;
    }
    return found;
}

// Whether each index along the axis has a row of the input.
static bool takes_rows(const Planner *p, const Resource *input, Atom axis) {
    VEC_EACH (address, &input->slot->use.loads)
        EACH_TERM (term, address)
            if (term_has(term, ATOM_BLOCK + axis) && term_steps_rows(p, term))
                return p->signature->axes[axis].bounds.count
                           ? is_bounded_by(p, axis, MEANS_HEIGHT)
                           : !poly_has_opaque(address) && term_has_size(p, term, MEANS_WIDTH);
    return false;
}

// Whether a loop runs as many times as there are rows.
static bool counts_to_height(const Planner *p) {
    for (size_t i = 0; i < p->signature->kernel.function->instructions.count; i++) {
        const Poly *difference = p->signature->steps[i].difference;
        if (difference && !poly_varies(difference))
            EACH_TERM (term, difference)
                if (term_has_size(p, term, MEANS_HEIGHT))
                    return true;
    }
    return false;
}

static Summary line_summary(const Planner *p, const Resource *input, int axis) {
    if (input->kind != SLOT_POINTER) {
        if (input->slot->use.geometry != GEOMETRY_2D)
            return SUMMARY_NONE;
        return is_bounded_by(p, (size_t)axis, MEANS_HEIGHT)  ? SUMMARY_ROW
               : is_bounded_by(p, (size_t)axis, MEANS_WIDTH) ? SUMMARY_COLUMN
                                                             : SUMMARY_NONE;
    }
    if (takes_rows(p, input, (Atom)axis))
        return SUMMARY_ROW;
    // A flat stencil reaches into the next row too, but has a thread for each pixel.
    bool loops = false;
    VEC_EACH (address, &input->slot->use.loads)
        EACH_TERM (term, address)
            loops |= term->atoms[0] >= ATOM_OPAQUE && term_steps_rows(p, term);
    bool by_column =
        p->signature->axes[axis].bounds.count
            ? is_bounded_by(p, (size_t)axis, MEANS_WIDTH) && (loops || planner_dimensions(p) > 1)
            : loops && addresses_walk_columns(p, &input->slot->use.loads) && counts_to_height(p);
    return by_column ? SUMMARY_COLUMN : SUMMARY_NONE;
}

// The input must tell how many blocks there are, since the output cannot.
static bool is_per_block(const Planner *p, const Resource *r, const Resource *input) {
    bool shares = false, tells = p->signature->axes[0].guarded;
    for (Atom thread = ATOM_THREAD; thread < ATOM_BLOCK; thread++) {
        if (atoms_have(&r->slot->use.depends, thread))
            return false;
        shares |= atoms_have(&input->slot->use.depends, thread);
    }
    VEC_EACH (address, &input->slot->use.loads)
        tells |= input->kind == SLOT_POINTER && poly_has(address, ATOM_BLOCK) &&
                 !poly_has_opaque(address);
    return shares && tells;
}

static Summary summary_of(const Planner *p, const Resource *r) {
    int axis = lone_axis(r);
    Summary summary = SUMMARY_NONE;
    VEC_EACH (input, &p->plan->resources) {
        if (!input->input || !input->is_image || summary)
            continue;
        summary = is_per_block(p, r, input) ? SUMMARY_BLOCK
                  : axis >= 0               ? line_summary(p, input, axis)
                                            : SUMMARY_NONE;
    }
    return summary;
}

void plan_summaries(Planner *p) {
    VEC_EACH (binding, &p->bindings) {
        Resource *r = binding->resource;
        if (!r || r->kind != SLOT_POINTER || !r->is_image || r->input ||
            p->request->options->size || !addresses_are_flat(p, &r->slot->use.stores))
            continue;
        binding->summary = summary_of(p, r);
        r->is_image = !binding->summary;
    }
}
