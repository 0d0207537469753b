// What the parts of writing a source share. Not for use outside them.
//
// Value 7 is the scalar u7, the vectors v7_0, v7_1 and so on, or both if it is indexed. If it is
// wide, each of its vectors has two halves, v7_0_0 and v7_0_1. In the text that is given to
// write_parts, @ stands for the vector's number, and in write_halves' $ for the half's.
// The mask of the active lanes is m, and that of the lanes waiting at block 3 is w3.
#pragma once

#include "device/cpu/native/graph.h"
#include "device/cpu/native/source.h"

typedef struct {
    Arena *arena;
    const Graph *graph;
    Source *source;
    Text text;
    Text run;         // statements that wait to be written for one vector after the other
    const char *mask; // of the step's lanes
} Writer;

#define FORMAT(w, ...) arena_printf((w)->arena, __VA_ARGS__)

// writer.c
PRINTF_LIKE(2) void write_once(Writer *w, const char *format, ...);
PRINTF_LIKE(2) void write_parts(Writer *w, const char *format, ...);
// For a scalar that no waiting statement has read.
void write_early(Writer *w, const char *statement);
const char *both_halves(Writer *w, const char *text);
// The text for each vector, one after the other.
const char *all_parts(Writer *w, const char *text);

// A value as an expression: a scalar, the W of its low words, and the L of one half.
const char *as_scalar(Writer *w, uint32_t id);
const char *as_words(Writer *w, uint32_t id);
const char *as_longs(Writer *w, uint32_t id);
// The mask of the lanes where a predicate holds.
const char *as_mask(Writer *w, uint32_t id);
// Each gives a step's result to its value, whatever shape that has.
void assign_scalar(Writer *w, const Step *step, unsigned index, const char *scalar);
void assign_indexed(Writer *w, const Step *step, Shape shape, const char *base, const char *words);
void assign_words(Writer *w, const Step *step, unsigned index, const char *words);
void assign_longs(Writer *w, const Step *step, unsigned index, const char *longs);

// These go through the interpreter's register file. `mask` is NULL for all lanes.
void write_to_file(Writer *w, uint32_t id, const char *mask);
void write_inputs(Writer *w, const Step *step);
void write_outputs(Writer *w, const Step *step);
void write_interpreted(Writer *w, const Step *step);

// write_compute.c
void write_compute(Writer *w, const Step *step);
void write_special(Writer *w, const Step *step);
void write_collective(Writer *w, const Step *step);

// write_memory.c
void write_parameter(Writer *w, const Step *step);
void write_transfer(Writer *w, const Step *step);
void write_atomic(Writer *w, const Step *step);
void write_picture(Writer *w, const Step *step);
