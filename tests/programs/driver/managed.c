// Managed memory, and advice on it.
#include "expect.h"

static int advice(CUmem_range_attribute attribute, CUdeviceptr address, size_t size) {
    int value;
    MUST(cuMemRangeGetAttribute(&value, sizeof value, attribute, address, size));
    return value;
}

static void variables(void) {
    const char *code = ".version 7.8\n.target sm_52\n.address_size 64\n"
                       ".visible .global .attribute(.managed) .align 4 .u32 both = 9;";
    CUmodule module;
    CUlibrary library;
    CUdeviceptr address;
    MUST(cuModuleLoadData(&module, code));
    OK(cuModuleGetGlobal(&address, NULL, module, "both"));
    IS(9, *(int *)address);
    MUST(cuLibraryLoadData(&library, code, NULL, NULL, 0, NULL, NULL, 0));
    OK(cuLibraryGetManaged(&address, NULL, library, "both"));
}

int main(void) {
    CUmemLocation device = {CU_MEM_LOCATION_TYPE_DEVICE};
    CUdeviceptr address;
    int factor = 3, is_managed = 0;
    size_t half = 1 << 20;
    start();
    FAILS(INVALID_VALUE, cuMemAllocManaged(&address, 8, 0));
    FAILS(INVALID_VALUE, cuMemAllocManaged(&address, 0, CU_MEM_ATTACH_GLOBAL));
    OK(cuMemAllocManaged(&address, 2 * half, CU_MEM_ATTACH_GLOBAL));
    OK(cuPointerGetAttribute(&is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED, address));
    IS(1, is_managed);
    int *numbers = (int *)address;
    numbers[1] = 5;
    OK(launch(function_in(load_kernels(), "scale"), 2, NULL, WITH(&address, &factor)));
    OK(cuCtxSynchronize());
    IS(15, numbers[1]);
    OK(cuMemAdvise_v2(address, half, CU_MEM_ADVISE_SET_READ_MOSTLY, device));
    IS(1, advice(CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, address, half));
    IS(0, advice(CU_MEM_RANGE_ATTRIBUTE_READ_MOSTLY, address, 2 * half));
    IS(CU_DEVICE_INVALID, advice(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, address, half));
    OK(cuMemPrefetchAsync_v2(address, half, device, 0, NULL));
    IS(0, advice(CU_MEM_RANGE_ATTRIBUTE_LAST_PREFETCH_LOCATION, address, half));
    FAILS(INVALID_VALUE, cuMemPrefetchAsync_v2(counting(1), 4, device, 0, NULL));
    FAILS(INVALID_VALUE, cuStreamAttachMemAsync(NULL, address, 0, CU_MEM_ATTACH_SINGLE));
    OK(cuMemFree(address));
    variables();
    return finish();
}
