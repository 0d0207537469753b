// State spaces, calls, control flow, warps, atomics and printf.
#include "table.cuh"

struct Mixed {
    char tag;
    double weight;
    short parts[3];
    float4 colour;
};

__constant__ int primes[8] = {2, 3, 5, 7, 11, -13};
__constant__ Mixed settings[2] = {{'a', 0.1, {1, -2, 3}, {1, 2, 3, 4}},
                                  {-7, -1e300, {4, 5, -6}, {5, 6, 7, 8}}};
__device__ int squares[2][4] = {{0, 1, 4, 9}, {16, 25}};
__device__ const int *pointers[3] = {&squares[0][2], &squares[1][0], &primes[3]};
__device__ const char *words[2] = {"even", "odd!"};
__device__ u32 sparse[COLUMNS] = {0, 7};
__device__ uint4 global_cells[COLUMNS];

__device__ __noinline__ int load_any(const int *p) {
    return *p;
}
__device__ __noinline__ void store_any(int *p, int x) {
    *p = x;
}
__device__ __noinline__ u32 space_of(const void *p) {
    return __isGlobal(p) | __isShared(p) << 1 | __isLocal(p) << 2 | __isConstant(p) << 3;
}

#define ACCESS(name, D, address, text) \
    { \
        TYPE_##D result; \
        asm volatile("{ .reg .b32 w, x, y, z; .reg .b64 p, q; " text "}" \
                     : OUT_##D(result) \
                     : "l"((u64)(address)), "l"(a), "l"(b) \
                     : "memory"); \
        ROW(name, result); \
    }
#define LOAD(op, D, address, offset) ACCESS(op, D, address, op " %0, [%1+" #offset "];")
#define VECTOR(op, address) \
    ACCESS(op, L, address, \
           op " {w, x, y, z}, [%1]; sub.s32 w, w, y; xor.b32 x, x, z; mov.b64 %0, {w, x};")
#define LOADS(s, address) \
    LOAD("ld" s ".s8", H, address, 1) \
    LOAD("ld" s ".u8", R, address, 3) \
    LOAD("ld" s ".s16", R, address, 6) \
    LOAD("ld" s ".u16", L, address, 2) \
    LOAD("ld" s ".s32", L, address, 12) \
    LOAD("ld" s ".f64", L, address, 8) \
    VECTOR("ld" s ".v4.s8", address) \
    VECTOR("ld" s ".v4.u16", address) VECTOR("ld" s ".v4.u32", address)
#define SPACE(s, address) \
    ACCESS("st" s ".v2.u64", L, address, \
           "st" s ".v2.u64 [%1], {%2, %3}; ld" s ".v2.u64 {p, q}, [%1]; sub.s64 %0, p, q;") \
    LOADS(s, address) \
    ACCESS("st" s " narrow", L, address, \
           "mov.b64 {w, x}, %3; st" s ".u8 [%1+1], w; st" s ".v2.u8 [%1+2], {x, w}; " \
           "st" s ".u16 [%1+6], x; ld" s ".u64 %0, [%1];")

