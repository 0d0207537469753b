// Holds the buffers against where the planned launch reads and writes. An output whose size follows
// from that is resized; a plan that does not fit is refused.
#include "run/planner.h"

#include "base/checked.h"

#include <math.h>
#include <stdlib.h>

static bool launch_was_given(const Planner *p) {
    return p->request->options->grid || p->request->options->threads;
}

static bool size_is_open(const Binding *binding) {
    return !binding->resource->input && !binding->given[PROPERTY_SIZE] &&
           !binding->given[PROPERTY_VALUE];
}

static bool ask_size(Planner *p, const Binding *binding, const char *why) {
    return BINDING_FAIL(p, binding, "%s, so its size cannot be told" REMEDY "add %s=WIDTHxHEIGHT",
                        why, binding_flag(p, binding, PROPERTY_SIZE));
}

static bool resize(Planner *p, Binding *binding, Number width, Number height, const char *why) {
    if (!(width >= 1 && height >= 1 && MAX(width, height) <= UINT32_MAX &&
          width * height <= p->request->pixel_limit))
        return ask_size(p, binding, why);
    binding->resource->extent = (Extent){(uint32_t)width, (uint32_t)height, 1};
    binding_explain(binding, "%s", why);
    return plan_lay_out(p, binding);
}

// A summary is as long as its last thread's stores make it.
static bool size_summary(Planner *p, Binding *binding, Reach reach) {
    static const char *const reasons[] = {[SUMMARY_BLOCK] = "is written once for each block",
                                          [SUMMARY_ROW] = "is written once for each row",
                                          [SUMMARY_COLUMN] = "is written once for each column"};
    const Resource *r = binding->resource;
    const uint32_t *grid = p->plan->grid;
    Extent domain = p->plan->domain;
    int64_t last[3];
    for (size_t i = 0; i < 3; i++)
        last[i] = binding->summary == SUMMARY_BLOCK ? ((int64_t)grid[i] - 1) * p->plan->block[i]
                  : binding->summary == SUMMARY_ROW ? domain.height - 1
                                                    : domain.width - 1;
    Poly base = poly_atom(binding->atom);
    Number count = ceill(reach.end / format_size(r->format));
    VEC_EACH (address, &r->slot->use.stores) {
        Number offset = planner_evaluate(p, address, last) - planner_evaluate(p, &base, NULL);
        count = fmaxl(count, floorl(offset / format_size(r->format)) + 1);
    }
    Number rows = count == extent_count(domain)        ? domain.height
                  : binding->summary == SUMMARY_ROW    ? domain.height
                  : count == (Number)grid[0] * grid[1] ? grid[1]
                                                       : 1;
    return resize(p, binding, ceill(count / rows), rows, reasons[binding->summary]);
}

// The bytes between rows, if they are counted by a fraction of the width; else 0.
static Number divided_row(const Planner *p, const Resource *r) {
    Number row = 0;
    VEC_EACH (address, &r->slot->use.stores) {
        EACH_TERM (term, address) {
            if (term_has_size(p, term, MEANS_WIDTH) || term_has_size(p, term, MEANS_PITCH))
                return 0;
            if (!term_varies(term) || !term_divides_size(p, term, MEANS_WIDTH))
                continue;
            Poly step = {{{llabs(term->coefficient), {0}}}, 1};
            for (size_t i = 0, kept = 0; i < term_degree(term); i++)
                if (planner_quotient(p, term->atoms[i]))
                    step.terms[0].atoms[kept++] = term->atoms[i];
            Number bytes = planner_evaluate(p, &step, NULL);
            row = row > 0 ? fminl(row, bytes) : bytes;
        }
    }
    return row;
}

// How many threads pass an axis's only bound, if that is a fraction of the side; else 0.
static Number divided_side(const Planner *p, size_t axis, SizeKind kind) {
    const Axis *own = &p->signature->axes[axis];
    if (!own->guarded || own->bounds.count != 1 ||
        poly_coefficient(own->bounds.items, ATOM_THREAD + (Atom)axis, 0) != 1)
        return 0;
    EACH_TERM (term, own->bounds.items)
        if (term_divides_size(p, term, kind))
            return -planner_evaluate(p, own->bounds.items, (int64_t[3]){0});
    return 0;
}

