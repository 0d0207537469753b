// Finds edges with the Sobel operator, as a grey image.
//
// Nine outputs need each pixel. So a thread makes four columns of several rows, and keeps the last
// three rows in registers.

constexpr int ROWS = 8;

// Four pixels, and one on each side.
template <typename T> struct Strip { T at[6]; };

template <bool WIDE>
__device__ Strip<unsigned> load(const unsigned *in, int start, int left, int width) {
    auto pixel = [=](int x) { return in[start + min(max(x, 0), width - 1)]; };
    uint4 four = WIDE ? *reinterpret_cast<const uint4 *>(in + start + left)
                      : make_uint4(pixel(left), pixel(left + 1), pixel(left + 2), pixel(left + 3));
    return {{pixel(left - 1), four.x, four.y, four.z, four.w, pixel(left + 4)}};
}

// A GPU makes floats of words faster than of bytes, so each channel stays where it is in its word.
__device__ Strip<float> luma(Strip<unsigned> pixels) {
    Strip<float> lumas;
    for (int i = 0; i < 6; i++) {
        unsigned pixel = pixels.at[i];
        lumas.at[i] = 0.299f * (pixel & 0xff) + 0.587f / 0x100 * (pixel & 0xff00) +
                      0.114f / 0x10000 * (pixel & 0xff0000);
    }
    return lumas;
}

__device__ unsigned char edge(const float *above, const float *own, const float *below,
                              float gain) {
    float across = above[2] + 2 * own[2] + below[2] - above[0] - 2 * own[0] - below[0];
    float down = below[0] + 2 * below[1] + below[2] - above[0] - 2 * above[1] - above[2];
    float squares = across * across + down * down;
    // This is the root. That of 0 would take a slow path.
    float slope = fminf(sqrtf(fmaxf(squares, 1e-30f)), squares * 1e30f);
    return fminf(gain * slope + 0.5f, 255);
}

// WIDE takes four pixels in one access, which needs rows whose length is a multiple of four.
template <bool WIDE>
__device__ void patch(const unsigned *in, unsigned char *out, int left, int top, int width,
                      int height, float gain) {
    auto row = [=](int y) { return load<WIDE>(in, min(y, height - 1) * width, left, width); };
    Strip<float> above = luma(row(max(top - 1, 0))), own = luma(row(top));
    Strip<unsigned> next = row(top + 1);
    // Unrolled in full, it takes longer to load than a small image takes to run.
#pragma unroll(WIDE ? 2 : 1)
    for (int y = top; y < top + ROWS; y++) {
        Strip<float> below = luma(next);
        next = row(y + 2); // it arrives while this row is worked out
        unsigned char edges[4];
        for (int i = 0; i < 4; i++) {
            edges[i] = edge(above.at + i, own.at + i, below.at + i, gain);
            if (!WIDE && y < height && left + i < width)
                out[y * width + left + i] = edges[i];
        }
        if (WIDE && y < height)
            *reinterpret_cast<uchar4 *>(out + y * width + left) =
                make_uchar4(edges[0], edges[1], edges[2], edges[3]);
        above = own;
        own = below;
    }
}

// ptxrun: --block 32,4 --arg gain=0.5
__global__ void sobel(const uchar4 *__restrict__ in, unsigned char *__restrict__ out, int width,
                      int height, float gain) {
    int left = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
    int top = (blockIdx.y * blockDim.y + threadIdx.y) * ROWS;
    if (left >= width || top >= height)
        return;
    auto words = reinterpret_cast<const unsigned *>(in);
    if (width % 4 == 0)
        patch<true>(words, out, left, top, width, height, gain);
    else
        patch<false>(words, out, left, top, width, height, gain);
}
