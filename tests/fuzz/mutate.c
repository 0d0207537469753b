// Mutations that keep text well formed more often than those of single bytes do.
#include "fuzz.h"

#include "base/checked.h"

#include <string.h>

typedef struct {
    size_t start, end;
} Span;

static size_t pick(uint64_t *seed, size_t count) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return count ? (size_t)(*seed >> 32) % count : 0;
}

static bool in_operand(char c) {
    return char_is_word(c) || c == '%' || c == '$';
}

static bool in_word(char c) {
    return !char_is_space(c) && c != ',' && c != ';';
}

static bool in_line(char c) {
    return c != '\n';
}

// The run of such characters at or after a random place.
static Span pick_span(Bytes text, bool (*inside)(char), uint64_t *seed) {
    Span span = {pick(seed, text.size), 0};
    while (span.start < text.size && !inside((char)text.data[span.start]))
        span.start++;
    for (span.end = span.start; span.end < text.size && inside((char)text.data[span.end]);)
        span.end++;
    while (span.start && inside((char)text.data[span.start - 1]))
        span.start--;
    return span;
}

static Bytes pick_edge(uint64_t *seed) {
    static const char edges[] =
        "0 1 2 3 4 5 8 16 31 32 63 64 255 256 65535 65536 1048575 2147483647 2147483648 4294967295 "
        "4294967296 1099511627776 9223372036854775807 9223372036854775808 18446744073709551615 -1 "
        "-2147483648 0.5 1e38 1e300 1e4000 inf nan";
    Span span = pick_span((Bytes){(const uint8_t *)edges, strlen(edges)}, in_word, seed);
    return (Bytes){(const uint8_t *)edges + span.start, span.end - span.start};
}

Bytes fuzz_mutate(Arena *arena, Bytes input, uint64_t *seed) {
    static bool (*const units[])(char) = {char_is_word, in_operand, in_word, in_line};
    bool (*unit)(char) = units[pick(seed, COUNT_OF(units))];
    Span old = pick_span(input, unit, seed), other = pick_span(input, unit, seed);
    Bytes new = {input.data + other.start, other.end - other.start};
    uint8_t byte = (uint8_t)pick(seed, 256);
    switch (pick(seed, 8)) {
    case 0: new.size = 0; break;
    case 1: old.end = old.start; break;
    case 2:
    case 3:
        old = pick_span(input, char_is_digit, seed);
        new = pick_edge(seed);
        break;
    case 4:
    case 5:
        old.start = pick(seed, input.size);
        old.end = MIN(old.start + 1, input.size);
        new = (Bytes){&byte, 1};
        break;
    default: break;
    }
    Text out = {.arena = arena};
    text_append(&out, input.data, old.start);
    text_append(&out, new.data, new.size);
    text_append(&out, input.data + old.end, input.size - old.end);
    return text_bytes(&out);
}
