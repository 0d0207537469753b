"""Launches one kernel of its own, among CuPy's, and prints the sum of what that wrote."""

import cupy as cp

SOURCE = """extern "C"
__global__ void brighten(const unsigned char *in, unsigned char *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i] + 1;
}"""

picture = (cp.arange(1000) % 100).astype(cp.uint8)
out = cp.empty_like(picture)
cp.RawKernel(SOURCE, "brighten")((4,), (256,), (picture, out, cp.int32(picture.size)))
print(int(out.sum()))
