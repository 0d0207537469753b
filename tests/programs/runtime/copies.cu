// Copies of linear memory: bytes, rows and slices.
#include "expect.h"

static unsigned char ramp[240], back[240];

static void bytes() {
    unsigned char *first, *second, *pinned;
    OK(cudaMalloc(&first, 240));
    OK(cudaMalloc(&second, 240));
    OK(cudaMallocHost(&pinned, 240));
    OK(cudaMemcpy(first, ramp, 240, UP));
    OK(cudaMemcpy(second, first, 240, ACROSS));
    OK(cudaMemcpyAsync(pinned, second, 240, DOWN));
    OK(cudaStreamSynchronize(0));
    OK(cudaMemcpy(back, pinned, 240, cudaMemcpyHostToHost));
    HOLDS(!memcmp(back, ramp, 240));
    OK(cudaMemcpy(second, ramp + 100, 1, cudaMemcpyDefault));
    OK(cudaMemcpy(back, second, 1, cudaMemcpyDefault));
    IS(100, back[0]);
    OK(cudaMemcpyPeer(second, 0, first + 50, 0, 1));
    IS(50, at(second));
    OK(cudaMemcpy(NULL, NULL, 0, UP));

    // With unified addresses, only pageable memory cannot be on the device's side.
    OK(cudaMemcpy(second, first + 60, 1, UP));
    IS(60, at(second));
    OK(cudaMemcpy(pinned, first + 70, 1, ACROSS));
    OK(cudaDeviceSynchronize());
    IS(70, pinned[0]);
    GIVES(cudaErrorInvalidValue, cudaMemcpy(back, first, 240, UP));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(first, ramp, 240, DOWN));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(first, ramp, 240, ACROSS));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(first + 1, ramp, 240, UP));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(NULL, ramp, 240, UP));
    GIVES(cudaErrorInvalidMemcpyDirection, cudaMemcpy(first, ramp, 240, (cudaMemcpyKind)7));
    GIVES(cudaErrorInvalidDevice, cudaMemcpyPeer(second, 1000, first, 0, 1));
}

static void rows() {
    unsigned char *memory;
    size_t pitch;
    OK(cudaMallocPitch(&memory, &pitch, 10, 4));
    OK(cudaMemcpy2D(memory, pitch, ramp, 13, 10, 4, UP));
    IS(3 * 13 + 9, at(memory + 3 * pitch + 9));
    OK(cudaMemcpy2DAsync(back, 3, memory + pitch + 2, pitch, 3, 2, DOWN));
    OK(cudaDeviceSynchronize());
    IS(13 + 2, back[0]);
    IS(2 * 13 + 4, back[5]);
    OK(cudaMemcpy2D(memory, pitch, ramp, 10, 10, 0, UP));
    GIVES(cudaErrorInvalidPitchValue, cudaMemcpy2D(memory, pitch, ramp, 9, 10, 4, UP));
    GIVES(cudaErrorInvalidValue, cudaMemcpy2D(memory, pitch, ramp, 9, 10, 1, UP));
    OK(cudaMemcpy2D(memory, pitch, ramp, 0, 10, 1, UP));
    GIVES(cudaErrorInvalidValue, cudaMemcpy2D(memory, pitch, ramp, 10, 10, 5, UP));
}

static void slices() {
    cudaMemcpy3DParms up = {0}, down = {0};
    up.extent = make_cudaExtent(10, 6, 4);
    up.srcPtr = make_cudaPitchedPtr(ramp, 10, 10, 6);
    up.kind = UP;
    GIVES(cudaErrorInvalidValue, cudaMemcpy3D(&up));
    OK(cudaMalloc3D(&up.dstPtr, up.extent));
    OK(cudaMemcpy3D(&up));
    down.srcPtr = up.dstPtr;
    down.srcPos = make_cudaPos(1, 2, 1);
    down.dstPtr = make_cudaPitchedPtr(back, 2, 2, 2);
    down.extent = make_cudaExtent(2, 2, 2);
    down.kind = DOWN;
    OK(cudaMemcpy3DAsync(&down));
    OK(cudaDeviceSynchronize());
    IS(60 + 20 + 1, back[0]);
    IS(120 + 30 + 2, back[7]);
    down.srcPos.z = 3;
    GIVES(cudaErrorInvalidValue, cudaMemcpy3D(&down));
    GIVES(cudaErrorInvalidValue, cudaMemcpy3D(NULL));
    cudaMemcpy3DParms nothing = {};
    OK(cudaMemcpy3D(&nothing));
}

int main() {
    for (int i = 0; i < 240; i++)
        ramp[i] = i;
    bytes();
    rows();
    slices();
    return finish();
}
