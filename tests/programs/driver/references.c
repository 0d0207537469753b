// Texture and surface references. The first three fetches are as they were seen on an H100.
#include "expect.h"

static CUmodule module;
static CUtexref image;
static CUdeviceptr out;

// The low bytes of the four channels, as a texture<uchar4> gives them.
static int line_gives(int x, int r, int g, int b, int a) {
    int texel[4];
    MUST(launch(function_in(module, "line"), 1, NULL, WITH(&out, &x)));
    MUST(cuMemcpyDtoH(texel, out, sizeof texel));
    return (texel[0] & 255) == r && (texel[1] & 255) == g && (texel[2] & 255) == b &&
           (texel[3] & 255) == a;
}

static float plane(float x, float y) {
    MUST(launch(function_in(module, "plane"), 1, NULL, WITH(&out, &x, &y)));
    return float_at(out, 0);
}

static void lines(void) {
    CUdeviceptr bytes = counting(256), address;
    size_t offset;
    MUST(cuMemcpyHtoD(bytes, (uint8_t[]){31, 38, 45, 52}, 4));
    OK(cuTexRefSetAddress(&offset, image, bytes, 16));
    HOLDS(line_gives(0, 31, 0, 0, 0));
    OK(cuTexRefSetFormat(image, CU_AD_FORMAT_UNSIGNED_INT8, 4));
    HOLDS(line_gives(0, 249, 153, 181, 209));
    OK(cuTexRefSetFlags(image, CU_TRSF_READ_AS_INTEGER));
    HOLDS(line_gives(0, 31, 38, 45, 52));
    HOLDS(line_gives(3, 3, 0, 0, 0));
    HOLDS(line_gives(4, 0, 0, 0, 0));
    OK(cuTexRefSetAddress(&offset, image, bytes + 520, 16));
    IS(8, offset);
    HOLDS(line_gives(2, 130, 0, 0, 0));
    OK(cuTexRefSetAddress(&offset, image, bytes, 16));
    OK(cuTexRefGetAddress(&address, image));
    HOLDS(address == bytes);
    FAILS(INVALID_VALUE, cuTexRefSetFormat(image, CU_AD_FORMAT_FLOAT, 3));
}

static void planes(void) {
    CUDA_ARRAY_DESCRIPTOR shape = {2, 2, CU_AD_FORMAT_FLOAT, 1};
    CUdeviceptr rows = counting(16), address;
    CUarray array, bound;
    CUarray_format format;
    CUaddress_mode mode;
    int channels;
    MUST(cuArrayCreate(&array, &shape));
    fill_array(array, (float[]){1, 2, 3, 4}, 4);
    OK(cuTexRefSetArray(image, array, CU_TRSA_OVERRIDE_FORMAT));
    OK(cuTexRefGetFormat(&format, &channels, image));
    HOLDS(format == CU_AD_FORMAT_FLOAT && channels == 1);
    OK(cuTexRefGetArray(&bound, image));
    HOLDS(bound == array);
    FAILS(INVALID_VALUE, cuTexRefGetAddress(&address, image));
    IS(4, plane(2.5F, 1.5F));
    OK(cuTexRefSetFlags(image, CU_TRSF_NORMALIZED_COORDINATES));
    IS(4, plane(1.25F, 0.75F));
    OK(cuTexRefGetAddressMode(&mode, image, 0));
    IS(CU_TR_ADDRESS_MODE_CLAMP, mode);
    OK(cuTexRefSetAddressMode(image, 0, CU_TR_ADDRESS_MODE_WRAP));
    OK(cuTexRefSetAddressMode(image, 1, CU_TR_ADDRESS_MODE_BORDER));
    OK(cuTexRefGetAddressMode(&mode, image, 1));
    IS(CU_TR_ADDRESS_MODE_BORDER, mode);
    IS(3, plane(1.25F, 0.75F));
    IS(0, plane(0.25F, 1.25F));
    FAILS(INVALID_VALUE, cuTexRefSetAddressMode(image, 3, CU_TR_ADDRESS_MODE_CLAMP));
    OK(cuTexRefSetFilterMode(image, CU_TR_FILTER_MODE_LINEAR));
    IS(2.5, plane(0.5F, 0.5F));
    MUST(cuMemcpyHtoD(rows + 32, (float[]){7, 8}, 8));
    FAILS(INVALID_VALUE, cuTexRefSetAddress2D(image, &shape, rows, 8));
    FAILS(INVALID_VALUE, cuTexRefSetAddress2D(image, &shape, rows + 4, 32));
    OK(cuTexRefSetAddress2D(image, &shape, rows, 32));
    IS(8, plane(0.75F, 0.75F));
}

static void surfaces(void) {
    CUDA_ARRAY3D_DESCRIPTOR shape = {2, 1, 0, CU_AD_FORMAT_SIGNED_INT32, 1, 0};
    CUsurfref canvas;
    CUarray array;
    int x = 4, texels[2] = {1, 2};
    FAILS(NOT_FOUND, cuModuleGetSurfRef(&canvas, module, "image"));
    OK(cuModuleGetSurfRef(&canvas, module, "canvas"));
    MUST(cuArray3DCreate(&array, &shape));
    FAILS(INVALID_VALUE, cuSurfRefSetArray(canvas, array, 0));
    shape.Flags = CUDA_ARRAY3D_SURFACE_LDST;
    MUST(cuArray3DCreate(&array, &shape));
    fill_array(array, texels, 4);
    OK(cuSurfRefSetArray(canvas, array, 0));
    OK(launch(function_in(module, "paint"), 1, NULL, WITH(&x)));
    OK(cuMemcpyAtoH(texels, array, 0, sizeof texels));
    HOLDS(texels[0] == 1 && texels[1] == 42);
}

int main(void) {
    start();
    module = load_kernels();
    out = counting(4);
    FAILS(NOT_FOUND, cuModuleGetTexRef(&image, module, "bias"));
    OK(cuModuleGetTexRef(&image, module, "image"));
    lines();
    planes();
    surfaces();
    return finish();
}
