// What the parts that write accesses to memory share. Not for use outside them.
#pragma once

#include "base/checked.h"
#include "device/cpu/native/writer.h"

static inline unsigned size_of(const Op *op) {
    return (unsigned)op->size * op->count;
}

static inline unsigned words_of(const Op *op) {
    return (unsigned)size_div_up(size_of(op), sizeof(Word));
}

// How the lanes' addresses lie.
typedef struct {
    uint32_t id; // the register's value
    Shape shape;
    const char *base; // of the row; without the register's value, if that is the index
    uint32_t scale;
    bool is_short;   // only the low word counts, so a negative index does no harm
    bool is_wide;    // there is no index of one word
    bool has_step;   // along a row, they are known to be `step` bytes apart
    bool goes_back;  // from the row's last lane to its first
    bool may_be_row; // or it is worth a look
    bool may_be_column;
    unsigned step;
    uint32_t stride; // of the index
} Addressing;

// write_address.c
Addressing addressing_of(Writer *w, const Step *step);
// Leaves the indices in x@, with their upper words in y@ if they are wide, and gives their base.
// Wide ones count from the start of `site`.
const char *write_indices(Writer *w, const Step *step, const Addressing *a, bool is_wide,
                          const char *site);
// Opens a scope with the site s, and with h for what is tried first.
void write_site(Writer *w, const Step *step, const Addressing *a);
// Gives the frame the lanes' indices, and defines `access` and `base` to go with them.
void write_access(Writer *w, const Step *step, const Addressing *a, const char *site);

// write_memory.c: between a step's values, t@, and the frame's words.
void write_packing(Writer *w, const Step *step);
void write_unpacking(Writer *w, const Step *step);
void write_words_out(Writer *w, const Op *op);
void write_words_in(Writer *w, const Op *op);
void write_poll(Writer *w, const Op *op);
