// Prints the microseconds that one launch takes the host. Each has other numbers than the last.
#include <chrono>
#include <cstdio>

enum { SIDE = 32, BURST = 500, BURSTS = 100 };

__global__ void add(const int *in, int *out, int width, int height, int amount) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height)
        out[y * width + x] = in[y * width + x] + amount;
}

int main() {
    using Clock = std::chrono::steady_clock;
    int *buffers[2], pixels[SIDE * SIDE];
    for (int *&buffer : buffers) {
        cudaMalloc(&buffer, sizeof pixels);
        cudaMemset(buffer, 0, sizeof pixels);
    }
    std::chrono::duration<double, std::micro> spent{};
    int expected = 0;
    // A burst fits in the device's queue, so the kernels' own time is left out. The first warms up.
    for (int burst = 0; burst <= BURSTS; burst++) {
        Clock::time_point start = Clock::now();
        for (int i = 0; i < BURST; expected += i++)
            add<<<dim3(2, 2), dim3(16, 16)>>>(buffers[i % 2], buffers[1 - i % 2], SIDE, SIDE, i);
        if (burst)
            spent += Clock::now() - start;
        cudaDeviceSynchronize();
    }
    cudaMemcpy(pixels, buffers[0], sizeof pixels, cudaMemcpyDeviceToHost);
    printf("%.3f\n", spent.count() / (BURST * BURSTS));
    return pixels[0] != expected;
}
