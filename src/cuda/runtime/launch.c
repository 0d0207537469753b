// Launches, and the configurations that wait for one.
#include "base/checked.h"
#include "cuda/runtime/errors.h"
#include "cuda/runtime/reference.h"

#include <string.h>

enum { MOST_NESTED = 16, MOST_ARGUMENT_BYTES = 4096 };

// A launch's arguments may launch kernels themselves. An exception among them leaves a
// configuration behind, so the oldest makes way.
static _Thread_local struct {
    cudaLaunchConfig_t ring[MOST_NESTED];
    unsigned next, count;
    size_t argument_bytes;
    unsigned char arguments[MOST_ARGUMENT_BYTES];
} the_pending;

static cudaLaunchConfig_t configuration(dim3 grid, dim3 block, size_t shared_bytes,
                                        cudaStream_t stream) {
    return (cudaLaunchConfig_t){
        .gridDim = grid, .blockDim = block, .dynamicSmemBytes = shared_bytes, .stream = stream};
}

static void pending_push(cudaLaunchConfig_t config) {
    the_pending.ring[the_pending.next++ % MOST_NESTED] = config;
    the_pending.count = MIN(the_pending.count + 1, MOST_NESTED);
}

static Result pending_require(void) {
    if (the_pending.count)
        return cudaSuccess;
    return REFUSE(cudaErrorMissingConfiguration,
                  "the kernel is called with no grid or block" REMEDY
                  "launch it as kernel<<<grid, block>>>(...), or call cudaConfigureCall first");
}

static Result pending_pop(cudaLaunchConfig_t *config) {
    TRY(pending_require());
    the_pending.count--;
    *config = the_pending.ring[--the_pending.next % MOST_NESTED];
    return cudaSuccess;
}

EXPORTED unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                              cudaStream_t stream);
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
    pending_push(configuration(grid, block, shared_bytes, stream));
    return 0;
}

EXPORTED cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                                cudaStream_t *stream);
cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                       cudaStream_t *stream) {
    cudaLaunchConfig_t config = {0};
    ptxrun_call_begin("cudaLaunchKernel");
    cudaError_t result = call_finish(pending_pop(&config));
    *grid = config.gridDim;
    *block = config.blockDim;
    *shared_bytes = config.dynamicSmemBytes;
    *stream = config.stream;
    return result;
}

static bool is_within(size_t size, CUdevice_attribute limit, int device) {
    int most;
    return size && (cuDeviceGetAttribute(&most, limit, device) || size <= (size_t)most);
}

static bool is_possible(dim3 grid, dim3 block, int device) {
    return is_within(grid.x, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, device) &&
           is_within(grid.y, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, device) &&
           is_within(grid.z, CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, device) &&
           is_within(block.z, CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, device) &&
           is_within(size_mul(size_mul(block.x, block.y), block.z),
                     CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, device);
}

// Before CUDA 13, the runtime has a code of its own for a shape that the device takes from no
// kernel.
static Result blame_shape(Result result, const cudaLaunchConfig_t *config) {
    int device;
    bool is_shape = result == CUDA_ERROR_INVALID_VALUE && runtime_release() < 13000 &&
                    !context_device(&device) &&
                    !is_possible(config->gridDim, config->blockDim, device);
    return is_shape ? cudaErrorInvalidConfiguration : result;
}

static Result prepare(const void *name, CUfunction *function) {
    Kernel kernel;
    TRY(module_kernel(name, &kernel));
    *function = kernel.function;
    return kernel.module ? references_update(kernel.module) : cudaSuccess;
}

// What the driver's launches take between the function and its arguments.
#define SHAPE(config) \
    (config)->gridDim.x, (config)->gridDim.y, (config)->gridDim.z, (config)->blockDim.x, \
        (config)->blockDim.y, (config)->blockDim.z, \
        (unsigned)MIN((config)->dynamicSmemBytes, UINT_MAX), (config)->stream

