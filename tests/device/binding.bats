#!/usr/bin/env bats
# Every way to bind, run through to its numbers. The expected ones are worked out by hand.

load ../helpers

# npy FILE TYPE SHAPE BYTES [ORDER]: writes an NPY file; BYTES has printf's escapes.
npy() {
    printf '\x93NUMPY\x01\x00\x76\x00%-117s\n%b' \
        "{'descr': '$2', 'fortran_order': ${5:-False}, 'shape': ($3), }" "$4" >"$1"
}

# npy_holds FILE TYPE SHAPE OD_TYPE NUMBERS
npy_holds() {
    equal "$(head -c 128 "$1" | tail -c +11 | sed 's/ *$//')" \
        "{'descr': '$2', 'fortran_order': False, 'shape': ($3), }"
    equal "$(od -An -v -j 128 -t "$4" "$1" | xargs)" "$5"
}

@test "pitched pointers, in bytes and in elements, at awkward widths" {
    kernel k.cu <<'EOF'
__global__ void k(const unsigned char *src, size_t src_pitch, float3 *dst, int dst_stride, int w, int h) {
    if (X >= w || Y >= h) return;
    const unsigned char *p = src + Y * src_pitch + 3 * X;
    dst[Y * dst_stride + X] = make_float3(p[0] / 255.0f, p[1] / 255.0f, p[2] / 255.0f);
    if (X + Y == 0) printf("%d %d\n", int(src_pitch % 512), dst_stride * 12 % 512);
}
EOF
    pngtool make in.png 171x5 rgb8 random
    exits 0 run k.cu in.png -o out.png --arg src.memory=pitch --arg dst.memory=pitch
    prints_exactly "0 0"
    pngtool same in.png out.png
    exits 0 run k.cu in.png -o tight.png --arg src.memory=linear --arg dst.memory=linear
    prints_exactly "1 4"
    pngtool same in.png tight.png
}

@test "a volume behind a pointer, linear and pitched" {
    kernel k.cu <<'EOF'
__global__ void k(const unsigned char *in, int pitch, unsigned char *out, int width, int height, int depth) {
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (X < width && Y < height && z < depth)
        out[(z * height + Y) * width + X] = in[(z * height + Y) * pitch + X] + 100 * z;
}
EOF
    pngtool make in.png 3x4 r8 1,2,3,4,5,6,7,8,9,10,11,12
    for memory in linear pitch; do
        exits 0 run k.cu in.png --size 3x2x2 --arg in.memory=$memory --print out -o out.png
        prints_exactly "1 2 3" "4 5 6" "" "107 108 109" "110 111 112"
        holds out.png "1 2 3" "4 5 6" "107 108 109" "110 111 112"
    done
}

# through GEOMETRY COORDINATES FLAGS...: copies in.png from a texture to a surface, with both kinds of each.
through() {
    kernel k.cu <<EOF
texture<ushort2, cudaTextureType$1> in_reference;
surface<void, cudaSurfaceType$1> out_reference;
__global__ void k(cudaTextureObject_t in, cudaSurfaceObject_t out, dim3 size) {
    int x = X, y = Y, z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x >= size.x || y >= size.y || z >= size.z) return;
    surf$1write(tex$1(in_reference, $2), out, 4 * $2);
    surf$1write(tex$1<ushort2>(in, $2), out_reference, 4 * $2);
}
EOF
    exits 0 run k.cu in.png in.png -o a.png -o b.png "${@:3}"
    says_nothing
    pngtool same in.png a.png
    pngtool same in.png b.png
}

@test "textures and surfaces of both kinds, in 1D and its layers" {
    pngtool make in.png 259x1 rg16 random
    through 1D x
    pngtool make in.png 259x3 rg16 random
    through 1DLayered x,y
}

@test "textures and surfaces of both kinds, in 2D arrays and pitched memory" {
    pngtool make in.png 131x17 rg16 random
    through 2D x,y
    through 2D x,y --arg in.memory=pitch --arg in_reference.memory=pitch
}

@test "textures and surfaces of both kinds, in 3D and 2D layers" {
    pngtool make in.png 37x35 rg16 random
    through 3D x,y,z --size 37x7x5
    through 2DLayered x,y,z --size 37x5x7
}

