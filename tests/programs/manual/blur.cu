// Stands for the manual's blur. It divides each colour by sigma, so that results are known.

// ptxrun: --arg sigma=2
__global__ void blur(const uchar4 *in, uchar4 *out, int width, int height, int sigma) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;
    uchar4 p = in[y * width + x];
    out[y * width + x] = make_uchar4(p.x / sigma, p.y / sigma, p.z / sigma, p.w);
}
