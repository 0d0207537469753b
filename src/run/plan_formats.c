// Each resource's pixel format: from its declared type, and from how it is indexed.
#include "run/planner.h"

#include "base/checked.h"

#include <math.h>
#include <stdlib.h>

static const Input *first_image(const Planner *p) {
    VEC_EACH (r, &p->plan->resources)
        if (r->input && r->is_image)
            return r->input;
    return NULL;
}

// The channels of the image that it holds, or that it is made from.
static uint32_t own_channels(const Planner *p, const Resource *r) {
    const Input *input = r->input ? r->input : first_image(p);
    return input ? input->image.format.channels : 0;
}

static bool is_plane(const Planner *p, const Term *term) {
    return (term_has_size(p, term, MEANS_HEIGHT) &&
            (term_has_size(p, term, MEANS_WIDTH) || term_has_size(p, term, MEANS_PITCH))) ||
           term_has_size(p, term, MEANS_PIXELS) || term_has_size(p, term, MEANS_COUNT);
}

// Whether z counts channels: the kernel reads it, but nothing says that there is a volume.
static bool z_is_channel(const Planner *p, const Resource *r) {
    VEC_EACH (binding, &p->bindings)
        if (binding->size.kind == MEANS_DEPTH)
            return false;
    uint32_t sides[3];
    Error ignored = {0};
    const char *size = p->request->options->size;
    const Input *input = r->input ? r->input : first_image(p);
    return input && input->image.extent.depth == 1 &&
           !(size && expression_triple(size, NULL, DIVIDE_DOWN, sides, NULL, &ignored) &&
             sides[2] > 1);
}

typedef struct {
    uint64_t stride; // the bytes between neighbouring pixels; 0 if nothing varies
    uint32_t planes; // where constants step from plane to plane
    bool by_plane;   // some index steps from plane to plane
    bool by_channel; // some index steps from channel to channel
} Striding;

static Striding read_indexing(const Planner *p, const Resource *r, size_t sample) {
    Striding found = {0};
    bool z_channel = z_is_channel(p, r);
    EACH_ADDRESS (address, r->slot) {
        EACH_TERM (term, address) {
            uint64_t step = (uint64_t)llabs(term->coefficient);
            bool has_z = term_has(term, ATOM_THREAD + 2) || term_has(term, ATOM_BLOCK + 2);
            bool counter = term->atoms[0] >= ATOM_OPAQUE && !term_varies(term);
            if (is_plane(p, term) && z_channel && (has_z || counter))
                found.by_plane = true;
            else if (is_plane(p, term) && !term_varies(term) && term->coefficient > 0 &&
                     (step == 2 * sample || step == 3 * sample))
                found.planes = MAX(found.planes, (uint32_t)(step / sample) + 1);
            else if (term_has_size(p, term, MEANS_CHANNELS))
                found.by_channel = true;
            else if (term_varies(term) && !term_has_size(p, term, MEANS_PITCH) &&
                     !(has_z && z_channel))
                found.stride = gcd_u64(found.stride, step);
        }
    }
    return found;
}

// What one element of a pointer is. A `char *` or `void *` may be cast to anything.
static Format element_of(const Slot *slot) {
    Format declared = slot->format, accessed = slot->use.accessed;
    bool is_generic = declared.type == SAMPLE_NONE || format_size(declared) == 1;
    if (is_generic && accessed.type != SAMPLE_NONE &&
        (declared.type == SAMPLE_NONE || sample_is_float(accessed.type)))
        return (Format){accessed.type, 1};
    return declared.type == SAMPLE_I8 ? (Format){SAMPLE_U8, declared.channels} : declared;
}

// i < width * height * 3 says that a pixel is three of the threads' elements.
static uint32_t channels_in_bound(const Planner *p) {
    VEC_EACH (bound, &p->signature->axes[0].bounds)
        EACH_TERM (term, bound)
            if (term_has_size(p, term, MEANS_CHANNELS))
                return 0;
            else if (term_has_size(p, term, MEANS_PIXELS) ||
                     (term_has_size(p, term, MEANS_WIDTH) && term_has_size(p, term, MEANS_HEIGHT)))
                return (uint32_t)MIN(
                    MAX(-term->coefficient / MAX(poly_coefficient(bound, ATOM_THREAD, 0), 1), 1),
                    4);
    bool counts_pixels = false;
    VEC_EACH (binding, &p->bindings) {
        if (binding->size.kind == MEANS_CHANNELS)
            return 0;
        counts_pixels |= binding->size.kind == MEANS_WIDTH || binding->size.kind == MEANS_PIXELS;
    }
    return counts_pixels;
}

