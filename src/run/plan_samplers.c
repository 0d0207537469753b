// How textures are sampled. Nothing in a kernel says, so what no flag, comment or host code states
// is held against the coordinates that a few threads really fetch.
#include "run/planner.h"

#include "kernel/sampler_facts.h"

#include <math.h>
#include <string.h>

enum { PLACES = 5, THREAD_BUDGET = 20000 };

// Filtering has eight bits of fraction.
#define TOLERANCE (1 / 128.0)

static size_t axes_of(const Resource *r) {
    static const size_t axes[] = {0, 1, 2, 3, 1, 2, 0};
    return r->kind == SLOT_TEXTURE && r->layout.kind != MEMORY_LINEAR ? axes[r->layout.geometry]
                                                                      : 0;
}

static bool can_filter(const Resource *r) {
    return r->sampler.read_float || sample_is_float(r->layout.format.type);
}

static HostSampler host_sampler(const Planner *p, const Resource *r) {
    const char *ptx = p->signature->program->ptx;
    return !ptx ? (HostSampler){0}
                : sampler_facts_find(p->arena, ptx, p->signature->kernel.name.name, r->slot->name,
                                     r->slot->parameter, axes_of(r));
}

// The card passes over what it cannot do, such as wrapping without normalized coordinates.
static void claim_from_host(Planner *p, Binding *binding) {
    static const Property properties[] = {PROPERTY_FILTER, PROPERTY_ADDRESS, PROPERTY_NORMALIZED};
    static const char *const defaults[] = {"point", "clamp", "false"};
    HostSampler host = host_sampler(p, binding->resource);
    Text taken = {.arena = p->arena};
    const char *place = NULL;
    for (size_t i = COUNT_OF(properties); i--;) {
        const char *value = host.settings[i].value,
                   *normalized = stated(binding, PROPERTY_NORMALIZED);
        if (!value && host.is_known && !host.settings[i].place && i != SAMPLER_NORMALIZED &&
            claim(p, binding, properties[i], FROM_HOST, "%s: the host code leaves it alone",
                  property_names[properties[i]]))
            binding->claims[properties[i]].text = defaults[i];
        if (!value || stated(binding, properties[i]))
            continue;
        if ((string_is(value, "linear") && !can_filter(binding->resource)) ||
            (string_in(value, "wrap mirror") && !(normalized && string_in(normalized, "true 1"))))
            value = defaults[i];
        claim_stated(p, binding, properties[i], FROM_HOST, value, host.settings[i].place);
        if (string_is(value, defaults[i]))
            continue;
        place = host.settings[i].place;
        text_join(&taken, " ",
                  i == SAMPLER_NORMALIZED
                      ? "--normalized"
                      : arena_printf(p->arena, "--%s %s", property_names[properties[i]], value));
    }
    if (place)
        notes_add(&p->notes, NOTE_NOTICE, "'%s' is sampled as the host code sets it at %s: %s",
                  binding->slot->name, place, text_string(&taken));
}

static bool choose_sampler(Planner *p, Binding *binding) {
    Resource *r = binding->resource;
    const Use *use = &r->slot->use;
    bool float_texels = sample_is_float(r->layout.format.type), normalized = false;
    int filter = FILTER_POINT, address = ADDRESS_CLAMP, as_float = use->reads_float;
    if (!binding_choose(p, binding, PROPERTY_READ, "element float", &as_float))
        return false;
    r->sampler.read_float = as_float && !float_texels;
    if (axes_of(r))
        claim_from_host(p, binding);
    if (!binding_choose(p, binding, PROPERTY_FILTER, FILTER_WORDS, &filter) ||
        !binding_choose(p, binding, PROPERTY_ADDRESS, ADDRESS_WORDS, &address) ||
        !binding_flag_value(p, binding, PROPERTY_NORMALIZED, &normalized))
        return false;
    if (use->read && !float_texels && as_float != use->reads_float)
        return REFUSE(p, binding, PROPERTY_READ, "is fetched as %s, which contradicts read=%s",
                      use->reads_float ? "floats" : "integers", stated(binding, PROPERTY_READ));
    if (r->sampler.read_float && sample_size(r->layout.format.type) > 2)
        return BINDING_FAIL(
            p, binding,
            "has 32-bit integer texels, and only 8- and 16-bit ones can be read as floats" REMEDY
            "use a narrower format");
    if (!axes_of(r)) {
        if (filter || address || normalized)
            notes_add(&p->notes, NOTE_WARNING,
                      "'%s' is read by tex1Dfetch, which ignores filter, address and normalized",
                      r->slot->name);
        return true;
    }
    if (filter == FILTER_LINEAR && !can_filter(r))
        return BINDING_FAIL(
            p, binding,
            "is read as integers, and linear filtering needs a float result" REMEDY
            "use point filtering, or fetch floats: tex2D<float4>, or cudaReadModeNormalizedFloat");
    if ((address == ADDRESS_WRAP || address == ADDRESS_MIRROR) && !normalized)
        return BINDING_FAIL(p, binding,
                            "cannot %s: that needs normalized coordinates" REMEDY
                            "add --normalized and fetch from 0 to 1, or use clamp or border",
                            stated(binding, PROPERTY_ADDRESS));
    r->sampler = (Sampler){(Filter)filter, (AddressMode)address, normalized, r->sampler.read_float};
    return true;
}

