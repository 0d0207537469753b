// What the parts of the GPU back end share.
#pragma once

#include "base/heap.h"
#include "base/threads.h"
#include "device/backend.h"
#include "device/gpu/driver.h"

typedef struct {
    Device device;
    Driver driver;
    CUdevice card;
    CUcontext context;
    CUevent start, stop;
    Task starting; // makes the three above
    Error start_error;
    Memory eraser; // written to empty the L2 cache
    bool poisoned; // a kernel faulted or never ended: only leaving the process frees anything
    bool can_print;
    Pinner pinner;
} Gpu;

static inline Gpu *gpu_of(Device *device) {
    return (Gpu *)device;
}

static inline CUmodule module_handle(Module *module) {
    return (CUmodule)module;
}

#define GPU(gpu, err, ...) DRIVER(&(gpu)->driver, err, __VA_ARGS__)

// module.c
bool gpu_module_load(Device *device, const Program *program, Module **module, Error *err);
void gpu_module_free(Device *device, Module *module);

// memory.c
bool gpu_memory_create(Device *device, Module *module, Memory *memory, Error *err);
void gpu_memory_free(Device *device, Memory *memory);
bool gpu_memory_write(Device *device, Memory *memory, const void *from, Error *err);
bool gpu_memory_read(Device *device, const Memory *memory, void *to, Error *err);
bool gpu_memory_copy(Device *device, Memory *to, const Memory *from, Error *err);
CUarray_format gpu_array_format(SampleType type);

// view.c
bool gpu_view_create(Device *device, Module *module, const Memory *memory, View *view, Error *err);
void gpu_view_free(Device *device, View *view);

// launch.c
bool gpu_launch(Device *device, Module *module, const Launch *launch, double *seconds, Error *err);
// Waits for the work before the `stop` event. CUDA_ERROR_NOT_READY means that time ran out.
CUresult gpu_wait(Gpu *gpu, double timeout);