@test "each texture has its own sampler" {
    kernel k.cu <<'EOF'
texture<float, 2> wrap, border;
__global__ void k(cudaTextureObject_t clamp, cudaTextureObject_t mirror, cudaTextureObject_t smooth) {
    printf("%g %g %g %g %g\n", tex2D<float>(clamp, 1.375f, 0), tex2D(wrap, 1.375f, 0),
           tex2D<float>(mirror, 1.375f, 0), tex2D(border, 1.375f, 0), tex2D<float>(smooth, 1.75f, 0.5f));
}
EOF
    exits 0 run k.cu --size 4x1 --threads 1 --block 1 --arg={clamp,wrap,mirror,border,smooth}=10,20,30,40 --normalized \
        --arg wrap.address=wrap --arg mirror.address=mirror --arg border.address=border \
        --arg smooth.filter=linear --arg smooth.normalized=false
    prints_exactly "40 20 30 0 22.5"
}

@test "a pointer's type gives the numbers that it sees" {
    kernel k.cu <<'EOF'
__global__ void k(const unsigned char *a, const unsigned short *b, const float *c, const double *d, const int *e,
                  const unsigned *f, const float4 *g, int width) {
    int i = Y * width + X;
    printf("%d %d %g %g %d %08x %g %g\n", a[i], b[i], c[i], d[i], e[i], f[i], g[i].z, g[i].w);
}
EOF
    pngtool make in.png 1x1 r8 51
    exits 0 run k.cu in.png in.png in.png in.png in.png in.png in.png --arg d.range=-10:10 --arg e.format=r32i
    prints_exactly "51 13107 0.2 -6 51 ff333333 0.2 1"
}

@test "halves go in and out through pointers and textures" {
    kernel k.cu <<'EOF'
#include <cuda_fp16.h>
__global__ void k(const __half *a, cudaTextureObject_t b, __half *out, int w, int h) {
    if (X < w && Y < h) out[Y * w + X] = __float2half(__half2float(a[Y * w + X]) / 2 + tex2D<float>(b, X, Y) / 4);
}
EOF
    pngtool make in.png 3x1 r8 0,255,51
    exits 0 run k.cu in.png in.png --arg b.format=r16f -o out.png -o out.npy
    holds out.png "0 191 38"
    # 0.2 is 1638 / 8192 as a half, and three quarters of it is a tie, which goes to the even 1228.
    npy_holds out.npy '<f2' '1, 3' x2 "0000 3a00 30cc"
}

@test "a texture of bytes is read as floats, and packed words are RGBA" {
    kernel k.cu <<'EOF'
__global__ void k(cudaTextureObject_t in, unsigned *out, int w, int h) {
    float4 v = tex2D<float4>(in, X, Y);
    if (X < w && Y < h) out[Y * w + X] = unsigned(v.z * 255 + 0.5f) | unsigned(v.x * 255 + 0.5f) << 16 | 0x80000000;
}
EOF
    pngtool make in.png 1x1 rgb8 1,2,3
    exits 0 run k.cu in.png --arg in.format=rgba8 -o out.png --print out
    holds out.png 3,0,1,128
    prints_exactly $((0x80010003))
}

@test "floats become samples by their range, clamped, and 16 bits stay 16" {
    kernel k.cu <<<'__global__ void k(const float *in, float *out, int n) { if (I < n) out[I] = in[I]; }'
    npy in.npy '<f4' '5,' '\0\0\x40\xc0\0\0\0\0\0\0\0\x3f\0\0\0\x41\0\0\xc0\x7f'
    exits 0 run k.cu in.npy -o out.png --print out --arg out.range=-1:1
    prints_exactly "-3 0 0.5 8 nan"
    holds out.png "0 128 191 255 0"
    says "outside -1:1" out.range
    pngtool make in.png 3x1 r16 1,32768,65534
    exits 0 run k.cu in.png -o out.png
    holds out.png "1 32768 65534"
}

@test "a conversion that loses something warns, unless the format asked for it" {
    kernel k.cu <<<'__global__ void k(const unsigned char *in, unsigned char *out, int w, int h) {
        if (X < w && Y < h) out[Y * w + X] = in[Y * w + X]; }'
    pngtool make in.png 3x1 rgb8 255,0,0,0,255,0,0,0,255
    exits 0 run k.cu in.png --print out
    prints_exactly "76 150 29"
    says "in.png loses colour" in.format=r8
    pngtool make in.png 2x1 r16 128,129
    exits 0 run k.cu in.png --print out --arg in.format=r8
    prints_exactly "0 1"
    says_nothing
}

