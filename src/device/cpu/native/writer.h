// What the parts of writing a source share. Not for use outside them.
//
// Value 7 is the scalar u7, the rows' scalars r7_0 and r7_1, or the vectors v7_0, v7_1 and so on.
// If it is wide, each vector has two halves, v7_0_0 and v7_0_1. If it is indexed, its base is one
// of the first two, and its index is in vectors or in the rows' scalars x7_0 and x7_1. In text that
// is to be repeated, @ stands for the vector's number, ` for its row's, and $ for the half's. The
// mask of the active lanes is m, and that of the lanes waiting at block 3 is w3. The warps
// that wait to resume at operation 9 are at9.
#pragma once

#include "device/cpu/native/graph.h"
#include "device/cpu/native/prelude/frame.h"

typedef struct {
    uint32_t value;
    uint64_t offset;
    PtxSpace space;
    bool stores;
} Home;

typedef struct {
    Arena *arena;
    const Graph *graph;
    Needs needs;
    Text text;
    Text run;         // statements that wait to be written for one vector after the other
    const char *mask; // of the step's lanes
    const Stretch *stretch;
    VEC(Home) homes;
    VEC(const Step *) tallies; // the first step of each
    size_t unrolled;           // accesses
    unsigned scattered;
} Writer;

#define FORMAT(w, ...) arena_printf((w)->arena, __VA_ARGS__)

static inline bool shape_has_rows(Shape shape) {
    return shape.kind == SHAPE_LINEAR || shape.has_row_bases;
}

typedef struct {
    const char *type, *name;
    bool is_vector;
} Variable;

typedef VEC(Variable) Variables;

// writer.c
Variables variables_of(Writer *w, uint32_t id);
PRINTF_LIKE(2) void write_once(Writer *w, const char *format, ...);
PRINTF_LIKE(2) void write_parts(Writer *w, const char *format, ...);
// For a scalar that no waiting statement has read.
void write_early(Writer *w, const char *statement);
const char *both_halves(Writer *w, const char *text);
// The text for each vector, one after the other.
const char *all_parts(Writer *w, const char *text);

const char *all_rows(Writer *w, const char *text);

// A value as an expression. The first is its scalar, its row's or its base; the next two are its
// index, at the start of the row and as a W; and the last two are its low words and one half.
const char *as_scalar(Writer *w, uint32_t id);
const char *as_first_index(Writer *w, uint32_t id);
const char *as_index(Writer *w, uint32_t id);
const char *as_words(Writer *w, uint32_t id);
const char *as_longs(Writer *w, uint32_t id);
// The mask of the lanes where a predicate holds.
const char *as_mask(Writer *w, uint32_t id);
// Each gives a step's result to its value, whatever shape that has.
void assign_scalar(Writer *w, const Step *step, unsigned index, const char *scalar);
// `indexed` is the value whose index it takes, if it has one.
void assign_shaped(Writer *w, const Step *step, unsigned index, Shape shape, const char *scalar,
                   uint32_t indexed);
void assign_words(Writer *w, const Step *step, unsigned index, const char *words);
void assign_longs(Writer *w, const Step *step, unsigned index, const char *longs);

// These go through the interpreter's register file. `mask` is NULL for all lanes.
void write_to_file(Writer *w, uint32_t id, const char *mask);
void write_inputs(Writer *w, const Step *step);
void write_outputs(Writer *w, const Step *step);
void write_interpreted(Writer *w, const Step *step);

// write_flow.c
void write_operation(Writer *w, const Step *step);
void write_block(Writer *w, size_t index);
// Copies what the block brings in to or from the warp's own store, unless it lives there.
void write_keeping(Writer *w, const Block *block, bool keeps);

// write_homes.c
void write_homes(Writer *w);
// Of the Site that the step is likely to reach, or NULL.
const char *home_name(Writer *w, const Step *step);

// write_compute.c
void write_compute(Writer *w, const Step *step);
void write_special(Writer *w, const Step *step);
void write_collective(Writer *w, const Step *step);

// write_memory.c
void write_parameter(Writer *w, const Step *step);
void write_transfer(Writer *w, const Step *step);
// Whether it loads or stores a packed row, or at one address.
bool step_moves_plainly(Writer *w, const Step *step);
// How many loads and stores are not known to move rows.
unsigned scattered_accesses(Writer *w);

// write_atomic.c
void write_atomic(Writer *w, const Step *step);
bool step_tallies(const Graph *graph, const Step *step);

// write_picture.c
void write_picture(Writer *w, const Step *step);
