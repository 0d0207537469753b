#include "device/cpu/lanes.h"

#include "base/checked.h"
#include "base/processor.h"
#include "device/cpu/real.h"

#include <math.h>

typedef int32_t __attribute__((may_alias)) Int;
typedef int64_t __attribute__((may_alias)) Big;
typedef float __attribute__((may_alias)) Float;
typedef double __attribute__((may_alias)) Double;

#ifdef __clang__
#define INDEPENDENT
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

// The card has one NaN for floats.
INLINE Word single(float x) {
    return x != x ? 0x7fffffff : float_bits(x);
}

INLINE float flush(float x) {
    return float_from(float_bits(x) & (fabsf(x) < 0x1p-126F ? 0x80000000 : UINT32_MAX));
}

// The card judges tininess as if the exponent had no floor, which four times the result shows.
INLINE Word unless_tiny(float x, float fourfold) {
    return fabsf(fourfold) < 0x1p-124F ? float_bits(x) & 0x80000000 : single(x);
}

INLINE Word flushed_product(float a, float b) {
    return unless_tiny(a * b, 4 * a * b);
}

INLINE Word flushed_fma(float a, float b, float c) {
    return unless_tiny(fmaf(a, b, c), fmaf(4 * a, b, 4 * c));
}

INLINE Word quick_quotient(float a, float b) {
    return fabsf(b) > 0x1p126F ? single(a * copysignf(0, b)) : unless_tiny(a / b, 4 * a / b);
}

// As expf has it. The product is exact, and `error` is what the sum lost.
INLINE Word fma_down(float a, float b, float c) {
    double product = (double)a * b, sum = product + c, part = sum - product;
    double error = (product - (sum - part)) + (c - part);
    float nearest = (float)sum;
    Word bits = single(nearest), is_above = (nearest > sum) | ((nearest == sum) & (error < 0));
    Word zero = ((float_bits(a) ^ float_bits(b)) | float_bits(c)) & 0x80000000;
    return sum == 0 ? zero : bits >> 31 ? bits + is_above : bits - is_above;
}

INLINE float half_value(Word half) {
    Word magnitude = half & 0x7fff;
    Word bits = magnitude < 0x400 ? float_bits((float)(Int)magnitude * 0x1p-24F)
                                  : (magnitude << 13) + ((magnitude < 0x7c00 ? 112U : 224U) << 23);
    return float_from(bits | (half & 0x8000) << 16);
}

// Adding a number whose last place is the half's does the rounding.
INLINE Word half_bits(double x) {
    double magnitude = fabs(x) < 0x1p16 ? fabs(x) : 0x1p16;
    double big = double_from(double_bits(MAX(magnitude, 0x1p-14)) >> 52 << 52) * 0x1p42;
    float rounded = (float)(magnitude + big - big);
    Word bits = rounded < 0x1p-14F ? float_bits(rounded + 0.5F) & 0x3ff
                                   : (float_bits(rounded) >> 13) - (112 << 10);
    return x != x ? 0x7fff : bits | (float_bits((float)x) >> 16 & 0x8000);
}

// Among doubles, the first NaN that comes in goes on.
INLINE Long twice(double x, double first, double second, double third) {
    Long nan = third != third ? double_bits(third) : DOUBLE_INVALID;
    nan = second != second ? double_bits(second) : nan;
    nan = first != first ? double_bits(first) : nan;
    return x != x ? nan | DOUBLE_QUIET : double_bits(x);
}

INLINE Word least(float a, float b) {
    float chosen = ((a < b) | (b != b)) ? a : b;
    return a == b ? float_bits(a) | float_bits(b) : single(chosen);
}

INLINE Word most(float a, float b) {
    float chosen = ((a > b) | (b != b)) ? a : b;
    return a == b ? float_bits(a) & float_bits(b) : single(chosen);
}

INLINE Int to_int(float x) {
    Int inside = (Int)(fabsf(x) < 0x1p31F ? x : 0);
    return x >= 0x1p31F ? INT32_MAX : x <= -0x1p31F ? INT32_MIN : inside;
}

INLINE Word to_word(float x) {
    float upper = x >= 0x1p31F ? 0x1p31F : 0;
    Word inside = (Word)(Int)(((x > 0) & (x < 0x1p32F)) ? x - upper : 0);
    return x >= 0x1p32F ? UINT32_MAX : inside + (x >= 0x1p31F ? 0x80000000 : 0);
}

