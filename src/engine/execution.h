// A plan, put on a device.
#pragma once

#include "engine/pool.h"
#include "engine/restore.h"

typedef struct {
    Arena *arena;
    Pool *pool;
    Module *module;
    const Plan *plan;
    Notes *notes;
    bool repeats;      // so its buffers are its own, and never the host's pixels
    Buffer *buffers;   // one for each resource
    View *spare_views; // likewise: over the memory that each has swapped away
    Restored restored; // of a capture, and then the buffers are parts of that
    Launch launch;
    bool is_stale; // a later stage has changed its variables or references
} Execution;

// A resource of another stage, still on the device.
struct Handoff {
    size_t stage;
    const Execution *execution;
    const Resource *resource;
    const char *label;
};

// Creates and fills the resources. Set the first six members first; free it even after a failure.
MUST_USE bool execution_prepare(Execution *execution, Error *err);
// Its variables are the module's, and can still be read afterwards.
void execution_free(Execution *execution);

// Gives a resource its first contents again.
MUST_USE bool execution_restart(Execution *execution, const Resource *resource, Error *err);
MUST_USE bool execution_clear(Execution *execution, const Resource *resource, Error *err);
// Puts it back in its variable or reference.
MUST_USE bool execution_rebind(Execution *execution, const Resource *resource, Error *err);
// Fills it from another, on the device if they are laid out alike.
MUST_USE bool execution_copy(Execution *execution, const Resource *resource, const Handoff *from,
                             Error *err);
// Each gets the other's memory, which must be alike. A resource may have only one such partner.
MUST_USE bool execution_swap(Execution *a, const Resource *of_a, Execution *b, const Resource *of_b,
                             Error *err);

// Reads a resource as an image, into `image->pixels` if that is set.
MUST_USE bool execution_fetch(const Execution *execution, const Resource *resource, Image *image,
                              Error *err);
// The same, but on the CPU an output's pixels are handed over and not copied.
MUST_USE bool execution_take(Execution *execution, const Resource *resource, Image *image,
                             Error *err);
// Copies its bytes, packed, to an address on the device, and does not wait.
MUST_USE bool execution_export(const Execution *execution, const Resource *resource,
                               uint64_t address, Error *err);

// Warns of an output's pixels that the kernel never wrote. Zeroes in `fetched`, which may be NULL,
// may be the kernel's own, so if there are any, it runs again over other contents: fetch everything
// first.
MUST_USE bool execution_check_written(Execution *execution, const Resource *resource,
                                      const Image *fetched, Error *err);
