// The CUDA Driver API, opened at run time.
#pragma once

#include "base/error.h"

#include <cuda.h>

#if CUDA_VERSION < 11070
#error "ptxrun needs the headers of CUDA 11.7 or later: run 'make deps', or set CUDA_HOME"
#endif

#include <cudaTypedefs.h>

// Each call with the version of its ABI. The member's name drops the "cu", which keeps it clear of
// the macros by which cuda.h renames calls.
#define DRIVER_CALLS(X) \
    X(GetErrorName, 6000) \
    X(GetErrorString, 6000) \
    X(Init, 2000) \
    X(DriverGetVersion, 2020) \
    X(DeviceGetCount, 2000) \
    X(DeviceGet, 2000) \
    X(DeviceGetName, 2000) \
    X(DeviceGetAttribute, 2000) \
    X(DeviceTotalMem, 3020) \
    X(DeviceGetTexture1DLinearMaxWidth, 11010) \
    X(DevicePrimaryCtxRetain, 7000) \
    X(DevicePrimaryCtxRelease, 11000) \
    X(CtxGetCurrent, 4000) \
    X(CtxSetCurrent, 4000) \
    X(CtxSetLimit, 3010) \
    X(CtxSynchronize, 2000) \
    X(ModuleLoadData, 2000) \
    X(ModuleLoadDataEx, 2010) \
    X(ModuleUnload, 2000) \
    X(ModuleGetFunction, 2000) \
    X(ModuleGetGlobal, 3020) \
    X(ModuleGetTexRef, 2000) \
    X(ModuleGetSurfRef, 3000) \
    X(MemGetInfo, 3020) \
    X(MemAlloc, 3020) \
    X(MemFree, 3020) \
    X(MemsetD8Async, 3020) \
    X(MemcpyHtoDAsync, 3020) \
    X(MemcpyDtoHAsync, 3020) \
    X(MemcpyDtoDAsync, 3020) \
    X(Memcpy3DAsync, 3020) \
    X(Array3DCreate, 3020) \
    X(ArrayDestroy, 2000) \
    X(MipmappedArrayCreate, 5000) \
    X(MipmappedArrayGetLevel, 5000) \
    X(MipmappedArrayDestroy, 5000) \
    X(TexObjectCreate, 5000) \
    X(TexObjectDestroy, 5000) \
    X(SurfObjectCreate, 5000) \
    X(SurfObjectDestroy, 5000) \
    X(TexRefSetAddress, 3020) \
    X(TexRefSetAddress2D, 4010) \
    X(TexRefSetArray, 2000) \
    X(TexRefSetMipmappedArray, 5000) \
    X(TexRefSetMipmapFilterMode, 5000) \
    X(TexRefSetMipmapLevelClamp, 5000) \
    X(TexRefSetMipmapLevelBias, 5000) \
    X(TexRefSetBorderColor, 8000) \
    X(TexRefSetFormat, 2000) \
    X(TexRefSetFlags, 2000) \
    X(TexRefSetFilterMode, 2000) \
    X(TexRefSetAddressMode, 2000) \
    X(SurfRefSetArray, 3000) \
    X(FuncGetAttribute, 2020) \
    X(FuncSetAttribute, 9000) \
    X(LaunchKernel, 4000) \
    X(LaunchCooperativeKernel, 9000) \
    X(StreamCreate, 2000) \
    X(StreamDestroy, 4000) \
    X(StreamSynchronize, 2000) \
    X(EventCreate, 2000) \
    X(EventDestroy, 4000) \
    X(EventRecord, 2000) \
    X(EventQuery, 2000) \
    X(EventElapsedTime, 2000) \
    X(OccupancyMaxActiveBlocksPerMultiprocessor, 6050) \
    X(MemHostAlloc, 2020) \
    X(MemFreeHost, 2000) \
    X(MemHostRegister, 6050) \
    X(MemHostUnregister, 4000) \
    X(MemCreate, 10020) \
    X(MemRelease, 10020) \
    X(MemMapArrayAsync, 11010) \
    X(ArrayGetMemoryRequirements, 11060)

// Calls newer than this are NULL in a driver that lacks them. The shipped PTX needs a later one.
enum { OLDEST_DRIVER = 11030 };

// CUDA 13's headers no longer have this version's type, though the driver has the call.
typedef CUresult (*PFN_cuEventElapsedTime_v2000)(float *, CUevent, CUevent);

typedef struct {
#define DECLARE(name, version) PFN_cu##name##_v##version name;
    DRIVER_CALLS(DECLARE)
#undef DECLARE
    char path[512];
    int version; // 1000 * major + 10 * minor
    int devices;
} Driver;

// Loads libcuda (or PTXRUN_DRIVER; "none" hides it) and starts it. `*absent` tells a machine with
// no GPU from one whose GPU failed.
MUST_USE bool driver_open(Driver *driver, bool *absent, Error *err);

// Reports a failure with the call's name, the error's name and its text.
MUST_USE bool driver_check(const Driver *driver, CUresult result, const char *call, Error *err);
#define DRIVER(driver, err, name, ...) \
    driver_check(driver, (driver)->name(__VA_ARGS__), "cu" #name, err)

const char *driver_error_name(const Driver *driver, CUresult result);
const char *driver_error_text(const Driver *driver, CUresult result);
