#!/usr/bin/env bats
# A name proposes that a number is a size, and its use must confirm that.

load ../helpers
load ../pictures

# bare 'PARAMETERS) { BODY }': writes bare.ptx, which has no names.
bare() {
    source_of "$1"
    ptxrun compile k.cu -o k.ptx
    grep -v '^// ptxrun-' k.ptx >bare.ptx
}

@test "a second width or height that bounds nothing is asked for" {
    given rgba8 60x40
    for pair in cols,rows nx,ny numCols,numRows gridW,gridH; do
        local a=${pair%,*} b=${pair#*,}
        local body="int $a, int $b, $IMAGES { $INSIDE int tw = w / $a, th = h / $b; out[Y * w + X] = in[Y / th * th * w + X / tw * tw]; }"
        asks "$body"
        says "--arg $a=NUMBER" "$b"
        launches "$body" --arg "$a=6" --arg "$b=2"
        shows 60 40 'at(x - x % 10, y - y % 20, c)'
    done
    asks "int width, $IMAGES { $INSIDE out[Y * w + X] = X < width ? uchar4{} : in[Y * w + X]; }"
    says "--arg width=NUMBER"
}

@test "a number that multiplies a side is no side, nor a count" {
    given rgba8 20x10
    local body="int cols, int rows, $IMAGES { if (X < w * cols && Y < h * rows) out[Y * w * cols + X] = in[Y % h * w + X % w]; }"
    asks "$body"
    says "--arg cols=NUMBER" rows
    launches "$body" --arg cols=3 --arg rows=2
    shows 60 20 'at(x % w, y % h, c)'
    asks "int n, $IMAGES { if (X < w * n && Y < h * n) out[Y * w * n + X] = in[Y / n * w + X / n]; }"
    says "--arg n=NUMBER"
}

@test "a name with no use to confirm it is asked for" {
    given r8 40x40
    while read -r name use; do
        asks "int $name, float *in, float *out, int w, int h) { $INSIDE float v = in[Y * w + X]; $use; out[Y * w + X] = v; }"
        says "--arg $name=NUMBER"
    done <<'EOF'
pixels v = in[Y * w + min(X + pixels, w - 1)]
pixels v = in[Y / pixels * pixels * w + X / pixels * pixels]
layers for (int i = 0; i < layers; i++) v *= v
slices v = floorf(v * slices) / slices
channels v = channels & 1 ? v : 0
c v += c
size v = X < size || Y < size ? 0 : v
n v = X < n ? 0 : v
bytes v *= bytes
EOF
    asks 'float *p, int n, int h) { if (I < n) p[I] += h / 360.0f; }'
    says "--arg h=NUMBER"
    asks 'float *p, int n, int pixels) { if (I < n && I >= pixels) p[I] *= 0.5f; }'
    says "--arg pixels=NUMBER"
    asks "float *mask, int mw, float *p, int w, int h) { $INSIDE
        for (int j = 0; j < mw; j++) for (int i = 0; i < mw; i++) p[Y * w + X] *= mask[j * mw + i]; }" --arg mask=1,2,3,4
    says "--arg mw=NUMBER"
}

@test "a count of channels is told by its use, under any of its names" {
    given rgb8 61x43
    for name in CH C channel depth; do
        launches "u8 *in, u8 *out, int H, int W, int $name) { if (X < W && Y < H)
            for (int k = 0; k < $name; k++) out[(Y * W + X) * $name + k] = ~in[(Y * W + X) * $name + k]; }"
        shows 61 43 '255 - at(x, y, c)'
    done
    launches 'float *in, float *out, int CH, int H, int W) { if (X < W && Y < H)
        for (int k = 0; k < CH; k++) out[(k * H + Y) * W + X] = in[((CH - 1 - k) * H + Y) * W + X]; }'
    shows 61 43 'at(x, y, 2 - c)'
}

@test "a side may be confirmed by arithmetic on a thread's place, or by its partner" {
    given r8 61x43
    launches 'u8 *in, u8 *out, int w, int h) { out[Y * w + X] = Y < h * 0.5f ? in[Y * w + X] : 9; }'
    shows 61 43 'y < h / 2 ? at(x, y, 0) : 9'
    launches 'u8 *in, u8 *out, int w, int h) { out[Y * w + X] = in[Y * w + X] + h; }'
    shows 61 43 '(at(x, y, 0) + h) % 256'
    launches 'u8 *p, int cols, int rows) { for (int y = 0; y < rows; y++) for (int x = 0; x < cols; x++) p[y * cols + x] ^= 255; }' --arg p.format=r8
    shows 61 43 '255 - at(x, y, 0)'
}

@test "a name that can mean little else is taken alone, and the run says so" {
    for pair in width:5 numPixels:20; do
        source_of "int *out, int n, int ${pair%:*}) { if (I < n) out[I] = ${pair%:*}; }"
        exits 0 run k.cu --size 5x4 --print out
        says "'${pair%:*}'" "by its name alone"
        prints "${pair#*:} ${pair#*:}"
    done
}

@test "a plain width beside the output's is the input's" {
    given r8 60x40
    launches 'cudaTextureObject_t in, int w, int h, u8 *out, int dst_w, int dst_h) {
        if (X < dst_w && Y < dst_h) out[Y * dst_w + X] = tex2D<u8>(in, X * w / dst_w, Y * h / dst_h); }' --size 30x10
    shows 30 10 'at(2 * x, 4 * y, 0)'
}

