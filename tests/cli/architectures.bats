#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031,SC2154 # each test sets its own environment; bats sets stderr
# Every architecture of every NVRTC here, and cards that NVRTC has dropped.

load ../helpers

needs_nvrtc() {
    [[ -d $ROOT/.deps/$1/lib ]] || skip "$1 is missing; 'scripts/deps.sh fetch $1' fetches it"
}

architectures() {
    ptxrun compile invert -o k.cubin --arch sm_10 2>&1 | sed -n 's/.*one of //p' | tr -d ,
}

# They are compiled as one file, since most of a compilation's time is the same for any source.
all_compile() {
    ! grep -qaE '__[at]san_init' "$(command -v ptxrun)" || skip "NVRTC is slow in a sanitized build"
    local source name architecture
    grep -h '^#include' "$ROOT"/ptx/{,examples/,examples/plain/}*.cu >all.cu || true
    for source in "$ROOT"/ptx/{,examples/,examples/plain/}*.cu; do
        name=$(basename "$source" .cu)
        [[ $source != */plain/* ]] || name=plain_$name
        printf 'namespace in_%s {\n#include "%s"\n}\n' "$name" "$source"
    done >>all.cu
    list=$(architectures)
    contains "$list" sm_75 sm_90
    for architecture in $list; do
        exits 0 compile all.cu -o all.cubin --arch "$architecture" --no-cache --json
        # A debug build that failed would be remarked on.
        prints "\"architecture\":\"$architecture\"" in_histogram::histogram fill_surface '"warnings":[]'
    done
}

all_compile_with() {
    needs_nvrtc "$1"
    PTXRUN_NVRTC=$ROOT/.deps/$1 all_compile
}

@test "the built-ins and examples assemble for every architecture of the default NVRTC" { all_compile; }
@test "and of NVRTC 11.8" { all_compile_with nvrtc-11.8; }
@test "and of NVRTC 12.1" { all_compile_with nvrtc-12.1; }
@test "and of NVRTC 12.9" { all_compile_with nvrtc-12.9; }
@test "and of the newest" { all_compile_with nvrtc-newest; }

@test "names and defaults are known for the newest cards, whose debug build can crash" {
    kernel k.cu <<'EOF'
surface<void, 2> sheet;
#if __CUDA_ARCH__ >= 1000
// ptxrun: --arg newer=3
__global__ void k(cudaTextureObject_t in, int newer) {
#else
__global__ void k(cudaTextureObject_t in, float older) { int newer = older;
#endif
    if (BY_SURFACE) surf2Dwrite(1.f, sheet, 4 * X, newer);
    else printf("%f", tex2Dgather<float4>(in, X, newer).x);
}
EOF
    [[ ! -d $ROOT/.deps/nvrtc-newest ]] || newest=$ROOT/.deps/nvrtc-newest
    contains "$(architectures)" sm_120 || skip "this NVRTC does not know sm_120"
    for nvrtc in "${PTXRUN_NVRTC:-}" ${newest:+"$newest"}; do
        for by_surface in 0 1; do
            PTXRUN_NVRTC=$nvrtc exits 0 compile k.cu -D BY_SURFACE=$by_surface --arch sm_120 -o k.ptx
            says_nothing
            exits 0 inspect k.ptx
            prints " newer " "defaults: --arg newer=3"
        done
    done
}

@test "each built-in gives the same picture when it is compiled for the newest cards" {
    contains "$(architectures)" sm_120 || skip "this NVRTC does not know sm_120"
    export PTXRUN_DEVICE=cpu
    pngtool make in.png 37x21 rgba8 random
    for name in blur:rows blur:columns grey histogram invert rotate sobel; do
        exits 0 compile $name --arch sm_120 -o k.ptx
        exits 0 run $name in.png -o usual.npy
        exits 0 run "k.ptx:${name#*:}" in.png -o newest.npy
        says_nothing
        exits 0 compare usual.npy newest.npy --tolerance 1
    done
}

@test "an architecture's own features can be asked for" {
    needs_nvrtc nvrtc-newest
    export PTXRUN_NVRTC=$ROOT/.deps/nvrtc-newest
    echo '__global__ void k() { asm volatile("wgmma.fence.sync.aligned;"); }' >k.cu
    exits 3 compile k.cu -o k.cubin --arch sm_90
    exits 0 compile k.cu -o k.cubin --arch sm_90a
    for architecture in sm_100a sm_100f sm_120a; do
        exits 0 compile invert -o k.ptx --arch $architecture
        grep -qx ".target $architecture" k.ptx
    done
    exits 2 compile invert -o k.cubin --arch sm_80a
    says "has no sm_80a"
}

@test "a run takes --arch too" {
    kernel k.cu <<'EOF'
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
__global__ void k(int *out, int n) { if (I < n) out[I] = -__CUDA_ARCH__; }
#else
__global__ void k(int *out, int n) { if (I < n) out[I] = __CUDA_ARCH__; }
#endif
EOF
    exits 0 run k.cu --device cpu --size 1 --print out --arch sm_90a
    prints_exactly -900
    exits 0 run k.cu --device cpu --size 1 --print out --arch sm_80
    prints_exactly 800
}

old_card() {
    needs_nvrtc nvrtc-newest
    export PTXRUN_DRIVER=${BUILD:-$ROOT/build}/tests/libraries/stand_in_driver.so PTXRUN_DEVICE=gpu STAND_IN_CARD=$1
    pngtool make in.png 9x5 rgba8 random
    kernel k.cu <<<'__global__ void k(uchar4 *image, int n) { if (I < n) image[I].x ^= 1; }'
}

@test "on a card that NVRTC has dropped, the built-ins use their shipped PTX" {
    for card in 52 61 70; do
        old_card $card
        export PTXRUN_NVRTC=$ROOT/.deps/nvrtc-newest
        exits 0 copy in.png out.png -v
        says "shipped PTX"
    done
    exits 5 run k.cu in.png -o out.png
    says "this GPU is sm_70" "an older NVRTC"
    exits 5 run invert in.png -o out.png -D ANY
}

@test "on such a card, source goes to another NVRTC that knows it" {
    old_card 61
    needs_nvrtc nvrtc-12.1
    mkdir bin
    cp "$(command -v ptxrun)" bin/
    unset PTXRUN_NVRTC
    export PATH=$PWD/bin:$PATH CUDA_HOME=$ROOT/.deps/nvrtc-newest VIRTUAL_ENV=$ROOT/.deps/nvrtc-12.1
    export PTXRUN_CACHE_DIR=$PWD/cache
    exits 0 run k.cu in.png -o out.png -v
    says "compiled by NVRTC 12.1"
    exits 0 run k.cu in.png -o out.png -v
    says "from the cache (NVRTC 12.1"
    echo '__global__ void bad() { oops(); }' >k.cu
    exits 3 run k.cu in.png -o out.png
    says "k.cu:1: error"
}
