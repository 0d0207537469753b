// A kernel's compiled code, and what a worker needs to run it. Not for use outside this folder.
#pragma once

#include "device/cpu/native/prelude/frame.h"
#include "device/cpu/warp.h"

struct Compilation {
    WarpEnd (*run_warps)(Frame *);
    Needs needs;
};

struct Runtime {
    Frame frame; // comes first, since compiled code hands it back
    const Compilation *compilation;
    Worker *worker;
    WarpFrame warps[MAX_WARPS];
    bool is_fresh; // the interpreter has not had any warp since they were started
};

// services.c
// Fills in the frame's functions.
void services_offer(Frame *frame);
// Copies the kernel's frame of each of those lanes to the interpreter's stacks, or back.
void stack_exchange(const Warp *warp, uint32_t *words, Mask mask, bool goes_back);
