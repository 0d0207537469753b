// Values that only the time of a launch can tell: `iteration`, and an earlier stage's numbers. They
// are unknown while the plan is made, so no size and no launch can follow them.
#include "plan/planner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void state(Planner *p, Binding *binding, Property property, const char *text,
                  const char *why) {
    if (!stated(binding, property) && claim(p, binding, property, FROM_FLAG, "%s", why))
        binding->claims[property].text = text;
}

void plan_loop_defaults(Planner *p) {
    VEC_EACH (binding, &p->bindings) {
        const Slot *slot = binding->slot;
        VEC_EACH (flag, &p->request->flags)
            if (slot_answers_to(slot, *flag, false) && (slot->kind != SLOT_VALUE || slot->variable))
                state(p, binding, PROPERTY_ROLE, "scratch", "it keeps the loop going");
        if (p->request->is_repeated && slot->kind == SLOT_VALUE && !slot->variable &&
            string_is(slot->name, "iteration"))
            state(p, binding, PROPERTY_VALUE, "iteration", "the pass, from 0; told by its name");
    }
}

bool planner_turn_late(Planner *p, const char *name, Error *err) {
    if (!p->valued)
        return FAIL(
            err, STATUS_USAGE,
            "'%s' is not known until the launch, so no size, setting or count can follow it" REMEDY
            "give it to one of the kernel's numbers, and let the kernel leave threads out",
            name);
    p->valued->is_late = true;
    atoms_add(&p->plan->late, p->valued->slot->atom);
    return true;
}

static const Input *input_keyed(const Planner *p, const char *key, size_t length) {
    for (size_t i = 0; i < p->request->input_count; i++) {
        const Input *input = &p->request->inputs[i];
        if (input->key && strlen(input->key) == length && !strncmp(input->key, key, length))
            return input;
    }
    return NULL;
}

static bool look_back(Planner *p, const char *name, Number *value, Error *err) {
    const Input *input = input_keyed(p, name, strlen(name));
    const char *bracket = input ? NULL : strrchr(name, '[');
    input = bracket ? input_keyed(p, name, (size_t)(bracket - name)) : input;
    if (!planner_turn_late(p, name, err) || !input)
        return false;
    if (!input->handoff)
        return FAIL(err, STATUS_USAGE,
                    "%s is a picture, and no number" REMEDY "give it to a buffer", name);
    char *end = NULL;
    size_t count = input->samples, index = bracket ? strtoul(bracket + 1, &end, 10) : 0;
    if (bracket ? index >= count || end == bracket + 1 || !string_is(end, "]") : count > 1)
        return FAIL(err, STATUS_USAGE,
                    "%s holds %zu number%s, and %s is not one of them" REMEDY
                    "choose one, from %s[0] to %s[%zu]",
                    input->label, count, plural(count), name, input->key, input->key, count - 1);
    *value = NAN;
    return !p->moment || p->moment->read(p->arena, input->handoff, index, value, err);
}

bool planner_lookup_late(Planner *p, const char *name, Number *value, Error *err) {
    if (*name == '@')
        return look_back(p, name, value, err);
    if (!string_is(name, "iteration"))
        return false;
    p->plan->follows_iteration = true;
    *value = !p->request->is_repeated ? 0 : p->moment ? (Number)p->moment->iteration : NAN;
    return !p->request->is_repeated || planner_turn_late(p, name, err);
}

bool planner_evaluate_late(Planner *p, Binding *binding) {
    const Resource *r = binding->resource;
    if (!r)
        return planner_evaluate_stated(p, binding);
    Strings values = string_split(p->arena, stated(binding, PROPERTY_VALUE), ',');
    binding->is_evaluating = true;
    bool ok = planner_store(p, binding, PROPERTY_VALUE, &values, values.count, r->format.type,
                            (uint8_t *)r->listed.data);
    binding->is_evaluating = false;
    return ok;
}

static void resume(Planner *p, Arena *arena, const Plan *plan, Error *err) {
    *p = *plan->planner;
    p->arena = arena;
    p->names.context = p;
    p->err = err;
}

bool plan_set_moment(Arena *arena, const Plan *plan, const Moment *moment, Error *err) {
    if (!atoms_meet(&plan->late, &plan->late))
        return true;
    Arena scratch = arena_beside(arena);
    Planner p;
    resume(&p, &scratch, plan, err);
    p.moment = moment;
    bool ok = true;
    VEC_EACH (binding, &p.bindings)
        ok = ok && (!binding->is_late || planner_evaluate_late(&p, binding));
    VEC_EACH (binding, &p.bindings) {
        binding->number = binding->is_late ? NAN : binding->number;
        binding->is_evaluating = false;
    }
    ok = ok && arena_check(&scratch, err);
    arena_free(&scratch);
    return ok;
}

bool plan_count(Arena *arena, const Plan *plan, const char *text, const char *option, size_t *count,
                Error *err) {
    Planner p;
    Number value;
    resume(&p, arena, plan, err);
    if (!expression_evaluate(arena->budget, text, &p.names, DIVIDE_UP, &value, err))
        return planner_blame(&p, option);
    if (!(value >= 1 && value <= INT32_MAX && value == truncl(value)))
        return FAIL(err, STATUS_USAGE,
                    "%s %s is no count of passes" REMEDY "give a whole number from 1 to %d", option,
                    text, INT32_MAX);
    *count = (size_t)value;
    return true;
}
