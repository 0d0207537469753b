// Each fact about an argument is a claim with a source, and the highest source wins. --explain is
// made from the winners, so it cannot disagree with the plan.
#include "run/planner.h"

#include <string.h>

const char *const property_names[PROPERTY_COUNT] = {
    "value", "role", "kind",  "type",   "memory",  "format",     "planar",
    "size",  "fill", "range", "filter", "address", "normalized", "read"};

const char *const source_names[] = {"default",   "name",    "use", "type",
                                    "host code", "comment", "flag"};

bool claim(Planner *p, Binding *binding, Property property, Source source, const char *why, ...) {
    if (source < binding->claims[property].source)
        return false;
    va_list args;
    va_start(args, why);
    binding->claims[property] = (Claim){source, NULL, arena_vprintf(p->arena, why, args)};
    va_end(args);
    return true;
}

static const char *statement(Source source) {
    return source == FROM_COMMENT ? "the default in the kernel's comment" : "given";
}

void claim_stated(Planner *p, Binding *binding, Property property, Source source, const char *text,
                  const char *place) {
    const char *subject = property ? arena_printf(p->arena, "%s: ", property_names[property]) : "";
    if (claim(p, binding, property, source, "%s%s%s", subject,
              place ? "as the host code has it at " : statement(source), place ? place : ""))
        binding->claims[property].text = text;
}

void planner_explain(Planner *p, const char *subject, const char *choice, Source source,
                     const char *why) {
    VEC_ADD(p->arena, &p->plan->choices,
            (Choice){subject, choice, {{source, NULL, why ? why : statement(source)}}});
}

Source option_source(const Planner *p, const char *value) {
    VEC_EACH (each, &p->request->options->defaults)
        if (*each == value)
            return FROM_COMMENT;
    return FROM_FLAG;
}

const char *choice_reason(Arena *arena, const Choice *choice) {
    Text text = {.arena = arena};
    for (size_t i = 1; i <= PROPERTY_COUNT; i++)
        if (choice->claims[i % PROPERTY_COUNT].reason)
            text_join(&text, "; ", choice->claims[i % PROPERTY_COUNT].reason);
    return text_string(&text);
}

static const char *describe_resource(Planner *p, const Resource *r) {
    static const char *const roles[] = {"in", "out", "inout", "scratch"};
    static const char *const addresses[] = {"clamp", "wrap", "mirror", "border"};
    Text text = {.arena = p->arena};
    text_printf(&text, "%s, %s%s, %s %s%s", roles[r->role],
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

void plan_explain_bindings(Planner *p) {
    const Plan before = *p->plan;
    p->plan->choices = (Plan){0}.choices;
    if (before.choices.count)
        VEC_ADD(p->arena, &p->plan->choices, before.choices.items[0]);
    VEC_EACH (binding, &p->bindings) {
        const Slot *slot = binding->slot;
        SampleType type = slot->format.type ? slot->format.type : SAMPLE_F64;
        const char *text = binding->has_number
                               ? arena_strdup(p->arena, sample_spell(type, binding->number).text)
                           : binding->resource ? describe_resource(p, binding->resource)
                                               : stated(binding, PROPERTY_VALUE);
        Choice choice = {slot->name, .choice = text ? text : "0"};
        memcpy(choice.claims, binding->claims, sizeof choice.claims);
        if (text || !slot->variable || slot->use.reached)
            VEC_ADD(p->arena, &p->plan->choices, choice);
    }
    for (size_t i = 1; i < before.choices.count; i++)
        VEC_ADD(p->arena, &p->plan->choices, before.choices.items[i]);
}