INLINE Word pick_byte(Word a, Word b, Word choice) {
    Word byte = (choice & 4 ? b : a) >> 8 * (choice & 3) & 255;
    return choice & 8 ? (byte >> 7) * 255 : byte;
}

INLINE Word permute(Word a, Word b, Word c) {
    return pick_byte(a, b, c) | pick_byte(a, b, c >> 4) << 8 | pick_byte(a, b, c >> 8) << 16 |
           pick_byte(a, b, c >> 12) << 24;
}

INLINE Word reversed(Word a) {
    a = (a & 0x55555555) << 1 | (a >> 1 & 0x55555555);
    a = (a & 0x33333333) << 2 | (a >> 2 & 0x33333333);
    return __builtin_bswap32((a & 0x0f0f0f0f) << 4 | (a >> 4 & 0x0f0f0f0f));
}

uint32_t lanes_ex2(uint32_t bits) {
    return single(flush(exp2f(float_from(bits))));
}

#define TRUTH(condition) (0U - (Word)(condition))
#define S16(x) ((Int)(int16_t)(x))
#define U16(x) ((Word)(uint16_t)(x))
#define S24(x) ((Word)((Int)((x) << 8) >> 8))

// clang-format off
#define ORDERS(X, name, t, T, AS) \
    X(lt_##name, setp, ".lt" t, Word, T, T, Word, TRUTH(AS(a) < AS(b))) \
    X(le_##name, setp, ".le" t, Word, T, T, Word, TRUTH(AS(a) <= AS(b))) \
    X(gt_##name, setp, ".gt" t, Word, T, T, Word, TRUTH(AS(a) > AS(b))) \
    X(ge_##name, setp, ".ge" t, Word, T, T, Word, TRUTH(AS(a) >= AS(b)))
#define INTEGER_ORDERS(X, name, t, T, AS) \
    ORDERS(X, name, t, T, AS) \
    X(min_##name, min, t, T, T, T, Word, MIN((T)AS(a), (T)AS(b))) \
    X(max_##name, max, t, T, T, T, Word, MAX((T)AS(a), (T)AS(b)))
#define EQUALITY(X, n, T, AS) \
    X(eq_##n, setp, ".eq.s" #n " .eq.u" #n " .eq.b" #n, Word, T, T, Word, TRUTH(AS(a) == AS(b))) \
    X(ne_##n, setp, ".ne.s" #n " .ne.u" #n " .ne.b" #n, Word, T, T, Word, TRUTH(AS(a) != AS(b)))
#define REAL_ORDERS(X, name, t, T, AS) \
    ORDERS(X, name, t, T, AS) \
    X(eq_##name, setp, ".eq" t, Word, T, T, Word, TRUTH(AS(a) == AS(b))) \
    X(neu_##name, setp, ".neu" t, Word, T, T, Word, TRUTH(AS(a) != AS(b))) \
    X(ltu_##name, setp, ".ltu" t, Word, T, T, Word, TRUTH(!(AS(a) >= AS(b)))) \
    X(leu_##name, setp, ".leu" t, Word, T, T, Word, TRUTH(!(AS(a) > AS(b)))) \
    X(gtu_##name, setp, ".gtu" t, Word, T, T, Word, TRUTH(!(AS(a) <= AS(b)))) \
    X(geu_##name, setp, ".geu" t, Word, T, T, Word, TRUTH(!(AS(a) < AS(b))))
#define LOW(x) ((double)half_value(x))
#define HIGH(x) LOW((x) >> 16)
#define HALF_SUM(OF) (OF(a) + OF(b))
#define HALF_DIFFERENCE(OF) (OF(a) - OF(b))
#define HALF_PRODUCT(OF) (OF(a) * OF(b))
#define HALF_FMA(OF) (OF(a) * OF(b) + OF(c))
#define HALVES(X, op, RESULT) \
    X(op##_f16, op, ".f16 .rn.f16", Word, Word, Word, Word, half_bits(RESULT(LOW))) \
    X(op##_f16x2, op, ".f16x2 .rn.f16x2", Word, Word, Word, Word, half_bits(RESULT(LOW)) | half_bits(RESULT(HIGH)) << 16)
#define NARROW(m) m ".s32 " m ".u32 " m ".b32 " m ".s16 " m ".u16 " m ".b16 " m ".pred"
#define BROAD(m) m ".s64 " m ".u64 " m ".b64"
#define SIGNLESS(X, n, T, ALL) \
    X(add_##n, add, ALL(""), T, T, T, Word, a + b) \
    X(sub_##n, sub, ALL(""), T, T, T, Word, a - b) \
    X(mul_##n, mul, ALL(".lo"), T, T, T, Word, a * b) \
    X(mad_##n, mad, ALL(".lo"), T, T, T, T, a * b + c) \
    X(neg_##n, neg, ALL(""), T, T, Word, Word, 0 - a) \
    X(and_##n, and, ALL(""), T, T, T, Word, a & b) \
    X(or_##n, or, ALL(""), T, T, T, Word, a | b) \
    X(xor_##n, xor, ALL(""), T, T, T, Word, a ^ b) \
    X(not_##n, not, ALL(""), T, T, Word, Word, ~a) \
    X(selp_##n, selp, ALL("") " .f" #n, T, T, T, Word, c & 1 ? a : b)

// Each row has a name, an opcode, the ways to write its modifiers, the types of d, a, b and c, and
// the result.
#define LOOPS(X) \
    SIGNLESS(X, 32, Word, NARROW) \
    SIGNLESS(X, 64, Long, BROAD) \
    X(mov_32, mov, NARROW("") " .f32", Word, Word, Word, Word, a) \
    X(mov_64, mov, BROAD("") " .f64", Long, Long, Word, Word, a) \
    X(same_64, cvt, ".u64.s64 .s64.u64", Long, Long, Word, Word, a) \
    X(join_32, mov, ".join2.b32", Word, Word, Word, Word, U16(a) | b << 16) \
    X(join_64, mov, ".join2.b64", Long, Word, Word, Word, a | (Long)b << 32) \
    X(piece_64, shr, ".piece.b64", Word, Long, Word, Word, (Word)(a >> (b & 63))) \
    INTEGER_ORDERS(X, s16, ".s16", Int, S16) \
    INTEGER_ORDERS(X, u16, ".u16", Word, U16) \
    INTEGER_ORDERS(X, s32, ".s32", Int, ) \
    INTEGER_ORDERS(X, u32, ".u32", Word, ) \
    INTEGER_ORDERS(X, s64, ".s64", Big, ) \
    INTEGER_ORDERS(X, u64, ".u64", Long, ) \
    EQUALITY(X, 16, Word, U16) \
    EQUALITY(X, 32, Word, ) \
    EQUALITY(X, 64, Long, ) \
    X(abs_32, abs, ".s32", Word, Word, Word, Word, a >> 31 ? 0 - a : a) \
    X(wide_s32, mul, ".wide.s32", Big, Int, Int, Word, (Big)a * b) \
    X(wide_u32, mul, ".wide.u32", Long, Word, Word, Word, (Long)a * b) \
    X(mad_wide_s32, mad, ".wide.s32", Long, Int, Int, Long, (Long)((Big)a * b) + c) \
    X(mad_wide_u32, mad, ".wide.u32", Long, Word, Word, Long, (Long)a * b + c) \
    X(wide_s16, mul, ".wide.s16", Int, Word, Word, Word, S16(a) * S16(b)) \
    X(wide_u16, mul, ".wide.u16", Word, Word, Word, Word, U16(a) * U16(b)) \
    X(high_s32, mul, ".hi.s32", Int, Int, Int, Word, (Int)((Big)a * b >> 32)) \
    X(high_u32, mul, ".hi.u32", Word, Word, Word, Word, (Word)((Long)a * b >> 32)) \
    X(high_u16, mul, ".hi.u16", Word, Word, Word, Word, U16(a) * U16(b) >> 16) \
    X(mul_s24, mul24, ".lo.s32", Word, Word, Word, Word, S24(a) * S24(b)) \
    X(mul_u24, mul24, ".lo.u32", Word, Word, Word, Word, (a & 0xffffff) * (b & 0xffffff)) \
    X(div_s32, div, ".s32", Word, Int, Int, Word, b == -1 ? 0 - (Word)a : b ? (Word)(a / b) : ~0U) \
    X(rem_s32, rem, ".s32", Int, Int, Int, Word, b == -1 ? 0 : b ? a % b : -1) \
    X(div_u32, div, ".u32", Word, Word, Word, Word, b ? a / b : ~0U) \
    X(rem_u32, rem, ".u32", Word, Word, Word, Word, b ? a % b : ~0U) \
    X(shl_32, shl, ".b32 .b16", Word, Word, Word, Word, a << (b & 31) & TRUTH(b < 32)) \
    X(shr_u32, shr, ".u32 .b32", Word, Word, Word, Word, a >> (b & 31) & TRUTH(b < 32)) \
    X(shr_u16, shr, ".u16 .b16", Word, Word, Word, Word, U16(a) >> MIN(b, 31)) \
    X(shr_s32, shr, ".s32", Int, Int, Word, Word, a >> MIN(b, 31)) \
    X(shr_s16, shr, ".s16", Int, Word, Word, Word, S16(a) >> MIN(b, 31)) \
    X(shl_64, shl, ".b64", Long, Long, Word, Word, a << (Long)(b & 63) & (0 - (Long)(b < 64))) \
    X(shr_u64, shr, ".u64 .b64", Long, Long, Word, Word, a >> (Long)(b & 63) & (0 - (Long)(b < 64))) \
    X(shr_s64, shr, ".s64", Big, Big, Word, Word, a >> MIN(b, 63)) \
    X(brev, brev, ".b32", Word, Word, Word, Word, reversed(a)) \
    X(popc, popc, ".b32", Int, Word, Word, Word, __builtin_popcount(a)) \
    X(clz, clz, ".b32", Int, Word, Word, Word, a ? __builtin_clz(a) : 32) \
    X(bfind, bfind, ".shiftamt.u32", Int, Word, Word, Word, a ? __builtin_clz(a) : -1) \
    X(prmt, prmt, ".b32", Word, Word, Word, Word, permute(a, b, c)) \
    X(from_u8, cvt, ".u32.u8 .u16.u8", Word, Word, Word, Word, a & 255) \
    X(from_s8, cvt, ".s32.s8 .s16.s8", Int, Word, Word, Word, (Int)(a << 24) >> 24) \
    X(from_u16, cvt, ".u32.u16 .u16.u32", Word, Word, Word, Word, U16(a)) \
    X(from_s16, cvt, ".s32.s16 .s16.s32", Int, Word, Word, Word, S16(a)) \
    X(widen_u16, cvt, ".u64.u16", Long, Word, Word, Word, U16(a)) \
    X(widen_u32, cvt, ".u64.u32", Long, Word, Word, Word, a) \
    X(widen_s32, cvt, ".s64.s32", Big, Int, Word, Word, a) \
    X(narrow_64, cvt, ".u32.u64", Word, Long, Word, Word, (Word)a) \
    X(float_u16, cvt, ".rn.f32.u16", Float, Word, Word, Word, (float)(Int)U16(a)) \
    X(float_s16, cvt, ".rn.f32.s16", Float, Word, Word, Word, (float)S16(a)) \
    X(float_u32, cvt, ".rn.f32.u32", Float, Word, Word, Word, (float)a) \
    X(float_s32, cvt, ".rn.f32.s32", Float, Int, Word, Word, (float)a) \
    X(double_u16, cvt, ".rn.f64.u16", Double, Word, Word, Word, (Int)U16(a)) \
    X(double_u32, cvt, ".rn.f64.u32", Double, Word, Word, Word, a) \
    X(double_s32, cvt, ".rn.f64.s32", Double, Int, Word, Word, a) \
    X(double_f32, cvt, ".f64.f32", Double, Float, Word, Word, a) \
    X(float_f64, cvt, ".rn.f32.f64", Float, Double, Word, Word, (float)a) \
    X(cut_s32, cvt, ".rzi.s32.f32 .rzi.ftz.s32.f32", Int, Float, Word, Word, to_int(a)) \
    X(cut_u32, cvt, ".rzi.u32.f32 .rzi.ftz.u32.f32", Word, Float, Word, Word, to_word(a)) \
    X(near_s32, cvt, ".rni.s32.f32 .rni.ftz.s32.f32", Int, Float, Word, Word, to_int(rintf(a))) \
    X(near_u32, cvt, ".rni.u32.f32 .rni.ftz.u32.f32", Word, Float, Word, Word, to_word(rintf(a))) \
    X(near_f32, cvt, ".rni.f32.f32 .rni.ftz.f32.f32", Word, Float, Word, Word, single(rintf(a))) \
    X(cut_f32, cvt, ".rzi.f32.f32 .rzi.ftz.f32.f32", Word, Float, Word, Word, single(truncf(a))) \
    X(floor_f32, cvt, ".rmi.f32.f32", Word, Float, Word, Word, single(floorf(a))) \
    X(sat_f32, cvt, ".sat.f32.f32", Float, Float, Word, Word, a > 0 ? MIN(a, 1) : 0) \
    X(sat_ftz, cvt, ".ftz.sat.f32.f32", Float, Float, Word, Word, a >= 0x1p-126F ? MIN(a, 1) : 0) \
    X(floor_ftz, cvt, ".rmi.ftz.f32.f32", Word, Float, Word, Word, single(floorf(flush(a)))) \
    X(half_f32, cvt, ".rn.f16.f32", Word, Float, Word, Word, half_bits(a)) \
    X(halves_f32, cvt, ".rn.f16x2.f32", Word, Float, Float, Word, half_bits(a) << 16 | half_bits(b)) \
    X(float_f16, cvt, ".f32.f16", Word, Word, Word, Word, single(half_value(a))) \
    HALVES(X, add, HALF_SUM) \
    HALVES(X, sub, HALF_DIFFERENCE) \
    HALVES(X, mul, HALF_PRODUCT) \
    HALVES(X, fma, HALF_FMA) \
    REAL_ORDERS(X, f32, ".f32", Float, ) \
    REAL_ORDERS(X, ftz, ".ftz.f32", Float, flush) \
    REAL_ORDERS(X, f64, ".f64", Double, ) \
    X(add_f32, add, ".f32 .rn.f32", Word, Float, Float, Word, single(a + b)) \
    X(sub_f32, sub, ".f32 .rn.f32", Word, Float, Float, Word, single(a - b)) \
    X(mul_f32, mul, ".f32 .rn.f32", Word, Float, Float, Word, single(a * b)) \
    X(fma_f32, fma, ".rn.f32", Word, Float, Float, Float, single(fmaf(a, b, c))) \
    X(fma_rm, fma, ".rm.f32", Word, Float, Float, Float, fma_down(a, b, c)) \
    X(div_f32, div, ".rn.f32", Word, Float, Float, Word, single(a / b)) \
    X(rcp_f32, rcp, ".rn.f32", Word, Float, Word, Word, single(1 / a)) \
    X(sqrt_f32, sqrt, ".rn.f32", Word, Float, Word, Word, single(sqrtf(a))) \
    X(neg_f32, neg, ".f32", Word, Float, Word, Word, single(-a)) \
    X(abs_f32, abs, ".f32", Word, Float, Word, Word, single(fabsf(a))) \
    X(min_f32, min, ".f32", Word, Float, Float, Word, least(a, b)) \
    X(max_f32, max, ".f32", Word, Float, Float, Word, most(a, b)) \
    X(add_ftz, add, ".ftz.f32 .rn.ftz.f32", Word, Float, Float, Word, single(flush(flush(a) + flush(b)))) \
    X(sub_ftz, sub, ".ftz.f32 .rn.ftz.f32", Word, Float, Float, Word, single(flush(flush(a) - flush(b)))) \
    X(mul_ftz, mul, ".ftz.f32 .rn.ftz.f32", Word, Float, Float, Word, flushed_product(flush(a), flush(b))) \
    X(fma_ftz, fma, ".rn.ftz.f32", Word, Float, Float, Float, flushed_fma(flush(a), flush(b), flush(c))) \
    X(div_ftz, div, ".approx.ftz.f32", Word, Float, Float, Word, quick_quotient(flush(a), flush(b))) \
    X(sqrt_ftz, sqrt, ".approx.ftz.f32", Word, Float, Word, Word, single(sqrtf(flush(a)))) \
    X(neg_ftz, neg, ".ftz.f32", Word, Float, Word, Word, single(-flush(a))) \
    X(abs_ftz, abs, ".ftz.f32", Word, Float, Word, Word, single(fabsf(flush(a)))) \
    X(min_ftz, min, ".ftz.f32", Word, Float, Float, Word, least(flush(a), flush(b))) \
    X(max_ftz, max, ".ftz.f32", Word, Float, Float, Word, most(flush(a), flush(b))) \
    X(rcp_ftz, rcp, ".approx.ftz.f32", Word, Float, Word, Word, single(flush(1 / flush(a)))) \
    X(ex2_ftz, ex2, ".approx.ftz.f32", Word, Word, Word, Word, lanes_ex2(a)) \
    X(add_f64, add, ".f64 .rn.f64", Long, Double, Double, Word, twice(a + b, a, b, b)) \
    X(sub_f64, sub, ".f64 .rn.f64", Long, Double, Double, Word, twice(a - b, a, b, b)) \
    X(mul_f64, mul, ".f64 .rn.f64", Long, Double, Double, Word, twice(a * b, a, b, b)) \
    X(div_f64, div, ".rn.f64", Long, Double, Double, Word, twice(a / b, a, b, b)) \
    X(fma_f64, fma, ".rn.f64", Long, Double, Double, Double, twice(fma(a, b, c), a, c, b))
// clang-format on

#define DEFINE_LOOP(attribute, name, D, A, B, C, result) \
    attribute static void name(void *out, const void *first, const void *second, \
                               const void *third) { \
        INDEPENDENT EACH_LANE (lane) { \
            __attribute__((unused)) A a = ((const A *)first)[lane]; \
            __attribute__((unused)) B b = ((const B *)second)[lane]; \
            __attribute__((unused)) C c = ((const C *)third)[lane]; \
            ((D *)out)[lane] = result; \
        } \
    }
#define DEFINE_BOTH(name, opcode, modifiers, ...) \
    DEFINE_LOOP(, plain_##name, __VA_ARGS__) DEFINE_LOOP(FOR_AVX2, avx2_##name, __VA_ARGS__)

LOOPS(DEFINE_BOTH)

#define BITS_4(n) 1U << (n), 2U << (n), 4U << (n), 8U << (n)
static const Word lane_bits[LANES] = {BITS_4(0),  BITS_4(4),  BITS_4(8),  BITS_4(12),
                                      BITS_4(16), BITS_4(20), BITS_4(24), BITS_4(28)};

#define DEFINE_BLEND(attribute, name, T) \
    attribute static void name(void *into, const void *from, Mask mask) { \
        INDEPENDENT EACH_LANE (lane) { \
            T chosen = 0 - (T)((mask & lane_bits[lane]) != 0); \
            ((T *)into)[lane] ^= (((T *)into)[lane] ^ ((const T *)from)[lane]) & chosen; \
        } \
    }
#define DEFINE_TOOLS(attribute, name, is_avx2) \
    attribute static Mask name##_mask_of(const void *predicate) { \
        Mask mask = 0; \
        EACH_LANE (lane) \
            mask |= ((const Word *)predicate)[lane] & lane_bits[lane]; \
        return mask; \
    } \
    DEFINE_BLEND(attribute, name##_blend_words, Word) \
    DEFINE_BLEND(attribute, name##_blend_longs, Long) \
    static const LaneTools name##_tools = { \
        name##_mask_of, {name##_blend_words, name##_blend_longs}, is_avx2};

DEFINE_TOOLS(, plain, false)
DEFINE_TOOLS(FOR_AVX2, avx2, true)

const LaneTools *lanes_tools(void) {
    return processor_has_avx2() ? &avx2_tools : &plain_tools;
}

typedef struct {
    PtxOpcode opcode;
    const char *modifiers;
    LaneLoop *loops[2];
    LaneSource source;
} Row;

#define TEXT(code) #code
#define ROW(name, opcode, modifiers, D, A, B, C, result) \
    {OP_##opcode, \
     modifiers, \
     {plain_##name, avx2_##name}, \
     {#name, \
      TEXT(result), \
      {#D, #A, #B, #C}, \
      {sizeof(D) == 8, sizeof(A) == 8, sizeof(B) == 8, sizeof(C) == 8}}},

static const Row rows[] = {LOOPS(ROW)};

LaneForm lanes_find(PtxOpcode opcode, const char *modifiers) {
    LaneForm form = {0};
    for (size_t i = 0; i < COUNT_OF(rows) && !form.loop; i++) {
        if (rows[i].opcode != opcode || !string_in(modifiers, rows[i].modifiers))
            continue;
        form.loop = rows[i].loops[processor_has_avx2()];
        memcpy(form.wide, rows[i].source.wide, sizeof form.wide);
    }
    return form;
}

LaneSource lanes_source(LaneLoop *loop) {
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].loops[0] == loop || rows[i].loops[1] == loop)
            return rows[i].source;
    return (LaneSource){0};
}
