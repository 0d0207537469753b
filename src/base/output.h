// Files that appear whole or not at all. "-" is standard output.
//
// Stage every output of a run, commit them, and then keep or discard them all. No existing file
// changes before the commit, and a discard puts it back.
// A link is followed; a FIFO, a device or /dev/fd/N is written through at the commit.
#pragma once

#include "base/text.h"

#define OUTPUT_TEMPORARY_PATTERN ".ptxrun-*.tmp"

typedef struct {
    const char *path;               // as the user gave it
    const char *target;             // with links followed; NULL if it is written through
    const char *temporary, *backup; // names beside the target, for the new file and the old
    Bytes contents;                 // if it is written through, they must live until the commit
    int descriptor;
    bool in_pieces, is_open, is_named, has_backup, is_placed;
    size_t temporary_slot, undo_slot;
} Output;

// The name that writing to `path` would replace or make.
const char *output_target(Arena *arena, const char *path);
// Finds out early, before long work, whether `path` could be written.
MUST_USE bool output_check(Arena *arena, const char *path, Error *err);
// The same for standard output, as far as can be told without writing to it.
MUST_USE bool output_check_stream(Error *err);

MUST_USE bool output_stage(Arena *arena, const char *path, Bytes contents, Output *output,
                           Error *err);
// The same in pieces, for what is too long to hold. What is written through goes out at once, and
// has no target. A piece at an `offset` other than -1 replaces earlier bytes of a file.
MUST_USE bool output_begin(Arena *arena, const char *path, Output *output, Error *err);
MUST_USE bool output_put(Output *output, Bytes piece, int64_t offset, Error *err);
MUST_USE bool output_end(Output *output, Error *err);
MUST_USE bool output_commit(Output *output, Error *err);
// From now on output_undo_all leaves a committed file alone, though it can still be discarded.
void output_outlast_signals(Output *output);
void output_keep(Output *output);
void output_discard(Output *output);
// Discards every output, for a signal handler in a process that is about to end.
void output_undo_all(void);

// Stages, commits and keeps one file.
MUST_USE bool output_write(Arena *arena, const char *path, Bytes contents, Error *err);
// The same for a file that only its owner can ever read. It replaces whatever has the name, a link
// or a FIFO too. It is refused once memory has run out, since the contents may be incomplete.
MUST_USE bool output_write_private(Arena *arena, const char *path, Bytes contents, bool can_run,
                                   Error *err);

// A log is the exception: it is emptied at once, and grows in place.
MUST_USE bool output_open_log(Arena *arena, const char *path, int *descriptor, Error *err);
MUST_USE bool output_append(const char *path, int descriptor, Bytes contents, Error *err);
