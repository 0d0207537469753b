// How many blocks the work needs, worked out by putting the planned numbers into the kernel's own
// bounds checks and addresses.
#include "run/planner.h"

#include "base/checked.h"

#include <math.h>
#include <stdlib.h>

// False if the atom is an index, or has no value yet.
static bool atom_value(const Planner *p, Atom atom, int64_t *value) {
    const Binding *binding = binding_of_atom(p, atom);
    *value = 0;
    Poly alone = poly_atom(atom);
    Number number = planner_quotient(p, atom)        ? planner_evaluate(p, &alone, NULL)
                    : binding && binding->has_number ? binding->number
                                                     : NAN;
    if (number >= INT32_MIN && number <= 0x1p48L)
        *value = (int64_t)number;
    else if (atom >= ATOM_BLOCK_DIM && atom < ATOM_GRID_DIM)
        *value = p->plan->block[atom - ATOM_BLOCK_DIM];
    else if (atom >= ATOM_GRID_DIM && atom < ATOM_GRID_DIM + 3)
        *value = p->plan->grid[atom - ATOM_GRID_DIM];
    return *value != 0;
}

// The term's value with `without` left out; 0 if a factor is unknown.
static int64_t term_value(const Planner *p, const Term *term, Atom without) {
    int64_t product = term->coefficient, factor;
    for (size_t i = 0; i < term_degree(term); i++) {
        if (term->atoms[i] == without)
            without = 0;
        else if (!atom_value(p, term->atoms[i], &factor) ||
                 __builtin_mul_overflow(product, factor, &product))
            return 0;
    }
    return product > -((int64_t)1 << 56) && product < (int64_t)1 << 56 ? product : 0;
}

int64_t planner_slope(const Planner *p, const Poly *poly, Atom atom) {
    int64_t slope = 0;
    EACH_TERM (term, poly)
        if (term_has(term, atom))
            slope += term_value(p, term, atom);
    return slope;
}

// Only the image's sizes count: x < width - radius still needs threads for the whole width.
static int64_t bound_limit(const Planner *p, const Poly *bound) {
    int64_t limit = 0;
    EACH_TERM (term, bound) {
        const Binding *first = binding_of_atom(p, term->atoms[0]);
        bool is_size = first && first->size.kind;
        for (SizeKind kind = MEANS_WIDTH; kind <= MEANS_CHANNELS; kind++)
            is_size |= term_divides_size(p, term, kind);
        if (is_size && !term_varies(term))
            limit -= term_value(p, term, 0);
    }
    return limit;
}

static bool cover_by_bounds(const Planner *p, size_t axis, Coverage *widest) {
    bool found = false;
    VEC_EACH (bound, &p->signature->axes[axis].bounds) {
        Coverage c = {bound_limit(p, bound), planner_slope(p, bound, ATOM_BLOCK + (Atom)axis), 1,
                      "the kernel's bounds check"};
        if (c.span > 0 && c.step > 0 &&
            (!found || (c.span - 1) / c.step > (widest->span - 1) / widest->step)) {
            *widest = c;
            found = true;
        }
    }
    return found;
}

// Orders the axes by how far each moves an address, before the grid that this may depend on is
// known: first by the number of sizes that multiply it.
static Number axis_weight(const Poly *address, size_t axis) {
    Number weight = 0;
    for (Atom index = ATOM_THREAD; index <= ATOM_BLOCK && weight == 0; index += 3) {
        EACH_TERM (term, address) {
            Number own = term_has(term, index + (Atom)axis) ? (Number)llabs(term->coefficient) : 0;
            for (size_t i = 0; i < term_degree(term); i++)
                own *= term->atoms[i] >= ATOM_GRID_DIM ? 0x1p32L : 1;
            weight = MAX(weight, own);
        }
    }
    return weight;
}

// In a tiled transpose, a block's rows are its threads' columns.
static bool is_crossed(const Poly *address) {
    Poly threads[2], blocks[2];
    for (Atom i = 0; i < 2; i++) {
        threads[i] = poly_slope(address, ATOM_THREAD + i);
        blocks[i] = poly_slope(address, ATOM_BLOCK + i);
        if (threads[i].count != 1 || blocks[i].count != 1)
            return false;
    }
    return threads[1].terms[0].atoms[0] >= ATOM_SLOT &&
           threads[1].terms[0].atoms[0] == blocks[0].terms[0].atoms[0] &&
           threads[0].terms[0].atoms[0] < ATOM_SLOT && blocks[1].terms[0].atoms[0] < ATOM_SLOT;
}

// Its place among the axes whose blocks move the address: 0 for columns, 1 for rows.
static size_t axis_rank(const Poly *address, size_t axis, size_t *axes) {
    size_t rank = 0;
    *axes = 0;
    for (size_t other = 0; other < 3; other++) {
        if (!poly_has(address, ATOM_BLOCK + (Atom)other) && other != axis)
            continue;
        ++*axes;
        Number difference = axis_weight(address, other) - axis_weight(address, axis);
        rank += difference < 0 || (difference == 0 && other < axis);
    }
    return axis < 2 && rank < 2 && is_crossed(address) ? 1 - rank : rank;
}

static bool walks_columns(const Planner *p, const Resource *r) {
    bool sums_columns = false;
    VEC_EACH (binding, &p->bindings)
        sums_columns |= binding->summary == SUMMARY_COLUMN;
    return addresses_walk_columns(p, sums_columns ? &r->slot->use.loads : &r->slot->use.stores);
}