@test "planar images go in and out" {
    kernel k.cu <<'EOF'
__global__ void split(const uchar3 *in, unsigned char *out, int width, int height) {
    if (X >= width || Y >= height) return;
    int i = Y * width + X, plane = width * height;
    out[i] = in[i].z, out[plane + i] = in[i].x, out[2 * plane + i] = in[i].y;
}
__global__ void join(const float *in, float3 *out, int width, int height) {
    if (X >= width || Y >= height) return;
    int i = Y * width + X, plane = width * height;
    out[i] = make_float3(in[plane + i], in[2 * plane + i], in[i]);
}
EOF
    pngtool make in.png 2x1 rgb8 1,2,3,4,5,6
    exits 0 run k.cu:split in.png -o out.png
    holds out.png "3,1,2 6,4,5"
    pngtool make in.png 37x5 rgb8 random
    exits 0 run k.cu:split in.png --then k.cu:join -o out.png
    pngtool same in.png out.png
}

@test "several inputs and outputs go in order, or by name" {
    kernel k.cu <<<'__global__ void k(unsigned char *sum, unsigned char *a, unsigned char *less, unsigned char *b, int n) {
        if (I < n) sum[I] = a[I] + b[I], less[I] = a[I] - b[I]; }'
    pngtool make a.png 2x1 r8 30,50
    pngtool make b.png 2x1 r8 1,2
    exits 0 run k.cu a.png b.png -o first.png -o second.png
    holds first.png "31 52"
    holds second.png "29 48"
    exits 0 run k.cu b.png --arg a=a.png -o sum=second.png -o first.png --print b --print 2
    holds first.png "29 48"
    holds second.png "31 52"
    prints_exactly "# b" "1 2" "# 2" "29 48"
    exits 2 run k.cu a.png b.png -o out.png
    says "sum, less" "-o sum=FILE"
}

@test "an image is changed in place, beside scratch memory" {
    kernel k.cu <<<'__global__ void k(unsigned char *image, volatile int *spare, int n) {
        if (I < n) { spare[I] += image[I]; image[I] = 2 * spare[I]; } }'
    pngtool make in.png 3x1 r8 1,2,3
    exits 0 run k.cu in.png -o out.png --arg spare.role=scratch --arg spare.fill=10 --print spare
    holds out.png "22 24 26"
    prints_exactly "11 12 13"
}

@test "an output may have another size" {
    kernel k.cu <<'EOF'
__global__ void crop(const unsigned char *src, int src_width, unsigned char *dst, int dst_width, int dst_height) {
    if (X < dst_width && Y < dst_height) dst[Y * dst_width + X] = src[(Y + 1) * src_width + X + 1];
}
__global__ void twice(const unsigned char *in, unsigned char *out, int width, int height) {
    if (X < width && Y < height) out[Y * 2 * width + X] = out[Y * 2 * width + width + X] = in[Y * width + X];
}
EOF
    pngtool make in.png 3x3 r8 1,2,3,4,5,6,7,8,9
    exits 0 run k.cu:crop in.png --size width-1,height-1 --then k.cu:twice --arg out.size=width*2,height -o out.png
    holds out.png "5 6 5 6" "8 9 8 9"
}

@test "__constant__ and __device__ variables are set, kept and read back" {
    kernel k.cu <<'EOF'
struct Tone { float gain; short offset; };
__constant__ int weights[4];
__constant__ Tone tone;
__constant__ unsigned char table[256];
__device__ int kept = 1000, total;
__device__ float *results;
__global__ void k(int n) {
    if (I >= n) return;
    results[I] = weights[I] * tone.gain + tone.offset + table[I] + kept;
    atomicAdd(&total, weights[I]);
}
EOF
    pngtool make table.png 4x1 r8 10,20,30,40
    exits 0 run k.cu --size 4 --arg weights=1,2,3 --arg tone=0.5,-100 --arg table=table.png --arg total=7 \
        --print results --print total
    prints_exactly "# results" "910.5 921 931.5 940" "# total" 13
}

@test "a struct may hold images and their sizes, beside vectors and a dim3" {
    kernel k.cu <<'EOF'
struct View { unsigned char *data; int width, height; size_t pitch; };
__global__ void k(View src, View dst, int2 shift, uchar3 add, dim3 size) {
    if (X >= dst.width || Y >= dst.height) return;
    int x = (X + shift.x) % src.width, y = (Y + shift.y) % src.height;
    dst.data[Y * dst.pitch + X] = src.data[y * src.pitch + x] + add.z + size.x * size.y * size.z;
}
EOF
    pngtool make in.png 3x2 r8 1,2,3,4,5,6
    exits 0 run k.cu in.png --arg shift=2,1 --arg add=0,0,94 -o out.png --arg src.data.memory=pitch
    holds out.png "106 104 105" "103 101 102"
}

