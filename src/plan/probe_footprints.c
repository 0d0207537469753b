// Where the threads at the middle, the edges and the corners of the work go in each image.
#include "plan/probe.h"

#include "base/checked.h"

#include <stdlib.h>
#include <string.h>

enum {
    BUDGET = 3000000, // instructions: some tens of milliseconds
    LONGEST_GAP = 16, // between threads that have work, as where only the even ones store
};

typedef struct {
    Probe probe;
    Footprint *prints;
    Stretch *spans, *other; // of the last thread, for each resource; and of its run on other pixels
    bool *is_erratic;
    int64_t row_threads, ends[2];
    size_t budget;
    bool writes_images, is_blind;
} FootprintProbe;

static bool is_empty(Stretch span) {
    return span.low == span.high;
}

static void widen(Stretch *span, Stretch more) {
    if (!is_empty(more))
        *span = is_empty(*span) ? more
                                : (Stretch){MIN(span->low, more.low), MAX(span->high, more.high)};
}

static void note_access(void *context, const Resource *r, const DryAccess *access) {
    FootprintProbe *p = context;
    if (!r || access->kind == DRY_FETCH)
        return;
    size_t i = (size_t)(r - p->probe.plan->resources.items);
    int64_t at = MIN(MAX(access->y, -INT32_MAX / 4), INT32_MAX / 4) * SURFACE_ROW + access->x;
    Stretch span = {at, at + (int64_t)access->size};
    widen(&p->prints[i].whole, span);
    if ((access->kind == DRY_STORE) == r->slot->use.written)
        widen(&p->spans[i], span);
}

// Runs the thread on two opposite images if they can matter, and gives whether it has work.
static bool visit(FootprintProbe *p, const int64_t at[2], int64_t z) {
    const Plan *plan = p->probe.plan;
    int64_t place[] = {at[0] + at[1] * p->row_threads, p->row_threads ? 0 : at[1], z};
    size_t count = plan->resources.count;
    bool is_launched = place[0] < (int64_t)plan->grid[0] * plan->block[0], has_work = false;
    bool heeds = dry_run_heeds_data(p->probe.run);
    memset(p->spans, 0, count * sizeof *p->spans);
    for (int round = 0; round < 1 + heeds; round++) {
        memcpy(p->other, p->spans, count * sizeof *p->spans);
        memset(p->spans, 0, count * sizeof *p->spans);
        p->probe.pixels = !heeds ? PIXELS_NONE : round ? PIXELS_INVERSE_NOISE : PIXELS_NOISE;
        if (is_launched && !p->is_blind)
            p->is_blind = !dry_run_thread(p->probe.run, place, &p->budget) && !p->budget;
    }
    for (size_t i = 0; i < count; i++) {
        const Resource *r = &plan->resources.items[i];
        p->is_erratic[i] |= !is_empty(p->spans[i]) && !is_empty(p->other[i]) &&
                            memcmp(&p->spans[i], &p->other[i], sizeof(Stretch)) != 0;
        widen(&p->spans[i], p->other[i]);
        has_work |=
            r->is_image && !is_empty(p->spans[i]) && r->slot->use.written == p->writes_images;
    }
    return has_work;
}

// The last thread with work, on the way from `from` to `end` along the axis.
static int64_t find_edge(FootprintProbe *p, const int64_t from[2], size_t axis, int64_t end) {
    int64_t at[] = {from[0], from[1]}, inside = from[axis], way = end < inside ? -1 : 1;
    for (int tries = 0; inside != end; tries++) {
        // The edge is most often at the end, or just where it was guessed to be.
        int64_t start = tries == 0   ? end
                        : tries == 1 ? inside + way
                                     : inside + (end - inside + way) / 2,
                stop = start + way * MIN(LONGEST_GAP, llabs(end - start) + 1);
        for (at[axis] = start; at[axis] != stop && !visit(p, at, 0);)
            at[axis] += way;
        if (at[axis] != stop)
            inside = at[axis];
        else
            end = start - way;
    }
    return inside;
}

static bool find_rectangle(FootprintProbe *p, int64_t first[2], int64_t last[2]) {
    const int64_t *meant = p->probe.plan->last, row = p->row_threads;
    int64_t far[] = {row ? row - 1 : meant[0], row ? meant[0] / row : meant[1]};
    const int64_t seeds[][2] = {{far[0], far[1]}, {far[0] / 16 * 8, far[1] / 16 * 8}, {0, 0}};
    for (size_t i = 0; i < COUNT_OF(seeds); i++) {
        if (!visit(p, seeds[i], 0))
            continue;
        for (size_t axis = 0; axis < 2; axis++) {
            first[axis] = find_edge(p, seeds[i], axis, 0);
            last[axis] = find_edge(p, seeds[i], axis, p->ends[axis]);
        }
        return true;
    }
    return false;
}

