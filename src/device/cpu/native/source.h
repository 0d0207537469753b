// Writes a decoded kernel as C that runs warps in vectors, in the interpreter's order of lanes.
// The text has nothing of the user's but numbers.
#pragma once

#include "device/cpu/code.h"

#define NATIVE_ENTRY "run_warps"
#define NATIVE_NEEDS "needs"

// Gives why the kernel is left to the interpreter, or NULL. It serves any launch whose warps
// are made of rows of `row` threads that differ only in x.
const char *source_write(Arena *arena, const Code *code, unsigned lanes, unsigned row,
                         const char **source);
