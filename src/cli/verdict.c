#include "cli/verdict.h"

#include "cli/job.h"
#include "cli/preview.h"
#include "cli/report.h"

#include <math.h>

Format verdict_format(const Resource *output, Format own, const Image *reference) {
    bool is_signed = own.type == SAMPLE_U8 && output->slot->format.type == SAMPLE_I8 &&
                     reference->format.type == SAMPLE_I8;
    return is_signed ? (Format){SAMPLE_I8, own.channels} : own;
}

bool verdict_reach(Cli *cli, Verdict *verdict, Outputs *outputs, Error *err) {
    Image a = *verdict->a;
    if (cli->expect)
        a.format = verdict_format(job_main_result(cli, false)->resource, a.format, verdict->b);
    Deciding *deciding = arena_alloc(&cli->arena, sizeof *deciding);
    if (!deciding)
        return FAIL_MEMORY(err);
    CompareOptions options = cli->compare;
    options.wants_channels = cli->as_json || cli->verbose || cli->report || cli->junit;
    options.wants_ssim |= cli->report != NULL;
    bool shows = cli->preview && cli->command->bit == COMMAND_COMPARE;
    Image diff;
    if (!sequence_compare(&cli->arena, &a, verdict->b, &options, deciding, &verdict->comparison,
                          cli->diff || shows ? &diff : NULL, err))
        return false;
    verdict->a = &deciding->a;
    verdict->b = &deciding->b;
    verdict->deciding = deciding;
    return (!shows || preview_add(cli, &diff, true, err)) &&
           (!cli->diff ||
            files_stage_image(cli, outputs, cli->diff, &diff, PNG_KEEP_COLOUR_SPACE, err));
}

static void put_side(Json *json, const char *key, const char *name, const Image *image) {
    json_open_object(json, key);
    json_string(json, "path", name);
    if (image)
        json_image_shape(json, image->extent, image->format);
    json_close_object(json);
}

static void put_count(Json *json, const char *key, bool is_known, size_t count) {
    if (is_known)
        json_uint(json, key, count);
    else
        json_literal(json, key, "null");
}

static void put_places(Json *json, const Comparison *c) {
    if (c->different_pixels) {
        json_open_object(json, "bounds");
        json_uint(json, "x", c->bounds.x);
        json_uint(json, "y", c->bounds.y);
        json_uint(json, "width", c->bounds.width);
        json_uint(json, "height", c->bounds.height);
        json_close_object(json);
    } else {
        json_literal(json, "bounds", "null");
    }
    if (c->max_error > 0) {
        json_open_object(json, "worst");
        json_uint(json, "x", c->worst_x);
        json_uint(json, "y", c->worst_y);
        json_close_object(json);
    } else {
        json_literal(json, "worst", "null");
    }
}

static void put_channels(Json *json, const Comparison *c) {
    json_open_array(json, "channels");
    for (const ChannelErrors *e = c->channels; e < c->channels + c->channel_count; e++) {
        json_open_object(json, NULL);
        json_string(json, "name", e->name);
        json_uint(json, "different_pixels", e->different_pixels);
        json_number(json, "max_error", e->max_error);
        json_number(json, "rmse", e->rmse);
        json_number(json, "psnr", e->psnr);
        json_number(json, "ssim", e->ssim);
        json_close_object(json);
    }
    json_close_array(json);
}

// Which picture the figures are about, where a file has several.
static void put_sequence(Json *json, const Deciding *d) {
    if (!d ||
        d->length_a.images + d->length_a.frames + d->length_b.images + d->length_b.frames == 4)
        return;
    json_open_object(json, "sequence");
    json_uint(json, "image", d->image);
    put_count(json, "frame", d->frame, d->frame);
    json_uint(json, "a_images", d->length_a.images);
    json_uint(json, "a_frames", d->length_a.frames);
    json_uint(json, "b_images", d->length_b.images);
    json_uint(json, "b_frames", d->length_b.frames);
    json_close_object(json);
}

void verdict_put_json(Json *json, const Verdict *verdict) {
    const Comparison *c = &verdict->comparison;
    json_bool(json, "match", c->match);
    json_bool(json, "same_size", c->same_size);
    put_side(json, "a", verdict->name_a, verdict->a);
    put_side(json, "b", verdict->name_b, verdict->b);
    json_string(json, "missing",
                !verdict->missing                     ? NULL
                : verdict->missing == verdict->name_a ? "a"
                                                      : "b");
    put_count(json, "different_pixels", c->same_size, c->different_pixels);
    json_number(json, "max_error", c->same_size ? c->max_error : NAN);
    json_number(json, "rmse", c->same_size ? c->rmse : NAN);
    json_number(json, "psnr", c->same_size ? c->psnr : NAN);
    json_number(json, "ssim", c->same_size ? c->ssim : NAN);
    put_places(json, c);
    put_count(json, "non_finite_pixels", c->same_size, c->non_finite_pixels);
    put_channels(json, c);
    put_sequence(json, verdict->deciding);
}

