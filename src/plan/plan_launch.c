// The block, the grid and dynamic shared memory.
#include "plan/planner.h"

#include <math.h>
#include <string.h>

enum { USUAL_THREADS = 256 };

static const char usual_reason[] = "a usual shape for the axes that the kernel reads";

typedef struct {
    uint32_t threads[3]; // from --threads, or zeroes
    bool fixed[3];       // the block's side is not ours to choose
    bool pads;
    const char *block_reason, *grid_reason; // NULL if it was stated
} Shape;

static const char *triple_name(Planner *p, const uint32_t sides[3]) {
    if (sides[2] > 1)
        return arena_printf(p->arena, "%u,%u,%u", sides[0], sides[1], sides[2]);
    return sides[1] > 1 ? arena_printf(p->arena, "%u,%u", sides[0], sides[1])
                        : arena_printf(p->arena, "%u", sides[0]);
}

static bool read_triple(Planner *p, const char *text, const char *option, uint32_t sides[3],
                        size_t *given) {
    return !text ||
           expression_triple(p->arena->budget, text, &p->names, DIVIDE_UP, sides, given, p->err) ||
           planner_blame(p, option);
}

static bool is_power_of_two(uint32_t n) {
    return n > 1 && !(n & (n - 1));
}

// Shared arrays give the block only if they are exactly a usual one, perhaps with a column of
// padding.
static bool block_from_tiles(Planner *p, Shape *shape) {
    size_t threads = 1;
    bool clear = true;
    for (size_t i = 0; i < 3; i++) {
        const Axis *axis = &p->signature->axes[i];
        uint32_t side =
            !axis->thread ? 1 : axis->tile - (axis->tile > 4 && is_power_of_two(axis->tile - 1));
        clear &= !axis->thread ||
                 (axis->fixed_block ? axis->fixed_block == side || axis->fixed_block == axis->tile
                                    : is_power_of_two(side));
        p->plan->block[i] = axis->fixed_block ? axis->fixed_block : side;
        shape->fixed[i] = true;
        threads = size_mul(threads, p->plan->block[i]);
    }
    shape->block_reason = "the size of the kernel's shared array";
    return (clear && threads <= MAX_BLOCK_THREADS) ||
           PLAN_FAIL(p,
                     "kernel '%s' sizes its shared memory for one block shape, which cannot be "
                     "told" REMEDY
                     "add the %s that its host code used, such as " SETTING_TO("block", "%s"),
                     p->signature->kernel.name.name, SETTING("block"),
                     p->dimensions > 1 ? "16,16" : "256");
}

// A kernel that never asks which block it is in must fit one.
static bool side_of_lone_block(Planner *p, size_t axis, uint32_t *side) {
    Extent domain = p->plan->domain;
    size_t sides[] = {p->dimensions == 1 ? extent_count(domain) : domain.width, domain.height,
                      domain.depth};
    const Axis *own = &p->signature->axes[axis];
    size_t wanted = sides[axis];
    VEC_EACH (r, &p->plan->resources)
        if (axis == 2 && domain.depth == 1 && r->is_image && r->kind == SLOT_POINTER && !r->structs)
            wanted = MAX(wanted, r->format.channels);
    // One that reads blockDim is taken to stride by it.
    *side = own->block_dim && wanted > USUAL_THREADS ? *side : (uint32_t)MIN(wanted, UINT32_MAX);
    return *side <= MAX_BLOCK_THREADS ||
           PLAN_FAIL(p,
                     "kernel '%s' never reads blockIdx.%c, so one block must cover %zu threads, "
                     "and a block holds %d" REMEDY
                     "give a smaller %s, or the %s that its host code used",
                     p->signature->kernel.name.name, "xyz"[axis], wanted, MAX_BLOCK_THREADS,
                     SETTING("size"), SETTING("block"));
}

static uint32_t usual_side(const Planner *p, const Shape *shape, size_t axis) {
    static const uint32_t sides[4][3] = {{1, 1, 1}, {256, 256, 256}, {16, 16, 16}, {8, 8, 4}};
    size_t spread = 0;
    for (size_t i = 0; i < 3; i++)
        spread += p->signature->is_binary
                      ? shape->threads[i] > 1
                      : p->signature->axes[i].thread && (i < 2 || p->signature->axes[i].block);
    return sides[spread][axis];
}

