// The function around a kernel's blocks: its variables, and its loops over blocks and warps.
#include "device/cpu/native/writer.h"

#include "base/checked.h"
#include "compile/assets.h"

#include <string.h>

enum { MAX_TEXT = 8 << 20 };

// Written out for each warp, a stretch of so few steps shrinks to the warps that have work in it.
// A loop's round may be longer, since it holds the way out too. Only so many accesses are written
// out, since they take long to compile.
enum { SHORT_STRETCH = 24, SHORT_ROUND = 64, MAX_UNROLLED = 256 };

static const uint32_t *live_at(const Graph *graph, const Stretch *stretch) {
    return graph->blocks.items[stretch->start].live;
}

static void declare(Writer *w, uint32_t id) {
    const Value *value = graph_value(w->graph, id);
    Variables variables =
        value->is_read && !value->is_constant ? variables_of(w, id) : (Variables){0};
    VEC_EACH (each, &variables)
        write_once(w, "%s %s = {0};", each->type, each->name);
}

// For each value, whether a warp keeps it at some barrier.
static void find_kept(const Graph *graph, bool *is_kept) {
    VEC_EACH (stretch, &graph->stretches)
        for (size_t i = 0; stretch->barrier && i < graph->places; i++)
            is_kept[live_at(graph, stretch)[i]] =
                graph_value(graph, live_at(graph, stretch)[i])->scope == SCOPE_STEP;
}

static bool lives_in_store(const Graph *graph, const bool *is_kept, uint32_t id) {
    return is_kept[id] && graph_value(graph, id)->writes == 1;
}

// Vectors come first, so that the struct has no holes. What is written once is never copied.
static void write_store(Writer *w, const bool *is_kept) {
    write_once(w, "typedef struct {");
    for (int vectors = 1; vectors >= 0; vectors--) {
        for (uint32_t id = 1; id < w->graph->values.count; id++) {
            Variables variables = is_kept[id] ? variables_of(w, id) : (Variables){0};
            VEC_EACH (each, &variables) {
                if (each->is_vector != vectors)
                    continue;
                write_once(w, "%s %s;", each->type, each->name);
                if (lives_in_store(w->graph, is_kept, id))
                    write_once(w, "#define %s (saved->%s)", each->name, each->name);
                w->needs.saved_size += vectors ? w->needs.lanes * 4 : 8;
            }
        }
    }
    write_once(w, "} Saved;");
}

// `wanted` picks steps by what they write; NULL takes all.
static void write_scope(Writer *w, Scope scope, const bool *wanted) {
    w->mask = "~0U";
    VEC_EACH (step, &w->graph->steps)
        if (step->scope == scope && (!wanted || wanted[step->writes[0]]))
            write_operation(w, step);
    write_once(w, ";");
}

// Marks what a stretch brings in, and whatever that is worked out again from.
static void mark_brought(const Graph *graph, const Stretch *stretch, bool *marks) {
    memset(marks, 0, graph->values.count * sizeof *marks);
    for (size_t i = 0; i < graph->places; i++)
        marks[live_at(graph, stretch)[i]] = true;
    for (size_t at = graph->steps.count; at--;) {
        const Step *step = &graph->steps.items[at];
        for (size_t i = 0; step->scope == SCOPE_WARP && i < MAX_INPUTS; i++)
            marks[step->reads[i]] |= marks[step->writes[0]];
    }
}

// A value that is live in the stretch was brought in, or has been written there.
static void write_variables(Writer *w, const bool *is_kept, bool *marks) {
    const Graph *graph = w->graph;
    mark_brought(graph, w->stretch, marks);
    for (size_t i = 0; i < graph->blocks.count; i++) {
        const Block *block = &graph->blocks.items[i];
        if (!w->stretch->has[i])
            continue;
        if (block->is_awaited)
            write_once(w, "Mask w%zu = 0;", i);
        for (uint32_t at = block->start; at < block->end; at++)
            for (unsigned j = 0; j < graph->steps.items[at].write_count; j++)
                marks[graph->steps.items[at].writes[j]] = true;
    }
    for (uint32_t id = 0; id < graph->values.count; id++)
        if (marks[id] && graph_value(graph, id)->scope >= SCOPE_WARP &&
            !lives_in_store(graph, is_kept, id))
            declare(w, id);
}

