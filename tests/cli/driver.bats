#!/usr/bin/env bats
# shellcheck disable=SC2030,SC2031 # each test sets its own environment
# Each driver call fails in turn, in tests/libraries/stand_in_driver.c. The sanitized build also
# finds leaks on the heap here, since they change the exit code.

load ../helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    pngtool make in.png 9x5 rgba8 random
    kernel k.cu <<'END'
texture<uchar4, 2> in_array, in_rows;
surface<void, 2> sheet;
__constant__ int gain;
extern __shared__ int scratch[];
extern "C" __global__ void references(int width, int height) {
    if (X >= width || Y >= height) return;
    scratch[threadIdx.x] = gain;
    printf("%d\n", scratch[0]);
    surf2Dwrite(make_uchar4(tex2D(in_array, X, Y).x, tex2D(in_rows, X, Y).y, 0, 255), sheet, 4 * X, Y);
}
extern "C" __global__ void objects(cudaTextureObject_t in, cudaSurfaceObject_t out, int width, int height) {
    if (X < width && Y < height) surf2Dwrite(tex2D<uchar4>(in, X, Y), out, 4 * X, Y);
}
extern "C" __global__ void in_place(uchar4 *image, int n) {
    if (I < n) image[I].x ^= 1;
}
END
    ptxrun compile k.cu -o k.ptx
    kernel needs.cu <<'END'
__device__ __noinline__ int sum(int n) { volatile int a = n; return n ? sum(n - 1) + a : 0; }
__device__ __noinline__ int leaf(int n) { return n / 3; }
__device__ __noinline__ int branch(int n) { return leaf(n) + 1; }
extern "C" __global__ void recurses(int *out) { out[I] = sum(I); }
extern "C" __global__ void calls(int *out) { out[I] = branch(I) + leaf(I + 1); }
END
    kernel heap.cu <<<'extern "C" __global__ void allocates(int *out) { out[I] = malloc(I) != 0; }'
    ptxrun compile needs.cu -o needs.ptx
    ptxrun compile heap.cu -o heap.ptx
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_FILE_TMPDIR"/*.{png,ptx,cu} .
    export PTXRUN_DRIVER=${BUILD:-$ROOT/build}/tests/libraries/stand_in_driver.so PTXRUN_DEVICE=auto
    SWEPT=$BATS_FILE_TMPDIR/swept
}

table() {
    sed -n 's/^ *X(\(\w*\),.*/\1/p' "$ROOT/src/device/gpu/driver.h"
}

# sweeps ARGUMENTS...: see tests/sweep_driver.sh.
sweeps() {
    "$ROOT/tests/sweep_driver.sh" "$@" >>"$SWEPT"
    echo "$BATS_TEST_NUMBER" >>"$SWEPT.tests"
}

@test "copy through a texture object" {
    PTXRUN_NVRTC=none sweeps copy in.png out/a.png
}

@test "copy through a texture reference" {
    PTXRUN_NVRTC=none sweeps copy in.png out/a.png --via texref
}

@test "references to arrays and pitched memory, a variable, printf and large shared memory" {
    sweeps run k.ptx:references in.png in.png -o out/a.png --arg in_rows.memory=pitch --arg gain=2 \
        --shared 100000
}

@test "a chain through texture and surface objects, with two outputs" {
    sweeps run k.ptx:objects in.png --then k.ptx:in_place --then k.ptx:in_place -o out/a.png \
        -o image=out/b.npy
}

@test "bench, where each place in the code fails once" {
    STAND_IN_SKIP_REPEATS=1 sweeps bench k.ptx:in_place in.png
}

@test "inspect --array" {
    sweeps inspect --array 40x20 -o out/a.npy
    contains "$(cat clean.txt)" "tiles 16 texels wide and 8 tall"
}

@test "a batch loses only the file that met the failure" {
    mkdir in
    cp in.png in/a.png
    pngtool make in/b.png 5x7 rgba8 random
    BATCH=1 sweeps run k.ptx:in_place in -o out -j 1 -q
    pngtool same in/b.png clean/b.png
}

