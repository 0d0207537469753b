#!/usr/bin/env bats
# The CPU device's compiled kernels: when they are built, where they are kept, and that nothing but
# their speed tells them from the interpreter. tests/unit/native.c has the random kernels.
# shellcheck disable=SC2016,SC2154 # the scripts expand their own words; bats sets stderr

load ../helpers

# Gives the test a cache of its own, and a compiler that notes each start in `starts`.
fresh() {
    [[ $PTXRUN_DEVICE == cpu ]] || skip "only the CPU device compiles so"
    needs_command cc
    printf '#!/bin/sh\necho >>"%s/starts"\n%s\nexec cc "$@"\n' "$PWD" "${1:-}" >noted-cc
    chmod +x noted-cc
    export PTXRUN_CPU=auto PTXRUN_CC=$PWD/noted-cc PTXRUN_CACHE_DIR=$PWD/cache
    # 3 * 3 is 1 modulo 8, so after an even number of rounds each element is what it was.
    kernel k.cu <<'END'
__global__ void spin(unsigned *out, int rounds) {
    unsigned x = I + 1;
    for (int i = 0; i < rounds; i++) x = (x * 3 + (x >> 8)) & 7;
    out[I] = x;
}
END
    spin=(run k.cu --size 4x1 --block 4 --grid 1 --print out -v)
}

starts() {
    if [[ -e starts ]]; then wc -l <starts; else echo 0; fi
}

await_jobs() {
    for _ in {1..2400}; do
        compgen -G 'cache/*.source' >/dev/null || return 0
        sleep 0.05
    done
    return 1
}

teardown() {
    touch go
    await_jobs
}

# alike CODE ARGUMENTS...: both ways give the same output and messages.
alike() {
    PTXRUN_CPU=interpret exits "$@"
    local expected=$output$stderr
    PTXRUN_CPU=compile exits "$@"
    equal "$output$stderr" "$expected"
    PTXRUN_CPU=compile exits "$@" -v
    says "ran compiled"
}

@test "short work starts no compiler" {
    fresh
    exits 0 "${spin[@]}" --arg rounds=2
    prints "1 2 3 4"
    never_says "ran compiled"
    equal "$(starts)" 0
}

@test "long work never waits for the compiler, and the next run finds its code" {
    fresh "while [ ! -e '$PWD/go' ]; do sleep 0.05; done"
    exits 0 "${spin[@]}" --arg rounds=8000000
    prints "1 2 3 4"
    never_says "ran compiled"
    exits 0 "${spin[@]}" --arg rounds=8000000
    touch go
    await_jobs
    PTXRUN_CPU=compile exits 0 "${spin[@]}" --arg rounds=2
    prints "1 2 3 4"
    says "kernel 'spin' ran compiled"
    equal "$(starts)" 1
    equal "$(find cache -perm /077)" ""
}

@test "a launch switches between its blocks" {
    fresh
    # Interpreted, this takes minutes.
    kernel long.cu <<'EOF'
__global__ void sum(unsigned long long *out) {
    unsigned x = 0;
    for (int i = 0; i < 64; i++) x = x * 5 + __float2int_rn(__sinf(x & 1) * 1e-3f) + (i == 63);
    if (!threadIdx.x) atomicAdd(out, x);
}
EOF
    exits 0 run long.cu --arg out.size=1x1 --arg out.fill=0 --size 1x1 --block 256 --grid 20000 --print out -v --timeout 600
    prints 20000
    says "kernel 'sum' ran compiled"
}

