// Frames with no header, as `ffmpeg -f rawvideo` has them.
#pragma once

#include "image/codec/codec.h"

enum { RAW_MOST_PLANES = 3 };

static inline bool raw_is_given(const RawLayout *layout) {
    return layout->format.type != SAMPLE_NONE;
}

// Sets all but the extent, from ptxrun's name for a format or FFmpeg's.
MUST_USE bool raw_parse_format(const char *name, RawLayout *layout);
ShortName raw_format_name(const RawLayout *layout);

// The shapes of a frame's planes, with no pixels; and their number, which is 1 for a packed format.
size_t raw_planes(const RawLayout *layout, Image planes[RAW_MOST_PLANES]);
size_t raw_frame_size(const RawLayout *layout);
// Room for a frame. One with planes is a grey image of all its bytes: rows of its width, if they
// come out whole.
MUST_USE bool raw_frame_reserve(Arena *arena, const ImageSource *source, Image *image, Error *err);
// Once `size` bytes of it are filled in. Fewer than all are an error.
MUST_USE bool raw_frame_finish(Arena *arena, const ImageSource *source, size_t size, Image *image,
                               Error *err);

bool raw_find_end(Bytes start, const ImageSource *source, Scan *scan);
MUST_USE bool raw_measure(Bytes start, const ImageSource *source, size_t *size, Error *err);
MUST_USE bool raw_decode(Arena *arena, Bytes file, const ImageSource *source, Image *image,
                         Error *err);
Format raw_fit(Format own, const Encoding *encoding);
MUST_USE bool raw_encode(const Image *image, Encoding encoding, Text *file, Error *err);
