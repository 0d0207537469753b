// Linear memory of every kind. The runtime lets a program allocate nothing and free NULL, which the
// driver does not.
#include "base/checked.h"
#include "cuda/runtime/context.h"

#include <string.h>

// The driver's least, since the runtime is not told the size of an element.
enum { PITCH_ELEMENT_BYTES = 4 };

static Result allocation_start(void **memory) {
    TRY(context_use());
    return memory ? cudaSuccess
                  : REFUSE(cudaErrorInvalidValue,
                           "the place for the new pointer is NULL" REMEDY
                           "pass the pointer's address, as in (void **)&pointer");
}

static Result allocate_nothing(void **memory) {
    *memory = NULL;
    return cudaSuccess;
}

Result RUNTIME(cudaMalloc)(void **memory, size_t size) {
    TRY(allocation_start(memory));
    return size ? cuMemAlloc((CUdeviceptr *)memory, size) : allocate_nothing(memory);
}

Result RUNTIME(cudaMallocAsync)(void **memory, size_t size, cudaStream_t stream) {
    TRY(allocation_start(memory));
    return size ? cuMemAllocAsync((CUdeviceptr *)memory, size, stream) : allocate_nothing(memory);
}

Result RUNTIME(cudaMallocManaged)(void **memory, size_t size, unsigned flags) {
    TRY(allocation_start(memory));
    return size ? cuMemAllocManaged((CUdeviceptr *)memory, size, flags) : allocate_nothing(memory);
}

Result RUNTIME(cudaMallocPitch)(void **memory, size_t *pitch, size_t width, size_t height) {
    TRY(allocation_start(memory));
    if (width && height)
        return cuMemAllocPitch((CUdeviceptr *)memory, pitch, width, height, PITCH_ELEMENT_BYTES);
    REQUIRE(pitch, "the pitch");
    *pitch = 0;
    return allocate_nothing(memory);
}

Result RUNTIME(cudaMalloc3D)(struct cudaPitchedPtr *memory, struct cudaExtent extent) {
    REQUIRE(memory, "the result");
    size_t rows = size_mul(extent.height, extent.depth);
    TRY(RUNTIME(cudaMallocPitch)(&memory->ptr, &memory->pitch, extent.width, rows));
    memory->xsize = extent.width;
    memory->ysize = extent.height;
    return cudaSuccess;
}

Result RUNTIME(cudaHostAlloc)(void **memory, size_t size, unsigned flags) {
    TRY(allocation_start(memory));
    return size ? cuMemHostAlloc(memory, size, flags) : allocate_nothing(memory);
}

Result RUNTIME(cudaMallocHost)(void **memory, size_t size) {
    return RUNTIME(cudaHostAlloc)(memory, size, cudaHostAllocDefault);
}

Result RUNTIME(cudaFree)(void *memory) {
    TRY(context_use());
    return cuMemFree(device_address(memory));
}

Result RUNTIME(cudaFreeAsync)(void *memory, cudaStream_t stream) {
    TRY(context_use());
    return memory ? cuMemFreeAsync(device_address(memory), stream) : CUDA_SUCCESS;
}

Result RUNTIME(cudaFreeHost)(void *memory) {
    TRY(context_use());
    return memory ? cuMemFreeHost(memory) : CUDA_SUCCESS;
}

Result RUNTIME(cudaPointerGetAttributes)(struct cudaPointerAttributes *attributes,
                                         const void *pointer) {
    REQUIRE(attributes, "the attributes");
    TRY(context_use());
    struct cudaPointerAttributes found = {0};
    unsigned type = 0, is_managed = 0;
    CUpointer_attribute names[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_HOST_POINTER};
    void *values[] = {&type, &is_managed, &found.device, &found.devicePointer, &found.hostPointer};
    TRY(cuPointerGetAttributes(COUNT_OF(names), names, values, device_address(pointer)));
    found.type = is_managed                     ? cudaMemoryTypeManaged
                 : type == CU_MEMORYTYPE_HOST   ? cudaMemoryTypeHost
                 : type == CU_MEMORYTYPE_DEVICE ? cudaMemoryTypeDevice
                                                : cudaMemoryTypeUnregistered;
    if (found.type == cudaMemoryTypeUnregistered)
        found.device = cudaInvalidDeviceId;
    // CUDA 12's struct ends there.
    memcpy(attributes, &found,
           offsetof(struct cudaPointerAttributes, hostPointer) + sizeof(void *));
    return cudaSuccess;
}

Result RUNTIME(cudaMemRangeGetAttribute)(void *value, size_t value_size,
                                         enum cudaMemRangeAttribute attribute, const void *memory,
                                         size_t size) {
    TRY(context_use());
    return cuMemRangeGetAttribute(value, value_size, (CUmem_range_attribute)attribute,
                                  device_address(memory), size);
}

Result RUNTIME(cudaMemRangeGetAttributes)(void **values, size_t *value_sizes,
                                          enum cudaMemRangeAttribute *attributes, size_t count,
                                          const void *memory, size_t size) {
    TRY(context_use());
    return cuMemRangeGetAttributes(values, value_sizes, (CUmem_range_attribute *)attributes, count,
                                   device_address(memory), size);
}

Result RUNTIME(cudaMemPoolExportPointer)(struct cudaMemPoolPtrExportData *data, void *memory) {
    TRY(context_use());
    return cuMemPoolExportPointer((CUmemPoolPtrExportData *)data, device_address(memory));
}

Result RUNTIME(cudaIpcGetMemHandle)(cudaIpcMemHandle_t *handle, void *memory) {
    TRY(context_use());
    return cuIpcGetMemHandle((CUipcMemHandle *)handle, device_address(memory));
}

Result RUNTIME(cudaIpcOpenMemHandle)(void **memory, cudaIpcMemHandle_t handle, unsigned flags) {
    CUipcMemHandle same;
    memcpy(&same, &handle, sizeof same);
    TRY(context_use());
    return cuIpcOpenMemHandle((CUdeviceptr *)memory, same, flags);
}

Result RUNTIME(cudaIpcCloseMemHandle)(void *memory) {
    TRY(context_use());
    return cuIpcCloseMemHandle(device_address(memory));
}