@test "a batch of images that are large enough to pin" {
    mkdir in
    for height in 1024 1200 1400 1600 1800; do pngtool make in/$height.png 1024x$height r8 7; done
    BATCH=1 STAND_IN_SKIP_REPEATS=1 PTXRUN_NVRTC=none sweeps copy in out -j 1 -q
}

@test "frames" {
    cat in.png in.png in.png >frames.png
    sweeps run k.ptx:in_place frames.png -o out/a.png --frames
}

@test "frames are pinned a few times, and their buffers are made once" {
    head -c 20M /dev/zero >in.raw
    PTXRUN_NVRTC=none exits 0 run invert in.raw -o /dev/null --raw 256x256:rgba8 -q
    equal "$(grep -c 'call LaunchKernel' driver.log)" 81
    (($(grep -c 'call MemHostRegister' driver.log) <= 16 && $(grep -c 'call MemAlloc' driver.log) <= 4))
    equal "$(grep -c ^made driver.log)" "$(grep -c ^freed driver.log)"
}

@test "a kernel that recurses, then one that allocates" {
    kernel both.cu <<<'__global__ void k(const int *in, int *out) { out[I] = malloc(in[I]) != 0; }'
    ptxrun compile both.cu -o both.ptx
    STAND_IN_SKIP_REPEATS=1 sweeps run needs.ptx:recurses --size 4x1 --then both.ptx -o out/a.npy
}

@test "a cubemap, mipmaps and a grid-wide sync" {
    kernel sky.cu <<'END'
texture<float, 2> ground;
// As cooperative_groups.h does it, which takes long to compile.
__global__ void k(float *out, int n, cudaTextureObject_t sky) {
    unsigned barrier;
    asm("mov.u32 %0, %%envreg2;" : "=r"(barrier));
    __shared__ unsigned arrived;
    if (I < n) out[I] = texCubemapLod<float>(sky, 1, 0, 0, I) + tex2DLod(ground, 0.5f, 0.5f, I) + atomicAdd(&arrived, barrier);
}
END
    ptxrun compile sky.cu -o sky.ptx
    pngtool make faces.png 4x24 r8 random
    given=(run sky.ptx faces.png faces.png --arg sky.levels=all --arg ground.levels=2 --filter linear --block 32 -q)
    exits 0 "${given[@]}" --size 77x1 --print out
    contains "$(<driver.log)" "array 4x4x6 flags 4" "array 1x1x6 flags 4" "array 2x12x0 flags 0" \
        "levels 0 to 2 filter 1 normalized 1" "cooperative 77"
    lacks "$(<driver.log)" "call LaunchKernel"
    exits 2 "${given[@]}" --size 288x1 --print out
    says "needs its 9 blocks to run at once" "the stand-in holds 8"
    STAND_IN_SKIP_REPEATS=1 sweeps "${given[@]}" --size 77x1 -o out/a.npy
}

@test "a capture" {
    STAND_IN_SKIP_REPEATS=1 sweeps run "$ROOT/tests/captures/1/0004-sampled" --filter point -o out=out/a.npy
}

@test "doctor" {
    STAND_IN_SKIP_REPEATS=1 sweeps doctor
}

@test "PTX that the driver rejects is exit 3, whatever fails while that is told" {
    STAND_IN_BROKEN=ModuleLoadData:200 CLEAN_CODE=3 sweeps run k.ptx:in_place in.png -o out/a.png
}

@test "the sweeps above have failed every call in the table" {
    [[ $(wc -l <"$SWEPT.tests") == 13 ]] || skip "not all of them have run"
    # Only the library asks which context is current.
    equal "$(sort -u "$SWEPT")" "$(table | grep -vx CtxGetCurrent | sort)"
}

@test "a call that the driver lacks is named, unless only --array needs it" {
    for name in $(table | grep -v ArrayGetMemoryRequirements); do
        status=0
        STAND_IN_LACKS=$name ptxrun copy in.png out.png 2>message || status=$?
        contains "$status $(<message)" "5 ptxrun:" "lacks cu$name"
    done
    export STAND_IN_LACKS=ArrayGetMemoryRequirements
    exits 0 run k.ptx:in_place in.png -o out.png
    exits 5 inspect --array 8x8
    says "CUDA 11.6"
}

