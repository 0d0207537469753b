// Memory of every kind, and what can be asked about its addresses.
#include "expect.h"

static CUfunction scale;

static CUresult triple(CUdeviceptr data) {
    int factor = 3;
    MUST(launch(scale, 2, NULL, WITH(&data, &factor)));
    return cuCtxSynchronize();
}

static uint64_t about(CUdeviceptr address, CUpointer_attribute attribute) {
    uint64_t value = 0;
    MUST(cuPointerGetAttribute(&value, attribute, address));
    return value;
}

static void linear(void) {
    CUdeviceptr address, base;
    size_t size, pitch;
    unsigned type = 7;
    FAILS(INVALID_VALUE, cuMemAlloc(&address, 0));
    FAILS(INVALID_VALUE, cuMemAlloc(NULL, 4));
    FAILS(OUT_OF_MEMORY, cuMemAlloc(&address, (size_t)1 << 50));
    OK(cuMemAlloc(&address, 1000));
    IS(0, address % 256);
    OK(cuMemGetAddressRange(&base, &size, address + 999));
    HOLDS(base == address && size == 1000);
    IS(CU_MEMORYTYPE_DEVICE, about(address + 5, CU_POINTER_ATTRIBUTE_MEMORY_TYPE));
    HOLDS(about(address + 5, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) == address);
    FAILS(INVALID_VALUE, cuPointerGetAttribute(&base, CU_POINTER_ATTRIBUTE_HOST_POINTER, address));
    FAILS(INVALID_VALUE, cuMemFree(address + 4));
    OK(cuMemFree(address));
    FAILS(INVALID_VALUE, cuMemFree(address));
    OK(cuMemFree(0));
    CUpointer_attribute which = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    FAILS(INVALID_VALUE, cuPointerGetAttribute(&type, which, (CUdeviceptr)&size));
    OK(cuPointerGetAttributes(1, &which, WITH(&type), (CUdeviceptr)&size));
    IS(0, type);
    OK(cuMemAllocPitch(&address, &pitch, 513, 3, 4));
    IS(1024, pitch);
    FAILS(INVALID_VALUE, cuMemAllocPitch(&address, &pitch, 513, 3, 5));
}

static void hosts(void) {
    int *pinned, *own = aligned_alloc(4096, 4096);
    CUdeviceptr address;
    unsigned flags;
    OK(cuMemHostAlloc((void **)&pinned, 8, CU_MEMHOSTALLOC_DEVICEMAP));
    OK(cuMemHostGetDevicePointer(&address, pinned, 0));
    OK(cuMemHostGetFlags(&flags, pinned));
    IS(CU_MEMHOSTALLOC_DEVICEMAP, flags);
    IS(CU_MEMORYTYPE_HOST, about(address, CU_POINTER_ATTRIBUTE_MEMORY_TYPE));
    pinned[1] = 5;
    OK(triple(address));
    IS(15, pinned[1]);
    FAILS(INVALID_VALUE, cuMemFree(address));
    OK(cuMemFreeHost(pinned));
    FAILS(INVALID_VALUE, cuMemFreeHost(own));
    FAILS(INVALID_VALUE, cuMemHostGetDevicePointer(&address, own, 0));
    FAILS(HOST_MEMORY_NOT_REGISTERED, cuMemHostUnregister(own));
    OK(cuMemHostRegister(own, 4096, CU_MEMHOSTREGISTER_DEVICEMAP));
    FAILS(HOST_MEMORY_ALREADY_REGISTERED, cuMemHostRegister(own + 1, 4, 0));
    OK(cuMemHostGetDevicePointer(&address, own, 0));
    own[0] = own[1] = 7;
    OK(triple(address));
    IS(21, own[1]);
    OK(cuMemHostUnregister(own));
    free(own);
}

static void pools(void) {
    CUmemPoolProps kind = {CU_MEM_ALLOCATION_TYPE_PINNED,
                           .location = {CU_MEM_LOCATION_TYPE_DEVICE}};
    CUmemoryPool pool;
    CUdeviceptr address;
    cuuint64_t used;
    OK(cuMemAllocAsync(&address, 8, NULL));
    OK(cuMemsetD32Async(address, 2, 2, NULL));
    OK(triple(address));
    IS(6, integer_at(address, 1));
    OK(cuMemFreeAsync(address, NULL));
    OK(cuDeviceGetDefaultMemPool(&pool, 0));
    FAILS(INVALID_VALUE, cuMemPoolDestroy(pool));
    OK(cuMemPoolCreate(&pool, &kind));
    OK(cuMemAllocFromPoolAsync(&address, 4096, pool, NULL));
    OK(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
    IS(4096, used);
    FAILS(INVALID_VALUE, cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
    OK(cuMemFreeAsync(address, NULL));
    OK(cuCtxSynchronize());
    OK(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used));
    IS(0, used);
    OK(cuMemPoolDestroy(pool));
}

// The same memory is mapped twice, side by side.
static void mappings(void) {
    CUmemAllocationProp kind = {CU_MEM_ALLOCATION_TYPE_PINNED,
                                .location = {CU_MEM_LOCATION_TYPE_DEVICE}};
    CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    CUmemGenericAllocationHandle memory;
    CUdeviceptr address;
    size_t size;
    OK(cuMemGetAllocationGranularity(&size, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    FAILS(INVALID_VALUE, cuMemCreate(&memory, size + 1, &kind, 0));
    OK(cuMemCreate(&memory, size, &kind, 0));
    OK(cuMemAddressReserve(&address, 2 * size, 0, 0, 0));
    FAILS(INVALID_VALUE, cuMemcpyHtoD(address, &size, 4));
    OK(cuMemMap(address, size, 0, memory, 0));
    FAILS(INVALID_VALUE, cuMemMap(address, size, 0, memory, 0));
    OK(cuMemMap(address + size, size, 0, memory, 0));
    OK(cuMemRelease(memory));
    OK(cuMemSetAccess(address, 2 * size, &access, 1));
    OK(cuMemsetD32(address + size - 4, 4, 2));
    OK(triple(address + size - 4));
    HOLDS(integer_at(address, 0) == 12 && integer_at(address, size / 2 - 1) == 12);
    FAILS(INVALID_VALUE, cuMemAddressFree(address, size));
    OK(cuMemUnmap(address, 2 * size));
    OK(cuMemAddressFree(address, 2 * size));
}

int main(void) {
    start();
    scale = function_in(load_kernels(), "scale");
    linear();
    hosts();
    pools();
    mappings();
    return finish();
}
