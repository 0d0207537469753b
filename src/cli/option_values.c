#include "cli/option_values.h"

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

bool set_flag(const Option *option, OptionTarget target, const char *value, Error *err) {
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

bool set_string(const Option *option, OptionTarget target, const char *value, Error *err) {
    return set_once(option, request_field(option, target), value, err);
}

bool set_array(const Option *option, OptionTarget target, const char *value, Error *err) {
    return set_once(option, &target.cli->array, value, err);
}

bool set_help(const Option *option, OptionTarget target, const char *value, Error *err) {
    (void)option, (void)value, (void)err;
    return target.cli->help = true;
}

bool set_path(const Option *option, OptionTarget target, const char *value, Error *err) {
    return check_not_empty(option, value, err) && set_string(option, target, value, err);
}

// A comment's default gives way to a flag, and its --threads to a --grid.
bool set_launch(const Option *option, OptionTarget target, const char *value, Error *err) {
    LaunchOptions *launch = &target.stage->options;
    const char **field = stage_field(option, target);
    bool is_extent = field == &launch->grid || field == &launch->threads;
    if (!target.is_default || !(*field || (is_extent && (launch->grid || launch->threads))))
        *field = value;
    return !target.is_default || VEC_PUSH(target.arena, &launch->defaults, value) ||
           FAIL_MEMORY(err);
}

bool set_loop(const Option *option, OptionTarget target, const char *value, Error *err) {
    *(const char **)stage_field(option, target) = value;
    return check_not_empty(option, value, err);
}

bool add_flag(const Option *option, OptionTarget target, const char *value, Error *err) {
    if (!check_not_empty(option, value, err))
        return false;
    return VEC_PUSH(target.arena, (Strings *)stage_field(option, target), value) ||
           FAIL_MEMORY(err);
}

bool add_string(const Option *option, OptionTarget target, const char *value, Error *err) {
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

bool add_argument(const Option *option, OptionTarget target, const char *value, Error *err) {
    const char *equals = strchr(value, '=');
    if (!equals || equals == value || !equals[1])
        return FAIL(err, STATUS_USAGE,
                    "%s '%s' is not NAME=VALUE" REMEDY
                    "write it as in --arg sigma=2, with no spaces",
                    option->name, value);
    return push_argument(target, arena_strndup(target.arena, value, (size_t)(equals - value)),
                         equals + 1, err);
}

bool add_sampler(const Option *option, OptionTarget target, const char *value, Error *err) {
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
bool add_expected(const Option *option, OptionTarget target, const char *value, Error *err) {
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

bool add_output(const Option *option, OptionTarget target, const char *value, Error *err) {
    size_t length = name_length(value);
    Result result = {.path = value};
    if (length && target.cli->command->bit & (COMMAND_RUN | COMMAND_WATCH | COMMAND_BENCH))
        result = (Result){.name = arena_strndup(target.arena, value, length),
                          .path = value + length + 1};
    result.follows = (size_t)(target.stage - target.request->chain.stages.items);
    return check_not_empty(option, result.path, err) &&
           (VEC_PUSH(target.arena, &target.request->results, result) || FAIL_MEMORY(err));
}

bool add_print(const Option *option, OptionTarget target, const char *value, Error *err) {
    (void)option;
    return VEC_PUSH(target.arena, &target.request->results, (Result){.name = value}) ||
           FAIL_MEMORY(err);
}

bool add_stage(const Option *option, OptionTarget target, const char *value, Error *err) {
    (void)option;
    Arena *arena = target.arena;
    return VEC_PUSH(arena, &target.request->chain.stages,
                    (Stage){.spec = kernel_spec_parse(arena, value)}) ||
           FAIL_MEMORY(err);
}

bool set_swap(const Option *option, OptionTarget target, const char *value, Error *err) {
    return check_not_empty(option, value, err) && set_once(option, &target.stage->swap, value, err);
}

bool add_rival(const Option *option, OptionTarget target, const char *value, Error *err) {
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

bool add_sweep(const Option *option, OptionTarget target, const char *value, Error *err) {
    const char *equals = strchr(value, '=');
    if (!equals || equals == value || !equals[1])
        return FAIL(err, STATUS_USAGE,
                    "%s '%s' is not NAME=A/B/C" REMEDY "write it as in --sweep block=16,16/32,8",
                    option->name, value);
    return VEC_PUSH(target.arena, &target.request->sweeps, sweep_parse(target.arena, value)) ||
           FAIL_MEMORY(err);
}

bool set_via(const Option *option, OptionTarget target, const char *value, Error *err) {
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

bool set_png_level(const Option *option, OptionTarget target, const char *value, Error *err) {
    size_t level;
    if (!read_whole(target.arena->budget, option, value, 0, 9, &level, err))
        return false;
    target.request->png_level = (unsigned)level;
    return true;
}

bool set_jpeg_quality(const Option *option, OptionTarget target, const char *value, Error *err) {
    size_t quality;
    if (!read_whole(target.arena->budget, option, value, 1, 100, &quality, err))
        return false;
    target.request->jpeg_quality = (unsigned)quality;
    return true;
}

bool set_frame_rate(const Option *option, OptionTarget target, const char *value, Error *err) {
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

bool set_raw(const Option *option, OptionTarget target, const char *value, Error *err) {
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

bool set_raw_output(const Option *option, OptionTarget target, const char *value, Error *err) {
    return read_raw_format(option, value, &target.request->raw_output, err);
}

static bool fail_file_format(const Option *option, Arena *arena, const char *word, Error *err) {
    return FAIL(err, STATUS_USAGE, "%s: '%s' is not a file format" REMEDY "use one of: %s",
                option->name, word, file_format_words(arena));
}

bool set_output_format(const Option *option, OptionTarget target, const char *value, Error *err) {
    target.request->output_ending = value + (*value == '.');
    return file_format_of_word(target.request->output_ending) ||
           fail_file_format(option, target.arena, value, err);
}

bool add_input_formats(const Option *option, OptionTarget target, const char *value, Error *err) {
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

bool set_threads(const Option *option, OptionTarget target, const char *value, Error *err) {
    size_t count;
    if (!read_whole(target.arena->budget, option, value, 1, MAX_THREADS, &count, err))
        return false;
    target.arena->budget->threads = (unsigned)count;
    return true;
}

bool set_shard(const Option *option, OptionTarget target, const char *value, Error *err) {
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

bool set_trace(const Option *option, OptionTarget target, const char *value, Error *err) {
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

bool set_timeout(const Option *option, OptionTarget target, const char *value, Error *err) {
    target.request->has_timeout = true;
    return read_number(target.arena->budget, option, value, 0.001, 1e9,
                       &target.request->chain.timeout, err);
}

bool set_keep_warm(const Option *option, OptionTarget target, const char *value, Error *err) {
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

bool set_limit(const Option *option, OptionTarget target, const char *value, Error *err) {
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

bool set_tolerance(const Option *option, OptionTarget target, const char *value, Error *err) {
    return read_number(target.arena->budget, option, value, 0, INFINITY,
                       &target.request->compare.tolerance, err);
}

bool set_allow(const Option *option, OptionTarget target, const char *value, Error *err) {
    CompareOptions *compare = &target.request->compare;
    compare->has_allow = true;
    compare->allow_is_percent = string_ends(value, "%");
    const char *number =
        arena_strndup(target.arena, value, strlen(value) - compare->allow_is_percent);
    return read_number(target.arena->budget, option, number, 0,
                       compare->allow_is_percent ? 100 : INFINITY, &compare->allow, err);
}

bool set_min_psnr(const Option *option, OptionTarget target, const char *value, Error *err) {
    target.request->compare.has_min_psnr = true;
    return read_number(target.arena->budget, option, value, 0, INFINITY,
                       &target.request->compare.min_psnr, err);
}

bool set_min_ssim(const Option *option, OptionTarget target, const char *value, Error *err) {
    target.request->compare.has_min_ssim = true;
    return read_number(target.arena->budget, option, value, -1, 1,
                       &target.request->compare.min_ssim, err);
}
