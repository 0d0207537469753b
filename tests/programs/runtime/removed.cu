// The other calls and fields that are gone. Of NVIDIA's toolkits, it needs CUDA 11.
#include "expect.h"

__global__ void add(char small, long long large, int *result) {
    *result = small + large + blockDim.x;
}

static int attribute(cudaDeviceAttr name) {
    int value = -1;
    cudaDeviceGetAttribute(&value, name, 0);
    return value;
}

int main() {
    cudaDeviceProp has;
    OK(cudaGetDeviceProperties(&has, 0));
    HOLDS(has.clockRate > 0 && has.clockRate == attribute(cudaDevAttrClockRate));
    HOLDS(has.memoryClockRate == attribute(cudaDevAttrMemoryClockRate));
    HOLDS(has.computeMode == attribute(cudaDevAttrComputeMode));
    IS(1, has.deviceOverlap);

    size_t size = 0;
    OK(cudaThreadSetLimit(cudaLimitMallocHeapSize, 16 << 20));
    OK(cudaThreadGetLimit(&size, cudaLimitMallocHeapSize));
    IS(16 << 20, size);

    int *out;
    OK(cudaMalloc(&out, sizeof *out));
    LAUNCH(cudaSuccess, add<<<1, 3>>>(20, 100, out));
    OK(cudaThreadSynchronize());
    IS(123, at(out));
    OK(cudaThreadExit());
    GIVES(cudaErrorInvalidValue, cudaFree(out));
    return finish();
}
