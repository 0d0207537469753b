#include "report/text.h"

#include <math.h>

enum { COLUMNS = 11 };

static const char *figure(Arena *arena, const Record *row, const char *key, int decimals,
                          double scale, const char *unit) {
    return arena_printf(arena, "%.*f%s", decimals, scale * record_get_number(row, key), unit);
}

static const char *timing_words(Arena *arena, const Record *row, const char *key,
                                const char *spread) {
    double median = record_get_number(row, key);
    return isnan(median) ? "-"
                         : arena_printf(arena, "%.4f +-%.1f%%", median,
                                        100 * record_get_number(row, spread) / median);
}

static const char *output_words(Arena *arena, const Record *row) {
    double error = record_get_number(row, "max_error");
    size_t off = record_get_count(row, "different_pixels");
    if (record_get_bool(row, "is_reference"))
        return "reference";
    if (record_get(row, "lacks"))
        return arena_printf(arena, "DIFFERS: does not write '%s'", record_get_string(row, "lacks"));
    if (!record_get_bool(row, "was_compared"))
        return "nothing to compare";
    if (!record_get(row, "different_pixels"))
        return "DIFFERS in size";
    return error == 0 ? "identical"
                      : arena_printf(arena, "%s: %zu pixel%s off, max error %.4g",
                                     record_get_bool(row, "match") ? "close" : "DIFFERS", off,
                                     plural(off), error);
}

static void add_cells(Arena *arena, Strings *cells, const char *const row[COLUMNS], bool on_gpu) {
    static const bool for_gpu_only[COLUMNS] = {[2] = true, [5] = true, true, true, true};
    for (size_t i = 0; i < COLUMNS; i++)
        if (on_gpu || !for_gpu_only[i])
            VEC_ADD(arena, cells, row[i] ? row[i] : "-");
}

static void add_row(Arena *arena, Strings *cells, const Record *row, bool on_gpu) {
    const char *name = record_get_string(row, "whole"),
               *failure = record_get_string(row, "failure");
    int decimals = record_get_number(row, "mpixels_per_second") < 100 ? 2 : 0;
    add_cells(arena, cells,
              *failure
                  ? (const char *[COLUMNS]){name, [COLUMNS - 1] = failure}
                  : (const char *[]){name, timing_words(arena, row, "warm_ms", "warm_spread_ms"),
                                     timing_words(arena, row, "cold_ms", "cold_spread_ms"),
                                     figure(arena, row, "mpixels_per_second", decimals, 1, ""),
                                     figure(arena, row, "gb_per_second", 1, 1, ""),
                                     figure(arena, row, "share_of_copy", 0, 100, "%"),
                                     figure(arena, row, "registers", 0, 1, ""),
                                     figure(arena, row, "shared", 0, 1, ""),
                                     figure(arena, row, "occupancy", 0, 100, "%"),
                                     figure(arena, row, "speed", 2, 1, "x"),
                                     output_words(arena, row)},
              on_gpu);
}

void text_put_bench(Text *out, const Record *result) {
    double bandwidth = record_get_number(result, "copy_gb_per_second");
    bool on_gpu = !isnan(bandwidth);
    Strings cells = {0};
    add_cells(out->arena, &cells,
              (const char *[]){"kernel", on_gpu ? "warm ms" : "CPU ms", "cold ms", "MPixel/s",
                               "GB/s", "of copy", "registers", "shared", "occupancy", "speed",
                               "output"},
              on_gpu);
    size_t columns = cells.count;
    RECORD_EACH (row, result, "trials")
        add_row(out->arena, &cells, row, on_gpu);
    text_printf(out,
                on_gpu ? "On %s, which copies %.0f GB/s:\n"
                       : "On %s, whose times say nothing about a GPU's:\n",
                record_get_string(result, "device_name"), bandwidth);
    if (columns)
        terminal_put_table(out, "", &cells, columns);
    if (record_get(result, "best") && cells.count > 2 * columns)
        text_printf(out, "best: %s\n", text_clean(out, record_get(result, "best"), "whole"));
}
