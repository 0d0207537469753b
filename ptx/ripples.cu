// Draws the waves from two sources as they cross; it takes no input.
//
// A float3 is RGB, with 0 for black and 1 for white. The wavelength is in pixels.

__device__ float wave(float dx, float dy, float wavelength) {
    return cospif(2 * sqrtf(dx * dx + dy * dy) / wavelength);
}

// ptxrun: --size 384x256 --arg wavelength=32 --arg trough=0.05,0.15,0.4 --arg crest=1,0.85,0.5
__global__ void ripples(float3 *out, dim3 size, float wavelength, float3 trough, float3 crest) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= size.x || y >= size.y)
        return;
    float dy = y - size.y / 2.0f;
    float first = wave(x - size.x / 3.0f, dy, wavelength);
    float second = wave(x - size.x * 2 / 3.0f, dy, wavelength);
    float level = (first + second + 2) / 4;
    out[y * size.x + x] = make_float3(trough.x + level * (crest.x - trough.x),
                                      trough.y + level * (crest.y - trough.y),
                                      trough.z + level * (crest.z - trough.z));
}
