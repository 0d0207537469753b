// What the parts of the flow analysis share. Not for use outside them.
#pragma once

#include "analysis/signature.h"

typedef struct {
    Poly poly;
    AtomSet depends; // by arithmetic: a load depends on ATOM_DATA alone
    bool is_float;
} Value;

typedef struct {
    Value *value; // NULL until it is set
    size_t block; // the basic block that last set it
    uint32_t writers, readers;
    bool narrowed; // some reader takes only its low 8 or 16 bits
} Register;

// What was stored in a parameter or on the stack.
typedef struct {
    int64_t offset;
    size_t size, block;
    Value value;
} Cell;

typedef VEC(Cell) Cells;

typedef struct Frame {
    const PtxFunction *function;
    Register *registers;
    struct Frame *caller;
} Frame;

typedef enum { MAYBE, NO, YES } Truth;

// What one instruction of the kernel itself does to memory, with all that it calls.
typedef struct {
    bool stores, prints;
    AtomSet stores_by, loads_by; // what the addresses are computed from
    const Poly *difference;      // a comparison's first side less its second, as first met
    // For the thread whose path is being followed:
    Truth compared, runs; // how it comes out as a comparison; whether its guard lets it run
    bool is_on_path;
} Effect;

typedef struct {
    Arena *arena; // for results
    Arena scratch;
    Signature *signature;
    const PtxModule *module;
    const PtxFunction *kernel;
    Frame *frame;
    VEC(Cells) cells; // of the variables met so far, which `cell_places` finds by id
    Map cell_places;
    Cells spare; // stands in where there was no memory
    Effect *effects, *effect;
    AtomSet meet_index, end_loops;
    size_t budget, depth, block, walk;
    Atom next_opaque;
} Tracer;

// flow.c
// Fills in each slot's use and the signature's axes.
MUST_USE bool flow_trace(Arena *arena, Signature *signature, Error *err);
Value tracer_opaque(Tracer *t, AtomSet depends);
// In place of a polynomial that has too many terms.
Value tracer_blurred(Tracer *t, AtomSet depends);
Value tracer_read(Tracer *t, const PtxOperand *operand);
// Sets a register, or each register of a vector or pair.
void tracer_write(Tracer *t, const PtxInstruction *instruction, const PtxOperand *operand,
                  Value value);
Value tracer_join(Tracer *t, const Value *a, const Value *b);
// The pointer holds until the next call.
Cells *tracer_cells(Tracer *t, const PtxVariable *variable);

// flow_arithmetic.c: the result of an instruction that touches no memory.
Value tracer_compute(Tracer *t, const PtxInstruction *instruction);

// flow_derived.c
// The result of a division in any of the compiler's spellings; false if it is not one.
bool tracer_divide(Tracer *t, const PtxInstruction *instruction, const Value in[2], Value *out);
// The same for the lesser or greater of two numbers that all threads share.
bool tracer_extreme(Tracer *t, const PtxInstruction *instruction, const Value in[2], Poly *out);

// flow_block.c: narrows a fixed block whose threads each take several places in their tile.
void tracer_narrow_blocks(Tracer *t);

// flow_access.c
void tracer_access_memory(Tracer *t, const PtxInstruction *instruction);
void tracer_access_image(Tracer *t, const PtxInstruction *instruction);
// Notes that a value is about to be used as a global address.
void tracer_claim_pointer(Tracer *t, const Value *address);

// flow_path.c
// The result of a `setp` whose first side less its second has that sign.
Truth comparison_truth(const PtxInstruction *instruction, int sign);
// From each effect's `compared`, fills in `runs` and `is_on_path`; an undecided branch goes both
// ways. False if the path cannot be followed to its end.
bool tracer_follow_path(Tracer *t);

// flow_guard.c: fills in the bounds and guards of each axis.
void tracer_find_guards(Tracer *t);