KERNEL spaces(u64 *out) {
    BEGIN;
    __shared__ uint4 cells[COLUMNS];
    extern __shared__ int dynamic[];
    uint4 local_cells[3];
    int list[11];
    OPERANDS(noise(i % 16, 0), noise(i % 16, 1), 0);
    SPACE(".global", __cvta_generic_to_global(global_cells + i));
    SPACE(".shared", __cvta_generic_to_shared(cells + i));
    SPACE(".local", __cvta_generic_to_local(local_cells + i % 3));
    void *any = i % 3 == 0 ? global_cells + i : i % 3 == 1 ? cells + i : local_cells + i % 2;
    SPACE("", any);
    LOADS(".const", __cvta_generic_to_constant(&settings[i % 2].colour));
    LOAD("ld.volatile.u32", R, any, 4);
    LOAD("ld.global.nc.u32", R, __cvta_generic_to_global(squares[0] + i % 4), 4);
    LOAD("ld.acquire.gpu.u32", R, global_cells + i, 4);
    SHOW(space_of(i % 4 ? any : primes));
    SHOW(primes[i % 8]);
    SHOW(settings[i % 2].tag);
    SHOW(settings[i % 2].weight);
    SHOW(settings[i % 2].parts[i % 3]);
    SHOW(squares[i % 2][i / 2 % 4]);
    SHOW(*pointers[i % 3]);
    SHOW(words[i % 2][i % 5]);
    SHOW(sparse[i]);
    for (int k = 0; k < 11; k++)
        store_any(list + (k + i) % 11, k * k);
    dynamic[i] = i * 3;
    cells[i].x = ~i;
    __syncthreads();
    SHOW(list[i * i % 11]);
    SHOW(dynamic[COLUMNS - 1 - i]);
    SHOW(cells[i ^ 37].x);
    SHOW(load_any(i % 4 == 0   ? list + 2
                  : i % 4 == 1 ? dynamic + i / 2
                  : i % 4 == 2 ? primes + 5
                               : squares[1]));
#define SPECIAL(name) PTX(name, R, R, R, R, "mov.u32 %0, %%" name ";")
    SPECIAL("laneid");
    SPECIAL("lanemask_eq");
    SPECIAL("lanemask_lt");
    SPECIAL("lanemask_le");
    SPECIAL("lanemask_gt");
    SPECIAL("lanemask_ge");
    SPECIAL("dynamic_smem_size");
    SHOW(warpSize);
}

__device__ __noinline__ Mixed blend(Mixed m, signed char k, float2 f) {
    m.tag += k, m.weight *= k, m.parts[k & 1] = k, m.colour.z = f.x - f.y;
    return m;
}
__device__ __noinline__ short narrow(u8 x, short y) {
    return x * y;
}
__device__ __noinline__ int fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
// Each level reads its caller's frame.
__device__ __noinline__ int descend(const int *above, int depth) {
    int here[3] = {above[1] + depth, above[2] * 3, above[0] ^ 5};
    return depth ? descend(here, depth - 1) + here[depth % 3] : here[0];
}
__device__ __noinline__ int twice(int x) {
    return 2 * x;
}
__device__ __noinline__ int negated(int x) {
    return -x;
}
__device__ int (*functions[3])(int) = {twice, negated, fibonacci};

struct Shape {
    __device__ virtual int area(int side) const {
        return side * side;
    }
};
struct Triangle : Shape {
    __device__ int area(int side) const override {
        return side * side / 2;
    }
};
__device__ __noinline__ int area_of(const Shape &shape, int side) {
    return shape.area(side);
}

__device__ __noinline__ int choose(int k, int x) {
    switch (k) {
    case 0: return x + 1;
    case 1: x *= 7; // falls through
    case 2: return x ^ 99;
    case 3: return twice(x);
    case 4: return x / 3;
    case 5: return x % 11;
    case 6: return __popc(x);
    case 7: return -x;
    case 9: return x << 9;
    default: return 42;
    }
}

__device__ int collatz(u32 n) {
    int steps = 0;
    for (; n != 1; steps++)
        n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}

__device__ int tangle(int n) {
    int sum = 0;
    for (int j = 0; j < n % 13; j++) {
        if ((j ^ n) % 3 == 0)
            continue;
        for (int k = j; k < 9; k++) {
            if (k * j == n % 31)
                return -sum;
            if (k + j > n % 17)
                break;
            sum += k * n;
        }
    }
    return sum;
}

__device__ __noinline__ int rotate(int *cells, int x, u32 threads) {
    cells[threadIdx.x] = x;
    __syncthreads();
    x = cells[(threadIdx.x + 45) % threads];
    __syncthreads();
    return x;
}

