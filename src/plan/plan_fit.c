// Holds the images against where the planned launch reads and writes, and refuses what does not
// fit.
#include "plan/planner.h"

#include "analysis/index_slips.h"

#include <math.h>

static int64_t pixel_size(const Resource *r) {
    return (int64_t)(r->planar ? sample_size(r->format.type) : format_size(r->format));
}

// Whether the polynomial alone shows each thread at its own place, or for a load, near it.
static bool is_plain(const Planner *p, const Resource *r, const Poly *address) {
    bool is_flat = p->dimensions == 1, is_load = !r->slot->use.written;
    EACH_TERM (term, address)
        if (term->atoms[0] >= ATOM_QUOTIENT &&
            (is_flat ? term_varies(term) || term_degree(term) > 1 : !is_load))
            return false;
    int64_t across = planner_slope(p, address, ATOM_THREAD),
            down = planner_slope(p, address, ATOM_THREAD + 1);
    bool keeps_rows =
        (Number)across * (p->plan->last[0] + 1) <= (Number)r->extent.width * pixel_size(r) &&
        (r->kind == SLOT_SURFACE ? !p->signature->derived.count : down == (int64_t)r->layout.pitch);
    Number size = memory_size(&r->layout),
           halo = !is_load                   ? 0
                  : poly_has_opaque(address) ? size / 8
                                             : r->layout.pitch,
           start = planner_evaluate(p, address);
    // A thread may take several places in its block's share, each with a bound of its own.
    Number own = is_flat && start > 0 && start < planner_slope(p, address, ATOM_BLOCK) ? start : 0;
    return across > 0 && (is_flat || keeps_rows) && start >= -halo &&
           planner_evaluate_at(p, address, p->plan->last) - own < size + halo;
}

static bool needs_probe(const Planner *p) {
    VEC_EACH (binding, &p->bindings)
        if (binding->is_transposed)
            return true;
    VEC_EACH (r, &p->plan->resources)
        EACH_ADDRESS (address, r->slot)
            if (r->is_image && r->kind != SLOT_TEXTURE &&
                !(extent_equal(r->extent, p->plan->domain) && is_plain(p, r, address)))
                return true;
    return false;
}

// The bytes between the threads' rows, or 0. A step that was measured is believed if it holds from
// end to end, if it leaves much of an output out, or if the polynomials have it too.
static int64_t row_step(const Planner *p, const Resource *r, const Footprint *f) {
    size_t along = footprint_row_axis(f);
    int64_t row = f->steps[along] ? llabs(f->steps[!along]) : 0;
    bool is_short = !r->input && f->whole.high < (int64_t)memory_size(&r->layout) / 4 * 3;
    if (f->is_regular[along] && (f->is_regular[!along] || is_short))
        return row;
    EACH_ADDRESS (address, r->slot) {
        int64_t slopes[2];
        for (Atom i = 0; i < 2; i++)
            slopes[i] = llabs(planner_slope(
                p, address, i + (p->signature->axes[i].thread ? ATOM_THREAD : ATOM_BLOCK)));
        if (slopes[0] && slopes[1] && (!f->own || row == MAX(slopes[0], slopes[1])))
            return MAX(slopes[0], slopes[1]);
    }
    return 0;
}

