// Writes a decoded kernel as C that runs one warp in vectors, in the interpreter's order of lanes.
// The text has nothing of the user's but numbers.
#pragma once

#include "device/cpu/code.h"

#define NATIVE_ENTRY "run_warp"

typedef struct {
    const char *text;
    unsigned lanes; // in a vector
    uint32_t sites, pictures;
    size_t saved_size; // what a warp keeps at a barrier
    bool polls;        // it may wait for another block
} Source;

// Gives why the kernel is left to the interpreter, or NULL.
const char *source_write(Arena *arena, const Code *code, unsigned lanes, Source *source);
