// A table that an earlier stage hands on is no measure of a picture. Only a kernel that works along
// the table itself, as a scan does, gets its extent for a domain.
#include "plan/planner.h"

static bool is_table(const Resource *r) {
    return r->input && r->input->is_table;
}

static bool indexes(const Binding *binding) {
    const Indexing *use = &binding->slot->indexing;
    bool found = use->bounds_flat || use->strides || use->ends_loop;
    for (size_t axis = 0; axis < 3; axis++)
        found |= use->bounds[axis] || use->guards[axis];
    return found;
}

static bool is_read_in_place(const Resource *table) {
    bool moves = table->kind != SLOT_POINTER;
    EACH_ADDRESS (address, table->slot)
        moves |= poly_varies(address) || poly_has_opaque(address);
    return !moves;
}

// With no picture among its inputs.
static bool draws_picture(const Planner *p) {
    bool has_output = false, has_rows = false, is_walked = false, is_consulted = true,
         has_sides = false;
    VEC_EACH (r, &p->plan->resources) {
        has_output |= r->is_image && !r->input;
        if (!is_table(r))
            continue;
        has_rows |= r->is_image && r->input->image.extent.height > 1;
        is_walked |= r->is_image;
        is_consulted &= r->kind == SLOT_VALUE || is_read_in_place(r);
    }
    VEC_EACH (binding, &p->bindings)
        has_sides |= indexes(binding) && (binding->size.kind == MEANS_HEIGHT ||
                                          (binding->size.kind == MEANS_PIXELS && !is_walked));
    return has_output && !has_rows && (p->dimensions > 1 || has_sides || is_consulted);
}

void plan_tables(Planner *p) {
    bool has_table = false, has_picture = false;
    VEC_EACH (r, &p->plan->resources) {
        has_table |= is_table(r);
        has_picture |= r->input && r->is_image && !is_table(r);
    }
    p->plan->works_on_table =
        has_table && !has_picture && !(p->request->picture.width && draws_picture(p));
    VEC_EACH (r, &p->plan->resources)
        r->is_aside = is_table(r) && !p->plan->works_on_table;
}

bool size_is_pictures(const Planner *p, const Binding *binding) {
    return p->plan->works_on_table && p->request->picture.width && binding &&
           !binding->size.owner && !indexes(binding);
}
