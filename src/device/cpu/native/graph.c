// Cuts the kernel into basic blocks, and follows each register from its writes to its reads. The
// decoder gives one place to many short-lived registers, which come apart again here.
#include "device/cpu/native/graph.h"

#include "base/checked.h"

#include <string.h>

// Beyond these, a compiler takes minutes.
enum { MAX_STEPS = 12000, MAX_BLOCKS = 1200, MAX_CELLS = 1 << 23, MAX_FRAME = 64 << 10 };

// Rows in a warp, where they do not line up with its vectors.
enum { MAX_PIECES = 4 };

static bool passes_registers(const Op *op) {
    bool passes = false;
    VEC_EACH (place, &op->arguments)
        passes |= place->reg != 0;
    VEC_EACH (place, &op->results)
        passes |= place->reg != 0;
    return passes;
}

static const char *refusal_of(const Graph *graph) {
    static Handler *const unknown[] = {run_alloca,    run_stack_save, run_stack_restore,
                                       run_bulk_copy, run_mbarrier,   run_pending_count,
                                       NULL};
    static Handler *const waits[] = {run_barrier, run_collective, run_exit, NULL};
    const Code *code = graph->code;
    if (graph->kernel->end - graph->kernel->start > MAX_STEPS ||
        graph->kernel->frame_size > MAX_FRAME)
        return "it is too large";
    for (uint32_t i = 0; i < code->ops.count; i++) {
        const Op *op = &code->ops.items[i];
        bool is_called = i < graph->kernel->start;
        if (handler_is_among(op->run, unknown))
            return "it uses alloca, an mbarrier or a bulk copy";
        if (is_called && (op->is_ordered || handler_is_among(op->run, waits)))
            return "a function that it calls may wait or exit";
        if (!is_called && passes_registers(op))
            return "it passes registers to a function";
    }
    return NULL;
}

static void reads_of(const Op *op, Reg *regs) {
    memset(regs, 0, READS * sizeof *regs);
    memcpy(regs, op->in, sizeof op->in);
    if (op->stores && !op->loads)
        memcpy(regs + READ_DATA, op->data, op->count * sizeof *regs);
    if (op->run == run_texture && op->fetch) {
        regs[READ_FETCH] = op->fetch->level;
        memcpy(regs + READ_FETCH + 1, op->fetch->gradients, sizeof op->fetch->gradients);
        memcpy(regs + READ_FETCH + 7, op->fetch->offsets, sizeof op->fetch->offsets);
    }
    regs[READ_GUARD] = op->guard;
}

static unsigned write_count(const Op *op) {
    return op->run == run_collective ? 2 : op->loads ? op->count : op->stores ? 0 : op->out[0] != 0;
}

static bool op_jumps(const Op *op) {
    return op->run == run_branch || op->run == run_indexed_branch || op->run == run_exit;
}

// Whatever may hand the warp to the interpreter starts a block, where the live values are known.
static void mark_starts(const Graph *graph, uint32_t *block_of) {
    uint32_t first = graph->kernel->start;
    block_of[0] = 1;
    VEC_EACH (step, &graph->steps) {
        const Op *op = step->op;
        uint32_t at = step->index - first;
        bool goes_back = op->run == run_branch && op->target <= step->index;
        block_of[at] |= op->run == run_barrier || op_meets(op) ||
                        ((goes_back || op->run == run_call) && graph->polls);
        block_of[at + 1] |= op_jumps(op) || op->run == run_barrier;
        if (op->run == run_branch)
            block_of[op->target - first] = 1;
        for (Step *each = step; goes_back && each->index > op->target;)
            (--each)->is_in_loop = true;
        VEC_EACH (target, &op->targets)
            block_of[*target - first] = 1;
    }
}

static void find_blocks(Graph *graph, uint32_t *block_of) {
    uint32_t first = graph->kernel->start;
    mark_starts(graph, block_of);
    for (uint32_t at = 0; at < graph->steps.count; at++) {
        if (block_of[at] && !VEC_PUSH(graph->arena, &graph->blocks, (Block){.start = at}))
            return;
        block_of[at] = (uint32_t)graph->blocks.count - 1;
        graph->blocks.items[block_of[at]].end = at + 1;
    }
    VEC_EACH (block, &graph->blocks) {
        const Op *op = block_last(graph, block)->op;
        block->only_exits = op->run == run_exit && !op->guard && block->end == block->start + 1;
        if (op->run == run_branch)
            VEC_ADD(graph->arena, &block->next, block_of[op->target - first]);
        VEC_EACH (target, &op->targets)
            VEC_ADD(graph->arena, &block->next, block_of[*target - first]);
        if ((op->guard || !op_jumps(op)) && block->end < graph->steps.count)
            VEC_ADD(graph->arena, &block->next, block_of[block->end]);
    }
}

// What the graph's passes have for each place in the register file.
typedef struct {
    uint32_t *constants, *current; // values
    Reg *live;                     // the register, or 0
} Scratch;

