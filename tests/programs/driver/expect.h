// Each check prints a line, and one that is not as it says makes the program's exit code 1.
#pragma once

#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int failures;

static inline void expect_result(CUresult expected, CUresult result, const char *call) {
    const char *name = NULL;
    cuGetErrorName(result, &name);
    printf("%s: %s%s\n", call, name, result == expected ? "" : " (WRONG)");
    failures += result != expected;
}

static inline void expect_value(double expected, double value, const char *expression) {
    printf("%s = %.10g%s\n", expression, value, value == expected ? "" : " (WRONG)");
    failures += value != expected;
}

#define OK(...) expect_result(CUDA_SUCCESS, (__VA_ARGS__), #__VA_ARGS__)
#define FAILS(error, ...) expect_result(CUDA_ERROR_##error, (__VA_ARGS__), #__VA_ARGS__)
#define IS(expected, ...) expect_value(expected, (double)(__VA_ARGS__), #__VA_ARGS__)
#define HOLDS(...) expect_value(1, !!(__VA_ARGS__), #__VA_ARGS__)
// For what only sets the scene.
#define MUST(...) must((__VA_ARGS__), #__VA_ARGS__)

static inline void must(CUresult result, const char *call) {
    if (result == CUDA_SUCCESS)
        return;
    expect_result(CUDA_SUCCESS, result, call);
    exit(1);
}

static inline CUcontext start(void) {
    CUcontext context;
    MUST(cuInit(0));
    MUST(cuDevicePrimaryCtxRetain(&context, 0));
    MUST(cuCtxSetCurrent(context));
    return context;
}

static inline CUmodule load_kernels(void) {
    CUmodule module;
    MUST(cuModuleLoad(&module, "kernels.ptx"));
    return module;
}

static inline CUfunction function_in(CUmodule module, const char *name) {
    CUfunction function;
    MUST(cuModuleGetFunction(&function, module, name));
    return function;
}

static inline CUresult launch(CUfunction function, unsigned threads, CUstream stream,
                              void **arguments) {
    return cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, stream, arguments, NULL);
}

#define WITH(...) ((void *[]){__VA_ARGS__})

// It holds the integers 0, 1, 2 and so on.
static inline CUdeviceptr counting(int count) {
    CUdeviceptr address;
    int *numbers = malloc(count * sizeof *numbers);
    for (int i = 0; i < count; i++)
        numbers[i] = i;
    MUST(cuMemAlloc(&address, count * sizeof *numbers));
    MUST(cuMemcpyHtoD(address, numbers, count * sizeof *numbers));
    free(numbers);
    return address;
}

static inline int integer_at(CUdeviceptr address, size_t index) {
    int value;
    MUST(cuMemcpyDtoH(&value, address + index * sizeof value, sizeof value));
    return value;
}

static inline float float_at(CUdeviceptr address, size_t index) {
    float value;
    MUST(cuMemcpyDtoH(&value, address + index * sizeof value, sizeof value));
    return value;
}

// Fills a whole array from packed texels of that size.
static inline void fill_array(CUarray array, const void *texels, size_t size) {
    CUDA_ARRAY3D_DESCRIPTOR shape;
    MUST(cuArray3DGetDescriptor(&shape, array));
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = texels,
                          .srcPitch = shape.Width * size,
                          .srcHeight = shape.Height ? shape.Height : 1,
                          .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                          .dstArray = array,
                          .WidthInBytes = shape.Width * size,
                          .Height = shape.Height ? shape.Height : 1,
                          .Depth = shape.Depth ? shape.Depth : 1};
    MUST(cuMemcpy3D(&copy));
}

static inline int finish(void) {
    return failures != 0;
}
