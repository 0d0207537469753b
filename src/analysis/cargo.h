// The arithmetic that only turns what a kernel reads into what it writes.
#pragma once

#include "ptx/ptx.h"

// A flag for each instruction, set on that arithmetic. NULL if what is read may also decide where a
// thread goes, or if there is no memory.
const bool *cargo_find(Arena *arena, const PtxFunction *kernel);
