// The numbers that a kernel takes: which are stated, and what each size comes to.
#include "plan/strides.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The loosest bound that the atom sets; or one where it is divided by a number not yet known.
static const Poly *bound_with(const Planner *p, const Polys *bounds, Atom atom) {
    const Poly *found = NULL;
    Number most = 0;
    VEC_EACH (bound, bounds) {
        Number share = -planner_share(p, bound, atom, 0);
        if (isnan(share) ? !found : share > most && most < 1) {
            found = bound;
            most = isnan(share) ? 0 : share;
        }
    }
    return found;
}

static int64_t thread_slope(const Poly *poly) {
    int64_t slope = poly_coefficient(poly, ATOM_THREAD, 0);
    return llabs(slope ? slope : poly_coefficient(poly, ATOM_BLOCK, 0));
}

// The count that takes the threads inside `bound`, of which it is that share, over the whole image.
static bool count_image(Planner *p, Binding *binding, const Resource *image, const Poly *bound,
                        Number share, Number *value) {
    size_t pixels = extent_count(image ? image->extent : p->plan->domain);
    size_t bytes = size_mul(pixels, image ? format_size(image->format) : 1);
    const Poly *address = image ? strides_first_address(image) : NULL;
    bool by_sample = p->is_elementwise || p->splits_planes;
    int64_t step = address ? thread_slope(address) : 0;
    if (address && !step && (share < 1 || p->is_elementwise))
        step = llabs(planner_slope(p, address, ATOM_THREAD));
    if (bound && step && thread_slope(bound) && (!image->planar || by_sample))
        *value = ceill((Number)bytes * thread_slope(bound) / step / share -
                       1e-6L); // a third is not exact
    else if (share < 1)
        return false; // with no address to go by, n / 4 threads may have a pixel each, or four
    else if (binding->size.kind == MEANS_BYTES)
        *value = bytes;
    else
        *value = image && by_sample ? size_mul(pixels, image->format.channels) : pixels;
    claim(p, binding, PROPERTY_VALUE, FROM_NAME, "a count of %s",
          *value == pixels  ? "pixels"
          : *value == bytes ? "bytes"
                            : "the threads' elements");
    return true;
}

// A count is of whatever the kernel compares with it: pixels, samples or bytes.
static bool infer_count(Planner *p, Binding *binding, Number *value) {
    Extent domain = p->plan->domain;
    const Poly *bound = bound_with(p, &p->signature->axes[0].bounds, binding->slot->atom);
    if (bound && bound_with(p, &p->signature->axes[1].bounds, binding->slot->atom)) {
        *value = domain.width;
        claim(p, binding, PROPERTY_VALUE, FROM_NAME,
              "the side of the domain, since it bounds both x and y");
        return domain.width == domain.height;
    }
    bound = bound ? bound : bound_with(p, &p->signature->flat_bounds, binding->slot->atom);
    Number share = bound ? -planner_share(p, bound, binding->slot->atom, 0) : 1;
    if (isnan(share))
        return false;
    const Resource *image = NULL;
    bool indexes = false;
    int best = 0;
    VEC_EACH (r, &p->plan->resources) {
        // A pointer tells more than a texture, and one that the index goes straight into, most.
        int rank = r->kind != SLOT_POINTER ? 1 : 2 + pattern_starts_flat(r->slot);
        if (resource_is_on_side(r, binding->size.side) && rank > best)
            image = r, best = rank;
        indexes |= r->is_image && atoms_have(&r->slot->use.depends, binding->slot->atom);
    }
    // Half the threads do for p[i] and p[n - 1 - i], and n is still the whole.
    return count_image(p, binding, image, bound, share < 1 && indexes ? 1 : share, value);
}

// A unit that all the kernel's pitches have: a word, or anything if several images agree. Else 0.
static uint64_t common_unit(const Planner *p) {
    uint64_t unit = 0, images = 0;
    VEC_EACH (b, &p->bindings) {
        VEC_EACH (r, &p->plan->resources) {
            uint64_t step =
                b->size.kind == MEANS_PITCH ? pattern_row_step(p->signature, r->slot, b->slot) : 0;
            unit = gcd_u64(unit, step);
            images += step != 0;
        }
    }
    return images > 1 || unit == 4 ? unit : 0;
}

