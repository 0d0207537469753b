#include "engine/passes.h"

#include "base/clock.h"
#include "engine/feeds.h"
#include "engine/loops.h"
#include "engine/observe.h"

// Why stages that have run are launched again.
typedef struct {
    const Loop *loop;  // it has begun another pass; NULL in a first one
    bool is_for_frame; // they come after that loop, so they keep nothing from last time
} Again;

static bool changes_variable(const Plan *plan, const char *symbol) {
    VEC_EACH (r, &plan->resources)
        if (r->slot->variable && string_is(r->slot->variable->name, symbol) &&
            (r->kind != SLOT_VALUE || r->layout.will_be_filled || r->slot->use.written))
            return true;
    return false;
}

// An earlier stage of the same module cannot be launched again once this one has run.
static void mark_stale(Run *run, const Execution *later) {
    for (StageRun *earlier = run->stages; &earlier->execution != later; earlier++)
        VEC_EACH (r, &earlier->plan.resources)
            earlier->execution.is_stale |= earlier->execution.module == later->module &&
                                           r->slot->variable &&
                                           changes_variable(later->plan, r->slot->variable->name);
}

static bool fetch_numbers(Arena *arena, const Execution *e, const Resource *r, Image *image,
                          Error *err) {
    if (!queue_settle(e->pool->queue, err) ||
        !image_reserve(arena, r->extent, r->format, image, err) ||
        !execution_fetch(e, r, image, err))
        return false;
    image->format = r->packed_by_default ? r->layout.format : r->format;
    return true;
}

static bool read_number(Arena *arena, const Handoff *from, size_t index, Number *value,
                        Error *err) {
    Image image;
    if (!fetch_numbers(arena, from->execution, from->resource, &image, err))
        return false;
    *value = sample_load(image.format.type, image.pixels + index * sample_size(image.format.type));
    return true;
}

static bool set_moment(Walk *w, const StageRun *stage, Error *err) {
    return plan_set_moment(w->run->arena, &stage->plan, &(Moment){w->iteration, read_number}, err);
}

// Those of a stage that has not run yet wait for it.
static bool clear_flags(const Loop *loop, const StageRun *only, Error *err) {
    VEC_EACH (flag, &loop->flags)
        if ((only ? flag->stage == only : flag->stage->launches > 0) &&
            !execution_clear(&flag->stage->execution, flag->resource, err))
            return false;
    return true;
}

static bool prepare(Walk *w, StageRun *stage, Error *err) {
    Run *run = w->run;
    const Chain *chain = run->chain;
    const Stage *owner = chain->stages.items[stage - run->stages].owner;
    Module **module = &w->modules[owner - chain->stages.items];
    if (!queue_settle(w->pool->queue, err) ||
        (!*module && !module_load(w->pool->queue, &owner->own_program, module, err)) ||
        !set_moment(w, stage, err))
        return false;
    Execution *execution = &stage->execution;
    *execution = (Execution){.arena = run->arena,
                             .pool = w->pool,
                             .module = *module,
                             .plan = &stage->plan,
                             .notes = run->notes,
                             .repeats = stage->renewals};
    mark_stale(run, execution);
    if (!execution_prepare(execution, err))
        return false;
    execution->launch.timeout = chain->timeout;
    execution->launch.check = chain->check;
    execution->launch.printed = &run->printed;
    for (const StageRun *end = stage; stage->renewals && end <= run_last_stage(run); end++)
        if (end->loop && !clear_flags(end->loop, stage, err))
            return false;
    return true;
}

static bool is_flag(const Run *run, StageBuffer place) {
    for (const StageRun *end = place.stage; end <= run_last_stage(run); end++)
        if (end->loop)
            VEC_EACH (flag, &end->loop->flags)
                if (flag->resource == place.resource)
                    return true;
    return false;
}

// A loop inside the one that has gone on starts from its own first inputs.
static bool is_fed_inside(const Run *run, StageBuffer place, Again again) {
    const StageRun *end =
        again.is_for_frame ? run_last_stage(run) + 1 : &run->stages[again.loop->last];
    for (const StageRun *inner = place.stage; inner < end; inner++)
        if (inner->loop && feed_into(inner->loop, place.resource))
            return true;
    return false;
}

