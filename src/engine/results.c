#include "engine/results.h"

#include "base/checked.h"
#include "engine/handoffs.h"
#include "image/statistics.h"

#include <string.h>

static const char *list_resources(const Run *run, bool outputs_only) {
    Text list = {.arena = run->arena};
    size_t count = run->chain->stages.count;
    for (size_t i = outputs_only ? count - 1 : 0; i < count; i++)
        VEC_EACH (r, &run->stages[i].plan.resources)
            if (outputs_only ? resource_is_output(r)
                             : r->role != ROLE_SCRATCH || !run->stages[i].plan.replay)
                text_join(&list, ", ", r->slot->name);
    return text_string(&list);
}

static bool resolve_named(const Run *run, Result *result, Error *err) {
    result->resource =
        run_find_resource(run, run->chain->stages.count, result->name, &result->stage);
    const char *list = result->resource ? "" : list_resources(run, false);
    return result->resource ||
           FAIL(err, STATUS_USAGE,
                "there is no buffer, texture, surface or variable '%s' to %s" REMEDY "%s%s",
                result->name, result->path ? "write" : "print",
                *list ? "the kernel uses: " : "the kernel uses none", list);
}

static bool is_claimed(const Results *results, const Resource *r) {
    VEC_EACH (result, results)
        if (result->resource == r && result->path)
            return true;
    return false;
}

// Unnamed files take the outputs in order, but only where that leaves no choice.
static bool resolve_unnamed(const Run *run, Results *results, size_t wanted, Error *err) {
    StageRun *last = run_last_stage(run);
    const Signature *signature = last->plan.signature;
    // All outputs, then those without a file, then of those the images, then written variables.
    for (int pass = 0; pass < 4; pass++) {
        VEC(const Resource *) found = {0};
        VEC_EACH (r, &last->plan.resources)
            if ((pass == 3 ? r->slot->use.written : resource_is_output(r)) &&
                !(pass && is_claimed(results, r)) && (pass != 2 || r->is_image))
                VEC_ADD(run->arena, &found, r);
        bool any_named = false;
        VEC_EACH (result, results)
            any_named |= result->name && result->path;
        // Several files of the only output, such as a PNG and an NPY, are no riddle either.
        if (pass ? found.count != wanted : found.count != 1 && (any_named || found.count != wanted))
            continue;
        size_t next = 0;
        VEC_EACH (result, results) {
            if (result->name)
                continue;
            result->stage = last;
            result->resource = found.items[next++ % found.count];
        }
        return true;
    }
    const char *outputs = list_resources(run, true);
    if (!*outputs)
        return FAIL(err, STATUS_USAGE,
                    "%s: kernel '%s' writes no image" REMEDY "leave out " SETTING(
                        "output") ", or name what to write with " SETTING_TO("output", "NAME=FILE"),
                    signature->program->name, signature->kernel.name.name);
    return FAIL(err, STATUS_USAGE,
                "%s: kernel '%s' writes %s, and it is not clear which is meant" REMEDY
                "name each one, as in " SETTING_TO("output", "%.*s=FILE"),
                signature->program->name, signature->kernel.name.name, outputs,
                (int)strcspn(outputs, ","), outputs);
}

// An -o means the last stage wherever it stands, which surprises one who gives each stage its own.
static void warn_of_early_files(const Run *run, const Results *results) {
    VEC_EACH (early, results) {
        const StageRun *meant = &run->stages[MIN(early->follows, run->chain->stages.count - 1)];
        const Resource *own = early->name ? plan_find_resource(&meant->plan, early->name) : NULL;
        VEC_EACH (r, &meant->plan.resources)
            own = own || early->name || !resource_is_output(r) ? own : r;
        VEC_EACH (late, results)
            if (own && early->path && late->path && *late->path && meant < early->stage &&
                late->follows > early->follows && late->stage == early->stage &&
                (!early->name || late->resource == early->resource))
                notes_add(run->notes, NOTE_WARNING,
                          "%s gets the output of kernel '%s', as %s does, though it stands before "
                          "that " SETTING("then") "; to write that of '%s', give " SETTING_TO(
                              "output", "%zu.%s=%s"),
                          early->path, early->stage->plan.signature->kernel.name.name, late->path,
                          meant->plan.signature->kernel.name.name, early->follows + 1,
                          own->slot->name, early->path);
    }
}

bool results_resolve(Run *run, Error *err) {
    Results *results = &run->results;
    size_t unnamed = 0;
    VEC_EACH (result, results) {
        unnamed += !result->name;
        if (result->name && !resolve_named(run, result, err))
            return false;
    }
    if (unnamed && !resolve_unnamed(run, results, unnamed, err))
        return false;
    warn_of_early_files(run, results);
    return true;
}

// A capture's variables are fetched with its other memory, which goes when its stage is done.
static bool is_in_module(const Result *result) {
    return result->resource->kind == SLOT_VALUE && !result->stage->plan.replay;
}

bool results_fetch_stage(Run *run, StageRun *stage, const Resources *handed_on, Error *err) {
    Execution *e = &stage->execution;
    VEC_EACH (result, &run->results)
        if (result->stage == stage && !is_in_module(result) &&
            !(result->address ? execution_export(e, result->resource, result->address, err)
                              : execution_take(e, result->resource, &result->image, err)))
            return false;
    VEC_EACH (r, &stage->plan.resources) {
        const Image *fetched = NULL;
        bool is_wanted = false;
        VEC_EACH (each, handed_on)
            is_wanted |= *each == r;
        VEC_EACH (result, &run->results)
            if (result->resource == r && result->address)
                is_wanted = true;
            else if (!fetched && result->resource == r && !result->is_complete)
                fetched = &result->image;
        if ((fetched || is_wanted) && !run->repeats_last &&
            !execution_check_written(e, r, fetched, err))
            return false;
    }
    return true;
}

