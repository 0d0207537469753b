// Finds how seldom each value can be worked out, and which memory each address is likely to reach.
#include "device/cpu/native/graph.h"

#include "base/checked.h"

// In steps. Beyond this, a value is cheaper to keep over a barrier than to work out again.
enum { MAX_EFFORT = 32 };

static Scope special_scope(const Graph *graph, const Op *op) {
    const uint32_t *sides = graph->shape.sides;
    uint32_t special = op->target;
    if (graph->shape.joins && special <= SPECIAL_BLOCK)
        return SCOPE_WARP;
    if (special >= SPECIAL_BLOCK)
        return special == SPECIAL_BLOCK ? SCOPE_BLOCK
               : special < SPECIAL_WARP ? SCOPE_CALL
                                        : SCOPE_STEP;
    if (!graph->row || reg_is_wide(op->out[0]))
        return SCOPE_STEP;
    return sides[special] <= (special == SPECIAL_THREAD && !graph->is_ragged ? graph->row : 1)
               ? SCOPE_CALL
               : SCOPE_WARP;
}

// A value that has not been seen yet is a step's, so nothing that goes round a loop is lifted.
static Scope computed_scope(const Graph *graph, const Step *step) {
    Scope scope = SCOPE_CALL;
    Value *result = graph_value(graph, step->writes[0]);
    result->effort = 1;
    result->is_steady = true;
    for (size_t i = 0; i < MAX_INPUTS; i++) {
        const Value *input = graph_value(graph, step->reads[i]);
        scope = MAX(scope, input->scope);
        result->is_steady &= input->is_steady;
        result->effort += input->scope == SCOPE_WARP ? input->effort : 0;
    }
    bool is_cheap = (result->has_mask || !shape_has_vectors(result->shape)) &&
                    (result->has_mask || step->form.traits & FORM_SCALAR) &&
                    result->effort <= MAX_EFFORT;
    return scope == SCOPE_WARP && !is_cheap ? SCOPE_STEP : scope;
}

static Scope step_scope(const Graph *graph, const Step *step) {
    const Op *op = step->op;
    for (unsigned i = 0; i < step->write_count; i++)
        if (step->blends[i] || graph_value(graph, step->writes[i])->writes > 1)
            return SCOPE_STEP;
    if (op->guard)
        return SCOPE_STEP;
    if (op->run == run_load_parameter) {
        for (unsigned i = 0; i < step->write_count; i++)
            graph_value(graph, step->writes[i])->is_steady = true;
        return SCOPE_CALL;
    }
    if (op->run == run_special)
        return special_scope(graph, op);
    return op_computes(op) && step->form.result ? computed_scope(graph, step) : SCOPE_STEP;
}

size_t shared_variable_at(const Graph *graph, uint64_t address) {
    size_t index = (size_t)(address >> SHARED_WINDOW_BITS) - 1;
    return index < graph->code->shared.count &&
                   address - shared_window_middle(index) <= graph->code->shared.items[index].size
               ? index
               : SIZE_MAX;
}

static bool is_address(const Graph *graph, uint64_t constant) {
    size_t window = constant >> WINDOW_BITS;
    return (window >= WINDOW_REGIONS && window < WINDOW_HEAP) ||
           shared_variable_at(graph, window == WINDOW_SHARED ? (uint32_t)constant : constant) !=
               SIZE_MAX;
}

// Compilers convert each pointer among the parameters, which tells it from a wide number.
static bool spread_home(const Graph *graph, const Step *step) {
    Value *result = graph_value(graph, step->writes[0]);
    uint32_t home = result->home;
    if (step->op->source->opcode == OP_cvta && step->scope == SCOPE_CALL && result->is_steady &&
        result->shape.kind == SHAPE_UNIFORM && !graph_value(graph, step->reads[0])->home) {
        home = step->reads[0];
    } else {
        for (size_t i = 0; i < MAX_INPUTS; i++) {
            uint32_t other = graph_value(graph, step->reads[i])->home;
            home = !other || other == home ? home : home ? MANY_HOMES : other;
        }
    }
    bool changed = home != result->home;
    result->home = home;
    return changed;
}

static void find_homes(const Graph *graph) {
    for (uint32_t id = 0; id < graph->values.count; id++) {
        Value *value = graph_value(graph, id);
        value->home = value->is_constant && is_address(graph, value->constant) ? id : 0;
    }
    for (bool changed = true; changed;) {
        changed = false;
        VEC_EACH (step, &graph->steps)
            changed |= op_computes(step->op) && spread_home(graph, step);
    }
}

void scopes_find(Graph *graph) {
    VEC_EACH (value, &graph->values) {
        value->scope = value->is_constant ? SCOPE_CALL : SCOPE_STEP;
        value->is_steady = value->is_constant;
    }
    VEC_EACH (block, &graph->blocks) {
        for (uint32_t at = block->start; at < block->end; at++) {
            Step *step = &graph->steps.items[at];
            step->scope = block->is_reached ? step_scope(graph, step) : SCOPE_STEP;
            for (unsigned i = 0; i < step->write_count; i++)
                graph_value(graph, step->writes[i])->scope = step->scope;
        }
    }
    find_homes(graph);
}
