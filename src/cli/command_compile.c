#include "base/file.h"
#include "cli/files.h"

#include <string.h>

// The oldest that NVRTC 13 knows, so the PTX loads on the most cards.
enum { PORTABLE_ARCHITECTURE = 75 };

static bool choose_output(const Cli *cli, const char **path, Error *err) {
    if (cli->results.count != 1)
        return FAIL(err, STATUS_USAGE,
                    "compile writes one file" REMEDY "add one -o FILE.ptx or -o FILE.cubin");
    *path = cli->results.items[0].path;
    if (path_is_stream(*path) && cli->as_json)
        return FAIL(err, STATUS_USAGE,
                    "the PTX and the JSON cannot both go to standard output" REMEDY
                    "write the PTX to a file");
    return path_is_stream(*path) || string_ends(*path, ".ptx") || string_ends(*path, ".cubin") ||
           FAIL(err, STATUS_USAGE,
                "%s: the name does not say what to write" REMEDY "end it with .ptx or .cubin",
                *path);
}

static bool run(Cli *cli, Error *err) {
    Arena *arena = &cli->arena;
    const char *path;
    if (!cli_expect_operands(cli, 1, 1, err) || !choose_output(cli, &path, err) ||
        !output_check(arena, path, err))
        return false;
    bool cubin = string_ends(path, ".cubin");
    Target target = {.architecture = cubin ? DEFAULT_ARCHITECTURE : PORTABLE_ARCHITECTURE,
                     .exact = true,
                     .want_cubin = cubin,
                     .no_cache = cli->chain.no_cache};
    KernelSpec spec = kernel_spec_parse(arena, cli->operands.items[0]);
    Program program;
    Kernel kernel;
    if ((cli->architecture && !target_choose(&target, cli->architecture, err)) ||
        !program_load(arena, spec.file, &(Strings){&spec.name, kernel_spec_is_instance(spec), 0},
                      &cli->chain.stages.items->flags, target, &cli->notes, &program, err))
        return false;
    if (!program.compiler)
        return FAIL(err, STATUS_USAGE,
                    "%s is compiled already" REMEDY
                    "compile takes CUDA source; 'ptxrun run' takes this file as it is",
                    spec.file);
    Kernels kernels = program_kernels(arena, &program);
    Outputs outputs = {0};
    if (((spec.name || !kernels.count) &&
         !program_find_kernel(arena, &program, spec.name, &kernel, err)) ||
        !files_stage(cli, &outputs, path,
                     cubin ? program.binary
                           : (Bytes){(const uint8_t *)program.ptx, strlen(program.ptx)},
                     err) ||
        !files_finish(&outputs, true, err))
        return false;
    json_string(&cli->json, "output", path);
    json_string(
        &cli->json, "architecture",
        arena_printf(arena, "sm_%u%s", program.module.target, target.suffix ? target.suffix : ""));
    json_string(&cli->json, "compiler", program.compiler);
    json_open_array(&cli->json, "kernels");
    VEC_EACH (each, &kernels)
        json_string(&cli->json, NULL, each->label);
    json_close_array(&cli->json);
    return true;
}

const Command compile_command = {
    .name = "compile",
    .bit = COMMAND_COMPILE,
    .usage = "KERNEL -o FILE.ptx|FILE.cubin [OPTIONS]",
    .summary = "Compile a kernel to PTX or to a cubin",
    .description = "Compiles CUDA source with NVRTC. It needs no GPU. The PTX keeps the source's "
                   "names, types and defaults in comments, so it runs "
                   "just as the source does; a cubin must be bound by index.",
    .examples = "  ptxrun compile blur.cu -o blur.ptx\n"
                "  ptxrun compile 'blur.cu:blur<float>' -o blur.cubin --arch sm_90\n",
    .run = run,
};
