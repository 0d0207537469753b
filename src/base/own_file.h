// Where ptxrun's code was loaded from, and so where the files that go with it are.
#pragma once

#include "base/arena.h"

#define OWN_PROGRAM "/proc/self/exe"

// The shared object that this code is in, or else OWN_PROGRAM.
const char *own_file(void);
// Its folder, absolute and free of links.
const char *own_folder(Arena *arena);
