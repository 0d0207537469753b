// The coordinates that a spread of threads fetch at.
#include "run/probe.h"

#include "base/checked.h"
#include "kernel/pattern.h"

#include <math.h>
#include <string.h>

enum { PLACES = 5, THREAD_BUDGET = 20000 };

// Filtering has eight bits of fraction.
#define TOLERANCE (1 / 128.0)

typedef struct {
    const Plan *plan;
    Fetches *seen, *pending; // for each resource; the latter with the running thread's
    bool has_effect;         // the thread stores or prints, so its fetches matter
} Survey;

static void note_fetch(void *context, const Resource *r, const DryAccess *access) {
    Survey *survey = context;
    survey->has_effect |= access->kind == DRY_STORE || access->kind == DRY_PRINT;
    if (!r || access->kind != DRY_FETCH)
        return;
    Fetches *f = &survey->pending[r - survey->plan->resources.items];
    const double sides[] = {r->layout.extent.width, r->layout.extent.height,
                            r->layout.extent.depth};
    for (unsigned axis = 0; axis < COUNT_OF(sides); axis++) {
        double given = access->at[axis], at = given * (r->sampler.normalized ? sides[axis] : 1),
               halves = round(2 * at);
        if (axis >= resource_sampled_axes(r) || sides[axis] == 1 || !isfinite(at))
            continue;
        f->low = f->any ? fmin(f->low, given) : given;
        f->high = f->any ? fmax(f->high, given) : given;
        f->any = true;
        f->outside |= at < -TOLERANCE || at >= sides[axis];
        *(fabs(at - halves / 2) > TOLERANCE ? &f->between
          : fmod(halves, 2) != 0            ? &f->centred
          : fmod(halves, 4) != 0            ? &f->on_odd_edge
                                            : &f->on_even_edge) |= 1U << axis;
    }
}

// False if some thread did not get to its end.
static bool survey_threads(DryRun *run, Survey *survey) {
    static const double shares[PLACES] = {0, 0, 0.382, 0.707, 1};
    const Plan *plan = survey->plan;
    size_t size = plan->resources.count * sizeof(Fetches);
    bool all_ended = true, is_flat = pattern_dimensions(plan->signature) < 2;
    for (size_t n = 0; n < (size_t)PLACES * PLACES; n++) {
        size_t at[] = {n % PLACES, n / PLACES, (n % PLACES + n / PLACES) % PLACES};
        int64_t place[3];
        for (size_t i = 0; i < 3; i++) {
            double share = is_flat ? (double)n / (PLACES * PLACES - 1) : shares[at[i]];
            place[i] = MIN((int64_t)(share * (double)plan->last[i]) + (at[i] == 1), plan->last[i]);
        }
        memcpy(survey->pending, survey->seen, size);
        // A thread may fetch for others of its block.
        survey->has_effect = plan->signature->uses_tiles || plan->signature->uses_dynamic_shared;
        bool ended = dry_run_thread(run, place, &(size_t){THREAD_BUDGET});
        if (survey->has_effect || !ended)
            memcpy(survey->seen, survey->pending, size);
        all_ended &= ended;
    }
    return all_ended;
}

const Fetches *probe_fetches(Arena *arena, const Plan *plan) {
    size_t count = plan->resources.count;
    Fetches *fetches = arena_array(arena, 2 * count, sizeof *fetches);
    if (!fetches)
        return NULL;
    Survey survey = {plan, fetches, fetches + count, false};
    Probe probe = {.plan = plan, .pixels = PIXELS_REAL, .note = note_fetch, .context = &survey};
    bool all_ended = probe_open(arena, &probe) && survey_threads(probe.run, &survey);
    dry_run_close(&probe.run);
    for (size_t i = 0; i < count; i++)
        fetches[i].is_unknown =
            (!fetches[i].any && !all_ended) ||
            (probe.lacked_contents &&
             atoms_have(&plan->resources.items[i].slot->use.depends, ATOM_DATA));
    return fetches;
}
