#include "image/codec/png_frames.h"

#include "base/checked.h"
#include "image/codec/png_chunks.h"
#include "image/convert.h"

#include <string.h>

enum { CONTROL_SIZE = 26, NUMBER_SIZE = 4 };

typedef enum { DISPOSE_NONE, DISPOSE_CLEAR, DISPOSE_RESTORE } Disposal;

struct PngFrame {
    Extent extent;
    uint32_t x, y;
    Disposal disposal;
    bool blends;
    uint16_t delay[2];
    const PngChunk *data; // its fdAT chunks; the still image has none
    size_t data_count;
};

bool png_is_animated(const PngOrigin *origin) {
    return origin && origin->animation.is_declared &&
           (origin->animation.frames > 1 ||
            (origin->animation.frames && !png_still_is_a_frame(origin)));
}

bool png_still_is_a_frame(const PngOrigin *origin) {
    for (size_t i = 0; i < origin->animation.before_data; i++)
        if (string_is(origin->animation.chunks.items[i].type, "fcTL"))
            return true;
    return false;
}

static bool fail_animation(const char *why, Error *err) {
    return FAIL(err, STATUS_USAGE,
                "the animation is damaged: %s" REMEDY "export or fetch the file again", why);
}

static bool add_frame(PngPlayer *player, const PngChunk *control, bool is_still, Error *err) {
    const uint8_t *at = control->data.data;
    if (control->data.size != CONTROL_SIZE || at[24] > DISPOSE_RESTORE || at[25] > 1)
        return fail_animation("an fcTL chunk is malformed", err);
    bool is_first = !player->frames.count;
    PngFrame frame = {.extent = {big_endian_32(at + 4), big_endian_32(at + 8), 1},
                      .x = big_endian_32(at + 12),
                      .y = big_endian_32(at + 16),
                      .disposal = is_first && at[24] == DISPOSE_RESTORE ? DISPOSE_CLEAR : at[24],
                      .blends = at[25] && !is_first,
                      .delay = {(uint16_t)(at[20] << 8 | at[21]), (uint16_t)(at[22] << 8 | at[23])},
                      .data = control + 1};
    frame.delay[1] = frame.delay[1] ? frame.delay[1] : 100;
    Extent whole = player->still->extent;
    if (!extent_count(frame.extent) || size_add(frame.x, frame.extent.width) > whole.width ||
        size_add(frame.y, frame.extent.height) > whole.height ||
        (is_still && !extent_equal(frame.extent, whole)))
        return fail_animation("a frame does not fit the picture", err);
    return VEC_PUSH(player->arena, &player->frames, frame) || FAIL_MEMORY(err);
}

static bool list_frames(PngPlayer *player, Error *err) {
    const PngAnimation *animation = &player->still->origin->animation;
    uint32_t number = 0, declared = 0;
    PngFrame *open = NULL;
    if (animation->is_damaged)
        return fail_animation("one of its chunks fails its checksum (CRC)", err);
    VEC_EACH (chunk, &animation->chunks) {
        bool is_early = (size_t)(chunk - animation->chunks.items) < animation->before_data;
        if (string_is(chunk->type, "acTL") && is_early && !declared && chunk->data.size == 8) {
            declared = big_endian_32(chunk->data.data);
            player->timing.plays = big_endian_32(chunk->data.data + 4);
        } else if (chunk->data.size < NUMBER_SIZE || big_endian_32(chunk->data.data) != number++) {
            return fail_animation("its chunks are out of order, or one is missing", err);
        } else if (string_is(chunk->type, "fcTL") && !(is_early && player->frames.count) &&
                   (!open || open->data_count)) {
            if (!add_frame(player, chunk, is_early, err))
                return false;
            open = is_early ? NULL : &player->frames.items[player->frames.count - 1];
        } else if (string_is(chunk->type, "fdAT") && open) {
            open->data_count++;
        } else {
            return fail_animation("a frame and its data do not pair up", err);
        }
    }
    return (declared == player->frames.count && (!open || open->data_count)) ||
           fail_animation("it does not have the frames that it declares", err);
}

bool png_frames_check(const Image *still, Error *err) {
    Arena scratch = {0};
    bool ok = list_frames(&(PngPlayer){.arena = &scratch, .still = still}, err);
    arena_free(&scratch);
    return ok;
}

// The canvas starts transparent, and so is what a frame clears.
static Format shown_format(const PngPlayer *player) {
    Format format = player->still->format;
    const PngFrame *frames = player->frames.items;
    bool has_gaps = !extent_equal(frames->extent, player->still->extent);
    for (size_t i = 0; i + 1 < player->frames.count; i++)
        has_gaps |= frames[i].disposal == DISPOSE_CLEAR;
    format.channels += has_gaps && !format_has_alpha(format);
    return format;
}

