// A reference is global, so all that is ever assigned to it counts, and so does its default unless
// an assignment is sure to come before its use.
#include "compile/host_settings.h"

#include "compile/macros.h"

#include <string.h>

enum { MAX_CALLERS = 8, MAX_HANDLE_TOKENS = 16 };

#define BINDERS \
    "cudaBindTexture cudaBindTexture2D cudaBindTextureToArray cudaBindTextureToMipmappedArray"
#define DRIVER_BINDERS \
    "cuTexRefSetArray cuTexRefSetAddress cuTexRefSetAddress2D cuTexRefSetMipmappedArray"

typedef struct {
    const char *name;
    Settings initial;
    VEC(Settings) changes;
    VEC(size_t) binds;
    size_t definition;
    size_t lost;          // where it may be changed in ways that are not followed
    size_t driver_handle; // where the Driver API looks it up
} Reference;

typedef struct {
    const HostCode *code;
    Map types, names, handles;
    VEC(Reference) all;
    size_t lost; // where some reference is changed, and it is not known which
} Reader;

static Settings constructed(const HostCode *code, size_t name) {
    Settings settings = settings_of(0, 0);
    size_t open = name + 1 + code_is(code, name + 1, "=");
    open = code_is(code, open, "texture") ? code_past_angles(code, open + 1) : open;
    if (!code_is(code, open, "( { ; ,"))
        return settings_of(VALUE_UNSETTLED, name);
    static const SamplerSlot order[] = {SLOT_NORMALIZED, SLOT_FILTER, SLOT_ADDRESS};
    Spans arguments = code_arguments(code, open);
    settings.slots[SLOT_ADDRESS].number = ADDRESS_CLAMP;
    for (size_t i = 0; i < arguments.count && i < COUNT_OF(order); i++)
        settings.slots[order[i]] =
            settings_from(code, order[i], arguments.items[i]).slots[order[i]];
    settings.slots[SLOT_ADDRESS + 1] = settings.slots[SLOT_ADDRESS + 2] =
        settings.slots[SLOT_ADDRESS];
    return settings;
}

static void declare(Reader *r, size_t at) {
    const HostCode *code = r->code;
    size_t first = code_item(code, at)->first, index = r->all.count;
    if (code_is(code, first, "typedef")) {
        code_put(code, &r->types, at, 0);
        return;
    }
    if (!r->all.count || !code_find(code, &r->names, at, &index)) {
        Lexeme word = code_lexeme(code, at);
        Reference added = {.name = arena_strndup(code->arena, word.text, word.length),
                           .initial = constructed(code, at)};
        if (!VEC_PUSH(code->arena, &r->all, added))
            return;
        code_put(code, &r->names, at, index);
    }
    Reference *reference = &r->all.items[index];
    if (code_is(code, first, "extern"))
        return;
    // Two namespaces may each have one of this name.
    reference->lost = reference->definition ? at : reference->lost;
    reference->definition = at;
    reference->initial = constructed(code, at);
}

static void read_declarations(Reader *r, size_t at) {
    const HostCode *code = r->code;
    size_t unused, after = code_past_angles(code, at + 1);
    bool is_type =
        code_is(code, at, "texture") ? after > at + 1 : code_find(code, &r->types, at, &unused);
    if (!is_type || code_spot(code, at).open > code_item(code, at)->first)
        return;
    for (size_t name = code_declared(code, after); name; name = code_declared_next(code, name))
        declare(r, name);
}

static void read_use(const HostCode *code, Reference *reference, size_t at) {
    if (code_is(code, at + 1, ".")) {
        VEC_ADD(code->arena, &reference->changes, settings_from_member(code, at + 2));
    } else if (code_is_passed_to(code, at, BINDERS)) {
        VEC_ADD(code->arena, &reference->binds, at);
    } else if (at != reference->definition &&
               !code_is_passed_to(code, at, "cudaUnbindTexture cudaGetTextureAlignmentOffset")) {
        reference->lost = at;
    }
}

static const char *handle_name(const HostCode *code, Span span) {
    Text text = {.arena = code->arena};
    span.start += code_is(code, span.start, "&");
    if (span.end - span.start < MAX_HANDLE_TOKENS)
        tokens_spell(&text, code->tokens->items + span.start, span.end - span.start);
    return text_string(&text);
}

static void read_look_up(Reader *r, size_t at, const char *handle, Span name) {
    const HostCode *code = r->code;
    Lexeme quoted = code_lexeme(code, name.start);
    size_t index = SIZE_MAX, old;
    if (quoted.kind == LEXEME_LITERAL && quoted.length > 2 && name.end == name.start + 1 &&
        map_get(&r->names, quoted.text + 1, quoted.length - 2, &index))
        r->all.items[index].driver_handle = at;
    // A handle that serves two references is followed only through straight code.
    if (map_get(&r->handles, handle, strlen(handle), &old) && old != index &&
        (old == SIZE_MAX ||
         code_spot(code, r->all.items[old].driver_handle).branch != code_spot(code, at).branch))
        index = SIZE_MAX;
    map_put(code->arena, &r->handles, handle, strlen(handle), index);
}

