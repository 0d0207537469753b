// NVRTC, opened at run time. It crashes on some sources, so it runs in processes of its own: two,
// for the two builds of a source. One thread at a time may use each.
#pragma once

#include "compile/toolkit.h"

typedef struct NvrtcCalls NvrtcCalls;

typedef struct {
    const Toolkit *toolkit;
    const NvrtcCalls *calls; // only where it is loaded
    const char *description; // "NVRTC 13.0 at /path"
    int major, minor;
    int architectures[64]; // rising
    size_t architecture_count;
} Nvrtc;

typedef struct {
    const char *path; // for messages
    const char *name, *source;
    Strings header_names, header_texts;
    Strings options;
    Strings instances; // template kernels to instantiate
    bool want_cubin;
    bool is_second; // for the second process
} NvrtcJob;

typedef struct {
    bool compiled;
    bool bad_option;
    const char *log, *ptx;
    const char *instance_symbols; // with spaces between
    Bytes cubin;
} NvrtcOutput;

// `toolkit` must stay in place.
MUST_USE bool nvrtc_open(Arena *arena, const Toolkit *toolkit, Nvrtc *nvrtc, Error *err);
// A source that does not compile is no failure here: see `output->compiled`. A crash is one,
// and the next job gets a new process.
MUST_USE bool nvrtc_compile(Arena *arena, const Nvrtc *nvrtc, const NvrtcJob *job,
                            NvrtcOutput *output, Error *err);
// Ends the processes, unless nvrtc_keep_open was called.
void nvrtc_close(void);
// For those who compile again and again: a first compilation takes twice as long.
void nvrtc_keep_open(void);
// "sm_75, sm_80, ..."
const char *nvrtc_architecture_list(Arena *arena, const Nvrtc *nvrtc);
