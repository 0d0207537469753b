// Loads and stores. A lane's data passes through the words of t@.
#include "device/cpu/native/write_memory.h"

#include <stdlib.h>

static const char *scalar_element(Writer *w, const Op *op, const char *bytes, unsigned index) {
    return FORMAT(w, "({ %sint%u_t x; __builtin_memcpy(&x, %s + %u, sizeof x); x; })",
                  ptx_type_is_signed(op->mode.types[0]) ? "" : "u", 8U * op->size, bytes,
                  index * op->size);
}

void write_parameter(Writer *w, const Step *step) {
    const char *bytes = FORMAT(w, "f->parameters + %jd", (intmax_t)step->op->offset);
    for (unsigned i = 0; i < step->write_count; i++)
        assign_scalar(w, step, i, scalar_element(w, step->op, bytes, i));
}

void write_unpacking(Writer *w, const Step *step) {
    const Op *op = step->op;
    bool is_signed = ptx_type_is_signed(op->mode.types[0]);
    for (unsigned i = 0; i < op->count; i++) {
        unsigned at = i * op->size, bits = 8U * op->size, shift = at % 4 * 8;
        const char *word = FORMAT(w, "t@[%u]", at / 4);
        if (op->size == 8) {
            assign_longs(w, step, i, FORMAT(w, "weave_$(%s, t@[%u])", word, at / 4 + 1));
            continue;
        }
        if (bits < 32 && is_signed)
            word = FORMAT(w, "((I)(%s << %u) >> %u)", word, 32 - bits - shift, 32 - bits);
        else if (shift + bits == 32)
            word = FORMAT(w, "(%s >> %u)", word, shift);
        else if (op->count > 1)
            word = FORMAT(w, "(%s >> %u & %u)", word, shift, (unsigned)low_bits(bits));
        if (reg_is_wide(op->data[i]) && is_signed)
            assign_longs(w, step, i, FORMAT(w, "widen_signed(half_$(%s))", word));
        else
            assign_words(w, step, i, word);
    }
}

void write_packing(Writer *w, const Step *step) {
    const Op *op = step->op;
    for (unsigned i = 0; i < op->count; i++) {
        uint32_t id = step->reads[READ_DATA + i];
        unsigned at = i * op->size, bits = 8U * op->size;
        const char *words = as_words(w, id);
        if (op->size == 8)
            write_parts(w, "{ %st@[%u] = evens(h0, h1), t@[%u] = odds(h0, h1); }",
                        both_halves(w, FORMAT(w, "L h$ = %s; ", as_longs(w, id))), at / 4,
                        at / 4 + 1);
        else if (at % 4)
            write_parts(w, "t@[%u] = pick(splat(%uU), t@[%u], %s << %u);", at / 4,
                        (1U << at % 4 * 8) - 1, at / 4, words, at % 4 / op->size * bits);
        else
            write_parts(w, "t@[%u] = %s;", at / 4, words);
    }
}

void write_words_out(Writer *w, const Op *op) {
    for (unsigned i = 0; i < words_of(op); i++)
        write_parts(w, "AT(f->words[%u], @) = t@[%u];", i, i);
}

void write_words_in(Writer *w, const Op *op) {
    for (unsigned i = 0; i < words_of(op); i++)
        write_parts(w, "t@[%u] = AT(f->words[%u], @);", i, i);
}

static void write_uniform_load(Writer *w, const Step *step, const Addressing *a) {
    write_once(w, "Long offset = %s - h->start; const uint8_t *at = h->bytes + offset;", a->base);
    write_once(w, "if (UNLIKELY(offset >= h->room || offset %% %u)) {", size_of(step->op));
    write_access(w, step, a, "s");
    write_once(w, "if (!(at = load_one(f, access, base, %s))) goto stop; }", w->mask);
    write_once(w, "uint8_t got[%u]; __builtin_memcpy(got, at, sizeof got);", size_of(step->op));
    for (unsigned i = 0; i < step->write_count; i++)
        assign_scalar(w, step, i, scalar_element(w, step->op, "got", i));
}

