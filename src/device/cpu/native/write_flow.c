// A kernel's basic blocks: their steps, their branches and their ways out.
#include "device/cpu/native/writer.h"

static const Block *block_at(const Writer *w, size_t index) {
    return &w->graph->blocks.items[index];
}

static uint32_t block_pc(const Writer *w, const Block *block) {
    return w->graph->steps.items[block->start].index;
}

static const char *guard_mask(Writer *w, const Step *step) {
    if (!step->op->guard)
        return "m";
    return FORMAT(w, "(m & %s%s)", step->op->guard_flip ? "~" : "",
                  as_mask(w, step->reads[READ_GUARD]));
}

void write_operation(Writer *w, const Step *step) {
    Handler *run = step->op->run;
    if (op_computes(step->op))
        write_compute(w, step);
    else if (run == run_special)
        write_special(w, step);
    else if (run == run_load_parameter)
        write_parameter(w, step);
    else if (run == run_load || run == run_store)
        write_transfer(w, step);
    else if (run == run_atomic)
        write_atomic(w, step);
    else if (run == run_texture || run == run_surface)
        write_picture(w, step);
    else if (run == run_collective)
        write_collective(w, step);
    else
        write_interpreted(w, step);
}

static void write_step(Writer *w, const Step *step) {
    w->mask = step->op->guard ? "g" : "m";
    if (step->op->guard)
        write_once(w, "if ((g = %s)) {", guard_mask(w, step));
    write_operation(w, step);
    if (step->op->guard)
        write_once(w, "}");
}

// `filed` has the value that each register has been given for all lanes, or 0.
static void write_parking(Writer *w, const Block *block, const char *mask, uint32_t *filed) {
    write_once(w, "park(f, %s, %u);", mask, block_pc(w, block));
    for (size_t i = 0; i < w->graph->places; i++) {
        if (!block->live[i] || block->live[i] == filed[i])
            continue;
        write_to_file(w, block->live[i], filed[i] ? mask : NULL);
        filed[i] = filed[i] ? filed[i] : block->live[i];
    }
}

// The interpreter takes the warp from the start of the block to its end.
static void write_handover(Writer *w, const Block *block, const char *condition) {
    uint32_t *filed = arena_array(w->arena, w->graph->places, sizeof *filed);
    if (!filed)
        return;
    write_once(w, "if (UNLIKELY(%s)) { SHOW_WARP;", condition);
    write_parking(w, block, "m", filed);
    for (size_t i = 0; i < w->graph->blocks.count; i++)
        if (block->waiting[i] && w->stretch->has[i])
            write_parking(w, block_at(w, i), FORMAT(w, "w%zu", i), filed);
    write_once(w, "LEAVE(WARP_HANDED_OVER); }");
    arena_release(w->arena, filed);
}

void write_keeping(Writer *w, const Block *block, bool keeps) {
    for (size_t i = 0; i < w->graph->places; i++) {
        uint32_t id = block->live[i];
        if (graph_value(w->graph, id)->scope != SCOPE_STEP ||
            graph_value(w->graph, id)->writes == 1)
            continue;
        Variables variables = variables_of(w, id);
        VEC_EACH (each, &variables)
            write_once(w, keeps ? "saved->%s = %s;" : "%s = saved->%s;", each->name, each->name);
    }
}

static bool is_syncthreads(const Op *op) {
    const PtxOperand *barrier = op->source->operands;
    return op->target == BARRIER_SYNC && !op->in[1] && barrier->kind == OPERAND_INTEGER &&
           !barrier->bits;
}

static void write_barrier(Writer *w, const Block *block) {
    const Step *step = block_last(w->graph, block);
    uint32_t resume = step->index + 1;
    w->mask = "m";
    if (step->op->guard)
        write_once(w, "if (%s) {", guard_mask(w, step));
    if (step->op->guard || block_has_waiting(w->graph, block))
        write_handover(w, block, FORMAT(w, "%s != alive", guard_mask(w, step)));
    write_keeping(w, block_at(w, block->next.items[0]), true);
    if (is_syncthreads(step->op)) {
        write_once(w, "ARRIVE(at%u);", resume);
    } else {
        write_inputs(w, step);
        write_once(w, "w->resume = %u; LEAVE(WARP_AT_BARRIER);", resume);
    }
    if (step->op->guard)
        write_once(w, "}");
}

static void write_meeting(Writer *w, const Block *block, const Step *step) {
    const char *mask = guard_mask(w, step);
    const Value *members = graph_value(w->graph, step->reads[3]);
    if (members->is_constant && (Mask)members->constant == UINT32_MAX && !step->op->guard &&
        !block_has_waiting(w->graph, block))
        return;
    if (value_is_uniform(w->graph, step->reads[3])) {
        write_handover(
            w, block,
            FORMAT(w, "%s && (%s & alive) != %s", mask, as_scalar(w, step->reads[3]), mask));
        return;
    }
    write_to_file(w, step->reads[3], NULL);
    write_handover(w, block, FORMAT(w, "(SHOW_WARP, !f->can_meet(f, %u, %s))", step->index, mask));
}

static bool is_among_next(const Block *block, size_t index) {
    VEC_EACH (next, &block->next)
        if (*next == index)
            return true;
    return false;
}

