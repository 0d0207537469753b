#!/usr/bin/env bats
# Kernels whose threads are not one to a pixel, or whose outputs are not the input's shape. Each gets
# the right plan or a question.

load ../helpers

# plans CODE 'PARAMETERS) { BODY }' OPTION...
plans() {
    [[ -e in.png ]] || pngtool make in.png 301x203 rgb8 random
    kernel k.cu <<<"typedef unsigned char u8; __global__ void k($2"
    exits "$1" run k.cu in.png "${@:3}" --explain
}

# The same, on PTX with no names.
plans_bare() {
    [[ -e in.png ]] || pngtool make in.png 301x203 rgb8 random
    kernel k.cu <<<"typedef unsigned char u8; __global__ void k($2"
    ptxrun compile k.cu -o k.ptx
    grep -v '^// ptxrun-' k.ptx >bare.ptx
    exits "$1" run bare.ptx in.png "${@:3}" --explain
}

IMAGES='uchar4 *in, uchar4 *out, int w, int h)'
INSIDE='if (X >= w || Y >= h) return;'

@test "a count may be divided in its bound" {
    plans 0 'float4 *p, int n) { if (I < n / 4) p[I].x *= 2; }'
    chose n " 244412 "
    chose grid " 239 " "bounds check"
    for type in int unsigned size_t; do
        plans 0 "u8 *p, $type size) { if (I < size / 3) p[3 * I] = p[3 * I + 2]; }"
        chose size " 183309 "
        chose grid " 239 " "bounds check"
    done
    plans 0 'uchar4 *p, int n, int k) { if (I < n / k) p[I].x ^= 1; }' --arg k=4
    chose n " 244412 "
    plans 0 'u8 *p, int n, int channels) { if (I < n / channels) p[I * channels] ^= 1; }'
    chose n " 183309 "
    plans 0 'float *p, int n) { if (I < n / 2) p[I] = p[n - 1 - I]; }'
    chose n " 61103 "
    plans 0 'float *p, int n) { if (I < n / 2) p[I] *= 2; else if (I < n) p[I] = sqrtf(p[I]); }'
    chose n " 61103 "
}

@test "a side may be divided in its bound" {
    plans 0 'uchar4 *p, int w, int h) { if (X >= w / 2 || Y >= h) return;
        uchar4 t = p[Y * w + X]; p[Y * w + X] = p[Y * w + w - 1 - X]; p[Y * w + w - 1 - X] = t; }'
    chose grid " 10,13 " "bounds check"
}

@test "a thread for each byte of a row keeps the channels" {
    plans 0 'u8 *in, u8 *out, int w, int h) { if (X < w * 3 && Y < h) out[Y * w * 3 + X] = ~in[Y * w * 3 + X]; }'
    chose out "301x203 rgb8"
    chose grid " 57,13 "
    plans 0 'u8 *p, int pitch, int w, int h) { if (X < w * 3 && Y < h) p[Y * pitch + X] ^= 255; }'
    chose p " rgb8"
    chose pitch " 903 "
    plans 0 'u8 *p, int pitch, int w, int h, int channels) { if (X < w * channels && Y < h) p[Y * pitch + X] ^= 255; }'
    chose p " rgb8"
}

@test "four grey pixels to a thread are not RGBA" {
    plans 0 'u8 *p, int w, int h) { int i = 4 * I; if (i >= w * h) return; for (int j = 0; j < 4; j++) p[i + j] ^= 255; }'
    chose p " r8"
    chose grid " 60 "
    plans 0 'uchar4 *p, int w, int h) { if (I < w * h / 4) p[I].x ^= 255; }'
    chose p " r8"
    plans 0 'u8 *p, int w, int h) { int i = 4 * I; if (i < w * h * 4) p[i] = p[i + 1]; }'
    chose p " rgba8"
}

