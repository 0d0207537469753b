#include "base/half.h"

#include <math.h>

float half_to_float(uint16_t half) {
    int exponent = half >> 10 & 31, fraction = half & 1023;
    float magnitude;
    if (exponent == 31)
        magnitude = fraction ? NAN : INFINITY;
    else if (exponent)
        magnitude = (float)(fraction + 1024) * (float)(1 << exponent) * 0x1p-25F;
    else
        magnitude = (float)fraction * 0x1p-24F;
    return half & 0x8000 ? -magnitude : magnitude;
}

uint16_t half_from_double(double value) {
    if (isnan(value))
        return 0x7fff;
    unsigned sign = signbit(value) ? 0x8000 : 0;
    double magnitude = fabs(value);
    if (magnitude >= 65520)
        return (uint16_t)(sign | 0x7c00);
    int exponent = magnitude < 0x1p-14 ? -14 : ilogb(magnitude);
    // A fraction that rounds up to 2048 carries into the exponent by itself.
    unsigned steps = (unsigned)nearbyint(ldexp(magnitude, 10 - exponent));
    return (uint16_t)(sign | (((unsigned)(exponent + 14) << 10) + steps));
}
