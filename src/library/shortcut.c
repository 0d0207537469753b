#include "library/shortcut.h"

#include "library/image.h"
#include "library/session.h"
#include "plan/expression.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// What must be the same in one of a call's bindings.
typedef struct {
    const char *name, *value;
    ptxrun_array array; // of an image
    uint64_t *address;  // takes that image's; NULL for a value
    const Slot *scalar; // where a value may differ
    char number[32];    // the last that such a one had
} Pattern;

struct Shortcut {
    Arena arena;
    Pattern *patterns; // the arguments', and then the outputs'
    size_t argument_count, output_count;
    Addresses addresses;
    void *stream;
    Direct direct;
};

static void shortcut_free(Shortcut *shortcut) {
    if (shortcut)
        arena_free(&shortcut->arena);
    free(shortcut);
}

void shortcuts_clear(Shortcuts *shortcuts) {
    for (size_t i = 0; i < COUNT_OF(shortcuts->kept); i++)
        shortcut_free(shortcuts->kept[i]);
    *shortcuts = (Shortcuts){0};
}

static const ptxrun_binding *binding_at(const ptxrun_call *call, size_t index) {
    return index < call->argument_count ? &call->arguments[index]
                                        : &call->outputs[index - call->argument_count];
}

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_array(const ptxrun_array *a, const ptxrun_image *image) {
    const ptxrun_array *b = &image->array;
    return b->on_gpu && image->is_packed && a->gpu == b->gpu && a->type == b->type &&
           a->axes == b->axes &&
           memcmp(a->shape, b->shape, (size_t)a->axes * sizeof *a->shape) == 0;
}

// Only a plain number, well inside the type's range: the planner has its say on any other.
static bool set_scalar(Shortcut *s, Pattern *pattern, const char *text) {
    size_t length = strspn(text, "0123456789.e+-");
    if (text[length] || !length || length >= sizeof pattern->number)
        return false;
    if (strcmp(text, pattern->number) == 0)
        return true;
    Number value;
    Error err;
    error_clear(&err);
    locale_t locale = locale_enter();
    bool ok = expression_evaluate(NULL, text, NULL, DIVIDE_EXACTLY, &value, &err);
    locale_leave(locale);
    if (!ok || !(value == 0 || (fabsl(value) > 1e-30L && fabsl(value) < 1e30L)))
        return false;
    sample_store(pattern->scalar->format.type, s->direct.parameters + pattern->scalar->offset,
                 value);
    memcpy(pattern->number, text, length + 1);
    return true;
}

static bool take_call(Shortcut *s, const ptxrun_call *call) {
    if (call->argument_count != s->argument_count || call->output_count != s->output_count)
        return false;
    bool has_stream = false;
    for (size_t i = 0; i < s->argument_count + s->output_count; i++) {
        const ptxrun_binding *given = binding_at(call, i);
        const ptxrun_image *image = given->image;
        Pattern *pattern = &s->patterns[i];
        if (!same_text(pattern->name, given->name) || !image != !pattern->address ||
            !image == !given->value)
            return false;
        if (!image && !(pattern->scalar ? set_scalar(s, pattern, given->value)
                                        : same_text(pattern->value, given->value)))
            return false;
        if (!image)
            continue;
        if (!same_array(&pattern->array, image) || (has_stream && image->array.stream != s->stream))
            return false;
        *pattern->address = image_address(image);
        s->stream = image->array.stream;
        has_stream = true;
    }
    return true;
}

Shortcut *shortcuts_find(Shortcuts *shortcuts, const ptxrun_call *call) {
    for (size_t i = 0; i < COUNT_OF(shortcuts->kept) && shortcuts->kept[i]; i++) {
        Shortcut *s = shortcuts->kept[i];
        if (take_call(s, call))
            return direct_admits(&s->direct, s->addresses) ? s : NULL;
    }
    return NULL;
}

bool shortcut_launch(Shortcut *s, Queue *queue, Error *err) {
    return direct_launch(queue, s->stream, &s->direct, s->addresses, err);
}

static bool is_all_on_gpu(const ptxrun_call *call) {
    for (size_t i = 0; i < call->argument_count + call->output_count; i++) {
        const ptxrun_image *image = binding_at(call, i)->image;
        if (image ? !image->array.on_gpu || !image->is_packed : i >= call->argument_count)
            return false;
    }
    return call->output_count > 0;
}

// Of two values for one name, the last counts.
static bool is_given_once(const ptxrun_call *call, const char *name) {
    size_t count = 0;
    for (size_t i = 0; i < call->argument_count; i++)
        count += same_text(call->arguments[i].name, name);
    return count == 1;
}

static bool describe_call(Shortcut *s, const Run *run, const ptxrun_call *call,
                          const size_t *places, Error *err) {
    Arena *arena = &s->arena;
    uint64_t *inputs = arena_array(arena, run->inputs.count + 1, sizeof *inputs),
             *results = arena_array(arena, call->output_count, sizeof *results);
    s->argument_count = call->argument_count;
    s->output_count = call->output_count;
    s->addresses = (Addresses){inputs, results};
    s->patterns = arena_array(arena, s->argument_count + s->output_count, sizeof *s->patterns);
    if (!inputs || !results || !s->patterns)
        return FAIL_MEMORY(err);
    for (size_t i = 0; i < s->argument_count + s->output_count; i++) {
        const ptxrun_binding *given = binding_at(call, i);
        Pattern *pattern = &s->patterns[i];
        pattern->name = given->name ? arena_strdup(arena, given->name) : NULL;
        if (given->image) {
            pattern->array = given->image->array;
            pattern->address =
                i < s->argument_count ? &inputs[places[i]] : &results[i - s->argument_count];
            *pattern->address = image_address(given->image);
        } else {
            pattern->value = arena_strdup(arena, given->value);
            bool is_number = !given->value[strspn(given->value, "0123456789.e+-")];
            if (is_number && is_given_once(call, given->name))
                pattern->scalar = direct_free_scalar(run, given->name);
        }
    }
    return arena_check(arena, err);
}

bool shortcuts_learn(Shortcuts *shortcuts, Pipeline *pipeline, const Run *run,
                     const ptxrun_call *call, const size_t *places, Error *err) {
    if (!is_all_on_gpu(call))
        return true;
    for (size_t i = 0; i < COUNT_OF(shortcuts->kept) && shortcuts->kept[i]; i++)
        if (take_call(shortcuts->kept[i], call))
            return true;
    Shortcut *s = calloc(1, sizeof *s);
    if (!s)
        return FAIL_MEMORY(err);
    bool suits = false,
         ok = describe_call(s, run, call, places, err) &&
              direct_prepare(&s->arena, pipeline, run, s->addresses, &s->direct, &suits, err);
    if (!ok || !suits) {
        shortcut_free(s);
        return ok;
    }
    shortcut_free(shortcuts->kept[shortcuts->next]);
    shortcuts->kept[shortcuts->next] = s;
    shortcuts->next = (shortcuts->next + 1) % COUNT_OF(shortcuts->kept);
    return true;
}