bool plan_samplers(Planner *p) {
    VEC_EACH (r, &p->plan->resources)
        if (r->kind == SLOT_TEXTURE && !choose_sampler(p, binding_of(p, r->slot)))
            return false;
    return true;
}

// What was seen of one texture's coordinates. The masks have a bit for each axis.
typedef struct {
    double low, high; // as the kernel gave them, along the axes that have several texels
    unsigned between, centred, on_odd_edge, on_even_edge;
    bool any, outside;
} Fetches;

typedef struct {
    const Planner *p;
    Fetches *seen, *pending; // for each resource; the latter with the running thread's
    bool has_effect;         // the thread stores or prints, so its fetches matter
} Survey;

static void note_fetch(void *context, const Resource *r, const DryAccess *access) {
    Survey *survey = context;
    survey->has_effect |= access->kind == DRY_STORE || access->kind == DRY_PRINT;
    if (access->kind != DRY_FETCH)
        return;
    Fetches *f = &survey->pending[r - survey->p->plan->resources.items];
    const double sides[] = {r->layout.extent.width, r->layout.extent.height,
                            r->layout.extent.depth};
    for (unsigned axis = 0; axis < axes_of(r); axis++) {
        double given = access->at[axis], at = given * (r->sampler.normalized ? sides[axis] : 1),
               halves = round(2 * at);
        if (sides[axis] == 1 || !isfinite(at))
            continue;
        f->low = f->any ? fmin(f->low, given) : given;
        f->high = f->any ? fmax(f->high, given) : given;
        f->any = true;
        f->outside |= at < -TOLERANCE || at >= sides[axis];
        *(fabs(at - halves / 2) > TOLERANCE ? &f->between
          : fmod(halves, 2) != 0            ? &f->centred
          : fmod(halves, 4) != 0            ? &f->on_odd_edge
                                            : &f->on_even_edge) |= 1U << axis;
    }
}

// False if some thread did not get to its end.
static bool survey_threads(Probe *probe, Survey *survey) {
    static const double shares[PLACES] = {0, 0, 0.382, 0.707, 1};
    const Planner *p = survey->p;
    size_t size = p->plan->resources.count * sizeof(Fetches);
    bool all_ended = true;
    for (size_t n = 0; n < (size_t)PLACES * PLACES; n++) {
        size_t at[] = {n % PLACES, n / PLACES, (n % PLACES + n / PLACES) % PLACES};
        int64_t place[3];
        for (size_t i = 0; i < 3; i++) {
            double share = p->dimensions > 1 ? shares[at[i]] : (double)n / (PLACES * PLACES - 1);
            place[i] = MIN((int64_t)(share * (double)p->last[i]) + (at[i] == 1), p->last[i]);
        }
        memcpy(survey->pending, survey->seen, size);
        survey->has_effect = p->signature->uses_tiles || p->signature->uses_dynamic_shared;
        bool ended = dry_run_thread(probe->run, place, &(size_t){THREAD_BUDGET});
        if (survey->has_effect || !ended)
            memcpy(survey->seen, survey->pending, size);
        all_ended &= ended;
    }
    return all_ended;
}

// " (file.cu:12 sets it, but not to one constant)", or "".
static const char *host_remark(Planner *p, const Resource *r, SamplerSetting setting) {
    const char *place = host_sampler(p, r).settings[setting].place;
    return place ? arena_printf(p->arena, " (%s sets it, but not to one constant)", place) : "";
}

