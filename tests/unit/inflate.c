// Seeded properties of the inflater, with zlib as the oracle.
#include "unit.h"

#include "base/checked.h"
#include "image/inflate.h"

#include <stdlib.h>
#include <zlib.h>

enum { WINDOW = 32768, END = 256, LITERALS = 286, DISTANCES = 30 };

static uint64_t seed;

static uint32_t below(size_t limit) {
    return (uint32_t)(random_next(&seed) % limit);
}

// Small numbers as often as large ones.
static uint32_t any_scale(unsigned bits) {
    return below((size_t)1 << below(bits + 1));
}

// In pieces and reads of random sizes. False if it is refused; what it gives must be right.
static bool inflates_to(Bytes stream, Bytes right) {
    VEC(Bytes) pieces = {0};
    for (size_t at = 0, longest = any_scale(17) + 2, size; at < stream.size; at += size) {
        size = below(longest);
        size = MIN(size, stream.size - at);
        VEC_ADD(&arena, &pieces, (Bytes){stream.data + at, size});
    }
    VEC_ADD(&arena, &pieces, (Bytes){stream.data, 0});
    size_t most = any_scale(17) + right.size / 100 + 1;
    setenv("PTXRUN_PORTABLE", below(2) ? "1" : "", 1);
    Inflater *inflater = inflater_create(&arena, pieces.items, pieces.count, most);
    require(inflater, "%s", "out of memory");
    bool is_same = true;
    for (size_t at = 0, size; at < right.size; at += size) {
        size = below(2) ? most : below(most + 1);
        size = MIN(size, right.size - at);
        const uint8_t *got = inflater_read(inflater, size);
        if (!got)
            return false;
        is_same &= memcmp(got, right.data + at, size) == 0;
    }
    uint32_t stated;
    if (!inflater_finish(inflater, &stated))
        return false;
    assert_true(is_same);
    assert_int_equal(stated, adler32_z(1, right.data, right.size));
    return true;
}

// Stretches of noise, of grain, and of repeats from near and far.
static Bytes random_bytes(size_t size) {
    uint8_t *bytes = arena_alloc(&arena, size + 1);
    require(bytes, "%s", "out of memory");
    for (size_t at = 0, longest = any_scale(17) + 1; at < size;) {
        size_t kind = below(3), back = any_scale(15) + 1, spread = any_scale(8) + 1,
               end = at + below(longest) + 1;
        for (; at < MIN(end, size); at++)
            bytes[at] = (uint8_t)(kind == 0 && back <= at ? bytes[at - back]
                                  : kind == 1             ? below(spread) - below(spread)
                                                          : any_scale(8));
    }
    return (Bytes){bytes, size};
}

static Bytes deflate_with_zlib(Bytes plain) {
    static const int flushes[] = {Z_NO_FLUSH, Z_SYNC_FLUSH, Z_PARTIAL_FLUSH, Z_BLOCK, Z_FULL_FLUSH};
    size_t room = 2 * plain.size + 4096, longest = plain.size / (below(20) + 1) + 1;
    uint8_t *out = arena_alloc(&arena, room);
    z_stream z = {.next_in = (uint8_t *)plain.data, .next_out = out, .avail_out = (uInt)room};
    int level = (int)below(7), window = below(2) ? MAX_WBITS : 9 + (int)below(7),
        memory = 1 + (int)below(9);
    assert_int_equal(deflateInit2(&z, level, Z_DEFLATED, window, memory, (int)below(Z_FIXED + 1)),
                     Z_OK);
    while (z.total_in < plain.size) {
        z.avail_in = (uInt)MIN(longest, plain.size - z.total_in);
        assert_int_equal(deflate(&z, flushes[below(COUNT_OF(flushes))]), Z_OK);
    }
    assert_int_equal(deflate(&z, Z_FINISH), Z_STREAM_END);
    deflateEnd(&z);
    return (Bytes){out, z.total_out};
}

TEST(what_zlib_writes_is_read) {
    seed = 1;
    for (size_t round = 0; round < 400; round++) {
        Bytes plain = random_bytes(round % 2 ? below(300000) : any_scale(16));
        require(inflates_to(deflate_with_zlib(plain), plain), "round %zu is refused", round);
        arena_free(&arena);
    }
}

// A writer of streams that zlib would read but never write: any codes, and any symbols in them.
typedef struct {
    Text stream;
    uint64_t pending;
    unsigned count;
    size_t size; // inflated
} Writer;

typedef struct {
    uint8_t lengths[LITERALS];
    uint16_t codes[LITERALS];
    uint16_t symbols[LITERALS];
    size_t used;
} Code;

static void put(Writer *w, uint32_t value, unsigned count) {
    w->pending |= (uint64_t)value << w->count;
    for (w->count += count; w->count >= 8; w->count -= 8, w->pending >>= 8)
        text_putc(&w->stream, (char)w->pending);
}

static void put_code(Writer *w, uint32_t code, unsigned length) {
    while (length--)
        put(w, code >> length & 1, 1);
}

// Splits leaves of a tree at random, which keeps the code whole. `first` is sure to be in it.
static Code random_code(size_t symbols, uint16_t first) {
    Code code = {.symbols = {first}, .used = 1};
    for (size_t wanted = below(2) ? below(symbols) : any_scale(4), tries = 0;
         code.used <= wanted && tries < 2000; tries++) {
        size_t leaf = code.symbols[below(2) ? below(code.used) : code.used - 1];
        size_t other = symbols > END && below(2) ? END + below(symbols - END) : below(symbols);
        if (other != leaf && !code.lengths[other] && code.lengths[leaf] < 15) {
            code.lengths[other] = ++code.lengths[leaf];
            code.symbols[code.used++] = (uint16_t)other;
        }
    }
    code.lengths[first] = MAX(code.lengths[first], 1);
    for (uint32_t length = 1, next = 0; length <= 15; length++, next *= 2)
        for (size_t i = 0; i < symbols; i++)
            if (code.lengths[i] == length)
                code.codes[i] = (uint16_t)next++;
    return code;
}

