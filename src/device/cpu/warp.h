// A launch while it runs: the grid, a worker for each block that is under way, and that
// block's warps.
#pragma once

#include "device/cpu/code.h"

#include <pthread.h>
#include <stdatomic.h>

enum { MAX_WARPS = 32, BARRIERS = 16 };

// Compiled code may read so far outside a block's shared memory, for lanes that take no part.
enum { SHARED_MARGIN = 1024 };

// Jumps back wait for this many ordered loads before they let other lanes run.
enum { POLLS_BEFORE_A_NAP = 256, POLLED_ADDRESSES = 8 };

// Where cooperative groups keep the grid's barrier, in the workspace of a cooperative launch.
enum { WORKSPACE_BARRIER = 4, WORKSPACE_SIZE = 8 };

typedef struct Worker Worker;
typedef struct Observer Observer;
typedef struct Observed Observed;
typedef struct Compilation Compilation;
typedef struct Runtime Runtime;

typedef struct {
    const Cpu *cpu;
    const Module *module;
    const Launch *launch;
    const Code *code;
    const LaneTools *tools;
    uint32_t threads, warps;   // in a block
    uint64_t blocks, resident; // the latter can be under way at once
    uint64_t workspace;        // 0 unless the launch is cooperative
    Word thread_index[3][MAX_WARPS * LANES];
    double deadline;
    atomic_uint_fast64_t next_block;
    atomic_uint_fast64_t first_failure; // later blocks are given up; earlier ones may fail sooner
    atomic_bool timed_out, lost_output;
    atomic_size_t printed, fences;
    atomic_size_t refused; // the largest request that the heap gave null
    pthread_mutex_t notes_lock;
    Observer *observer; // NULL in a plain launch
    bool has_one_runner;

    Native *native;                           // NULL if the launch keeps to the interpreter
    _Atomic(const Compilation *) compilation; // once it is there
    pthread_t launcher;
    double start; // on its processor clock
    uint64_t compiled_blocks;
} Grid;

typedef struct {
    const Op *op;
    const Routine *routine;
    uint32_t frame; // the caller's
    bool saved;     // the routine was running already, so its registers were put aside
} Call;

typedef enum { AWAITS_WRITE, AWAITS_GRID, AWAITS_MBARRIER } Awaited;

struct Warp {
    uint8_t *file;
    uint32_t pc;
    uint32_t rejoin; // where other lanes wait to run; on reaching it, lanes are chosen anew
    Mask active, alive;
    Mask at_barrier, at_collective, napping;
    uint32_t pcs[LANES]; // of the lanes that are not active
    Worker *worker;
    const Grid *grid;
    uint32_t index;
    uint32_t polls;   // ordered loads since it last let others run
    uint32_t meeting; // how often its lanes have synchronised
    bool has_arrived; // its barrier has counted it
    // The worker's count of releases, at the warp's last release and its last ordered load.
    uint64_t released, acquired;
    uint64_t polled[POLLED_ADDRESSES]; // where its latest ordered loads were
    uint32_t next_polled;
    const Op *last_poll;
    Awaited awaits; // by that, if it is waiting at all

    bool is_compiled;    // compiled code has its registers and its place
    uint32_t untold_end; // a WarpEnd that the scheduler has yet to hear of, or 0

    uint8_t *stacks;
    uint32_t frame[LANES], top[LANES]; // offsets in each lane's stack
    VEC(Call) calls[LANES];
    VEC(uint64_t) saved[LANES];
};

typedef struct {
    uint32_t warps, expected; // the latter is 0 for the whole block
    uint32_t threads, votes;
} Barrier;

typedef struct {
    uint64_t phase, block;
    const Text *text;
    size_t start, end;
} Printing;

typedef struct Shadow Shadow;
typedef struct Flights Flights;

struct Worker {
    Grid *grid;
    Arena arena;
    Warp warps[MAX_WARPS];
    uint64_t block, turn_end; // it has taken the blocks up to the latter
    uint64_t row_start;       // the first block with this y and z
    uint32_t block_index[3];
    uint8_t *shared;
    Barrier barriers[BARRIERS];
    uint32_t patience;           // jumps back until the clock is read
    uint64_t epoch, first_epoch; // barriers passed, in all and when the block started
    uint64_t releases;
    uint64_t phase; // grid-wide syncs that the block has come to
    // What shows that a block is not just waiting: a store, or a look at some new place.
    bool has_acted;
    bool has_napped, is_under_way;
    uint64_t state_hash;    // of its warps, when it last gave way
    Shadow *shadows;        // under --check, for each granule of shared memory
    uint8_t *stack_written; // and for each byte of the stacks
    Flights *flights;       // and each thread's asynchronous copies
    Text output;
    VEC(Printing) printings;
    Error err;
    Fault fault;
    const char *fault_line;
    Observed *observed;   // NULL in a plain launch
    Runtime *runtime;     // NULL until it runs compiled code
    bool starts_compiled; // its block, which has not yet run
    uint64_t compiled_blocks;
    _Alignas(16) uint8_t nowhere[16]; // what inactive lanes load and store
};

