// Integer arithmetic.
#include "device/cpu/scalar.h"

#include "base/checked.h"

enum { PLAIN, SUBTRACTS = 1, CARRIES = 2, ACCUMULATES = 4, NARROW = 8, GREATER = 16 };

static Wide operand(const Mode *m, const uint64_t *in, size_t index) {
    return integer_value(m->types[0], in[index]);
}

// The carry comes as the last input. After a subtraction the card keeps it as "no borrow".
static uint64_t sum(const Mode *m, uint64_t a, uint64_t b, uint64_t carry) {
    unsigned bits = type_bits(m->types[0]);
    bool subtracts = m->variant & SUBTRACTS;
    if (HAS(m, sat)) {
        Wide left = extend(a, bits, true), right = extend(b, bits, true);
        return (uint64_t)saturate(subtracts ? left - right : left + right, bits, true);
    }
    Wide total = extend(a, bits, false) + extend(subtracts ? ~b : b, bits, false) +
                 (m->variant & CARRIES ? carry & 1 : subtracts);
    return (uint64_t)(HAS(m, second) ? total >> bits : total);
}

static uint64_t add(const Mode *m, const uint64_t *in) {
    return sum(m, in[0], in[1], in[2]);
}

static uint64_t multiply(const Mode *m, const uint64_t *in) {
    unsigned bits = m->variant & NARROW ? 24 : type_bits(m->types[0]);
    bool is_signed = ptx_type_is_signed(m->types[0]);
    UnsignedWide whole =
        (UnsignedWide)extend(in[0], bits, is_signed) * (UnsignedWide)extend(in[1], bits, is_signed);
    uint64_t product = (uint64_t)(whole >> (!HAS(m, hi) ? 0 : m->variant & NARROW ? 16 : bits));
    if (!(m->variant & ACCUMULATES))
        return product;
    return HAS(m, wide) ? product + in[2] : sum(m, product, in[2], in[3]);
}

// The card gives all ones for a division by zero.
static uint64_t divide(const Mode *m, const uint64_t *in) {
    Wide a = operand(m, in, 0), b = operand(m, in, 1);
    return !b ? UINT64_MAX : (uint64_t)(m->variant ? a % b : a / b);
}

static uint64_t extreme(const Mode *m, const uint64_t *in) {
    Wide a = operand(m, in, 0), b = operand(m, in, 1);
    Wide chosen = m->variant & GREATER ? MAX(a, b) : MIN(a, b);
    return HAS(m, relu) && chosen < 0 ? 0 : (uint64_t)chosen;
}

static uint64_t negate(const Mode *m, const uint64_t *in) {
    return m->variant || operand(m, in, 0) < 0 ? 0 - in[0] : in[0];
}

static uint64_t add_distance(const Mode *m, const uint64_t *in) {
    Wide a = operand(m, in, 0), b = operand(m, in, 1);
    return in[2] + (uint64_t)(a < b ? b - a : a - b);
}

static uint64_t dot(const Mode *m, const uint64_t *in) {
    unsigned count = m->variant, bits = 32 / count, first = HAS(m, hi) ? 2 : 0;
    uint64_t total = in[2];
    for (unsigned i = 0; i < count; i++)
        total += (uint64_t)(extend(in[0] >> bits * i, bits, ptx_type_is_signed(m->types[0])) *
                            extend(in[1] >> 8 * (first + i), 8, ptx_type_is_signed(m->types[1])));
    return total;
}

const Operation integer_operations[] = {
    {"add", add, 2, 2, PLAIN},
    {"sub", add, 2, 2, SUBTRACTS},
    {"addc", add, 2, 2, CARRIES},
    {"subc", add, 2, 2, SUBTRACTS | CARRIES},
    {"mul", multiply, 2, 2, PLAIN},
    {"mad", multiply, 3, 3, ACCUMULATES},
    {"madc", multiply, 3, 3, ACCUMULATES | CARRIES},
    {"mul24", multiply, 2, 2, NARROW},
    {"mad24", multiply, 3, 3, NARROW | ACCUMULATES},
    {"div", divide, 2, 2, 0},
    {"rem", divide, 2, 2, 1},
    {"min", extreme, 2, 2, PLAIN},
    {"max", extreme, 2, 2, GREATER},
    {"abs", negate, 1, 1, 0},
    {"neg", negate, 1, 1, 1},
    {"sad", add_distance, 3, 3, 0},
    {"dp2a", dot, 3, 3, 2},
    {"dp4a", dot, 3, 3, 4},
    {0},
};
