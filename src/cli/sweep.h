// The kernels that `bench` is given, and the values that --sweep tries on each.
#pragma once

#include "cli/cli.h"

// The first kernel or one of --vs, with those that follow it by --then.
typedef struct {
    const Stage *first;
    Chain probe; // compiled, to tell its arguments; it has no stages if that failed
} Contender;

typedef enum { SWEEP_UNKNOWN, SWEEP_OPTION, SWEEP_ARGUMENT, SWEEP_MACRO } SweepKind;

typedef struct {
    SweepKind kind;
    const char *name;
    Strings values;
    size_t stride; // combinations from one value to the next; the last sweep turns fastest
    bool matters;  // of a macro: it has changed some kernel's code
} Sweep;

typedef struct {
    VEC(Contender) contenders;
    VEC(Sweep) sweeps;
    size_t combinations;
} Contest;

// The device must be open.
MUST_USE bool contest_plan(Cli *cli, Contest *contest, Error *err);
// Whether it differs from an earlier combination only in an argument that the contender lacks.
bool contest_repeats(const Contest *contest, const Contender *contender, size_t combination);

// As they would be typed.
typedef struct {
    const char *kernel; // as given
    const char *flags;  // the swept options, and a rival's own
    const char *whole;  // both, each option after its stage
} Spelling;

// Gives `branch` the contender's stages, with that combination's values. The words are `cli`'s.
MUST_USE bool contest_enter(Cli *cli, const Contest *contest, const Contender *contender,
                            size_t combination, Cli *branch, Spelling *spelling, Error *err);
// Takes from a compiled rival the first kernel's arguments that it has no use for.
void contest_drop_inherited(const Cli *cli, const Contender *contender, Stage *compiled);

size_t sweep_value_index(const Sweep *sweep, size_t combination);
