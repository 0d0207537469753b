#include "jobs/sweep.h"

#include "base/checked.h"
#include "capture/load.h"
#include "jobs/startup.h"

#include <string.h>

enum { MAX_COMBINATIONS = 10000 };

size_t sweep_value_index(const Sweep *sweep, size_t combination) {
    return combination / sweep->stride % sweep->values.count;
}

static const char *spec_text(Arena *arena, KernelSpec spec) {
    return spec.name ? arena_printf(arena, "%s:%s", spec.file, spec.name) : spec.file;
}

static void copy_stages(const Job *job, const Stage *first, Arena *arena, Chain *chain) {
    memset(&chain->stages, 0, sizeof chain->stages);
    const Stage *end = job->request.chain.stages.items + job->request.chain.stages.count;
    for (const Stage *stage = first; stage < end && (stage == first || !stage->is_rival); stage++)
        VEC_ADD(arena, &chain->stages, stage_copy(arena, stage));
    // A capture's rival is launched as the capture was.
    Stage *rival = first->is_rival ? chain->stages.items : NULL;
    KernelSpec base = job->request.chain.stages.items->spec;
    if (rival && path_is_capture(base.file)) {
        rival->swap = path_is_capture(rival->spec.file) ? NULL : spec_text(arena, rival->spec);
        rival->spec = rival->swap ? base : rival->spec;
    }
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
static size_t stage_with(const Candidate *candidate, const char *name) {
    for (size_t i = 0; i < candidate->compiled.stages.count; i++)
        if (has_argument(&candidate->compiled.stages.items[i].signature, name))
            return i;
    return SIZE_MAX;
}

static bool any_has(const Variants *variants, const char *name) {
    VEC_EACH (candidate, &variants->candidates)
        if (stage_with(candidate, name) != SIZE_MAX)
            return true;
    return false;
}

// A name that the compiler finds undefined is a macro with no default.
static bool learn_macros(Arena *arena, Variants *variants, const Error *failure) {
    bool learnt = false;
    VEC_EACH (sweep, &variants->job->request.sweeps) {
        if (sweep->kind == SWEEP_UNKNOWN &&
            strstr(failure->detail, arena_printf(arena, "\"%s\"", sweep->name))) {
            sweep->kind = SWEEP_MACRO;
            learnt = true;
        }
    }
    return learnt;
}

static void compile_candidate(Variants *variants, const Device *device, Candidate *candidate) {
    Job *job = variants->job;
    Arena *arena = &job->arena;
    Chain *chain = &candidate->compiled;
    Error failure;
    do {
        failure = (Error){0};
        *chain = job->request.chain;
        copy_stages(job, candidate->first, arena, chain);
        if (!chain->stages.count)
            return;
        VEC_EACH (sweep, &variants->job->request.sweeps)
            if (sweep->kind == SWEEP_MACRO)
                VEC_ADD(arena, &chain->stages.items->flags.defines,
                        arena_printf(arena, "%s=%s", sweep->name, sweep->values.items[0]));
        if (chain_compile(arena, chain, device, NULL, &failure))
            return;
    } while (learn_macros(arena, variants, &failure));
    chain->stages.count = 0;
}

// A name that no kernel has as an argument is a macro's.
static void tell_kinds(Variants *variants, const Device *device) {
    bool needs_signatures = false;
    VEC_EACH (sweep, &variants->job->request.sweeps)
        needs_signatures |= sweep->kind == SWEEP_UNKNOWN || sweep->kind == SWEEP_ARGUMENT;
    VEC_EACH (candidate, &variants->candidates)
        if (needs_signatures)
            compile_candidate(variants, device, candidate);
    VEC_EACH (sweep, &variants->job->request.sweeps)
        if (sweep->kind == SWEEP_UNKNOWN)
            sweep->kind = any_has(variants, sweep->name) ? SWEEP_ARGUMENT : SWEEP_MACRO;
}

bool variants_list(Job *job, const Device *device, Variants *variants, Error *err) {
    *variants = (Variants){.job = job, .combinations = 1};
    VEC_EACH (stage, &job->request.chain.stages)
        if (stage == job->request.chain.stages.items || stage->is_rival)
            VEC_ADD(&job->arena, &variants->candidates, (Candidate){.first = stage});
    for (size_t i = variants->job->request.sweeps.count; i--;) {
        Sweep *sweep = &variants->job->request.sweeps.items[i];
        sweep->stride = variants->combinations;
        variants->combinations = size_mul(variants->combinations, sweep->values.count);
    }
    if (variants->combinations > MAX_COMBINATIONS)
        return FAIL(err, STATUS_USAGE,
                    "the sweeps make %zu combinations, over the limit of %d" REMEDY
                    "sweep fewer values",
                    variants->combinations, MAX_COMBINATIONS);
    if (!arena_check(&job->arena, err))
        return false;
    tell_kinds(variants, device);
    return arena_check(&job->arena, err);
}

// SIZE_MAX if it is for other candidates. An argument that none has is left for the plan to refuse.
static size_t stage_swept(const Variants *variants, const Candidate *candidate,
                          const Sweep *sweep) {
    return sweep->kind == SWEEP_ARGUMENT && candidate->compiled.stages.count &&
                   any_has(variants, sweep->name)
               ? stage_with(candidate, sweep->name)
               : 0;
}

bool variant_repeats(const Variants *variants, Variant variant) {
    VEC_EACH (sweep, &variants->job->request.sweeps)
        if (sweep_value_index(sweep, variant.combination) &&
            stage_swept(variants, variant.candidate, sweep) == SIZE_MAX)
            return true;
    return false;
}

static const char *quoted(Arena *arena, const char *word) {
    return *word && !strpbrk(word, " *()<>[]&|;$\"") ? word : arena_printf(arena, "'%s'", word);
}

static void put_option(Text *words, const char *name, const char *value) {
    text_join(
        words, " ",
        arena_printf(words->arena, SETTING_TO("%s", "%s"), name, quoted(words->arena, value)));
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
        text_join(words, " ", SETTING("normalized"));
    else if (string_starts(argument->target, "*."))
        put_option(words, argument->target + 2, argument->value);
    else
        put_option(words, "arg",
                   arena_printf(words->arena, "%s=%s", argument->target, argument->value));
}

// What tells a rival from the first kernel, which may be the same one.
static void put_own_options(Text *words, const Stage *base, const Stage *rival) {
    const LaunchOptions *a = &base->options, *b = &rival->options;
    put_added(words, "define", &base->flags.defines, &rival->flags.defines);
    put_added(words, "include", &base->flags.include_folders, &rival->flags.include_folders);
    put_added(words, "nvrtc-option", &base->flags.nvrtc_options, &rival->flags.nvrtc_options);
    put_changed(words, "size", a->size, b->size);
    put_changed(words, "block", a->block, b->block);
    put_changed(words, "grid", a->grid, b->grid);
    put_changed(words, "threads", a->threads, b->threads);
    put_changed(words, "shared", a->shared, b->shared);
    put_changed(words, "repeat", base->loop.repeat, rival->loop.repeat);
    put_changed(words, "while", base->loop.flag, rival->loop.flag);
    for (size_t i = a->arguments.count; i < b->arguments.count; i++)
        put_argument(words, &b->arguments.items[i]);
}

static bool sweep_apply(const Sweep *sweep, size_t combination, Job *branch, Stage *stage,
                        Text *words, Error *err) {
    const char *option = sweep->kind == SWEEP_MACRO ? "define" : "arg",
               *value = sweep->values.items[sweep_value_index(sweep, combination)];
    if (sweep->kind == SWEEP_SETTING)
        option = sweep->name;
    else
        value = arena_printf(&branch->arena, "%s=%s", sweep->name, value);
    put_option(words, option, value);
    return branch->front->apply(branch, stage, option, value, err);
}

static void name_stage(Arena *arena, const Stage *stage, const char *own, VariantName *name) {
    const char *kernel = quoted(arena, stage->swap ? stage->swap : spec_text(arena, stage->spec));
    if (*name->kernel)
        kernel = arena_printf(arena, " " SETTING_TO("then", "%s"), kernel);
    name->kernel = arena_printf(arena, "%s%s", name->kernel, kernel);
    name->settings =
        arena_printf(arena, "%s%s%s", name->settings, *name->settings && *own ? " " : "", own);
    name->whole = arena_printf(arena, "%s%s%s%s", name->whole, kernel, *own ? " " : "", own);
}

// A rival starts from the first kernel's arguments, and may have no use for some.
static void drop_inherited(size_t inherited, Stage *compiled) {
    Argument *arguments = compiled->options.arguments.items;
    size_t kept = 0;
    for (size_t i = 0; i < compiled->options.arguments.count; i++)
        if (i >= inherited || has_argument(&compiled->signature, arguments[i].target))
            arguments[kept++] = arguments[i];
    compiled->options.arguments.count = kept;
}

bool variant_compile(const Variants *variants, Variant variant, const Device *device, Job *branch,
                     VariantName *name, Error *err) {
    Job *job = variants->job;
    const Stage *base = job->request.chain.stages.items;
    Chain *chain = &branch->request.chain;
    copy_stages(job, variant.candidate->first, &branch->arena, chain);
    *name = (VariantName){"", "", ""};
    bool ok = true;
    for (size_t i = 0; i < chain->stages.count; i++) {
        Stage *stage = &chain->stages.items[i];
        Text own = {.arena = &branch->arena};
        if (!i)
            put_own_options(&own, base, stage);
        VEC_EACH (sweep, &job->request.sweeps)
            if (stage_swept(variants, variant.candidate, sweep) == i)
                ok &= sweep_apply(sweep, variant.combination, branch, stage, &own, err);
        name_stage(&job->arena, stage, text_string(&own), name);
    }
    if (!ok || !arena_check(&branch->arena, err) || !startup_compile(branch, device, err))
        return false;
    if (variant.candidate->first->is_rival)
        drop_inherited(base->options.arguments.count, chain->stages.items);
    return true;
}
