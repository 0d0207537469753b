#include "engine/feeds.h"

#include "engine/handoffs.h"

#include <string.h>

typedef VEC(StageBuffer) StageBuffers;

const Feed *feed_into(const Loop *loop, const Resource *r) {
    VEC_EACH (feed, &loop->feeds)
        if (feed->to.resource == r)
            return feed;
    return NULL;
}

static bool is_source(const Loop *loop, const Resource *r) {
    VEC_EACH (feed, &loop->feeds)
        if (feed->from.resource == r)
            return true;
    return false;
}

static bool add(Run *run, Loop *loop, StageBuffer to, StageBuffer from, Error *err) {
    const Resource *a = to.resource, *b = from.resource;
    if (!extent_equal(a->extent, b->extent) &&
        ((a->is_image && b->is_image) || extent_count(a->extent) != extent_count(b->extent)))
        return FAIL(
            err, STATUS_USAGE,
            "%s is %s, so it cannot fill %s, which is %s, for the loop's next pass" REMEDY
            "keep the size; or name what fills it, with " SETTING_TO(
                "arg", "%s.next=OUTPUT") ", or keep it as it is, with " SETTING_TO("arg",
                                                                                   "%s.next=%s"),
            buffer_label(run, from), extent_name(b->extent).text, buffer_label(run, to),
            extent_name(a->extent).text, a->slot->name, a->slot->name, a->slot->name);
    return VEC_PUSH(run->arena, &loop->feeds, (Feed){to, from, buffer_label(run, from), false}) ||
           FAIL_MEMORY(err);
}

// It is for the innermost loop that holds a buffer of that name.
static bool add_stated(Run *run, Loop *loop, StageBuffer to, Error *err) {
    const char *name = to.resource->next + (*to.resource->next == '@');
    StageBuffer from = to;
    for (const StageRun *inner = to.stage; inner < &run->stages[loop->last]; inner++)
        if (inner->loop && feed_into(inner->loop, to.resource))
            return true;
    if (plan_find_resource(&to.stage->plan, name) != to.resource)
        from.resource = run_find_resource(run, loop->last + 1, name, &from.stage);
    if (from.resource && from.stage >= &run->stages[loop->first])
        return add(run, loop, to, from, err);
    for (const Stage *outer = run->chain->stages.items + loop->last + 1;
         outer < run->chain->stages.items + run->chain->stages.count; outer++)
        if (outer->loop.from &&
            run->stages[outer - run->chain->stages.items].loop->first <= loop->first)
            return true;
    return FAIL(err, STATUS_USAGE,
                SETTING_TO("arg", "%s.next=%s") " names no buffer of its loop" REMEDY
                                                "name one that a stage from %zu to %zu writes",
                to.resource->slot->name, to.resource->next, loop->first + 1, loop->last + 1);
}

// How surely an output is meant for an input; 0 if it is not. A table is never taken for a picture.
static int affinity(Run *run, const Resource *input, const Resource *output) {
    bool is_in_order = input->input && input->input->is_positional,
         agrees = names_agree(run->arena, input->slot->name, output->slot->name);
    if (!output->is_image || !input->is_image) {
        bool fits = extent_count(input->extent) == extent_count(output->extent);
        return fits && (agrees || is_in_order) ? 2 + 4 * agrees + 2 * is_in_order : 0;
    }
    if (input->input && string_is(input->input->key, FIRST_IMAGE))
        return extent_equal(input->extent, output->extent);
    return 2 + 4 * agrees + 2 * is_in_order + format_equal(input->format, output->format);
}

static int best_affinity(Run *run, StageBuffer place, bool is_input, const StageBuffers *others) {
    int best = 0;
    VEC_EACH (other, others) {
        int own = is_input ? affinity(run, place.resource, other->resource)
                           : affinity(run, other->resource, place.resource);
        best = own > best ? own : best;
    }
    return best;
}

// Leaves out those that suit none of the others, and then the least suited, until they are as many.
static void thin_out(Run *run, StageBuffers *places, bool are_inputs, const StageBuffers *others,
                     size_t most) {
    while (places->count) {
        StageBuffer *worst = places->items;
        VEC_EACH (place, places)
            if (best_affinity(run, *place, are_inputs, others) <=
                best_affinity(run, *worst, are_inputs, others))
                worst = place;
        if (places->count <= most && best_affinity(run, *worst, are_inputs, others))
            return;
        places->count--;
        memmove(worst, worst + 1,
                (places->count - (size_t)(worst - places->items)) * sizeof *worst);
    }
}

// Nothing but their order has chosen between them.
static void tell_of_ties(Run *run, const Loop *loop, const StageBuffers *candidates,
                         const Feed *feed) {
    const Resource *input = feed->to.resource, *output = feed->from.resource;
    VEC_EACH (other, candidates) {
        const char *name = other->resource->slot->name;
        if (!feed_into(loop, other->resource) &&
            affinity(run, other->resource, output) == affinity(run, input, output))
            notes_add(run->notes, NOTE_WARNING,
                      "in each pass '%s' fills '%s', the first that it could, and '%s' stays as it "
                      "is; " SETTING_TO("arg", "%s.next=%s") " says so, and " SETTING_TO(
                          "arg", "%s.next=%s") " fills that one",
                      output->slot->name, input->slot->name, name, input->slot->name,
                      output->slot->name, name, output->slot->name);
    }
}

