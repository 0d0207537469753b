// Kernels that run one after another, each stage's outputs being the next one's inputs. Once it is
// compiled it never changes, so threads may share it.
#pragma once

#include "compile/compile.h"
#include "device/observations.h"
#include "plan/plan.h"

// As typed, or NULL. They are those of the loop's last stage.
typedef struct {
    const char *repeat, *flag, *every, *from;
} LoopOptions;

typedef struct Stage {
    KernelSpec spec;
    CompilerFlags flags;
    LaunchOptions options;
    LoopOptions loop;
    bool is_rival; // for `bench`: it starts another chain
    Program own_program;
    struct Stage *owner; // the first stage with the same file and flags, whose program it uses
    Signature signature;
    // If its kernel is a capture:
    const char *swap; // "[NAME=]KERNEL" to launch in its place, or NULL
    const Capture *capture;
    const Signature *captured;
} Stage;

// Whether its code is a capture's own, and so may name anyone's files.
static inline bool stage_is_captured(const Stage *stage) {
    return stage->capture && !stage->swap;
}

// Its kernel and options, in lists of its own, and not compiled.
Stage stage_copy(Arena *arena, const Stage *stage);

typedef struct {
    VEC(Stage) stages;
    double timeout;
    bool no_cache, check, traces;
    bool times_loops; // the timeout holds for any loop as a whole too
    Observing observing;
    uint32_t traced_pixel[2];
    NvrtcServers *servers; // to keep running, or NULL
} Chain;

// Whether it has its outputs written every so many passes.
bool chain_has_frames(const Chain *chain);
// The setting for which it must run on the CPU device, or NULL.
const char *chain_needs_cpu(const Chain *chain);

// Compiles a kernel that is to stand in for the one called `name`, as the stage's own. Of several
// in its file, the one of that name is meant.
MUST_USE bool stage_compile_swap(Arena *arena, Stage *stage, KernelSpec spec, const char *name,
                                 Target target, Notes *notes, Error *err);
// Compiles for the device, or for DEFAULT_ARCHITECTURE if that is NULL.
MUST_USE bool chain_compile(Arena *arena, Chain *chain, const Device *device, Notes *notes,
                            Error *err);
