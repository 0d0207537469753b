// Joins a row of blocks into one wide block, so that narrow or odd ones fill whole vectors. That is
// done only where nothing can tell: the threads do not meet, none reads what the launch writes, and
// x enters only as blockIdx.x * blockDim.x + threadIdx.x. threadIdx.x then stands for that sum.
#include "device/cpu/native/graph.h"

#include "base/checked.h"

#include <string.h>

// Up to here, the sum is the same in 24, 32 and 64 bits.
enum { WIDEST_JOIN = 1 << 23 };

// NULL if it is not known, as for a pointer that a variable holds.
static const Region *region_reached(const Grid *grid, const Slot *slot) {
    const Bytes *parameters = &grid->launch->parameters;
    uint64_t given = 0;
    if (slot_is_reference(slot))
        given = window_start(WINDOW_REFERENCES) + slot->variable->id;
    else if (slot->variable && slot->kind == SLOT_VALUE)
        given = grid->module->addresses[slot->variable->id];
    else if (!slot->variable && slot->offset + sizeof given <= parameters->size)
        memcpy(&given, parameters->data + slot->offset, sizeof given);
    if (slot->kind != SLOT_TEXTURE && slot->kind != SLOT_SURFACE)
        return region_find(grid->cpu, given);
    const CpuView *view = view_named(grid, given);
    return view ? region_find(grid->cpu, view->address) : NULL;
}

static bool may_be_read(const Grid *grid, const Region *region) {
    VEC_EACH (slot, &grid->launch->signature->slots) {
        if (!slot->use.read || (slot->kind == SLOT_VALUE && !slot->variable))
            continue;
        const Region *read = region_reached(grid, slot);
        if (!read || !region || bytes_overlap(read->bytes, read->size, region->bytes, region->size))
            return true;
    }
    return false;
}

// A signature with no slots may just not have been worked out.
bool grid_may_join(const Grid *grid) {
    const Launch *launch = grid->launch;
    bool may = launch->signature->slots.count && launch->block[0] % LANES && launch->grid[0] > 1 &&
               !launch->shared && (uint64_t)launch->grid[0] * launch->block[0] < WIDEST_JOIN;
    VEC_EACH (slot, &launch->signature->slots)
        may = may && !(slot->use.written && may_be_read(grid, region_reached(grid, slot)));
    return may;
}

// A called function runs in the interpreter, which knows nothing of the join.
static bool keeps_to_itself(const Op *op, bool is_called) {
    static Handler *const anywhere[] = {
        run_branch,         run_indexed_branch, run_call,  run_return,  run_exit,
        run_load_parameter, run_trap,           run_query, run_texture, NULL};
    if (op->run == run_special)
        return !is_called && op->target < SPECIAL_LANE && !reg_is_wide(op->out[0]);
    if (op->run == run_load || op->run == run_store || op->run == run_surface)
        return !is_called || op->space == SPACE_LOCAL || ptx_has(op->source, "nc");
    return op_computes(op) || handler_is_among(op->run, anywhere);
}

// How the join changes a value.
typedef struct {
    uint64_t drift; // it grows by this times blockIdx.x
    bool is_small;  // below WIDEST_JOIN either way, so it can be widened
    bool is_raised; // it is a small one, moved up by a byte
    bool was_read;
} Change;

static Change special_change(const Graph *graph, const Op *op) {
    uint32_t width = graph->shape.sides[0];
    if (width == 1 || (op->target != SPECIAL_THREAD && op->target != SPECIAL_BLOCK))
        return (Change){0};
    return (Change){.drift = op->target == SPECIAL_THREAD ? width : UINT64_MAX, .is_small = true};
}