static bool must_restart(const Run *run, StageBuffer place, const Renewal *renewal, Again again) {
    const Resource *r = place.resource;
    const Use *use = &r->slot->use;
    const Handoff *handoff = r->input ? r->input->handoff : NULL;
    if (feed_into(again.loop, r))
        return false;
    if (r->is_late || (handoff && handoff->stage >= again.loop->first) ||
        is_fed_inside(run, place, again))
        return true;
    if (!use->written && !(r->role == ROLE_OUT && place.stage->plan.signature->is_binary))
        return r->kind == SLOT_VALUE && renewal->is_contested &&
               (r->layout.will_be_filled || r->listed.size);
    if (is_flag(run, place))
        return false;
    if (!use->read && r->kind != SLOT_VALUE && r->role == ROLE_OUT)
        return renewal->varies;
    return again.is_for_frame || loop_restarts(again.loop, place);
}

static bool renew(Walk *w, StageRun *stage, Again again, Error *err) {
    if (!set_moment(w, stage, err))
        return false;
    VEC_EACH (r, &stage->plan.resources) {
        const Renewal *renewal = &stage->renewals[r - stage->plan.resources.items];
        if ((must_restart(w->run, (StageBuffer){stage, r}, renewal, again) &&
             !execution_restart(&stage->execution, r, err)) ||
            (renewal->is_contested && !execution_rebind(&stage->execution, r, err)))
            return false;
    }
    return true;
}

static bool launch(Walk *w, StageRun *stage, Again again, Error *err) {
    Run *run = w->run;
    Queue *queue = w->pool->queue;
    Execution *e = &stage->execution;
    if (queue->budget && queue->budget->is_interrupted)
        return queue_settle(queue, err) && FAIL(err, STATUS_FAULT, "the run was interrupted");
    bool is_first = !stage->launches++;
    if (!(is_first ? prepare(w, stage, err) : renew(w, stage, again, err)) ||
        (chain_needs_cpu(run->chain) && !observe_stage(run, stage, err)))
        return false;
    if (!is_first)
        return queue_launch_again(queue, e->module, &e->launch, stage->once, err);
    if (!queue_launch(queue, e->module, &e->launch, &stage->once, err)) {
        run->refused = stage;
        return false;
    }
    stage->seconds = stage->once;
    notes_add(run->notes, NOTE_VERBOSE, "kernel '%s' took %.3f ms on %s",
              stage->plan.signature->kernel.name.name, stage->once * 1e3, queue->device->name);
    return true;
}

static bool run_loop(Walk *w, const Loop *loop, Again again, Error *err);

// Loops that end before `loops_end` are taken whole.
static bool step(Walk *w, size_t *index, size_t loops_end, Again again, Error *err) {
    const Loop *loop = loop_starting(w->run, *index, loops_end);
    StageRun *stage = &w->run->stages[*index];
    *index = (loop ? loop->last : *index) + 1;
    return loop ? run_loop(w, loop, again, err) : launch(w, stage, again, err);
}

// After a swap, the output holds an input's pixels. If that was an output too, they have the same
// gaps, and may stay.
static bool feed_back(Walk *w, const Feed *feed, size_t passes, Error *err) {
    Execution *to = &feed->to.stage->execution, *from = &feed->from.stage->execution;
    const Resource *input = feed->to.resource, *output = feed->from.resource;
    if (input == output)
        return true;
    // The CPU device names a buffer by its memory, and its copies cost little beside its kernels.
    if (!feed->can_swap || w->pool->queue->device->kind != DEVICE_GPU)
        return execution_copy(to, input, &(Handoff){0, from, output, feed->label}, err);
    return execution_swap(to, input, from, output, err) &&
           ((passes > 1 && !input->slot->use.written) || execution_restart(from, output, err));
}

static bool any_flag_is_set(Walk *w, const Loop *loop, bool *is_set, Error *err) {
    Arena scratch = arena_beside(w->run->arena);
    bool ok = true;
    *is_set = false;
    VEC_EACH (flag, &loop->flags) {
        Image image = {0};
        ok = ok && fetch_numbers(&scratch, &flag->stage->execution, flag->resource, &image, err);
        for (size_t at = 0; ok && !*is_set && at < image_size(&image);
             at += sample_size(image.format.type))
            *is_set = sample_load(image.format.type, image.pixels + at) != 0;
    }
    arena_free(&scratch);
    return ok;
}

