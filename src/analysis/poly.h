// Integer polynomials over a kernel's unknowns: how its addresses and bounds are put together.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// An unknown. Each of the first four groups has one for x, y and z.
typedef uint32_t Atom;

enum {
    ATOM_THREAD = 1,         // threadIdx
    ATOM_BLOCK = 4,          // blockIdx
    ATOM_BLOCK_DIM = 7,      // blockDim
    ATOM_GRID_DIM = 10,      // gridDim
    ATOM_DATA = 13,          // in sets only: something loaded from memory
    ATOM_SLOT = 16,          // plus a slot's index
    ATOM_VARIABLE = 512,     // plus a variable's id: its address
    ATOM_QUOTIENT = 1 << 27, // plus an index in `derived`: one that all threads share
    ATOM_OPAQUE = 1 << 29,   // plus a serial number: a value that is no polynomial
    ATOM_BLURRED = 1 << 28,  // set in an opaque atom that hides a polynomial, and so its steps
    ATOM_VARIES = 1 << 30,   // set in an opaque atom that differs between threads
    MAX_SLOTS = ATOM_VARIABLE - ATOM_SLOT,
    MAX_DEGREE = 4,
    MAX_TERMS = 14,
};

typedef struct {
    int64_t coefficient;
    Atom atoms[MAX_DEGREE]; // in falling order; 0 where there is none
} Term;

typedef struct {
    Term terms[MAX_TERMS];
    size_t count;
} Poly;

// A set of the atoms below ATOM_VARIABLE.
typedef struct {
    uint64_t words[ATOM_VARIABLE / 64];
} AtomSet;

#define EACH_TERM(term, poly) \
    for (const Term *term = (poly)->terms; term != (poly)->terms + (poly)->count; term++)

// Whether a coefficient can be that large; a constant that cannot saturates.
bool poly_admits(int64_t value);
Poly poly_constant(int64_t value);
Poly poly_atom(Atom atom);
// These are false, leaving `result` undefined, if it has too many terms or overflows.
bool poly_add_scaled(const Poly *a, const Poly *b, int64_t scale, Poly *result);
bool poly_multiply(const Poly *a, const Poly *b, Poly *result);
// `a`, plus an unknown multiple of whatever sets `b` apart from it: either of the two.
// The unknowns are `fresh` and the atom after it.
bool poly_join(const Poly *a, const Poly *b, Atom fresh, Poly *result);

// What multiplies `atom`.
Poly poly_slope(const Poly *poly, Atom atom);

bool poly_equal(const Poly *a, const Poly *b);
bool poly_is_constant(const Poly *poly, int64_t *value);
// Of the term that is just `a`, or `a` times `b`. Zeroes give the constant term.
int64_t poly_coefficient(const Poly *poly, Atom a, Atom b);
bool poly_has(const Poly *poly, Atom atom);
bool poly_has_opaque(const Poly *poly);
bool poly_varies(const Poly *poly);

bool term_has(const Term *term, Atom atom);
size_t term_degree(const Term *term);
bool term_varies(const Term *term);

static inline bool atom_is_slot(Atom atom) {
    return atom >= ATOM_SLOT && atom < ATOM_VARIABLE;
}

static inline void atoms_add(AtomSet *set, Atom atom) {
    set->words[atom / 64] |= (uint64_t)1 << atom % 64;
}

static inline bool atoms_have(const AtomSet *set, Atom atom) {
    return set->words[atom / 64] >> atom % 64 & 1;
}

static inline void atoms_merge(AtomSet *set, const AtomSet *more) {
    for (size_t i = 0; i < ATOM_VARIABLE / 64; i++)
        set->words[i] |= more->words[i];
}

static inline bool atoms_meet(const AtomSet *a, const AtomSet *b) {
    for (size_t i = 0; i < ATOM_VARIABLE / 64; i++)
        if (a->words[i] & b->words[i])
            return true;
    return false;
}

// Whether the set holds a thread's or a block's index.
static inline bool atoms_have_index(const AtomSet *set) {
    return set->words[0] & 0x3fU << ATOM_THREAD;
}
