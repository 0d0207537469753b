// Loads and stores of lanes that follow each other in memory. A lane's data is 1, 2, 4, 8 or 16
// bytes, held in up to four words.

#define AT(place, p) (((W *)(place))[p])
#define LONG_AT(place, p) (((L *)(place))[p])
#define WORDS(size) (((size) + 3) / 4)
#define EACH_WORD(size) _Pragma("GCC unroll 4") for (Word i = 0; i < WORDS(size); i++)

// The start is given by way of the address, which then cancels out of each access.
INLINE Site home_at(Frame *f, Site *kept, Word op, Long address) {
    if (UNLIKELY(!kept->is_sought)) {
        *kept = f->find_home(f, op, address);
        kept->inset = address - kept->start, kept->is_sought = true;
    }
    return (Site){.start = address - kept->inset, .size = kept->size, .bytes = kept->bytes};
}

INLINE Site site_in(Site home, Word each, Word row) {
    Big room = home.size - each + 1, row_room = home.size - row + 1;
    home.room = room & ~(room >> 63);
    home.row_room = row_room & ~(row_room >> 63);
    return home;
}

// Not 0 unless the active lanes form a row that is inside the site's memory. Small indices cannot
// wrap along it.
INLINE Long row_miss(const Site *s, Long offset, W index, Word first, Word step, Word size,
                     Mask mask) {
    return (unequal(index, splat(first) + IOTA * step) & mask) | first >> 30 |
           (offset & (size - 1)) | (offset >= s->row_room);
}

// Whether the active lanes of a row in shared memory are inside, and the rest within its margins.
INLINE bool row_is_near(const Site *s, Long offset, Word step, Mask mask) {
    if (!mask)
        return offset + SHARED_MARGIN / 4 < s->size + SHARED_MARGIN / 2;
    return offset + __builtin_ctz(mask) * step < s->room &&
           offset + (31 - __builtin_clz(mask)) * step < s->room;
}

INLINE void row_load(const uint8_t *at, Word size, W *words) {
    const LooseW *row = (const LooseW *)at;
    if (size < 4) {
#if N > 4
        if (size == 1)
            __asm__("vpmovzxbd %1, %0" : "=v"(words[0]) : "m"(*(const LooseBytes *)at));
        else
            __asm__("vpmovzxwd %1, %0" : "=v"(words[0]) : "m"(*(const LooseShorts *)at));
#else
        words[0] =
            size == 1 ? CONVERT(*(const LooseBytes *)at, W) : CONVERT(*(const LooseShorts *)at, W);
#endif
    } else if (size == 4) {
        words[0] = row[0];
    } else if (size == 8) {
        words[0] = evens(row[0], row[1]), words[1] = odds(row[0], row[1]);
    } else {
        W a = evens(row[0], row[1]), b = evens(row[2], row[3]);
        W c = odds(row[0], row[1]), d = odds(row[2], row[3]);
        words[0] = evens(a, b), words[1] = evens(c, d);
        words[2] = odds(a, b), words[3] = odds(c, d);
    }
}

// Blocks are taken from left to right, and each has more rows than the processor follows itself.
INLINE void prefetch_row(const uint8_t *at, Int step, Int p) {
    if (p * N % (ROW ? ROW : N) * step % 64 == 0)
        __builtin_prefetch(at + 64 * (step >= 4 || step <= -4 ? step : step < 0 ? -2 : 2));
}

// How far a loop has come since its last pass, if it strides over the grid; 0 for a stencil's.
INLINE Long far_stride(Site *s, Long offset) {
    Long stride = offset - s->last;
    s->last = offset;
    return stride - (1 << 15) < 1U << 30 ? stride : 0;
}

// What lies beside a striding warp's row is for the warps after it.
INLINE void prefetch_in_loop(const uint8_t *at, Long stride) {
    __builtin_prefetch(at + (stride ? stride : 256));
    if (stride)
        __builtin_prefetch(at + 128, 0, 2);
}

// Only AVX-512 can leave lanes out of a store cheaply.
INLINE bool row_can_store(Word size, Mask mask) {
    return (HAS_MASKS && size <= 4) || mask == (1U << N) - 1;
}