static inline void *reg_at(const Warp *warp, Reg reg) {
    return warp->file + (reg & ~1U);
}

static inline uint64_t reg_get(const Warp *warp, Reg reg, unsigned lane) {
    return reg_is_wide(reg) ? ((const Long *)reg_at(warp, reg))[lane]
                            : ((const Word *)reg_at(warp, reg))[lane];
}

static inline void reg_set(const Warp *warp, Reg reg, unsigned lane, uint64_t value) {
    if (reg_is_wide(reg))
        ((Long *)reg_at(warp, reg))[lane] = value;
    else
        ((Word *)reg_at(warp, reg))[lane] = (Word)value;
}

// Where to write a result for all lanes. reg_commit then gives it to those of `mask`.
static inline void *reg_target(const Warp *warp, Reg reg, Mask mask) {
    return reg_at(warp, mask == warp->alive ? reg : REG_SCRATCH);
}

static inline void reg_commit(const Warp *warp, Reg reg, Mask mask) {
    if (mask != warp->alive)
        warp->grid->tools->blend[reg_is_wide(reg)](reg_at(warp, reg), reg_at(warp, REG_SCRATCH),
                                                   mask);
}

// The active lanes that its guard lets through.
static inline Mask op_lanes(const Warp *warp, const Op *op) {
    return !op->guard ? warp->active
                      : warp->active &
                            (warp->grid->tools->mask_of(reg_at(warp, op->guard)) ^ op->guard_flip);
}

// False if the block is to stop.
static inline bool op_run(Warp *warp, const Op *op, Mask mask) {
    if (!op->loop)
        return op->run(warp, op, mask);
    op->loop(reg_target(warp, op->out[0], mask), reg_at(warp, op->in[0]), reg_at(warp, op->in[1]),
             reg_at(warp, op->in[2]));
    reg_commit(warp, op->out[0], mask);
    return true;
}

static inline const Op *lane_op(const Warp *warp, unsigned lane) {
    return &warp->grid->code->ops.items[warp->pcs[lane]];
}

static inline uint8_t *lane_stack(const Warp *warp, unsigned lane) {
    return warp->stacks + lane * warp->grid->code->stack_size;
}

static inline Mask warp_ready(const Warp *warp) {
    return warp->alive & ~(warp->at_barrier | warp->at_collective | warp->napping);
}

// Of two remedies, the one for whoever made the launch: ptxrun's settings, or a program's host
// code.
static inline const char *remedy_for(const Warp *warp, const char *settings, const char *host) {
    return warp->grid->launch->host ? host : settings;
}

// schedule.c
// Gives a worker its registers, stacks and shared memory. False if there is no room.
bool worker_prepare(Worker *worker);
// Zeroed, and aligned for any vector; NULL if there is no room.
uint8_t *worker_bytes(Worker *worker, size_t size);
// Runs every block. False after a fault, or with no error if time ran out.
bool grid_run(Grid *grid, Error *err);

// The first four have one for each of x, y and z.
typedef enum {
    SPECIAL_THREAD = 0,
    SPECIAL_BLOCK = 3,
    SPECIAL_BLOCK_DIM = 6,
    SPECIAL_GRID_DIM = 9,
    SPECIAL_LANE = 12,
    SPECIAL_LANES_BELOW,
    SPECIAL_LANES_UP_TO,
    SPECIAL_OWN_LANE,
    SPECIAL_LANES_FROM,
    SPECIAL_LANES_ABOVE,
    SPECIAL_WARP,
    SPECIAL_WARP_SLOTS,
    SPECIAL_ONE,
    SPECIAL_DYNAMIC_SHARED,
    SPECIAL_ALL_SHARED,
    SPECIAL_CLOCK,
    SPECIAL_CLOCK_HIGH,
    SPECIAL_WORKSPACE_HIGH,
    SPECIAL_WORKSPACE,
    SPECIAL_ZERO,
} Special;

