// Loads, stores and atomics. A lane's data is 1, 2, 4, 8 or 16 bytes, held in up to four words.
// Lanes that follow each other in memory move as a row; others that are all inside the site's
// memory are gathered; and the interpreter does the rest, and tells of any fault.

#define AT(place, p) (((W *)(place))[p])
#define LONG_AT(place, p) (((L *)(place))[p])
// A whole warp needs no search for its next lane.
#define FOR_LANES(mask, ...) \
    if ((mask) == ~0U) { \
        _Pragma("GCC unroll 8") for (unsigned l = 0; l < 32; l++) __VA_ARGS__ \
    } else { \
        EACH_ACTIVE (mask) \
            __VA_ARGS__ \
    }
#define WORDS(size) (((size) + 3) / 4)

INLINE Site home_at(Frame *f, Site *kept, Word op, Long address) {
    if (UNLIKELY(!kept->last))
        *kept = f->find_home(f, op, address), kept->last = true;
    return *kept;
}

INLINE Site site_in(Site home, Word each, Word row) {
    home.room = home.size < each ? 0 : home.size - each + 1;
    home.row_room = home.size < row ? 0 : home.size - row + 1;
    return home;
}

// Not 0 unless the active lanes form a row that is inside the site's memory. Small indices cannot
// wrap along it.
INLINE Long row_miss(const Site *s, Long offset, W index, Word step, Word size, Mask mask) {
    return (unequal(index, splat(index[0]) + IOTA * step) & mask) | index[0] >> 30 |
           (offset & (size - 1)) | (offset >= s->row_room);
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
INLINE void prefetch_row(const uint8_t *at, Word step, unsigned p) {
    if (p * N % (ROW ? ROW : N) * step % 64 == 0)
        __builtin_prefetch(at + (step < 4 ? 256 : 64 * step));
}

// A loop that strides over the grid goes on as it has; one that stays near is part of a stencil.
INLINE Long look_ahead(Site *s, Long offset) {
    Long stride = offset - s->last;
    s->last = offset;
    return stride - (1 << 15) < 1U << 30 ? 4 * stride : 256;
}

// Only AVX-512 can leave lanes out of a store cheaply.
INLINE bool row_can_store(Word size, Mask mask) {
    return (N == 16 && size <= 4) || mask == (1U << N) - 1;
}

INLINE void row_store(uint8_t *at, Word size, const W *words, Mask mask) {
    LooseW *row = (LooseW *)at;
#if N == 16
#define MASKED(instruction, T, value) \
    __asm__(instruction " %1, %0%{%2%}" : "+m"(*(T *)at) : "v"(value), "Yk"((uint16_t)mask))
    if (size == 1)
        MASKED("vmovdqu8", LooseBytes, bytes_of(words[0]));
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

// Lanes that are `step` bytes apart. Unless they are packed, it may read 8N bytes and a word.
INLINE void stepped_load(const uint8_t *bytes, Long offset, Word size, Word step, W *words) {
    const uint8_t *at = bytes + offset;
    const LooseW *window = (const LooseW *)at;
    W offsets = IOTA * step;
    if (step == size) {
        row_load(at, size, words);
        return;
    }
#define WORD(i) \
    (!step       ? splat(size == 1   ? *at \
                         : size == 2 ? *(const uint16_t *)at \
                                     : ((const Word *)at)[i]) \
     : step > 8  ? small_piece(gather(at + 4 * (i), offsets), splat(0), size) \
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
    // Each word gets the first lane that falls in it, and the next.
    W lane = (IOTA * 4 + step - 1) / step, shift = (lane * step - IOTA * 4) * 8, low = data & 255;
    if (step < 4)
        data = shift_left(permute(low, low, lane), shift) |
               shift_left(permute(low, low, lane + 1), shift + 8 * step);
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

// Whether every active lane is aligned and inside. Any other that is not gets an offset of 0. The
// bounds keep the sums within a word.
INLINE bool locate(const Frame *f, const Site *s, Access access, Long base, Word size, Mask mask,
                   W *offsets) {
    Long shift = base - s->start;
    Word bound = (1U << 30) >> (31 - __builtin_clz(2 * access.scale - 1));
    Word bias = access.kind == INDEX_SIGNED ? bound : 0;
    Word room = s->room < 1U << 30 ? (Word)s->room : 1U << 30;
    Mask good = 0;
    EACH_PART {
        W index = AT(f->index, p), offset = index * access.scale + (Word)shift;
        W is_good =
            (W)((index + bias < bound + bias) & (offset < room) & ((offset & (size - 1)) == 0));
        if (access.kind == INDEX_WIDE)
            is_good &= (W)(AT(f->high, p) == 0);
        offsets[p] = offset & is_good;
        good |= bits_of(is_good) << p * N;
    }
    return !(mask & ~good) && shift + (1U << 30) < 1U << 31;
}

// A site starts at a whole word, so the word around any of its bytes can be read.
INLINE W words_at(const Site *s, W offsets, Mask mask) {
    Word first = offsets[0] & ~3U;
    W near = offsets - first;
    if (first + 8 * N > s->size || (bits_of((W)(near >= 8 * N)) & mask))
        return gather(s->bytes, offsets & ~3U);
    const LooseW *window = (const LooseW *)(s->bytes + first);
    return permute(window[0], window[1], near >> 2);
}

INLINE void lane_store(uint8_t *at, Word size, const Frame *f, unsigned lane) {
    if (size == 1)
        *at = (uint8_t)f->words[0][lane];
    else if (size == 2)
        *(uint16_t *)at = (uint16_t)f->words[0][lane];
    for (Word i = 0; i < size / 4; i++)
        ((Word *)at)[i] = f->words[i][lane];
}

// A table of 256 bytes fits in AVX-512's registers.
INLINE bool look_up(Frame *f, const Site *s, Word start, const W *offsets, Word size, Mask mask) {
    start &= ~3U;
    if (N != 16 || (Long)start + 256 > s->size ||
        ((bits_of((W)(offsets[0] - start > 255)) | bits_of((W)(offsets[1] - start > 255)) << N) &
         mask))
        return false;
    const LooseW *table = (const LooseW *)(s->bytes + start);
    EACH_PART {
        W at = offsets[p] - start;
        W word = pick((I)at > 127, permute(table[2], table[3], at >> 2),
                      permute(table[0], table[1], at >> 2));
        AT(f->words[0], p) = small_piece(word, at, size);
    }
    return true;
}

INLINE bool load_scattered(Frame *f, Access access, Long base, Word size, Mask mask) {
    const Site *s = &f->sites[access.site];
    W offsets[PARTS];
    if (UNLIKELY(!locate(f, s, access, base, size, mask, offsets)))
        return f->transfer(f, access, base, mask);
    if (size <= 4 && look_up(f, s, (Word)(base - s->start), offsets, size, mask))
        return true;
    EACH_PART
    for (Word i = 0; PART(mask, p) && i < WORDS(size); i++)
        AT(f->words[i], p) =
            small_piece(words_at(s, offsets[p] + 4 * i, PART(mask, p)), offsets[p], size);
    return true;
}

INLINE bool store_scattered(Frame *f, Access access, Long base, Word size, Mask mask) {
    const Site *s = &f->sites[access.site];
    uint8_t *bytes = s->bytes;
    W offsets[PARTS];
    if (UNLIKELY(!locate(f, s, access, base, size, mask, offsets)))
        return f->transfer(f, access, base, mask);
    FOR_LANES(mask, { lane_store(bytes + ((Word *)offsets)[l], size, f, l); })
    return true;
}

// What all lanes load from one address; NULL after a fault.
APART __attribute__((cold)) const uint8_t *load_one(Frame *f, Access access, Long base, Mask mask) {
    __builtin_memset(f->index, 0, sizeof f->index);
    if (!f->transfer(f, access, base, mask))
        return 0;
    for (Word i = 0; i < 4; i++)
        f->index[i] = f->words[i][__builtin_ctz(mask)];
    return (const uint8_t *)f->index;
}

// The kernel's frame has each word of all the lanes together.
INLINE bool locate_local(const Frame *f, Access access, Long base, Word size, Mask mask,
                         W *offsets) {
    Mask good = 0;
    EACH_PART {
        W offset = AT(f->index, p) * access.scale + (Word)(base - STACK_START);
        W is_good = (W)((offset < FRAME_SIZE) & ((offset & (size - 1)) == 0));
        offsets[p] = ((offset & ~3U) * 32 + (offset & 3) + (IOTA + p * N) * 4) & is_good;
        good |= bits_of(is_good) << p * N;
    }
    return !(mask & ~good);
}

INLINE bool load_local(Frame *f, Access access, Long base, Word size, Mask mask) {
    W offsets[PARTS];
    if (UNLIKELY(!locate_local(f, access, base, size, mask, offsets)))
        return f->transfer(f, access, base, mask);
    EACH_PART
    for (Word i = 0; PART(mask, p) && i < WORDS(size); i++)
        AT(f->words[i], p) =
            small_piece(gather(f->warp->stack + 32 * i, offsets[p] & ~3U), offsets[p], size);
    return true;
}

INLINE bool store_local(Frame *f, Access access, Long base, Word size, Mask mask) {
    uint8_t *stack = (uint8_t *)f->warp->stack;
    W offsets[PARTS];
    if (UNLIKELY(!locate_local(f, access, base, size, mask, offsets)))
        return f->transfer(f, access, base, mask);
    EACH_ACTIVE (mask) {
        uint8_t *at = stack + ((Word *)offsets)[l];
        lane_store(at, size < 4 ? size : 4, f, l);
        for (Word i = 1; i < size / 4; i++)
            ((Word *)at)[32 * i] = f->words[i][l];
    }
    return true;
}

// These are for an offset that all lanes share.
INLINE void local_row_load(const Word *stack, Word offset, Word size, unsigned p, W *words) {
    const Word *at = stack + offset / 4 * 32;
    words[0] = size < 4 ? AT(at, p) >> offset % 4 * 8 & ((1U << 8 * size) - 1) : AT(at, p);
    if (size >= 8)
        words[1] = AT(at + 32, p);
    if (size == 16)
        words[2] = AT(at + 64, p), words[3] = AT(at + 96, p);
}

INLINE void local_row_store(Word *stack, Word offset, Word size, unsigned p, const W *words,
                            Mask mask) {
    Word *at = stack + offset / 4 * 32, shift = offset % 4 * 8;
    W first = size < 4 ? pick(splat(((1U << 8 * size) - 1) << shift), words[0] << shift, AT(at, p))
                       : words[0];
    AT(at, p) = blend(AT(at, p), first, mask);
    if (size >= 8)
        AT(at + 32, p) = blend(AT(at + 32, p), words[1], mask);
    if (size == 16) {
        AT(at + 64, p) = blend(AT(at + 64, p), words[2], mask);
        AT(at + 96, p) = blend(AT(at + 96, p), words[3], mask);
    }
}

// clang-format off
#define TRANSFER(name, size) \
    APART bool name##_##size(Frame *f, Access access, Long base, Mask mask) { return name(f, access, base, size, mask); }
#define TRANSFERS(name) TRANSFER(name, 1) TRANSFER(name, 2) TRANSFER(name, 4) TRANSFER(name, 8) TRANSFER(name, 16)
TRANSFERS(load_scattered)
TRANSFERS(store_scattered)
TRANSFERS(load_local)
TRANSFERS(store_local)
// clang-format on

INLINE Word float_sum(Word a, Word b, bool flushes) {
    F sum = flushes ? flush((W)(flush(splat(a)) + flush(splat(b)))) : (F)splat(a) + (F)splat(b);
    return single(sum)[0];
}

// Takes each lane's operand from `words`, and leaves the old value there. False, with nothing done,
// if the interpreter must do it. Only one host thread sees a block's shared memory.
#define ATOMIC(name, is_sum, updated) \
    INLINE Word name##_lane(uint8_t *place, Word b, bool is_shared) { \
        Word *at = (Word *)place, a; \
        if (is_shared) \
            a = *at, *at = (updated); \
        else if (is_sum) \
            a = __atomic_fetch_add(at, b, __ATOMIC_SEQ_CST); \
        else \
            do \
                a = __atomic_load_n(at, __ATOMIC_SEQ_CST); \
            while ((updated) != a && !__sync_bool_compare_and_swap(at, a, updated)); \
        return a; \
    } \
    INLINE bool name(Frame *f, Access access, Long base, Mask mask, bool is_shared, \
                     bool returns) { \
        const Site *s = &f->sites[access.site]; \
        uint8_t *bytes = s->bytes; \
        W offsets[PARTS]; \
        if (UNLIKELY(!locate(f, s, access, base, 4, mask, offsets))) \
            return f->renew_site(f, access, base, mask), false; \
        FOR_LANES(mask, { \
            Word old = name##_lane(bytes + ((Word *)offsets)[l], f->words[0][l], is_shared); \
            if (returns) \
                f->words[0][l] = old; \
        }) \
        return true; \
    }

ATOMIC(atomic_add, true, a + b)
ATOMIC(atomic_add_float, false, float_sum(a, b, !is_shared))
ATOMIC(atomic_min, false, a < b ? a : b)
ATOMIC(atomic_max, false, a > b ? a : b)
ATOMIC(atomic_min_signed, false, (Int)a < (Int)b ? a : b)
ATOMIC(atomic_max_signed, false, (Int)a > (Int)b ? a : b)
ATOMIC(atomic_and, false, a &b)
ATOMIC(atomic_or, false, a | b)
ATOMIC(atomic_xor, false, a ^ b)
