// The common fetches and surface accesses, by the rules of texture.c and surface.c. Coordinates
// come in `index` and `high`, and data goes through `words`. Each is false, with nothing done, if
// the interpreter must do it.

// A coordinate in 256ths of a texel, rounded if it is to be filtered. Gives the lanes too far out.
INLINE Mask position(const Picture *t, unsigned axis, W bits, I *fixed) {
    F x = flush(bits);
    if (t->is_normalized) {
        Word shift = t->step_bits - 8, side = (Word)t->sides[axis];
        I steps = int_of(below(x * (float)(1 << t->step_bits)));
        W rest = ((W)steps & ((1U << shift) - 1)) * side + (t->filters << (shift - 1));
        *fixed = (steps >> shift) * (Int)side + (I)(rest >> shift);
        return bits_of(~(W)(magnitude(x) < 32));
    }
    F scaled = x * 256, whole = below(scaled);
    *fixed = int_of(whole) - (t->filters ? scaled - whole >= 0.5F : (I){0});
    return bits_of(~(W)(magnitude(x) < 0x1p21F));
}

// Always inside the texture. Lanes on the border are cleared in `*is_inside`.
INLINE W addressed(const Picture *t, unsigned axis, I at, W *is_inside) {
    Int side = t->sides[axis];
    Edge edge = t->edges[axis];
    if (edge == EDGE_BORDER) {
        *is_inside &= (W)((W)at < (Word)side);
    } else if (edge != EDGE_CLAMP) {
        Int period = edge == EDGE_WRAP ? side : 2 * side;
        at -= int_of(below(CONVERT(at, F) / (float)period)) * period;
        at = min_int(at, 2 * side - 1 - at);
    }
    return min_word((W)max_int(at, (I){0}), splat(side - 1));
}

INLINE void texels_at(const Picture *t, W offsets, W is_inside, Mask mask, W *words) {
    words[0] = words_at(&t->memory, offsets, mask) >> (offsets & 3) * 8 & is_inside;
    for (Word i = 1; i < t->texel_size / 4; i++)
        words[i] = words_at(&t->memory, offsets + 4 * i, mask) & is_inside;
}

INLINE W sample_of(const Picture *t, const W *words, Word channel) {
    Word at = channel * t->sample_size;
    return words[at / 4] >> at % 4 * 8 & ~0U >> (32 - 8 * t->sample_size);
}

INLINE void give_samples(Frame *f, unsigned p, const W *words, Word size, Word channels,
                         bool promotes) {
#pragma GCC unroll 4
    for (Word c = 0; c < 4; c++) {
        W sample = c < channels ? words[c * size / 4] >> c * size % 4 * 8 & ~0U >> (32 - 8 * size)
                                : (W){0};
        AT(f->words[c], p) = promotes && c < channels
                                 ? (W)(CONVERT((I)sample, F) / (size == 1 ? 255.0F : 65535.0F))
                                 : sample;
    }
}

INLINE void give_texels(Frame *f, const Picture *t, unsigned p, const W *words) {
    if (t->sample_size == 1)
        give_samples(f, p, words, 1, t->channels, t->promotes);
    else if (t->sample_size == 2)
        give_samples(f, p, words, 2, t->channels, t->promotes);
    else
        give_samples(f, p, words, 4, t->channels, false);
}

// Not 0 unless the active lanes read a row of texels that are a word each, from `*at` on.
INLINE Long texel_row_miss(const Picture *t, W x, W y, bool by_index, Mask mask, Long *at) {
    W column = by_index ? x : (W)int_of((F)x), row = by_index ? (W){0} : (W)int_of((F)y);
    *at = (Long)row[0] * t->pitch + (Long)column[0] * 4;
    Mask astray = unequal(column, splat(column[0]) + IOTA) |
                  (by_index ? 0 : unequal(row, splat(row[0])) | bits_of(x | y));
    return (astray & mask) | ((Long)column[0] + N > t->row_width) | (row[0] >= (Word)t->sides[1]);
}

INLINE W texel_channel(const Picture *t, W word, Word channel) {
    W sample = word >> (channel * 8 * t->sample_size & 31) & t->masks[channel];
    return t->promotes ? (W)(CONVERT((I)sample, F) / (float)t->masks[0]) : sample;
}

INLINE void texel_row(const Picture *t, Long at, W *results) {
    W word = *(const LooseW *)(t->memory.bytes + at);
    __builtin_prefetch(t->memory.bytes + at + 256);
    results[0] = texel_channel(t, word, 0), results[1] = texel_channel(t, word, 1);
    results[2] = texel_channel(t, word, 2), results[3] = texel_channel(t, word, 3);
}

// The next most usual fetch: the nearest texel, of at most a word, by plain coordinates that are
// inside. The bits of floats that are not negative are in their order.
APART bool fetch_inside(Frame *f, const Picture *t, Mask mask) {
    W width = (W)CONVERT((I)splat(t->sides[0]), F), height = (W)CONVERT((I)splat(t->sides[1]), F);
    EACH_PART {
        W x = AT(f->index, p), y = AT(f->high, p), is_inside = (W)((x < width) & (y < height));
        if (PART(mask, p) & ~bits_of(is_inside))
            return false;
        W offsets = ((W)int_of((F)x) * t->texel_size + (W)int_of((F)y) * t->pitch) & is_inside;
        __builtin_prefetch(t->memory.bytes + offsets[0] + 256);
        give_texels(f, t, p,
                    (W[4]){words_at(&t->memory, offsets, PART(mask, p)) >> (offsets & 3) * 8});
    }
    return true;
}

