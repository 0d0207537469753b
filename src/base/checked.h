// Size arithmetic that cannot wrap. It saturates at SIZE_MAX, which no allocation or limit admits.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static inline size_t size_add(size_t a, size_t b) {
    size_t sum;
    return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

static inline size_t size_mul(size_t a, size_t b) {
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static inline size_t size_div_up(size_t a, size_t b) {
    return a / b + (a % b != 0);
}

static inline size_t size_round_up(size_t a, size_t multiple) {
    return size_mul(size_div_up(a, multiple), multiple);
}

static inline uint64_t gcd_u64(uint64_t a, uint64_t b) {
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}