@test "a thread for each row takes its channels from the loop" {
    for step in 1:r8 3:rgb8 4:rgba8; do
        plans 0 "u8 *p, int pitch, int w, int h) { if (I < h) for (int x = 0; x < w; x++)
            for (int c = 0; c < ${step%:*}; c++) p[I * pitch + ${step%:*} * x + c] ^= 255; }"
        chose p " ${step#*:},"
        chose grid " 1 "
    done
}

@test "threads that take several places in a tile narrow the block" {
    plans 0 'float *in, float *out, int w, int h) { __shared__ float t[32][33];
        int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
        for (int j = 0; j < 32; j += 8) if (x < w && y + j < h) t[threadIdx.y + j][threadIdx.x] = in[(y + j) * w + x];
        __syncthreads();
        x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
        for (int j = 0; j < 32; j += 8) if (x < h && y + j < w) out[(y + j) * h + x] = t[threadIdx.x][threadIdx.y + j]; }'
    chose block " 32,8 "
    chose grid " 10,7 "
    chose out 203x301
    plans 0 'float *p, int n) { int x = blockIdx.x * 64 + threadIdx.x; if (x < n) p[x] += 1; if (x + 32 < n) p[x + 32] += 1; }'
    chose block " 32 "
    chose grid " 955 "
    plans 0 'float *p, int n) { int x = blockIdx.x * 64 + threadIdx.x;
        _Pragma("unroll 1") for (int j = 0; j < 64; j += 16) if (x + j < n) p[x + j] += 1; }' --threads 16
    chose block " 16 "
}

@test "a tiled transpose with no bounds check runs where its tiles divide" {
    local body='float *out, float *in, int w, int h) { __shared__ float t[16][17];
        t[threadIdx.y][threadIdx.x] = in[(blockIdx.y * 16 + threadIdx.y) * w + blockIdx.x * 16 + threadIdx.x];
        __syncthreads();
        out[(blockIdx.x * 16 + threadIdx.y) * h + blockIdx.y * 16 + threadIdx.x] = t[threadIdx.x][threadIdx.y]; }'
    plans 2 "$body"
    says "multiple of 16"
    pngtool make in.png 96x64 r8 random
    plans 0 "$body"
    chose grid " 6,4 "
    chose out 64x96
    plans 0 'float *out, float *in, int w, int h) { __shared__ float t[32][33];
        int from = (blockIdx.y * 32 + threadIdx.y) * w + blockIdx.x * 32 + threadIdx.x;
        int to = (blockIdx.x * 32 + threadIdx.y) * h + blockIdx.y * 32 + threadIdx.x;
        for (int j = 0; j < 32; j += 8) t[threadIdx.y + j][threadIdx.x] = in[from + j * w];
        __syncthreads();
        for (int j = 0; j < 32; j += 8) out[to + j * h] = t[threadIdx.x][threadIdx.y + j]; }'
    chose block " 32,8 "
    chose grid " 3,2 "
}

@test "stores past the output's end ask for its size" {
    for stores in 'out[Y * 2 * w + X] = out[Y * 2 * w + w + X]' 'out[Y * w + X] = out[(Y + h) * w + X]' \
        'out[Y * w + X] = out[w * h + Y / 2 * w + X]' 'out[Y * (w + 8) + X]'; do
        plans 2 "$IMAGES { $INSIDE $stores = in[Y * w + X]; }"
        says "past the end" "--arg out.size="
    done
    for even in 'X % 2 == 0 && Y % 2 == 0' '!((X | Y) & 1)'; do
        plans 2 "$IMAGES { $INSIDE out[Y * w + X] = in[Y * w + X]; if ($even) out[w * h + Y / 2 * w + X] = in[0]; }"
        says "past the end"
    done
    plans 2 'uchar4 *in, uchar4 *out, int n) { if (I < n) out[I] = in[I]; }' --size 100x100
    says "past the end"
}

