#include "image/codec/apng_writer.h"

#include "image/codec/png_chunks.h"

#include <endian.h>
#include <string.h>

enum { DEFAULT_RATE = 25, SIZE_AT = PNG_MAGIC_SIZE + 8 };

static void put_32(Text *text, uint32_t number) {
    text_append(text, &(uint32_t){htobe32(number)}, 4);
}

static void put_animation_control(const ApngWriter *w, Text *out) {
    uint32_t fields[] = {htobe32(w->frames), htobe32(w->plays)};
    png_put_chunk(out, "acTL", (Bytes){(const uint8_t *)fields, sizeof fields});
}

static void put_frame_control(ApngWriter *w, Bytes png, FrameTiming timing, Text *out) {
    Text data = {.arena = out->arena};
    put_32(&data, w->chunks++);
    text_append(&data, png.data + SIZE_AT, 8);
    text_append(&data, (uint8_t[8]){0}, 8);
    put_32(&data, timing.delay[1] ? (uint32_t)timing.delay[0] << 16 | timing.delay[1]
                                  : 1 << 16 | DEFAULT_RATE);
    text_append(&data, (uint8_t[2]){0}, 2);
    png_put_chunk(out, "fcTL", text_bytes(&data));
}

// From a plain PNG. The first frame is the still image too, and brings the other chunks.
static void put_frame(ApngWriter *w, Bytes png, FrameTiming timing, Text *out) {
    bool is_first = !w->chunks, has_control = false;
    Text data = {.arena = out->arena};
    for (size_t at = PNG_MAGIC_SIZE, size; at < png.size; at += size + PNG_CHUNK_OVERHEAD) {
        size = big_endian_32(png.data + at);
        if (memcmp(png.data + at + 4, "IDAT", 4) != 0)
            continue;
        if (is_first && !has_control) {
            text_append(out, png.data, w->control_at = at);
            put_animation_control(w, out);
        }
        if (!has_control)
            put_frame_control(w, png, timing, out);
        has_control = true;
        if (is_first) {
            text_append(out, png.data + at, size + PNG_CHUNK_OVERHEAD);
            continue;
        }
        data.length = 0;
        put_32(&data, w->chunks++);
        text_append(&data, png.data + at + 8, size);
        png_put_chunk(out, "fdAT", text_bytes(&data));
    }
}

static bool hold_first(ApngWriter *w, Arena *arena, const Image *image, Encoding encoding,
                       FrameTiming timing, Error *err) {
    w->plain.arena = w->first.arena = arena;
    w->first_timing = timing;
    w->plays = timing.plays;
    // A palette that holds one frame need not hold the next.
    return png_encode(image, encoding.keep, encoding.level, &w->plain, err) &&
           (encoding.keep == PNG_KEEP_COLOUR_SPACE ||
            png_encode(image, PNG_KEEP_COLOUR_SPACE, encoding.level, &w->first, err));
}

bool apng_add(ApngWriter *w, Arena *arena, Output *output, const Image *image, Encoding encoding,
              FrameTiming timing, Error *err) {
    if (!w->frames++)
        return hold_first(w, arena, image, encoding, timing, err);
    Arena scratch = arena_beside(arena);
    Text png = {.arena = &scratch}, out = png;
    bool ok = png_encode(image, PNG_KEEP_COLOUR_SPACE, encoding.level, &png, err);
    if (!w->chunks)
        put_frame(w, text_bytes(w->first.length ? &w->first : &w->plain), w->first_timing, &out);
    if (ok)
        put_frame(w, text_bytes(&png), timing, &out);
    ok = ok && arena_check(&scratch, err) && output_put(output, text_bytes(&out), -1, err);
    arena_free(&scratch);
    return ok;
}

bool apng_finish(ApngWriter *w, Output *output, Error *err) {
    if (w->frames < 2)
        return !w->frames || output_put(output, text_bytes(&w->plain), -1, err);
    Text end = {.arena = w->plain.arena}, control = end;
    png_put_chunk(&end, "IEND", (Bytes){(const uint8_t *)"", 0});
    put_animation_control(w, &control);
    return arena_check(end.arena, err) && output_put(output, text_bytes(&end), -1, err) &&
           output_put(output, text_bytes(&control), (int64_t)w->control_at, err);
}
