// The four floating-point formats, as bits.
#pragma once

#include "device/cpu/scalar.h"

#include <string.h>

#define DOUBLE_QUIET ((uint64_t)1 << 51)
// What an invalid operation on doubles gives.
#define DOUBLE_INVALID 0xfff8000000000000U

// Exact. With `flush`, a subnormal is a zero of its sign.
double real_value(PtxType type, uint64_t bits, bool flush);
// Any NaN becomes the card's usual one, but for a double, which keeps its bits.
uint64_t real_bits(PtxType type, double value, Rounding rounding);
// Rounds magnitude * 2^exponent.
uint64_t real_round(PtxType type, bool negative, uint64_t magnitude, int exponent,
                    Rounding rounding);
// Rounds a result to types[0], applying .ftz, .sat, .satfinite and .relu.
uint64_t real_result(const Mode *mode, double value, bool flush);
double real_least_normal(PtxType type);

static inline uint64_t real_sign(PtxType type) {
    return (uint64_t)1 << (type_bits(type) - 1);
}

static inline uint32_t float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float float_from(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t double_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double double_from(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
