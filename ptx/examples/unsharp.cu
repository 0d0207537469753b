// Sharpens an image by what a blur takes from it.
// docs/pipelines.md has the command.

__device__ float sharpen(float original, float blurred, float amount) {
    return __saturatef(original + amount * (original - blurred));
}

// ptxrun: --arg amount=1.5
__global__ void unsharp(const float4 *original, const float4 *blurred, float4 *out, int pixels,
                        float amount) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= pixels)
        return;
    float4 a = original[i], b = blurred[i];
    out[i] = make_float4(sharpen(a.x, b.x, amount), sharpen(a.y, b.y, amount),
                         sharpen(a.z, b.z, amount), a.w);
}
