// Texture and surface references, in the syntax that CUDA 12 dropped.
#include "table.cuh"

texture<uchar4, 1> fetched;
texture<short2, 1, cudaReadModeNormalizedFloat> fetched_float;
texture<float, 1> line;
texture<signed char, 2> pitched;
texture<float2, 2> wrapped;
texture<uchar4, 2, cudaReadModeNormalizedFloat> smooth;
texture<uchar4, 2> gathered;
texture<u16, 3> volume;
texture<int, cudaTextureType1DLayered> lines;
texture<float, cudaTextureType2DLayered> layers;
surface<void, 2> source, target;

__device__ u32 word(uchar4 v) {
    return v.x | v.y << 8 | v.z << 16 | (u32)v.w << 24;
}

KERNEL references(u64 *out) {
    BEGIN;
    int n = (int)(i % 40) - 2;
    float x = noise(i, 0) % 144 / 16.0f - 1, y = noise(i, 1) % 112 / 16.0f - 1,
          z = noise(i, 2) % 80 / 16.0f - 1;
    OPERANDS(x, y, z);
    SHOW(word(tex1Dfetch(fetched, n)));
    SHOW(tex1Dfetch(fetched_float, n).y);
    SHOW(tex1D(line, x));
    SHOW((int)tex2D(pitched, x, y));
    SHOW(tex2D(wrapped, x, y).y);
    ROW("smooth linear", tex2D(smooth, x, y).z);
    SHOW(word(tex2Dgather(gathered, x, y, 0)));
    SHOW(word(tex2Dgather(gathered, x, y, 1)));
    SHOW(word(tex2Dgather(gathered, x, y, 2)));
    SHOW(word(tex2Dgather(gathered, x, y, 3)));
    SHOW(tex3D(volume, x, y, z));
    SHOW(tex1DLayered(lines, x, i % 5));
    SHOW(tex2DLayered(layers, x, y, i % 3));
    SHOW(tex2DLod(wrapped, x, y, 0).x);
    uchar4 v;
    surf2Dread(&v, source, (int)x * 4, (int)y, cudaBoundaryModeClamp);
    ROW("surf2Dread", word(v));
    surf2Dwrite(v, target, ((int)(i % 10) - 1) * 4, (int)(i / 10) - 1, cudaBoundaryModeZero);
}
