#include "base/digest.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

__extension__ typedef unsigned __int128 Wide;

Digest digest_start(void) {
    return (Digest){(Wide)0x6c62272e07bb0142U << 64 | 0x62b821756295c58dU};
}

static Wide mix(Wide state, const uint8_t *bytes, size_t size) {
    const Wide prime = (Wide)1 << 88 | 0x13b;
    for (size_t i = 0; i < size; i++)
        state = (state ^ bytes[i]) * prime;
    return state;
}

void digest_add(Digest *digest, const void *bytes, size_t size) {
    uint8_t length[sizeof size];
    memcpy(length, &size, sizeof size);
    digest->state = mix(mix(digest->state, length, sizeof length), bytes, size);
}

void digest_add_string(Digest *digest, const char *string) {
    digest_add(digest, string, string ? strlen(string) + 1 : 0);
}

DigestHex digest_hex(const Digest *digest) {
    DigestHex hex;
    snprintf(hex.text, sizeof hex.text, "%016" PRIx64 "%016" PRIx64,
             (uint64_t)(digest->state >> 64), (uint64_t)digest->state);
    return hex;
}
