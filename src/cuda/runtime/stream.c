// The calls on streams and events that are not simply the driver's.
#include "cuda/runtime/context.h"

#include <string.h>

Result RUNTIME(cudaStreamCreate)(cudaStream_t *stream) {
    return RUNTIME(cudaStreamCreateWithFlags)(stream, cudaStreamDefault);
}

Result RUNTIME(cudaEventCreate)(cudaEvent_t *event) {
    return RUNTIME(cudaEventCreateWithFlags)(event, cudaEventDefault);
}

Result RUNTIME(cudaEventElapsedTime)(float *milliseconds, cudaEvent_t start, cudaEvent_t stop) {
    REQUIRE(milliseconds, "the place for the time");
    TRY(context_use());
    return cuEventElapsedTime(milliseconds, start, stop);
}

// The two kinds of callback differ only in the name of the status's type.
Result RUNTIME(cudaStreamAddCallback)(cudaStream_t stream, cudaStreamCallback_t callback,
                                      void *data, unsigned flags) {
    TRY(context_use());
    return cuStreamAddCallback(stream, (CUstreamCallback)callback, data, flags);
}

Result RUNTIME(cudaStreamAttachMemAsync)(cudaStream_t stream, void *memory, size_t size,
                                         unsigned flags) {
    TRY(context_use());
    return cuStreamAttachMemAsync(stream, device_address(memory), size, flags);
}

Result RUNTIME(cudaIpcOpenEventHandle)(cudaEvent_t *event, cudaIpcEventHandle_t handle) {
    CUipcEventHandle same;
    memcpy(&same, &handle, sizeof same);
    TRY(context_use());
    return cuIpcOpenEventHandle(event, same);
}