APART bool fetch_by_index(Frame *f, const Picture *t, Mask mask) {
    EACH_PART {
        W is_inside = (W)(AT(f->index, p) < (Word)t->sides[0]), words[4];
        texels_at(t, AT(f->index, p) * t->texel_size & is_inside, is_inside, PART(mask, p), words);
        give_texels(f, t, p, words);
    }
    return true;
}

INLINE void fetch_nearest(Frame *f, const Picture *t, unsigned p, I x, I y, Mask mask) {
    W is_inside = splat(~0U), words[4];
    W offsets = addressed(t, 0, x >> 8, &is_inside) * t->texel_size;
    offsets += addressed(t, 1, y >> 8, &is_inside) * t->pitch;
    texels_at(t, offsets, is_inside, mask, words);
    give_texels(f, t, p, words);
}

// Gives the lanes whose sum is neither 0 nor a normal float.
INLINE Mask blend_floats(const W (*texels)[4], const W *weights, Word channel, W *result) {
    D low = {0}, high = {0};
    for (unsigned i = 0; i < 4; i++) {
        F sample = flush(texels[i][channel]);
        low = fused_double(double_of_int(half_0(weights[i])), double_of((HF)half_0(sample)), low);
        high = fused_double(double_of_int(half_1(weights[i])), double_of((HF)half_1(sample)), high);
    }
#define AWAY(sum) float_of((D)(((L)((sum) / 256) + (1 << 28)) >> 29 << 29))
    *result = join(AWAY(low), AWAY(high));
#undef AWAY
    return bits_of(~(W)(((*result & ~SIGN) - 0x1000000 < 0x7e000000) | (odds(low, high) == 0)));
}

INLINE Mask fetch_filtered(Frame *f, const Picture *t, unsigned p, const I *fixed, Mask mask) {
    W offsets[2][2], is_inside[2][2], fractions[2], weights[4], texels[4][4];
    for (unsigned axis = 0; axis < 2; axis++) {
        I low = (fixed[axis] - 128) >> 8;
        fractions[axis] = (W)(fixed[axis] - 128) & 255;
        if (t->edges[axis] == EDGE_CLAMP)
            fractions[axis] &= (W)((W)low < (Word)t->sides[axis] - 1);
        for (int i = 0; i < 2; i++) {
            is_inside[axis][i] = splat(~0U);
            offsets[axis][i] = addressed(t, axis, low + i, &is_inside[axis][i]) *
                               (axis ? t->pitch : t->texel_size);
        }
    }
    weights[2] = ((256 - fractions[0]) * fractions[1] + 127) >> 8;
    weights[3] = (fractions[0] * fractions[1] + 128) >> 8;
    weights[0] = 256 - fractions[0] - weights[2];
    weights[1] = fractions[0] - weights[3];
    for (unsigned i = 0; i < 4; i++)
        texels_at(t, offsets[0][i & 1] + offsets[1][i >> 1],
                  is_inside[0][i & 1] & is_inside[1][i >> 1], mask, texels[i]);
    Mask rare = 0;
    for (Word c = 0; c < 4; c++) {
        W sum = {0};
        if (c < t->channels && !t->promotes) {
            rare |= blend_floats(texels, weights, c, &sum);
        } else if (c < t->channels) {
#define WEIGHED(i) weights[i] * sample_of(t, texels[i], c)
            sum = WEIGHED(0) + WEIGHED(1) + WEIGHED(2) + WEIGHED(3);
            sum = ((t->sample_size == 1 ? sum * 257 : sum) + 128) >> 8;
            sum = (W)(CONVERT((I)sum, F) / 65535.0F);
        }
        AT(f->words[c], p) = sum;
    }
    return rare;
}

APART bool fetch_anywhere(Frame *f, const Picture *shared, Mask mask) {
    Picture own = *shared, *t = &own; // which no store can change
    for (unsigned p = 0; p < PARTS; p++) {
        I fixed[2];
        if (!PART(mask, p))
            continue;
        Mask rare =
            position(t, 0, AT(f->index, p), fixed) | position(t, 1, AT(f->high, p), fixed + 1);
        if (t->filters)
            rare |= fetch_filtered(f, t, p, fixed, PART(mask, p));
        else
            fetch_nearest(f, t, p, fixed[0], fixed[1], PART(mask, p));
        if (rare & PART(mask, p))
            return false;
    }
    return true;
}

INLINE bool fetch_2d(Frame *f, const Picture *t, Mask mask) {
    return (t->is_direct && fetch_inside(f, t, mask)) || fetch_anywhere(f, t, mask);
}

INLINE bool surface_access(Frame *f, const Picture *t, Word size, bool stores, Mask mask) {
    W offsets[PARTS];
    Mask good = 0;
    EACH_PART {
        W x = AT(f->index, p), y = AT(f->high, p);
        W is_good = (W)((x < ((Word)t->sides[0] & -size)) & (y < (Word)t->sides[1]) &
                        ((x & (size - 1)) == 0));
        offsets[p] = (y * t->pitch + x) & is_good;
        good |= bits_of(is_good) << p * N;
    }
    if (mask & ~good)
        return false;
    EACH_PART {
        Mask part = PART(mask, p);
        W words[4] = {AT(f->words[0], p), AT(f->words[1], p), AT(f->words[2], p),
                      AT(f->words[3], p)};
        if (!stores)
            for (Word i = 0; i < WORDS(size); i++)
                AT(f->words[i], p) =
                    small_piece(words_at(&t->memory, offsets[p] + 4 * i, part), offsets[p], size);
        else if (!row_miss(&t->memory, offsets[p][0], offsets[p], offsets[p][0], size, size,
                           part) &&
                 row_can_store(size, part))
            row_store(t->memory.bytes + offsets[p][0], size, words, part);
        else
            EACH_ACTIVE (part)
                lane_store(t->memory.bytes + offsets[p][l], size, f, p * N + l);
    }
    return true;
}
