#include "compile/program/program_unit.h"

#include "base/file.h"
#include "base/output.h"
#include "compile/assets.h"
#include "compile/compile.h"
#include "compile/program/reach.h"
#include "compile/stand_ins.h"

#include <string.h>

void words_add(Arena *arena, Strings *words, const char *spaced) {
    Strings each = string_split(arena, spaced, ' ');
    VEC_EACH (word, &each)
        VEC_ADD(arena, words, *word);
}

const char *unit_file(Arena *arena, const Unit *unit, const char *ending) {
    return arena_printf(arena, "%s%s", unit->stem, ending);
}

bool unit_has_device_code(const Unit *unit) {
    return unit->rewrite.has_device_code;
}

// The host follows the device's, where one was chosen.
static const char *standard_of(Arena *arena, const CompilerFlags *flags) {
    const char *year = "17";
    VEC_EACH (option, &flags->nvrtc_options)
        if (strstr(*option, "-std") && strstr(*option, "c++"))
            year = strstr(*option, "c++") + 3;
    return arena_printf(arena, "-std=gnu++%s", year);
}

// As nvcc's, host code is not optimised unless $CXX says so. Even then each call keeps a return
// address of its own, by which its line is found.
static Strings code_options(Arena *arena, const Unit *unit) {
    const HostCompiler *compiler = &unit->shop->compiler;
    Strings words = {0};
    words_add(arena, &words,
              "-pthread -fno-optimize-sibling-calls -Wformat -Wno-deprecated-declarations "
              "-Wno-write-strings");
    if (!host_compiler_has(compiler, "-g"))
        VEC_ADD(arena, &words, "-g1");
    if (host_compiler_has(compiler, "-O"))
        words_add(arena, &words,
                  compiler->is_clang
                      ? "-fno-lto -mllvm -enable-tail-merge=0 -mllvm -simplifycfg-sink-common=0 "
                        "-mllvm -simplifycfg-hoist-common=0"
                      : "-fno-lto -fno-crossjumping -fno-tree-tail-merge -fno-ipa-icf");
    // Older addr2lines misread what clang writes by default.
    if (compiler->is_clang)
        words_add(arena, &words, "-gdwarf-4 -Qunused-arguments -Wno-register -Wno-c++11-narrowing");
    if (unit->kind != UNIT_C && !host_compiler_has(compiler, "-std"))
        VEC_ADD(arena, &words, standard_of(arena, unit->shop->request->flags));
    if (unit->shop->uses_openmp)
        VEC_ADD(arena, &words, "-fopenmp");
    return words;
}

static void add_pair(Arena *arena, Strings *words, const char *option, const char *value) {
    VEC_ADD(arena, words, option);
    VEC_ADD(arena, words, value);
}

static void add_source(Arena *arena, const Unit *unit, Strings *words) {
    const Workshop *shop = unit->shop;
    const CompilerFlags *flags = shop->request->flags;
    words_add(arena, words,
              arena_printf(arena,
                           "-D__NVCC__ -D__CUDACC_VER_MAJOR__=%s -D__CUDACC_VER_MINOR__=%s "
                           "-D__CUDACC_VER_BUILD__=0 -MD -MT unit",
                           shop->version[0], shop->version[1]));
    add_pair(arena, words, "-MF", unit_file(arena, unit, ".d"));
    VEC_EACH (define, &flags->defines)
        if (!string_starts(unit->path, shop->headers) || string_starts(*define, "CUDA_API_"))
            add_pair(arena, words, "-D", *define);
    VEC_EACH (folder, &flags->include_folders)
        add_pair(arena, words, "-I", *folder);
    add_pair(arena, words, "-isystem", shop->headers);
    VEC_EACH (folder, &shop->toolkit.includes)
        if (!string_is(*folder, "/usr/include"))
            add_pair(arena, words, "-isystem", *folder);
    // CUDA 12.9 left only this version of NVTX, which needs no library.
    add_pair(arena, words, "-idirafter", path_join(arena, *shop->toolkit.includes.items, "nvtx3"));
    if (unit->kind == UNIT_CPP && !unit->sources.uses_references)
        VEC_ADD(arena, words, "-DPTXRUN_NO_REFERENCE_TEMPLATES");
    add_pair(arena, words, "-x", unit->kind == UNIT_C ? "c" : "c++");
    VEC_ADD(arena, words,
            strchr("-@", *unit->path) ? arena_printf(arena, "./%s", unit->path) : unit->path);
}

