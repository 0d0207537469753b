#include "engine/prepared.h"

#include "base/digest.h"
#include "engine/handoffs.h"
#include "engine/loops.h"
#include "engine/results.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Inputs inputs; // what its plan points to: those handed on to it, and then the run's
    size_t handed_on;
    Notes notes;
} PreparedStage;

struct Prepared {
    Arena arena;
    Input *shapes; // the inputs that it was made for
    StageRun *stages;
    PreparedStage *own;
    Digest tables;
    bool is_reusable;
};

static void prepared_free(Prepared *prepared) {
    if (prepared)
        arena_free(&prepared->arena);
    free(prepared);
}

void prepared_clear(PreparedCache *cache) {
    for (size_t i = 0; i < COUNT_OF(cache->kept); i++)
        prepared_free(cache->kept[i]);
    *cache = (PreparedCache){0};
}

// The run's inputs that a stage may take. They come after those that are handed on to it.
static Inputs inputs_reaching(Arena *arena, const Run *run, size_t index) {
    Inputs inputs = {0};
    VEC_EACH (input, &run->inputs)
        if (!index || !input->is_positional)
            VEC_ADD(arena, &inputs, *input);
    for (size_t later = 1; !index && inputs.count && later < run->chain->stages.count; later++)
        inputs.items->is_optional |= stage_takes_first_image(&run->chain->stages.items[later]);
    if (run->inputs.count && stage_takes_first_image(&run->chain->stages.items[index])) {
        Input first = run->inputs.items[0];
        first.is_positional = false;
        first.key = FIRST_IMAGE;
        VEC_ADD(arena, &inputs, first);
    }
    return inputs;
}

// A plan follows the numbers in its tables, though not the pixels of its images.
static Digest digest_tables(const Run *run) {
    Digest digest = digest_start();
    for (size_t i = 0; i < run->chain->stages.count; i++)
        VEC_EACH (r, &run->stages[i].plan.resources)
            if (r->input && r->input->image.pixels && !r->is_image)
                digest_add(&digest, r->input->image.pixels, image_size(&r->input->image));
    return digest;
}

static Resources variables_set_before(const Run *run, size_t index) {
    Resources variables = {0};
    const Stage *stages = run->chain->stages.items;
    for (size_t i = 0; i < index; i++)
        VEC_EACH (r, &run->stages[i].plan.resources)
            if (stages[i].owner == stages[index].owner && r->kind == SLOT_VALUE)
                VEC_ADD(run->arena, &variables, r);
    return variables;
}

static bool is_taken(const Plan *plan, const Input *input) {
    VEC_EACH (r, &plan->resources)
        if (r->input == input)
            return true;
    return false;
}

static bool plan_stage(Prepared *p, const Run *run, size_t index, Error *err) {
    PreparedStage *own = &p->own[index];
    own->notes.arena = &p->arena;
    Run lasting = {.arena = &p->arena,
                   .notes = &own->notes,
                   .inputs = run->inputs,
                   .results = run->results,
                   .chain = run->chain,
                   .stages = p->stages};
    if (!handoffs_add(&lasting, index, &own->inputs, err))
        return false;
    own->handed_on = own->inputs.count;
    Inputs reaching = inputs_reaching(run->arena, run, index);
    VEC_EACH (input, &reaching)
        VEC_ADD(&p->arena, &own->inputs, *input);
    const Stage *stage = &run->chain->stages.items[index];
    PlanRequest request = {.signature = &stage->signature,
                           .options = &stage->options,
                           .inputs = own->inputs.items,
                           .input_count = own->inputs.count,
                           .variables_set = variables_set_before(&lasting, index),
                           .picture = handoffs_picture(&lasting, index),
                           .is_repeated = loops_repeat(&lasting, index),
                           .flags = loops_flags(&lasting, index),
                           .pixel_limit = limit_get(p->arena.budget, LIMIT_PIXELS),
                           .notes = &own->notes,
                           .capture = stage->capture,
                           .captured = stage->captured};
    if (!plan_make(&p->arena, &request, &p->stages[index].plan, err))
        return false;
    handoffs_check_names(&lasting, index);
    for (size_t i = 0; i < own->handed_on; i++)
        if (!own->inputs.items[i].is_positional ||
            is_taken(&p->stages[index].plan, &own->inputs.items[i]))
            VEC_ADD(&p->arena, &p->stages[index].handoffs, own->inputs.items[i].handoff);
    if (!loops_plan(&lasting, index, err))
        return false;
    // A warning that names one file is not true of the next.
    VEC_EACH (note, &own->notes.list)
        VEC_EACH (input, &run->inputs)
            p->is_reusable &= !strstr(note->text, input->label);
    return true;
}

static bool check_stage(Prepared *p, Run *run, size_t index, Error *err) {
    VEC_EACH (note, &p->own[index].notes.list)
        notes_add(run->notes, note->level, "%s", note->text);
    return err->status == STATUS_OK &&
           plan_check_pixels(run->arena, &p->stages[index].plan, run->notes, err);
}

static bool prepare(Prepared *p, Run *run, Error *err) {
    size_t count = run->chain->stages.count;
    p->arena = arena_beside(run->arena);
    p->shapes = arena_array(&p->arena, run->inputs.count, sizeof *p->shapes);
    p->own = arena_array(&p->arena, count, sizeof *p->own);
    run->stages = p->stages = arena_array(&p->arena, count, sizeof *p->stages);
    bool ok = p->is_reusable = arena_check(&p->arena, err);
    for (size_t i = 0; ok && i < run->inputs.count; i++)
        p->shapes[i] = run->inputs.items[i];
    Run lasting = {.arena = &p->arena, .chain = run->chain, .stages = p->stages};
    ok = ok && loops_outline(&lasting, err);
    for (size_t i = 0; ok && i < count; i++) {
        ok = plan_stage(p, run, i, err);
        ok = check_stage(p, run, i, err) && ok;
    }
    ok = ok && loops_complete(&lasting, err);
    if (ok)
        p->tables = digest_tables(run);
    p->is_reusable &= ok && !(p->arena.budget && p->arena.budget->is_short);
    return ok;
}

