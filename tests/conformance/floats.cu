// Floating-point arithmetic at each width, conversions, and what is only approximate.
#include "table.cuh"

#define ROUNDED(t, T) \
    ROUNDINGS(OP2, "add", t, T) \
    ROUNDINGS(OP2, "sub", t, T) \
    ROUNDINGS(OP2, "mul", t, T) \
    ROUNDINGS(OP3, "fma", t, T) \
    ROUNDINGS(OP2, "div", t, T) \
    ROUNDINGS(OP1, "sqrt", t, T) \
    ROUNDINGS(OP1, "rcp", t, T) \
    OP3("mad.rn" t, T) \
    OP2("min" t, T) OP2("max" t, T) OP1("abs" t, T) OP1("neg" t, T) COMPARISONS(SETP, "setp", t, T)
#define TESTP(op, T) PTX(op, R, T, T, T, ".reg .pred p; " op " p, %1; selp.u32 %0, 1, 0, p;")
#define CLASSES(t, T) \
    TESTP("testp.finite" t, T) \
    TESTP("testp.infinite" t, T) \
    TESTP("testp.number" t, T) \
    TESTP("testp.notanumber" t, T) \
    TESTP("testp.normal" t, T) \
    TESTP("testp.subnormal" t, T) \
    OP2("copysign" t, T) \
    PTX("selp" t, T, T, T, T, ".reg .pred p; setp.gt" t " p, %3, %1; selp" t " %0, %1, %2, p;")

KERNEL singles(u64 *out) {
    BEGIN;
    REALS(8, 23);
    ROUNDED(".f32", R);
    ROUNDED(".ftz.f32", R);
    CLASSES(".f32", R);
    ROUNDINGS(OP2, "add", ".sat.f32", R);
    ROUNDINGS(OP2, "mul", ".sat.f32", R);
    ROUNDINGS(OP3, "fma", ".sat.f32", R);
    OP2("sub.rn.ftz.sat.f32", R);
    OP2("min.NaN.f32", R);
    OP2("max.NaN.f32", R);
    OP2("min.xorsign.abs.f32", R);
    OP2("max.NaN.xorsign.abs.f32", R);
    COMPARISONS(OP2, "set", ".u32.f32", R);
    // Its result is used as a float: taken as an integer, ptxas 13.0 makes it 1.
    PTX("set.lt.f32.f32", R, R, R, R,
        ".reg .f32 t; set.lt.f32.f32 t, %1, %2; add.rn.f32 %0, t, %3;");
    OP2("set.eq.ftz.s32.f32", R);
    OP3("slct.b32.f32", R);
    OP3("slct.ftz.b32.f32", R);
}

KERNEL doubles(u64 *out) {
    BEGIN;
    REALS(11, 52);
    ROUNDED(".f64", L);
    CLASSES(".f64", L);
    COMPARISONS(MIXED2, "set", ".u32.f64", R, L, L);
}

#define PACKED(t, T) \
    OP2("add.rn" t, T) \
    OP2("sub.rn" t, T) \
    OP2("mul.rn" t, T) \
    OP3("fma.rn" t, T) \
    OP3("fma.rn.relu" t, T) \
    OP1("neg" t, T) \
    OP1("abs" t, T) \
    OP2("min" t, T) \
    OP2("max" t, T) OP2("min.NaN" t, T) OP2("max.NaN" t, T) OP2("max.xorsign.abs" t, T)
#define FLUSHED(t, T) \
    OP2("add.rn.ftz" t, T) \
    OP2("add.rn.sat" t, T) \
    OP2("mul.rn.ftz" t, T) \
    OP2("mul.rn.sat" t, T) \
    OP3("fma.rn.ftz" t, T) \
    OP3("fma.rn.sat" t, T) OP2("min.ftz" t, T) OP1("neg.ftz" t, T) OP1("abs.ftz" t, T)
#define SETP_PAIR(op) \
    PTX(op, R, R, R, R, \
        ".reg .pred p, q; .reg .b32 t; " op " p|q, %1, %2; selp.u32 t, 2, 0, q; " \
        "selp.u32 %0, 1, 0, p; or.b32 %0, %0, t;")
#define PAIR(E, M, k) (real<E, M>(i, k) | real<E, M>(i, (k + 1) % 3) << 16)
#define HALVES(t, E, M, MORE) \
    REALS(E, M) \
    PACKED(t, H) \
    MORE(t, H) \
    COMPARISONS(SETP, "setp", t, H) \
    MIXED2("set.lt" t ".f32", H, R, R) \
    MIXED2("set.geu.u32" t, R, H, H) \
    OPERANDS(PAIR(E, M, 0), PAIR(E, M, 1), PAIR(E, M, 2)) \
    PACKED(t "x2", R) \
    MORE(t "x2", R) \
    COMPARISONS(OP2, "set", t "x2" t "x2", R) \
    OP2("set.le.u32" t "x2", R) SETP_PAIR("setp.lt" t "x2") SETP_PAIR("setp.neu" t "x2")
