// Cuts the kernel at its barriers. A block that lies beyond several is in the stretch of each.
#include "device/cpu/native/graph.h"

#include <string.h>

bool block_has_waiting(const Graph *graph, const Block *block) {
    return memchr(block->waiting, true, graph->blocks.count);
}

static bool is_barrier(const Graph *graph, const Block *block) {
    return block_last(graph, block)->op->run == run_barrier;
}

static void find_ways_to_barriers(const Graph *graph) {
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t i = graph->blocks.count; i--;) {
            Block *block = &graph->blocks.items[i];
            bool leads = is_barrier(graph, block);
            VEC_EACH (next, &block->next)
                leads |= graph->blocks.items[*next].leads_to_barrier;
            changed |= leads != block->leads_to_barrier;
            block->leads_to_barrier = leads;
        }
    }
}

// Whether it can end some of a warp's lanes, and leave others that come to a barrier.
static bool may_thin(const Graph *graph, const Block *block) {
    const Step *last = block_last(graph, block);
    bool ends = last->op->run == run_exit && !block->only_exits;
    VEC_EACH (next, &block->next)
        ends |= graph->blocks.items[*next].only_exits;
    bool goes_on = block->leads_to_barrier;
    for (size_t i = 0; i < graph->blocks.count; i++)
        goes_on |= block->waiting[i] && graph->blocks.items[i].leads_to_barrier;
    return ends && goes_on &&
           (block_diverges(graph, block) || block_has_waiting(graph, block) ||
            !value_is_uniform(graph, last->reads[READ_GUARD]));
}

// `found` has room for every block.
static void fill(Graph *graph, Stretch *stretch, uint32_t *found) {
    size_t count = 0;
    stretch->has[found[count++] = stretch->start] = true;
    for (size_t i = 0; i < count; i++) {
        const Block *block = &graph->blocks.items[found[i]];
        const Step *last = block_last(graph, block);
        stretch->steps += block->end - block->start;
        graph->thins |= may_thin(graph, block);
        if (is_barrier(graph, block))
            VEC_ADD(graph->arena, &stretch->ends, last->index + 1);
        VEC_EACH (next, &block->next)
            if (!stretch->has[*next] && (last->op->guard || !is_barrier(graph, block)))
                stretch->has[found[count++] = *next] = true;
    }
}

size_t stretches_find(Graph *graph) {
    Arena *arena = graph->arena;
    find_ways_to_barriers(graph);
    VEC_ADD(arena, &graph->stretches, (Stretch){0});
    VEC_EACH (block, &graph->blocks) {
        const Step *last = block_last(graph, block);
        if (block->is_reached && is_barrier(graph, block))
            VEC_ADD(
                arena, &graph->stretches,
                (Stretch){.barrier = last, .resume = last->index + 1, .start = *block->next.items});
    }
    uint32_t *found = arena_array(arena, graph->blocks.count, sizeof *found);
    size_t steps = 0;
    VEC_EACH (stretch, &graph->stretches) {
        stretch->has = arena_array(arena, graph->blocks.count, sizeof *stretch->has);
        if (found && stretch->has)
            fill(graph, stretch, found);
        steps += stretch->steps;
    }
    return steps;
}
