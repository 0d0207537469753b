// C++ names as the source spells them.
#pragma once

#include "image/format.h"

typedef struct {
    const char *name; // ns::blur<float>
    const char *full; // ns::blur<float>(float*, int)
} SourceName;

// A symbol that is not mangled, cannot be read or expands to over 16 KiB is its own name.
SourceName demangle(Arena *arena, const char *symbol);
SourceName source_name_split(Arena *arena, const char *full);
// Whether `wanted` names it, with or without its namespaces, template arguments and parameters.
bool source_name_matches(Arena *arena, SourceName name, const char *wanted, bool exactly);

// The first template argument of a function such as tex2D<uchar4> or surf2Dwrite<float>, and
// whether it takes a reference that reads as normalised floats. False for any other function.
bool demangle_texel(const char *symbol, Format *texel, bool *normalised_read);

// If not, an intricate name is tried in a child process first. libcuda has a definition of its own.
bool demangle_trusts_names(void);
