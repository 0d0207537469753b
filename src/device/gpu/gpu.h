// The GPU back end, on the Driver API.
#pragma once

#include "device/device.h"

// `*absent` tells a machine with no GPU from one whose GPU failed.
MUST_USE bool gpu_open(int index, Device **device, bool *absent, Error *err);

typedef struct {
    char path[512];
    int major, minor;
    VEC(Device) devices; // described, not opened
} GpuList;

MUST_USE bool gpu_list(Arena *arena, GpuList *list, bool *absent, Error *err);

typedef struct {
    uint32_t registers, shared, local; // for a thread, a block and a thread; the last two in bytes
    double occupancy;                  // the share of a multiprocessor's threads that can be in use
} KernelUsage;

MUST_USE bool gpu_kernel_usage(Queue *queue, Module *module, const Launch *launch,
                               KernelUsage *usage, Error *err);
// The seconds for one of `repeats` copies by the driver between two buffers of one size.
MUST_USE bool gpu_time_copy(Queue *queue, Memory *to, const Memory *from, unsigned repeats,
                            double *seconds, Error *err);

typedef struct {
    size_t bytes;
    Extent tile;
    bool in_rows; // the tiles lie left to right, then down
    Image places; // each texel's place in memory, taking a tile to hold its rows in order
} Tiling;

// Of a 2D array of 4-byte texels.
MUST_USE bool gpu_measure_tiling(Arena *arena, Queue *queue, Extent extent, Tiling *tiling,
                                 Error *err);

// Of an adopted device. False if it did not start, is lost, or has a stack or a heap set aside,
// which last as long as the context.
bool gpu_is_as_new(const Device *device);
// Whether its context still works, which it may not after the machine has slept.
bool gpu_answers(Device *device);
