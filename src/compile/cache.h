// Compiled kernels and programs, kept between runs. Nothing here can fail a run: an entry that
// cannot be read is compiled again, and one that cannot be written is not kept.
#pragma once

#include "base/digest.h"
#include "base/notes.h"
#include "base/text.h"

// A library that the CPU device's compiler has left, to be stored as a program.
#define CACHE_BUILT ".built"

typedef struct {
    const char *ptx;       // with its facts
    const char *log;       // the compiler's warnings
    const char *remarks;   // ptxrun's own, a line each
    const char *compiler;  // its description
    const char *instances; // the symbols of the template kernels asked for, with spaces between
    Bytes cubin;
} Compiled;

typedef struct {
    size_t entries, bytes;
} CacheUsage;

// PTXRUN_CACHE_DIR, else ptxrun in XDG_CACHE_HOME or ~/.cache. NULL if there is no home.
const char *cache_folder(Arena *arena);
// Whether the folder is this user's. Another's is neither read nor written.
bool cache_is_own(const char *folder);
// Whether only this user can have written the file. Any other would be code of another's choosing.
bool cache_is_private(int descriptor);
// Reads such a file of the cache, which then counts as just used.
MUST_USE bool cache_read(const char *name, Text *file);
MUST_USE bool cache_load(Arena *arena, DigestHex key, Compiled *compiled);
// Also drops the least recently used entries beyond LIMIT_CACHE.
void cache_store(Arena *arena, DigestHex key, const Compiled *compiled, Notes *notes);

typedef struct {
    const char *path;          // of the executable, in the cache
    const char *log, *remarks; // as above
    const char *stamps;        // of the files that it was built from, and that its key leaves out
} CachedProgram;

MUST_USE bool cache_load_program(Arena *arena, DigestHex key, CachedProgram *program);
// Sets the path, if the executable is kept and can be run from there.
MUST_USE bool cache_store_program(Arena *arena, DigestHex key, Bytes executable,
                                  CachedProgram *program, Notes *notes);
CacheUsage cache_usage(Arena *arena);
