#pragma once

#include "cli/cli.h"

// The help of one command, or the overview if `command` is NULL.
void help_write(Text *out, const Command *command);
