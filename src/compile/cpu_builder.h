// The system's C compiler, which builds the CPU device's generated sources into the cache. It runs
// detached, so a command never waits for it, and the next one finds what it has made.
#pragma once

#include "base/digest.h"
#include "base/text.h"

typedef enum {
    CPU_AUTO,
    CPU_INTERPRET,
    CPU_COMPILE, // every launch waits for its code
} CpuMode;

typedef struct {
    const char *compiler; // its path
    const char *folder;   // the cache's
    const char *vectors;  // "AVX2"
    const char *flags;    // for those, with spaces between
    unsigned lanes;
} Builder;

// From PTXRUN_CPU.
MUST_USE bool cpu_mode_get(CpuMode *mode, Error *err);
// Fails with what is missing. It starts nothing.
MUST_USE bool builder_find(Arena *arena, Builder *builder, Error *err);
// Adds ptxrun's own code, the compiler and the processor's instructions to the kernel's digest.
DigestHex builder_key(const Builder *builder, Digest digest);
// Sets `*library` to the path of what has been built, or to NULL. Fails if building it has.
MUST_USE bool builder_collect(Arena *arena, const Builder *builder, DigestHex key,
                              const char **library, Error *err);
// Starts the compiler, unless it is at work on this already, or on too many others. In a program,
// it takes care not to be seen as a child.
MUST_USE bool builder_start(Arena *arena, const Builder *builder, DigestHex key, const char *source,
                            bool is_in_program, Error *err);