@test "dynamic shared memory is asked for, and may be over 48 KiB" {
    kernel k.cu <<'EOF'
__global__ void k(const int *in, int *out, int last) {
    extern __shared__ int s[];
    s[last - threadIdx.x] = in[I];
    __syncthreads();
    out[I] = s[last - (blockDim.x - 1 - threadIdx.x)];
}
EOF
    exits 2 run k.cu --arg in=1,2,3,4 --block 4 --arg last=3 --print out
    says --shared
    exits 0 run k.cu --arg in=1,2,3,4 --block 4 --arg last=24999 --shared '4*(last+1)' --print out
    prints_exactly "4 3 2 1"
    exits 2 run k.cu --arg in=1,2,3,4 --block 4 --arg last=3 --shared 1000000 --print out
    says 1000000
}

@test "NPY files keep their numbers and shapes, in any byte or axis order" {
    kernel k.cu <<'EOF'
__global__ void flat(const short *in, long long *out, int w, int h) {
    if (X < w && Y < h) out[Y * w + X] = in[Y * w + X] * 10000000000LL;
}
__global__ void deep(cudaTextureObject_t in, float2 *out, dim3 size) {
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (X < size.x && Y < size.y && z < size.z)
        out[(z * size.y + Y) * size.x + X] = make_float2(tex3D<unsigned char>(in, X, Y, z) / 2.0f, z);
}
EOF
    npy in.npy '>i2' '2, 3' '\0\1\0\4\0\2\xff\xfb\0\3\1\0' True
    exits 0 run k.cu:flat in.npy -o out.npy
    npy_holds out.npy '<i8' '2, 3' d8 "$(printf '%s0000000000\n' 1 2 3 4 -5 256 | xargs)"
    npy in.npy '|u1' '2, 1, 2, 1' '\1\2\3\4'
    exits 0 run k.cu:deep in.npy -o out.npy
    npy_holds out.npy '<f4' '2, 1, 2, 2' f4 "0.5 0 1 0 1.5 1 2 1"
}

@test "an NPY's numbers reach a kernel of another type unchanged" {
    kernel k.cu <<'EOF'
__global__ void k(const float *a, const short *b, const int *c, const unsigned *d, const long long *e) {
    printf("%g %d %d %u %lld\n", a[I], b[I], c[I], d[I], e[I]);
}
EOF
    npy short.npy '<i2' '1,' '\xfb\xff'
    npy long.npy '<i8' '1,' '\xfb\xff\xff\xff\xff\xff\xff\xff'
    npy large.npy '<u8' '1,' '\1\0\0\0\0\0\x20\0'
    npy word.npy '<i8' '1,' '\1\1\0\0\0\0\0\0'
    exits 0 run k.cu short.npy long.npy short.npy word.npy large.npy --block 1 --arg c.format=r32i
    prints_exactly "-5 -5 -5 257 9007199254740993"
    says_nothing
    npy half.npy '<f4' '1,' '\0\0\x20\x40'
    exits 0 run k.cu half.npy half.npy half.npy long.npy half.npy --block 1 --arg c.format=r32i --arg b.range=0:65535
    prints_exactly "2.5 3 3 0 3"
    says "long.npy loses out-of-range values, since 'd'" "half.npy loses fractions, since 'e'"
}

@test "printf and tables share standard output, or go into the JSON" {
    kernel k.cu <<<'__global__ void k(uchar2 *out, int n) {
        if (I < n) out[I] = make_uchar2(I, 255);
        if (I == 0) printf("n is \"%d\"\n", n); }'
    exits 0 run k.cu --size 2x1 --print out
    prints_exactly 'n is "2"' "0,255 1,255"
    exits 0 run k.cu --size 2x1 --print out --json
    prints '"printf":"n is \"2\"\n"' '"tables":{"out":[[[0,255],[1,255]]]}'
    ptxrun run k.cu --size 2x1 -o - >out.png 2>printed
    holds out.png "0,255 1,255"
    equal "$(cat printed)" 'n is "2"'
}

