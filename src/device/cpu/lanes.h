// The common instructions, for all the lanes of a warp in one loop that the compiler vectorises.
#pragma once

#include "ptx/ptx.h"

enum { LANES = 32 };

// A bit for each lane.
typedef uint32_t Mask;

#define EACH_LANE(lane) for (unsigned lane = 0; lane < LANES; lane++)
#define EACH_ACTIVE(lane, mask) \
    for (Mask lane##_left = (mask), lane; lane##_left && (lane = first_lane(lane##_left), true); \
         lane##_left &= lane##_left - 1)

static inline unsigned first_lane(Mask mask) {
    return (unsigned)__builtin_ctz(mask);
}

// A register holds a Word for each lane, or a Long if it has 64 bits.
typedef uint32_t __attribute__((may_alias)) Word;
typedef uint64_t __attribute__((may_alias)) Long;

// `d` may be one of the inputs, but overlaps none in part.
typedef void LaneLoop(void *d, const void *a, const void *b, const void *c);

typedef struct {
    LaneLoop *loop;
    bool wide[4]; // which of d, a, b and c have 64 bits
} LaneForm;

// For modifiers such as ".rn.f32". The loop is NULL if there is none.
LaneForm lanes_find(PtxOpcode opcode, const char *modifiers);

// A loop as it is written, for the compiler of kernels.
typedef struct {
    const char *name, *result; // the latter is an expression in a, b and c
    const char *types[4];      // of d, a, b and c
    bool wide[4];
} LaneSource;

LaneSource lanes_source(LaneLoop *loop);
// What the loop of ex2 gives for one lane.
uint32_t lanes_ex2(uint32_t bits);

typedef struct {
    Mask (*mask_of)(const void *predicate);
    void (*blend[2])(void *into, const void *from, Mask mask); // Words, Longs
    bool is_avx2;
} LaneTools;

// The loops for this processor.
const LaneTools *lanes_tools(void);
