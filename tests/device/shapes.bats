#!/usr/bin/env bats
# Kernels whose threads are not one to a pixel, or whose outputs are not the input's shape. Each gives
# the right pixels or a question.

load ../helpers
load ../pictures

INVERSE='255 - at(x, y, c)'
TRANSPOSE='at(y, x, c)'

@test "a count may be divided in its bound" {
    given rgba8
    launches 'float4 *p, int n) { if (I < n / 4) p[I].x = 1 - p[I].x; }'
    chose n " 244412 "
    chose grid " 239 " "bounds check"
    shows 301 203 'c ? at(x, y, c) : 255 - at(x, y, 0)'
    launches 'uchar4 *p, int n, int k) { if (I < n / k) p[I].x ^= 255; }' --arg k=4
    chose n " 244412 "
    shows 301 203 'c ? at(x, y, c) : 255 - at(x, y, 0)'
    given rgb8
    for type in int unsigned size_t; do
        launches "u8 *p, $type size) { if (I < size / 3) p[3 * I] = p[3 * I + 2]; }"
        chose size " 183309 "
        chose grid " 239 " "bounds check"
        shows 301 203 'at(x, y, c ? c : 2)'
    done
    launches 'u8 *p, int n, int channels) { if (I < n / channels) p[I * channels] ^= 255; }'
    chose n " 183309 "
    shows 301 203 'c ? at(x, y, c) : 255 - at(x, y, 0)'
    given r8
    launches 'float *p, int n) { if (I < n / 2) p[I] = p[n - 1 - I]; }'
    chose n " 61103 "
    shows 301 203 'y * w + x < w * h / 2 ? at(w - 1 - x, h - 1 - y, 0) : at(x, y, 0)'
    launches 'float *p, int n) { if (I < n / 2) p[I] = 1 - p[I]; else if (I < n) p[I] *= p[I] > 2; }'
    chose n " 61103 "
    shows 301 203 'y * w + x < int(w * h / 2) ? 255 - at(x, y, 0) : 0'
}

@test "a side may be divided in its bound" {
    given rgba8
    launches 'uchar4 *p, int w, int h) { if (X >= w / 2 || Y >= h) return;
        uchar4 t = p[Y * w + X]; p[Y * w + X] = p[Y * w + w - 1 - X]; p[Y * w + w - 1 - X] = t; }'
    chose grid " 10,13 " "bounds check"
    shows 301 203 'at(w - 1 - x, y, c)'
}

@test "a thread for each byte of a row keeps the channels" {
    given rgb8
    launches 'u8 *in, u8 *out, int w, int h) { if (X < w * 3 && Y < h) out[Y * w * 3 + X] = ~in[Y * w * 3 + X]; }'
    chose grid " 57,13 "
    shows 301 203 "$INVERSE"
    launches 'u8 *p, int pitch, int w, int h) { if (X < w * 3 && Y < h) p[Y * pitch + X] ^= 255; }'
    chose pitch " 903 "
    shows 301 203 "$INVERSE"
    launches 'u8 *p, int pitch, int w, int h, int channels) { if (X < w * channels && Y < h) p[Y * pitch + X] ^= 255; }'
    shows 301 203 "$INVERSE"
}

@test "four grey pixels to a thread are not RGBA" {
    given r8
    launches 'u8 *p, int w, int h) { int i = 4 * I; if (i >= w * h) return; for (int j = 0; j < 4; j++) p[i + j] ^= 255; }'
    chose grid " 60 "
    shows 301 203 "$INVERSE"
    given r8 300x203
    launches 'uchar4 *p, int w, int h) { if (I < w * h / 4) p[I].x ^= 255; }'
    shows 300 203 'x % 4 ? at(x, y, 0) : 255 - at(x, y, 0)'
    given rgba8
    launches 'u8 *p, int w, int h) { int i = 4 * I; if (i < w * h * 4) p[i] = p[i + 1]; }'
    shows 301 203 'at(x, y, c ? c : 1)'
}

@test "a thread for each row takes its channels from the loop" {
    for step in 1:r8 3:rgb8 4:rgba8; do
        given "${step#*:}" 61x43
        launches "u8 *p, int pitch, int w, int h) { if (I < h) for (int x = 0; x < w; x++)
            for (int c = 0; c < ${step%:*}; c++) p[I * pitch + ${step%:*} * x + c] ^= 255; }"
        chose grid " 1 "
        shows 61 43 "$INVERSE"
    done
}