// warp.c
// Runs until no lane can go on. False if the block is to stop.
bool warp_run(Warp *warp);
// Makes those active that are furthest behind. False if none can go on.
bool warp_choose_lanes(Warp *warp);
// Takes lanes out of those that run, to go on from `pc`.
void warp_park(Warp *warp, Mask mask, uint32_t pc);
void reg_fill(const Warp *warp, Reg reg, Mask mask, uint64_t value);
void warp_poll(Warp *warp, const Op *op, uint64_t address);
// False once time has run out, or an earlier block has failed.
bool worker_may_go_on(Worker *worker);
// Its time is over, or its work has been interrupted.
bool grid_must_end(const Grid *grid, double now);
// -1 for a special register that the executor lacks.
int special_find(const char *name);
Handler run_scalar, run_special, run_branch, run_indexed_branch, run_exit, run_trap;

// observer.c: warp_run, where the worker is observed.
bool warp_run_observed(Warp *warp);

static inline bool op_computes(const Op *op) {
    return op->loop || op->run == run_scalar;
}

// call.c
Handler run_call, run_return, run_alloca, run_stack_save, run_stack_restore;
// For a call that the executor itself answers.
uint64_t call_argument(const Warp *warp, const Op *op, unsigned lane, size_t index);
void call_answer(const Warp *warp, const Op *op, unsigned lane, uint64_t result);
// Gives a lane a new frame on top of its stack.
void frame_enter(Warp *warp, unsigned lane, const Routine *routine);

// block.c
typedef enum { BARRIER_SYNC, BARRIER_ARRIVE, BARRIER_COUNT, BARRIER_ALL, BARRIER_ANY } BarrierKind;
Handler run_barrier;
void warp_start(Warp *warp);
typedef enum { BLOCK_DONE, BLOCK_STOPPED, BLOCK_WAITS } BlockState;
void block_start(Worker *worker);
// A block that waits, as it seems, for another can be run again later.
BlockState block_run(Worker *worker);

// collective.c
typedef enum {
    SHUFFLE_UP,
    SHUFFLE_DOWN,
    SHUFFLE_XOR,
    SHUFFLE_INDEX,
    VOTE_ALL,
    VOTE_ANY,
    VOTE_SAME,
    VOTE_BALLOT,
    MATCH_ANY,
    MATCH_ALL,
    REDUCE_ADD,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_AND,
    REDUCE_OR,
    REDUCE_XOR,
    ELECT,
    ACTIVE_MASK,
    WARP_BARRIER,
} Collective;
Handler run_collective;
// Carries out each collective that no lane is missing from any more.
void collectives_settle(Warp *warp);

// access.c
typedef enum {
    ATOMIC_EXCHANGE,
    ATOMIC_SWAP,
    ATOMIC_INCREMENT,
    ATOMIC_DECREMENT,
    ATOMIC_COMPUTED
} Atomic;

typedef enum {
    SPAN_NONE,
    SPAN_REGION,
    SPAN_HEAP,
    SPAN_SHARED,
    SPAN_STACK,
    SPAN_PARAMETERS
} SpanKind;

// The memory that an address is in, or is nearest to.
typedef struct {
    SpanKind kind;
    uint8_t *bytes;
    uint64_t start, size;
    const Region *region;
    const SharedVariable *shared;
} Span;

static inline Span span_of_region(const Region *region) {
    return (Span){SPAN_REGION, region->bytes, region->start, region->size, region, NULL};
}

static inline bool span_is_global(const Span *span) {
    return span->kind == SPAN_REGION || span->kind == SPAN_HEAP;
}

static inline uint64_t address_in_space(const Op *op, uint64_t address) {
    return op->space == SPACE_SHARED  ? window_start(WINDOW_SHARED) + (uint32_t)address
           : op->space == SPACE_LOCAL ? window_start(WINDOW_LOCAL) + (uint32_t)address
                                      : address;
}

uint64_t lane_address(const Warp *warp, const Op *op, unsigned lane);
// The same of any access: a surface's texel, or a texture's first. `*region` is NULL outside one.
uint64_t op_address(Warp *warp, const Op *op, unsigned lane, const Region **region);
Span span_at(const Warp *warp, unsigned lane, uint64_t address);
// Whether the operation may touch so many bytes of it, somewhere.
bool span_admits(const Span *span, const Op *op, size_t size);
// Where an access of the operation's size and kind lands; NULL after a fault.
uint8_t *lane_locate(Warp *warp, const Op *op, unsigned lane, uint64_t address);
// Copies from any address; false after a fault.
bool lane_read(Warp *warp, const Op *op, unsigned lane, uint64_t address, void *to, size_t size);
// Of 1, 2, 4 or 8 bytes.
uint64_t element_load(const uint8_t *at, size_t size);
void element_store(uint8_t *at, size_t size, uint64_t value);
// Moves op->count elements between `at` and a lane's registers.
void elements_load(const Warp *warp, const Op *op, unsigned lane, const uint8_t *at);
void elements_store(const Warp *warp, const Op *op, unsigned lane, uint8_t *at);
// What each lane stores, if that fits in a word; else false.
bool elements_pack(const Warp *warp, const Op *op, Word *restrict words);
// Updates memory by the operands from in[1] on. Leaves the old value in in[0], and gives the new.
uint64_t atomic_apply(const Op *op, uint8_t *at, uint64_t *in, bool is_global);
Handler run_load, run_store, run_load_parameter, run_atomic, run_test_space, run_fence;