static bool fit_surface(Planner *p, Binding *binding) {
    const Resource *r = binding->resource;
    Number width = divided_side(p, 0, MEANS_WIDTH), height = divided_side(p, 1, MEANS_HEIGHT);
    // A thread that writes several texels, or somewhere else, may well fill the whole.
    bool in_place = r->slot->use.stores.count == 1 && !poly_has_opaque(r->slot->use.stores.items) &&
                    poly_coefficient(r->slot->use.stores.items, ATOM_THREAD, 0) ==
                        (int64_t)format_size(r->format);
    VEC_EACH (other, &p->bindings)
        in_place &= !atoms_have(&r->slot->use.depends, other->atom);
    return !(in_place && width > 0 && height > 0) ||
           resize(p, binding, width, height, "is written up to a fraction of the sides");
}

// i < (width / 2) * (height / 2) gives both sides of a flat output.
static bool divided_area(const Planner *p, const Resource *r, Number sides[2]) {
    const Axis *axis = &p->signature->axes[0];
    if (planner_dimensions(p) != 1 || !axis->guarded || axis->bounds.count != 1 ||
        !addresses_are_flat(p, &r->slot->use.stores))
        return false;
    EACH_TERM (term, axis->bounds.items) {
        for (size_t i = 0; term_degree(term) == 2 && i < 2; i++) {
            Poly width = poly_atom(term->atoms[i]), height = poly_atom(term->atoms[!i]);
            sides[0] = planner_evaluate(p, &width, NULL);
            sides[1] = planner_evaluate(p, &height, NULL);
            if (term_divides_size(p, width.terms, MEANS_WIDTH) &&
                term_divides_size(p, height.terms, MEANS_HEIGHT))
                return true;
        }
    }
    return false;
}

// y * width / 2, where the rows' length cannot be read off.
static bool divides_rows(const Planner *p, const Resource *r) {
    int64_t constant;
    VEC_EACH (address, &r->slot->use.stores)
        VEC_EACH (d, &p->signature->derived)
            if (d->kind == DERIVED_QUOTIENT && poly_has(address, d->atom) &&
                poly_is_constant(&d->divisor, &constant))
                EACH_TERM (term, &d->dividend)
                    if (term_varies(term) && term_has_size(p, term, MEANS_WIDTH))
                        return true;
    return false;
}

static bool fit_divided(Planner *p, Binding *binding, Reach reach) {
    static const char why[] = "has rows of a fraction of the width";
    const Resource *r = binding->resource;
    Number row = divided_row(p, r), texel = format_size(r->format);
    if (r->planar || r->extent.depth > 1 || r->layout.kind != MEMORY_LINEAR)
        return true;
    Number sides[2];
    if (divided_area(p, r, sides) && sides[0] * sides[1] * texel == reach.end)
        return resize(p, binding, sides[0], sides[1], why);
    if (row > 0 && row < r->layout.pitch && fmodl(row, texel) == 0)
        return resize(p, binding, row / texel, ceill(reach.end / row), why);
    return !(reach.end > 0 && reach.end <= 0.75L * memory_size(&r->layout) && divides_rows(p, r)) ||
           ask_size(p, binding, why);
}

static bool fit_output(Planner *p, Binding *binding, Reach reach) {
    const Resource *r = binding->resource;
    if (!size_is_open(binding) || p->request->options->size)
        return true;
    if (binding->summary)
        return size_summary(p, binding, reach);
    if (!r->is_image || !r->slot->use.written)
        return true;
    return r->kind == SLOT_SURFACE ? fit_surface(p, binding) : fit_divided(p, binding, reach);
}

// A thread that takes four pixels at once runs over the end if they do not divide the image.
static void pad_last_thread(const Planner *p, Resource *r, Reach reach) {
    Number over = reach.end - memory_size(&r->layout);
    int64_t run = planner_slope(p, address_at(r->slot, 0), ATOM_THREAD);
    if (over > 0 && over < run && run <= 64 && planner_dimensions(p) == 1)
        r->layout.padding = MAX(r->layout.padding, (size_t)run);
}

static bool fail_overrun(Planner *p, const Binding *binding, Reach reach) {
    const Resource *r = binding->resource;
    Number pixels = ceill(reach.end / memory_size(&r->layout) * extent_count(r->extent));
    const char *extent = arena_strdup(p->arena, extent_name(r->extent).text);
    if (!r->input)
        return BINDING_FAIL(p, binding,
                            "is written as far as pixel %.0Lf, past the end of its %s %s" REMEDY
                            "add %s=WIDTHxHEIGHT, such as width*2,height*2%s; or check the sizes "
                            "and formats that --explain shows",
                            pixels, extent, format_name(r->format).text,
                            binding_flag(p, binding, PROPERTY_SIZE),
                            p->request->options->size ? ", in place of --size" : "");
    return BINDING_FAIL(p, binding, "is read as far as pixel %.0Lf, but %s is only %s" REMEDY "%s",
                        pixels, r->input->label, extent,
                        extent_equal(r->extent, p->plan->domain)
                            ? "add the --size that the kernel is to cover, or check the sizes and "
                              "formats that --explain shows"
                            : "give images of one size, or a --size that fits them all");
}

