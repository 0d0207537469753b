#!/usr/bin/env bats
# How arguments are bound, seen through --explain. No device is needed.

load ../helpers

plans() {
    local code=$1
    shift
    [[ -e in.png ]] || pngtool make in.png 101x37 rgb8 random
    exits "$code" run "$@" --explain
}

@test "use, not position, tells input from output" {
    kernel k.cu <<<'__global__ void k(uchar4 *a, uchar4 *b, int n) { if (I < n) a[I] = b[I]; }'
    plans 0 k.cu in.png
    chose a "out, pointer, 101x37 rgba8"
    chose b "in, pointer" "from in.png"
    chose n " 3737 "
    chose grid " 15 "
}

@test "sizes are told by their names" {
    for pair in width,height w,h imageW,imageH nx,ny cols,rows numCols,numRows img_width,img_height dst_w,dst_h; do
        kernel k.cu <<<"__global__ void k(uchar4 *p, int ${pair#*,}, int ${pair%,*}) {
            if (X < ${pair%,*} && Y < ${pair#*,}) p[Y * ${pair%,*} + X].x ^= 1; }"
        plans 0 k.cu in.png
        chose "${pair%,*}" " 101 "
        chose "${pair#*,}" " 37 "
        chose p inout
    done
}

@test "src_ and dst_ sizes follow their own image" {
    kernel k.cu <<<'__global__ void k(uchar4 *in, int src_width, int src_height, uchar4 *out, int dst_width, int dst_height) {
        if (X < dst_width && Y < dst_height) out[Y * dst_width + X] = in[Y * src_height / dst_height * src_width + X * src_width / dst_width]; }'
    plans 0 k.cu in.png --size width/2,height*2
    chose src_width " 101 "
    chose src_height " 37 "
    chose dst_width " 50 "
    chose out 50x74
    chose grid " 4,5 "
}

@test "the address arithmetic tells a pitch in bytes from one in elements" {
    kernel k.cu <<<'__global__ void k(float *in, size_t pitch, float *out, int stride, int w, int h) {
        if (X < w && Y < h) out[Y * stride + X] = ((float *)((char *)in + Y * pitch))[X]; }'
    plans 0 k.cu in.png
    chose pitch " 404 " bytes
    chose stride " 101 "
    plans 0 k.cu in.png --arg in.memory=pitch --arg out.memory=pitch
    chose pitch " 512 "
    chose stride " 128 "
}

@test "a byte pointer's channels follow from how it is indexed" {
    kernel k.cu <<<'__global__ void k(unsigned char *rgb, unsigned char *grey, int w, int h) {
        if (X < w && Y < h) grey[Y * w + X] = rgb[(Y * w + X) * 3] / 2 + rgb[(Y * w + X) * 3 + 2] / 2; }'
    plans 0 k.cu in.png
    chose rgb " rgb8"
    chose grey " r8"
}

@test "a count is of the threads' elements" {
    kernel k.cu <<<'__global__ void bytes(char *in, char *out, int n) { if (I < n) out[I] = ~in[I]; }
        __global__ void pixels(char *p, int n) { if (I < n) p[4 * I + 1] = p[4 * I]; }
        __global__ void offsets(char *p, int size) { int i = 4 * I; if (i < size) p[i + 1] = p[i]; }
        __global__ void words(unsigned *p, int n) { for (int i = I; i < n; i += gridDim.x * blockDim.x) p[i] ^= 255; }'
    plans 0 k.cu:bytes in.png
    chose n " 11211 "
    chose out rgb8
    plans 0 k.cu:pixels in.png
    chose n " 3737 "
    plans 0 k.cu:offsets in.png
    chose size " 14948 "
    chose grid " 15 "
    plans 0 k.cu:words in.png
    chose p rgba8 "packed RGBA"
    chose n " 3737 "
}

