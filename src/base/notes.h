// What a run has to tell the user short of an error, gathered for src/cli to print.
#pragma once

#include "base/arena.h"

typedef enum {
    NOTE_WARNING,
    NOTE_NOTICE,   // a choice made for the user; -q hides it
    NOTE_COMPILER, // the compiler's own words, shown as they are
    NOTE_VERBOSE,  // shown under -v
} NoteLevel;

typedef struct {
    NoteLevel level;
    const char *text;
} Note;

typedef struct {
    Arena *arena;
    VEC(Note) list;
} Notes;

// Adds a note, unless the same one is there already. `notes` may be NULL.
PRINTF_LIKE(3) void notes_add(Notes *notes, NoteLevel level, const char *format, ...);
