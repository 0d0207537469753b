// What the conformance kernels share. Each runs as one block and fills a table of 64-bit words: a
// row for each operation and a column for each thread. Thread 0 prints the rows' names. Rows whose
// name starts with "= " hold the operands of those that follow.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef unsigned long long u64;
typedef long long i64;

extern "C" __device__ int printf(const char *, ...);

// The first CROSS columns pair each of 16 edge values with each; the rest are random.
enum { COLUMNS = 320, CROSS = 256 };

#define KERNEL extern "C" __global__ void __launch_bounds__(COLUMNS)
#define COUNT(list) (sizeof(list) / sizeof *(list))
#define BEGIN \
    const u32 i = threadIdx.x; \
    u32 row = 0; \
    u64 a = 0, b = 0, c = 0

__device__ __noinline__ void announce(const char *name) {
    printf("%s\n", name);
}

__device__ inline u64 bits(float x) {
    return __float_as_uint(x);
}
__device__ inline u64 bits(double x) {
    return __double_as_longlong(x);
}
__device__ inline u64 bits(int x) {
    return (u32)x;
}
template <class T> __device__ inline u64 bits(T x) {
    return (u64)x;
}
__device__ inline float f32(u64 x) {
    return __uint_as_float((u32)x);
}
__device__ inline double f64(u64 x) {
    return __longlong_as_double(x);
}

#define ROW(name, ...) \
    { \
        out[row++ * COLUMNS + i] = bits(__VA_ARGS__); \
        if (i == 0) \
            announce(name); \
    }
#define SHOW(...) ROW(#__VA_ARGS__, __VA_ARGS__)
#define OPERANDS(x, y, z) \
    { \
        a = bits(x), b = bits(y), c = bits(z); \
        ROW("= a", a); \
        ROW("= b", b); \
        ROW("= c", c); \
    }

// Registers go by their width: H, R and L are 16, 32 and 64 bits.
#define TYPE_H u16
#define TYPE_R u32
#define TYPE_L u64
#define IN_H(x) "h"((u16)(x))
#define IN_R(x) "r"((u32)(x))
#define IN_L(x) "l"((u64)(x))
#define OUT_H(x) "=h"(x)
#define OUT_R(x) "=r"(x)
#define OUT_L(x) "=l"(x)

// A row from PTX text, in which %0 is the result and %1, %2 and %3 are a, b and c.
#define PTX(name, D, A, B, C, text) \
    { \
        TYPE_##D result; \
        asm volatile("{" text "}" : OUT_##D(result) : IN_##A(a), IN_##B(b), IN_##C(c)); \
        ROW(name, result); \
    }
#define CVT(op, D, A) PTX(op, D, A, A, A, op " %0, %1;")
#define MIXED2(op, D, A, B) PTX(op, D, A, B, B, op " %0, %1, %2;")
#define MIXED3(op, D, A, B, C) PTX(op, D, A, B, C, op " %0, %1, %2, %3;")
#define OP1(op, T) CVT(op, T, T)
#define OP2(op, T) MIXED2(op, T, T, T)
#define OP3(op, T) MIXED3(op, T, T, T, T)
#define SETP(op, T) PTX(op, R, T, T, T, ".reg .pred p; " op " p, %1, %2; selp.u32 %0, 1, 0, p;")

// Each of these applies M to a family of instructions.
#define ROUNDINGS(M, head, tail, ...) \
    M(head ".rn" tail, __VA_ARGS__) \
    M(head ".rz" tail, __VA_ARGS__) M(head ".rm" tail, __VA_ARGS__) M(head ".rp" tail, __VA_ARGS__)
#define TO_WHOLE(M, head, tail, ...) \
    M(head ".rni" tail, __VA_ARGS__) \
    M(head ".rzi" tail, __VA_ARGS__) \
    M(head ".rmi" tail, __VA_ARGS__) M(head ".rpi" tail, __VA_ARGS__)
#define ORDERED(M, head, tail, ...) \
    M(head ".eq" tail, __VA_ARGS__) \
    M(head ".ne" tail, __VA_ARGS__) \
    M(head ".lt" tail, __VA_ARGS__) \
    M(head ".le" tail, __VA_ARGS__) M(head ".gt" tail, __VA_ARGS__) M(head ".ge" tail, __VA_ARGS__)
#define COMPARISONS(M, head, tail, ...) \
    ORDERED(M, head, tail, __VA_ARGS__) \
    ORDERED(M, head, "u" tail, __VA_ARGS__) \
    M(head ".num" tail, __VA_ARGS__) M(head ".nan" tail, __VA_ARGS__)

__device__ inline u64 noise(u32 column, u32 seed) {
    u64 x = (column + 1 + ((u64)seed << 20)) * 0x9e3779b97f4a7c15ULL;
    x = (x ^ x >> 31) * 0xd6e8feb86659fd93ULL;
    x = (x ^ x >> 29) * 0xca5a826395121157ULL;
    return x ^ x >> 32;
}

// Which edge value operand k takes in a column.
__device__ inline u32 edge(u32 column, int k) {
    return (k == 0 ? column / 16 : k == 1 ? column : column / 16 * 3 + column * 5 + 1) % 16;
}

template <int Bits> __device__ u64 integer(u32 column, int k) {
    const u64 all = ~0ULL >> (64 - Bits), top = 1ULL << (Bits - 1), half = 1ULL << Bits / 2;
    const u64 edges[16] = {0,
                           1,
                           2,
                           7,
                           all,
                           all - 1,
                           all - 6,
                           top,
                           top - 1,
                           top + 1,
                           half,
                           half - 1,
                           half / 2,
                           top / 2,
                           0x80ff7f0180ff7f01 & all,
                           0x017f80fe017f80fe & all};
    u64 x = noise(column, k);
    if (column < CROSS)
        return edges[edge(column, k)];
    return (x & all) >> (column >> k & 1 ? noise(column, k + 3) % Bits : 0);
}

// The bits of a float with E bits of exponent and M of fraction, within 2^spread of 1 either way.
template <int E, int M> __device__ u64 random_real(u32 column, int k, int spread) {
    u64 x = noise(column, k),
        exponent = (1 << (E - 1)) - 1 - spread + noise(column, k + 9) % (2 * spread);
    return x >> 63 << (E + M) | exponent << M | (x & ((1ULL << M) - 1));
}

template <int E, int M> __device__ u64 real(u32 column, int k) {
    const u64 unit = 1ULL << M, sign = unit << E, inf = sign - unit, one = inf / 2 & inf;
    const u64 edges[16] = {0,
                           sign,
                           one,
                           sign | one,
                           inf,
                           sign | inf,
                           inf | unit / 2 | 0x15, // a quiet NaN
                           sign | inf | 0x23,     // a signalling one
                           1,
                           sign | (unit - 1),
                           unit,
                           inf - 1,
                           one + 1,
                           one - 1,
                           one - (M + 1) * unit, // half an ulp of 1
                           sign | (one + unit + unit / 2)};
    if (column < CROSS)
        return edges[edge(column, k)];
    return random_real<E, M>(column, k, column % 4 ? 3 : (1 << (E - 1)) - 1);
}

#define INTEGERS(Bits) OPERANDS(integer<Bits>(i, 0), integer<Bits>(i, 1), integer<Bits>(i, 2))
#define REALS(E, M) OPERANDS((real<E, M>(i, 0)), (real<E, M>(i, 1)), (real<E, M>(i, 2)))
