// Counts the pixels at each of 256 levels of grey; see it with --print bins or --then plot.
//
// Each block counts in shared memory, where atomics are cheap, and adds its totals at the end.

constexpr unsigned LEVELS = 256;

// ptxrun: --arg in.format=r8 --arg bins.format=r32u --arg bins.size=256
__global__ void histogram(const unsigned char *in, unsigned *bins, unsigned count) {
    __shared__ unsigned own[LEVELS];
    for (unsigned level = threadIdx.x; level < LEVELS; level += blockDim.x)
        own[level] = 0;
    __syncthreads();

    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        atomicAdd(&own[in[i]], 1);
    __syncthreads();

    // An output starts as zeroes.
    for (unsigned level = threadIdx.x; level < LEVELS; level += blockDim.x)
        if (own[level])
            atomicAdd(&bins[level], own[level]);
}