@test "what cannot be told is asked for, with the flag to add" {
    kernel k.cu <<<'__global__ void k(float *p, int w, int h, float sigma, int size, int blockWidth) {
        if (X < w && Y < h) p[Y * w + X] *= sigma * size * blockWidth; }'
    plans 2 k.cu in.png
    says "parameter 'sigma' (float) has no value" "add --arg sigma=NUMBER"
    plans 2 k.cu in.png --arg sigma=1
    says "--arg size=NUMBER"
    plans 2 k.cu in.png --arg sigma=1 --arg size=3
    says "--arg blockWidth=NUMBER"
    plans 2 k.cu --size 4x4
    says "'p'" "no image"
    plans 2 k.cu in.png in.png
    says "reads 1 image, and is given 2"
    plans 2 k.cu in.png --arg sigmaa=1
    says "sigmaa" "it has: p, w, h, sigma"
}

@test "values convert by the declared type, and out of range is refused" {
    echo '__global__ void k(float f, unsigned char b, int i, bool flag) { printf("%f %d %d %d", f, b, i, flag); }' >k.cu
    good=(--arg f=1/4 --arg b=255 --arg i=-7/2 --arg flag=true)
    plans 0 k.cu "${good[@]}"
    chose f " 0.25 "
    chose i " -3 "
    plans 2 k.cu "${good[@]}" --arg b=256
    says "from 0 to 255"
    plans 2 k.cu "${good[@]}" --arg i=1.5
    says "whole numbers"
    plans 2 k.cu "${good[@]}" --arg f=1e39
    says "cannot hold"
    plans 2 k.cu "${good[@]}" --arg f=1,5
    says "decimal point"
    plans 2 k.cu "${good[@]}" --arg f=two
    says "'two' is not a number"
}

@test "launch options take arithmetic, and their division rounds up" {
    plans 0 invert in.png --block 8,4 --grid width/8,height/4 --shared 4*in.width
    chose grid " 13,10 "
    chose shared 404
    plans 0 invert in.png --block 32 --threads width,height
    chose grid " 4,37 "
    plans 2 invert in.png --grid 0
    says "--grid"
    plans 2 invert in.png --grid 1 --threads 1
}

@test "with no bounds check, a 2D block divides the domain, or the multiple is named" {
    kernel k.cu <<<'__global__ void k(uchar4 *in, uchar4 *out, int w) { out[Y * w + X] = in[Y * w + X]; }'
    pngtool make in.png 30x20 rgba8 random
    plans 0 k.cu in.png
    chose block " 15,10 "
    chose grid " 2,2 "
    plans 2 k.cu in.png --block 16,4
    says "no bounds check" "width that is a multiple of 16"
}

@test "a check on a neighbour is not a bounds check" {
    kernel k.cu <<<'__global__ void k(float *in, float *out, int w, int h) {
        float sum = 0;
        if (X < w && Y < h) sum = in[Y * w + X];
        out[Y * w + X] = sum; }'
    exits 0 inspect k.cu
    prints "x (no bounds check)"
}

@test "bare PTX has its integers assumed, and says so" {
    exits 0 compile invert -o k.ptx
    grep -v '^// ptxrun-' k.ptx >bare.ptx
    plans 0 bare.ptx in.png
    says "parameter 2 is assumed to be 101" "parameter 3 is assumed to be 37"
    chose 1 "out, pointer, 101x37 rgba8"
}

@test "a binary is bound by index" {
    exits 0 compile copy -o k.cubin
    plans 2 k.cubin in.png
    says "a binary shows only sizes" "--arg 0.kind="
    bound=(--arg 0.kind=texture --arg 1.kind=pointer --arg 1.role=out --arg 2.type=u32 --arg "2=pixels")
    plans 2 k.cubin in.png "${bound[@]}"
    says "--threads"
    plans 0 k.cubin in.png "${bound[@]}" --threads pixels/8
    chose 0 "texture object" "linear memory"
}

