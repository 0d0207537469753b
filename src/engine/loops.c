#include "engine/loops.h"

#include "base/checked.h"
#include "engine/feeds.h"
#include "engine/handoffs.h"

#include <stdlib.h>
#include <string.h>

#define EACH_LOOP(loop, run) \
    for (const StageRun *end_ = (run)->stages; end_ <= run_last_stage(run); end_++) \
        for (Loop *loop = end_->loop; loop; loop = NULL)

static bool loop_holds(const Loop *loop, size_t index) {
    return loop->first <= index && index <= loop->last;
}

const Loop *loop_starting(const Run *run, size_t first, size_t end) {
    while (end-- > first)
        if (run->stages[end].loop && run->stages[end].loop->first == first)
            return run->stages[end].loop;
    return NULL;
}

const Loop *loop_with_frames(const Run *run) {
    EACH_LOOP(loop, run)
    if (run->chain->stages.items[loop->last].loop.every)
        return loop;
    return NULL;
}

static bool read_first(const LoopOptions *options, Loop *loop, Error *err) {
    char *end = NULL;
    loop->first = options->from ? strtoul(options->from, &end, 10) - 1 : loop->last;
    return (loop->first <= loop->last && !(end && *end)) ||
           FAIL(err, STATUS_USAGE,
                SETTING_TO("loop-from", "%s") " is no stage up to its own" REMEDY
                                              "put it after the loop's last kernel, and give the "
                                              "first one's number, from 1 to %zu",
                options->from, loop->last + 1);
}

static bool check_nesting(const Run *run, const Loop *loop, Error *err) {
    const Loop *framed = loop_with_frames(run);
    if (framed && framed != loop &&
        (loop_holds(loop, framed->last) || run->chain->stages.items[loop->last].loop.every))
        return FAIL(err, STATUS_USAGE,
                    SETTING("every") " is for one loop, which no other holds" REMEDY
                                     "give it once, after the outer loop's last kernel");
    for (size_t i = loop->first; i <= loop->last; i++) {
        const Loop *inner = run->stages[i].loop;
        if (inner && inner->first < loop->first)
            return FAIL(err, STATUS_USAGE,
                        "the loops over stages %zu to %zu and %zu to %zu overlap" REMEDY
                        "put one wholly inside the other, or after it",
                        inner->first + 1, i + 1, loop->first + 1, loop->last + 1);
    }
    return true;
}

bool loops_outline(Run *run, Error *err) {
    const Stage *stages = run->chain->stages.items;
    for (size_t i = 0; i < run->chain->stages.count; i++) {
        const LoopOptions *options = &stages[i].loop;
        if (!options->repeat && !options->flag && (options->every || options->from))
            return FAIL(err, STATUS_USAGE,
                        "%s is for a loop, and kernel '%s' ends none" REMEDY
                        "put it beside the loop's " SETTING("repeat") " or " SETTING("while"),
                        options->every ? SETTING("every") : SETTING("loop-from"),
                        stages[i].signature.kernel.name.name);
        if (!options->repeat && !options->flag)
            continue;
        Loop *loop = run->stages[i].loop = arena_alloc(run->arena, sizeof *loop);
        if (!loop)
            return FAIL_MEMORY(err);
        loop->last = i;
        if (!read_first(options, loop, err) || !check_nesting(run, loop, err))
            return false;
    }
    for (size_t i = 0; i < run->chain->stages.count; i++)
        if (stages[i].capture && loops_repeat(run, i))
            return FAIL(err, STATUS_USAGE,
                        "%s is a capture of one launch, which cannot be repeated" REMEDY
                        "run its code.ptx, or the kernel's source",
                        stages[i].spec.file);
    return true;
}

bool loops_repeat(const Run *run, size_t index) {
    const Loop *framed = loop_with_frames(run);
    EACH_LOOP(loop, run)
    if (loop_holds(loop, index))
        return true;
    return framed && index > framed->last;
}

// NULL if it names another stage.
static const char *flag_name(const Run *run, const Loop *loop, size_t index) {
    const char *name = run->chain->stages.items[loop->last].loop.flag;
    char *rest = NULL;
    size_t number = name && char_is_digit(*name) ? strtoul(name, &rest, 10) : 0;
    return !rest || *rest != '.' ? name : number == index + 1 ? rest + 1 : NULL;
}

Strings loops_flags(const Run *run, size_t index) {
    Strings names = {0};
    EACH_LOOP(loop, run)
    if (loop_holds(loop, index) && flag_name(run, loop, index))
        VEC_ADD(run->arena, &names, flag_name(run, loop, index));
    return names;
}