@test "an upsampler's sides are its input's" {
    local body="$IMAGES { $INSIDE for (int j = 0; j < 4; j++) out[(2 * Y + j / 2) * 2 * w + 2 * X + j % 2] = in[Y * w + X]; }"
    plans 2 "$body"
    for option in --size --arg=out.size; do
        plans 0 "$body" "$option=width*2,height*2"
        chose out 602x406
        chose w " 301 "
        chose h " 203 "
        chose grid " 19,13 "
    done
}

@test "a faulty address, a checked one and a chosen launch are let through" {
    plans 0 'uchar4 *in, uchar4 *out) { out[I + (1L << 36)] = in[I]; }'
    plans 0 'uchar4 *in, uchar4 *out, int n) { if (I <= n) out[I] = in[I]; }'
    plans 0 "$IMAGES { if (X <= w && Y <= h) out[Y * w + X] = in[Y * w + X]; }"
    plans 0 "$IMAGES { $INSIDE if (Y + 50 < h) out[(Y + 50) * w + X] = in[Y * w + X]; }"
    plans 0 "$IMAGES { $INSIDE if (Y * 2.0f < h) out[2 * Y * w + X] = in[min(2 * Y, h - 1) * w + X]; }"
    plans 0 "$IMAGES { $INSIDE out[(Y + h) * w + X] = in[Y * w + X]; }" --threads width,height
}

@test "inputs that share an index must be of one size" {
    pngtool make short.png 301x202 rgb8 random
    pngtool make wide.png 400x203 rgb8 random
    plans 2 "float *a, float *b, int w, int h) { $INSIDE a[Y * w + X] += b[Y * w + X]; }" short.png
    says "short.png is only 301x202"
    plans 2 "float *a, float *b, int w, int h) { $INSIDE a[Y * w + X] += b[min(Y + 1, h - 1) * w + X]; }" short.png
    for other in short.png wide.png; do
        plans 2 'float *a, float *b, int n) { if (I < n) a[I] += b[I]; }' $other
        says "give images of one size"
    done
    plans 0 "float *a, float *b, int w, int h) { $INSIDE a[Y * w + X] += b[Y % 8 * w + X]; }" short.png
}

@test "a thread for each column needs no bounds check" {
    plans 0 "$IMAGES { for (int y = 0; y < h; y++) out[y * w + I] = in[y * w + I]; }"
    chose block " 43 "
    chose grid " 7 "
}

@test "a transpose is seen in a flat index, a pitch and a surface" {
    plans 0 "$IMAGES { if (I < w * h) out[I % w * h + I / w] = in[I]; }"
    chose out 203x301
    plans 0 "$IMAGES { if (I < w * h) out[I] = in[I % h * w + I / h]; }"
    chose out 203x301
    plans 0 "int pitch, $IMAGES { $INSIDE out[X * pitch + Y] = in[Y * w + X]; }"
    chose pitch " 203 "
    plans 0 "uchar4 *in, cudaSurfaceObject_t out, int w, int h) { $INSIDE surf2Dwrite(in[Y * w + X], out, Y * 4, X); }"
    chose out 203x301
}

@test "a halved output is half the size" {
    plans 0 "$IMAGES { if (X < w / 2 && Y < h / 2) out[Y * (w / 2) + X] = in[2 * Y * w + 2 * X]; }"
    chose out 150x101
    chose grid " 10,7 "
    plans 0 'uchar4 *in, cudaSurfaceObject_t out, int w, int h) {
        if (X < w / 2 && Y < h / 2) surf2Dwrite(in[2 * Y * w + 2 * X], out, X * 4, Y); }'
    chose out 150x101
    plans 0 "$IMAGES { int half = w / 2; if (I < half * (h / 2)) out[I] = in[I / half * 2 * w + I % half * 2]; }"
    chose out 150x101
    plans 2 "$IMAGES { if (X < w / 2 && Y < h / 2) out[Y * w / 2 + X] = in[2 * Y * w + 2 * X]; }"
    says "--arg out.size="
}

