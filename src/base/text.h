// A growing run of bytes, always NUL-terminated, and small string helpers.
#pragma once

#include "base/arena.h"

#include <stdint.h>

// Start with {.arena = owner}. Running out of memory shows in arena_check.
typedef struct {
    Arena *arena;
    char *data;
    size_t length, capacity;
} Text;

// Bytes that something else owns.
typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

static inline uint32_t big_endian_32(const uint8_t *at) {
    return (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
}

// Room for `extra` more bytes and a NUL, at the returned place; NULL when memory has run out.
MUST_USE char *text_reserve(Text *text, size_t extra);
void text_append(Text *text, const void *bytes, size_t length);
void text_puts(Text *text, const char *string);
void text_putc(Text *text, char c);
PRINTF_LIKE(2) void text_printf(Text *text, const char *format, ...);
void text_put_base64(Text *text, Bytes bytes);
// Appends `item`, after `separator` unless the text is empty.
void text_join(Text *text, const char *separator, const char *item);
const char *text_string(const Text *text);
Bytes text_bytes(const Text *text);

// Cuts what does not fit. `room` is at least 1.
void string_copy(char *to, size_t room, const char *string);
bool string_is(const char *a, const char *b);
bool string_starts(const char *string, const char *prefix);
// Ignores case, as file extensions need.
bool string_ends(const char *string, const char *suffix);
// The place of `word` among the `count` names, or -1. NULL names are passed over.
int string_index(const char *word, const char *const *names, size_t count);
// Whether the `length` bytes at `word` are one of the space-separated `words`.
bool word_in(const char *word, size_t length, const char *words);
bool string_in(const char *word, const char *words);
Strings string_split(Arena *arena, const char *string, char separator);
// The number of single-character edits between two short strings, for "did you mean".
size_t string_distance(const char *a, const char *b);
// The length of the valid UTF-8 sequence at `at`, or 0.
size_t utf8_length(const char *at, size_t left);

static inline bool char_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool char_is_word(char c) {
    return char_is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static inline bool char_is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline const char *plural(uint64_t count) {
    return count == 1 ? "" : "s";
}
