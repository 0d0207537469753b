// Values as C, and their way to and from the interpreter.
#include "device/cpu/native/writer.h"

#include <string.h>

static void put_replaced(Text *out, const char *text, char mark, unsigned number) {
    size_t start = out->length;
    text_puts(out, text);
    for (size_t i = start; i < out->length; i++)
        if (out->data[i] == mark)
            out->data[i] = (char)('0' + number);
}

static const char *repeated(Writer *w, const char *text, char mark, unsigned count) {
    Text all = {.arena = w->arena};
    for (unsigned i = 0; i < count; i++)
        put_replaced(&all, text, mark, i);
    return text_string(&all);
}

const char *both_halves(Writer *w, const char *text) {
    return repeated(w, text, '$', 2);
}

const char *all_parts(Writer *w, const char *text) {
    return repeated(w, text, '@', LANES / w->source->lanes);
}

// One vector goes through a whole run before the next starts, which takes fewer registers.
void write_once(Writer *w, const char *format, ...) {
    for (unsigned i = 0; w->run.length && i < LANES / w->source->lanes; i++)
        put_replaced(&w->text, w->run.data, '@', i);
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

const char *as_scalar(Writer *w, uint32_t id) {
    const Value *value = graph_value(w->graph, id);
    return value->is_constant ? FORMAT(w, "0x%jxU%s", (uintmax_t)value->constant,
                                       reg_is_wide(value->reg) ? "LL" : "")
                              : FORMAT(w, "u%u", id);
}

const char *as_words(Writer *w, uint32_t id) {
    const Value *value = graph_value(w->graph, id);
    switch (value->shape.kind) {
    case SHAPE_UNIFORM: return FORMAT(w, "splat(%s)", as_scalar(w, id));
    case SHAPE_INDEXED: return FORMAT(w, "(v%u_@ * %u + (Word)u%u)", id, value->shape.scale, id);
    default:
        return reg_is_wide(value->reg) ? FORMAT(w, "evens(v%u_@_0, v%u_@_1)", id, id)
                                       : FORMAT(w, "v%u_@", id);
    }
}

static const char *expanded(Writer *w, Shape shape, const char *base, const char *words) {
    return FORMAT(w, "(widen%s(half_$(%s)) * %u + (Long)(%s))", shape.is_signed ? "_signed" : "",
                  words, shape.scale, base);
}

const char *as_longs(Writer *w, uint32_t id) {
    const Value *value = graph_value(w->graph, id);
    switch (value->shape.kind) {
    case SHAPE_UNIFORM: return FORMAT(w, "splat_long(%s)", as_scalar(w, id));
    case SHAPE_INDEXED: return expanded(w, value->shape, as_scalar(w, id), FORMAT(w, "v%u_@", id));
    default:
        return reg_is_wide(value->reg) ? FORMAT(w, "v%u_@_$", id)
                                       : FORMAT(w, "widen(half_$(v%u_@))", id);
    }
}

const char *as_mask(Writer *w, uint32_t id) {
    if (value_is_uniform(w->graph, id))
        return FORMAT(w, "(Mask)%s", as_scalar(w, id));
    return FORMAT(w, "(0%s)", all_parts(w, FORMAT(w, " | bits_of(%s) << @ * N", as_words(w, id))));
}

static void set_scalar(Writer *w, const Step *step, uint32_t id, const char *scalar) {
    const char *statement = FORMAT(w, "u%u = %s;", id, scalar);
    if (graph_value(w->graph, id)->crosses || step->op->guard)
        write_once(w, "%s", statement);
    else
        write_early(w, statement);
}

void assign_scalar(Writer *w, const Step *step, unsigned index, const char *scalar) {
    uint32_t id = step->writes[index];
    const Value *value = graph_value(w->graph, id);
    if (!value->is_read)
        return;
    if (value->shape.kind != SHAPE_VARYING)
        set_scalar(w, step, id, scalar);
    else if (reg_is_wide(value->reg))
        assign_longs(w, step, index, FORMAT(w, "splat_long(%s)", scalar));
    else
        assign_words(w, step, index, FORMAT(w, "splat(%s)", scalar));
    if (value->shape.kind == SHAPE_INDEXED)
        write_parts(w, "v%u_@ = splat(0);", id);
}

void assign_indexed(Writer *w, const Step *step, Shape shape, const char *base, const char *words) {
    uint32_t id = step->writes[0];
    if (graph_value(w->graph, id)->shape.kind == SHAPE_VARYING) {
        assign_longs(w, step, 0, expanded(w, shape, base, words));
        return;
    }
    write_parts(w, "v%u_@ = %s;", id, words);
    set_scalar(w, step, id, base);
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
    const char *place = FORMAT(w, is_wide ? "LONG_AT(f->file + %u, 2 * @ + $)" : "AT(f->file + %u, @)",
                               value->reg & ~1U),
               *data = is_wide ? as_longs(w, id) : as_words(w, id);
    if (mask)
        data = FORMAT(w, is_wide ? "blend_long(%s, %s, %s >> (2 * @ + $) * N / 2)"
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
                          FORMAT(w, "((%s *)(f->file + %u))[__builtin_ctz(%s)]",
                                 reg_is_wide(reg) ? "Long" : "Word", reg & ~1U, w->mask));
        else if (reg_is_wide(reg))
            assign_longs(w, step, i, FORMAT(w, "LONG_AT(f->file + %u, 2 * @ + $)", reg & ~1U));
        else
            assign_words(w, step, i, FORMAT(w, "AT(f->file + %u, @)", reg));
    }
    write_once(w, ";");
}

void write_interpreted(Writer *w, const Step *step) {
    write_inputs(w, step);
    write_once(w, "if (!f->interpret(f, %u, %s)) goto stop;", step->index, w->mask);
    write_outputs(w, step);
}
