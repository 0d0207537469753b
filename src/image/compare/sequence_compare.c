#include "image/compare/sequence_compare.h"

#include "image/codec/png_frames.h"
#include "image/convert.h"

#include <math.h>

typedef struct {
    Arena *arena;
    CompareOptions options;
    const Image *files[2]; // the first image of each
    size_t images;         // in each
    Deciding *best;
    Comparison comparison; // of the best
    bool is_settled;       // it differs
} Search;

bool deciding_lengths_agree(const Deciding *deciding) {
    return deciding->length_a.images == deciding->length_b.images &&
           deciding->length_a.frames == deciding->length_b.frames;
}

static bool fail_in(const Search *s, size_t side, size_t image, Error *err) {
    if (image > 1)
        error_prefix(err, arena_printf(s->arena, "image %zu", image));
    error_prefix(err, s->files[side]->sequence->source.name);
    return false;
}

// The next picture takes this one's memory.
static bool keep_copy(Arena *arena, const Image *picture, Image *copy, Error *err) {
    static const PngOrigin any_png;
    image_release(arena, copy);
    if (!image_convert(arena, picture, picture->format, RANGE_UNIT, copy, NULL, err))
        return false;
    copy->origin = picture->origin ? &any_png : NULL;
    copy->stored = NULL;
    return true;
}

static bool consider(Search *s, const Deciding *pair, Error *err) {
    Comparison now = {0};
    if (deciding_lengths_agree(pair) &&
        !image_compare(s->arena, &pair->a, &pair->b, &s->options, &now, NULL, err))
        return false;
    s->is_settled = !now.match;
    if (s->best->image && now.match && now.max_error <= s->comparison.max_error)
        return true;
    Deciding kept = *pair;
    kept.a = s->best->a;
    kept.b = s->best->b;
    s->comparison = now;
    *s->best = kept;
    return keep_copy(s->arena, &pair->a, &s->best->a, err) &&
           keep_copy(s->arena, &pair->b, &s->best->b, err);
}

// Beside an animation of one frame, a plain image is that frame.
static bool consider_frames(Search *s, Arena *scratch, const Image *stills, Deciding pair,
                            Error *err) {
    PngPlayer players[2] = {{.shown = stills[0]}, {.shown = stills[1]}};
    for (size_t i = 0; i < 2; i++)
        if (sequence_is_animated(&stills[i]) &&
            !png_player_start(scratch, &stills[i], stills[i].sequence->source.pixel_limit,
                              &players[i], err))
            return fail_in(s, i, pair.image, err);
    for (pair.frame = 1; pair.frame <= pair.length_a.frames && !s->is_settled; pair.frame++) {
        for (size_t i = 0; i < 2; i++)
            if (players[i].still && !png_player_next(&players[i], err))
                return fail_in(s, i, pair.image, err);
        pair.a = players[0].shown;
        pair.b = players[1].shown;
        if (!consider(s, &pair, err))
            return false;
    }
    return true;
}

static bool is_first_frame(const Image *still) {
    return !sequence_is_animated(still) || png_still_is_a_frame(still->origin);
}

static bool consider_image(Search *s, const Image *stills, size_t image, Error *err) {
    Deciding pair = {.a = stills[0],
                     .b = stills[1],
                     .image = image,
                     .frame = is_first_frame(&stills[0]) && is_first_frame(&stills[1]),
                     .length_a = {s->images, sequence_length(&stills[0]).frames},
                     .length_b = {s->images, sequence_length(&stills[1]).frames}};
    if (!consider(s, &pair, err))
        return false;
    if (s->is_settled || !(sequence_is_animated(&stills[0]) || sequence_is_animated(&stills[1])))
        return true;
    Arena scratch = arena_beside(s->arena);
    bool ok = consider_frames(s, &scratch, stills, pair, err);
    arena_free(&scratch);
    return ok;
}

static bool search(Search *s, Error *err) {
    Image stills[] = {*s->files[0], *s->files[1]};
    Arena held = arena_beside(s->arena);
    bool ok = consider_image(s, stills, 1, err);
    for (size_t image = 2; ok && image <= s->images && !s->is_settled; image++) {
        Arena next = arena_beside(s->arena);
        for (size_t i = 0; ok && i < 2; i++) {
            Image before = stills[i];
            ok = sequence_next(&next, &before, &stills[i], err) || fail_in(s, i, image, err);
        }
        arena_free(&held);
        arena_adopt(&held, &next);
        ok = ok && consider_image(s, stills, image, err);
    }
    arena_free(&held);
    return ok;
}

bool sequence_compare(Arena *arena, const Image *a, const Image *b, const CompareOptions *options,
                      Deciding *deciding, Comparison *result, Image *diff, Error *err) {
    Length length_a = sequence_length(a), length_b = sequence_length(b);
    *deciding = (Deciding){*a, *b, 1, 1, length_a, length_b};
    if ((a->sequence || b->sequence) && deciding_lengths_agree(deciding)) {
        Search s = {.arena = arena,
                    .options = *options,
                    .files = {a, b},
                    .images = length_a.images,
                    .best = deciding};
        s.options.wants_ssim = s.options.wants_channels = false;
        *deciding = (Deciding){0};
        if (!search(&s, err))
            return false;
    }
    if (!image_compare(arena, &deciding->a, &deciding->b, options, result, diff, err))
        return false;
    if (!deciding_lengths_agree(deciding))
        *result = (Comparison){.ssim = NAN};
    return true;
}