@test "threads that take several places in a tile narrow the block" {
    given r8
    launches 'float *in, float *out, int w, int h) { __shared__ float t[32][33];
        int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
        for (int j = 0; j < 32; j += 8) if (x < w && y + j < h) t[threadIdx.y + j][threadIdx.x] = in[(y + j) * w + x];
        __syncthreads();
        x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
        for (int j = 0; j < 32; j += 8) if (x < h && y + j < w) out[(y + j) * h + x] = t[threadIdx.x][threadIdx.y + j]; }'
    chose block " 32,8 "
    chose grid " 10,7 "
    shows 203 301 "$TRANSPOSE"
    launches 'float *p, int n) { int x = blockIdx.x * 64 + threadIdx.x;
        if (x < n) p[x] = 1 - p[x]; if (x + 32 < n) p[x + 32] = 1 - p[x + 32]; }'
    chose block " 32 "
    chose grid " 955 "
    shows 301 203 "$INVERSE"
    launches 'float *p, int n) { int x = blockIdx.x * 64 + threadIdx.x;
        _Pragma("unroll 1") for (int j = 0; j < 64; j += 16) if (x + j < n) p[x + j] = 1 - p[x + j]; }'
    chose block " 16 "
    shows 301 203 "$INVERSE"
}

@test "a tiled transpose with no bounds check runs where its tiles divide" {
    local body='float *out, float *in, int w, int h) { __shared__ float t[16][17];
        t[threadIdx.y][threadIdx.x] = in[(blockIdx.y * 16 + threadIdx.y) * w + blockIdx.x * 16 + threadIdx.x];
        __syncthreads();
        out[(blockIdx.x * 16 + threadIdx.y) * h + blockIdx.y * 16 + threadIdx.x] = t[threadIdx.x][threadIdx.y]; }'
    given r8
    asks "$body"
    says "multiple of 16"
    given r8 96x64
    launches "$body"
    chose grid " 6,4 "
    shows 64 96 "$TRANSPOSE"
    launches 'float *out, float *in, int w, int h) { __shared__ float t[32][33];
        int from = (blockIdx.y * 32 + threadIdx.y) * w + blockIdx.x * 32 + threadIdx.x;
        int to = (blockIdx.x * 32 + threadIdx.y) * h + blockIdx.y * 32 + threadIdx.x;
        for (int j = 0; j < 32; j += 8) t[threadIdx.y + j][threadIdx.x] = in[from + j * w];
        __syncthreads();
        for (int j = 0; j < 32; j += 8) out[to + j * h] = t[threadIdx.x][threadIdx.y + j]; }'
    chose block " 32,8 "
    chose grid " 3,2 "
    shows 64 96 "$TRANSPOSE"
}

@test "stores past the output's end ask for its size" {
    given rgba8
    for stores in 'out[Y * 2 * w + X] = out[Y * 2 * w + w + X]' 'out[Y * w + X] = out[(Y + h) * w + X]' \
        'out[Y * w + X] = out[w * h + Y / 2 * w + X]' 'out[Y * (w + 8) + X]' \
        '_Pragma("unroll 1") for (int k = 0; k < h / 100; k++) out[(k * h + Y) * w + X]' 'out[int(Y * 1.5f) * w + X]'; do
        asks "$IMAGES { $INSIDE $stores = in[Y * w + X]; }"
        says "past the end" "--arg out.size="
    done
    for even in 'X % 2 == 0 && Y % 2 == 0' '!((X | Y) & 1)'; do
        asks "$IMAGES { $INSIDE out[Y * w + X] = in[Y * w + X]; if ($even) out[w * h + Y / 2 * w + X] = in[0]; }"
        says "past the end"
    done
    asks "int down, $IMAGES { $INSIDE out[Y * w + X] = in[(Y + down) * w + X]; }" --arg down=3
    says "is read as far as"
    asks 'uchar4 *in, uchar4 *out, int n) { if (I < n) out[I] = in[I]; }' --size 100x100
    says "past the end"
    launches "$IMAGES { $INSIDE out[Y * 2 * w + X] = out[Y * 2 * w + w + X] = in[Y * w + X]; }" --arg out.size=width*2,height
    shows 602 203 'at(x % w, y, c)'
}

@test "an upsampler's sides are its input's" {
    local body="$IMAGES { $INSIDE for (int j = 0; j < 4; j++) out[(2 * Y + j / 2) * 2 * w + 2 * X + j % 2] = in[Y * w + X]; }"
    given rgba8 61x43
    asks "$body"
    for option in --size --arg=out.size; do
        launches "$body" "$option=width*2,height*2"
        chose grid " 4,3 "
        shows 122 86 'at(x / 2, y / 2, c)'
    done
}