@test "a format that contradicts the declared type is refused" {
    plans 2 copy in.png --arg in.format=rgba16
    says "accessed as rgba8" "contradicts"
    plans 2 invert in.png --arg out.format=r32f
    says contradicts
    plans 2 copy in.png --arg in.read=float
    says "fetched as integers"
    plans 2 copy in.png --arg in.memory=array
    says "tex1Dfetch reads linear memory"
}

@test "a comment gives defaults, and flags override them" {
    kernel k.cu <<'EOF'
// ptxrun: --arg other=1
__global__ void first(float *p, int other) { *p = other; }

// ptxrun: --block 64 --threads 128
// ptxrun: --arg gain=3
extern "C" __global__ void
second(float *p, int n, float gain) { if (I < n) p[I] *= gain; }

// ptxrun: --arg p=secret.png
__global__ void third(float *p) { p[I] *= 2; }
EOF
    plans 0 k.cu:second in.png
    chose gain " 3 " comment
    chose grid " 2 "
    plans 0 k.cu:second in.png --arg gain=5 --grid 7
    chose gain " 5 "
    chose block " 64 "
    chose grid " 7 "
    plans 2 k.cu:third in.png
    says "cannot name a file"
}

@test "--explain names the source that won" {
    kernel k.cu <<'EOF'
// ptxrun: --block=64 --arg p.format=r32f --arg p.role=inout --size "101x37"
__global__ void k(float *p, int n, int height) { if (I < n) p[I] *= 2; }
EOF
    plans 0 k.cu in.png
    chose block comment
    chose size comment
    chose p "role: the default in the kernel's comment" "format: the default in the kernel's comment"
    chose n "its name and its use"
    chose height "its name alone"
    plans 0 k.cu in.png --block 64 --arg p.format=r32f
    chose block "(given)"
    chose p "format: given"
    plans 0 k.cu in.png --arg p.format=r32f --json
    prints '"sources":{"role":"comment","format":"flag"}' '"sources":{"value":"use"}'
    kernel k.cu <<<'__global__ void __launch_bounds__(64) bounded(float *p, int n) { if (I < n) p[I] *= 2; }
        __global__ void lone(float *p) { p[threadIdx.x] *= 2; }'
    plans 0 k.cu:bounded in.png
    chose block "no more than 64"
    plans 0 k.cu:lone --arg p=1,2,3 --size 3
    chose block "one block"
}

keys() { grep -o '"[a-z_]*":' <<<"$1" | sort -u; }

@test "--explain --json has the fields of a run" {
    plans 0 invert in.png -o out.png --print in --json
    planned=$(keys "$output")
    prints '"outputs":[{"name":"out","path":"out.png","width":101,"height":37'
    [[ ! -e out.png ]]
    exits 0 run invert in.png -o out.png --print in --json --device cpu
    equal "$planned" "$(keys "$output")"
}

@test "--explain refuses what no device takes" {
    kernel k.cu <<<'__global__ void k(float *p, int n) { if (I < n) p[I] += 1; }'
    plans 2 k.cu in.png --block 4096
    says "4096 threads" 1024
    plans 2 k.cu in.png --filter bogus
    says bogus "point linear"
}

@test "the most negative constant is no coefficient" {
    kernel k.cu <<<'__global__ void k(long long *p, int n) { if (I < n) p[I] = p[I] > 0 ? n : -0x7fffffffffffffffLL - 1; }'
    plans 0 k.cu in.png --arg p.format=r64i
}

@test "a loop over shared memory by blockDim suits any block, however it is unrolled" {
    kernel k.cu <<<'__global__ void k(const unsigned char *in, unsigned *bins, int n) { __shared__ unsigned s[256];
        _Pragma("unroll 4") for (int i = threadIdx.x; i < 256; i += blockDim.x) s[i] = 0;
        __syncthreads(); if (I < n) atomicAdd(&s[in[I]], 1); __syncthreads();
        for (unsigned i = threadIdx.x; i < 256; i += blockDim.x) atomicAdd(&bins[i], s[i]); }'
    plans 0 k.cu in.png --arg bins.size=256
    chose block " 256 "
}
