// Copies an image from a uchar4 texture object with tex1Dfetch.
//
// To try a change, edit a copy of this file: ptxrun copy in.png out.png --kernel FILE

// One texel a thread leaves too few fetches in flight to fill the memory bus.
constexpr unsigned PER_THREAD = 8;

extern "C" __global__ void copy(cudaTextureObject_t in, uchar4 *out, unsigned count) {
    unsigned first = blockIdx.x * blockDim.x * PER_THREAD + threadIdx.x;
    uchar4 texels[PER_THREAD];
    // A fetch past the end reads zero, so only the stores need a bounds check.
    for (unsigned i = 0; i < PER_THREAD; i++)
        texels[i] = tex1Dfetch<uchar4>(in, first + i * blockDim.x);
    for (unsigned i = 0; i < PER_THREAD; i++)
        if (first + i * blockDim.x < count)
            out[first + i * blockDim.x] = texels[i];
}
