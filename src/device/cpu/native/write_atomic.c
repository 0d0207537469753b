// Arithmetic atomics on 32 and 64 bits. Others are the interpreter's.
#include "device/cpu/native/write_memory.h"

static const char *atomic_name(const Op *op) {
    PtxType type = op->mode.types[0];
    if (op->run != run_atomic || op->target < ATOMIC_COMPUTED || op->size < 4 || op->mode.packed ||
        op->mode.flags & FLAG(ftz) || (op->size == 4 && reg_is_wide(op->out[0])) ||
        (op->space != SPACE_GLOBAL && op->space != SPACE_SHARED))
        return NULL;
    if (ptx_type_is_float(type))
        return op->mode.opcode == OP_add ? "add_real" : NULL;
    if (ptx_type_is_signed(type) && (op->mode.opcode == OP_min || op->mode.opcode == OP_max))
        return op->mode.opcode == OP_min ? "min_signed" : "max_signed";
    return ptx_opcodes[op->mode.opcode].name;
}

// Whether the whole launch uses one address.
static bool has_one_word(const Graph *graph, const Step *step) {
    return value_is_uniform(graph, step->reads[0]) &&
           graph_value(graph, step->reads[0])->scope == SCOPE_CALL &&
           graph_value(graph, step->reads[0])->is_steady;
}

// The value from which the tally starts.
static uint32_t tally_start(const Graph *graph, const Step *step) {
    return has_one_word(graph, step) ? step->reads[0] : graph_value(graph, step->reads[0])->home;
}

// In a kernel that does not poll, atomics are on integers and their results are dropped.
bool step_tallies(const Graph *graph, const Step *step) {
    uint32_t start = tally_start(graph, step);
    return atomic_name(step->op) && step->op->space == SPACE_GLOBAL && !graph->polls &&
           !step->op->releases && (has_one_word(graph, step) || (start && start != MANY_HOMES));
}

static bool share_tally(const Graph *graph, const Step *a, const Step *b) {
    return tally_start(graph, a) == tally_start(graph, b) &&
           has_one_word(graph, a) == has_one_word(graph, b) &&
           (!has_one_word(graph, a) || a->op->offset == b->op->offset) &&
           a->op->size == b->op->size && string_is(atomic_name(a->op), atomic_name(b->op));
}

// MAX_TALLIES if it gets none.
static size_t tally_of(Writer *w, const Step *step) {
    if (!step_tallies(w->graph, step))
        return MAX_TALLIES;
    size_t i = 0;
    while (i < w->tallies.count && !share_tally(w->graph, w->tallies.items[i], step))
        i++;
    if (i == w->tallies.count && i < MAX_TALLIES)
        VEC_ADD(w->arena, &w->tallies, step);
    return i;
}

// Opens a scope for when the lanes are not all inside `site`.
static void write_try(Writer *w, const Step *step, const Addressing *a, const char *site,
                      bool is_private) {
    const char *name = FORMAT(w, "%s_%u", atomic_name(step->op), 8U * step->op->size);
    bool is_long = step->op->size == sizeof(Long);
    bool returns = graph_value(w->graph, step->writes[0])->is_read;
    write_once(w, "{ %s operands[] = {%s};", is_long ? "L" : "W",
               all_parts(w, is_long ? both_halves(w, FORMAT(w, "%s, ", as_longs(w, step->reads[1])))
                                    : FORMAT(w, "%s, ", as_words(w, step->reads[1]))));
    if (string_is(site, "tally") && has_one_word(w->graph, step)) {
        write_once(w, "if (atomic_%s_spread(tally, warp, operands, %s)) {", name, w->mask);
    } else if (a->shape.kind == SHAPE_UNIFORM) {
        write_once(w, "if (LIKELY(atomic_%s_together(%s, %s, operands, %s, %d, %d))) {", name, site,
                   a->base, w->mask, is_private, returns);
    } else {
        write_access(w, step, a, site);
        write_once(w, "if (LIKELY(atomic_%s(f, %s, access, base, operands, %d, %s, %d, %d))) {",
                   name, site, !returns && value_is_uniform(w->graph, step->reads[1]), w->mask,
                   is_private, returns);
    }
    write_poll(w, step->op);
    if (is_long)
        assign_longs(w, step, 0, "operands[2 * @ + $]");
    else
        assign_words(w, step, 0, "operands[@]");
    write_once(w, "} else {");
}

void write_atomic(Writer *w, const Step *step) {
    const Op *op = step->op;
    if (!atomic_name(op)) {
        write_interpreted(w, step);
        return;
    }
    Addressing addressing = addressing_of(w, step);
    size_t tally = tally_of(w, step);
    write_site(w, step, &addressing);
    if (tally < MAX_TALLIES) {
        bool is_one = has_one_word(w->graph, step);
        write_once(w, "const Site *tally = f->tallies + %zu;", tally);
        write_once(w,
                   "if (UNLIKELY(!tally->is_sought)) f->open_tally(f, %zu, %u, %s + 0x%jxULL, %d);",
                   tally, step->index, as_scalar(w, tally_start(w->graph, step)),
                   is_one ? (uintmax_t)op->offset : 0, is_one);
        write_try(w, step, &addressing, "tally", true);
    }
    write_try(w, step, &addressing, "h", op->space == SPACE_SHARED);
    write_once(w, "{");
    write_access(w, step, &addressing, "s");
    write_once(w, "f->renew_site(f, access, base, %s); }", w->mask);
    write_interpreted(w, step);
    write_once(w, "} } }%s", tally < MAX_TALLIES ? " } }" : "");
}
