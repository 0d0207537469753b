#!/usr/bin/env bats
# A sampler comes from a flag, a comment or the host code. Else the coordinates are looked at.
# shellcheck disable=SC2154 # bats sets $stderr

load ../helpers
load ../pictures

# fetches CODE 'X, Y' OPTION...: of a row of 0, 40, 80 and so on, three high. $host is added to the file.
fetches() {
    [[ -e in.png ]] || pngtool make in.png 6x3 r8 0,40,80,120,160,200
    kernel k.cu <<<"texture<float, 2> tex;
        __global__ void k(float *out, int w, int h) { $INSIDE out[Y * w + X] = tex2D(tex, $2); }
        ${host:-}"
    exits "$1" run k.cu in.png -o out.png "${@:3}"
}

rows_are() { holds out.png "$1" "$1" "$1"; }

@test "the host code's sampler is used, and named" {
    local host='void setup() { tex.filterMode = cudaFilterModeLinear; }'
    fetches 0 'X * 0.25f + 0.5f, Y + 0.5f'
    says "host code sets it at k.cu:3: --filter linear"
    rows_are "0 10 20 30 40 50"
    fetches 0 'X * 0.25f + 0.5f, Y + 0.5f' --filter point
    says_nothing
    rows_are "0 0 40 40 40 40"
    host='void setup() { tex.normalized = true; tex.addressMode[0] = tex.addressMode[1] = cudaAddressModeWrap; }'
    fetches 0 '(X + 2.5f) / w, (Y + 0.5f) / h'
    says "--normalized --address wrap"
    rows_are "80 120 160 200 0 40"
    fetches 0 '(X + 2.5f) / w, (Y + 0.5f) / h' --explain --json
    prints '"address":"host code"'
}

@test "the host code's sampler reaches a texture object, through PTX too" {
    pngtool make in.png 6x3 r8 0,40,80,120,160,200
    kernel k.cu <<EOF
__global__ void k(cudaTextureObject_t t, float *out, int w, int h) { $INSIDE out[Y * w + X] = tex2D<float>(t, X + 0.75f, Y + 0.5f); }
void launch(cudaResourceDesc *resource, float *out) {
    cudaTextureDesc d = {};
    d.filterMode = cudaFilterModeLinear;
    d.addressMode[0] = d.addressMode[1] = cudaAddressModeBorder;
    cudaTextureObject_t made;
    cudaCreateTextureObject(&made, resource, &d, nullptr);
    k<<<1, dim3(6, 3)>>>(made, out, 6, 3);
}
EOF
    exits 0 compile k.cu -o k.ptx
    for file in k.cu k.ptx; do
        exits 0 run $file in.png -o out.png
        says "--address border --filter linear"
        rows_are "10 50 90 130 170 150"
    done
}

@test "a sampler that the host code does not settle is not taken" {
    local host='void setup(bool smooth) { tex.filterMode = smooth ? cudaFilterModeLinear : cudaFilterModePoint; }'
    fetches 0 'X * 0.25f + 0.5f, Y + 0.5f'
    says "k.cu:3 may set it" "--filter linear"
    rows_are "0 0 40 40 40 40"
}

@test "a mode that the host code may set is named wherever it could matter" {
    local host
    for host in 'const auto mode = cudaFilterModeLinear; void setup() { tex.filterMode = mode; }' \
        'template <class T> void smooth(T &t) { t.filterMode = cudaFilterModeLinear; } void setup() { smooth(tex); }'; do
        for place in 'X, Y' 'X + 0.5f, Y'; do
            fetches 0 "$place"
            says "k.cu:3 may set it" "--filter linear"
            rows_are "0 40 80 120 160 200"
        done
        fetches 0 'X + 0.5f, Y + 0.5f'
        says_nothing
    done
    fetches 0 'X + 0.25f, Y + 0.5f' --filter linear
    says "k.cu:3 may set it" --address
    fetches 0 'X % 2, 0' --filter point
    says "k.cu:3 may set it" --normalized
}

@test "an object from outside the files does not get another's sampler" {
    given r8 40x30
    kernel k.cu <<EOF
__global__ void k(cudaTextureObject_t t, float *out, int w, int h) { $INSIDE out[Y * w + X] = tex2D<float>(t, X, Y); }
__global__ void zoom(cudaTextureObject_t t, float *out) { out[X] = tex2D<float>(t, X / 99.0f, 0); }
void both(cudaTextureObject_t given, cudaResourceDesc *resource, float *out) {
    cudaTextureDesc d = {.filterMode = cudaFilterModeLinear, .normalizedCoords = 1};
    cudaTextureObject_t made;
    cudaCreateTextureObject(&made, resource, &d, nullptr);
    k<<<1, 1>>>(given, out, 1, 1);
    zoom<<<1, 1>>>(made, out);
}
EOF
    exits 0 run k.cu:k in.png -o out.png
    says_nothing
    pngtool same in.png out.png
}

@test "a border's colour and sRGB are said not to be applied" {
    local host='void setup() { tex.sRGB = 1; }'
    fetches 0 'X + 0.5f, Y + 0.5f'
    says warning "does not apply the sRGB" k.cu:3
    source_of "cudaTextureObject_t t, float *out, int w, int h) { $INSIDE out[Y * w + X] = tex2D<float>(t, X + 1, Y); }
        void make(cudaResourceDesc *resource) {
            cudaTextureDesc d = {.addressMode = {cudaAddressModeBorder, cudaAddressModeBorder}, .borderColor = {1}};
            cudaTextureObject_t made;
            cudaCreateTextureObject(&made, resource, &d, nullptr); }"
    exits 0 run k.cu in.png -o out.png
    says warning "does not apply the borderColor" k.cu:3
    rows_are "40 80 120 160 200 0"
    exits 0 run k.cu in.png -o out.png --address clamp
    says_nothing
}

