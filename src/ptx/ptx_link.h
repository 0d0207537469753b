// Joins PTX modules that were compiled apart, as cuLinkComplete does for machine code.
#pragma once

#include "base/text.h"

typedef struct {
    const char *name; // for messages
    const char *text;
} PtxUnit;

// Gives one module, with each unit's facts and source lines. A name that two units keep to
// themselves stays with the first, and the later ones' get "$N" for unit N, from 0. A symbol that
// is used and that none defines, that two define, or that they give different types, is
// STATUS_COMPILE. Of a debugger's sections, only the names of inlined functions are kept.
MUST_USE bool ptx_link(Arena *arena, const PtxUnit *units, size_t count, const char **ptx,
                       Error *err);

// The error for a file's name and a symbol's.
#define PTX_UNDEFINED \
    "%s: '%s' is used in device code, and no file defines it" REMEDY \
    "add the file that does, and see that it is not static there"
