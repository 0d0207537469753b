// Holds the images against where the planned launch reads and writes. An output whose shape follows
// from that takes it; a plan that does not fit is refused.
#include "run/plan_footprints.h"

#include <math.h>
#include <stdlib.h>

static int64_t pixel_size(const Resource *r) {
    return (int64_t)(r->planar ? sample_size(r->format.type) : format_size(r->format));
}

static bool shape_is_open(const Planner *p, const Binding *binding) {
    return !binding->resource->input && !stated(binding, PROPERTY_SIZE) &&
           !stated(binding, PROPERTY_VALUE) && !p->request->options->size;
}

static bool resize(Planner *p, Binding *binding, Number width, Number height, const char *why) {
    if (!(width >= 1 && height >= 1 && MAX(width, height) <= UINT32_MAX &&
          width * height <= p->request->pixel_limit))
        return ASK(p, binding, PROPERTY_SIZE, "WIDTHxHEIGHT", "%s", why);
    binding->resource->extent = (Extent){(uint32_t)width, (uint32_t)height, 1};
    binding->looks_transposed = false;
    claim(p, binding, PROPERTY_SIZE, FROM_USE, "it %s", why);
    return plan_lay_out(p, binding);
}

// Of the last thread with work, leaving out what is no polynomial.
static Number last_offset(const Planner *p, const Poly *address) {
    Number offset = planner_evaluate(p, address);
    for (Atom i = 0; i < 3; i++) {
        int64_t block = p->last[i] / p->plan->block[i], thread = p->last[i] % p->plan->block[i];
        offset += (Number)planner_slope(p, address, ATOM_BLOCK + i) * block +
                  (Number)planner_slope(p, address, ATOM_THREAD + i) * thread;
    }
    return offset;
}

// Whether the polynomials alone show each thread at its own place in an image of the domain's
// shape.
static bool is_plain(const Planner *p, const Resource *r) {
    Number pixel = (Number)pixel_size(r), size = memory_size(&r->layout);
    if (!r->is_image || r->kind == SLOT_TEXTURE)
        return true;
    EACH_ADDRESS (address, r->slot) {
        int64_t across = planner_slope(p, address, ATOM_THREAD);
        bool is_load = !r->slot->use.written, is_followed = across > 0;
        EACH_TERM (term, address)
            is_followed &=
                term->atoms[0] < ATOM_QUOTIENT ||
                (p->dimensions > 1 ? is_load : !term_varies(term) && term_degree(term) == 1);
        bool has_rows = p->dimensions == 1 ||
                        (across * (p->last[0] + 1.0L) <= r->extent.width * pixel &&
                         (r->kind == SLOT_SURFACE ? !p->signature->derived.count
                                                  : planner_slope(p, address, ATOM_THREAD + 1) ==
                                                        (int64_t)r->layout.pitch));
        Number halo = is_load ? size / 8 : 0, start = planner_evaluate(p, address);
        if (!is_followed || !has_rows ||
            !(start >= -halo &&
              last_offset(p, address) <
                  size + halo +
                      MAX(start, 0) *
                          (p->dimensions == 1 && start < planner_slope(p, address, ATOM_BLOCK))))
            return false;
    }
    return extent_equal(r->extent, p->plan->domain) &&
           !atoms_have(&p->transposed, binding_of(p, r->slot)->atom);
}

// A summary is as long as the last thread's stores make it.
static bool size_summary(Planner *p, Binding *binding) {
    static const char *const reasons[] = {[SUMMARY_BLOCK] = "is written once for each block",
                                          [SUMMARY_ROW] = "is written once for each row",
                                          [SUMMARY_COLUMN] = "is written once for each column"};
    const uint32_t *grid = p->plan->grid;
    Planner whole = *p;
    Extent domain = p->plan->domain;
    for (size_t i = 0; i < 3; i++)
        whole.last[i] = binding->summary == SUMMARY_BLOCK
                            ? ((int64_t)grid[i] - 1) * p->plan->block[i]
                        : binding->summary == SUMMARY_ROW ? domain.height - 1
                                                          : domain.width - 1;
    Number count = 0;
    VEC_EACH (address, &binding->slot->use.stores)
        count =
            fmaxl(count, floorl(last_offset(&whole, address) / pixel_size(binding->resource)) + 1);
    Number rows = count == extent_count(domain) || binding->summary == SUMMARY_ROW ? domain.height
                  : count == (Number)grid[0] * grid[1]                             ? grid[1]
                                                                                   : 1;
    return resize(p, binding, ceill(count / rows), rows, reasons[binding->summary]);
}

