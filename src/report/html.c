#include "report/html.h"

#include "base/checked.h"
#include "compile/assets.h"
#include "image/compare/compare.h"
#include "image/compare/levels.h"
#include "report/json.h"
#include "report/text.h"

#include <string.h>
#include <zlib.h>

// A browser must hold the part unpacked, and draw it on one canvas.
enum { MAX_SIDE = 8192, MAX_UNPACKED_BYTES = 128 << 20, PAIR_BYTES = PAGE_PICTURE_BYTES / 2 };

// With no '<' in it, nothing in a name can end the element.
static void put_block(Text *html, const char *kind, const Record *record) {
    Text json = {.arena = record ? record->arena : html->arena};
    json_put(&json, record);
    text_printf(html, "<script type=\"application/json\" class=\"%s\">", kind);
    for (const char *at = text_string(&json); *at;) {
        size_t plain = strcspn(at, "<");
        text_append(html, at, plain);
        at += plain;
        if (*at) {
            text_puts(html, "\\u003c");
            at++;
        }
    }
    text_puts(html, "</script>\n");
}

static void put_start(Text *html, const char *body) {
    text_printf(html, "%s%s<style>\n%s</style>\n", asset_text("src/report/page/head.html"),
                asset_text(body), asset_text("src/report/page/page.css"));
}

void html_open(Text *html, const Record *suite) {
    static const char *const totals[] = {"files", "different", "failed"};
    put_start(html, "src/report/page/page.html");
    Record *summary = record_new(html->arena, NULL);
    for (size_t i = 0; i < COUNT_OF(totals); i++)
        record_count(summary, totals[i], record_get_count(suite, totals[i]));
    record_exact(summary, "tolerance", record_get_number(suite, "tolerance"));
    record_bool(summary, "ignore_alpha", record_get_bool(suite, "ignore_alpha"));
    Record *warnings = record_array(summary, "warnings");
    RECORD_EACH (warning, suite, "warnings")
        record_string(warnings, NULL,
                      terminal_clean(html->arena, record_as_string(warning), false));
    put_block(html, "summary", summary);
}

void html_close(Text *html) {
    text_printf(html, "<script>\n%s%s%s</script>\n", asset_text("src/report/page/samples.js"),
                asset_text("src/report/page/viewer.js"), asset_text("src/report/page/page.js"));
}

void html_put_profile(Text *html, const Record *profile) {
    if (!html->length)
        put_start(html, "src/report/page/profile.html");
    put_block(html, "profile", profile);
    text_printf(html, "<script>\n%s</script>\n", asset_text("src/report/page/profile.js"));
}

void html_put_row(Text *html, const Record *test_case) {
    Record *row = record_new(html->arena, NULL);
    record_string(row, "name", text_clean(html, test_case, "name"));
    if (record_get(test_case, "error")) {
        record_string(row, "error", text_clean(html, test_case, "error"));
        record_string(row, "remedy", text_clean(html, test_case, "remedy"));
    } else if (record_get(test_case, "words")) {
        record_string(row, "words", record_get_string(test_case, "words"));
    } else {
        Text words = {.arena = html->arena};
        if (record_get(test_case, "tolerance")) {
            record_exact(row, "tolerance", record_get_number(test_case, "tolerance"));
            record_bool(row, "ignore_alpha", record_get_bool(test_case, "ignore_alpha"));
        }
        text_put_comparison(&words, test_case, false);
        record_bytes(row, "words", text_bytes(&words));
        record_string(row, "name_a", text_clean(html, record_get(test_case, "a"), "path"));
        record_string(row, "name_b", text_clean(html, record_get(test_case, "b"), "path"));
        record_include(row, test_case);
    }
    put_block(html, "row", row);
}

static Bounds clip(Bounds part, const Image *image) {
    part.width = MIN(part.width, image->extent.width - part.x);
    part.height = (uint32_t)MIN(part.height, image_rows(image) - part.y);
    return part;
}

static const uint8_t *row_of(const Image *image, Bounds part, size_t y) {
    return image->pixels + (part.y + y) * image_row_size(image) +
           part.x * format_size(image->format);
}

