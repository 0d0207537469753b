// Runs single threads of a launch with no buffers behind them, to see where they read and write.
#pragma once

#include "device/device.h"

typedef struct DryRun DryRun;

typedef enum { DRY_LOAD, DRY_STORE, DRY_FETCH, DRY_PRINT } DryKind;

typedef struct {
    DryKind kind;
    size_t slot;  // its place in the signature
    size_t size;  // in bytes
    int64_t x;    // bytes into a buffer, or along a surface's row
    int64_t y;    // a surface's row
    double at[3]; // a fetch's coordinates, as the kernel gave them; on a cubemap, from 0 to 1
                  // across its face
    const PtxInstruction *source;
} DryAccess;

// `data` has 32 zeroed bytes, and takes what is read: for a fetch, four words.
typedef void DryHandler(void *context, const DryAccess *access, uint8_t *data);

// NULL if the CPU device cannot run the kernel. The launch's parameters are copied.
DryRun *dry_run_open(Budget *budget, const Launch *launch, DryHandler *handler, void *context);
void dry_run_close(DryRun **run);

// Gives a pointer, texture or surface a made-up address or handle.
void dry_run_bind(DryRun *run, size_t slot, Extent extent);
// Sets the start of a variable.
void dry_run_fill(DryRun *run, const Slot *slot, Bytes contents);

// False if the threads go the same way whatever the handler gives them.
bool dry_run_heeds_data(const DryRun *run);
// The last jump forward that the last thread took, or NULL.
const PtxInstruction *dry_run_last_jump(const DryRun *run);

// `place` is the thread's index in the whole launch. It runs alone, and passes every barrier. False
// if it faults, or uses up the budget, which counts the instructions of its loops.
bool dry_run_thread(DryRun *run, const int64_t place[3], size_t *budget);
