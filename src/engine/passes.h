// Launches a planned chain's stages, and takes its loops through their passes.
#pragma once

#include "engine/run.h"

// Set the first three members, and leave the rest zero.
typedef struct {
    Run *run;
    Pool *pool;
    Module **modules; // by stage, of those that own one

    size_t iteration;
    double aside; // the seconds that frames have taken
} Walk;

// Launches the stage at `*index`, or all passes of the loop that starts there, and moves past them.
// Their buffers stay.
MUST_USE bool walk_on(Walk *walk, size_t *index, Error *err);
