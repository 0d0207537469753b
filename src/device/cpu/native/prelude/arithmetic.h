// Instructions that take more than an expression. Each gives the bits that the interpreter does.
//
// Around each use, EXACT says whether anything can tell one NaN from another, BITS how many
// low bits the inputs may have set, A_BITS the same of the first, and ONE_B whether the second is
// the same in every lane.

#define SIGN 0x80000000U
#define LONG_SIGN 0x8000000000000000U
#define U16(x) (BITS <= 16 ? (x) : (x)&0xffff)
#define S16(x) (BITS <= 15 ? (I)(x) : (I)((x) << 16) >> 16)
#define S24(x) ((W)((I)((x) << 8) >> 8))
#define SINGLE(x) (EXACT ? single(x) : (W)(x))
#define TWICE(x, a, b, c) (EXACT ? twice(x, (D)(a), (D)(b), (D)(c)) : (L)(x))
#define magnitude(x) ((F)((W)(x) & ~SIGN))
#define magnitude_double(x) ((D)((L)(x) & ~LONG_SIGN))
#define HERE f, op, mask

INLINE W single(F x) {
    return pick(x != x, splat(0x7fffffff), x);
}

INLINE L twice(D x, D first, D second, D third) {
    if (LIKELY(!has_nan(x)))
        return (L)x;
    L nan = pick_long(third != third, third, splat_long(0xfff8000000000000U));
    nan = pick_long(first != first, first, pick_long(second != second, second, nan));
    return pick_long(x != x, nan | (Long)1 << 51, x);
}

INLINE F flush(W x) {
    return (F)(x & ~((W)(magnitude(x) < 0x1p-126F) & ~SIGN));
}

INLINE F unless_tiny(F x, F fourfold) {
    return (F)((W)x & ~((W)(magnitude(fourfold) < 0x1p-124F) & ~SIGN));
}

INLINE F flushed_product(F a, F b) {
    return unless_tiny(a * b, 4 * a * b);
}

INLINE F flushed_fma(F a, F b, F c) {
    return unless_tiny(fused(a, b, c), fused(4 * a, b, 4 * c));
}

INLINE F flushed_quotient(F a, F b) {
    return unless_tiny(a / b, 4 * a / b);
}

INLINE F unless_huge(F a, F b, F quotient) {
    return (F)pick(magnitude(b) > 0x1p126F, a * (F)((W)b & SIGN), quotient);
}

#if N == 16
FUSED(F, fma_down, "vfmadd231ps %{rd-sae%},", )
#else
INLINE HW half_fma_down(HW a, HW b, HW c) {
    D third = double_of((HF)c), product = double_of((HF)a) * double_of((HF)b);
    D sum = product + third, part = sum - product;
    D error = (product - (sum - part)) + (third - part), near = double_of(float_of(sum));
    HW bits = (HW)float_of(sum), is_above = low_words((near > sum) | ((near == sum) & (error < 0)));
    return PICK(HW, low_words(sum == 0), ((a ^ b) | c) & SIGN,
                bits + PICK(HW, (HI)bits >> 31, -is_above, is_above));
}

INLINE F fma_down(F a, F b, F c) {
    return (F)join(half_fma_down(half_0(a), half_0(b), half_0(c)),
                   half_fma_down(half_1(a), half_1(b), half_1(c)));
}
#endif

// As roundf has it. A sum that was rounded outwards, or overflowed, steps back.
INLINE F sum_towards_zero(F a, F b) {
    I a_is_larger = magnitude(a) > magnitude(b);
    F large = (F)pick(a_is_larger, a, b), small = (F)pick(a_is_larger, b, a);
    F sum = a + b, error = small - (sum - large);
    return (F)((I)sum + ((magnitude(error) > 0) & ((I)error ^ (I)sum) >> 31));
}

#if N > 4
UNARY(F, float_of_half, Shorts, "vcvtph2ps", )
UNARY(Shorts, half_of_float, F, "vcvtps2ph $0,", )
#define from_half(a) float_of_half(shorts_of(a))
#define HALF(a) from_half(a >> SHIFT)
#define HALF_AT(shift, result) \
    ({ \
        enum { SHIFT = shift }; \
        to_half(result) << SHIFT; \
    })

