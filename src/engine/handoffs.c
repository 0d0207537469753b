#include "engine/handoffs.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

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

const char *buffer_label(const Run *run, StageBuffer place) {
    const char *kernel = place.stage->plan.signature->kernel.name.name;
    size_t namesakes = 0;
    VEC_EACH (stage, &run->chain->stages)
        namesakes += string_is(stage->signature.kernel.name.name, kernel);
    return arena_printf(
        run->arena, "'%s' of %s%s", place.resource->slot->name, kernel,
        namesakes > 1 ? arena_printf(run->arena, " at stage %td", place.stage - run->stages + 1)
                      : "");
}

// State is told by its shape: one row that was asked for, beside a picture of several.
static bool is_table(const Plan *plan, const Resource *r) {
    bool is_row = r->extent.height == 1 && r->extent.depth == 1;
    return !r->is_image || r->is_aside || (r->input && r->input->is_table) ||
           (is_row && (plan->works_on_table || (r->size_was_asked_for && plan->domain.height > 1)));
}

Extent handoffs_picture(const Run *run, size_t index) {
    while (index--) {
        const Plan *plan = &run->stages[index].plan;
        for (int outputs = 1; outputs >= 0; outputs--)
            VEC_EACH (r, &plan->resources)
                if (!is_table(plan, r) && (outputs ? resource_is_output(r) : r->input != NULL))
                    return r->extent;
    }
    return run->inputs.count && run->inputs.items->is_positional ? run->inputs.items->image.extent
                                                                 : (Extent){0};
}

