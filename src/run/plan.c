#include "run/planner.h"

#include "image/image_file.h"

#include <string.h>

void planner_fail(Planner *p, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *text = arena_vprintf(p->arena, format, args);
    va_end(args);
    const char *split = strrchr(text, REMEDY[0]);
    error_set(p->err, STATUS_USAGE, "%s: %.*s" REMEDY "%s", p->signature->program->name,
              (int)(split ? (size_t)(split - text) : strlen(text)), text, split ? split + 1 : "");
}

void binding_fail(Planner *p, const Binding *binding, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *text = arena_vprintf(p->arena, format, args);
    va_end(args);
    const Slot *slot = binding->slot;
    if (slot_is_reference(slot))
        planner_fail(p, "%s '%s' %s", slot_noun(slot), slot->name, text);
    else
        planner_fail(p, "%s '%s' (%s) %s", slot_noun(slot), slot->name, slot->spelling, text);
}

bool planner_blame(Planner *p, const char *option) {
    if (!string_starts(p->err->message, p->signature->program->name))
        error_prefix(p->err, arena_printf(p->arena, "%s: %s", p->signature->program->name, option));
    return false;
}

void binding_explain(Binding *binding, const char *format, ...) {
    va_list args;
    va_start(args, format);
    text_join(&binding->reasons, "; ", arena_vprintf(binding->reasons.arena, format, args));
    va_end(args);
}

void planner_explain(Planner *p, const char *subject, const char *choice, const char *reason) {
    VEC_ADD(p->arena, &p->plan->choices, (Choice){subject, choice, reason});
}

const char *planner_origin(Planner *p, const char *option, const char *value) {
    const char *defaults = p->signature->defaults;
    return value && defaults &&
                   strstr(arena_printf(p->arena, "%s ", defaults),
                          arena_printf(p->arena, "%s %s ", option, value))
               ? "the default in the kernel's comment"
               : "given";
}

Binding *binding_of(const Planner *p, const Slot *slot) {
    return &p->bindings.items[slot - p->signature->slots.items];
}

Binding *binding_of_atom(const Planner *p, Atom atom) {
    return atom >= ATOM_SLOT && atom - ATOM_SLOT < p->bindings.count
               ? &p->bindings.items[atom - ATOM_SLOT]
               : NULL;
}

bool term_has_size(const Planner *p, const Term *term, SizeKind kind) {
    for (size_t i = 0; i < term_degree(term); i++) {
        const Binding *binding = binding_of_atom(p, term->atoms[i]);
        if (binding && binding->size.kind == kind)
            return true;
    }
    return false;
}

size_t planner_dimensions(const Planner *p) {
    size_t count = 0;
    for (size_t i = 0; i < 3; i++)
        count += p->signature->axes[i].thread || p->signature->axes[i].block;
    return count;
}

const char *role_name(Role role) {
    static const char *const names[] = {"in", "out", "inout", "scratch"};
    return names[role];
}

bool resource_is_output(const Resource *resource) {
    return resource->kind != SLOT_VALUE &&
           (resource->role == ROLE_OUT || resource->role == ROLE_INOUT);
}

bool argument_is_file(const Argument *argument) {
    return path_is_image(argument->value) || string_is(argument->value, "-");
}

const Resource *plan_find_resource(const Plan *plan, const char *name) {
    for (int as_member = 0; as_member < 2; as_member++)
        VEC_EACH (resource, &plan->resources)
            if (slot_answers_to(resource->slot, name, as_member))
                return resource;
    return NULL;
}

