// What `bench` times: a kernel, or a chain, with one value from each sweep.
#pragma once

#include "cli/cli.h"
#include "run/timing.h"

typedef struct {
    const char *kernel;  // as given
    const char *flags;   // the swept options, as they would be typed
    const char *failure; // why it could not run, or NULL
    Measurement measurement;
    Comparison comparison; // of its output that is furthest from the reference
} Trial;

typedef VEC(Trial) Trials;

// `bandwidth` is the card's for a copy, or 0 on the CPU.
void trials_present(Cli *cli, const Trials *trials, double bandwidth);
