// Reads the pictures of a file or a pipe one at a time, as they come, in memory that does not grow.
#pragma once

#include "base/file.h"
#include "image/codec/image_file.h"
#include "image/codec/png_frames.h"

// Set the first members, and leave the rest zero. One thread at a time uses it.
typedef struct {
    Arena arena;
    const char *path;
    ReadOptions options;
    bool plays; // an animated PNG gives its frames, and not its still image
    int stop;   // a descriptor that ends any wait once it can be read; or -1

    size_t count;             // of the pictures given so far
    const FileFormat *format; // of the latest
    FrameTiming timing;       // of the latest
    File file;
    bool is_open, has_ended;
    ImageSource source;
    Text pending; // read, and not yet decoded
    Arena animation;
    Image still;
    PngPlayer player;
} FrameReader;

// The arena owns all that the image has. After the last one it has no pixels. A file with none is
// an error, as is a picture that is cut short.
MUST_USE bool frame_reader_next(FrameReader *reader, Arena *arena, Notes *notes, Image *image,
                                Error *err);
void frame_reader_close(FrameReader *reader);