static bool add(Run *run, StageBuffer from, const char *key, bool is_optional, Inputs *inputs) {
    const Resource *r = from.resource;
    const Plan *plan = &from.stage->plan;
    Handoff *handoff = arena_alloc(run->arena, sizeof *handoff);
    if (!handoff)
        return false;
    *handoff = (Handoff){(size_t)(from.stage - run->stages), &from.stage->execution, r,
                         buffer_label(run, from)};
    Format seen = r->packed_by_default ? r->layout.format : r->format;
    return VEC_PUSH(
        run->arena, inputs,
        (Input){.label = handoff->label,
                .image = {.extent = r->extent, .format = r->format},
                .is_positional = !key,
                .has_structs = r->structs,
                .has_opaque_structs = r->structs && r->structs->has_opaque_structs,
                .is_table = is_table(plan, r),
                .is_resized = r->size_was_asked_for && !extent_equal(r->extent, plan->domain),
                .is_optional = is_optional,
                .samples = extent_count(r->extent) * seen.channels,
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
                list.length ? "there are: " FIRST_IMAGE ", " : "put it after a " SETTING("then"),
                text_string(&list));
}

// Each @NAME in an argument's value.
static Strings references_in(Arena *arena, const Argument *argument) {
    Strings found = {0};
    for (const char *at = argument->value; !argument_is_file(argument) && (at = strchr(at, '@'));
         at++)
        VEC_ADD(arena, &found, arena_strndup(arena, at, reference_length(at)));
    return found;
}

bool stage_takes_first_image(const Stage *stage) {
    Arena scratch = {0};
    bool takes = false;
    VEC_EACH (argument, &stage->options.arguments) {
        Strings references = references_in(&scratch, argument);
        takes |= string_index(FIRST_IMAGE, references.items, references.count) >= 0;
    }
    arena_free(&scratch);
    return takes;
}

static const char *without_index(Arena *arena, const char *name) {
    const char *bracket = strrchr(name, '[');
    return bracket ? arena_strndup(arena, name, (size_t)(bracket - name)) : name;
}

// Later stages are not planned yet, so this goes by their signatures.
static bool names_buffer(const Run *run, size_t asker, const char *name, StageBuffer place) {
    size_t own = (size_t)(place.stage - run->stages);
    StageRun *found;
    name = without_index(run->arena, name);
    for (size_t i = own + 1; i < asker && !char_is_digit(*name); i++)
        VEC_EACH (slot, &run->chain->stages.items[i].signature.slots)
            if (slot_answers_to(slot, name, false) && (slot->kind != SLOT_VALUE || slot->variable))
                return false;
    return run_find_resource(run, own + 1, name, &found) == place.resource;
}

static bool is_wanted_later(const Run *run, size_t index, StageBuffer place) {
    size_t count = run->chain->stages.count;
    bool is_wanted = false;
    for (size_t i = index; i < count; i++)
        VEC_EACH (argument, &run->chain->stages.items[i].options.arguments) {
            Strings references = references_in(run->arena, argument);
            VEC_EACH (reference, &references)
                is_wanted |= !string_is(*reference, FIRST_IMAGE) &&
                             names_buffer(run, i, *reference + 1, place);
            is_wanted |= string_ends(argument->target, ".next") &&
                         names_buffer(run, count, argument->value, place);
        }
    VEC_EACH (result, &run->results)
        is_wanted |= result->name && names_buffer(run, count, result->name, place);
    return is_wanted;
}

static bool add_named(Run *run, size_t index, const Argument *argument, const char *key,
                      Inputs *inputs, Error *err) {
    StageBuffer from;
    if (string_is(key, FIRST_IMAGE))
        return run->inputs.count ||
               FAIL(err, STATUS_USAGE,
                    FIRST_IMAGE " is the first image, and none is given" REMEDY
                                "name one, or an earlier stage's buffer, as in @1.out");
    if (!run_find_resource(run, index, key + 1, &from.stage))
        key = without_index(run->arena, key);
    from.resource = run_find_resource(run, index, key + 1, &from.stage);
    if (!from.resource)
        return fail_unknown(run, index, argument, err);
    return add(run, from, key, false, inputs) || FAIL_MEMORY(err);
}

// What a loop has fed back is spent, if the next stage has no use for it.
static bool is_fed_back(const StageRun *stage, const Resource *r) {
    if (stage->loop)
        VEC_EACH (feed, &stage->loop->feeds)
            if (feed->from.resource == r)
                return true;
    return false;
}

bool handoffs_add(Run *run, size_t index, Inputs *inputs, Error *err) {
    VEC_EACH (argument, &run->chain->stages.items[index].options.arguments) {
        Strings references = references_in(run->arena, argument);
        VEC_EACH (reference, &references)
            if (!add_named(run, index, argument, *reference, inputs, err))
                return false;
    }
    if (!index)
        return true;
    size_t named = inputs->count;
    VEC_EACH (r, &run->stages[index - 1].plan.resources) {
        StageBuffer from = {&run->stages[index - 1], r};
        bool is_left = resource_is_output(r);
        for (size_t i = 0; i < named; i++)
            is_left &= inputs->items[i].handoff->resource != r;
        bool is_optional =
            is_left && (is_wanted_later(run, index + 1, from) || is_fed_back(from.stage, r));
        if (is_left && !add(run, from, NULL, is_optional, inputs))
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
            if (!string_in(text_string(&word), "d dev device p ptr in input src out output dst old "
                                               "new prev next cur curr current"))
                text_puts(&stem, text_string(&word));
            word = (Text){.arena = arena};
        }
        if (!*c)
            return text_string(&stem);
        if (*c != '_')
            text_putc(&word, (char)tolower((unsigned char)*c));
    }
}

// That of x, xnew and x1 is the same.
static const char *bare_stem(Arena *arena, const char *name) {
    const char *stem = name_stem(arena, name);
    size_t length = strlen(stem);
    while (length && char_is_digit(stem[length - 1]))
        length--;
    if (length > 3 && string_in(stem + length - 3, "new old out"))
        length -= 3;
    return arena_strndup(arena, stem, length);
}

bool names_agree(Arena *arena, const char *a, const char *b) {
    return string_is(bare_stem(arena, a), bare_stem(arena, b));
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
