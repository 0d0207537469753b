#include "cli/options.h"

#include "base/file.h"
#include "base/threads.h"
#include "image/codec/file_formats.h"
#include "image/codec/raw.h"
#include "plan/expression.h"

#include <math.h>
#include <string.h>

static void *request_field(const Option *option, OptionTarget target) {
    return (char *)target.request + option->field;
}

static void *stage_field(const Option *option, OptionTarget target) {
    return (char *)target.stage + option->field;
}

static bool set_flag(const Option *option, OptionTarget target, const char *value, Error *err) {
    (void)value, (void)err;
    *(bool *)request_field(option, target) = true;
    return true;
}

static bool check_not_empty(const Option *option, const char *value, Error *err) {
    return *value || FAIL(err, STATUS_USAGE, "%s is given an empty value" REMEDY "write %s %s",
                          option->name, option->name, option->value);
}

static bool set_once(const Option *option, const char **field, const char *value, Error *err) {
    if (*field && option->group != GROUP_DEVICE)
        return FAIL(err, STATUS_USAGE, "%s is given twice" REMEDY "leave one out", option->name);
    *field = value;
    return true;
}

static bool set_string(const Option *option, OptionTarget target, const char *value, Error *err) {
    return set_once(option, request_field(option, target), value, err);
}

static bool set_array(const Option *option, OptionTarget target, const char *value, Error *err) {
    return set_once(option, &target.cli->array, value, err);
}

static bool set_help(const Option *option, OptionTarget target, const char *value, Error *err) {
    (void)option, (void)value, (void)err;
    return target.cli->help = true;
}

static bool set_path(const Option *option, OptionTarget target, const char *value, Error *err) {
    return check_not_empty(option, value, err) && set_string(option, target, value, err);
}

// A comment's default gives way to a flag, and its --threads to a --grid.
static bool set_launch(const Option *option, OptionTarget target, const char *value, Error *err) {
    LaunchOptions *launch = &target.stage->options;
    const char **field = stage_field(option, target);
    bool is_extent = field == &launch->grid || field == &launch->threads;
    if (!target.is_default || !(*field || (is_extent && (launch->grid || launch->threads))))
        *field = value;
    return !target.is_default || VEC_PUSH(target.arena, &launch->defaults, value) ||
           FAIL_MEMORY(err);
}

static bool set_loop(const Option *option, OptionTarget target, const char *value, Error *err) {
    *(const char **)stage_field(option, target) = value;
    return check_not_empty(option, value, err);
}

static bool add_flag(const Option *option, OptionTarget target, const char *value, Error *err) {
    if (!check_not_empty(option, value, err))
        return false;
    return VEC_PUSH(target.arena, (Strings *)stage_field(option, target), value) ||
           FAIL_MEMORY(err);
}

static bool add_string(const Option *option, OptionTarget target, const char *value, Error *err) {
    return check_not_empty(option, value, err) &&
           (VEC_PUSH(target.arena, (Strings *)request_field(option, target), value) ||
            FAIL_MEMORY(err));
}

static bool push_argument(OptionTarget target, const char *name, const char *value, Error *err) {
    Argument argument = {name, value, target.is_default};
    if (target.is_default && argument_is_file(&argument))
        return FAIL(err, STATUS_USAGE,
                    "a comment cannot name a file, as --arg %s=%s does" REMEDY
                    "give it on the command line",
                    name, value);
    return VEC_PUSH(target.arena, &target.stage->options.arguments, argument) || FAIL_MEMORY(err);
}

static bool add_argument(const Option *option, OptionTarget target, const char *value, Error *err) {
    const char *equals = strchr(value, '=');
    if (!equals || equals == value || !equals[1])
        return FAIL(err, STATUS_USAGE,
                    "%s '%s' is not NAME=VALUE" REMEDY
                    "write it as in --arg sigma=2, with no spaces",
                    option->name, value);
    return push_argument(target, arena_strndup(target.arena, value, (size_t)(equals - value)),
                         equals + 1, err);
}

static bool add_sampler(const Option *option, OptionTarget target, const char *value, Error *err) {
    return push_argument(target, arena_printf(target.arena, "*.%s", option->name + 2),
                         value ? value : "true", err);
}

// Of NAME in NAME=FILE; 0 if what comes before the = cannot be a name.
static size_t name_length(const char *value) {
    size_t length = 0;
    while (char_is_word(value[length]) ||
           (length && value[length] && strchr(".:[]+", value[length])))
        length++;
    return value[length] == '=' ? length : 0;
}