static bool choose_block(Planner *p, Shape *shape) {
    const Signature *signature = p->signature;
    const PtxFunction *function = signature->kernel.function;
    uint32_t *block = p->plan->block;
    if (p->request->options->block || function->required_block[0]) {
        memcpy(block, function->required_block, sizeof function->required_block);
        shape->fixed[0] = shape->fixed[1] = shape->fixed[2] = true;
        shape->block_reason = p->request->options->block ? NULL : "the kernel requires it";
        return read_triple(p, p->request->options->block, SETTING("block"), block, NULL);
    }
    if (signature->uses_tiles)
        return block_from_tiles(p, shape);
    shape->block_reason = usual_reason;
    for (size_t i = 0; i < 3; i++) {
        const Axis *axis = &signature->axes[i];
        bool spreads = signature->is_binary ? shape->threads[i] > 1 : axis->thread;
        block[i] = axis->fixed_block ? axis->fixed_block : spreads ? usual_side(p, shape, i) : 1;
        shape->fixed[i] = axis->fixed_block || !spreads || (!axis->block && !signature->is_binary);
        if (axis->fixed_block)
            shape->block_reason = "the kernel multiplies blockIdx by it";
        if (axis->thread && !axis->block)
            shape->block_reason = "one block must cover an axis whose blockIdx is never read";
        if (axis->thread && !axis->block && shape->threads[i])
            block[i] = shape->threads[i];
        else if (axis->thread && !axis->block && !side_of_lone_block(p, i, &block[i]))
            return false;
    }
    uint32_t most = function->max_threads ? function->max_threads : MAX_BLOCK_THREADS;
    for (size_t round = 0, i = 2; round < 30 && (size_t)block[0] * block[1] * block[2] > most;
         round++, i = (i + 2) % 3) {
        block[i] = shape->fixed[i] ? block[i] : MAX(block[i] / 2, 1);
        shape->block_reason = arena_printf(p->arena, "it may hold no more than %u threads", most);
    }
    return true;
}

// Extra threads do no harm if all they touch lies past the ends of the images.
static bool can_pad(const Planner *p) {
    if (p->dimensions != 1 || p->signature->prints)
        return false;
    VEC_EACH (r, &p->plan->resources) {
        const Use *use = &r->slot->use;
        if (r->kind == SLOT_TEXTURE || (!r->is_image && !use->written))
            continue;
        if (r->kind != SLOT_POINTER || use->atomic || r->planar ||
            addresses_walk_columns(p, &use->stores) || binding_of(p, r->slot)->summary)
            return false;
        EACH_ADDRESS (address, r->slot)
            if (poly_has_opaque(address) || poly_has(address, ATOM_GRID_DIM) ||
                planner_slope(p, address, ATOM_BLOCK) <= 0)
                return false;
    }
    return true;
}

// By a block's worth; or else by a thread's, if its run of pixels does not divide the image.
static void pad_images(Planner *p, bool by_block) {
    VEC_EACH (r, &p->plan->resources) {
        EACH_ADDRESS (address, r->slot) {
            int64_t run = planner_slope(p, address, by_block ? ATOM_BLOCK : ATOM_THREAD);
            size_t size = memory_size(&r->layout) - r->layout.padding;
            if (r->kind == SLOT_POINTER && r->is_image && p->dimensions == 1 && run > 0 &&
                (by_block || (run <= 64 && size % (size_t)run)))
                r->layout.padding = MAX(r->layout.padding, (size_t)run);
        }
    }
}

// Where rows are gridDim * blockDim apart, the launch must be exactly as wide as the image.
static bool must_be_exact(const Planner *p, size_t axis) {
    VEC_EACH (r, &p->plan->resources)
        EACH_ADDRESS (address, r->slot)
            EACH_TERM (term, address)
                if (term_has(term, ATOM_GRID_DIM + (Atom)axis) &&
                    term_has(term, ATOM_THREAD + (Atom)axis + 1))
                    return true;
    return !p->signature->axes[axis].guarded;
}

static Coverage coverage_of(const Planner *p, const Shape *shape, size_t axis) {
    if (shape->threads[axis])
        return (Coverage){shape->threads[axis], p->plan->block[axis], 1, SETTING("threads"), 0};
    if (!p->signature->axes[axis].block)
        return (Coverage){1, 1, 1, NULL, 0};
    return plan_coverage(p, axis);
}

