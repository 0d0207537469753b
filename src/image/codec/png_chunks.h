// The chunk structure of a PNG file: checked before any pixel is decoded.
#pragma once

#include "image/codec/png.h"

#define PNG_MAGIC "\x89PNG\r\n\x1a\n"
enum { PNG_MAGIC_SIZE = 8, PNG_CHUNK_OVERHEAD = 12 };

typedef struct {
    Extent extent;
    PngOrigin *origin;
    VEC(Bytes) data; // the IDAT chunks
} PngLayout;

bool png_is(Bytes file);
bool png_find_end(Bytes start, const ImageSource *source, Scan *scan);
// Whether it declares an animation in the chunks that are there.
bool png_starts_animated(Bytes start);
// "WebP" and so on, for a file that starts as one of those does; else NULL.
const char *png_other_format(Bytes file);
uint32_t png_chunk_checksum(const char *type, Bytes data);
void png_put_chunk(Text *file, const char *type, Bytes data);
// The same, with a checksum that was worked out before.
void png_put_summed_chunk(Text *file, const char *type, Bytes data, uint32_t checksum);

// Checks the signature, the header and every checksum, and copies out the chunks worth keeping.
MUST_USE bool png_scan(Arena *arena, Bytes file, const ImageSource *source, PngLayout *layout,
                       Error *err);
MUST_USE bool png_measure(Bytes start, const ImageSource *source, size_t *size, Error *err);

// The format that png_decode gives for such a file.
Format png_decoded_format(const PngOrigin *origin);
uint32_t png_stored_channels(PngColour colour);

// Whether a chunk of `origin` is still true of a file stored as `colour` and `bit_depth`.
bool png_chunk_applies(const PngChunk *chunk, const PngOrigin *origin, PngColour colour,
                       uint32_t bit_depth, PngKeep keep);
