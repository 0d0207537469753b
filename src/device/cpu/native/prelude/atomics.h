// Atomics on Words and Longs. Each takes the lanes' operands and leaves their old values in the
// same place. It is false, with nothing done, unless the lanes are inside the site. Only one host
// thread sees private memory, which is a block's shared memory or a tally.

// The vector of each type, and how many a warp has.
typedef W WordVector;
typedef L LongVector;
#define VECTORS(T) (PARTS * sizeof(T) / sizeof(Word))
#define Word_blend blend
#define Long_blend blend_long

#define IN_ORDER(name, T, updated) \
    INLINE T name##_in_order(T a, const T *operands, T *olds, Mask mask, bool is_private) { \
        EACH_ACTIVE (mask) { \
            T b = operands[l]; \
            olds[l] = a, a = (updated); \
        } \
        return a; \
    }

// `together` is for lanes that share an address, which reach memory once, and `spread` for the
// tally of one word.
#define INTEGER_ATOMIC(name, T, is_sum, updated, combined, neutral) \
    IN_ORDER(name, T, updated) \
    INLINE T name##_lane(uint8_t *place, T b, bool is_private) { \
        T *at = (T *)place, a; \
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
    INLINE bool name(Frame *f, const Site *s, Access access, Long base, T##Vector *operands, \
                     bool is_one_operand, Mask mask, bool is_private, bool returns) { \
        uint8_t *bytes = s->bytes; \
        T first = operands[0][0], *each = (T *)operands; \
        W offsets[PARTS]; \
        if (UNLIKELY(!locate(f, s, access, base, sizeof(T), mask, offsets))) \
            return false; \
        FOR_LANES(mask, { \
            T old = name##_lane(bytes + ((Word *)offsets)[l], is_one_operand ? first : each[l], \
                                is_private); \
            if (returns) \
                each[l] = old; \
        }) \
        return true; \
    } \
    INLINE T##Vector name##_parts(const T##Vector *operands, Mask mask) { \
        T##Vector none = (T##Vector){0} + (T)(neutral), a = T##_blend(none, operands[0], mask), b; \
        _Pragma("GCC unroll 16") for (unsigned i = 1; i < VECTORS(T); i++) { \
            b = T##_blend(none, operands[i], mask >> i * 32 / VECTORS(T)); \
            a = (T##Vector)(combined); \
        } \
        return a; \
    } \
    INLINE bool name##_spread(const Site *tally, Word warp, const T##Vector *operands, \
                              Mask mask) { \
        if (UNLIKELY(!tally->bytes)) \
            return false; \
        T##Vector *at = (T##Vector *)tally->bytes + warp % (TALLY_SPREAD / sizeof(W)); \
        T##Vector a = *at, b = name##_parts(operands, mask); \
        return *at = (T##Vector)(combined), true; \
    } \
    INLINE bool name##_together(const Site *s, Long address, T##Vector *operands, Mask mask, \
                                bool is_private, bool returns) { \
        Long offset = address - s->start; \
        if (UNLIKELY(offset >= s->room || offset % sizeof(T))) \
            return false; \
        T##Vector a = name##_parts(operands, mask), b; \
        _Pragma("GCC unroll 4") for (Word apart = N / 2; apart >= sizeof(T) / 4; apart /= 2) { \
            b = (T##Vector)permute((W)a, (W)a, IOTA ^ apart); \
            a = (T##Vector)(combined); \
        } \
        T old = name##_lane(s->bytes + offset, a[0], is_private); \
        if (returns) \
            name##_in_order(old, (T *)operands, (T *)operands, mask, is_private); \
        return true; \
    }

// clang-format off
INTEGER_ATOMIC(atomic_add_32, Word, true, a + b, a + b, 0)
INTEGER_ATOMIC(atomic_min_32, Word, false, a < b ? a : b, min_word(a, b), ~0U)
INTEGER_ATOMIC(atomic_max_32, Word, false, a > b ? a : b, max_word(a, b), 0)
INTEGER_ATOMIC(atomic_min_signed_32, Word, false, (Int)a < (Int)b ? a : b, min_int((I)a, (I)b), ~SIGN)
INTEGER_ATOMIC(atomic_max_signed_32, Word, false, (Int)a > (Int)b ? a : b, max_int((I)a, (I)b), SIGN)
INTEGER_ATOMIC(atomic_and_32, Word, false, a & b, a & b, ~0U)
INTEGER_ATOMIC(atomic_or_32, Word, false, a | b, a | b, 0)
INTEGER_ATOMIC(atomic_xor_32, Word, false, a ^ b, a ^ b, 0)
INTEGER_ATOMIC(atomic_add_64, Long, true, a + b, a + b, 0)
INTEGER_ATOMIC(atomic_min_64, Long, false, a < b ? a : b, pick_long(a < b, a, b), ~0ULL)
INTEGER_ATOMIC(atomic_max_64, Long, false, a > b ? a : b, pick_long(a > b, a, b), 0)
INTEGER_ATOMIC(atomic_min_signed_64, Long, false, (Big)a < (Big)b ? a : b, pick_long((B)a < (B)b, a, b), ~LONG_SIGN)
INTEGER_ATOMIC(atomic_max_signed_64, Long, false, (Big)a > (Big)b ? a : b, pick_long((B)a > (B)b, a, b), LONG_SIGN)
INTEGER_ATOMIC(atomic_and_64, Long, false, a & b, a & b, ~0ULL)
INTEGER_ATOMIC(atomic_or_64, Long, false, a | b, a | b, 0)
INTEGER_ATOMIC(atomic_xor_64, Long, false, a ^ b, a ^ b, 0)
// clang-format on

APART __attribute__((cold)) Word rare_sum(Word a, Word b, bool flushes) {
    F sum = flushes ? flush((W)(flush(splat(a)) + flush(splat(b)))) : (F)splat(a) + (F)splat(b);
    return single(sum)[0];
}

// In a sum that is neither small nor a NaN, a subnormal term is lost anyway.
INLINE Word float_sum(Word a, Word b, bool flushes) {
    union {
        Word bits;
        float real;
    } x = {a}, y = {b}, sum = {.real = x.real + y.real};
    return LIKELY(__builtin_fabsf(sum.real) > 0x1p-90F) || !(a | b) ? sum.bits
                                                                    : rare_sum(a, b, flushes);
}

// Global memory passes a NaN on untouched.
INLINE Long double_sum(Long a, Long b, bool is_global) {
    D x = (D)splat_long(a), y = (D)splat_long(b);
    if (is_global && UNLIKELY(x[0] != x[0] || y[0] != y[0]))
        return y[0] != y[0] ? b : a;
    return twice(x + y, x, y, y)[0];
}

// Reals must be added in the lanes' order, but those that share an address still reach it once.
#define REAL_ATOMIC(name, T, updated) \
    IN_ORDER(name, T, updated) \
    INLINE void name##_at(uint8_t *place, const T *operands, T *olds, Mask mask, \
                          bool is_private) { \
        T *at = (T *)place, old, sum; \
        do { \
            old = __atomic_load_n(at, __ATOMIC_SEQ_CST); \
            sum = name##_in_order(old, operands, olds, mask, is_private); \
        } while (is_private ? (*at = sum, false) : !__sync_bool_compare_and_swap(at, old, sum)); \
    } \
    INLINE bool name(Frame *f, const Site *s, Access access, Long base, T##Vector *operands, \
                     bool is_one_operand, Mask mask, bool is_private, bool returns) { \
        W offsets[PARTS]; \
        T olds[32]; \
        if (UNLIKELY(!locate(f, s, access, base, sizeof(T), mask, offsets))) \
            return false; \
        for (Mask left = mask, others; left; left = others) { \
            Word offset = ((Word *)offsets)[__builtin_ctz(left)]; \
            others = is_private ? left & (left - 1) : 0; \
            EACH_PART \
            others |= is_private ? 0 : unequal(offsets[p], splat(offset)) << p * N & left; \
            name##_at(s->bytes + offset, (T *)operands, olds, left & ~others, is_private); \
        } \
        if (returns) \
            __builtin_memcpy(operands, olds, sizeof olds); \
        return true; \
    } \
    INLINE bool name##_together(const Site *s, Long address, T##Vector *operands, Mask mask, \
                                bool is_private, bool returns) { \
        Long offset = address - s->start; \
        T olds[32]; \
        if (UNLIKELY(offset >= s->room || offset % sizeof(T))) \
            return false; \
        name##_at(s->bytes + offset, (T *)operands, olds, mask, is_private); \
        if (returns) \
            __builtin_memcpy(operands, olds, sizeof olds); \
        return true; \
    }

REAL_ATOMIC(atomic_add_real_32, Word, float_sum(a, b, !is_private))
REAL_ATOMIC(atomic_add_real_64, Long, double_sum(a, b, !is_private))
