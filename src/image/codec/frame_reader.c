#include "image/codec/frame_reader.h"

#include "base/checked.h"
#include "image/codec/file_formats.h"
#include "image/codec/png_chunks.h"
#include "image/codec/raw.h"
#include "image/codec/sequence.h"
#include "image/convert.h"

#include <string.h>

enum { START_SIZE = 64 << 10, PIECE = 1 << 20 };

static bool read_more(FrameReader *r, size_t most, Error *err) {
    char *to = text_reserve(&r->pending, most);
    size_t got;
    if (!to)
        return FAIL_MEMORY(err);
    if (!file_read_some(&r->file, r->stop, to, most, &got, err))
        return false;
    r->pending.length += got;
    r->has_ended = !got;
    return true;
}

static bool read_at_least(FrameReader *r, size_t size, Error *err) {
    while (r->pending.length < size && !r->has_ended)
        if (!read_more(r, START_SIZE, err))
            return false;
    return true;
}

static void consume(FrameReader *r, size_t size) {
    r->pending.length -= size;
    if (size)
        memmove(r->pending.data, r->pending.data + size, r->pending.length);
}

static bool fail_in_frame(FrameReader *r, Error *err) {
    const char *name = r->source.name;
    error_prefix(err,
                 r->count ? arena_printf(&r->arena, "%s: frame %zu", name, r->count + 1) : name);
    return false;
}

static bool start(FrameReader *r, Error *err) {
    r->pending.arena = &r->arena;
    r->animation = arena_beside(&r->arena);
    r->is_open = true;
    if (!file_open(r->path, &r->file, err))
        return false;
    pipe_enlarge(r->file.descriptor);
    if (!path_is_stream(r->path) && !read_at_least(r, FILE_FORMAT_MAGIC_SIZE, err))
        return false;
    r->source = image_source(r->arena.budget, r->path, r->options, text_bytes(&r->pending), NULL);
    return true;
}

static bool next_raw(FrameReader *r, Arena *arena, Image *image, Error *err) {
    r->format = &file_formats[FILE_RAW];
    if (!raw_frame_reserve(arena, &r->source, image, err))
        return fail_in_frame(r, err);
    size_t size = image_size(image), done = MIN(size, r->pending.length);
    memcpy(image->pixels, text_string(&r->pending), done);
    consume(r, done);
    // A pipe is locked while it is read, and the pixels are in no cache; by way of this, its writer
    // waits less.
    uint8_t piece[128 << 10];
    for (size_t got; done < size && !r->has_ended; done += got) {
        if (!file_read_some(&r->file, r->stop, piece, MIN(size - done, sizeof piece), &got, err))
            return false;
        memcpy(image->pixels + done, piece, got);
        r->has_ended = !got;
    }
    if (!done && r->count)
        image_release(arena, image);
    return !image->pixels || raw_frame_finish(arena, &r->source, done, image, err) ||
           fail_in_frame(r, err);
}

// What is left at the end may be an image that was cut within its signature.
static bool is_torn_signature(Bytes rest) {
    static const char *const signatures[] = {PNG_MAGIC, "\x93NUMPY", "\xff\xd8\xff", "P"};
    for (size_t i = 0; rest.size && i < COUNT_OF(signatures); i++)
        if (rest.size <= MAX(strlen(signatures[i]), 2) &&
            memcmp(rest.data, signatures[i], MIN(rest.size, strlen(signatures[i]))) == 0)
            return true;
    return false;
}

static bool fail_stray(FrameReader *r, size_t count, Error *err) {
    error_set(err, STATUS_USAGE,
              "%zu bytes in its place are no image" REMEDY
              "check that nothing else writes to the stream",
              count);
    return fail_in_frame(r, err);
}

// Drops bytes up to an image's start, and counts them from the first that is not blank.
static bool skip_to_start(FrameReader *r, size_t *stray) {
    Bytes rest = text_bytes(&r->pending);
    bool is_found = false;
    for (; rest.size; rest.data++, rest.size--) {
        const FileFormat *format = file_format_of_contents(rest);
        is_found = *stray ? format && format->is_unmistakable
                          : format || (r->has_ended && is_torn_signature(rest));
        if (is_found || (rest.size < FILE_FORMAT_MAGIC_SIZE && !r->has_ended))
            break;
        *stray += *stray || !char_is_space((char)*rest.data);
    }
    consume(r, r->pending.length - rest.size);
    return is_found;
}

