// A kernel file, ready to be inspected or loaded on a device.
#pragma once

#include "ptx/demangle.h"
#include "ptx/facts.h"
#include "ptx/ptx.h"

typedef struct {
    const char *name;       // the file as the user gave it, or a built-in's name
    const char *ptx;        // NULL for a binary with no readable PTX
    Bytes binary;           // machine code, if there is any
    PtxModule module;       // with no PTX, only an outline
    Facts facts;            // empty unless ptxrun compiled it
    PtxVariables variables; // those of the module that a user may bind
    const char **defaults;  // by function id: from the PTX's own `// ptxrun:` comments, or NULL
    const char *compiler;   // "NVRTC 13.0 at /path", if ptxrun compiled it just now or cached it
    Strings instances, instance_symbols; // the template kernels that were asked for, as spelt then
    Strings templates;                   // the source's kernel templates, as in "blur<class T>"
    Strings headers;        // each path at which one was sought, even if it then fails to compile
    const char *main_place; // "blur.cu:40" if the source has a `main`, likewise; else NULL
    bool avoids_cache;      // nothing that is made from it is to be kept
} Program;

typedef struct {
    const PtxFunction *function;
    SourceName name;
    const char *label; // the shortest of its names that tells it from the others
} Kernel;

typedef VEC(Kernel) Kernels;

// Fills in the module, the facts, the variables and the defaults from the PTX or the binary.
MUST_USE bool program_parse(Arena *arena, Program *program, Error *err);

Kernels program_kernels(Arena *arena, const Program *program);
// `wanted` may be NULL if there is one kernel. A failure lists the names that there are.
MUST_USE bool program_find_kernel(Arena *arena, const Program *program, const char *wanted,
                                  Kernel *kernel, Error *err);