// Running over by a constant or by a row is the kernel's own fault, for the device to report.
static bool check_reach(Planner *p, const Binding *binding, Reach reach) {
    const Resource *r = binding->resource;
    size_t size = memory_size(&r->layout);
    bool sizes_differ = p->request->options->size ||
                        (r->input && extent_count(r->extent) < extent_count(p->plan->domain));
    size_t slack = sizes_differ ? 0 : MIN(r->layout.pitch + format_size(r->format), size / 4);
    return launch_was_given(p) || binding->given[PROPERTY_SIZE] ||
           reach.start < (Number)size + slack || fail_overrun(p, binding, reach);
}

static bool is_read_flat(const Planner *p, const Resource *r) {
    return r->input && r->is_image && (r->kind == SLOT_POINTER || r->slot->use.fetched) &&
           addresses_are_flat(p, &r->slot->use.loads);
}

static Number pixels_per_block(const Planner *p, const Resource *r) {
    Number unit = r->kind == SLOT_POINTER ? 1 : format_size(r->layout.format);
    return planner_slope(p, r->slot->use.loads.items, ATOM_BLOCK) * unit / format_size(r->format);
}

// Inputs that share a flat index line up only if their rows are as long.
static bool check_flat_inputs(Planner *p) {
    const Resource *first = NULL;
    VEC_EACH (r, &p->plan->resources) {
        if (!is_read_flat(p, r) || binding_of(p, r->slot)->given[PROPERTY_SIZE])
            continue;
        first = first ? first : r;
        bool lines_up = r->extent.width == first->extent.width ||
                        MIN(r->extent.height, first->extent.height) == 1;
        bool is_short =
            r->kind == SLOT_TEXTURE && extent_count(r->extent) < extent_count(p->plan->domain);
        if (r != first && (!lines_up || is_short) &&
            pixels_per_block(p, r) == pixels_per_block(p, first))
            return BINDING_FAIL(p, binding_of(p, r->slot),
                                "is indexed as '%s' is, but %s is %s and %s is %s" REMEDY
                                "give images of one size",
                                first->slot->name, r->input->label, extent_name(r->extent).text,
                                first->input->label, extent_name(first->extent).text);
    }
    return true;
}

// Padded rows need an address that steps over the padding: by a pitch, a given number or a
// constant.
static bool check_pitched(Planner *p, const Binding *binding) {
    const Resource *r = binding->resource;
    const MemoryLayout *layout = &r->layout;
    if (layout->kind != MEMORY_PITCH || memory_size(layout) == layout->pitch ||
        layout->pitch == layout->extent.width * format_size(layout->format))
        return true;
    VEC_EACH (other, &p->bindings)
        if (other->slot->kind == SLOT_VALUE && atoms_have(&r->slot->use.depends, other->atom) &&
            (other->size.kind == MEANS_PITCH || other->given[PROPERTY_VALUE]))
            return true;
    for (size_t i = 0; i < address_count(r->slot); i++)
        EACH_TERM (term, address_at(r->slot, i))
            if (term->coefficient % (int64_t)layout->pitch == 0 && !term_has(term, ATOM_BLOCK) &&
                !term_has(term, ATOM_THREAD))
                return true;
    return BINDING_FAIL(
        p, binding, "is indexed with no pitch, so its rows cannot be padded" REMEDY "leave out %s",
        binding_flag(p, binding, PROPERTY_MEMORY));
}

bool plan_fit(Planner *p) {
    if (p->signature->is_binary)
        return true;
    const Reach *inside = planner_reaches(p, false), *furthest = planner_reaches(p, true);
    if (!inside || !furthest)
        return FAIL_MEMORY(p->err);
    VEC_EACH (r, &p->plan->resources) {
        Binding *binding = binding_of(p, r->slot);
        size_t index = (size_t)(r - p->plan->resources.items);
        if (!fit_output(p, binding, furthest[index]))
            return false;
        if (r->kind != SLOT_POINTER || !address_count(r->slot))
            continue;
        if (!check_pitched(p, binding) || (r->is_image && !check_reach(p, binding, inside[index])))
            return false;
        if (r->is_image)
            pad_last_thread(p, r, furthest[index]);
    }
    return check_flat_inputs(p);
}
