#include "report/describe.h"

#include "engine/results.h"

#include <math.h>

void describe_shape(Record *object, Extent extent, Format format) {
    record_count(object, "width", extent.width);
    record_count(object, "height", extent.height);
    record_count(object, "depth", extent.depth);
    record_string(object, "format", format_name(format).text);
}

void describe_device(Record *object, const Device *device) {
    if (!device)
        return;
    record_string(object, "device", device->id);
    record_string(object, "device_name", device->name);
}

void describe_triple(Record *object, const char *key, const uint32_t sides[3]) {
    Record *array = record_array(object, key);
    for (size_t i = 0; i < 3; i++)
        record_count(array, NULL, sides[i]);
}

static const char *choice_reason(Arena *arena, const Choice *choice) {
    Text text = {.arena = arena};
    for (size_t i = 1; i <= PROPERTY_COUNT; i++)
        if (choice->claims[i % PROPERTY_COUNT].reason)
            text_join(&text, "; ", choice->claims[i % PROPERTY_COUNT].reason);
    text_puts(&text, choice->input ? choice->input->label : "");
    return text_string(&text);
}

static const char *choice_words(Arena *arena, const Choice *choice) {
    const Resource *r = choice->resource;
    if (!r)
        return choice->choice;
    static const char *const roles[] = {"in", "out", "inout", "scratch"};
    static const char *const addresses[] = {"clamp", "wrap", "mirror", "border"};
    Text text = {.arena = arena};
    text_printf(&text, "%s, %s%s, %s %s%s", roles[r->role],
                r->kind == SLOT_VALUE ? "variable" : slot_kind_name(r->kind),
                slot_is_reference(r->slot)                           ? " reference"
                : r->kind == SLOT_TEXTURE || r->kind == SLOT_SURFACE ? " object"
                                                                     : "",
                extent_name(r->extent).text, format_name_ordered(r->format, r->is_bgr).text,
                r->planar ? " planar" : "");
    if (r->kind != SLOT_VALUE)
        text_printf(&text, ", %s memory", memory_kind_name(r->layout.kind));
    if (r->kind == SLOT_TEXTURE && r->layout.kind != MEMORY_LINEAR)
        text_printf(&text, ", %s, %s%s", r->sampler.filter == FILTER_LINEAR ? "linear" : "point",
                    addresses[r->sampler.address], r->sampler.normalized ? ", normalized" : "");
    if (r->layout.levels)
        text_printf(&text, ", %u levels", r->layout.levels);
    if (r->sampler.read_float)
        text_puts(&text, ", read as floats");
    if (r->input)
        text_printf(&text, ", from %s", r->input->label);
    return text_string(&text);
}

static void put_choice(Arena *arena, Record *choices, const Choice *choice) {
    Record *object = record_object(choices, NULL);
    record_message(object, "subject", choice->subject);
    record_message(object, "choice", choice_words(arena, choice));
    record_message(object, "reason", choice_reason(arena, choice));
    Record *sources = record_object(object, "sources");
    for (Property each = 0; each < PROPERTY_COUNT; each++)
        if (choice->claims[each].reason)
            record_string(sources, property_names[each], source_names[choice->claims[each].source]);
}

static void put_count(Record *object, const char *key, bool is_known, size_t count) {
    if (is_known)
        record_count(object, key, count);
    else
        record_null(object, key);
}

void describe_stages(Record *object, const Run *run, bool launched) {
    Record *stages = record_array(object, "stages");
    for (const StageRun *each = run->stages; each <= run_last_stage(run); each++) {
        const Plan *plan = &each->plan;
        Record *stage = record_object(stages, NULL);
        record_string(stage, "file", plan->signature->program->name);
        record_string(stage, "kernel", plan->signature->kernel.name.name);
        describe_triple(stage, "size",
                        (uint32_t[]){plan->domain.width, plan->domain.height, plan->domain.depth});
        describe_triple(stage, "grid", plan->grid);
        describe_triple(stage, "block", plan->block);
        record_count(stage, "shared", plan->shared);
        put_count(stage, "launches", launched, each->launches);
        record_number(stage, "kernel_ms", launched ? each->seconds * 1e3 : NAN);
        // The domain, then the arguments, then the launch.
        Record *choices = record_array(stage, "choices");
        VEC_EACH (choice, &plan->choices) {
            put_choice(run->arena, choices, choice);
            for (size_t i = 0; choice == plan->choices.items && i < plan->arguments.count; i++)
                put_choice(run->arena, choices, &plan->arguments.items[i]);
        }
    }
}

