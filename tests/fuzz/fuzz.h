// The fuzz targets. Each takes any bytes, and aborts if a promise is broken; the sanitizers see to
// the rest. None opens a file that its input names.
#pragma once

#include "base/text.h"

typedef VEC(Bytes) Samples;

typedef struct {
    const char *name;
    // True if the input was accepted. A refusal must leave its reason in `err`.
    bool (*run)(Arena *arena, Bytes input, Error *err);
    const char *seed_patterns; // the repository's files that are seeds, with spaces between
    void (*make_seeds)(Arena *arena, Samples *seeds); // or NULL
} FuzzTarget;

extern const FuzzTarget png_target, inflate_target, npy_target, netpbm_target, jpeg_target,
    tiff_target, stream_target, ptx_target, binary_target, source_target, expression_target,
    arguments_target, capture_target;

// NULL if there is none of that name.
const FuzzTarget *fuzz_find(const char *name);
bool fuzz_run(const FuzzTarget *target, Bytes input);

// These read from the working folder, which must be the repository's root.
Samples fuzz_seeds(Arena *arena, const FuzzTarget *target);
void fuzz_read_files(Arena *arena, const char *pattern, Samples *samples);

// The input with one number, word, line or byte changed.
Bytes fuzz_mutate(Arena *arena, Bytes input, uint64_t *seed);

// The input up to its first NUL, in a block that ends there.
const char *fuzz_string(Arena *arena, Bytes input);
// Holds a result to the rule that a failure, and only a failure, has a message. Clears the error.
bool fuzz_outcome(bool ok, Error *err);

_Noreturn void fuzz_fail(const char *file, int line, const char *promise);
#define PROMISE(condition) ((condition) ? (void)0 : fuzz_fail(__FILE__, __LINE__, #condition))
