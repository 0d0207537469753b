// Atomics on words. Each takes the lanes' operands and leaves their old values in the same place.
// It is false, with nothing done, unless the lanes are inside the site. Only one host thread sees
// private memory, which is a block's shared memory or a tally.

INLINE Word float_sum(Word a, Word b, bool flushes) {
    F sum = flushes ? flush((W)(flush(splat(a)) + flush(splat(b)))) : (F)splat(a) + (F)splat(b);
    return single(sum)[0];
}

#define ATOMIC(name, is_sum, updated) \
    INLINE Word name##_lane(uint8_t *place, Word b, bool is_private) { \
        Word *at = (Word *)place, a; \
        if (is_private) \
            a = *at, *at = (updated); \
        else if (is_sum) \
            a = __atomic_fetch_add(at, b, __ATOMIC_SEQ_CST); \
        else \
            do \
                a = __atomic_load_n(at, __ATOMIC_SEQ_CST); \
            while ((updated) != a && !__sync_bool_compare_and_swap(at, a, updated)); \
        return a; \
    } \
    INLINE bool name(Frame *f, const Site *s, Access access, Long base, W *operands, \
                     bool is_one_operand, Mask mask, bool is_private, bool returns) { \
        uint8_t *bytes = s->bytes; \
        Word first = operands[0][0], *each = (Word *)operands; \
        W offsets[PARTS]; \
        if (UNLIKELY(!locate(f, s, access, base, 4, mask, offsets))) \
            return false; \
        FOR_LANES(mask, { \
            Word old = name##_lane(bytes + ((Word *)offsets)[l], is_one_operand ? first : each[l], \
                                   is_private); \
            if (returns) \
                each[l] = old; \
        }) \
        return true; \
    } \
    INLINE Word name##_in_order(Word a, const Word *operands, Word *olds, Mask mask, \
                                bool is_private) { \
        EACH_ACTIVE (mask) { \
            Word b = operands[l]; \
            olds[l] = a, a = (updated); \
        } \
        return a; \
    }

// Lanes that share an address reach memory once.
#define INTEGER_ATOMIC(name, is_sum, updated, combined, neutral) \
    ATOMIC(name, is_sum, updated) \
    INLINE W name##_parts(const W *operands, Mask mask) { \
        W a = blend(splat(neutral), operands[0], mask), b; \
        _Pragma("GCC unroll 8") for (unsigned p = 1; p < PARTS; p++) b = \
            blend(splat(neutral), operands[p], mask >> p * N), \
                                                                     a = (W)(combined); \
        return a; \
    } \
    INLINE bool name##_spread(const Site *tally, Word warp, const W *operands, Mask mask) { \
        if (UNLIKELY(!tally->bytes)) \
            return false; \
        W *at = (W *)tally->bytes + warp % (TALLY_SPREAD / N), a = *at, \
          b = name##_parts(operands, mask); \
        return *at = (W)(combined), true; \
    } \
    INLINE bool name##_together(const Site *s, Long address, W *operands, Mask mask, \
                                bool is_private, bool returns) { \
        Long offset = address - s->start; \
        if (UNLIKELY(offset >= s->room || offset % 4)) \
            return false; \
        W a = name##_parts(operands, mask), b; \
        _Pragma("GCC unroll 4") for (unsigned apart = N / 2; apart; apart /= 2) b = \
            permute(a, a, IOTA ^ apart), \
                                                                                a = (W)(combined); \
        Word old = name##_lane(s->bytes + offset, a[0], is_private); \
        if (returns) \
            name##_in_order(old, (Word *)operands, (Word *)operands, mask, is_private); \
        return true; \
    }

INTEGER_ATOMIC(atomic_add, true, a + b, a + b, 0)
INTEGER_ATOMIC(atomic_min, false, a < b ? a : b, min_word(a, b), ~0U)
INTEGER_ATOMIC(atomic_max, false, a > b ? a : b, max_word(a, b), 0)
INTEGER_ATOMIC(atomic_min_signed, false, (Int)a < (Int)b ? a : b, min_int((I)a, (I)b), ~SIGN)
INTEGER_ATOMIC(atomic_max_signed, false, (Int)a > (Int)b ? a : b, max_int((I)a, (I)b), SIGN)
INTEGER_ATOMIC(atomic_and, false, (a & b), (a & b), ~0U)
INTEGER_ATOMIC(atomic_or, false, a | b, a | b, 0)
INTEGER_ATOMIC(atomic_xor, false, a ^ b, a ^ b, 0)
ATOMIC(atomic_add_float, false, float_sum(a, b, !is_private))

// Floats must be added in the lanes' order.
INLINE bool atomic_add_float_together(const Site *s, Long address, W *operands, Mask mask,
                                      bool is_private, bool returns) {
    Long offset = address - s->start;
    if (UNLIKELY(offset >= s->room || offset % 4))
        return false;
    Word *at = (Word *)(s->bytes + offset), old, sum;
    W olds[PARTS] = {0};
    do {
        old = __atomic_load_n(at, __ATOMIC_SEQ_CST);
        sum = atomic_add_float_in_order(old, (Word *)operands, (Word *)olds, mask, is_private);
    } while (!__sync_bool_compare_and_swap(at, old, sum));
    if (returns)
        __builtin_memcpy(operands, olds, sizeof olds);
    return true;
}
