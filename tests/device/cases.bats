#!/usr/bin/env bats
# What goes wrong for people who write the host code themselves, and the examples that show it.
#
# Case A is in run.bats, and PTX too new for the driver in gpu.bats. What needs no device is in
# tests/cli: the choice of NVRTC in compile.bats, and comparisons in compare.bats.

load ../helpers

EXAMPLES=$ROOT/ptx/examples

@test "case B: a surface's x in elements is a fault with its line, and in bytes fills it" {
    exits 4 run "$EXAMPLES/fill_surface.cu" --size 10x10 --print sheet -D STEP=1
    says "fill_surface.cu:$(grep -n surf2Dwrite "$EXAMPLES/fill_surface.cu" | cut -d: -f1):" "x is in bytes"
    exits 0 run "$EXAMPLES/fill_surface.cu" --size 10x10 --print sheet
    says_nothing
    equal "$output" "$(for _ in {1..10}; do echo 100 100 100 100 100 100 100 100 100 100; done)"
}

@test "case C: the right format prints nine lines, with zero beyond the border" {
    exits 0 run "$EXAMPLES/print_texture.cu" --arg table=1,2,3,4,5,6,7,8,9
    says_nothing
    output=$(sort <<<"$output")
    prints_exactly "x 0, y 0: 1, then 2" "x 0, y 1: 4, then 5" "x 0, y 2: 7, then 8" \
        "x 1, y 0: 2, then 3" "x 1, y 1: 5, then 6" "x 1, y 2: 8, then 9" \
        "x 2, y 0: 3, then 0" "x 2, y 1: 6, then 0" "x 2, y 2: 9, then 0"
}

@test "case C: %d for a 64-bit index is shown, on a cache hit too" {
    line=$(grep -n 'printf(' "$EXAMPLES/print_texture.cu" | cut -d: -f1)
    for _ in miss hit; do
        PTXRUN_CACHE_DIR=$PWD/cache exits 0 run "$EXAMPLES/print_texture.cu" --arg table=1,2,3,4,5,6,7,8,9 \
            -D 'INDEX="%d"'
        says "print_texture.cu:$line" format
    done
}

@test "case D: --size alone fills the volume, and a texture is refused" {
    exits 0 run "$EXAMPLES/fill_volume.cu" --size 10x10x10 -o out.png
    says_nothing
    levels=(0 25 51 76 102 127 153 178 204 229)
    pngtool make expected.png 10x100 rgba8 "$(for z in "${levels[@]}"; do for y in "${levels[@]}"; do
        printf "%s,$y,$z,255," "${levels[@]}"
    done; done)"
    pngtool same expected.png out.png
    exits 2 run "$EXAMPLES/fill_volume.cu" --size 10x10x10 -o out.png --arg volume.kind=texture
    says "'volume'" "3D surface" "cannot be given a texture"
}

@test "case E: an array is written as a PNG, an NPY or a table" {
    pngtool make in.png 3x2 rgba8 random
    exits 0 run "$EXAMPLES/read_array.cu" in.png -o source=array.png -o source=array.npy --print source
    equal "$output" "$(pngtool dump in.png)"
    pngtool same in.png array.png
    equal "$(tail -c 24 array.npy | od -An -v -tu1 | xargs)" "$(pngtool dump in.png | tr , ' ' | xargs)"
    pngtool make in.png 3x2 r8 1,2,3,4,5,6
    for memory in array pitch; do
        exits 0 run "$EXAMPLES/read_array.cu" in.png --arg source.memory=$memory -o out.png
        holds out.png "1,1,1,255 4,4,4,255" "2,2,2,255 5,5,5,255" "3,3,3,255 6,6,6,255"
    done
}

@test "integer and 16-bit texels are read as declared, and a contradiction is refused" {
    kernel k.cu <<<'texture<ushort2, 2> t;
        __global__ void k(int *out, int w) { ushort2 v = tex2D(t, X, Y); out[Y * w + X] = v.x - v.y; }'
    pngtool make in.png 2x1 rg16 40000,1,2,259
    exits 0 run k.cu in.png --print out
    prints_exactly "39999 -257"
    exits 2 run k.cu in.png --print out --arg t.format=r16
    says "'t'" rg16
    exits 2 run k.cu in.png --print out --arg t.read=float
    says "fetched as integers"
}

