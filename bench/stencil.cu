// A small stencil, and a loop of its launches as one would write it by hand, for timing --repeat.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

__global__ void diffuse(const float *in, float *out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;
    out[y * width + x] =
        0.2f *
        (in[y * width + x] + in[y * width + max(x - 1, 0)] + in[y * width + min(x + 1, width - 1)] +
         in[max(y - 1, 0) * width + x] + in[min(y + 1, height - 1) * width + x]);
}

// Usage: SIDE PASSES. Prints the loop's milliseconds, and the first pixel's value, from a first row
// of ones.
int main(int, char **argv) {
    int side = atoi(argv[1]), passes = atoi(argv[2]);
    std::vector<float> pixels(side * side);
    std::fill_n(pixels.begin(), side, 1.0f);
    size_t size = pixels.size() * sizeof(float);
    float *in, *out;
    cudaMalloc(&in, size);
    cudaMalloc(&out, size);
    cudaMemcpy(in, pixels.data(), size, cudaMemcpyHostToDevice);
    dim3 block(16, 16), grid((side + 15) / 16, (side + 15) / 16);
    // The first launch loads the code.
    diffuse<<<grid, block>>>(in, out, side, side);
    cudaDeviceSynchronize();
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < passes; i++) {
        diffuse<<<grid, block>>>(in, out, side, side);
        std::swap(in, out);
    }
    cudaDeviceSynchronize();
    std::chrono::duration<double, std::milli> spent = std::chrono::steady_clock::now() - start;
    cudaMemcpy(pixels.data(), in, size, cudaMemcpyDeviceToHost);
    printf("%f %.9g\n", spent.count(), pixels[0]);
    return cudaGetLastError() != cudaSuccess;
}
