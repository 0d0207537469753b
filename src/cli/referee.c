#include "cli/referee.h"

#include "image/statistics.h"

// Images come first, since --expect is about the first; then other buffers; then variables.
static Results list_outputs(Job *job) {
    StageRun *last = &job->run.stages[job->run.chain->stages.count - 1];
    Results outputs = {0};
    for (int rank = 0; rank < 3; rank++)
        VEC_EACH (r, &last->plan.resources)
            if (rank == 2 ? r->kind == SLOT_VALUE && r->slot->use.written
                          : resource_is_output(r) && r->is_image == (rank == 0))
                VEC_ADD(job->run.arena, &outputs,
                        (Result){.name = r->slot->name, .stage = last, .resource = r});
    return outputs;
}

static bool fetch(Arena *arena, const Result *output, Image *image, Error *err) {
    const Resource *r = output->resource;
    return image_create(arena, r->extent, r->format, image, err) &&
           execution_fetch(&output->stage->execution, r, image, err);
}

static bool take_references(Referee *referee, const Results *outputs, Error *err) {
    if (referee->expected && !outputs->count)
        return FAIL(err, STATUS_USAGE,
                    "the kernel writes nothing to hold against --expect" REMEDY "leave that out");
    VEC_EACH (output, outputs) {
        Reference reference = {.name = arena_strdup(referee->arena, output->name),
                               .is_optional = !resource_is_output(output->resource) &&
                                              resource_is_output(outputs->items->resource)};
        if (referee->expected && output == outputs->items)
            reference.image = *referee->expected;
        else if (!fetch(referee->arena, output, &reference.image, err))
            return false;
        VEC_ADD(referee->arena, &referee->references, reference);
    }
    referee->has_started = true;
    return arena_check(referee->arena, err);
}

static bool is_referred_to(const Referee *referee, const char *name) {
    VEC_EACH (reference, &referee->references)
        if (string_is(reference->name, name))
            return true;
    return false;
}

// The output of the same name, or else the next one that no name claims. One that has been
// compared has its pixels.
static Result *counterpart(const Referee *referee, const Reference *reference, Results *outputs) {
    VEC_EACH (output, outputs)
        if (string_is(output->name, reference->name))
            return output;
    VEC_EACH (output, outputs)
        if (!reference->is_optional && !output->image.pixels &&
            !is_referred_to(referee, output->name))
            return output;
    return NULL;
}

// The trial keeps the worst comparison.
static bool compare_output(Job *job, Result *output, const Reference *reference, Trial *trial,
                           Error *err) {
    if (!fetch(job->run.arena, output, &output->image, err))
        return false;
    Image image = output->image;
    image.format = verdict_format(output->resource, image.format, &reference->image);
    Deciding deciding;
    Comparison now, *worst = &trial->comparison;
    if ((reference->image.origin && !job_result_image(job, output, false, &image, err)) ||
        !sequence_compare(job->run.arena, &image, &reference->image, &job->cli->compare, &deciding,
                          &now, NULL, err))
        return false;
    if (!trial->was_compared || (worst->match && (!now.match || now.max_error > worst->max_error)))
        *worst = now;
    if (!deciding_lengths_agree(&deciding))
        notes_add(&job->cli->notes, NOTE_WARNING,
                  "%s holds several frames or images, so no one output can match it",
                  job->cli->expect);
    trial->was_compared = true;
    return true;
}

bool referee_judge(Referee *referee, Job *job, Trial *trial, Error *err) {
    Results outputs = list_outputs(job);
    if (!arena_check(job->run.arena, err) ||
        (!referee->has_started && !take_references(referee, &outputs, err)))
        return false;
    trial->comparison = (Comparison){.match = true};
    VEC_EACH (reference, &referee->references) {
        Result *output = counterpart(referee, reference, &outputs);
        if (output && !compare_output(job, output, reference, trial, err))
            return false;
        if (!output && !reference->is_optional) {
            trial->comparison = (Comparison){0};
            trial->lacks = reference->name;
            break;
        }
    }
    return true;
}

static const char *first_pixel(Arena *arena, const Image *image) {
    Text text = {.arena = arena};
    SampleType type = image->format.type;
    for (size_t c = 0; c < image->format.channels; c++)
        text_join(
            &text, ",",
            sample_spell(type, sample_load(type, image->pixels + c * sample_size(type))).text);
    return text_string(&text);
}

void referee_weigh(const Referee *referee, const Trials *trials, Notes *notes) {
    size_t agreeing = referee->expected != NULL;
    VEC_EACH (trial, trials)
        agreeing += !trial->failure && trial->was_compared && trial->comparison.match;
    VEC_EACH (reference, &referee->references)
        if (agreeing > 1 && !reference->is_optional && extent_count(reference->image.extent) > 1 &&
            image_is_flat(&reference->image))
            notes_add(notes, NOTE_WARNING,
                      "'%s' is one flat value, %s, so that the outputs agree shows little; try an "
                      "input or arguments that make it vary",
                      reference->name, first_pixel(referee->arena, &reference->image));
}