static bool is_same_variable(const Run *run, StageBuffer a, StageBuffer b) {
    const Stage *stages = run->chain->stages.items;
    return a.resource->slot->variable && a.resource->slot->variable == b.resource->slot->variable &&
           a.resource->slot->offset == b.resource->slot->offset &&
           stages[a.stage - run->stages].owner == stages[b.stage - run->stages].owner;
}

static bool find_flags(Run *run, Loop *loop, const char *given, Error *err) {
    Text written = {.arena = run->arena};
    for (size_t i = loop->first; i <= loop->last; i++) {
        const Plan *plan = &run->stages[i].plan;
        const char *name = flag_name(run, loop, i);
        StageBuffer flag = {&run->stages[i], name ? plan_find_resource(plan, name) : NULL};
        bool is_new =
            flag.resource && (flag.resource->slot->use.written || plan->signature->is_binary);
        VEC_EACH (known, &loop->flags)
            is_new = is_new &&
                     !(flag.resource->kind == SLOT_VALUE && is_same_variable(run, *known, flag));
        if (is_new)
            VEC_ADD(run->arena, &loop->flags, flag);
        VEC_EACH (r, &plan->resources)
            if (r->slot->use.written)
                text_join(&written, ", ", r->slot->name);
    }
    return loop->flags.count ||
           FAIL(err, STATUS_USAGE,
                SETTING_TO("while", "%s") " names no buffer or variable that the loop writes" REMEDY
                                          "have a kernel set one, as in *changed = 1%s%s",
                given, written.length ? "; it writes: " : "", text_string(&written));
}

static void explain(Run *run, StageRun *stage, const char *subject, const char *choice,
                    const char *why) {
    VEC_ADD(run->arena, &stage->plan.choices,
            (Choice){subject, choice, .claims = {{FROM_FLAG, NULL, why}}});
}

static void explain_loop(Run *run, const Loop *loop) {
    Arena *arena = run->arena;
    Text words = {.arena = arena};
    if (loop->first < loop->last)
        text_printf(&words, "stages %zu to %zu, ", loop->first + 1, loop->last + 1);
    if (loop->flags.count)
        text_printf(&words, "while '%s' is set%s", loop->flags.items->resource->slot->name,
                    loop->most ? ", and at most " : "");
    if (loop->most)
        text_printf(&words, "%zu pass%s", loop->most, loop->most == 1 ? "" : "es");
    if (loop->every)
        text_printf(&words, "; a frame every %zu", loop->every);
    StageRun *end = &run->stages[loop->last];
    explain(run, end, "loop", text_string(&words), "given");
    VEC_EACH (feed, &loop->feeds)
        explain(run, end, "next pass",
                arena_printf(arena, "%s %s", buffer_label(run, feed->to),
                             feed->to.resource == feed->from.resource
                                 ? "stays"
                                 : arena_printf(arena, "gets %s", buffer_label(run, feed->from))),
                feed->to.resource->next ? "given" : "outputs are the next inputs");
}

// Whether a pass may differ from the last. A sum that is handed on starts anew.
static bool moves_on(const Run *run, const Loop *loop) {
    bool moves = false;
    VEC_EACH (feed, &loop->feeds)
        moves |= feed->to.resource != feed->from.resource;
    for (size_t i = loop->first; i <= loop->last; i++) {
        const Plan *plan = &run->stages[i].plan;
        moves |= plan->follows_iteration || plan->signature->is_binary || plan->signature->prints;
        VEC_EACH (r, &plan->resources) {
            const Use *use = &r->slot->use;
            bool is_refilled =
                r->input && r->input->handoff && r->input->handoff->stage >= loop->first;
            moves |= use->written && !is_refilled &&
                     (r->kind == SLOT_VALUE ||
                      (use->read && (!use->atomic || i == loop->last || r->role_was_asked_for)));
        }
    }
    return moves;
}

bool loops_plan(Run *run, size_t index, Error *err) {
    StageRun *stage = &run->stages[index];
    const LoopOptions *options = &run->chain->stages.items[index].loop;
    Loop *loop = stage->loop;
    if (!loop)
        return true;
    if ((options->repeat && !plan_count(run->arena, &stage->plan, options->repeat,
                                        SETTING("repeat"), &loop->most, err)) ||
        (options->every && !plan_count(run->arena, &stage->plan, options->every, SETTING("every"),
                                       &loop->every, err)) ||
        (options->flag && !find_flags(run, loop, options->flag, err)) ||
        !feeds_find(run, loop, err))
        return false;
    explain_loop(run, loop);
    if (loop->most != 1 && !moves_on(run, loop))
        notes_add(run->notes, NOTE_WARNING,
                  "no output of kernel '%s' fills an input of its loop, so every pass gives the "
                  "same; name the pair, with " SETTING_TO(
                      "arg", "INPUT.next=OUTPUT") " after the kernel that reads it",
                  stage->plan.signature->kernel.name.name);
    return true;
}