static void measure_line(FootprintProbe *p, const int64_t middle[2], size_t axis, int64_t first,
                         int64_t last, Stretch *centre, Stretch *start) {
    // From the middle by doubling steps, until every output has moved; then the two ends.
    enum { DOUBLINGS = 10 };
    bool is_still = true;
    for (int n = 0; n < DOUBLINGS + 2; n++) {
        if (n > 2 && n < DOUBLINGS && !is_still)
            continue;
        int64_t at[] = {middle[0], middle[1]};
        at[axis] = n == DOUBLINGS ? first
                                  : MIN(middle[axis] + (n > DOUBLINGS ? last : (1 << n) / 2), last);
        is_still = false;
        visit(p, at, 0);
        for (size_t i = 0; i < p->probe.plan->resources.count; i++) {
            Footprint *f = &p->prints[i];
            Stretch span = p->spans[i];
            centre[i] = n == 0 ? span : centre[i];
            start[i] = n == DOUBLINGS ? span : start[i];
            f->own = centre[i].high - centre[i].low;
            widen(&f->lines[axis], span);
            if (n < DOUBLINGS && !f->steps[axis] && f->own && !is_empty(span))
                f->steps[axis] = span.low - centre[i].low;
            is_still |= f->own && !f->steps[axis] && at[axis] < last &&
                        p->probe.plan->resources.items[i].slot->use.written;
            f->is_regular[axis] =
                f->steps[axis] && !is_empty(start[i]) && !is_empty(span) &&
                (Number)span.low - start[i].low == (Number)f->steps[axis] * (last - first);
        }
    }
    // Another output may be written by the even threads alone.
    visit(p, (int64_t[]){axis ? middle[0] : last / 2 * 2, axis ? last / 2 * 2 : middle[1]}, 0);
    for (size_t i = 0; i < p->probe.plan->resources.count; i++)
        widen(&p->prints[i].lines[axis], p->spans[i]);
}

static void measure_footprints(FootprintProbe *p, Stretch *scratch) {
    int64_t first[2], last[2], middle[2];
    if (!find_rectangle(p, first, last))
        return;
    // Some stores are made by the even threads alone, and a step must not leave its tile.
    for (size_t axis = 0; axis < 2; axis++)
        middle[axis] = MAX((first[axis] + last[axis]) / 8 * 4, first[axis]);
    for (size_t axis = 0; axis < 2; axis++)
        measure_line(p, middle, axis, first[axis], last[axis], scratch,
                     scratch + p->probe.plan->resources.count);
    const int64_t corners[][2] = {{first[0], first[1]}, {last[0], first[1]}, {first[0], last[1]}};
    for (size_t i = 0; i < COUNT_OF(corners); i++)
        visit(p, corners[i], 0);
    visit(p, last, p->probe.plan->last[2]);
    visit(p, (int64_t[]){last[0] / 2 * 2, last[1] / 2 * 2}, p->probe.plan->last[2]);
}

bool probe_footprints(Arena *arena, const Plan *plan, int64_t row_threads, Footprint *prints) {
    size_t count = plan->resources.count;
    int64_t xs = (int64_t)plan->grid[0] * plan->block[0],
            ys = (int64_t)plan->grid[1] * plan->block[1];
    Stretch *spans = arena_array(arena, 4 * count, sizeof *spans);
    FootprintProbe p = {.probe = {.plan = plan, .note = note_access, .context = &p},
                        .prints = prints,
                        .is_erratic = arena_array(arena, count, sizeof(bool)),
                        .row_threads = row_threads,
                        .ends = {(row_threads ? row_threads : xs) - 1,
                                 row_threads ? (xs - 1) / row_threads : ys - 1},
                        .budget = BUDGET};
    if (!spans || !p.is_erratic || !probe_open(arena, &p.probe))
        return false;
    p.spans = spans;
    p.other = spans + count;
    VEC_EACH (r, &plan->resources)
        p.writes_images |= r->is_image && r->slot->use.written;
    measure_footprints(&p, spans + 2 * count);
    dry_run_close(&p.probe.run);
    for (size_t i = 0; i < count; i++)
        if (p.is_blind || p.is_erratic[i] ||
            atoms_have(&plan->resources.items[i].slot->use.depends, ATOM_DATA))
            prints[i] = (Footprint){0};
    return !p.is_blind;
}
