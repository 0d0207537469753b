// Launching on the GPU, waiting with a deadline, and catching what machine code prints.
#include "device/gpu/context.h"

#include "base/budget.h"
#include "base/clock.h"
#include "base/file.h"
#include "device/gpu/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SHARED_WITHOUT_OPT_IN = 48 << 10, ERASER_SIZE = 256 << 20 };

// With more launches and copies left running, the driver's queue could fill behind a kernel that
// never ends, and block. Together they get the timeout of one, so they may be expected to take only
// a share of it.
enum { MOST_LEFT = 512, TIMEOUT_SHARES = 1000 };

// For the work before the `stop` event. CUDA_ERROR_NOT_READY means that time ran out.
static CUresult wait_for(Queue *queue, double timeout) {
    double start = clock_seconds();
    for (;;) {
        CUresult result = gpu_of(queue)->driver.EventQuery(gpu_queue_of(queue)->stop);
        double waited = clock_seconds() - start;
        if (result != CUDA_ERROR_NOT_READY || waited > timeout)
            return result;
        // Most kernels end within the first millisecond, which is spun through.
        if (waited > 1e-3)
            nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    }
}

// The driver writes machine code's printf straight to the process's standard output.
typedef struct {
    int file, saved;
} Capture;

static Capture capture_start(void) {
    fflush(stdout);
    Capture capture = {memfd_create("printf", MFD_CLOEXEC), dup(STDOUT_FILENO)};
    if (capture.file >= 0 && capture.saved >= 0)
        dup2(capture.file, STDOUT_FILENO);
    return capture;
}

static bool capture_finish(Capture capture, Text *printed) {
    bool ok = true;
    if (capture.saved >= 0) {
        fflush(stdout);
        dup2(capture.saved, STDOUT_FILENO);
        close(capture.saved);
    }
    if (capture.file >= 0) {
        ok = !printed || (lseek(capture.file, 0, SEEK_SET) == 0 &&
                          file_drain(capture.file, SIZE_MAX / 4, printed) == 0);
        close(capture.file);
    }
    return ok;
}

// The first call of a launch to fail, if any did.
typedef struct {
    CUresult result;
    const char *call;
} Outcome;

static bool outcome_add(Outcome *outcome, CUresult result, const char *call) {
    if (outcome->result == CUDA_SUCCESS)
        *outcome = (Outcome){result, call};
    return outcome->result == CUDA_SUCCESS;
}

static bool check_outcome(Queue *queue, const Launch *launch, const PtxNeeds *needs,
                          Outcome outcome, Error *err) {
    Gpu *gpu = gpu_of(queue);
    CUresult result = outcome.result;
    gpu->is_lost = queue->lost_device = gpu_is_fault(result) || result == CUDA_ERROR_NOT_READY;
    if (result == CUDA_ERROR_NOT_READY)
        return launch_fail_timeout(queue, launch, err);
    if (gpu_is_fault(result))
        return gpu_fail_fault(gpu, launch, needs, result, err);
    gpu_warn_of_heap(gpu, launch);
    return driver_check(&gpu->driver, result, outcome.call, err);
}

static bool prepare(Queue *queue, CUfunction function, const Launch *launch, Error *err) {
    Gpu *gpu = gpu_of(queue);
    int most, fixed_shared;
    if (!GPU(gpu, err, FuncGetAttribute, &most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
             function) ||
        !GPU(gpu, err, FuncGetAttribute, &fixed_shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
             function))
        return false;
    uint32_t threads = launch->block[0] * launch->block[1] * launch->block[2];
    uint32_t shared = launch->shared + (uint32_t)fixed_shared;
    if (threads > (uint32_t)most)
        return FAIL(err, STATUS_USAGE,
                    "kernel '%s' fits at most %d threads in a block, not %u" REMEDY
                    "give a smaller " SETTING("block"),
                    launch->signature->kernel.name.name, most, threads);
    if (!launch_check_shared(queue, launch, (size_t)fixed_shared, err))
        return false;
    return shared <= SHARED_WITHOUT_OPT_IN ||
           GPU(gpu, err, FuncSetAttribute, function,
               CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, (int)launch->shared);
}