static bool check_rows(Planner *p, const Binding *binding, const Footprint *f) {
    const Resource *r = binding->resource;
    int64_t pitch = (int64_t)r->layout.pitch, pixel = pixel_size(r), row = row_step(p, r, f);
    if (!row || !threads_form_rows(p, r) || extent_count(r->extent) == r->extent.width)
        return true;
    const char *slip =
        slip_of_side(p->arena, p->signature, r->slot, plan_as_launch(p->plan).parameters);
    slip = slip ? slip : slip_of_channels(p->arena, r->slot);
    if (row % pitch && p->dimensions > 1)
        return BINDING_FAIL(
            p, binding,
            "is indexed in rows of %jd bytes, but its rows of %u %s pixels are %jd bytes "
            "apart" REMEDY "%s%s",
            (intmax_t)row, r->extent.width, format_name(r->format).text, (intmax_t)pitch,
            slip ? slip
            : r->input
                ? "give an image of the width that the kernel expects"
                : arena_printf(p->arena, "add %s",
                               binding_setting_to(p, binding, PROPERTY_SIZE, "WIDTHxHEIGHT")),
            slip ? "" : ", or check the sizes and formats that " SETTING("explain") " shows");
    Stretch line = f->lines[footprint_row_axis(f)];
    int64_t reach = line.high - line.low + (f->own <= pixel ? line.low % pitch : -f->own);
    if (!f->is_regular[footprint_row_axis(f)] || row >= pitch * r->extent.height ||
        !(row % pitch || (reach > pitch + pixel && !launch_was_given(p))))
        return true;
    p->misfits = true;
    if (r->input || row % pitch == 0)
        notes_add(
            &p->notes, NOTE_WARNING,
            "kernel '%s' goes through '%s' in rows of %jd pixels, and it is %u wide; check the "
            "sizes that " SETTING("explain") " shows",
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
    const char *remedy =
        !r->input ? arena_printf(p->arena, "add %s, such as width*2,height*2%s",
                                 binding_setting_to(p, binding, PROPERTY_SIZE, "WIDTHxHEIGHT"),
                                 p->request->options->size ? ", in place of " SETTING("size") : "")
        : extent_equal(r->extent, p->plan->domain)
            ? "add the " SETTING("size") " that the kernel is to cover"
            : "give images of one size, or a " SETTING("size") " that fits them all";
    return BINDING_FAIL(p, binding,
                        "is %s as far as pixel %.0Lf, %s %s %s" REMEDY
                        "%s; or check the sizes and formats that " SETTING("explain") " shows",
                        r->slot->use.written ? "written" : "read", pixels,
                        r->input ? arena_printf(p->arena, "but %s is only", r->input->label)
                                 : "past the end of its",
                        extent_name(r->extent).text, format_name(r->format).text, remedy);
}

// Whether `reach` ends in the last whole cell of a side, or in the part of one after it.
static bool ends_with_side(int64_t reach, int64_t side, int64_t cell) {
    return reach <= side && reach > (side / cell - 1) * cell;
}

// Every fourth grey pixel of every fourth row has the addresses of one channel of an RGBA corner.
// Either may be meant, so the plan stands.
static void check_channels(Planner *p, const Binding *binding, const Footprint *f) {
    const Resource *r = binding->resource;
    int64_t channels = r->format.channels, pitch = (int64_t)r->layout.pitch,
            sample = (int64_t)sample_size(r->format.type),
            row = MIN(f->lines[0].high - f->lines[0].low, f->lines[1].high - f->lines[1].low);
    if (!r->input || r->slot->use.written || r->planar || channels < 3 ||
        r->slot->format.channels > 1 || stated(binding, PROPERTY_FORMAT) ||
        planner_size(p, MEANS_CHANNELS))
        return;
    if (f->own != sample || f->whole.low % pixel_size(r) || row == sample ||
        f->whole.high <= pitch || !ends_with_side(row / sample, r->extent.width, channels) ||
        !ends_with_side(f->whole.high / pitch * channels + 1, r->extent.height, channels))
        return;
    VEC_EACH (other, &p->plan->resources)
        if (other->is_image && other->slot->use.written && other->format.channels > 1)
            return;
    notes_add(&p->notes, NOTE_WARNING,
              "kernel '%s' reads just one channel of a corner of '%s'; add %s if it skips grey "
              "pixels, or %s if that is meant",
              p->signature->kernel.name.name, r->slot->name,
              binding_setting_to(p, binding, PROPERTY_FORMAT,
                                 format_name((Format){r->format.type, 1}).text),
              binding_setting_to(p, binding, PROPERTY_FORMAT, format_name(r->format).text));
}

static Number pixels_per_block(const Planner *p, const Resource *r) {
    Number unit = r->kind == SLOT_POINTER ? 1 : format_size(r->layout.format);
    return planner_slope(p, r->slot->use.loads.items, ATOM_BLOCK) * unit / format_size(r->format);
}

// Inputs that share a flat index line up only if their rows are as long.
static bool check_flat_inputs(Planner *p) {
    const Resource *first = NULL;
    VEC_EACH (r, &p->plan->resources) {
        if (!r->input || !r->is_image || r->is_aside ||
            !(r->kind == SLOT_POINTER || r->slot->use.fetched) ||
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
                 atoms_have(&binding->slot->use.depends, other->slot->atom) &&
                 (other->size.kind == MEANS_PITCH || stated(other, PROPERTY_VALUE));
    EACH_ADDRESS (address, binding->slot)
        EACH_TERM (term, address)
            steps |= term->coefficient % (int64_t)layout->pitch == 0 &&
                     !term_has(term, ATOM_BLOCK) && !term_has(term, ATOM_THREAD);
    return steps || REFUSE(p, binding, PROPERTY_MEMORY,
                           "is indexed with no pitch, so its rows cannot be padded");
}

static bool check_resource(Planner *p, const Binding *binding, const Footprint *f) {
    const Resource *r = binding->resource;
    if (r->kind == SLOT_POINTER && r->is_image)
        check_channels(p, binding, f);
    // A surface's own boundary mode may allow for this, so it only counts against a transpose.
    p->misfits |= r->kind == SLOT_SURFACE && binding->is_transposed &&
                  (f->whole.high > r->extent.height * SURFACE_ROW ||
                   f->whole.high % SURFACE_ROW > (int64_t)r->layout.pitch);
    return r->kind != SLOT_POINTER || !pattern_next(r->slot, NULL) ||
           (check_pitched(p, binding) &&
            (!r->is_image || (check_reach(p, binding, f) && check_rows(p, binding, f))));
}

bool plan_fit(Planner *p) {
    Footprint *prints = arena_array(p->arena, p->plan->resources.count, sizeof *prints);
    if (!prints || p->signature->is_binary)
        return prints || FAIL_MEMORY(p->err);
    if (needs_probe(p) && !probe_footprints(p->arena, p->plan, planner_row_threads(p), prints))
        notes_add(&p->notes, NOTE_VERBOSE, "the plan could not be tried on the CPU device");
    if (!plan_shapes(p, prints))
        return false;
    VEC_EACH (r, &p->plan->resources)
        if (!check_resource(p, binding_of(p, r->slot), prints++))
            return false;
    return check_flat_inputs(p);
}