// Its rows run the other way from the input's, or are as far apart as the input is high.
static bool looks_transposed(const Planner *p, const Resource *r) {
    const Resource *input = planner_first_input(p);
    int own = pattern_column_axis(r->slot), other = input ? pattern_column_axis(input->slot) : -1;
    if (p->dimensions > 1 && own >= 0 && other >= 0)
        return own != other;
    bool by_height = false;
    VEC_EACH (b, &p->bindings) {
        if (!input || !b->has_number || !pattern_stride(p->signature, r->slot, b->slot))
            continue;
        if (b->number == r->extent.width || pattern_stride(p->signature, input->slot, b->slot))
            return false;
        by_height |= b->number == r->extent.height;
    }
    return by_height;
}

// The axis of the threads that moves along the image's rows.
static size_t along_rows(const Footprint *f) {
    return llabs(f->steps[0]) > llabs(f->steps[1]);
}

// Whether the threads form rows at all, where they might only be numbered through.
static bool has_rows(const Planner *p, const Resource *r) {
    const AtomSet *by = &r->slot->use.depends;
    bool any_shuffled = false;
    VEC_EACH (other, &p->plan->resources)
        any_shuffled |=
            other->is_image && !pattern_is_flat(other->slot->use.written ? &other->slot->use.stores
                                                                         : &other->slot->use.loads);
    EACH_ADDRESS (address, r->slot)
        if (poly_coefficient(address, ATOM_THREAD + 1, ATOM_BLOCK_DIM) ||
            (launch_was_given(p) && !p->signature->axes[1].thread && p->dimensions > 1))
            return false;
    return p->dimensions == 1 ? any_shuffled
                              : atoms_have(by, ATOM_BLOCK) && atoms_have(by, ATOM_BLOCK + 1) &&
                                    !atoms_have(by, ATOM_BLOCK + 2);
}

// Threads that each write one run of pixels, and together fill a rectangle, give its shape.
static bool take_footprint(Planner *p, Binding *binding, const Footprint *f) {
    const Resource *r = binding->resource;
    size_t across = along_rows(f);
    int64_t pixel = pixel_size(r), pitch = (int64_t)r->layout.pitch, step = llabs(f->steps[across]),
            row = llabs(f->steps[!across]), size = (int64_t)memory_size(&r->layout);
    if (!step || !has_rows(p, r) || f->own > MAX(step, pixel) || row % pixel || r->planar ||
        r->extent.depth > 1 || r->layout.kind == MEMORY_PITCH)
        return true;
    int64_t end = (f->whole.high + pixel - 1) / pixel * pixel, rows = (end + row - 1) / row,
            filled = (f->lines[across].high - f->lines[across].low + pixel - 1) / pixel * pixel;
    bool starts = f->whole.low >= 0 && f->whole.low < pixel;
    if (r->kind == SLOT_SURFACE) {
        Number shrunk = fmaxl((Number)filled / pitch, (Number)rows / r->extent.height);
        return !(starts && row == SURFACE_ROW && shrunk < 0.75L && !launch_was_given(p)) ||
               resize(p, binding, (Number)filled / pixel, rows,
                      "is written up to a fraction of the sides");
    }
    bool is_dense = starts && filled == row && end % row == 0,
         is_height = row == r->extent.height * pixel;
    // A thread that fills several pixels of a larger image may as well mean channels by them.
    bool fits = row < pitch ? filled <= row + pixel && f->whole.low >= 0 &&
                                  (is_dense || (f->lines[across].low - f->whole.low) % row == 0)
                            : is_dense && step == pixel && f->is_regular[!across] &&
                                  (row > pitch || end > size + pitch);
    if (!fits || (is_height && binding->looks_transposed) ||
        (p->dimensions == 1 && (!is_dense || (end == size && !is_height))))
        return true;
    return resize(p, binding, (Number)row / pixel, rows, "has the rows that the threads fill");
}

