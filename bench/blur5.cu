// A 5x5 binomial blur with clamped edges. bench/cpu_blur.c has the same loop in plain C.
__constant__ float weights[5] = {1 / 16.0f, 4 / 16.0f, 6 / 16.0f, 4 / 16.0f, 1 / 16.0f};

extern "C" __global__ void blur5(const uchar4 *in, uchar4 *out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;
    float r = 0, g = 0, b = 0, a = 0;
    for (int j = -2; j <= 2; j++) {
        for (int i = -2; i <= 2; i++) {
            uchar4 p = in[min(max(y + j, 0), height - 1) * width + min(max(x + i, 0), width - 1)];
            float w = weights[j + 2] * weights[i + 2];
            r += w * p.x, g += w * p.y, b += w * p.z, a += w * p.w;
        }
    }
    out[y * width + x] = make_uchar4(r + 0.5f, g + 0.5f, b + 0.5f, a + 0.5f);
}
