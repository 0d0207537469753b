// Sends one pixel through blur.ptx, fetches BYTES of it and prints its red. It needs no CUDA
// headers.
#include <stdio.h>

typedef unsigned long long Address;
int cuInit(unsigned), cuCtxCreate_v2(void **, unsigned, int), cuModuleLoad(void **, const char *),
    cuModuleGetFunction(void **, void *, const char *), cuMemAlloc_v2(Address *, size_t),
    cuMemcpyHtoD_v2(Address, const void *, size_t), cuMemcpyDtoH_v2(void *, Address, size_t),
    cuLaunchKernel(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   void *, void **, void **);

int main(void) {
    unsigned char pixel[8] = {200, 96, 48, 255};
    void *context, *module, *kernel;
    Address in, out;
    int one = 1, sigma = 2;
    void *arguments[] = {&in, &out, &one, &one, &sigma};
    return cuInit(0) || cuCtxCreate_v2(&context, 0, 0) || cuModuleLoad(&module, "blur.ptx") ||
           cuModuleGetFunction(&kernel, module, "_Z4blurPK6uchar4PS_iii") ||
           cuMemAlloc_v2(&in, 4) || cuMemAlloc_v2(&out, 4) || cuMemcpyHtoD_v2(in, pixel, 4) ||
           cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL) ||
           cuMemcpyDtoH_v2(pixel, out, BYTES) || printf("red %d\n", pixel[0]) < 0;
}
