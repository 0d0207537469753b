#include "device/gpu/guest.h"

#include "device/gpu/context.h"

bool gpu_enter(Device *device, bool is_first, void **earlier, Error *err) {
    Gpu *gpu = (Gpu *)device;
    CUcontext current = NULL;
    if (!GPU(gpu, err, CtxGetCurrent, &current))
        return false;
    *earlier = current;
    return (!is_first && current == gpu->context) || device_adopt(device, err);
}

void gpu_leave(Device *device, void *earlier) {
    Gpu *gpu = (Gpu *)device;
    if (earlier != gpu->context)
        gpu->driver.CtxSetCurrent(earlier);
}

void gpu_close_as_guest(Device **device) {
    const Driver *driver = &((Gpu *)*device)->driver;
    PFN_cuCtxSetCurrent_v4000 set_current = driver->CtxSetCurrent;
    CUcontext earlier = NULL;
    driver->CtxGetCurrent(&earlier);
    device_close(device);
    set_current(earlier);
}

void gpu_wait_for_all(Queue *queue) {
    if (!gpu_of(queue)->is_lost)
        gpu_of(queue)->driver.CtxSynchronize();
}

bool gpu_check_usable(const Queue *queue, Error *err) {
    return gpu_check_not_lost(queue, err);
}

// Any call may be the first to hear of a kernel that nothing waited for, which need not be ours.
static bool check(Queue *queue, CUresult result, const char *call, Error *err) {
    Gpu *gpu = gpu_of(queue);
    if (result == CUDA_SUCCESS || !gpu_is_fault(result))
        return driver_check(&gpu->driver, result, call, err);
    gpu->is_lost = true;
    return FAIL(err, STATUS_FAULT,
                "an earlier kernel of this process faulted on the GPU: %s (%s)" REMEDY
                "start a new process, and find the fault with " SETTING("check"),
                driver_error_name(&gpu->driver, result), driver_error_text(&gpu->driver, result));
}

#define CALL(queue, err, name, ...) \
    check(queue, gpu_of(queue)->driver.name(__VA_ARGS__), "cu" #name, err)

void *gpu_stream_of(Queue *queue) {
    return gpu_queue_of(queue)->stream;
}

bool gpu_stream_wait(Queue *queue, void *stream, Error *err) {
    return CALL(queue, err, StreamSynchronize, stream);
}

bool gpu_download(Queue *queue, void *to, uint64_t from, size_t size, Error *err) {
    gpu_pin(queue, to);
    return CALL(queue, err, MemcpyDtoHAsync, to, from, size, gpu_stream_of(queue)) &&
           gpu_stream_wait(queue, gpu_stream_of(queue), err);
}

bool gpu_upload(Queue *queue, uint64_t to, const void *from, size_t size, Error *err) {
    gpu_pin(queue, from);
    return CALL(queue, err, MemcpyHtoDAsync, to, from, size, gpu_stream_of(queue)) &&
           gpu_stream_wait(queue, gpu_stream_of(queue), err);
}

bool gpu_stream_fill(Queue *queue, void *stream, uint64_t to, uint8_t byte, size_t size,
                     Error *err) {
    return CALL(queue, err, MemsetD8Async, to, byte, size, stream);
}

bool gpu_stream_copy(Queue *queue, void *stream, uint64_t to, uint64_t from, size_t size,
                     Error *err) {
    return CALL(queue, err, MemcpyDtoDAsync, to, from, size, stream);
}

bool gpu_stream_launch(Queue *queue, void *stream, const Launch *launch, Error *err) {
    return check(queue, gpu_start_on(queue, stream, launch->own, launch), "cuLaunchKernel", err);
}

bool gpu_launch_can_be_left(Queue *queue, Module *module, Launch *launch) {
    return gpu_learn(queue, module, launch, &(Error){0}) && !launch->must_wait;
}
