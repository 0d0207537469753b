#include "report/text.h"

#include "base/checked.h"
#include "base/file.h"

enum { TILES_ACROSS = 16, TILES_DOWN = 8 };

static void put_builtins(Text *out, const Record *result) {
    Strings cells = {0};
    RECORD_EACH (builtin, result, "builtins") {
        VEC_ADD(out->arena, &cells, record_get_string(builtin, "name"));
        VEC_ADD(out->arena, &cells, record_get_string(builtin, "summary"));
    }
    text_puts(out, "Built-in kernels:\n");
    terminal_put_table(out, "  ", &cells, 2);
}

static void put_storage(Text *out, const Record *png) {
    text_printf(out, "  PNG: %zu-bit %s%s", record_get_count(png, "bit_depth"),
                record_get_string(png, "colour_type"),
                record_get_bool(png, "interlaced") ? ", interlaced" : "");
    text_puts(out, record_first(record_get(png, "chunks")) ? "; chunks" : "");
    RECORD_EACH (chunk, png, "chunks")
        text_printf(out, " %s", record_as_string(chunk));
    text_putc(out, '\n');
}

static void put_image(Text *out, const Record *image) {
    size_t images = record_get_count(image, "images"), frames = record_get_count(image, "frames");
    text_printf(out, "%s: %s %s\n", path_shown(text_clean(out, image, "path")),
                text_extent(image).text, record_get_string(image, "format"));
    if (record_get(image, "png"))
        put_storage(out, record_get(image, "png"));
    if (record_get(image, "details"))
        text_printf(out, "  %s: %s\n", record_get_string(image, "file_format"),
                    text_clean(out, image, "details"));
    if (record_get_count(image, "orientation") > 1)
        text_printf(
            out,
            "  EXIF orientation %zu: viewers turn or mirror it, and kernels get it as stored\n",
            record_get_count(image, "orientation"));
    if (string_is(record_get_string(image, "sample_type"), sample_name(SAMPLE_BOOL)))
        text_puts(out, "  NPY: booleans\n");
    if (images > 1)
        text_printf(out, "  the first of %zu images, one after another\n", images);
    if (record_get_bool(image, "is_animated"))
        text_printf(out, "  the still image of an animated PNG of %zu frame%s\n", frames,
                    plural(frames));
    RECORD_EACH (channel, image, "channels") {
        size_t non_finite = record_get_count(channel, "non_finite_pixels");
        text_printf(out, "  %-5s  min %g  max %g  mean %.6g", record_get_string(channel, "name"),
                    record_get_number(channel, "min"), record_get_number(channel, "max"),
                    record_get_number(channel, "mean"));
        text_printf(out, non_finite ? "  not finite %zu\n" : "\n", non_finite);
    }
}

static void put_kernel(Text *out, const Record *kernel) {
    Arena *arena = out->arena;
    text_printf(out, "kernel %s\n", text_clean(out, kernel, "name"));
    Strings cells = {0};
    RECORD_EACH (slot, kernel, "arguments") {
        VEC_ADD(arena, &cells,
                record_get(slot, "index")
                    ? arena_printf(arena, "%zu", record_get_count(slot, "index"))
                    : "-");
        VEC_ADD(arena, &cells, record_get_string(slot, "name"));
        VEC_ADD(arena, &cells,
                record_get_string(slot,
                                  record_get_bool(slot, "is_reference") ? "declared_as" : "type"));
        VEC_ADD(arena, &cells, record_get_string(slot, "use"));
    }
    terminal_put_table(out, "  ", &cells, 4);
    text_puts(out, record_first(record_get(kernel, "is_guarded")) ? "  indexed by " : "");
    RECORD_EACH (axis, kernel, "is_guarded")
        text_printf(out, "%s (%s)%s", axis->key, axis->count ? "checks bounds" : "no bounds check",
                    axis->next ? ", " : "\n");
    if (record_get(kernel, "defaults"))
        text_printf(out, "  defaults: %s\n", text_clean(out, kernel, "defaults"));
}

static void put_tile_order(Text *out, const Image *places, size_t width, size_t height) {
    size_t across = size_div_up(places->extent.width, width),
           down = size_div_up(places->extent.height, height);
    text_printf(out, "\nThe tiles' order in memory:\n%7s", "x");
    for (size_t i = 0; i < MIN(across, TILES_ACROSS); i++)
        text_printf(out, " %5zu", i * width);
    text_puts(out, "\n      y");
    for (size_t i = 0; i < MIN(across, TILES_ACROSS); i++)
        text_puts(out, "+-----");
    text_puts(out, "+\n");
    for (size_t j = 0; j < MIN(down, TILES_DOWN); j++) {
        const uint32_t *row = (const uint32_t *)places->pixels + j * height * places->extent.width;
        text_printf(out, "%6zu ", j * height);
        for (size_t i = 0; i < MIN(across, TILES_ACROSS); i++)
            text_printf(out, "|%5zu", row[i * width] / (width * height));
        text_puts(out, across > TILES_ACROSS ? "| ...\n" : "|\n");
    }
    text_puts(out, down > TILES_DOWN ? "    ...\n" : "");
}

static void put_tiling(Text *out, const Record *result, const Image *places) {
    size_t width = record_get_count(result, "tile_width"),
           height = record_get_count(result, "tile_height");
    text_printf(out,
                "An array of %s 4-byte texels takes %zu bytes on %s.\nIt lies in tiles %zu texels "
                "wide and %zu tall%s.\n",
                text_extent(result).text, record_get_count(result, "bytes"),
                record_get_string(result, "device_name"), width, height,
                record_get_bool(result, "tiles_in_rows") ? ", left to right, then down"
                                                         : ", in no plain order");
    if (width && height)
        put_tile_order(out, places, width, height);
}

static void put_sides(Text *out, const char *before, const Record *object, const char *key) {
    text_puts(out, before);
    RECORD_EACH (side, object, key)
        text_printf(out, "%zu%s", (size_t)side->count, side->next ? "x" : "");
}

static void put_capture(Text *out, const Record *capture) {
    const char *end = record_get_string(capture, "end");
    Strings cells = {0};
    put_sides(out, "Captured with a grid of ", capture, "grid");
    put_sides(out, " and a block of ", capture, "block");
    text_printf(out, ", on %s%s\n", text_clean(out, capture, "device"),
                string_is(end, "ended")     ? ""
                : string_is(end, "faulted") ? "; it faulted"
                                            : "; it never ended");
    RECORD_EACH (buffer, capture, "buffers") {
        const char *after = record_get_string(buffer, "after");
        VEC_ADD(out->arena, &cells, record_get_string(buffer, "name"));
        VEC_ADD(out->arena, &cells,
                arena_printf(out->arena, "%s %s", text_extent(buffer).text,
                             record_get_string(buffer, "format")));
        VEC_ADD(out->arena, &cells,
                arena_printf(out->arena, "%s%s%s", record_get_string(buffer, "before"),
                             after && *after ? ", then " : "", after ? after : ""));
    }
    terminal_put_table(out, "  ", &cells, 3);
}

void text_put_inspection(Text *out, const Record *result) {
    const Record *places = record_get(result, "places");
    if (places)
        put_tiling(out, result, &places->image);
    else if (record_get(result, "builtins"))
        put_builtins(out, result);
    else if (record_get(result, "channels"))
        put_image(out, result);
    RECORD_EACH (kernel, result, "kernels")
        put_kernel(out, kernel);
    if (record_get(result, "capture"))
        put_capture(out, record_get(result, "capture"));
}