INLINE W to_half(F x) {
    return pick(x != x, splat(0x7fff), CONVERT(half_of_float(x), W));
}

// A float has bits enough for a half's sum or product to be rounded twice. For a fused one, its
// last bit must tell whether anything was lost.
INLINE F odd_sum(F a, F b) {
    F sum = a + b, part = sum - a, error = (a - (sum - part)) + (b - part);
    return (F)((W)sum_towards_zero(a, b) | ((W)(magnitude(error) > 0) & 1));
}
#endif

#if N == 16
// The instruction orders zeroes and passes over NaNs as the card does, if those are quiet.
BINARY(F, quiet_least, "vrangeps $4,", )
BINARY(F, quiet_most, "vrangeps $5,", )
BINARY(F, opaque_product, "vmulps", )
#define quieten(x) (QUIET ? (x) : opaque_product(x, (F){0} + 1))
#define least(a, b) quiet_least(quieten(a), quieten(b))
#define most(a, b) quiet_most(quieten(a), quieten(b))
#else
INLINE F least(F a, F b) {
    return (F)(pick(b != b, a, lesser(a, b)) | ((W)(a == b) & (W)a));
}

INLINE F most(F a, F b) {
    return (F)(pick(b != b, a, greater(a, b)) & ((W)(a != b) | (W)a));
}
#endif

INLINE D least_double(D a, D b) {
    return (D)(pick_long((a < b) | (b != b), a, b) | ((L)(a == b) & (L)a));
}

INLINE D most_double(D a, D b) {
    return (D)(pick_long((a > b) | (b != b), a, b) & ((L)(a != b) | (L)a));
}

INLINE W to_int(F x) {
    return ((W)int_of(x) ^ (W)(x >= 0x1p31F)) & (W)(x == x);
}

#if N == 16
UNARY(W, word_of, F, "vcvttps2udq", )
#define to_word(x) word_of(greater(x, (F){0}))
#else
INLINE W to_word(F x) {
    x = greater(x, (F){0});
    W is_high = (W)(x >= 0x1p31F);
    return (W)int_of(x - (F)(is_high & 0x4f000000)) | (is_high & SIGN) | (W)(x >= 0x1p32F);
}
#endif

INLINE HW double_to_int(D x) {
    return (HW)int_of_double(x) ^ low_words(x >= 0x1p31);
}

INLINE D double_of_word(HW a) {
    return double_of_int(a ^ SIGN) + 0x1p31;
}

INLINE HW double_to_word(D x) {
    return (double_to_int(cut_double(x) - 0x1p31) ^ SIGN) | (low_words(x != x) & SIGN);
}

INLINE W high_word(W a, W b, bool is_signed) {
#define PRODUCT(x, y) (is_signed ? low_signed_product(x, y) : low_product(x, y))
    L even = PRODUCT((L)a, (L)b), odd = PRODUCT((L)a >> 32, (L)b >> 32);
    return (W)(even >> 32 | (odd & 0xffffffff00000000U));
}

INLINE L high_long(L a, L b) {
    L first = low_product(a >> 32, b) + (low_product(a, b) >> 32);
    L second = low_product(a, b >> 32) + (first & 0xffffffff);
    return low_product(a >> 32, b >> 32) + (first >> 32) + (second >> 32);
}

// A double holds the quotient of two words closely enough to cut it. So does a product by the
// reciprocal, if that is made large enough for whole quotients not to fall short.
INLINE D ratio(D a, D b, bool is_one_b) {
    return is_one_b ? a * ((1 + 0x1p-40) / b[0]) : a / b;
}

INLINE HW half_quotient(HW a, HW b, bool is_signed, bool is_one_b) {
    return is_signed ? (HW)int_of_double(ratio(double_of_int(a), double_of_int(b), is_one_b))
                     : double_to_word(ratio(double_of_word(a), double_of_word(b), is_one_b));
}

