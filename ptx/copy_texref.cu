// Copies an image from a uchar4 texture reference with tex1Dfetch.
//
// CUDA 12 dropped this syntax. ptxrun's prelude brings it back, as a real reference.

texture<uchar4, 1, cudaReadModeElementType> in;

// One texel a thread leaves too few fetches in flight to fill the memory bus.
constexpr unsigned PER_THREAD = 8;

extern "C" __global__ void copy_texref(uchar4 *out, unsigned count) {
    unsigned first = blockIdx.x * blockDim.x * PER_THREAD + threadIdx.x;
    uchar4 texels[PER_THREAD];
    // A fetch past the end reads zero, so only the stores need a bounds check.
    for (unsigned i = 0; i < PER_THREAD; i++)
        texels[i] = tex1Dfetch(in, first + i * blockDim.x);
    for (unsigned i = 0; i < PER_THREAD; i++)
        if (first + i * blockDim.x < count)
            out[first + i * blockDim.x] = texels[i];
}
