// Which slots are resources, which way their data goes, and which input each one gets.
#include "plan/planner.h"

static Property first_property(const Binding *binding, Property from, Property to) {
    for (Property property = from; property <= to; property++)
        if (stated(binding, property))
            return property;
    return PROPERTY_COUNT;
}

// A lone number takes an earlier stage's as a value, which arithmetic may go on with.
static bool has_file(const Binding *binding) {
    const char *value = stated(binding, PROPERTY_VALUE);
    const Slot *slot = binding->slot;
    bool is_number =
        slot->kind == SLOT_VALUE && !stated(binding, PROPERTY_KIND) &&
        (!slot->variable || (slot->size <= 8 && slot->count * slot->format.channels <= 1));
    return value && ((value[0] == '@' && !value[reference_length(value)] && !is_number) ||
                     argument_is_file(&(Argument){.value = value}));
}

static bool choose_kind(Planner *p, Binding *binding, SlotKind *kind) {
    const Slot *slot = binding->slot;
    int asked = -1;
    *kind = slot->kind == SLOT_UNKNOWN ? SLOT_VALUE : slot->kind;
    if (!binding_choose(p, binding, PROPERTY_KIND, "pointer texture surface", &asked))
        return false;
    if (asked < 0 && slot->kind == SLOT_UNKNOWN && !stated(binding, PROPERTY_TYPE))
        return BINDING_FAIL(p, binding,
                            "could be anything, since a binary shows only sizes" REMEDY
                            "%s%s (i32, f32 and so on) with %s",
                            slot->size == 8
                                ? arena_printf(p->arena, "add %s, or ",
                                               binding_setting_to(p, binding, PROPERTY_KIND,
                                                                  "pointer|texture|surface"))
                                : "add ",
                            binding_setting_to(p, binding, PROPERTY_TYPE, "TYPE"),
                            binding_setting_to(p, binding, PROPERTY_VALUE, "NUMBER"));
    if (asked < 0)
        return true;
    *kind = SLOT_POINTER + (SlotKind)asked;
    if (slot->size != 8)
        return REFUSE(p, binding, PROPERTY_KIND, "cannot be a %s, which takes 8 bytes",
                      slot_kind_name(*kind));
    if (*kind != slot->kind && (slot->use.read || slot->use.written || slot_is_reference(slot)))
        return REFUSE(p, binding, PROPERTY_KIND,
                      "is %s, so it cannot be given a %s: the handles look alike, but are not "
                      "interchangeable",
                      slot->kind == SLOT_POINTER ? "used as an address"
                                                 : slot_describe_use(p->arena, p->signature, slot),
                      slot_kind_name(*kind));
    return true;
}

static bool check_properties(Planner *p, const Binding *binding, SlotKind kind, bool is_resource) {
    Property stray = PROPERTY_COUNT;
    if (!is_resource)
        stray = stated(binding, PROPERTY_ROLE)
                    ? PROPERTY_ROLE
                    : first_property(binding, PROPERTY_MEMORY, PROPERTY_NEXT);
    else if (kind != SLOT_VALUE && stated(binding, PROPERTY_TYPE))
        stray = PROPERTY_TYPE;
    else if (kind != SLOT_TEXTURE)
        stray = first_property(binding, PROPERTY_FILTER, PROPERTY_READ);
    if (stray != PROPERTY_COUNT)
        return REFUSE(p, binding, stray, "is a %s, which has no '%s'",
                      kind == SLOT_VALUE ? "number" : slot_kind_name(kind), property_names[stray]);
    if (!is_resource && has_file(binding))
        return BINDING_FAIL(p, binding, "is a number, so it cannot take a file" REMEDY "give %s",
                            binding_setting_to(p, binding, PROPERTY_VALUE, "NUMBER"));
    return !binding->slot->use.conflicting ||
           BINDING_FAIL(p, binding,
                        "is used in ways that no one binding can serve: with different "
                        "dimensions or result types, or as both "
                        "texture and surface" REMEDY "give each use a parameter of its own");
}

// An image is indexed by where a thread is or by the image's sizes; a table by data or constants.
static bool is_indexed_as_image(const Planner *p, const Slot *slot) {
    if (p->signature->is_binary || (slot->use.geometry && slot->use.geometry != GEOMETRY_1D))
        return true;
    // Bins for each row or block are a table too.
    bool counts = slot->use.atomic && atoms_have(&slot->use.depends, ATOM_DATA);
    for (Atom axis = 0; axis < 3 && !counts; axis++)
        if (atoms_have(&slot->use.depends, ATOM_BLOCK + axis) ||
            (atoms_have(&slot->use.depends, ATOM_THREAD + axis) && !p->signature->axes[0].block))
            return true;
    VEC_EACH (binding, &p->bindings)
        if (binding->size.kind && atoms_have(&slot->use.depends, binding->slot->atom))
            return true;
    return false;
}

