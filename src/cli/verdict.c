#include "cli/verdict.h"

#include "cli/report.h"

#include <math.h>

bool verdict_reach(Cli *cli, Verdict *verdict, Outputs *outputs, Error *err) {
    Image diff;
    return image_compare(&cli->arena, verdict->a, verdict->b, &cli->compare, &verdict->comparison,
                         cli->diff ? &diff : NULL, err) &&
           (!cli->diff ||
            files_stage_image(cli, outputs, cli->diff, &diff, PNG_KEEP_COLOUR_SPACE, err));
}

static void put_side(Json *json, const char *key, const char *name, const Image *image) {
    json_open_object(json, key);
    json_string(json, "path", name);
    json_image_shape(json, image->extent, image->format);
    json_close_object(json);
}

static void put_json(Json *json, const Verdict *verdict) {
    const Comparison *c = &verdict->comparison;
    json_bool(json, "match", c->match);
    json_bool(json, "same_size", c->same_size);
    put_side(json, "a", verdict->name_a, verdict->a);
    put_side(json, "b", verdict->name_b, verdict->b);
    if (c->same_size)
        json_uint(json, "different_pixels", c->different_pixels);
    else
        json_literal(json, "different_pixels", "null");
    json_number(json, "max_error", c->same_size ? c->max_error : NAN);
    json_number(json, "rmse", c->same_size ? c->rmse : NAN);
    json_number(json, "psnr", c->same_size ? c->psnr : NAN);
    json_number(json, "ssim", c->ssim);
    if (!c->different_pixels) {
        json_literal(json, "bounds", "null");
        return;
    }
    json_open_object(json, "bounds");
    json_uint(json, "x", c->bounds.x);
    json_uint(json, "y", c->bounds.y);
    json_uint(json, "width", c->bounds.width);
    json_uint(json, "height", c->bounds.height);
    json_close_object(json);
}

static void put_words(Text *out, const Verdict *verdict) {
    const Comparison *c = &verdict->comparison;
    if (!c->same_size) {
        text_printf(
            out, "differ in size: %s is %s, %s is %s\n",
            report_clean(out->arena, verdict->name_a, false), extent_name(verdict->a->extent).text,
            report_clean(out->arena, verdict->name_b, false), extent_name(verdict->b->extent).text);
        return;
    }
    if (c->max_error == 0) {
        text_printf(out, "match: all %s pixels are identical\n",
                    extent_name(verdict->a->extent).text);
        return;
    }
    text_printf(out, "%s: %zu of %zu pixels (%.3g%%) are off", c->match ? "match" : "differ",
                c->different_pixels, c->pixels,
                100.0 * (double)c->different_pixels / (double)c->pixels);
    if (c->different_pixels)
        text_printf(out, ", within %ux%u at %u,%u", c->bounds.width, c->bounds.height, c->bounds.x,
                    c->bounds.y);
    else
        text_puts(out, " by more than the tolerance");
    text_printf(out, "; max error %.4g, RMSE %.4g, PSNR %.2f dB", c->max_error, c->rmse, c->psnr);
    if (!isnan(c->ssim))
        text_printf(out, ", SSIM %.5f", c->ssim);
    text_putc(out, '\n');
}

void verdict_report(Cli *cli, const Verdict *verdict) {
    put_json(&cli->json, verdict);
    if (!cli->quiet)
        put_words(&cli->out, verdict);
    if (!verdict->comparison.match)
        cli->status = STATUS_DIFFERENT;
}