@test "a faulty address, a checked one and a chosen launch are let through" {
    given rgba8
    for body in 'uchar4 *in, uchar4 *out) { out[I + (1L << 36)] = in[I]; }' \
        'uchar4 *in, uchar4 *out, int n) { if (I <= n) out[I] = in[I]; }' \
        "$IMAGES { if (X <= w && Y <= h) out[Y * w + X] = in[Y * w + X]; }" \
        "$IMAGES { $INSIDE for (int j = -3; j <= 3; j++) out[Y * w + X].x += in[(Y + j) * w + X].x; }"; do
        source_of "$body"
        exits 0 run k.cu in.png --explain
    done
    source_of "$IMAGES { $INSIDE out[(Y + h) * w + X] = in[Y * w + X]; }"
    exits 0 run k.cu in.png --explain --threads width,height
    launches "$IMAGES { $INSIDE if (Y + 50 < h) out[(Y + 50) * w + X] = in[Y * w + X]; }" --arg out.fill=7
    shows 301 203 'y < 50 ? 7 : at(x, y - 50, c)'
    launches "$IMAGES { $INSIDE if (Y * 2.0f < h) out[2 * Y * w + X] = in[min(2 * Y, h - 1) * w + X]; }" --arg out.fill=7
    shows 301 203 'y % 2 ? 7 : at(x, y, c)'
}

@test "inputs that share an index must be of one size" {
    given r8
    pngtool make top.png 301x202 r8 random
    pngtool make wide.png 400x203 r8 random
    asks "float *a, float *b, int w, int h) { $INSIDE a[Y * w + X] += b[Y * w + X]; }" top.png
    says "top.png is only 301x202"
    asks "float *a, float *b, int w, int h) { $INSIDE a[Y * w + X] += b[min(Y + 1, h - 1) * w + X]; }" top.png
    for other in top.png wide.png; do
        asks 'float *a, float *b, int n) { if (I < n) a[I] += b[I]; }' $other
        says "give images of one size"
    done
    asks "float *a, float *b, int w, int h) { $INSIDE a[Y * w + X] += b[Y * w + X]; }" wide.png
    says "rows of 1204 bytes"
    launches "float *a, float *b, int w, int h) { $INSIDE a[Y * w + X] = max(a[Y * w + X], b[Y % 8 * w + X]); }" top.png
    shows 301 203 'max(at(x, y, 0), top(x, y % 8, 0))'
}

@test "a thread for each column or row needs no bounds check" {
    given rgba8
    launches "$IMAGES { for (int y = 0; y < h; y++) out[y * w + I] = in[(h - 1 - y) * w + I]; }"
    chose block " 43 "
    chose grid " 7 "
    shows 301 203 'at(x, h - 1 - y, c)'
    launches "$IMAGES { for (int x = 0; x < w; x++) out[I * w + x] = in[I * w + w - 1 - x]; }"
    shows 301 203 'at(w - 1 - x, y, c)'
}

@test "a transpose is seen in a flat index, a loop, a pitch and a surface" {
    for size in 61x43 40x80 80x40; do
        given rgba8 $size
        for body in "$IMAGES { if (I < w * h) out[I % w * h + I / w] = in[I]; }" \
            "$IMAGES { if (I < w * h) out[I] = in[I % h * w + I / h]; }" \
            "$IMAGES { if (I < h) for (int x = 0; x < w; x++) out[x * h + I] = in[I * w + x]; }" \
            "$IMAGES { if (I < w) for (int y = 0; y < h; y++) out[I * h + y] = in[y * w + I]; }" \
            "$IMAGES { out[X * h + Y] = in[Y * w + X]; }" \
            "int pitch, $IMAGES { $INSIDE out[X * pitch + Y] = in[Y * w + X]; }" \
            "uchar4 *in, cudaSurfaceObject_t out, int w, int h) { $INSIDE surf2Dwrite(in[Y * w + X], out, Y * 4, X); }" \
            "cudaTextureObject_t in, cudaSurfaceObject_t out) { surf2Dwrite(tex2D<uchar4>(in, X, Y), out, Y * 4, X); }"; do
            launches "$body"
            shows "${size#*x}" "${size%x*}" "$TRANSPOSE"
        done
    done
}

@test "a transpose is seen whatever its sides are called" {
    given rgba8 61x43
    for body in 'if (I < m * k) o[I % m * k + I / m] = in[I];' 'if (I < m * k) o[I] = in[I % k * m + I / k];' \
        'size_t i = I; if (i < size_t(m) * k) o[i % m * k + i / m] = in[i];' \
        'for (int i = I; i < m * k; i += gridDim.x * blockDim.x) o[i % m * k + i / m] = in[i];' \
        'int y = I / m, x = I - y * m; if (y < k) o[x * k + y] = in[y * m + x];' \
        'if (X < m && Y < k) o[X * k + Y] = in[Y * m + X];' 'if (X < k && Y < m) o[Y * k + X] = in[X * m + Y];' \
        'if (I < 61 * 43) o[I % 61 * 43 + I / 61] = in[I];'; do
        launches "uchar4 *in, uchar4 *o, int m, int k) { $body }" --arg m=width --arg k=height
        shows 43 61 "$TRANSPOSE"
    done
    source_of 'uchar4 *in, uchar4 *o, int m, int k) { if (I < m * k) o[I % m * k + I / m] = in[I]; }'
    exits 0 run k.cu in.png -o out.png --arg m=43 --arg k=61
    says "'in' in rows of 43 pixels, and it is 61 wide"
}

