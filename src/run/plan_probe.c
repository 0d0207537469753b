// Puts the planned numbers into the kernel's polynomials, to see where single threads go. What is
// not known is NaN, which spreads.
#include "run/planner.h"

#include "base/checked.h"
#include "kernel/flow_path.h"

#include <math.h>

enum { MAX_PLACES = 6, MAX_NESTING = 4 };

// Where every buffer is taken to start: not at null.
#define BASE_ADDRESS 0x1p44L

typedef struct {
    const Planner *p;
    const int64_t *place; // the thread's index in the whole launch, or NULL
    Number derived[MAX_DERIVED];
    size_t derived_count;
} Probe;

static Number atom_at(const Probe *probe, Atom atom) {
    const Plan *plan = probe->p->plan;
    const Binding *binding = binding_of_atom(probe->p, atom);
    if (binding && binding->slot->kind == SLOT_POINTER)
        return binding->resource ? BASE_ADDRESS : 0;
    if (binding)
        return binding->has_number ? binding->number : NAN;
    if (atom >= ATOM_DATA) {
        for (size_t i = 0; i < probe->derived_count; i++)
            if (plan->signature->derived.items[i].atom == atom)
                return probe->derived[i];
        return NAN;
    }
    size_t axis = (atom - ATOM_THREAD) % 3;
    int64_t side = atom >= ATOM_GRID_DIM ? plan->grid[axis] : plan->block[axis];
    if (!side || (atom < ATOM_BLOCK_DIM && !probe->place))
        return NAN;
    int64_t value = atom >= ATOM_BLOCK_DIM ? side
                    : atom >= ATOM_BLOCK   ? probe->place[axis] / side
                                           : probe->place[axis] % side;
    return (Number)value;
}

static Number poly_at(const Probe *probe, const Poly *poly) {
    Number sum = 0;
    EACH_TERM (term, poly) {
        Number product = (Number)term->coefficient;
        for (size_t i = 0; i < term_degree(term); i++)
            product *= atom_at(probe, term->atoms[i]);
        sum += product;
    }
    return sum;
}

static Number derive(const Probe *probe, const Derived *d) {
    Number dividend = d->factor * poly_at(probe, &d->dividend),
           divisor = poly_at(probe, &d->divisor);
    if (d->kind == DERIVED_OR)
        return dividend >= 0 && divisor >= 0 && dividend + divisor < 0x1p63L
                   ? (Number)((uint64_t)dividend | (uint64_t)divisor)
                   : NAN;
    if (!isfinite(dividend) || !(divisor > 0))
        return NAN;
    if (d->kind == DERIVED_MIN || d->kind == DERIVED_MAX)
        return (dividend < 0) == (d->kind == DERIVED_MIN) ? dividend / divisor : 0;
    // How a negative number divides depends on a signedness that is not kept.
    if (dividend < 0 && d->factor > 0)
        return NAN;
    return d->kind == DERIVED_QUOTIENT ? floorl(dividend / divisor) : fmodl(dividend, divisor);
}

static void probe_start(Probe *probe, const Planner *p, const int64_t *place) {
    probe->p = p;
    probe->place = place;
    probe->derived_count = 0;
    VEC_EACH (d, &p->signature->derived) {
        Number value = place || d->atom < ATOM_OPAQUE ? derive(probe, d) : NAN;
        probe->derived[probe->derived_count++] = value;
    }
}

Number planner_evaluate(const Planner *p, const Poly *poly, const int64_t *place) {
    Probe probe;
    probe_start(&probe, p, place);
    return poly_at(&probe, poly);
}

const Derived *planner_quotient(const Planner *p, Atom atom) {
    return atom >= ATOM_QUOTIENT && atom < ATOM_OPAQUE
               ? &p->signature->derived.items[atom - ATOM_QUOTIENT]
               : NULL;
}

static Number share_within(const Planner *p, const Poly *poly, Atom a, Atom b, int nesting) {
    Number share = (Number)poly_coefficient(poly, a, b);
    EACH_TERM (term, poly) {
        const Derived *d = term_degree(term) == 1 ? planner_quotient(p, term->atoms[0]) : NULL;
        Number inner = d && nesting ? share_within(p, &d->dividend, a, b, nesting - 1) : 0;
        if (d && inner != 0)
            share += term->coefficient * inner * d->factor / planner_evaluate(p, &d->divisor, NULL);
    }
    return share;
}

Number planner_share(const Planner *p, const Poly *poly, Atom a, Atom b) {
    Number share = share_within(p, poly, a, b, MAX_NESTING);
    // The compiler's reciprocals are a little too large.
    Number divisor = share != 0 ? roundl(1 / share) : 0;
    return fabsl(divisor * share - 1) < 1e-6L ? 1 / divisor : share;
}