@test "an output may have a value for each block, row or column" {
    plans 0 'float *in, float *partial, int n) { __shared__ float s[256];
        s[threadIdx.x] = I < n ? in[I] : 0;
        for (int d = 128; d; d /= 2) { __syncthreads(); if (threadIdx.x < d) s[threadIdx.x] += s[threadIdx.x + d]; }
        if (!threadIdx.x) partial[blockIdx.x] = s[0]; }'
    chose partial " 239x1 "
    chose n " 61103 "
    chose grid " 239 "
    for guard in 'if (I >= h) return;' ''; do
        plans 0 "float *in, float *sums, int w, int h) { $guard float s = 0; for (int x = 0; x < w; x++) s += in[I * w + x]; sums[I] = s; }"
        chose sums " 1x203 "
        chose grid " 1 "
        plans 0 "float *in, float *sums, int w, int h) { ${guard/h/w} float s = 0; for (int y = 0; y < h; y++) s += in[y * w + I]; sums[I] = s; }"
        chose sums " 301x1 "
    done
}

@test "a histogram whose reads are checked has a bounds check" {
    plans 0 'u8 *in, unsigned *bins, int n) { __shared__ unsigned s[256];
        s[threadIdx.x] = 0; __syncthreads();
        if (I < n) atomicAdd(&s[in[I]], 1);
        __syncthreads(); atomicAdd(&bins[threadIdx.x], s[threadIdx.x]); }' --arg bins.size=256
    chose grid "bounds check"
}

@test "bare PTX's integers follow their bounds" {
    plans_bare 2 'u8 *p, int n, int delta) { if (I < n) p[I] += delta; }'
    says "--arg 2=NUMBER"
    plans_bare 2 'u8 *p, int n, int channels) { if (I < n) p[I * channels] ^= 1; }'
    says "--arg 1=NUMBER"
    plans_bare 0 'float *p, int rows, int cols) { if (X < cols && Y < rows) p[Y * cols + X] += 1; }'
    chose 1 " 203 "
    chose 2 " 301 "
    plans_bare 0 'u8 *p, int n, int channels) { if (I < n) p[I * channels] ^= 1; }' --arg 2=3 --arg 0.format=rgb8
    chose 1 " 61103 "
    plans_bare 0 'cudaTextureObject_t t, float *p, int w, int h) { if (X < w && Y < h) p[X * h + Y] = tex2D<float>(t, X, Y); }'
    chose 2 " 301 "
    chose 1 203x301
}

@test "a flat pointer cannot be pitched" {
    plans 2 'float *p, int n) { if (I < n) p[I] += 1; }' --arg p.memory=pitch
    says "no pitch" "leave out --arg p.memory"
}

@test "more names are told" {
    plans 0 "u8 *a, u8 *b, int w, int h, int colorWidthStep, int grayWidthStep) {
        $INSIDE b[Y * grayWidthStep + X] = a[Y * colorWidthStep + 3 * X]; }"
    chose colorWidthStep " 903 "
    chose grayWidthStep " 301 "
    plans 0 'float *a, int sw, int sh, float *b, int dw, int dh) {
        if (X < dw && Y < dh) b[Y * dw + X] = a[Y * sh / dh * sw + X * sw / dw]; }' --size 64x32
    chose sh " 203 "
    chose dw " 64 "
    plans 0 'float *p, int n) { int i = (blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x; if (i < n) p[i] += 1; }'
    chose n " 61103 "
}

@test "--explain refuses what no device takes" {
    plans 2 'float *p, int n) { if (I < n) p[I] += 1; }' --block 4096
    says "4096 threads" 1024
    plans 2 'float *p, int n) { if (I < n) p[I] += 1; }' --filter bogus
    says bogus "point linear"
}

@test "the most negative constant is no coefficient" {
    plans 0 'long long *p, int n) { if (I < n) p[I] = p[I] > 0 ? n : -0x7fffffffffffffffLL - 1; }' --arg p.format=r64i
}
