// What a back end provides. Each call has the contract of its namesake in device.h.
#pragma once

#include "device/device.h"

struct DeviceCalls {
    bool (*adopt)(Device *, Error *);
    void (*close)(Device *);
    bool (*module_load)(Device *, const Program *, Module **, Error *);
    void (*module_free)(Device *, Module *);
    bool (*memory_create)(Device *, Module *, Memory *, Error *);
    void (*memory_free)(Device *, Memory *);
    bool (*memory_write)(Device *, Memory *, const void *, Error *);
    bool (*memory_read)(Device *, const Memory *, void *, Error *);
    bool (*memory_copy)(Device *, Memory *, const Memory *, Error *);
    bool (*view_create)(Device *, Module *, const Memory *, View *, Error *);
    void (*view_free)(Device *, View *);
    bool (*launch)(Device *, Module *, const Launch *, double *, Error *);
};

// The error for a kernel that ran past launch->timeout; always false.
bool launch_fail_timeout(Device *device, const Launch *launch, Error *err);
// Refuses dynamic shared memory that does not fit beside the kernel's `fixed` bytes.
bool launch_check_shared(const Device *device, const Launch *launch, size_t fixed, Error *err);
