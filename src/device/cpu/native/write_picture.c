// Textures and surfaces.
#include "device/cpu/native/write_memory.h"

// NULL unless the prelude has one.
static const char *picture_call(Writer *w, const Op *op) {
    bool by_index = op->mode.types[1] != PTX_F32;
    if (op->run == run_surface)
        return op->geometry <= GEOMETRY_2D && !(size_of(op) & (size_of(op) - 1))
                   ? FORMAT(w, "surface_access(f, t, %u, %d, %s)", size_of(op), op->stores, w->mask)
                   : NULL;
    if (op->fetch || op->source->opcode != OP_tex ||
        op->geometry != (by_index ? GEOMETRY_1D : GEOMETRY_2D))
        return NULL;
    return FORMAT(w, "fetch_%s(f, t, %s)", by_index ? "by_index" : "2d", w->mask);
}

// Writes `if (...) {...} else`.
static void write_texel_rows(Writer *w, const Step *step) {
    write_parts(w, "Long o@;");
    write_once(w, "if (!(0%s)) {",
               all_parts(w, FORMAT(w, " | texel_row_miss(t, x@, y@, %d, PART(%s, @), &o@)",
                                   step->op->mode.types[1] != PTX_F32, w->mask)));
    write_parts(w, "texel_row(t, o@, t@);");
    write_unpacking(w, step);
    write_once(w, "} else");
}

void write_picture(Writer *w, const Step *step) {
    const Op *op = step->op;
    const char *call = picture_call(w, op);
    if (!call || !value_is_uniform(w->graph, step->reads[0])) {
        write_interpreted(w, step);
        return;
    }
    write_once(w, "{ Picture *t = f->pictures + %u;", w->needs.pictures++);
    write_once(w, "if (UNLIKELY(!t->is_known || t->handle != %s)) {", as_scalar(w, step->reads[0]));
    write_to_file(w, step->reads[0], NULL);
    write_once(w, "SHOW_WARP; if (!f->describe(f, %u, t, %s)) goto stop; }", step->index, w->mask);
    write_parts(w, "W t@[%u], x@ = %s, y@ = %s;", words_of(op), as_words(w, step->reads[1]),
                as_words(w, step->reads[2]));
    if (op->run == run_texture)
        write_texel_rows(w, step);
    write_once(w, "{");
    write_parts(w, "AT(f->index, @) = x@; AT(f->high, @) = y@;");
    if (op->stores) {
        write_packing(w, step);
        write_words_out(w, op);
    }
    write_once(w, "if (LIKELY(t->is_simple && %s)) {", call);
    if (op->loads) {
        write_words_in(w, op);
        write_unpacking(w, step);
    }
    write_once(w, "} else {");
    write_interpreted(w, step);
    write_once(w, "} } }");
}
