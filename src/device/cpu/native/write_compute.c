// Instructions that touch no memory.
#include "device/cpu/native/writer.h"

#include "base/checked.h"

#include <string.h>

enum { FORM_INPUTS = 4 };

static bool input_is_wide(const Form *form, size_t index) {
    return index + 1 < COUNT_OF(form->source.wide) && form->source.wide[index + 1];
}

static bool works_on_halves(const Form *form) {
    return form->source.wide[0] || input_is_wide(form, 0) || input_is_wide(form, 1);
}

static const char *scalar_result(Writer *w, const Step *step) {
    const LaneSource *source = &step->form.source;
    return FORMAT(w, "({ %s a = %s; %s b = %s; %s c = %s; (%s)(%s); })", source->types[1],
                  as_scalar(w, step->reads[0]), source->types[2], as_scalar(w, step->reads[1]),
                  source->types[3], as_scalar(w, step->reads[2]), source->types[0], source->result);
}

// `mask` has the vector's lanes whose results matter.
static const char *vector_result(Writer *w, const Step *step, const char *mask) {
    const Form *form = &step->form;
    const Value *result = graph_value(w->graph, step->writes[0]);
    Text inputs = {.arena = w->arena};
    unsigned bits = 0;
    bool is_quiet = true, is_halved = works_on_halves(form);
    for (size_t i = 0; i < FORM_INPUTS; i++) {
        uint32_t id = step->reads[i];
        bits = MAX(bits, graph_value(w->graph, id)->bits);
        is_quiet &= !graph_value(w->graph, id)->may_signal;
        if (!id && i > 2)
            continue;
        if (input_is_wide(form, i))
            text_printf(&inputs, "L %c = %s; ", "abcd"[i], as_longs(w, id));
        else
            text_printf(&inputs, is_halved ? "HW %c = half_$(%s); " : "W %c = %s; ", "abcd"[i],
                        as_words(w, id));
    }
    if (strstr(form->result, "HERE"))
        text_printf(&inputs, "Word op = %u; Mask mask = %s; ", step->index, mask);
    return FORMAT(
        w, "({ enum { EXACT = %d, QUIET = %d, BITS = %u, A_BITS = %u, ONE_B = %d }; %s(%s)(%s); })",
        result->is_exact && !result->exponent, is_quiet, bits,
        graph_value(w->graph, step->reads[0])->bits, value_is_uniform(w->graph, step->reads[1]),
        text_string(&inputs),
        form->source.wide[0] ? "L"
        : is_halved          ? "HW"
                             : "W",
        form->result);
}

// With no scalar form, it takes one lane of a vector's.
static void write_uniform(Writer *w, const Step *step) {
    char *result = (char *)FORMAT(w, "%s[0]", vector_result(w, step, "1"));
    for (char *half = result; (half = strchr(half, '$'));)
        *half = '0';
    assign_scalar(w, step, 0, result);
}

// A linear word's scalar is worked out as a lane's is, and so is a base.
static void write_shaped(Writer *w, const Step *step, Shape shape) {
    uint32_t first = step->reads[0];
    if (form_is(&step->form, "narrow_64") && graph_value(w->graph, first)->shape.is_linear)
        assign_shaped(w, step, 0, shape,
                      FORMAT(w, "((Word)%s + %s * %u)", as_scalar(w, first),
                             as_first_index(w, first), graph_value(w->graph, first)->shape.scale),
                      0);
    else if (shape.kind == SHAPE_INDEXED && !input_is_wide(&step->form, 0))
        assign_shaped(w, step, 0, shape, as_scalar(w, step->reads[2]), first);
    else
        assign_shaped(w, step, 0, shape, scalar_result(w, step),
                      step->reads[shape_is_flat(graph_value(w->graph, first)->shape)]);
}

// What is left of a wide value under a narrow mask is an index with no base.
static void write_low_bits(Writer *w, const Step *step, Shape shape) {
    const char *words =
        FORMAT(w, "(%s & (Word)%s)", as_words(w, step->reads[0]), as_scalar(w, step->reads[1]));
    if (graph_value(w->graph, step->writes[0])->shape.kind == SHAPE_VARYING) {
        assign_words(w, step, 0, words);
        return;
    }
    write_once(w, "{");
    write_parts(w, "W x@ = %s;", words);
    write_once(w, ";");
    assign_shaped(w, step, 0, shape, "0", 0);
    write_parts(w, "v%u_@ = x@;", step->writes[0]);
    write_once(w, "}");
}