INLINE void row_store(uint8_t *at, Word size, const W *words, Mask mask) {
    LooseW *row = (LooseW *)at;
#if HAS_MASKS
#define MASKED(instruction, T, value) \
    __asm__(instruction " %1, %0%{%2%}" : "+m"(*(T *)at) : "v"(value), "Yk"((uint16_t)mask))
    if (size == 1 && N == 16)
        MASKED("vmovdqu8", LooseBytes, bytes_of(words[0]));
    else if (size == 1)
        MASKED("vpmovdb", LooseBytes, words[0]);
    else if (size == 2)
        MASKED("vmovdqu16", LooseShorts, shorts_of(words[0]));
    else if (size == 4)
        MASKED("vmovdqu32", LooseW, words[0]);
#else
    if (size == 1)
        *(LooseBytes *)at = bytes_of(words[0]);
    else if (size == 2)
        *(LooseShorts *)at = shorts_of(words[0]);
    else if (size == 4)
        row[0] = words[0];
#endif
    if (size == 8) {
        row[0] = weave_0(words[0], words[1]), row[1] = weave_1(words[0], words[1]);
    } else if (size == 16) {
        W a = weave_0(words[0], words[2]), b = weave_0(words[1], words[3]);
        W c = weave_1(words[0], words[2]), d = weave_1(words[1], words[3]);
        row[0] = weave_0(a, b), row[1] = weave_1(a, b);
        row[2] = weave_0(c, d), row[3] = weave_1(c, d);
    }
}

INLINE W small_piece(W word, W offsets, Word size) {
    return size < 4 ? word >> (offsets & 3) * 8 & ((1U << 8 * size) - 1) : word;
}

INLINE W among_four(const LooseW *window, W index) {
    return pick(index >= 2 * N, permute(window[2], window[3], index),
                permute(window[0], window[1], index));
}

#ifdef __AVX512VBMI__
INLINE W bytes_among(W bytes, W indices) {
    __asm__("vpermb %0, %1, %0" : "+v"(bytes) : "v"(indices));
    return bytes;
}
#endif

// Lanes that are `step` bytes apart. Unless they are packed, it may read whole vectors and a word.
INLINE void stepped_load(const uint8_t *bytes, Long offset, Word size, Word step, W *words) {
    const uint8_t *at = bytes + offset;
    const LooseW *window = (const LooseW *)at;
    W offsets = IOTA * step;
    if (step == size) {
        row_load(at, size, words);
        return;
    }
#ifdef __AVX512VBMI__
    if (size == 1 && step && step <= 4) {
        words[0] = bytes_among(window[0], offsets) & 255;
        return;
    }
#endif
#define WORD(i) \
    (!step       ? splat(size == 1   ? *at \
                         : size == 2 ? *(const uint16_t *)at \
                                     : ((const Word *)at)[i]) \
     : step > 16 ? small_piece(gather(at + 4 * (i), offsets), splat(0), size) \
     : step > 8  ? small_piece(among_four(window, offsets / 4 + (i)), offsets, size) \
     : step == 4 ? small_piece(window[0], offsets, size) \
                 : small_piece(permute(window[0], window[1], offsets / 4), offsets, size))
    words[0] = WORD(0);
    if (size >= 8)
        words[1] = WORD(1);
    if (size == 16)
        words[2] = WORD(2), words[3] = WORD(3);
#undef WORD
}

APART void store_each(uint8_t *at, Word size, Word step, Mask mask, W first, W second, W third,
                      W fourth) {
    if (size == 1)
        EACH_ACTIVE (mask)
            at[l * step] = (uint8_t)first[l];
    else if (size == 2)
        EACH_ACTIVE (mask)
            *(uint16_t *)(at + l * step) = (uint16_t)first[l];
    else
        EACH_ACTIVE (mask) {
            Word *own = (Word *)(at + l * step);
            own[0] = first[l];
            if (size >= 8)
                own[1] = second[l];
            if (size == 16)
                own[2] = third[l], own[3] = fourth[l];
        }
}

