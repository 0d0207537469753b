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
        else if (bits < 32 && op->count > 1)
            word = FORMAT(w, "(%s >> %u & %u)", word, shift, (1U << bits) - 1);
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

typedef struct {
    uint32_t scale;
    bool is_uniform, is_wide;
} Addressing;

// Opens a scope with the site s, the Access `access`, `base`, and the indices x@.
static Addressing write_address(Writer *w, const Step *step) {
    const Op *op = step->op;
    uint32_t id = step->reads[0], site = w->source->sites++;
    const Value *address = graph_value(w->graph, id);
    // Only the low word counts in these, so a negative index does no harm.
    bool is_short = op->space == SPACE_SHARED || op->space == SPACE_LOCAL;
    bool is_varying = address->shape.kind == SHAPE_VARYING;
    Addressing addressing = {address->shape.kind == SHAPE_INDEXED ? address->shape.scale : 1,
                         address->shape.kind == SHAPE_UNIFORM, is_varying && !is_short};
    const char *base = FORMAT(w, "%s + 0x%jxULL", is_varying ? "0" : as_scalar(w, id),
                              (uintmax_t)op->offset);
    write_once(w, "{ const Site *s = sites + %u; const Access access = {%u, %u, %u, INDEX_%s};", site,
               step->index, site, addressing.scale,
               addressing.is_wide                       ? "WIDE"
               : is_short || address->shape.is_signed ? "SIGNED"
                                                      : "UNSIGNED");
    write_once(w, "Long base = %s(%s);", is_short ? "(Long)(Int)" : "",
               addressing.is_wide ? "s->start" : base);
    if (addressing.is_wide)
        write_parts(w, "%sW x@ = evens(a@_0, a@_1), y@ = odds(a@_0, a@_1);",
                    both_halves(w, FORMAT(w, "L a@_$ = %s + (Long)(%s - base); ", as_longs(w, id),
                                          base)));
    else if (address->shape.kind == SHAPE_INDEXED)
        write_parts(w, "W x@ = v%u_@;", id);
    else if (is_varying)
        write_parts(w, "W x@ = %s;", as_words(w, id));
    else
        write_parts(w, "W x@ = {0};");
    write_parts(w, "W t@[%u];", words_of(op));
    return addressing;
}

static void write_indices_out(Writer *w, Addressing addressing) {
    write_parts(w, "AT(f->index, @) = x@;%s", addressing.is_wide ? " AT(f->high, @) = y@;" : "");
}

static void write_uniform_load(Writer *w, const Step *step) {
    write_once(w, "Long offset = base - s->start; const uint8_t *at = s->bytes + offset;");
    write_once(w, "if (UNLIKELY(offset >= s->room || offset %% %u)) {", size_of(step->op));
    write_once(w, "if (!(at = load_one(f, access, base, %s))) goto stop; }", w->mask);
    write_once(w, "uint8_t got[%u]; __builtin_memcpy(got, at, sizeof got);", size_of(step->op));
    for (unsigned i = 0; i < step->write_count; i++)
        assign_scalar(w, step, i, scalar_element(w, step->op, "got", i));
}

// Each writes `if (...) {...} else`, for the lanes that can move as one.
static void write_local_rows(Writer *w, const Op *op) {
    write_once(w, "Word offset = (Word)base - STACK_START;");
    write_once(w, "if (LIKELY(offset < FRAME_SIZE && !(offset %% %u))) {", size_of(op));
    if (op->loads)
        write_parts(w, "local_row_load(stack, offset, %u, @, t@);", size_of(op));
    else
        write_parts(w, "local_row_store(stack, offset, %u, @, t@, %s >> @ * N);", size_of(op),
                    w->mask);
    write_once(w, "} else");
}

static void write_rows(Writer *w, const Op *op, Addressing addressing) {
    unsigned size = size_of(op);
    const char *part = FORMAT(w, "PART(%s, @)", w->mask);
    write_parts(w, "Long o@ = base - s->start + (Long)x@[0] * %u;", addressing.scale);
    const char *miss = FORMAT(
        w, " | row_miss(s, o@, x@, %u, %u, %s)%s%s", size / addressing.scale, size, part,
        addressing.is_wide ? FORMAT(w, " | (unequal(y@, splat(0)) & %s)", part) : "",
        op->stores ? FORMAT(w, " | !row_can_store(%u, %s)", size, part) : "");
    write_once(w, "if (LIKELY(!(0%s))) { uint8_t *bytes = s->bytes;", all_parts(w, miss));
    if (op->space == SPACE_GLOBAL)
        write_parts(w, "prefetch_row(bytes + o@, %u);", size);
    if (op->loads)
        write_parts(w, "row_load(bytes + o@, %u, t@);", size);
    else
        write_parts(w, "row_store(bytes + o@, %u, t@, %s);", size, part);
    write_once(w, "} else");
}

static void write_lanes(Writer *w, const Step *step, Addressing addressing) {
    const Op *op = step->op;
    bool is_local = op->space == SPACE_LOCAL;
    if (op->stores)
        write_packing(w, step);
    if (is_local && addressing.is_uniform)
        write_local_rows(w, op);
    else if (!is_local && !addressing.is_uniform && size_of(op) % addressing.scale == 0)
        write_rows(w, op, addressing);
    write_once(w, "{");
    write_indices_out(w, addressing);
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
        write_once(w, "++*f->polls;");
}

// Shared and local memory are one host thread's, and need none of the interpreter's fences.
void write_transfer(Writer *w, const Step *step) {
    const Op *op = step->op;
    if ((op->is_ordered && op->space != SPACE_SHARED && op->space != SPACE_LOCAL) || (size_of(op) & (size_of(op) - 1))) {
        write_interpreted(w, step);
        return;
    }
    write_poll(w, op);
    Addressing addressing = write_address(w, step);
    if (op->loads && step_shape(w->graph, step).kind == SHAPE_UNIFORM)
        write_uniform_load(w, step);
    else
        write_lanes(w, step, addressing);
    write_once(w, "}");
}

static const char *atomic_name(const Op *op) {
    PtxType type = op->mode.types[0];
    if (op->target < ATOMIC_COMPUTED || op->size != 4 || op->mode.packed || op->mode.flags & FLAG(ftz) ||
        reg_is_wide(op->out[0]) || (op->space != SPACE_GLOBAL && op->space != SPACE_SHARED))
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
    write_indices_out(w, write_address(w, step));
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

void write_picture(Writer *w, const Step *step) {
    const Op *op = step->op;
    const char *call = picture_call(w, op);
    if (!call || !value_is_uniform(w->graph, step->reads[0])) {
        write_interpreted(w, step);
        return;
    }
    write_once(w, "{ Picture *t = f->pictures + %u;", w->source->pictures++);
    write_once(w, "if (UNLIKELY(!t->is_known || t->handle != %s)) {", as_scalar(w, step->reads[0]));
    write_to_file(w, step->reads[0], NULL);
    write_once(w, "if (!f->describe(f, %u, t, %s)) goto stop; }", step->index, w->mask);
    write_parts(w, "W t@[%u]; AT(f->index, @) = %s; AT(f->high, @) = %s;", words_of(op),
                as_words(w, step->reads[1]), as_words(w, step->reads[2]));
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
    write_once(w, "} }");
}
