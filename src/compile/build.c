#include "compile/build.h"

#include "base/file.h"
#include "base/threads.h"
#include "compile/log.h"
#include "compile/unit.h"
#include "compile/whole_program.h"
#include "kernel/debug_facts.h"

#include <string.h>

typedef struct {
    const Nvrtc *nvrtc;
    NvrtcJob job;
    Arena arena;
    NvrtcOutput output;
    Error err;
    bool ok;
} Pass;

static void pass_run(void *context) {
    Pass *pass = context;
    pass->ok = nvrtc_compile(&pass->arena, pass->nvrtc, &pass->job, &pass->output, &pass->err);
}

// A card newer than NVRTC gets PTX for the newest architecture below its own.
static bool choose_architecture(Arena *arena, const Nvrtc *nvrtc, Target *target, Error *err) {
    uint32_t best = 0;
    for (size_t i = 0; i < nvrtc->architecture_count; i++) {
        uint32_t known = (uint32_t)nvrtc->architectures[i];
        best = known <= target->architecture && known > best ? known : best;
    }
    if (target->exact && best != target->architecture)
        return FAIL(err, STATUS_USAGE, "%s cannot compile for sm_%u" REMEDY "give --arch one of %s",
                    nvrtc->description, target->architecture,
                    nvrtc_architecture_list(arena, nvrtc));
    if (!best)
        return FAIL(err, STATUS_SYSTEM,
                    "this GPU is sm_%u, and %s starts at sm_%d" REMEDY
                    "set PTXRUN_NVRTC to an older NVRTC, such as that of 'pip install "
                    "nvidia-cuda-nvrtc-cu12'",
                    target->architecture, nvrtc->description, nvrtc->architectures[0]);
    target->want_cubin &= best == target->architecture;
    target->architecture = best;
    return true;
}

static Strings options_for(Arena *arena, const Build *build, Target target, bool debug) {
    Strings options = {0};
    bool chose_architecture = false, chose_debug = false, chose_standard = false;
    VEC_EACH (option, &build->flags->nvrtc_options) {
        bool is_architecture =
            string_starts(*option, "-arch") || string_starts(*option, "--gpu-architecture");
        chose_architecture |= is_architecture;
        chose_debug |= string_in(*option, "-G --device-debug");
        chose_standard |= string_starts(*option, "-std") || string_starts(*option, "--std");
        // Optimising a debug build would drop its declarations.
        if (!debug || !(string_starts(*option, "-dopt") || string_starts(*option, "--dopt")))
            VEC_ADD(arena, &options, *option);
    }
    if (!chose_architecture)
        VEC_ADD(arena, &options,
                arena_printf(arena, "-arch=%s_%u%s", target.want_cubin && !debug ? "sm" : "compute",
                             target.architecture, target.suffix ? target.suffix : ""));
    if (!chose_debug)
        VEC_ADD(arena, &options, debug ? "-G" : "-lineinfo");
    if (!chose_standard)
        VEC_ADD(arena, &options, "-std=c++17");
    // libcu++ declares int64_t itself, as long long, and the stand-ins must agree with it.
    VEC_ADD(arena, &options,
            build->sources.uses_libcudacxx ? "-D__PTXRUN_LONG=long long" : "-D__PTXRUN_LONG=long");
    VEC_EACH (define, &build->flags->defines)
        if (define_is_for_compiler(*define))
            VEC_ADD(arena, &options, arena_printf(arena, "-D%s", *define));
    if (build->sources.incomplete)
        VEC_ADD(
            arena, &options,
            arena_printf(arena, "-I%s", path_folder(arena, build->sources.files.items[0].path)));
    const Strings *folders[] = {&build->flags->include_folders, &build->toolkit.includes};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        VEC_EACH (folder, folders[i])
            VEC_ADD(arena, &options, arena_printf(arena, "-I%s", *folder));
    return options;
}

// NVRTC puts the working folder before relative paths. The cache is shared between folders, and
// messages should name files as the user did.
static const char *with_relative_paths(Arena *arena, const char *ptx, const Sources *sources) {
    const char *here = path_resolve(arena, ".");
    const char *prefix = arena_printf(arena, "\"%s%s", here, string_is(here, "/") ? "" : "/");
    Text out = {.arena = arena};
    for (const char *line; (line = strstr(ptx, "\t.file\t"));) {
        const char *quote = line + strcspn(line, "\"\n");
        text_append(&out, ptx, (size_t)(quote - ptx));
        ptx = quote;
        if (!string_starts(quote, prefix) ||
            sources_text(sources, arena_strndup(arena, quote + 1, strcspn(quote + 1, "\""))))
            continue;
        text_putc(&out, '"');
        ptx += strlen(prefix);
    }
    text_puts(&out, ptx);
    return text_string(&out);
}