void verdict_put_nulls(Arena *arena, Json *json) {
    Strings keys = string_split(arena,
                                "match same_size a b missing different_pixels max_error rmse psnr "
                                "ssim bounds worst non_finite_pixels channels",
                                ' ');
    VEC_EACH (key, &keys)
        json_literal(json, *key, "null");
}

static void put_figures(Text *out, double max_error, double rmse, double psnr, double ssim) {
    text_printf(out, "max error %.4g, RMSE %.4g, PSNR %.2f dB", max_error, rmse, psnr);
    if (!isnan(ssim))
        text_printf(out, ", SSIM %.5f", ssim);
}

// "in frame 2 of 3, ", or "" for files of one picture.
static const char *place_words(Arena *arena, const Deciding *d) {
    Text words = {.arena = arena};
    if (d->length_a.images > 1)
        text_printf(&words, "in image %zu of %zu, ", d->image, d->length_a.images);
    if (d->length_a.frames != d->length_b.frames)
        return text_string(&words);
    if (!d->frame)
        text_puts(&words, "in the still image, ");
    else if (d->length_a.frames > 1)
        text_printf(&words, "in frame %u of %u, ", d->frame, d->length_a.frames);
    return text_string(&words);
}

static void put_identical(Text *out, const Deciding *d) {
    if (d->length_a.images > 1)
        text_printf(out, "match: all %zu images are identical\n", d->length_a.images);
    else if (d->length_a.frames > 1)
        text_printf(out, "match: all %s pixels are identical in all %u frames\n",
                    extent_name(d->a.extent).text, d->length_a.frames);
    else
        text_printf(out, "match: all %s pixels are identical\n", extent_name(d->a.extent).text);
}

static void put_differences(Text *out, const Deciding *d, const Comparison *c) {
    text_printf(out, "%s: %s%zu of %zu pixels (%.3g%%) are off", c->match ? "match" : "differ",
                place_words(out->arena, d), c->different_pixels, c->pixels,
                100.0 * (double)c->different_pixels / (double)c->pixels);
    if (c->different_pixels)
        text_printf(out, ", within %ux%u at %u,%u; ", c->bounds.width, c->bounds.height,
                    c->bounds.x, c->bounds.y);
    else
        text_puts(out, " by more than the tolerance; ");
    if (c->non_finite_pixels)
        text_printf(out, "a NaN or an infinity meets another value in %zu, first at %u,%u",
                    c->non_finite_pixels, c->worst_x, c->worst_y);
    else
        put_figures(out, c->max_error, c->rmse, c->psnr, c->ssim);
    text_putc(out, '\n');
}

static void put_channel_lines(Text *out, const Comparison *c) {
    for (const ChannelErrors *e = c->channels; e < c->channels + c->channel_count; e++) {
        text_printf(out, "  %-5s  ", e->name);
        if (e->max_error > 0) {
            text_printf(out, "%zu off; ", e->different_pixels);
            put_figures(out, e->max_error, e->rmse, e->psnr, e->ssim);
        }
        text_puts(out, e->max_error > 0 ? "\n" : "identical\n");
    }
    text_printf(out, "  the worst pixel is at %u,%u\n", c->worst_x, c->worst_y);
}

void verdict_put_words(Text *out, const Verdict *verdict, bool in_full) {
    const Comparison *c = &verdict->comparison;
    const Deciding *d = verdict->deciding;
    const char *a = report_clean(out->arena, verdict->name_a, false),
               *b = report_clean(out->arena, verdict->name_b, false);
    if (verdict->missing)
        text_printf(out, "differ: %s is missing\n", verdict->missing == verdict->name_a ? a : b);
    else if (d->length_a.images != d->length_b.images)
        text_printf(out, "differ in length: %s holds %zu image%s, %s holds %zu\n", a,
                    d->length_a.images, plural(d->length_a.images), b, d->length_b.images);
    else if (d->length_a.frames != d->length_b.frames)
        text_printf(out, "differ in length: %s%s has %u frame%s, %s has %u\n",
                    place_words(out->arena, d), a, d->length_a.frames, plural(d->length_a.frames),
                    b, d->length_b.frames);
    else if (!c->same_size)
        text_printf(out, "differ in size: %s%s is %s, %s is %s\n", place_words(out->arena, d), a,
                    extent_name(verdict->a->extent).text, b, extent_name(verdict->b->extent).text);
    else if (c->max_error == 0)
        put_identical(out, d);
    else
        put_differences(out, d, c);
    if (in_full && c->max_error > 0)
        put_channel_lines(out, c);
}

void verdict_report(Cli *cli, const Verdict *verdict) {
    verdict_put_json(&cli->json, verdict);
    if (!cli->quiet)
        verdict_put_words(&cli->out, verdict, cli->verbose);
    if (!verdict->comparison.match)
        cli->status = STATUS_DIFFERENT;
}