bool png_player_start(Arena *arena, const Image *still, size_t pixel_limit, PngPlayer *player,
                      Error *err) {
    *player = (PngPlayer){.arena = arena, .still = still};
    if (!list_frames(player, err))
        return false;
    size_t pixels = size_mul(extent_count(still->extent), player->frames.count);
    if (pixels > pixel_limit)
        return FAIL(err, STATUS_USAGE,
                    "%zu frames of %s are %zu pixels, over the limit of %zu" REMEDY
                    "if that size is meant, add " SETTING_TO("limit", "pixels=%zu"),
                    player->frames.count, extent_name(still->extent).text, pixels, pixel_limit,
                    pixels);
    if (!image_create(arena, still->extent, shown_format(player), &player->shown, err))
        return false;
    player->shown.origin = still->origin;
    player->shown.stored = still->stored;
    return true;
}

// A frame is stored as the still image is, so it is given a file of its own and read as one.
static bool decode_frame(Arena *arena, const PngOrigin *origin, const PngFrame *frame, Image *image,
                         Error *err) {
    uint8_t header[13] = {
        [8] = (uint8_t)origin->bit_depth, [9] = (uint8_t)origin->colour, [12] = origin->interlaced};
    memcpy(header, frame->data[-1].data.data + NUMBER_SIZE, 8);
    Text file = {.arena = arena};
    text_puts(&file, PNG_MAGIC);
    png_put_chunk(&file, "IHDR", (Bytes){header, sizeof header});
    if (origin->palette.size)
        png_put_chunk(&file, "PLTE", origin->palette);
    if (origin->transparency.size)
        png_put_chunk(&file, "tRNS", origin->transparency);
    for (const PngChunk *chunk = frame->data; chunk < frame->data + frame->data_count; chunk++)
        png_put_chunk(&file, "IDAT",
                      (Bytes){chunk->data.data + NUMBER_SIZE, chunk->data.size - NUMBER_SIZE});
    png_put_chunk(&file, "IEND", (Bytes){header, 0});
    return arena_check(arena, err) &&
           png_decode(arena, text_bytes(&file), &(ImageSource){.pixel_limit = SIZE_MAX}, image,
                      err);
}

static uint8_t *canvas_row(const PngPlayer *player, const PngFrame *frame, size_t y) {
    const Image *shown = &player->shown;
    return shown->pixels + (frame->y + y) * image_row_size(shown) +
           frame->x * format_size(shown->format);
}

static void dispose(PngPlayer *player, const PngFrame *frame) {
    size_t size = frame->extent.width * format_size(player->shown.format);
    for (size_t y = 0; y < frame->extent.height; y++)
        if (frame->disposal == DISPOSE_CLEAR)
            memset(canvas_row(player, frame, y), 0, size);
        else if (frame->disposal == DISPOSE_RESTORE)
            memcpy(canvas_row(player, frame, y), player->saved.pixels + y * size, size);
    image_release(player->arena, &player->saved);
}

static bool save(PngPlayer *player, const PngFrame *frame, Error *err) {
    if (!image_reserve(player->arena, frame->extent, player->shown.format, &player->saved, err))
        return false;
    size_t size = image_row_size(&player->saved);
    for (size_t y = 0; y < frame->extent.height; y++)
        memcpy(player->saved.pixels + y * size, canvas_row(player, frame, y), size);
    return true;
}

// Porter and Duff's "over", on colours that are not premultiplied, to nearest.
static void blend_pixel(const uint8_t *top, uint8_t *under, size_t size, size_t alpha_at) {
    uint64_t white = size == 1 ? 255 : 65535, alpha = png_sample_at(top + alpha_at, size);
    uint64_t own = alpha * white, through = (white - alpha) * png_sample_at(under + alpha_at, size),
             both = own + through;
    for (size_t at = 0; alpha && at <= alpha_at; at += size) {
        uint64_t value = at == alpha_at ? (both + white / 2) / white
                                        : (png_sample_at(top + at, size) * own +
                                           png_sample_at(under + at, size) * through + both / 2) /
                                              both;
        memcpy(under + at, &value, size);
    }
}

static void draw(PngPlayer *player, const PngFrame *frame, const Image *image) {
    Format format = player->shown.format;
    size_t size = sample_size(format.type), step = format_size(format);
    for (size_t y = 0; y < frame->extent.height; y++) {
        const uint8_t *from = image->pixels + y * image_row_size(image);
        uint8_t *to = canvas_row(player, frame, y);
        if (frame->blends && format_has_alpha(image->format))
            for (size_t x = 0; x < frame->extent.width; x++)
                blend_pixel(from + x * step, to + x * step, size, step - size);
        else
            pixels_convert(from, image->format, to, format, frame->extent.width, RANGE_UNIT);
    }
}

bool png_player_next(PngPlayer *player, Error *err) {
    const PngFrame *frame = &player->frames.items[player->number];
    memcpy(player->timing.delay, frame->delay, sizeof frame->delay);
    if (player->number++)
        dispose(player, frame - 1);
    Arena scratch = arena_beside(player->arena);
    Image image = *player->still;
    bool ok =
        (!frame->data_count || decode_frame(&scratch, player->still->origin, frame, &image, err)) &&
        (frame->disposal != DISPOSE_RESTORE || save(player, frame, err));
    if (ok)
        draw(player, frame, &image);
    else
        error_prefix(err, arena_printf(&scratch, "frame %u", player->number));
    arena_free(&scratch);
    return ok;
}