// async.c
typedef enum {
    MBARRIER_INIT,
    MBARRIER_INVALIDATE,
    MBARRIER_ARRIVE,
    MBARRIER_DROP,
    MBARRIER_EXPECT_BYTES,
    MBARRIER_COMPLETE_BYTES,
    MBARRIER_TEST_STATE,
    MBARRIER_TEST_PARITY,
} MbarrierAction;
Handler run_load_part, run_bulk_copy, run_copies_commit, run_copies_wait, run_mbarrier,
    run_pending_count;
// Those that run_load_part fills with no zeroes.
Mask lanes_loading_all(const Warp *warp, const Op *op, Mask mask);

// sanitizer.c: what --check adds. Call them just before the access; false after a fault.
bool check_prepare(Worker *worker);
bool check_access(Warp *warp, const Op *op, unsigned lane, const Span *span, uint64_t offset);
// The same for lanes that are all in the span of the first.
bool check_together(Warp *warp, const Op *op, Mask mask, uint8_t *const *at);
void check_new_frame(const Warp *warp, unsigned lane);
void check_new_stack(const Warp *warp, unsigned lane, uint32_t from);
void check_ordering(Warp *warp, const Op *op);
void check_copies_commit(Warp *warp, unsigned lane);
// Lands the lane's copies, but for so many of its newest groups; at -1, every one.
void check_copies_wait(Warp *warp, unsigned lane, int64_t left);
void check_barrier(Worker *worker, const Op *op);

// heap.c: a kernel's malloc and free.
Handler run_malloc, run_free;
// Of the allocation whose window holds the address; SPAN_NONE unless that is in use.
Span heap_span(const Cpu *cpu, uint64_t address);
// Its flags for --check, or NULL.
uint8_t *heap_written(const Cpu *cpu, const Span *span);
// "the memory allocated at k.cu:3"; NULL if the address was never an allocation's.
const char *heap_name(const Warp *warp, uint64_t address);
// What to say, and advise, once a request has got null.
const char *heap_refusal(Arena *arena, const Grid *grid);
const char *heap_remedy(const Grid *grid);

// view.c
// NULL if there never was one; it need not exist any more.
const CpuView *view_named(const Grid *grid, uint64_t handle);
// The view that a lane's handle names, with its memory; NULL after a fault.
const CpuView *view_of(Warp *warp, const Op *op, unsigned lane, const Region **region);
Handler run_query;

// texture.c, surface.c
typedef enum { BOUNDARY_TRAP, BOUNDARY_CLAMP, BOUNDARY_ZERO } Boundary;
Handler run_texture, run_surface;
// Of a texel that is inside the view; else 0.
uint64_t surface_address(const Warp *warp, const Op *op, unsigned lane, const CpuView *view);

// printf.c
Handler run_printf, run_assert;
// Puts what the workers printed in order. `failed` may be NULL.
MUST_USE bool printings_merge(Worker *const *workers, size_t count, const Worker *failed,
                              Text *printed);

// fault.c. Each records the fault, with its source line and thread, and is false.
PRINTF_LIKE(4) bool fault(Warp *warp, const Op *op, unsigned lane, const char *format, ...);
bool fault_deadlock(Worker *worker);
// Of a block that keeps polling, as all those under way have done for so long.
bool fault_stuck(Worker *worker, double seconds);
const char *region_name(const Warp *warp, const Region *region);
// "'out'", "shared array 'tile'" and so on.
const char *span_name(const Warp *warp, const Span *span);
// Sets what the next fault is to be told to the host as.
void fault_classify(Warp *warp, FaultKind kind, uint64_t address);
// "3,0,0"
const char *thread_name(Worker *worker, uint32_t thread);
const char *op_line(Worker *worker, const Op *op);

// fault_access.c
bool fault_access(Warp *warp, const Op *op, unsigned lane, uint64_t address, size_t size);

// fault_index.c
// What the kernel's index into the region has wrong, if it is a known slip; else NULL.
const char *index_remedy(const Warp *warp, unsigned lane, const Region *region);
// Whether it is where an unsigned index lands that stepped below 0.
bool offset_has_wrapped(int64_t offset);
// Whether the kernel's parameter for the region is known to point to unsigned bytes.
bool pointer_is_unsigned(const Warp *warp, const Region *region);
