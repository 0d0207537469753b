// Finds which values are the same in all lanes, and which writes must spare the lanes that wait.
//
// A warp runs the lanes that are furthest behind, so it is known where others can be waiting as a
// block runs. A write that one of those would still need is blended, and makes its value vary; that
// may make a branch divergent, and more lanes wait. Shapes only ever widen, so this comes to rest.
#include "device/cpu/native/graph.h"

#include "base/checked.h"

enum { MAX_SCALE = 1 << 16 };

static const Shape uniform = {SHAPE_UNIFORM, 0, false}, varying = {SHAPE_VARYING, 0, false};

static Shape scaled(Shape shape, const Value *factor, bool is_shift) {
    uint64_t by = is_shift ? (uint64_t)1 << MIN(factor->constant, 32) : factor->constant;
    if (shape.kind != SHAPE_INDEXED || !factor->is_constant || !by || by > MAX_SCALE / shape.scale)
        return varying;
    shape.scale *= (uint32_t)by;
    return shape;
}

// Addresses are kept as indices, which are half as wide and show whether they form a row.
static Shape address_shape(const Graph *graph, const Step *step) {
    const Form *form = &step->form;
    const Value *a = graph_value(graph, step->reads[0]), *b = graph_value(graph, step->reads[1]);
    Shape index = {SHAPE_INDEXED, 1, form_is(form, "widen_s32 wide_s32 mad_wide_s32")};
    if (!form->source.wide[0] || !value_is_uniform(graph, step->reads[2]))
        return varying;
    if (form_is(form, "widen_s32 widen_u32"))
        return index;
    if (form_is(form, "wide_s32 wide_u32 mad_wide_s32 mad_wide_u32"))
        return scaled(index, b, false);
    if (form_is(form, "mul_64 mad_64 shl_64"))
        return scaled(a->shape, b, form_is(form, "shl_64"));
    if (form_is(form, "add_64 sub_64 mov_64 same_64") && b->shape.kind == SHAPE_UNIFORM)
        return a->shape;
    return form_is(form, "add_64") && a->shape.kind == SHAPE_UNIFORM ? b->shape : varying;
}

static bool special_is_uniform(uint32_t special) {
    return special >= SPECIAL_BLOCK && (special < SPECIAL_LANE || special >= SPECIAL_WARP);
}

Shape step_shape(const Graph *graph, const Step *step) {
    const Op *op = step->op;
    bool is_alike = true;
    for (size_t i = 0; i < MAX_INPUTS; i++)
        is_alike &= value_is_uniform(graph, step->reads[i]);
    if (op->loop || op->run == run_scalar)
        return is_alike ? uniform : address_shape(graph, step);
    if (op->run == run_special)
        return special_is_uniform(op->target) ? uniform : varying;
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
    return block->next.count > 1 &&
           (last->op->run == run_indexed_branch || !value_is_uniform(graph, last->reads[READ_GUARD]));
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

static bool widen(Shape *shape, Shape other) {
    if (shape->kind == SHAPE_VARYING || other.kind == SHAPE_UNIFORM ||
        (shape->kind == other.kind && shape->scale == other.scale &&
         shape->is_signed == other.is_signed))
        return false;
    *shape = shape->kind == SHAPE_UNIFORM ? other : varying;
    return true;
}

static bool widen_writes(const Graph *graph, const Block *block, Step *step) {
    bool changed = false;
    for (unsigned i = 0; i < step->write_count; i++) {
        step->blends[i] = step->blends[i] || !value_is_uniform(graph, step->reads[READ_GUARD]) ||
                          is_needed_elsewhere(graph, block, step->writes[i]);
        changed |= widen(&graph_value(graph, step->writes[i])->shape,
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
