// The domain, and each resource's size, kind of memory and first contents.
#include "plan/planner.h"

#include <math.h>
#include <string.h>

// As cuMemAllocPitch gives.
enum { PITCH_ALIGNMENT = 512 };

static bool read_extent(Planner *p, const char *text, const char *option, Extent *extent) {
    uint32_t sides[3];
    if (!expression_triple(p->arena->budget, text, &p->names, DIVIDE_DOWN, sides, NULL, p->err))
        return planner_blame(p, option);
    *extent = (Extent){sides[0], sides[1], sides[2]};
    return extent_check_limit(*extent, p->request->pixel_limit, p->err) || planner_blame(p, option);
}

// Leaves the resource's extent alone if no size is stated.
static bool read_own_size(Planner *p, Binding *binding) {
    const char *size = stated(binding, PROPERTY_SIZE);
    return !size || read_extent(p, size, binding_setting(p, binding, PROPERTY_SIZE),
                                &binding->resource->extent);
}

static void set_domain(Planner *p, Extent extent, Source source, const char *why) {
    p->plan->domain = extent;
    p->has_domain = true;
    planner_explain(p, "size", arena_strdup(p->arena, extent_name(extent).text), source, why);
}

// The first input; but one that is indexed as a new output is goes before, as a background does.
static const Resource *leading_input(const Planner *p) {
    const Resource *first = planner_first_input(p), *alike = NULL;
    VEC_EACH (out, &p->plan->resources)
        VEC_EACH (r, &p->plan->resources)
            VEC_EACH (b, &p->bindings)
                if (out->is_image && !out->input && r->is_image && r->input && !r->is_aside &&
                    (!alike || r == first) && b->size.kind == MEANS_WIDTH &&
                    pattern_stride(p->signature, out->slot, b->slot) &&
                    pattern_stride(p->signature, r->slot, b->slot))
                    alike = r;
    return alike ? alike : first;
}

static bool is_volume(const Resource *r) {
    return r->slot->use.geometry == GEOMETRY_3D || r->slot->use.geometry == GEOMETRY_2D_LAYERED;
}

static bool size_input(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    Extent file = r->input->image.extent;
    r->extent = file;
    if (!read_own_size(p, binding))
        return false;
    return extent_count(r->extent) == extent_count(file) ||
           BINDING_FAIL(p, binding,
                        "is given the size %s, but %s is %s" REMEDY
                        "a size can only reshape an input; it must keep its %zu pixels",
                        extent_name(r->extent).text, r->input->label, extent_name(file).text,
                        extent_count(file));
}

// With no input and no --size, the launch or a resource's own size says how large the work is.
static bool domain_without_input(Planner *p) {
    const LaunchOptions *options = p->request->options;
    uint32_t count[3], block[3] = {1, 1, 1};
    VEC_EACH (binding, &p->bindings) {
        if (!binding->resource || !binding->resource->is_image || !stated(binding, PROPERTY_SIZE))
            continue;
        if (!read_own_size(p, binding))
            return false;
        set_domain(p, binding->resource->extent, binding->claims[PROPERTY_SIZE].source,
                   arena_printf(p->arena, "the size of '%s'", binding->slot->name));
        return true;
    }
    if (!options->threads && !options->grid && !p->plan->works_on_table &&
        p->request->picture.width) {
        set_domain(p, p->request->picture, FROM_DEFAULT, "that of the picture before");
        return true;
    }
    if (!options->threads && !options->grid && !options->block) {
        bool needed = p->dimensions > 0;
        VEC_EACH (r, &p->plan->resources)
            needed |= r->is_image;
        set_domain(p, (Extent){1, 1, 1}, FROM_USE, "the kernel has one thread and no image");
        return !needed || PLAN_FAIL(p, "there is no input to take the size from" REMEDY
                                       "add " SETTING_TO("size", "WIDTHxHEIGHT"));
    }
    const char *total = options->threads ? options->threads : options->grid ? options->grid : "1";
    if (!expression_triple(p->arena->budget, total, &p->names, DIVIDE_UP, count, NULL, p->err) ||
        (!options->threads && options->block &&
         !expression_triple(p->arena->budget, options->block, &p->names, DIVIDE_UP, block, NULL,
                            p->err)))
        return planner_blame(p, "the launch");
    Extent extent = {0};
    const char *sides = arena_printf(p->arena, "%zu,%zu,%zu", (size_t)count[0] * block[0],
                                     (size_t)count[1] * block[1], (size_t)count[2] * block[2]);
    if (!read_extent(p, sides, "the launch", &extent))
        return false;
    set_domain(p, extent, FROM_DEFAULT, "the launch's extent, since there is no input");
    return true;
}

