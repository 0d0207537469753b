#include "jobs/agreement.h"

#include "engine/results.h"
#include "image/compare/sequence_compare.h"
#include "image/statistics.h"
#include "jobs/compare.h"
#include "jobs/recorded.h"

// Images come first, since --expect is about the first; then other buffers; then variables, and
// what a capture's buffers leave out.
static Results list_outputs(Run *run) {
    StageRun *last = run_last_stage(run);
    Results outputs = {0};
    for (int rank = 0; rank < 3; rank++)
        VEC_EACH (r, &last->plan.resources)
            if (rank == 2 ? (r->kind == SLOT_VALUE && r->slot->use.written) ||
                                resource_has_rest(run->arena, last, r)
                          : resource_is_output(r) && r->is_image == (rank == 0))
                VEC_ADD(run->arena, &outputs,
                        (Result){.name = r->slot->name, .stage = last, .resource = r});
    return outputs;
}

static bool fetch(Arena *arena, const Result *output, Image *image, Error *err) {
    const Resource *r = output->resource;
    if (!image_create(arena, r->extent, r->format, image, err) ||
        !execution_fetch(&output->stage->execution, r, image, err))
        return false;
    *image = image_of_bytes(image);
    return !resource_has_rest(arena, output->stage, r) ||
           recorded_keep_rest(arena, output, image, err);
}

static bool take_references(Agreement *agreement, const Results *outputs, Error *err) {
    if (agreement->job->request.expect && !outputs->count)
        return FAIL(err, STATUS_USAGE,
                    "the kernel writes nothing to hold against " SETTING("expect") REMEDY
                    "leave that out");
    VEC_EACH (output, outputs) {
        Reference reference = {.name = arena_strdup(&agreement->job->arena, output->name),
                               .is_optional = !resource_is_output(output->resource) &&
                                              resource_is_output(outputs->items->resource)};
        if (agreement->job->request.expect && output == outputs->items)
            reference.image = agreement->job->expected;
        else if (!fetch(&agreement->job->arena, output, &reference.image, err))
            return false;
        VEC_ADD(&agreement->job->arena, &agreement->references, reference);
    }
    agreement->has_started = true;
    return arena_check(&agreement->job->arena, err);
}

static bool is_referred_to(const Agreement *agreement, const char *name) {
    VEC_EACH (reference, &agreement->references)
        if (string_is(reference->name, name))
            return true;
    return false;
}

// The output of the same name, or else the next one that no name claims. One that has been
// compared has its pixels.
static Result *counterpart(const Agreement *agreement, const Reference *reference,
                           Results *outputs) {
    VEC_EACH (output, outputs)
        if (string_is(output->name, reference->name))
            return output;
    VEC_EACH (output, outputs)
        if (!reference->is_optional && !output->image.pixels &&
            !is_referred_to(agreement, output->name))
            return output;
    return NULL;
}

// The worst comparison is kept.
static bool compare_output(const Job *job, Run *run, Result *output, const Reference *reference,
                           Difference *difference, Error *err) {
    if (!fetch(run->arena, output, &output->image, err))
        return false;
    Image image = output->image;
    image.format = compare_format(output->resource, image.format, &reference->image);
    Deciding deciding;
    Comparison now, *worst = &difference->comparison;
    if ((reference->image.origin &&
         !result_image(run, output, false, job->request.opaque, &image, err)) ||
        !sequence_compare(run->arena, &image, &reference->image,
                          resource_has_rest(run->arena, output->stage, output->resource)
                              ? &(CompareOptions){0}
                              : &job->request.compare,
                          &deciding, &now, NULL, err))
        return false;
    if (!difference->was_compared ||
        (worst->match && (!now.match || now.max_error > worst->max_error)))
        *worst = now;
    if (!deciding_lengths_agree(&deciding))
        notes_add(run->notes, NOTE_WARNING,
                  "%s holds several frames or images, so no one output can match it",
                  job->request.expect);
    difference->was_compared = true;
    return true;
}

bool agreement_check(Agreement *agreement, Run *run, Difference *difference, Error *err) {
    Results outputs = list_outputs(run);
    if (!arena_check(run->arena, err) ||
        (!agreement->has_started && !take_references(agreement, &outputs, err)))
        return false;
    difference->comparison = (Comparison){.match = true};
    VEC_EACH (reference, &agreement->references) {
        Result *output = counterpart(agreement, reference, &outputs);
        if (output && !compare_output(agreement->job, run, output, reference, difference, err))
            return false;
        if (!output && !reference->is_optional) {
            difference->comparison = (Comparison){0};
            difference->lacks = reference->name;
            break;
        }
    }
    agreement->agreeing += difference->was_compared && difference->comparison.match;
    return true;
}

void agreement_warn_if_flat(const Agreement *agreement) {
    size_t agreeing = agreement->agreeing + (agreement->job->request.expect != NULL);
    VEC_EACH (reference, &agreement->references)
        if (agreeing > 1 && !reference->is_optional && extent_count(reference->image.extent) > 1 &&
            image_is_flat(&reference->image))
            notes_add(&agreement->job->notes, NOTE_WARNING,
                      "'%s' is one flat value, %s, so that the outputs agree shows little; try an "
                      "input or arguments that make it vary",
                      reference->name,
                      pixel_spell(&agreement->job->arena, reference->image.format,
                                  reference->image.pixels));
}