@test "a fault and a kernel that never ends are exit 4, and a full GPU is exit 5" {
    STAND_IN_BROKEN=EventQuery:700 exits 4 run k.ptx:in_place in.png -o out.png
    says "faulted on the GPU"
    STAND_IN_BROKEN=EventQuery:600 exits 4 run k.ptx:in_place in.png -o out.png --timeout 0.01
    says "still running"
    STAND_IN_BROKEN=MemAlloc:2 exits 5 run k.ptx:in_place in.png -o out.png
    says "free some of the GPU's memory"
    [[ ! -e out.png ]]
}

# reserves KIND ARGUMENTS...: the sizes that a run asks the driver for. 2 GiB are free, for 16384 threads.
reserves() {
    local kind=$1
    shift
    rm -f driver.log
    ptxrun run "$@" --size 4x1 -o out.npy -q || return
    echo "[$(sed -n "s/^$kind //p" driver.log | xargs)]"
}

@test "only a kernel that needs a stack or a heap gets one, of a quarter of what is free" {
    equal "$(reserves stack needs.ptx:recurses)" "[32768]"
    equal "$(reserves stack needs.ptx:recurses --limit stack=100000)" "[100000]"
    equal "$(reserves stack needs.ptx:calls --limit stack=100000)" "[]"
    equal "$(reserves heap needs.ptx:recurses --limit heap=100000)" "[]"
    equal "$(reserves stack heap.ptx)" "[]"
    equal "$(reserves heap heap.ptx)" "[536870912]"
    equal "$(reserves heap heap.ptx --limit heap=2e9)" "[2000000000]"
    exits 5 run heap.ptx --size 4x1 -o out.npy --limit heap=3e9
    says "too few for a heap of 3000000000" "smaller --limit heap"
    STAND_IN_BROKEN=CtxSetLimit:2 exits 5 run needs.ptx:recurses --size 4x1 -o out.npy --limit stack=262144
    says "16384 threads" "4096 MiB in all" "smaller --limit stack"
}

@test "machine code gets a stack if it has functions of its own, and a heap if it allocates" {
    bound=(--arg 0.kind=pointer --arg 0.role=out --arg 0.format=r32i --threads 4)
    kernel flat.cu <<<'__global__ void k(int *out) { out[I] = sin(1e9 / I); }'
    for name in needs heap flat; do ptxrun compile $name.cu -o $name.cubin --arch sm_90; done
    equal "$(reserves stack needs.cubin:recurses "${bound[@]}")" "[32768]"
    equal "$(reserves stack flat.cubin "${bound[@]}")" "[]"
    equal "$(reserves stack flat.cubin "${bound[@]}" --limit stack=2048)" "[2048]"
    equal "$(reserves heap flat.cubin "${bound[@]}")" "[]"
    equal "$(reserves heap heap.cubin "${bound[@]}")" "[536870912]"
    exits 0 run heap.cubin "${bound[@]}" --size 4x1 -o out.npy
    says "cannot be told whether its heap"
    # A source's cubin is the stand-by where the driver cannot read its PTX.
    exits 0 run heap.cu --size 4x1 -o out.npy
    never_says "cannot be told"
    STAND_IN_VERSION=11070 exits 0 run heap.cu --size 4x1 -o out.npy
    says "cannot be told whether its heap"
}

@test "a fault is put down to the stack or the heap only where they may be its cause" {
    STAND_IN_REFUSED=48 exits 0 run heap.ptx --size 4x1 -o out.npy
    says "heap of 536870912 bytes ran out" "request for 48" "--limit heap=1610612736"
    export STAND_IN_BROKEN=EventQuery:700
    STAND_IN_REFUSED=48 exits 4 run heap.ptx --size 4x1 -o out.npy
    says "faulted" "ran out" "--limit heap="
    exits 4 run heap.ptx --size 4x1 -o out.npy
    never_says "--limit"
    exits 4 run needs.ptx:recurses --size 4x1 --block 4 -o out.npy
    says "stack of 32768 bytes" "--limit stack=65536"
    exits 4 run needs.ptx:calls --size 4x1 --block 4 -o out.npy
    never_says stack
}

