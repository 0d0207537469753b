// Texture and surface objects.
#include "expect.h"

static const unsigned char texels[2][4] = {{0, 51, 102, 153}, {204, 255, 10, 20}};
static cudaChannelFormatDesc bytes = cudaCreateChannelDesc<unsigned char>();
static int *out;

__global__ void fetch(cudaTextureObject_t image, int i, int *result) {
    *result = tex1Dfetch<unsigned char>(image, i);
}

__global__ void pick(cudaTextureObject_t image, float x, float y, int *result) {
    *result = tex2D<unsigned char>(image, x, y);
}

__global__ void percent(cudaTextureObject_t image, float x, float y, int *result) {
    *result = __float2int_rn(100 * tex2D<float>(image, x, y));
}

__global__ void increase(cudaSurfaceObject_t image, int x, int y) {
    surf2Dwrite<unsigned char>(surf2Dread<unsigned char>(image, x, y) + 1, image, x, y);
}

static void over_memory() {
    unsigned char *memory;
    size_t pitch;
    cudaTextureObject_t image;
    cudaTextureDesc sampler = {};
    cudaResourceDesc line = {cudaResourceTypeLinear}, rows = {cudaResourceTypePitch2D}, found;
    OK(cudaMallocPitch(&memory, &pitch, 4, 2));
    OK(cudaMemcpy2D(memory, pitch, texels, 4, 4, 2, UP));
    line.res.linear = {memory, bytes, 4};
    OK(cudaCreateTextureObject(&image, &line, &sampler, NULL));
    LAUNCH(cudaSuccess, fetch<<<1, 1>>>(image, 3, out));
    IS(153, at(out));
    OK(cudaDestroyTextureObject(image));
    line.res.linear.devPtr = memory + 1;
    GIVES(cudaErrorInvalidValue, cudaCreateTextureObject(&image, &line, &sampler, NULL));

    rows.res.pitch2D = {memory, bytes, 4, 2, pitch};
    OK(cudaCreateTextureObject(&image, &rows, &sampler, NULL));
    LAUNCH(cudaSuccess, pick<<<1, 1>>>(image, 1, 1, out));
    IS(255, at(out));
    OK(cudaGetTextureObjectResourceDesc(&found, image));
    HOLDS(found.res.pitch2D.devPtr == memory && found.res.pitch2D.pitchInBytes == pitch);
    HOLDS(!memcmp(&found.res.pitch2D.desc, &bytes, sizeof bytes));
    rows.res.pitch2D.pitchInBytes = 4;
    GIVES(cudaErrorInvalidValue, cudaCreateTextureObject(&image, &rows, &sampler, NULL));
}

static void over_array() {
    cudaTextureObject_t image;
    cudaSurfaceObject_t canvas;
    cudaTextureDesc sampler = {}, found;
    cudaResourceDesc array = {cudaResourceTypeArray}, same;
    OK(cudaMallocArray(&array.res.array.array, &bytes, 4, 2, cudaArraySurfaceLoadStore));
    OK(cudaMemcpy2DToArray(array.res.array.array, 0, 0, texels, 4, 4, 2, UP));
    sampler.filterMode = cudaFilterModeLinear;
    GIVES(cudaErrorInvalidFilterSetting, cudaCreateTextureObject(&image, &array, &sampler, NULL));
    sampler.readMode = cudaReadModeNormalizedFloat;
    sampler.normalizedCoords = 1;
    sampler.addressMode[0] = cudaAddressModeWrap;
    sampler.addressMode[1] = cudaAddressModeClamp;
    OK(cudaCreateTextureObject(&image, &array, &sampler, NULL));
    LAUNCH(cudaSuccess, percent<<<1, 1>>>(image, 1.5f, -1, out));
    IS(30, at(out));
    OK(cudaGetTextureObjectTextureDesc(&found, image));
    HOLDS(found.readMode == cudaReadModeNormalizedFloat && found.normalizedCoords == 1);
    HOLDS(found.filterMode == cudaFilterModeLinear && found.addressMode[1] == cudaAddressModeClamp);

    unsigned char texel;
    OK(cudaCreateSurfaceObject(&canvas, &array));
    LAUNCH(cudaSuccess, increase<<<1, 1>>>(canvas, 3, 1));
    OK(cudaMemcpy2DFromArray(&texel, 1, array.res.array.array, 3, 1, 1, 1, DOWN));
    IS(21, texel);
    OK(cudaGetSurfaceObjectResourceDesc(&same, canvas));
    HOLDS(same.res.array.array == array.res.array.array);
    OK(cudaDestroySurfaceObject(canvas));

    cudaChannelFormatDesc ints = cudaCreateChannelDesc<int>();
    OK(cudaMallocArray(&array.res.array.array, &ints, 4, 2));
    GIVES(cudaErrorInvalidFilterSetting, cudaCreateTextureObject(&image, &array, &sampler, NULL));
    sampler.filterMode = cudaFilterModePoint;
    GIVES(cudaErrorInvalidNormSetting, cudaCreateTextureObject(&image, &array, &sampler, NULL));
    GIVES(cudaErrorInvalidValue, cudaCreateTextureObject(&image, NULL, &sampler, NULL));
    array.resType = (cudaResourceType)9;
    GIVES(cudaErrorInvalidValue, cudaCreateTextureObject(&image, &array, &sampler, NULL));
}

int main() {
    OK(cudaMalloc(&out, sizeof *out));
    over_memory();
    over_array();
    return finish();
}