static void read_driver_call(Reader *r, size_t at) {
    const HostCode *code = r->code;
    Spans arguments = code_arguments(code, at + 1);
    if (arguments.count < 2)
        return;
    const char *handle = handle_name(code, arguments.items[0]);
    Span last = arguments.items[arguments.count - 1];
    size_t index;
    if (code_is(code, at, "cuModuleGetTexRef")) {
        read_look_up(r, at, handle, last);
        return;
    }
    if (!*handle || !map_get(&r->handles, handle, strlen(handle), &index) || index == SIZE_MAX) {
        r->lost = code_is(code, at, DRIVER_BINDERS) ? r->lost : at;
        return;
    }
    Reference *reference = &r->all.items[index];
    if (code_is(code, at, DRIVER_BINDERS))
        VEC_ADD(code->arena, &reference->binds, at);
    else
        VEC_ADD(code->arena, &reference->changes,
                code_is(code, at, "cuTexRefSetFlags") ? settings_from_flags(code, last)
                : code_is(code, at, "cuTexRefSetFilterMode")
                    ? settings_from(code, SLOT_FILTER, last)
                    : settings_from_address(code, arguments.items[1], last));
}

static void read_token(Reader *r, size_t at) {
    const HostCode *code = r->code;
    size_t index;
    if (code_is(code, at, "cudaGetTextureReference"))
        r->lost = at;
    else if (code_is(code, at,
                     "cuModuleGetTexRef cuTexRefSetFlags cuTexRefSetFilterMode "
                     "cuTexRefSetAddressMode " DRIVER_BINDERS))
        read_driver_call(r, at);
    else if (code_find(code, &r->names, at, &index) && !code_is_member(code, at))
        read_use(code, &r->all.items[index], at);
}

// Whether the code at `at` runs before any launch. A function that the files never call, and that
// launches nothing, is taken for set-up that the rest of the program calls.
static bool precedes_launches(const HostCode *code, size_t at) {
    for (int depth = 0; depth < MAX_CALLERS; depth++) {
        Spot spot = code_spot(code, at);
        Branch branch = code_branch(code, at);
        const HostFunction *function = code_function(code, at);
        if (spot.launch || !function)
            return false;
        if (code->launches.start > at && code->launches.end < branch.span.end &&
            code_spot(code, code->launches.end).label < at)
            return true;
        const Item *item = code_item(code, at);
        bool is_main = lexeme_is(item->names.items[item->names.count - 1], "main");
        if (branch.parent || (spot.exit && !is_main))
            return false;
        if (!function->first_call)
            return is_main || !function->launches;
        at = function->first_call;
        if (!code_is(code, code_past_angles(code, at + 1), "("))
            return false;
    }
    return false;
}

// Whether the assignment at `at` runs whenever the bind does, and before the next launch.
static bool goes_with(const HostCode *code, size_t at, size_t bind) {
    Spot spot = code_spot(code, at);
    Span span = code_branch(code, at).span;
    return bind > span.start && bind < span.end && bind > spot.exit && bind > spot.launch &&
           code_spot(code, bind).label < at;
}

static Value settle(const HostCode *code, const Reference *reference, size_t slot) {
    Value value = {VALUE_NONE, 0}, initial = reference->initial.slots[slot];
    size_t covered = 0; // binds that never run without an assignment
    bool is_sure = false;
    VEC_EACH (change, &reference->changes) {
        size_t at = change->slots[slot].at;
        if (change->slots[slot].number == VALUE_NONE)
            continue;
        value_join(&value, change->slots[slot]);
        while (covered < reference->binds.count &&
               goes_with(code, at, reference->binds.items[covered]))
            covered++;
        is_sure |= (covered && covered == reference->binds.count) || precedes_launches(code, at);
    }
    if (!is_sure || initial.at)
        value_join(&value, initial);
    return value;
}

static Settings settings_for(const Reader *r, Reference *reference) {
    size_t lost = reference->lost ? reference->lost : r->lost;
    Settings settings = settings_of(VALUE_UNSETTLED, lost);
    for (size_t slot = 0; slot < SLOT_COUNT && !lost; slot++)
        settings.slots[slot] = settle(r->code, reference, slot);
    // The Driver API does not say which address mode a reference starts with.
    for (size_t slot = SLOT_ADDRESS; slot < SLOT_COUNT && reference->driver_handle; slot++)
        if (!settings.slots[slot].at && settings.slots[SLOT_NORMALIZED].number)
            settings.slots[slot] = (Value){VALUE_UNSETTLED, reference->driver_handle};
    // Its type gives its read mode.
    settings.slots[SLOT_READ] = (Value){0, 0};
    return settings_in_effect(settings, reference->definition);
}

void host_references_find(const HostCode *code, Findings *findings) {
    Reader r = {.code = code};
    for (size_t at = 0; at < code->tokens->count; at++)
        read_declarations(&r, at);
    for (size_t at = 0; at < code->tokens->count && r.all.count; at++)
        if (code_item(code, at)->kind == ITEM_HOST)
            read_token(&r, at);
    VEC_EACH (reference, &r.all) {
        Finding finding = {reference->name, settings_for(&r, reference)};
        bool is_seen = reference->binds.count;
        for (size_t slot = 0; slot < SLOT_COUNT; slot++)
            is_seen |= finding.settings.slots[slot].at != 0;
        if (is_seen)
            VEC_ADD(code->arena, findings, finding);
    }
}
