// The table of the file formats that are read and written.
#pragma once

#include "image/codec/codec.h"

// So many bytes are enough to recognise any of them.
enum { FILE_FORMAT_MAGIC_SIZE = 8 };

typedef enum {
    FILE_PNG, // the default: it writes a file whose name chooses none
    FILE_NPY,
    FILE_JPEG,
    FILE_TIFF,
    FILE_PPM,
    FILE_PGM,
    FILE_PBM,
    FILE_PAM,
    FILE_PFM,
    FILE_PNM,
    FILE_RAW,
    FILE_FORMAT_COUNT,
} FileFormatId;

extern const FileFormat file_formats[FILE_FORMAT_COUNT];

// These give NULL for none.
const FileFormat *file_format_of_contents(Bytes start);
const FileFormat *file_format_of_path(const char *path);
// By one of its endings, without the dot.
const FileFormat *file_format_of_word(const char *word);

// The one that reads the source. PNG says what is wrong with a file that none recognises.
const FileFormat *file_format_to_read(Bytes start, const ImageSource *source);
// The usual endings, as "png, npy, jpg".
const char *file_format_words(Arena *arena);

static inline bool file_format_is(const FileFormat *format, FileFormatId id) {
    return format == &file_formats[id];
}

static inline bool file_format_is_netpbm(const FileFormat *format) {
    return format >= &file_formats[FILE_PPM] && format <= &file_formats[FILE_PNM];
}