@test "a damaged library is built again" {
    fresh
    PTXRUN_CPU=compile exits 0 "${spin[@]}" --arg rounds=2
    truncate -s 5000 cache/*.executable
    PTXRUN_CPU=compile exits 0 "${spin[@]}" --arg rounds=2
    says "ran compiled"
    equal "$(starts)" 2
}

@test "a compiler that is missing or fails leaves the interpreter, and is named" {
    fresh 'echo no room >&2; exit 1'
    PTXRUN_CPU=compile exits 5 "${spin[@]}" --arg rounds=2
    says "PTXRUN_CPU is compile, but $PWD/noted-cc failed" "name a gcc or a clang with PTXRUN_CC"
    contains "$(cat cache/*.failed)" "no room"
    exits 0 "${spin[@]}" --arg rounds=8000000
    prints "1 2 3 4"
    says "kernel 'spin' is interpreted, since $PWD/noted-cc failed"
    equal "$(starts)" 1
    PTXRUN_CC=no-such-cc exits 0 "${spin[@]}" --arg rounds=8000000
    says "PTXRUN_CC is 'no-such-cc', which is no program"
    PTXRUN_CPU=fast exits 2 "${spin[@]}" --arg rounds=2
    says "PTXRUN_CPU is 'fast'" "auto, interpret or compile"
}

@test "what is observed, or is not to be cached, stays in the interpreter" {
    fresh
    for flag in --check --profile --keep-going --no-cache; do
        PTXRUN_CPU=compile exits 0 "${spin[@]}" --arg rounds=2 $flag
        never_says "ran compiled"
    done
    equal "$(starts)" 0
}

@test "nothing is built in a folder that others can write" {
    fresh
    mkdir -m 777 cache
    PTXRUN_CPU=compile exits 5 "${spin[@]}" --arg rounds=2
    says "no private cache" PTXRUN_CACHE_DIR
    equal "$(starts)" 0
}

@test "doctor says which is in use" {
    fresh
    run ptxrun doctor
    prints "compiles long work with $PWD/noted-cc, for "
    PTXRUN_CC=no-such-cc run ptxrun doctor
    prints "only interprets it, since PTXRUN_CC is 'no-such-cc'"
    PTXRUN_CPU=interpret run ptxrun doctor --json
    prints '"cpu_compiler":{"path":null,"vectors":null,"why_not":"PTXRUN_CPU is interpret"}'
}

@test "faults are told in the same words, and nothing is printed twice" {
    fresh
    kernel bad.cu <<'EOF'
__global__ void after(int *out, int n) { if (I % 40 == 0) printf("%d\n", I); out[I + n] = 1; }
__global__ void tile(int *out, int n) { __shared__ int s[64]; s[I] = I; __syncthreads(); out[I] = s[I + n]; }
__global__ void local(int *out, int n) { int own[4] = {}; own[I % 4] = 1; out[I] = own[n * I]; }
__global__ void odd(int *out, int n) { atomicAdd((int *)((char *)out + n), 1); }
__global__ void apart(int *out, int n) { if (I & n) __syncwarp(); else __syncthreads(); out[I] = 1; }
__global__ void asserts(int *out, int n) { out[I] = 1; assert(I != 33 * n); }
EOF
    for name in after tile local odd apart asserts; do
        alike 4 run bad.cu:$name --size 64x1 --block 64 --grid 1 --arg n=1 --print out
        says "bad.cu:"
    done
}

@test "a loop of barriers that leaves warps idle gives the same sums and the same fault" {
    fresh
    kernel tree.cu <<'END'
__global__ void tree(unsigned *out, int reach) {
    __shared__ unsigned sums[256];
    int own = threadIdx.y * blockDim.x + threadIdx.x, count = blockDim.x * blockDim.y;
    sums[own] = own + blockIdx.x;
    __syncthreads();
    for (int step = reach; step > 0; step /= 2) {
        if (own < step && own + step < count + LATE) sums[own] += sums[own + step];
        else if (LEAVES && own >= step) return;
        __syncthreads();
    }
    if (!own) out[blockIdx.x] = sums[0];
}
END
    for leaves in 0 1; do
        local tree=(run tree.cu --size 2x1 --grid 2 --print out -D "LEAVES=$leaves")
        for block in 256,1 16,16 20,11; do
            n=$((${block/,/*}))
            alike 0 "${tree[@]}" --block "$block" --arg reach=128 -D LATE=0
            prints "$((n * (n - 1) / 2)) $((n * (n + 1) / 2))"
        done
        alike 4 "${tree[@]}" --block 256 --arg reach=160 -D LATE=1
        says "at byte 1024 of 1024 (thread 96,0,0 of block 0,0,0)"
    done
}

@test "a timeout ends a compiled kernel that never ends" {
    fresh
    kernel ever.cu <<'EOF'
__global__ void loops(int *out, int n) { for (int i = 0; i != n; i += 2) out[I] += i; }
__global__ void meets(int *out, int n) { for (int i = 0; i != n; i += 2) { out[I] += i; __syncthreads(); } }
__global__ void votes(int *out, int n) { for (int i = 0; __syncthreads_or(i != n); i += 2) out[I] += i; }
__global__ void named(int *out, int n) { for (int i = 0; i != n; i += 2) { out[I] += i; asm volatile("bar.sync 1, 64;"); } }
__global__ void thins(int *out, int n) { if (I > 40) return; for (int i = 0; i != n; i += 2) { out[I] += i; if (I < 32) __syncthreads(); else asm volatile("bar.sync 0;"); } }
EOF
    for name in loops meets votes named thins; do
        alike 4 run ever.cu:$name --size 64x1 --block 64 --grid 1 --arg n=1 --arg out.role=out --print out --timeout 0.1
        says --timeout
    done
}

@test "compiled blocks can wait for each other" {
    fresh
    kernel relay.cu <<'EOF'
__device__ volatile int turn = 5;
__global__ void relay(int *out) {
    if (!threadIdx.x) { while (turn != blockIdx.x) {} out[blockIdx.x] = 10 * turn; turn = turn - 1; }
    __syncthreads();
}
EOF
    alike 0 run relay.cu --size 6x1 --block 64 --grid 6 --print out
    prints "0 10 20 30 40 50"
}

@test "names reach neither the compiler nor its shell" {
    fresh 'for word; do case $word in *.source) cp "$word" "${0%/*}/seen.c"; esac; done'
    export PTXRUN_CACHE_DIR=$PWD/'a "$(touch made)" `b` ;'
    cp k.cu '$(touch made).cu'
    PTXRUN_CPU=compile exits 0 run '$(touch made).cu' "${spin[@]:2}" --arg rounds=2
    says "ran compiled"
    [[ ! -e made && -s seen.c ]]
    run -1 grep -wE 'touch made|spin' seen.c
}

@test "a program sees no child, signal or descriptor of the compiler's" {
    # The compiled code leaves a mark when it runs.
    echo 's/^START_CALL;/int mkdir(const char *, unsigned); mkdir("ran", 0700); &/' >mark.sed
    fresh 'for word; do case $word in *.source) sed -f mark.sed "$word" >marked; cat marked >"$word"; esac; done'
    needs_compiler
    [[ ${CC:-} != *sanitize=thread* ]] || skip "ThreadSanitizer cannot follow a child that shares memory"
    cat >program.cu <<'EOF'
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
static volatile sig_atomic_t signals;
__global__ void fill(int *out) { out[threadIdx.x] = 2 * threadIdx.x; }
static int free_descriptor() { int descriptor = dup(0); close(descriptor); return descriptor; }
int main() {
    int *out, host[32];
    cudaMalloc(&out, sizeof host);
    signal(SIGCHLD, [](int) { signals = 1; });
    int before = free_descriptor();
    fill<<<1, 32>>>(out);
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    printf("%d, %d signals, %d children, %d descriptors\n", host[31], (int)signals,
           wait(NULL) != -1 || errno != ECHILD, free_descriptor() - before);
    cudaFree(out);
}
EOF
    PTXRUN_CPU=compile exits 0 exec program.cu
    prints_exactly "62, 0 signals, 0 children, 0 descriptors"
    [[ -d ran ]]
    equal "$(starts)" 1
}

@test "a program's narrow blocks are joined, unless they read what they write" {
    fresh 'for word; do case $word in *.source) grep -h "define JOINS" "$word" >>joins; esac; done'
    needs_compiler
    [[ ${CC:-} != *sanitize=thread* ]] || skip "ThreadSanitizer cannot follow a child that shares memory"
    cat >program.cu <<'EOF'
#include <stdio.h>
__global__ void add(const int *in, int *out, int width) {
    int i = (blockIdx.y * blockDim.y + threadIdx.y) * width + blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i] + i;
}
int main(int argc, char **argv) {
    int side = atoi(argv[1]), last = side * side - 1, *a, *b, got;
    cudaMalloc(&a, side * side * 4), cudaMalloc(&b, side * side * 4);
    cudaMemset(a, 0, side * side * 4), cudaMemset(b, 0, side * side * 4);
    add<<<dim3(side / 8, side / 8), dim3(8, 8)>>>(argc > 2 ? b : a, b, side);
    cudaMemcpy(&got, b + last, 4, cudaMemcpyDeviceToHost);
    printf("%d\n", got);
    cudaFree(a), cudaFree(b);
}
EOF
    export PTXRUN_CPU=compile
    exits 0 exec program.cu -- 16 in-place
    prints_exactly 255
    exits 0 exec program.cu -- 256 in-place
    prints_exactly 65535
    equal "$(<joins)" "#define JOINS 0"
    exits 0 exec program.cu -- 256
    prints_exactly 65535
    equal "$(tail -n +2 joins)" "#define JOINS 1"
}

# agrees CASE...: compiled code gives the interpreter's bits.
agrees() {
    local name
    for name; do
        PTXRUN_CPU=interpret run_case "$name" 2>/dev/null
        mv "$name.npy" expected.npy && mv "$name.txt" expected.txt
        PTXRUN_CPU=compile run_case "$name" -v 2>told
        cmp expected.npy "$name.npy"
        cmp expected.txt "$name.txt"
        # A function that this one calls may wait or exit, so it is not compiled.
        [[ $name == control ]] || contains "$(<told)" "ran compiled"
    done
}

@test "the conformance set's quicker cases agree with the interpreter bit for bit" {
    fresh
    [[ ${CC:-} != *sanitize* ]] || skip "the generated code is the same in every build"
    load ../conformance/cases
    agrees logic singles doubles approximate spaces warps indices formats samplers-{2d,bytes} weights \
        surface_{reads,writes} references
}

@test "the whole conformance set does" {
    fresh
    [[ -n ${PTXRUN_TEST_LARGE:-} ]] || skip "it compiles for two minutes; set PTXRUN_TEST_LARGE=1"
    load ../conformance/cases
    agrees "${CASES[@]}"
}
