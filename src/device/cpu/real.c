#include "device/cpu/real.h"

#include "base/checked.h"
#include "base/half.h"

#include <math.h>

static int fraction_bits(PtxType type) {
    return type == PTX_F64 ? 52 : type == PTX_F32 ? 23 : type == PTX_F16 ? 10 : 7;
}

static int least_exponent(PtxType type) {
    return type == PTX_F64 ? -1022 : type == PTX_F16 ? -14 : -126;
}

static uint64_t infinity_of(PtxType type) {
    return real_sign(type) - ((uint64_t)1 << fraction_bits(type));
}

double real_least_normal(PtxType type) {
    return type == PTX_F64 ? 0x1p-1022 : type == PTX_F16 ? 0x1p-14 : 0x1p-126;
}

double real_value(PtxType type, uint64_t bits, bool flush) {
    double value = type == PTX_F64   ? double_from(bits)
                   : type == PTX_F16 ? half_to_float((uint16_t)bits)
                                     : float_from((uint32_t)(type == PTX_F32 ? bits : bits << 16));
    return flush && fabs(value) < real_least_normal(type) ? copysign(0, value) : value;
}

static bool rounds_outwards(Rounding rounding, bool negative) {
    return rounding == (negative ? ROUND_DOWN : ROUND_UP);
}

uint64_t real_round(PtxType type, bool negative, uint64_t magnitude, int exponent,
                    Rounding rounding) {
    uint64_t sign = negative ? real_sign(type) : 0, infinity = infinity_of(type);
    if (!magnitude)
        return sign;
    int fraction = fraction_bits(type), least = least_exponent(type);
    int top = MAX(exponent + 63 - __builtin_clzll(magnitude), least);
    int dropped = MIN(top - fraction - exponent, 66);
    // The upper word holds the steps that are kept, and the lower one the rest.
    UnsignedWide scaled = dropped > 64 ? 1 : (UnsignedWide)magnitude << (64 - dropped);
    uint64_t steps = (uint64_t)(scaled >> 64), rest = (uint64_t)scaled, half = (uint64_t)1 << 63;
    bool nearest = rounding == ROUND_NEAREST || rounding == ROUND_AWAY;
    steps += nearest ? rest > half || (rest == half && (steps & 1 || rounding == ROUND_AWAY))
                     : rest && rounds_outwards(rounding, negative);
    // The leading bit adds itself to the exponent, as does a fraction that rounds up.
    uint64_t bits = top > 1 - least ? infinity : ((uint64_t)(top - least) << fraction) + steps;
    if (bits >= infinity)
        bits = nearest || rounds_outwards(rounding, negative) ? infinity : infinity - 1;
    return sign | bits;
}

uint64_t real_bits(PtxType type, double value, Rounding rounding) {
    uint64_t bits = double_bits(value), sign = signbit(value) ? real_sign(type) : 0;
    if (type == PTX_F64)
        return bits;
    if (isnan(value))
        return real_sign(type) - 1;
    if (isinf(value))
        return sign | infinity_of(type);
    if (type == PTX_F32 && rounding == ROUND_NEAREST)
        return float_bits((float)value);
    int exponent = (int)(bits >> 52 & 0x7ff);
    uint64_t magnitude = (bits & low_bits(52)) | (uint64_t)(exponent != 0) << 52;
    return real_round(type, sign, magnitude, MAX(exponent, 1) - 1075, rounding);
}

uint64_t real_result(const Mode *mode, double value, bool flush) {
    PtxType type = mode->types[0];
    if (HAS(mode, sat))
        value = value > 0 ? MIN(value, 1) : 0;
    if (HAS(mode, relu) && value <= 0)
        value = 0;
    // The card judges tininess after rounding as if the exponent had no floor.
    if (flush && fabs(value) < real_least_normal(type)) {
        double scaled = real_value(type, real_bits(type, 4 * value, mode->rounding), false);
        value = fabs(scaled) < 4 * real_least_normal(type) ? copysign(0, value) : value;
    }
    uint64_t bits = real_bits(type, value, mode->rounding);
    return bits - (HAS(mode, satfinite) && (bits & ~real_sign(type)) == infinity_of(type));
}