static bool choose_domain(Planner *p) {
    const Resource *first = leading_input(p);
    // Inside --size and the inputs' sizes, `width` and `height` are the first input's.
    p->plan->domain = first ? planner_first_input(p)->input->image.extent : p->request->picture;
    p->has_domain = p->plan->domain.width;
    VEC_EACH (binding, &p->bindings)
        if (binding->resource && binding->resource->input && !size_input(p, binding))
            return false;
    Extent extent = {0};
    if (p->request->options->size) {
        if (!read_extent(p, p->request->options->size, SETTING("size"), &extent))
            return false;
        set_domain(p, extent, option_source(p, p->request->options->size), NULL);
    } else if (first) {
        set_domain(p, first->extent, FROM_DEFAULT, "that of ");
        VEC_EACH (choice, &p->plan->choices)
            choice->input = first->input;
    }
    return first || p->request->options->size || domain_without_input(p);
}

// A PNG holds a volume with its slices stacked.
static bool unstack(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    Extent domain = p->plan->domain;
    if (stated(binding, PROPERTY_SIZE) || r->extent.depth > 1 ||
        geometry_is_cube(r->slot->use.geometry))
        return true;
    if (r->extent.width == domain.width && extent_count(r->extent) == extent_count(domain) &&
        (is_volume(r) || r->kind == SLOT_POINTER))
        r->extent = domain;
    return !is_volume(r) || r->extent.depth > 1 ||
           ASK(p, binding, PROPERTY_SIZE, "WIDTHxHEIGHTxDEPTH; slices are stacked top to bottom",
               "is %s, and nothing says how many slices %s has",
               geometry_name(r->slot->use.geometry), r->input->label);
}

static bool read_list(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    Strings values = string_split(p->arena, stated(binding, PROPERTY_VALUE), ',');
    size_t sample = sample_size(r->format.type),
           count = size_div_up(values.count, r->format.channels);
    Geometry geometry = r->slot->use.geometry;
    bool has_shape = geometry && geometry != GEOMETRY_1D;
    if (!r->extent.width)
        r->extent = has_shape || count == extent_count(p->plan->domain)
                        ? p->plan->domain
                        : (Extent){(uint32_t)count, 1, 1};
    size_t room = extent_count(r->extent) * r->format.channels;
    // A host often fills only the front of a constant array.
    if (r->kind == SLOT_VALUE ? values.count > room : values.count != room)
        return BINDING_FAIL(
            p, binding, "holds %zu value%s (%s %s), and is given %zu" REMEDY "%s", room,
            plural(room), extent_name(r->extent).text, format_name(r->format).text, values.count,
            room == 1 && values.count == 2 ? "write a decimal point, not a comma"
            : r->kind == SLOT_VALUE
                ? "list fewer"
                : arena_printf(p->arena, "list that many, or add %s",
                               binding_setting_to(p, binding, PROPERTY_SIZE, "WIDTHxHEIGHT")));
    uint8_t *bytes = arena_array(p->arena, room, sample);
    if (!planner_store(p, binding, PROPERTY_VALUE, &values, values.count, r->format.type, bytes))
        return false;
    binding->has_number = r->kind == SLOT_VALUE && room == 1;
    r->is_late = binding->is_late;
    r->listed = (Bytes){bytes, room * sample};
    if (values.count < room)
        claim(p, binding, PROPERTY_FILL, FROM_DEFAULT, "the values after those are zero");
    return true;
}

