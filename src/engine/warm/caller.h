// What a command gets from its process: words, environment, folder, umask and open descriptors.
// A caller sends them, and a warm worker takes them for its own while it runs that command.
#pragma once

#include "base/digest.h"
#include "base/text.h"

// A worker keeps the numbers below this for its callers, so that /dev/fd/N means the same in both.
// One message carries at most 253 descriptors.
enum { CALLER_NUMBERS = 256, CALLER_MOST_OPEN = 250 };

typedef struct {
    DigestHex build; // first, where every build looks for it
    uint32_t umask, word_count, variable_count, open_count;
    uint64_t text_size;
    uint8_t numbers[CALLER_MOST_OPEN];
} CallerHeader;

// Set the arena, and leave the rest zero.
typedef struct {
    Arena arena;
    CallerHeader header;
    Strings words, environment;            // the latter ends with NULL
    int descriptors[1 + CALLER_MOST_OPEN]; // the folder's first
    size_t descriptor_count;
} Caller;

// Lists the descriptors that this process inherited. False if a worker has no room for them.
MUST_USE bool caller_describe(DigestHex build, CallerHeader *header);
MUST_USE bool caller_send(int connection, CallerHeader header, const Strings *words);

// What a worker has in place of a caller's.
typedef struct {
    int null, filler;
    char **environment;
} Vacancy;

// Closes every descriptor from 3 to below CALLER_NUMBERS, and keeps others from taking its number.
MUST_USE bool caller_make_room(Vacancy *vacancy);
// Call caller_leave even after a failure. The header's build is then set, if it came.
MUST_USE bool caller_receive(int connection, Caller *caller);
MUST_USE bool caller_enter(const Caller *caller);
// Lets go of the caller's folder and descriptors.
void caller_leave(Caller *caller, const Vacancy *vacancy);
