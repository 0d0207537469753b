#include "image/codec/profile.h"

#include "image/codec/png.h"

#include <string.h>
#include <zlib.h>

enum { LARGEST_PROFILE = 8 << 20 };

// A name, a NUL, a method and a zlib stream. A profile starts with its size.
static Bytes unpack_profile(Arena *arena, Bytes chunk) {
    size_t start = strnlen((const char *)chunk.data, chunk.size) + 2;
    uint8_t head[4];
    uLongf size = sizeof head;
    if (start >= chunk.size ||
        uncompress(head, &size, chunk.data + start, chunk.size - start) != Z_BUF_ERROR ||
        size != sizeof head || (size = big_endian_32(head)) > LARGEST_PROFILE)
        return (Bytes){0};
    uint8_t *profile = arena_alloc(arena, size);
    return profile && uncompress(profile, &size, chunk.data + start, chunk.size - start) == Z_OK
               ? (Bytes){profile, size}
               : (Bytes){0};
}

Bytes profile_of(Arena *arena, const Image *image) {
    enum { SPACE_AT = 16, HEADER_SIZE = 128 };
    Bytes profile = image->stored ? image->stored->profile : (Bytes){0};
    if (image->origin)
        VEC_EACH (chunk, &image->origin->chunks)
            if (!profile.size && string_is(chunk->type, "iCCP"))
                profile = unpack_profile(arena, chunk->data);
    const char *space = format_has_colour(image->format) ? "RGB " : "GRAY";
    return profile.size >= HEADER_SIZE && profile.size <= LARGEST_PROFILE &&
                   memcmp(profile.data + SPACE_AT, space, 4) == 0
               ? profile
               : (Bytes){0};
}

Bytes profile_pack(Arena *arena, Bytes profile) {
    static const char head[] = "ICC profile\0";
    uLongf size = compressBound(profile.size);
    uint8_t *chunk = arena_alloc(arena, sizeof head + size);
    if (!chunk || compress(chunk + sizeof head, &size, profile.data, profile.size) != Z_OK)
        return (Bytes){0};
    memcpy(chunk, head, sizeof head);
    return (Bytes){chunk, sizeof head + size};
}