// Each of these three writes `if (...) {...} else`, for lanes that can move together.
static void write_local_rows(Writer *w, const Op *op, const Addressing *a) {
    write_once(w, "Word offset = (Word)%s - STACK_START;", a->base);
    write_once(w, "if (LIKELY(offset < FRAME_SIZE && !(offset %% %u))) {", size_of(op));
    if (op->loads)
        write_parts(w, "local_row_load(w->stack, offset, %u, @, t@);", size_of(op));
    else
        write_parts(w, "local_row_store(w->stack, offset, %u, @, t@, %s >> @ * N);", size_of(op),
                    w->mask);
    write_once(w, "} else");
}

// Whether an access just before has already asked for the same lines.
static bool follows_neighbour(const Graph *graph, const Step *step) {
    enum { STEPS_BACK = 16, NEAR = 32 };
    for (const Step *other = step; other > graph->steps.items && step - other < STEPS_BACK;)
        if ((--other)->op->run == step->op->run && other->reads[0] == step->reads[0] &&
            (uint64_t)other->op->offset - (uint64_t)step->op->offset + NEAR <= (uint64_t)2 * NEAR)
            return true;
    return false;
}

static void write_prefetch(Writer *w, const Step *step, const char *offset, int apart) {
    if (step->op->space != SPACE_GLOBAL || follows_neighbour(w->graph, step))
        return;
    if (step->is_in_loop) {
        write_once(w, "Long stride = far_stride(s, o0);");
        write_parts(w, "prefetch_in_loop(bytes + %s, stride);", offset);
    } else if (apart && abs(apart) <= 16) {
        write_parts(w, "prefetch_row(bytes + %s, %d, @);", offset, apart);
    }
}

static void write_moves(Writer *w, const Step *step, const char *offset, unsigned apart,
                        bool goes_back) {
    const Op *op = step->op;
    const char *way = goes_back ? "backward" : "stepped";
    write_once(w, "{ uint8_t *bytes = h->bytes;");
    write_prefetch(w, step, offset, goes_back ? -(int)apart : (int)apart);
    if (op->loads)
        write_parts(w, "%s_load(bytes, %s, %u, %u, t@);", way, offset, size_of(op), apart);
    else
        write_parts(w, "%s_store(bytes + %s, %u, %u, t@, PART(%s, @));", way, offset, size_of(op),
                    apart, w->mask);
    write_once(w, "} else");
}

static void write_ragged_moves(Writer *w, const Step *step, const Addressing *a,
                               const char *offset) {
    const Op *op = step->op;
    const char *way = a->goes_back ? "backward" : "stepped";
    const char *move =
        op->loads ? FORMAT(w,
                           "W own[4]; %s_load(bytes, %s, %u, %u, own); "
                           "EACH_WORD (%u) t@[i] = with_row(t@[i], own[i], warp, `, @);",
                           way, offset, size_of(op), a->step, size_of(op))
                  : FORMAT(w,
                           "if (PART(ragged_lanes(warp, `), @)) "
                           "%s_store(bytes + %s, %u, %u, t@, PART(from_row(%s, warp, `), @));",
                           way, offset, size_of(op), a->step, w->mask);
    write_once(w, "{ uint8_t *bytes = h->bytes;");
    if (op->space == SPACE_GLOBAL && a->step && a->step <= 16 && !follows_neighbour(w->graph, step))
        write_once(w, "%s",
                   all_rows(w, FORMAT(w, "prefetch_row(bytes + o`, %s%u, 0); ",
                                      a->goes_back ? "-" : "", a->step)));
    write_parts(w, "%s", all_rows(w, FORMAT(w, "if (MAY_CROSS(`, @)) { %s } ", move)));
    write_once(w, "} else");
}

// The least along the row.
static const char *least_index(Writer *w, const Addressing *a) {
    return shape_is_flat(a->shape) ? "0U"
           : a->goes_back
               ? FORMAT(w, "(%s + (ROW - 1) * %uU)", as_first_index(w, a->id), a->shape.stride)
               : as_first_index(w, a->id);
}

