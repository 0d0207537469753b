// How each common instruction is written for vectors. One with no form is left to the interpreter.
#pragma once

#include "device/cpu/code.h"

typedef enum {
    FORM_SCALAR = 1 << 0,       // its loop's own expression needs nothing of lanes.c
    FORM_IGNORES_NANS = 1 << 1, // every NaN that comes in gives the same result
    FORM_PASSES_NANS = 1 << 2,  // or at most another NaN
    FORM_QUIETENS = 1 << 3,     // it never gives a signalling NaN
    FORM_HALVES = 1 << 4,       // it converts halves, which 128-bit vectors cannot
} FormTrait;

typedef struct {
    // An expression in the vectors a, b, c and d; see prelude/arithmetic.h. NULL if there is none.
    const char *result;
    unsigned traits;
    LaneSource source; // has just the widths, if the instruction has no loop
} Form;

Form form_of(const Op *op, unsigned lanes);

// Whether it is one of the loops with these space-separated names.
static inline bool form_is(const Form *form, const char *names) {
    return form->source.name && string_in(form->source.name, names);
}