static bool cover_by_address(const Planner *p, const Resource *r, const Poly *address, size_t axis,
                             Coverage *c) {
    const MemoryLayout *layout = &r->layout;
    int64_t texel = (int64_t)format_size(layout->format), pitch = (int64_t)layout->pitch;
    *c = (Coverage){.step = llabs(planner_slope(p, address, ATOM_BLOCK + (Atom)axis)),
                    .unit = texel};
    c->reason = arena_printf(p->arena, "how '%s' is indexed", r->slot->name);
    if (r->kind == SLOT_SURFACE) {
        c->span = layout->extent.width * texel;
        return c->step > 0 && (planner_dimensions(p) > 1 || layout->geometry == GEOMETRY_1D);
    }
    size_t axes, rank = axis_rank(address, axis, &axes);
    bool last = rank + 1 == axes &&
                axes >= planner_dimensions(p) -
                            (r->planar || r->format.channels > 1
                                 ? p->signature->axes[2].thread && !p->signature->axes[2].block
                                 : 0);
    last &= !walks_columns(p, r);
    bool z_takes_planes = r->planar && (axis != 2 || !last);
    int64_t slices = z_takes_planes ? r->extent.depth : layout->extent.depth;
    c->span = last   ? pitch * layout->extent.height * slices
              : rank ? pitch * layout->extent.height
                     : layout->extent.width * texel;
    c->unit = rank ? pitch : texel;
    // A byte pointer whose z picks the channel moves by samples along z and pixels along x.
    if (axis == 2 && c->step < texel)
        c->span = texel;
    else if (axis_weight(address, 2) > 0 && axis_weight(address, 2) < texel &&
             poly_has(address, ATOM_BLOCK + 2))
        c->span = axis ? pitch * layout->extent.height : layout->extent.width * texel;
    return c->step > 0 && !poly_has_opaque(address);
}

Coverage plan_coverage(const Planner *p, size_t axis) {
    Coverage c;
    if (p->signature->axes[axis].guarded && cover_by_bounds(p, axis, &c))
        return c;
    for (int outputs = 1; outputs >= 0; outputs--) {
        VEC_EACH (r, &p->plan->resources) {
            const Polys *addresses = outputs ? &r->slot->use.stores : &r->slot->use.loads;
            if (r->is_image && r->kind != SLOT_TEXTURE &&
                (outputs || extent_equal(r->extent, p->plan->domain)))
                VEC_EACH (address, addresses)
                    if (cover_by_address(p, r, address, axis, &c))
                        return c;
        }
    }
    Extent domain = p->plan->domain;
    size_t sides[] = {domain.width, domain.height, domain.depth};
    size_t dimensions = planner_dimensions(p);
    if (dimensions == 1 && !p->signature->is_binary)
        sides[axis] = extent_count(domain);
    return (Coverage){(int64_t)sides[axis], p->plan->block[axis], 1, "a thread for each pixel"};
}

static bool check_rows_of(Planner *p, const Resource *r, const Poly *address) {
    int64_t pitch = (int64_t)r->layout.pitch;
    if (planner_dimensions(p) == 1) {
        size_t reach =
            size_mul((size_t)llabs(planner_slope(p, address, ATOM_BLOCK)), p->plan->grid[0] - 1);
        return !r->input || poly_has_opaque(address) ||
               extent_count(r->extent) >= extent_count(p->plan->domain) ||
               reach < memory_size(&r->layout) ||
               BINDING_FAIL(p, binding_of(p, r->slot),
                            "is read for each pixel of %s, but %s is only %s" REMEDY
                            "give images of one size",
                            extent_name(p->plan->domain).text, r->input->label,
                            extent_name(r->extent).text);
    }
    for (size_t axis = 0; axis < 2; axis++) {
        size_t axes;
        if (!poly_has(address, ATOM_BLOCK + (Atom)axis) || axis_rank(address, axis, &axes) != 1 ||
            poly_has(address, ATOM_BLOCK + 2))
            continue;
        int64_t step = llabs(planner_slope(p, address, ATOM_BLOCK + (Atom)axis)),
                row = llabs(planner_slope(p, address,
                                          ATOM_THREAD + (Atom)(is_crossed(address) ? 1 : axis)));
        // In a grid that only numbers its blocks, rows mean nothing.
        if (!p->signature->axes[axis].thread &&
            (p->request->options->grid || p->request->options->threads))
            continue;
        row = row ? row : step;
        if (row % pitch && image_rows(&(Image){.extent = r->extent}) > 1)
            return BINDING_FAIL(
                p, binding_of(p, r->slot),
                "is indexed in rows of %jd bytes, but its rows of %u %s pixels are %jd bytes "
                "apart" REMEDY "give an image of the width that the kernel expects, or check the "
                "sizes and formats that --explain shows",
                (intmax_t)row, r->extent.width, format_name(r->format).text, (intmax_t)pitch);
    }
    return true;
}

bool plan_check_rows(Planner *p) {
    VEC_EACH (r, &p->plan->resources)
        if (r->kind == SLOT_POINTER && r->is_image && address_count(r->slot) &&
            !check_rows_of(p, r, address_at(r->slot, 0)))
            return false;
    return true;
}
