// Guesses how the values that shapes.c calls varying go along a row: a clamped coordinate mostly
// follows the thread's x, and so does a counter that some lanes have stopped. A wrong guess costs
// only time.
#include "device/cpu/native/graph.h"

static const Slope unknown = {SLOPE_UNKNOWN, 0}, steep = {SLOPE_STEEP, 0};

static Slope known(uint32_t stride) {
    return (Slope){SLOPE_KNOWN, stride};
}

static bool is_level(Slope slope) {
    return slope.kind == SLOPE_KNOWN && !slope.stride;
}

static Slope sum(Slope a, Slope b) {
    return a.kind == SLOPE_KNOWN && b.kind == SLOPE_KNOWN ? known(a.stride + b.stride)
           : a.kind > b.kind                              ? a
                                                          : b;
}

static Slope times(Slope a, uint32_t factor) {
    return (Slope){a.kind, a.stride * factor};
}

// A factor that is not a constant is taken for a pitch.
static Slope product(const Value *a, const Value *b) {
    if (a->is_fixed)
        return times(b->slope, (uint32_t)a->constant);
    if (b->is_fixed || is_level(a->slope))
        return b->is_fixed || is_level(b->slope) ? times(a->slope, (uint32_t)b->constant)
                                                 : product(b, a);
    return a->slope.kind == SLOPE_KNOWN && is_level(b->slope) ? steep : unknown;
}

// What is level is taken for the bound of a clamp.
static Slope either(Slope a, Slope b) {
    return a.kind == SLOPE_UNSEEN || is_level(a)                       ? b
           : is_level(b) || (a.kind == b.kind && a.stride == b.stride) ? a
                                                                       : unknown;
}

static Slope computed_slope(const Step *step, const Value *a, const Value *b, const Value *c) {
    const Form *form = &step->form;
    if (step->form.source.wide[0])
        return a->shape.kind == SHAPE_INDEXED || !reg_is_wide(a->reg) ? a->slope : b->slope;
    if (form_is(form, "add_32 mov_32 sub_32"))
        return sum(a->slope, times(b->slope, form_is(form, "sub_32") ? UINT32_MAX : 1));
    if (form_is(form, "neg_32 not_32"))
        return times(a->slope, UINT32_MAX);
    if (form_is(form, "mul_32 mad_32"))
        return sum(product(a, b), c->slope);
    if (form_is(form, "shl_32") && b->is_fixed && b->constant < 32)
        return times(a->slope, 1U << b->constant);
    if (form_is(form, "min_s32 max_s32 min_u32 max_u32 selp_32"))
        return either(a->slope, b->slope);
    return is_level(a->slope) && is_level(b->slope) && is_level(c->slope) ? known(0) : unknown;
}

static Slope step_slope(const Graph *graph, const Step *step) {
    const Op *op = step->op;
    Shape shape = step_shape(graph, step);
    if (!shape_has_vectors(shape))
        return known(shape.stride);
    if (op->run == run_special && op->target < SPECIAL_BLOCK)
        return known(op->target == SPECIAL_THREAD);
    if (!op_computes(op) || form_is(&step->form, "and_64") ||
        (step->form.source.wide[0] && shape.kind == SHAPE_VARYING))
        return unknown;
    return computed_slope(step, graph_value(graph, step->reads[0]),
                          graph_value(graph, step->reads[1]), graph_value(graph, step->reads[2]));
}

// Steps are taken once, in order, so a loop's counter keeps the slope that it came in with.
void slopes_find(Graph *graph) {
    VEC_EACH (value, &graph->values)
        value->slope = value->is_constant ? known(0) : (Slope){0};
    VEC_EACH (step, &graph->steps) {
        Slope slope = step_slope(graph, step);
        for (unsigned i = 0; i < step->write_count; i++) {
            Value *value = graph_value(graph, step->writes[i]);
            value->slope = either(value->slope, slope);
        }
    }
}