INLINE W divide(W a, W b, bool is_signed, bool wants_rest, bool is_one_b, Word a_bits) {
    if (is_one_b && (Int)b[0] > 0 && !(b[0] & (b[0] - 1))) {
        W raised = is_signed && a_bits == 32 ? a + ((W)((I)a >> 31) & (b - 1)) : a;
        Word bits = __builtin_ctz(b[0]);
        return wants_rest ? a - (raised & -b) : is_signed ? (W)((I)raised >> bits) : a >> bits;
    }
    W quotient = join(half_quotient(half_0(a), half_0(b), is_signed, is_one_b),
                      half_quotient(half_1(a), half_1(b), is_signed, is_one_b));
    return (wants_rest ? a - quotient * b : quotient) | (W)(b == 0);
}

#define SIGNED_QUOTIENT(a, b) divide((W)(a), (W)(b), true, false, ONE_B, A_BITS)
#define SIGNED_REST(a, b) divide((W)(a), (W)(b), true, true, ONE_B, A_BITS)
#define QUOTIENT(a, b) divide(a, b, false, false, ONE_B, A_BITS)
#define REST(a, b) divide(a, b, false, true, ONE_B, A_BITS)

INLINE W picked_byte(W a, W b, W choice) {
    W byte = pick((choice & 4) != 0, b, a) >> 8 * (choice & 3) & 255;
    return pick((choice & 8) != 0, -(byte >> 7) & 255, byte);
}

INLINE W picked_bytes(W a, W b, W c) {
    return picked_byte(a, b, c) | picked_byte(a, b, c >> 4) << 8 | picked_byte(a, b, c >> 8) << 16 |
           picked_byte(a, b, c >> 12) << 24;
}

