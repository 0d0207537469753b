// Each resource's pixel format: as stated, or from its declared type and how it is indexed.
#include "plan/strides.h"

// A 1D kernel whose threads each handle one small sample of every image works on any channels. So
// does one that divides its index into planes.
static void classify_threads(Planner *p) {
    p->is_elementwise = p->dimensions == 1;
    VEC_EACH (r, &p->plan->resources) {
        Format element = r->kind == SLOT_POINTER ? slot_element(r->slot) : r->slot->use.accessed;
        size_t size = format_size(element);
        if (!r->is_image || p->dimensions != 1)
            continue;
        Steps steps = strides_read(p, r, MAX(size, 1));
        bool is_flat =
            r->kind == SLOT_POINTER ? steps.stride == size && !steps.by_row : r->slot->use.fetched;
        p->is_elementwise &=
            element.channels == 1 && is_flat && (size <= 2 || strides_counted_channels(p) > 1);
        p->splits_planes |=
            steps.by_plane && steps.by_thread_area && strides_threads_per_pixel(p, 0) == 0;
    }
}

static bool take_channels(Planner *p, Binding *binding, uint32_t channels, const char *why) {
    Resource *r = binding->resource;
    const Binding *count = planner_size(p, MEANS_CHANNELS);
    const char *given = count ? stated(count, PROPERTY_VALUE) : NULL;
    r->format.channels = channels                               ? channels
                         : given && string_in(given, "1 2 3 4") ? (uint32_t)(*given - '0')
                                                                : planner_own_channels(p, r);
    claim(p, binding, PROPERTY_FORMAT, FROM_USE, "%s%s", why,
          channels ? "" : ", so it has the image's own channels");
    return r->format.channels || ASK(p, binding, PROPERTY_FORMAT, "r8 or rgba8",
                                     "works on any channels and there is no input");
}

// One 32-bit integer a pixel is packed RGBA if it is unsigned, unless its input is such integers.
static bool settle_word(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    SampleType given = r->input ? r->input->image.format.type : SAMPLE_NONE;
    if (!r->is_image || sample_size(given) >= 4 || sample_is_signed(given) ||
        (!r->input && stated(binding, PROPERTY_VALUE)) || r->slot->use.atomic ||
        r->format.channels != 1 || sample_size(r->format.type) != 4 ||
        sample_is_float(r->format.type))
        return true;
    if (r->format.type == SAMPLE_I32 && (r->slot->named || r->kind != SLOT_POINTER))
        return !r->input || ASK(p, binding, PROPERTY_FORMAT, "rgba8 or r32i",
                                "may hold packed colours or plain numbers");
    r->layout.format = r->format;
    r->format = FORMAT_RGBA8;
    r->packed_by_default = true;
    claim(p, binding, PROPERTY_FORMAT, FROM_TYPE, "a word holds packed RGBA");
    return true;
}

static bool infer_channels(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    size_t sample = sample_size(r->format.type);
    Steps steps = strides_read(p, r, sample);
    // A loop along a row steps by a pixel, or by four where it is unrolled: 4 alone could be
    // either.
    uint64_t stride =
        steps.stride       ? steps.stride / sample
        : steps.loop == 12 ? 3
        : steps.loop == 1 || steps.loop == 3 || (steps.loop == 4 && steps.longest_loop > 4)
            ? steps.loop
            : 0;
    r->planar = stride == 1 && (steps.by_plane || steps.planes || p->splits_planes);
    // x < width * channels gives a thread to each sample of a row.
    const Binding *channels = planner_size(p, MEANS_CHANNELS);
    steps.by_channel |=
        stride == 1 && !p->is_elementwise && channels && channels->slot->indexing.bounds[0];
    if (r->planar)
        return take_channels(p, binding, steps.by_plane ? 0 : steps.planes,
                             "it is indexed plane by plane");
    if (steps.by_channel)
        return take_channels(p, binding, 0, "it is indexed by a count of channels");
    if (p->is_elementwise && !strides_counted_channels(p))
        return take_channels(p, binding, 0, "each thread handles one sample");
    uint32_t by_bound =
        p->is_elementwise ? strides_counted_channels(p) : strides_samples_by_bound(p, r);
    if (by_bound)
        stride = by_bound;
    else if (strides_span_pixels(p, r, stride))
        stride = planner_own_channels(p, r);
    if (sample == 4 && !sample_is_float(r->format.type))
        return settle_word(p, binding);
    if (!stride && sample == 1)
        return ASK(p, binding, PROPERTY_FORMAT, "r8, rgb8 or rgba8", "is not indexed by position");
    // Two could as well be every other pixel of a grey image.
    if (stride > 4 || (stride == 2 && planner_own_channels(p, r) != 2))
        return ASK(p, binding, PROPERTY_FORMAT,
                   arena_printf(p->arena, "%s or %s", format_name(r->format).text,
                                format_name((Format){r->format.type, 4}).text),
                   "is indexed %ju samples at a time", (uintmax_t)stride);
    stride = MAX(stride, 1);
    return take_channels(p, binding, (uint32_t)stride,
                         arena_printf(p->arena, "it is indexed %ju sample%s to a pixel",
                                      (uintmax_t)stride, plural(stride)));
}