static void find_live_at_start(const Graph *graph, const Block *block, const Scratch *s) {
    memset(s->live, 0, graph->places * sizeof *s->live);
    VEC_EACH (next, &block->next)
        for (size_t i = 0; i < graph->places; i++)
            s->live[i] |= graph->blocks.items[*next].live[i];
    for (uint32_t at = block->end; at-- > block->start;) {
        const Step *step = &graph->steps.items[at];
        Reg reads[READS];
        reads_of(step->op, reads);
        for (unsigned i = 0; !step->op->guard && i < step->write_count; i++)
            s->live[reg_place(step->op->out[i])] = 0;
        for (size_t i = 0; i < READS; i++)
            if (reads[i] && !s->constants[reg_place(reads[i])])
                s->live[reg_place(reads[i])] = reads[i];
    }
}

// For now, a block's `live` has registers.
static void find_liveness(Graph *graph, const Scratch *s) {
    size_t size = graph->places * sizeof *s->live;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = graph->blocks.count; i--;) {
            Block *block = &graph->blocks.items[i];
            find_live_at_start(graph, block, s);
            changed |= memcmp(block->live, s->live, size) != 0;
            memcpy(block->live, s->live, size);
        }
    }
}

static uint32_t value_add(Graph *graph, Value value) {
    value.parent = (uint32_t)graph->values.count;
    return VEC_PUSH(graph->arena, &graph->values, value) ? value.parent : 0;
}

static uint32_t value_root(const Graph *graph, uint32_t id) {
    Value *values = graph->values.items;
    while (values[id].parent != id)
        id = values[id].parent = values[values[id].parent].parent;
    return id;
}

static void values_merge(const Graph *graph, uint32_t id, uint32_t into) {
    graph_value(graph, value_root(graph, id))->parent = value_root(graph, into);
}

// A guarded write adds to the value that is there.
static void follow_block(Graph *graph, const Block *block, const Scratch *s) {
    memcpy(s->current, block->live, graph->places * sizeof *s->current);
    for (uint32_t at = block->start; at < block->end; at++) {
        Step *step = &graph->steps.items[at];
        Reg reads[READS];
        reads_of(step->op, reads);
        for (size_t i = 0; i < READS; i++) {
            size_t place = reg_place(reads[i]);
            step->reads[i] = s->constants[place] ? s->constants[place] : s->current[place];
        }
        for (unsigned i = 0; i < step->write_count; i++) {
            uint32_t *current = &s->current[reg_place(step->op->out[i])];
            if (!step->op->guard || !*current || step->op->out[i] == REG_SINK)
                *current = value_add(graph, (Value){.reg = step->op->out[i]});
            step->writes[i] = *current;
        }
    }
    VEC_EACH (next, &block->next) {
        const uint32_t *live = graph->blocks.items[*next].live;
        for (size_t i = 0; i < graph->places; i++)
            if (live[i])
                values_merge(graph, s->current[i], live[i]);
    }
}

static void name_by_roots(Graph *graph) {
    VEC_EACH (block, &graph->blocks)
        for (size_t i = 0; i < graph->places; i++)
            graph_value(graph, block->live[i] = value_root(graph, block->live[i]))->crosses = true;
    VEC_EACH (step, &graph->steps) {
        for (size_t i = 0; i < READS; i++)
            graph_value(graph, step->reads[i] = value_root(graph, step->reads[i]))->is_read = true;
        for (unsigned i = 0; i < step->write_count; i++)
            graph_value(graph, step->writes[i] = value_root(graph, step->writes[i]))->writes++;
    }
}

static void add_constant(Graph *graph, const Scratch *s, Reg reg, uint64_t constant) {
    s->constants[reg_place(reg)] =
        value_add(graph, (Value){.reg = reg,
                                 .is_constant = true,
                                 .is_fixed = true,
                                 .constant = reg_is_wide(reg) ? constant : (uint32_t)constant});
}

static void find_values(Graph *graph) {
    Arena *arena = graph->arena;
    Scratch s = {arena_array(arena, graph->places, sizeof *s.constants),
                 arena_array(arena, graph->places, sizeof *s.current),
                 arena_array(arena, graph->places, sizeof *s.live)};
    VEC_EACH (block, &graph->blocks) {
        block->live = arena_array(arena, graph->places, sizeof *block->live);
        block->waiting = arena_array(arena, graph->blocks.count, sizeof *block->waiting);
    }
    if (!s.constants || !s.current || !s.live || arena->exhausted)
        return;
    add_constant(graph, &s, REG_ZERO, 0);
    add_constant(graph, &s, graph->kernel->frame, window_start(WINDOW_LOCAL) + STACK_START);
    VEC_EACH (constant, &graph->code->constants)
        add_constant(graph, &s, constant->reg, constant->value);
    find_liveness(graph, &s);
    VEC_EACH (block, &graph->blocks)
        for (size_t i = 0; i < graph->places; i++)
            block->live[i] = block->live[i] ? value_add(graph, (Value){.reg = block->live[i]}) : 0;
    for (size_t i = 0; i < graph->blocks.count && !arena->exhausted; i++)
        follow_block(graph, &graph->blocks.items[i], &s);
    if (!arena->exhausted)
        name_by_roots(graph);
}

