#include "cli/options.h"

#include "base/file.h"
#include "cli/option_values.h"

enum {
    RUNS = COMMAND_RUN | COMMAND_WATCH,
    PLANS = RUNS | COMMAND_BENCH,
    LAUNCHES = PLANS | COMMAND_COPY,
    BATCHES = COMMAND_RUN | COMMAND_COPY,
    COMPILES = LAUNCHES | COMMAND_COMPILE | COMMAND_INSPECT | COMMAND_EXEC,
    COMPARES = PLANS | COMMAND_COMPARE,
    EVERY = COMPILES | COMPARES | COMMAND_DOCTOR | COMMAND_TEST,
};

#define REQUEST(member) offsetof(Request, member)
#define STAGE(member) offsetof(Stage, member)

const Option options[] = {
    {"-o", "--output", "[NAME=]FILE", PLANS, GROUP_OUTPUT, add_output, 0,
     "Write an output, or any named resource, as .png, .npy, .jpg, .tif, .ppm, .pgm, .pbm, .pam, "
     ".pfm or .raw. Repeatable."},
    {"-o", "--output", "FILE", COMMAND_COMPILE, GROUP_OUTPUT, add_output, 0,
     "Write a .ptx or a .cubin."},
    {"--array", NULL, "WxH", COMMAND_INSPECT, GROUP_OUTPUT, set_array, 0,
     "Measure how the GPU tiles a CUDA array of that many 4-byte texels."},
    {"-o", "--output", "FILE", COMMAND_INSPECT, GROUP_OUTPUT, add_output, 0,
     "With --array, draw the tiles as a .png, or write each texel's place as a .npy."},
    {"--print", NULL, "NAME", PLANS, GROUP_OUTPUT, add_print, 0,
     "Print a resource as numbers, a row a line. Repeatable."},
    {"--opaque", NULL, NULL, LAUNCHES, GROUP_OUTPUT, set_flag, REQUEST(opaque),
     "Set the written alpha to full, for kernels that leave it 0."},
    {"--png-level", NULL, "0-9", LAUNCHES | COMMAND_COMPARE, GROUP_OUTPUT, set_png_level, 0,
     "0 does not compress, 1 (the default) is fast, and higher levels trade time for size."},
    {"--jpeg-quality", NULL, "1-100", LAUNCHES, GROUP_OUTPUT, set_jpeg_quality, 0,
     "The quality of a JPEG, which is lossy at any. Default: 90."},
    {"--output-format", NULL, "ENDING", LAUNCHES, GROUP_OUTPUT, set_output_format, 0,
     "Write a batch's outputs, or standard output, as png, npy, jpg, tif, ppm and so on."},
    {"--frames", NULL, NULL, BATCHES, GROUP_OUTPUT, set_flag, REQUEST(by_frame),
     "Run on each frame of an animated PNG, or each image of a file or a stream. An output such as "
     "frame%03d.png implies it."},
    {"--fps", NULL, "N", BATCHES | COMMAND_WATCH, GROUP_OUTPUT, set_frame_rate, 0,
     "The frames a second of an animated PNG that is written. Default: the input's delays, else "
     "25."},
    {"--raw", NULL, "WxH:FORMAT", LAUNCHES | COMMAND_COMPARE | COMMAND_INSPECT, GROUP_OUTPUT,
     set_raw, 0,
     "Standard input and output, .raw files and inputs in no known format are frames with no "
     "header, such as rgba8, bgr8, nv12 or yuv420p."},
    {"--raw-output", NULL, "FORMAT", LAUNCHES, GROUP_OUTPUT, set_raw_output, 0,
     "Write raw frames in this format. Default: that of --raw."},
    {"--planes", NULL, NULL, LAUNCHES | COMMAND_COMPARE | COMMAND_INSPECT, GROUP_OUTPUT, set_flag,
     REQUEST(reading.in_planes),
     "Read and write NPY pictures in planes, with the shape (channels, height, width)."},
    {"--preview", NULL, NULL, RUNS | COMMAND_COMPARE, GROUP_OUTPUT, set_flag, REQUEST(preview),
     "Show the result in the terminal; for compare, the differences."},
    {"--explain", NULL, NULL, PLANS, GROUP_OUTPUT, set_flag, REQUEST(explain),
     "Print the plan and the reason for each choice; launch nothing."},
    {"--log", NULL, "FILE", COMMAND_EXEC, GROUP_OUTPUT, set_path, REQUEST(exec.log),
     "Write what is reported of the program as JSON, an object a line."},
    {"--capture", NULL, "FOLDER", COMMAND_EXEC, GROUP_OUTPUT, set_path, REQUEST(exec.capture),
     "Record each launch in a folder of its own, which then stands for a KERNEL."},
    {"--only", NULL, "NAME[:N]", COMMAND_EXEC, GROUP_OUTPUT, add_string, REQUEST(exec.only),
     "Capture only that kernel, or only its Nth launch, from 1. Repeatable."},

    {"--via", NULL, "texobj|texref", COMMAND_COPY, GROUP_COMPILER, set_via, 0,
     "Read through a texture object (the default) or a texture reference."},
    {"--kernel", NULL, "KERNEL", COMMAND_COPY, GROUP_COMPILER, set_string, REQUEST(kernel),
     "Swap in another tex1Dfetch kernel."},
    {"--then", NULL, "KERNEL", PLANS, GROUP_COMPILER, add_stage, 0,
     "Run another kernel on the outputs. Compiler, launch, argument and sampler options belong to "
     "the kernel before them."},
    {"--swap", NULL, "NAME=KERNEL", COMMAND_EXEC, GROUP_COMPILER, add_string, REQUEST(exec.swaps),
     "Launch KERNEL wherever the program launches NAME. Repeatable."},
    {"--swap", NULL, "KERNEL", PLANS, GROUP_COMPILER, set_swap, 0,
     "Launch KERNEL in place of a capture's own, with its arguments."},
    {"--vs", NULL, "KERNEL", COMMAND_BENCH, GROUP_COMPILER, add_rival, 0,
     "Time another kernel on the same input, starting from the first one's options. Repeatable."},
    {"--sweep", NULL, "NAME=A/B/C", COMMAND_BENCH, GROUP_COMPILER, add_sweep, 0,
     "Try each value. NAME is a launch or sampler option such as block, an argument or property "
     "such as in.memory, or a macro. Repeat it to try every combination."},
    {"-D", NULL, "NAME[=VALUE]", COMPILES, GROUP_COMPILER, add_flag, STAGE(flags.defines),
     "Define a macro."},
    {"-I", NULL, "FOLDER", COMPILES, GROUP_COMPILER, add_flag, STAGE(flags.include_folders),
     "Search a folder for headers."},
    {"-L", NULL, "FOLDER", COMMAND_EXEC, GROUP_COMPILER, add_string, REQUEST(exec.library_folders),
     "Search a folder for libraries, to link and to load them."},
    {"-l", NULL, "NAME", COMMAND_EXEC, GROUP_COMPILER, add_string, REQUEST(exec.libraries),
     "Link with a library."},
    {"--nvrtc-option", NULL, "OPTION", COMPILES, GROUP_COMPILER, add_flag,
     STAGE(flags.nvrtc_options), "Pass an option to NVRTC, such as --use_fast_math."},
    {"--arch", NULL, "sm_NN", PLANS | COMMAND_COMPILE | COMMAND_EXEC, GROUP_COMPILER, set_string,
     REQUEST(architecture),
     "Compile for this architecture, such as sm_86 or sm_90a. Default: the device's; for compile, "
     "sm_75 for PTX and sm_90 for a cubin."},
    {"--no-cache", NULL, NULL, COMPILES | COMMAND_TEST, GROUP_COMPILER, set_flag,
     REQUEST(chain.no_cache), "Neither read nor write the compile cache."},

    {"--arg", NULL, "NAME[.PROPERTY]=VALUE", LAUNCHES, GROUP_ARGUMENTS, add_argument, 0,
     "Give a parameter, reference or variable a number, a list, a file or @an earlier stage's "
     "buffer; or set its role, kind, type, memory, format, planar, size, fill, range, filter, "
     "address, normalized, levels, read or next."},
    {"--filter", NULL, "point|linear", PLANS, GROUP_ARGUMENTS, add_sampler, 0,
     "Filter every texture so."},
    {"--address", NULL, "MODE", PLANS, GROUP_ARGUMENTS, add_sampler, 0,
     "Outside every texture: clamp, wrap, mirror or border."},
    {"--normalized", NULL, NULL, PLANS, GROUP_ARGUMENTS, add_sampler, 0,
     "Texture coordinates run from 0 to 1."},

    {"--size", NULL, "WxH[xD]", PLANS, GROUP_LAUNCH, set_launch, STAGE(options.size),
     "The launch domain and the outputs' size. Default: the first input's."},
    {"--block", NULL, "X[,Y,Z]", LAUNCHES, GROUP_LAUNCH, set_launch, STAGE(options.block),
     "Threads in a block."},
    {"--grid", NULL, "X[,Y,Z]", LAUNCHES, GROUP_LAUNCH, set_launch, STAGE(options.grid),
     "Blocks in the launch."},
    {"--threads", NULL, "X[,Y,Z]", LAUNCHES, GROUP_LAUNCH, set_launch, STAGE(options.threads),
     "Threads in the launch, rounded up to whole blocks."},
    {"--shared", NULL, "BYTES", LAUNCHES, GROUP_LAUNCH, set_launch, STAGE(options.shared),
     "Dynamic shared memory for a block."},

    {"--repeat", NULL, "N", PLANS, GROUP_LOOPS, set_loop, STAGE(loop.repeat),
     "Run the kernel N times; its outputs are its next inputs. 'iteration', from 0, works in "
     "arithmetic."},
    {"--while", NULL, "NAME", PLANS, GROUP_LOOPS, set_loop, STAGE(loop.flag),
     "Repeat while the kernel leaves NAME, which is cleared before each pass, non-zero. --repeat "
     "is then the most."},
    {"--loop-from", NULL, "STAGE", PLANS, GROUP_LOOPS, set_loop, STAGE(loop.from),
     "Repeat all kernels from that one, counted from 1, to this one."},
    {"--every", NULL, "K", PLANS, GROUP_LOOPS, set_loop, STAGE(loop.every),
     "Write the outputs every K passes, and after the last: to frame%03d.png, or to one animated "
     "PNG."},

    {"--expect", NULL, "[NAME=]FILE", COMMAND_RUN, GROUP_COMPARISON, add_expected, 0,
     "Compare an output, or any named resource, with this image; exit 1 if they differ. "
     "Repeatable."},
    {"--expect", NULL, "REF", PLANS & ~COMMAND_RUN, GROUP_COMPARISON, set_path, REQUEST(expect),
     "Compare the output with this image; exit 1 if they differ."},
    {"--tolerance", NULL, "N", COMPARES, GROUP_COMPARISON, set_tolerance, 0,
     "Let each channel be off by N, on the 0..255 scale."},
    {"--allow", NULL, "N|P%", COMPARES, GROUP_COMPARISON, set_allow, 0,
     "Let that many pixels be off by more."},
    {"--min-psnr", NULL, "DB", COMPARES, GROUP_COMPARISON, set_min_psnr, 0,
     "Match if the PSNR is at least this."},
    {"--min-ssim", NULL, "S", COMPARES, GROUP_COMPARISON, set_min_ssim, 0,
     "Match if the SSIM is at least this."},
    {"--ssim", NULL, NULL, COMPARES & ~COMMAND_BENCH, GROUP_COMPARISON, set_flag,
     REQUEST(compare.wants_ssim), "Measure SSIM, without judging by it."},
    {"--ignore-alpha", NULL, NULL, COMPARES, GROUP_COMPARISON, set_flag,
     REQUEST(compare.ignore_alpha), "Compare colour only."},
    {"--diff", NULL, "FILE", COMPARES & ~COMMAND_BENCH, GROUP_COMPARISON, set_path, REQUEST(diff),
     "Draw the differences as a PNG; for folders, name a folder."},

    {"--report", NULL, "FILE.html", COMMAND_COMPARE | COMMAND_RUN | COMMAND_TEST, GROUP_COMPARISON,
     set_path, REQUEST(report),
     "Write one self-contained page that shows what differs, worst first, and the profile."},
    {"--junit", NULL, "FILE.xml", COMMAND_COMPARE | COMMAND_RUN | COMMAND_TEST, GROUP_COMPARISON,
     set_path, REQUEST(junit), "Write the results as JUnit XML, for a CI system."},

    {"--input-formats", NULL, "LIST", BATCHES | COMMAND_COMPARE, GROUP_BATCH, add_input_formats, 0,
     "Take these formats from a folder, such as png,jpg,npy; or all. Default: png, and npy for "
     "compare."},
    {"--shard", NULL, "K/N", BATCHES, GROUP_BATCH, set_shard, 0,
     "Of a folder's files in order, take every Nth from the Kth; K counts from 0."},
    {"--skip-existing", NULL, NULL, BATCHES, GROUP_BATCH, set_flag, REQUEST(skip_existing),
     "Pass over the files whose outputs exist."},
    {"--filter", "-k", "TEXT", COMMAND_TEST, GROUP_BATCH, add_string, REQUEST(filters),
     "Run only the cases whose paths have this text. Repeatable."},
    {"--update", NULL, NULL, COMMAND_TEST, GROUP_BATCH, set_flag, REQUEST(update),
     "Rewrite the expected files that differ or are missing, and then run the cases as usual."},

    {"-j", "--jobs", "N", COMMAND_TEST, GROUP_DEVICE, set_threads, 0,
     "Run N cases at once. Default: one for each core, up to 8."},
    {"-j", "--jobs", "N", LAUNCHES | COMMAND_COMPARE, GROUP_DEVICE, set_threads, 0,
     "Use N threads, and so work on N files at once. Default: one for each core."},
    {"-j", "--jobs", "N", COMMAND_EXEC, GROUP_DEVICE, set_threads, 0,
     "Use N threads, to build and on the CPU device. Default: one for each core."},
    {"--device", NULL, "DEVICE", LAUNCHES | COMMAND_TEST | COMMAND_INSPECT | COMMAND_EXEC,
     GROUP_DEVICE, set_string, REQUEST(device),
     "auto, gpu, gpu:N or cpu. Default: PTXRUN_DEVICE, else auto, which takes the CPU if there is "
     "no GPU."},
    {"--check", NULL, NULL, LAUNCHES | COMMAND_TEST | COMMAND_EXEC, GROUP_DEVICE, set_flag,
     REQUEST(chain.check),
     "Run on the CPU, and look also for races, unset variables and memory, NaNs, sums that wrap "
     "and skipped barriers."},
    {"--keep-going", NULL, NULL, COMMAND_RUN | COMMAND_EXEC, GROUP_DEVICE, set_flag,
     REQUEST(chain.observing.keep_going),
     "Run on the CPU, tell each fault once for its line, and go on: a bad read gives 0, and a bad "
     "write is dropped. Outputs are written, and the exit code is 4."},
    {"--trace", NULL, "X,Y", COMMAND_RUN, GROUP_DEVICE, set_trace, 0,
     "Run on the CPU, and show how that pixel of the first output came about."},
    {"--profile", NULL, NULL, COMMAND_RUN | COMMAND_EXEC, GROUP_DEVICE, set_flag,
     REQUEST(chain.observing.profile),
     "Run on the CPU, and count each source line's instructions, active lanes, memory sectors and "
     "bank conflicts."},
    {"--report", NULL, "FILE.html", COMMAND_EXEC, GROUP_OUTPUT, set_path, REQUEST(report),
     "Write the profile as one self-contained page."},
    {"--timeout", NULL, "SECONDS", LAUNCHES | COMMAND_TEST, GROUP_DEVICE, set_timeout, 0,
     "End a launch that takes longer. Default: 60."},
    {"--timeout", NULL, "SECONDS", COMMAND_EXEC, GROUP_DEVICE, set_timeout, 0,
     "Fail a launch on the CPU device that takes longer. Default: none."},
    {"--keep-warm", NULL, "SECONDS", LAUNCHES, GROUP_DEVICE, set_keep_warm, 0,
     "Run one image in a worker that keeps the device ready for this long afterwards. Default: "
     "PTXRUN_KEEP_WARM, or 0 for no worker."},
    {"--stop-warm", NULL, NULL, COMMAND_DOCTOR, GROUP_DEVICE, set_flag, REQUEST(stop_warm),
     "End the workers that --keep-warm has left."},
    {"--limit", NULL, "NAME=N", EVERY, GROUP_DEVICE, set_limit, 0,
     "Change a limit: pixels, chunk, source, ptx, binary, files, nesting, memory, stack, heap, "
     "texels, cache or capture. 'ptxrun doctor' lists them. Repeatable."},

    {"--json", NULL, NULL, EVERY & ~COMMAND_EXEC, GROUP_GENERAL, set_flag, REQUEST(as_json),
     "Print one JSON object, for errors too."},
    {"-q", "--quiet", NULL, EVERY, GROUP_GENERAL, set_flag, REQUEST(quiet),
     "Print only errors and what was asked for."},
    {"-v", "--verbose", NULL, EVERY, GROUP_GENERAL, set_flag, REQUEST(verbose),
     "Say what is found and done."},
    {"-h", "--help", NULL, EVERY, GROUP_GENERAL, set_help, 0, "Show this help."},
};

