// Handing a command to a warm worker (warm_call.c), and being that worker (warm_serve.c).
#pragma once

#include "cli/cli.h"
#include "engine/warm/identity.h"
#include "engine/warm/registry.h"

// The bytes that a worker sends. After WARM_READY the caller sends its command, of which nothing is
// done before WARM_STARTED. The exit code follows.
enum { WARM_READY = 'R', WARM_STARTED = 'S' };

typedef struct {
    WarmIdentity identity;
    WarmEntry entry;
} WarmPlace;

// Has a worker run the parsed command, if that is asked for and it suits one. `*code` is then the
// exit code, and all is printed. It is left as it is if this process is to run the command.
MUST_USE bool warm_call(Cli *cli, int *code, Error *err);
// For worker_detach, with a WarmPlace.
void warm_serve(void *place);
