#include "compile/compile.h"

#include "base/file.h"
#include "compile/assets.h"
#include "compile/build.h"
#include "compile/main_function.h"
#include "compile/templates.h"
#include "image/codec/file_formats.h"
#include "ptx/binary.h"

#include <string.h>

KernelSpec kernel_spec_parse(Arena *arena, const char *text) {
    if (file_exists(text))
        return (KernelSpec){text, NULL};
    KernelSpec spec = {text, NULL};
    for (const char *colon = strchr(text, ':'); colon; colon = strchr(colon + 1, ':')) {
        KernelSpec split = {arena_strndup(arena, text, (size_t)(colon - text)),
                            colon[1] ? colon + 1 : NULL};
        if (file_exists(split.file))
            return split;
        spec = spec.file == text ? split : spec;
    }
    return spec;
}

bool kernel_spec_is_instance(KernelSpec spec) {
    return spec.name && strchr(spec.name, '<') && !strchr(spec.name, '(');
}

// What the option at `*at` gives, if it is one of the two `names`: after "=", a space or nothing,
// or else as the next option.
static const char *option_value(const Strings *options, size_t *at, const char *const names[2]) {
    const char *option = options->items[*at];
    for (size_t i = 0; i < 2; i++) {
        if (!string_starts(option, names[i]))
            continue;
        option += strlen(names[i]);
        return *option || *at + 1 == options->count ? option + strspn(option, "= ")
                                                    : options->items[++*at];
    }
    return NULL;
}

// Options that name folders or files are followed, so that the cache key covers what they bring in.
static void note_search_options(Arena *arena, const Strings *options, Sources *sources) {
    for (size_t at = 0; at < options->count; at++) {
        const char *value;
        if ((value = option_value(options, &at, (const char *[]){"--include-path", "-I"})))
            VEC_ADD(arena, &sources->user_folders, value);
        else if ((value =
                      option_value(options, &at, (const char *[]){"--pre-include", "-include"})))
            VEC_ADD(arena, &sources->forced, value);
    }
    sources->incomplete |= sources->forced.count > 0;
}

static DigestHex cache_key(const Build *build) {
    Digest digest = digest_start();
    digest_add_string(&digest, ptxrun_build_id);
    digest_add_string(&digest, build->toolkit.identity);
    digest_add_string(&digest, build->target.suffix);
    uint32_t target[] = {build->target.architecture, build->target.exact, build->target.want_cubin};
    digest_add(&digest, target, sizeof target);
    HostSide host = build->flags->host ? *build->flags->host : (HostSide){0};
    digest_add_string(&digest, build->flags->host ? "program" : "kernels");
    digest_add_string(&digest, host.appendix);
    digest_add(&digest, &host.has_gnu_library, sizeof host.has_gnu_library);
    const Strings *lists[] = {&build->flags->defines,
                              &build->flags->include_folders,
                              &build->flags->nvrtc_options,
                              &build->instances,
                              &host.macros,
                              &host.shared};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        digest_add(&digest, &lists[i]->count, sizeof lists[i]->count);
        VEC_EACH (item, lists[i])
            digest_add_string(&digest, *item);
    }
    sources_digest(&build->sources, &digest);
    return digest_hex(&digest);
}

static bool compile_or_recall(Arena *arena, Build *build, Compiled *compiled, Error *err) {
    const char *path = build->path;
    DigestHex key = cache_key(build);
    bool cacheable = !build->target.no_cache && !build->sources.incomplete;
    if (cacheable && cache_load(arena, key, compiled)) {
        notes_add(build->notes, NOTE_VERBOSE, "%s: taken from the cache (%s)", path,
                  compiled->compiler);
        return true;
    }
    if (!build_run(arena, build, compiled, err))
        return false;
    notes_add(build->notes, NOTE_VERBOSE, "%s: compiled by %s", path, compiled->compiler);
    if (cacheable && !build->is_fleeting)
        cache_store(arena, key, compiled, build->notes);
    return true;
}

static bool compile_with_toolkit(Arena *arena, Build *build, Compiled *compiled, Error *err) {
    Sources *sources = &build->sources;
    *sources = (Sources){.toolkit_folders = build->toolkit.includes, .notes = build->notes};
    sources->is_program = build->flags->host;
    if (sources->is_program) {
        sources->host_macros = build->flags->host->macros;
        sources->appendix = build->flags->host->appendix;
    }
    VEC_EACH (folder, &build->flags->include_folders) {
        if (!file_is_folder(*folder))
            notes_add(build->notes, NOTE_WARNING,
                      SETTING_TO("include", "%s") ": there is no such folder", *folder);
        // Build scripts name the toolkit's own folders, whose headers must not displace the
        // stand-ins.
        const Strings *own = &build->toolkit.includes;
        if (string_index(path_resolve(arena, *folder), own->items, own->count) < 0)
            VEC_ADD(arena, &sources->user_folders, *folder);
    }
    note_search_options(arena, &build->flags->nvrtc_options, sources);
    return sources_gather(arena, build->path, build->text, sources, err) &&
           compile_or_recall(arena, build, compiled, err);
}

// For a card that the first NVRTC has dropped. If no other knows it, the first one's error stands.
static bool compile_with_other(Arena *arena, Build *build, Compiled *compiled, Error *err) {
    Toolkits others = toolkit_others(arena, &build->toolkit);
    VEC_EACH (other, &others) {
        Build again = *build;
        Error problem = {0};
        again.toolkit = *other;
        again.is_card_too_old = false;
        bool ok = compile_with_toolkit(arena, &again, compiled, &problem);
        if (!ok && problem.status == STATUS_SYSTEM)
            continue;
        *build = again;
        *err = problem;
        return ok;
    }
    return false;
}

