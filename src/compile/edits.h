// Changed copies of gathered sources.
#pragma once

#include "compile/sources.h"

typedef struct {
    size_t file, start, end;
    const char *text; // or NULL, for spaces that keep the lines and columns
} Edit;

// In any order. They must not overlap.
typedef VEC(Edit) Edits;

// An #include that an edit covers is no longer one of its file's includes.
Sources sources_edited(Arena *arena, const Sources *sources, Edits *edits);
