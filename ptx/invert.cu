// Turns an image into its negative, keeping alpha.
//
// Memory is slow to answer, so each thread asks for several pixels before it needs the first.

constexpr int ROWS = 4;

// ptxrun: --block 128,2
__global__ void invert(const uchar4 *in, uchar4 *out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int top = (blockIdx.y * blockDim.y + threadIdx.y) * ROWS;
    if (x >= width || top >= height)
        return;
    // A pixel as one word has alpha in its top byte.
    unsigned pixels[ROWS] = {};
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        if (top + row < height)
            pixels[row] = reinterpret_cast<const unsigned *>(in)[(top + row) * width + x];
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        if (top + row < height)
            reinterpret_cast<unsigned *>(out)[(top + row) * width + x] = pixels[row] ^ 0x00ffffff;
}
