#include "compile/build.h"

#include "analysis/lineage.h"
#include "base/file.h"
#include "base/threads.h"
#include "compile/advice.h"
#include "compile/comments.h"
#include "compile/host_code/samplers.h"
#include "compile/host_code/whole_program.h"
#include "compile/log.h"
#include "compile/spelling.h"
#include "compile/unit.h"
#include "ptx/debug_facts.h"
#include "ptx/ptx_link.h"
#include "ptx/source_line.h"

#include <stdlib.h>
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

// NVRTC 13 crashes in some debug builds for the architectures after this one.
enum { SAFE_DEBUG_ARCHITECTURE = 90 };

// The two builds of the sources that were tried last.
typedef struct {
    Arena *arena;
    Build *build;
    const Nvrtc *nvrtc;
    Target target;
    Overloads overloads;
    bool has_int128, has_designators;
    Pass code, debug;
} Passes;

// A card newer than NVRTC gets PTX for the newest architecture below its own.
static bool choose_architecture(Passes *p, Error *err) {
    const Nvrtc *nvrtc = p->nvrtc;
    Target *target = &p->target;
    uint32_t best = 0;
    Text list = {.arena = p->arena};
    for (size_t i = 0; i < nvrtc->architecture_count; i++) {
        uint32_t known = (uint32_t)nvrtc->architectures[i];
        best = known <= target->architecture && known > best ? known : best;
        text_join(&list, ", ", arena_printf(p->arena, "sm_%u", known));
    }
    if (target->exact && best != target->architecture)
        return FAIL(err, STATUS_USAGE,
                    "%s cannot compile for sm_%u" REMEDY "give " SETTING("arch") " one of %s",
                    nvrtc->description, target->architecture, text_string(&list));
    p->build->is_card_too_old = !best;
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

static bool is_architecture(const char *option) {
    return string_starts(option, "-arch") || string_starts(option, "--gpu-architecture");
}

static Strings options_for(const Passes *p, const Sources *sources, bool debug) {
    Arena *arena = p->arena;
    const Build *build = p->build;
    Target target = p->target;
    Strings options = {0};
    bool chose_architecture = false, chose_debug = false, chose_standard = false;
    bool chose_int128 = false, chose_no_cache = false;
    VEC_EACH (option, &build->flags->nvrtc_options) {
        chose_architecture |= is_architecture(*option);
        chose_debug |= string_in(*option, "-G --device-debug");
        chose_standard |= string_starts(*option, "-std") || string_starts(*option, "--std");
        chose_int128 |= string_ends(*option, "-device-int128");
        chose_no_cache |= string_ends(*option, "-no-cache");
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
        VEC_ADD(arena, &options, p->has_designators ? "-std=c++20" : "-std=c++17");
    int version = 100 * p->nvrtc->major + p->nvrtc->minor;
    if (p->has_int128 && !chose_int128 && version >= 1105)
        VEC_ADD(arena, &options, "--device-int128");
    // For a cache of its own, NVRTC would start the driver in each of its processes.
    if (!chose_no_cache && version >= 1209)
        VEC_ADD(arena, &options, "--no-cache");
    // libcu++ declares int64_t itself, as long long, and the stand-ins must agree with it.
    VEC_ADD(arena, &options,
            sources->uses_libcudacxx && !sources->is_program ? "-D__PTXRUN_LONG=long long"
                                                             : "-D__PTXRUN_LONG=long");
    // GCC's. Undefined, each would equal the others in an #if.
    static const char *const orders[] = {
        "-D__ORDER_LITTLE_ENDIAN__=1234", "-D__ORDER_BIG_ENDIAN__=4321",
        "-D__ORDER_PDP_ENDIAN__=3412", "-D__BYTE_ORDER__=1234", "-D__FLOAT_WORD_ORDER__=1234"};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        VEC_ADD(arena, &options, orders[i]);
    VEC_EACH (define, &build->flags->defines)
        if (define_is_for_compiler(*define))
            VEC_ADD(arena, &options, arena_printf(arena, "-D%s", *define));
    if (sources->incomplete)
        VEC_ADD(arena, &options, arena_printf(arena, "-I%s", path_folder(arena, build->path)));
    const Strings *folders[] = {&build->flags->include_folders, &build->toolkit.includes};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        VEC_EACH (folder, folders[i])
            VEC_ADD(arena, &options, arena_printf(arena, "-I%s", *folder));
    if (sources->is_all_device)
        VEC_ADD(arena, &options, "-default-device");
    return options;
}

// PTX escapes a path as C does, with three octal digits for most bytes.
static int take_byte(const char **at) {
    static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
    int c = (unsigned char)*(*at)++;
    if (c != '\\')
        return c;
    const char *rest = *at, *letter = *rest ? strchr(letters, *rest) : NULL;
    bool is_octal = strspn(rest, "01234567") >= 3;
    *at += is_octal ? 3 : 1;
    if (is_octal)
        return (rest[0] - '0') * 64 + (rest[1] - '0') * 8 + (rest[2] - '0');
    return (unsigned char)(letter ? controls[letter - letters] : *rest);
}

// The length of the quoted path's spelling of `prefix`, or 0 if it starts otherwise.
static size_t spelt_length(const char *quoted, const char *prefix) {
    const char *at = quoted;
    for (; *prefix; prefix++) {
        int wanted = (unsigned char)*prefix, c = take_byte(&at);
        if (c != wanted && !(c == '?' && wanted < ' '))
            return 0;
    }
    return (size_t)(at - quoted);
}

static bool names_source(const char *quoted, const Sources *sources) {
    VEC_EACH (file, &sources->files) {
        size_t length = spelt_length(quoted, file->path);
        if (file->kind == SOURCE_USER && length && quoted[length] == '"')
            return true;
    }
    return false;
}

// NVRTC puts the working folder before relative paths. The cache is shared between folders, and
// messages should name files as the user did.
static const char *with_relative_paths(Arena *arena, const char *ptx, const Sources *sources) {
    const char *here = path_resolve(arena, ".");
    const char *prefix = arena_printf(arena, "%s%s", here, string_is(here, "/") ? "" : "/");
    Text out = {.arena = arena};
    for (const char *line; (line = strstr(ptx, "\t.file\t"));) {
        const char *path = line + strcspn(line, "\"\n");
        path += *path == '"';
        text_append(&out, ptx, (size_t)(path - ptx));
        ptx = path + (names_source(path, sources) ? 0 : spelt_length(path, prefix));
    }
    text_puts(&out, ptx);
    return text_string(&out);
}

static bool fail_compile(const Passes *p, const NvrtcOutput *output, Error *err) {
    const Build *build = p->build;
    const char *path = build->path, *log = log_tidy(p->arena, output->log);
    const char *missing = strstr(log, "Unresolved extern function '");
    missing = missing ? strchr(missing, '\'') + 1 : NULL;
    if (output->bad_option && !(build->target.suffix && strstr(log, "-arch")))
        error_set(err, STATUS_USAGE,
                  "%s refuses an option" REMEDY
                  "check each " SETTING("nvrtc-option") " and " SETTING("define"),
                  p->nvrtc->description);
    else if ((strstr(log, "--nv_arch") || output->bad_option) && build->target.suffix)
        error_set(err, STATUS_USAGE,
                  "%s has no sm_%u%s" REMEDY
                  "'a' goes with sm_90 and later, 'f' with sm_100 and later",
                  p->nvrtc->description, build->target.architecture, build->target.suffix);
    else if (string_starts(log, "__nv_name_map") && build->instances.count)
        error_set(err, STATUS_COMPILE,
                  "%s has no kernel template that '%s' names" REMEDY
                  "check the name and its template arguments",
                  path, build->instances.items[0]);
    else if (missing)
        error_set(err, STATUS_COMPILE, PTX_UNDEFINED, path,
                  demangle(p->arena, arena_strndup(p->arena, missing, strcspn(missing, "'"))).full);
    else
        error_set(err, STATUS_COMPILE, "%s does not compile" REMEDY "%s", path,
                  strstr(log, "open source file")
                      ? "add the header's folder with " SETTING("include")
                      : "mend the first error above");
    error_set_detail(err, log);
    return false;
}

static const char *lookup_source(void *sources, const char *path) {
    return sources_text(sources, path);
}

// The source still sees the architecture that it is built for, so it declares the same things.
static void retry_debug(Passes *p) {
    const char *target = strstr(p->code.output.ptx, "\n.target sm_");
    unsigned long architecture = target ? strtoul(strchr(target, '_') + 1, NULL, 10) : 0;
    if (architecture <= SAFE_DEBUG_ARCHITECTURE)
        return;
    NvrtcJob *job = &p->debug.job;
    VEC_EACH (option, &job->options)
        if (is_architecture(*option))
            *option = arena_printf(p->arena, "-arch=compute_%d", SAFE_DEBUG_ARCHITECTURE);
    job->source = arena_printf(p->arena, "#undef __CUDA_ARCH__\n#define __CUDA_ARCH__ %lu0\n%s",
                               architecture, job->source);
    pass_run(&p->debug);
}

static Compilation compilation_of(const Passes *p, Strings options) {
    return (Compilation){p->nvrtc, &p->build->sources, &p->build->flags->defines, options};
}

// The optimiser may drop such a sum whole, and leave the device nothing to find.
static void remark_on_unset(Arena *arena, const PtxModule *debug, Text *remarks) {
    VEC_EACH (function, &debug->functions) {
        Arena scratch = arena_beside(arena);
        const Lineage *all = lineage_trace(&scratch, *function);
        SourcePlace place = {0};
        VEC_EACH (instruction, &(*function)->instructions)
            if (all && !place.file && lineage_uses_unset(all, instruction))
                place = source_place(&scratch, debug, instruction);
        if (place.file)
            text_printf(remarks,
                        REMARK_WARNS
                        "%s:%u: a variable is read before it was set; give it a first value where "
                        "it is declared\n",
                        place.file, place.line);
        arena_free(&scratch);
    }
}

static bool gather_facts(Passes *p, const Compilation *c, Text *out, Text *remarks, Error *err) {
    Arena *arena = p->arena;
    Digest digest = digest_start();
    digest_add_string(&digest, p->code.job.source);
    Facts facts = {.source_digest = arena_strdup(arena, digest_hex(&digest).text)};
    const char *path = p->build->path;
    DirectiveTrace trace;
    bool asks = comments_are_conditional(c->sources);
    if (asks && !directives_trace(arena, c, &trace, err))
        return false;
    Sources sources = comments_keep_live(arena, c->sources, asks ? &trace : NULL);
    if (!p->debug.output.compiled)
        retry_debug(p);
    PtxModule module;
    Error problem = {0};
    if (p->debug.output.compiled &&
        ptx_parse(arena, path, with_relative_paths(arena, p->debug.output.ptx, &sources), &module,
                  &problem)) {
        debug_facts_gather(arena, &module, lookup_source, &sources, &facts);
        remark_on_unset(arena, &module, remarks);
    } else {
        text_printf(remarks,
                    "%s: the names of its parameters and its '// ptxrun:' comments are unknown, "
                    "since its debug build failed\n",
                    path);
    }
    debug_facts_rename(arena, p->code.output.ptx, &facts);
    Text texts = {.arena = arena};
    VEC_EACH (file, &sources.files)
        if (file->kind == SOURCE_USER)
            text_join(&texts, "\n", file->text);
    VEC_EACH (declaration, &facts.declarations)
        VEC_EACH (field, &declaration->fields)
            field->name = name_as_written(arena, field->name, text_string(&texts));
    // A crash may have been the machine's doing.
    p->build->is_fleeting = !p->debug.ok;
    facts_write(&facts, out);
    return arena_check(arena, err);
}

static bool passes_try(Passes *p, Sources sources, NvrtcOutput *output, Error *err) {
    sources.overloads = p->overloads;
    arena_free(&p->debug.arena);
    p->code = (Pass){.nvrtc = p->nvrtc,
                     .job = {.instances = p->build->instances},
                     .arena = arena_beside(p->arena)};
    unit_assemble(p->arena, &sources, &p->build->flags->defines, &p->code.job);
    p->debug = p->code;
    p->debug.job.is_second = true;
    p->code.job.want_cubin = p->target.want_cubin;
    p->code.job.options = options_for(p, &sources, false);
    p->debug.job.options = options_for(p, &sources, true);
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

static bool misses_pow(const NvrtcOutput *output) {
    const char *text = output->compiled ? output->ptx : output->log;
    return strstr(text, "_Z5powiffi") || strstr(text, "_Z4powidi");
}

// As in {.x = 1}, which nvcc takes from GCC, and NVRTC from C++20.
static bool quotes_designator(const char *log) {
    Lexer lexer = lexer_start(strstr(log, "expected an expression") ? log : "");
    Lexeme last[3] = {{.text = ""}, {.text = ""}, {.text = ""}};
    for (Lexeme next; (next = lexer_next(&lexer)).kind != LEXEME_END;) {
        if (lexeme_is(next, "=") && lexeme_is(last[1], ".") && lexeme_is(last[0], "{ , expression"))
            return true;
        memmove(last, last + 1, 2 * sizeof *last);
        last[2] = next;
    }
    return false;
}

// What nvcc has beyond NVRTC is added only when an error asks for it, so that it cannot change a
// source that compiles without.
static bool passes_run(void *context, const Sources *sources, NvrtcOutput *output, Error *err) {
    Passes *p = context;
    while (passes_try(p, *sources, output, err)) {
        const char *log = output->compiled ? "" : output->log;
        if (p->overloads == OVERLOADS_NVRTC && strstr(log, "more than one instance of overloaded"))
            p->overloads = OVERLOADS_ADDED;
        else if (p->overloads < OVERLOADS_OWN_POW && misses_pow(output))
            p->overloads = OVERLOADS_OWN_POW;
        else if (!p->has_int128 && strstr(log, "int128"))
            p->has_int128 = true;
        else if (!p->has_designators && p->nvrtc->major >= 12 && quotes_designator(log))
            p->has_designators = true;
        else
            return true;
    }
    return false;
}

static bool compile_program(Passes *p, NvrtcOutput *output, Text *remarks, Error *err) {
    Build *build = p->build;
    const HostSide *host = build->flags->host;
    if (!host && !passes_run(p, &build->sources, output, err))
        return false;
    WholeProgram program = {compilation_of(p, options_for(p, &build->sources, false)),
                            &build->instances, host, passes_run, p};
    return (output->compiled || output->bad_option ||
            whole_program_compile(p->arena, &program, output, remarks, err)) &&
           (output->compiled || fail_compile(p, output, err));
}

// As for std::max(pow(v, 2), 0.1). A whole program starts with nvcc's overloads, so as to print the
// same numbers, and falls back on NVRTC's. Of two failures, that with fewer errors is told.
static bool compile_with_other_overloads(Passes *p, NvrtcOutput *output, Text *remarks,
                                         Error *err) {
    NvrtcOutput second = {.log = ""};
    Error problem = {0};
    p->overloads = p->build->flags->host ? OVERLOADS_NVRTC : OVERLOADS_NVCC;
    bool ok = compile_program(p, &second, remarks, &problem);
    if (ok || log_errors(p->arena, second.log).count < log_errors(p->arena, output->log).count) {
        *err = problem;
        *output = second;
    }
    return ok;
}

static bool compile_sources(Passes *p, Text *remarks, Error *err) {
    Build *build = p->build;
    NvrtcOutput output = {.log = ""};
    Compilation first = compilation_of(p, options_for(p, &build->sources, false));
    if (!directives_follow_computed(p->arena, &first, err))
        return false;
    if (compile_program(p, &output, remarks, err) ||
        (err->status == STATUS_COMPILE &&
         (strstr(output.log, "instance of") || strstr(output.log, "static assertion") ||
          strstr(output.log, "__ptxrun_pow")) &&
         compile_with_other_overloads(p, &output, remarks, err)))
        return true;
    if (err->status == STATUS_COMPILE && p->code.ok)
        advice_give(p->arena, &build->sources, &build->flags->nvrtc_options, output.log, err);
    return false;
}

static bool finish(Passes *p, Text *remarks, Compiled *compiled, Error *err) {
    Arena *arena = p->arena;
    const NvrtcOutput *code = &p->code.output;
    Compilation last = compilation_of(p, p->code.job.options);
    Text ptx = {.arena = arena};
    // The facts go last, so that the assembler's line numbers hold.
    text_puts(&ptx, with_relative_paths(arena, code->ptx, &p->build->sources));
    if (!gather_facts(p, &last, &ptx, remarks, err) ||
        (!p->build->flags->host && !host_samplers_describe(&last, &ptx, err)))
        return false;
    *compiled = (Compiled){.ptx = text_string(&ptx),
                           .log = log_tidy(arena, code->log),
                           .remarks = text_string(remarks),
                           .compiler = p->nvrtc->description,
                           .instances = code->instance_symbols,
                           .cubin = code->cubin};
    return arena_check(arena, err);
}

bool build_run(Arena *arena, Build *build, Compiled *compiled, Error *err) {
    Nvrtc nvrtc;
    Passes passes = {.arena = arena, .build = build, .nvrtc = &nvrtc, .target = build->target};
    if (!nvrtc_open(arena, build->target.servers, &build->toolkit, &nvrtc, err) ||
        !choose_architecture(&passes, err))
        return false;
    passes.overloads = build->flags->host ? OVERLOADS_NVCC : OVERLOADS_NVRTC;
    Text remarks = {.arena = arena};
    bool ok = compile_sources(&passes, &remarks, err) && finish(&passes, &remarks, compiled, err);
    arena_free(&passes.debug.arena);
    return ok;
}