static bool meet_needs(Queue *queue, Module *module, CUfunction function, const Launch *launch,
                       PtxNeeds *needs, Error *err) {
    Gpu *gpu = gpu_of(queue);
    const Signature *signature = launch->signature;
    // Machine code does not show alloca.
    needs->stack |= signature->is_binary && limit_is_chosen(queue->budget, LIMIT_STACK);
    if (needs->heap && !gpu_module_of(module)->reports_refusals)
        notes_add(launch->notes, NOTE_NOTICE,
                  "%s runs as machine code, so it cannot be told whether its heap of %zu bytes "
                  "runs out; " SETTING_TO("limit", "heap=N") " sets the size",
                  signature->program->name, gpu->heap.size);
    if (gpu->heap.refused)
        *gpu->heap.refused = 0;
    return !needs->stack || gpu_reserve_stack(queue, function, err);
}

static bool check_resident(Queue *queue, CUfunction function, const Launch *launch, Error *err) {
    Gpu *gpu = gpu_of(queue);
    int threads = (int)(launch->block[0] * launch->block[1] * launch->block[2]), each, processors;
    return GPU(gpu, err, OccupancyMaxActiveBlocksPerMultiprocessor, &each, function, threads,
               launch->shared) &&
           GPU(gpu, err, DeviceGetAttribute, &processors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
               gpu->card) &&
           launch_check_resident(queue, launch, (uint64_t)each * (uint64_t)processors, err);
}

CUresult gpu_start_on(Queue *queue, CUstream stream, CUfunction function, const Launch *launch) {
    size_t size = launch->parameters.size;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, (void *)launch->parameters.data,
                     CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    const uint32_t *grid = launch->grid, *block = launch->block;
    return gpu_of(queue)->driver.LaunchKernel(function, grid[0], grid[1], grid[2], block[0],
                                              block[1], block[2], launch->shared, stream, NULL,
                                              size ? extra : NULL);
}

static bool start_plainly(Queue *queue, CUfunction function, const Launch *launch,
                          Outcome *outcome) {
    return outcome_add(outcome, gpu_start_on(queue, gpu_queue_of(queue)->stream, function, launch),
                       "cuLaunchKernel");
}

// This call takes no block of parameters, only a pointer to each.
static bool start_cooperatively(Queue *queue, CUfunction function, const Launch *launch,
                                Outcome *outcome) {
    const PtxVariables *parameters = &launch->signature->kernel.function->parameters;
    const uint32_t *grid = launch->grid, *block = launch->block;
    void **each = (void **)calloc(parameters->count + 1, sizeof *each);
    for (size_t i = 0; each && i < parameters->count; i++)
        each[i] = (void *)(launch->parameters.data + parameters->items[i]->offset);
    CUresult result = each ? gpu_of(queue)->driver.LaunchCooperativeKernel(
                                 function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                 launch->shared, gpu_queue_of(queue)->stream, each)
                           : CUDA_ERROR_OUT_OF_MEMORY;
    free((void *)each);
    return outcome_add(outcome, result, "cuLaunchCooperativeKernel");
}

static Outcome run(Queue *queue, CUfunction function, const Launch *launch, const PtxNeeds *needs,
                   bool takes_stdout) {
    const Driver *driver = &gpu_of(queue)->driver;
    const GpuQueue *own = gpu_queue_of(queue);
    Outcome outcome = {CUDA_SUCCESS, NULL};
    bool ok = outcome_add(&outcome, driver->EventRecord(own->start, own->stream), "cuEventRecord");
    for (unsigned i = 0; ok && i <= launch->repeats; i++)
        ok = (needs->cooperation ? start_cooperatively : start_plainly)(queue, function, launch,
                                                                        &outcome);
    if (ok && outcome_add(&outcome, driver->EventRecord(own->stop, own->stream), "cuEventRecord"))
        outcome_add(&outcome, wait_for(queue, launch->timeout), "cuEventQuery");
    // This is what flushes printf and assertion messages, but it waits for the other queues too.
    if (outcome.result != CUDA_ERROR_NOT_READY && (outcome.result != CUDA_SUCCESS || takes_stdout))
        outcome_add(&outcome, driver->CtxSynchronize(), "cuCtxSynchronize");
    return outcome;
}

