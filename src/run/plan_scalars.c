// The numbers that a kernel takes: stated, or the sizes of its images.
#include "run/planner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool extent_property(Extent extent, const char *name, Number *value) {
    static const char *const names[] = {"width", "height", "depth", "pixels"};
    const size_t values[] = {extent.width, extent.height, extent.depth, extent_count(extent)};
    int index = string_index(name, names, COUNT_OF(names));
    *value = index < 0 ? 0 : values[index];
    return index >= 0;
}

static bool resource_property(const Resource *r, const char *name, Number *value, Error *err) {
    bool is_pitch = string_is(name, "pitch");
    if (string_is(name, "channels"))
        *value = r->format.channels;
    else if (is_pitch)
        *value = r->layout.pitch;
    else if (!extent_property(r->extent, name, value))
        return false;
    return (r->extent.width && *value > 0) ||
           FAIL(err, STATUS_USAGE,
                "the %s of '%s' is not known yet at that point" REMEDY
                "use the size of an input, or a number",
                name, r->slot->name);
}

static bool evaluate_given(Planner *p, Binding *binding);

bool planner_lookup(void *planner, const char *name, Number *value, Error *err) {
    Planner *p = planner;
    if (extent_property(p->plan->domain, name, value))
        return p->has_domain ||
               FAIL(err, STATUS_USAGE,
                    "there is no input to take '%s' from" REMEDY "add --size WIDTHxHEIGHT", name);
    const char *dot = strrchr(name, '.');
    const Resource *r =
        dot ? plan_find_resource(p->plan, arena_strndup(p->arena, name, (size_t)(dot - name)))
            : NULL;
    if (r && resource_property(r, dot + 1, value, err))
        return true;
    VEC_EACH (binding, &p->bindings) {
        if (!string_is(binding->slot->name, name) || binding->is_evaluating ||
            err->status != STATUS_OK)
            continue;
        if (!binding->has_number && !binding->resource && stated(binding, PROPERTY_VALUE) &&
            !evaluate_given(p, binding))
            return false;
        *value = binding->number;
        return binding->has_number;
    }
    return false;
}

bool planner_sample(Planner *p, const Binding *binding, Property property, const char *text,
                    SampleType type, Number *value) {
    bool is_float = sample_is_float(type);
    if (!expression_evaluate(text, &p->names, is_float ? DIVIDE_EXACTLY : DIVIDE_DOWN, value,
                             p->err))
        return planner_blame(p, binding_flag(p, binding, property));
    // PTX does not say whether an integer is signed.
    bool either_sign = !binding->slot->named && !stated(binding, PROPERTY_TYPE) && !is_float;
    Number lowest = sample_lowest(either_sign ? sample_integer(sample_size(type), true) : type);
    Number highest = slot_is_bool(binding->slot) ? 1 : sample_highest(type);
    if (!is_float && *value != truncl(*value))
        return BINDING_FAIL(p, binding,
                            "takes whole numbers, and '%s' is not one" REMEDY
                            "round it, or make the type a float",
                            text);
    // The spelling of the largest float, rounded to nine digits, lies just above it.
    Number slack = is_float ? highest * 0x1p-26L : 0;
    return (is_float && !isfinite(*value)) ||
           (*value >= lowest - slack && *value <= highest + slack) ||
           BINDING_FAIL(p, binding, "cannot hold %s" REMEDY "give a value from %s to %s", text,
                        sample_spell(type, lowest).text, sample_spell(type, highest).text);
}

static bool evaluate_given(Planner *p, Binding *binding) {
    const Slot *slot = binding->slot;
    const char *named_type = stated(binding, PROPERTY_TYPE);
    SampleType type = named_type ? sample_parse(named_type) : slot->format.type;
    if (type == SAMPLE_NONE)
        return BINDING_FAIL(
            p, binding,
            "%s" REMEDY "give %s one of u8, i8, u16, i16, u32, i32, u64, i64, f16, f32, f64",
            named_type ? "is given a type that does not exist" : "has no known type",
            binding_flag(p, binding, PROPERTY_TYPE));
    size_t size = sample_size(type), count = slot->size / size;
    if (slot->size % size ||
        (slot->named && slot->format.type != SAMPLE_NONE && type != slot->format.type))
        return BINDING_FAIL(p, binding, "cannot be %s" REMEDY "check %s", sample_name(type),
                            binding_flag(p, binding, PROPERTY_TYPE));
    Strings values = string_split(p->arena, stated(binding, PROPERTY_VALUE), ',');
    if (values.count != count)
        return BINDING_FAIL(p, binding, "takes %zu value%s, and '%s' is %zu" REMEDY "%s", count,
                            plural(count), stated(binding, PROPERTY_VALUE), values.count,
                            count == 1 && values.count == 2
                                ? "a comma separates values: for a fraction, write a decimal point"
                                : "give that many, with commas between");
    binding->is_evaluating = true;
    for (size_t i = 0; i < count; i++) {
        if (!planner_sample(p, binding, PROPERTY_VALUE, values.items[i], type, &binding->number))
            return false;
        sample_store(type, p->plan->parameters + slot->offset + i * size, binding->number);
    }
    binding->is_evaluating = false;
    binding->has_number = count == 1;
    return true;
}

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

// A third is not exact, and must not round a whole number up.
static Number round_up(Number value) {
    return ceill(value - 1e-6L);
}