// A 1D kernel whose threads each handle one small sample of every image works on any channels.
static bool is_elementwise(const Planner *p) {
    if (p->dimensions != 1)
        return false;
    VEC_EACH (r, &p->plan->resources) {
        if (!r->is_image)
            continue;
        Format element = r->kind == SLOT_POINTER ? element_of(r->slot) : r->slot->use.accessed;
        size_t size = format_size(element);
        bool is_flat = r->kind == SLOT_POINTER ? read_indexing(p, r, size).stride == size &&
                                                     !address_has_size(p, r->slot, MEANS_PITCH) &&
                                                     !address_has_size(p, r->slot, MEANS_WIDTH)
                                               : r->slot->use.fetched;
        if (element.channels != 1 || !is_flat || (size > 2 && channels_in_bound(p) < 2))
            return false;
    }
    return true;
}

static bool ask_format(Planner *p, const Binding *binding, const char *why, const char *examples) {
    return BINDING_FAIL(p, binding,
                        "%s, so its format cannot be told" REMEDY "add %s=FORMAT, such as %s", why,
                        binding_flag(p, binding, PROPERTY_FORMAT), examples);
}

static bool take_own_channels(Planner *p, Binding *binding, const char *why) {
    Resource *r = binding->resource;
    r->format.channels = own_channels(p, r);
    VEC_EACH (other, &p->bindings) {
        Number channels;
        Error ignored = {0};
        if (other->size.kind == MEANS_CHANNELS && stated(other, PROPERTY_VALUE) &&
            expression_evaluate(stated(other, PROPERTY_VALUE), NULL, DIVIDE_DOWN, &channels,
                                &ignored) &&
            channels >= 1 && channels <= 4)
            r->format.channels = (uint32_t)channels;
    }
    claim(p, binding, PROPERTY_FORMAT, FROM_USE, "%s, so it has the image's own channels", why);
    return r->format.channels ||
           ask_format(p, binding, "works on any channels and there is no input", "r8 or rgba8");
}

// One 32-bit integer a pixel is packed RGBA if it is unsigned, unless its input is such integers.
static bool settle_word(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    bool numbers_given = r->input ? sample_size(r->input->image.format.type) >= 4
                                  : stated(binding, PROPERTY_VALUE) != NULL;
    if (!r->is_image || numbers_given || r->slot->use.atomic || r->format.channels != 1 ||
        sample_size(r->format.type) != 4 || sample_is_float(r->format.type))
        return true;
    if (r->format.type == SAMPLE_I32)
        return !r->input ||
               ask_format(p, binding, "may hold packed colours or plain numbers", "rgba8 or r32i");
    r->layout.format = r->format;
    r->format = FORMAT_RGBA8;
    r->packed_by_default = true;
    claim(p, binding, PROPERTY_FORMAT, FROM_TYPE, "an unsigned holds packed RGBA");
    return true;
}

// The share of the width, or of the whole area, that a bound sets against one thread; else 0.
static Number threads_per_pixel(const Planner *p, const Poly *bound, Atom thread, SizeKind side) {
    Number share = 0, slope = (Number)poly_coefficient(bound, thread, 0);
    bool flat = p->dimensions == 1;
    VEC_EACH (a, &p->bindings) {
        if (a->size.kind == (flat ? MEANS_PIXELS : side))
            share -= planner_share(p, bound, a->atom, 0);
        VEC_EACH (b, &p->bindings)
            if (flat && a->size.kind == MEANS_WIDTH && b->size.kind == MEANS_HEIGHT)
                share -= planner_share(p, bound, a->atom, b->atom);
    }
    return slope > 0 && share > 0 ? share / slope : 0;
}