// A pitch counts bytes, samples, pixels, what is moved at once, or what the others count. Any
// further factor, as in in[2 * y * pitch], counts rows.
static size_t pitch_unit(const Planner *p, const Resource *r, const Slot *pitch) {
    uint64_t step = 0;
    VEC_EACH (each, &p->plan->resources)
        if (format_size(each->format) == format_size(r->format))
            step = gcd_u64(step, pattern_row_step(p->signature, each->slot, pitch));
    uint64_t rows = strides_side_by_bound(p, r);
    EACH_TERM (term, pattern_next(r->slot, NULL)) {
        uint64_t down = term_stride(p->signature, term, pitch->atom);
        if (term_has(term, ATOM_THREAD + 1) && down % rows == 0)
            step = gcd_u64(step, down / rows);
    }
    const size_t units[] = {sample_size(r->format.type), format_size(r->format),
                            format_size(r->slot->format), format_size(r->slot->use.accessed),
                            common_unit(p)};
    size_t unit = 1;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        unit = units[i] > unit && step % units[i] == 0 ? units[i] : unit;
    return unit;
}

// The address arithmetic tells bytes from elements.
static bool infer_pitch(Planner *p, Binding *binding, Number *value) {
    const Resource *r = NULL;
    VEC_EACH (each, &p->plan->resources)
        if (!r && pattern_stride(p->signature, each->slot, binding->slot))
            r = each;
    if (!r)
        return false;
    // Where rows are counted by the width too, this is a stride of some other kind.
    EACH_ADDRESS (address, r->slot)
        EACH_TERM (term, address)
            if (term_varies(term) && term_has_size(p, term, MEANS_WIDTH))
                return false;
    size_t unit = pitch_unit(p, r, binding->slot);
    *value = (Number)r->layout.pitch / unit;
    claim(p, binding, PROPERTY_VALUE, FROM_NAME, "the pitch of '%s', in %s", r->slot->name,
          unit == 1 ? "bytes" : arena_printf(p->arena, "elements of %zu bytes", unit));
    return r->layout.pitch % unit == 0;
}

// No index can confirm it, so its name must leave no doubt.
static bool infer_from_picture(Planner *p, Binding *binding, Number *value) {
    Extent picture = p->request->picture;
    SizeKind kind = binding->size.kind;
    bool is_count = size_name_read(p->signature, binding->slot).kind == MEANS_PIXELS;
    if (!is_count && kind != MEANS_WIDTH && kind != MEANS_HEIGHT)
        return false;
    *value = is_count              ? extent_count(picture)
             : kind == MEANS_WIDTH ? picture.width
                                   : picture.height;
    binding->size_is_unconfirmed = false;
    claim(p, binding, PROPERTY_VALUE, FROM_NAME, "%s of the picture before",
          is_count ? "the pixels" : "a side");
    return true;
}

static bool infer(Planner *p, Binding *binding, Number *value) {
    static const char *const sides[] = {[MEANS_WIDTH] = "width",
                                        [MEANS_HEIGHT] = "height",
                                        [MEANS_DEPTH] = "depth",
                                        [MEANS_CHANNELS] = "channels"};
    SizeKind kind = binding->size.kind;
    if (size_is_pictures(p, binding) && kind != MEANS_CHANNELS)
        return infer_from_picture(p, binding, value);
    if (kind == MEANS_NOTHING)
        return false;
    if (kind == MEANS_PITCH)
        return infer_pitch(p, binding, value);
    if (size_is_count(kind))
        return infer_count(p, binding, value);
    const Resource *r = size_subject(p, binding);
    // A list has no rows to count.
    if (r && r->listed.size && !stated(binding_of(p, r->slot), PROPERTY_SIZE) &&
        !extent_equal(r->extent, p->plan->domain))
        return false;
    Extent extent = r ? r->extent : p->plan->domain;
    const uint32_t values[] = {[MEANS_WIDTH] = extent.width,
                               extent.height,
                               extent.depth,
                               [MEANS_CHANNELS] = r ? r->format.channels : 0};
    *value = values[kind];
    claim(p, binding, PROPERTY_VALUE, FROM_NAME, "the %s of %s", sides[kind],
          r ? arena_printf(p->arena, "'%s'", r->slot->name) : "the domain");
    return *value > 0;
}