static bool fail_rows(Planner *p, const Binding *binding, int64_t row) {
    const Resource *r = binding->resource;
    return BINDING_FAIL(
        p, binding,
        "is indexed in rows of %jd bytes, but its rows of %u %s pixels are %zu bytes apart" REMEDY
        "%s, or check the sizes and formats that --explain shows",
        (intmax_t)row, r->extent.width, format_name(r->format).text, r->layout.pitch,
        r->input ? "give an image of the width that the kernel expects"
                 : arena_printf(p->arena, "add %s=WIDTHxHEIGHT",
                                binding_flag(p, binding, PROPERTY_SIZE)));
}

// A step is believed if it holds from end to end, or the polynomials have it too.
static bool check_rows(Planner *p, const Binding *binding, const Footprint *f) {
    const Resource *r = binding->resource;
    size_t across = along_rows(f);
    int64_t pitch = (int64_t)r->layout.pitch, pixel = pixel_size(r),
            row = f->steps[across] ? llabs(f->steps[!across]) : 0;
    if (!has_rows(p, r) || r->extent.height * (size_t)r->extent.depth == 1)
        return true;
    bool is_believed = f->is_regular[across] &&
                       (f->is_regular[!across] ||
                        (!r->input && f->whole.high < (int64_t)memory_size(&r->layout) * 3 / 4));
    EACH_ADDRESS (address, r->slot) {
        int64_t slopes[2];
        for (Atom i = 0; i < 2; i++)
            slopes[i] = llabs(planner_slope(
                p, address, (p->signature->axes[i].thread ? ATOM_THREAD : ATOM_BLOCK) + i));
        row = row || !slopes[0] || !slopes[1] || f->own ? row : MAX(slopes[0], slopes[1]);
        is_believed |= p->dimensions > 1 && row == MAX(slopes[0], slopes[1]);
    }
    if (is_believed && row % pitch && (p->dimensions > 1 || !r->input))
        return p->dimensions == 1 ? (p->misfits = true) : fail_rows(p, binding, row);
    Span line = f->lines[across];
    int64_t reach = line.high - line.low + (f->own <= pixel ? line.low % pitch : -f->own);
    if (!is_believed || !f->is_regular[across] || row >= pitch * r->extent.height ||
        !(row % pitch || (reach > pitch + pixel && !launch_was_given(p))))
        return true;
    p->misfits = true;
    notes_add(&p->notes, NOTE_WARNING,
              "kernel '%s' goes through '%s' in rows of %jd pixels, and it is %u wide; check the "
              "sizes that --explain shows",
              p->signature->kernel.name.name, r->slot->name,
              (intmax_t)((row % pitch ? row : reach) / pixel), r->extent.width);
    return true;
}

// Running over by a constant, a row or a halo is the kernel's own fault, for the device to report.
static bool check_reach(Planner *p, const Binding *binding, const Footprint *f) {
    const Resource *r = binding->resource;
    int64_t size = (int64_t)memory_size(&r->layout), constant = 0,
            slack = r->extent.height > 1 ? (int64_t)r->layout.pitch + pixel_size(r)
                                         : MAX(size / 4, pixel_size(r));
    EACH_ADDRESS (address, r->slot)
        constant = MAX(constant, poly_coefficient(address, 0, 0));
    VEC_EACH (other, &p->plan->resources)
        slack =
            other->is_image && extent_count(other->extent) > extent_count(r->extent) ? 0 : slack;
    bool is_short = r->input && extent_count(r->extent) < extent_count(p->plan->domain);
    if (f->whole.high + MIN(f->whole.low, 0) <= size + constant + slack ||
        (launch_was_given(p) && !is_short) || stated(binding, PROPERTY_SIZE))
        return true;
    Number pixels = ceill((Number)f->whole.high / size * extent_count(r->extent));
    const char *extent = arena_strdup(p->arena, extent_name(r->extent).text),
               *verb = r->slot->use.written ? "written" : "read";
    if (!r->input)
        return BINDING_FAIL(p, binding,
                            "is %s as far as pixel %.0Lf, past the end of its %s %s" REMEDY
                            "add %s=WIDTHxHEIGHT, such as width*2,height*2%s; or check the sizes "
                            "and formats that --explain shows",
                            verb, pixels, extent, format_name(r->format).text,
                            binding_flag(p, binding, PROPERTY_SIZE),
                            p->request->options->size ? ", in place of --size" : "");
    return BINDING_FAIL(p, binding, "is %s as far as pixel %.0Lf, but %s is only %s" REMEDY "%s",
                        verb, pixels, r->input->label, extent,
                        extent_equal(r->extent, p->plan->domain)
                            ? "add the --size that the kernel is to cover, or check the sizes and "
                              "formats that --explain shows"
                            : "give images of one size, or a --size that fits them all");
}

