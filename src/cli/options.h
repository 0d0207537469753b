// Each option, declared once for parsing, for --help and for the manual.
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

struct Option {
    const char *name;  // "--block" or "-D"
    const char *alias; // or NULL
    const char *value; // its name in the help, or NULL if it takes none
    unsigned commands;
    OptionGroup group;
    bool (*apply)(const Option *option, OptionTarget target, const char *value, Error *err);
    size_t field; // an offset, for those that set a member
    const char *help;
};

extern const Option options[];
extern const size_t option_count;

// The Front's way to spell a setting: as its flag, with the value after a space.
const char *option_spell(Arena *arena, const char *name, const char *value);
// Whether it shapes a pipeline, and has nothing to do with a command's files and output.
bool option_suits_library(const Option *option);
bool option_writes_report(const Option *option);
// Takes PTXRUN_KEEP_WARM, if the command has that option and was not given it.
MUST_USE bool option_default_keep_warm(Cli *cli, Error *err);
