// The GPU back end, on the Driver API.
#pragma once

#include "device/device.h"

// `*absent` tells a machine with no GPU from one whose GPU failed.
MUST_USE bool gpu_open(int index, Device **device, bool *absent, Error *err);

typedef struct {
    char path[512];
    int major, minor;
    VEC(Device) devices; // described, not opened
} GpuSurvey;

MUST_USE bool gpu_survey(Arena *arena, GpuSurvey *survey, bool *absent, Error *err);