@test "an index that is divided for a pattern leaves the shape alone" {
    given r8 60x43
    launches 'float *in, float *out, int n, int k) { if (I < n) out[I] = I / k % 2 ? in[I] : 0; }' --arg k=43
    shows 60 43 'int((y * w + x) / 43) % 2 ? at(x, y, 0) : 0'
    launches 'float *in, float *out, int n, int k) { if (I < n) out[I] = in[I / k * k]; }' --arg k=6
    shows 60 43 'at(x - x % 6, y, 0)'
}

@test "a quarter turn is seen, in the branch that an argument takes" {
    given rgba8 61x43
    local body="$IMAGES { $INSIDE uchar4 v = in[Y * w + X];
        if (turns == 1) out[X * h + h - 1 - Y] = v; else if (turns == 2) out[(h - 1 - Y) * w + w - 1 - X].x = v.x;
        else out[(w - 1 - X) * h + Y] = v; }"
    launches "int turns, $body" --arg turns=1
    shows 43 61 'at(y, h - 1 - x, c)'
    launches "int turns, $body" --arg turns=2 --opaque
    shows 61 43 'c == 0 ? at(w - 1 - x, h - 1 - y, 0) : c == 3 ? 255 : 0'
    launches "int turns, $body" --arg turns=3
    shows 43 61 'at(w - 1 - y, x, c)'
    for size in 61x43 41x1; do
        given rgba8 $size
        for body in 'for (int y = blockIdx.x; y < h; y += gridDim.x) for (int x = threadIdx.x; x < w; x += blockDim.x) out[(w - 1 - x) * h + y] = in[y * w + x];' \
            'if (I < h) for (int x = 0; x < w; x++) out[(w - 1 - x) * h + I] = in[I * w + x];' \
            'if (I < w * h) out[(w - 1 - I % w) * h + I / w] = in[I];' 'if (I < w * h) out[I] = in[I % h * w + w - 1 - I / h];'; do
            launches "$IMAGES { $body }"
            shows "${size#*x}" "${size%x*}" 'at(w - 1 - y, x, c)'
        done
    done
    for size in 61x43 43x61; do
        given rgba8 $size
        launches 'uchar4 *in, int src_w, int src_h, uchar4 *out, int dst_w, int dst_h) {
            if (X < dst_w && Y < dst_h) out[Y * dst_w + X] = in[(src_h - 1 - X) * src_w + Y]; }'
        shows "${size#*x}" "${size%x*}" 'at(y, h - 1 - x, c)'
    done
}

@test "a halved output is half the size" {
    given rgba8
    for body in "$IMAGES { if (X < w / 2 && Y < h / 2) out[Y * (w / 2) + X] = in[2 * Y * w + 2 * X]; }" \
        'uchar4 *in, cudaSurfaceObject_t out, int w, int h) { if (X < w / 2 && Y < h / 2) surf2Dwrite(in[2 * Y * w + 2 * X], out, X * 4, Y); }' \
        "$IMAGES { int half = w / 2; if (I < half * (h / 2)) out[I] = in[I / half * 2 * w + I % half * 2]; }" \
        "$IMAGES { if (X < w - 1 && Y < h - 1 && !((X | Y) & 1)) out[Y / 2 * (w / 2) + X / 2] = in[Y * w + X]; }"; do
        launches "$body"
        shows 150 101 'at(2 * x, 2 * y, c)'
    done
    launches "$IMAGES { if (X < w - 1 && Y < h - 3 && X % 4 == 0 && Y % 4 == 0) out[Y / 4 * (w / 4) + X / 4] = in[Y * w + X]; }"
    shows 75 50 'at(4 * x, 4 * y, c)'
    asks "$IMAGES { if (X < w / 2 && Y < h / 2) out[Y * w / 2 + X] = in[2 * Y * w + 2 * X]; }"
    says "--arg out.size="
}

@test "sums over cells have a pixel for each cell" {
    for size in 100x70:4:3 100x20:4:1; do
        given r8 "${size%%:*}"
        launches "u8 *in, int *out, int w, int h) { $INSIDE atomicAdd(&out[Y / 32 * ((w + 31) / 32) + X / 32], X % 32 + Y % 32 ? 0 : in[Y * w + X]); }"
        shows 4 "${size##*:}" 'at(32 * x, 32 * y, 0)'
    done
    asks "u8 *in, int *out, int w, int h) { $INSIDE atomicAdd(&out[Y * 16 + in[Y * w + X] / 16], 1); }"
    says "--arg out.size="
}