// A file that exists is meant, though its name has an =.
static bool add_expected(const Option *option, OptionTarget target, const char *value, Error *err) {
    Request *request = target.request;
    size_t length = file_exists(value) ? 0 : name_length(value);
    Expectation file = {length ? arena_strndup(target.arena, value, length) : NULL,
                        length ? value + length + 1 : value};
    if (!check_not_empty(option, file.path, err))
        return false;
    if (request->expect)
        return VEC_PUSH(target.arena, &request->also_expect, file) || FAIL_MEMORY(err);
    request->expect = file.path;
    request->expect_name = file.name;
    return true;
}

static bool add_output(const Option *option, OptionTarget target, const char *value, Error *err) {
    size_t length = name_length(value);
    Result result = {.path = value};
    if (length && target.cli->command->bit & (COMMAND_RUN | COMMAND_WATCH | COMMAND_BENCH))
        result = (Result){.name = arena_strndup(target.arena, value, length),
                          .path = value + length + 1};
    result.follows = (size_t)(target.stage - target.request->chain.stages.items);
    return check_not_empty(option, result.path, err) &&
           (VEC_PUSH(target.arena, &target.request->results, result) || FAIL_MEMORY(err));
}

static bool add_print(const Option *option, OptionTarget target, const char *value, Error *err) {
    (void)option;
    return VEC_PUSH(target.arena, &target.request->results, (Result){.name = value}) ||
           FAIL_MEMORY(err);
}

static bool add_stage(const Option *option, OptionTarget target, const char *value, Error *err) {
    (void)option;
    Arena *arena = target.arena;
    return VEC_PUSH(arena, &target.request->chain.stages,
                    (Stage){.spec = kernel_spec_parse(arena, value)}) ||
           FAIL_MEMORY(err);
}

static bool set_swap(const Option *option, OptionTarget target, const char *value, Error *err) {
    return check_not_empty(option, value, err) && set_once(option, &target.stage->swap, value, err);
}

static bool add_rival(const Option *option, OptionTarget target, const char *value, Error *err) {
    (void)option;
    Stage rival = stage_copy(target.arena, target.request->chain.stages.items);
    rival.spec = kernel_spec_parse(target.arena, value);
    rival.is_rival = true;
    return VEC_PUSH(target.arena, &target.request->chain.stages, rival) || FAIL_MEMORY(err);
}

// A slash inside brackets divides.
static Strings split_values(Arena *arena, const char *at) {
    Strings values = {0};
    for (int length = 0, depth = 0;; length++) {
        depth += (at[length] == '(') - (at[length] == ')');
        if (at[length] && (at[length] != '/' || depth))
            continue;
        VEC_ADD(arena, &values, arena_strndup(arena, at, (size_t)length));
        if (!at[length])
            return values;
        at += length + 1;
        length = -1;
    }
}

static Sweep sweep_parse(Arena *arena, const char *text) {
    bool is_macro = string_starts(text, "-D");
    const char *equals = strchr(text, '='), *start = text + (is_macro ? 2 : strspn(text, "-"));
    const char *name = arena_strndup(arena, start, (size_t)(equals - start));
    SweepKind kind = is_macro                                                      ? SWEEP_MACRO
                     : string_in(name, "block grid threads shared filter address") ? SWEEP_SETTING
                     : strchr(name, '.') || char_is_digit(*name)                   ? SWEEP_ARGUMENT
                                                                                   : SWEEP_UNKNOWN;
    return (Sweep){.kind = kind, .name = name, .values = split_values(arena, equals + 1)};
}

static bool add_sweep(const Option *option, OptionTarget target, const char *value, Error *err) {
    const char *equals = strchr(value, '=');
    if (!equals || equals == value || !equals[1])
        return FAIL(err, STATUS_USAGE,
                    "%s '%s' is not NAME=A/B/C" REMEDY "write it as in --sweep block=16,16/32,8",
                    option->name, value);
    return VEC_PUSH(target.arena, &target.request->sweeps, sweep_parse(target.arena, value)) ||
           FAIL_MEMORY(err);
}

static bool set_via(const Option *option, OptionTarget target, const char *value, Error *err) {
    target.request->via = string_is(value, "texref") ? VIA_REFERENCE : VIA_OBJECT;
    return string_in(value, "texobj texref") ||
           FAIL(err, STATUS_USAGE, "%s '%s' is not a binding" REMEDY "use texobj or texref",
                option->name, value);
}