static const char *describe_resource(Planner *p, const Resource *r) {
    static const char *const addresses[] = {"clamp", "wrap", "mirror", "border"};
    Text text = {.arena = p->arena};
    text_printf(&text, "%s, %s%s, %s %s%s", role_name(r->role),
                r->kind == SLOT_VALUE ? "variable" : slot_kind_name(r->kind),
                slot_is_reference(r->slot)                           ? " reference"
                : r->kind == SLOT_TEXTURE || r->kind == SLOT_SURFACE ? " object"
                                                                     : "",
                extent_name(r->extent).text, format_name(r->format).text,
                r->planar ? " planar" : "");
    if (r->kind != SLOT_VALUE)
        text_printf(&text, ", %s memory", memory_kind_name(r->layout.kind));
    if (r->kind == SLOT_TEXTURE && r->layout.kind != MEMORY_LINEAR)
        text_printf(&text, ", %s, %s%s", r->sampler.filter == FILTER_LINEAR ? "linear" : "point",
                    addresses[r->sampler.address], r->sampler.normalized ? ", normalized" : "");
    if (r->sampler.read_float)
        text_puts(&text, ", read as floats");
    if (r->input)
        text_printf(&text, ", from %s", r->input->label);
    return text_string(&text);
}

static void explain_bindings(Planner *p) {
    VEC_EACH (binding, &p->bindings) {
        const Slot *slot = binding->slot;
        const char *choice = binding->given[PROPERTY_VALUE];
        if (binding->has_number)
            choice = arena_strdup(
                p->arena,
                sample_spell(slot->format.type ? slot->format.type : SAMPLE_F64, binding->number)
                    .text);
        else if (binding->resource)
            choice = describe_resource(p, binding->resource);
        if (!choice && slot->variable && !slot->use.reached)
            continue;
        planner_explain(p, slot->name, choice ? choice : "0", text_string(&binding->reasons));
    }
}

// The launch can still resize an output, but is explained after it.
static void explain_bindings_at(Planner *p, size_t at) {
    const Plan before = *p->plan;
    p->plan->choices = (Plan){0}.choices;
    for (size_t i = 0; i <= before.choices.count; i++) {
        if (i == at)
            explain_bindings(p);
        if (i < before.choices.count)
            VEC_ADD(p->arena, &p->plan->choices, before.choices.items[i]);
    }
}

static void list_bindings(Planner *p) {
    VEC_EACH (slot, &p->signature->slots)
        VEC_ADD(p->arena, &p->bindings,
                (Binding){.slot = slot,
                          .atom = ATOM_SLOT + (Atom)p->bindings.count,
                          .size = size_name_read(p->signature, slot),
                          .reasons = {.arena = p->arena}});
}

bool plan_check_arguments(Arena *arena, const Signature *signature, const LaunchOptions *options,
                          Error *err) {
    PlanRequest request = {.signature = signature, .options = options};
    Planner p = {.arena = arena, .request = &request, .signature = signature, .err = err};
    list_bindings(&p);
    return arena_check(arena, err) && plan_arguments(&p);
}

bool plan_make(Arena *arena, const PlanRequest *request, Plan *plan, Error *err) {
    const Signature *signature = request->signature;
    *plan = (Plan){.signature = signature};
    Planner p = {
        .arena = arena, .request = request, .signature = signature, .plan = plan, .err = err};
    p.names = (Names){planner_lookup, &p,
                      "width, height, depth, pixels, NAME.width, NAME.height, NAME.channels, "
                      "NAME.pitch and the kernel's scalars"};
    list_bindings(&p);
    // Bindings point into the list of resources, so it must never move.
    plan->resources.items = arena_array(arena, signature->slots.count, sizeof(Resource));
    plan->parameters = arena_alloc(arena, signature->kernel.function->parameter_size);
    if (!arena_check(arena, err) || !plan_arguments(&p) || !plan_roles(&p) || !plan_formats(&p) ||
        !plan_memory(&p) || !plan_scalars(&p))
        return false;
    size_t launch_choices = plan->choices.count;
    if (!plan_launch(&p) || !plan_fit(&p) || !plan_check_rows(&p))
        return false;
    plan_check_range(&p);
    explain_bindings_at(&p, launch_choices);
    return arena_check(arena, err);
}