@test "a count is of the image that the index goes straight into" {
    given rgba8 60x40
    launches 'uchar4 *in, uchar4 *out, int n, int src_w) { if (I < n) out[I] = in[I / (src_w / 2) * 2 * src_w + I % (src_w / 2) * 2]; }' --size 30x20
    shows 30 20 'at(2 * x, 2 * y, c)'
    local body='uchar4 *in, uchar4 *out, int n, int w, int k) { for (int i = I; i < n; i += gridDim.x * blockDim.x)
        out[i] = in[i / (w * k) / k * w + i % (w * k) / k]; }'
    asks "$body" --arg k=3
    says "--arg out.size="
    launches "$body" --arg k=3 --arg 'out.size=width*3,height*3'
    shows 180 120 'at(x / 3, y / 3, c)'
}

@test "an image that one branch updates atomically is still the input" {
    given r8 60x40
    source_of 'float *x, float *out, int n, int forward) { if (I >= n) return; if (forward) out[I] += 1 - x[I]; else atomicAdd(x + I, out[I]); }'
    exits 0 run k.cu in.png --arg forward=1 -o out=out.png
    shows 60 40 "$INVERSE"
}

@test "a volume whose axes change places asks for its size" {
    source_of 'u8 *in, u8 *out, int w, int h, int depth) { int x = X, y = Y, z = blockIdx.z * blockDim.z + threadIdx.z;
        if (x < w && y < h && z < depth) out[(y * depth + z) * w + x] = in[(z * h + y) * w + x]; }'
    pngtool make in.png 1x6 r8 1,2,3,4,5,6
    exits 2 run k.cu in.png --arg in.size=1x3x2 --print out
    says "--arg out.size="
    exits 0 run k.cu in.png --arg in.size=1x3x2 --arg out.size=1x2x3 --print out
    prints_exactly 1 4 "" 2 5 "" 3 6
}

@test "a kernel that is told its layer covers one layer" {
    pngtool make in.png 2x4 r8 1,2,3,4,5,6,7,8
    source_of 'cudaTextureObject_t in, u8 *out, int w, int h, int layer) { out[(layer * h + Y) * w + X] = tex2DLayered<u8>(in, X, Y, layer); }'
    exits 0 run k.cu in.png --size 2x2x2 --arg layer=0 --arg out.fill=0 -o out.png
    holds out.png "1 2" "3 4" "0 0" "0 0"
}

@test "a crop or a border gives the output its size" {
    given rgba8 61x43
    for sides in 20:11 43:43; do
        launches "int left, int across, int down, $IMAGES { if (X < across && Y < down) out[Y * across + X] = in[Y * w + X + left]; }" \
            --arg left=9 --arg across=${sides%:*} --arg down=${sides#*:}
        shows "${sides%:*}" "${sides#*:}" 'at(x + 9, y, c)'
    done
    launches "int cw, int ch, $IMAGES { if (I < cw * ch) out[I] = in[(I / cw + 2) * w + I % cw + 3]; }" --arg cw=11 --arg ch=7
    shows 11 7 'at(x + 3, y + 2, c)'
    launches "int2 a, int2 b, $IMAGES { if (X >= a.x && X <= b.x && Y >= a.y && Y <= b.y)
        out[(Y - a.y) * (b.x - a.x + 1) + X - a.x] = in[Y * w + X]; }" --arg a=30,20 --arg b=48,32
    shows 19 13 'at(x + 30, y + 20, c)'
    launches "int r, $IMAGES { if (X < w + 2 * r && Y < h + 2 * r)
        out[Y * (w + 2 * r) + X] = in[min(max(Y - r, 0), h - 1) * w + min(max(X - r, 0), w - 1)]; }" --arg r=20
    shows 101 83 'at(min(max(x - 20, 0), w - 1), min(max(y - 20, 0), h - 1), c)'
    launches "$IMAGES { int s = max(w, h); if (X < s && Y < s) out[Y * s + X] = in[min(Y, h - 1) * w + X]; }"
    shows 61 61 'at(x, min(y, h - 1), c)'
}

