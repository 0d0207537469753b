// The translation unit as NVRTC gets it: every file in memory, under its own name and line numbers.
#pragma once

#include "compile/nvrtc.h"
#include "compile/sources.h"

// Fills in the job's name, source and headers.
void unit_assemble(Arena *arena, const Sources *sources, const Strings *defines, NvrtcJob *job);
// "NAME=VALUE" as a #define.
const char *define_as_directive(Arena *arena, const char *define);
// Such a -D goes to NVRTC, for its built-in header to see. The others are defined after that
// header, which -DT=float would break.
bool define_is_for_compiler(const char *define);
