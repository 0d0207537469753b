// One row of the table of options.
#pragma once

#include "cli/cli.h"

typedef enum {
    GROUP_OUTPUT,
    GROUP_ARGUMENTS,
    GROUP_LAUNCH,
    GROUP_LOOPS,
    GROUP_COMPILER,
    GROUP_COMPARISON,
    GROUP_BATCH,
    GROUP_DEVICE,
    GROUP_GENERAL,
    GROUP_COUNT,
} OptionGroup;

// Where an option's value goes: `stage` is the kernel that it belongs to.
typedef struct {
    Cli *cli;
    Arena *arena;
    Request *request;
    Stage *stage;
    bool is_default; // it is from a `// ptxrun:` comment
} OptionTarget;

typedef bool OptionApply(const Option *option, OptionTarget target, const char *value, Error *err);

struct Option {
    const char *name;  // "--block" or "-D"
    const char *alias; // or NULL
    const char *value; // its name in the help, or NULL if it takes none
    unsigned commands;
    OptionGroup group;
    OptionApply *apply;
    size_t field; // an offset, for those that set a member
    const char *help;
};
