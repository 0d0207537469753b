#pragma once

#include "cli/options.h"

// The help of one command, or the overview if `command` is NULL.
void help_write(Text *out, const Command *command);
const char *help_heading(OptionGroup group);
// As in "-j, --jobs N".
const char *help_spelling(Arena *arena, const Option *option);
