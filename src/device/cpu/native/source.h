// Writes a decoded kernel as C that runs warps in vectors, in the interpreter's order of lanes.
// The text has nothing of the user's but numbers.
#pragma once

#include "device/cpu/code.h"

#define NATIVE_ENTRY "run_warps"
#define NATIVE_NEEDS "needs"

typedef struct {
    uint32_t sides[3];
    unsigned row; // how many lanes at a time differ only in x: a power of two, or 0 if too few
} BlockShape;

// Gives why the kernel is left to the interpreter, or NULL. It serves any grid of such blocks.
const char *source_write(Arena *arena, const Code *code, unsigned lanes, BlockShape shape,
                         const char **source);
