// A source file and everything that it may include, read once. NVRTC is handed these very bytes, so
// the cache key cannot disagree with what was compiled.
#pragma once

#include "base/digest.h"
#include "base/map.h"
#include "base/text.h"

typedef enum {
    SOURCE_USER,
    SOURCE_EMBEDDED, // the prelude and the stand-in headers
    SOURCE_TOOLKIT,  // NVRTC reads these itself; they are here for the cache key
} SourceKind;

typedef struct {
    size_t start, end; // of the directive
    uint32_t line;
    const char *name;
    bool found;
    size_t file; // if found
} Include;

typedef struct {
    SourceKind kind;
    const char *path, *text;
    VEC(Include) includes; // whatever conditions surround them
} SourceFile;

typedef struct {
    VEC(SourceFile) files; // the first is the main one
    Strings user_folders, toolkit_folders;
    Map by_real_path;
    size_t size;          // of the user's files together
    bool uses_references; // texture<...> or surface<...>
    bool uses_retired;    // it calls an intrinsic that CUDA has dropped
    bool uses_libcudacxx; // some header may bring in <cuda/std/cstdint>
    bool is_edited;       // the rest is no longer what was gathered
    const char *implied;  // declarations to put first, or NULL
    bool incomplete;      // some include is computed, so there may be more files than these
} Sources;

// The folders must be set already.
MUST_USE bool sources_gather(Arena *arena, const char *path, const char *text, Sources *sources,
                             Error *err);
void sources_digest(const Sources *sources, Digest *digest);
// The user's headers, and where each one that was not found would be looked for first.
Strings sources_headers(Arena *arena, const Sources *sources);
// The #include that starts at that offset, or NULL.
const Include *source_include_at(const SourceFile *file, size_t start);
// The text of the user's file at `path`, or NULL.
const char *sources_text(const Sources *sources, const char *path);