static bool check_fetches(Planner *p, Binding *binding, const Fetches *f) {
    const Resource *r = binding->resource;
    const char *name = r->slot->name;
    double side = MAX(r->layout.extent.width, axes_of(r) > 1 ? r->layout.extent.height : 1);
    // Whole coordinates are the usual way to point at a texel. Only odd ones are a 2x2 average.
    bool between =
        f->between || (f->centred & (f->on_odd_edge | f->on_even_edge)) ||
        ((f->on_odd_edge & ~f->on_even_edge) && f->high - f->low > side / 2 && !f->outside);
    bool may_filter = between && can_filter(r) && !r->slot->use.gathered &&
                      !stated(binding, PROPERTY_FILTER),
         may_address = !stated(binding, PROPERTY_ADDRESS);
    // A rotation or a repeat takes normalized coordinates somewhat past 0 and 1.
    double reach = fmax(f->high, 1 - f->low);
    if (f->between && !stated(binding, PROPERTY_NORMALIZED) &&
        (reach <= 1 || reach <= fmin(side / 8, 16))) {
        const char *text =
            arena_printf(p->arena,
                         "is fetched only from %.2g to %.2g, and is %s%s" REMEDY
                         "add --normalized, with the --filter%s that its host code used; if texels "
                         "are meant, add %s=false",
                         f->low, f->high, extent_name(r->layout.extent).text,
                         host_remark(p, r, SAMPLER_NORMALIZED), reach > 1 ? " and --address" : "",
                         binding_flag(p, binding, PROPERTY_NORMALIZED));
        if (reach <= 2)
            return BINDING_FAIL(p, binding, "%s", text);
        notes_add(&p->notes, NOTE_WARNING,
                  "'%s' is fetched only from %.2g to %.2g, and is %s; if its "
                  "coordinates count whole textures, add --normalized --address wrap",
                  name, f->low, f->high, extent_name(r->layout.extent).text);
    }
    if (may_filter)
        notes_add(
            &p->notes, NOTE_NOTICE,
            "'%s' is fetched between texel centres, and no filter was chosen%s, so the nearest "
            "is taken; --filter linear blends them",
            name, host_remark(p, r, SAMPLER_FILTER));
    if (may_address && f->outside)
        notes_add(&p->notes, NOTE_NOTICE,
                  "'%s' is fetched past its edges, and no address mode was chosen%s, so they are "
                  "clamped; --address %sborder changes that",
                  name, host_remark(p, r, SAMPLER_ADDRESS),
                  r->sampler.normalized ? "wrap, mirror or " : "");
    return true;
}

static bool is_undecided(const Planner *p, const Resource *r) {
    const Binding *b = binding_of(p, r->slot);
    return axes_of(r) && r->slot->use.read && !r->slot->use.fetched &&
           !(stated(b, PROPERTY_NORMALIZED) && stated(b, PROPERTY_ADDRESS) &&
             (stated(b, PROPERTY_FILTER) || !can_filter(r)));
}

bool plan_check_samplers(Planner *p) {
    size_t count = p->plan->resources.count;
    bool any = false;
    VEC_EACH (r, &p->plan->resources)
        any |= is_undecided(p, r);
    Fetches *fetches = any ? arena_array(p->arena, 2 * count, sizeof *fetches) : NULL;
    if (!fetches)
        return !any || FAIL_MEMORY(p->err);
    Survey survey = {p, fetches, fetches + count, false};
    Probe probe = {.p = p, .pixels = PIXELS_REAL, .note = note_fetch, .context = &survey};
    bool all_ended = probe_open(&probe) && survey_threads(&probe, &survey);
    dry_run_close(&probe.run);
    VEC_EACH (r, &p->plan->resources) {
        Binding *b = binding_of(p, r->slot);
        const Fetches *f = &fetches[r - p->plan->resources.items];
        bool is_unseen = (!f->any && !all_ended) ||
                         (probe.lacked_contents && atoms_have(&r->slot->use.depends, ATOM_DATA));
        if (is_undecided(p, r) && !is_unseen && !check_fetches(p, b, f))
            return false;
        if (is_undecided(p, r) && is_unseen && !stated(b, PROPERTY_NORMALIZED) &&
            !stated(b, PROPERTY_FILTER) && !stated(b, PROPERTY_ADDRESS))
            notes_add(&p->notes, NOTE_NOTICE,
                      "where '%s' is fetched cannot be told before the run, so it gets the nearest "
                      "texel, clamped; --normalized, --filter and --address change that",
                      r->slot->name);
    }
    return true;
}