// By the interpreter's own loop, whose expression a scalar is written with.
static uint64_t fold(const Graph *graph, const Step *step) {
    _Alignas(64) union {
        Word words[LANES];
        Long longs[LANES];
    } regs[4] = {0};
    const bool *is_wide = step->form.source.wide;
    for (size_t i = 1; i < COUNT_OF(regs); i++) {
        uint64_t constant = graph_value(graph, step->reads[i - 1])->constant;
        if (is_wide[i])
            regs[i].longs[0] = constant;
        else
            regs[i].words[0] = (Word)constant;
    }
    step->op->loop(regs, regs + 1, regs + 2, regs + 3);
    return is_wide[0] ? regs->longs[0] : regs->words[0];
}

// The block's sides, and what is made of nothing but those and constants.
static void find_fixed(const Graph *graph) {
    VEC_EACH (step, &graph->steps) {
        const Op *op = step->op;
        Value *value = graph_value(graph, step->writes[0]);
        uint32_t axis = op->target - SPECIAL_BLOCK_DIM;
        bool folds = step->form.traits & FORM_SCALAR;
        for (size_t i = 0; i < MAX_INPUTS; i++)
            folds &= graph_value(graph, step->reads[i])->is_fixed;
        if (value->writes != 1 || op->guard || !(folds || (op->run == run_special && axis < 3)))
            continue;
        value->is_fixed = true;
        value->constant = folds ? fold(graph, step) : graph->shape.sides[axis];
    }
}

// Nothing waits on an atomic whose result is dropped, and the order of integer ones cannot show.
static void find_polling(Graph *graph) {
    graph->polls = false;
    VEC_EACH (step, &graph->steps) {
        const Op *op = step->op;
        bool is_atomic = op->run == run_atomic;
        graph->waits |=
            is_atomic ? op->target < ATOMIC_COMPUTED || graph_value(graph, step->writes[0])->is_read
                      : op->is_ordered && op->loads;
        graph->polls |= graph->waits || (is_atomic && ptx_type_is_float(op->mode.types[0]));
    }
}

// Rows of half a vector take narrower vectors.
static void find_rows(Graph *graph) {
    const uint32_t *sides = graph->shape.sides;
    uint32_t width = sides[0], power = MIN(width & (0 - width), LANES);
    unsigned row = graph->shape.joins || sides[1] * sides[2] == 1 ? LANES : power,
             pieces = (width - power + LANES - 1) / width + 1;
    graph->lanes = row == 8 ? MIN(graph->lanes, 8) : graph->lanes;
    bool is_short = row < MAX(graph->lanes, 8);
    graph->is_ragged = is_short && pieces <= MAX_PIECES;
    graph->row = graph->is_ragged ? LANES : is_short ? 0 : row;
    graph->rows = graph->is_ragged ? pieces : graph->row ? LANES / graph->row : 1;
}

const char *graph_build(Arena *arena, const Code *code, unsigned lanes, BlockShape shape,
                        Graph *graph) {
    uint32_t threads = shape.sides[0] * shape.sides[1] * shape.sides[2];
    *graph = (Graph){.arena = arena,
                     .code = code,
                     .shape = shape,
                     .lanes = lanes,
                     .warps = (unsigned)size_div_up(threads, LANES),
                     .kernel = &code->routines[code->kernel->id],
                     .places = reg_place((Reg)code->file_size)};
    find_rows(graph);
    const char *refusal = refusal_of(graph);
    if (refusal)
        return refusal;
    for (uint32_t i = graph->kernel->start; i < graph->kernel->end; i++) {
        const Op *op = &code->ops.items[i];
        graph->polls |= op->is_ordered;
        VEC_ADD(arena, &graph->steps,
                (Step){.op = op,
                       .index = i,
                       .write_count = write_count(op),
                       .form = form_of(op, graph->lanes)});
    }
    uint32_t *block_of = arena_array(arena, graph->steps.count + 1, sizeof *block_of);
    if (block_of && !arena->exhausted)
        find_blocks(graph, block_of);
    if (graph->blocks.count > MAX_BLOCKS || graph->blocks.count * graph->places > MAX_CELLS)
        return "it is too large";
    if (!arena->exhausted)
        find_values(graph);
    if (arena->exhausted)
        return "memory has run out";
    find_fixed(graph);
    find_polling(graph);
    shapes_find(graph);
    contents_find(graph);
    slopes_find(graph);
    scopes_find(graph);
    if (shape.joins && !join_is_unseen(graph))
        return "its blocks cannot be joined";
    if (stretches_find(graph) > (size_t)2 * MAX_STEPS)
        return "it is too large";
    return arena->exhausted ? "memory has run out" : NULL;
}
