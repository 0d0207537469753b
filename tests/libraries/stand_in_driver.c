// A libcuda for PTXRUN_DRIVER that keeps its memory on the host, computes nothing, and fails on
// request. It appends to driver.log in the working folder, a line for each event:
//
//   call NAME    made KIND    freed KIND    misuse WHAT    stack|heap|printf BYTES
//   array SHAPE  levels MODES  cooperative SECOND_PARAMETER
//
// STAND_IN_FAIL=N           fails the Nth call, once, and writes its name to driver.failed
// STAND_IN_SKIP_REPEATS=1   neither counts nor logs a call whose stack has been seen before
// STAND_IN_BROKEN=NAME:CODE always fails that call, with that code
// STAND_IN_LACKS=NAME       does not have that call
// STAND_IN_VERSION=N        is a driver for that CUDA, as 1000 * major + 10 * minor
// STAND_IN_CARD=N           has a card of that architecture; the default is 90
// STAND_IN_REFUSED=N        has each kernel that allocates report a null for N bytes
// STAND_IN_PRINTS=LINE      has each kernel that is machine code write that to standard output
// STAND_IN_NO_JIT=1         has no assembler for PTX
// STAND_IN_SAVES=FILE       writes the last PTX that it loaded there
#include "device/gpu/driver.h"

#include <execinfo.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// The driver sets the signatures, and its handles are integers.
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters,readability-non-const-parameter,performance-no-int-to-ptr)

enum {
    TILE_BYTES = 64,
    TILE_ROWS = 8,
    VARIABLE_SIZE = 64 << 10,
    TIMING_SIZE = 64 << 20, // memory this large is only timed, so it is never touched
};

typedef struct {
    const char *kind; // NULL if the place is free
    uint8_t *bytes;
    size_t size;
    bool is_borrowed, is_machine_code;
    size_t row_size, height; // of an array, in whole tiles
    CUarray levels[16];      // of a mipmapped one
} Object;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Object objects[256];
static uint64_t *mapped; // the host's word that takes a refused size

