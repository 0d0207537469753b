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
    if (cli->expect)
        verdict->a->format =
            verdict_format(job_main_result(cli, false)->resource, verdict->a->format, verdict->b);
    CompareOptions options = cli->compare;
    options.wants_channels = cli->as_json || cli->verbose || cli->report || cli->junit;
    options.wants_ssim |= cli->report != NULL;
    bool shows = cli->preview && cli->command->bit == COMMAND_COMPARE;
    Image diff;
    return image_compare(&cli->arena, verdict->a, verdict->b, &options, &verdict->comparison,
                         cli->diff || shows ? &diff : NULL, err) &&
           (!shows || preview_add(cli, &diff, true, err)) &&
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
}

static void put_figures(Text *out, double max_error, double rmse, double psnr, double ssim) {
    text_printf(out, "max error %.4g, RMSE %.4g, PSNR %.2f dB", max_error, rmse, psnr);
    if (!isnan(ssim))
        text_printf(out, ", SSIM %.5f", ssim);
}

static void put_differences(Text *out, const Comparison *c) {
    text_printf(out, "%s: %zu of %zu pixels (%.3g%%) are off", c->match ? "match" : "differ",
                c->different_pixels, c->pixels,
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
    const char *a = report_clean(out->arena, verdict->name_a, false),
               *b = report_clean(out->arena, verdict->name_b, false);
    if (verdict->missing)
        text_printf(out, "differ: %s is missing\n", verdict->missing == verdict->name_a ? a : b);
    else if (!c->same_size)
        text_printf(out, "differ in size: %s is %s, %s is %s\n", a,
                    extent_name(verdict->a->extent).text, b, extent_name(verdict->b->extent).text);
    else if (c->max_error == 0)
        text_printf(out, "match: all %s pixels are identical\n",
                    extent_name(verdict->a->extent).text);
    else
        put_differences(out, c);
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
