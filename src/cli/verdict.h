// Comparing two images for the user: shared by `compare` and `run --expect`.
#pragma once

#include "cli/files.h"

typedef struct {
    const Image *a, *b;
    const char *name_a, *name_b;
    Comparison comparison;
} Verdict;

// Compares by the command's options, and stages the picture of --diff.
MUST_USE bool verdict_reach(Cli *cli, Verdict *verdict, Outputs *outputs, Error *err);
// Puts it into the result, and into the exit code.
void verdict_report(Cli *cli, const Verdict *verdict);
