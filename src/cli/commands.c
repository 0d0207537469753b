// Each command, declared once for parsing, for --help and for the manual.
#include "jobs/commands.h"

#include "base/file.h"
#include "capture/load.h"
#include "cli/cli.h"
#include "image/codec/image_file.h"

#include <string.h>
#include <unistd.h>

static bool take_inputs(Cli *cli, Error *err) {
    (void)err;
    cli->job->request.inputs = cli->operands;
    return true;
}

static bool take_suite(Cli *cli, Error *err) {
    return (cli->operands.count || VEC_PUSH(&cli->job->arena, &cli->operands, ".") ||
            FAIL_MEMORY(err)) &&
           take_inputs(cli, err);
}

static bool take_in_and_out(Cli *cli, Error *err) {
    Job *job = cli->job;
    job->request.inputs = (Strings){cli->operands.items, 1, 1};
    return VEC_PUSH(&job->arena, &job->request.results, (Result){.path = cli->operands.items[1]}) ||
           FAIL_MEMORY(err);
}

static bool take_kernel(Cli *cli, Error *err) {
    (void)err;
    Request *request = &cli->job->request;
    request->kernel = cli->operands.items[0];
    request->chain.stages.items->spec = kernel_spec_parse(&cli->job->arena, request->kernel);
    request->inputs = (Strings){cli->operands.items + 1, cli->operands.count - 1, 0};
    return true;
}

static bool take_kernel_and_inputs(Cli *cli, Error *err) {
    const Request *request = &cli->job->request;
    const CompareOptions *c = &request->compare;
    bool loosens =
        c->tolerance > 0 || c->has_allow || c->has_min_psnr || c->has_min_ssim || c->ignore_alpha;
    // watch and bench compare with their own results too.
    if (!request->expect && !path_is_capture(cli->operands.items[0]) &&
        ((loosens && cli->command->bit == COMMAND_RUN) || request->diff || c->wants_ssim ||
         (request->report && !request->chain.observing.profile) || request->junit))
        return FAIL(err, STATUS_USAGE,
                    "comparison options are given with nothing to compare" REMEDY
                    "add --expect REF.png%s",
                    request->report ? ", or --profile for a report of that" : "");
    return take_kernel(cli, err) && (!path_is_image(request->kernel) ||
                                     FAIL(err, STATUS_USAGE,
                                          "%s is an image, where a kernel was expected" REMEDY
                                          "the kernel comes first: ptxrun %s KERNEL IN",
                                          request->kernel, cli->command->name));
}

static bool take_program(Cli *cli, Error *err) {
    ExecRequest *exec = &cli->job->request.exec;
    const Request *request = &cli->job->request;
    const CompilerFlags *flags = &request->chain.stages.items->flags;
    if (request->report && !request->chain.observing.profile)
        return FAIL(err, STATUS_USAGE,
                    "--report has nothing to show of a program but its profile" REMEDY
                    "add --profile");
    exec->sources = (Strings){cli->operands.items, cli->operands.count - cli->trailing, 0};
    exec->words = (Strings){cli->operands.items + exec->sources.count, cli->trailing, 0};
    const char *first = cli->operands.items[0], *ending = strrchr(path_name(first), '.');
    bool is_source = ending && string_in(ending, ".cu .c .cc .cpp .cxx");
    if (exec->sources.count)
        return (ending && !string_is(ending, ".out")) || access(first, X_OK) != 0 ||
               !file_is_regular(first) ||
               FAIL(err, STATUS_USAGE,
                    "%s is a program that is built already" REMEDY "write: ptxrun exec -- %s",
                    first, first);
    if (is_source)
        return FAIL(err, STATUS_USAGE,
                    "%s is a source, where a program was expected" REMEDY
                    "sources come before the --, as in: ptxrun exec %s -- ARGS",
                    first, first);
    bool compiles = flags->defines.count || flags->include_folders.count ||
                    flags->nvrtc_options.count || request->architecture;
    return !((compiles && !exec->swaps.count) || exec->libraries.count ||
             exec->library_folders.count) ||
           FAIL(err, STATUS_USAGE,
                "compiler options are given, and %s is built already" REMEDY
                "leave them out, or give its sources before the --",
                first);
}

static bool copy(Cli *cli, Error *err) {
    return job_copy(cli->job, err);
}

static bool run(Cli *cli, Error *err) {
    return job_run(cli->job, err);
}

static bool bench(Cli *cli, Error *err) {
    return job_bench(cli->job, err);
}

static bool compare(Cli *cli, Error *err) {
    return job_compare(cli->job, err);
}

static bool test(Cli *cli, Error *err) {
    return job_test(cli->job, err);
}

static bool compile(Cli *cli, Error *err) {
    return job_compile(cli->job, err);
}