static bool divides_within(const Planner *p, const Term *term, SizeKind kind, int nesting) {
    for (size_t i = 0; nesting && i < term_degree(term); i++) {
        const Derived *d = planner_quotient(p, term->atoms[i]);
        if (d)
            EACH_TERM (inner, &d->dividend)
                if (term_has_size(p, inner, kind) || divides_within(p, inner, kind, nesting - 1))
                    return true;
    }
    return false;
}

bool term_divides_size(const Planner *p, const Term *term, SizeKind kind) {
    return divides_within(p, term, kind, MAX_NESTING);
}

// The threads along one axis that are worth following.
typedef struct {
    int64_t items[MAX_PLACES];
    size_t count;
} Places;

// Keeps the first thread and those furthest out.
static void add_place(Places *places, int64_t place) {
    size_t least = 1;
    for (size_t i = 0; i < places->count; i++) {
        if (places->items[i] == place)
            return;
        least = i && places->items[i] < places->items[least] ? i : least;
    }
    if (places->count < MAX_PLACES)
        places->items[places->count++] = place;
    else
        places->items[least] = MAX(places->items[least], place);
}

static int64_t last_inside(const Planner *p, const Poly *bound, size_t axis, int64_t last) {
    int64_t place[3] = {0}, inside = 0;
    while (inside < last) {
        place[axis] = inside + (last - inside + 1) / 2;
        if (planner_evaluate(p, bound, place) < 0)
            inside = place[axis];
        else
            last = place[axis] - 1;
    }
    return inside;
}

static Places places_along(const Planner *p, size_t axis, bool on_bounds) {
    const Axis *own = &p->signature->axes[axis];
    int64_t last = (int64_t)p->plan->grid[axis] * p->plan->block[axis] - 1;
    Places places = {.count = 1};
    if (!own->guarded)
        add_place(&places, last);
    VEC_EACH (bound, &own->bounds) {
        int64_t inside = last_inside(p, bound, axis, last);
        add_place(&places, inside);
        // Some stores are made by the even threads alone.
        add_place(&places, inside - inside % 2);
        if (on_bounds && inside < last)
            add_place(&places, inside + 1);
    }
    return places;
}

static Truth compare_at(const Probe *probe, const PtxInstruction *instruction, const Step *step) {
    if (!step->difference)
        return MAYBE;
    Number difference = poly_at(probe, step->difference), left = poly_at(probe, step->left);
    if (!isfinite(difference))
        return MAYBE;
    // As an unsigned number, a negative one is the larger.
    if (!ptx_type_is_signed(instruction->types[0]) && (left < 0) != (left < difference))
        difference = -difference;
    return comparison_truth(instruction, (difference > 0) - (difference < 0));
}

static void note_access(const Probe *probe, const PtxInstruction *instruction, const Poly *address,
                        Reach *reaches) {
    const Planner *p = probe->p;
    Number offset = poly_at(probe, address) - BASE_ADDRESS,
           constant = (Number)MAX(poly_coefficient(address, 0, 0), 0);
    size_t bytes = ptx_type_size(instruction->types[0]) * instruction->vector;
    VEC_EACH (r, &p->plan->resources) {
        Reach *reach = &reaches[r - p->plan->resources.items];
        if (!isfinite(offset) || poly_coefficient(address, binding_of(p, r->slot)->atom, 0) != 1)
            continue;
        reach->start = MAX(reach->start, offset - constant);
        reach->end = MAX(reach->end, offset + bytes);
    }
}

static void follow_thread(const Planner *p, const int64_t place[3], Truth *compared, bool *reached,
                          Reach *reaches) {
    const PtxFunction *kernel = p->signature->kernel.function;
    const Step *steps = p->signature->steps;
    Probe probe;
    probe_start(&probe, p, place);
    for (size_t i = 0; i < kernel->instructions.count; i++)
        compared[i] = compare_at(&probe, &kernel->instructions.items[i], &steps[i]);
    path_follow(p->arena, p->signature, compared, PATH_LIKELY, reached);
    for (size_t i = 0; i < kernel->instructions.count; i++)
        if (reached[i] && steps[i].address)
            note_access(&probe, &kernel->instructions.items[i], steps[i].address, reaches);
}

const Reach *planner_reaches(const Planner *p, bool on_bounds) {
    size_t count = p->signature->kernel.function->instructions.count;
    Reach *reaches = arena_array(p->arena, p->plan->resources.count, sizeof *reaches);
    Truth *compared = arena_array(p->arena, count, sizeof *compared);
    bool *reached = arena_array(p->arena, count, sizeof *reached);
    if (!reaches || !compared || !reached)
        return NULL;
    Places xs = places_along(p, 0, on_bounds), ys = places_along(p, 1, on_bounds),
           zs = places_along(p, 2, on_bounds);
    VEC_EACH (x, &xs)
        VEC_EACH (y, &ys)
            VEC_EACH (z, &zs)
                follow_thread(p, (int64_t[]){*x, *y, *z}, compared, reached, reaches);
    return reaches;
}