static void record(const char *event, const char *subject) {
    int log = open("driver.log", O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    dprintf(log, "%s %s\n", event, subject);
    close(log);
}

#define RECORD(event, ...) \
    do { \
        char subject[128]; \
        snprintf(subject, sizeof subject, __VA_ARGS__); \
        record(event, subject); \
    } while (0)

static bool is_repeat(void) {
    static uintptr_t seen[4096];
    static size_t count;
    void *frames[32];
    uintptr_t hash = 0;
    for (int i = backtrace(frames, COUNT_OF(frames)); i--;)
        hash = hash * 1000003 + (uintptr_t)frames[i];
    for (size_t i = 0; i < count; i++)
        if (seen[i] == hash)
            return true;
    if (count < COUNT_OF(seen))
        seen[count++] = hash;
    return false;
}

// The file makes it once in all, though a batch starts a new process after a failure.
static bool claim_failure(const char *name) {
    FILE *file = fopen("driver.failed", "wxe");
    if (!file)
        return false;
    fprintf(file, "%s\n", name);
    return fclose(file) == 0;
}

static CUresult broken(const char *name) {
    const char *wish = getenv("STAND_IN_BROKEN");
    size_t length = strlen(name);
    return wish && strncmp(wish, name, length) == 0 && wish[length] == ':'
               ? (CUresult)strtol(wish + length + 1, NULL, 10)
               : CUDA_SUCCESS;
}

static int setting(const char *name, int standard) {
    const char *wish = getenv(name);
    return wish ? (int)strtol(wish, NULL, 10) : standard;
}

static CUresult enter(const char *name) {
    static long calls;
    const char *wish = getenv("STAND_IN_FAIL");
    CUresult result = broken(name);
    pthread_mutex_lock(&lock);
    if (!getenv("STAND_IN_SKIP_REPEATS") || !is_repeat()) {
        record("call", name);
        if (wish && ++calls == strtol(wish, NULL, 10) && claim_failure(name))
            result = CUDA_ERROR_ECC_UNCORRECTABLE;
    }
    pthread_mutex_unlock(&lock);
    return result;
}

#define ENTER() \
    do { \
        CUresult failure = enter(__func__); \
        if (failure != CUDA_SUCCESS) \
            return failure; \
    } while (0)

// A call that has nothing to do but fail.
#define IDLE(name, ...) \
    static CUresult name(__VA_ARGS__) { \
        return enter(#name); \
    }

static _Noreturn void misuse(const char *what) {
    record("misuse", what);
    abort();
}

static void *make(const char *kind, size_t size) {
    pthread_mutex_lock(&lock);
    Object *object = objects;
    while (object->kind)
        if (++object == objects + COUNT_OF(objects))
            misuse("too many handles");
    *object = (Object){.kind = kind, .size = size};
    if (size)
        object->bytes = mmap(NULL, size, PROT_READ | PROT_WRITE,
                             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    pthread_mutex_unlock(&lock);
    record("made", kind);
    return object;
}

// A handle is an object's address, or that of its bytes.
static Object *find(const char *kind, uintptr_t handle) {
    for (Object *object = objects; object < objects + COUNT_OF(objects); object++)
        if (object->kind && strcmp(object->kind, kind) == 0 &&
            (handle == (uintptr_t)object || (handle && handle == (uintptr_t)object->bytes)))
            return object;
    misuse(kind);
}

static void release(const char *kind, uintptr_t handle) {
    pthread_mutex_lock(&lock);
    Object *object = find(kind, handle);
    if (object->bytes && !object->is_borrowed)
        munmap(object->bytes, object->size);
    *object = (Object){0};
    pthread_mutex_unlock(&lock);
    record("freed", kind);
}

// The handle counts as freed even if the call fails, since its caller can do no more.
static CUresult destroy(const char *call, const char *kind, uintptr_t handle) {
    release(kind, handle);
    return enter(call);
}

#define DESTROYER(name, Type, kind) \
    static CUresult name(Type handle) { \
        return destroy(#name, kind, (uintptr_t)handle); \
    }

static uint8_t *device_bytes(CUdeviceptr address, size_t size) {
    for (Object *object = objects; object < objects + COUNT_OF(objects); object++)
        if (size <= object->size && address - (uintptr_t)object->bytes <= object->size - size)
            return (uint8_t *)address;
    misuse("an address outside all memory");
}

static CUresult GetErrorName(CUresult result, const char **name) {
    ENTER();
    *name = "CUDA_ERROR_STAND_IN";
    return CUDA_SUCCESS;
}

static CUresult GetErrorString(CUresult result, const char **text) {
    ENTER();
    *text = "failed on request";
    return CUDA_SUCCESS;
}

// A call that gives one value through its parameter `out`.
#define GIVER(name, value, ...) \
    static CUresult name(__VA_ARGS__) { \
        ENTER(); \
        *out = value; \
        return CUDA_SUCCESS; \
    }

static int device_attribute(CUdevice_attribute attribute) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return setting("STAND_IN_CARD", 90) / 10;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return setting("STAND_IN_CARD", 90) % 10;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return 8;
    case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return 2048;
    default: return 1 << 17;
    }
}

static Object *module_of(CUmodule module) {
    return find("module", (uintptr_t)module);
}

static CUdeviceptr memory_make(size_t size) {
    return (uintptr_t)((Object *)make("memory", size))->bytes;
}

static size_t round_up(size_t value, size_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

static CUarray array_make(const CUDA_ARRAY3D_DESCRIPTOR *shape) {
    size_t sample = shape->Format == CU_AD_FORMAT_FLOAT  ? 4
                    : shape->Format == CU_AD_FORMAT_HALF ? 2
                                                         : (size_t)1 << (shape->Format % 8 - 1);
    size_t row_size = round_up(shape->Width * shape->NumChannels * sample, TILE_BYTES),
           height = round_up(shape->Height ? shape->Height : 1, TILE_ROWS),
           size = row_size * height * (shape->Depth ? shape->Depth : 1);
    Object *array = make("array", shape->Flags & CUDA_ARRAY3D_DEFERRED_MAPPING ? 0 : size);
    RECORD("array", "%zux%zux%zu flags %u", shape->Width, shape->Height, shape->Depth,
           shape->Flags);
    array->row_size = row_size;
    array->height = height;
    return (CUarray)array;
}

IDLE(Init, unsigned flags)
GIVER(DriverGetVersion, setting("STAND_IN_VERSION", 99000), int *out)
GIVER(DeviceGetCount, 1, int *out)
GIVER(DeviceGet, index, CUdevice *out, int index)
GIVER(DeviceGetAttribute, device_attribute(which), int *out, CUdevice_attribute which,
      CUdevice card)
GIVER(DeviceTotalMem, (size_t)2 << 30, size_t *out, CUdevice card)
GIVER(DeviceGetTexture1DLinearMaxWidth, 1 << 28, size_t *out, CUarray_format format,
      unsigned channels, CUdevice card)
GIVER(DevicePrimaryCtxRetain, make("context", 0), CUcontext *out, CUdevice card)
IDLE(CtxGetCurrent, CUcontext *context)
IDLE(CtxSetCurrent, CUcontext context)
IDLE(CtxSynchronize, void)
GIVER(ModuleLoadDataEx, make("module", 0), CUmodule *out, const void *image, unsigned count,
      CUjit_option *options, void **values)
DESTROYER(ModuleUnload, CUmodule, "module")
GIVER(ModuleGetFunction, (CUfunction)module_of(module), CUfunction *out, CUmodule module,
      const char *name)
GIVER(ModuleGetGlobal, (uintptr_t)module_of(module)->bytes, CUdeviceptr *out, size_t *size,
      CUmodule module, const char *name)
GIVER(ModuleGetTexRef, (CUtexref)module_of(module), CUtexref *out, CUmodule module,
      const char *name)
GIVER(ModuleGetSurfRef, (CUsurfref)module_of(module), CUsurfref *out, CUmodule module,
      const char *name)
GIVER(MemGetInfo, (size_t)2 << 30, size_t *out, size_t *total)
GIVER(MemAlloc, memory_make(size), CUdeviceptr *out, size_t size)
DESTROYER(MemFree, CUdeviceptr, "memory")
GIVER(Array3DCreate, array_make(shape), CUarray *out, const CUDA_ARRAY3D_DESCRIPTOR *shape)
DESTROYER(ArrayDestroy, CUarray, "array")
GIVER(MipmappedArrayGetLevel, find("mipmap", (uintptr_t)mipmap)->levels[level], CUarray *out,
      CUmipmappedArray mipmap, unsigned level)
DESTROYER(TexObjectDestroy, CUtexObject, "texture")
GIVER(SurfObjectCreate, (uintptr_t)make("surface", 0), CUsurfObject *out,
      const CUDA_RESOURCE_DESC *resource)
DESTROYER(SurfObjectDestroy, CUsurfObject, "surface")
GIVER(TexRefSetAddress, 0, size_t *out, CUtexref texture, CUdeviceptr address, size_t size)
IDLE(TexRefSetAddress2D, CUtexref texture, const CUDA_ARRAY_DESCRIPTOR *shape, CUdeviceptr address,
     size_t pitch)
IDLE(TexRefSetArray, CUtexref texture, CUarray array, unsigned flags)
IDLE(TexRefSetMipmappedArray, CUtexref texture, CUmipmappedArray array, unsigned flags)
IDLE(TexRefSetMipmapFilterMode, CUtexref texture, CUfilter_mode mode)
IDLE(TexRefSetMipmapLevelClamp, CUtexref texture, float lowest, float highest)
IDLE(TexRefSetMipmapLevelBias, CUtexref texture, float bias)
IDLE(TexRefSetBorderColor, CUtexref texture, float *colour)
IDLE(TexRefSetFormat, CUtexref texture, CUarray_format format, int channels)
IDLE(TexRefSetFlags, CUtexref texture, unsigned flags)
IDLE(TexRefSetFilterMode, CUtexref texture, CUfilter_mode mode)
IDLE(TexRefSetAddressMode, CUtexref texture, int axis, CUaddress_mode mode)
IDLE(SurfRefSetArray, CUsurfref surface, CUarray array, unsigned flags)
GIVER(FuncGetAttribute, which == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024 : 0, int *out,
      CUfunction_attribute which, CUfunction function)
IDLE(FuncSetAttribute, CUfunction function, CUfunction_attribute which, int value)
GIVER(StreamCreate, make("stream", 0), CUstream *out, unsigned flags)
DESTROYER(StreamDestroy, CUstream, "stream")
IDLE(StreamSynchronize, CUstream stream)
GIVER(EventCreate, make("event", 0), CUevent *out, unsigned flags)
DESTROYER(EventDestroy, CUevent, "event")
IDLE(EventRecord, CUevent event, CUstream stream)
IDLE(EventQuery, CUevent event)
GIVER(EventElapsedTime, 10, float *out, CUevent start, CUevent stop)
GIVER(OccupancyMaxActiveBlocksPerMultiprocessor, 1, int *out, CUfunction function, int threads,
      size_t shared)
DESTROYER(MemFreeHost, void *, "pin")
DESTROYER(MemHostUnregister, void *, "pin")
GIVER(MemCreate, (uintptr_t)make("pool", size), CUmemGenericAllocationHandle *out, size_t size,
      const CUmemAllocationProp *kind, unsigned long long flags)
DESTROYER(MemRelease, CUmemGenericAllocationHandle, "pool")

static CUresult DeviceGetName(char *name, int size, CUdevice card) {
    ENTER();
    snprintf(name, (size_t)size, "the stand-in");
    return CUDA_SUCCESS;
}

static CUresult MipmappedArrayCreate(CUmipmappedArray *out, const CUDA_ARRAY3D_DESCRIPTOR *shape,
                                     unsigned levels) {
    ENTER();
    Object *mipmap = make("mipmap", 0);
    CUDA_ARRAY3D_DESCRIPTOR level = *shape;
    for (unsigned i = 0; i < levels; i++) {
        mipmap->levels[i] = array_make(&level);
        level.Width -= level.Width > 1 ? (level.Width + 1) / 2 : 0;
        level.Height -= level.Height > 1 ? (level.Height + 1) / 2 : 0;
    }
    *out = (CUmipmappedArray)mipmap;
    return CUDA_SUCCESS;
}

static CUresult MipmappedArrayDestroy(CUmipmappedArray handle) {
    for (const CUarray *level = find("mipmap", (uintptr_t)handle)->levels; *level; level++)
        release("array", (uintptr_t)*level);
    return destroy(__func__, "mipmap", (uintptr_t)handle);
}

static CUresult TexObjectCreate(CUtexObject *out, const CUDA_RESOURCE_DESC *resource,
                                const CUDA_TEXTURE_DESC *texture,
                                const CUDA_RESOURCE_VIEW_DESC *view) {
    ENTER();
    if (resource->resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY &&
        find("mipmap", (uintptr_t)resource->res.mipmap.hMipmappedArray))
        RECORD("levels", "%g to %g filter %d normalized %d", texture->minMipmapLevelClamp,
               texture->maxMipmapLevelClamp, (int)texture->mipmapFilterMode,
               !!(texture->flags & CU_TRSF_NORMALIZED_COORDINATES));
    *out = (uintptr_t)make("texture", 0);
    return CUDA_SUCCESS;
}

static CUresult LaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                        unsigned grid_z, unsigned block_x, unsigned block_y,
                                        unsigned block_z, unsigned shared, CUstream stream,
                                        void **parameters) {
    ENTER();
    RECORD("cooperative", "%d", *(const int *)parameters[1]);
    return CUDA_SUCCESS;
}

// All the tests' PTX is of version 7.8 or later.
static CUresult ModuleLoadData(CUmodule *module, const void *image) {
    ENTER();
    bool is_ptx = strstr(image, ".version");
    if (is_ptx && setting("STAND_IN_VERSION", 11080) < 11080)
        return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    if (is_ptx && getenv("STAND_IN_NO_JIT"))
        return CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
    const char *path = getenv("STAND_IN_SAVES");
    FILE *saved = is_ptx && path ? fopen(path, "we") : NULL;
    if (saved) {
        fputs(image, saved);
        fclose(saved);
    }
    *module = make("module", VARIABLE_SIZE);
    ((Object *)*module)->is_machine_code = !is_ptx;
    return CUDA_SUCCESS;
}

static CUresult MemHostAlloc(void **memory, size_t size, unsigned flags) {
    ENTER();
    *memory = ((Object *)make("pin", size))->bytes;
    if (size == sizeof *mapped)
        mapped = *memory;
    return CUDA_SUCCESS;
}

static CUresult LaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                             unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                             CUstream stream, void **parameters, void **extra) {
    ENTER();
    if (mapped)
        *mapped = (uint64_t)setting("STAND_IN_REFUSED", 0);
    const char *line = getenv("STAND_IN_PRINTS");
    if (line && ((Object *)function)->is_machine_code)
        puts(line);
    return CUDA_SUCCESS;
}

static CUresult CtxSetLimit(CUlimit limit, size_t value) {
    ENTER();
    RECORD(limit == CU_LIMIT_STACK_SIZE         ? "stack"
           : limit == CU_LIMIT_MALLOC_HEAP_SIZE ? "heap"
                                                : "printf",
           "%zu", value);
    return CUDA_SUCCESS;
}

// The context is the first thing made.
static CUresult DevicePrimaryCtxRelease(CUdevice card) {
    return destroy(__func__, "context", (uintptr_t)objects);
}

static CUresult MemHostRegister(void *memory, size_t size, unsigned flags) {
    ENTER();
    Object *pin = make("pin", 0);
    pin->bytes = memory;
    pin->is_borrowed = true;
    return CUDA_SUCCESS;
}

static CUresult MemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
    ENTER();
    memset(device_bytes(to, size), value, size < TIMING_SIZE ? size : 0);
    return CUDA_SUCCESS;
}

