#include "report/text.h"

typedef struct {
    Arena *arena;
    const Record *result;
    Strings cells;
} Lines;

PRINTF_LIKE(3) static void add_line(Lines *lines, const char *topic, const char *format, ...) {
    va_list args;
    va_start(args, format);
    VEC_ADD(lines->arena, &lines->cells, topic);
    VEC_ADD(lines->arena, &lines->cells, arena_vprintf(lines->arena, format, args));
    va_end(args);
}

static void add_problems(Lines *lines, const char *part, const char *topic) {
    RECORD_EACH (problem, lines->result, "problems") {
        if (!string_is(record_get_string(problem, "part"), part))
            continue;
        add_line(lines, topic, "%s", record_get_string(problem, "message"));
        add_line(lines, "", "to mend it: %s", record_get_string(problem, "remedy"));
        if (record_get(problem, "still_runs"))
            add_line(lines, "", "%s", record_get_string(problem, "still_runs"));
    }
}

static void add_devices(Lines *lines) {
    const Record *result = lines->result, *driver = record_get(result, "driver");
    if (driver)
        add_line(lines, "driver", "CUDA %s at %s", record_get_string(driver, "cuda_version"),
                 record_get_string(driver, "path"));
    RECORD_EACH (gpu, result, "gpus") {
        add_line(lines, record_get_string(gpu, "id"), "%s, %s, %zu MiB",
                 record_get_string(gpu, "name"), record_get_string(gpu, "architecture"),
                 record_get_count(gpu, "memory") >> 20);
        add_line(
            lines, "",
            "textures up to %zu texels linear, %s in 2D, %s in 3D; %zu KiB shared memory a block",
            record_get_count(gpu, "linear_texels"), record_get_string(gpu, "texture_2d"),
            record_get_string(gpu, "texture_3d"), record_get_count(gpu, "shared_per_block") >> 10);
    }
    add_problems(lines, "driver", driver ? "gpu" : "driver");
    size_t threads = record_get_count(result, "cpu_threads");
    add_line(lines, "cpu", "runs PTX on %zu thread%s%s", threads, plural(threads),
             record_get_bool(result, "cpu_is_default") ? ", and is the default here" : "");
    const Record *compiler = record_get(result, "cpu_compiler");
    if (record_get(compiler, "path"))
        add_line(lines, "", "compiles long work with %s, for %s",
                 record_get_string(compiler, "path"), record_get_string(compiler, "vectors"));
    else
        add_line(lines, "", "only interprets it, since %s; for speed, %s",
                 record_get_string(compiler, "why_not"), record_get_string(compiler, "remedy"));
}

static void add_nvrtc(Lines *lines, const Record *nvrtc) {
    add_line(lines, "nvrtc", "%s (found %s)", record_get_string(nvrtc, "description"),
             record_get_string(nvrtc, "found"));
    add_line(lines, "", "compiles for sm_%zu to sm_%zu", record_get_count(nvrtc, "oldest"),
             record_get_count(nvrtc, "newest"));
    const char *topic = "headers";
    RECORD_EACH (folder, nvrtc, "include_folders") {
        add_line(lines, topic, "%s", record_as_string(folder));
        topic = "";
    }
    if (record_get(nvrtc, "lacks_headers"))
        add_line(lines, "", "%s", record_get_string(nvrtc, "lacks_headers"));
    RECORD_EACH (gpu, lines->result, "gpus")
        if (record_get(gpu, "older_nvrtc"))
            add_line(lines, "", "for %s, which is older: %s", record_get_string(gpu, "id"),
                     record_get_string(gpu, "older_nvrtc"));
}

static void add_exec(Lines *lines, const Record *exec) {
    const char *topic = "exec";
    static const char *const parts[][2] = {{"compiler", "host compiler:"},
                                           {"headers", "host headers:"},
                                           {"libraries", "libraries:"},
                                           {"runtime", "runtime:"}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!record_get(exec, parts[i][0]))
            continue;
        add_line(lines, topic, "%s %s", parts[i][1], record_get_string(exec, parts[i][0]));
        topic = "";
    }
    add_problems(lines, "exec", topic);
}

static void add_library(Lines *lines, const char *format) {
    const Record *path = record_get(record_get(lines->result, "image_libraries"), format);
    if (path)
        add_line(lines, format, "%s", record_as_string(path));
    add_problems(lines, format, format);
}

static void add_workers(Lines *lines) {
    const char *topic = "warm";
    bool any_lives = false;
    RECORD_EACH (worker, lines->result, "warm") {
        const char *state = record_get_string(worker, "state"),
                   *device = record_get_string(worker, "device");
        size_t commands = record_get_count(worker, "commands");
        any_lives |= !string_is(state, "stopped");
        if (string_is(state, "idle"))
            state = arena_printf(lines->arena, "idle, and leaves in %.0f s",
                                 record_get_number(worker, "seconds_left"));
        add_line(lines, topic, "process %zu%s%s has run %zu command%s; %s",
                 record_get_count(worker, "pid"), *device ? " on " : "", device, commands,
                 plural(commands), state);
        topic = "";
    }
    if (any_lives)
        add_line(lines, "", "to end it: ptxrun doctor %s",
                 lines->result->spell(lines->arena, "stop-warm", NULL));
    else if (*topic)
        add_line(lines, topic, "no worker is running");
    add_problems(lines, "warm", "");
}

void text_put_doctor(Text *out, const Record *result) {
    Lines *lines = &(Lines){.arena = out->arena, .result = result};
    const Record *nvrtc = record_get(result, "nvrtc"), *cache = record_get(result, "cache"),
                 *limits = record_get(result, "limits");
    add_line(lines, "ptxrun", "%s", record_get_string(result, "version"));
    add_devices(lines);
    if (nvrtc)
        add_nvrtc(lines, nvrtc);
    add_problems(lines, "nvrtc", nvrtc ? "" : "nvrtc");
    add_exec(lines, record_get(result, "exec"));
    size_t entries = record_get_count(cache, "entries");
    if (record_get_bool(cache, "writable"))
        add_line(lines, "cache", "%s: %zu kernel%s, %.1f of %zu MiB",
                 record_get_string(cache, "path"), entries, plural(entries),
                 (double)record_get_count(cache, "bytes") / (1 << 20),
                 record_get_count(limits, "cache") >> 20);
    add_problems(lines, "cache", "cache");
    add_workers(lines);
    add_line(lines, "png",
             record_get_bool(result, "fast_png")
                 ? "ISA-L for ordinary files, and libpng for the rest"
                 : "libpng alone, which is several times slower; install ISA-L (libisal-dev) and "
                   "build again");
    add_library(lines, "jpeg");
    add_library(lines, "tiff");
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++) {
        const LimitRule *rule = limit_rule(limit);
        add_line(lines, limit ? "" : "limits", "%s=%zu %s %s", rule->name,
                 record_get_count(limits, rule->name), rule->unit, rule->scope);
    }
    add_line(lines, "", "%s", record_get_string(limits, "how_to_change"));
    terminal_put_table(out, "", &lines->cells, 2);
}
