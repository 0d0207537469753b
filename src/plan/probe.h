// Runs a few threads of a planned launch on the CPU device, with no buffers behind them, and
// reports where they go. It decides nothing.
#pragma once

#include "device/cpu/dry_run.h"
#include "plan/plan.h"

#include <stdlib.h>

// A surface's rows are taken to be this far apart.
#define SURFACE_ROW ((int64_t)1 << 32)

// Bytes of a resource; empty if it is all zeroes.
typedef struct {
    int64_t low, high;
} Stretch;

// The threads that have work form a rectangle: as launched in 2D, and in 1D cut into the rows that
// the kernel divides its index by. This is of the stores, if there are any; else of the loads.
typedef struct {
    Stretch whole;      // loads included; empty if nothing was seen, or it depends on the pixels
    Stretch lines[2];   // of the middle row of threads, and the middle column
    int64_t steps[2];   // from the middle thread to the next that differs, along each; or 0
    bool is_regular[2]; // that step holds from end to end
    int64_t own;        // the middle thread's bytes, from first to last
} Footprint;

// The axis of the threads that moves along the image's rows.
static inline size_t footprint_row_axis(const Footprint *f) {
    return llabs(f->steps[0]) > llabs(f->steps[1]);
}

// Fills in one for each resource. False, leaving them empty, if the threads cannot be run.
bool probe_footprints(Arena *arena, const Plan *plan, int64_t row_threads, Footprint *prints);

// A texture's coordinates, along the axes that have several texels.
typedef struct {
    bool is_unknown; // they cannot be told before the launch
    bool fractional; // some are neither at a texel's centre nor on its edge
    bool between;    // some are evidently meant to lie between texel centres
    bool off_centre; // some are at no centre, as whole numbers are
    bool outside;
    bool near_edge;   // some are past the outermost centres, where a filter reaches outside
    bool uses_sides;  // they come from a number that bounds the threads, and from no pixel
    double low, high; // as the kernel gave them
    const PtxInstruction *whole; // a fetch at a whole coordinate, or NULL
} Fetches;

// One for each resource, from the inputs' real pixels; NULL if there is no memory.
const Fetches *probe_fetches(Arena *arena, const Plan *plan);

// What those two are built on.

typedef enum { PIXELS_REAL, PIXELS_NOISE, PIXELS_INVERSE_NOISE, PIXELS_NONE } ProbePixels;

typedef struct {
    const Plan *plan;
    DryRun *run;
    ProbePixels pixels;
    bool lacked_contents; // a thread read what only an earlier stage's launch can tell
    void (*note)(void *context, const Resource *r, const DryAccess *access); // r may be NULL
    void *context;
} Probe;

// False if the CPU device cannot run the kernel. Close `run` after.
bool probe_open(Arena *arena, Probe *probe);
