// Turns colour into grey, keeping alpha.
//
// Each pixel stands alone, so one index and a count will do. Two channels are grey and alpha.
// A thread loads several pixels before it stores any. They are a block apart, so that a warp's lie
// side by side.

constexpr unsigned EACH = 8;

__global__ void grey(const uchar4 *in, uchar2 *out, unsigned count) {
    unsigned first = blockIdx.x * blockDim.x * EACH + threadIdx.x;
    // As whole words, or the compiler would wait for each to take it apart.
    unsigned pixels[EACH] = {};
#pragma unroll
    for (unsigned k = 0; k < EACH; k++)
        if (first + k * blockDim.x < count)
            pixels[k] = reinterpret_cast<const unsigned *>(in)[first + k * blockDim.x];
#pragma unroll
    for (unsigned k = 0; k < EACH; k++) {
        unsigned p = pixels[k],
                 thousandths = 299 * (p & 255) + 587 * (p >> 8 & 255) + 114 * (p >> 16 & 255);
        if (first + k * blockDim.x < count)
            out[first + k * blockDim.x] = make_uchar2((thousandths + 500) / 1000, p >> 24);
    }
}