static bool give_frame(Walk *w, const Loop *loop, Error *err) {
    Run *run = w->run;
    size_t count = run->chain->stages.count, iteration = w->iteration;
    if (!queue_settle(w->pool->queue, err))
        return false;
    double start = clock_seconds();
    for (size_t i = loop->last + 1; i < count;)
        if (!step(w, &i, count, (Again){loop, true}, err))
            return false;
    VEC_EACH (result, &run->results)
        if (result->path && *result->path && result->stage->renewals &&
            result->stage >= &run->stages[loop->first] &&
            !(queue_settle(w->pool->queue, err) &&
              execution_take(&result->stage->execution, result->resource, &result->image, err)))
            return false;
    bool ok = queue_settle(w->pool->queue, err) && run->take_frame(run, err);
    w->iteration = iteration;
    w->aside += clock_seconds() - start;
    return ok;
}

static bool check_time(Walk *w, const Loop *loop, size_t passes, double start, Error *err) {
    const Chain *chain = w->run->chain;
    if ((loop->most && !chain->times_loops) || clock_seconds() - start <= chain->timeout)
        return true;
    w->pool->queue->timed_out = true;
    return FAIL(err, STATUS_FAULT,
                "the loop had not ended after %zu passes, and %g s" REMEDY
                "set its flag only where something has changed; or give " SETTING(
                    "repeat") " for the most passes, or a longer " SETTING("timeout"),
                passes, chain->timeout);
}

// The passes after the first are timed as a whole, and shared out as that one was.
static void share_time(Walk *w, const Loop *loop, double seconds) {
    StageRun *first = &w->run->stages[loop->first], *last = &w->run->stages[loop->last];
    double total = 0;
    for (const StageRun *stage = first; stage <= last; stage++)
        total += stage->seconds;
    for (StageRun *stage = first; stage <= last && total > 0; stage++)
        stage->seconds *= 1 + seconds / total;
}

static bool run_pass(Walk *w, const Loop *loop, size_t pass, Again again, Error *err) {
    bool ok = clear_flags(loop, NULL, err);
    for (size_t i = loop->first; ok && i <= loop->last;) {
        w->iteration = pass;
        ok = step(w, &i, loop->last, again, err);
    }
    w->iteration = pass;
    return ok;
}

static bool run_passes(Walk *w, const Loop *loop, Again again, size_t *passes, Error *err) {
    Run *run = w->run;
    bool is_timed = !run->stages[loop->first].launches, goes_on = true;
    double start = clock_seconds(), second_start = start, aside = w->aside;
    for (;; again = (Again){loop, false}) {
        if (!run_pass(w, loop, (*passes)++, again, err) ||
            (loop->flags.count && !any_flag_is_set(w, loop, &goes_on, err)))
            return false;
        if (*passes == 1)
            second_start = clock_seconds();
        if (!goes_on || *passes == loop->most)
            break;
        if (!check_time(w, loop, *passes, start + w->aside - aside, err) ||
            (loop->every && run->take_frame && *passes % loop->every == 0 &&
             !give_frame(w, loop, err)))
            return false;
        VEC_EACH (feed, &loop->feeds)
            if (!feed_back(w, feed, *passes, err))
                return false;
    }
    if (goes_on && loop->flags.count)
        notes_add(run->notes, NOTE_WARNING,
                  "'%s' was still set after the %zu pass%s that " SETTING(
                      "repeat") " allows, so the result has not settled",
                  loop->flags.items->resource->slot->name, *passes, *passes == 1 ? "" : "es");
    if (is_timed && !queue_settle(w->pool->queue, err))
        return false;
    if (is_timed && *passes > 1)
        share_time(w, loop, clock_seconds() - second_start - (w->aside - aside));
    return true;
}

// A GPU's fault may show first as the failure of some other call, and some passes late.
static bool run_loop(Walk *w, const Loop *loop, Again again, Error *err) {
    Queue *queue = w->pool->queue;
    size_t passes = 0;
    if (run_passes(w, loop, again, &passes, err))
        return true;
    Error fault = {0};
    if (!queue_settle(queue, &fault))
        *err = fault;
    if (passes > 1 && (queue->lost_device || !queue->timed_out))
        error_prefix(err, arena_printf(w->run->arena, "%s iteration %zu",
                                       queue->lost_device ? "by" : "in", passes - 1));
    return false;
}

bool walk_on(Walk *w, size_t *index, Error *err) {
    Run *run = w->run;
    Error fault = {0};
    bool ok = step(w, index, run->chain->stages.count, (Again){loop_with_frames(run), true}, err);
    if (queue_settle(w->pool->queue, &fault))
        return ok;
    *err = fault;
    return false;
}
