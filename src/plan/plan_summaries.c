// Outputs with one value for each row, column or block of an input. They are no images, so they
// must be known before any format is.
#include "plan/planner.h"

static bool term_steps_rows(const Planner *p, const Term *term) {
    return (term_has_size(p, term, MEANS_WIDTH) || term_has_size(p, term, MEANS_PITCH)) &&
           !term_has_size(p, term, MEANS_HEIGHT);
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
    return steps_rows && p->dimensions == 1;
}

// The input's side that alone bounds the axis, as the summary that has a value for each such line.
static Summary line_by_bound(const Planner *p, size_t axis) {
    Summary line = SUMMARY_NONE;
    VEC_EACH (b, &p->bindings) {
        if (!b->size.kind || !b->slot->indexing.bounds[axis])
            continue;
        if (line || b->size.kind > MEANS_HEIGHT || b->size.side == SIDE_OUTPUT ||
            (b->size.owner && !b->size.owner->use.read))
            return SUMMARY_NONE;
        line = b->size.kind == MEANS_HEIGHT ? SUMMARY_ROW : SUMMARY_COLUMN;
    }
    return line;
}

static Summary line_summary(const Planner *p, const Resource *input, size_t axis) {
    Summary bounded = line_by_bound(p, axis);
    if (input->kind != SLOT_POINTER)
        return input->slot->use.geometry == GEOMETRY_2D ? bounded : SUMMARY_NONE;
    bool is_open = !p->signature->axes[axis].bounds.count, loops = false, to_height = false;
    VEC_EACH (address, &input->slot->use.loads) {
        EACH_TERM (term, address) {
            if (term_has(term, ATOM_BLOCK + (Atom)axis) && term_steps_rows(p, term) &&
                (is_open ? !poly_has_opaque(address) && term_has_size(p, term, MEANS_WIDTH)
                         : bounded == SUMMARY_ROW))
                return SUMMARY_ROW;
            // A flat stencil reaches into the next row too, but has a thread for each pixel.
            loops |= term->atoms[0] >= ATOM_OPAQUE && term_steps_rows(p, term);
        }
    }
    VEC_EACH (b, &p->bindings)
        to_height |= b->size.kind == MEANS_HEIGHT && b->slot->indexing.ends_loop;
    bool by_column = is_open
                         ? loops && to_height && addresses_walk_columns(p, &input->slot->use.loads)
                         : bounded == SUMMARY_COLUMN && (loops || p->dimensions > 1);
    return by_column ? SUMMARY_COLUMN : SUMMARY_NONE;
}

static Summary summary_of(const Planner *p, const Resource *r, const Resource *input) {
    size_t axes = 0, axis = 0;
    // The input must tell how many blocks there are, since the output cannot.
    bool by_thread = false, shares = false, tells = p->signature->axes[0].guarded;
    for (Atom i = 0; i < 3; i++) {
        by_thread |= atoms_have(&r->slot->use.depends, ATOM_THREAD + i);
        shares |= atoms_have(&input->slot->use.depends, ATOM_THREAD + i);
        if (atoms_have(&r->slot->use.depends, ATOM_BLOCK + i))
            axes++, axis = i;
    }
    VEC_EACH (address, &input->slot->use.loads)
        tells |= input->kind == SLOT_POINTER && poly_has(address, ATOM_BLOCK) &&
                 !poly_has_opaque(address);
    return !by_thread && shares && tells ? SUMMARY_BLOCK
           : axes == 1                   ? line_summary(p, input, axis)
                                         : SUMMARY_NONE;
}

void plan_summaries(Planner *p) {
    VEC_EACH (r, &p->plan->resources) {
        Summary *summary = &binding_of(p, r->slot)->summary;
        if (r->kind != SLOT_POINTER || !r->is_image || r->input || p->request->options->size ||
            !pattern_is_flat(&r->slot->use.stores))
            continue;
        VEC_EACH (input, &p->plan->resources)
            if (input->input && input->is_image && !input->is_aside && !*summary)
                *summary = summary_of(p, r, input);
        r->is_image = !*summary;
    }
}
