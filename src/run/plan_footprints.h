// Where a launch's threads go in each image, measured on a few of them.
#pragma once

#include "run/planner.h"

// A surface's rows are taken to be this far apart.
#define SURFACE_ROW ((int64_t)1 << 32)

// Bytes of a resource; empty if it is all zeroes.
typedef struct {
    int64_t low, high;
} Span;

// The threads that have work form a rectangle: as launched in 2D, and in 1D cut into the rows that
// the kernel divides its index by. This is of the stores, if there are any; else of the loads.
typedef struct {
    Span whole;         // loads included; empty if nothing was seen, or it depends on the pixels
    Span lines[2];      // of the middle row of threads, and the middle column
    int64_t steps[2];   // from the middle thread to the next that differs, along each; or 0
    bool is_regular[2]; // that step holds from end to end
    int64_t own;        // the middle thread's span
} Footprint;

// One for each resource; NULL if there is no memory. With `run` false, all are empty.
const Footprint *footprints_measure(Planner *p, bool run);
