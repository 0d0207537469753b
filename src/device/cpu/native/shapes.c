// Finds how each value follows from the thread's index, and which writes must spare the lanes that
// wait.
//
// A warp runs the lanes that are furthest behind, so it is known where others can be waiting as a
// block runs. A write that one of those would still need is blended, and makes its value vary; that
// may make a branch divergent, and more lanes wait. Shapes only ever widen, so this comes to rest.
#include "device/cpu/native/graph.h"

#include "base/checked.h"

enum { MAX_SCALE = 1 << 16 };

static const Shape uniform = {.kind = SHAPE_UNIFORM}, varying = {.kind = SHAPE_VARYING};

static Shape linear(const Graph *graph, uint32_t stride) {
    return !graph->row                   ? varying
           : !stride && graph->rows == 1 ? uniform
                                         : (Shape){.kind = SHAPE_LINEAR, .stride = stride};
}

static Shape scaled(Shape shape, const Value *factor, bool is_shift) {
    uint64_t by = is_shift ? (uint64_t)1 << MIN(factor->constant, 32) : factor->constant;
    if (shape.kind != SHAPE_INDEXED || !factor->is_fixed || !by || by > MAX_SCALE / shape.scale)
        return varying;
    shape.scale *= (uint32_t)by;
    return shape;
}

static Shape moved(Shape shape, Shape by) {
    if (shape.kind != SHAPE_INDEXED || !shape_is_flat(by))
        return varying;
    shape.has_row_bases |= by.kind == SHAPE_LINEAR;
    return shape;
}

// Addresses are kept as indices, which are half as wide and show whether they form a row.
static Shape wide_shape(const Form *form, const Value *a, const Value *b, const Value *c) {
    Shape index = {.kind = SHAPE_INDEXED,
                   .stride = a->shape.stride,
                   .scale = 1,
                   .is_signed = form_is(form, "widen_s32 wide_s32 mad_wide_s32"),
                   .is_linear = a->shape.kind <= SHAPE_LINEAR};
    if (form_is(form, "widen_s32 widen_u32"))
        return index;
    if (form_is(form, "wide_s32 wide_u32 mad_wide_s32 mad_wide_u32"))
        return moved(scaled(index, b, false), c->shape);
    if (form_is(form, "mul_64 mad_64 shl_64"))
        return moved(scaled(a->shape, b, form_is(form, "shl_64")), c->shape);
    if (form_is(form, "and_64") && b->is_fixed && b->constant <= UINT32_MAX)
        return (Shape){.kind = SHAPE_INDEXED, .scale = 1};
    if (form_is(form, "add_64") && shape_is_flat(a->shape))
        return moved(b->shape, a->shape);
    return form_is(form, "add_64 sub_64 mov_64 same_64") ? moved(a->shape, b->shape) : varying;
}

// Words wrap, and so do their strides.
static Shape narrow_shape(const Graph *graph, const Form *form, const Value *a, const Value *b,
                          const Value *c) {
    uint32_t first = a->shape.stride, second = b->shape.stride, by = (uint32_t)b->constant;
    if (form_is(form, "narrow_64") && a->shape.is_linear)
        return linear(graph, first * a->shape.scale);
    if (MAX(a->shape.kind, MAX(b->shape.kind, c->shape.kind)) > SHAPE_LINEAR)
        return varying;
    if (form_is(form, "add_32 mov_32"))
        return linear(graph, first + second);
    if (form_is(form, "sub_32"))
        return linear(graph, first - second);
    if (form_is(form, "neg_32 not_32"))
        return linear(graph, 0 - first);
    if (form_is(form, "mul_32 mad_32") && (!first || b->is_fixed) && (!second || a->is_fixed))
        return linear(graph, first * by + second * (uint32_t)a->constant + c->shape.stride);
    if (form_is(form, "shl_32") && b->is_fixed && by < 32)
        return linear(graph, first << by);
    // Bits below the stride's lowest are the same all along the row.
    if (form_is(form, "or_32 xor_32") && b->is_fixed && by < (first & (0 - first)))
        return linear(graph, first);
    return varying;
}

static Shape computed_shape(const Graph *graph, const Step *step) {
    const Value *a = graph_value(graph, step->reads[0]), *b = graph_value(graph, step->reads[1]),
                *c = graph_value(graph, step->reads[2]);
    // Ragged rows have no bases of their own.
    bool may_be_flat = !graph->is_ragged || !step->form.source.wide[0];
    if (may_be_flat && step->form.traits & FORM_SCALAR && shape_is_flat(a->shape) &&
        shape_is_flat(b->shape) && shape_is_flat(c->shape))
        return linear(graph, 0);
    return step->form.source.wide[0] ? wide_shape(&step->form, a, b, c)
                                     : narrow_shape(graph, &step->form, a, b, c);
}

static Shape special_shape(const Graph *graph, const Op *op) {
    bool counts = op->target == row_counter(graph) || op->target == SPECIAL_LANE;
    if (op->target < SPECIAL_BLOCK || counts)
        return reg_is_wide(op->out[0]) ? varying : linear(graph, counts);
    return op->target < SPECIAL_LANE || op->target >= SPECIAL_WARP ? uniform : varying;
}