static bool take_inferred(Planner *p, Binding *binding, uint8_t *place) {
    const Slot *slot = binding->slot;
    const char *what = binding->claims[PROPERTY_VALUE].reason;
    if (binding->number > sample_highest(slot->format.type))
        return BINDING_FAIL(p, binding,
                            "cannot hold %.0Lf, which is %s" REMEDY
                            "use a smaller image, or a wider type",
                            binding->number, what);
    sample_store(slot->format.type, place, binding->number);
    binding->has_number = true;
    bool by_name_alone = binding->size_is_unconfirmed || !slot->use.reached;
    claim(p, binding, PROPERTY_VALUE, by_name_alone ? FROM_NAME : FROM_USE, "%s; told by %s", what,
          !slot->named    ? "its place and its use"
          : by_name_alone ? "its name alone"
                          : "its name and its use");
    if (!slot->named || (binding->size_is_unconfirmed && !string_ends(slot->name, ".z")))
        notes_add(&p->notes, NOTE_NOTICE,
                  slot->named ? "'%s' goes into no index, and is taken by its name alone for "
                                "%.0Lf, %s; %s changes that"
                              : "the PTX has no names, so parameter %s is assumed to be %.0Lf, %s; "
                                "%s changes that",
                  slot->name, binding->number, what,
                  binding_setting_to(p, binding, PROPERTY_VALUE, "VALUE"));
    return true;
}

static bool ask_value(Planner *p, const Binding *binding) {
    const Slot *slot = binding->slot;
    Text others = {.arena = p->arena};
    VEC_EACH (other, &p->bindings)
        if (other > binding && other->slot->kind == SLOT_VALUE && other->slot->use.reached &&
            !other->resource && !other->size.kind && !stated(other, PROPERTY_VALUE))
            text_join(&others, ", ", other->slot->name);
    bool is_list = slot->count > 1, is_bool = slot_is_bool(slot);
    const char *example = is_list   ? "1,2,1"
                          : is_bool ? "true"
                                    : "NUMBER",
               *instead = is_list   ? " or a .npy file"
                          : is_bool ? " or false"
                                    : "";
    return BINDING_FAIL(p, binding, "has no value" REMEDY "add %s%s%s%s",
                        binding_setting_to(p, binding, PROPERTY_VALUE, example), instead,
                        others.length ? "; values are also needed for: " : "",
                        text_string(&others));
}

static bool bind_variable(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    const Slot *slot = r->slot;
    if (r->layout.will_be_filled)
        return true;
    VEC_EACH (earlier, &p->request->variables_set)
        if ((*earlier)->slot->variable == slot->variable &&
            (!r->inherited || (*earlier)->slot->offset == slot->offset))
            r->inherited = (*earlier)->inherited && !(*earlier)->slot->use.written
                               ? (*earlier)->inherited
                               : *earlier;
    if (r->inherited || slot->variable->is_initialised || slot->use.written ||
        stated(binding, PROPERTY_ROLE) || !slot->use.reached) {
        claim(p, binding, PROPERTY_VALUE, FROM_DEFAULT,
              r->inherited                     ? "it is as an earlier stage left it"
              : slot->variable->is_initialised ? "it keeps its initial value"
                                               : "it starts as zeroes");
        return true;
    }
    if (!infer(p, binding, &binding->number))
        return ask_value(p, binding);
    uint8_t *bytes = arena_alloc(p->arena, slot->size);
    r->listed = (Bytes){bytes, slot->size};
    return bytes ? take_inferred(p, binding, bytes) : FAIL_MEMORY(p->err);
}

static bool bind_scalar(Planner *p, Binding *binding) {
    const Slot *slot = binding->slot;
    if (binding->resource)
        return binding->resource->kind != SLOT_VALUE || bind_variable(p, binding);
    if (slot->variable || (slot->kind != SLOT_VALUE && slot->kind != SLOT_UNKNOWN) ||
        binding->has_number)
        return true;
    if (stated(binding, PROPERTY_VALUE))
        return planner_evaluate_stated(p, binding);
    if (infer(p, binding, &binding->number))
        return take_inferred(p, binding, p->plan->parameters + slot->offset);
    claim(p, binding, PROPERTY_VALUE, FROM_USE, "not used");
    return (!slot->use.reached && !p->signature->is_binary) || ask_value(p, binding);
}

// Plain numbers come first and arithmetic last, so that each can use those before. A count waits
// for any size that may divide it.
static int turn_of(const Planner *p, const Binding *binding) {
    const char *given = stated(binding, PROPERTY_VALUE);
    if (given)
        return given[strspn(given, "0123456789")] ? 3 : 0;
    return size_is_count(binding->size.kind) && p->signature->derived.count ? 2 : 1;
}

bool plan_scalars(Planner *p) {
    for (int turn = 0; turn < 4; turn++)
        VEC_EACH (binding, &p->bindings)
            if (turn_of(p, binding) == turn && !bind_scalar(p, binding))
                return false;
    return true;
}
