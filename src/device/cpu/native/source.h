// Writes a decoded kernel as C that runs warps in vectors, in the interpreter's order of lanes.
// The text has nothing of the user's but numbers.
#pragma once

#include "device/cpu/warp.h"

#define NATIVE_ENTRY "run_warps"
#define NATIVE_NEEDS "needs"

typedef struct {
    uint32_t sides[3];
    bool joins; // blocks that follow each other along x may run as one
} BlockShape;

// Whether the launch would gain by that, and none of its buffers is both read and written.
bool grid_may_join(const Grid *grid);

// Gives why the kernel is left to the interpreter, or NULL. It serves any grid of such blocks.
const char *source_write(Arena *arena, const Code *code, unsigned lanes, BlockShape shape,
                         const char **source);