// The bytes of a pixel by the bound on x: three threads share one if x < 3 * width, and a thread
// has four if 4 * i < width * height. 0 if the bound does not tell, or the rows contradict it.
static Number bytes_by_bound(const Planner *p, const Resource *r) {
    const Axis *axes = p->signature->axes;
    if (!axes[0].guarded || r->kind != SLOT_POINTER || !pattern_next(r->slot, NULL))
        return 0;
    // Where the height is scaled too, it is the picture that changes size.
    VEC_EACH (bound, &axes[1].bounds) {
        Number rows = threads_per_pixel(p, bound, ATOM_THREAD + 1, MEANS_HEIGHT);
        if (rows != 0 && rows != 1)
            return 0;
    }
    Number threads = 0;
    VEC_EACH (bound, &axes[0].bounds)
        threads = fmaxl(threads, threads_per_pixel(p, bound, ATOM_THREAD, MEANS_WIDTH));
    const Poly *address = pattern_next(r->slot, NULL);
    Number bytes = threads * poly_coefficient(address, ATOM_THREAD, 0), whole = roundl(bytes);
    EACH_TERM (term, address)
        if (term->atoms[0] >= ATOM_QUOTIENT ||
            (term_has(term, ATOM_THREAD + 1) && term_has_size(p, term, MEANS_WIDTH) &&
             term->coefficient != whole))
            return 0;
    return fabsl(bytes - whole) < 1e-6L ? whole : 0;
}

// Every image must agree that the bound is about its samples.
static uint32_t samples_by_bound(const Planner *p, const Resource *r) {
    VEC_EACH (other, &p->plan->resources)
        if (other->is_image && !(bytes_by_bound(p, other) > 0))
            return 0;
    Number samples = bytes_by_bound(p, r) / sample_size(r->format.type);
    bool is_usual =
        samples == 1 || samples == 3 || samples == 4 || (samples == 2 && own_channels(p, r) == 2);
    return is_usual ? (uint32_t)samples : 0;
}

// x < width * channels gives a thread to each sample of a row.
static bool bound_has_channels(const Planner *p) {
    VEC_EACH (bound, &p->signature->axes[0].bounds)
        EACH_TERM (term, bound)
            if (term_has_size(p, term, MEANS_WIDTH) && term_has_size(p, term, MEANS_CHANNELS))
                return true;
    return false;
}

// Where a thread loops along a row, the loop's step is a pixel; or four, where it is unrolled. A
// step of four samples alone could be either.
static uint64_t stride_of_loop(const Planner *p, const Resource *r, size_t sample) {
    uint64_t least = 0, most = 0;
    EACH_ADDRESS (address, r->slot) {
        EACH_TERM (term, address) {
            uint64_t step = (uint64_t)llabs(term->coefficient) / sample;
            if (term->atoms[0] < ATOM_OPAQUE || term_degree(term) > 1)
                continue;
            least = gcd_u64(least, step);
            most = MAX(most, step);
        }
    }
    if (!address_has_size(p, r->slot, MEANS_PITCH))
        return 0;
    return least == 1 || least == 3 || (least == 4 && most > 4) ? least : least == 12 ? 3 : 0;
}

static bool infer_channels(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    size_t sample = sample_size(r->format.type);
    Striding indexing = read_indexing(p, r, sample);
    uint64_t stride = indexing.stride ? indexing.stride / sample : stride_of_loop(p, r, sample);
    indexing.by_channel |= stride == 1 && !p->is_elementwise && bound_has_channels(p);
    r->planar = stride == 1 && (indexing.by_plane || indexing.planes);
    if (r->planar && !indexing.by_plane) {
        r->format.channels = indexing.planes;
        claim(p, binding, PROPERTY_FORMAT, FROM_USE, "it is indexed as %u planes", indexing.planes);
        return true;
    }
    if (r->planar || indexing.by_channel)
        return take_own_channels(p, binding,
                                 r->planar ? "it is indexed plane by plane"
                                           : "it is indexed by a count of channels");
    if (p->is_elementwise && !channels_in_bound(p))
        return take_own_channels(p, binding, "each thread handles one sample");
    if (p->is_elementwise)
        stride = channels_in_bound(p);
    else if (samples_by_bound(p, r))
        stride = samples_by_bound(p, r);
    if (sample == 4 && !sample_is_float(r->format.type))
        return settle_word(p, binding);
    if (!stride && sample == 1)
        return ask_format(p, binding, "is not indexed by position", "r8, rgb8 or rgba8");
    // Two could as well be every other pixel of a grey image.
    if (stride > 4 || (stride == 2 && own_channels(p, r) != 2))
        return ask_format(
            p, binding,
            arena_printf(p->arena, "is indexed %ju samples at a time", (uintmax_t)stride),
            arena_printf(p->arena, "%s or %s", format_name(r->format).text,
                         format_name((Format){r->format.type, 4}).text));
    r->format.channels = (uint32_t)MAX(stride, 1);
    claim(p, binding, PROPERTY_FORMAT, FROM_USE, "it is indexed %u sample%s to a pixel",
          r->format.channels, plural(r->format.channels));
    return true;
}