static bool size_variable(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    size_t room = r->slot->size / format_size(r->format);
    if (!r->extent.width)
        r->extent = (Extent){(uint32_t)MIN(room, UINT32_MAX), 1, 1};
    // An array of numbers takes a file's samples whatever their channels.
    if (r->input && r->format.channels == 1 && !r->format_was_asked_for)
        r->layout.format.channels = r->format.channels = r->input->image.format.channels;
    return (room && size_mul(extent_count(r->extent), format_size(r->format)) <= r->slot->size) ||
           BINDING_FAIL(p, binding,
                        "has %zu bytes, too few for %s of %s" REMEDY
                        "give less, or enlarge it in the source",
                        r->slot->size, extent_name(r->extent).text, format_name(r->format).text);
}

// Planes of the domain's size, in an output that is stated to hold several, are stacked in it.
static void stack_planes(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    const Binding *height = planner_size(p, MEANS_HEIGHT);
    if (!r->planar || r->input || stated(binding, PROPERTY_FORMAT) ||
        stated(binding, PROPERTY_PLANAR) ||
        extent_count(r->extent) <= extent_count(p->plan->domain) || !height)
        return;
    VEC_EACH (address, &r->slot->use.stores)
        EACH_TERM (term, address)
            r->planar &= !(term_is_area(p, term) && term_has(term, height->slot->atom) &&
                           size_subject(p, height) != r &&
                           term->coefficient == (int64_t)sample_size(r->format.type));
    if (!r->planar && claim(p, binding, PROPERTY_FORMAT, FROM_USE, "its size stacks its planes"))
        r->layout.format.channels = r->format.channels = 1;
}

static bool is_one_element(const Resource *r) {
    Poly start = poly_atom(r->slot->atom);
    bool is_one = r->kind == SLOT_POINTER && r->slot->use.stores.count &&
                  format_size(r->slot->use.accessed) <= format_size(r->format);
    EACH_ADDRESS (address, r->slot)
        is_one &= poly_equal(address, &start);
    return is_one;
}

static bool choose_extent(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    if (!(r->input ? unstack(p, binding) : read_own_size(p, binding)) ||
        (r->kind == SLOT_VALUE && !size_variable(p, binding)))
        return false;
    stack_planes(p, binding);
    if (!r->input && stated(binding, PROPERTY_VALUE))
        return read_list(p, binding);
    if (r->extent.width)
        return true;
    if (!r->is_image && !binding->summary &&
        (p->dimensions || r->role == ROLE_SCRATCH ||
         !(p->request->options->size || planner_first_input(p)))) {
        r->extent = (Extent){1, 1, 1};
        return (is_one_element(r) &&
                claim(p, binding, PROPERTY_SIZE, FROM_USE, "only its first element is reached")) ||
               ASK(p, binding, PROPERTY_SIZE, "COUNT", "is not indexed by position");
    }
    r->extent = p->plan->domain;
    if (binding->is_transposed) {
        r->extent = (Extent){r->extent.height, r->extent.width, r->extent.depth};
        claim(p, binding, PROPERTY_SIZE, FROM_USE,
              "its rows are as long as the height, so it is transposed");
    }
    return true;
}

static bool read_range(Planner *p, Binding *binding) {
    const char *range = stated(binding, PROPERTY_RANGE);
    if (!range)
        return true;
    Strings ends = string_split(p->arena, range, ':');
    double values[2] = {0};
    if (ends.count == 2 && !planner_store(p, binding, PROPERTY_RANGE, &ends, 2, SAMPLE_F64, values))
        return false;
    binding->resource->range = (Range){values[0], values[1]};
    binding->resource->range_was_asked_for = true;
    return (values[0] != values[1] && isfinite(values[0]) && isfinite(values[1])) ||
           BINDING_FAIL(p, binding,
                        "cannot have the range '%s'" REMEDY
                        "give the floats for black and white, as in 0:255",
                        range);
}