static bool watch(Cli *cli, Error *err) {
    return job_watch(cli->job, &cli->argument_files, err);
}

static bool exec(Cli *cli, Error *err) {
    return job_exec(cli->job, &cli->argument_files, err);
}

static bool inspect(Cli *cli, Error *err) {
    if (cli->array)
        return job_inspect_array(cli->job, cli->array, err);
    if (cli->job->request.results.count)
        return FAIL(err, STATUS_USAGE,
                    "inspect writes a picture only for --array" REMEDY "leave out -o");
    return job_inspect(cli->job, cli->operands.count ? cli->operands.items[0] : NULL, err);
}

static bool doctor(Cli *cli, Error *err) {
    record_string(cli->job->result, "version", PTXRUN_VERSION);
    return job_doctor(cli->job, err);
}

const Command commands[] = {
    {.name = "copy",
     .bit = COMMAND_COPY,
     .least = 2,
     .most = 2,
     .usage = "IN OUT [OPTIONS]",
     .summary = "Round-trip an image through a uchar4 tex1Dfetch kernel",
     .description = "Copies an image through linear memory bound to a uchar4 texture. It is "
                    "lossless, unless the output is a JPEG or holds fewer channels: a pixel is one "
                    "RGBA texel, or two at 16 bits. "
                    "The output keeps the input's type where that holds the result, and its "
                    "colour-space, density and text chunks, and the frames of an animated PNG.",
     .examples = "  ptxrun copy in.png out.png\n"
                 "  ptxrun copy in.png out.png --via texref\n"
                 "  ptxrun copy in.png out.png --kernel my_copy.cu\n"
                 "  ptxrun copy photos/ copies/ --shard 0/4\n",
     .take = take_in_and_out,
     .run = copy},
    {.name = "run",
     .bit = COMMAND_RUN,
     .least = 1,
     .most = SIZE_MAX,
     .usage = "KERNEL [IN...] [-o OUT] [OPTIONS] [--then KERNEL [OPTIONS]]...",
     .summary = "Run a kernel, or a chain of them, on images",
     .description = "Compiles KERNEL, binds its parameters and textures by how it uses them, and "
                    "launches it. KERNEL is FILE[:NAME] (.cu, .cuh, .ptx, "
                    ".cubin or .fatbin) or a built-in's name. Wherever a number goes, so does "
                    "arithmetic over width, height, depth, pixels, "
                    "NAME.width, NAME.height, NAME.channels and NAME.pitch.",
     .examples =
         "  ptxrun run invert in.png -o out.png\n"
         "  ptxrun run filters.cu:blur in.png -o out.png --arg sigma=2 --explain\n"
         "  ptxrun run shrink.cu in.png -o out.png --size width/2,height/2 --filter linear\n"
         "  ptxrun run blur.cu photos/ -o blurred/ --skip-existing\n"
         "  ptxrun run blur.cu - -o - --raw 1920x1080:rgba8\n"
         "  ptxrun run blur.cu in.png --expect golden.png --tolerance 1\n",
     .take = take_kernel_and_inputs,
     .run = run},
    {.name = "exec",
     .bit = COMMAND_EXEC,
     .least = 1,
     .most = SIZE_MAX,
     .usage = "SOURCE... [OPTIONS] [-- ARGS]",
     .summary = "Run a whole CUDA program, and check its calls",
     .description = "Builds a program from .cu, .cpp and .c files, with NVRTC and the C++ "
                    "compiler; 'exec [OPTIONS] -- PROGRAM [ARGS]' takes one that is built already. "
                    "Its host code runs on ptxrun's CUDA libraries, over a GPU or the CPU device, "
                    "and each mistake is reported with its line. "
                    "The exit code is the program's own, or 128 + N for a signal; where that is 0 "
                    "and an error was reported, it is 4. "
                    "A program that does not build gives 3.",
     .examples = "  ptxrun exec blur.cu -- in.png out.png\n"
                 "  ptxrun exec main.cpp kernels.cu -I include -lpng --check\n"
                 "  ptxrun exec --device cpu --log calls.jsonl -- ./blur in.png\n"
                 "  ptxrun exec --capture cap --only blur:1 -- ./viewer\n"
                 "  ptxrun exec --swap blur=mine.cu -- ./viewer\n",
     .take = take_program,
     .run = exec},
    {.name = "watch",
     .bit = COMMAND_WATCH,
     .least = 1,
     .most = SIZE_MAX,
     .usage = "KERNEL [IN...] [-o OUT] [OPTIONS] [--then KERNEL [OPTIONS]]...",
     .summary = "Run a kernel again on each save",
     .description = "Is 'run', again on each save of the kernel, a header, an argument file or an "
                    "input, with the device kept ready. "
                    "Each run prints a line. After an error or a fault it goes on, and keeps the "
                    "last good output. Ctrl-C ends it.",
     .examples = "  ptxrun watch blur.cu in.png -o out.png --preview\n"
                 "  ptxrun watch blur.cu in.png --expect golden.png @blur.args\n",
     .take = take_kernel_and_inputs,
     .run = watch},
    {.name = "bench",
     .bit = COMMAND_BENCH,
     .least = 1,
     .most = SIZE_MAX,
     .usage = "KERNEL [IN...] [--vs KERNEL]... [--sweep NAME=A/B/C]... [OPTIONS]",
     .summary = "Time kernels, and check that their outputs agree",
     .description = "Times a kernel by events after a warm-up, with a warm and a cold L2 cache. "
                    "Every other kernel and swept "
                    "value is held against the first one's output, or against --expect: one that "
                    "differs cannot be the best, and makes the exit code 1.",
     .examples =
         "  ptxrun bench blur.cu in.png\n"
         "  ptxrun bench blur.cu:naive in.png --vs blur.cu:tiled --tolerance 1\n"
         "  ptxrun bench blur.cu in.png --sweep block=16,16/32,8/64,4 --sweep UNROLL=1/2/4\n"
         "  ptxrun bench rotate.cu in.png --sweep in.memory=array/pitch\n",
     .take = take_kernel_and_inputs,
     .run = bench},
    {.name = "compare",
     .bit = COMMAND_COMPARE,
     .least = 2,
     .most = 2,
     .usage = "A B [OPTIONS]",
     .summary = "Compare two images, or two folders of them",
     .description = "Compares two images, and exits with 1 if they differ, in size or in "
                    "any frame too. "
                    "It is exact by default: every channel at full "
                    "depth, colour under transparent pixels included, whatever the files' colour "
                    "types. Two folders are compared by name, and a file that only one has is a "
                    "difference. -v gives each channel's errors. It needs no GPU.",
     .examples = "  ptxrun compare out.png golden.png\n"
                 "  ptxrun compare out.png golden.png --tolerance 1 --allow 0.1% --diff diff.png\n"
                 "  ptxrun compare out/ golden/ --report report.html --junit results.xml\n",
     .take = take_inputs,
     .run = compare},
    {.name = "test",
     .bit = COMMAND_TEST,
     .most = SIZE_MAX,
     .usage = "[PATH...] [OPTIONS]",
     .summary = "Run a folder of argument files as a test suite",
     .description =
         "Runs every .args file under the paths, or under this folder, as the arguments "
         "of a 'run' in that file's own folder. Cases run side by side, each in a process "
         "of its own, and the exit code is the worst of theirs. Finding no case is an "
         "error. The options of the device hold for the cases that do not give their own.",
     .examples = "  ptxrun test tests/\n"
                 "  ptxrun test --filter blur --update\n"
                 "  ptxrun test --check --report report.html --junit results.xml\n",
     .take = take_suite,
     .run = test},
    {.name = "compile",
     .bit = COMMAND_COMPILE,
     .least = 1,
     .most = 1,
     .usage = "KERNEL -o FILE.ptx|FILE.cubin [OPTIONS]",
     .summary = "Compile a kernel to PTX or to a cubin",
     .description = "Compiles CUDA source with NVRTC. It needs no GPU. The PTX keeps the source's "
                    "names, types and defaults in comments, so it runs "
                    "just as the source does; a cubin must be bound by index.",
     .examples = "  ptxrun compile blur.cu -o blur.ptx\n"
                 "  ptxrun compile 'blur.cu:blur<float>' -o blur.cubin --arch sm_90\n",
     .take = take_kernel,
     .run = compile},
    {.name = "inspect",
     .bit = COMMAND_INSPECT,
     .least = 0,
     .most = 1,
     .usage = "[KERNEL|IMAGE] [OPTIONS]",
     .summary = "Show what a kernel takes, or what an image holds",
     .description = "Lists a file's kernels, with what each parameter, reference and variable is "
                    "used for; or an image's format and statistics. "
                    "Alone, it lists the built-in kernels.",
     .examples = "  ptxrun inspect\n"
                 "  ptxrun inspect blur.cu\n"
                 "  ptxrun inspect out.png --json\n"
                 "  ptxrun inspect --array 256x256 -o tiles.png\n",
     .run = inspect},
    {.name = "doctor",
     .bit = COMMAND_DOCTOR,
     .usage = "[OPTIONS]",
     .summary = "Check the driver, GPUs, NVRTC and cache",
     .description =
         "Shows what was found and where, and how to mend what is missing. It exits with "
         "5 if kernels cannot be compiled or run here.",
     .examples = "  ptxrun doctor\n"
                 "  PTXRUN_NVRTC=$HOME/cuda-12.4 ptxrun doctor --json\n",
     .run = doctor},
};

const size_t command_count = COUNT_OF(commands);