// The first image is fed only where the loop would stand still without.
static bool may_be_fed(const Loop *loop, const StageRun *first, const Resource *r) {
    bool has_state = loop->feeds.count;
    VEC_EACH (other, &first->plan.resources)
        has_state |=
            other->slot->use.read && other->slot->use.written && other->role != ROLE_SCRATCH;
    return !feed_into(loop, r) && r->layout.will_be_filled &&
           !(r->input && string_is(r->input->key, FIRST_IMAGE) &&
             (has_state || first->plan.follows_iteration));
}

// A buffer that a lone stage changes in place is its own next input.
static bool add_in_order(Run *run, Loop *loop, bool images, Error *err) {
    StageRun *first = &run->stages[loop->first], *last = &run->stages[loop->last];
    StageBuffers inputs = {0}, outputs = {0};
    VEC_EACH (r, &first->plan.resources)
        if (may_be_fed(loop, first, r) && (!images || r->is_image) &&
            (r->role == ROLE_IN || (r->role == ROLE_INOUT && first != last)))
            VEC_ADD(run->arena, &inputs, (StageBuffer){first, r});
    VEC_EACH (r, &last->plan.resources)
        if (resource_is_output(r) && !is_source(loop, r) && (!images || r->is_image) &&
            (first != last || (r->role != ROLE_INOUT && !feed_into(loop, r))))
            VEC_ADD(run->arena, &outputs, (StageBuffer){last, r});
    StageBuffers candidates = {0};
    size_t earlier = loop->feeds.count;
    VEC_EACH (input, &inputs)
        VEC_ADD(run->arena, &candidates, *input);
    thin_out(run, &inputs, true, &outputs, SIZE_MAX);
    thin_out(run, &outputs, false, &inputs, inputs.count);
    thin_out(run, &inputs, true, &outputs, outputs.count);
    for (size_t i = 0; i < inputs.count && i < outputs.count; i++) {
        const Resource *input = inputs.items[i].resource, *output = outputs.items[i].resource;
        VEC_EACH (other, &inputs)
            if (!names_agree(run->arena, input->slot->name, output->slot->name) &&
                names_agree(run->arena, other->resource->slot->name, output->slot->name))
                notes_add(run->notes, NOTE_WARNING,
                          "a loop feeds its outputs back in order, so '%s' goes to '%s'; for it to "
                          "go to '%s', give " SETTING_TO("arg", "%s.next=%s"),
                          output->slot->name, input->slot->name, other->resource->slot->name,
                          other->resource->slot->name, output->slot->name);
        if (!add(run, loop, inputs.items[i], outputs.items[i], err))
            return false;
    }
    for (size_t i = earlier; i < loop->feeds.count; i++)
        tell_of_ties(run, loop, &candidates, &loop->feeds.items[i]);
    return true;
}

static bool is_read_by(const Feed *feed, const Feed *others, const Feed *end) {
    for (; others < end; others++)
        if (others != feed && others->from.resource == feed->to.resource &&
            feed->to.resource != feed->from.resource)
            return true;
    return false;
}

static bool put_in_order(Loop *loop, Error *err) {
    Feed *end = loop->feeds.items + loop->feeds.count;
    VEC_EACH (next, &loop->feeds) {
        Feed *ready = next;
        while (ready < end && is_read_by(ready, next, end))
            ready++;
        if (ready == end)
            return FAIL(err, STATUS_USAGE,
                        "'%s' and '%s' would each overwrite what the other is to get" REMEDY
                        "have the kernel write one of them to an output",
                        next->to.resource->slot->name, next->from.resource->slot->name);
        Feed chosen = *ready;
        *ready = *next;
        *next = chosen;
    }
    return true;
}

bool feeds_find(Run *run, Loop *loop, Error *err) {
    for (StageRun *stage = &run->stages[loop->first]; stage <= &run->stages[loop->last]; stage++)
        VEC_EACH (r, &stage->plan.resources)
            if (r->next && !add_stated(run, loop, (StageBuffer){stage, r}, err))
                return false;
    return add_in_order(run, loop, true, err) && add_in_order(run, loop, false, err) &&
           put_in_order(loop, err);
}

static size_t count_uses(const Run *run, const Resource *r, bool as_source) {
    size_t uses = 0;
    for (const StageRun *stage = run->stages; stage <= run_last_stage(run); stage++)
        if (stage->loop)
            VEC_EACH (feed, &stage->loop->feeds)
                uses += feed->to.resource == r || (as_source && feed->from.resource == r);
    return uses;
}

static bool have_like_memory(const Resource *a, const Resource *b) {
    const MemoryLayout *x = &a->layout, *y = &b->layout;
    return resources_hold_alike(a, b) && x->kind == y->kind && x->kind != MEMORY_VARIABLE &&
           format_equal(x->format, y->format) && x->pitch == y->pitch && x->padding == y->padding &&
           !x->levels && !y->levels && x->for_gather == y->for_gather &&
           (x->kind != MEMORY_ARRAY || x->geometry == y->geometry);
}

static void let_be_surface(StageBuffer place) {
    Resource *all = place.stage->plan.resources.items;
    all[place.resource - all].layout.for_surface = true;
}

void feeds_find_swaps(Run *run) {
    for (const StageRun *stage = run->stages; stage <= run_last_stage(run); stage++) {
        if (!stage->loop)
            continue;
        VEC_EACH (feed, &stage->loop->feeds) {
            const Resource *to = feed->to.resource, *from = feed->from.resource;
            feed->can_swap = to != from && from->role == ROLE_OUT && !from->slot->use.read &&
                             have_like_memory(to, from) && count_uses(run, from, true) == 1 &&
                             count_uses(run, to, false) == 1;
            if (feed->can_swap && (to->layout.for_surface || from->layout.for_surface)) {
                let_be_surface(feed->to);
                let_be_surface(feed->from);
            }
        }
    }
}