static bool read_number(const Budget *budget, const Option *option, const char *text, double least,
                        double most, double *number, Error *err) {
    Number value;
    if (strchr(text, ','))
        return FAIL(err, STATUS_USAGE,
                    "%s '%s' has a comma" REMEDY "write a decimal point, and no separators",
                    option->name, text);
    if (!expression_evaluate(budget, text, NULL, DIVIDE_EXACTLY, &value, err)) {
        error_prefix(err, option->name);
        return false;
    }
    *number = (double)value;
    return (value >= least && value <= most) ||
           FAIL(err, STATUS_USAGE,
                "%s %s is out of range" REMEDY "give a number from %.15g to %.15g", option->name,
                text, least, most);
}

static bool read_whole(const Budget *budget, const Option *option, const char *text, double least,
                       double most, size_t *whole, Error *err) {
    double number;
    if (!read_number(budget, option, text, least, most, &number, err))
        return false;
    *whole = (size_t)number;
    return number == floor(number) ||
           FAIL(err, STATUS_USAGE, "%s %s is not a whole number" REMEDY "round it", option->name,
                text);
}

static bool set_png_level(const Option *option, OptionTarget target, const char *value,
                          Error *err) {
    size_t level;
    if (!read_whole(target.arena->budget, option, value, 0, 9, &level, err))
        return false;
    target.request->png_level = (unsigned)level;
    return true;
}

static bool set_jpeg_quality(const Option *option, OptionTarget target, const char *value,
                             Error *err) {
    size_t quality;
    if (!read_whole(target.arena->budget, option, value, 1, 100, &quality, err))
        return false;
    target.request->jpeg_quality = (unsigned)quality;
    return true;
}

static bool set_frame_rate(const Option *option, OptionTarget target, const char *value,
                           Error *err) {
    return read_number(target.arena->budget, option, value, 0.01, 1000, &target.request->frame_rate,
                       err);
}

static bool read_raw_format(const Option *option, const char *name, RawLayout *layout, Error *err) {
    return raw_parse_format(name, layout) ||
           FAIL(err, STATUS_USAGE,
                "%s: '%s' is not a format of frames" REMEDY
                "write nv12, yuv420p, bgr8, bgra8, or one such as r8, rgb8, rgba16 or r32f",
                option->name, name);
}

static bool set_raw(const Option *option, OptionTarget target, const char *value, Error *err) {
    RawLayout *raw = &target.request->reading.raw;
    const char *colon = strchr(value, ':');
    uint32_t sides[3];
    size_t given;
    if (!colon ||
        !expression_triple(target.arena->budget,
                           arena_strndup(target.arena, value, (size_t)(colon - value)), NULL,
                           DIVIDE_DOWN, sides, &given, &(Error){0}) ||
        given != 2)
        return FAIL(err, STATUS_USAGE,
                    "--raw '%s' is not WxH:FORMAT" REMEDY "write it as in --raw 1920x1080:rgba8",
                    value);
    raw->extent = (Extent){sides[0], sides[1], 1};
    return read_raw_format(option, colon + 1, raw, err);
}

static bool set_raw_output(const Option *option, OptionTarget target, const char *value,
                           Error *err) {
    return read_raw_format(option, value, &target.request->raw_output, err);
}

static bool fail_file_format(const Option *option, Arena *arena, const char *word, Error *err) {
    return FAIL(err, STATUS_USAGE, "%s: '%s' is not a file format" REMEDY "use one of: %s",
                option->name, word, file_format_words(arena));
}

static bool set_output_format(const Option *option, OptionTarget target, const char *value,
                              Error *err) {
    target.request->output_ending = value + (*value == '.');
    return file_format_of_word(target.request->output_ending) ||
           fail_file_format(option, target.arena, value, err);
}

static bool add_input_formats(const Option *option, OptionTarget target, const char *value,
                              Error *err) {
    Strings words = string_split(target.arena, value, ','),
            *endings = &target.request->input_endings;
    VEC_EACH (word, &words) {
        const FileFormat *named = file_format_of_word(*word + (**word == '.'));
        if (!named && !string_is(*word, "all"))
            return fail_file_format(option, target.arena, *word, err);
        for (const FileFormat *each = file_formats; each < file_formats + FILE_FORMAT_COUNT; each++)
            for (size_t i = 0; i < COUNT_OF(each->endings) && each->endings[i]; i++)
                if (named ? each == named : each->recognise != NULL)
                    VEC_ADD(target.arena, endings, each->endings[i]);
    }
    return check_not_empty(option, value, err) && arena_check(target.arena, err);
}

