// Counts the pixels at each of 256 levels of grey; see it with --print bins or --then plot.
//
// Each block counts a long stretch in shared memory, where atomics are cheap, and adds its totals
// at the end. Each lane of a warp has counters in a bank of its own, so none waits for another.

constexpr unsigned LEVELS = 256, LANES = 32;

// ptxrun: --arg in.format=r8 --arg bins.format=r32u --arg bins.size=256 --arg count=pixels
// ptxrun: --block 512 --threads pixels/128
__global__ void histogram(const unsigned char *in, unsigned *bins, unsigned count) {
    __shared__ unsigned own[LEVELS][LANES];
    for (unsigned i = threadIdx.x; i < LEVELS * LANES; i += blockDim.x)
        own[i / LANES][i % LANES] = 0;
    __syncthreads();

    unsigned lane = threadIdx.x % LANES, first = blockIdx.x * blockDim.x + threadIdx.x,
             threads = gridDim.x * blockDim.x;
#pragma unroll 4
    for (unsigned i = first; i < count / 16; i += threads) {
        uint4 sixteen = __ldg(reinterpret_cast<const uint4 *>(in) + i);
        const unsigned words[] = {sixteen.x, sixteen.y, sixteen.z, sixteen.w};
#pragma unroll
        for (unsigned k = 0; k < 16; k++)
            atomicAdd(&own[words[k / 4] >> k % 4 * 8 & 255][lane], 1);
    }
    for (unsigned i = count / 16 * 16 + first; i < count; i += threads)
        atomicAdd(&own[in[i]][lane], 1);
    __syncthreads();

    // An output starts as zeroes.
    for (unsigned level = threadIdx.x; level < LEVELS; level += blockDim.x) {
        unsigned total = 0;
        for (unsigned k = 0; k < LANES; k++)
            total += own[level][(lane + k) % LANES];
        if (total)
            atomicAdd(&bins[level], total);
    }
}