static void write_resuming(Writer *w, bool *marks) {
    const Stretch *stretch = w->stretch;
    mark_brought(w->graph, stretch, marks);
    write_scope(w, SCOPE_WARP, marks);
    write_keeping(w, &w->graph->blocks.items[stretch->start], false);
    w->mask = "m";
    write_outputs(w, stretch->barrier);
}

// Whether a warp can go round by this step without coming to a barrier.
static bool closes_inner_loop(const Step *step) {
    if (step->op->run != run_branch || step->op->target > step->index)
        return false;
    const Step *each = step;
    while (each->index > step->op->target && each->op->run != run_barrier)
        each--;
    return each->op->run != run_barrier;
}

static bool is_worth_unrolling(Writer *w) {
    const Graph *graph = w->graph;
    const Step *barrier = w->stretch->barrier;
    bool has_fixed_bound = false, has_moving_bound = false;
    size_t accesses = 0;
    if (!barrier || w->stretch->steps > (barrier->is_in_loop ? SHORT_ROUND : SHORT_STRETCH))
        return false;
    for (size_t i = 0; i < graph->blocks.count; i++) {
        const Block *block = &graph->blocks.items[i];
        bool is_way_out = barrier->is_in_loop && !block->leads_to_barrier;
        for (uint32_t at = block->start; w->stretch->has[i] && at < block->end; at++) {
            const Step *step = &graph->steps.items[at];
            const Value *guard = graph_value(graph, step->reads[READ_GUARD]);
            if (closes_inner_loop(step))
                return false;
            if (!is_way_out && guard->scope == SCOPE_WARP)
                has_fixed_bound = true;
            else if (!is_way_out && barrier->is_in_loop && guard->has_mask)
                has_moving_bound = true;
            if (step->op->loads || step->op->stores)
                accesses += is_way_out || step_moves_plainly(w, step) ? 1 : MAX_UNROLLED;
        }
    }
    // Under a bound that moves with the rounds, every vector of every warp stays in the code.
    size_t cost = accesses * graph->warps * (has_moving_bound ? LANES / graph->lanes : 1);
    if (!(has_fixed_bound || has_moving_bound) || w->unrolled + cost > MAX_UNROLLED)
        return false;
    w->unrolled += cost;
    return true;
}

// The warps go on together if they have all come to one barrier, and else the caller sorts them
// out.
static void write_ways_on(Writer *w) {
    const Stretch *stretch = w->stretch;
    write_once(w, "if (LIKELY(is_whole)) { turns = 0;");
    VEC_EACH (end, &stretch->ends)
        write_once(w, "turns |= at%u;", *end);
    write_once(w, "if (!turns) goto done;");
    VEC_EACH (end, &stretch->ends)
        write_once(w, "if (turns == at%u) goto stretch%u;", *end, *end);
    write_once(w, "}\nleave: __attribute__((cold, unused));\nf->jumps = jumps;");
    write_once(w, "note_leaving(f, end, turns, %u);", stretch->resume);
    VEC_EACH (end, &stretch->ends)
        write_once(w, "note_places(f, at%u, %u);", *end, *end);
    write_once(w, "return end;");
}

static void write_stretch(Writer *w, const bool *is_kept, bool *marks) {
    const Graph *graph = w->graph;
    const Stretch *stretch = w->stretch;
    write_once(w, "stretch%u: {\n__label__ next, leave;", stretch->resume);
    for (size_t i = 0; i < graph->blocks.count; i++)
        if (stretch->has[i])
            write_once(w, "__label__ block%zu;", i);
    VEC_EACH (end, &stretch->ends)
        write_once(w, "Mask at%u = 0;", *end);
    write_once(w, "#pragma GCC unroll %u\nEACH_WARP(%u) { START_WARP(%u);",
               is_worth_unrolling(w) ? graph->warps : 1, stretch->resume, stretch->resume);
    write_variables(w, is_kept, marks);
    if (stretch->barrier)
        write_resuming(w, marks);
    write_once(w, "goto block%u;", stretch->start);
    for (size_t i = 0; i < graph->blocks.count && w->text.length < MAX_TEXT; i++)
        if (stretch->has[i])
            write_block(w, i);
    write_once(w, "next:;\n}");
    write_ways_on(w);
    write_once(w, "}");
}