static bool read_fill(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    const char *fill = stated(binding, PROPERTY_FILL);
    if (!fill)
        return true;
    if (r->input || r->listed.size)
        return BINDING_FAIL(p, binding,
                            "is given both contents and a fill" REMEDY "leave out one of them");
    Strings values = string_split(p->arena, fill, ',');
    // One number fills a packed word as a whole.
    Format format = r->packed_by_default && values.count == 1 ? r->layout.format : r->format;
    if (values.count != 1 && values.count != format.channels)
        return BINDING_FAIL(p, binding,
                            "has %u channel%s, and its fill has %zu values" REMEDY
                            "give one value, or one for each channel",
                            format.channels, plural(format.channels), values.count);
    uint8_t *pixel = arena_alloc(p->arena, format_size(format));
    r->fill = pixel;
    return planner_store(p, binding, PROPERTY_FILL, &values, format.channels, format.type, pixel);
}

// A binary does not show how a texture is read: its memory says, and else the launch's shape.
static Geometry guess_geometry(const Planner *p, const Binding *binding) {
    const LaunchOptions *options = p->request->options;
    const char *memory = stated(binding, PROPERTY_MEMORY);
    const char *shape = options->threads ? options->threads
                        : options->grid  ? options->grid
                                         : options->block;
    bool flat = binding->resource->kind == SLOT_TEXTURE &&
                (memory ? string_is(memory, "linear") : !shape || !strchr(shape, ','));
    return flat ? GEOMETRY_1D : binding->resource->extent.depth > 1 ? GEOMETRY_3D : GEOMETRY_2D;
}

// A picture holds the faces as it does a volume's slices.
static bool cut_into_faces(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    Geometry geometry = r->slot->use.geometry;
    if (!geometry_is_cube(geometry))
        return true;
    size_t side = r->extent.width, rows = size_mul(r->extent.height, r->extent.depth),
           faces = rows / side;
    if (rows % (CUBE_FACES * side) || (r->extent.depth > 1 && r->extent.height != side) ||
        (geometry == GEOMETRY_CUBE && faces != CUBE_FACES))
        return BINDING_FAIL(
            p, binding,
            "is a %s, and %s is not six squares%s" REMEDY
            "stack the faces +x, -x, +y, -y, +z and -z from top to bottom, as in %zux%zu",
            geometry_name(geometry), extent_name(r->extent).text,
            geometry == GEOMETRY_CUBE ? "" : " for each layer", side, CUBE_FACES * side);
    r->extent = (Extent){r->extent.width, r->extent.width, (uint32_t)faces};
    return true;
}

static bool choose_levels(Planner *p, Binding *binding) {
    const Resource *r = binding->resource;
    MemoryLayout *layout = &binding->resource->layout;
    const char *wanted = stated(binding, PROPERTY_LEVELS),
               *option = binding_setting(p, binding, PROPERTY_LEVELS);
    uint32_t most = memory_most_levels(layout), levels[3] = {most, 1, 1};
    if (!wanted && r->slot->use.takes_level && most > 1 && layout->kind == MEMORY_ARRAY)
        notes_add(&p->notes, NOTE_NOTICE,
                  "'%s' is fetched at a mipmap's level, and has only the one; %s makes the others",
                  r->slot->name, binding_setting_to(p, binding, PROPERTY_LEVELS, "all"));
    if (!wanted)
        return true;
    if (!string_is(wanted, "all") &&
        !expression_triple(p->arena->budget, wanted, &p->names, DIVIDE_DOWN, levels, NULL, p->err))
        return planner_blame(p, option);
    if (levels[0] > most || levels[1] != 1 || levels[2] != 1)
        return BINDING_FAIL(p, binding, "cannot have %s levels at %s" REMEDY "give 1 to %u, or all",
                            wanted, extent_name(layout->extent).text, most);
    layout->levels = levels[0] > 1 ? levels[0] : 0;
    return !layout->levels || (layout->kind == MEMORY_ARRAY && !layout->for_gather) ||
           REFUSE(p, binding, PROPERTY_LEVELS, "cannot have mipmaps: %s",
                  layout->for_gather ? "it is gathered from" : "they need an array");
}

