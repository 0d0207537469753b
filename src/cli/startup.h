// Getting a device and the compiled kernels ready, and letting go of them.
#pragma once

#include "cli/cli.h"

// Reads the images that the inputs' labels name, each on a thread of its own.
MUST_USE bool inputs_read(Cli *cli, Inputs *inputs, Error *err);
// Opens the device, which goes on starting in the background. With --explain there is none.
MUST_USE bool startup_device(Cli *cli, Error *err);
// Compiles the chain for its device, and adds the defaults in its comments.
MUST_USE bool startup_compile(Cli *cli, Chain *chain, Error *err);
// All three at once. `inputs` may be NULL.
MUST_USE bool startup(Cli *cli, Inputs *inputs, Error *err);
// For what only a card can do; `why` goes into the error.
MUST_USE bool startup_gpu(Cli *cli, const char *why, Error *err);
// Adds "device" and "device_name".
void json_device(Json *json, const Device *device);
// Unloads the chain and closes its device, if it has one.
void shutdown_device(Chain *chain);
