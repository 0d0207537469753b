// Puts the planned numbers into the kernel's polynomials. What is not known is NaN, which spreads.
#include "plan/planner.h"

#include <math.h>

enum { MAX_NESTING = 4 };

typedef struct {
    const Planner *p;
    Number quotients[MAX_DERIVED];
} Numbers;

static Number atom_value(const Numbers *n, Atom atom) {
    const Plan *plan = n->p->plan;
    if (atom >= ATOM_QUOTIENT)
        return atom < ATOM_OPAQUE ? n->quotients[atom - ATOM_QUOTIENT] : NAN;
    if (atom_is_slot(atom)) {
        const Binding *binding = &n->p->bindings.items[atom - ATOM_SLOT];
        return binding->has_number                   ? binding->number
               : binding->slot->kind == SLOT_POINTER ? 0
                                                     : NAN;
    }
    uint32_t side = atom < ATOM_BLOCK_DIM || atom >= ATOM_DATA ? 0
                    : atom < ATOM_GRID_DIM                     ? plan->block[atom - ATOM_BLOCK_DIM]
                                                               : plan->grid[atom - ATOM_GRID_DIM];
    return side ? (Number)side : NAN;
}

static Number term_value(const Numbers *n, const Term *term) {
    Number product = (Number)term->coefficient;
    for (size_t i = 0; i < term_degree(term); i++)
        product *= atom_value(n, term->atoms[i]);
    return product;
}

static Number shared_value(const Numbers *n, const Poly *poly) {
    Number sum = 0;
    EACH_TERM (term, poly)
        sum += term_moves(term) ? 0 : term_value(n, term);
    return sum;
}

static void numbers_start(Numbers *n, const Planner *p) {
    n->p = p;
    for (size_t i = 0; i < p->signature->derived.count; i++) {
        const Derived *d = &p->signature->derived.items[i];
        Number dividend = shared_value(n, &d->dividend), divisor = shared_value(n, &d->divisor);
        // How a negative number divides depends on a signedness that is not kept.
        n->quotients[i] = isnan(dividend + divisor)      ? NAN
                          : d->kind == DERIVED_MIN       ? fminl(dividend, divisor)
                          : d->kind == DERIVED_MAX       ? fmaxl(dividend, divisor)
                          : dividend >= 0 && divisor > 0 ? floorl(d->factor * dividend / divisor)
                                                         : NAN;
    }
}

Number planner_evaluate(const Planner *p, const Poly *poly) {
    Numbers n;
    numbers_start(&n, p);
    return shared_value(&n, poly);
}

int64_t planner_slope(const Planner *p, const Poly *poly, Atom atom) {
    Numbers n;
    numbers_start(&n, p);
    Poly slope = poly_slope(poly, atom);
    int64_t sum = 0;
    EACH_TERM (term, &slope) {
        Number value = term_value(&n, term);
        sum += fabsl(value) < 0x1p56L ? (int64_t)value : 0;
    }
    return sum;
}

Number planner_evaluate_at(const Planner *p, const Poly *poly, const int64_t place[3]) {
    Number value = planner_evaluate(p, poly);
    for (Atom i = 0; i < 3; i++) {
        lldiv_t at = lldiv(place[i], p->plan->block[i]);
        value += (Number)planner_slope(p, poly, ATOM_BLOCK + i) * at.quot +
                 (Number)planner_slope(p, poly, ATOM_THREAD + i) * at.rem;
    }
    return value;
}

static Number share_within(const Numbers *n, const Poly *poly, Atom a, Atom b, int nesting) {
    Number share = (Number)poly_coefficient(poly, a, b);
    VEC_EACH (d, &n->p->signature->derived) {
        // A bound's index may be divided too, but only a shared quotient is part of its limit.
        bool counts = d->kind == DERIVED_QUOTIENT && (d->atom < ATOM_OPAQUE || a == ATOM_THREAD);
        int64_t times = nesting && counts ? poly_coefficient(poly, d->atom, 0) : 0;
        Number inner = times ? share_within(n, &d->dividend, a, b, nesting - 1) : 0;
        if (inner != 0)
            share += times * inner * d->factor / shared_value(n, &d->divisor);
    }
    return share;
}

Number planner_share(const Planner *p, const Poly *poly, Atom a, Atom b) {
    Numbers n;
    numbers_start(&n, p);
    Number share = share_within(&n, poly, a, b, MAX_NESTING);
    // The compiler's reciprocals are a little too large.
    Number divisor = share != 0 ? roundl(1 / share) : 0;
    return fabsl(divisor * share - 1) < 1e-6L ? 1 / divisor : share;
}

// A constant divisor may as well be a warp or a tile, so it counts only if it is a side.
int64_t planner_row_threads(const Planner *p) {
    Number least = INFINITY;
    VEC_EACH (d, &p->signature->derived) {
        Number rate = d->factor * planner_share(p, &d->dividend, ATOM_THREAD, 0),
               threads = roundl(planner_evaluate(p, &d->divisor) / rate);
        int64_t constant;
        bool counts = poly_is_constant(&d->divisor, &constant)
                          ? threads == p->plan->domain.width || threads == p->plan->domain.height
                          : !term_has_size(p, d->divisor.terms, MEANS_CHANNELS);
        least = counts && threads > 1 ? fminl(least, threads) : least;
    }
    return p->dimensions == 1 && least <= p->plan->last[0] ? (int64_t)least : 0;
}