void describe_results(Record *object, const Run *run, bool launched) {
    Record *outputs = record_array(object, "outputs"), *tables = record_object(object, "tables");
    VEC_EACH (result, &run->results) {
        Image numbers = result_numbers(result);
        if (!result->path && launched) {
            record_image(tables, result->name, &numbers);
        } else if (!result->path) {
            record_null(tables, result->name);
        } else if (*result->path) {
            Record *output = record_object(outputs, NULL);
            record_string(output, "name", result->resource->slot->name);
            record_string(output, "path", result->path);
            describe_shape(output, result->resource->extent, result->resource->format);
        }
    }
}

static void put_side(Record *object, const char *key, const char *name, const Image *image) {
    Record *side = record_object(object, key);
    record_string(side, "path", name);
    if (!image->pixels)
        return;
    describe_shape(side, image->extent, image->format);
    record_image(record_aside(side), "image", image);
}

// NULL if it is not known, and then null.
static Record *put_place(Record *object, const char *key, bool is_known, uint32_t x, uint32_t y) {
    Record *place = is_known ? record_object(object, key) : NULL;
    if (!is_known)
        record_null(object, key);
    record_count(place, "x", x);
    record_count(place, "y", y);
    return place;
}

static void put_errors(Record *object, bool is_known, ChannelErrors errors) {
    put_count(object, "different_pixels", is_known, errors.different_pixels);
    record_number(object, "max_error", is_known ? errors.max_error : NAN);
    record_number(object, "rmse", is_known ? errors.rmse : NAN);
    record_number(object, "psnr", is_known ? errors.psnr : NAN);
    record_number(object, "ssim", is_known ? errors.ssim : NAN);
}

// Which picture the figures are about. JSON tells that only where a file has several.
static void put_sequence(Record *object, const Deciding *d) {
    bool has_several =
        d->length_a.images + d->length_a.frames + d->length_b.images + d->length_b.frames > 4;
    Record *sequence = record_object(has_several ? object : record_aside(object), "sequence");
    record_count(sequence, "image", d->image);
    put_count(sequence, "frame", d->frame, d->frame);
    record_count(sequence, "a_images", d->length_a.images);
    record_count(sequence, "a_frames", d->length_a.frames);
    record_count(sequence, "b_images", d->length_b.images);
    record_count(sequence, "b_frames", d->length_b.frames);
}

static void put_comparison(Record *object, const Compared *compared) {
    const Comparison *c = &compared->comparison;
    record_bool(object, "match", c->match);
    record_bool(object, "same_size", c->same_size);
    put_side(object, "a", compared->name_a, &compared->deciding.a);
    put_side(object, "b", compared->name_b, &compared->deciding.b);
    record_string(object, "missing",
                  !compared->missing                      ? NULL
                  : compared->missing == compared->name_a ? "a"
                                                          : "b");
    put_errors(object, c->same_size,
               (ChannelErrors){NULL, c->different_pixels, c->max_error, c->rmse, c->psnr, c->ssim});
    Record *bounds = put_place(object, "bounds", c->different_pixels, c->bounds.x, c->bounds.y);
    record_count(bounds, "width", c->bounds.width);
    record_count(bounds, "height", c->bounds.height);
    put_place(object, "worst", c->max_error > 0, c->worst_x, c->worst_y);
    put_count(object, "non_finite_pixels", c->same_size, c->non_finite_pixels);
    record_count(record_aside(object), "pixels", c->pixels);
    Record *channels = record_array(object, "channels");
    for (size_t i = 0; i < c->channel_count; i++) {
        Record *channel = record_object(channels, NULL);
        record_string(channel, "name", c->channels[i].name);
        put_errors(channel, true, c->channels[i]);
    }
    put_sequence(object, &compared->deciding);
}

void describe_comparison(Record *object, const Compared *compared) {
    Record *blank = compared || !object ? NULL : record_new(object->arena, NULL);
    put_comparison(compared ? object : blank, compared ? compared : &(Compared){0});
    for (const Record *member = record_first(blank); member; member = member->next)
        record_null(object, member->key);
}

Record *describe_outcome(Record *empty, const char *command, Status status, const Record *fields,
                         const Notes *notes, const Error *err) {
    record_string(empty, "command", command);
    record_bool(empty, "ok", status == STATUS_OK);
    record_count(empty, "exit_code", status);
    record_include(empty, fields);
    Record *warnings = record_array(empty, "warnings");
    VEC_EACH (note, &notes->list)
        if (note->level != NOTE_VERBOSE)
            record_message(warnings, NULL, note->text);
    Record *error = err->status == STATUS_OK ? NULL : record_object(empty, "error");
    record_message(error, "message", err->message);
    record_message(error, "remedy", *err->remedy ? err->remedy : NULL);
    record_message(error, "detail", *err->detail ? err->detail : NULL);
    return empty;
}
