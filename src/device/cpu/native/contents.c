// Finds the work that a value does not need: giving its NaN the card's bits, quietening it,
// clearing bits that cannot be set, and testing bounds lane by lane.
#include "device/cpu/native/graph.h"

#include "base/checked.h"

static bool spread_exactness(const Graph *graph, const Step *step) {
    unsigned traits = step->form.traits;
    if (traits & FORM_IGNORES_NANS ||
        (traits & FORM_PASSES_NANS && !graph_value(graph, step->writes[0])->is_exact))
        return false;
    bool changed = false;
    for (size_t i = 0; i < READS; i++) {
        Value *value = graph_value(graph, step->reads[i]);
        changed |= !value->is_exact;
        value->is_exact = true;
    }
    return changed;
}

static unsigned result_bits(const Graph *graph, const Step *step) {
    const Op *op = step->op;
    const Form *form = &step->form;
    const Value *second = graph_value(graph, step->reads[1]);
    unsigned a = graph_value(graph, step->reads[0])->bits, b = second->bits, most = MAX(a, b);
    if (op->run == run_load || op->run == run_surface)
        return ptx_type_is_signed(op->mode.types[0]) ? 32 : 8U * op->size;
    if (op->run == run_special &&
        ((op->target < SPECIAL_BLOCK && !graph->shape.joins) || op->target - SPECIAL_BLOCK_DIM < 3))
        return 32 - (unsigned)__builtin_clz(graph->shape.sides[op->target % 3]);
    if (form_is(form, "and_32"))
        return MIN(a, b);
    if (form_is(form, "mov_32 selp_32 or_32 xor_32 min_u32 max_u32 min_s32 max_s32"))
        return most;
    if (form_is(form, "from_u8"))
        return MIN(a, 8);
    if (form_is(form, "from_u16 min_u16 max_u16"))
        return MIN(most, 16);
    if (form_is(form, "from_s16 min_s16 max_s16"))
        return most < 16 ? most : 32;
    if (form_is(form, "shr_u32 shr_u16"))
        return a - (second->is_constant ? (unsigned)MIN(second->constant, a) : 0);
    if (form_is(form, "shl_32") && second->is_constant)
        return a + (unsigned)MIN(second->constant, 32);
    if (form_is(form, "mul_32 wide_u16"))
        return a + b;
    if (form_is(form, "mad_32"))
        return MAX(a + b, graph_value(graph, step->reads[2])->bits) + 1;
    return form_is(form, "add_32") ? most + 1 : 32;
}

static bool result_may_signal(const Graph *graph, const Step *step) {
    if (form_is(&step->form, "mov_32 selp_32"))
        return graph_value(graph, step->reads[0])->may_signal ||
               graph_value(graph, step->reads[1])->may_signal;
    return !(step->form.traits & FORM_QUIETENS);
}

static bool spread_contents(const Graph *graph, const Step *step) {
    bool changed = false;
    for (unsigned i = 0; i < step->write_count; i++) {
        Value *value = graph_value(graph, step->writes[i]);
        unsigned bits =
            value->bits == 32 || reg_is_wide(value->reg) ? 32 : result_bits(graph, step);
        bool may_signal = value->may_signal || result_may_signal(graph, step);
        bits = MAX(MIN(bits, 32), value->bits);
        changed |= bits != value->bits || may_signal != value->may_signal;
        value->bits = (uint8_t)bits;
        value->may_signal = may_signal;
    }
    return changed;
}

enum { EXPONENT_BIAS = 1023 };

static unsigned exponent_field(const Value *constant) {
    return constant->constant >> 52 & 0x7ff;
}

// Doubles that are made from integers in a few steps can be no NaN.
static unsigned result_exponent(const Graph *graph, const Step *step) {
    const Form *form = &step->form;
    const Value *second = graph_value(graph, step->reads[1]);
    unsigned a = graph_value(graph, step->reads[0])->exponent, b = second->exponent,
             c = graph_value(graph, step->reads[2])->exponent;
    if (form_is(form, "double_u16 double_u32 double_s32"))
        return 33;
    if (!a || !b || !c)
        return 0;
    if (form_is(form, "add_f64 sub_f64 mov_64"))
        return MAX(a, b) + 2;
    if (form_is(form, "mul_f64 fma_f64"))
        return MAX(a + b, c) + 2;
    return form_is(form, "div_f64") && second->is_constant &&
                   exponent_field(second) >= EXPONENT_BIAS
               ? a
               : 0;
}

static void find_exponents(const Graph *graph) {
    VEC_EACH (value, &graph->values)
        if (value->is_constant && exponent_field(value) < 2 * EXPONENT_BIAS)
            value->exponent =
                (uint16_t)(MAX(exponent_field(value), EXPONENT_BIAS) - EXPONENT_BIAS + 1);
    VEC_EACH (step, &graph->steps) {
        Value *value = graph_value(graph, step->writes[0]);
        unsigned exponent = result_exponent(graph, step);
        if (step->op->loop && value->writes == 1 && !step->op->guard && exponent < EXPONENT_BIAS)
            value->exponent = (uint16_t)exponent;
    }
}

bool step_compares_words(const Step *step) {
    return form_is(&step->form,
                   "lt_s32 le_s32 gt_s32 ge_s32 lt_u32 le_u32 gt_u32 ge_u32 eq_32 ne_32");
}

bool step_tests_bound(const Graph *graph, const Step *step) {
    Shape a = graph_value(graph, step->reads[0])->shape,
          b = graph_value(graph, step->reads[1])->shape;
    return MAX(a.kind, b.kind) == SHAPE_LINEAR && (a.stride | b.stride) == 1 &&
           a.stride != b.stride && step_compares_words(step);
}

static void find_mask(const Graph *graph, const Step *step) {
    Value *value = graph_value(graph, step->writes[0]);
    bool is_logic = form_is(&step->form, "and_32 or_32 xor_32 not_32 mov_32") &&
                    (graph_value(graph, step->reads[0])->has_mask ||
                     graph_value(graph, step->reads[1])->has_mask);
    if (value->writes == 1 && value->shape.kind == SHAPE_VARYING && !step->blends[0] &&
        !step->op->guard)
        value->has_mask = is_logic || step_tests_bound(graph, step) ||
                          (graph->lanes == 16 && step_compares_words(step));
}

void contents_find(Graph *graph) {
    find_exponents(graph);
    VEC_EACH (step, &graph->steps)
        find_mask(graph, step);
    VEC_EACH (value, &graph->values) {
        uint32_t word = (uint32_t)value->constant;
        value->bits = word ? (uint8_t)(32 - __builtin_clz(word)) : 0;
        value->may_signal = (word & 0x7fffffff) > 0x7f800000;
    }
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = 0; i < graph->steps.count; i++) {
            changed |= spread_contents(graph, &graph->steps.items[i]);
            changed |= spread_exactness(graph, &graph->steps.items[graph->steps.count - 1 - i]);
        }
    }
}