@test "an overlay's launch takes in its offset" {
    local over='x >= 150 && x < 187 && y >= 90 && y < 111 ? top(x - 150, y - 90, c) : at(x, y, c)'
    local head='uchar4 *p, int w, uchar4 *box, int box_w, int box_h, int x0, int y0'
    local put='p[Y * w + X] = box[(Y - y0) * box_w + X - x0];'
    given rgba8
    pngtool make top.png 37x21 rgba8 random
    for body in "if (X < x0 || Y < y0 || X >= x0 + box_w || Y >= y0 + box_h) return; $put" \
        "if (unsigned(X - x0) < box_w && unsigned(Y - y0) < box_h) $put" \
        "if (X >= x0 && Y >= y0 && X <= x0 + box_w - 1 && Y <= y0 + box_h - 1 && X < w) $put" \
        'if (X < box_w && Y < box_h) p[(Y + y0) * w + X + x0] = box[Y * box_w + X];' \
        'if (I < box_w * box_h) p[(I / box_w + y0) * w + I % box_w + x0] = box[I];'; do
        launches "$head) { $body }" top.png --arg p.role=inout --arg x0=150 --arg y0=90
        shows 301 203 "$over"
    done
    # The output is shaped as the background, though the overlay comes first.
    source_of "uchar4 *box, int box_w, int box_h, int x0, int y0, $IMAGES { $INSIDE
        out[Y * w + X] = unsigned(X - x0) < box_w && unsigned(Y - y0) < box_h ? box[(Y - y0) * box_w + X - x0] : in[Y * w + X]; }"
    exits 0 run k.cu top.png in.png --arg x0=150 --arg y0=90 -o out.png
    shows 301 203 "$over"
    source_of "$head) { if (X < box_w && Y < box_h) p[(Y + y0) * w + X + x0] = box[Y * box_w + X]; }"
    exits 0 run k.cu in.png top.png --arg p.role=inout --arg x0=280 --arg y0=90 -o out.png
    says "'p' in rows of 317 pixels"
    exits 2 run k.cu in.png top.png -o out.png
    says "--arg p.role=inout"
}

@test "an index that is divided into planes takes every channel" {
    given rgb8 61x43
    launches 'float *in, float *out, int count, int in_w, int in_h, int out_w, int out_h) { if (I >= count) return;
        int x = I % in_w, y = I / in_w % in_h, plane = I / in_w / in_h; out[(plane * out_h + y + 2) * out_w + x] = in[I]; }' \
        --size 64x45 --arg out.fill=0
    shows 64 45 'x < w && y >= 2 ? at(x, y - 2, c) : 0'
    launches 'float *in, float *out, int batch, int H, int W, int C) { if (I >= batch * C * H * W) return;
        int c = I % C, x = I / C % W, y = I / (C * W) % H, n = I / (W * H * C); out[I] = in[((n * H + H - 1 - y) * W + x) * C + 2 - c]; }' --arg batch=1
    shows 61 43 'at(x, h - 1 - y, 2 - c)'
}

@test "planes are stacked in an output whose size says so" {
    given rgb8 20x10
    local body="uchar3 *in, u8 *out, int w, int h) { $INSIDE uchar3 v = in[Y * w + X];
        out[Y * w + X] = v.x, out[(h + Y) * w + X] = v.y, out[(2 * h + Y) * w + X] = v.z; }"
    for size in 'width,height*3' width,height,3; do
        launches "$body" --arg "out.size=$size"
        shows 20 30 'at(x, y % h, int(y / h))'
    done
    launches "$body" --arg out.size=width,height
    shows 20 10 'at(x, y, c)'
}

@test "an output may have a value for each block, row or column" {
    given r8
    launches 'u8 *in, u8 *partial, int n) { __shared__ int s[256];
        s[threadIdx.x] = I < n ? in[I] : 0;
        for (int d = 128; d; d /= 2) { __syncthreads(); if (threadIdx.x < d) s[threadIdx.x] += s[threadIdx.x + d]; }
        if (!threadIdx.x) partial[blockIdx.x] = s[0]; }'
    chose n " 61103 "
    chose grid " 239 "
    equal "$(pngtool dump out.png)" "$(pngtool dump in.png | tr ' ' '\n' |
        awk '{ s[int((NR - 1) / 256)] += $1 } END { for (i = 0; i < 239; i++) print s[i] % 256 }' | xargs)"
    for guard in 'if (I >= h) return;' ''; do
        launches "u8 *in, u8 *sums, int w, int h) { $guard int s = 0; for (int x = 0; x < w; x++) s += in[I * w + x]; sums[I] = s; }"
        chose grid " 1 "
        shows 1 203 'sum(0, w, y, y + 1) % 256'
        launches "u8 *in, u8 *sums, int w, int h) { ${guard/h/w} int s = 0; for (int y = 0; y < h; y++) s += in[y * w + I]; sums[I] = s; }"
        shows 301 1 'sum(x, x + 1, 0, h) % 256'
    done
}

@test "a histogram whose reads are checked has a bounds check" {
    given r8
    source_of 'u8 *in, unsigned *bins, int n) { __shared__ unsigned s[256];
        s[threadIdx.x] = 0; __syncthreads();
        if (I < n) atomicAdd(&s[in[I]], 1);
        __syncthreads(); atomicAdd(&bins[threadIdx.x], s[threadIdx.x]); }'
    exits 0 run k.cu in.png --arg bins.size=256 --explain
    chose grid "bounds check"
    exits 0 run k.cu in.png --arg bins.size=256 --print bins
    prints_exactly "$(pngtool dump in.png | tr ' ' '\n' |
        awk '{ n[$1]++ } END { for (i = 0; i < 256; i++) print n[i] + 0 }' | xargs)"
}

@test "a flat pointer cannot be pitched" {
    given r8
    asks 'float *p, int n) { if (I < n) p[I] += 1; }' --arg p.memory=pitch
    says "no pitch" "leave out --arg p.memory"
}