Shape step_shape(const Graph *graph, const Step *step) {
    const Op *op = step->op;
    bool is_alike = true;
    for (size_t i = 0; i < MAX_INPUTS; i++)
        is_alike &= value_is_uniform(graph, step->reads[i]);
    if (op_computes(op))
        return is_alike ? uniform : computed_shape(graph, step);
    if (op->run == run_special)
        return special_shape(graph, op);
    if (op->run == run_collective)
        return op->target == ACTIVE_MASK || (op->target >= VOTE_ALL && op->target <= VOTE_BALLOT &&
                                             value_is_uniform(graph, step->reads[3]))
                   ? uniform
                   : varying;
    // One address on the stack is another place for each lane.
    bool is_common = op->space == SPACE_GLOBAL || op->space == SPACE_SHARED ||
                     (op->space != SPACE_LOCAL && !graph->code->stack_size);
    return op->run == run_load_parameter ||
                   (is_alike && (op->run == run_query || (op->run == run_load && is_common)))
               ? uniform
               : varying;
}

bool block_diverges(const Graph *graph, const Block *block) {
    const Step *last = block_last(graph, block);
    return block->next.count > 1 && (last->op->run == run_indexed_branch ||
                                     !value_is_uniform(graph, last->reads[READ_GUARD]));
}

static bool set(bool *flag) {
    bool is_new = !*flag;
    *flag = true;
    return is_new;
}

// Block `to` runs next, so those that wait are all further on.
static bool pass_on(const Graph *graph, const Block *from, size_t to, bool own_lanes_wait) {
    Block *blocks = graph->blocks.items;
    bool changed = set(&blocks[to].is_reached);
    for (size_t i = to + 1; i < graph->blocks.count; i++)
        changed |= from->waiting[i] && set(&blocks[to].waiting[i]);
    VEC_EACH (next, &from->next)
        changed |= own_lanes_wait && *next > to && !blocks[*next].only_exits &&
                   set(&blocks[to].waiting[*next]);
    return changed;
}

static bool find_waiting(const Graph *graph, const Block *block) {
    bool changed = false, may_end = block_last(graph, block)->op->run == run_exit;
    size_t furthest = 0;
    VEC_EACH (next, &block->next) {
        may_end |= graph->blocks.items[*next].only_exits;
        furthest = MAX(furthest, *next);
        if (!graph->blocks.items[*next].only_exits)
            changed |= pass_on(graph, block, *next, block_diverges(graph, block));
    }
    for (size_t i = 0; i < (may_end ? graph->blocks.count : furthest); i++)
        changed |= block->waiting[i] && pass_on(graph, block, i, true);
    return changed;
}

static bool is_needed_elsewhere(const Graph *graph, const Block *block, uint32_t id) {
    const Value *value = graph_value(graph, id);
    for (size_t i = 0; value->crosses && i < graph->blocks.count; i++)
        if (block->waiting[i] && graph->blocks.items[i].live[reg_place(value->reg)] == id)
            return true;
    return false;
}

// The narrowest shape that can hold either.
static Shape either(Shape a, Shape b) {
    if (a.kind < b.kind)
        return either(b, a);
    if (a.kind != SHAPE_INDEXED)
        return a.stride == b.stride ? a : varying;
    if (b.kind == SHAPE_INDEXED && (a.scale != b.scale || a.is_signed != b.is_signed))
        return varying;
    a.has_row_bases |= b.has_row_bases || b.kind == SHAPE_LINEAR;
    a.is_linear &= b.is_linear && a.stride == b.stride;
    a.stride = a.is_linear ? a.stride : 0;
    return a;
}

static bool widen(Value *value, Shape other) {
    Shape old = value->shape, new = value->shape = value->has_shape ? either(old, other) : other;
    return set(&value->has_shape) || old.kind != new.kind || old.is_linear != new.is_linear ||
           old.has_row_bases != new.has_row_bases;
}

static bool widen_writes(const Graph *graph, const Block *block, Step *step) {
    bool changed = false;
    for (unsigned i = 0; i < step->write_count; i++) {
        step->blends[i] = step->blends[i] || !value_is_uniform(graph, step->reads[READ_GUARD]) ||
                          is_needed_elsewhere(graph, block, step->writes[i]);
        changed |= widen(graph_value(graph, step->writes[i]),
                         step->blends[i] ? varying : step_shape(graph, step));
    }
    return changed;
}

void shapes_find(Graph *graph) {
    graph->blocks.items[0].is_reached = true;
    for (bool changed = true; changed;) {
        changed = false;
        VEC_EACH (block, &graph->blocks) {
            for (uint32_t at = block->start; block->is_reached && at < block->end; at++)
                changed |= widen_writes(graph, block, &graph->steps.items[at]);
            changed |= block->is_reached && find_waiting(graph, block);
        }
    }
    VEC_EACH (block, &graph->blocks)
        for (size_t i = 0; i < graph->blocks.count; i++)
            graph->blocks.items[i].is_awaited |= block->waiting[i];
}
