// 128-bit FNV-1a: tells contents apart, but is no defence against a forger.
#pragma once

#include <stddef.h>

typedef struct {
    __extension__ unsigned __int128 state;
} Digest;

typedef struct {
    char text[33];
} DigestHex;

Digest digest_start(void);
// Each call's length is mixed in too, so "ab","c" and "a","bc" differ.
void digest_add(Digest *digest, const void *bytes, size_t size);
void digest_add_string(Digest *digest, const char *string);
DigestHex digest_hex(const Digest *digest);