@test "a width that is no multiple of 8 works in every kind of memory, and RGB is padded" {
    kernel k.cu <<'EOF'
__global__ void k(cudaTextureObject_t linear, cudaTextureObject_t pitched, cudaTextureObject_t array,
                  uchar4 *a, uchar4 *b, uchar4 *c, int width, int height) {
    if (X >= width || Y >= height) return;
    a[Y * width + X] = tex1Dfetch<uchar4>(linear, Y * width + X);
    b[Y * width + X] = tex2D<uchar4>(pitched, X, Y);
    c[Y * width + X] = tex2D<uchar4>(array, X, Y);
}
EOF
    for size in 1x3 7x3 129x3; do
        pngtool make in.png $size rgb8 random
        exits 0 run k.cu in.png in.png in.png --arg pitched.memory=pitch -o a.png -o b.png -o c.png
        says_nothing
        for out in a b c; do pngtool same in.png $out.png; done
    done
    equal "$(pngtool type a.png)" "129x3 rgba 8"
}

@test "a sampler that the hardware cannot give names the rule" {
    pngtool make in.png 3x2 rgba8 random
    exits 2 run "$EXAMPLES/read_array.cu" in.png -o out.png --address wrap
    says "'source'" "needs normalized coordinates" --normalized
    exits 2 run "$EXAMPLES/read_array.cu" in.png -o out.png --filter linear
    says "'source'" "linear filtering needs a float result"
}

@test "an image too large for a texture names its size and the limit" {
    pngtool make in.png 140001x1 r8 0
    for memory in array pitch; do
        exits 2 run "$EXAMPLES/read_array.cu" in.png -o out.png --arg source.memory=$memory
        says "'source'" 140001x1 131072x
    done
}

@test "standard and toolkit headers compile and run" {
    cat >k.cu <<'EOF'
#include <math.h>
#include <stdint.h>
#include <cuda_runtime.h>
#include <cuda_fp16.h>
#include <cooperative_groups.h>
__global__ void k(float x) {
    uint8_t rank = cooperative_groups::this_thread_block().thread_rank();
    if (rank == 2) printf("%g %.2f %d\n", __half2float(__float2half(sqrtf(x))), M_PI, INT16_MAX);
}
EOF
    exits 0 run k.cu --block 4 --arg x=6.25
    prints_exactly "2.5 3.14 32767"
}

@test "mangled and template kernels run by their source names" {
    cat >k.cu <<'EOF'
namespace ns { template <class T> __global__ void half(T x) { printf("%g\n", double(x / 2)); } }
__global__ void plain(int x) { printf("%d\n", x); }
EOF
    exits 0 run 'k.cu:ns::half<int>' --arg x=5
    prints_exactly 2
    exits 0 run 'k.cu:ns::half<float>' --arg x=5
    prints_exactly 2.5
    exits 3 run k.cu:plane
    says plain
}

@test "a number arrives in the declared type, or is refused" {
    cat >k.cu <<<'__global__ void k(float f, double d, unsigned char c) { printf("%.9g %.9g %d\n", f, d, c); }'
    exits 0 run k.cu --arg f=0.1 --arg d=0.1 --arg c=255
    prints_exactly "0.100000001 0.1 255"
    exits 2 run k.cu --arg f=1e39 --arg d=0 --arg c=0
    says "'f'" 1e39
}

@test "a changed header changes the result" {
    printf '%s\n' '#include "value.h"' '__global__ void k() { printf("%d\n", VALUE); }' >k.cu
    for value in 1 2; do
        echo "#define VALUE $value" >value.h
        touch -d 2001-01-01 value.h
        exits 0 run k.cu
        prints_exactly $value
    done
}

@test "gAMA and alpha leave the samples untouched" {
    pngtool make plain.png 2x1 rgba8 200,100,50,0,10,128,250,3
    pngtool insert plain.png in.png gAMA 000186a0
    exits 0 run "$EXAMPLES/read_array.cu" in.png --print source -o out.png
    prints_exactly "200,100,50,0 10,128,250,3"
    holds out.png 200,100,50,0 10,128,250,3
}

@test "a surface left with alpha 0 and unwritten pixels gets both warnings" {
    kernel k.cu <<<'surface<void, 2> s;
        __global__ void k(int w) { if (X < w - 1) surf2Dwrite(make_uchar4(X + 1, 2, 3, 0), s, 4 * X, Y); }'
    exits 0 run k.cu --size 2x2 -o out.png
    says "alpha 0" --opaque "2 of the 4 pixels" "--arg s.fill"
    exits 0 run k.cu --size 2x2 -o out.png --opaque --arg s.fill=9
    says_nothing
    holds out.png "1,2,3,255 9,9,9,255" "1,2,3,255 9,9,9,255"
}