static bool infer_pointer(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    r->format = element_of(r->slot);
    if (r->format.type == SAMPLE_NONE || (r->slot->named && r->slot->format.type == SAMPLE_NONE &&
                                          !string_ends(r->slot->spelling, "void *")))
        return ask_format(p, binding, "does not point to plain numbers or pixels", "rgba8 or r32f");
    if (r->format.channels > 1 && r->is_image && samples_by_bound(p, r) == 1) {
        r->format.channels = 1;
        claim(p, binding, PROPERTY_FORMAT, FROM_USE, "the bounds check makes each member a pixel");
        return true;
    }
    if (r->format.channels > 1)
        return true;
    if (r->is_image)
        return infer_channels(p, binding);
    if (r->input)
        r->format.channels = r->input->image.format.channels;
    return true;
}

static bool infer_texel(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    const Use *use = &r->slot->use;
    r->format = use->accessed;
    if (r->format.type == SAMPLE_NONE)
        return ask_format(p, binding, "is never fetched from", "rgba8 or r32f");
    if (!use->texel_is_known && r->kind == SLOT_TEXTURE && sample_size(r->format.type) == 1) {
        bool deep = r->input && r->input->image.format.type == SAMPLE_U16 &&
                    !p->signature->program->facts.declarations.count;
        r->format.type = deep ? SAMPLE_U16 : r->format.type;
    }
    if (!use->texel_is_known)
        notes_add(
            &p->notes, NOTE_NOTICE,
            "'%s' is assumed to hold %s, since the PTX does not name its type; %s changes that",
            r->slot->name, format_name(r->format).text, binding_flag(p, binding, PROPERTY_FORMAT));
    if (sample_size(r->format.type) == 8) {
        // A surface moves 64-bit samples as pairs of words.
        r->layout.format = (Format){SAMPLE_U32, 2 * r->format.channels};
    } else if (p->is_elementwise && r->is_image) {
        r->layout.format = r->format;
        r->format.channels = channels_in_bound(p);
        return r->format.channels ||
               take_own_channels(p, binding, "each thread handles one sample");
    }
    return settle_word(p, binding);
}

static bool pointer_admits(const Slot *slot, Format format) {
    Format declared = slot->format;
    size_t own = format_size(declared), asked = format_size(format);
    if (declared.type == SAMPLE_NONE || own == 1)
        return true;
    if (sample_is_float(declared.type)
            ? format.type != declared.type
            : sample_is_float(format.type) || sample_size(format.type) > sample_size(declared.type))
        return false;
    return own % asked == 0 || asked % own == 0;
}

static bool texel_admits(const Resource *r, Format format) {
    const Use *use = &r->slot->use;
    Format texel = use->accessed;
    if (texel.type == SAMPLE_NONE)
        return true;
    if (r->kind == SLOT_SURFACE)
        return format_size(format) == format_size(texel) &&
               (!use->texel_is_known ||
                sample_is_float(format.type) == sample_is_float(texel.type) ||
                format.type == SAMPLE_F16);
    bool gives_floats =
        sample_is_float(format.type) || (use->reads_float && sample_size(format.type) <= 2);
    if (gives_floats != use->reads_float)
        return false;
    if (!use->texel_is_known)
        return true;
    // An object's float result may come from narrower texels; a reference declares its own.
    bool any_type = use->reads_float && (!slot_is_reference(r->slot) ||
                                         (format.type == SAMPLE_F16 && texel.type == SAMPLE_F32));
    return format.channels == texel.channels && (any_type || format.type == texel.type);
}

