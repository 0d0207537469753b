// Launches of every kind, kernels' attributes, and occupancy. launches/other.cu is part of it.
#include "expect.h"

const cudaError_t BAD_SHAPE =
    CUDART_VERSION < 13000 ? cudaErrorInvalidConfiguration : cudaErrorInvalidValue;
#include "launches/other.h"

#include <cooperative_groups.h>

static int *out;

struct Mixed {
    char small;
    double large;
    short list[3];
};

static __global__ void own(int *result) {
    *result = 1;
}

__global__ void shape(int *result) {
    *result = gridDim.x * 100000 + gridDim.y * 10000 + gridDim.z * 1000 + blockDim.x * 100 +
              blockDim.y * 10 + blockDim.z;
}

__global__ void mix(char first, Mixed mixed, int *result) {
    *result = first + mixed.small + int(mixed.large) + mixed.list[2];
}

__global__ void last_shared(int *result, int count) {
    extern __shared__ int dynamic[];
    dynamic[count - 1] = count;
    __syncthreads();
    *result = dynamic[count - 1];
}

__global__ __launch_bounds__(64) void bounded(int *result) {
    __shared__ int fixed[64];
    fixed[threadIdx.x] = threadIdx.x;
    __syncthreads();
    result[0] = fixed[blockDim.x - 1];
}

__global__ void meet(int *result) {
    if (blockIdx.x == 1)
        result[1] = 77;
    cooperative_groups::this_grid().sync();
    if (blockIdx.x == 0)
        result[0] = result[1];
}

static int launches_too() {
    own<<<1, 1>>>(out + 1);
    return 3;
}

static void chevrons() {
    LAUNCH(cudaSuccess, shape<<<dim3(2, 3, 4), dim3(5, 6, 7)>>>(out));
    IS(234567, at(out));
    LAUNCH(cudaSuccess, mix<<<1, 1>>>(1, Mixed{20, 300.5, {0, 0, 4000}}, out));
    IS(4321, at(out));
    LAUNCH(cudaSuccess, scaled<char, 3><<<1, 1>>>(out, 5));
    IS(16, at(out));
    LAUNCH(cudaSuccess, scaled<double, 2><<<1, 1>>>(out, 5.5));
    IS(19, at(out));
    LAUNCH(cudaSuccess, launch_other_template(out));
    IS(19, at(out));
    LAUNCH(cudaSuccess, own<<<1, 1>>>(out));
    IS(1, at(out));
    LAUNCH(cudaSuccess, launch_other_own(out));
    IS(2, at(out));
    LAUNCH(cudaSuccess, elsewhere<<<1, 1>>>(out));
    IS(3, at(out));
    LAUNCH(cudaSuccess, last_shared<<<1, 1, 12>>>(out, launches_too()));
    IS(3, at(out));

    LAUNCH(BAD_SHAPE, own<<<1, 1025>>>(out));
    LAUNCH(BAD_SHAPE, own<<<1, dim3(1, 1, 65)>>>(out));
    LAUNCH(BAD_SHAPE, own<<<dim3(1, 65536), 1>>>(out));
    LAUNCH(BAD_SHAPE, own<<<0, 1>>>(out));
    LAUNCH(cudaErrorInvalidValue, last_shared<<<1, 1, 65536>>>(out, 16384));
    OK(cudaFuncSetAttribute(last_shared, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536));
    LAUNCH(cudaSuccess, last_shared<<<1, 1, 65536>>>(out, 16384));
    IS(16384, at(out));
}

static void calls() {
    void *values[] = {&out};
    OK(cudaLaunchKernel((const void *)shape, 9, 8, values));
    IS(911811, at(out));
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3(2, 2);
    config.blockDim = 3;
    OK(cudaLaunchKernelEx(&config, shape, out));
    IS(221311, at(out));
    OK(cudaLaunchCooperativeKernel((const void *)meet, 2, 1, values));
    IS(77, at(out));
    GIVES(cudaErrorCooperativeLaunchTooLarge,
          cudaLaunchCooperativeKernel((const void *)meet, 1 << 20, 1, values));
    GIVES(cudaErrorInvalidDeviceFunction, cudaLaunchKernel((const void *)NULL, 1, 1, values));
}

static void attributes() {
    cudaFuncAttributes has;
    int blocks = 0, threads = 0;
    OK(cudaFuncGetAttributes(&has, bounded));
    IS(256, has.sharedSizeBytes);
    IS(64, has.maxThreadsPerBlock);
    OK(cudaFuncSetCacheConfig(bounded, cudaFuncCachePreferShared));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, bounded, 64, 0));
    HOLDS(blocks >= 1);
    OK(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, bounded));
    IS(64, threads);
    GIVES(cudaErrorInvalidValue, cudaFuncGetAttributes(NULL, bounded));
    GIVES(cudaErrorInvalidValue,
          cudaFuncSetAttribute(bounded, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 30));
    GIVES(cudaErrorInvalidDeviceFunction, cudaFuncGetAttributes(&has, (const void *)NULL));
}

int main() {
    OK(cudaMalloc(&out, 2 * sizeof *out));
    chevrons();
    calls();
    attributes();
    return finish();
}
