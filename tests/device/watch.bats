#!/usr/bin/env bats
# Running again on each save. Each step waits for its own line, so nothing here is timed.

load ../helpers

teardown() {
    [[ -z ${watch:-} ]] || kill "$watch" 2>/dev/null || true
}

start() {
    touch lines messages
    # A background job would ignore Ctrl-C.
    env --default-signal=INT ptxrun watch "$@" >lines 2>messages 3>&- &
    watch=$!
    seen=0
}

# next TEXT...: the next line has each TEXT.
next() {
    seen=$((seen + 1))
    for _ in {1..1200}; do
        (($(wc -l <lines) < seen)) || break
        sleep 0.05
    done
    contains "$(sed -n "${seen}p" lines; cat messages >&2)" "$@"
}

adder() {
    kernel "${2:-k.cu}" <<EOF
#include "step.h"
__global__ void k(const unsigned char *in, unsigned char *out, int n, int add) { if (I < n) { $1; } }
EOF
}

@test "each save of the kernel, a header, an argument file or an input runs it again" {
    adder 'out[I] = in[I] + STEP + add'
    echo '#define STEP 1' >step.h
    echo '--arg add=0' >args
    pngtool make in.png 4x1 r8 10,20,30,40
    start k.cu in.png -o out.png @args
    next "[1] start: compile" "ms, kernel" "the first result, 4x1"
    holds out.png "11 21 31 41"
    adder 'out[I] = in[I] + STEP + add + 5 * (I == 2)' new.cu
    mv new.cu k.cu
    next "[2] k.cu:" "1 pixel (25%) changed from the last run, by up to 5"
    echo '#define STEP 2' >step.h
    next "[3] step.h:" "4 pixels"
    echo '--arg add=100' >args
    next "[4] args:" "by up to 100"
    holds out.png "112 122 137 142"
    touch k.cu
    next "[5] k.cu:" "the same as the last run"
    pngtool make new.png 2x1 r8 0
    mv new.png in.png
    next "[6] in.png:" "the size differs"
    holds out.png "102 102"
}

@test "it outlives compile errors, faults and timeouts, and keeps the last good output" {
    adder 'out[I] = in[I] + STEP'
    pngtool make in.png 2x1 r8 10
    start k.cu in.png -o out.png --timeout 0.5
    next "[1] start: failed"
    echo '#define STEP 1' >step.h
    next "[2] step.h:" "the first result"
    for bad in oops 'out[I + (1L << 36)] = in[I]' 'for (long long t = clock64(); clock64() - t < 8000000000LL;) {} out[I] = in[I]'; do
        adder "$bad" new.cu
        mv new.cu k.cu
        next "failed, and the last output is kept"
        holds out.png "11 11"
    done
    adder 'out[I] = in[I] + STEP + I' new.cu
    mv new.cu k.cu
    next "[6] k.cu:" "1 pixel (50%) changed"
    holds out.png "11 12"
    contains "$(cat messages)" "does not compile" "k.cu:2: 'out' written out of bounds" "still running"
}

@test "an input that is changed in place or converted is the same on every run" {
    kernel k.cu <<<'__global__ void k(float *image, int n) { if (I < n) image[I] *= 2; }'
    pngtool make in.png 2x1 r8 10,20
    pngtool make golden.png 2x1 r8 20,41
    start k.cu in.png --expect golden.png --json
    next '"run":1,"saved":null' '"different_pixels":1' '"changed_pixels":null'
    touch k.cu
    next '"run":2,"saved":"k.cu"' '"compile_ms":' '"different_pixels":1' '"changed_pixels":0'
}

@test "Ctrl-C leaves no process and no file behind" {
    mkdir out
    pngtool make in.png 64x64 rgb8 random
    start invert in.png -o out/a.png
    next "[1]"
    worker=$(grep -lsx "PPid:.$watch" /proc/[0-9]*/status | cut -d/ -f3)
    kill -INT "$watch"
    code=0
    wait "$watch" || code=$?
    equal "$code" 130
    [[ -n $worker && ! -e /proc/$worker ]]
    equal "$(ls -A out)" a.png
}