static CUresult MemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
    ENTER();
    memcpy(device_bytes(to, size), from, size);
    return CUDA_SUCCESS;
}

static CUresult MemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
    ENTER();
    memcpy(to, device_bytes(from, size), size);
    return CUDA_SUCCESS;
}

static CUresult MemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    ENTER();
    memcpy(device_bytes(to, size), device_bytes(from, size), size < TIMING_SIZE ? size : 0);
    return CUDA_SUCCESS;
}

// One end of a copy: an array, or else rows.
typedef struct {
    const Object *array;
    uint8_t *rows;
    size_t pitch, height;
} Side;

static Side side_of(CUmemorytype type, const void *host, CUdeviceptr device, CUarray array,
                    size_t pitch, size_t height) {
    if (type == CU_MEMORYTYPE_ARRAY)
        return (Side){.array = find("array", (uintptr_t)array)};
    return (Side){NULL, type == CU_MEMORYTYPE_HOST ? (uint8_t *)host : device_bytes(device, 1),
                  pitch, height};
}

static uint8_t *side_at(const Side *side, size_t x, size_t y, size_t z) {
    if (!side->array)
        return side->rows + (z * side->height + y) * side->pitch + x;
    y += z * side->array->height;
    return side->array->bytes + y / TILE_ROWS * TILE_ROWS * side->array->row_size + x * TILE_ROWS +
           y % TILE_ROWS * TILE_BYTES;
}

