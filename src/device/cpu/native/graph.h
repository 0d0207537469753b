// What is known of a kernel's operations before they are written as C: its basic blocks, and the
// values in its registers. Not for use outside this folder.
#pragma once

#include "device/cpu/native/forms.h"
#include "device/cpu/native/source.h"
#include "device/cpu/warp.h"

// A row is a run of a warp's lanes with the same y and z, and each x one more than the last.
typedef enum {
    SHAPE_UNIFORM, // the same in every lane that needs it: a scalar
    SHAPE_LINEAR, // a scalar for each row, and a constant stride along it, which is 0 if it is wide
    SHAPE_INDEXED, // wide: a base, plus a word for each lane times a constant scale
    SHAPE_VARYING,
} ShapeKind;

typedef struct {
    ShapeKind kind;
    uint32_t stride, scale;
    bool is_signed, is_linear; // the index
    bool has_row_bases;        // else the base is uniform
} Shape;

// How often a value is worked out. One call of compiled code runs blocks that differ only in x.
typedef enum {
    SCOPE_CALL,
    SCOPE_BLOCK,
    SCOPE_WARP, // from the thread's index, and anew after each barrier
    SCOPE_STEP,
} Scope;

// A guess at how a varying value, or a wide one's index, goes along a row of most warps.
typedef struct {
    enum { SLOPE_UNSEEN, SLOPE_KNOWN, SLOPE_UNKNOWN, SLOPE_STEEP } kind;
    uint32_t stride;
} Slope;

#define MANY_HOMES UINT32_MAX

// All the writes to a register that reach a common read. It becomes one variable.
typedef struct {
    uint32_t parent; // itself, unless it has been merged into another
    Reg reg;
    Shape shape;
    bool has_shape; // a write has been seen
    bool is_constant;
    bool is_fixed; // `constant` is known, though a step may write it, as with a side of the block
    uint64_t constant;
    bool is_read;
    uint32_t writes;   // how many steps write it
    bool crosses;      // the start of a block
    bool has_mask;     // a predicate that is worked out as a scalar too, a bit for each lane
    bool is_exact;     // which NaN it holds can be told
    bool may_signal;   // it can be a signalling NaN
    uint8_t bits;      // only so many of a narrow one's low bits can be set
    uint16_t exponent; // as a double, it is less than 2 to this power; 0 if it may be anything
    Scope scope;
    Slope slope;
    bool is_steady;  // the same in every block
    uint32_t effort; // steps that it takes in a warp's scope
    uint32_t home;   // the pointer or the variable's address that it is made from, or 0
} Value;

// The places of an operation's reads: its inputs, what it stores, a fetch's operands, its guard.
enum { READ_DATA = MAX_INPUTS, READ_FETCH = READ_DATA + 4, READ_GUARD = READ_FETCH + 10, READS };

// Value 0 is the constant 0.
typedef struct {
    const Op *op;
    uint32_t index; // of the operation
    uint32_t reads[READS], writes[4];
    unsigned write_count;
    bool blends[4]; // other lanes need what they had there
    bool is_in_loop;
    Scope scope;
    Form form;
} Step;

typedef struct {
    uint32_t start, end; // steps
    VEC(uint32_t) next;  // blocks; for a guarded jump, the one that follows comes last
    uint32_t *live;      // the value that each register brings in, or 0
    bool *waiting;       // for each block, whether lanes may wait there while this one runs
    bool is_reached, is_awaited;
    bool leads_to_barrier;
    bool only_exits; // lanes that are sent here end at once
} Block;

// What a warp can run from the kernel's start or a barrier, until it ends or comes to a barrier.
typedef struct {
    const Step *barrier; // before it, or NULL
    uint32_t resume;     // the operation after that, or 0
    uint32_t start;      // block
    bool *has;           // for each block
    VEC(uint32_t) ends;  // the `resume` of each stretch that can follow
    size_t steps;
} Stretch;

typedef struct {
    Arena *arena;
    const Code *code;
    const Routine *kernel;
    VEC(Step) steps;
    VEC(Block) blocks;
    VEC(Value) values;
    VEC(Stretch) stretches;
    BlockShape shape;
    unsigned warps, lanes; // in a block, and in a vector
    unsigned row, rows; // lanes in each, or 0 if rows are too short to use; and how many a warp has
    bool is_ragged; // they start at any lane, so each is taken as 32 lanes of which some are masked
    size_t places;  // in the register file
    bool polls;     // the order in which warps take turns at its loops can show
    bool waits;     // a loop may be waiting for another thread
    bool thins;     // a warp may come to a barrier with some of its lanes ended
} Graph;

static inline size_t reg_place(Reg reg) {
    return reg / (LANES * sizeof(Word));
}

static inline Value *graph_value(const Graph *graph, uint32_t id) {
    return &graph->values.items[id];
}

static inline bool value_is_uniform(const Graph *graph, uint32_t id) {
    return graph_value(graph, id)->shape.kind == SHAPE_UNIFORM;
}

// The same along each row.
static inline bool shape_is_flat(Shape shape) {
    return shape.kind <= SHAPE_LINEAR && !shape.stride;
}

static inline bool shape_has_vectors(Shape shape) {
    return shape.kind >= SHAPE_INDEXED && !shape.is_linear;
}

static inline const Step *block_last(const Graph *graph, const Block *block) {
    return &graph->steps.items[block->end - 1];
}

// The list ends with NULL.
static inline bool handler_is_among(Handler *run, Handler *const *handlers) {
    while (*handlers && *handlers != run)
        handlers++;
    return *handlers;
}

// The special register that counts along a row. Joined blocks of one column have no other.
static inline uint32_t row_counter(const Graph *graph) {
    return graph->shape.joins && graph->shape.sides[0] == 1 ? SPECIAL_BLOCK : SPECIAL_THREAD;
}

// Whether a collective can have to wait for lanes.
static inline bool op_meets(const Op *op) {
    return op->run == run_collective && op->in[3] && op->target != ACTIVE_MASK;
}

// graph.c. Gives why the kernel is left to the interpreter, or NULL.
const char *graph_build(Arena *arena, const Code *code, unsigned lanes, BlockShape shape,
                        Graph *graph);

// shapes.c
void shapes_find(Graph *graph);
// Of what the step computes, whichever lanes take it.
Shape step_shape(const Graph *graph, const Step *step);
// Whether lanes can leave the block by different ways.
bool block_diverges(const Graph *graph, const Block *block);

// contents.c: sets `has_mask`, `is_exact`, `may_signal`, `bits` and `exponent`.
void contents_find(Graph *graph);
bool step_compares_words(const Step *step);
// Whether it compares words that count up along a row with a bound.
bool step_tests_bound(const Graph *graph, const Step *step);

// slopes.c
void slopes_find(Graph *graph);

// scopes.c: sets each `scope` and `home`.
void scopes_find(Graph *graph);
// The variable that an address in shared memory is in, or SIZE_MAX.
size_t shared_variable_at(const Graph *graph, uint64_t address);

// joins.c: whether the kernel gives the same with its blocks joined, in a launch that may join.
bool join_is_unseen(const Graph *graph);

// stretches.c: sets `stretches` and `thins`, and gives the steps of them all.
size_t stretches_find(Graph *graph);
bool block_has_waiting(const Graph *graph, const Block *block);
