#include "engine/chain.h"

#include "base/file.h"
#include "capture/load.h"
#include "capture/swap.h"
#include "compile/assets.h"

#include <string.h>

static Strings strings_copy(Arena *arena, const Strings *strings) {
    Strings copy = {0};
    VEC_EACH (string, strings)
        VEC_ADD(arena, &copy, *string);
    return copy;
}

Stage stage_copy(Arena *arena, const Stage *stage) {
    const CompilerFlags *flags = &stage->flags;
    const LaunchOptions *options = &stage->options;
    Stage copy = {.spec = stage->spec,
                  .swap = stage->swap,
                  .loop = stage->loop,
                  .flags = {strings_copy(arena, &flags->defines),
                            strings_copy(arena, &flags->include_folders),
                            strings_copy(arena, &flags->nvrtc_options), flags->architecture,
                            flags->host},
                  .options = {.size = options->size,
                              .block = options->block,
                              .grid = options->grid,
                              .threads = options->threads,
                              .shared = options->shared,
                              .defaults = strings_copy(arena, &options->defaults)}};
    VEC_EACH (argument, &options->arguments)
        VEC_ADD(arena, &copy.options.arguments, *argument);
    return copy;
}

static bool strings_equal(const Strings *a, const Strings *b) {
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (!string_is(a->items[i], b->items[i]))
            return false;
    return a->count == b->count;
}

// A later stage that gives no compiler options takes the module as the earlier one built it.
static bool can_share(const Stage *earlier, const Stage *later) {
    const CompilerFlags *a = &earlier->flags, *b = &later->flags;
    bool inherits = !b->defines.count && !b->include_folders.count && !b->nvrtc_options.count;
    return string_is(earlier->spec.file, later->spec.file) && !path_is_capture(later->spec.file) &&
           (inherits || (strings_equal(&a->defines, &b->defines) &&
                         strings_equal(&a->include_folders, &b->include_folders) &&
                         strings_equal(&a->nvrtc_options, &b->nvrtc_options)));
}

// A bare name is a built-in, even beside a file that has a kernel of that name.
static void warn_of_hidden_kernels(Arena *arena, const Chain *chain, Notes *notes) {
    VEC_EACH (stage, &chain->stages) {
        const char *name = stage->spec.file;
        if (stage->spec.name || !builtin_source(arena, name))
            continue;
        VEC_EACH (other, &chain->stages) {
            if (other->owner != other || builtin_source(arena, other->spec.file))
                continue;
            Kernels kernels = program_kernels(arena, &other->own_program);
            VEC_EACH (kernel, &kernels)
                if (string_is(kernel->name.name, name))
                    notes_add(
                        notes, NOTE_WARNING,
                        "'%s' is the built-in kernel, though %s has a %s too; that one is %s:%s",
                        name, other->spec.file, name, other->spec.file, name);
        }
    }
}

bool stage_compile_swap(Arena *arena, Stage *stage, KernelSpec spec, const char *name,
                        Target target, Notes *notes, Error *err) {
    Program *program = &stage->own_program;
    Kernel kernel;
    if (!program_load(arena, spec.file, &(Strings){&spec.name, kernel_spec_is_instance(spec), 0},
                      &stage->flags, target, notes, program, err))
        return false;
    bool has_namesake =
        !spec.name && program_find_kernel(arena, program, name, &kernel, &(Error){0});
    return (has_namesake || program_find_kernel(arena, program, spec.name, &kernel, err)) &&
           signature_build(arena, program, kernel, &stage->signature, err);
}

static bool swap_captured(Arena *arena, Stage *stage, Target target, Notes *notes, Error *err) {
    const Kernel *old = &stage->captured->kernel;
    const char *equals = file_exists(stage->swap) ? NULL : strchr(stage->swap, '='),
               *name = equals ? arena_strndup(arena, stage->swap, (size_t)(equals - stage->swap))
                              : NULL;
    if (name && !string_is(name, old->function->name) &&
        !source_name_matches(arena, old->name, name, false))
        return FAIL(err, STATUS_USAGE,
                    "%s is a launch of '%s', and not of '%s'" REMEDY
                    "give " SETTING_TO("swap", "%s"),
                    stage->spec.file, old->label, name, equals + 1);
    return stage_compile_swap(arena, stage,
                              kernel_spec_parse(arena, equals ? equals + 1 : stage->swap),
                              old->name.name, target, notes, err) &&
           swap_check(arena, stage->captured, &stage->signature, err);
}

static bool load_capture(Arena *arena, Stage *stage, Target target, Notes *notes, Error *err) {
    Capture *capture = arena_alloc(arena, sizeof *capture);
    Signature *captured = stage->swap ? arena_alloc(arena, sizeof *captured) : &stage->signature;
    Program *program = stage->swap ? arena_alloc(arena, sizeof *program) : &stage->own_program;
    Kernel kernel;
    stage->capture = capture;
    stage->captured = captured;
    if (!arena_check(arena, err) || !capture_load(arena, stage->spec.file, capture, err) ||
        !program_load(arena, path_join(arena, capture->folder, capture->code_file.name),
                      &(Strings){0}, &(CompilerFlags){0}, target, notes, program, err) ||
        !program_find_kernel(arena, program, capture->kernel, &kernel, err) ||
        !signature_build(arena, program, kernel, captured, err))
        return false;
    // Its comments were for when it had no program.
    captured->defaults = NULL;
    return !stage->swap || swap_captured(arena, stage, target, notes, err);
}

bool chain_compile(Arena *arena, Chain *chain, const Device *device, Notes *notes, Error *err) {
    Target target = {.architecture = device ? device->architecture : DEFAULT_ARCHITECTURE,
                     .want_cubin = device && device->kind == DEVICE_GPU,
                     .no_cache = chain->no_cache,
                     .servers = chain->servers};
    VEC_EACH (stage, &chain->stages) {
        stage->owner = chain->stages.items;
        while (stage->owner != stage &&
               (stage->owner->owner != stage->owner || !can_share(stage->owner, stage)))
            stage->owner++;
    }
    VEC_EACH (stage, &chain->stages) {
        if (path_is_capture(stage->spec.file)) {
            if (!load_capture(arena, stage, target, notes, err))
                return false;
            continue;
        }
        if (stage->swap)
            return FAIL(err, STATUS_USAGE,
                        SETTING("swap") " is for a capture, and %s is none" REMEDY "run %s itself",
                        stage->spec.file, stage->swap);
        Strings instances = {0};
        VEC_EACH (user, &chain->stages)
            if (user->owner == stage && kernel_spec_is_instance(user->spec))
                VEC_ADD(arena, &instances, user->spec.name);
        const Program *program = &stage->owner->own_program;
        Kernel kernel;
        if ((stage->owner == stage &&
             !program_load(arena, stage->spec.file, &instances, &stage->flags, target, notes,
                           &stage->own_program, err)) ||
            !program_find_kernel(arena, program, stage->spec.name, &kernel, err) ||
            !signature_build(arena, program, kernel, &stage->signature, err))
            return false;
    }
    warn_of_hidden_kernels(arena, chain, notes);
    return true;
}

const char *chain_needs_cpu(const Chain *chain) {
    return chain->check                  ? SETTING("check")
           : chain->traces               ? SETTING("trace")
           : chain->observing.profile    ? SETTING("profile")
           : chain->observing.keep_going ? SETTING("keep-going")
                                         : NULL;
}

bool chain_has_frames(const Chain *chain) {
    VEC_EACH (stage, &chain->stages)
        if (stage->loop.every)
            return true;
    return false;
}
