// Launches, held to the device's limits.
#include "device/backend.h"

#include "base/checked.h"
#include "device/gpu/context.h"

#include <stdio.h>

bool launch_check_shape(const PtxFunction *kernel, const uint32_t *grid, const uint32_t *block,
                        Error *err) {
    static const uint32_t longest_block[] = {MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, 64},
                          longest_grid[] = {INT32_MAX, 65535, 65535};
    size_t threads = size_mul((size_t)block[0] * block[1], block[2]);
    uint32_t most =
        kernel->max_threads ? MIN(kernel->max_threads, MAX_BLOCK_THREADS) : MAX_BLOCK_THREADS;
    if (threads > most)
        return FAIL(err, STATUS_USAGE,
                    "a block of %zu threads is over the limit of %u%s" REMEDY
                    "give a smaller " SETTING("block"),
                    threads, most,
                    most < MAX_BLOCK_THREADS ? " that the kernel's launch bounds set" : "");
    for (int i = 0; i < 3; i++) {
        char axis = "xyz"[i];
        if (block[i] > longest_block[i])
            return FAIL(err, STATUS_USAGE,
                        "a block of %u threads along %c is over the limit of %u" REMEDY
                        "give a smaller " SETTING("block"),
                        block[i], axis, longest_block[i]);
        if (grid[i] > longest_grid[i])
            return FAIL(err, STATUS_USAGE,
                        "a grid of %u blocks along %c is over the limit of %u" REMEDY
                        "give a larger " SETTING("block") " along %c, or a smaller size",
                        grid[i], axis, longest_grid[i], axis);
        if (kernel->required_block[i] && kernel->required_block[i] != block[i])
            return FAIL(err, STATUS_USAGE,
                        "the kernel requires its own block shape" REMEDY
                        "give " SETTING_TO("block", "%u,%u,%u"),
                        kernel->required_block[0], kernel->required_block[1],
                        kernel->required_block[2]);
    }
    return true;
}

bool launch_takes_stdout(const Device *device, const Signature *signature) {
    return device->kind == DEVICE_GPU &&
           (signature->is_binary ||
            (signature->prints && !gpu_will_log(device, signature->program)));
}

bool queue_launch(Queue *queue, Module *module, const Launch *launch, double *seconds, Error *err) {
    if (!queue_settle(queue, err))
        return false;
    if (launch_check_shape(launch->signature->kernel.function, launch->grid, launch->block, err))
        return queue->device->calls->launch(queue, module, launch, seconds, err);
    if (launch->host)
        snprintf(err->remedy, sizeof err->remedy,
                 "change the grid and the block, which are the launch's first two arguments");
    return false;
}

bool queue_launch_again(Queue *queue, Module *module, Launch *launch, double seconds, Error *err) {
    const DeviceCalls *calls = queue->device->calls;
    return calls->launch_again ? calls->launch_again(queue, module, launch, seconds, err)
                               : calls->launch(queue, module, launch, &seconds, err);
}

bool queue_settle(Queue *queue, Error *err) {
    return !queue->device->calls->settle || queue->device->calls->settle(queue, err);
}

bool launch_check_shared(const Queue *queue, const Launch *launch, size_t fixed, Error *err) {
    size_t shared = size_add(fixed, launch->shared);
    return shared <= queue->device->limits.shared_per_block ||
           FAIL(err, STATUS_USAGE,
                "the kernel needs %zu bytes of shared memory in all, over the "
                "limit of %u" REMEDY "%s",
                shared, queue->device->limits.shared_per_block,
                fixed > queue->device->limits.shared_per_block ? "make its shared arrays smaller"
                : launch->host ? "ask for less in the launch's third argument"
                               : "give a smaller " SETTING("shared"));
}

bool launch_check_resident(const Queue *queue, const Launch *launch, uint64_t resident,
                           Error *err) {
    uint64_t blocks = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
    return blocks <= resident ||
           FAIL(err, STATUS_USAGE,
                "kernel '%s' needs its %ju blocks to run at once, for a grid-wide sync, and %s "
                "holds %ju of them" REMEDY
                "%s, and have each thread loop over the rest of the work",
                launch->signature->kernel.name.name, (uintmax_t)blocks, queue->device->name,
                (uintmax_t)resident,
                launch->host ? "size the grid with cudaOccupancyMaxActiveBlocksPerMultiprocessor"
                             : "give a " SETTING("grid") " of no more blocks than that");
}

bool launch_fail_timeout(Queue *queue, const Launch *launch, Error *err) {
    queue->timed_out = true;
    return FAIL(err, STATUS_FAULT,
                "%s: kernel '%s' was still running after %g s" REMEDY
                "look for a loop that never ends; if it is just slow, raise " SETTING("timeout"),
                launch->signature->program->name, launch->signature->kernel.name.name,
                launch->timeout);
}