@test "a pitch may be divided into elements" {
    given rgba8 61x43
    for row in 'Y * (pitch / sizeof(uchar4))' 'Y * (pitch / 4)' 'Y * (pitch >> 2)' 'Y * pitch / 4'; do
        for memory in linear pitch; do
            launches "uchar4 *in, uchar4 *dst, int pitch, int w, int h) { $INSIDE dst[$row + X] = in[Y * w + X]; }" --arg dst.memory=$memory
            shows 61 43 'at(x, y, c)'
        done
    done
    given rgb8 61x43
    launches "uchar3 *in, uchar3 *dst, size_t pitch, int w, int h) { $INSIDE dst[Y * (pitch / sizeof(uchar3)) + X] = in[Y * w + X]; }"
    shows 61 43 'at(x, y, c)'
}

@test "more names are told" {
    given rgb8
    launches "u8 *a, u8 *b, int w, int h, int colorWidthStep, int grayWidthStep) {
        $INSIDE b[Y * grayWidthStep + X] = a[Y * colorWidthStep + 3 * X]; }"
    shows 301 203 'at(x, y, 0)'
    given r8
    launches 'float *a, int sw, int sh, float *b, int dw, int dh) {
        if (X < dw && Y < dh) b[Y * dw + X] = a[Y * sh / dh * sw + X * sw / dw]; }' --size 64x32
    shows 64 32 'at(x * w / 64, y * h / 32, 0)'
}

@test "bare PTX's integers follow their bounds" {
    given r8
    bare 'u8 *p, int n, int delta) { if (I < n) p[I] += delta; }'
    exits 2 run bare.ptx in.png -o out.png
    says "--arg 2=NUMBER"
    bare 'float *p, int rows, int cols) { if (X < cols && Y < rows) p[Y * cols + X] = 1 - p[Y * cols + X]; }'
    exits 0 run bare.ptx in.png -o out.png
    shows 301 203 '255 - at(x, y, 0)'
    bare 'float *in, float *out, int w, int h) { if (blockIdx.x < h) for (int x = threadIdx.x; x < w; x += blockDim.x)
        out[(h - 1 - blockIdx.x) * w + x] = in[blockIdx.x * w + x]; }'
    exits 0 run bare.ptx in.png -o out.png
    shows 301 203 'at(x, h - 1 - y, 0)'
    bare 'float *in, float *out, int w, int h) { if (I < w * h) out[I % w * h + I / w] = in[I]; }'
    exits 0 run bare.ptx in.png -o out.png
    shows 203 301 'at(y, x, 0)'
    bare 'cudaTextureObject_t t, float *p, int w, int h) { if (X < w && Y < h) p[X * h + Y] = tex2D<float>(t, X, Y); }'
    exits 0 run bare.ptx in.png -o out.png
    shows 203 301 'at(y, x, 0)'
    given rgb8
    bare 'u8 *p, int n, int channels) { if (I < n) p[I * channels] ^= 255; }'
    exits 2 run bare.ptx in.png -o out.png
    says "--arg 1=NUMBER"
    exits 0 run bare.ptx in.png -o out.png --arg 2=3 --arg 0.format=rgb8
    shows 301 203 'c ? at(x, y, c) : 255 - at(x, y, 0)'
}

@test "bare PTX takes the sign of its integers from the array" {
    npy word.npy i4 1 2 '\xfb\xff\xff\xff\x07\0\0\0'
    npy short.npy i2 1 2 '\xfb\xff\x07\0'
    for pair in int:word short:short long:short; do
        bare "const ${pair%:*} *in, ${pair%:*} *out, int n) { if (I < n) out[I] = in[I] * 2; }"
        exits 0 run bare.ptx "${pair#*:}.npy" --print 1
        never_says warning
        prints_exactly "-10 14"
    done
    bare 'const int *in, float *out, int n) { if (I < n) out[I] = in[I]; }'
    exits 0 run bare.ptx short.npy --print 1
    prints_exactly "-5 7"
}

@test "an unsigned array that is scaled into floats says so" {
    source_of 'const float *in, float *out, int n) { if (I < n) out[I] = in[I]; }'
    npy u2.npy u2 1 2 '\0\0\xff\xff'
    npy u1.npy u1 1 2 '\0\xff'
    for pair in u2:65535 u1:255; do
        exits 0 run k.cu "${pair%:*}.npy" --print out
        prints_exactly "0 1"
        says "--arg in.range=0:${pair#*:} keeps its numbers"
        exits 0 run k.cu "${pair%:*}.npy" --print out --arg "in.range=0:${pair#*:}"
        prints_exactly "0 ${pair#*:}"
        says_nothing
    done
}

@test "only a bool is held to 0 and 1" {
    for type in 'typedef int BOOL' 'typedef unsigned char BOOL' 'typedef short is_bool'; do
        kernel k.cu <<<"$type; __global__ void k(int *out, int n, ${type##* } mode) { if (I < n) out[I] = mode; }"
        exits 0 run k.cu --size 1 --arg mode=2 --print out
        prints_exactly 2
    done
    source_of 'int *out, int n, const bool mode) { if (I < n) out[I] = mode; }'
    exits 2 run k.cu --size 1 --arg mode=2 --print out
}