// If it serves, its plans then point to the run's inputs.
static bool adopt(Prepared *p, Run *run) {
    for (size_t i = 0; i < run->inputs.count; i++) {
        const Image *a = &p->shapes[i].image, *b = &run->inputs.items[i].image;
        if (!extent_equal(a->extent, b->extent) || !format_equal(a->format, b->format) ||
            p->shapes[i].has_structs != run->inputs.items[i].has_structs ||
            p->shapes[i].has_opaque_structs != run->inputs.items[i].has_opaque_structs)
            return false;
    }
    for (size_t i = 0; i < run->chain->stages.count; i++) {
        size_t next = p->own[i].handed_on;
        Inputs reaching = inputs_reaching(run->arena, run, i);
        VEC_EACH (input, &reaching)
            p->own[i].inputs.items[next++] = *input;
    }
    run->stages = p->stages;
    return digest_tables(run).state == p->tables.state;
}

bool prepared_plan(PreparedCache *cache, Run *run, Error *err) {
    Prepared **kept = cache->kept, *p;
    size_t at = 0, last = COUNT_OF(cache->kept) - 1;
    while (at < last && kept[at] && !(kept[at]->is_reusable && adopt(kept[at], run)))
        at++;
    bool is_found = at < last && kept[at], ok = true;
    if (!is_found)
        prepared_free(kept[at]);
    p = is_found ? kept[at] : calloc(1, sizeof *p);
    memmove(kept + 1, kept, at * sizeof(Prepared *));
    if (!(*kept = p))
        return FAIL_MEMORY(err);
    for (size_t i = 0; is_found && ok && i < run->chain->stages.count; i++)
        ok = check_stage(p, run, i, err);
    return (is_found ? ok : prepare(p, run, err)) &&
           (run->resolve ? run->resolve : results_resolve)(run, err);
}

static bool same_block(const Plan *a, const Plan *b) {
    return memcmp(a->block, b->block, sizeof a->block) == 0 && a->shared == b->shared;
}

// With no pixels: only shapes are tried.
static bool fails_for(const Run *run, const Error *err, Image other) {
    Arena scratch = arena_beside(run->arena);
    Run attempt = {
        .arena = &scratch, .resolve = run->resolve, .context = run->context, .chain = run->chain};
    VEC_EACH (input, &run->inputs)
        VEC_ADD(&scratch, &attempt.inputs,
                !input->varies
                    ? *input
                    : (Input){.label = "another", .image = other, .is_positional = true});
    VEC_EACH (result, &run->results)
        VEC_ADD(&scratch, &attempt.results, (Result){.name = result->name, .path = result->path});
    PreparedCache cache = {0};
    Error now = {0};
    bool alike = prepared_plan(&cache, &attempt, &now)
                     ? run->refused && same_block(&run->refused->plan,
                                                  &attempt.stages[run->refused - run->stages].plan)
                     : string_is(now.message, err->message);
    prepared_clear(&cache);
    arena_free(&scratch);
    return alike;
}

// `text` may be NULL, and so may the `target` that it is given to.
static bool blames_arithmetic(const Error *err, const char *text, const char *target) {
    static const char *const sizes[] = {"width", "height", "depth", "pixels", "pitch", "channels"};
    for (size_t i = 0; text && i < COUNT_OF(sizes); i++)
        if (strstr(text, sizes[i]) &&
            (strstr(err->message, text) ||
             (target && memmem(err->message, strlen(err->message), target, strcspn(target, ".")))))
            return true;
    return false;
}

// Arithmetic on a size can fail alike for any number of sizes, and yet not for all.
static bool may_follow_sizes(const Chain *chain, const Error *err) {
    bool may = false;
    VEC_EACH (stage, &chain->stages) {
        const LaunchOptions *o = &stage->options;
        const char *const launch[] = {o->size,   o->block,           o->grid,          o->threads,
                                      o->shared, stage->loop.repeat, stage->loop.every};
        for (size_t i = 0; i < COUNT_OF(launch); i++)
            may |= blames_arithmetic(err, launch[i], NULL);
        VEC_EACH (argument, &o->arguments)
            may |= blames_arithmetic(err, argument->value, argument->target);
    }
    return may;
}

// Any other message that holds for one picture tells its name or its size, so it is not the same
// for all of these, in every format that a PNG has.
bool run_fails_for_any(const Run *run, const Error *err) {
    static const Extent extents[] = {{1, 1, 1},     {16, 16, 1},   {33, 700, 1},    {451, 300, 1},
                                     {512, 512, 1}, {640, 480, 1}, {1920, 1080, 1}, {9001, 67, 1}};
    bool alike = err->status == STATUS_USAGE && run->chain && !may_follow_sizes(run->chain, err);
    for (uint32_t i = 0; alike && i < 2 * COUNT_OF(extents); i++)
        alike = fails_for(run, err,
                          (Image){.extent = extents[i % COUNT_OF(extents)],
                                  .format = {i / 2 % 2 ? SAMPLE_U16 : SAMPLE_U8, 1 + i / 4}});
    return alike || err->status == STATUS_COMPILE;
}
