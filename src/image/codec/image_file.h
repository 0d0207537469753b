// Image files of any format.
#pragma once

#include "image/codec/png.h"

// What a file does not say of itself.
typedef struct {
    bool in_planes;
    RawLayout raw; // for standard input, and for files in no known format
} ReadOptions;

// The content tells the format. "-" is standard input. If the file holds more
// than this one picture, the image has a sequence, which the caller must use or warn of.
MUST_USE bool image_read(Arena *arena, const char *path, ReadOptions options, Notes *notes,
                         Image *image, Error *err);
// What image_read goes by for a file that starts so.
ImageSource image_source(const Budget *budget, const char *path, ReadOptions options, Bytes start,
                         Notes *notes);

// Whether a kernel's samples of that type are written as the numbers that they are, and not as a
// picture.
bool encoding_keeps_numbers(const Encoding *encoding, SampleType type);
// The image in the nearest format that the file holds. It warns of all that the file, which has
// that path, will lack, and sets `*is_lossy` if that is any of the samples.
MUST_USE bool image_fit(Arena *arena, const char *path, const Encoding *encoding, Notes *notes,
                        Image *image, bool *is_lossy, Error *err);

bool path_is_npy(const char *path);
// Whether a value on the command line names an image file.
bool path_is_image(const char *path);
// Whether a regular file starts as an image does.
bool file_holds_image(const char *path);
// The same for an animated PNG.
bool file_holds_animation(const char *path);
// Refuses a name that promises a format that is not written, such as .gif, and warns of a doubtful
// one.
MUST_USE bool image_check_output_name(const char *path, Notes *notes, Error *err);