static const char *remedy_for(const Unit *unit, const char *log) {
    if (strstr(log, ": No such file") || strstr(log, "' file not found"))
        return "add the header's folder with " SETTING("include");
    return unit->kind != UNIT_CUDA && strstr(log, "<<<")
               ? "end its name in .cu, since it launches a kernel"
               : "mend the first error above";
}

static bool run(Unit *unit, Strings *words, const char *ending) {
    Arena *arena = &unit->host.arena;
    Error *err = &unit->host.err;
    add_pair(arena, words, "-o", unit_file(arena, unit, ending));
    unit->log.arena = arena;
    if (host_compiler_run(&unit->shop->compiler, words, &unit->log, err))
        return true;
    const char *log = text_string(&unit->log);
    if (err->status == STATUS_COMPILE) {
        error_clear(err);
        reach_explain(arena, log, unit->shop->request->is_for_cpu, err);
        error_set(err, STATUS_COMPILE, "%s does not compile" REMEDY "%s", unit->path,
                  remedy_for(unit, log));
    }
    error_set_detail(err, log);
    return false;
}

static bool read_back(Unit *unit, const char *ending, Text *text) {
    *text = (Text){.arena = &unit->host.arena};
    return file_read(unit_file(text->arena, unit, ending), LIMIT_BINARY, text, &unit->host.err);
}

static bool write_out(Unit *unit, const char *ending, Bytes contents) {
    Arena *arena = &unit->host.arena;
    return output_write_private(arena, unit_file(arena, unit, ending), contents, false,
                                &unit->host.err);
}

void unit_preprocess(Unit *unit) {
    Arena *arena = &unit->host.arena;
    Strings words = code_options(arena, unit);
    words_add(arena, &words,
              "-E -dD -D__CUDACC__ -D__NV_NO_HOST_COMPILER_CHECK -D__NVCC_DIAG_PRAGMA_SUPPORT__");
    add_pair(arena, &words, "-include", path_join(arena, unit->shop->headers, "program.h"));
    add_source(arena, unit, &words);
    Text text;
    if (run(unit, &words, ".i") && read_back(unit, ".i", &text) &&
        host_rewrite(arena, text_string(&text), &unit->rewrite, &unit->host.err))
        write_out(unit, ".ii",
                  (Bytes){(const uint8_t *)unit->rewrite.text, strlen(unit->rewrite.text)});
}

void unit_compile_host(Unit *unit) {
    Arena *arena = &unit->host.arena;
    Strings words = code_options(arena, unit);
    if (unit->kind == UNIT_CUDA)
        VEC_ADD(arena, &words, unit_file(arena, unit, ".ii"));
    else
        add_source(arena, unit, &words);
    // CUB hides a template behind an alias of its name, which only nvcc lets pass.
    if (unit->rewrite.has_library_kernels)
        VEC_ADD(arena, &words, "-fpermissive");
    bool registers = unit_has_device_code(unit);
    VEC_ADD(arena, &words, registers ? "-S" : "-c");
    if (run(unit, &words, registers ? ".s" : ".o") && registers &&
        read_back(unit, ".s", &unit->assembly))
        unit->symbols = host_symbols_read(arena, text_string(&unit->assembly), &unit->rewrite);
}

// Those that the user's files name, and that no stand-in header defines.
static Strings host_macros_of(Arena *arena, const Unit *unit) {
    const HostMacros *macros = &unit->rewrite.macros;
    Strings named = {0}, lines = implicit_lines(arena);
    Map seen = {0};
    VEC_EACH (line, &lines)
        map_put(arena, &seen, implicit_name(*line).text, implicit_name(*line).length, 0);
    VEC_EACH (file, &unit->sources.files) {
        Lexer lexer = lexer_start(file->kind == SOURCE_USER ? file->text : "");
        for (Lexeme word; (word = lexer_next(&lexer)).kind != LEXEME_END;) {
            size_t place, unused;
            if (word.kind == LEXEME_DIRECTIVE)
                lexer = lexer_inside(word);
            else if (map_get(&macros->places, word.text, word.length, &place) &&
                     macros->values.items[place] &&
                     !map_get(&seen, word.text, word.length, &unused)) {
                map_put(arena, &seen, word.text, word.length, 0);
                VEC_ADD(arena, &named,
                        arena_printf(arena, "%.*s=%s", (int)word.length, word.text,
                                     macros->values.items[place]));
            }
        }
    }
    return named;
}

