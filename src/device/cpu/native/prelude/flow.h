// What the generated function needs around its blocks.

enum { JUMPS_BETWEEN_CLOCKS = 1 << 12 };

#define EACH_WARP \
    Site *const sites = f->sites; \
    Word jumps = JUMPS_BETWEEN_CLOCKS; \
    for (WarpFrame *w = f->warp, *const end = f->end; w != end; f->warp = ++w)

#define ALONG(p) (IOTA + (p)*N % ROW)

#define ROW_MASK ((Mask)((1ULL << ROW) - 1))

INLINE Mask first_lanes(Big count) {
    return count >= ROW ? ROW_MASK : count <= 0 ? 0 : (1U << count) - 1;
}

// The lanes of a row at which a word that counts up from `first`, and may wrap, is below the bound.
INLINE Mask row_below(Word first, Big bound) {
    Big wrap = (1LL << 32) - first;
    Mask lanes = first_lanes(bound - first);
    return UNLIKELY(wrap < ROW) ? lanes | (first_lanes(wrap + bound) & ~first_lanes(wrap)) : lanes;
}

INLINE Mask row_test(Word first, Word bound, bool is_signed, bool if_less, bool if_equal,
                     bool if_greater) {
    Word bias = is_signed ? SIGN : 0;
    Mask less = row_below(first + bias, bound + bias),
         most = row_below(first + bias, (Big)(bound + bias) + 1);
    Mask wanted = if_less && if_equal      ? most
                  : if_equal && if_greater ? ~less
                  : if_less && if_greater  ? less | ~most
                  : if_equal               ? most & ~less
                  : if_less                ? less
                                           : ~most;
    return wanted & ROW_MASK;
}

#define CHECK_THE_CLOCK \
    if (UNLIKELY(!--jumps) && (jumps = JUMPS_BETWEEN_CLOCKS, !check_the_clock(f))) \
    goto stop

APART __attribute__((cold)) bool check_the_clock(Frame *f) {
    return f->may_go_on(f);
}

APART __attribute__((cold)) void park(Frame *f, Mask mask, Word pc) {
    EACH_ACTIVE (mask)
        f->warp->pcs[l] = pc;
}
