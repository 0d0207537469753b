#include "base/text.h"

#include "base/checked.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

char *text_reserve(Text *text, size_t extra) {
    size_t needed = size_add(size_add(text->length, extra), 1);
    if (!text->data || needed > text->capacity) {
        size_t capacity = MAX(needed, size_add(size_mul(text->capacity, 2), 64));
        char *data = arena_resize(text->arena, text->data, capacity);
        if (!data)
            return NULL;
        text->data = data;
        text->capacity = capacity;
        data[text->length] = '\0';
    }
    return text->data + text->length;
}

void text_append(Text *text, const void *bytes, size_t length) {
    char *end = text_reserve(text, length);
    if (!end || !length)
        return;
    memcpy(end, bytes, length);
    end[length] = '\0';
    text->length += length;
}

void text_puts(Text *text, const char *string) {
    text_append(text, string, strlen(string));
}

void text_putc(Text *text, char c) {
    text_append(text, &c, 1);
}

void text_printf(Text *text, const char *format, ...) {
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *end = text_reserve(text, length < 0 ? SIZE_MAX : (size_t)length);
    if (!end)
        return;
    va_start(args, format);
    vsnprintf(end, (size_t)length + 1, format, args);
    va_end(args);
    text->length += (size_t)length;
}

void text_put_base64(Text *text, Bytes bytes) {
    static const char digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    for (size_t at = 0; at < bytes.size; at += 3) {
        size_t count = MIN(bytes.size - at, 3);
        uint32_t group = 0;
        char four[4];
        for (size_t i = 0; i < count; i++)
            group |= (uint32_t)bytes.data[at + i] << (16 - 8 * i);
        for (size_t i = 0; i < 4; i++)
            four[i] = digits[i <= count ? group >> (18 - 6 * i) & 63 : 64];
        text_append(text, four, sizeof four);
    }
}

void text_join(Text *text, const char *separator, const char *item) {
    if (text->length)
        text_puts(text, separator);
    text_puts(text, item);
}

const char *text_string(const Text *text) {
    return text->data ? text->data : "";
}

Bytes text_bytes(const Text *text) {
    return (Bytes){(const uint8_t *)text_string(text), text->length};
}

void string_copy(char *to, size_t room, const char *string) {
    size_t length = strnlen(string, room - 1);
    memcpy(to, string, length);
    to[length] = 0;
}

bool string_is(const char *a, const char *b) {
    return a && b && strcmp(a, b) == 0;
}

bool string_starts(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool string_ends(const char *string, const char *suffix) {
    size_t length = strlen(string), tail = strlen(suffix);
    return length >= tail && strcasecmp(string + length - tail, suffix) == 0;
}

int string_index(const char *word, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (string_is(word, names[i]))
            return (int)i;
    return -1;
}

bool word_in(const char *word, size_t length, const char *words) {
    while (*words) {
        size_t span = strcspn(words, " ");
        if (span == length && memcmp(word, words, length) == 0)
            return true;
        words += span + (words[span] == ' ');
    }
    return false;
}

bool string_in(const char *word, const char *words) {
    return word_in(word, strlen(word), words);
}

Strings string_split(Arena *arena, const char *string, char separator) {
    Strings parts = {0};
    for (;;) {
        const char *end = strchrnul(string, separator);
        VEC_ADD(arena, &parts, arena_strndup(arena, string, (size_t)(end - string)));
        if (!*end)
            return parts;
        string = end + 1;
    }
}

size_t string_distance(const char *a, const char *b) {
    size_t row[64], length = strlen(b);
    if (length >= COUNT_OF(row))
        return SIZE_MAX;
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replaced = diagonal + (*a != b[j - 1]);
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

size_t utf8_length(const char *at, size_t left) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint8_t lead = (uint8_t)at[0];
    if (lead < 0x80)
        return 1;
    size_t length = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
    if (!length || length > left)
        return 0;
    uint32_t code = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if (((uint8_t)at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | ((uint8_t)at[i] & 0x3fU);
    }
    bool surrogate = code >= 0xd800 && code < 0xe000;
    return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}
