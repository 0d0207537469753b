// Which commands a warm worker can run.
#pragma once

#include "cli/cli.h"

// Why the parsed command needs a process of its own, or NULL.
const char *warm_obstacle(const Cli *cli);
// Whether it reads or writes a pipe, whose other end may be waiting for the same worker.
bool warm_may_block(const Cli *cli);
