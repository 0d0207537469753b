// How many blocks the work needs, worked out by putting the planned numbers into the kernel's own
// bounds checks and addresses.
#include "run/planner.h"

#include "base/checked.h"

#include <math.h>
#include <stdlib.h>

// The part of a bound's limit that comes from sizes: x < width - radius needs the whole width.
static Number size_limit(const Planner *p, const Poly *bound) {
    Poly sizes = {0};
    EACH_TERM (term, bound) {
        bool is_size = false;
        for (SizeKind kind = MEANS_WIDTH; kind <= MEANS_CHANNELS; kind++)
            is_size |= term_has_size(p, term, kind);
        if (is_size)
            sizes.terms[sizes.count++] = *term;
    }
    return -planner_evaluate(p, &sizes);
}

// Leaves `c` alone if it is wider already.
static void cover_limit(Number limit, int64_t step, Coverage *c) {
    if (limit >= 1 && limit < 0x1p56L && step > 0 &&
        (!c->step || ceill(limit / step) > ceill((Number)c->span / c->step)))
        *c = (Coverage){(int64_t)limit, step, 1, "the kernel's bounds check", 0};
}

// The launch must reach the nearest bound that guards it, offsets and all.
static void cover_guards(const Planner *p, size_t axis, Coverage *c) {
    const Axis *own = &p->signature->axes[axis];
    Number nearest = INFINITY, limit = 0;
    int64_t step = 0;
    for (size_t i = 0; i < own->bounds.count; i++) {
        const Poly *bound = &own->bounds.items[i];
        int64_t slope = planner_slope(p, bound, ATOM_BLOCK + (Atom)axis);
        Number whole = -planner_evaluate(p, bound), sizes = size_limit(p, bound);
        // x <= width is a slip that a launch of whole blocks may get away with.
        whole -= sizes > 0 && whole == sizes + 1;
        bool is_constant = whole == -poly_coefficient(bound, 0, 0);
        if (!(slope > 0 && whole > 0) || (is_constant && p->dimensions == 1))
            continue;
        if (!own->guards && sizes > 0)
            cover_limit(whole, slope, c);
        if (own->guards >> i & 1 && whole / slope < nearest)
            nearest = whole / slope, limit = whole, step = slope;
    }
    cover_limit(limit, step, c);
    c->blocks = step ? nearest : 0;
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
        return c->step > 0 && (p->dimensions > 1 || layout->geometry == GEOMETRY_1D);
    }
    size_t axes, rank = axis_rank(address, axis, &axes);
    bool last = rank + 1 == axes && axes >= p->dimensions - (r->planar || r->format.channels > 1
                                                                 ? p->signature->axes[2].thread &&
                                                                       !p->signature->axes[2].block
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

static Coverage cover_images(const Planner *p, size_t axis) {
    Coverage c;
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
    VEC_EACH (r, &p->plan->resources)
        if (r->kind == SLOT_SURFACE && r->slot->use.written && axis < 2 &&
            pattern_column_axis(r->slot) == !axis && r->layout.geometry == GEOMETRY_2D)
            sides[axis] = r->layout.extent.height;
    if (p->dimensions == 1 && !p->signature->is_binary)
        sides[axis] = extent_count(domain);
    return (Coverage){(int64_t)sides[axis], p->plan->block[axis], 1, "a thread for each pixel", 0};
}

Coverage plan_coverage(const Planner *p, size_t axis) {
    const Axis *own = &p->signature->axes[axis];
    Coverage c = {0};
    for (size_t i = 0; own->guarded && i < own->bounds.count; i++)
        cover_limit(size_limit(p, &own->bounds.items[i]),
                    planner_slope(p, &own->bounds.items[i], ATOM_BLOCK + (Atom)axis), &c);
    c = c.step ? c : cover_images(p, axis);
    if (own->guarded)
        cover_guards(p, axis, &c);
    return c;
}