// Goes on with the lanes that are furthest behind, once the block's own have been parked.
static void write_choice(Writer *w, const Block *block) {
    for (size_t i = 0; i < w->graph->blocks.count; i++)
        if (w->stretch->has[i] && block_at(w, i)->is_awaited &&
            (block->waiting[i] || is_among_next(block, i)))
            write_once(w, "if (w%zu) { m = 0; goto block%zu; }", i, i);
    write_once(w, "goto next;");
}

// Lanes wait only where the graph says that they may: anywhere else, they are furthest behind.
static void write_jump(Writer *w, const Block *block, uint32_t to, const char *mask,
                       bool is_alone) {
    bool is_first = is_alone;
    for (size_t i = 0; i < to; i++)
        is_first &= !block->waiting[i];
    if (block_at(w, to)->only_exits)
        write_once(w, "alive &= ~%s;", mask);
    else if (is_first || !block_at(w, to)->is_awaited)
        write_once(w, "if (%s) { m = %s; goto block%u; }", mask, mask, to);
    else
        write_once(w, "w%u |= %s;", to, mask);
}

static void write_two_ways(Writer *w, const Block *block, const Step *step) {
    const uint32_t *next = block->next.items;
    static const char *const masks[] = {"g", "(m ^ g)"};
    size_t near = next[1] < next[0], far = !near;
    bool diverges = block_diverges(w->graph, block);
    write_once(w, "g = %s;", guard_mask(w, step));
    if (next[0] == next[1]) {
        write_jump(w, block, next[0], "m", true);
    } else if (!diverges) {
        write_once(w, "if (%s%s) {", step->op->guard_flip ? "!" : "",
                   as_scalar(w, step->reads[READ_GUARD]));
        write_jump(w, block, next[0], "m", true);
        write_once(w, "} else {");
        write_jump(w, block, next[1], "m", true);
        write_once(w, "}");
    } else if (block_at(w, next[near])->only_exits) {
        write_jump(w, block, next[near], masks[near], true);
        write_jump(w, block, next[far], masks[far], true);
    } else {
        write_jump(w, block, next[far], masks[far], false);
        write_jump(w, block, next[near], masks[near], true);
    }
}

static void write_way(Writer *w, const Block *block, const Step *step, uint32_t to) {
    write_once(w, "{ Mask taken = 0;");
    for (size_t i = 0; i < block->next.count; i++)
        if (block->next.items[i] == to && i == step->op->targets.count)
            write_once(w, "taken |= m ^ g;");
        else if (block->next.items[i] == to)
            write_parts(w, "taken |= g & bits_of((W)(%s == %zu)) << @ * N;",
                        as_words(w, step->reads[0]), i);
    write_jump(w, block, to, "taken", false);
    write_once(w, "}");
}

// The nearest target comes last, since its lanes may run at once.
static void write_many_ways(Writer *w, const Block *block, const Step *step) {
    write_once(w, "g = %s;", guard_mask(w, step));
    write_once(w, "if (UNLIKELY(g & (0%s))) {",
               all_parts(w, FORMAT(w, " | bits_of((W)(%s >= %zu)) << @ * N",
                                   as_words(w, step->reads[0]), step->op->targets.count)));
    write_inputs(w, step);
    write_once(w, "SHOW_WARP; f->interpret(f, %u, g); goto stop; }", step->index);
    for (int exits = 1; exits >= 0; exits--)
        for (uint32_t to = (uint32_t)w->graph->blocks.count; to--;)
            if (is_among_next(block, to) && block_at(w, to)->only_exits == exits)
                write_way(w, block, step, to);
}

// The interpreter would let other warps run at the next jump back.
static void write_napping(Writer *w, const Block *block) {
    write_handover(w, block, FORMAT(w, "*w->polls >= %d", POLLS_BEFORE_A_NAP));
}

static void write_ending(Writer *w, const Block *block) {
    const Step *step = block_last(w->graph, block);
    Handler *run = step->op->run;
    if (run == run_indexed_branch || (run == run_branch && step->op->target <= step->index)) {
        if (w->graph->polls && run == run_branch)
            write_napping(w, block);
        write_once(w, "CHECK_THE_CLOCK;");
    }
    if (run == run_exit)
        write_once(w, "g = %s; alive &= ~g; m ^= g;", guard_mask(w, step));
    if (run == run_indexed_branch)
        write_many_ways(w, block, step);
    else if (block->next.count == 2)
        write_two_ways(w, block, step);
    else if (block->next.count)
        write_jump(w, block, block->next.items[0], "m", true);
    write_choice(w, block);
}

void write_block(Writer *w, size_t index) {
    const Block *block = block_at(w, index);
    write_once(w, "block%zu:", index);
    if (block->is_awaited)
        write_once(w, "m |= w%zu; w%zu = 0;", index, index);
    if (!block_has_waiting(w->graph, block))
        write_once(w, "m = alive;");
    write_once(w, "if (!m) __builtin_unreachable();");
    for (uint32_t at = block->start; at < block->end; at++) {
        const Step *step = &w->graph->steps.items[at];
        Handler *run = step->op->run;
        if (op_meets(step->op))
            write_meeting(w, block, step);
        if (run == run_call && w->graph->polls)
            write_napping(w, block);
        if (run == run_barrier)
            write_barrier(w, block);
        else if (step->scope >= SCOPE_WARP && run != run_branch && run != run_indexed_branch &&
                 run != run_exit)
            write_step(w, step);
    }
    const Op *last = block_last(w->graph, block)->op;
    if (last->run != run_barrier || last->guard)
        write_ending(w, block);
}