static bool macro_is_one(const Unit *unit, const char *name) {
    const HostMacros *macros = &unit->rewrite.macros;
    size_t place;
    return map_get(&macros->places, name, strlen(name), &place) &&
           string_is(macros->values.items[place], "1");
}

// A lambda's body is as the host's preprocessor left it, which could differ from the device's.
static bool check_one_sided(const Unit *unit, Error *err) {
    VEC_EACH (file, &unit->sources.files)
        if (file->kind == SOURCE_USER && strstr(file->text, "__CUDA_ARCH__"))
            return FAIL(err, STATUS_COMPILE,
                        "%s gives a kernel a __device__ lambda, which ptxrun cannot build where "
                        "__CUDA_ARCH__ is tested, as in %s" REMEDY
                        "make it a struct outside any function, with a __device__ operator()",
                        unit->path, file->path);
    return true;
}

// The lambdas that some kernel is given.
static bool appendix_of(Arena *arena, const Unit *unit, const Strings *instances,
                        const char **appendix, Error *err) {
    Text names = {.arena = arena}, text = {.arena = arena};
    VEC_EACH (instance, instances)
        text_puts(&names, *instance);
    VEC_EACH (lambda, &unit->rewrite.lambdas)
        if (strstr(text_string(&names), lambda->type) && !strstr(text_string(&text), lambda->text))
            text_puts(&text, lambda->text);
    *appendix = text.length ? arena_printf(arena, "#line 1 \"<ptxrun>/closure.h\"\n%s%s",
                                           asset_text("host/closure.h"), text_string(&text))
                            : NULL;
    return !text.length || check_one_sided(unit, err);
}

void unit_compile_device(Unit *unit) {
    const Workshop *shop = unit->shop;
    Arena *arena = &unit->device.arena;
    Strings instances = {0};
    if (unit->rewrite.has_kernel_templates &&
        !registration_instances(arena, &unit->symbols, &instances, &unit->device.err))
        return;
    const char *appendix;
    if (!appendix_of(arena, unit, &instances, &appendix, &unit->device.err))
        return;
    HostSide host = {host_macros_of(arena, unit), shop->shared, appendix,
                     macro_is_one(unit, "_GLIBCXX_USE_CXX11_ABI") &&
                         !macro_is_one(unit, "_GLIBCXX_DEBUG")};
    CompilerFlags flags = *shop->request->flags;
    flags.host = &host;
    flags.nvrtc_options = (Strings){0};
    // What only host code uses would be called unused, and the host's pragmas unknown.
    words_add(arena, &flags.nvrtc_options, "--diag-suppress=161,177,550");
    if (shop->is_linked)
        VEC_ADD(arena, &flags.nvrtc_options, "-rdc=true");
    VEC_EACH (option, &shop->request->flags->nvrtc_options)
        VEC_ADD(arena, &flags.nvrtc_options, *option);
    Target target = shop->target;
    target.want_cubin &= !shop->is_linked;
    unit->notes.arena = arena;
    if (!program_load(arena, unit->path, &instances, &flags, target, &unit->notes, &unit->program,
                      &unit->device.err))
        unit->program.ptx = NULL;
}

void unit_assemble_object(Unit *unit, const PtxModule *linked, size_t number, const Bytes *image) {
    Arena *arena = &unit->host.arena;
    Registration registration = {&unit->symbols,
                                 &unit->program,
                                 linked,
                                 number,
                                 image ? unit_file(arena, unit, ".image") : NULL,
                                 &unit->shop->shared};
    Strings words = {0};
    add_pair(arena, &words, "-c", unit_file(arena, unit, ".s"));
    if (unit->shop->compiler.is_clang)
        words_add(arena, &words, "-gdwarf-4 -g0 -Qunused-arguments");
    if (registration_write(&registration, &unit->assembly, &unit->host.err) &&
        (!image || write_out(unit, ".image", *image)) &&
        write_out(unit, ".s", text_bytes(&unit->assembly)))
        run(unit, &words, ".o");
}