// A small index cannot wrap along its row.
static void write_known_rows(Writer *w, const Step *step, const Addressing *a) {
    const char *least = least_index(w, a);
    write_once(w, "%s",
               all_rows(w, FORMAT(w, "Long o` = %s(%s - h->start + (Long)%s * %u); ",
                                  a->is_short ? "(Int)" : "", a->base, least, a->scale)));
    const char *inside = FORMAT(w, "LIKELY(1%s)", all_rows(w, " && o` < h->row_room"));
    if (step->op->space == SPACE_SHARED && !a->goes_back && a->step <= SHARED_MARGIN / (2 * LANES))
        inside = FORMAT(w, "(%s || (1%s))", inside,
                        all_rows(w, FORMAT(w, " && row_is_near(h, o`, %u, from_row(%s, warp, `))",
                                           a->step, w->mask)));
    write_once(w, "if (%s && LIKELY(!((0%s) %% %u)) && LIKELY((0%s) < 1U << 30))", inside,
               all_rows(w, " | o`"), size_of(step->op),
               all_rows(w, FORMAT(w, " | %s", a->is_short ? "0" : least)));
    const char *offset =
        FORMAT(w, "o` + (%s@ * N %% ROW) * %u", a->goes_back ? "ROW - N - " : "", a->step);
    if (w->graph->is_ragged)
        write_ragged_moves(w, step, a, offset);
    else
        write_moves(w, step, offset, a->step, a->goes_back);
}

// Where the block's rows do not line up with vectors, each vector has pieces of a few.
static void write_pieces(Writer *w, const Step *step, const Addressing *a, const char *base,
                         const char *beyond) {
    unsigned size = size_of(step->op);
    write_parts(w, "Pieces o@;");
    write_once(
        w, "if (LIKELY(!(0%s))) {",
        all_parts(
            w, FORMAT(w, " | pieces_miss(h, %s, x@, %u, %u, PART(%s, @), warp * 32 + @ * N, &o@)%s",
                      base, a->scale, size, w->mask, beyond)));
    if (step->op->loads)
        write_parts(w, "pieces_load(h->bytes, o@, %u, t@);", size);
    else
        write_parts(w, "pieces_store(h->bytes, o@, %u, t@, PART(%s, @));", size, w->mask);
    write_once(w, "} else");
}

static void write_likely_rows(Writer *w, const Step *step, const Addressing *a) {
    unsigned size = size_of(step->op);
    const char *base = a->base,
               *beyond =
                   a->is_wide ? FORMAT(w, " | (unequal(y@, splat(0)) & PART(%s, @))", w->mask) : "";
    if (a->shape.kind == SHAPE_INDEXED)
        write_parts(w, "W x@ = %s;", as_index(w, a->id));
    else
        base = write_indices(w, step, a, a->is_wide, "h");
    if (w->graph->is_ragged && a->step == size && !a->goes_back) {
        write_pieces(w, step, a, base, beyond);
        return;
    }
    write_parts(w, "Word least@ = x@[0] + %uU;",
                a->goes_back ? a->stride * (w->needs.lanes - 1) : 0);
    write_parts(w, "Long o@ = %s - h->start + (Long)least@ * %u;", base, a->scale);
    write_once(
        w, "if (LIKELY(!(0%s)))",
        all_parts(w,
                  FORMAT(w, " | row_miss(h, o@, x@, x@[0], %uU, %u, PART(%s, @)) | least@ >> 30%s",
                         a->stride, size, w->mask, beyond)));
    write_moves(w, step, "o@", a->step, a->goes_back);
}

// So many scattered accesses are written in place, or as columns. Each of the former takes as long
// to compile as a small kernel.
enum { MAX_IN_PLACE = 6, MAX_COLUMNS = 24 };