// The factor must be fixed, and one that the product takes as it is.
static bool find_product(const Graph *graph, const Step *step, const Change *changes,
                         Change *made) {
    bool is_shift = form_is(&step->form, "shl_32 shl_64"),
         is_swapped = !is_shift && changes[step->reads[1]].drift;
    Change a = changes[step->reads[is_swapped]];
    const Value *b = graph_value(graph, step->reads[!is_swapped]);
    uint64_t factor = is_shift ? (uint64_t)1 << MIN(b->constant, 31) : b->constant;
    made->drift = a.drift * factor + changes[step->reads[2]].drift;
    made->is_small =
        a.is_small && a.drift == UINT64_MAX && factor <= graph->shape.sides[0] && !step->reads[2];
    made->is_raised = a.is_small && is_shift && b->constant == 8;
    if (!a.drift)
        return !changes[step->reads[!is_swapped]].drift;
    return b->is_fixed && factor < WIDEST_JOIN &&
           (a.is_small || is_shift || form_is(&step->form, "mul_32 mad_32 mul_64 mad_64"));
}

// __mul24 and __umul24 cut their operands by a mask, or by two shifts.
static bool keeps_small_value(const Graph *graph, const Step *step, Change a) {
    const Value *b = graph_value(graph, step->reads[1]);
    if (form_is(&step->form, "and_32"))
        return a.is_small && b->is_fixed && (b->constant + 1) % WIDEST_JOIN == 0;
    return form_is(&step->form, "shr_s32 shr_u32") && a.is_raised && b->is_fixed &&
           b->constant == 8;
}

// False if an input drifts, and the step is no sum of its inputs' multiples.
static bool find_change(const Graph *graph, const Step *step, const Change *changes, Change *made) {
    const Form *form = &step->form;
    Change a = changes[step->reads[0]], b = changes[step->reads[1]];
    if (form_is(form, "mul_32 mad_32 mul_64 mad_64 shl_32 shl_64 mul_s24 mul_u24 wide_s32 wide_u32 "
                      "mad_wide_s32 mad_wide_u32"))
        return find_product(graph, step, changes, made);
    if (form_is(form, "mov_32 mov_64 same_64 narrow_64 widen_s32 widen_u32")) {
        *made = (Change){.drift = a.drift, .is_small = a.is_small};
        return !a.drift || a.is_small || !form_is(form, "widen_s32 widen_u32");
    }
    if (keeps_small_value(graph, step, a)) {
        *made = (Change){.drift = a.is_raised ? (uint64_t)((int64_t)a.drift / 256) : a.drift,
                         .is_small = true};
        return true;
    }
    if (form_is(form, "add_32 add_64 sub_32 sub_64")) {
        made->drift = form_is(form, "add_32 add_64") ? a.drift + b.drift : a.drift - b.drift;
        return true;
    }
    if (step->op->run == run_special)
        *made = special_change(graph, step->op);
    for (size_t i = 0; i < READ_GUARD; i++)
        if (changes[step->reads[i]].drift)
            return false;
    return true;
}

// A value that drifts must have one write, which comes before all its reads.
static bool drifts_cancel(const Graph *graph, Change *changes) {
    VEC_EACH (step, &graph->steps) {
        Change made = {0};
        if (!find_change(graph, step, changes, &made))
            return false;
        for (size_t i = 0; i < READS; i++)
            changes[step->reads[i]].was_read = true;
        const Value *value = graph_value(graph, step->writes[0]);
        if (!(reg_is_wide(value->reg) ? made.drift : (uint32_t)made.drift))
            continue;
        if (value->writes > 1 || step->op->guard || changes[step->writes[0]].was_read)
            return false;
        changes[step->writes[0]] = made;
    }
    return true;
}

// Only such accesses are known to the signature, by which the launch was judged.
static bool has_home(const Graph *graph, const Step *step) {
    const Op *op = step->op;
    return (op->run != run_load && op->run != run_store) || op->space == SPACE_LOCAL ||
           !step->reads[0] || graph_value(graph, step->reads[0])->home;
}

bool join_is_unseen(const Graph *graph) {
    const Code *code = graph->code;
    bool is_unseen = !code->warps_interleave && !code->shared_size;
    for (uint32_t i = 0; i < code->ops.count; i++)
        is_unseen &= keeps_to_itself(&code->ops.items[i], i < graph->kernel->start);
    VEC_EACH (step, &graph->steps)
        is_unseen &= has_home(graph, step);
    Change *changes = arena_array(graph->arena, graph->values.count, sizeof *changes);
    return is_unseen && changes && drifts_cancel(graph, changes);
}
