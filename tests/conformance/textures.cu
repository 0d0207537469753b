// Textures and surfaces. cases.bash gives each its texels and its sampler, by name.
#include "table.cuh"

// The size of every texture and surface but those of `weights`.
enum { W = 7, H = 5, D = 3 };

typedef cudaTextureObject_t Texture;
typedef cudaSurfaceObject_t Surface;

#define FETCH(op, where, t, ...) \
    asm volatile(op " {%0, %1, %2, %3}, [%4, " where "];" \
                 : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) \
                 : "l"(t), __VA_ARGS__)
#define CHANNELS(name) \
    ROW(name " x", v.x) ROW(name " y", v.y) ROW(name " z", v.z) ROW(name " w", v.w)
#define AT_1D(type, t) FETCH("tex.1d.v4." type ".f32", "{%5}", t, IN_R(a))
#define AT_2D(type, t) FETCH("tex.2d.v4." type ".f32", "{%5, %6}", t, IN_R(a), IN_R(b))
#define AT_3D(type, t) \
    FETCH("tex.3d.v4." type ".f32", "{%5, %6, %7, %7}", t, IN_R(a), IN_R(b), IN_R(c))
#define AT_A1D(type, t) FETCH("tex.a1d.v4." type ".f32", "{%5, %6}", t, IN_R(layer), IN_R(a))
#define AT_A2D(type, t) \
    FETCH("tex.a2d.v4." type ".f32", "{%5, %6, %7, %7}", t, IN_R(layer), IN_R(a), IN_R(b))
