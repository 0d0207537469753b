// The translation unit as NVRTC gets it: every file in memory, under its own name and line numbers.
#pragma once

#include "compile/nvrtc.h"
#include "compile/sources.h"

// Fills in the job's name, source and headers.
void unit_assemble(Arena *arena, const Sources *sources, NvrtcJob *job);
