// Loads and stores of lanes that are evenly spaced and far apart, as down a column of an image.

typedef struct {
    Long offset;
    Big step;
} Column;

// Not 0 unless all the lanes, active or not, form a column that is inside the site's memory. Small
// indices cannot wrap along it.
INLINE Long column_miss(const Site *s, Long base, W index, Word scale, Word size, Column *c) {
    Word first = index[0], apart = index[1] - first;
    c->offset = base - s->start + (Long)first * scale;
    c->step = (Big)(Int)apart * scale;
    return unequal(index, splat(first) + IOTA * apart) | (apart + (1U << 25)) >> 26 |
           (first | (first + (N - 1) * apart)) >> 30 | ((c->offset | c->step) & (size - 1)) |
           (c->offset >= s->room) | (c->offset + (N - 1) * c->step >= s->room);
}

// The lanes go along more lines than the processor follows itself. So at each step, a few have
// their next one fetched: in a loop the line beside, and else that of the next block.
INLINE void prefetch_column(const uint8_t *bytes, Column c, Word size, bool is_in_loop) {
    Word count = is_in_loop ? WORDS(size) : 2, turn = (Word)c.offset / size * count;
    const uint8_t *at = bytes + c.offset + (is_in_loop ? 128 : 32 * c.step);
    _Pragma("GCC unroll 4") for (Word i = 0; i < count; i++)
        __builtin_prefetch(at + (turn + i) % N * c.step);
}

// Without this, a compiler keeps each lane's distance in memory.
#define ADVANCE(at, step) __asm__("" : "=r"(at) : "0"((at) + (step)))

// Lanes are put together in registers, since a wide load must wait long for narrow stores.
INLINE void column_load(const uint8_t *bytes, Column c, Word size, W *words) {
    EACH_WORD(size) {
        const uint8_t *at = bytes + c.offset + 4 * i;
        Word own[N];
        _Pragma("GCC unroll 16") EACH_LANE {
            own[l] = size == 1 ? *at : size == 2 ? *(const uint16_t *)at : *(const Word *)at;
            ADVANCE(at, c.step);
        }
#define OWN_WORD(l) own[l]
        words[i] = (W){LIST(OWN_WORD, 0)};
    }
}

INLINE void column_store(uint8_t *bytes, Column c, Word size, const W *words, Mask mask) {
    uint8_t *at = bytes + c.offset;
    W own[4];
    EACH_WORD(size)
    own[i] = words[i];
    __asm__("" : "+m"(own));
#define STORE_LANE(at) \
    EACH_WORD(size) __builtin_memcpy(at + 4 * i, (Word *)&own[i] + l, size < 4 ? size : 4)
    if (LIKELY(mask == (1U << N) - 1)) {
        _Pragma("GCC unroll 16") EACH_LANE {
            STORE_LANE(at);
            ADVANCE(at, c.step);
        }
    } else {
        EACH_ACTIVE (mask)
            STORE_LANE(at + l * c.step);
    }
}
