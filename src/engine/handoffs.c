#include "engine/handoffs.h"

#include <ctype.h>
#include <stdlib.h>

const Resource *run_find_resource(const Run *run, size_t count, const char *name,
                                  StageRun **stage) {
    char *rest = NULL;
    size_t number = char_is_digit(*name) ? strtoul(name, &rest, 10) : 0;
    bool is_numbered = rest && *rest == '.';
    for (size_t i = count; i--;) {
        *stage = &run->stages[i];
        const Resource *r =
            is_numbered && number != i + 1
                ? NULL
                : plan_find_resource(&(*stage)->plan, is_numbered ? rest + 1 : name);
        if (r)
            return r;
    }
    return NULL;
}

static bool add(Run *run, StageRun *from, const Resource *r, const char *key, Inputs *inputs) {
    Handoff *handoff = arena_alloc(run->arena, sizeof *handoff);
    if (!handoff)
        return false;
    *handoff = (Handoff){(size_t)(from - run->stages), &from->execution, r};
    const char *label = arena_printf(run->arena, "'%s' of %s", r->slot->name,
                                     from->plan.signature->kernel.name.name);
    return VEC_PUSH(run->arena, inputs,
                    (Input){.label = label,
                            .image = {.extent = r->extent, .format = r->format},
                            .is_positional = !key,
                            .has_structs = r->structs,
                            .has_opaque_structs = r->structs && r->structs->has_opaque_structs,
                            .key = key,
                            .handoff = handoff});
}

static bool fail_unknown(const Run *run, size_t index, const Argument *argument, Error *err) {
    Text list = {.arena = run->arena};
    for (size_t i = 0; i < index; i++)
        VEC_EACH (r, &run->stages[i].plan.resources)
            text_join(&list, ", ", arena_printf(run->arena, "@%zu.%s", i + 1, r->slot->name));
    return FAIL(err, STATUS_USAGE,
                SETTING_TO("arg", "%s=%s") " names no buffer of an earlier stage" REMEDY "%s%s",
                argument->target, argument->value,
                list.length ? "there are: " : "put it after a " SETTING("then"),
                text_string(&list));
}

bool handoffs_add(Run *run, size_t index, Inputs *inputs, Error *err) {
    VEC_EACH (argument, &run->chain->stages.items[index].options.arguments) {
        StageRun *from;
        if (argument->value[0] != '@' || argument_is_file(argument))
            continue;
        const Resource *r = run_find_resource(run, index, argument->value + 1, &from);
        if (!r)
            return fail_unknown(run, index, argument, err);
        if (!add(run, from, r, argument->value, inputs))
            return FAIL_MEMORY(err);
    }
    if (!index)
        return true;
    VEC_EACH (r, &run->stages[index - 1].plan.resources) {
        bool is_left = resource_is_output(r);
        VEC_EACH (input, inputs)
            is_left &= input->handoff->resource != r;
        if (is_left && !add(run, &run->stages[index - 1], r, NULL, inputs))
            return FAIL_MEMORY(err);
    }
    return true;
}

// The resource that was handed to this one by its place, or NULL.
static const Resource *handed_to(const Resource *r) {
    return r->input && r->input->is_positional && r->input->handoff ? r->input->handoff->resource
                                                                    : NULL;
}

// In lower case, without the words that say where a buffer is or which way it goes: d_gxIn is gx.
static const char *name_stem(Arena *arena, const char *name) {
    Text stem = {.arena = arena}, word = stem;
    for (const char *c = name;; c++) {
        if (!*c || *c == '_' ||
            (c > name && isupper((unsigned char)*c) && islower((unsigned char)c[-1]))) {
            if (!string_in(text_string(&word), "d dev device p ptr in input src out output dst"))
                text_puts(&stem, text_string(&word));
            word = (Text){.arena = arena};
        }
        if (!*c)
            return text_string(&stem);
        if (*c != '_')
            text_putc(&word, (char)tolower((unsigned char)*c));
    }
}

// The resource that is handed something, and is called as `from` is; or NULL.
static const Resource *namesake_of(Arena *arena, const Plan *plan, const Resource *from) {
    const char *stem = name_stem(arena, from->slot->name);
    VEC_EACH (r, &plan->resources)
        if (handed_to(r) && (*stem ? string_is(stem, name_stem(arena, r->slot->name))
                                   : string_is(r->slot->name, from->slot->name)))
            return r;
    return NULL;
}

void handoffs_check_names(const Run *run, size_t index) {
    const Plan *plan = &run->stages[index].plan;
    Text moves = {.arena = run->arena}, flags = moves;
    VEC_EACH (r, &plan->resources) {
        const Resource *from = handed_to(r),
                       *namesake = from ? namesake_of(run->arena, plan, from) : NULL;
        if (!namesake || namesake == r || !r->slot->named)
            continue;
        text_join(&moves, " and ",
                  arena_printf(run->arena, "'%s' goes to '%s'", from->slot->name, r->slot->name));
        text_join(&flags, " ",
                  arena_printf(run->arena, SETTING_TO("arg", "%s=@%s"), namesake->slot->name,
                               from->slot->name));
    }
    if (moves.length)
        notes_add(run->notes, NOTE_WARNING,
                  "a chain binds in order, so in kernel '%s', %s; to bind by name, add %s after it",
                  plan->signature->kernel.name.name, text_string(&moves), text_string(&flags));
}
