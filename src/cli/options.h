// Each option, declared once for parsing, for --help and for the manual.
#pragma once

#include "cli/option.h"

extern const Option options[];
extern const size_t option_count;

// The Front's way to spell a setting: as its flag, with the value after a space.
const char *option_spell(Arena *arena, const char *name, const char *value);
// Whether it shapes a pipeline, and has nothing to do with a command's files and output.
bool option_suits_library(const Option *option);
bool option_writes_report(const Option *option);
// Takes PTXRUN_KEEP_WARM, if the command has that option and was not given it.
MUST_USE bool option_default_keep_warm(Cli *cli, Error *err);