#define AT_INDEX(type, t) FETCH("tex.1d.v4." type ".s32", "{%5}", t, IN_R(layer))
#define AT_GATHER(type, t) \
    FETCH("tld4.r.2d.v4." type ".f32", "{%5, %6}", t, IN_R(a), IN_R(b)); \
    ROW(#t " gathered y, z", (u64)v.y << 32 | v.z); \
    ROW(#t " gathered w", v.w)
#ifndef AT
#define AT AT_2D
#endif

__constant__ u32 odd_coordinates[16] = {
    0x80000000, 1,          0x80000001, 0xb3000000, 0x7f800000, 0xff800000, 0x7fc00000, 0xffc00000,
    0x7f7fffff, 0xff7fffff, 0x4f000000, 0xcf000000, 0x4b000001, 0x47800040, 0xc7800040, 0x447a1000};

// Each axis in turn takes the odd values, and texel borders and their neighbours; then all are
// random.
__device__ float coordinate(u32 column, int axis, int side, bool normalized) {
    float x = (int)(noise(column, axis) % (side * 3 * 4096)) / 4096.0f - side;
    if (column < 48 && column / 16 == axis)
        return f32(odd_coordinates[column % 16]);
    if (column < 48 || column >= 280)
        x = (int)(noise(column, axis) % (side * 4096)) / 4096.0f;
    else if (column < 120)
        x = (int)((column - 48) / 3 + axis * 5) % 24 - 8;
    else if (column < 152)
        x = (int)((column + axis * 5) % 32) * 0.5f - 4;
    if (normalized)
        x = __fdiv_rn(x, side);
    return column >= 48 && column < 120 && x != 0 ? f32(bits(x) + column % 3 - 1) : x;
}

#define COORDINATES(normalized) \
    OPERANDS(coordinate(i, 0, W, normalized), coordinate(i, 1, H, normalized), \
             coordinate(i, 2, D, normalized))
#define PARAMETER(t) , Texture t##_point, Texture t##_linear
#define IN_TEXELS(M) M(clamp) M(border)
#define NORMALIZED(M) \
    M(normalized_clamp) M(normalized_border) M(normalized_wrap) M(normalized_mirror)
#define SAMPLE(t) \
    AT("f32", t##_point); \
    ROW(#t "_point", v.x); \
    AT("f32", t##_linear); \
    ROW(#t "_linear", v.x);

KERNEL samplers(u64 *out IN_TEXELS(PARAMETER) NORMALIZED(PARAMETER)) {
    BEGIN;
    uint4 v;
    int layer = (int)(i % 8) - 1;
    COORDINATES(false);
    ROW("= layer", layer);
    IN_TEXELS(SAMPLE);
    COORDINATES(true);
    ROW("= layer", layer);
    NORMALIZED(SAMPLE);
}

#define WIDTHS(M, suffix, type) M(r##suffix, type) M(rg##suffix, type) M(rgba##suffix, type)
#define WHOLE_TEXELS(M) \
    WIDTHS(M, 8, "u32") \
    WIDTHS(M, 8i, "s32") \
    WIDTHS(M, 16, "u32") WIDTHS(M, 16i, "s32") WIDTHS(M, 32u, "u32") WIDTHS(M, 32i, "s32")
#define REAL_TEXELS(M) \
    WIDTHS(M, 16f, "f32") \
    WIDTHS(M, 32f, "f32") \
    WIDTHS(M, 8_float, "f32") \
    WIDTHS(M, 8i_float, "f32") WIDTHS(M, 16_float, "f32") WIDTHS(M, 16i_float, "f32")
#define TEXEL_PARAMETER(t, type) , Texture t
#define READ(t, type) \
    AT(type, t); \
    CHANNELS(#t);
#define FILTER(t, type) \
    AT_2D(type, t); \
    CHANNELS(#t " linear");

KERNEL texels(u64 *out WHOLE_TEXELS(TEXEL_PARAMETER) REAL_TEXELS(TEXEL_PARAMETER)) {
    BEGIN;
    uint4 v;
    int layer = (int)(i % 40) - 2;
    OPERANDS(i % 40 % 8 + 0.5f, i % 40 / 8 + 0.5f, 0);
    ROW("= index", layer);
    WHOLE_TEXELS(READ);
    REAL_TEXELS(READ);
}

KERNEL filtered(u64 *out REAL_TEXELS(TEXEL_PARAMETER)) {
    BEGIN;
    uint4 v;
    OPERANDS(coordinate(280 + i % 40, 0, W, false), coordinate(280 + i % 40, 1, H, false), 0);
    REAL_TEXELS(FILTER);
}

// Each channel of an impulse is full in one corner of 2, 2x2 or 2x2x2 texels, and zero elsewhere,
// so that it reads as that corner's weight.
KERNEL weights(u64 *out, Texture line, Texture line8, Texture line16, Texture square,
               Texture square8, Texture front, Texture back, Texture front8, Texture ramp_point,
               Texture ramp_linear, Texture all8, Texture all8i, Texture many16, Texture many16i,
               Texture special_point, Texture special_linear) {
    BEGIN;
    uint4 v;
    for (int part = 0; part < 2; part++) {
        OPERANDS(0.5f + (part ? (i + 0.25f) / 256 : i / 4096.0f), 0, 0);
        AT_1D("f32", line);
        ROW("impulse 1d f32", v.y);
        AT_1D("f32", line8);
        ROW("impulse 1d u8", v.y);
        AT_1D("f32", line16);
        ROW("impulse 1d u16", v.y);
    }
    for (int part = 0; part < 2; part++) {
        OPERANDS(0.5f + (part ? noise(i, 0) % 256 : i % 16 * 8) / 256.0f,
                 0.5f + (part ? noise(i, 1) % 256 : i / 16 * 13) / 256.0f,
                 0.5f + (part ? noise(i, 2) % 256 : i % 5 * 64) / 256.0f);
        AT_2D("f32", square);
        CHANNELS("impulse 2d f32");
        AT_2D("f32", square8);
        CHANNELS("impulse 2d u8");
        AT_3D("f32", front);
        CHANNELS("impulse 3d f32 front");
        AT_3D("f32", back);
        CHANNELS("impulse 3d f32 back");
        AT_3D("f32", front8);
        CHANNELS("impulse 3d u8 front");
    }
    // A long ramp shows how precisely normalized coordinates are scaled.
    OPERANDS(i < 160 ? f32(bits(__fdiv_rn(i / 5 * 31 + 1, 1000)) + i % 5 * 2 - 4)
                     : (u32)noise(i, 0) * 0x1p-32f,
             0, 0);
    AT_1D("f32", ramp_point);
    ROW("ramp point", v.x);
    AT_1D("f32", ramp_linear);
    ROW("ramp filtered", v.x);
    int layer = i;
    OPERANDS(i % 40 * 0.25f, 0, 0);
    AT_1D("f32", special_point);
    ROW("special point", v.x);
    AT_1D("f32", special_linear);
    ROW("special linear", v.x);
    OPERANDS(i, 0, 0);
    AT_INDEX("f32", all8);
    ROW("all8", v.x);
    AT_INDEX("f32", all8i);
    ROW("all8i", v.x);
    AT_INDEX("f32", many16);
    CHANNELS("many16");
    AT_INDEX("f32", many16i);
    CHANNELS("many16i");
}

// A texel holds its own x. Long textures show how finely a coordinate is resolved.
KERNEL ramps(float *a, float *b, float *c, float *d, float *e, float *f, float *g, float *h,
             float *j, float *k) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    if (x < 5000)
        a[x] = x;
    if (x < 10000)
        b[x] = x;
    if (x < 20000)
        c[x] = x;
    if (x < 50000)
        d[x] = x;
    if (x < 131000)
        e[x] = f[x] = x;
    if (x < 7 * 18000)
        g[x] = x % 7;
    if (x < 18000)
        h[x] = x;
    if (x < 20000)
        j[x] = x % 10000;
    if (x < 8192)
        k[x] = x;
}

#define LONG_RAMP(t, side) \
    OPERANDS( \
        f32(bits(__fdiv_rn(noise(i / 8, 0) % side, side)) + (int)(i % 8) * (1 + i / 160 * 4) + 1), \
        0.5f, 0); \
    AT_2D("f32", t); \
    ROW("long " #t, v.x)

KERNEL long_ramps(u64 *out, Texture small, Texture medium, Texture large, Texture larger,
                  Texture largest, Texture smooth, Texture narrow, Texture tall, Texture volume,
                  Texture even) {
    BEGIN;
    uint4 v;
    LONG_RAMP(small, 5000);
    LONG_RAMP(medium, 10000);
    LONG_RAMP(large, 20000);
    LONG_RAMP(larger, 50000);
    LONG_RAMP(largest, 131000);
    LONG_RAMP(smooth, 131000);
    LONG_RAMP(narrow, 7);
    b = a = bits((u32)noise(i, 0) * 0x1p-32f);
    ROW("= a", a);
    AT_2D("f32", tall);
    ROW("long tall", v.x);
    AT_3D("f32", volume);
    ROW("long volume", v.x);
    AT_2D("f32", even);
    ROW("long even", v.x);
}

#define BOUNDARIES(name, call, ...) \
    ROW(name " clamp", word(call(__VA_ARGS__, cudaBoundaryModeClamp))) \
    ROW(name " zero", word(call(__VA_ARGS__, cudaBoundaryModeZero)))

template <class T> __device__ u64 word(T texel) {
    u64 halves[2] = {0, 0};
    memcpy(halves, &texel, sizeof texel);
    return halves[0] + 3 * halves[1];
}

KERNEL surface_reads(u64 *out, Surface line, Surface bytes, Surface shorts, Surface colours,
                     Surface wide, Surface volume, Surface lines, Surface layers) {
    BEGIN;
    int x = (int)(i % 10) - 1, y = (int)(i / 10 % 8) - 1, z = (int)(i / 64) - 1, layer = i / 10 % D;
    OPERANDS(x, y, z);
    BOUNDARIES("1d", surf1Dread<float>, line, x * 4);
    BOUNDARIES("2d u8", surf2Dread<u8>, bytes, x, y);
    BOUNDARIES("2d i16x2", surf2Dread<short2>, shorts, x * 4, y);
    BOUNDARIES("2d u8x4", surf2Dread<uchar4>, colours, x * 4, y);
    BOUNDARIES("2d f32x4", surf2Dread<float4>, wide, x * 16, y);
    BOUNDARIES("3d", surf3Dread<u16>, volume, x * 2, y, z);
    BOUNDARIES("1d layered", surf1DLayeredread<int>, lines, x * 4, layer);
    BOUNDARIES("2d layered", surf2DLayeredread<float2>, layers, x * 8, y, layer);
}

// One thread writes, so that clamped writes to one texel come in order.
KERNEL surface_writes(Surface line, Surface colours, Surface wide, Surface volume, Surface layers) {
    for (int k = 0; k < 60; k++) {
        int x = (int)(noise(k, 0) % 11) - 2, y = (int)(noise(k, 1) % 7) - 1,
            z = (int)(noise(k, 2) % 5) - 1;
#define WRITES(mode) \
    surf1Dwrite<u8>(k, line, x, mode); \
    surf2Dwrite(make_uchar4(k, k + 1, k + 2, 255 - k), colours, x * 4, y, mode); \
    surf2Dwrite(make_float4(k, -k, k * 0.5f, 1), wide, x * 16, y, mode); \
    surf3Dwrite<short>(-k, volume, x * 2, y, z, mode); \
    surf2DLayeredwrite<u32>(k, layers, x * 4, y, k % D, mode)
        if (k % 2) {
            WRITES(cudaBoundaryModeClamp);
        } else {
            WRITES(cudaBoundaryModeZero);
        }
    }
}

KERNEL surfaces_written(u64 *out, Surface line, Surface colours, Texture wide, Texture volume,
                        Surface layers) {
    BEGIN;
    int x = i % W, y = i / W % H, z = i / W / H % D;
    OPERANDS(x, y, z);
    SHOW(surf1Dread<u8>(line, x));
    SHOW(word(surf2Dread<uchar4>(colours, x * 4, y)));
    SHOW(word(tex2D<float4>(wide, x, y)));
    SHOW(tex3D<short>(volume, x, y, z));
    SHOW(surf2DLayeredread<u32>(layers, x * 4, y, z));
}