static bool infer_pointer(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    const Slot *slot = r->slot;
    r->format = slot_element(slot);
    if (r->format.type == SAMPLE_NONE ||
        (slot->named && slot->format.type == SAMPLE_NONE && !string_ends(slot->spelling, "void *")))
        return ASK(p, binding, PROPERTY_FORMAT, "rgba8 or r32f",
                   "does not point to plain numbers or pixels");
    // PTX does not say whether an integer is signed, and an array of numbers does.
    const Image *image = planner_own_image(p, r);
    size_t size = sample_size(r->format.type);
    if (!slot->named && !sample_is_float(r->format.type) && image && size > 1 &&
        sample_is_signed(image->format.type) &&
        (r->input ||
         (size >= sample_size(image->format.type) && !sample_is_float(image->format.type))))
        r->format.type = sample_integer(size, true);
    if (r->format.channels > 1)
        return !r->is_image || strides_samples_by_bound(p, r) != 1 ||
               take_channels(p, binding, 1, "the bounds check makes each member a pixel");
    r->format.channels = r->input && !r->is_image ? planner_own_channels(p, r) : 1;
    return !r->is_image || infer_channels(p, binding);
}

static bool infer_texel(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    r->format = r->slot->use.accessed;
    if (r->format.type == SAMPLE_NONE)
        return ASK(p, binding, PROPERTY_FORMAT, "rgba8 or r32f", "is never fetched from");
    if (!r->slot->use.texel_is_known) {
        if (r->kind == SLOT_TEXTURE && sample_size(r->format.type) == 1 && r->input &&
            r->input->image.format.type == SAMPLE_U16 &&
            !p->signature->program->facts.declarations.count)
            r->format.type = SAMPLE_U16;
        notes_add(
            &p->notes, NOTE_NOTICE,
            "'%s' is assumed to hold %s, since the PTX does not name its type; %s changes that",
            r->slot->name, format_name(r->format).text,
            binding_setting(p, binding, PROPERTY_FORMAT));
    }
    // A surface moves 64-bit samples as pairs of words.
    if (sample_size(r->format.type) == 8)
        r->layout.format = (Format){SAMPLE_U32, 2 * r->format.channels};
    if (sample_size(r->format.type) == 8 || !p->is_elementwise || !r->is_image)
        return settle_word(p, binding);
    r->layout.format = r->format;
    return take_channels(p, binding, strides_counted_channels(p), "each thread handles one sample");
}

static bool take_stated(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    bool is_view = r->kind == SLOT_TEXTURE || r->kind == SLOT_SURFACE;
    Format declared = is_view ? r->slot->use.accessed : r->slot->format;
    if (!format_parse_ordered(stated(binding, PROPERTY_FORMAT), &r->format, &r->is_bgr))
        return PLAN_FAIL(
            p,
            "%s: '%s' is not a format" REMEDY "write r, rg, rgb or rgba, then 8, 16, 8i, 16i, 32u, "
            "32i, 16f, 32f or 64f; or bgr8 or bgra8",
            binding_setting(p, binding, PROPERTY_FORMAT), stated(binding, PROPERTY_FORMAT));
    r->format_was_asked_for = true;
    if (is_view && r->format.channels == 3) {
        r->format.channels = 4;
        claim(p, binding, PROPERTY_MEMORY, FROM_DEFAULT, "RGB is padded to four channels");
    }
    if (is_view && r->slot->use.texel_is_known && declared.channels == 1 &&
        format_size(declared) == 4 && format_size(r->format) == 4 &&
        !sample_is_float(declared.type) && !sample_is_float(r->format.type)) {
        r->layout.format = declared;
        return true;
    }
    if (is_view && sample_size(r->format.type) == 8)
        return BINDING_FAIL(
            p, binding, "cannot hold 64-bit samples" REMEDY "use a pointer, or a 32-bit format");
    Steps steps = strides_read(p, r, sample_size(r->format.type));
    r->planar = r->kind == SLOT_POINTER && r->format.channels > 1 && declared.channels <= 1 &&
                steps.stride == sample_size(r->format.type) &&
                (steps.by_plane || steps.planes || p->splits_planes);
    return slot_admits(r->slot, r->kind, r->format) ||
           REFUSE(p, binding, PROPERTY_FORMAT, "is %s %s, which contradicts the format %s",
                  is_view ? "accessed as" : "declared as", format_name(declared).text,
                  format_name(r->format).text);
}

static bool choose_format(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    const Slot *slot = r->slot;
    const char *type = stated(binding, PROPERTY_TYPE);
    bool is_settled;
    if (!plan_structs(p, binding, &is_settled) || is_settled)
        return p->err->status == STATUS_OK;
    if (stated(binding, PROPERTY_FORMAT))
        return take_stated(p, binding);
    if (r->kind == SLOT_VALUE) {
        r->format = type                               ? (Format){sample_parse(type), 1}
                    : slot->format.type || slot->named ? slot->format
                                                       : (Format){slot->use.accessed.type, 1};
        return r->format.type != SAMPLE_NONE || ASK(p, binding, PROPERTY_FORMAT, "r32f or r8",
                                                    "does not hold plain numbers of a known type");
    }
    if (!p->signature->is_binary)
        return r->kind == SLOT_POINTER ? infer_pointer(p, binding) : infer_texel(p, binding);
    r->format = FORMAT_RGBA8;
    notes_add(&p->notes, NOTE_NOTICE,
              "a binary shows no types, so rgba8 is assumed; %s changes that",
              SETTING_TO("arg", "NAME.format"));
    return true;
}

bool plan_formats(Planner *p) {
    classify_threads(p);
    VEC_EACH (r, &p->plan->resources) {
        Binding *binding = binding_of(p, r->slot);
        if (!choose_format(p, binding) || !binding_boolean(p, binding, PROPERTY_PLANAR, &r->planar))
            return false;
        if (r->planar && r->kind != SLOT_POINTER)
            return REFUSE(p, binding, PROPERTY_PLANAR, "cannot be planar: only a pointer can");
        if (!binding->claims[PROPERTY_FORMAT].reason && r->slot->named)
            claim(p, binding, PROPERTY_FORMAT, FROM_TYPE, "its type gives the format");
        if (r->layout.format.type == SAMPLE_NONE)
            r->layout.format = r->format;
    }
    return true;
}