bool results_fetch_variables(Run *run, Error *err) {
    VEC_EACH (result, &run->results)
        if (is_in_module(result) &&
            !execution_take(&result->stage->execution, result->resource, &result->image, err))
            return false;
    return true;
}

Image result_numbers(const Result *result) {
    Image image = result->image;
    if (result->resource->packed_by_default)
        image.format = result->resource->layout.format;
    return image_of_bytes(&image);
}

const Records *result_records(const Result *result) {
    const Input *input = result->resource->structs;
    while (input && input->handoff)
        input = input->handoff->resource->structs;
    const Stored *stored = input ? input->image.stored : NULL;
    return stored && stored->records.type &&
                   stored->records.size == format_size(result->resource->format)
               ? &stored->records
               : NULL;
}

// A picture of fewer pixels may well be a summary, and a loop may start flat, or settle so.
static void warn_if_flat(const Run *run, const Result *result, const Image *picture) {
    enum { FEWEST_PIXELS = 256, FLAT = 1, VARIED = 32 };
    const Image *input = run->inputs.count ? &run->inputs.items->image : NULL;
    const Resource *r = result->resource;
    if (run_has_loops(run) || !input || !input->pixels || !input->origin || !r->is_image ||
        !resource_is_output(r) || extent_count(picture->extent) < FEWEST_PIXELS ||
        !image_stays_within(picture, FLAT) || image_stays_within(input, VARIED))
        return;
    bool is_even = image_stays_within(picture, 0), is_dark = true;
    for (size_t c = 0; c < picture->format.channels - format_has_alpha(picture->format); c++)
        is_dark &= sample_load(picture->format.type,
                               picture->pixels + c * sample_size(picture->format.type)) *
                       UINT8_MAX <=
                   FLAT * sample_highest(picture->format.type);
    notes_add(run->notes, NOTE_WARNING, "'%s' is %s%s, and %s is not; %s", r->slot->name,
              is_even ? "" : "nearly ", is_dark ? "all black" : "one colour",
              run->inputs.items->label,
              is_dark && !is_even
                  ? "numbers from 0 to 1 may have been stored as bytes: multiply them by 255"
                  : "no pixel depends on the input. A weight such as 1 / 9 is 0, where 1.0f / 9 is "
                    "meant; " SETTING("check") " finds that, a NaN and an unset variable");
}

static bool as_picture(const Run *run, const Result *result, bool opaque, Image *picture,
                       Error *err) {
    const Image *first_input = run->inputs.count ? &run->inputs.items->image : NULL;
    const Resource *r = result->resource;
    bool is_float = sample_is_float(r->format.type);
    bool deep = is_float ? first_input && first_input->format.type == SAMPLE_U16
                         : sample_size(r->format.type) == 2;
    Format format = {deep ? SAMPLE_U16 : SAMPLE_U8, r->format.channels};
    unsigned loss = 0;
    *picture = result->image;
    if ((opaque || !format_equal(format, r->format)) &&
        !image_convert(run->arena, &result->image, format, r->range, picture, &loss, err))
        return false;
    picture->origin = first_input ? first_input->origin : NULL;
    if (loss & LOSS_CLAMPED && is_float)
        notes_add(run->notes, NOTE_WARNING,
                  "'%s' has values outside %g:%g, which the picture clamps; " SETTING_TO(
                      "arg", "%s.range=LO:HI") " sets "
                                               "black and white, and .npy keeps floats",
                  r->slot->name, r->range.low, r->range.high, r->slot->name);
    else if (loss & LOSS_CLAMPED)
        notes_add(
            run->notes, NOTE_WARNING,
            "'%s' has values outside 0 to 255, which the picture clamps; .npy or " SETTING(
                "print") " keeps "
                         "them, and " SETTING_TO("arg", "%s.format=rgba8") " reads packed colours",
            r->slot->name, r->slot->name);
    else if (!run->repeats_last)
        warn_if_flat(run, result, picture);
    if (opaque)
        image_make_opaque(picture, RANGE_UNIT);
    else if (!run->repeats_last && image_alpha_is_zero(picture) &&
             !(first_input && !run->inputs.items->has_structs && image_alpha_is_zero(first_input)))
        notes_add(run->notes, NOTE_WARNING,
                  "every pixel of '%s' has alpha 0, so the PNG is invisible; " SETTING(
                      "opaque") " sets alpha to full",
                  r->slot->name);
    return true;
}

bool result_image(const Run *run, const Result *result, bool as_numbers, bool opaque, Image *image,
                  Error *err) {
    if (result->resource->format.channels > 4 && (!as_numbers || opaque))
        return FAIL(err, STATUS_USAGE,
                    "'%s' holds structs, which are no picture" REMEDY "write it to a .npy",
                    result->resource->slot->name);
    if (!as_numbers)
        return as_picture(run, result, opaque, image, err);
    *image = result_numbers(result);
    if (!opaque)
        return true;
    if (!image_convert(run->arena, &result->image, result->image.format, RANGE_UNIT, image, NULL,
                       err))
        return false;
    image_make_opaque(image, result->resource->range);
    image->format = result_numbers(result).format;
    return true;
}