static const char *bound_mask(Writer *w, const Step *step) {
    bool is_swapped = shape_is_flat(graph_value(w->graph, step->reads[0])->shape);
    unsigned relation = step->op->mode.relation, less = is_swapped ? IS_GREATER : IS_LESS,
             greater = is_swapped ? IS_LESS : IS_GREATER;
    const char *row =
        FORMAT(w, " | to_row(row_test(%s, %s, %d, %d, %d, %d), warp, `)",
               as_scalar(w, step->reads[is_swapped]), as_scalar(w, step->reads[!is_swapped]),
               ptx_type_is_signed(step->op->mode.types[0]), (relation & less) != 0,
               (relation & IS_EQUAL) != 0, (relation & greater) != 0);
    return FORMAT(w, "0%s", all_rows(w, row));
}

// AVX-512 compares straight into a mask, by a number for each set of outcomes.
static const char *compared_mask(Writer *w, const Step *step) {
    static const unsigned numbers[] = {[IS_EQUAL] = 0,
                                       [IS_LESS] = 1,
                                       [IS_LESS | IS_EQUAL] = 2,
                                       [IS_LESS | IS_GREATER] = 4,
                                       [IS_GREATER | IS_EQUAL] = 5,
                                       [IS_GREATER] = 6};
    const Mode *mode = &step->op->mode;
    const char *part = FORMAT(w, " | COMPARED(\"%s\", %u, %s, %s) << @ * N",
                              ptx_type_is_signed(mode->types[0]) ? "d" : "ud",
                              numbers[mode->relation & (IS_LESS | IS_EQUAL | IS_GREATER)],
                              as_words(w, step->reads[0]), as_words(w, step->reads[1]));
    return FORMAT(w, "0%s", all_parts(w, part));
}

// The vectors are written as well, and the compiler drops whichever is not used.
static void write_mask(Writer *w, const Step *step) {
    if (step_tests_bound(w->graph, step))
        write_once(w, "m%u = %s;", step->writes[0], bound_mask(w, step));
    else if (step_compares_words(step))
        write_once(w, "m%u = %s;", step->writes[0], compared_mask(w, step));
    else
        write_once(w, "m%u = ({ Mask a = %s, b = %s; %s; });", step->writes[0],
                   as_mask(w, step->reads[0]), as_mask(w, step->reads[1]), step->form.result);
}

void write_compute(Writer *w, const Step *step) {
    const Form *form = &step->form;
    Shape shape = step_shape(w->graph, step);
    if (!graph_value(w->graph, step->writes[0])->is_read)
        return;
    if (graph_value(w->graph, step->writes[0])->has_mask)
        write_mask(w, step);
    if (!form->result) {
        write_interpreted(w, step);
    } else if (shape.kind == SHAPE_INDEXED && form_is(form, "and_64")) {
        write_low_bits(w, step, shape);
    } else if (shape.kind != SHAPE_VARYING && form->traits & FORM_SCALAR) {
        write_shaped(w, step, shape);
    } else if (shape.kind == SHAPE_UNIFORM) {
        write_uniform(w, step);
    } else if (form_is(form, "narrow_64")) {
        assign_words(w, step, 0, as_words(w, step->reads[0]));
    } else {
        const char *result = vector_result(w, step, FORMAT(w, "PART(%s, @)", w->mask));
        if (form->source.wide[0])
            assign_longs(w, step, 0, result);
        else if (works_on_halves(form))
            assign_words(w, step, 0,
                         FORMAT(w, "({ %sjoin(h0, h1); })",
                                both_halves(w, FORMAT(w, "HW h$ = %s; ", result))));
        else
            assign_words(w, step, 0, result);
    }
}

// Where it can, it counts up with the warp, so that the compiler needs no multiplication for rows.
static const char *thread_of_row(Writer *w, uint32_t axis, Shape shape) {
    const uint32_t *sides = w->graph->shape.sides;
    uint32_t unit = axis == 0 ? 1 : axis == 1 ? sides[0] : sides[0] * sides[1];
    const char *lane = shape.kind == SHAPE_UNIFORM ? "0" : "` * ROW";
    if (w->graph->is_ragged)
        return axis ? FORMAT(w, "((warp * 32 / WIDTH + `) / %uU %% %uU)", unit / sides[0],
                             sides[axis])
                    : "(0U - (Word)row_start(warp, `))";
    if (LANES % unit == 0 && unit * sides[axis] == w->graph->warps * LANES)
        return FORMAT(w, "(warp * %u + %s / %uU)", LANES / unit, lane, unit);
    return FORMAT(w, "((warp * 32 + %s) / %uU %% %uU)", lane, unit, sides[axis]);
}

