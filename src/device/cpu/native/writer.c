// Values as C, and their way to and from the interpreter.
#include "device/cpu/native/writer.h"

#include <string.h>

static void replace(Text *text, size_t start, char mark, unsigned number) {
    for (size_t i = start; i < text->length; i++)
        if (text->data[i] == mark)
            text->data[i] = (char)('0' + number);
}

static const char *repeated(Writer *w, const char *text, char mark, unsigned count) {
    Text all = {.arena = w->arena};
    for (unsigned i = 0; i < count; i++) {
        size_t start = all.length;
        text_puts(&all, text);
        replace(&all, start, mark, i);
        if (mark == '@')
            replace(&all, start, '`', i * w->graph->rows / count);
    }
    return text_string(&all);
}

const char *both_halves(Writer *w, const char *text) {
    return repeated(w, text, '$', 2);
}

const char *all_parts(Writer *w, const char *text) {
    return repeated(w, text, '@', LANES / w->needs.lanes);
}

const char *all_rows(Writer *w, const char *text) {
    return repeated(w, text, '`', w->graph->rows);
}

// One vector goes through a whole run before the next starts, which takes fewer registers.
void write_once(Writer *w, const char *format, ...) {
    if (w->run.length)
        text_puts(&w->text, all_parts(w, w->run.data));
    w->run.length = 0;
    va_list args;
    va_start(args, format);
    write_early(w, arena_vprintf(w->arena, format, args));
    va_end(args);
}

void write_parts(Writer *w, const char *format, ...) {
    va_list args;
    va_start(args, format);
    text_printf(&w->run, "%s\n", arena_vprintf(w->arena, format, args));
    va_end(args);
}

void write_early(Writer *w, const char *statement) {
    text_printf(&w->text, "%s\n", statement);
}

Variables variables_of(Writer *w, uint32_t id) {
    const Value *value = graph_value(w->graph, id);
    Shape shape = value->shape;
    const char *scalar = reg_is_wide(value->reg) ? "Long" : "Word";
    Variables all = {0};
    if (value->has_mask)
        VEC_ADD(w->arena, &all, (Variable){"Mask", FORMAT(w, "m%u", id), false});
    for (unsigned i = 0; i < w->graph->rows; i++) {
        if (shape_has_rows(shape))
            VEC_ADD(w->arena, &all, (Variable){scalar, FORMAT(w, "r%u_%u", id, i), false});
        else if (!i && shape.kind != SHAPE_VARYING)
            VEC_ADD(w->arena, &all, (Variable){scalar, FORMAT(w, "u%u", id), false});
        if (shape.is_linear)
            VEC_ADD(w->arena, &all, (Variable){"Word", FORMAT(w, "x%u_%u", id, i), false});
    }
    for (unsigned i = 0; shape_has_vectors(shape) && i < LANES / w->needs.lanes; i++) {
        if (shape.kind == SHAPE_INDEXED || !reg_is_wide(value->reg))
            VEC_ADD(w->arena, &all, (Variable){"W", FORMAT(w, "v%u_%u", id, i), true});
        else
            for (unsigned half = 0; half < 2; half++)
                VEC_ADD(w->arena, &all, (Variable){"L", FORMAT(w, "v%u_%u_%u", id, i, half), true});
    }
    return all;
}

const char *as_scalar(Writer *w, uint32_t id) {
    const Value *value = graph_value(w->graph, id);
    if (value->is_constant)
        return FORMAT(w, "0x%jxU%s", (uintmax_t)value->constant,
                      reg_is_wide(value->reg) ? "LL" : "");
    return shape_has_rows(value->shape) ? FORMAT(w, "r%u_`", id) : FORMAT(w, "u%u", id);
}

static const char *along_row(Writer *w, const char *first, uint32_t stride) {
    const char *start = FORMAT(w, "splat(%s)", first);
    if (w->graph->is_ragged && strchr(first, '`'))
        start = FORMAT(w, "({ W rows = {0}; %srows; })",
                       all_rows(w, FORMAT(w, "rows = with_row(rows, %s, warp, `, @); ", start)));
    return stride ? FORMAT(w, "(%s + ALONG(@) * %uU)", start, stride) : start;
}

const char *as_first_index(Writer *w, uint32_t id) {
    return graph_value(w->graph, id)->shape.kind == SHAPE_INDEXED ? FORMAT(w, "x%u_`", id)
                                                                  : as_scalar(w, id);
}

const char *as_index(Writer *w, uint32_t id) {
    Shape shape = graph_value(w->graph, id)->shape;
    return shape_has_vectors(shape) ? FORMAT(w, "v%u_@", id)
                                    : along_row(w, as_first_index(w, id), shape.stride);
}

const char *as_words(Writer *w, uint32_t id) {
    const Value *value = graph_value(w->graph, id);
    if (value->shape.kind == SHAPE_INDEXED)
        return FORMAT(w, "(%s * %u + (Word)%s)", as_index(w, id), value->shape.scale,
                      as_scalar(w, id));
    return value->shape.kind == SHAPE_VARYING && reg_is_wide(value->reg)
               ? FORMAT(w, "evens(v%u_@_0, v%u_@_1)", id, id)
               : as_index(w, id);
}

static const char *expanded(Writer *w, Shape shape, const char *base, uint32_t indexed) {
    if (shape.kind != SHAPE_INDEXED)
        return FORMAT(w, "splat_long(%s)", base);
    return FORMAT(w, "(widen%s(half_$(%s)) * %u + (Long)(%s))", shape.is_signed ? "_signed" : "",
                  as_index(w, indexed), shape.scale, base);
}

