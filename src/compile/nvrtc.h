// NVRTC, opened at run time.
#pragma once

#include "compile/toolkit.h"

typedef struct NvrtcCalls NvrtcCalls;

typedef struct {
    const NvrtcCalls *calls;
    const char *description; // "NVRTC 13.0 at /path"
    int major, minor;
    int architectures[64]; // rising
    size_t architecture_count;
} Nvrtc;

typedef struct {
    const char *name, *source;
    Strings header_names, header_texts;
    Strings options;
    Strings instances; // template kernels to instantiate
    bool want_cubin;
} NvrtcJob;

typedef struct {
    bool compiled;
    bool bad_option;
    const char *log, *ptx;
    const char *instance_symbols; // with spaces between
    Bytes cubin;
} NvrtcOutput;

// The library stays loaded until the process ends.
MUST_USE bool nvrtc_open(Arena *arena, const Toolkit *toolkit, Nvrtc *nvrtc, Error *err);
// A source that does not compile is no failure here: see `output->compiled`.
MUST_USE bool nvrtc_compile(Arena *arena, const Nvrtc *nvrtc, const NvrtcJob *job,
                            NvrtcOutput *output, Error *err);
// "sm_75, sm_80, ..."
const char *nvrtc_architecture_list(Arena *arena, const Nvrtc *nvrtc);
