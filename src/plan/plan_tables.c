// A table that an earlier stage hands on is no measure of a picture. Only a kernel that works along
// the table itself, as a scan does, gets its extent for a domain.
#include "plan/planner.h"

static bool is_picture(const Resource *r) {
    return r->input && r->is_image && !r->input->is_table;
}

// State from an earlier stage also shows beside a picture: by having one row, or by being changed
// in place on the way to an output.
static bool is_table(const Planner *p, const Resource *r) {
    if (!r->input || !r->input->handoff || r->input->is_table)
        return r->input && r->input->is_table;
    bool has_output = false;
    VEC_EACH (other, &p->plan->resources)
        has_output |= other->is_image && other->role == ROLE_OUT;
    Extent own = r->input->image.extent;
    VEC_EACH (other, &p->plan->resources)
        if (is_picture(other) && other->role == ROLE_IN && other->input->image.extent.height > 1 &&
            (own.width == extent_count(own) || (has_output && r->role == ROLE_INOUT &&
                                                !extent_equal(own, other->input->image.extent))))
            return true;
    return false;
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
        if (!r->input || !is_table(p, r))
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
        has_table |= is_table(p, r);
        has_picture |= r->input && r->is_image && !is_table(p, r);
    }
    p->plan->works_on_table =
        has_table && !has_picture && !(p->request->picture.width && draws_picture(p));
    VEC_EACH (r, &p->plan->resources)
        r->is_aside = is_table(p, r) && !p->plan->works_on_table;
}

bool size_is_pictures(const Planner *p, const Binding *binding) {
    return p->plan->works_on_table && p->request->picture.width && binding &&
           !binding->size.owner && !indexes(binding);
}

static bool starts_as_zeroes(const Resource *r) {
    return !r->layout.will_be_filled && !r->inherited &&
           !(r->kind == SLOT_VALUE && r->slot->variable->is_initialised);
}

void plan_check_tables(Planner *p) {
    VEC_EACH (r, &p->plan->resources) {
        const Binding *binding = binding_of(p, r->slot);
        if (r->slot->use.keeps_least && starts_as_zeroes(r) && r->slot->use.stores.count <= 1)
            notes_add(&p->notes, NOTE_WARNING,
                      "'%s' takes an atomic minimum, and starts as zeroes, so nothing above 0 can "
                      "show; start it high, as with %s",
                      r->slot->name,
                      binding_setting_to(
                          p, binding, PROPERTY_FILL,
                          sample_spell(r->format.type, sample_highest(r->format.type)).text));
        SampleType given = is_table(p, r) ? r->input->image.format.type : SAMPLE_NONE;
        if (r->format.type == SAMPLE_F32 && (given == SAMPLE_I32 || given == SAMPLE_U32) &&
            extent_count(r->extent) <= 2 && !r->format_was_asked_for)
            notes_add(&p->notes, NOTE_NOTICE,
                      "%s holds integers, and '%s' gets their values as floats; if they are "
                      "floats' bits, declare it alike and use __int_as_float",
                      r->input->label, r->slot->name);
    }
}
