// Turns colour into grey, keeping alpha.
//
// Each pixel stands alone, so one index and a count will do. Two channels are grey and alpha.

__global__ void grey(const uchar4 *in, uchar2 *out, unsigned count) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    uchar4 pixel = in[i];
    int thousandths = 299 * pixel.x + 587 * pixel.y + 114 * pixel.z;
    out[i] = make_uchar2((thousandths + 500) / 1000, pixel.w);
}
