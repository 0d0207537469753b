// Texture and surface references. Of NVIDIA's toolkits, it needs CUDA 11.
#include "expect.h"

texture<int> line;
texture<unsigned char, 2> grid;
texture<unsigned char, 2, cudaReadModeNormalizedFloat> fraction;
surface<void, 2> canvas;

static const unsigned char texels[2][4] = {{0, 51, 102, 153}, {204, 255, 10, 20}};
static cudaChannelFormatDesc bytes = cudaCreateChannelDesc<unsigned char>();
static int *out;

__global__ void fetch(int i, int *result) {
    *result = tex1Dfetch(line, i);
}

__global__ void pick(float x, float y, int *result) {
    *result = tex2D(grid, x, y);
}

__global__ void percent(float x, float y, int *result) {
    *result = __float2int_rn(100 * tex2D(fraction, x, y));
}

__global__ void paint(int x, int y) {
    surf2Dwrite((unsigned char)99, canvas, x, y);
}

static void over_a_line() {
    int ramp[8] = {-10, -11, -12, -13, -14, -15, -16, -17}, *memory;
    size_t offset = 1;
    OK(cudaMalloc(&memory, sizeof ramp));
    OK(cudaMemcpy(memory, ramp, sizeof ramp, UP));
    GIVES(cudaErrorInvalidTextureBinding, cudaGetTextureAlignmentOffset(&offset, line));
    OK(cudaBindTexture(NULL, line, memory));
    LAUNCH(cudaSuccess, fetch<<<1, 1>>>(7, out));
    IS(-17, at(out));
    OK(cudaBindTexture(&offset, line, memory + 2, 16));
    IS(8, offset);
    LAUNCH(cudaSuccess, fetch<<<1, 1>>>(offset / sizeof(int) + 3, out));
    IS(-15, at(out));
    offset = 0;
    OK(cudaGetTextureAlignmentOffset(&offset, line));
    IS(8, offset);
    GIVES(cudaErrorInvalidValue, cudaBindTexture(NULL, line, memory + 2, 16));
    OK(cudaUnbindTexture(line));
    GIVES(cudaErrorInvalidTextureBinding, cudaGetTextureAlignmentOffset(&offset, line));

    const textureReference *found, copy = line;
    OK(cudaGetTextureReference(&found, &line));
    HOLDS(found == &line);
    GIVES(cudaErrorInvalidTexture, cudaGetTextureReference(&found, "line"));
    GIVES(cudaErrorInvalidTexture, cudaBindTexture(NULL, &copy, memory, &line.channelDesc, 4));
}

static void over_rows() {
    unsigned char *memory;
    size_t pitch;
    OK(cudaMallocPitch(&memory, &pitch, 4, 2));
    OK(cudaMemcpy2D(memory, pitch, texels, 4, 4, 2, UP));
    GIVES(cudaErrorInvalidValue, cudaBindTexture2D(NULL, grid, memory, bytes, 4, 2, 4));
    OK(cudaBindTexture2D(NULL, grid, memory, bytes, 4, 2, pitch));
    LAUNCH(cudaSuccess, pick<<<1, 1>>>(9, 1, out));
    IS(20, at(out));
}

// The fields count as they are at the launch.
static void over_an_array() {
    cudaArray_t array;
    OK(cudaMallocArray(&array, &bytes, 4, 2, cudaArraySurfaceLoadStore));
    OK(cudaMemcpyToArray(array, 0, 0, texels, sizeof texels, UP));
    OK(cudaBindTextureToArray(fraction, array));
    LAUNCH(cudaSuccess, percent<<<1, 1>>>(2, 0.5f, out));
    IS(40, at(out));
    fraction.filterMode = cudaFilterModeLinear;
    LAUNCH(cudaSuccess, percent<<<1, 1>>>(2, 0.5f, out));
    IS(30, at(out));
    fraction.normalized = 1;
    fraction.addressMode[0] = cudaAddressModeWrap;
    LAUNCH(cudaSuccess, percent<<<1, 1>>>(1.25f, 0.25f, out));
    IS(10, at(out));

    grid.filterMode = cudaFilterModeLinear;
    OK(cudaBindTextureToArray(grid, array, bytes));
    LAUNCH(cudaErrorInvalidFilterSetting, pick<<<1, 1>>>(9, 1, out));
    LAUNCH(cudaErrorInvalidFilterSetting, percent<<<1, 1>>>(2, 0.5f, out));
    grid.filterMode = cudaFilterModePoint;
    grid.addressMode[0] = cudaAddressModeBorder;
    OK(cudaBindTextureToArray(grid, array, bytes));
    LAUNCH(cudaSuccess, pick<<<1, 1>>>(9, 1, out));
    IS(0, at(out));
    OK(cudaBindSurfaceToArray(canvas, array));
    LAUNCH(cudaSuccess, paint<<<1, 1>>>(2, 1));
    LAUNCH(cudaSuccess, pick<<<1, 1>>>(2, 1, out));
    IS(99, at(out));
    const surfaceReference *found;
    GIVES(cudaErrorInvalidSurface, cudaGetSurfaceReference(&found, &grid));

    // Programs often free an array and leave it bound, and go on with other kernels.
    OK(cudaFreeArray(array));
    fraction.normalized = 0;
    OK(cudaBindTexture(NULL, line, out, sizeof *out));
    LAUNCH(cudaSuccess, fetch<<<1, 1>>>(0, out));
    IS(99, at(out));
    OK(cudaUnbindTexture(fraction));
}

int main() {
    OK(cudaMalloc(&out, sizeof *out));
    over_a_line();
    over_rows();
    over_an_array();
    return finish();
}