// The count that takes the threads inside `bound`, of which it is that share, over the whole image.
static bool count_image(Planner *p, Binding *binding, const Resource *image, const Poly *bound,
                        Number share, Number *value) {
    size_t pixels = extent_count(image ? image->extent : p->plan->domain);
    size_t bytes = size_mul(pixels, image ? format_size(image->format) : 1);
    const Poly *address =
        image && image->kind == SLOT_POINTER ? pattern_next(image->slot, NULL) : NULL;
    int64_t step = address ? thread_slope(address) : 0;
    if (address && !step && (share < 1 || p->is_elementwise))
        step = llabs(planner_slope(p, address, ATOM_THREAD));
    if (bound && step && thread_slope(bound) &&
        (!image->planar || p->is_elementwise || p->splits_planes))
        *value = round_up((Number)bytes * thread_slope(bound) / step / share);
    else if (share < 1)
        return false; // with no address to go by, n / 4 threads may have a pixel each, or four
    else if (binding->size.kind == MEANS_BYTES)
        *value = bytes;
    else
        *value = image && (p->is_elementwise || p->splits_planes)
                     ? size_mul(pixels, image->format.channels)
                     : pixels;
    claim(p, binding, PROPERTY_VALUE, FROM_NAME, "a count of %s",
          *value == pixels  ? "pixels"
          : *value == bytes ? "bytes"
                            : "the threads' elements");
    return true;
}

// A count is of whatever the kernel compares with it: pixels, samples or bytes.
static bool infer_count(Planner *p, Binding *binding, Number *value) {
    Extent domain = p->plan->domain;
    const Poly *bound = bound_with(p, &p->signature->axes[0].bounds, binding->atom);
    if (bound && bound_with(p, &p->signature->axes[1].bounds, binding->atom)) {
        *value = domain.width;
        claim(p, binding, PROPERTY_VALUE, FROM_NAME,
              "the side of the domain, since it bounds both x and y");
        return domain.width == domain.height;
    }
    bound = bound ? bound : bound_with(p, &p->signature->flat_bounds, binding->atom);
    Number share = bound ? -planner_share(p, bound, binding->atom, 0) : 1;
    if (isnan(share))
        return false;
    const Resource *image = NULL;
    bool indexes = false;
    VEC_EACH (r, &p->plan->resources) {
        if (r->is_image && (!image || (r->kind == SLOT_POINTER && image->kind != SLOT_POINTER)) &&
            resource_is_on_side(r, binding->size.side))
            image = r;
        indexes |= r->is_image && atoms_have(&r->slot->use.depends, binding->atom);
    }
    // Half the threads do for p[i] and p[n - 1 - i], and n is still the whole.
    return count_image(p, binding, image, bound, share < 1 && indexes ? 1 : share, value);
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
    size_t unit = pattern_stride(p->signature, r->slot, binding->slot);
    *value = (Number)r->layout.pitch / unit;
    claim(p, binding, PROPERTY_VALUE, FROM_NAME, "the pitch of '%s', in %s", r->slot->name,
          unit == 1 ? "bytes" : arena_printf(p->arena, "elements of %zu bytes", unit));
    return r->layout.pitch % unit == 0;
}

static bool infer(Planner *p, Binding *binding, Number *value) {
    static const char *const sides[] = {[MEANS_WIDTH] = "width",
                                        [MEANS_HEIGHT] = "height",
                                        [MEANS_DEPTH] = "depth",
                                        [MEANS_CHANNELS] = "channels"};
    SizeKind kind = binding->size.kind;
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
    if (kind == MEANS_CHANNELS && r)
        *value = r->format.channels;
    else if (!extent_property(r ? r->extent : p->plan->domain, sides[kind], value))
        return false;
    claim(p, binding, PROPERTY_VALUE, FROM_NAME, "the %s of %s", sides[kind],
          r ? arena_printf(p->arena, "'%s'", r->slot->name) : "the domain");
    return true;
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
    if (!slot->named)
        notes_add(&p->notes, NOTE_NOTICE,
                  "the PTX has no names, so parameter %s is assumed to be %.0Lf, %s; --arg "
                  "%s=VALUE changes that",
                  slot->name, binding->number, what, slot->name);
    else if (binding->size_is_unconfirmed && !string_ends(slot->name, ".z"))
        notes_add(&p->notes, NOTE_NOTICE,
                  "'%s' goes into no index, and is taken by its name alone for %.0Lf, %s; --arg "
                  "%s=VALUE changes that",
                  slot->name, binding->number, what, slot->name);
    return true;
}

static bool ask_value(Planner *p, const Binding *binding) {
    const Slot *slot = binding->slot;
    Text others = {.arena = p->arena};
    VEC_EACH (other, &p->bindings)
        if (other > binding && other->slot->kind == SLOT_VALUE && other->slot->use.reached &&
            !other->resource && !other->size.kind && !stated(other, PROPERTY_VALUE))
            text_join(&others, ", ", other->slot->name);
    return BINDING_FAIL(
        p, binding, "has no value" REMEDY "add %s=%s%s%s", binding_flag(p, binding, PROPERTY_VALUE),
        slot->count > 1      ? "1,2,1 or a .npy file"
        : slot_is_bool(slot) ? "true or false"
                             : "NUMBER",
        others.length ? "; values are also needed for: " : "", text_string(&others));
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
        return evaluate_given(p, binding);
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