// For threadIdx and blockIdx.x.
static const char *joined_index(Writer *w, uint32_t special) {
    if (special == SPECIAL_THREAD || special == SPECIAL_BLOCK)
        return special == row_counter(w->graph) ? "column" : "0U";
    return FORMAT(w, "(line %c %uU)", special == SPECIAL_THREAD + 1 ? '%' : '/',
                  w->graph->shape.sides[1]);
}

void write_special(Writer *w, const Step *step) {
    static const char *const by_lane[] = {"LANE", "OWN - 1",    "OWN | (OWN - 1)",
                                          "OWN",  "~(OWN - 1)", "~(OWN | (OWN - 1))"};
    uint32_t special = step->op->target;
    Shape shape = step_shape(w->graph, step);
    if (w->graph->shape.joins && special <= SPECIAL_BLOCK)
        assign_shaped(w, step, 0, shape, joined_index(w, special), 0);
    else if (shape.kind != SHAPE_VARYING && special < SPECIAL_BLOCK)
        assign_shaped(w, step, 0, shape, thread_of_row(w, special, shape), 0);
    else if (shape.kind != SHAPE_VARYING && special == SPECIAL_LANE)
        assign_shaped(w, step, 0, shape, w->graph->is_ragged ? "0U" : "` * ROW", 0);
    else if (special < SPECIAL_BLOCK)
        assign_words(
            w, step, 0,
            FORMAT(w, "((const LooseW *)(w->thread + %u))[@]", special * MAX_BLOCK_THREADS));
    else if (special < SPECIAL_BLOCK_DIM)
        assign_scalar(w, step, 0, FORMAT(w, "f->block_index[%u]", special - SPECIAL_BLOCK));
    else if (special < SPECIAL_GRID_DIM)
        assign_scalar(w, step, 0,
                      FORMAT(w, "%uU", w->graph->shape.sides[special - SPECIAL_BLOCK_DIM]));
    else if (special < SPECIAL_LANE)
        assign_scalar(w, step, 0, FORMAT(w, "f->grid[%u]", special - SPECIAL_GRID_DIM));
    else if (special < SPECIAL_WARP)
        assign_words(w, step, 0,
                     FORMAT(w, "({ W LANE = IOTA + @ * N, OWN = 1 << LANE; %s; })",
                            by_lane[special - SPECIAL_LANE]));
    else
        write_interpreted(w, step);
}

// A lane that takes no part reads as 0.
static void write_shuffle(Writer *w, const Step *step) {
    write_once(w, "{ W parts[] = {%s};",
               all_parts(w, FORMAT(w, "blend(splat(0), %s, %s >> @ * N), ",
                                   as_words(w, step->reads[0]), w->mask)));
    write_parts(w, "W in_range@, from@ = shuffle_source(%u, IOTA + @ * N, %s, %s, &in_range@);",
                step->op->target - SHUFFLE_UP, as_words(w, step->reads[1]),
                as_words(w, step->reads[2]));
    assign_words(w, step, 0, "shuffled(parts, from@)");
    assign_words(w, step, 1, "in_range@");
    write_once(w, "}");
}

static void write_vote(Writer *w, const Step *step) {
    static const char *const results[] = {"-(Word)(yes == all)", "-(Word)(yes != 0)",
                                          "-(Word)(!yes || yes == all)", "yes"};
    write_once(w, "{ Mask all = %s, yes = all & %s;", w->mask, as_mask(w, step->reads[0]));
    assign_scalar(w, step, 0, results[step->op->target - VOTE_ALL]);
    write_once(w, "}");
}

// The block's start has made sure that no lane is missing.
void write_collective(Writer *w, const Step *step) {
    const Op *op = step->op;
    bool is_plain = value_is_uniform(w->graph, step->reads[3]) && !reg_is_wide(op->out[0]) &&
                    !reg_is_wide(op->out[1]) && type_bits(op->mode.types[0]) == 32;
    if (op->target == WARP_BARRIER)
        return;
    if (op->target == ACTIVE_MASK)
        assign_scalar(w, step, 0, w->mask);
    else if (is_plain && op->target <= SHUFFLE_INDEX)
        write_shuffle(w, step);
    else if (is_plain && op->target <= VOTE_BALLOT && op->out[1] == REG_SINK)
        write_vote(w, step);
    else
        write_interpreted(w, step);
}