static bool choose_memory(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    const Use *use = &r->slot->use;
    MemoryLayout *layout = &r->layout;
    bool is_view = r->kind == SLOT_TEXTURE || r->kind == SLOT_SURFACE;
    layout->geometry = use->geometry || !is_view ? use->geometry : guess_geometry(p, binding);
    bool fetches = layout->geometry == GEOMETRY_1D && (use->fetched || !use->geometry);
    int kind = r->kind == SLOT_VALUE ? MEMORY_VARIABLE
               : !is_view || fetches ? MEMORY_LINEAR
                                     : MEMORY_ARRAY,
        usual = kind;
    if (!binding_choose(p, binding, PROPERTY_MEMORY, "linear pitch array", &kind))
        return false;
    layout->kind = (MemoryKind)kind;
    bool may_pitch = r->kind == SLOT_POINTER ||
                     (r->kind == SLOT_TEXTURE && layout->geometry == GEOMETRY_2D && !use->gathered);
    if (kind == usual || (kind == MEMORY_PITCH && may_pitch))
        return true;
    return REFUSE(p, binding, PROPERTY_MEMORY, "cannot be in %s memory: %s",
                  memory_kind_name(layout->kind),
                  r->kind == SLOT_VALUE     ? "a variable has its own"
                  : r->kind == SLOT_POINTER ? "an array has no address"
                  : fetches                 ? "tex1Dfetch reads linear memory only"
                  : may_pitch               ? "a 2D texture needs pitched memory or an array"
                                            : "it needs an array");
}

bool plan_lay_out(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    MemoryLayout *layout = &r->layout;
    layout->name = r->slot->name;
    layout->extent = r->extent;
    layout->for_surface = r->kind == SLOT_SURFACE;
    layout->for_gather = r->slot->use.gathered;
    layout->will_be_filled = r->input || r->listed.size || r->fill;
    layout->symbol = r->kind == SLOT_VALUE ? r->slot->variable->name : NULL;
    layout->offset = r->slot->offset;
    size_t texels = format_size(r->format) / format_size(layout->format); // to a pixel
    size_t width = size_mul(r->extent.width, texels),
           rows = size_mul(r->extent.height, r->extent.depth), slices = 1;
    if (r->planar) {
        layout->format.channels = 1;
        rows = r->extent.height;
        slices = size_mul(r->extent.depth, r->format.channels);
    } else if (layout->geometry == GEOMETRY_1D && layout->kind == MEMORY_ARRAY) {
        width = size_mul(width, rows);
        rows = 1;
    } else if (layout->geometry != GEOMETRY_2D && layout->geometry != GEOMETRY_1D_LAYERED) {
        rows = r->extent.height;
        slices = r->extent.depth;
    }
    if (MAX(width, MAX(rows, slices)) > UINT32_MAX)
        return BINDING_FAIL(p, binding, "is too large at %s" REMEDY "use a smaller size",
                            extent_name(r->extent).text);
    layout->extent = (Extent){(uint32_t)width, (uint32_t)rows, (uint32_t)slices};
    size_t element = format_size(layout->format);
    layout->pitch = size_mul(width, element);
    if (layout->kind == MEMORY_PITCH)
        layout->pitch = size_round_up(layout->pitch, PITCH_ALIGNMENT * element /
                                                         gcd_u64(PITCH_ALIGNMENT, element));
    return true;
}

bool plan_memory(Planner *p) {
    if (!choose_domain(p))
        return false;
    VEC_EACH (binding, &p->bindings)
        if (binding->resource &&
            !(choose_extent(p, binding) && cut_into_faces(p, binding) && read_range(p, binding) &&
              read_fill(p, binding) && choose_memory(p, binding) && plan_lay_out(p, binding) &&
              choose_levels(p, binding)))
            return false;
    return true;
}
