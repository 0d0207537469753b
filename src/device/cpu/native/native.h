// Kernels as machine code for this processor. A kernel starts in the interpreter. Once it has run
// for long enough, the system's C compiler builds it in the background, and later blocks use that.
#pragma once

#include "device/cpu/warp.h"

// tiers.c
// Makes the kernel's record, if the launch may use compiled code. It fails only if PTXRUN_CPU is
// wrong, or demands what cannot be had.
MUST_USE bool native_launch_begin(Module *module, Grid *grid, Error *err);
// Call it now and then, on any of the launch's threads.
void native_look(Grid *grid, double now);
void native_launch_end(Grid *grid);
void native_free(Native *native);

// run.c
// Whether the block that is starting runs compiled. If so, its warps are ready.
bool native_block_start(Worker *worker);
// Runs it for as long as it needs no scheduler. BLOCK_WAITS leaves the rest to the ordinary turns.
BlockState native_block_run(Worker *worker);
// As warp_run, for a warp that `is_compiled`. It ends that if it hands the warp to the interpreter.
bool native_warp_run(Warp *warp);
// Brings memory up to date with what the worker has done.
void native_worker_end(Worker *worker);
// So many blocks fill a warp once compiled code has joined them; else 1.
uint32_t native_blocks_joined(const Grid *grid);
// Whether compiled code is there, and none of its blocks can wait for another.
bool native_never_waits(const Grid *grid);
