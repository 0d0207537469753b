// The libraries of JPEG and TIFF. They are opened when such a file comes, since loading libtiff and
// all that it needs would slow the start of every other run.
#pragma once

#include "base/error.h"

typedef enum { LIBRARY_JPEG, LIBRARY_TIFF, LIBRARY_COUNT } CodecLibrary;

typedef struct {
    const char *name;
    size_t offset; // of its pointer, in the caller's table
} LibraryFunction;

// Fills in a table of pointers. The library stays loaded, so a further call is quick.
MUST_USE bool codec_library_open(CodecLibrary library, const LibraryFunction *functions,
                                 size_t count, void *table, Error *err);
// The file that is loaded for it, or NULL with the error.
const char *codec_library_path(CodecLibrary library, Error *err);
// Always false. For a build without its headers.
bool codec_library_fail_unbuilt(CodecLibrary library, Error *err);

// For a list of functions X(name): the members of a table, and its LibraryFunctions.
#define LIBRARY_POINTER(name) __typeof__(name) *(name);
#define LIBRARY_FUNCTION(name) {#name, offsetof(Library, name)},