static bool choose_role(Planner *p, Binding *binding, Resource *r) {
    const Use *use = &binding->slot->use;
    bool is_loaded =
        use->atomic ? r->is_image && use->loads.count && p->request->input_count : use->read;
    int role = !use->written ? ROLE_IN : is_loaded ? ROLE_INOUT : ROLE_OUT;
    if (!binding_choose(p, binding, PROPERTY_ROLE, "in out inout scratch", &role))
        return false;
    r->role = (Role)role;
    if (!claim(p, binding, PROPERTY_ROLE, FROM_USE, "%s",
               slot_describe_use(p->arena, p->signature, binding->slot)))
        return r->kind != SLOT_TEXTURE || role == ROLE_IN || role == ROLE_SCRATCH ||
               REFUSE(p, binding, PROPERTY_ROLE, "is a texture, which a kernel can only read");
    return use->read || use->written || r->kind == SLOT_TEXTURE || r->kind == SLOT_VALUE ||
           stated(binding, PROPERTY_VALUE) || stated(binding, PROPERTY_FILL) ||
           ASK(p, binding, PROPERTY_ROLE, "in, out, inout or scratch",
               "is not seen to be read or written");
}

static bool add_resource(Planner *p, Binding *binding) {
    const Slot *slot = binding->slot;
    SlotKind kind;
    if (!choose_kind(p, binding, &kind))
        return false;
    bool asked_for = first_property(binding, PROPERTY_VALUE, PROPERTY_RANGE) != PROPERTY_COUNT;
    bool is_resource = kind != SLOT_VALUE || slot->variable;
    // A pointer that the kernel only tests can be left null.
    bool is_null = kind == SLOT_POINTER && string_is(stated(binding, PROPERTY_VALUE), "null");
    if (!check_properties(p, binding, kind, is_resource))
        return false;
    if (!is_resource || is_null || !(slot->use.reached || asked_for)) {
        if (is_resource)
            claim(p, binding, PROPERTY_VALUE, FROM_USE, "not used");
        return true;
    }
    Resource *r = binding->resource = &p->plan->resources.items[p->plan->resources.count++];
    *r = (Resource){.slot = slot,
                    .kind = kind,
                    .range = RANGE_UNIT,
                    .role_was_asked_for = stated(binding, PROPERTY_ROLE),
                    .size_was_asked_for = stated(binding, PROPERTY_SIZE),
                    .next = stated(binding, PROPERTY_NEXT)};
    r->is_image = kind != SLOT_VALUE &&
                  (is_indexed_as_image(p, slot) || (has_file(binding) && !slot->use.reached));
    for (size_t i = 0; has_file(binding) && i < p->request->input_count; i++) {
        const Input *input = &p->request->inputs[i];
        if (!input->is_positional &&
            string_is(input->key ? input->key : input->label, stated(binding, PROPERTY_VALUE)))
            r->input = input;
    }
    if (has_file(binding) && !r->input)
        return BINDING_FAIL(p, binding,
                            "is a buffer, and %s is one number" REMEDY "leave out the index",
                            stated(binding, PROPERTY_VALUE));
    return choose_role(p, binding, r);
}

static bool wants_input(const Planner *p, const Resource *r) {
    const Binding *binding = binding_of(p, r->slot);
    return r->kind != SLOT_VALUE && !r->input && !stated(binding, PROPERTY_VALUE) &&
           !stated(binding, PROPERTY_FILL) && (r->role == ROLE_IN || r->role == ROLE_INOUT);
}

// When images are too few to go round, those that are only read come first, and tables last.
static int claim_of(const Resource *r) {
    return !r->is_image ? 2 : r->role == ROLE_INOUT;
}

typedef VEC(const Input *) Offers;

static void offers_drop(Offers *offers, size_t index) {
    for (offers->count--; index < offers->count; index++)
        offers->items[index] = offers->items[index + 1];
}

// A table goes to a table, wherever it stands; what is wanted elsewhere may be left out.
static void narrow_offers(Planner *p, Offers *offers) {
    size_t wanted = 0;
    VEC_EACH (r, &p->plan->resources) {
        for (size_t i = 0; i < offers->count && !r->is_image && wants_input(p, r); i++)
            if (offers->items[i]->is_table) {
                r->input = offers->items[i];
                offers_drop(offers, i);
            }
        wanted += wants_input(p, r);
    }
    for (int tables = 1; tables >= 0; tables--)
        for (size_t i = offers->count; i-- && offers->count > wanted;)
            if (offers->items[i]->is_optional && offers->items[i]->is_table == tables)
                offers_drop(offers, i);
}

// Gives the number of inputs that are left over, and the first of those.
static size_t assign_positional(Planner *p, const Input **spare) {
    Offers offers = {0};
    for (size_t i = 0; i < p->request->input_count; i++)
        if (p->request->inputs[i].is_positional)
            VEC_ADD(p->arena, &offers, &p->request->inputs[i]);
    narrow_offers(p, &offers);
    size_t quota[3] = {0}, left = offers.count, next = 0;
    for (int claim = 0; claim < 3; claim++)
        VEC_EACH (r, &p->plan->resources)
            if (left && wants_input(p, r) && claim_of(r) == claim)
                quota[claim]++, left--;
    VEC_EACH (r, &p->plan->resources) {
        if (!wants_input(p, r) || !quota[claim_of(r)] || next == offers.count)
            continue;
        quota[claim_of(r)]--;
        r->input = offers.items[next++];
    }
    *spare = next < offers.count ? offers.items[next] : NULL;
    return left;
}