static bool side_divides(Planner *p, const Shape *shape, size_t axis, uint32_t side) {
    p->plan->block[axis] = side;
    Coverage c = coverage_of(p, shape, axis);
    return c.span % c.step == 0;
}

// The largest side that divides the work, up to the usual; for a prime, a larger one if there is
// room.
static bool find_dividing_side(Planner *p, Shape *shape, size_t axis) {
    uint32_t *block = p->plan->block, usual = block[axis],
             most = p->signature->kernel.function->max_threads;
    uint32_t room = MIN(most ? most : MAX_BLOCK_THREADS, 2 * USUAL_THREADS) /
                    (block[0] * block[1] * block[2] / usual);
    uint32_t side = usual;
    while (side > 1 && !side_divides(p, shape, axis, side))
        side--;
    for (uint32_t larger = usual + 1; side < 4 && axis < 2 && larger <= room; larger++)
        side = side_divides(p, shape, axis, larger) ? larger : side;
    shape->block_reason = "it divides the work, since the kernel has no bounds check";
    return side_divides(p, shape, axis, side);
}

#define REPEATS_WORK \
    "kernel '%s' never reads threadIdx.%c, so threads in a block of %s repeat each other's work"

// That does no harm, unless they add to what they write.
static void warn_of_twins(Planner *p) {
    bool accumulates = false;
    VEC_EACH (r, &p->plan->resources)
        accumulates |= r->slot->use.read && r->slot->use.written;
    for (size_t axis = 1; accumulates && p->dimensions && axis < 3; axis++)
        if (p->plan->block[axis] > 1 && !p->signature->axes[axis].thread)
            notes_add(&p->notes, NOTE_WARNING, REPEATS_WORK "; give " SETTING("block") " a 1 there",
                      p->signature->kernel.name.name, "xyz"[axis], triple_name(p, p->plan->block));
}

static bool fail_indivisible(Planner *p, size_t axis, Coverage c) {
    static const char *const sides[] = {"width", "height", "depth"};
    int64_t unit = (int64_t)gcd_u64((uint64_t)c.unit, (uint64_t)c.step);
    if (!p->signature->is_binary && !p->signature->axes[axis].thread && axis >= p->dimensions)
        return PLAN_FAIL(p, REPEATS_WORK REMEDY "give " SETTING("block") " a 1 there",
                         p->signature->kernel.name.name, "xyz"[axis],
                         triple_name(p, p->plan->block));
    return PLAN_FAIL(
        p,
        "kernel '%s' has no bounds check along %c, and its blocks of %s do not divide %s" REMEDY
        "use a %s that is a multiple of %jd, add a bounds check, or set the launch yourself "
        "with " SETTING("grid"),
        p->signature->kernel.name.name, "xyz"[axis], triple_name(p, p->plan->block),
        extent_name(p->plan->domain).text, p->dimensions == 1 ? "pixel count" : sides[axis],
        (intmax_t)(c.step / unit));
}

static bool choose_grid(Planner *p, Shape *shape) {
    Text reasons = {.arena = p->arena};
    for (size_t axis = 0; axis < 3; axis++) {
        Coverage c = coverage_of(p, shape, axis);
        bool spills = c.span % c.step != 0 && must_be_exact(p, axis);
        if (spills && !p->signature->is_binary && can_pad(p)) {
            shape->pads = true;
        } else if (spills && !(p->signature->is_binary && shape->fixed[axis])) {
            if (shape->fixed[axis] || !find_dividing_side(p, shape, axis))
                return fail_indivisible(p, axis, coverage_of(p, shape, axis));
            c = coverage_of(p, shape, axis);
        }
        p->plan->grid[axis] = (uint32_t)MIN((c.span - 1) / c.step + 1, UINT32_MAX);
        if (c.reason && !strstr(text_string(&reasons), c.reason))
            text_join(&reasons, "; ", c.reason);
    }
    if (shape->pads)
        text_join(&reasons, "; ",
                  "it has no bounds check, so the buffers are padded to whole blocks");
    shape->grid_reason = reasons.length ? text_string(&reasons) : "the kernel never reads blockIdx";
    return true;
}

