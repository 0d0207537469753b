#include "fuzz.h"

#include "base/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const FuzzTarget *fuzz_find(const char *name) {
    static const FuzzTarget *const targets[] = {
        &png_target,    &inflate_target,    &npy_target,       &ptx_target,     &binary_target,
        &source_target, &expression_target, &arguments_target, &capture_target, &netpbm_target,
        &jpeg_target,   &tiff_target,       &stream_target};
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (string_is(targets[i]->name, name))
            return targets[i];
    return NULL;
}

void fuzz_fail(const char *file, int line, const char *promise) {
    fprintf(stderr, "%s:%d: broken promise: %s\n", file, line, promise);
    abort();
}

bool fuzz_outcome(bool ok, Error *err) {
    PROMISE(ok == (err->status == STATUS_OK));
    PROMISE(ok || *err->message);
    error_clear(err);
    return ok;
}

bool fuzz_run(const FuzzTarget *target, Bytes input) {
    Arena arena = {0};
    Error err = {0};
    bool ok = fuzz_outcome(target->run(&arena, input, &err), &err);
    arena_free(&arena);
    return ok;
}

const char *fuzz_string(Arena *arena, Bytes input) {
    const char *text = input.size ? (const char *)input.data : "";
    return arena_strndup(arena, text, strnlen(text, input.size));
}

void fuzz_read_files(Arena *arena, const char *pattern, Samples *samples) {
    Strings paths = folder_glob(arena, ".", pattern);
    VEC_EACH (path, &paths) {
        Text file = {.arena = arena};
        Error err = {0};
        PROMISE(file_read(*path, LIMIT_SOURCE, &file, &err));
        VEC_ADD(arena, samples, text_bytes(&file));
    }
}

Samples fuzz_seeds(Arena *arena, const FuzzTarget *target) {
    Samples seeds = {0};
    Strings patterns =
        target->seed_patterns ? string_split(arena, target->seed_patterns, ' ') : (Strings){0};
    VEC_EACH (pattern, &patterns)
        fuzz_read_files(arena, *pattern, &seeds);
    fuzz_read_files(arena, arena_printf(arena, "tests/fuzz/seeds/%s/*", target->name), &seeds);
    if (target->make_seeds)
        target->make_seeds(arena, &seeds);
    return seeds;
}