@test "a printf that would make the driver follow garbage is refused, and a milder one warned of" {
    # prints_after N TAIL: a printf of N numbers, and then TAIL.
    prints_after() {
        echo "__global__ void k(int n) { printf(\"$(printf '%%d %.0s' $(seq "$1"))$2); }" |
            sed "s/VALUES/$(printf 'n, %.0s' $(seq "$1"))/" >p.cu
    }
    for tail in '%s", VALUES "x"' '%*d", VALUES 2, n'; do
        prints_after 32 "$tail"
        exits 3 run p.cu --grid 1 --block 1 --arg n=1
        says "p.cu:1: this printf takes 3" "a string or a width" split
    done
    prints_after 31 '%s%5.2f", VALUES "x", 1.0'
    exits 0 run p.cu --grid 1 --block 1 --arg n=1
    says "warning: p.cu:1: this printf takes 33"
    prints_after 31 '%%s%s", VALUES "x"'
    exits 0 run p.cu --grid 1 --block 1 --arg n=1
    says_nothing
}

@test "a fatbin with only LTO code is told as that, packed or not" {
    needs_command nvcc
    for packing in -O2 -no-compress; do
        nvcc -fatbin -rdc=true -gencode arch=compute_90,code=lto_90 heap.cu -o lto.fatbin $packing
        exits 3 inspect lto.fatbin
        says "link-time optimisation" code=sm_NN
    done
    nvcc -fatbin -rdc=true -gencode 'arch=compute_90,code=[lto_90,compute_90]' heap.cu -o both.fatbin
    exits 0 inspect both.fatbin
    prints allocates
}

@test "doctor says when NVRTC cannot compile for the card, and what still runs" {
    # Naming it keeps any other from being tried.
    PTXRUN_NVRTC=$(ptxrun doctor --json | sed -n 's/.*"nvrtc":{[^}]*"path":"\([^"]*\)".*/\1/p')
    export PTXRUN_NVRTC
    exits 0 doctor
    oldest=$(sed -n 's/.*compiles for sm_\([0-9]*\) to.*/\1/p' <<<"$output")
    STAND_IN_CARD=$oldest exits 0 doctor --json
    prints '"problems":[]'
    STAND_IN_CARD=30 exits 5 doctor
    prints "no source can be compiled for gpu:0: it is sm_30" "starts at sm_$oldest" PTXRUN_NVRTC "own PTX needs sm_52"
    ((oldest == 75)) || skip "this NVRTC knows Maxwell to Volta"
    for card in 52 61 70; do
        STAND_IN_CARD=$card exits 5 doctor
        prints "it is sm_$card" nvidia-cuda-nvrtc-cu12 "the built-in kernels still run"
        STAND_IN_CARD=$card exits 0 copy in.png out.png
        STAND_IN_CARD=$card exits 5 run heap.cu --size 4x1 -o out.npy
    done
}

@test "doctor is content where a second NVRTC knows the card" {
    [[ -d $ROOT/.deps/nvrtc-newest && -d $ROOT/.deps/nvrtc-11.8 ]] || skip "nvrtc-newest or nvrtc-11.8 is missing"
    cp "$(command -v ptxrun)" .
    PATH=$PWD:$PATH
    unset PTXRUN_NVRTC
    export CUDA_HOME=$ROOT/.deps/nvrtc-newest VIRTUAL_ENV=$ROOT/.deps/nvrtc-11.8
    STAND_IN_CARD=61 exits 0 doctor
    prints "for gpu:0, which is older: NVRTC 11.8"
    STAND_IN_CARD=61 exits 0 run heap.cu --size 4x1 -o out.npy
}

@test "doctor promises the built-in kernels only on a driver that reads their PTX" {
    # PTX 7.8 came with CUDA 11.8.
    equal "$(grep -h '^\.version\|^\.target' "$ROOT"/ptx/*.ptx | sort -u | xargs)" ".target sm_52 .version 7.8"
    export PTXRUN_NVRTC=none
    STAND_IN_VERSION=11080 exits 5 doctor
    prints "the built-in kernels still run"
    STAND_IN_VERSION=11070 exits 5 doctor
    prints "a driver for CUDA 11.8"
    lacks "$output" "the built-in kernels still run"
    STAND_IN_VERSION=11070 exits 3 copy in.png out.png
    says "PTX version 7.8" "CUDA 11.7" "update the driver"
}