static bool settle_unfilled(Planner *p, Resource *r, size_t given) {
    Binding *binding = binding_of(p, r->slot);
    bool other_input = false;
    VEC_EACH (other, &p->plan->resources)
        other_input |= other->input != NULL;
    if (r->role == ROLE_INOUT && !stated(binding, PROPERTY_ROLE) && other_input) {
        r->role = ROLE_OUT;
        claim(p, binding, PROPERTY_ROLE, FROM_USE,
              "read and written; no image was left for it, so it starts as zeroes");
        notes_add(
            &p->notes, NOTE_NOTICE,
            "'%s' is read as well as written, and starts as zeroes since no image was left for it",
            r->slot->name);
        return true;
    }
    if (!r->is_image)
        return BINDING_FAIL(p, binding,
                            "is read as a table, and has no contents" REMEDY "add %s or %s",
                            binding_setting_to(p, binding, PROPERTY_VALUE, "1,2,1"),
                            binding_setting_to(p, binding, PROPERTY_VALUE, "FILE.npy"));
    return BINDING_FAIL(
        p, binding, "is read, and has no image" REMEDY "name %s input image, or add %s%s",
        given ? "one more" : "an", binding_setting_to(p, binding, PROPERTY_VALUE, "FILE"),
        r->role == ROLE_INOUT ? arena_printf(p->arena, "; to start it from zeroes, add %s",
                                             binding_setting_to(p, binding, PROPERTY_ROLE, "out"))
                              : "");
}

static bool fail_spare_image(Planner *p, size_t taken, size_t given, const Input *spare) {
    const char *remedy = arena_printf(
        p->arena,
        "an output goes after %s, and a size alone after %s; 'ptxrun inspect' shows what is read",
        SETTING("output"), SETTING("size"));
    const Resource *only = NULL;
    size_t outputs = 0;
    VEC_EACH (r, &p->plan->resources)
        if (r->is_image && r->role == ROLE_OUT)
            only = outputs++ ? NULL : r;
    if (only && given == taken + 1)
        remedy = arena_printf(
            p->arena, "to draw over the last image, add %s; %s",
            binding_setting_to(p, binding_of(p, only->slot), PROPERTY_ROLE, "inout"), remedy);
    const char *plain = remedy;
    if (spare->handoff)
        remedy = arena_printf(
            p->arena, "to keep an output from being passed on, give the kernel before it %s",
            SETTING_TO("arg", "NAME.role=scratch"));
    VEC_EACH (slot, &p->signature->slots)
        if (!taken && remedy == plain && slot->named && slot->parameter >= 0 &&
            slot->kind != SLOT_VALUE && !slot->use.reached && !p->signature->is_binary)
            remedy = arena_printf(p->arena,
                                  "no output depends on '%s', so the compiler has dropped its "
                                  "reads: look for a weight such as 1 / 3, which is 0, or a sum "
                                  "that was never set. If that is meant, %s",
                                  slot->name, plain);
        else if (p->signature->is_binary && slot_is_reference(slot))
            remedy = arena_printf(p->arena,
                                  "bind a binary's reference with %s; 'ptxrun inspect' lists them",
                                  SETTING_TO("arg", "NAME.role=in"));
    return PLAN_FAIL(
        p, "kernel '%s' reads %zu image%s, and is given %zu%s" REMEDY "%s",
        p->signature->kernel.name.name, taken, plural(taken), given,
        spare->handoff ? arena_printf(p->arena, "; nothing takes %s", spare->label) : "", remedy);
}

static int rank_of(const Resource *r) {
    return 2 * r->is_image + !r->input->is_resized;
}

const Resource *planner_first_input(const Planner *p) {
    const Resource *first = NULL;
    VEC_EACH (r, &p->plan->resources)
        if (r->input && !r->is_aside && (r->is_image || r->input->is_positional) &&
            (!first || (rank_of(r) == rank_of(first) ? r->input < first->input
                                                     : rank_of(r) > rank_of(first))))
            first = r;
    return first;
}

bool plan_roles(Planner *p) {
    plan_confirm_sizes(p);
    VEC_EACH (binding, &p->bindings)
        if (!add_resource(p, binding))
            return false;
    const Input *first_spare;
    size_t spare = assign_positional(p, &first_spare), given = spare;
    VEC_EACH (r, &p->plan->resources)
        given += r->input && r->input->is_positional;
    if (first_spare)
        return fail_spare_image(p, given - spare, given, first_spare);
    VEC_EACH (r, &p->plan->resources)
        if (wants_input(p, r) && !settle_unfilled(p, r, given))
            return false;
    plan_tables(p);
    plan_settle_rivals(p);
    plan_summaries(p);
    return true;
}
