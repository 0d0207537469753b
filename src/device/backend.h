// What a back end provides. Each call has the contract of its namesake in device.h.
#pragma once

#include "device/device.h"

struct DeviceCalls {
    bool (*adopt)(Device *, Error *);
    void (*close)(Device *);
    bool (*queue_open)(Device *, Budget *, Queue **, Error *);
    void (*queue_close)(Queue *);
    bool (*queue_is_bystander)(Queue *);
    bool (*module_load)(Queue *, const Program *, Module **, Error *);
    void (*module_free)(Queue *, Module *);
    bool (*memory_create)(Queue *, Module *, Memory *, Error *);
    bool (*memory_clear)(Queue *, Memory *, Error *);
    void (*memory_free)(Queue *, Memory *);
    bool (*memory_write)(Queue *, Memory *, const void *, Error *);
    bool (*memory_read)(Queue *, const Memory *, void *, Error *);
    bool (*memory_copy)(Queue *, Memory *, const Memory *, Error *);
    bool (*memory_get_level)(Queue *, const Memory *, uint32_t, Memory *,
                             Error *); // if there is more to do
    bool (*view_create)(Queue *, Module *, const Memory *, View *, Error *);
    void (*view_free)(Queue *, View *);
    bool (*launch)(Queue *, Module *, const Launch *, double *, Error *);
    // If it can leave launches running:
    bool (*launch_again)(Queue *, Module *, Launch *, double, Error *);
    bool (*settle)(Queue *, Error *);
};

#define HEAP_REFUSED "the heap of %zu bytes ran out, and a request for %ju got null"

// The error for a kernel that ran past launch->timeout; always false.
bool launch_fail_timeout(Queue *queue, const Launch *launch, Error *err);
// Refuses a cooperative launch of more blocks than the device holds at once.
bool launch_check_resident(const Queue *queue, const Launch *launch, uint64_t resident, Error *err);
// Refuses dynamic shared memory that does not fit beside the kernel's `fixed` bytes.
bool launch_check_shared(const Queue *queue, const Launch *launch, size_t fixed, Error *err);