#define NOTHING(t, T)

KERNEL halves(u64 *out) {
    BEGIN;
    HALVES(".f16", 5, 10, FLUSHED);
    HALVES(".bf16", 8, 7, NOTHING);
}

// Ties, and the limits of each integer and float type.
__constant__ double limits[32] = {0.5,
                                  1.5,
                                  2.5,
                                  0.25,
                                  0.75,
                                  127,
                                  127.5,
                                  128,
                                  128.5,
                                  255.5,
                                  256,
                                  32767.5,
                                  32768.5,
                                  65504,
                                  65520,
                                  65535.5,
                                  0x1p31 - 128,
                                  0x1p31 - 0.5,
                                  0x1p31,
                                  0x1p32 - 0.5,
                                  0x1p63,
                                  0x1p64,
                                  0x1p-24,
                                  0x1p-25,
                                  0x1.8p-24,
                                  0x1.002p0,
                                  0x1.006p0,
                                  0x1.01p0,
                                  0x1.000001p0,
                                  0x1p-150,
                                  0x1.fffffep-127,
                                  0x1.ffffffp127};

// Columns repeat where one operand needs fewer, which keeps the recordings small.
template <int E, int M> __device__ u64 convertible(u32 column) {
    u32 k = column % 128;
    if (k < 16)
        return real<E, M>(k, 1);
    if (k >= 80)
        return random_real<E, M>(k, 0, E == 5 ? 15 : k % 2 ? 10 : 66);
    double x = k % 2 ? -limits[k / 2 - 8] : limits[k / 2 - 8];
    u16 half;
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(half) : "d"(x));
    return E == 11 ? bits(x) : E == 5 ? half : bits((float)x) >> (23 - M);
}

template <int Bits> __device__ u64 whole(u32 column) {
    const u64 ties[16] = {127,
                          128,
                          255,
                          257,
                          2049,
                          2051,
                          65519,
                          65520,
                          0x1000001,
                          0x1000003,
                          0x7fffffc0,
                          0xffffff80,
                          0x20000000000001,
                          0x20000000000003,
                          0x10000010000001,
                          0x8000008000000001};
    u32 k = column % 80;
    u64 tie = k < 32 ? ties[k % 16] : -ties[k % 16];
    return k < 16   ? integer<Bits>(k, 1)
           : k < 48 ? tie & ~0ULL >> (64 - Bits)
                    : integer<Bits>(CROSS + k, 0);
}

#define TO_INTEGERS(M, head, t, T) \
    M(CVT, head, ".s8" t, H, T) M(CVT, head, ".u8" t, H, T) TO_WIDER(M, head, t, T)
#define TO_WIDER(M, head, t, T) \
    M(CVT, head, ".s16" t, H, T) \
    M(CVT, head, ".u16" t, H, T) \
    M(CVT, head, ".s32" t, R, T) \
    M(CVT, head, ".u32" t, R, T) M(CVT, head, ".s64" t, L, T) M(CVT, head, ".u64" t, L, T)
#define ONLY(M, head, tail, ...) M(head tail, __VA_ARGS__)
#define FROM_INTEGER(t, T) \
    TO_INTEGERS(ONLY, "cvt", t, T) \
    ROUNDINGS(CVT, "cvt", ".f16" t, H, T) \
    ROUNDINGS(CVT, "cvt", ".f32" t, R, T) ROUNDINGS(CVT, "cvt", ".f64" t, L, T)