@test "coordinates from 0 to 1 stop the run" {
    given r8 40x30
    for place in '(X + 0.5f) / w, (Y + 0.5f) / h' 'X / float(w - 1), Y / float(h - 1)' '1.4f * X / w - 0.2f, 0.5f'; do
        fetches 2 "$place"
        says "'tex'" "40x30" --normalized
        [[ ! -e out.png ]]
    done
    fetches 0 '(X + 0.5f) / w, (Y + 0.5f) / h' --normalized
    says_nothing
    pngtool same in.png out.png
    fetches 0 '(X + 0.5f) / w, (Y + 0.5f) / h' --arg tex.normalized=false
    shows 40 30 'at(0, 0, 0)'
    for place in '4.0f * X / w, 4.0f * Y / h' '18.0f * X / w, 18.0f * Y / h' 'X / 10.0f, Y / 10.0f'; do
        fetches 0 "$place"
        says warning "--normalized --address wrap"
    done
}

@test "coordinates that come from pixels or variables are looked at too" {
    given r8 40x30
    source_of "float *in, cudaTextureObject_t curve, float *out, int n) { if (I < n) out[I] = tex1D<float>(curve, in[I]); }"
    exits 2 run k.cu in.png --arg curve=0,0.1,0.5,1 -o out.png
    says "'curve'" --normalized
    kernel k.cu <<<"__constant__ float m[2]; __global__ void k(cudaTextureObject_t t, float *out, int w, int h) {
        $INSIDE out[Y * w + X] = tex2D<float>(t, m[0] * X, m[1] * Y); }"
    exits 2 run k.cu in.png --arg m=1/width,1/height -o out.png
    says --normalized
    exits 0 run k.cu in.png --arg m=1,1 -o out.png
    says_nothing
}

@test "coordinates that an earlier stage makes are said to be unknown" {
    given r8 40x30
    kernel k.cu <<<'__global__ void a(float *in, float *out, int n) { if (I < n) out[I] = 3 * in[I]; }
        __global__ void b(float *at, cudaTextureObject_t curve, float *out, int n) { if (I < n) out[I] = tex1D<float>(curve, at[I]); }'
    exits 0 run k.cu:a in.png --then k.cu:b --arg curve=0,0.1,0.5,1 -o out.png
    says "'curve'" "cannot be told before the run" --normalized
}

@test "a texture that few threads fetch from is looked for, or said to be unknown" {
    given r8 40x30
    source_of "cudaTextureObject_t t, float *out, int w, int h) { $INSIDE
        out[Y * w + X] = X / 4 == 1 && Y / 4 == 1 ? tex2D<float>(t, X / 9.0f, Y / 9.0f) : 0; }"
    exits 2 run k.cu in.png -o out.png
    says --normalized
    source_of "cudaTextureObject_t t, float *out, int w, int h) { $INSIDE
        out[Y * w + X] = X == 77 && Y == 55 ? tex2D<float>(t, 0.3f, 0.3f) : 0; }"
    exits 0 run k.cu in.png --size 900x700 -o out.png
    says "'t'" "cannot be told before the run" --normalized --filter --address
    exits 0 run k.cu in.png --size 900x700 -o out.png --normalized --filter point --address clamp
    says_nothing
}

@test "coordinates that only rare pixels would show are said to be unknown" {
    pngtool make in.png 40x30 r8 0
    source_of "float *in, cudaTextureObject_t curve, float *out, int n) { if (I < n) out[I] = tex1D<float>(curve, in[I]); }"
    exits 0 run k.cu in.png --arg curve=0,0.1,0.5,1 -o out.png
    says "'curve'" "cannot be told before the run" --normalized
    source_of "u8 *in, cudaTextureObject_t curve, float *out, int n) { if (I < n) out[I] = tex1D<float>(curve, in[I] / 64); }"
    exits 0 run k.cu in.png --arg curve=0,0.1,0.5,1 -o out.png
    says_nothing
}

@test "a fetch between texel centres names --filter, and one past the edges --address" {
    given r8 40x30
    for place in 'X * 0.3f, Y' 'X * 0.5f, Y * 0.5f' 'X + 0.5f, Y + 0.25f'; do
        fetches 0 "$place"
        says "between texel centres" "--filter linear"
        equal "$(wc -l <<<"$stderr")" 1
        fetches 0 "$place" --filter point
        says_nothing
    done
    for k in 2 4 6 8; do
        fetches 0 "(X + 0.5f) * $k, (Y + 0.5f) * $k" --size 5x3
        says "--filter linear"
        fetches 0 "X * $k, Y * $k" --size 5x3
        says_nothing
    done
    for place in 'X - 1, Y' 'X + 0.5f, Y + 1.5f'; do
        fetches 0 "$place"
        says "past its edges" --address
        equal "$(wc -l <<<"$stderr")" 1
        fetches 0 "$place" --address clamp
        says_nothing
    done
}

@test "fetches at texels, and those that are thrown away, get no note" {
    given r8 41x30
    for place in 'X, Y' 'X + 0.5f, Y + 0.5f' 'w - 1 - X, Y / 2' 'X, Y) * tex2D(tex, min(X + 1, w - 1), Y'; do
        fetches 0 "$place"
        says_nothing
    done
    launches 'cudaTextureObject_t t, u8 *out, int w, int h) { volatile u8 v = tex2D<u8>(t, X * 0.7f, Y);
        if (X < w && Y < h) out[Y * w + X] = v; }' --grid 9,9
}
