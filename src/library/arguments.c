#include "library/arguments.h"

#include "base/file.h"
#include "jobs/run.h"
#include "jobs/startup.h"
#include "library/image.h"

#include <string.h>

// To the planner, an image by name is a file. No real one is named so.
#define IMAGE_KEY "//%s.npy"

static bool check_call(const ptxrun_call *call, Error *err) {
    for (size_t i = 0; i < call->argument_count; i++) {
        const ptxrun_binding *given = &call->arguments[i];
        if (!given->image == !given->value || (given->value && !given->name) ||
            (given->name && strchr(given->name, '=')))
            return FAIL(err, STATUS_USAGE,
                        "argument %zu is neither an image nor a name with a value" REMEDY
                        "give one of them, with no = in the name",
                        i + 1);
    }
    for (size_t i = 0; i < call->output_count; i++)
        if (call->outputs[i].value)
            return FAIL(err, STATUS_USAGE,
                        "output %zu has a value" REMEDY "give that among the arguments", i + 1);
    return true;
}

static void spell_binding(Text *text, char kind, const ptxrun_binding *given) {
    const char *name = given->name ? given->name : "", *value = given->value ? given->value : "";
    text_printf(text, "%c%d%d %zu:%s%zu:%s", kind, !given->name, !given->value, strlen(name), name,
                strlen(value), value);
}

static bool has_slot(Arena *arena, const Stage *stage, const char *name) {
    const char *dot = strrchr(name, '.'),
               *owner = dot ? arena_strndup(arena, name, (size_t)(dot - name)) : name;
    VEC_EACH (slot, &stage->signature.slots)
        for (int as_member = 0; as_member < 2; as_member++)
            if (slot_answers_to(slot, name, as_member) || slot_answers_to(slot, owner, as_member))
                return true;
    return false;
}

// Where no stage has the name, the first says so.
static bool give(Job *settings, Chain *chain, const ptxrun_binding *given, Error *err) {
    Arena *arena = &settings->arena;
    const char *text =
        arena_printf(arena, "%s=%s", given->name,
                     given->image ? arena_printf(arena, IMAGE_KEY, given->name) : given->value);
    bool is_taken = false;
    VEC_EACH (stage, &chain->stages) {
        if (!has_slot(arena, stage, given->name))
            continue;
        is_taken = true;
        if (!settings->front->apply(settings, stage, "arg", text, err))
            return false;
    }
    return is_taken || settings->front->apply(settings, chain->stages.items, "arg", text, err);
}

static bool is_replaced(const ptxrun_call *call, const Argument *argument) {
    for (size_t i = 0; i < call->argument_count; i++)
        if (string_is(call->arguments[i].name, argument->target))
            return true;
    return false;
}

bool arguments_apply(ptxrun_pipeline *p, Arena *scratch, const ptxrun_call *call, Error *err) {
    Text spelt = {.arena = scratch};
    if (!check_call(call, err))
        return false;
    for (size_t i = 0; i < call->argument_count; i++)
        spell_binding(&spelt, 'a', &call->arguments[i]);
    for (size_t i = 0; i < call->output_count; i++)
        spell_binding(&spelt, 'o', &call->outputs[i]);
    if (!arena_check(scratch, err))
        return false;
    if (p->spelt && string_is(p->spelt, text_string(&spelt)))
        return true;
    p->spelt = NULL;
    p->is_like_last = false;
    prepared_clear(&p->pipeline.plans);
    job_free(&p->settings);
    job_init(&p->settings, &p->loaded.cli.front, &p->loaded.budget);
    Arena *arena = &p->settings.arena;
    Chain *chain = &p->loaded.job.request.chain;
    for (size_t i = 0; i < chain->stages.count; i++) {
        LaunchOptions *options = &chain->stages.items[i].options;
        options->arguments = (LaunchOptions){0}.arguments;
        VEC_EACH (argument, &p->stated[i].arguments)
            if (!is_replaced(call, argument))
                VEC_ADD(arena, &options->arguments, *argument);
    }
    for (size_t i = 0; i < call->argument_count; i++)
        if (call->arguments[i].name && !give(&p->settings, chain, &call->arguments[i], err))
            return false;
    const char *kept = arena_strdup(arena, text_string(&spelt));
    p->spelt = arena->exhausted ? NULL : kept;
    return arena_check(arena, err);
}

static bool is_key(const Inputs *images, const char *value) {
    VEC_EACH (input, images)
        if (string_is(input->key, value))
            return true;
    return false;
}

static void add_images(Arena *arena, const ptxrun_call *call, bool named, size_t *places,
                       Inputs *inputs) {
    for (size_t i = 0; i < call->argument_count; i++) {
        const ptxrun_binding *given = &call->arguments[i];
        if (!given->image || (given->name != NULL) != named)
            continue;
        places[i] = inputs->count;
        VEC_ADD(arena, inputs,
                (Input){.label = named ? arena_printf(arena, "the array for '%s'", given->name)
                                       : arena_printf(arena, "array %zu", inputs->count + 1),
                        .image = given->image->image,
                        .is_positional = !named,
                        .key = named ? arena_printf(arena, IMAGE_KEY, given->name) : NULL});
    }
}

bool arguments_list_inputs(const ptxrun_pipeline *p, Job *job, const ptxrun_call *call,
                           size_t *places, Error *err) {
    Arena *arena = &job->arena;
    Inputs all = {0};
    add_images(arena, call, false, places, &all);
    add_images(arena, call, true, places, &all);
    VEC_EACH (stage, &p->pipeline.chain->stages)
        VEC_EACH (argument, &stage->options.arguments) {
            if (path_is_stream(argument->value))
                return FAIL(err, STATUS_USAGE,
                            "the library uses no standard input" REMEDY
                            "give '%s' an image or a file",
                            argument->target);
            if (argument_is_file(argument) && !is_key(&all, argument->value))
                VEC_ADD(arena, &job->run.inputs, (Input){.label = argument->value});
        }
    if (!startup_read(job, err))
        return false;
    VEC_EACH (file, &job->run.inputs)
        VEC_ADD(arena, &all, *file);
    job->run.inputs = all;
    VEC_EACH (input, &all)
        if (!extent_check_limit(input->image.extent, limit_get(arena->budget, LIMIT_PIXELS), err)) {
            error_prefix(err, input->label);
            return false;
        }
    return arena_check(arena, err) && run_steps.prepare(job, err);
}