// Each byte less the same byte of `base`, or with no base, of the pixel to its left. The second
// image of a pair is mostly the first, and then packs to almost nothing.
static void subtract(const Image *image, const Image *base, Bounds part, uint8_t *out) {
    size_t step = format_size(image->format), length = part.width * step;
    for (size_t y = 0; y < part.height; y++, out += length) {
        const uint8_t *own = row_of(image, part, y), *other = base ? row_of(base, part, y) : NULL;
        for (size_t i = 0; i < length; i++)
            out[i] = (uint8_t)(own[i] - (other ? other[i] : i < step ? 0 : own[i - step]));
    }
}

static bool put_samples(Arena *arena, Record *object, const Levels *levels, const Image *base,
                        Bounds part) {
    const Image *image = levels->image;
    Arena scratch = arena_beside(arena);
    size_t size = size_mul(size_mul(part.width, part.height), format_size(image->format));
    uLongf packed_size = compressBound(size);
    uint8_t *plain = arena_alloc(&scratch, size), *packed = arena_alloc(&scratch, packed_size);
    if (plain)
        subtract(image, base, part, plain);
    bool ok = plain && packed && compress2(packed, &packed_size, plain, size, Z_BEST_SPEED) == Z_OK;
    record_count(object, "width", part.width);
    record_count(object, "height", part.height);
    record_count(object, "channels", image->format.channels);
    record_string(object, "type", sample_name(image->format.type));
    record_string(object, "read_as", sample_name(levels->type));
    record_number(object, "factor", (double)levels->factor);
    record_number(object, "opaque", (double)levels->opaque);
    record_bool(object, "from_a", base);
    Text data = {.arena = arena};
    text_put_base64(&data, (Bytes){packed, ok ? packed_size : 0});
    record_bytes(object, "data", text_bytes(&data));
    arena_free(&scratch);
    return ok;
}

// NULL if memory ran out.
static Record *part_of(Arena *arena, const Image *a, const Image *b, bool alike, Bounds part) {
    Scale scale = scale_choose(a, b);
    Record *object = record_new(arena, NULL);
    record_number(object, "white", (double)scale.white);
    record_count(object, "x", part.x);
    record_count(object, "y", part.y);
    bool ok =
        put_samples(arena, record_object(object, "a"), &scale.a, NULL, clip(part, a)) &&
        put_samples(arena, record_object(object, "b"), &scale.b, alike ? a : NULL, clip(part, b));
    return ok && !arena->exhausted ? object : NULL;
}

static uint32_t centred(size_t on, size_t length, size_t whole) {
    return (uint32_t)MIN(on - MIN(on, length / 2), whole - length);
}

// Images that differ in size have their worst pixel at 0,0, so the part starts inside both.
static Bounds part_around_worst(const Image *a, const Image *b, const Record *worst,
                                uint32_t side) {
    size_t width = MAX(a->extent.width, b->extent.width);
    size_t rows = MAX(image_rows(a), image_rows(b));
    Bounds part = {.width = (uint32_t)MIN(side, width), .height = (uint32_t)MIN(side, rows)};
    part.x = centred(record_get_count(worst, "x"), part.width, width);
    part.y = centred(record_get_count(worst, "y"), part.height, rows);
    return part;
}

bool html_put_pictures(Text *html, const Record *test_case) {
    const Record *first = record_get(record_get(test_case, "a"), "image"),
                 *second = record_get(record_get(test_case, "b"), "image");
    if (!first || !second)
        return false;
    const Image *a = &first->image, *b = &second->image;
    bool alike = record_get_bool(test_case, "same_size") && format_equal(a->format, b->format);
    size_t both = format_size(a->format) + format_size(b->format);
    for (uint32_t side = MAX_SIDE;;) {
        Bounds part = part_around_worst(a, b, record_get(test_case, "worst"), side);
        side = MAX(part.width, part.height) * 2 / 3;
        if ((size_t)part.width * part.height * both > MAX_UNPACKED_BYTES)
            continue;
        Arena scratch = arena_beside(html->arena);
        size_t start = html->length;
        const Record *pictures = part_of(&scratch, a, b, alike, part);
        put_block(html, "pictures", pictures);
        bool ok = pictures && !scratch.exhausted;
        arena_free(&scratch);
        if (!ok || html->length - start <= PAIR_BYTES)
            return ok;
        html->length = start;
    }
}
