#include "image/codec/sequence.h"

#include "image/codec/file_formats.h"
#include "image/codec/png_chunks.h"
#include "image/codec/png_frames.h"

static Bytes bytes_after(Bytes bytes, size_t count) {
    return (Bytes){bytes.data + count, bytes.size - count};
}

// From the start of the image after the one that `file` starts with; empty if there is none. An
// image of a format that is not read has no known end, so it takes all the rest.
static Bytes find_next(Bytes file, const ImageSource *source) {
    const FileFormat *format = file_format_to_read(file, source);
    Scan scan = {0};
    if ((format->recognise && !format->recognise(file)) || !format->find_end ||
        !format->find_end(file, source, &scan))
        return (Bytes){0};
    Bytes rest = bytes_after(file, scan.at);
    if (!format->recognise || (format->is_unmistakable && png_other_format(rest)))
        return rest;
    while (rest.size && char_is_space((char)*rest.data))
        rest = bytes_after(rest, 1);
    if (file_format_of_contents(rest))
        return rest;
    // Other bytes may lie between images that cannot be mistaken.
    for (; format->is_unmistakable && rest.size; rest = bytes_after(rest, 1)) {
        const FileFormat *next = file_format_of_contents(rest);
        if (next && next->is_unmistakable)
            return rest;
    }
    return (Bytes){0};
}

// `images` is their number in `file`.
static bool decode(Arena *arena, Bytes file, size_t images, const ImageSource *source, Image *image,
                   Error *err) {
    if (!file_format_to_read(file, source)->decode(arena, file, source, image, err))
        return false;
    bool is_animated = png_is_animated(image->origin);
    if (!is_animated && images == 1)
        return true;
    Sequence *sequence = arena_alloc(arena, sizeof *sequence);
    if (!sequence)
        return FAIL_MEMORY(err);
    *sequence = (Sequence){.length = {images, is_animated ? image->origin->animation.frames : 1},
                           .is_animated = is_animated,
                           .rest = images > 1 ? find_next(file, source) : (Bytes){0},
                           .source = {.name = arena_strdup(arena, source->name),
                                      .pixel_limit = source->pixel_limit,
                                      .in_planes = source->in_planes,
                                      .raw = source->raw}};
    image->sequence = sequence;
    return true;
}

bool sequence_decode(Arena *arena, Bytes file, const ImageSource *source, Image *first,
                     Error *err) {
    size_t images = 1;
    for (Bytes rest = find_next(file, source); rest.size; rest = find_next(rest, source))
        images++;
    return decode(arena, file, images, source, first, err);
}

bool sequence_next(Arena *arena, const Image *image, Image *next, Error *err) {
    const Sequence *own = image->sequence;
    return decode(arena, own->rest, own->length.images - 1, &own->source, next, err);
}

Length sequence_length(const Image *image) {
    return image->sequence ? image->sequence->length : (Length){1, 1};
}

bool sequence_is_animated(const Image *image) {
    return image->sequence && image->sequence->is_animated;
}