#define FROM_WIDTH(n, T) \
    OPERANDS(whole<n>(i), 0, 0) \
    FROM_INTEGER(".s" #n, T) \
    FROM_INTEGER(".u" #n, T) \
    CVT("cvt.sat.s8.s" #n, H, T) \
    CVT("cvt.sat.u8.s" #n, H, T) \
    CVT("cvt.sat.s8.u" #n, H, T) \
    CVT("cvt.sat.u8.u" #n, H, T) \
    CVT("cvt.sat.u16.s" #n, H, T) \
    CVT("cvt.sat.s16.u" #n, H, T) \
    CVT("cvt.sat.u32.s" #n, R, T) \
    CVT("cvt.sat.u64.s" #n, L, T) \
    ROUNDINGS(CVT, "cvt", ".bf16.s" #n, H, T) CVT("cvt.rn.bf16.u" #n, H, T)
#define FROM_REAL(t, E, M, T, TO) \
    OPERANDS((convertible<E, M>(i)), (convertible<E, M>(i + 7)), 0) \
    TO(TO_WHOLE, "cvt", t, T) TO_WHOLE(CVT, "cvt", t t, T, T)

KERNEL conversions(u64 *out) {
    BEGIN;
    FROM_WIDTH(16, H);
    FROM_INTEGER(".s8", H);
    FROM_INTEGER(".u8", H);
    FROM_WIDTH(64, L);
    CVT("cvt.sat.s32.s64", R, L);
    CVT("cvt.sat.s32.u64", R, L);
    CVT("cvt.sat.u32.u64", R, L);
    CVT("cvt.sat.s64.u64", L, L);
    FROM_WIDTH(32, R);
    CVT("cvt.sat.s16.s32", H, R);
    CVT("cvt.sat.s32.u32", R, R);
    CVT("cvt.rn.sat.f32.s32", R, R);
    PTX("cvt.s8.s32 in a wider register", R, R, R, R, "cvt.s8.s32 %0, %1;");
    PTX("cvt.s32.s16 from a wider register", R, R, R, R, "cvt.s32.s16 %0, %1;");
    OPERANDS(whole<32>(i), whole<32>(i + 7), 0x12345678);
    OP2("cvt.pack.sat.u16.s32", R);
    OP2("cvt.pack.sat.s16.s32", R);
    OP3("cvt.pack.sat.u8.s32.b32", R);
    OP3("cvt.pack.sat.s8.s32.b32", R);
    OP3("cvt.pack.sat.u4.s32.b32", R);
    OP3("cvt.pack.sat.s2.s32.b32", R);

    FROM_REAL(".f16", 5, 10, H, TO_INTEGERS);
    CVT("cvt.f32.f16", R, H);
    CVT("cvt.f64.f16", L, H);
    CVT("cvt.sat.f32.f16", R, H);
    CVT("cvt.rn.bf16.f16", H, H);
    FROM_REAL(".bf16", 8, 7, H, TO_WIDER);
    CVT("cvt.f32.bf16", R, H);
    CVT("cvt.f64.bf16", L, H);
    CVT("cvt.rn.f16.bf16", H, H);
    FROM_REAL(".f64", 11, 52, L, TO_INTEGERS);
    ROUNDINGS(CVT, "cvt", ".f32.f64", R, L);
    ROUNDINGS(CVT, "cvt", ".ftz.f32.f64", R, L);
    ROUNDINGS(CVT, "cvt", ".f16.f64", H, L);
    ROUNDINGS(CVT, "cvt", ".bf16.f64", H, L);
    CVT("cvt.rn.sat.f32.f64", R, L);
    OP1("cvt.sat.f64.f64", L);
    FROM_REAL(".f32", 8, 23, R, TO_INTEGERS);
    TO_WHOLE(OP1, "cvt", ".ftz.s32.f32", R);
    TO_WHOLE(OP1, "cvt", ".ftz.f32.f32", R);
    ROUNDINGS(CVT, "cvt", ".f16.f32", H, R);
    ROUNDINGS(CVT, "cvt", ".bf16.f32", H, R);
    CVT("cvt.f64.f32", L, R);
    CVT("cvt.ftz.f64.f32", L, R);
    OP1("cvt.f32.f32", R);
    OP1("cvt.ftz.f32.f32", R);
    OP1("cvt.sat.f32.f32", R);
    OP1("cvt.rni.sat.f32.f32", R);
    OP1("cvt.rni.sat.u8.f32", R);
    OP1("cvt.rzi.s8.f32", R);
    CVT("cvt.rn.sat.f16.f32", H, R);
    CVT("cvt.rp.ftz.f16.f32", H, R);
    CVT("cvt.rn.relu.f16.f32", H, R);
    CVT("cvt.rz.relu.bf16.f32", H, R);
    OP2("cvt.rn.f16x2.f32", R);
    OP2("cvt.rz.relu.f16x2.f32", R);
    OP2("cvt.rn.bf16x2.f32", R);
    OP2("cvt.rn.relu.bf16x2.f32", R);
    OP1("cvt.rna.tf32.f32", R);
}

// 16 edge values, then random ones near 1, then some from the whole range.
template <int E, int M> __device__ u64 argument(u32 column, int k, u32 period) {
    u32 n = column % period;
    if (n < 16)
        return real<E, M>(k ? (n * 7 + k) % 16 : n, 1);
    return random_real<E, M>(n, k, n < period * 3 / 4 ? 4 : (1 << (E - 1)) - 1);
}

#define ARGUMENTS(E, M, period) \
    OPERANDS((argument<E, M>(i, 0, period)), (argument<E, M>(i, 1, period)), 0)
#define FLUSHING(M, op) M(op ".f32", R) M(op ".ftz.f32", R)
// Positive operands, since cancellation would leave no bound in ulps.
#define FUSABLE(t, E, M, T) \
    OPERANDS((random_real<E, M>(i % 32, 0, 3) << (64 - E - M) >> (64 - E - M)), \
             (random_real<E, M>(i % 32, 1, 3) << (64 - E - M) >> (64 - E - M)), \
             (random_real<E, M>(i % 32, 2, 3) << (64 - E - M) >> (64 - E - M))) \
    PTX("mul+add" t, T, T, T, T, ".reg " t " p; mul" t " p, %1, %2; add" t " %0, p, %3;") \
    PTX("mul.rn+add.rn" t, T, T, T, T, \
        ".reg " t " p; mul.rn" t " p, %1, %2; add.rn" t " %0, p, %3;")

KERNEL approximate(u64 *out) {
    BEGIN;
    ARGUMENTS(8, 23, 160);
    FLUSHING(OP1, "rcp.approx");
    FLUSHING(OP1, "rsqrt.approx");
    FLUSHING(OP1, "sqrt.approx");
    FLUSHING(OP1, "lg2.approx");
    FLUSHING(OP1, "ex2.approx");
    OP1("tanh.approx.f32", R);
    REALS(8, 23);
    FLUSHING(OP2, "div.approx");
    FLUSHING(OP2, "div.full");
    // Sines are specified only near zero.
    a = argument<8, 23>(i, 0, 160);
    OPERANDS(fabsf(f32(a)) > 16 && !isinf(f32(a)) ? bits(i % 160 * 0.125f) : a, 0, 0);
    FLUSHING(OP1, "sin.approx");
    FLUSHING(OP1, "cos.approx");
    ARGUMENTS(11, 52, 80);
    OP1("rcp.approx.ftz.f64", L);
    OP1("rsqrt.approx.ftz.f64", L);
    OP1("rsqrt.approx.f64", L);
    ARGUMENTS(5, 10, 80);
    OP1("ex2.approx.f16", H);
    OP1("tanh.approx.f16", H);
    ARGUMENTS(8, 7, 80);
    OP1("ex2.approx.ftz.bf16", H);
    OP1("tanh.approx.bf16", H);
    FUSABLE(".f32", 8, 23, R);
    FUSABLE(".f64", 11, 52, L);
    FUSABLE(".f16", 5, 10, H);
}

#define CALL(kind, f, s, ...) ROW(kind #f #s, f##s(__VA_ARGS__))
#define LIBRARY(kind, s) \
    CALL(kind, sin, s, x) \
    CALL(kind, cos, s, x) \
    CALL(kind, tan, s, x) \
    CALL(kind, sinpi, s, x) \
    CALL(kind, asin, s, x) \
    CALL(kind, acos, s, x) \
    CALL(kind, atan, s, x) \
    CALL(kind, atan2, s, x, y) \
    CALL(kind, sinh, s, x) \
    CALL(kind, cosh, s, x) \
    CALL(kind, tanh, s, x) \
    CALL(kind, asinh, s, x) \
    CALL(kind, exp, s, x) \
    CALL(kind, exp2, s, x) \
    CALL(kind, exp10, s, x) \
    CALL(kind, expm1, s, x) \
    CALL(kind, log, s, x) \
    CALL(kind, log2, s, x) \
    CALL(kind, log10, s, x) \
    CALL(kind, log1p, s, x) \
    CALL(kind, pow, s, x, y) \
    CALL(kind, cbrt, s, x) \
    CALL(kind, rsqrt, s, x) \
    CALL(kind, hypot, s, x, y) \
    CALL(kind, erf, s, x) \
    CALL(kind, erfc, s, x) \
    CALL(kind, erfinv, s, x) \
    CALL(kind, tgamma, s, x) \
    CALL(kind, lgamma, s, fabs##s(x)) \
    CALL(kind "exact ", sqrt, s, x) \
    CALL(kind "exact ", fmod, s, x, y) \
    CALL(kind "exact ", remainder, s, x, y) \
    CALL(kind "exact ", round, s, x) \
    CALL(kind "exact ", ldexp, s, x, (int)(i % 80) * 4 - 160) \
    CALL(kind "exact ", nextafter, s, x, y) \
    CALL(kind "exact ", fdim, s, x, y) CALL(kind "exact ", logb, s, x) CALL("", ilogb, s, x)

KERNEL library(u64 *out) {
    BEGIN;
    {
        ARGUMENTS(8, 23, 80);
        float x = f32(a), y = f32(b);
        LIBRARY("float ", f);
    }
    ARGUMENTS(11, 52, 80);
    double x = f64(a), y = f64(b);
    LIBRARY("double ", );
}