static void write_columns(Writer *w, const Step *step, const Addressing *a) {
    unsigned size = size_of(step->op);
    write_parts(w, "W x@ = %s; Column o@;", as_index(w, a->id));
    write_once(
        w, "if (LIKELY(!(0%s))) {",
        all_parts(w, FORMAT(w, " | column_miss(h, %s, x@, %u, %u, &o@)", a->base, a->scale, size)));
    if (step->op->space == SPACE_GLOBAL && !follows_neighbour(w->graph, step))
        write_parts(w, "prefetch_column(h->bytes, o@, %u, %d);", size, step->is_in_loop);
    if (step->op->loads)
        write_parts(w, "column_load(h->bytes, o@, %u, t@);", size);
    else
        write_parts(w, "column_store(h->bytes, o@, %u, t@, PART(%s, @));", size, w->mask);
    write_once(w, "} else");
}

static void write_scattered(Writer *w, const Step *step, const Addressing *a) {
    const Op *op = step->op;
    const char *verb = op->loads ? "load" : "store";
    bool is_local = op->space == SPACE_LOCAL;
    write_once(w, "{");
    if (op->stores)
        write_words_out(w, op);
    if (!is_local && !a->has_step && !a->may_be_column && w->scattered <= MAX_IN_PLACE) {
        write_access(w, step, a, "h");
        write_once(w, "if (UNLIKELY(!%s_inside(f, h, access, base, %u, %s)))", verb, size_of(op),
                   w->mask);
    }
    write_once(w, "{");
    write_access(w, step, a, "s");
    write_once(w, "if (!%s_%s_%u(f, access, base, %s)) goto stop; }", verb,
               is_local ? "local" : "scattered", size_of(op), w->mask);
    if (op->loads)
        write_words_in(w, op);
    write_once(w, "}");
}

static void write_lanes(Writer *w, const Step *step, const Addressing *a) {
    const Op *op = step->op;
    bool is_local = op->space == SPACE_LOCAL;
    if (op->stores)
        write_packing(w, step);
    if (is_local && a->shape.kind == SHAPE_UNIFORM)
        write_local_rows(w, op, a);
    else if (!is_local && a->has_step)
        write_known_rows(w, step, a);
    else if (!is_local && a->may_be_row)
        write_likely_rows(w, step, a);
    else if (a->may_be_column && w->scattered <= MAX_COLUMNS)
        write_columns(w, step, a);
    write_scattered(w, step, a);
    if (op->loads)
        write_unpacking(w, step);
}

bool step_moves_plainly(Writer *w, const Step *step) {
    if (step->op->run != run_load && step->op->run != run_store)
        return false;
    Addressing a = addressing_of(w, step);
    return a.shape.kind == SHAPE_UNIFORM || (a.has_step && a.step == size_of(step->op));
}

unsigned scattered_accesses(Writer *w) {
    unsigned count = 0;
    VEC_EACH (step, &w->graph->steps)
        count += (step->op->run == run_load || step->op->run == run_store) &&
                 step->op->space != SPACE_LOCAL && !value_is_uniform(w->graph, step->reads[0]) &&
                 !addressing_of(w, step).has_step;
    return count;
}

void write_poll(Writer *w, const Op *op) {
    if (op->is_ordered && op->loads && w->graph->polls)
        write_once(w, "++*w->polls;");
}

// Shared and local memory are one host thread's, and need none of the interpreter's fences.
void write_transfer(Writer *w, const Step *step) {
    const Op *op = step->op;
    if ((op->is_ordered && op->space != SPACE_SHARED && op->space != SPACE_LOCAL) ||
        (size_of(op) & (size_of(op) - 1))) {
        write_interpreted(w, step);
        return;
    }
    write_poll(w, op);
    Addressing addressing = addressing_of(w, step);
    write_site(w, step, &addressing);
    if (op->loads && step_shape(w->graph, step).kind == SHAPE_UNIFORM)
        write_uniform_load(w, step, &addressing);
    else
        write_lanes(w, step, &addressing);
    write_once(w, "}");
}
