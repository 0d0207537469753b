// Hands each --arg to the slots that it names.
#include "plan/planner.h"

#include <stdlib.h>
#include <string.h>

typedef VEC(Binding *) Matches;

const char *binding_setting_to(Planner *p, const Binding *binding, Property property,
                               const char *value) {
    return arena_printf(p->arena, SETTING_TO("arg", "%s%s%s%s%s"), binding->slot->name,
                        property ? "." : "", property ? property_names[property] : "",
                        value ? "=" : "", value ? value : "");
}

void planner_ask(Planner *p, const Binding *binding, Property property, const char *example,
                 const char *why) {
    if (property == PROPERTY_FORMAT)
        example = arena_printf(p->arena, "FORMAT, such as %s", example);
    size_t length = strcspn(example, ",;");
    planner_fail(p, binding, "%s, so its %s cannot be told" REMEDY "add %s%s", why,
                 property_names[property],
                 binding_setting_to(p, binding, property, arena_strndup(p->arena, example, length)),
                 example + length);
}

bool binding_choose(Planner *p, const Binding *binding, Property property, const char *words,
                    int *choice) {
    const char *given = stated(binding, property);
    if (!given)
        return true;
    Strings list = string_split(p->arena, words, ' ');
    *choice = string_index(given, list.items, list.count);
    return *choice >= 0 || BINDING_FAIL(p, binding, "cannot have %s '%s'" REMEDY "use one of: %s",
                                        property_names[property], given, words);
}

bool binding_boolean(Planner *p, const Binding *binding, Property property, bool *value) {
    int choice = *value;
    if (string_in(stated(binding, property) ? stated(binding, property) : "?", "0 1"))
        choice = stated(binding, property)[0] - '0';
    else if (!binding_choose(p, binding, property, "false true", &choice))
        return false;
    *value = choice;
    return true;
}

// A parameter hides a variable of the same name, as in the source.
static Matches bindings_called(Planner *p, const char *name) {
    Matches matches = {0};
    for (int pass = 0; pass < 4 && !matches.count; pass++)
        VEC_EACH (binding, &p->bindings)
            if ((binding->slot->parameter < 0) == (pass >= 2) &&
                slot_answers_to(binding->slot, name, pass % 2))
                VEC_ADD(p->arena, &matches, binding);
    return matches;
}

static bool fail_unknown(Planner *p, const Argument *argument, const char *name) {
    Text list = {.arena = p->arena};
    VEC_EACH (binding, &p->bindings)
        if (!binding->slot->variable || binding->slot->use.reached || p->signature->is_binary)
            text_join(&list, ", ", binding->slot->name);
    return PLAN_FAIL(p, "kernel '%s' has no parameter, reference or variable '%s'%s" REMEDY "%s%s",
                     p->signature->kernel.name.name, name,
                     argument->is_default ? ", which its '// ptxrun:' comment names" : "",
                     list.length ? "it has: " : "it takes no arguments", text_string(&list));
}

static void give(Planner *p, Binding *binding, Property property, const char *value,
                 const Argument *argument) {
    claim_stated(p, binding, property, argument->is_default ? FROM_COMMENT : FROM_FLAG, value,
                 NULL);
}

// A list fills a vector's or a struct's members in order.
static bool spread_list(Planner *p, const Argument *argument, const Matches *members) {
    Strings values = string_split(p->arena, argument->value, ',');
    Text names = {.arena = p->arena};
    size_t needed = 0;
    VEC_EACH (member, members) {
        const Slot *slot = (*member)->slot;
        if (slot->kind != SLOT_VALUE)
            return PLAN_FAIL(p,
                             "'%s' holds the %s '%s', so a list cannot fill it" REMEDY
                             "give each member by its name, as in " SETTING_TO("arg", "%s=FILE"),
                             argument->target, slot_kind_name(slot->kind), slot->name, slot->name);
        needed += slot->count * MAX(slot->format.channels, 1);
        text_join(&names, ", ", slot->name);
    }
    while (values.count < needed && string_ends(members->items[0]->slot->spelling, "dim3") &&
           needed == 3)
        if (!VEC_PUSH(p->arena, &values, "1"))
            return FAIL_MEMORY(p->err);
    if (values.count != needed)
        return PLAN_FAIL(
            p, "'%s' takes %zu values, and %s gives %zu" REMEDY "list them in this order: %s",
            argument->target, needed, SETTING("arg"), values.count, text_string(&names));
    size_t next = 0;
    VEC_EACH (member, members) {
        Text part = {.arena = p->arena};
        const Slot *slot = (*member)->slot;
        for (size_t i = 0; i < slot->count * MAX(slot->format.channels, 1); i++)
            text_join(&part, ",", values.items[next++]);
        give(p, *member, PROPERTY_VALUE, text_string(&part), argument);
    }
    return true;
}

