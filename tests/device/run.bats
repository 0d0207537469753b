#!/usr/bin/env bats
# Running users' kernels: sources, PTX and binaries, with pointers, scalars and 1D textures.

load ../helpers

@test "case A runs with no flag, at any size" {
    for size in 1x1 251x127; do
        pngtool make in.png $size rgba8 random
        exits 0 run "$ROOT/ptx/examples/old_copy.cu" in.png -o out.png
        says_nothing
        pngtool same in.png out.png
    done
}

@test "source, PTX and bare PTX give the same picture" {
    pngtool make in.png 2x1 rgba8 0,10,200,7,255,1,2,3
    exits 0 compile invert -o k.ptx
    grep -v '^// ptxrun-' k.ptx >bare.ptx
    for kernel in "$ROOT/ptx/examples/plain/invert.cu" k.ptx bare.ptx; do
        rm -f out.png
        exits 0 run "$kernel" in.png -o out.png
        holds out.png "255,245,55,7 0,254,253,3"
    done
}

@test "a fatbin's PTX is read" {
    needs_command nvcc
    pngtool make in.png 1x1 rgba8 0,10,200,7
    nvcc -fatbin -arch=compute_75 "$ROOT/ptx/examples/plain/invert.cu" -o k.fatbin
    exits 0 run k.fatbin in.png -o out.png
    holds out.png "255,245,55,7"
}

@test "scalars of every type arrive as declared" {
    cat >k.cu <<'EOF'
struct Mixed { char c; double d; short s[2]; };
__global__ void k(bool t, signed char c, float f, unsigned long long u, Mixed m, float2 v, int i) {
    printf("%d %d %.9g %llu %d %.17g %d %d %g %g %d\n", t, c, f, u, m.c, m.d, m.s[0], m.s[1], v.x, v.y, i);
}
EOF
    exits 0 run k.cu --arg t=true --arg c=-128 --arg f=0.1 --arg u=18446744073709551615 \
        --arg m=5,0.1,-2,3 --arg v.x=1.5 --arg v.y=1/4 --arg 6=-2147483648
    prints_exactly "1 -128 0.100000001 18446744073709551615 5 0.10000000000000001 -2 3 1.5 0.25 -2147483648"
}

@test "1D textures of both kinds take their format and flags from the declared type" {
    kernel k.cu <<'EOF'
texture<ushort2, 1> pairs;
texture<unsigned char, 1, cudaReadModeNormalizedFloat> unit;
__global__ void deep(ushort2 *out) { out[I] = tex1Dfetch(pairs, I); }
__global__ void scaled(float *out) { out[I] = tex1Dfetch(unit, I); }
__global__ void floats(cudaTextureObject_t t, float4 *out) { out[I] = tex1Dfetch<float4>(t, I); }
__global__ void between(cudaTextureObject_t t, float *out) { out[I] = tex1D<float>(t, I + 1.0f); }
EOF
    pngtool make in.png 13x7 rg16 random
    exits 0 run k.cu:deep in.png -o out.png
    pngtool same in.png out.png
    pngtool make in.png 3x1 r8 0,51,255
    exits 0 run k.cu:scaled in.png --print out
    prints_exactly "0 0.2 1"
    exits 0 run k.cu:between --arg t=0,8,4 --size 3x1 --filter linear --print out
    prints_exactly "4 6 4"
    pngtool make in.png 13x7 rgba16 random
    exits 0 run k.cu:floats in.png -o out.png
    pngtool same in.png out.png
}

@test "--expect compares the output, with compare's options" {
    pngtool make in.png 2x1 rgb8 0,10,200,255,1,2
    pngtool make near.png 2x1 rgb8 255,245,55,0,254,252
    exits 1 run invert in.png --expect near.png -o out.png --diff diff.png --json
    prints '"match":false' '"different_pixels":1,"max_error":1'
    [[ -s out.png && -s diff.png ]]
    exits 0 run invert in.png --expect near.png --tolerance 1
}

@test "colour-space chunks follow the first input where they still apply" {
    pngtool make plain.png 2x2 r8 random
    pngtool insert plain.png a.png gAMA 0000b18f
    pngtool insert a.png b.png iCCP 700000789c030000000001
    pngtool insert b.png in.png tEXt 41004243
    exits 0 run copy in.png -o out.png
    equal "$(pngtool chunks out.png)" "gAMA 0000b18f"
    pngtool same plain.png out.png
}

@test "alpha left at 0 and unwritten pixels get a warning with the flag that mends it" {
    kernel k.cu <<<'__global__ void clear(uchar4 *in, uchar4 *out) { out[I] = make_uchar4(in[I].x, 2, 3, 0); }
        __global__ void some(unsigned char *out, int w, int h) { if (X < w - 1 && Y < h) out[Y * w + X] = X; }'
    pngtool make in.png 1x1 rgb8 1
    exits 0 run k.cu:clear in.png -o out.png
    says "alpha 0" --opaque
    exits 0 run k.cu:clear in.png -o out.png --opaque
    says_nothing
    holds out.png 1,2,3,255
    exits 0 run k.cu:some --size 3x2 -o out.png
    says "2 of the 6 pixels" "first at 2,0" "--arg out.fill"
    holds out.png "0 1 0" "0 1 0"
    exits 0 run k.cu:some --size 3x2 -o out.png --arg out.fill=9
    says_nothing
    holds out.png "0 1 9" "0 1 9"
}

@test "a kernel that faults is exit 4, and the old output stays" {
    kernel k.cu <<<'__global__ void k(uchar4 *in, uchar4 *out) { out[I + (1L << 36)] = in[I]; }'
    pngtool make in.png 4x4 rgba8 random
    echo old >out.png
    exits 4 run k.cu in.png -o out.png
    says k.cu
    equal "$(cat out.png)" old
}

@test "a launch over the limits names the limit" {
    pngtool make in.png 4x4 rgba8 random
    exits 2 run invert in.png -o out.png --block 64,32
    says "2048 threads" 1024
    exits 2 run invert in.png -o out.png --grid 1,70000
    says 70000 65535
}

@test "what is in an unnamed namespace, or static, keeps its names" {
    kernel k.cu <<'EOF'
namespace { struct Step { int by; }; __constant__ int first; }
static __device__ int second;
namespace v2 { namespace { __global__ void hidden(int *out, int n, Step step) { if (I < n) out[I] = first + second + step.by; } } }
static __global__ void own(int *out, int n, Step step) { if (I < n) out[I] = first + second + step.by; }
EOF
    for name in hidden own; do
        exits 0 run k.cu:$name --size 1 --arg first=100 --arg second=20 --arg step.by=3 --print out
        prints_exactly 123
    done
}

@test "the forms of PTX that only people write" {
    [[ $PTXRUN_DEVICE == cpu || $(ptxrun doctor --json) =~ sm_(9|1.). ]] || skip "it needs sm_90"
    exits 0 run "$KERNELS/forms.ptx" --size 12x1 --block 1 --grid 1 --arg 0.format=r32u --print 0
    prints_exactly "12 6 6 12 1 12 6 4 19 20 19 7"
}