@test "a chain hands on several outputs, across kinds of memory and formats" {
    kernel k.cu <<'EOF'
__global__ void fork(const unsigned char *in, cudaSurfaceObject_t a, float *b, int w, int h) {
    if (X >= w || Y >= h) return;
    surf2Dwrite((unsigned char)(in[Y * w + X] + 1), a, X, Y);
    b[Y * w + X] = 2 * in[Y * w + X];
}
__global__ void meet(const unsigned char *a, cudaTextureObject_t b, const unsigned char *c, int *out, int w, int h) {
    if (X < w && Y < h) out[Y * w + X] = 10000 * a[Y * w + X] + 100 * tex2D<unsigned char>(b, X, Y) + c[Y * w + X];
}
EOF
    pngtool make in.png 3x2 r8 1,2,3,4,5,6
    exits 0 run k.cu:fork in.png --arg b.range=0:255 --then k.cu:meet --arg b.memory=pitch --arg c=in.png --print out
    prints_exactly "20201 30402 40603" "50804 61005 71206"
}

@test "stages share a variable, and each one's result is as that stage left it" {
    kernel k.cu <<'EOF'
__device__ unsigned most;
__global__ void find(unsigned char *in, unsigned char *out, int n) { if (I < n) atomicMax(&most, out[I] = in[I]); }
__global__ void stretch(unsigned char *image, int n) { if (I < n) image[I] = image[I] * 255 / most; }
EOF
    pngtool make in.png 3x1 r8 0,17,51
    exits 0 run k.cu:find in.png --then k.cu:stretch -o last.png -o out=first.png --print most
    holds first.png "0 17 51"
    holds last.png "0 85 255"
    prints_exactly 51
}

@test "a later stage's variable does not make an earlier stage's pixels look unwritten" {
    kernel k.cu <<'EOF'
__constant__ int limit;
__global__ void first(unsigned char *a, int n) { if (I < n && I < limit) a[I] = 0; }
__global__ void second(const unsigned char *in, unsigned char *b, int n) { if (I < n) b[I] = in[I] + limit; }
EOF
    exits 0 run k.cu:first --size 4x1 --arg a.format=r8 --arg limit=4 --then k.cu:second --arg limit=1 --print a --print b
    prints_exactly "# a" "0 0 0 0" "# b" "1 1 1 1"
    says_nothing
}

@test "stages may bind one reference in turn" {
    kernel k.cu <<<'texture<unsigned char, 2> in; surface<void, 2> out;
        __global__ void k() { surf2Dwrite((unsigned char)(tex2D(in, X, Y) / 2), out, X, Y); }'
    pngtool make in.png 3x1 r8 1,8,20
    exits 0 run k.cu in.png --then k.cu --then k.cu --print out
    prints_exactly "0 1 2"
    says_nothing
}

@test "pixels that an early stage leaves unwritten get a warning" {
    kernel k.cu <<<'__global__ void k(uchar4 *out, int n) { if (I < n - 1) out[I] = make_uchar4(1, 2, 3, 4); }'
    exits 0 run k.cu --size 2x1 --then invert -o last.png
    says "kernel 'k' left 1 of the 2 pixels"
    holds last.png "254,253,252,4 255,255,255,0"
}

@test "a comment's defaults, an argument file and a flag each override the one before" {
    kernel k.cu <<'EOF'
// ptxrun: --size 2x1 --arg a=1 --arg b=2 --arg c=3
__global__ void k(int *out, int n, int a, int b, int c) { if (I < n) out[I] = 1000 * I + 100 * a + 10 * b + c; }
EOF
    printf '%s\n' 'k.cu --print out # the kernel' '--arg "b=5" --arg c=6' >arguments
    exits 0 run @arguments --arg c=9
    prints_exactly "159 1159"
}

@test "a table from the stage before does not set the domain" {
    kernel k.cu <<'EOF'
__global__ void sum(const unsigned char *in, unsigned *total, int n) { if (I < n) atomicAdd(total, in[I]); }
__global__ void share(const unsigned char *in, const unsigned *total, float *out, int n) { if (I < n) out[I] = (float)in[I] / *total; }
__global__ void none() {}
EOF
    pngtool make in.png 2x1 r8 10,30
    exits 0 run k.cu:sum in.png --arg total.size=1 --then k.cu:share --arg in=in.png --print out
    prints_exactly "0.25 0.75"
    exits 2 run k.cu:sum in.png --arg total.size=1 --then k.cu:none
    says role=scratch
}
