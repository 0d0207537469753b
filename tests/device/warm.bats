#!/usr/bin/env bats
# --keep-warm. With no GPU, a stand-in card takes the GPU's way.
# shellcheck disable=SC2030,SC2031,SC2154 # each test has its own environment; bats sets stderr

load ../helpers

eval "common_$(declare -f setup)"

setup() {
    common_setup
    NVRTC=${PTXRUN_NVRTC:-}
    # The stand-in runs only PTX, which is what the built-in kernels are without NVRTC.
    [[ $PTXRUN_DEVICE == gpu ]] ||
        export PTXRUN_DEVICE=gpu PTXRUN_NVRTC=none PTXRUN_DRIVER=${BUILD:-$ROOT/build}/tests/stand_in_card.so
    export PTXRUN_WARM_DIR=$PWD/warm PTXRUN_KEEP_WARM=30
    pngtool make in.png 128x96 rgba8 random
}

teardown() {
    for job in $(jobs -rp); do
        [[ " ${caller:-} ${callers[*]:-} " != *" $job "* ]] || { kill "$job" && wait "$job"; } || true
    done
    [[ -d ${PTXRUN_WARM_DIR:-} && $PTXRUN_WARM_DIR == "$BATS_TEST_TMPDIR"/* ]] || return 0
    chmod 700 "$PTXRUN_WARM_DIR"
    doctor --stop-warm >/dev/null
}

# With no driver and no NVRTC to load, it is quick, and exits with 5.
doctor() { PTXRUN_DRIVER=none PTXRUN_NVRTC=none CXX=absent ptxrun doctor "$@" || [[ $? == 5 ]]; }

# workers FIELD: its value for each worker, in ascending order.
workers() {
    doctor --json | grep -o '"warm":\[[^]]*' | grep -oP "\"$1\":\"?\K[^,\"}]*" | sort -n | paste -sd' '
}

has_run() { equal "$(workers commands)" "$*"; }
is_busy() { [[ $(workers state) == busy ]]; }
has_ended() { ! grep -qs '^State:.[^ZX]' "/proc/$1/status"; }

eventually() {
    for _ in {1..400}; do
        "$@" && return
        sleep 0.05
    done
    echo "never came true: $*"
    return 1
}

# as_cold CODE ARGUMENTS...: the streams and the exit code are a cold run's, but for the times.
as_cold() {
    local times='s/"kernel_ms":[^,}]*//g; s/[0-9.]+ ms//g' cold
    exits "$@" --keep-warm 0
    cold=$(sed -E "$times" <<<"$output/$stderr")
    exits "$@"
    equal "$(sed -E "$times" <<<"$output/$stderr")" "$cold"
}

kernels() {
    kernel k.cu <<'END'
__device__ int calls = 5;
__global__ void count(int *out) { out[0] = ++calls; printf("call %d\n", calls); }
__global__ void fault(int *out) { out[0] = 1; __trap(); }
__global__ void slow(int *out) {
    unsigned long long start, now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
    do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - start < 4000000000ull);
    out[0] = 1;
}
END
    PTXRUN_NVRTC=$NVRTC ptxrun compile k.cu -o k.ptx
    ONE=(--size 1x1 --block 1 --grid 1)
}

# Starts a command that stages out.png, and then waits for a reader of a FIFO. Sets $caller.
hold_worker() {
    mkfifo held.png
    env --default-signal=INT ptxrun run invert in.png -o out.png -o held.png 2>held.log 3>&- &
    caller=$!
    eventually is_busy
    worker=$(workers pid)
}

caller_exits() {
    local code=0
    wait "$caller" || code=$?
    equal "$code" "$1"
}

@test "it is off by default, and a wrong time is refused" {
    PTXRUN_KEEP_WARM='' exits 0 copy in.png out.png
    exits 0 copy in.png out.png --keep-warm 0
    [[ ! -e warm ]]
    exits 2 copy in.png out.png --keep-warm -1
    says '--keep-warm -1 is out of range'
    PTXRUN_KEEP_WARM=soon exits 2 copy in.png out.png
    says PTXRUN_KEEP_WARM
    PTXRUN_KEEP_WARM=soon exits 0 compare in.png out.png
}

@test "one worker copies images of any size, in either way" {
    pngtool make large.png 700x500 rgba8 random
    pngtool make deep.png 33x7 rgb16 random
    for file in large.png in.png deep.png; do
        for via in texref texobj; do
            exits 0 copy "$file" out.png --via "$via"
            pngtool same "$file" out.png
        done
    done
    has_run 6
    equal "$(workers device)" gpu:0
}

@test "the driver is started once, and a copy's memory is made and pinned once" {
    export PTXRUN_DRIVER=${BUILD:-$ROOT/build}/tests/libraries/stand_in_driver.so
    exits 0 copy in.png out.png
    contains "$(<driver.log)" 'call Init' 'made context' 'made stream' 'made memory' 'made pin'
    rm driver.log
    exits 0 copy in.png out.png
    contains "$(<driver.log)" 'call LaunchKernel'
    equal "$(grep -E 'Init|(made|freed) (context|stream|memory|pin)' driver.log)" ''
    equal "$(grep -c '^made' driver.log)" "$(grep -c '^freed' driver.log)"
}

@test "a worker whose context has failed as it waited is replaced, and the command succeeds" {
    export PTXRUN_DRIVER=${BUILD:-$ROOT/build}/tests/libraries/stand_in_driver.so
    exits 0 copy in.png out.png
    worker=$(workers pid)
    PTXRUN_NVRTC=none STAND_IN_BROKEN=CtxSynchronize:999 exits 0 copy in.png out.png
    eventually has_ended "$worker"
    has_run 1
}

@test "results, messages, JSON and exit codes are those of a cold run" {
    echo 'not a kernel' >bad.cu
    PTXRUN_NVRTC=$NVRTC as_cold 3 run bad.cu in.png -o out.png --json
    as_cold 0 run sobel in.png -o out.png --json
    as_cold 0 copy in.png out.png -v
    as_cold 1 run invert in.png --expect in.png
    as_cold 2 copy missing.png out.png
    has_run 5
}

@test "the CPU device has a worker of its own" {
    exits 0 run sobel in.png -o cold.png --device cpu --keep-warm 0
    exits 0 run sobel in.png -o out.png --device cpu
    exits 0 run sobel in.png --expect cold.png --check
    cmp cold.png out.png
    exits 0 copy in.png out.png
    has_run 1 2
}

@test "no variable, printf or limit is left to the next command" {
    kernels
    for _ in 1 2; do
        exits 0 run k.ptx:count "${ONE[@]}" --print out
        prints_exactly 'call 6' 6
    done
    exits 2 copy in.png out.png --limit pixels=10
    exits 0 copy in.png out.png
    has_run 4
    kernel take.cu <<'END'
__global__ void take(int *out, int size) { char *volatile p = (char *)malloc(size); out[0] = p != 0; free(p); }
END
    export PTXRUN_NVRTC=$NVRTC
    exits 0 run take.cu "${ONE[@]}" --print out --arg size=16 --limit heap=8388608
    has_run
    exits 0 run take.cu "${ONE[@]}" --print out --arg size=20000000
    prints_exactly 1
}

@test "each caller's folder, umask and environment are used" {
    kernels
    exits 0 copy in.png out.png
    mkdir other
    (cd other && umask 027 && ptxrun copy ../in.png out.png)
    equal "$(stat -c %a other/out.png)" 640
    PTXRUN_NVRTC=$NVRTC PTXRUN_CACHE_DIR=$PWD/own exits 0 run k.cu:count "${ONE[@]}" --print out
    [[ $(ls own) ]]
    has_run 3
    equal "$(readlink "/proc/$(workers pid)/cwd")" /
}

@test "streams and other descriptors are the caller's, and are let go" {
    # shellcheck disable=SC2002 # it must be a pipe
    equal "$(cat in.png | ptxrun copy /dev/stdin - | tee a.png | wc -c)" "$(wc -c <a.png)"
    ptxrun copy <(cat in.png) /dev/fd/7 7>b.png
    ptxrun copy - c.png <in.png >&-
    for file in a b c; do pngtool same in.png $file.png; done
    lacks "$(ls -l "/proc/$(workers pid)/fd")" "$PWD/b.png"
    pngtool make large.png 700x500 rgba8 random
    run bash -c 'set -o pipefail; ptxrun copy large.png - | head -c 1 >/dev/null'
    equal "$status" 2
    prints 'Broken pipe'
    has_run 4
    as_cold 2 copy in.png /dev/fd/77
    exits 0 run invert @<(echo in.png -o piped.png) -v
    says 'no warm worker is used: an argument file'
    [[ -s piped.png ]]
}

@test "only a caller on a terminal gets colours" {
    needs_command script
    TERM=xterm NO_COLOR='' run script -qec 'ptxrun copy missing.png out.png' /dev/null
    prints $'\e[1;31m'
    TERM=xterm exits 2 copy missing.png out.png
    never_says $'\e'
    has_run 2
}

@test "a fault is told as it is cold, and the next command gets a new worker" {
    kernels
    exits 0 copy in.png out.png
    worker=$(workers pid)
    as_cold 4 run k.ptx:fault "${ONE[@]}" --print out
    eventually has_ended "$worker"
    exits 0 copy in.png out.png
    pngtool same in.png out.png
    has_run 1
}

@test "a kernel that times out is not left running" {
    [[ ${DEVICE:-gpu} == gpu ]] || skip "the stand-in's launches cannot be timed out"
    kernels
    exits 0 copy in.png out.png
    worker=$(workers pid)
    exits 4 run k.ptx:slow "${ONE[@]}" --print out --timeout 0.1
    says 'still running after 0.1 s'
    eventually has_ended "$worker"
}

@test "a caller that is interrupted or killed takes the worker along, and changes no file" {
    echo old >out.png
    for signal in INT KILL; do
        hold_worker
        kill -s $signal "$caller"
        caller_exits $((128 + $(kill -l $signal)))
        eventually has_ended "$worker"
        equal "$(<out.png)" old
        equal "$(find . -name '.ptxrun*')" ''
        rm held.png
    done
    exits 0 copy in.png out.png
    has_run 1
}

@test "a kernel ends with its caller" {
    kernels
    exits 0 run k.ptx:count "${ONE[@]}" --print out
    ptxrun run k.ptx:slow "${ONE[@]}" -o out.npy 3>&- &
    caller=$!
    eventually is_busy
    worker=$(workers pid)
    sleep 0.5
    kill "$caller"
    caller_exits 143
    eventually has_ended "$worker"
    [[ ! -e out.npy ]]
}

@test "a worker that is killed fails only the command that it has" {
    hold_worker
    kill -KILL "$worker"
    caller_exits 5
    contains "$(<held.log)" 'the warm worker was stopped' '--keep-warm 0'
    [[ ! -e out.png ]]
    exits 0 copy in.png out.png
    worker=$(workers pid)
    kill -KILL "$worker"
    eventually has_ended "$worker"
    exits 0 copy in.png out.png
    has_run 1
}

@test "a long command holds no other up" {
    hold_worker
    exits 0 copy in.png other.png -v
    says 'no warm worker is used: it is busy'
    cat held.png >/dev/null
    caller_exits 0
    mkdir folder
    cp in.png folder
    exits 0 copy folder copies
    exits 0 copy in.png 'frame%d.png'
    has_run 1
    pngtool make large.png 700x500 rgba8 random
    ptxrun run invert large.png -o - | ptxrun run invert - -o twice.png
    pngtool same large.png twice.png
}

@test "a rebuilt binary replaces the worker" {
    cp "$(command -v ptxrun)" own
    ./own copy in.png out.png
    ./own copy in.png out.png
    has_run 2
    worker=$(workers pid)
    cp own new
    mv new own
    ./own copy in.png out.png
    has_run 1
    eventually has_ended "$worker"
}

@test "other device settings and resource limits get another worker, or none" {
    exits 0 copy in.png out.png
    UNRELATED=1 exits 0 copy in.png out.png --device auto
    CUDA_MODULE_LOADING=EAGER exits 0 copy in.png out.png
    has_run 1 2
    as_cold 5 copy in.png out.png --device gpu:99
    run bash -c 'ulimit -f 8; ptxrun copy in.png out.png'
    equal "$status" 2
    prints 'File too large'
    run bash -c 'ulimit -t 100; ptxrun copy in.png out.png -v'
    prints 'no warm worker is used'
    has_run 1 1 2
}

@test "twenty callers at once each get their own result" {
    callers=()
    for i in {1..20}; do
        mkdir "$i"
        pngtool make "$i/in.png" "$((100 + i))x90" rgba8 random
    done
    for i in {1..20}; do
        (cd "$i" && exec ptxrun copy in.png out.png -v 2>log 3>&-) &
        callers+=($!)
    done
    for i in {1..20}; do
        wait "${callers[i - 1]}"
        pngtool same "$i/in.png" "$i/out.png"
        contains "$(<"$i/log")" "$((100 + i))x90"
    done
    # On a slow machine, some do not wait for their turn.
    cold=$(cat ./*/log | grep -c 'it is busy' || true)
    has_run $((20 - cold))
}

@test "it leaves when idle, and doctor shows and stops it" {
    contains "$(doctor)" 'no worker is running'
    exits 0 copy in.png out.png
    worker=$(workers pid)
    contains "$(doctor)" "process $worker on gpu:0 has run 1 command; idle" 'doctor --stop-warm'
    exits 0 copy in.png out.png --keep-warm 0.2
    eventually has_ended "$worker"
    equal "$(ls warm)" ''
    exits 0 copy in.png out.png
    worker=$(workers pid)
    contains "$(doctor --stop-warm)" "process $worker on gpu:0 has run 1 command; stopped"
    eventually has_ended "$worker"
    equal "$(ls warm)" ''
}

@test "its folder is private, and one that is not is not used" {
    exits 0 copy in.png out.png
    equal "$(stat -c %a warm)" 700
    chmod 755 warm
    exits 0 copy in.png again.png
    says 'warning' 'open to other users' PTXRUN_WARM_DIR
    pngtool same in.png again.png
    contains "$(doctor)" 'open to other users'
    chmod 700 warm
    has_run 1
}
