// Loads, stores, atomics, textures and surfaces. A lane's data passes through the words of t@.
#include "device/cpu/native/writer.h"

#include "base/checked.h"

static unsigned size_of(const Op *op) {
    return (unsigned)op->size * op->count;
}

static unsigned words_of(const Op *op) {
    return (unsigned)size_div_up(size_of(op), sizeof(Word));
}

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

static void write_unpacking(Writer *w, const Step *step) {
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

static void write_packing(Writer *w, const Step *step) {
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

static void write_words_out(Writer *w, const Op *op) {
    for (unsigned i = 0; i < words_of(op); i++)
        write_parts(w, "AT(f->words[%u], @) = t@[%u];", i, i);
}

static void write_words_in(Writer *w, const Op *op) {
    for (unsigned i = 0; i < words_of(op); i++)
        write_parts(w, "t@[%u] = AT(f->words[%u], @);", i, i);
}

// How the lanes' addresses lie.
typedef struct {
    uint32_t id; // the register's value
    Shape shape;
    const char *base; // of the row; without the register's value, if that is the index
    uint32_t scale;
    bool is_short;   // only the low word counts, so a negative index does no harm
    bool is_wide;    // there is no index of one word
    bool has_step;   // along a row, they are known to be `step` bytes apart
    bool may_be_row; // or it is worth a look
    unsigned step;
} Addressing;

// What a row reaches must fit an Access.
enum { MAX_STEP = 1024 };

static Addressing addressing_of(Writer *w, const Step *step) {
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
    uint64_t bytes = (uint64_t)shape.stride * a.scale;
    a.step = (unsigned)bytes;
    a.has_step = !shape_has_vectors(shape) && shape.kind != SHAPE_UNIFORM && bytes <= MAX_STEP &&
                 bytes % size_of(op) == 0;
    a.may_be_row = shape_has_vectors(shape) && size_of(op) % a.scale == 0;
    return a;
}

static const char *first_index(Writer *w, const Addressing *a) {
    return shape_is_flat(a->shape) ? "0U" : as_first_index(w, a->id);
}

// Leaves the indices in x@, with their upper words in y@ if they are wide, and gives their base.
static const char *write_indices(Writer *w, const Step *step, const Addressing *a, bool is_wide) {
    if (is_wide) {
        write_parts(w, "%sW x@ = evens(a@_0, a@_1), y@ = odds(a@_0, a@_1);",
                    both_halves(w, FORMAT(w, "L a@_$ = %s + (Long)(0x%jxULL - h->start); ",
                                          as_longs(w, a->id), (uintmax_t)step->op->offset)));
        return "h->start";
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
    if (!a->has_step)
        return lanes * size;
    return (w->graph->row - lanes) * a->step +
           (!a->step || a->step == size ? MAX(lanes * a->step, size) : lanes * MAX(a->step, 8) + 4);
}

// Opens a scope with the site s, and with h for what is tried first.
static void write_site(Writer *w, const Step *step, const Addressing *a) {
    const char *home = home_name(w, step);
    write_once(w, "{ Site *s = sites + %u;", w->needs.sites++);
    if (home)
        write_once(w, "const Site home = site_in(%s, %u, %u), *h = &home;", home, size_of(step->op),
                   reach_of(w, step->op, a));
    else
        write_once(w, "const Site *h = s;");
    write_parts(w, "W t@[%u];", words_of(step->op));
}

// Gives the frame the lanes' indices, and defines `access` and `base` to go with them.
static void write_access(Writer *w, const Step *step, const Addressing *a) {
    bool is_wide = !a->is_short && (a->is_wide || shape_has_rows(a->shape));
    const char *base = write_indices(w, step, a, is_wide);
    write_parts(w, "AT(f->index, @) = x@;%s", is_wide ? " AT(f->high, @) = y@;" : "");
    write_once(w, "f->warp = w; const Access access = {%u, %u, %u, INDEX_%s, %u}; Long base = %s;",
               step->index, w->needs.sites - 1, a->shape.has_row_bases ? 1 : a->scale,
               is_wide                             ? "WIDE"
               : a->is_short || a->shape.is_signed ? "SIGNED"
                                                   : "UNSIGNED",
               reach_of(w, step->op, a), base);
}

static void write_uniform_load(Writer *w, const Step *step, const Addressing *a) {
    write_once(w, "Long offset = %s - h->start; const uint8_t *at = h->bytes + offset;", a->base);
    write_once(w, "if (UNLIKELY(offset >= h->room || offset %% %u)) {", size_of(step->op));
    write_access(w, step, a);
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

static void write_moves(Writer *w, const Op *op, const char *offset, unsigned step, bool strides) {
    write_once(w, "{ uint8_t *bytes = h->bytes;");
    if (op->space == SPACE_GLOBAL && strides) {
        write_once(w, "Long ahead = look_ahead(s, o0);");
        write_parts(w, "__builtin_prefetch(bytes + %s + ahead);", offset);
    } else if (op->space == SPACE_GLOBAL && step && step <= 16) {
        write_parts(w, "prefetch_row(bytes + %s, %u, @);", offset, step);
    }
    if (op->loads)
        write_parts(w, "stepped_load(bytes, %s, %u, %u, t@);", offset, size_of(op), step);
    else
        write_parts(w, "stepped_store(bytes + %s, %u, %u, t@, PART(%s, @));", offset, size_of(op),
                    step, w->mask);
    write_once(w, "} else");
}

// A small index cannot wrap along its row.
static void write_known_rows(Writer *w, const Step *step, const Addressing *a) {
    const Op *op = step->op;
    const char *first = first_index(w, a);
    write_once(w, "%s",
               all_rows(w, FORMAT(w, "Long o` = %s - h->start + (Long)%s * %u; ", a->base, first,
                                  a->scale)));
    write_once(w, "if (%sLIKELY(!((0%s) %% %u)) && LIKELY((0%s) < 1U << 30))",
               all_rows(w, "LIKELY(o` < h->row_room) && "), all_rows(w, " | o`"), size_of(op),
               all_rows(w, FORMAT(w, " | %s", a->is_short ? "0" : first)));
    write_moves(w, op, FORMAT(w, "o` + @ * N %% ROW * %u", a->step), a->step, step->is_in_loop);
}

static void write_likely_rows(Writer *w, const Step *step, const Addressing *a) {
    unsigned size = size_of(step->op);
    const char *part = FORMAT(w, "PART(%s, @)", w->mask), *base = a->base;
    if (a->shape.kind == SHAPE_INDEXED)
        write_parts(w, "W x@ = %s;", as_index(w, a->id));
    else
        base = write_indices(w, step, a, a->is_wide);
    write_parts(w, "Long o@ = %s - h->start + (Long)x@[0] * %u;", base, a->scale);
    write_once(
        w, "if (LIKELY(!(0%s)))",
        all_parts(w, FORMAT(w, " | row_miss(h, o@, x@, %u, %u, %s)%s", size / a->scale, size, part,
                            a->is_wide ? FORMAT(w, " | (unequal(y@, splat(0)) & %s)", part) : "")));
    write_moves(w, step->op, "o@", size, step->is_in_loop);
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
    write_once(w, "{");
    write_access(w, step, a);
    if (op->stores)
        write_words_out(w, op);
    write_once(w, "if (!%s_%s_%u(f, access, base, %s)) goto stop;", op->loads ? "load" : "store",
               is_local ? "local" : "scattered", size_of(op), w->mask);
    if (op->loads)
        write_words_in(w, op);
    write_once(w, "}");
    if (op->loads)
        write_unpacking(w, step);
}

static void write_poll(Writer *w, const Op *op) {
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

static const char *atomic_name(const Op *op) {
    PtxType type = op->mode.types[0];
    if (op->target < ATOMIC_COMPUTED || op->size != 4 || op->mode.packed ||
        op->mode.flags & FLAG(ftz) || reg_is_wide(op->out[0]) ||
        (op->space != SPACE_GLOBAL && op->space != SPACE_SHARED))
        return NULL;
    if (ptx_type_is_float(type))
        return op->mode.opcode == OP_add ? "add_float" : NULL;
    if (type == PTX_S32 && (op->mode.opcode == OP_min || op->mode.opcode == OP_max))
        return op->mode.opcode == OP_min ? "min_signed" : "max_signed";
    return ptx_opcodes[op->mode.opcode].name;
}

void write_atomic(Writer *w, const Step *step) {
    const Op *op = step->op;
    const char *name = atomic_name(op);
    if (!name) {
        write_interpreted(w, step);
        return;
    }
    Addressing addressing = addressing_of(w, step);
    write_site(w, step, &addressing);
    write_access(w, step, &addressing);
    write_parts(w, "AT(f->words[0], @) = %s;", as_words(w, step->reads[1]));
    write_once(w, "if (LIKELY(atomic_%s(f, access, base, %s, %d, %d))) {", name, w->mask,
               op->space == SPACE_SHARED, graph_value(w->graph, step->writes[0])->is_read);
    write_poll(w, op);
    assign_words(w, step, 0, "AT(f->words[0], @)");
    write_once(w, "} else {");
    write_interpreted(w, step);
    write_once(w, "} }");
}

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