static bool give_to_matches(Planner *p, const Argument *argument, Property property,
                            const Matches *matches) {
    Binding *only = matches->count == 1 ? matches->items[0] : NULL;
    size_t resources = 0;
    VEC_EACH (match, matches)
        if ((*match)->slot->kind != SLOT_VALUE && matches->count > 1)
            only = resources++ ? NULL : *match;
    if (matches->count > 1 && property == PROPERTY_VALUE && !argument_is_file(argument) &&
        (argument->value[0] != '@' || strchr(argument->value, ',')))
        return spread_list(p, argument, matches);
    if (!only)
        return PLAN_FAIL(
            p, SETTING_TO("arg", "%s") " is about %zu members" REMEDY "name one, such as %s",
            argument->target, matches->count, matches->items[0]->slot->name);
    give(p, only, property, argument->value, argument);
    return true;
}

// A mistyped --filter is refused even where there is no texture to give it to.
static bool check_setting(Planner *p, const Argument *argument, Property property) {
    const char *words = property == PROPERTY_FILTER    ? FILTER_WORDS
                        : property == PROPERTY_ADDRESS ? ADDRESS_WORDS
                                                       : NULL;
    return !words || string_in(argument->value, words) ||
           PLAN_FAIL(p, "a texture cannot have %s '%s'" REMEDY "give " SETTING("%s") " one of: %s",
                     property_names[property], argument->value, property_names[property], words);
}

static bool apply(Planner *p, const Argument *argument) {
    const char *dot = strrchr(argument->target, '.');
    int property = dot ? string_index(dot + 1, property_names, PROPERTY_COUNT) : -1;
    if (argument->target[0] == '*' && property > 0) {
        VEC_EACH (binding, &p->bindings)
            if (binding->slot->kind == SLOT_TEXTURE ||
                string_is(stated(binding, PROPERTY_KIND), "texture"))
                give(p, binding, (Property)property, argument->value, argument);
        return check_setting(p, argument, (Property)property);
    }
    Matches matches = bindings_called(p, argument->target);
    if (matches.count)
        return give_to_matches(p, argument, PROPERTY_VALUE, &matches);
    const char *name =
        dot ? arena_strndup(p->arena, argument->target, (size_t)(dot - argument->target))
            : argument->target;
    matches = bindings_called(p, name);
    if (!matches.count)
        return fail_unknown(p, argument, property > 0 ? name : argument->target);
    if (property > 0)
        return give_to_matches(p, argument, (Property)property, &matches);
    Text list = {.arena = p->arena};
    for (size_t i = 1; i < PROPERTY_COUNT; i++)
        text_join(&list, ", ", property_names[i]);
    return PLAN_FAIL(p, "'%s' has no member or property '%s'" REMEDY "the properties are: %s", name,
                     dot ? dot + 1 : "", text_string(&list));
}

// Kinds come first, since they say what is a texture. One texture's setting overrides every one's.
static int turn_of(const Argument *argument) {
    return string_ends(argument->target, ".kind") ? 0 : argument->target[0] == '*' ? 1 : 2;
}

bool plan_arguments(Planner *p) {
    for (int turn = 0; turn < 3; turn++)
        VEC_EACH (argument, &p->request->options->arguments)
            if (turn_of(argument) == turn && !apply(p, argument))
                return false;
    return true;
}