static bool compile_source(Arena *arena, Build *build, const char *path, const char *text,
                           Program *program, Error *err) {
    build->path = path;
    build->text = text;
    const Sources *sources = &build->sources;
    Compiled compiled;
    bool ok = compile_with_toolkit(arena, build, &compiled, err) ||
              (build->is_card_too_old && compile_with_other(arena, build, &compiled, err));
    program->headers = sources->sought;
    program->main_place = main_function_place(arena, sources);
    if (!ok)
        return false;
    Strings remarks = string_split(arena, compiled.remarks, '\n');
    VEC_EACH (remark, &remarks)
        if (string_starts(*remark, REMARK_WARNS))
            notes_add(build->notes, NOTE_WARNING, "%s", *remark + strlen(REMARK_WARNS));
        else if (**remark)
            notes_add(build->notes, NOTE_NOTICE, "%s", *remark);
    if (*compiled.log)
        notes_add(build->notes, NOTE_COMPILER, "%s", compiled.log);
    program->ptx = compiled.ptx;
    program->binary = compiled.cubin;
    program->compiler = compiled.compiler;
    program->instances = build->instances;
    program->templates = templates_list(arena, sources);
    if (*compiled.instances)
        program->instance_symbols = string_split(arena, compiled.instances, ' ');
    return true;
}

static bool load_builtin(Arena *arena, Build *build, const char *name, Program *program,
                         Error *err) {
    bool has_nvrtc = toolkit_find(arena, &build->toolkit, err);
    if (has_nvrtc && compile_source(arena, build, arena_printf(arena, "%s.cu", name),
                                    builtin_source(arena, name), program, err))
        return true;
    program->ptx = builtin_ptx(arena, name);
    if (!program->ptx || (has_nvrtc ? !build->is_card_too_old : toolkit_is_chosen()) ||
        build->flags->defines.count || build->flags->nvrtc_options.count || build->target.exact)
        return false;
    error_clear(err);
    notes_add(build->notes, NOTE_VERBOSE, "%s: there is no NVRTC%s, so the shipped PTX is used",
              name, has_nvrtc ? " that knows this GPU" : "");
    return true;
}

static bool looks_like_ptx(const char *text) {
    const char *version = strstr(text, ".version ");
    return version && (version == text || version[-1] == '\n') && strstr(version, ".target ");
}

static bool load_file(Arena *arena, Build *build, const char *path, Program *program, Error *err) {
    Text contents = {.arena = arena};
    bool named_binary = string_ends(path, ".cubin") || string_ends(path, ".fatbin");
    Limit limit = named_binary                ? LIMIT_BINARY
                  : string_ends(path, ".ptx") ? LIMIT_PTX
                                              : LIMIT_SOURCE;
    if (!file_read(path, limit, &contents, err))
        return false;
    if (named_binary || binary_is(text_bytes(&contents))) {
        program->binary = text_bytes(&contents);
        return true;
    }
    if (file_format_of_path(path))
        return FAIL(err, STATUS_USAGE,
                    "%s is an image, where a kernel was expected" REMEDY
                    "the kernel comes first: ptxrun run KERNEL %s " SETTING_TO("output", "OUT"),
                    path, path);
    if (!text_normalise(&contents, path, err))
        return false;
    if (string_ends(path, ".ptx") || (!string_ends(path, ".cu") && !string_ends(path, ".cuh") &&
                                      looks_like_ptx(text_string(&contents)))) {
        program->ptx = text_string(&contents);
        return true;
    }
    if (toolkit_find(arena, &build->toolkit, err))
        return compile_source(arena, build, path_is_stream(path) ? "stdin.cu" : path,
                              text_string(&contents), program, err);
    error_prefix(err, arena_printf(arena, "cannot compile %s", path_shown(path)));
    return false;
}

static bool fail_no_such_kernel(Arena *arena, const char *name, Error *err) {
    Text list = {.arena = arena};
    Strings names = builtin_names(arena);
    VEC_EACH (builtin, &names)
        text_join(&list, ", ", *builtin);
    return FAIL(err, STATUS_USAGE,
                "'%s' is neither a kernel file nor a built-in kernel" REMEDY
                "name a .cu, .ptx, .cubin or .fatbin file, or one of: %s",
                name, text_string(&list));
}

bool program_load(Arena *arena, const char *file, const Strings *instances,
                  const CompilerFlags *flags, Target target, Notes *notes, Program *program,
                  Error *err) {
    *program = (Program){.name = file, .avoids_cache = target.no_cache};
    if (flags->architecture && !target_choose(&target, flags->architecture, err))
        return false;
    NvrtcServers own_servers = {0};
    target.servers = target.servers ? target.servers : &own_servers;
    Build build = {.flags = flags, .target = target, .instances = *instances, .notes = notes};
    bool ok;
    if (builtin_source(arena, file))
        ok = load_builtin(arena, &build, file, program, err);
    else if (!strpbrk(file, "./") && !path_is_stream(file) && !file_is_regular(file))
        ok = fail_no_such_kernel(arena, file, err);
    else
        ok = load_file(arena, &build, file, program, err);
    nvrtc_servers_stop(&own_servers);
    size_t size = ok && program->ptx ? strlen(program->ptx) : 0;
    return ok &&
           limit_check(arena->budget, LIMIT_PTX, size, err, "the PTX of %s is", path_shown(file)) &&
           program_parse(arena, program, err);
}