KERNEL control(u64 *out) {
    BEGIN;
    __shared__ int cells[COLUMNS];
    OPERANDS(i, i % 4, 0);
    Mixed m = blend(settings[i % 2], i, make_float2(i, 0.5f));
    SHOW(m.tag);
    SHOW(m.weight);
    SHOW(m.parts[i % 3]);
    SHOW(m.colour.z);
    SHOW(m.colour.w);
    SHOW(narrow(i, -300));
    SHOW(fibonacci(i % 8));
    SHOW(descend(primes + i % 3, i % 6));
    SHOW(functions[i % 3](i % 7));
    SHOW((i & 4 ? twice : negated)(i));
    Shape square;
    Triangle triangle;
    SHOW(area_of(i % 3 ? square : triangle, i));
    SHOW(choose(i % 11, i));
    SHOW(collatz(i + 1));
    SHOW(tangle(i));
    PTX("brx.idx", R, R, R, R,
        "targets: .branchtargets A, B, C, A; mov.u32 %0, %1; brx.idx %2, targets; "
        "A: add.u32 %0, %0, 1000; bra E; B: shl.b32 %0, %0, 4; C: not.b32 %0, %0; E:");
    SHOW(rotate(cells, collatz(i + 1), COLUMNS));
    SHOW(__syncthreads_count(i % 3));
    SHOW(__syncthreads_and(i != 77));
    SHOW(__syncthreads_and(i < 999));
    SHOW(__syncthreads_or(i == 77));
    SHOW(__syncthreads_or(i > 999));

    cells[i] = i * i;
    for (u32 step = 256; step; step /= 2) {
        __syncthreads();
        if (i < step && i + step < COLUMNS)
            cells[i] += cells[i + step];
    }
    __syncthreads();
    ROW("tree sum", cells[i]);
    __syncthreads();

    // The first warp hands values to the second at a barrier of their own.
    if (i < 32) {
        cells[i + 32] = tangle(i);
        asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else if (i < 64) {
        asm volatile("bar.sync 1, 64;" ::: "memory");
    }
    ROW("bar.arrive", i >= 32 ? cells[i] : 0);
    __syncthreads();

    if (i >= 200)
        return;
    ROW("barrier after returns", rotate(cells, i * 5, 200));
    ROW("count after returns", __syncthreads_count(i % 2));
}

#define SHUFFLES(f) \
    SHOW(f(~0U, x, n)) \
    SHOW(f(~0U, x, n, 16)) SHOW(f(~0U, x, n, 4)) SHOW(f(~0U, x, n, 1)) SHOW(f(~0U, x, 3, 8))
#define SHFL(mode) \
    PTX("shfl.sync." mode " d|p", R, R, R, R, \
        ".reg .pred p; shfl.sync." mode ".b32 %0|p, %1, %2, %3, -1; @p not.b32 %0, %0;")
#define REDUX(op) \
    { \
        u32 r; \
        asm volatile("redux.sync." op " %0, %1, %2;" : "=r"(r) : "r"(v), "r"(mask)); \
        ROW("redux." op, r); \
    }
#define COLLECTIVES \
    SHOW(__ballot_sync(mask, v & 1)) \
    SHOW(__any_sync(mask, i % 50 == 0)) \
    SHOW(__all_sync(mask, i % 50)) \
    SHOW(__uni_sync(mask, i < 100)) \
    SHOW(__match_any_sync(mask, v % 5)) \
    SHOW(__match_any_sync(mask, (u64)(v % 3) << 40)) \
    SHOW(__match_all_sync(mask, i / 48, &same)) \
    SHOW(same) \
    SHOW(__shfl_sync(mask, v, __ffs(mask) - 1)) \
    REDUX("add.s32") \
    REDUX("min.s32") \
    REDUX("max.s32") \
    REDUX("min.u32") REDUX("max.u32") REDUX("and.b32") REDUX("or.b32") REDUX("xor.b32")

KERNEL warps(u64 *out) {
    BEGIN;
    __shared__ u32 cells[COLUMNS];
    u32 x = i % 64, n = i < 160 ? i / 32 * 3 + 1 : noise(i, 0) % 40, v = noise(i, 1), mask = ~0U;
    int same;
    OPERANDS(x, n, (u32)noise(i / 32, 2) & 0x1f1f);
    SHUFFLES(__shfl_sync);
    SHUFFLES(__shfl_up_sync);
    SHUFFLES(__shfl_down_sync);
    SHUFFLES(__shfl_xor_sync);
    SHFL("idx");
    SHFL("up");
    SHFL("down");
    SHFL("bfly");
    SHOW(__shfl_xor_sync(~0U, x * 0.1, 5));
    OPERANDS(v, mask, 0);
    COLLECTIVES;
    // Several groups of one warp, each with its own mask.
    mask = __match_any_sync(~0U, noise(i, 3) % 3);
    OPERANDS(v, mask, 0);
    COLLECTIVES;

    mask = __ballot_sync(~0U, v & 2);
    u32 r = 0;
    if (v & 2)
        r = __ballot_sync(mask, v & 4);
    else
        r = __shfl_sync(~mask, i, 31 - __clz(~mask));
    ROW("each side of a branch", r);
    if (v & 2)
        asm volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, -1;" : "=r"(r) : "r"(i));
    else
        asm volatile("shfl.sync.bfly.b32 %0, %1, 2, 31, -1;" : "=r"(r) : "r"(i + 1000));
    ROW("one shuffle from both sides", r);
    r = 0, mask = ~0U;
    for (u32 k = 0; mask = __ballot_sync(mask, k < v % 7), k < v % 7; k++)
        r = r * 33 + __popc(mask);
    ROW("lanes leaving a loop", r);
    cells[i] = tangle(i);
    __syncwarp();
    SHOW(cells[i ^ 21]);
    if (i % 4 == 3)
        return;
    ROW("ballot after returns", __ballot_sync(~0U, true));
}

// Each thread updates a cell of its own, so that the old and new values are both determined.
#define ALONE(s, op, T, operands) \
    { \
        TYPE_##T old, *cell = (TYPE_##T *)(cells + i); \
        *cell = a; \
        asm volatile("atom" s op " %0, [%1], " operands ";" \
                     : OUT_##T(old) \
                     : "l"(address + 8 * i), IN_##T(b), IN_##T(c) \
                     : "memory"); \
        ROW("atom" s op, *cell); \
        ROW("atom" s op " returned the old value", old == (TYPE_##T)a); \
    }
// Forty threads to a cell, in any order.
#define TOGETHER(s, op, T, start, value) \
    { \
        __syncthreads(); \
        cells[i] = bits(start); \
        __syncthreads(); \
        asm volatile("red" s op " [%0], %1;" ::"l"(address + 8 * (i % 8)), IN_##T(bits(value)) \
                     : "memory"); \
        __syncthreads(); \
        ROW("red" s op, cells[i % 8]); \
    }
#define ATOMIC(s, op, T) ALONE(s, op, T, "%2")
#define ATOMIC_INTEGERS(s, n, T) \
    OPERANDS(integer<n>(i % CROSS, 0), integer<n>(i % CROSS, 1), integer<n>(i % CROSS, 2)) \
    ATOMIC(s, ".add.u" #n, T) \
    ATOMIC(s, ".min.s" #n, T) \
    ATOMIC(s, ".min.u" #n, T) \
    ATOMIC(s, ".max.s" #n, T) \
    ATOMIC(s, ".max.u" #n, T) \
    ATOMIC(s, ".and.b" #n, T) \
    ATOMIC(s, ".or.b" #n, T) \
    ATOMIC(s, ".xor.b" #n, T) ATOMIC(s, ".exch.b" #n, T) ALONE(s, ".cas.b" #n, T, "%2, %3")
#define ATOMICS(s) \
    ATOMIC_INTEGERS(s, 64, L) \
    ATOMIC_INTEGERS(s, 32, R) \
    ATOMIC(s, ".inc.u32", R) \
    ATOMIC(s, ".dec.u32", R) \
    ALONE(s, ".cas.b16", H, "%2, %3") \
    REALS(8, 23) \
    ATOMIC(s, ".add.f32", R) \
    REALS(11, 52) \
    ATOMIC(s, ".add.f64", L) \
    REALS(5, 10) \
    ATOMIC(s, ".add.noftz.f16", H) \
    ATOMIC(s, ".add.noftz.f16x2", R) \
    ATOMIC(s, ".add.noftz.bf16", H) \
    TOGETHER(s, ".add.u32", R, 5, noise(i, 0)) \
    TOGETHER(s, ".add.u64", L, 5, noise(i, 0)) \
    TOGETHER(s, ".min.s32", R, 5, noise(i, 0)) \
    TOGETHER(s, ".max.u64", L, 5, noise(i, 0)) \
    TOGETHER(s, ".xor.b32", R, 5, noise(i, 0)) \
    TOGETHER(s, ".or.b32", R, 0, 1 << i % 29) \
    TOGETHER(s, ".and.b32", R, ~0U, ~(1 << i % 29)) \
    TOGETHER(s, ".inc.u32", R, 5, 10 + i % 8) \
    TOGETHER(s, ".dec.u32", R, 5, 10 + i % 8) \
    TOGETHER(s, ".add.f32", R, 0.5f, i * 0.25f) TOGETHER(s, ".add.f64", L, 0.5, i * 0.25)

__device__ u64 counters[COLUMNS];

KERNEL atomics(u64 *out) {
    BEGIN;
    __shared__ u64 shared[COLUMNS];
    __shared__ int lock, guarded, tickets;
    u64 *cells = counters, address = __cvta_generic_to_global(cells);
    ATOMICS(".global");
    cells = shared, address = __cvta_generic_to_shared(cells);
    ATOMICS(".shared");
    __syncthreads();
    cells = i % 2 ? shared : counters, address = (u64)cells;
    INTEGERS(32);
    ATOMIC("", ".add.u32", R);
    ATOMIC(".acq_rel.sys", ".max.s32", R);

    if (i == 0)
        lock = guarded = tickets = 0;
    __syncthreads();
    shared[atomicAdd(&tickets, 1)] = 7;
    // A lane must get on while others of its warp spin.
    if (i % 16 < 2) {
        while (atomicCAS(&lock, 0, 1))
            ;
        __threadfence_block();
        *(volatile int *)&guarded += i;
        __threadfence();
        atomicExch(&lock, 0);
    }
    __syncthreads();
    ROW("every ticket is taken", shared[i]);
    ROW("sum under a lock", guarded);
}

KERNEL indices(u64 *out) {
    u32 thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x, lane;
    u32 block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    u32 i = block * blockDim.x * blockDim.y * blockDim.z + thread, row = 0;
    asm("mov.u32 %0, %%laneid;" : "=r"(lane));
    SHOW(threadIdx.x | threadIdx.y << 8 | threadIdx.z << 16);
    SHOW(blockIdx.x | blockIdx.y << 8 | blockIdx.z << 16);
    SHOW(blockDim.x | blockDim.y << 8 | blockDim.z << 16);
    SHOW(gridDim.x | gridDim.y << 8 | gridDim.z << 16);
    SHOW(lane);
    SHOW(__ballot_sync(thread < 32 ? ~0U : 0xff, threadIdx.y & 1));
}

KERNEL formats(u64 *out) {
    if (threadIdx.x)
        return;
    printf("plain, 100%%\n");
    printf("%d %i %u %x %X %o %c\n", -5, 7, -5, 0xbeef, 0xbeef, 8, 'z');
    printf("[%5d] [%-5d] [%05d] [%+d] [% d] [%.3d] [%#x] [%#o]\n", 42, 42, -42, 42, 42, 4, 255, 8);
    printf("%hd %hu %ld %lu %lld %llx\n", 70000, -1, -1L, -1L, 1LL << 62, ~0ULL);
    printf("%f %e %g %E %G %a\n", 1.5f, 12345.678, 1e-5, -0.0, 1e20, 0.75);
    printf("[%8.3f] [%-8.1f] [%+.0f] [%#.0f] [%010.2e] [%.17g] [%lf]\n", 3.14159, 2.25, 2.5, 3.0,
           1e100, 0.1, 0.1);
    printf("%f %f %f\n", f32(0x7f800000), f32(0xff800000), f64(0x7ff8000000000000));
    printf("[%s] [%8s] [%-8s] [%.2s] [%3c]\n", words[0], "right", "left", "cut", 'c');
    printf("%p %p\n", (void *)0x1234, (void *)0);
    printf("%c %f %d %lld %d\n", 'a', 1.0, 2, 3LL, 4);
    printf("[%*d]\n", 6, 42);
    printf("no newline, ");
    out[0] = printf("then one\n");
    out[1] = printf("%d %d %d\n", 1, 2, 3);
}
