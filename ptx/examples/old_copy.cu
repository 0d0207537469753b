// A copy kernel as they were written for the first CUDA cards: a texture reference, a byte pointer
// and no bounds check. A host must set the reference's format and flags, and pad the buffer.
//
//   ptxrun run ptx/examples/old_copy.cu images/sample.png -o out.png

texture<uchar4, 1, cudaReadModeElementType> source;

extern "C" __global__ void old_copy(char *out, int size) {
    int index = __mul24(blockIdx.x, blockDim.x) + threadIdx.x;
    uchar4 texel = tex1Dfetch(source, index);
    out[4 * index + 0] = texel.x;
    out[4 * index + 1] = texel.y;
    out[4 * index + 2] = texel.z;
    out[4 * index + 3] = texel.w;
}