static void put_match(Writer *w, const Code *literals, size_t symbol, const Code *distances) {
    static const uint16_t lengths[] = {3,  4,  5,  6,   7,   8,   9,   10,  11, 13,
                                       15, 17, 19, 23,  27,  31,  35,  43,  51, 59,
                                       67, 83, 99, 115, 131, 163, 195, 227, 259};
    size_t i = symbol - END - 1, far = distances->symbols[below(distances->used)], nearest = 1;
    for (size_t k = 0; k < far; k++)
        nearest += (size_t)1 << (MAX(k / 2, 1) - 1);
    unsigned far_bits = (unsigned)MAX(far / 2, 1) - 1,
             length_bits =
                 i < 28 ? (unsigned)__builtin_ctz((unsigned)(lengths[i + 1] - lengths[i])) : 0;
    uint32_t longer = below(1U << length_bits),
             further = below(4) ? below(1U << far_bits) : (1U << far_bits) - 1;
    if (nearest + further > w->size)
        return;
    put_code(w, literals->codes[symbol], literals->lengths[symbol]);
    put(w, longer, length_bits);
    put_code(w, distances->codes[far], distances->lengths[far]);
    put(w, further, far_bits);
    w->size += i < 28 ? lengths[i] + longer : 258;
}

static void put_random_block(Writer *w, bool is_last) {
    Code literals = random_code(LITERALS, END),
         distances = random_code(DISTANCES, (uint16_t)below(DISTANCES));
    put(w, is_last | 2 << 1 | (LITERALS - END - 1) << 3 | (DISTANCES - 1) << 8 | 15 << 13, 17);
    for (int i = 0; i < 19; i++)
        put(w, i < 3 ? 0 : 4, 3);
    for (size_t i = 0; i < LITERALS + DISTANCES; i++)
        put_code(w, i < LITERALS ? literals.lengths[i] : distances.lengths[i - LITERALS], 4);
    for (size_t left = any_scale(12); left--;) {
        // Short codes, which make phrases, are picked more often.
        size_t symbol = literals.symbols[below(literals.used)];
        for (size_t again = below(6); again--;) {
            size_t other = literals.symbols[below(literals.used)];
            symbol =
                other != END && literals.lengths[other] < literals.lengths[symbol] ? other : symbol;
        }
        if (symbol > END)
            put_match(w, &literals, symbol, &distances);
        else if (symbol < END)
            put_code(w, literals.codes[symbol], literals.lengths[symbol]), w->size++;
    }
    put_code(w, literals.codes[END], literals.lengths[END]);
}

TEST(any_codes_are_read_as_zlib_reads_them) {
    seed = 2;
    for (size_t round = 0; round < 150; round++) {
        Writer w = {.stream = {.arena = &arena}};
        text_puts(&w.stream, "\x78\x01");
        while (w.size < (size_t)5 * WINDOW)
            put_random_block(&w, false);
        put_random_block(&w, true);
        put(&w, 0, (8 - w.count) % 8);

        uint8_t *plain = arena_alloc(&arena, w.size + 1);
        z_stream z = {.next_in = (uint8_t *)w.stream.data + 2,
                      .avail_in = (uInt)w.stream.length - 2,
                      .next_out = plain,
                      .avail_out = (uInt)w.size + 1};
        assert_int_equal(inflateInit2(&z, -MAX_WBITS), Z_OK);
        assert_int_equal(inflate(&z, Z_FINISH), Z_STREAM_END);
        inflateEnd(&z);
        put(&w, __builtin_bswap32((uint32_t)adler32_z(1, plain, z.total_out)), 32);
        require(inflates_to(text_bytes(&w.stream), (Bytes){plain, z.total_out}),
                "round %zu is refused", round);
        arena_free(&arena);
    }
}

TEST(too_few_or_too_many_bytes_are_refused) {
    seed = 3;
    for (size_t round = 0; round < 200; round++) {
        Bytes plain = random_bytes(1 + (round % 4 ? any_scale(10) : below(100000)));
        Bytes stream = deflate_with_zlib(plain);
        assert_true(inflates_to(stream, plain));
        assert_false(inflates_to(stream, (Bytes){plain.data, plain.size - 1}));
        assert_false(inflates_to(stream, (Bytes){plain.data, plain.size + 1}));
        assert_false(inflates_to((Bytes){stream.data, stream.size + 1}, plain));
        for (size_t lost = 1; lost <= stream.size; lost += 1 + lost / 8 * lost)
            assert_false(inflates_to((Bytes){stream.data, stream.size - lost}, plain));
        arena_free(&arena);
    }
}

TEST(the_headers_that_zlib_refuses_are_refused) {
    seed = 4;
    uint8_t stream[] = {0, 0, 3, 0, 0, 0, 0, 1}, out[1];
    for (unsigned header = 0; header < 1 << 16; header += header % 31 ? 30 : 1) {
        stream[0] = (uint8_t)(header >> 8), stream[1] = (uint8_t)header;
        bool is_sound = uncompress(out, &(uLong){1}, stream, sizeof stream) == Z_OK;
        assert_int_equal(inflates_to((Bytes){stream, sizeof stream}, (Bytes){out, 0}), is_sound);
        arena_free(&arena);
    }
}

RUN_TESTS(CASE(what_zlib_writes_is_read), CASE(any_codes_are_read_as_zlib_reads_them),
          CASE(too_few_or_too_many_bytes_are_refused),
          CASE(the_headers_that_zlib_refuses_are_refused))
