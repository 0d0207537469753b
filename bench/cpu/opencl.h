// As much of OpenCL 1.2 as the benchmark needs. It is opened at run time, so nothing of it is
// needed to build.
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    CL_DEVICE_TYPE_CPU = 2,
    CL_MEM_USE_HOST_PTR = 8,
    CL_PLATFORM_VERSION = 0x901,
    CL_RGBA = 0x10b5,
    CL_UNORM_INT8 = 0x10d2,
};

// clang-format off
#define OPENCL_CALLS(X) \
    X(int, GetPlatformIDs, unsigned, void **, unsigned *) \
    X(int, GetPlatformInfo, void *, unsigned, size_t, void *, size_t *) \
    X(int, GetDeviceIDs, void *, uint64_t, unsigned, void **, unsigned *) \
    X(void *, CreateContext, void *, unsigned, void **, void *, void *, int *) \
    X(void *, CreateCommandQueue, void *, void *, uint64_t, int *) \
    X(void *, CreateProgramWithSource, void *, unsigned, const char **, size_t *, int *) \
    X(int, BuildProgram, void *, unsigned, void **, const char *, void *, void *) \
    X(void *, CreateKernel, void *, const char *, int *) \
    X(void *, CreateBuffer, void *, uint64_t, size_t, void *, int *) \
    X(void *, CreateImage2D, void *, uint64_t, const unsigned *, size_t, size_t, size_t, void *, int *) \
    X(int, SetKernelArg, void *, unsigned, size_t, const void *) \
    X(int, EnqueueNDRangeKernel, void *, void *, unsigned, size_t *, const size_t *, const size_t *, unsigned, void *, void *) \
    X(int, Finish, void *)
// clang-format on

typedef struct {
#define DECLARE_CALL(Result, name, ...) Result (*name)(__VA_ARGS__);
    OPENCL_CALLS(DECLARE_CALL)
    void *context, *queue, *program;
    char version[256];
} OpenCl;

static inline bool opencl_load(OpenCl *cl) {
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW), *symbol = library;
#define FIND_CALL(Result, name, ...) \
    symbol = symbol ? dlsym(library, "cl" #name) : NULL; \
    memcpy(&cl->name, &symbol, sizeof symbol);
    OPENCL_CALLS(FIND_CALL)
    return symbol;
}

// False if there is no PoCL. The program is NULL if it refuses the sources.
static inline bool opencl_open(OpenCl *cl, const char **sources, unsigned source_count) {
    void *platforms[8], *device = NULL;
    unsigned count = 0;
    if (!opencl_load(cl) || cl->GetPlatformIDs(8, platforms, &count))
        return false;
    for (unsigned i = 0; i < count && i < 8 && !device; i++)
        if (!cl->GetPlatformInfo(platforms[i], CL_PLATFORM_VERSION, sizeof cl->version, cl->version,
                                 NULL) &&
            strcasestr(cl->version, "pocl"))
            cl->GetDeviceIDs(platforms[i], CL_DEVICE_TYPE_CPU, 1, &device, NULL);
    if (!device)
        return false;
    cl->context = cl->CreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl->queue = cl->CreateCommandQueue(cl->context, device, 0, NULL);
    cl->program = cl->CreateProgramWithSource(cl->context, source_count, sources, NULL, NULL);
    if (cl->BuildProgram(cl->program, 1, &device, "-w", NULL, NULL))
        cl->program = NULL;
    return true;
}
