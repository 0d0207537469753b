// A TIFF in memory, opened with libtiff.
#pragma once

#include "image/codec/libraries.h"
#include "image/codec/tiff.h"

#ifdef HAVE_TIFF

#include <tiffio.h>

// clang-format off
#define TIFF_FUNCTIONS(X) \
    X(TIFFSetErrorHandler) X(TIFFSetErrorHandlerExt) X(TIFFSetWarningHandler) \
    X(TIFFSetWarningHandlerExt) X(TIFFClientOpen) X(TIFFClose) X(TIFFGetField) \
    X(TIFFGetFieldDefaulted) X(TIFFSetField) X(TIFFReadDirectory) X(TIFFLastDirectory) \
    X(TIFFSetDirectory) X(TIFFWriteDirectory) X(TIFFIsTiled) X(TIFFComputeTile) \
    X(TIFFComputeStrip) X(TIFFReadEncodedTile) X(TIFFReadEncodedStrip) X(TIFFWriteEncodedStrip) \
    X(TIFFFindCODEC) X(TIFFGetStrileOffset) X(TIFFGetStrileByteCount)
// clang-format on

typedef struct {
    TIFF_FUNCTIONS(LIBRARY_POINTER)
} TiffLibrary;

// Set `input` or `output`, and leave the rest zero. It must stay in place.
typedef struct {
    Bytes input;
    Text *output; // the file is what is appended to it

    TiffLibrary lib;
    TIFF *tiff;
    size_t start, position, furthest; // the last is the end of what has been read
    bool is_decoding;                 // then a warning means that pixels were made up
    bool was_cut_short;               // libtiff has read past the end
    char problem[256];                // libtiff's first error
} TiffFile;

// The mode is as for TIFFOpen.
MUST_USE bool tiff_open(TiffFile *file, const char *mode, Error *err);
// Always false. It tells of what libtiff has met.
bool tiff_fail(const TiffFile *file, Error *err);
void tiff_close(TiffFile *file);

#endif
