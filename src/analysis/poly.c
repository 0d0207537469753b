#include "analysis/poly.h"

#include "base/checked.h"

#include <stdlib.h>
#include <string.h>

// Far beyond any stride, and safe to negate and to add up.
#define MAX_COEFFICIENT ((int64_t)1 << 56)

bool poly_admits(int64_t value) {
    return value > -MAX_COEFFICIENT && value < MAX_COEFFICIENT;
}

Poly poly_constant(int64_t value) {
    value = MIN(MAX(value, 1 - MAX_COEFFICIENT), MAX_COEFFICIENT - 1);
    return (Poly){{{value, {0}}}, value != 0};
}

Poly poly_atom(Atom atom) {
    return (Poly){{{1, {atom}}}, 1};
}

static bool add_term(Poly *poly, Term term, int64_t scale) {
    if (__builtin_mul_overflow(term.coefficient, scale, &term.coefficient))
        return false;
    size_t at = 0;
    while (at < poly->count && memcmp(poly->terms[at].atoms, term.atoms, sizeof term.atoms) != 0)
        at++;
    if (at == MAX_TERMS)
        return false;
    if (at == poly->count)
        poly->count++;
    else if (__builtin_add_overflow(term.coefficient, poly->terms[at].coefficient,
                                    &term.coefficient))
        return false;
    poly->terms[at] = term;
    if (!term.coefficient)
        poly->terms[at] = poly->terms[--poly->count];
    return poly_admits(term.coefficient);
}

bool poly_add_scaled(const Poly *a, const Poly *b, int64_t scale, Poly *result) {
    Poly sum = *a;
    EACH_TERM (term, b)
        if (!add_term(&sum, *term, scale))
            return false;
    *result = sum;
    return true;
}

static bool term_multiply(Term *term, Atom atom) {
    size_t at = term_degree(term);
    if (at == MAX_DEGREE)
        return false;
    for (; at && term->atoms[at - 1] < atom; at--)
        term->atoms[at] = term->atoms[at - 1];
    term->atoms[at] = atom;
    return true;
}

bool poly_multiply(const Poly *a, const Poly *b, Poly *result) {
    Poly product = {0};
    EACH_TERM (left, a) {
        EACH_TERM (right, b) {
            Term term = *left;
            for (size_t i = 0; i < term_degree(right); i++)
                if (!term_multiply(&term, right->atoms[i]))
                    return false;
            if (!add_term(&product, term, right->coefficient))
                return false;
        }
    }
    *result = product;
    return true;
}

static bool has_parameter(const Term *term) {
    bool found = false;
    for (size_t i = 0; i < term_degree(term); i++)
        found |= atom_is_slot(term->atoms[i]);
    return found;
}

// Adds an unknown multiple of what the gap's terms have in common.
static bool add_multiple(Poly *sum, const Poly *gap, Atom fresh) {
    if (!gap->count)
        return true;
    Term common = {0};
    size_t with_parameter = 0;
    EACH_TERM (term, gap) {
        with_parameter += has_parameter(term);
        fresh |= term->atoms[0] & ATOM_BLURRED;
        common.coefficient =
            (int64_t)gcd_u64((uint64_t)common.coefficient, (uint64_t)llabs(term->coefficient));
        fresh |= term_varies(term) ? ATOM_VARIES : 0;
    }
    fresh |= with_parameter && with_parameter < gap->count ? ATOM_BLURRED : 0;
    // A parameter that every differing term has, such as a pitch, stays visible.
    for (size_t i = 0; i < term_degree(gap->terms); i++) {
        Atom atom = gap->terms[0].atoms[i];
        bool shared = atom_is_slot(atom) && !term_has(&common, atom);
        EACH_TERM (term, gap)
            shared &= term_has(term, atom);
        if (shared)
            term_multiply(&common, atom);
    }
    return term_multiply(&common, fresh) && add_term(sum, common, 1);
}

bool poly_join(const Poly *a, const Poly *b, Atom fresh, Poly *result) {
    Poly gap, inner = {0};
    if (!poly_add_scaled(b, a, -1, &gap))
        return false;
    // What an inner loop has added is kept apart, or it would hide the outer one's step of a row.
    EACH_TERM (term, &gap)
        if (term->atoms[0] >= ATOM_OPAQUE && term_degree(term) == 1 && !term_varies(term))
            inner.terms[inner.count++] = *term;
    *result = *a;
    return poly_add_scaled(&gap, &inner, -1, &gap) && add_multiple(result, &gap, fresh) &&
           add_multiple(result, &inner, fresh + 1);
}

Poly poly_slope(const Poly *poly, Atom atom) {
    Poly slope = {0};
    EACH_TERM (term, poly) {
        Term rest = {term->coefficient, {0}};
        bool found = false;
        for (size_t i = 0; i < term_degree(term); i++)
            if (!found && term->atoms[i] == atom)
                found = true;
            else
                rest.atoms[i - found] = term->atoms[i];
        if (found)
            slope.terms[slope.count++] = rest;
    }
    return slope;
}

bool poly_equal(const Poly *a, const Poly *b) {
    Poly gap;
    return a->count == b->count && poly_add_scaled(a, b, -1, &gap) && !gap.count;
}

bool poly_is_constant(const Poly *poly, int64_t *value) {
    *value = poly_coefficient(poly, 0, 0);
    return poly->count == (*value != 0);
}

int64_t poly_coefficient(const Poly *poly, Atom a, Atom b) {
    EACH_TERM (term, poly)
        if (term->atoms[0] == MAX(a, b) && term->atoms[1] == MIN(a, b) && !term->atoms[2])
            return term->coefficient;
    return 0;
}

bool poly_has(const Poly *poly, Atom atom) {
    EACH_TERM (term, poly)
        if (term_has(term, atom))
            return true;
    return false;
}

bool poly_has_opaque(const Poly *poly) {
    EACH_TERM (term, poly)
        if (term->atoms[0] >= ATOM_OPAQUE)
            return true;
    return false;
}

bool poly_varies(const Poly *poly) {
    EACH_TERM (term, poly)
        if (term_varies(term))
            return true;
    return false;
}

bool term_has(const Term *term, Atom atom) {
    for (size_t i = 0; i < MAX_DEGREE; i++)
        if (term->atoms[i] == atom)
            return true;
    return false;
}

size_t term_degree(const Term *term) {
    size_t degree = 0;
    while (degree < MAX_DEGREE && term->atoms[degree])
        degree++;
    return degree;
}

bool term_varies(const Term *term) {
    for (size_t i = 0; i < term_degree(term); i++)
        if (term->atoms[i] < ATOM_BLOCK_DIM || term->atoms[i] & ATOM_VARIES)
            return true;
    return false;
}
