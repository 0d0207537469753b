#!/usr/bin/env bats
# Every shape of result keeps the JSON fields in tests/json_fields.txt, with their types.
# To add new fields or cases to that file: JSON_FIELDS=record DEVICE=cpu bats tests/device/json.bats

load ../helpers

STAND_IN=${BUILD:-$ROOT/build}/tests/libraries/stand_in_driver.so

teardown() {
    [[ -z ${watch:-} ]] || kill "$watch" 2>/dev/null || true
}

# shape CASE CODE ARGUMENTS...: keeps the command's JSON as CASE.json.
shape() {
    exits "${@:2}" --json
    printf '%s\n' "$output" >"$1.json"
}

on_stand_in() { PTXRUN_DRIVER=$STAND_IN PTXRUN_DEVICE=gpu shape "$@"; }

fields() {
    needs_command python3
    python3 "$ROOT/tests/tools/json_fields.py" "$1" "$ROOT/tests/json_fields.txt" "$2" ./*.json
}

keeps_fields() { fields "${JSON_FIELDS:-check}" "$1"; }

pictures() {
    pngtool make a.png 16x12 rgb8 ramp
    pngtool make b.png 16x12 rgb8 random
    pngtool make small.png 2x1 rgb8 1,2,3
    echo 'no picture' >bad.png
}

folders() {
    pictures
    mkdir in golden
    cp a.png b.png bad.png in
    cp a.png in/lone.png
    cp a.png golden
    cp a.png golden/b.png
    cp a.png golden/spare.png
    touch in/notes.txt
}

kernels() {
    kernel k.cu <<'END'
__global__ void add(const uchar4 *in, uchar4 *out, int n, int step) {
    if (I < n) out[I] = make_uchar4(in[I].x + step, in[I].y, in[I].z, in[I].w);
}
__global__ void says() { if (I == 0) printf("hello\n"); }
__global__ void strays(const uchar4 *in, uchar4 *out, int n) {
    if (I < n) out[I + (1L << 36)] = in[I];
}
END
    echo '__global__ void broken(int *out) { oops; }' >broken.cu
}

@test "with no command" {
    shape version 0 --version
    shape unknown 2 nonsense
    keeps_fields none
}

@test "copy" {
    folders
    shape plain 0 copy a.png out.png
    shape texref 0 copy a.png out.png --via texref
    shape warning 0 copy a.png out.ref
    shape lossy 0 copy a.png out.pgm
    shape frames 0 copy a.png out.png --frames
    shape unreadable 2 copy bad.png out.png
    shape batch 2 copy in out
    rm in/bad.png
    shape skipped 0 copy in out --skip-existing
    keeps_fields copy
}

@test "run" {
    pictures
    kernels
    shape output 0 run invert a.png -o out.png
    shape chain 0 run invert a.png --then blur:rows --arg sigma=1 --then sobel -o out.png
    shape samplers 0 run blur:rows a.png --arg sigma=1 --arg in.memory=pitch --filter point -o out.png
    shape frames 0 run invert a.png -o out.pgm --frames
    shape table 0 run histogram a.png --print bins
    shape pixels 0 run invert small.png --print out
    shape printf 0 run k.cu:says --threads 1
    shape match 0 run copy a.png --expect a.png
    shape differ 1 run copy a.png --expect b.png --ssim -o out.png
    shape sizes 1 run copy a.png --expect small.png
    shape explain 0 run invert a.png -o out.png --print out --expect b.png --explain
    shape usage 2 run invert a.png --nonsense
    shape unbound 2 run k.cu:add a.png -o out.png
    shape broken 3 run broken.cu a.png -o out.png
    shape fault 4 run k.cu:strays a.png -o out.png
    PTXRUN_DEVICE=cpu shape observed 0 run invert a.png --trace 1,1 --profile
    PTXRUN_DEVICE=cpu shape going 4 run k.cu:strays a.png -o out.png --keep-going
    keeps_fields run
}

@test "run on a folder" {
    folders
    kernels
    shape outputs 2 run invert in -o out
    shape expect 2 run copy in --expect golden
    rm in/{b,bad,lone}.png
    shape explain 0 run invert in -o out --explain
    shape fault 4 run k.cu:strays in -o out
    shape broken 3 run broken.cu in -o out
    keeps_fields batch
}

# await CASE COUNT: until the watch has printed that many lines.
await() {
    for _ in {1..1200}; do
        (($(wc -l <"$1.json") < $2)) || return 0
        sleep 0.05
    done
    return 1
}

# watched CASE ARGUMENTS...: watches w.cu through a start, a change, an error and a fault.
watched() {
    local count=1 next
    cp k.cu w.cu
    touch "$1.json"
    ptxrun watch w.cu:add a.png --arg step=0 "${@:2}" --json >"$1.json" 3>&- &
    watch=$!
    await "$1" 1
    for next in 's/+ step/+ step + 1/' 's/+ step/+ oops/' 's/out\[/out[(1L << 36) + /'; do
        sed "$next" k.cu >new.cu
        mv new.cu w.cu
        await "$1" $((++count))
    done
    kill "$watch"
    wait "$watch" || true
    watch=
}

@test "watch" {
    pictures
    kernels
    watched output -o out.png
    watched expect --expect a.png
    shape usage 2 watch
    keeps_fields watch
}

@test "bench" {
    pictures
    kernels
    shape output 0 bench invert a.png -o out.png --print out
    shape vs 1 bench invert a.png --vs copy
    shape sweep 0 bench invert a.png --sweep block=8,8/2048,1
    shape expect 1 bench invert a.png --expect b.png
    shape explain 0 bench invert a.png --vs copy --explain
    shape broken 3 bench broken.cu a.png
    shape fault 4 bench k.cu:strays a.png
    on_stand_in card 0 bench invert a.png --vs invert
    keeps_fields bench
}

@test "compare" {
    folders
    pngtool animate ab.png {a,b}.png:0,0,0,0
    pngtool animate aa.png {a,a}.png:0,0,0,0
    cat a.png b.png >two.png
    shape match 0 compare a.png a.png
    shape differ 1 compare a.png b.png --ssim
    shape sizes 1 compare a.png small.png
    shape frames 1 compare ab.png aa.png
    shape images 1 compare two.png a.png
    shape missing 2 compare a.png absent.png
    cp a.png golden/bad.png
    shape folders 2 compare in golden
    keeps_fields compare
}

@test "compile" {
    kernels
    shape ptx 0 compile k.cu -o k.ptx
    shape cubin 0 compile k.cu -o k.cubin
    shape broken 3 compile broken.cu -o k.ptx
    keeps_fields compile
}

@test "inspect" {
    pictures
    kernels
    kernel globals.cu <<'END'
texture<uchar4, 2> in;
__constant__ int gain;
// ptxrun: --arg gain=2
__global__ void k(int *out, int n) { if (I < n) out[I] = tex2D(in, I, 0).x * gain; }
END
    npy floats.npy f4 1 2 '\0\0\x80\x3f\0\0\xc0\x7f'
    pngtool animate ab.png {a,b}.png:0,0,0,0
    pngtool insert a.png gamma.png gAMA 0000b18f
    exits 0 compile k.cu -o k.cubin
    shape builtins 0 inspect
    shape kernels 0 inspect k.cu
    shape globals 0 inspect globals.cu
    shape cubin 0 inspect k.cubin
    shape png 0 inspect gamma.png
    shape frames 0 inspect ab.png
    shape npy 0 inspect floats.npy
    shape unreadable 2 inspect bad.png
    on_stand_in array 0 inspect --array 40x20
    keeps_fields inspect
}

@test "doctor" {
    unset PTXRUN_CPU
    needs_compiler
    needs_library jpeg
    needs_library tiff
    PTXRUN_DRIVER=none PTXRUN_DEVICE=auto shape no_driver 0 doctor
    PTXRUN_DRIVER=none PTXRUN_DEVICE=auto PTXRUN_NVRTC=none shape no_nvrtc 5 doctor
    PTXRUN_DRIVER=none PTXRUN_DEVICE=auto CXX=absent shape no_compiler 0 doctor
    export PTXRUN_WARM_DIR=$PWD/warm
    exits 0 run ripples --size 4x4 -o out.png --keep-warm 10
    on_stand_in card 0 doctor --stop-warm
    keeps_fields doctor
}

@test "a lost field, another type and a new null each fail, and a new field does not" {
    needs_command python3
    shape unknown 2 nonsense
    shape version 0 --version
    sed -i 's/^{/{"new":[1],/' version.json
    run -0 fields check none
    sed -i 's/"message"/"text"/' unknown.json
    sed -i 's/"exit_code":0/"exit_code":"0"/; s/"version":"[^"]*"/"version":null/' version.json
    run -1 fields check none
    prints_exactly "unknown: error.message is lost" \
        "version: exit_code was number, and is string" "version: version was string, and is null"
    mv unknown.json other.json
    run -1 fields check none
    prints "other: nothing is recorded" "unknown: ok is lost"
}

@test "test" {
    folders
    echo 'invert a.png -o out.png' >plain.args
    echo 'copy a.png --expect a.png --expect b.png' >different.args
    echo 'copy bad.png' >bad.args
    shape passes 0 test plain.args
    shape differs 1 test different.args
    shape fails 2 test bad.args
    shape empty 2 test in
    keeps_fields test
}