static CUlaunchConfig driver_config(const cudaLaunchConfig_t *config) {
    _Static_assert(sizeof *config->attrs == sizeof(CUlaunchAttribute), "launch attributes");
    return (CUlaunchConfig){SHAPE(config), (CUlaunchAttribute *)config->attrs, config->numAttrs};
}

static Result launch(const void *kernel, const cudaLaunchConfig_t *config, void **values,
                     void **extra) {
    CUfunction function;
    TRY(prepare(kernel, &function));
    return blame_shape(cuLaunchKernel(function, SHAPE(config), values, extra), config);
}

Result RUNTIME(cudaLaunchKernel)(const void *kernel, dim3 grid, dim3 block, void **values,
                                 size_t shared_bytes, cudaStream_t stream) {
    cudaLaunchConfig_t config = configuration(grid, block, shared_bytes, stream);
    return launch(kernel, &config, values, NULL);
}

Result RUNTIME(cudaLaunchCooperativeKernel)(const void *kernel, dim3 grid, dim3 block,
                                            void **values, size_t shared_bytes,
                                            cudaStream_t stream) {
    cudaLaunchConfig_t config = configuration(grid, block, shared_bytes, stream);
    CUfunction function;
    TRY(prepare(kernel, &function));
    return blame_shape(cuLaunchCooperativeKernel(function, SHAPE(&config), values), &config);
}

Result RUNTIME(cudaLaunchKernelExC)(const cudaLaunchConfig_t *config, const void *kernel,
                                    void **values) {
    REQUIRE(config, "the configuration");
    CUfunction function;
    CUlaunchConfig same = driver_config(config);
    TRY(prepare(kernel, &function));
    return blame_shape(cuLaunchKernelEx(&same, function, values, NULL), config);
}

Result RUNTIME(cudaConfigureCall)(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
    pending_push(configuration(grid, block, shared_bytes, stream));
    the_pending.argument_bytes = 0;
    return cudaSuccess;
}

Result RUNTIME(cudaSetupArgument)(const void *value, size_t size, size_t offset) {
    REQUIRE(value, "the argument");
    TRY(pending_require());
    if (size_add(offset, size) > MOST_ARGUMENT_BYTES)
        return REFUSE(
            cudaErrorInvalidValue,
            "%zu bytes at offset %zu pass the %d that a kernel's arguments may have" REMEDY
            "pass a pointer to the data",
            size, offset, MOST_ARGUMENT_BYTES);
    memcpy(the_pending.arguments + offset, value, size);
    the_pending.argument_bytes = MAX(the_pending.argument_bytes, offset + size);
    return cudaSuccess;
}

Result RUNTIME(cudaLaunch)(const void *kernel) {
    cudaLaunchConfig_t config;
    TRY(pending_pop(&config));
    size_t size = the_pending.argument_bytes;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, the_pending.arguments,
                     CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    return launch(kernel, &config, NULL, size ? extra : NULL);
}

static Result cluster_occupancy(__typeof__(cuOccupancyMaxActiveClusters) *ask, int *answer,
                                const void *name, const cudaLaunchConfig_t *config) {
    REQUIRE(config, "the configuration");
    Kernel kernel;
    CUlaunchConfig same = driver_config(config);
    TRY(module_kernel(name, &kernel));
    return ask(answer, kernel.function, &same);
}

Result RUNTIME(cudaOccupancyMaxPotentialClusterSize)(int *size, const void *kernel,
                                                     const cudaLaunchConfig_t *config) {
    return cluster_occupancy(cuOccupancyMaxPotentialClusterSize, size, kernel, config);
}

Result RUNTIME(cudaOccupancyMaxActiveClusters)(int *count, const void *kernel,
                                               const cudaLaunchConfig_t *config) {
    return cluster_occupancy(cuOccupancyMaxActiveClusters, count, kernel, config);
}