// Leaves the next image's start pending, or nothing at the end. Other bytes are ignored after the
// only image, as in a file; among several, they may be what is left of one.
static bool find_start(FrameReader *r, Error *err) {
    size_t stray = 0;
    while (!skip_to_start(r, &stray) && !r->has_ended) {
        if (stray > limit_get(r->arena.budget, LIMIT_CHUNK))
            return limit_fail(r->arena.budget, LIMIT_CHUNK, err, "%s has a surplus",
                              r->source.name);
        if (!read_more(r, START_SIZE, err))
            return false;
    }
    Bytes rest = text_bytes(&r->pending);
    if (stray)
        return (r->count == 1 && !rest.size && r->format->is_unmistakable) ||
               fail_stray(r, stray, err);
    if (!rest.size || file_format_of_contents(rest))
        return true;
    error_set(err, STATUS_USAGE, "it is cut short, within its signature" REMEDY_DAMAGED);
    return fail_in_frame(r, err);
}

// Gives the length of the image that is pending, or all that there is of it.
static bool read_image(FrameReader *r, size_t *length, Error *err) {
    const FileFormat *format = r->format;
    size_t room = 0;
    Scan scan = {0};
    for (;;) {
        Bytes start = text_bytes(&r->pending);
        bool is_known = format->recognise(start),
             is_whole = is_known && format->find_end && format->find_end(start, &r->source, &scan);
        *length = is_whole ? scan.at : start.size;
        if (is_whole || !is_known || r->has_ended)
            return true;
        if (!room && start.size >= START_SIZE) {
            if (!format->measure(start, &r->source, &room, err))
                return fail_in_frame(r, err);
            room = size_add(size_add(room, PIECE), limit_get(r->arena.budget, LIMIT_CHUNK));
        }
        if (room && start.size > room)
            return limit_fail(r->arena.budget, LIMIT_CHUNK, err, "%s has a surplus",
                              r->source.name);
        if (!read_more(r, room ? PIECE : START_SIZE, err))
            return false;
    }
}

static bool next_played(FrameReader *r, Arena *arena, Image *image, Error *err) {
    if (!png_player_next(&r->player, err)) {
        error_prefix(err, r->source.name);
        return false;
    }
    r->timing = r->player.timing;
    if (!image_convert(arena, &r->player.shown, r->player.shown.format, RANGE_UNIT, image, NULL,
                       err))
        return false;
    if (r->player.number < r->still.origin->animation.frames)
        return true;
    // Earlier frames share what the file said, and are done with before this one is.
    arena_adopt(arena, &r->animation);
    r->player = (PngPlayer){0};
    return true;
}

static bool next_encoded(FrameReader *r, Arena *arena, Image *image, Error *err) {
    if (!(r->count ? find_start(r, err) : read_at_least(r, FILE_FORMAT_MAGIC_SIZE, err)))
        return false;
    if (r->count && !r->pending.length)
        return true;
    r->format = file_format_to_read(text_bytes(&r->pending), &r->source);
    size_t length;
    if (!read_image(r, &length, err))
        return false;
    Bytes file = {text_bytes(&r->pending).data, length};
    bool plays = r->plays && png_starts_animated(file);
    if (!sequence_decode(plays ? &r->animation : arena, file, &r->source, image, err))
        return fail_in_frame(r, err);
    consume(r, length);
    if (!plays || !sequence_is_animated(image)) {
        arena_adopt(arena, &r->animation);
        return true;
    }
    r->still = *image;
    // Only one frame is held at a time, so their number has no limit.
    return (png_player_start(&r->animation, &r->still, SIZE_MAX, &r->player, err) ||
            fail_in_frame(r, err)) &&
           next_played(r, arena, image, err);
}

bool frame_reader_next(FrameReader *r, Arena *arena, Notes *notes, Image *image, Error *err) {
    *image = (Image){0};
    r->timing = (FrameTiming){0};
    if (!r->is_open && !start(r, err))
        return false;
    r->source.notes = notes;
    bool ok = r->player.still                ? next_played(r, arena, image, err)
              : raw_is_given(&r->source.raw) ? next_raw(r, arena, image, err)
                                             : next_encoded(r, arena, image, err);
    r->count += ok && image->pixels;
    return ok;
}

void frame_reader_close(FrameReader *r) {
    if (r->is_open)
        file_close(&r->file);
    arena_free(&r->animation);
    arena_free(&r->arena);
}