@test "threads may be numbered through a 2D grid or block" {
    given r8
    for index in '(blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x' \
        '(blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x'; do
        launches "float *p, int n) { int i = $index; if (i < n) p[i] = 1 - p[i]; }"
        chose n " 61103 "
        shows 301 203 "$INVERSE"
    done
}

@test "a thread with a patch of pixels keeps the image's channels and pitch, rolled or unrolled" {
    for type in r8:1 rgb8:3 rgba8:4; do
        given "${type%:*}" 37x11
        n=${type#*:}
        for shape in "1 pitch 4" "2 w*$n 1" "3 pitch 1" "4 w*$n 1" "4 pitch 4"; do
            read -r columns row unroll <<<"$shape"
            [[ $row == pitch ]] && pitch=', int pitch' || pitch=
            launches "const u8 *in, u8 *out, int w, int h$pitch) {
                int left = $columns * X, top = 4 * Y;
                if (left >= w || top >= h) return;
                #pragma unroll $unroll
                for (int y = top; y < top + 4; y++)
                    #pragma unroll $unroll
                    for (int i = 0; i < $columns; i++)
                        for (int c = 0; c < $n && left + i < w && y < h; c++) {
                            int at = y * $row + (left + i) * $n + c;
                            out[at] = 255 - in[at];
                        } }"
            shows 37 11 "$INVERSE"
            chose out "${type%:*},"
        done
    done
}

@test "a factor of the row is not the unit of a pitch" {
    given rgba8 36x12
    for n in 2 3 4; do
        launches "const uchar4 *in, uchar4 *out, int outW, int outH, int inPitch, int outPitch) {
            if (X < outW && Y < outH) out[Y * outPitch + X] = in[$n * Y * inPitch + $n * X]; }" \
            --size "width/$n,height/$n"
        shows $((36 / n)) $((12 / n)) "at($n * x, $n * y, c)"
    done
    given rgb8 36x12
    launches 'const u8 *in, u8 *out, int w, int h, int pitch) {
        for (int c = 0; c < 3 && X < w && Y < h; c++)
            out[Y * pitch + 3 * X + c] = in[3 * Y * pitch + 3 * X + c]; }' --size width,height/3
    shows 36 4 'at(x, 3 * y, c)'
}

@test "a pitch may count words, be divided by a sample's size, or be read once for a square" {
    given rgb8 36x12
    launches "const u8 *in, u8 *out, int w, int h, int stride) { $INSIDE
        for (int c = 0; c < 3; c++) out[Y * stride * 4 + 3 * X + c] = 255 - in[Y * stride * 4 + 3 * X + c]; }"
    shows 36 12 "$INVERSE"
    launches 'const u8 *in, u8 *out, int w, int h, int inPitch, int outPitch) {
        int x = 3 * X, y = 3 * Y;
        for (int i = 0; i < 27 && x < w && y < h; i++)
            out[(y + i / 9) * outPitch + 3 * x + i % 9] = in[y * inPitch + 3 * x + i % 3]; }'
    shows 36 12 'at(x - x % 3, y - y % 3, c)'
    given r16 36x12
    launches 'const unsigned short *in, unsigned short *out, int outW, int outH, int inPitch, int outPitch) {
        size_t row = inPitch / sizeof *in;
        if (X < outW && Y < outH)
            out[Y * (outPitch / sizeof *out) + X] = max(in[2 * Y * row + 2 * X], in[(2 * Y + 1) * row + 2 * X + 1]); }' \
        --size width/2,height/2
    shows 18 6 'max(at(2 * x, 2 * y, c), at(2 * x + 1, 2 * y + 1, c))'
}

@test "a grey file does not make a colour kernel's rows or lost steps into grey pixels" {
    given r8 36x12
    launches 'const u8 *in, u8 *out, int w, int h) {
        for (int k = 0; k < 3 && X < w && 3 * Y < h; k++)
            for (int c = 0; c < 3; c++)
                out[((3 * Y + k) * w + X) * 3 + c] = in[((3 * Y + k) * w + max((int)X - 1, 0)) * 3 + c]; }'
    chose in rgb8,
    shows 36 12 'at(max(x - 1, 0), y, 0)'
    launches 'const u8 *in, u8 *out, int w, int h, int pitch, int radius) {
        for (int y = 0; y < h && X < w; y++) {
            int s[3] = {};
            for (int j = -radius; j <= radius; j++)
                for (int c = 0; c < 3; c++) s[c] += in[min(max(y + j, 0), h - 1) * pitch + 3 * X + c];
            for (int c = 0; c < 3; c++) out[y * pitch + 3 * X + c] = s[c];
        } }' --arg radius=0
    chose in rgb8,
    shows 36 12 'at(x, y, 0)'
}