static bool fail_compile(Arena *arena, const Build *build, const Nvrtc *nvrtc,
                         const NvrtcOutput *output, Error *err) {
    const char *path = build->sources.files.items[0].path, *log = log_tidy(arena, output->log);
    if (output->bad_option)
        error_set(err, STATUS_USAGE,
                  "%s refuses an option" REMEDY "check each --nvrtc-option and -D",
                  nvrtc->description);
    else if (string_starts(log, "__nv_name_map") && build->instances.count)
        error_set(err, STATUS_COMPILE,
                  "%s has no kernel template that '%s' names" REMEDY
                  "check the name and its template arguments",
                  path, build->instances.items[0]);
    else
        error_set(err, STATUS_COMPILE, "%s does not compile" REMEDY "%s", path,
                  strstr(log, "open source file") ? "add the header's folder with -I"
                                                  : "mend the first error above");
    error_set_detail(err, log);
    return false;
}

static const char *lookup_source(void *sources, const char *path) {
    return sources_text(sources, path);
}

static bool gather_facts(Arena *arena, const Build *build, const Pass *debug, Text *out,
                         Text *remarks, Error *err) {
    Digest digest = digest_start();
    digest_add_string(&digest, debug->job.source);
    Facts facts = {.source_digest = arena_strdup(arena, digest_hex(&digest).text)};
    const char *path = build->sources.files.items[0].path;
    Sources sources = build->sources;
    PtxModule module;
    Error problem = {0};
    if (debug->ok && debug->output.compiled &&
        ptx_parse(arena, path, with_relative_paths(arena, debug->output.ptx, &sources), &module,
                  &problem))
        debug_facts_gather(arena, &module, lookup_source, &sources, &facts);
    else
        text_printf(remarks,
                    "%s: the names of its parameters are unknown, since its debug build failed\n",
                    path);
    facts_write(&facts, out);
    return arena_check(arena, err);
}

// The two builds of the sources that were tried last.
typedef struct {
    Arena *arena;
    const Build *build;
    const Nvrtc *nvrtc;
    Target target;
    Pass code, debug;
} Passes;

static bool passes_run(void *context, const Sources *sources, NvrtcOutput *output, Error *err) {
    Passes *p = context;
    arena_free(&p->debug.arena);
    p->code = (Pass){.nvrtc = p->nvrtc, .job = {.instances = p->build->instances}};
    unit_assemble(p->arena, sources, &p->build->flags->defines, &p->code.job);
    p->debug = p->code;
    p->debug.job.is_second = true;
    p->code.job.want_cubin = p->target.want_cubin;
    p->code.job.options = options_for(p->arena, p->build, p->target, false);
    p->debug.job.options = options_for(p->arena, p->build, p->target, true);
    if (!arena_check(p->arena, err))
        return false;
    Task task;
    task_start(&task, pass_run, &p->debug);
    pass_run(&p->code);
    task_wait(&task);
    arena_adopt(p->arena, &p->code.arena);
    *output = p->code.output;
    if (!p->code.ok)
        *err = p->code.err;
    return p->code.ok;
}

static bool compile_sources(Passes *p, Text *remarks, Error *err) {
    const Build *build = p->build;
    NvrtcOutput output;
    if (!passes_run(p, &build->sources, &output, err))
        return false;
    Strings options = p->code.job.options;
    WholeProgram program = {.nvrtc = p->nvrtc,
                            .sources = &build->sources,
                            .defines = &build->flags->defines,
                            .options = &options,
                            .instances = &build->instances,
                            .compile = passes_run,
                            .context = p};
    if (!output.compiled && !output.bad_option &&
        !whole_program_compile(p->arena, &program, &output, remarks, err))
        return false;
    return output.compiled || fail_compile(p->arena, build, p->nvrtc, &output, err);
}

static bool finish(const Passes *p, Text *remarks, Compiled *compiled, Error *err) {
    Arena *arena = p->arena;
    const NvrtcOutput *code = &p->code.output;
    Text ptx = {.arena = arena};
    // The facts go last, so that the assembler's line numbers hold.
    text_puts(&ptx, with_relative_paths(arena, code->ptx, &p->build->sources));
    if (!gather_facts(arena, p->build, &p->debug, &ptx, remarks, err))
        return false;
    *compiled = (Compiled){.ptx = text_string(&ptx),
                           .log = log_tidy(arena, code->log),
                           .remarks = text_string(remarks),
                           .compiler = p->nvrtc->description,
                           .instances = code->instance_symbols,
                           .cubin = code->cubin};
    return arena_check(arena, err);
}

bool build_run(Arena *arena, const Build *build, Compiled *compiled, Error *err) {
    Nvrtc nvrtc;
    Passes passes = {.arena = arena, .build = build, .nvrtc = &nvrtc, .target = build->target};
    if (!nvrtc_open(arena, &build->toolkit, &nvrtc, err) ||
        !choose_architecture(arena, &nvrtc, &passes.target, err))
        return false;
    Text remarks = {.arena = arena};
    bool ok = compile_sources(&passes, &remarks, err) && finish(&passes, &remarks, compiled, err);
    arena_free(&passes.debug.arena);
    return ok;
}
