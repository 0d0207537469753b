// Which instructions a thread reaches, given how its comparisons come out.
#pragma once

#include "kernel/signature.h"

typedef enum { MAYBE, NO, YES } Truth;

typedef enum {
    PATH_POSSIBLE, // an undecided branch goes both ways
    PATH_LIKELY,   // unless it may be a bounds check
} PathKind;

// The result of a `setp` whose first side less its second has that sign.
Truth comparison_truth(const PtxInstruction *instruction, int sign);

// `compared` and `reached` have an entry for each instruction of the kernel. False if the path
// cannot be followed to its end.
bool path_follow(Arena *scratch, const Signature *signature, const Truth *compared, PathKind kind,
                 bool *reached);
