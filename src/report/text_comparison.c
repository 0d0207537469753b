#include "report/text.h"

#include <math.h>

// Where in their files the two pictures are.
typedef struct {
    size_t image, frame, a_images, a_frames, b_images, b_frames;
} Place;

static Place place_of(const Record *comparison) {
    const Record *s = record_get(comparison, "sequence");
    return (Place){record_get_count(s, "image"),    record_get_count(s, "frame"),
                   record_get_count(s, "a_images"), record_get_count(s, "a_frames"),
                   record_get_count(s, "b_images"), record_get_count(s, "b_frames")};
}

// "in frame 2 of 3, ", or "" for files of one picture.
static const char *place_words(Arena *arena, Place p) {
    Text words = {.arena = arena};
    if (p.a_images > 1)
        text_printf(&words, "in image %zu of %zu, ", p.image, p.a_images);
    if (p.a_frames == p.b_frames && !p.frame)
        text_puts(&words, "in the still image, ");
    else if (p.a_frames == p.b_frames && p.a_frames > 1)
        text_printf(&words, "in frame %zu of %zu, ", p.frame, p.a_frames);
    return text_string(&words);
}

static void put_point(Text *out, const char *before, const Record *point) {
    text_printf(out, "%s%zu,%zu", before, record_get_count(point, "x"),
                record_get_count(point, "y"));
}

static void put_figures(Text *out, const Record *errors) {
    text_printf(out, "max error %.4g, RMSE %.4g, PSNR %.2f dB",
                record_get_number(errors, "max_error"), record_get_number(errors, "rmse"),
                record_get_number(errors, "psnr"));
    if (!isnan(record_get_number(errors, "ssim")))
        text_printf(out, ", SSIM %.5f", record_get_number(errors, "ssim"));
}

static void put_identical(Text *out, Place p, const char *extent) {
    if (p.a_images > 1)
        text_printf(out, "match: all %zu images are identical", p.a_images);
    else
        text_printf(out, "match: all %s pixels are identical", extent);
    if (p.a_images == 1 && p.a_frames > 1)
        text_printf(out, " in all %zu frames", p.a_frames);
}

static void put_differences(Text *out, const Record *c, const char *place) {
    size_t off = record_get_count(c, "different_pixels"), pixels = record_get_count(c, "pixels"),
           non_finite = record_get_count(c, "non_finite_pixels");
    const Record *bounds = record_get(c, "bounds");
    text_printf(out, "%s: %s%zu of %zu pixels (%.3g%%) are off",
                record_get_bool(c, "match") ? "match" : "differ", place, off, pixels,
                100.0 * (double)off / (double)pixels);
    if (bounds) {
        text_printf(out, ", within %zux%zu", record_get_count(bounds, "width"),
                    record_get_count(bounds, "height"));
        put_point(out, " at ", bounds);
    }
    text_puts(out, bounds ? "; " : " by more than the tolerance; ");
    if (non_finite) {
        text_printf(out, "a NaN or an infinity meets another value in %zu", non_finite);
        put_point(out, ", first at ", record_get(c, "worst"));
    } else {
        put_figures(out, c);
    }
}

static void put_channels(Text *out, const Record *c) {
    RECORD_EACH (channel, c, "channels") {
        text_printf(out, "\n  %-5s  ", record_get_string(channel, "name"));
        if (record_get_number(channel, "max_error") > 0) {
            text_printf(out, "%zu off; ", record_get_count(channel, "different_pixels"));
            put_figures(out, channel);
        } else {
            text_puts(out, "identical");
        }
    }
    put_point(out, "\n  the worst pixel is at ", record_get(c, "worst"));
}

void text_put_comparison(Text *out, const Record *c, bool in_full) {
    const Record *side_a = record_get(c, "a"), *side_b = record_get(c, "b");
    Place p = place_of(c);
    const char *a = text_clean(out, side_a, "path"), *b = text_clean(out, side_b, "path"),
               *missing = record_get_string(c, "missing"), *place = place_words(out->arena, p);
    if (*missing)
        text_printf(out, "differ: %s is missing", *missing == 'a' ? a : b);
    else if (p.a_images != p.b_images)
        text_printf(out, "differ in length: %s holds %zu image%s, %s holds %zu", a, p.a_images,
                    plural(p.a_images), b, p.b_images);
    else if (p.a_frames != p.b_frames)
        text_printf(out, "differ in length: %s%s has %zu frame%s, %s has %zu", place, a, p.a_frames,
                    plural(p.a_frames), b, p.b_frames);
    else if (!record_get_bool(c, "same_size"))
        text_printf(out, "differ in size: %s%s is %s, %s is %s", place, a, text_extent(side_a).text,
                    b, text_extent(side_b).text);
    else if (!record_get(c, "worst"))
        put_identical(out, p, text_extent(side_a).text);
    else
        put_differences(out, c, place);
    if (in_full && record_get(c, "worst"))
        put_channels(out, c);
    text_putc(out, '\n');
}

void text_put_comparisons(Text *out, const Record *result, bool in_full) {
    if (!record_get(result, "comparisons"))
        text_put_comparison(out, result, in_full);
    RECORD_EACH (each, result, "comparisons") {
        text_printf(out, "%s: ", text_clean(out, record_get(each, "b"), "path"));
        text_put_comparison(out, each, in_full);
    }
}
