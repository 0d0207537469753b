// A kernel's compiled code, and what a worker needs to run it. Not for use outside this folder.
#pragma once

#include "device/cpu/native/prelude/frame.h"
#include "device/cpu/warp.h"

struct Compilation {
    WarpEnd (*run_warps)(Frame *);
    Needs needs;
};

// Where the words of one of the frame's tallies belong.
typedef struct {
    uint8_t *bytes;
    size_t size; // if it is one word, all the tally's belong there
    const Op *op;
} Tally;

struct Runtime {
    Frame frame; // comes first, since compiled code hands it back
    const Compilation *compilation;
    Worker *worker;
    WarpFrame warps[MAX_WARPS];
    Tally tallies[MAX_TALLIES];
    unsigned open_tallies; // a bit for each
    bool is_fresh;         // the interpreter has not had any warp since they were started
    bool has_faulted;      // in joined blocks
};

// tallies.c
// Gives the tally private words in place of those of `site`, unless something else can reach them.
void tally_open(Runtime *runtime, uint32_t index, const Op *op, Site site);
// Adds to memory, and closes for good, those that stand for any of these bytes.
void tallies_close_over(Runtime *runtime, const uint8_t *bytes, size_t size);
void tallies_close(Runtime *runtime);

// services.c
// Fills in the frame's functions.
void services_offer(Frame *frame);
// Copies the kernel's frame of each of those lanes to the interpreter's stacks, or back.
void stack_exchange(const Warp *warp, uint32_t *words, Mask mask, bool goes_back);
