#pragma once

#include "device/device.h"

#include <ptxrun.h>

struct ptxrun_device {
    Device *device;
    char asked[32];      // its name, as the caller gave it; or empty
    int gpu;             // its number; -1 for the CPU
    atomic_size_t users; // the caller, and each pipeline
};

// On a GPU, as gpu_enter and gpu_leave.
MUST_USE bool device_enter(const ptxrun_device *device, void **earlier, Error *err);
void device_leave(const ptxrun_device *device, void *earlier);
