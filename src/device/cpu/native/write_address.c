// How an access finds its lanes' addresses.
#include "device/cpu/native/write_memory.h"

// What a row reaches must fit an Access.
enum { MAX_STEP = 1024 };

Addressing addressing_of(Writer *w, const Step *step) {
    const Op *op = step->op;
    uint32_t id = step->reads[0];
    const Value *value = graph_value(w->graph, id);
    Shape shape = value->shape;
    bool is_index = shape.kind == SHAPE_VARYING || (shape.kind == SHAPE_LINEAR && shape.stride);
    Addressing a = {.id = id,
                    .shape = shape,
                    .scale = MAX(shape.scale, 1),
                    .is_short = op->space == SPACE_SHARED || op->space == SPACE_LOCAL};
    a.is_wide = shape.kind == SHAPE_VARYING && !a.is_short;
    a.base = FORMAT(w, "%s(%s + 0x%jxULL)", a.is_short ? "(Long)(Int)" : "",
                    is_index ? "0" : as_scalar(w, id), (uintmax_t)op->offset);
    bool is_varying = shape_has_vectors(shape), is_guessed = value->slope.kind == SLOPE_KNOWN;
    a.stride = !is_varying                         ? shape.stride
               : is_guessed && value->slope.stride ? value->slope.stride
                                                   : MAX(size_of(op) / a.scale, 1);
    a.goes_back = (int32_t)a.stride < 0;
    uint64_t bytes = (uint64_t)(a.goes_back ? 0 - a.stride : a.stride) * a.scale;
    bool is_row = bytes <= MAX_STEP && bytes % size_of(op) == 0;
    a.step = (unsigned)bytes;
    a.has_step = is_row && !is_varying && shape.kind != SHAPE_UNIFORM;
    a.may_be_row = is_row && is_varying && value->slope.kind != SLOPE_STEEP;
    a.may_be_column = w->graph->row && !w->graph->is_ragged && !a.is_wide &&
                      op->space != SPACE_LOCAL &&
                      (value->slope.kind == SLOPE_STEEP || bytes > MAX_STEP);
    return a;
}

const char *write_indices(Writer *w, const Step *step, const Addressing *a, bool is_wide,
                          const char *site) {
    if (is_wide) {
        write_parts(w, "%sW x@ = evens(a@_0, a@_1), y@ = odds(a@_0, a@_1);",
                    both_halves(w, FORMAT(w, "L a@_$ = %s + (Long)(0x%jxULL - %s->start); ",
                                          as_longs(w, a->id), (uintmax_t)step->op->offset, site)));
        return FORMAT(w, "%s->start", site);
    }
    if (a->shape.kind != SHAPE_LINEAR && a->shape.kind != SHAPE_VARYING &&
        !a->shape.has_row_bases) {
        write_parts(w, "W x@ = %s;", as_index(w, a->shape.kind == SHAPE_INDEXED ? a->id : 0));
        return a->base;
    }
    write_parts(w, "W x@ = %s;", as_words(w, a->id));
    return FORMAT(w, "%s0x%jxULL", a->is_short ? "(Long)(Int)" : "", (uintmax_t)step->op->offset);
}

// How far from its start a row is read.
static unsigned reach_of(const Writer *w, const Op *op, const Addressing *a) {
    unsigned lanes = w->needs.lanes, size = size_of(op);
    if (!a->has_step && !a->may_be_row)
        return size;
    return (a->has_step ? w->graph->row - lanes : 0) * a->step +
           (!a->step || a->step == size ? MAX(lanes * a->step, size)
                                        : lanes * MAX(a->step, a->step > 8 ? 16 : 8) + 4);
}

void write_site(Writer *w, const Step *step, const Addressing *a) {
    const char *home = home_name(w, step);
    write_once(w, "{ Site *s = sites + %u;", w->needs.sites++);
    if (home)
        write_once(w, "const Site home = site_in(%s, %u, %u), *h = &home;", home, size_of(step->op),
                   reach_of(w, step->op, a));
    else
        write_once(w, "const Site *h = s;");
    write_parts(w, "W t@[%u] = {0};", words_of(step->op));
}

void write_access(Writer *w, const Step *step, const Addressing *a, const char *site) {
    bool is_wide = !a->is_short && (a->is_wide || shape_has_rows(a->shape));
    const char *base = write_indices(w, step, a, is_wide, site);
    write_parts(w, "AT(f->index, @) = x@;%s", is_wide ? " AT(f->high, @) = y@;" : "");
    write_once(w, "f->warp = w; const Access access = {%u, %u, %u, INDEX_%s, %u}; Long base = %s;",
               step->index, w->needs.sites - 1, a->shape.has_row_bases ? 1 : a->scale,
               is_wide                             ? "WIDE"
               : a->is_short || a->shape.is_signed ? "SIGNED"
                                                   : "UNSIGNED",
               reach_of(w, step->op, a), base);
}