static Number pixels_per_block(const Planner *p, const Resource *r) {
    Number unit = r->kind == SLOT_POINTER ? 1 : format_size(r->layout.format);
    return planner_slope(p, r->slot->use.loads.items, ATOM_BLOCK) * unit / format_size(r->format);
}

// Inputs that share a flat index line up only if their rows are as long.
static bool check_flat_inputs(Planner *p) {
    const Resource *first = NULL;
    VEC_EACH (r, &p->plan->resources) {
        if (!r->input || !r->is_image || !(r->kind == SLOT_POINTER || r->slot->use.fetched) ||
            !pattern_is_flat(&r->slot->use.loads) || stated(binding_of(p, r->slot), PROPERTY_SIZE))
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
    const MemoryLayout *layout = &binding->resource->layout;
    bool steps = layout->kind != MEMORY_PITCH || memory_size(layout) == layout->pitch ||
                 layout->pitch == layout->extent.width * format_size(layout->format);
    VEC_EACH (other, &p->bindings)
        steps |= other->slot->kind == SLOT_VALUE &&
                 atoms_have(&binding->slot->use.depends, other->atom) &&
                 (other->size.kind == MEANS_PITCH || stated(other, PROPERTY_VALUE));
    EACH_ADDRESS (address, binding->slot)
        EACH_TERM (term, address)
            steps |= term->coefficient % (int64_t)layout->pitch == 0 &&
                     !term_has(term, ATOM_BLOCK) && !term_has(term, ATOM_THREAD);
    return steps || REFUSE(p, binding, PROPERTY_MEMORY,
                           "is indexed with no pitch, so its rows cannot be padded");
}

void plan_find_transposes(Planner *p) {
    VEC_EACH (b, &p->bindings) {
        const Resource *r = b->resource;
        b->may_transpose = r && r->is_image && b->slot->use.written && shape_is_open(p, b) &&
                           r->extent.width != r->extent.height;
        b->looks_transposed = b->may_transpose && looks_transposed(p, r);
    }
}

static bool check_resource(Planner *p, const Binding *binding, const Footprint *f) {
    const Resource *r = binding->resource;
    // A surface's own boundary mode may allow for this, so it only counts against a transpose.
    p->misfits |= r->kind == SLOT_SURFACE && atoms_have(&p->transposed, binding->atom) &&
                  (f->whole.high > r->extent.height * SURFACE_ROW ||
                   f->whole.high % SURFACE_ROW > (int64_t)r->layout.pitch);
    return r->kind != SLOT_POINTER || !pattern_next(r->slot, NULL) ||
           (check_pitched(p, binding) &&
            (!r->is_image || (check_reach(p, binding, f) && check_rows(p, binding, f))));
}

bool plan_fit(Planner *p) {
    if (p->signature->is_binary)
        return true;
    bool all_plain = true;
    VEC_EACH (r, &p->plan->resources)
        all_plain &= is_plain(p, r);
    const Footprint *prints = footprints_measure(p, !all_plain);
    if (!prints)
        return FAIL_MEMORY(p->err);
    VEC_EACH (r, &p->plan->resources) {
        Binding *b = binding_of(p, r->slot);
        if (shape_is_open(p, b) && r->slot->use.written && !atoms_have(&p->transposed, b->atom) &&
            !(b->summary
                  ? size_summary(p, b)
                  : !r->is_image || take_footprint(p, b, &prints[r - p->plan->resources.items])))
            return false;
    }
    VEC_EACH (r, &p->plan->resources)
        if (!check_resource(p, binding_of(p, r->slot), &prints[r - p->plan->resources.items]))
            return false;
    return check_flat_inputs(p);
}