static void write_ragged_lanes(Writer *w) {
    const Graph *graph = w->graph;
    uint32_t width = graph->shape.sides[0];
    write_once(w, "static const unsigned RAGGED_LANES[WARPS * ROWS] = {");
    for (uint32_t i = 0; graph->is_ragged && i < graph->warps * graph->rows; i++) {
        Mask lanes = 0;
        EACH_LANE (lane)
            lanes |= (Mask)((i / graph->rows * LANES % width + lane) / width == i % graph->rows)
                     << lane;
        write_once(w, "0x%x,", lanes);
    }
    write_once(w, "};");
}

// The atomics take long to parse, so only a kernel that has some gets them.
static void write_prelude(Writer *w) {
    static const char *const files[] = {"frame",   "vectors",   "arithmetic", "lanes", "rows",
                                        "columns", "scattered", "pictures",   "flow",  "atomics"};
    const Graph *graph = w->graph;
    const uint32_t *sides = graph->shape.sides;
    bool has_atomics = false;
    VEC_EACH (step, &graph->steps)
        has_atomics |= step->op->run == run_atomic;
    write_once(w, "#define N %u\n#define ROW %u\n#define STACK_START %dU\n#define FRAME_SIZE %uU",
               w->needs.lanes, graph->row, STACK_START, graph->kernel->frame_size);
    write_once(w, "#define JOINS %d", graph->shape.joins);
    write_once(w, "enum { WIDTH = %u, THREADS = %u, WARPS = %u, THINS = %d };", sides[0],
               sides[0] * sides[1] * sides[2], graph->warps, graph->thins);
    write_once(w, "enum { ROWS = %u, IS_RAGGED = %d, SHARED_MARGIN = %d };", graph->rows,
               graph->is_ragged, SHARED_MARGIN);
    write_ragged_lanes(w);
    for (size_t i = 0; i < COUNT_OF(files) - !has_atomics; i++)
        text_puts(&w->text, asset_text(FORMAT(w, "src/device/cpu/native/prelude/%s.h", files[i])));
}

static void write_function(Writer *w, bool *is_kept, bool *marks) {
    const Graph *graph = w->graph;
    find_kept(graph, is_kept);
    write_store(w, is_kept);
    write_once(w, "WarpEnd " NATIVE_ENTRY "(Frame *f) {\nSTART_CALL;");
    for (uint32_t id = 0; id < graph->values.count; id++)
        if (graph_value(graph, id)->scope < SCOPE_WARP)
            declare(w, id);
    write_scope(w, SCOPE_CALL, NULL);
    write_homes(w);
    write_once(w, "start:;");
    write_scope(w, SCOPE_BLOCK, NULL);
    write_once(w, "if (UNLIKELY(resume)) switch (resume) {");
    VEC_EACH (stretch, &graph->stretches)
        write_once(w, "case %u: goto stretch%u;", stretch->resume, stretch->resume);
    write_once(w, "}");
    VEC_EACH (stretch, &graph->stretches) {
        w->stretch = stretch;
        if (w->text.length < MAX_TEXT)
            write_stretch(w, is_kept, marks);
    }
    write_once(w, "done: END_BLOCK;\nstop: return WARP_STOPPED;\n}");
}

const char *source_write(Arena *arena, const Code *code, unsigned lanes, BlockShape shape,
                         const char **source) {
    Graph graph;
    const char *refusal = graph_build(arena, code, lanes, shape, &graph);
    if (refusal && shape.joins) {
        shape.joins = false;
        refusal = graph_build(arena, code, lanes, shape, &graph);
    }
    if (refusal)
        return refusal;
    Writer w = {.arena = arena,
                .graph = &graph,
                .needs.lanes = graph.lanes,
                .text.arena = arena,
                .run.arena = arena};
    bool *is_kept = arena_array(arena, graph.values.count, sizeof *is_kept),
         *marks = arena_array(arena, graph.values.count, sizeof *marks);
    w.scattered = scattered_accesses(&w);
    write_prelude(&w);
    if (is_kept && marks)
        write_function(&w, is_kept, marks);
    write_once(&w, "const Needs " NATIVE_NEEDS " = {N, %u, %u, %u, %d, %d, JOINS};", w.needs.sites,
               w.needs.pictures, w.needs.saved_size, graph.polls, graph.waits);
    *source = text_string(&w.text);
    return arena->exhausted            ? "memory has run out"
           : w.text.length >= MAX_TEXT ? "it is too large"
                                       : NULL;
}