static bool set_threads(const Option *option, OptionTarget target, const char *value, Error *err) {
    size_t count;
    if (!read_whole(target.arena->budget, option, value, 1, MAX_THREADS, &count, err))
        return false;
    target.arena->budget->threads = (unsigned)count;
    return true;
}

static bool set_shard(const Option *option, OptionTarget target, const char *value, Error *err) {
    const char *slash = strchr(value, '/');
    if (!slash)
        return FAIL(err, STATUS_USAGE,
                    "--shard '%s' is not K/N" REMEDY "write 0/4 for the first of four", value);
    return read_whole(target.arena->budget, option, slash + 1, 1, 1e9, &target.request->shards,
                      err) &&
           read_whole(target.arena->budget, option,
                      arena_strndup(target.arena, value, (size_t)(slash - value)), 0,
                      (double)target.request->shards - 1, &target.request->shard, err);
}

static bool set_trace(const Option *option, OptionTarget target, const char *value, Error *err) {
    Chain *chain = &target.request->chain;
    Strings sides = string_split(target.arena, value, ',');
    if (sides.count != 2 || chain->traces)
        return FAIL(err, STATUS_USAGE,
                    "--trace takes one pixel, as X,Y" REMEDY "write 0,0 for the top left one");
    for (size_t i = 0, at; i < 2; i++) {
        if (!read_whole(target.arena->budget, option, sides.items[i], 0, UINT32_MAX, &at, err))
            return false;
        chain->traced_pixel[i] = (uint32_t)at;
    }
    return chain->traces = true;
}

static bool set_timeout(const Option *option, OptionTarget target, const char *value, Error *err) {
    target.request->has_timeout = true;
    return read_number(target.arena->budget, option, value, 0.001, 1e9,
                       &target.request->chain.timeout, err);
}

static bool set_keep_warm(const Option *option, OptionTarget target, const char *value,
                          Error *err) {
    target.cli->has_keep_warm = true;
    return read_number(target.arena->budget, option, value, 0, 1e9, &target.cli->keep_warm, err);
}

static bool fail_no_such_limit(Arena *arena, const char *value, Error *err) {
    Text names = {.arena = arena};
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        text_join(&names, ", ", limit_rule(limit)->name);
    return FAIL(err, STATUS_USAGE,
                "--limit '%s' names no limit" REMEDY "write NAME=N, with one of: %s", value,
                text_string(&names));
}

static bool set_limit(const Option *option, OptionTarget target, const char *value, Error *err) {
    size_t length = strcspn(value, "="), number;
    Limit limit = 0;
    while (limit < LIMIT_COUNT && !word_in(value, length, limit_rule(limit)->name))
        limit++;
    if (limit == LIMIT_COUNT || !value[length])
        return fail_no_such_limit(target.arena, value, err);
    if (!read_whole(target.arena->budget, option, value + length + 1, 1,
                    (double)limit_rule(limit)->highest, &number, err))
        return false;
    target.arena->budget->limits.chosen[limit] = number;
    return true;
}

static bool set_tolerance(const Option *option, OptionTarget target, const char *value,
                          Error *err) {
    return read_number(target.arena->budget, option, value, 0, INFINITY,
                       &target.request->compare.tolerance, err);
}

static bool set_allow(const Option *option, OptionTarget target, const char *value, Error *err) {
    CompareOptions *compare = &target.request->compare;
    compare->has_allow = true;
    compare->allow_is_percent = string_ends(value, "%");
    const char *number =
        arena_strndup(target.arena, value, strlen(value) - compare->allow_is_percent);
    return read_number(target.arena->budget, option, number, 0,
                       compare->allow_is_percent ? 100 : INFINITY, &compare->allow, err);
}

static bool set_min_psnr(const Option *option, OptionTarget target, const char *value, Error *err) {
    target.request->compare.has_min_psnr = true;
    return read_number(target.arena->budget, option, value, 0, INFINITY,
                       &target.request->compare.min_psnr, err);
}

static bool set_min_ssim(const Option *option, OptionTarget target, const char *value, Error *err) {
    target.request->compare.has_min_ssim = true;
    return read_number(target.arena->budget, option, value, -1, 1,
                       &target.request->compare.min_ssim, err);
}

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
     "Write what is told of the program as JSON, an object a line."},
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
     "buffer; or set its role, kind, "
     "type, memory, format, planar, size, fill, range, filter, address, normalized, levels or "
     "read."},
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
     "texels, cache or capture. "
     "'ptxrun doctor' lists them. Repeatable."},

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