const char *as_longs(Writer *w, uint32_t id) {
    const Value *value = graph_value(w->graph, id);
    if (!reg_is_wide(value->reg) && value->shape.kind != SHAPE_UNIFORM)
        return FORMAT(w, "widen(half_$(%s))", as_words(w, id));
    return value->shape.kind == SHAPE_VARYING ? FORMAT(w, "v%u_@_$", id)
                                              : expanded(w, value->shape, as_scalar(w, id), id);
}

const char *as_mask(Writer *w, uint32_t id) {
    if (value_is_uniform(w->graph, id))
        return FORMAT(w, "(Mask)%s", as_scalar(w, id));
    if (graph_value(w->graph, id)->has_mask)
        return FORMAT(w, "m%u", id);
    if (shape_is_flat(graph_value(w->graph, id)->shape))
        return FORMAT(w, "(0%s)", all_rows(w, FORMAT(w, " | to_row(r%u_`, warp, `)", id)));
    return FORMAT(w, "(0%s)", all_parts(w, FORMAT(w, " | bits_of(%s) << @ * N", as_words(w, id))));
}

void assign_shaped(Writer *w, const Step *step, unsigned index, Shape shape, const char *scalar,
                   uint32_t indexed) {
    uint32_t id = step->writes[index];
    const Value *value = graph_value(w->graph, id);
    if (!value->is_read)
        return;
    if (value->shape.kind == SHAPE_VARYING) {
        if (reg_is_wide(value->reg))
            assign_longs(w, step, index, expanded(w, shape, scalar, indexed));
        else
            assign_words(w, step, index, along_row(w, scalar, shape.stride));
        return;
    }
    if (shape_has_vectors(value->shape))
        write_parts(w, "v%u_@ = %s;", id, as_index(w, shape.kind == SHAPE_INDEXED ? indexed : 0));
    const char *statement = FORMAT(w, "%s = %s; ", as_scalar(w, id), scalar);
    statement =
        shape_has_rows(value->shape) || w->graph->rows == 1 ? all_rows(w, statement) : statement;
    if (value->shape.is_linear)
        statement = FORMAT(w, "%s%s", statement,
                           all_rows(w, FORMAT(w, "x%u_` = %s; ", id, as_first_index(w, indexed))));
    if (value->crosses || step->op->guard)
        write_once(w, "%s", statement);
    else
        write_early(w, statement);
}

void assign_scalar(Writer *w, const Step *step, unsigned index, const char *scalar) {
    assign_shaped(w, step, index, (Shape){.kind = SHAPE_UNIFORM}, scalar, 0);
}

void assign_words(Writer *w, const Step *step, unsigned index, const char *words) {
    uint32_t id = step->writes[index];
    if (!graph_value(w->graph, id)->is_read)
        return;
    if (reg_is_wide(graph_value(w->graph, id)->reg))
        assign_longs(w, step, index, FORMAT(w, "widen(half_$(%s))", words));
    else if (step->blends[index])
        write_parts(w, "v%u_@ = blend(v%u_@, (W)(%s), %s >> @ * N);", id, id, words, w->mask);
    else
        write_parts(w, "v%u_@ = (W)(%s);", id, words);
}

void assign_longs(Writer *w, const Step *step, unsigned index, const char *longs) {
    uint32_t id = step->writes[index];
    if (!graph_value(w->graph, id)->is_read)
        return;
    if (step->blends[index])
        longs = FORMAT(w, "blend_long(v%u_@_$, (L)(%s), %s >> (2 * @ + $) * N / 2)", id, longs,
                       w->mask);
    write_parts(w, "%s", both_halves(w, FORMAT(w, "v%u_@_$ = (L)(%s); ", id, longs)));
}

void write_to_file(Writer *w, uint32_t id, const char *mask) {
    const Value *value = graph_value(w->graph, id);
    bool is_wide = reg_is_wide(value->reg);
    if (value->is_constant)
        return;
    const char *place =
                   FORMAT(w, is_wide ? "LONG_AT(w->file + %u, 2 * @ + $)" : "AT(w->file + %u, @)",
                          value->reg & ~1U),
               *data = is_wide ? as_longs(w, id) : as_words(w, id);
    if (mask)
        data = FORMAT(w,
                      is_wide ? "blend_long(%s, %s, %s >> (2 * @ + $) * N / 2)"
                              : "blend(%s, %s, %s >> @ * N)",
                      place, data, mask);
    const char *statement = FORMAT(w, "%s = %s; ", place, data);
    write_parts(w, "%s", is_wide ? both_halves(w, statement) : statement);
}

void write_inputs(Writer *w, const Step *step) {
    for (size_t i = 0; i < READ_GUARD; i++)
        write_to_file(w, step->reads[i], NULL);
}

void write_outputs(Writer *w, const Step *step) {
    for (unsigned i = 0; i < step->write_count; i++) {
        Reg reg = step->op->out[i];
        if (step_shape(w->graph, step).kind == SHAPE_UNIFORM)
            assign_scalar(w, step, i,
                          FORMAT(w, "((%s *)(w->file + %u))[__builtin_ctz(%s)]",
                                 reg_is_wide(reg) ? "Long" : "Word", reg & ~1U, w->mask));
        else if (reg_is_wide(reg))
            assign_longs(w, step, i, FORMAT(w, "LONG_AT(w->file + %u, 2 * @ + $)", reg & ~1U));
        else
            assign_words(w, step, i, FORMAT(w, "AT(w->file + %u, @)", reg));
    }
    write_once(w, ";");
}

void write_interpreted(Writer *w, const Step *step) {
    write_inputs(w, step);
    write_once(w, "SHOW_WARP; if (!f->interpret(f, %u, %s)) goto stop;", step->index, w->mask);
    write_outputs(w, step);
}
