// Finds edges with the Sobel operator, as a grey image.
//
// Nine threads need each pixel, so a block first loads its tile and a rim into shared memory.

constexpr int TILE = 16;

__device__ float luma(uchar4 pixel) {
    return 0.299f * pixel.x + 0.587f * pixel.y + 0.114f * pixel.z;
}

// ptxrun: --block 16,16 --arg gain=0.5
__global__ void sobel(const uchar4 *in, unsigned char *out, int width, int height, float gain) {
    __shared__ float tile[TILE + 2][TILE + 2];
    int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
    for (int row = threadIdx.y; row < TILE + 2; row += TILE) {
        for (int column = threadIdx.x; column < TILE + 2; column += TILE) {
            int x = min(max(left + column - 1, 0), width - 1);
            int y = min(max(top + row - 1, 0), height - 1);
            tile[row][column] = luma(in[y * width + x]);
        }
    }
    // Threads outside the image help to load, so they leave only after the barrier.
    __syncthreads();
    int x = left + threadIdx.x, y = top + threadIdx.y;
    if (x >= width || y >= height)
        return;

    auto at = [](int dx, int dy) { return tile[threadIdx.y + 1 + dy][threadIdx.x + 1 + dx]; };
    float across = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
    float down = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
    out[y * width + x] = fminf(gain * sqrtf(across * across + down * down) + 0.5f, 255);
}