// The launch is queued while this still runs, so the events time the kernel alone.
static bool empty_cache(Queue *queue, Error *err) {
    Memory *eraser = &gpu_queue_of(queue)->eraser;
    MemoryLayout layout = {.name = "eraser",
                           .format = {SAMPLE_U8, 1},
                           .extent = {ERASER_SIZE, 1, 1},
                           .pitch = ERASER_SIZE};
    return (eraser->exists || memory_create(queue, NULL, &layout, eraser, err)) &&
           ENQUEUE(queue, err, MemsetD8Async, eraser->address, 0, ERASER_SIZE);
}

static bool elapsed(Queue *queue, unsigned repeats, double *seconds, Error *err) {
    const GpuQueue *own = gpu_queue_of(queue);
    float milliseconds = 0;
    bool ok = GPU(gpu_of(queue), err, EventElapsedTime, &milliseconds, own->start, own->stop);
    *seconds = milliseconds / 1e3 / repeats;
    return ok;
}

static bool launch_alone(Queue *queue, Module *module, CUfunction function, const Launch *launch,
                         PtxNeeds *needs, Error *err) {
    const GpuModule *own = gpu_module_of(module);
    if (!gpu_check_not_lost(queue, err) ||
        !meet_needs(queue, module, function, launch, needs, err) ||
        (own->uses_log && !gpu_log_start(queue, own, err)) ||
        (launch->cold && !empty_cache(queue, err)))
        return false;
    bool takes_stdout =
        !own->uses_log && (launch->signature->prints || launch->signature->is_binary);
    Capture capture = takes_stdout ? capture_start() : (Capture){-1, -1};
    Outcome outcome = run(queue, function, launch, needs, takes_stdout);
    bool captured = own->uses_log
                        ? gpu_log_finish(gpu_of(queue), launch, outcome.result == CUDA_SUCCESS)
                        : capture_finish(capture, launch->printed);
    return check_outcome(queue, launch, needs, outcome, err) && (captured || FAIL_MEMORY(err));
}

bool gpu_launch(Queue *queue, Module *module, const Launch *launch, double *seconds, Error *err) {
    Gpu *gpu = gpu_of(queue);
    const Signature *signature = launch->signature;
    CUfunction function;
    PtxNeeds needs;
    if (!GPU(gpu, err, ModuleGetFunction, &function, module_handle(module),
             signature->kernel.function->name) ||
        !prepare(queue, function, launch, err) ||
        !ptx_needs(&signature->program->module, signature->kernel.function, &needs, err) ||
        !gpu_check_printf(launch, &needs, err))
        return false;
    needs.cooperation |= launch->host && launch->host->is_cooperative;
    if (needs.cooperation && !check_resident(queue, function, launch, err))
        return false;
    pthread_mutex_lock(&gpu->lock);
    bool ok = launch_alone(queue, module, function, launch, &needs, err);
    pthread_mutex_unlock(&gpu->lock);
    return ok && elapsed(queue, launch->repeats + 1, seconds, err);
}

static bool settle_after(Queue *queue, Outcome outcome, Error *err) {
    Gpu *gpu = gpu_of(queue);
    GpuQueue *own = gpu_queue_of(queue);
    const Launch *launch = own->last_left;
    if (outcome_add(&outcome, gpu->driver.EventRecord(own->stop, own->stream), "cuEventRecord"))
        outcome_add(&outcome, wait_for(queue, launch->timeout), "cuEventQuery");
    bool ok = check_outcome(queue, launch, &(PtxNeeds){0}, outcome, err);
    own->last_left = NULL;
    own->left_count = 0;
    own->left_seconds = 0;
    pthread_mutex_unlock(&gpu->lock);
    return ok;
}

