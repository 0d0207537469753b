// A home is the memory that a kernel's pointer or variable names. It is looked up once a call, so
// the C compiler can lift most of an access's check out of the loops. It is only a guess: an access
// that misses it goes by its site.
#include "device/cpu/native/writer.h"

// False if the step has none.
static bool home_of(const Graph *graph, const Step *step, Home *home) {
    const Op *op = step->op;
    uint32_t id = graph_value(graph, step->reads[0])->home;
    *home = (Home){.value = id,
                   .offset = step->reads[0] ? 0 : (uint64_t)op->offset,
                   .space = op->space,
                   .stores = op->stores};
    return (op->run == run_load || op->run == run_store || op->run == run_atomic) &&
           op->space != SPACE_LOCAL && !step_tallies(graph, step) && id != MANY_HOMES &&
           (id || !step->reads[0]);
}

// Gives the count of homes if it is new.
static size_t home_index(const Writer *w, Home home) {
    size_t i = 0;
    for (const Home *known = w->homes.items; i < w->homes.count; i++, known++)
        if (known->value == home.value && known->offset == home.offset &&
            known->space == home.space && known->stores == home.stores)
            break;
    return i;
}

// The place and size of a shared array are constants.
static void write_home(Writer *w, const Step *step, Home home) {
    const Value *value = graph_value(w->graph, home.value);
    size_t index = home.space == SPACE_SHARED && value->is_constant
                       ? shared_variable_at(w->graph, (uint32_t)(value->constant + home.offset))
                       : SIZE_MAX;
    const SharedVariable *variable =
        index && index != SIZE_MAX ? &w->graph->code->shared.items[index] : NULL;
    if (variable && variable->offset % sizeof(Word) == 0)
        write_once(w, "const Site home%zu = {.start = %juU, .size = %u, .bytes = shared + %u};",
                   w->homes.count, (uintmax_t)shared_window_middle(index), variable->size,
                   variable->offset);
    else
        write_once(w, "const Site home%zu = home_at(f, sites + %u, %u, %s + 0x%jxULL);",
                   w->homes.count, w->needs.sites++, step->index, as_scalar(w, home.value),
                   (uintmax_t)home.offset);
}

// Beyond this, they would only crowd the registers.
enum { MAX_HOMES = 32 };

void write_homes(Writer *w) {
    VEC_EACH (step, &w->graph->steps) {
        Home home;
        if (w->homes.count == MAX_HOMES || !home_of(w->graph, step, &home) ||
            home_index(w, home) < w->homes.count)
            continue;
        write_home(w, step, home);
        VEC_ADD(w->arena, &w->homes, home);
    }
}

const char *home_name(Writer *w, const Step *step) {
    Home home;
    size_t index = home_of(w->graph, step, &home) ? home_index(w, home) : w->homes.count;
    return index < w->homes.count ? FORMAT(w, "home%zu", index) : NULL;
}
