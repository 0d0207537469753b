// Access patterns: what a kernel's addresses and bounds say of its slots. No name and no argument's
// value goes into them.
#pragma once

#include "analysis/signature.h"

// Over a slot's addresses: those of its stores, then those of its loads.
#define EACH_ADDRESS(address, slot) \
    for (const Poly *address = pattern_next(slot, NULL); address; \
         address = pattern_next(slot, address))

// The first, after NULL; NULL after the last.
const Poly *pattern_next(const Slot *slot, const Poly *address);

// Fills in each slot's `indexing`.
void pattern_gather(Signature *signature, const AtomSet *meet_index, const AtomSet *end_loops);

// How many axes of the launch the kernel reads.
size_t pattern_dimensions(const Signature *signature);
// Adds the slots that a term grows with, through quotients that all threads share too.
void term_add_slots(const Signature *signature, const Term *term, AtomSet *slots);
// What the term grows by for each unit of `atom`, where that multiplies something; else 0.
uint64_t term_stride(const Signature *signature, const Term *term, Atom atom);
// The bytes that an address moves for each unit of `number`, where that multiplies an index; or 0.
uint64_t pattern_stride(const Signature *signature, const Slot *resource, const Slot *number);
// The same for a row's length, counting also the steps between the rows that one thread takes.
uint64_t pattern_row_step(const Signature *signature, const Slot *resource, const Slot *length);
// Whether `number` multiplies an index or a loop's counter there, and not just other numbers.
bool pattern_steps_by(const Signature *signature, const Slot *resource, const Slot *number);
// Whether there are some, and no number multiplies or divides an index in any.
bool pattern_is_flat(const Polys *addresses);
// The same of its first address, which a loop's later rounds do not cloud.
bool pattern_starts_flat(const Slot *resource);
// The one axis whose blocks move along the resource's rows; else -1.
int pattern_column_axis(const Slot *resource);

// Whether a factor is an index, a loop's counter or some other value that is no polynomial.
static inline bool term_moves(const Term *term) {
    return term_varies(term) || term->atoms[0] >= ATOM_OPAQUE;
}
