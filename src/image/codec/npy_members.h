// The type of a NumPy array of structs, such as [('x', '<f4'), ('', '|V4'), ('v', '<f8', (3,))].
#pragma once

#include "base/error.h"
#include "image/format.h"

enum { NPY_LARGEST_STRUCT = 1 << 16 };

typedef struct {
    size_t length;      // of the list's text
    size_t size, count; // the bytes of a struct, and the numbers in it
    SampleType type;    // of the first
    bool are_alike;     // all have that type and byte order, and nothing lies between them
    bool is_big_endian; // any is
} NpyMembers;

MUST_USE bool npy_members_parse(const char *text, NpyMembers *members, Error *err);