#if N == 16
// One channel of packed pixels, of bytes or of words. The mask keeps the others as they are.
INLINE void channel_store(uint8_t *at, Word size, Word step, W data, Mask mask) {
    Word apart = step / size;
    Long places = __builtin_ia32_pdep_di(mask, apart == 2   ? 0x55555555
                                               : apart == 3 ? 0x249249249249
                                                            : 0x1111111111111111);
#define MASKED_AT(instruction, i, value, bits) \
    __asm__(instruction " %1, %0%{%2%}" : "+m"(((LooseW *)at)[i]) : "v"(value), "Yk"(bits))
#define SPREAD(i) \
    MASKED_AT("vmovdqu32", i, permute(data, data, (IOTA + i * N) / apart), \
              (uint16_t)(places >> i * N))
    if (size == 4) {
        SPREAD(0);
        SPREAD(1);
        if (apart > 2)
            SPREAD(2);
        if (apart > 3)
            SPREAD(3);
        return;
    }
#ifdef __AVX512VBMI__
#define SOURCE(byte) ((IOTA * 4 + byte) / step * 4 << 8 * byte)
    data = bytes_among(data, SOURCE(0) | SOURCE(1) | SOURCE(2) | SOURCE(3));
#else
    // Each word gets the first lane that falls in it, and the next.
    W lane = (IOTA * 4 + step - 1) / step, shift = (lane * step - IOTA * 4) * 8, low = data & 255;
    if (step < 4)
        data = shift_left(permute(low, low, lane), shift) |
               shift_left(permute(low, low, lane + 1), shift + 8 * step);
#endif
    MASKED_AT("vmovdqu8", 0, data, places);
}
#endif

INLINE void stepped_store(uint8_t *at, Word size, Word step, const W *words, Mask mask) {
    if (LIKELY(step == size && row_can_store(size, mask)))
        row_store(at, size, words, mask);
#if N == 16
    else if ((size == 1 || size == 4) && step > size && step <= 4 * size)
        channel_store(at, size, step, words[0], mask);
#endif
    else
        store_each(at, size, step, mask, words[0], words[size >= 8], words[size / 16 * 2],
                   words[size / 16 * 3]);
}

#define REVERSED(n) (N - 1 - (n))
#define reversed(a) SHUFFLE(a, a, LIST(REVERSED, 0))

// These take the place of the last lane, which is the lowest.
INLINE void backward_load(const uint8_t *bytes, Long offset, Word size, Word step, W *words) {
    stepped_load(bytes, offset, size, step, words);
    EACH_WORD(size)
    words[i] = reversed(words[i]);
}

INLINE void backward_store(uint8_t *at, Word size, Word step, const W *words, Mask mask) {
    W turned[4], lanes = lanes_of(mask);
    EACH_WORD(size)
    turned[i] = reversed(words[i]);
    stepped_store(at, size, step, turned, mask == (1U << N) - 1 ? mask : bits_of(reversed(lanes)));
}

// The rows of the block that hold a vector's first lane, its middle one if need be, and its last.
// Each offset is where the first lane would be, were the row that long.
enum { PIECES = WIDTH < N - 1 ? 3 : 2 };

typedef struct {
    Long offsets[PIECES];
    Mask lanes[PIECES];
} Pieces;

#define EACH_PIECE _Pragma("GCC unroll 3") for (unsigned piece = 0; piece < PIECES; piece++)

INLINE Long pieces_miss(const Site *s, Long base, W index, Word scale, Word size, Mask mask,
                        Word thread, Pieces *pieces) {
    Long miss = 0;
    EACH_PIECE {
        Word lane = !piece ? 0 : piece == PIECES - 1 ? N - 1 : N / 2;
        Int start = lane - (thread + lane) % WIDTH, end = start + WIDTH;
        Word first = index[lane] - lane * (size / scale);
        pieces->lanes[piece] = (end < N ? (1U << end) - 1 : ~0U) & (start > 0 ? ~0U << start : ~0U);
        pieces->offsets[piece] = base - s->start + (Long)first * scale;
        miss |= row_miss(s, pieces->offsets[piece], index, first, size / scale, size,
                         mask & pieces->lanes[piece]);
    }
    return miss;
}

INLINE void pieces_load(const uint8_t *bytes, Pieces pieces, Word size, W *words) {
    EACH_PIECE {
        W row[4];
        __builtin_prefetch(bytes + pieces.offsets[piece] + 64 * (size < 4 ? 4 : size));
        row_load(bytes + pieces.offsets[piece], size, row);
        EACH_WORD(size)
        words[i] = piece ? blend(words[i], row[i], pieces.lanes[piece]) : row[i];
    }
}

INLINE void pieces_store(uint8_t *bytes, Pieces pieces, Word size, const W *words, Mask mask) {
    EACH_PIECE {
        __builtin_prefetch(bytes + pieces.offsets[piece] + 64 * (size < 4 ? 4 : size));
        stepped_store(bytes + pieces.offsets[piece], size, size, words, mask & pieces.lanes[piece]);
    }
}
