// Files that appear whole or not at all. "-" is standard output.
//
// Stage every output of a run, then commit them: until then no existing file has changed.
// A link is followed; a FIFO, a device or /dev/fd/N is written through at the commit.
#pragma once

#include "base/text.h"

#define OUTPUT_TEMPORARY_PATTERN ".ptxrun-*.tmp"

typedef struct {
    const char *path;      // as the user gave it
    const char *target;    // with links followed
    const char *temporary; // a name beside the target
    Bytes contents;        // must live until the commit
    int descriptor;
    bool staged, named;
    size_t slot; // among the temporary names in use, plus 1
} Output;

// Finds out early, before long work, whether `path` could be written.
MUST_USE bool output_check(Arena *arena, const char *path, Error *err);
MUST_USE bool output_stage(Arena *arena, const char *path, Bytes contents, Output *output,
                           Error *err);
MUST_USE bool output_commit(Output *output, Error *err);
// Drops whatever was staged and not committed.
void output_discard(Output *output);

// For a signal handler, in a process that is about to end.
void output_remove_temporaries(void);

// Stages and commits one file.
MUST_USE bool output_write(Arena *arena, const char *path, Bytes contents, Error *err);
// The same for a file that only its owner can ever read. It replaces whatever has the name, a link
// or a FIFO too.
MUST_USE bool output_write_private(Arena *arena, const char *path, Bytes contents, Error *err);