static bool take_given(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    const Slot *slot = r->slot;
    const char *flag = binding_flag(p, binding, PROPERTY_FORMAT);
    if (!format_parse(stated(binding, PROPERTY_FORMAT), &r->format))
        return PLAN_FAIL(p,
                         "%s: '%s' is not a format" REMEDY
                         "write r, rg, rgb or rgba, then 8, 16, 8i, 16i, 32u, 32i, 16f, 32f or 64f",
                         flag, stated(binding, PROPERTY_FORMAT));
    r->format_was_asked_for = true;
    bool is_view = r->kind == SLOT_TEXTURE || r->kind == SLOT_SURFACE;
    if (is_view && r->format.channels == 3) {
        r->format.channels = 4;
        claim(p, binding, PROPERTY_MEMORY, FROM_DEFAULT, "RGB is padded to four channels");
    }
    Format declared = is_view ? slot->use.accessed : slot->format;
    bool is_word = declared.channels == 1 && sample_size(declared.type) == 4 &&
                   !sample_is_float(declared.type);
    if (is_view && is_word && format_size(r->format) == 4 && !sample_is_float(r->format.type) &&
        slot->use.texel_is_known) {
        r->layout.format = declared;
        return true;
    }
    if (is_view && sample_size(r->format.type) == 8)
        return BINDING_FAIL(
            p, binding, "cannot hold 64-bit samples" REMEDY "use a pointer, or a 32-bit format");
    if (r->kind == SLOT_POINTER) {
        Striding indexing = read_indexing(p, r, sample_size(r->format.type));
        r->planar = r->format.channels > 1 && declared.channels <= 1 &&
                    indexing.stride == sample_size(r->format.type) &&
                    (indexing.by_plane || indexing.planes);
    }
    return (is_view ? texel_admits(r, r->format) : pointer_admits(slot, r->format)) ||
           BINDING_FAIL(p, binding,
                        "is %s %s, which contradicts the format %s" REMEDY
                        "leave out %s, or change the kernel's type",
                        is_view ? "accessed as" : "declared as", format_name(declared).text,
                        format_name(r->format).text, flag);
}

static bool infer_variable(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    const Slot *slot = r->slot;
    const char *type = stated(binding, PROPERTY_TYPE);
    r->format = type ? (Format){sample_parse(type), 1} : slot->format;
    if (r->format.type == SAMPLE_NONE && !type && !slot->named)
        r->format = (Format){slot->use.accessed.type, 1};
    return r->format.type != SAMPLE_NONE ||
           ask_format(p, binding, "does not hold plain numbers of a known type", "r32f or r8");
}

static bool choose_format(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    if (stated(binding, PROPERTY_FORMAT))
        return take_given(p, binding);
    if (r->kind == SLOT_VALUE)
        return infer_variable(p, binding);
    if (p->signature->is_binary) {
        r->format = FORMAT_RGBA8;
        notes_add(&p->notes, NOTE_NOTICE,
                  "a binary shows no types, so rgba8 is assumed; --arg NAME.format changes that");
        return true;
    }
    return r->kind == SLOT_POINTER ? infer_pointer(p, binding) : infer_texel(p, binding);
}

bool plan_formats(Planner *p) {
    p->is_elementwise = is_elementwise(p);
    VEC_EACH (binding, &p->bindings) {
        Resource *r = binding->resource;
        if (!r)
            continue;
        if (!choose_format(p, binding) ||
            !binding_flag_value(p, binding, PROPERTY_PLANAR, &r->planar))
            return false;
        if (r->planar && r->kind != SLOT_POINTER)
            return BINDING_FAIL(p, binding,
                                "cannot be planar: only a pointer can" REMEDY "leave out %s",
                                binding_flag(p, binding, PROPERTY_PLANAR));
        if (r->layout.format.type == SAMPLE_NONE)
            r->layout.format = r->format;
    }
    return true;
}
