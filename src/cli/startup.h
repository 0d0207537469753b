// What `copy` and `run` do before and after their launches.
#pragma once

#include "cli/cli.h"

// Reads the inputs, whose labels are paths, while the device starts; then compiles the chain.
// With --explain there is no device.
MUST_USE bool startup(Cli *cli, Inputs *inputs, Error *err);
// Passes on what the kernel printed, and closes the device. Call it even if startup failed.
void shutdown_device(Cli *cli, const Text *printed, bool stdout_is_taken);
