// What the code of every file format is given, and what it must offer.
#pragma once

#include "base/notes.h"
#include "image/stored.h"

typedef enum { RAW_PACKED, RAW_NV12, RAW_YUV420P } RawPlanes;

// Frames with no header. All zeroes is none.
typedef struct {
    Extent extent;
    Format format; // of a plane's samples, if there are planes
    bool is_bgr;
    RawPlanes planes;
} RawLayout;

typedef struct {
    const char *name; // for messages
    size_t pixel_limit;
    Notes *notes;
    bool in_planes; // of an NPY
    RawLayout raw;  // if it is set, the file is such frames, whatever it starts with
} ImageSource;

typedef enum {
    PNG_KEEP_COLOUR_SPACE, // a new picture: only the colour-space chunks follow the origin
    PNG_KEEP_ALL,          // a copy: the stored type where it holds the pixels, and every chunk
    PNG_KEEP_FRAMES,       // that, and the animation; the pixels must be those that were read
} PngKeep;

enum { PNG_DEFAULT_LEVEL = 1, JPEG_DEFAULT_QUALITY = 90 };

typedef struct FileFormat FileFormat;

// Each format reads the members that concern it.
typedef struct {
    const FileFormat *format;
    PngKeep keep;
    unsigned level, quality;
    bool in_planes;
    RawLayout raw; // with no format, raw frames keep their own
} Encoding;

// How far the search for an image's end has come. It starts as zeroes.
typedef struct {
    size_t at, count;
} Scan;

typedef enum {
    HOLDS_PICTURES, // unsigned samples of 8 or 16 bits
    HOLDS_BOTH,     // those as pictures, and any others as numbers
    HOLDS_NUMBERS,
} Holds;

// How one file takes several pictures.
typedef enum { MANY_NONE, MANY_IN_TURN, MANY_AS_FRAMES, MANY_AS_SLICES } Many;

// Errors do not name the file.
struct FileFormat {
    const char *name;
    const char *endings[2]; // the usual one first
    Holds holds;
    Many many;
    bool is_lossy, has_orientation;
    bool is_unmistakable; // no other bytes look like its start by chance
    bool (*recognise)(Bytes start);
    // Checks the header alone, and gives the most bytes that the pixels may take.
    bool (*measure)(Bytes start, const ImageSource *source, size_t *size, Error *err);
    // Whether the first image ends within `start`, which it then does at scan->at. If not, it goes
    // on from there when it is given more. NULL if an image takes all that follows.
    bool (*find_end)(Bytes start, const ImageSource *source, Scan *scan);
    bool (*decode)(Arena *arena, Bytes file, const ImageSource *source, Image *image, Error *err);
    // The nearest format that it holds; NULL if it holds all that `holds` says.
    Format (*fit)(Format own, const Encoding *encoding);
    // Appends to `file`.
    bool (*encode)(const Image *image, Encoding encoding, Text *file, Error *err);
};

#define REMEDY_DAMAGED REMEDY "the file is damaged: export or fetch it again"