const size_t option_count = COUNT_OF(options);

const char *option_spell(Arena *arena, const char *name, const char *value) {
    static const char *const names[] = {"output",  "define",  "include",       "jobs",
                                        "verbose", "library", "library-folder"};
    static const char *const letters[] = {"-o", "-D", "-I", "-j", "-v", "-l", "-L"};
    int index = string_index(name, names, COUNT_OF(names));
    return arena_printf(arena, "%s%s%s%s", index < 0 ? "--" : "", index < 0 ? name : letters[index],
                        value ? " " : "", value ? value : "");
}

bool option_suits_library(const Option *option) {
    OptionGroup group = option->group;
    return group == GROUP_ARGUMENTS || group == GROUP_LAUNCH || group == GROUP_COMPILER ||
           (group == GROUP_LOOPS && !string_is(option->name, "--every")) ||
           string_in(option->name, "--check --timeout --limit -j");
}

bool option_writes_report(const Option *option) {
    return string_in(option->name, "--report --junit");
}

bool option_default_keep_warm(Cli *cli, Error *err) {
    static const Option variable = {.name = "PTXRUN_KEEP_WARM", .value = "SECONDS"};
    const char *value = environment_get(variable.name);
    return !value || cli->has_keep_warm || !(cli->command->bit & LAUNCHES) ||
           set_keep_warm(&variable, (OptionTarget){.cli = cli, .arena = &cli->job->arena}, value,
                         err);
}