static CUresult Memcpy3DAsync(const CUDA_MEMCPY3D *c, CUstream stream) {
    ENTER();
    Side from = side_of(c->srcMemoryType, c->srcHost, c->srcDevice, c->srcArray, c->srcPitch,
                        c->srcHeight),
         to = side_of(c->dstMemoryType, c->dstHost, c->dstDevice, c->dstArray, c->dstPitch,
                      c->dstHeight);
    for (size_t z = 0; z < c->Depth; z++)
        for (size_t y = 0; y < c->Height; y++)
            for (size_t x = 0; x < c->WidthInBytes; x += TILE_BYTES)
                memcpy(side_at(&to, x, y, z), side_at(&from, x, y, z),
                       c->WidthInBytes - x < TILE_BYTES ? c->WidthInBytes - x : TILE_BYTES);
    return CUDA_SUCCESS;
}

static CUresult MemMapArrayAsync(CUarrayMapInfo *mapping, unsigned count, CUstream stream) {
    ENTER();
    Object *array = find("array", (uintptr_t)mapping->resource.array);
    array->bytes = find("pool", mapping->memHandle.memHandle)->bytes + mapping->offset;
    array->is_borrowed = true;
    return CUDA_SUCCESS;
}

static CUresult ArrayGetMemoryRequirements(CUDA_ARRAY_MEMORY_REQUIREMENTS *needs, CUarray handle,
                                           CUdevice card) {
    ENTER();
    const Object *array = find("array", (uintptr_t)handle);
    needs->size = array->row_size * array->height;
    return CUDA_SUCCESS;
}

// cuda.h may rename it to a later version.
#undef cuGetProcAddress
CUresult cuGetProcAddress(const char *name, void **address, int version, cuuint64_t flags);

CUresult cuGetProcAddress(const char *name, void **address, int version, cuuint64_t flags) {
#define MEMBER(call, abi) .call = (call),
    static const Driver table = {DRIVER_CALLS(MEMBER)};
    const char *lacking = getenv("STAND_IN_LACKS");
    *address = NULL;
    if (lacking && strcmp(lacking, name + 2) == 0)
        return CUDA_ERROR_NOT_FOUND;
#define OFFER(call, abi) \
    if (strcmp(name, "cu" #call) == 0 && version == (abi)) \
        memcpy((void *)address, (const void *)&table.call, sizeof *address);
    DRIVER_CALLS(OFFER)
    return *address ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}
// NOLINTEND(misc-unused-parameters,readability-non-const-parameter,performance-no-int-to-ptr)