@test "a square of grey pixels is not taken for one pixel's channels" {
    given r8 36x12
    for n in 2 3 4; do
        for row in Pitch W; do
            launches "const u8 *in, u8 *out, int in$row, int outPitch, int outW, int outH) {
                if (X >= outW || Y >= outH) return;
                int s = 0;
                for (int j = 0; j < $n; j++)
                    for (int i = 0; i < $n; i++) s += in[($n * Y + j) * in$row + $n * X + i];
                out[Y * outPitch + X] = s / ($n * $n); }" --size "width/$n,height/$n"
            shows $((36 / n)) $((12 / n)) "int(sum($n * x, $n * x + $n, $n * y, $n * y + $n) / $n ^ 2)"
        done
    done
    for loops in 'for (int y = 4 * Y; y < min(4 * Y + 4, h); y++) for (int x = 4 * X; x < min(4 * X + 4, w); x++)' \
        'for (int y = 4 * Y; y < 4 * Y + 4; y++) for (int x = 4 * X; x < 4 * X + 4; x++) if (x < w && y < h)'; do
        launches "const u8 *in, u8 *out, int w, int h, int inPitch, int outPitch) {
            $loops out[x * outPitch + y] = in[y * inPitch + x]; }"
        shows 12 36 'at(y, x, c)'
    done
}

# doubts 'PARAMETERS) { BODY }' FORMAT: warns and names that format, which then runs with no word.
doubts() {
    source_of "$1"
    exits 0 run k.cu in.png -o out.png
    says "one channel of a corner of 'in'" "--arg in.format=$2"
    launches "$1" --arg "in.format=$2"
}

@test "every third or fourth grey pixel could be one channel of a corner, and gets a warning" {
    given r8 37x25
    for n in 3 4; do
        for sizes in 'int h, int w' 'int w, int h, int pitch'; do
            row=${sizes##* }
            doubts "const u8 *in, u8 *out, $sizes) { $INSIDE
                out[Y * $row + X] = in[Y / $n * $n * $row + X / $n * $n]; }" r8
            shows 37 25 "at(x - x % $n, y - y % $n, 0)"
        done
    done
    given rgba8 36x24
    doubts 'const u8 *in, u8 *out, int w, int h) {
        if (X < w / 4 && Y < h / 4) out[Y * (w / 4) + X] = in[4 * (Y * w + X)]; }' rgba8
    shows 9 6 'at(x, y, 0)'
}

@test "another channel, a count of channels or another part of the picture leaves no doubt" {
    local bytes='const u8 *in, u8 *out, int w, int h'
    for type in rgba8 r8; do
        given $type 37x25
        launches "$bytes) { $INSIDE const u8 *p = in + 4 * (Y / 4 * w + X / 4); out[Y * w + X] = max(p[0], p[2]); }"
        chose in rgba8,
        launches "$bytes) { $INSIDE out[Y * w + X] = in[4 * (Y / 4 * w + X / 4) + 1]; }"
        chose in rgba8,
        launches "$bytes, int channels) { $INSIDE out[Y * w + X] = in[channels * (Y / 4 * w + X / 4)]; }"
        shows 37 25 'at(x / 4, y / 4, 0)'
        launches "$bytes) { $INSIDE out[Y * w + X] = in[4 * (Y / 4 * w + X)]; }"
        shows 37 25 'at(x, y / 4, 0)'
        launches "$bytes) { $INSIDE out[Y * w + X] = in[4 * (Y % 8 * w + X % 8)]; }"
        shows 37 25 'at(x % 8, y % 8, 0)'
    done
}

@test "loops too tangled to follow do not make colour pixels grey" {
    given rgb8 36x12
    launches 'const u8 *in, u8 *out, int w, int h, int pitch, int radius) {
        if (X >= w || Y >= h) return;
        for (int c = 0; c < 3; c++) {
            int most = 0;
            for (int j = -radius; j <= radius; j++)
                for (int i = -radius; i <= radius; i++)
                    most = max(most, in[min(max((int)Y + j, 0), h - 1) * pitch + min(max((int)X + i, 0), w - 1) * 3 + c]);
            out[Y * pitch + X * 3 + c] = 255 - most;
        } }' --arg radius=0
    shows 36 12 "$INVERSE"
}

@test "a thread with four pixels of four rows has grey ones, and a cast keeps the declared pixel" {
    kernel k.cu <<'END'
__global__ void patch(const uchar4 *in, unsigned char *out, int width, int height) {
    for (int y = 4 * Y; y < 4 * Y + 4; y++)
        for (int x = 4 * X; x < 4 * X + 4; x++)
            if (x < width && y < height) out[y * width + x] = ((const unsigned *)in)[y * width + x];
}
END
    pngtool make in.png 8x4 rgba8 7,8,9,10
    exits 0 run k.cu in.png -o out.png
    holds out.png "7 7 7 7 7 7 7 7"{,,,}
}
