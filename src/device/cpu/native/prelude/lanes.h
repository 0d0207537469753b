// Which of a warp's lanes each row has. The scalar of a ragged row is what the warp's first lane
// would have, were the row that long.

#define ALONG(p) (IOTA + (p)*N % ROW)

#define ROW_MASK ((Mask)((1ULL << ROW) - 1))

INLINE Mask first_lanes(Big count) {
    return count >= ROW ? ROW_MASK : count <= 0 ? 0 : (1U << count) - 1;
}

#define row_start(warp, row) ((Int)((row)*WIDTH - (warp)*32 % WIDTH))
#define ragged_lanes(warp, row) RAGGED_LANES[(warp)*ROWS + (row)]

// Whether a ragged row can have lanes in that vector, in any warp.
#define MAY_CROSS(row, p) (((row)-1) * WIDTH + 1 < ((p) + 1) * N && ((row) + 1) * WIDTH > (p)*N)

// Between a row's bits and the warp's.
INLINE Mask to_row(Mask bits, Word warp, Word row) {
    return IS_RAGGED ? bits & ragged_lanes(warp, row) : (bits & ROW_MASK) << row * ROW;
}

INLINE Mask from_row(Mask mask, Word warp, Word row) {
    return IS_RAGGED ? mask & ragged_lanes(warp, row) : mask >> row * ROW & ROW_MASK;
}

INLINE W with_row(W others, W own, Word warp, Int row, Int p) {
    return !MAY_CROSS(row, p) ? others
           : !row             ? own
                              : blend(others, own, ragged_lanes(warp, row) >> p * N);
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
