#!/usr/bin/env bats
# A sampler comes from a flag, a comment or the host code. Else the coordinates are looked at.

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
    says "k.cu:3 sets it, but not to one constant" "--filter linear"
    rows_are "0 0 40 40 40 40"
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
    fetches 0 '4.0f * X / w, 4.0f * Y / h'
    says warning "--normalized --address wrap"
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

@test "a fetch between texel centres names --filter, and one past the edges --address" {
    given r8 40x30
    for place in 'X * 0.3f, Y' 'X * 0.5f, Y * 0.5f' 'X + 0.5f, Y + 0.25f'; do
        fetches 0 "$place"
        says "between texel centres" "--filter linear"
        equal "$(wc -l <<<"$stderr")" 1
        fetches 0 "$place" --filter point
        says_nothing
    done
    fetches 0 '2 * X + 1.0f, 2 * Y + 1.0f' --size 20x15
    says "--filter linear"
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
    for place in 'X, Y' 'X + 0.5f, Y + 0.5f' 'w - 1 - X, Y / 2'; do
        fetches 0 "$place"
        says_nothing
    done
    launches 'cudaTextureObject_t t, u8 *out, int w, int h) { volatile u8 v = tex2D<u8>(t, X * 0.7f, Y);
        if (X < w && Y < h) out[Y * w + X] = v; }' --grid 9,9
}