INLINE W ones_in(W a) {
    a -= a >> 1 & 0x55555555;
    a = (a & 0x33333333) + (a >> 2 & 0x33333333);
    return ((a + (a >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

INLINE W leading_zeroes(W a) {
    a |= a >> 1, a |= a >> 2, a |= a >> 4, a |= a >> 8;
    return ones_in(~(a | a >> 16));
}

#define low_mask(count) (~shift_left(splat(~0U), count))

INLINE W field_insert(W a, W b, W at, W length) {
    return pick(shift_left(low_mask(length), at), shift_left(a, at), b);
}

INLINE W logic_by_table(W a, W b, W c, W table) {
#define ENTRY(i) \
    ((W)((table & 1 << i) != 0) & (i & 4 ? a : ~a) & (i & 2 ? b : ~b) & (i & 1 ? c : ~c))
    return ENTRY(0) | ENTRY(1) | ENTRY(2) | ENTRY(3) | ENTRY(4) | ENTRY(5) | ENTRY(6) | ENTRY(7);
#undef ENTRY
}

INLINE W byte_products(W a, W b) {
    return (a & 255) * (b & 255) + (a >> 8 & 255) * (b >> 8 & 255) +
           (a >> 16 & 255) * (b >> 16 & 255) + (a >> 24) * (b >> 24);
}

// The interpreter takes the approximate functions from the C library. They are worked out here in
// doubles, and a lane whose rounding could then go either way, or whose input is rare, is asked of
// the interpreter.
APART __attribute__((cold)) W settle(Frame *f, Word op, W a, W result, Mask doubts) {
    EACH_ACTIVE (doubts)
        result[l] = f->apply(f, op, a[l]);
    return result;
}

// `margin` is in the doubles' last places.
INLINE W round_surely(Frame *f, Word op, Mask mask, W a, D low, D high, Word margin, I is_usual) {
    W rest = (evens(low, high) + margin - (1U << 28)) & ((1U << 29) - 1);
    W result = join(float_of(low), float_of(high));
    Mask doubts = bits_of((W)(((I)rest < (Int)(2 * margin)) | ~is_usual)) & mask;
    return UNLIKELY(doubts) ? settle(f, op, a, result, doubts) : result;
}

#define TERM(sum, x, factor) fused_double(sum, x, (D){0} + (factor))

INLINE D exp2_of(HW a) {
    D x = double_of((HF)a), shifted = x + 0x1.8p52, sum = (D){0} + 1.0 / 362880;
    D r = (x - (shifted - 0x1.8p52)) * 0.6931471805599453;
    sum = TERM(TERM(TERM(sum, r, 1.0 / 40320), r, 1.0 / 5040), r, 1.0 / 720);
    sum = TERM(TERM(TERM(sum, r, 1.0 / 120), r, 1.0 / 24), r, 1.0 / 6);
    sum = TERM(TERM(TERM(sum, r, 0.5), r, 1), r, 1);
    return (D)((L)sum + ((L)shifted << 52));
}

// The margin is that of exp2f, which errs by up to 0.502 of a float's last place.
INLINE W quick_ex2(Frame *f, Word op, Mask mask, W a) {
    W is_nothing = (W)((F)a < -160);
    return ~is_nothing & round_surely(f, op, mask, a, exp2_of(half_0(a)), exp2_of(half_1(a)),
                                      1 << 21, (magnitude(a) < 125) | (I)is_nothing);
}

INLINE D log2_of(HW a) {
    HW exponent = (HW)((HI)(a - 0x3f3504f3) >> 23);
    D m = double_of((HF)(a - (exponent << 23))), s = (m - 1) / (m + 1), q = s * s;
    D sum = TERM(TERM(TERM((D){0} + 1.0 / 15, q, 1.0 / 13), q, 1.0 / 11), q, 1.0 / 9);
    sum = TERM(TERM(TERM(TERM(sum, q, 1.0 / 7), q, 0.2), q, 1.0 / 3), q, 1);
    return fused_double(s * 2.8853900817779268, sum, double_of_int(exponent));
}

#define is_positive_normal(a) ((a)-0x800000 < 0x7f000000)

INLINE W quick_lg2(Frame *f, Word op, Mask mask, W a) {
    return pick(a == 0, splat(0xff800000),
                round_surely(f, op, mask, a, log2_of(half_0(a)), log2_of(half_1(a)), 1 << 13,
                             is_positive_normal(a) | (a == 0)));
}

INLINE W quick_rsqrt(Frame *f, Word op, Mask mask, W a) {
    return round_surely(f, op, mask, a, 1 / root_double(double_of((HF)half_0(a))),
                        1 / root_double(double_of((HF)half_1(a))), 16, is_positive_normal(a));
}

// Of x + phase * pi.
INLINE D sine_of(HW a, double phase) {
    D x = double_of((HF)a), shifted = TERM(x, (D){0} + 0.3183098861837907, phase) + 0x1.8p52;
    D turns = phase - (shifted - 0x1.8p52);
    D r = fused_double(turns, (D){0} + 1.2246467991473532e-16,
                       fused_double(turns, (D){0} + 3.141592653589793, x));
    D q = r * r, sum = TERM((D){0} + 1.0 / 355687428096000, q, -1.0 / 1307674368000);
    sum = TERM(TERM(TERM(sum, q, 1.0 / 6227020800), q, -1.0 / 39916800), q, 1.0 / 362880);
    sum = TERM(TERM(TERM(TERM(sum, q, -1.0 / 5040), q, 1.0 / 120), q, -1.0 / 6), q, 1);
    return (D)((L)(sum * r) ^ (L)shifted << 63);
}

INLINE W quick_sine(Frame *f, Word op, Mask mask, W a, double phase) {
    return round_surely(f, op, mask, a, sine_of(half_0(a), phase), sine_of(half_1(a), phase),
                        1 << 13, ((magnitude(a) < 0x1p15F) & (magnitude(a) > 0x1p-60F)) | (a == 0));
}

// The lanes that a shuffle reads; `*in_range` is its predicate. The kinds are up, down, bfly, idx.
INLINE W shuffle_source(Word kind, W own, W b, W c, W *in_range) {
    W segment = c >> 8 & 31;
    I limit = (I)pick(segment, own, c & 31);
    b &= 31;
    W from = kind == 0   ? own - b
             : kind == 1 ? own + b
             : kind == 2 ? own ^ b
                         : pick(segment, own, b);
    *in_range = (W)(kind == 0 ? (I)from >= limit : (I)from <= limit);
    return pick(*in_range, from, own);
}

INLINE W shuffled(const W *parts, W from) {
#if N == 16
    return permute(parts[0], parts[1], from);
#elif N == 8
    return pick((I)from > 15, permute(parts[2], parts[3], from), permute(parts[0], parts[1], from));
#else
    return gather(parts, from * 4);
#endif
}