@test "what could only loop or hang is refused" {
    pngtool make in.png 1x1 r8 0
    exits 2 watch invert in.png -o in.png
    says "both read and written"
    exits 2 watch invert - -o out.png
    says "standard input"
    exits 2 watch invert . -o out.png
    says folder
}

# Whole, so that no run sees it half written.
arguments() {
    echo "$*" >new.args
    mv new.args args
}

@test "a file that is no longer read, or a folder of a built-in's name, starts no run" {
    mkdir invert
    pngtool make a.png 1x1 r8 1
    pngtool make b.png 1x1 r8 2
    arguments b.png -o invert/c.png
    start invert @args
    next "[1] start: compile"
    arguments a.png -o b.png
    next "[2] args: compile"
    # The watch would name b.png, which it has known for longer.
    touch a.png
    next "[3] a.png:"
}

@test "JSON goes on when an argument file breaks, and the device cannot change" {
    pngtool make in.png 1x1 r8 1
    arguments --json
    start invert in.png @args
    next '"run":1'
    arguments --jsno
    next '"command":"watch","ok":false,"exit_code":2,"run":2'
    arguments --json --device gpu:7
    next '"run":3' "start it again"
}

@test "the run that a worker dies in gets its line" {
    mkfifo out.png
    pngtool make in.png 512x512 rgb8 random
    start invert in.png -o out.png --json
    # The worker is in mid-run while the pipe is open and full.
    exec 8<out.png
    kill -KILL "$(pgrep -P "$watch")"
    next '"exit_code":5,"run":1,"saved":null' "the worker process died"
    exec 8<&-
}

@test "--diff needs --expect" {
    pngtool make in.png 1x1 r8 0
    exits 2 watch invert in.png --diff diff.png
    says "nothing to compare"
}

# Whole, so that no run sees it half written.
step() {
    mkdir -p "$(dirname "$1")"
    echo "#define STEP $2" >new.h
    mv new.h "$1"
}

@test "it follows a header wherever it was found, and what shadows or uncovers it" {
    mkdir src inc
    adder 'out[I] = in[I] + STEP' src/k.cu
    echo '#include "value.h"' >inc/step.h
    pngtool make in.png 1x1 r8 0
    step value.h 1
    start src/k.cu in.png -o out.png -I early -I inc
    next "[1] start: compile"
    local value=1 header
    for header in value.h inc/value.h early/step.h; do
        step $header $((++value))
        next "$header: compile"
        holds out.png $value
    done
    rm early/step.h
    next "early/step.h: compile"
    holds out.png 3
    step other.h 9
    ln -s ../other.h link.h
    mv link.h inc/value.h
    next "inc/value.h: compile"
    holds out.png 9
}

@test "it follows a header that a macro or an option names" {
    adder 'out[I] = in[I] + STEP + MORE'
    echo '#include NAME' >step.h
    echo '#define MORE 0' >first.h
    step named.h 1
    pngtool make in.png 1x1 r8 0
    start k.cu in.png -o out.png -D 'NAME="named.h"' --nvrtc-option "--pre-include=$PWD/first.h"
    next "[1] start: compile"
    step named.h 2
    next "[2] named.h: compile"
    echo '#define MORE 10' >first.h
    next "first.h: compile"
    holds out.png 12
    step größe.h 3
    printf '#define OTHER "größe.h"\n#include OTHER\n' >new.h
    mv new.h step.h
    next "step.h: compile"
    step größe.h 4
    next "größe.h: compile"
    holds out.png 14
}

@test "it outlives a crash inside NVRTC" {
    adder "out[I] = in[I] $(printf '+n%.0s' {1..8000})"
    touch step.h
    pngtool make in.png 1x1 r8 0
    ulimit -s 256
    start k.cu in.png -o out.png --json
    next '"exit_code":3,"run":1' "crashed while it compiled k.cu"
    adder 'out[I] = in[I] + 5' new.cu
    mv new.cu k.cu
    next '"ok":true,"exit_code":0,"run":2'
    holds out.png 5
}