static bool choose_shared(Planner *p) {
    const char *given = p->request->options->shared;
    Number bytes = 0;
    if (!given)
        return !p->signature->uses_dynamic_shared ||
               PLAN_FAIL(p,
                         "kernel '%s' uses extern __shared__ memory, whose size only its host code "
                         "knew" REMEDY "add " SETTING_TO("shared", "BYTES"),
                         p->signature->kernel.name.name);
    if (!expression_evaluate(p->arena->budget, given, &p->names, DIVIDE_UP, &bytes, p->err))
        return planner_blame(p, SETTING("shared"));
    if (!(bytes >= 0 && bytes <= INT32_MAX))
        return PLAN_FAIL(
            p, SETTING_TO("shared", "%s") " is not a size" REMEDY "give a number of bytes", given);
    p->plan->shared = (uint32_t)bytes;
    planner_explain(p, "shared", arena_printf(p->arena, "%u bytes", p->plan->shared),
                    option_source(p, given), NULL);
    return true;
}

// A binary does not show which axes it reads; a block's shape does.
static bool threads_of_binary(Planner *p, Shape *shape) {
    const LaunchOptions *options = p->request->options;
    Extent domain = p->plan->domain;
    uint32_t block[3];
    size_t axes = 0;
    if (!options->block)
        return PLAN_FAIL(p,
                         "a binary does not show how its threads are laid out" REMEDY
                         "add %s for a 1D kernel, or %s for a 2D one",
                         SETTING_TO("threads", "pixels"), SETTING_TO("threads", "width,height"));
    if (!read_triple(p, options->block, SETTING("block"), block, &axes))
        return false;
    uint32_t sides[] = {axes == 1 ? (uint32_t)MIN(extent_count(domain), UINT32_MAX) : domain.width,
                        axes > 1 ? domain.height : 1, axes > 2 ? domain.depth : 1};
    memcpy(shape->threads, sides, sizeof sides);
    return true;
}

static bool check_shape(Planner *p, const uint32_t *grid) {
    if (launch_check_shape(p->signature->kernel.function, grid, p->plan->block, p->err))
        return true;
    error_prefix(p->err, p->signature->program->name);
    return false;
}

bool plan_launch(Planner *p) {
    const LaunchOptions *options = p->request->options;
    Shape shape = {0};
    if (options->grid && options->threads)
        return PLAN_FAIL(
            p, "%s and %s both say how large the launch is" REMEDY "leave out one of them",
            SETTING("grid"), SETTING("threads"));
    if (!read_triple(p, options->threads, SETTING("threads"), shape.threads, NULL) ||
        (p->signature->is_binary && !options->threads && !(options->grid && options->block) &&
         !threads_of_binary(p, &shape)) ||
        !choose_block(p, &shape) || !check_shape(p, (uint32_t[]){1, 1, 1}) ||
        !(options->grid ? read_triple(p, options->grid, SETTING("grid"), p->plan->grid, NULL)
                        : choose_grid(p, &shape)) ||
        !check_shape(p, p->plan->grid))
        return false;
    warn_of_twins(p);
    pad_images(p, shape.pads || (options->grid && !p->signature->axes[0].guarded && can_pad(p)));
    for (size_t i = 0; i < 3; i++) {
        Coverage c = p->signature->axes[i].block ? plan_coverage(p, i) : (Coverage){0};
        Number blocks = c.blocks > 0                     ? c.blocks
                        : c.step && !launch_was_given(p) ? (Number)c.span / c.step
                                                         : INFINITY;
        p->plan->last[i] = (int64_t)fmaxl(
            ceill(fminl(blocks, p->plan->grid[i]) * p->plan->block[i] - 1e-6L) - 1, 0);
    }
    // Nothing shows whether a binary checks its bounds, so a block's worth of room costs little.
    VEC_EACH (r, &p->plan->resources)
        if (p->signature->is_binary && r->kind == SLOT_POINTER)
            r->layout.padding = MAX_BLOCK_THREADS * format_size(r->format);
    planner_explain(p, "block", triple_name(p, p->plan->block),
                    options->block                       ? option_source(p, options->block)
                    : shape.block_reason == usual_reason ? FROM_DEFAULT
                                                         : FROM_USE,
                    shape.block_reason);
    planner_explain(p, "grid", triple_name(p, p->plan->grid),
                    launch_was_given(p)
                        ? option_source(p, options->grid ? options->grid : options->threads)
                        : FROM_USE,
                    shape.grid_reason);
    return choose_shared(p);
}
