#include "jobs/commands.h"

#include "base/checked.h"
#include "base/file.h"
#include "capture/load.h"
#include "compile/assets.h"
#include "image/codec/image_file.h"
#include "image/codec/raw.h"
#include "image/codec/sequence.h"
#include "image/statistics.h"
#include "report/describe.h"

static void list_builtins(Job *job) {
    Strings names = builtin_names(&job->arena);
    Record *builtins = record_array(job->result, "builtins");
    VEC_EACH (name, &names) {
        Record *builtin = record_object(builtins, NULL);
        record_string(builtin, "name", *name);
        record_string(builtin, "summary", builtin_summary(&job->arena, *name));
    }
}

static void describe_origin(Record *png, const PngOrigin *origin) {
    record_string(png, "colour_type", png_colour_name(origin->colour));
    record_count(png, "bit_depth", origin->bit_depth);
    record_bool(png, "interlaced", origin->interlaced);
    Record *chunks = record_array(png, "chunks");
    if (origin->transparency.size)
        record_string(chunks, NULL, "tRNS");
    VEC_EACH (chunk, &origin->chunks)
        record_string(chunks, NULL, chunk->type);
}

static bool inspect_image(Job *job, const char *path, Error *err) {
    static const char *const names[2][4] = {{"grey", "alpha"}, {"red", "green", "blue", "alpha"}};
    Record *result = job->result;
    Image image;
    if (!image_read(&job->arena, path, job->request.reading, &job->notes, &image, err))
        return false;
    describe_shape(result, image.extent, image.format);
    record_string(result, "file_format", image.stored->format);
    record_string(record_aside(result), "details", image.stored->details);
    record_count(result, "orientation", MAX(image.stored->orientation, 1));
    if (string_is(image.stored->format, "PNG"))
        describe_origin(record_object(result, "png"), image.origin);
    record_string(result, "sample_type", sample_name(image.format.type));
    record_count(result, "images", sequence_length(&image).images);
    record_count(result, "frames", sequence_length(&image).frames);
    record_bool(record_aside(result), "is_animated", sequence_is_animated(&image));
    Record *channels = record_array(result, "channels");
    for (uint32_t c = 0; c < image.format.channels; c++) {
        Statistics s = image_statistics(&image, c);
        Record *channel = record_object(channels, NULL);
        record_string(channel, "name", names[format_has_colour(image.format)][c]);
        record_number(channel, "min", s.least);
        record_number(channel, "max", s.most);
        record_number(channel, "mean", s.mean);
        record_count(channel, "non_finite_pixels", s.not_finite);
    }
    return true;
}

static void describe_slot(Arena *arena, Record *object, const Signature *signature,
                          const Slot *slot) {
    record_string(object, "name", slot->name);
    if (slot->variable)
        record_null(object, "index");
    else
        record_count(object, "index", (uint64_t)slot->parameter);
    record_string(object, "declared_as", slot_noun(slot));
    record_bool(record_aside(object), "is_reference", slot_is_reference(slot));
    record_string(object, "kind", slot_kind_name(slot->kind));
    record_string(object, "type", slot->spelling);
    record_count(object, "size", slot->size);
    if (signature->is_binary) {
        record_null(object, "read");
        record_null(object, "written");
    } else {
        bool is_number = slot->kind == SLOT_VALUE && !slot->variable;
        record_bool(object, "read", slot->use.read || (is_number && slot->use.reached));
        record_bool(object, "written", slot->use.written);
    }
    record_message(object, "use", slot_describe_use(arena, signature, slot));
}

static void describe_kernel(Arena *arena, Record *object, const Signature *signature,
                            const char *label) {
    static const char *const axes[] = {"x", "y", "z"};
    record_string(object, "name", label);
    record_string(object, "symbol", signature->kernel.function->name);
    record_string(object, "defaults", signature->defaults);
    Record *arguments = record_array(object, "arguments"),
           *guards = record_object(record_aside(object), "is_guarded");
    VEC_EACH (slot, &signature->slots)
        if (!slot->variable || slot->use.reached || signature->is_binary)
            describe_slot(arena, record_object(arguments, NULL), signature, slot);
    for (size_t i = 0; i < COUNT_OF(axes); i++)
        if (signature->axes[i].thread || signature->axes[i].block)
            record_bool(guards, axes[i], signature->axes[i].guarded);
}

static bool inspect_kernels(Job *job, KernelSpec spec, Error *err) {
    Arena *arena = &job->arena;
    Target target = {.architecture = DEFAULT_ARCHITECTURE, .no_cache = job->request.chain.no_cache};
    Program program;
    Kernel chosen = {0};
    if (!program_load(arena, spec.file, &(Strings){&spec.name, kernel_spec_is_instance(spec), 0},
                      &job->request.chain.stages.items->flags, target, &job->notes, &program, err))
        return false;
    Kernels kernels = program_kernels(arena, &program);
    Signature *signatures = arena_array(arena, kernels.count, sizeof *signatures);
    if (!arena_check(arena, err) ||
        ((spec.name || !kernels.count) &&
         !program_find_kernel(arena, &program, spec.name, &chosen, err)))
        return false;
    for (size_t i = 0; i < kernels.count; i++)
        if ((!spec.name || kernels.items[i].function == chosen.function) &&
            !signature_build(arena, &program, kernels.items[i], &signatures[i], err))
            return false;
    Record *list = record_array(job->result, "kernels");
    for (size_t i = 0; i < kernels.count; i++)
        if (signatures[i].program)
            describe_kernel(arena, record_object(list, NULL), &signatures[i],
                            kernels.items[i].label);
    return true;
}

static void describe_capture(Record *object, const Capture *capture) {
    static const char *const ends[] = {"unfinished", "ended", "faulted"};
    record_string(object, "device", capture->device);
    record_string(object, "end", ends[capture->end]);
    describe_triple(object, "grid", capture->grid);
    describe_triple(object, "block", capture->block);
    record_count(object, "shared", capture->shared);
    Record *buffers = record_array(object, "buffers");
    VEC_EACH (buffer, &capture->buffers) {
        Record *each = record_object(buffers, NULL);
        record_string(each, "name", buffer->name);
        describe_shape(each, buffer->extent, buffer->format);
        record_string(each, "before", buffer->file.name);
        record_string(each, "after", buffer->file_after.name);
    }
}

static bool inspect_capture(Job *job, const char *folder, Error *err) {
    Chain *chain = &job->request.chain;
    Stage *stage = chain->stages.items;
    stage->spec.file = folder;
    if (!chain_compile(&job->arena, chain, NULL, &job->notes, err))
        return false;
    describe_kernel(&job->arena, record_object(record_array(job->result, "kernels"), NULL),
                    &stage->signature, stage->signature.kernel.label);
    describe_capture(record_object(job->result, "capture"), stage->capture);
    return true;
}

bool job_inspect(Job *job, const char *subject, Error *err) {
    if (!subject) {
        list_builtins(job);
        return true;
    }
    record_string(job->result, "path", subject);
    if (path_is_capture(subject))
        return inspect_capture(job, subject, err);
    if (path_is_image(subject) || path_is_stream(subject) || file_holds_image(subject) ||
        raw_is_given(&job->request.reading.raw))
        return inspect_image(job, subject, err);
    return inspect_kernels(job, kernel_spec_parse(&job->arena, subject), err);
}
