#include "cuda/driver/failure.h"

#include "cuda/api.h"

#include <fnmatch.h>
#include <string.h>

enum { ANY_RESULT = 0 };

// Calls are matched in both APIs' spellings, as by a shell.
typedef struct {
    const char *calls;
    int result;
    const char *text;
} Rule;

// A program learns what there is by asking for it.
static const Rule answers[] = {
    {"*", CUDA_ERROR_NOT_READY, ""},
    {"*", CUDA_ERROR_DEINITIALIZED, ""},
    {"*", CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, ""},
    {"*", CUDA_ERROR_PEER_ACCESS_NOT_ENABLED, ""},
    {"*", CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED, ""},
    {"*GetError*", ANY_RESULT, ""},
    {"*@(GetProcAddress|GetDriverEntryPoint*|PointerGetAttribute*|HostGetFlags|GetAddressRange)",
     ANY_RESULT, ""},
    {"*@(DeviceGet*Attribute|CtxGetDevice|CtxGetApiVersion|CtxPopCurrent|CanAccessPeer)",
     ANY_RESULT, ""},
    {"@(cuDeviceGet|cudaGetDeviceProperties*)", CUDA_ERROR_INVALID_DEVICE, ""},
    {"cuDeviceGetCount", CUDA_ERROR_NOT_INITIALIZED, ""},
    {"cu@(Module|Library)Get*", CUDA_ERROR_NOT_FOUND, ""},
};

#define USE_A_GPU "run the program on a GPU, where the call goes to NVIDIA's driver"

static const Rule lacks[] = {
    {"*@(GL|Graphics|EGL|VDPAU)*", ANY_RESULT,
     "sharing memory with OpenGL needs a GPU with a display" REMEDY
     "copy the picture to the host and write it to a file; many programs have a flag for that"},
    {"*@(Graph|Capture)*", ANY_RESULT,
     "the CPU device's graphs have only kernels, copies, fills, host functions, events and "
     "children" REMEDY "do without this, or " USE_A_GPU},
    {"*Ipc*", ANY_RESULT, "the CPU device shares no memory between processes" REMEDY USE_A_GPU},
    {"cuGetExportTable", ANY_RESULT,
     "NVIDIA's own runtime and libraries, such as cuBLAS and cuFFT, need a GPU" REMEDY
     "give exec the program's source, or link it with nvcc's -cudart shared; a program that "
     "calls those libraries must run on a GPU"},
    {"*", ANY_RESULT,
     "this call, or this use of it, is not there" REMEDY
     "do without it, or try a GPU; the manual's page on calls lists those that there are"},
};

static const Rule causes[] = {
    {"*", CUDA_ERROR_NOT_INITIALIZED,
     "the driver has not been started" REMEDY "call cuInit(0) first"},
    {"*", CUDA_ERROR_INVALID_CONTEXT,
     "this thread has no context, or the one that it names is gone" REMEDY
     "call cuCtxCreate, or cuCtxSetCurrent in each new thread"},
    {"*", CUDA_ERROR_CONTEXT_IS_DESTROYED,
     "its context has been destroyed" REMEDY "destroy the context last"},
    {"*", CUDA_ERROR_INVALID_DEVICE,
     "there is no device of that number" REMEDY
     "count the devices first; they are numbered from 0"},
    {"*", CUDA_ERROR_INVALID_HANDLE,
     "a handle was never made, or has been destroyed" REMEDY
     "check that the call which makes it succeeded, and that it is destroyed last"},
    {"*", CUDA_ERROR_OUT_OF_MEMORY,
     "the device's memory ran out" REMEDY "check the size, and free what is no longer used"},
    {"*", CUDA_ERROR_FILE_NOT_FOUND,
     "the file is not there" REMEDY "check its path, which starts from the working folder"},
    {"cuModuleUnload", CUDA_ERROR_NOT_PERMITTED,
     "the module is a library's" REMEDY "unload the library, with cuLibraryUnload"},
    {"*", CUDA_ERROR_NOT_PERMITTED,
     "it is not allowed here" REMEDY "make no CUDA call from a stream's callback"},
    {"*", CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
     "the grid's blocks cannot all be resident at once" REMEDY
     "size the grid by the kernel's occupancy and the number of multiprocessors"},
    {"*", ANY_RESULT, REMEDY "check its arguments against NVIDIA's manual, and test its result"},
};

static const Rule *rule_for(const Rule *rules, size_t count, const char *call, int result) {
    for (const Rule *rule = rules; rule < rules + count; rule++)
        if ((rule->result == ANY_RESULT || rule->result == result) &&
            !fnmatch(rule->calls, call, FNM_EXTMATCH))
            return rule;
    return NULL;
}

bool failure_describe(Arena *arena, const char *call, int result, const char *error_name,
                      const char *explanation, Failure *failure) {
    bool is_missing = result == CUDA_ERROR_NOT_SUPPORTED;
    if (!is_missing && rule_for(answers, COUNT_OF(answers), call, result))
        return false;
    if (!*explanation)
        explanation = (is_missing ? rule_for(lacks, COUNT_OF(lacks), call, result)
                                  : rule_for(causes, COUNT_OF(causes), call, result))
                          ->text;
    // A program may well try a smaller size or another device, or do without what it asked about.
    bool may_be_probe = result == CUDA_ERROR_OUT_OF_MEMORY || string_is(call, "cudaSetDevice") ||
                        strstr(call, "Profiler") ||
                        (is_missing && !fnmatch("*@(Get|Query|Is)[A-Z]*", call, FNM_EXTMATCH) &&
                         !string_is(call, "cuGetExportTable"));
    *failure =
        (Failure){may_be_probe ? SEVERITY_WARNING : SEVERITY_ERROR,
                  is_missing ? arena_printf(arena, "not-supported::%s", call) : "call-failed",
                  arena_printf(arena, "%s failed with %s%s%s",
                               string_is(call, "cudaLaunchKernel") ? "the launch" : call,
                               error_name, *explanation == REMEDY[0] ? "" : ": ", explanation)};
    return true;
}
