#include "cli/sweep.h"

#include "base/checked.h"
#include "cli/parse.h"

#include <string.h>

enum { MAX_COMBINATIONS = 10000 };

// A slash inside brackets divides.
static Strings split_values(Arena *arena, const char *at) {
    Strings values = {0};
    for (int length = 0, depth = 0;; length++) {
        depth += (at[length] == '(') - (at[length] == ')');
        if (at[length] && (at[length] != '/' || depth))
            continue;
        VEC_ADD(arena, &values, arena_strndup(arena, at, (size_t)length));
        if (!at[length])
            return values;
        at += length + 1;
        length = -1;
    }
}

static Sweep sweep_parse(Arena *arena, const char *text) {
    bool is_macro = string_starts(text, "-D");
    const char *equals = strchr(text, '='), *start = text + (is_macro ? 2 : strspn(text, "-"));
    const char *name = arena_strndup(arena, start, (size_t)(equals - start));
    SweepKind kind = is_macro                                                      ? SWEEP_MACRO
                     : string_in(name, "block grid threads shared filter address") ? SWEEP_OPTION
                     : strchr(name, '.') || char_is_digit(*name)                   ? SWEEP_ARGUMENT
                                                                                   : SWEEP_UNKNOWN;
    return (Sweep){.kind = kind, .name = name, .values = split_values(arena, equals + 1)};
}

size_t sweep_value_index(const Sweep *sweep, size_t combination) {
    return combination / sweep->stride % sweep->values.count;
}

static void copy_stages(const Cli *cli, const Stage *first, Arena *arena, Chain *chain) {
    memset(&chain->stages, 0, sizeof chain->stages);
    const Stage *end = cli->chain.stages.items + cli->chain.stages.count;
    for (const Stage *stage = first; stage < end && (stage == first || !stage->is_rival); stage++)
        VEC_ADD(arena, &chain->stages, stage_copy(arena, stage));
}

// `target` may go on with a member or a property. An index, and the `*` of --filter, always pass.
static bool has_argument(const Signature *signature, const char *target) {
    Arena scratch = {0};
    const char *name = arena_strndup(&scratch, target, strcspn(target, ".["));
    bool found = char_is_digit(*target) || *target == '*';
    VEC_EACH (slot, &signature->slots)
        found |= slot_answers_to(slot, name, false) || slot_answers_to(slot, name, true);
    arena_free(&scratch);
    return found;
}

// The first stage that has the argument, or SIZE_MAX.
static size_t stage_with(const Contender *contender, const char *name) {
    for (size_t i = 0; i < contender->probe.stages.count; i++)
        if (has_argument(&contender->probe.stages.items[i].signature, name))
            return i;
    return SIZE_MAX;
}

static bool any_has(const Contest *contest, const char *name) {
    VEC_EACH (contender, &contest->contenders)
        if (stage_with(contender, name) != SIZE_MAX)
            return true;
    return false;
}

// A name that the compiler finds undefined is a macro with no default.
static bool learn_macros(Arena *arena, Contest *contest, const Error *failure) {
    bool learnt = false;
    VEC_EACH (sweep, &contest->sweeps) {
        if (sweep->kind == SWEEP_UNKNOWN &&
            strstr(failure->detail, arena_printf(arena, "\"%s\"", sweep->name))) {
            sweep->kind = SWEEP_MACRO;
            learnt = true;
        }
    }
    return learnt;
}

static void probe(Cli *cli, Contest *contest, Contender *contender) {
    Arena *arena = &cli->arena;
    Chain *chain = &contender->probe;
    Error failure;
    do {
        failure = (Error){0};
        *chain = cli->chain;
        copy_stages(cli, contender->first, arena, chain);
        if (!chain->stages.count)
            return;
        VEC_EACH (sweep, &contest->sweeps)
            if (sweep->kind == SWEEP_MACRO)
                VEC_ADD(arena, &chain->stages.items->flags.defines,
                        arena_printf(arena, "%s=%s", sweep->name, sweep->values.items[0]));
        if (chain_compile(arena, chain, NULL, &failure))
            return;
    } while (learn_macros(arena, contest, &failure));
    chain->stages.count = 0;
}

// A name that no kernel has as an argument is a macro's.
static void tell_kinds(Cli *cli, Contest *contest) {
    bool needs_probes = false;
    VEC_EACH (sweep, &contest->sweeps)
        needs_probes |= sweep->kind == SWEEP_UNKNOWN || sweep->kind == SWEEP_ARGUMENT;
    VEC_EACH (contender, &contest->contenders)
        if (needs_probes)
            probe(cli, contest, contender);
    VEC_EACH (sweep, &contest->sweeps)
        if (sweep->kind == SWEEP_UNKNOWN)
            sweep->kind = any_has(contest, sweep->name) ? SWEEP_ARGUMENT : SWEEP_MACRO;
}

bool contest_plan(Cli *cli, Contest *contest, Error *err) {
    *contest = (Contest){.combinations = 1};
    VEC_EACH (stage, &cli->chain.stages)
        if (stage == cli->chain.stages.items || stage->is_rival)
            VEC_ADD(&cli->arena, &contest->contenders, (Contender){.first = stage});
    VEC_EACH (text, &cli->sweeps)
        VEC_ADD(&cli->arena, &contest->sweeps, sweep_parse(&cli->arena, *text));
    for (size_t i = contest->sweeps.count; i--;) {
        Sweep *sweep = &contest->sweeps.items[i];
        sweep->stride = contest->combinations;
        contest->combinations = size_mul(contest->combinations, sweep->values.count);
    }
    if (contest->combinations > MAX_COMBINATIONS)
        return FAIL(err, STATUS_USAGE,
                    "the sweeps make %zu combinations, over the limit of %d" REMEDY
                    "sweep fewer values",
                    contest->combinations, MAX_COMBINATIONS);
    if (!arena_check(&cli->arena, err))
        return false;
    tell_kinds(cli, contest);
    return arena_check(&cli->arena, err);
}

