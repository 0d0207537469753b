// Host code to put after blur.cu.
void blur_pixels(unsigned char *pixels, int width, int height) {
    uchar4 *in, *out;
    size_t size = sizeof *in * width * height;
    cudaMalloc(&in, size);
    cudaMalloc(&out, size);
    cudaMemcpy(in, pixels, size, cudaMemcpyHostToDevice);
    blur<<<1, dim3(width, height)>>>(in, out, width, height, 2);
    cudaMemcpy(pixels, out, size, cudaMemcpyDeviceToHost);
}
