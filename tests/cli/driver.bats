#!/usr/bin/env bats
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
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_FILE_TMPDIR"/{in.png,k.ptx} .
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

@test "doctor" {
    STAND_IN_SKIP_REPEATS=1 sweeps doctor
}

@test "PTX that the driver rejects is exit 3, whatever fails while that is told" {
    STAND_IN_BROKEN=ModuleLoadData:200 CLEAN_CODE=3 sweeps run k.ptx:in_place in.png -o out/a.png
}

@test "the sweeps above have failed every call in the table" {
    [[ $(wc -l <"$SWEPT.tests") == 10 ]] || skip "not all of them have run"
    equal "$(sort -u "$SWEPT")" "$(table | sort)"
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