bool gpu_settle(Queue *queue, Error *err) {
    return !gpu_queue_of(queue)->last_left ||
           settle_after(queue, (Outcome){CUDA_SUCCESS, NULL}, err);
}

// A kernel that prints, asserts or allocates has something to be collected after each launch.
bool gpu_learn(Queue *queue, Module *module, Launch *launch, Error *err) {
    const Signature *signature = launch->signature;
    CUfunction function;
    PtxNeeds needs;
    if (!GPU(gpu_of(queue), err, ModuleGetFunction, &function, module_handle(module),
             signature->kernel.function->name) ||
        !ptx_needs(&signature->program->module, signature->kernel.function, &needs, err))
        return false;
    launch->own = function;
    launch->must_wait = signature->prints || signature->is_binary ||
                        gpu_module_of(module)->uses_log || needs.heap || needs.stack ||
                        needs.cooperation;
    return true;
}

bool gpu_launch_again(Queue *queue, Module *module, Launch *launch, double seconds, Error *err) {
    Gpu *gpu = gpu_of(queue);
    GpuQueue *own = gpu_queue_of(queue);
    if (!launch->own && !gpu_learn(queue, module, launch, err))
        return false;
    if (launch->must_wait)
        return gpu_settle(queue, err) && gpu_launch(queue, module, launch, &seconds, err);
    if (!own->last_left) {
        pthread_mutex_lock(&gpu->lock);
        if (!gpu_check_not_lost(queue, err)) {
            pthread_mutex_unlock(&gpu->lock);
            return false;
        }
    }
    own->last_left = launch;
    own->left_seconds += seconds;
    Outcome outcome = {CUDA_SUCCESS, NULL};
    return (start_plainly(queue, launch->own, launch, &outcome) && ++own->left_count < MOST_LEFT &&
            own->left_seconds < launch->timeout / TIMEOUT_SHARES) ||
           settle_after(queue, outcome, err);
}

bool gpu_kernel_usage(Queue *queue, Module *module, const Launch *launch, KernelUsage *usage,
                      Error *err) {
    Gpu *gpu = gpu_of(queue);
    CUfunction function;
    int threads = (int)(launch->block[0] * launch->block[1] * launch->block[2]), registers, shared,
        local, blocks, room;
    if (!GPU(gpu, err, ModuleGetFunction, &function, module_handle(module),
             launch->signature->kernel.function->name) ||
        !GPU(gpu, err, FuncGetAttribute, &registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function) ||
        !GPU(gpu, err, FuncGetAttribute, &shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function) ||
        !GPU(gpu, err, FuncGetAttribute, &local, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function) ||
        !GPU(gpu, err, OccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function, threads,
             launch->shared) ||
        !GPU(gpu, err, DeviceGetAttribute, &room,
             CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, gpu->card))
        return false;
    int in_whole_warps = (threads + 31) / 32 * 32;
    *usage = (KernelUsage){(uint32_t)registers, (uint32_t)shared + launch->shared, (uint32_t)local,
                           (double)blocks * in_whole_warps / room};
    return true;
}

bool gpu_time_copy(Queue *queue, Memory *to, const Memory *from, unsigned repeats, double *seconds,
                   Error *err) {
    Gpu *gpu = gpu_of(queue);
    bool ok = ENQUEUE(queue, err, EventRecord, gpu_queue_of(queue)->start);
    for (unsigned i = 0; ok && i < repeats; i++)
        ok = gpu_memory_copy(queue, to, from, err);
    return ok && ENQUEUE(queue, err, EventRecord, gpu_queue_of(queue)->stop) &&
           driver_check(&gpu->driver, gpu->driver.CtxSynchronize(), "cuCtxSynchronize", err) &&
           elapsed(queue, repeats, seconds, err);
}