// SIZE_MAX if it is for other contenders. An argument that none has is left for the plan to refuse.
static size_t stage_swept(const Contest *contest, const Contender *contender, const Sweep *sweep) {
    return sweep->kind == SWEEP_ARGUMENT && contender->probe.stages.count &&
                   any_has(contest, sweep->name)
               ? stage_with(contender, sweep->name)
               : 0;
}

bool contest_repeats(const Contest *contest, const Contender *contender, size_t combination) {
    VEC_EACH (sweep, &contest->sweeps)
        if (sweep_value_index(sweep, combination) &&
            stage_swept(contest, contender, sweep) == SIZE_MAX)
            return true;
    return false;
}

static void put_word(Text *words, const char *word) {
    bool is_plain = *word && !strpbrk(word, " *()<>[]&|;$\"");
    text_join(words, " ", is_plain ? word : arena_printf(words->arena, "'%s'", word));
}

static void put_option(Text *words, const char *option, const char *value) {
    put_word(words, option);
    put_word(words, value);
}

static void put_added(Text *words, const char *option, const Strings *base, const Strings *own) {
    for (size_t i = base->count; i < own->count; i++)
        put_option(words, option, own->items[i]);
}

static void put_changed(Text *words, const char *option, const char *base, const char *own) {
    if (own != base)
        put_option(words, option, own);
}

static void put_argument(Text *words, const Argument *argument) {
    if (string_is(argument->target, "*.normalized"))
        put_word(words, "--normalized");
    else if (string_starts(argument->target, "*."))
        put_option(words, arena_printf(words->arena, "--%s", argument->target + 2),
                   argument->value);
    else
        put_option(words, "--arg",
                   arena_printf(words->arena, "%s=%s", argument->target, argument->value));
}

// What tells a rival from the first kernel, which may be the same one.
static void put_own_options(Text *words, const Stage *base, const Stage *rival) {
    const LaunchOptions *a = &base->options, *b = &rival->options;
    put_added(words, "-D", &base->flags.defines, &rival->flags.defines);
    put_added(words, "-I", &base->flags.include_folders, &rival->flags.include_folders);
    put_added(words, "--nvrtc-option", &base->flags.nvrtc_options, &rival->flags.nvrtc_options);
    put_changed(words, "--size", a->size, b->size);
    put_changed(words, "--block", a->block, b->block);
    put_changed(words, "--grid", a->grid, b->grid);
    put_changed(words, "--threads", a->threads, b->threads);
    put_changed(words, "--shared", a->shared, b->shared);
    for (size_t i = a->arguments.count; i < b->arguments.count; i++)
        put_argument(words, &b->arguments.items[i]);
}

static bool sweep_apply(const Sweep *sweep, size_t combination, Cli *branch, Stage *stage,
                        Text *words, Error *err) {
    const char *option = sweep->kind == SWEEP_MACRO ? "-D" : "--arg",
               *value = sweep->values.items[sweep_value_index(sweep, combination)];
    if (sweep->kind == SWEEP_OPTION)
        option = arena_printf(&branch->arena, "--%s", sweep->name);
    else
        value = arena_printf(&branch->arena, "%s=%s", sweep->name, value);
    put_option(words, option, value);
    return cli_apply_option(branch, stage, option, value, err);
}

static void spell_stage(Arena *arena, KernelSpec spec, const Text *flags, Spelling *s) {
    Text name = {.arena = flags->arena};
    if (*s->kernel)
        text_puts(&name, " --then");
    put_word(&name,
             spec.name ? arena_printf(name.arena, "%s:%s", spec.file, spec.name) : spec.file);
    const char *own = text_string(flags);
    s->kernel = arena_printf(arena, "%s%s", s->kernel, text_string(&name));
    s->flags = arena_printf(arena, "%s%s%s", s->flags, *s->flags && *own ? " " : "", own);
    s->whole = arena_printf(arena, "%s%s%s%s", s->whole, text_string(&name), *own ? " " : "", own);
}

bool contest_enter(Cli *cli, const Contest *contest, const Contender *contender, size_t combination,
                   Cli *branch, Spelling *spelling, Error *err) {
    copy_stages(cli, contender->first, &branch->arena, &branch->chain);
    *spelling = (Spelling){"", "", ""};
    bool ok = true;
    for (size_t i = 0; i < branch->chain.stages.count; i++) {
        Stage *stage = &branch->chain.stages.items[i];
        Text flags = {.arena = &branch->arena};
        if (!i)
            put_own_options(&flags, cli->chain.stages.items, stage);
        VEC_EACH (sweep, &contest->sweeps)
            if (stage_swept(contest, contender, sweep) == i)
                ok &= sweep_apply(sweep, combination, branch, stage, &flags, err);
        spell_stage(&cli->arena, stage->spec, &flags, spelling);
    }
    return ok && arena_check(&branch->arena, err);
}

void contest_drop_inherited(const Cli *cli, const Contender *contender, Stage *compiled) {
    size_t inherited =
        contender->first->is_rival ? cli->chain.stages.items->options.arguments.count : 0;
    Argument *arguments = compiled->options.arguments.items;
    size_t kept = 0;
    for (size_t i = 0; i < compiled->options.arguments.count; i++)
        if (i >= inherited || has_argument(&compiled->signature, arguments[i].target))
            arguments[kept++] = arguments[i];
    compiled->options.arguments.count = kept;
}
