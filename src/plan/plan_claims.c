// Each fact about an argument is a claim with a source, and the highest source wins. --explain is
// made from the winners, so it cannot disagree with the plan.
#include "plan/planner.h"

#include <string.h>

const char *const property_names[PROPERTY_COUNT] = {
    "value", "role",  "kind",   "type",    "memory",     "format", "planar", "size",
    "fill",  "range", "filter", "address", "normalized", "levels", "read",   "next"};

const char *const source_names[] = {"default",   "name",    "use",     "type",
                                    "host code", "capture", "comment", "flag"};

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
    return source == FROM_FLAG   ? "given"
           : source == FROM_HOST ? "as the host code has it"
                                 : "the default in the kernel's comment";
}

void claim_stated(Planner *p, Binding *binding, Property property, Source source, const char *text,
                  const char *place) {
    const char *subject = property ? arena_printf(p->arena, "%s: ", property_names[property]) : "";
    if (claim(p, binding, property, source, "%s%s%s", subject, statement(source),
              place ? arena_printf(p->arena, " at %s", place) : ""))
        binding->claims[property].text = text;
}

void planner_explain(Planner *p, const char *subject, const char *choice, Source source,
                     const char *why) {
    VEC_ADD(p->arena, &p->plan->choices,
            (Choice){subject, choice, NULL, {{source, NULL, why ? why : statement(source)}}, NULL});
}

Source option_source(const Planner *p, const char *value) {
    VEC_EACH (each, &p->request->options->defaults)
        if (*each == value)
            return FROM_COMMENT;
    return FROM_FLAG;
}

void plan_explain_bindings(Planner *p) {
    VEC_EACH (binding, &p->bindings) {
        const Slot *slot = binding->slot;
        SampleType type = slot->format.type ? slot->format.type : SAMPLE_F64;
        const char *text = binding->has_number && !binding->is_late
                               ? arena_strdup(p->arena, sample_spell(type, binding->number).text)
                               : stated(binding, PROPERTY_VALUE);
        Choice choice = {slot->name, text ? text : "0",
                         .resource = binding->has_number ? NULL : binding->resource};
        memcpy(choice.claims, binding->claims, sizeof choice.claims);
        if (text || choice.resource || !slot->variable || slot->use.reached)
            VEC_ADD(p->arena, &p->plan->arguments, choice);
    }
}
