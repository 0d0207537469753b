// Spreads a grey image's levels evenly. The last stage reads the first image again.
// docs/pipelines.md has the command.

// ptxrun: --arg bins.size=256
__global__ void count(const unsigned char *in, unsigned *bins, int pixels) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < pixels)
        atomicAdd(&bins[in[i]], 1);
}

// It has a thread for each bin, and `pixels` is still the picture's.
__global__ void rank(const unsigned *bins, unsigned char *levels, int pixels) {
    int level = threadIdx.x, darkest = 0, sum = 0;
    while (!bins[darkest])
        darkest++;
    for (int i = darkest + 1; i <= level; i++)
        sum += bins[i];
    int others = pixels - bins[darkest];
    levels[level] = others ? __float2int_rn(sum * (255.0f / others)) : level;
}

__global__ void apply(const unsigned char *in, const unsigned char *levels, unsigned char *out,
                      int pixels) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < pixels)
        out[i] = levels[in[i]];
}
