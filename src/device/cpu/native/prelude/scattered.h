// Loads and stores lane by lane, and in the kernel's frame. The interpreter does whatever is not
// inside its site, and tells of any fault.

// A whole warp needs no search for its next lane.
#define FOR_LANES(mask, ...) \
    if ((mask) == ~0U) { \
        _Pragma("GCC unroll 8") for (unsigned l = 0; l < 32; l++) __VA_ARGS__ \
    } else { \
        EACH_ACTIVE (mask) \
            __VA_ARGS__ \
    }

// Whether every active lane is aligned and inside. Any other that is not gets an offset of 0. The
// bounds keep the sums within a word.
INLINE bool locate(const Frame *f, const Site *s, Access access, Long base, Word size, Mask mask,
                   W *offsets) {
    Long shift = base - s->start;
    Word bound = (1U << 30) >> (31 - __builtin_clz(2 * access.scale - 1));
    Word bias = access.kind == INDEX_SIGNED ? bound : 0;
    Word room = s->room < 1U << 30 ? (Word)s->room : 1U << 30;
    bool is_aligned = __builtin_constant_p(access.scale) && access.scale % size == 0;
    Mask good = 0;
    EACH_PART {
        W index = AT(f->index, p), offset = index * access.scale + (Word)shift;
        Mask own = under(index + bias, bound + bias) & under(offset, room);
        if (!is_aligned && size > 1)
            own &= under(offset & (size - 1), 1);
        if (access.kind == INDEX_WIDE)
            own &= under(AT(f->high, p), 1);
        offsets[p] = blend((W){0}, offset, own);
        good |= own << p * N;
    }
    return !(mask & ~good) && shift + (1U << 30) < 1U << 31 && !(is_aligned && shift % size);
}

// A site starts at a whole word, so the word around any of its bytes can be read.
INLINE W words_at(const Site *s, W offsets, Mask mask) {
    Word first = offsets[0] & ~3U;
    W near = offsets - first;
    if (first + 8 * N > s->size || (~under(near, 8 * N) & mask))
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
        (~(under(offsets[0] - start, 256) | under(offsets[1] - start, 256) << N) & mask))
        return false;
    const LooseW *table = (const LooseW *)(s->bytes + start);
    EACH_PART {
        W at = offsets[p] - start;
        AT(f->words[0], p) = small_piece(among_four(table, at >> 2), at, size);
    }
    return true;
}

// These two are false, with nothing done, unless the lanes are inside.
INLINE bool load_inside(Frame *f, const Site *s, Access access, Long base, Word size, Mask mask) {
    W offsets[PARTS];
    if (UNLIKELY(!locate(f, s, access, base, size, mask, offsets)))
        return false;
    if (size <= 4 && look_up(f, s, (Word)(base - s->start), offsets, size, mask))
        return true;
    EACH_PART
    for (Word i = 0; PART(mask, p) && i < WORDS(size); i++)
        AT(f->words[i], p) =
            small_piece(words_at(s, offsets[p] + 4 * i, PART(mask, p)), offsets[p], size);
    return true;
}

INLINE bool store_inside(Frame *f, const Site *s, Access access, Long base, Word size, Mask mask) {
    uint8_t *bytes = s->bytes;
    W offsets[PARTS];
    if (UNLIKELY(!locate(f, s, access, base, size, mask, offsets)))
        return false;
    FOR_LANES(mask, { lane_store(bytes + ((Word *)offsets)[l], size, f, l); })
    return true;
}

INLINE bool load_scattered(Frame *f, Access access, Long base, Word size, Mask mask) {
    return load_inside(f, &f->sites[access.site], access, base, size, mask) ||
           f->transfer(f, access, base, mask);
}

INLINE bool store_scattered(Frame *f, Access access, Long base, Word size, Mask mask) {
    return store_inside(f, &f->sites[access.site], access, base, size, mask) ||
           f->transfer(f, access, base, mask);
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
