#!/usr/bin/env bats
# Faults that a card meets too. There the line comes from a replay, so the words are the same.

load ../helpers

@test "an access far out of bounds names the line, the parameter, the distance and the thread" {
    kernel k.cu <<'EOF'
__device__ void put(int *p, long at) {
    p[at] = 1;
}
__global__ void k(int *result) {
    put(result, I + (I == 300 ? 1L << 34 : 0));
}
EOF
    exits 4 run k.cu --size 512x1 --block 256 --arg result.format=r32i --print result
    says "k.cu:2 (called from k.cu:5): 'result' written out of bounds" \
        "$(((1 << 36) + 301 * 4 - 2048)) bytes past its end" "(thread 44,0,0 of block 1,0,0)" "bounds test"
}

@test "a misaligned cast is named as such" {
    kernel k.cu <<<'__global__ void k(unsigned char *in, float *out) {
        out[I] = *(float *)(in + 3 * I); }'
    exits 4 run k.cu --arg in=1,2,3,4,5,6,7,8 --arg in.format=r8 --size 2x1 --block 2 --grid 1 --print out
    says "k.cu:2: 'in' read at byte 3, which is misaligned for 4 bytes" "thread 1,0,0"
}

@test "a surface access outside the array names the coordinate" {
    kernel k.cu <<<'__global__ void k(cudaSurfaceObject_t s) { surf2Dwrite(1.0f, s, 4 * X, Y + 1); }'
    exits 4 run k.cu --size 4x4 --print s
    says "k.cu:1: surface 's' written out of bounds at y = 4, where it is 4 high" cudaBoundaryModeClamp
}

@test "assert and trap name their line, and what was printed before is kept" {
    kernel k.cu <<'EOF'
__global__ void asserts(int limit) {
    if (I == 0) printf("before\n");
    assert(I < limit);
}
__global__ void traps(int at) { if (I == at) __trap(); }
EOF
    exits 0 run k.cu:asserts --block 8 --grid 1 --arg limit=8
    exits 4 run k.cu:asserts --block 8 --grid 1 --arg limit=5
    says "k.cu:3: assertion" "< limit' failed (thread 5,0,0"
    prints_exactly before
    exits 4 run k.cu:traps --block 8 --grid 2 --arg at=9
    says "k.cu:5: the kernel reached a trap (thread 1,0,0 of block 1,0,0)"
}

@test "a null pointer is named as such" {
    kernel k.cu <<<'__global__ void k(int *out, const int *table) { out[I] = table[3]; }'
    exits 4 run k.cu --size 2x1 --arg table=null --print out
    says "k.cu:1: address 0xc is read" "the pointer is null"
}

@test "--timeout ends a long kernel" {
    # It ends by itself within seconds.
    kernel k.cu <<<'__global__ void k(long long *out) {
        long long start = clock64(); while (clock64() - start < 8000000000LL) {} out[I] = 1; }'
    exits 4 run k.cu --size 1x1 --timeout 0.2 --print out
    says "still running after 0.2 s" --timeout
}

@test "a thread that has returned counts as arrived at a barrier" {
    kernel k.cu <<<'__global__ void k(int *out, int n) { __shared__ int s[64];
        if (I >= n) return; s[threadIdx.x] = I; __syncthreads(); out[I] = s[n - 1 - I]; }'
    exits 0 run k.cu --size 5x1 --block 64 --print out
    prints_exactly "4 3 2 1 0"
}

@test "a recursion has room on the stack, whether direct, mutual or through a pointer" {
    kernel k.cu <<'EOF'
#define FRAME volatile int a[16]; a[n & 15] = n
__device__ __noinline__ int sum(int n) { FRAME; return n ? sum(n - 1) + a[n & 15] : 0; }
__device__ int odd(int n);
__device__ __noinline__ int even(int n) { FRAME; return n ? odd(n - 1) + a[n & 15] : 0; }
__device__ __noinline__ int odd(int n) { FRAME; return even(n - 1) - a[n & 15]; }
__device__ int again(int n);
__device__ int (*volatile next)(int) = again;
__device__ int again(int n) { FRAME; return n ? next(n - 1) + 2 * a[n & 15] : 0; }
__global__ void direct(int *out, int n) { if (I < n) out[I] = sum(100 + I); }
__global__ void mutual(int *out, int n) { if (I < n) out[I] = even(100 + 2 * I); }
__global__ void pointed(int *out, int n) { if (I < n) out[I] = next(100 + I); }
__global__ void framed(int *out, int n) { volatile int own[1000]; own[I % 1000] = 1;
    if (I < n) out[I] = sum(100) + own[I]; }
EOF
    for pair in 'direct:5050 5151' 'mutual:50 51' 'pointed:10100 10302' 'framed:5051 5051'; do
        exits 0 run "k.cu:${pair%:*}" --size 2x1 --print out
        prints_exactly "${pair#*:}"
        says_nothing
    done
}

@test "a recursion that never ends is told as an overflow of the stack" {
    kernel k.cu <<<'__device__ __noinline__ int down(int n) { volatile int a = n; return n == 7 ? 0 : down(n - 2) + a; }
        __global__ void k(int *out) { out[I] = down(2 * I); }'
    exits 4 run k.cu --size 1x1 --block 1 --print out
    says "k.cu:1: the stack overflows" "a recursion that never ends"
}

@test "a printf of over 32 arguments gets a warning with its line" {
    cat >k.cu <<'EOF'
#define EIGHT n, n, n, n, n, n, n, n
#define FORMAT "%d%d%d%d%d%d%d%d"
__device__ __noinline__ void show(int n) { printf("%*d" FORMAT FORMAT FORMAT FORMAT "\n", 2, n, EIGHT, EIGHT, EIGHT, EIGHT); }
__global__ void over(int n) { printf(FORMAT FORMAT FORMAT FORMAT "%d\n", EIGHT, EIGHT, EIGHT, EIGHT, n); }
__global__ void called(int n) { show(n); }
__global__ void full(int n) { printf(FORMAT FORMAT FORMAT FORMAT "%%d\n", EIGHT, EIGHT, EIGHT, EIGHT); }
EOF
    exits 0 run k.cu:over --grid 1 --block 1 --arg n=7
    says "k.cu:4: this printf takes 33 arguments" "first 32"
    exits 0 run k.cu:called --grid 1 --block 1 --arg n=7
    says "k.cu:3: this printf takes 34 arguments"
    exits 0 run k.cu:full --grid 1 --block 1 --arg n=7
    prints_exactly "77777777777777777777777777777777%d"
    says_nothing
}

@test "a recursion that is too deep names --limit stack, which admits it" {
    kernel k.cu <<<'__device__ __noinline__ int sum(int n) { volatile int a[16]; a[n & 15] = n; return n ? sum(n - 1) + a[n & 15] : 0; }
        __global__ void k(int *out, int depth) { out[I] = sum(depth); }'
    exits 4 run k.cu --size 1x1 --block 1 --print out --arg depth=1000
    says "the stack overflows" "--limit stack=N"
    [[ $PTXRUN_DEVICE == cpu ]] || return 0 # a small card has no room for it
    exits 0 run k.cu --size 1x1 --block 1 --print out --arg depth=1000 --limit stack=131072
    prints_exactly 500500
}
