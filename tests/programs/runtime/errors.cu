// The last error, which each thread has, and the errors that stay.
#include "expect.h"

#include <pthread.h>

#define LAST(error, call) expect_result(error, call, #call)

__global__ void store(int *where) {
    *where = 1;
}

static void *in_another_thread(void *) {
    LAST(cudaSuccess, cudaPeekAtLastError());
    LAST(cudaErrorInvalidDevice, cudaSetDevice(-1));
    return NULL;
}

static void passing() {
    void *memory;
    pthread_t thread;
    LAST(cudaSuccess, cudaGetLastError());
    LAST(cudaErrorMemoryAllocation, cudaMalloc(&memory, (size_t)1 << 50));
    LAST(cudaSuccess, cudaDeviceSynchronize());
    LAST(cudaErrorMemoryAllocation, cudaPeekAtLastError());
    pthread_create(&thread, NULL, in_another_thread, NULL);
    pthread_join(thread, NULL);
    LAST(cudaErrorMemoryAllocation, cudaGetLastError());
    LAST(cudaSuccess, cudaGetLastError());
    store<<<0, 1>>>(NULL);
    LAST(cudaErrorInvalidDevice, cudaSetDevice(-2));
    LAST(cudaErrorInvalidDevice, cudaGetLastError());
}

static void staying() {
    int *memory, value;
    OK(cudaMalloc(&memory, sizeof value));
    store<<<1, 1>>>(NULL);
    LAST(cudaErrorIllegalAddress, cudaDeviceSynchronize());
    LAST(cudaErrorIllegalAddress, cudaGetLastError());
    GIVES(cudaErrorIllegalAddress, cudaMemcpy(&value, memory, sizeof value, DOWN));
    LAUNCH(cudaErrorIllegalAddress, store<<<1, 1>>>(memory));
    GIVES(cudaErrorIllegalAddress, cudaFree(memory));
    GIVES(cudaErrorIllegalAddress, cudaFree(NULL));
    GIVES(cudaErrorIllegalAddress, cudaMalloc(&memory, sizeof value));
    OK(cudaGetDeviceCount(&value));
}

int main() {
    const int codes[] = {0, 1, 2, 9, 12, 13, 20, 21, 98, 101, 400, 600, 700, 716, 801, 999, 54321};
    for (int code : codes)
        printf("%d is %s: %s\n", code, cudaGetErrorName((cudaError_t)code),
               cudaGetErrorString((cudaError_t)code));
    passing();
    staying();
    return finish();
}
