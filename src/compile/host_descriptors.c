// Follows each texture descriptor through one function, to the calls that make objects from it.
#include "compile/host_settings.h"

#define CREATORS "cudaCreateTextureObject cuTexObjectCreate"

typedef struct {
    Value latest;
    size_t since, until; // the code that cannot run without that assignment
    Value otherwise;     // what it may be after that
} Setting;

typedef struct {
    size_t at, scope_end;
    const Item *function; // the only one that may use it
    size_t branch;        // an assignment there replaces all before it
    size_t lost;          // where it may be changed in ways that are not followed
    bool is_for_driver;
    Setting slots[SLOT_COUNT];
} Descriptor;

typedef struct {
    size_t creation, descriptor, at;
    bool is_carried[SLOT_COUNT]; // it was set outside the loop, or the function, that holds this
} Use;

typedef struct {
    const HostCode *code;
    Map names;
    VEC(Descriptor) all;
    VEC(Use) uses;
    Creations creations;
} Reader;

static void assign(const HostCode *code, Descriptor *d, size_t at, Settings settings) {
    for (size_t slot = 0; slot < SLOT_COUNT; slot++) {
        Setting *setting = &d->slots[slot];
        if (settings.slots[slot].number == VALUE_NONE)
            continue;
        *setting =
            (Setting){settings.slots[slot], at, code_branch(code, at).span.end, setting->otherwise};
        if (code_spot(code, at).branch == d->branch)
            setting->otherwise = setting->latest;
        value_join(&setting->otherwise, setting->latest);
    }
}

static void zero(const HostCode *code, Descriptor *d, size_t at) {
    Settings settings = settings_of(0, 0);
    // Without CU_TRSF_READ_AS_INTEGER, integers are read as floats.
    if (d->is_for_driver)
        settings.slots[SLOT_READ] = (Value){1, at};
    assign(code, d, at, settings);
}

static void initialise(const HostCode *code, Descriptor *d, size_t name) {
    size_t start = name + 1 + code_is(code, name + 1, "=");
    zero(code, d, name);
    assign(code, d, name,
           settings_from_initialiser(code, (Span){start, code_spot(code, name).comma}));
}

static void declare(Reader *r, size_t at, bool is_for_driver) {
    const HostCode *code = r->code;
    const Item *item = code_item(code, at);
    Spot spot = code_spot(code, at);
    Descriptor d = {.at = at,
                    .scope_end = item->is_function ? code_spot(code, spot.open).close : SIZE_MAX,
                    .function = item->is_function ? item : NULL,
                    .branch = spot.branch,
                    .is_for_driver = is_for_driver};
    // Others may reach what a pointer or a reference names.
    d.lost = code_is(code, at - 1, "* &") ? at : 0;
    if (code_is(code, at + 1, "= {"))
        initialise(code, &d, at);
    else if (!item->is_function && item->parent == NO_ITEM && !code_is(code, item->first, "extern"))
        zero(code, &d, at);
    else
        assign(code, &d, at, settings_of(VALUE_UNSETTLED, at));
    if (VEC_PUSH(code->arena, &r->all, d))
        code_put(code, &r->names, at, r->all.count - 1);
}

static Descriptor *descriptor_at(const Reader *r, size_t at) {
    size_t index;
    return at && code_find(r->code, &r->names, at, &index) && index < r->all.count &&
                   at < r->all.items[index].scope_end
               ? &r->all.items[index]
               : NULL;
}

static void read_use(const HostCode *code, Descriptor *d, size_t at) {
    d->function = d->function ? d->function : code_item(code, at);
    bool is_own = d->function == code_item(code, at) && !code_is_member(code, at);
    bool is_first = code_is(code, at - 1, "&") && code_is(code, at - 2, "(");
    if (is_own && code_is(code, at + 1, "."))
        assign(code, d, at, settings_from_member(code, at + 2));
    else if (is_own && code_assigns(code, at + 1))
        initialise(code, d, at);
    else if (is_own && is_first && code_is_passed_to(code, at, "memset") &&
             code_is(code, at + 2, "0 0x0 0x00") && code_is(code, at + 4, "sizeof"))
        zero(code, d, at);
    else if (!is_own ||
             !(code_is_passed_to(code, at, "sizeof " CREATORS) || code_is(code, at - 1, "sizeof")))
        d->lost = at;
}

static void read_creation(Reader *r, size_t at) {
    const HostCode *code = r->code;
    Spans arguments = code_arguments(code, at + 1);
    if (arguments.count < 3)
        return;
    Creation creation = {code_named(code, arguments.items[0]), settings_of(VALUE_UNSETTLED, at)};
    const Descriptor *d = descriptor_at(r, code_named(code, arguments.items[2]));
    if (d && code_spot(code, at).label < d->at) {
        Use use = {r->creations.count, (size_t)(d - r->all.items), at, {0}};
        size_t again = code_branch(code, at).loop;
        again = again ? again : code_item(code, at)->first;
        for (size_t slot = 0; slot < SLOT_COUNT; slot++) {
            const Setting *setting = &d->slots[slot];
            bool holds = at <= setting->until;
            creation.settings.slots[slot] = holds ? setting->latest : setting->otherwise;
            use.is_carried[slot] = again > (holds ? setting->since : d->at);
        }
        VEC_ADD(code->arena, &r->uses, use);
    }
    VEC_ADD(code->arena, &r->creations, creation);
}

// What comes after a use may come before it the next time round.
static void revise(const Descriptor *d, const Use *use, Settings *settings) {
    for (size_t slot = 0; slot < SLOT_COUNT; slot++) {
        size_t since = d->slots[slot].since;
        if (d->lost || (use->is_carried[slot] && since > use->at))
            settings->slots[slot] = (Value){VALUE_UNSETTLED, d->lost ? d->lost : since};
    }
    *settings = settings_in_effect(*settings, use->at);
}

Creations host_descriptors_follow(const HostCode *code) {
    Reader r = {.code = code};
    size_t declared = 0;
    bool is_for_driver = false;
    for (size_t at = 1; at < code->tokens->count; at++) {
        Descriptor *d = descriptor_at(&r, at);
        bool is_host = code_item(code, at)->kind == ITEM_HOST;
        if (at == declared) {
            // One that another hides is followed no further.
            if (d)
                d->lost = at;
            declare(&r, at, is_for_driver);
            declared = code_declared_next(code, at);
        } else if (code_is(code, at, "cudaTextureDesc CUDA_TEXTURE_DESC") && declared < at) {
            is_for_driver = code_is(code, at, "CUDA_TEXTURE_DESC");
            declared = code_declared(code, at + 1);
        } else if (is_host && code_is(code, at, CREATORS)) {
            read_creation(&r, at);
        } else if (is_host && d) {
            read_use(code, d, at);
        }
    }
    if (!code->arena->exhausted)
        VEC_EACH (use, &r.uses)
            revise(&r.all.items[use->descriptor], use, &r.creations.items[use->creation].settings);
    return r.creations;
}