// A sum that another stage takes within the loop is that pass's own. Anything else is state.
bool loop_restarts(const Loop *loop, StageBuffer place) {
    const Resource *r = place.resource;
    if (r->role_was_asked_for)
        return r->role == ROLE_OUT;
    bool is_taken =
        place.stage->renewals[r - place.stage->plan.resources.items].first_reader <= loop->last;
    VEC_EACH (feed, &loop->feeds)
        is_taken |= feed->from.resource == r;
    return is_taken && r->slot->use.atomic && r->role == ROLE_OUT;
}

static Renewal renewal_of(const Run *run, StageBuffer place) {
    const Resource *r = place.resource;
    const Plan *plan = &place.stage->plan;
    Renewal renewal = {SIZE_MAX, .varies = plan->signature->is_binary ||
                                           plan_is_steered_late(plan) ||
                                           atoms_have(&plan->signature->steers, ATOM_DATA) ||
                                           atoms_have(&r->slot->use.depends, ATOM_DATA)};
    // What a loop changes in a variable steers the kernel as data does.
    VEC_EACH (other, &plan->resources)
        renewal.varies |= other->kind == SLOT_VALUE &&
                          other->slot->variable->space != SPACE_CONST &&
                          (atoms_have(&plan->signature->steers, other->slot->atom) ||
                           atoms_have(&r->slot->use.depends, other->slot->atom));
    bool is_shared = false;
    for (StageRun *other = run->stages; other <= run_last_stage(run); other++) {
        size_t index = (size_t)(other - run->stages);
        VEC_EACH (handoff, &other->handoffs)
            if ((*handoff)->resource == r)
                renewal.first_reader = MIN(renewal.first_reader, index);
        VEC_EACH (twin, &other->plan.resources) {
            if (other == place.stage || !is_same_variable(run, place, (StageBuffer){other, twin}))
                continue;
            if (other > place.stage)
                renewal.first_reader = MIN(renewal.first_reader, index);
            is_shared |= twin->slot->use.written;
            renewal.is_contested |= loops_repeat(run, index) &&
                                    (twin->kind != SLOT_VALUE || twin->layout.will_be_filled);
        }
    }
    // Kernels that set a variable between them see to its start too.
    renewal.first_reader = is_shared ? SIZE_MAX : renewal.first_reader;
    return renewal;
}

static void explain_state(Run *run, StageBuffer place) {
    const Use *use = &place.resource->slot->use;
    size_t index = (size_t)(place.stage - run->stages);
    const Handoff *handoff = place.resource->input ? place.resource->input->handoff : NULL;
    for (const StageRun *end = place.stage; use->read && use->written && end <= run_last_stage(run);
         end++) {
        const Loop *loop = end->loop;
        if (!loop || !loop_holds(loop, index))
            continue;
        bool is_told =
            feed_into(loop, place.resource) || (handoff && handoff->stage >= loop->first);
        VEC_EACH (flag, &loop->flags)
            is_told |= flag->resource == place.resource;
        if (!is_told)
            explain(run, place.stage, "next pass",
                    arena_printf(run->arena, "'%s' %s", place.resource->slot->name,
                                 loop_restarts(loop, place) ? "starts anew" : "keeps its contents"),
                    "role=out starts it anew, and role=inout keeps it");
        return;
    }
}

bool loops_complete(Run *run, Error *err) {
    for (StageRun *stage = run->stages; stage <= run_last_stage(run); stage++) {
        if (!loops_repeat(run, (size_t)(stage - run->stages)))
            continue;
        stage->renewals = arena_array(run->arena, stage->plan.resources.count, sizeof(Renewal));
        if (!stage->renewals)
            return FAIL_MEMORY(err);
        VEC_EACH (r, &stage->plan.resources) {
            stage->renewals[r - stage->plan.resources.items] =
                renewal_of(run, (StageBuffer){stage, r});
            explain_state(run, (StageBuffer){stage, r});
        }
    }
    feeds_find_swaps(run);
    return arena_check(run->arena, err);
}
