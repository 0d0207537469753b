// The results of run, copy, compare and watch, and which part shows any other.
#include "report/text.h"

#include <string.h>

static void put_explanation(Text *out, const Record *result) {
    RECORD_EACH (stage, result, "stages") {
        text_printf(out, "%s: %s\n", text_clean(out, stage, "file"),
                    text_clean(out, stage, "kernel"));
        Strings cells = {0};
        RECORD_EACH (choice, stage, "choices") {
            VEC_ADD(out->arena, &cells, record_get_string(choice, "subject"));
            VEC_ADD(out->arena, &cells,
                    arena_printf(out->arena, "%s  (%s)", record_get_string(choice, "choice"),
                                 record_get_string(choice, "reason")));
        }
        terminal_put_table(out, "  ", &cells, 2);
        text_puts(out, stage->next ? "\n" : "");
    }
}

// A row a line; a pixel's channels are joined by commas, and slices are set apart by an empty line.
static void put_table(Text *out, const Image *image) {
    const uint8_t *at = image->pixels;
    SampleType type = image->format.type;
    for (size_t y = 0; y < image_rows(image); y++) {
        if (y && y % image->extent.height == 0)
            text_putc(out, '\n');
        for (size_t i = 0; i < (size_t)image->extent.width * image->format.channels;
             i++, at += sample_size(type))
            text_printf(out, "%s%s",
                        !i                           ? ""
                        : i % image->format.channels ? ","
                                                     : " ",
                        sample_spell(type, sample_load(type, at)).text);
        text_putc(out, '\n');
    }
}

static void put_tables(Text *out, const Record *result) {
    const Record *first = record_first(record_get(result, "tables"));
    for (const Record *table = first; table && table->kind == RECORD_IMAGE; table = table->next) {
        if (first->next)
            text_printf(out, "# %s\n", table->key);
        put_table(out, &table->image);
    }
}

static void put_summary(Text *out, const Record *summary, const char *good) {
    static const char *const others[] = {"different", "failed", "skipped"};
    text_printf(out, "%zu %s", record_get_count(summary, "done"), good);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (record_get_count(summary, others[i]))
            text_printf(out, ", %zu %s", record_get_count(summary, others[i]), others[i]);
    double seconds = record_get_number(summary, "seconds");
    size_t tried = record_get_count(summary, "files") - record_get_count(summary, "skipped");
    text_printf(out, " in %.2f s (%.1f images/s)", seconds, (double)tried / seconds);
    if (record_get_count(summary, "passed_over"))
        text_printf(out, "; %zu passed over", record_get_count(summary, "passed_over"));
    text_putc(out, '\n');
}

static void put_change(Text *out, const Record *comparison, const char *from) {
    size_t changed = record_get_count(comparison, "different_pixels");
    double error = record_get_number(comparison, "max_error");
    if (!record_get_bool(comparison, "same_size"))
        text_printf(out, "; the size differs from %s", from);
    else if (!changed)
        text_printf(out, "; %s %s", error > 0 ? "within the tolerance of" : "the same as", from);
    else
        text_printf(
            out, "; %zu pixel%s (%.3g%%) changed from %s, by up to %.4g", changed, plural(changed),
            100.0 * (double)changed / (double)record_get_count(comparison, "pixels"), from, error);
}

static void put_watched_run(Text *out, const Record *result) {
    text_printf(out, "[%zu] %s: ", record_get_count(result, "run"),
                record_get(result, "saved") ? text_clean(out, result, "saved") : "start");
    if (record_get(result, "error")) {
        text_puts(out, record_get_bool(result, "has_had_output")
                           ? "failed, and the last output is kept\n"
                           : "failed\n");
        return;
    }
    double milliseconds = 0;
    RECORD_EACH (stage, result, "stages")
        milliseconds += record_get_number(stage, "kernel_ms");
    text_printf(out, "compile %.0f ms, kernel %.3f ms on the %s",
                record_get_number(result, "compile_ms"), milliseconds,
                string_is(record_get_string(result, "device"), "cpu") ? "CPU" : "GPU");
    if (record_get(result, "match"))
        put_change(out, result, text_clean(out, record_get(result, "b"), "path"));
    else if (record_get(result, "change"))
        put_change(out, record_get(result, "change"), "the last run");
    else if (record_get(result, "first"))
        text_printf(out, "; the first result, %s", text_extent(record_get(result, "first")).text);
    text_putc(out, '\n');
}

static void put_body(Text *out, const Record *result, bool quiet, bool verbose) {
    const Record *verbatim = record_get(result, "verbatim"),
                 *printed = record_get(result, "printf");
    bool compares = string_is(record_get_string(result, "command"), "compare");
    if (verbatim || (printed && !record_get_bool(result, "streams_image")))
        text_append(out, (verbatim ? verbatim : printed)->text.data,
                    (verbatim ? verbatim : printed)->text.size);
    if (record_get(result, "trials"))
        text_put_bench(out, result);
    else if (record_get(result, "limits"))
        text_put_doctor(out, result);
    else if (string_is(record_get_string(result, "command"), "inspect"))
        text_put_inspection(out, result);
    else if (record_get(result, "stages") && !record_get(result, "device"))
        put_explanation(out, result);
    put_tables(out, result);
    if (record_get(result, "trace"))
        text_put_trace(out, record_get(result, "trace"));
    text_put_profile(out, record_get(result, "profile"));
    if (quiet)
        return;
    // In a folder, a line for every match would bury the differences.
    bool is_dull = compares && record_get(result, "input") && record_get_bool(result, "match");
    if (record_get(result, "run"))
        put_watched_run(out, result);
    else if (record_get(record_get(result, "summary"), "cases"))
        text_put_suite(out, record_get(result, "summary"));
    else if (record_get(result, "summary") && !record_get(result, "error"))
        put_summary(out, record_get(result, "summary"), compares ? "matching" : "done");
    else if (record_get(result, "match") && (!is_dull || verbose))
        text_put_comparisons(out, result, verbose);
}

void text_put_result(Text *out, const Record *result, bool quiet, bool verbose) {
    if (record_get(result, "case")) {
        text_put_case(out, result, quiet, verbose);
        // What a case prints helps only where it has gone wrong.
        if (verbose || !record_get_bool(result, "ok"))
            put_body(out, result, true, verbose);
        return;
    }
    Text body = {.arena = out->arena};
    put_body(record_get(result, "input") ? &body : out, result, quiet, verbose);
    if (!body.length)
        return;
    bool is_one_line = strchr(body.data, '\n') == body.data + body.length - 1;
    text_printf(out, is_one_line ? "%s: " : "%s:\n", text_clean(out, result, "input"));
    text_append(out, body.data, body.length);
}
