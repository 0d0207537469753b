#include "plan/strides.h"

#include <math.h>
#include <stdlib.h>

const Image *planner_own_image(const Planner *p, const Resource *r) {
    const Resource *first = r->input ? r : planner_first_input(p);
    return first && (first == r || first->is_image) ? &first->input->image : NULL;
}

uint32_t planner_own_channels(const Planner *p, const Resource *r) {
    const Image *image = planner_own_image(p, r);
    if (!image && p->plan->works_on_table)
        return 1;
    return image && image->format.channels <= 4 ? image->format.channels : 0;
}

// A thread with several pixels of several rows steps by more than a pixel in both, but not from one
// of its rows to the next. In a loop, that step has the round as a factor.
static bool is_one_row(const Planner *p, const Term *term) {
    size_t rounds = term->atoms[0] >= ATOM_OPAQUE;
    return term_degree(term) == 1 + rounds && term->atoms[rounds] < ATOM_VARIABLE &&
           term_has_size(p, term, MEANS_WIDTH);
}

Number strides_threads_per_pixel(const Planner *p, Atom axis) {
    Number most = 0;
    VEC_EACH (bound, &p->signature->axes[axis].bounds) {
        Number share = 0, slope = (Number)poly_coefficient(bound, ATOM_THREAD + axis, 0);
        VEC_EACH (a, &p->bindings) {
            if (a->size.kind == (p->dimensions == 1 ? MEANS_PIXELS : MEANS_WIDTH + axis))
                share -= planner_share(p, bound, a->slot->atom, 0);
            VEC_EACH (b, &p->bindings)
                if (p->dimensions == 1 && a->size.kind == MEANS_WIDTH &&
                    b->size.kind == MEANS_HEIGHT)
                    share -= planner_share(p, bound, a->slot->atom, b->slot->atom);
        }
        most = slope > 0 ? fmaxl(most, share / slope) : most;
    }
    return most;
}

// Steps that were lost from sight do not overrule one that suits the file, or a lone pixel.
static uint64_t with_blurred(const Planner *p, uint64_t stride, uint64_t blurred, size_t sample,
                             uint64_t channels) {
    Number threads = strides_threads_per_pixel(p, 0);
    uint64_t pixel = channels * sample;
    if (stride && stride <= 4 * sample && p->signature->axes[0].guarded &&
        (threads == 0 || threads == 1))
        return stride;
    return stride && pixel && stride % pixel == 0 && pixel % blurred == 0
               ? pixel
               : gcd_u64(stride, blurred);
}

Steps strides_read(const Planner *p, const Resource *r, size_t sample) {
    Steps found = {0};
    uint64_t blurred = 0;
    // With nothing to say that there is a volume, z counts channels.
    bool z_channel =
        planner_own_image(p, r) && !planner_size(p, MEANS_DEPTH) && !planner_has_volume(p);
    const Binding *pitch = NULL, *channels = planner_size(p, MEANS_CHANNELS);
    // i % channels puts a pixel's samples side by side.
    bool divides_planes = p->dimensions == 1;
    VEC_EACH (d, &p->signature->derived)
        divides_planes &= !(channels && poly_has(&d->dividend, ATOM_THREAD) &&
                            poly_coefficient(&d->divisor, channels->slot->atom, 0));
    VEC_EACH (b, &p->bindings)
        pitch = b->size.kind == MEANS_PITCH && pattern_stride(p->signature, r->slot, b->slot)
                    ? b
                    : pitch;
    EACH_ADDRESS (address, r->slot) {
        EACH_TERM (term, address) {
            uint64_t step = (uint64_t)llabs(term->coefficient);
            bool has_z = term_has(term, ATOM_THREAD + 2) || term_has(term, ATOM_BLOCK + 2),
                 is_opaque = term->atoms[0] >= ATOM_OPAQUE, is_area = term_is_area(p, term),
                 is_plane = is_area || term_has_size(p, term, MEANS_PIXELS) ||
                            term_has_size(p, term, MEANS_COUNT);
            if (is_plane && z_channel &&
                (has_z || (is_opaque && (!term_varies(term) || (is_area && divides_planes)))))
                found.by_plane = true;
            else if (is_plane && !planner_size(p, MEANS_DEPTH) && !term_varies(term) &&
                     term->coefficient > 0 && (step == 2 * sample || step == 3 * sample))
                found.planes = MAX(found.planes, (uint32_t)(step / sample) + 1);
            else if (term_has_size(p, term, MEANS_CHANNELS))
                found.by_channel = true;
            else if ((term_varies(term) || is_one_row(p, term)) && !(has_z && z_channel) &&
                     !(pitch && term_stride(p->signature, term, pitch->slot->atom))) {
                uint64_t *steps = term->atoms[0] & ATOM_BLURRED ? &blurred : &found.stride;
                *steps = gcd_u64(*steps, step);
            }
            found.by_row |=
                term_has_size(p, term, MEANS_WIDTH) || term_has_size(p, term, MEANS_PITCH);
            found.by_one_row |= is_one_row(p, term);
            found.by_thread_area |= is_area && term_varies(term);
            if (pitch && is_opaque && term_degree(term) == 1) {
                found.loop = gcd_u64(found.loop, step / sample);
                found.longest_loop = MAX(found.longest_loop, step / sample);
            }
        }
    }
    if (blurred)
        found.stride = with_blurred(p, found.stride, blurred, sample, planner_own_channels(p, r));
    return found;
}

Format slot_element(const Slot *slot) {
    Format declared = slot->format, accessed = slot->use.accessed;
    bool is_generic = declared.type == SAMPLE_NONE || format_size(declared) == 1;
    if (is_generic && accessed.type != SAMPLE_NONE &&
        (declared.type == SAMPLE_NONE || sample_is_float(accessed.type)))
        return (Format){accessed.type, 1};
    return declared.type == SAMPLE_I8 ? (Format){SAMPLE_U8, declared.channels} : declared;
}

uint32_t strides_counted_channels(const Planner *p) {
    Number threads = strides_threads_per_pixel(p, 0);
    return threads > 0 ? (uint32_t)fminl(fmaxl(threads, 1), 4)
                       : !planner_size(p, MEANS_CHANNELS) &&
                             (planner_size(p, MEANS_WIDTH) || planner_size(p, MEANS_PIXELS));
}

const Poly *strides_first_address(const Resource *r) {
    return r->kind == SLOT_POINTER ? pattern_next(r->slot, NULL) : NULL;
}

// The axis whose threads lie side by side in the image's rows.
static Atom axis_along(const Poly *address) {
    return !poly_coefficient(address, ATOM_THREAD, 0) &&
           poly_coefficient(address, ATOM_THREAD + 1, 0);
}

// How many of the image's rows lie between one thread and the next across them; 0 if unknown.
static uint64_t rows_per_thread(const Planner *p, const Resource *r) {
    const Poly *address = strides_first_address(r);
    VEC_EACH (b, &p->bindings) {
        SizeKind kind = b->size.kind;
        if (!address || (kind != MEANS_WIDTH && kind != MEANS_HEIGHT && kind != MEANS_PITCH))
            continue;
        EACH_TERM (term, address) {
            uint64_t step = term_has(term, ATOM_THREAD + !axis_along(address))
                                ? term_stride(p->signature, term, b->slot->atom)
                                : 0;
            if (step)
                return step / MAX(pattern_row_step(p->signature, r->slot, b->slot), 1);
        }
    }
    return 0;
}

// The bytes that the threads inside the bound give each pixel of a row; 0 if unknown.
static Number bytes_by_bound(const Planner *p, const Resource *r) {
    const Poly *address = strides_first_address(r);
    Atom along = address ? axis_along(address) : 0;
    Number bytes = address ? strides_threads_per_pixel(p, along) *
                                 llabs(poly_coefficient(address, ATOM_THREAD + along, 0))
                           : 0;
    return fabsl(bytes - roundl(bytes)) < 1e-6L ? roundl(bytes) : 0;
}

uint64_t strides_side_by_bound(const Planner *p, const Resource *r) {
    Number threads = strides_threads_per_pixel(p, 1);
    bool has_patch = threads > 0 && threads < 1 && strides_threads_per_pixel(p, 0) == threads &&
                     bytes_by_bound(p, r) == format_size(r->format);
    return has_patch ? (uint64_t)roundl(1 / threads) : 1;
}

// Whether each thread has the rows that the bound gives it. If not, the picture changes size.
static bool fits_bounds(const Planner *p, const Resource *r) {
    Number bytes = bytes_by_bound(p, r);
    if (bytes == 0)
        return false;
    const Poly *address = pattern_next(r->slot, NULL);
    Atom across = !axis_along(address);
    Number threads = strides_threads_per_pixel(p, across), rows = threads > 0 ? threads : 1;
    bool fits = fabsl(MAX(rows_per_thread(p, r), 1) * rows - 1) < 1e-6L;
    EACH_TERM (term, address)
        fits &= term->atoms[0] < ATOM_QUOTIENT &&
                !(term_has(term, ATOM_THREAD + across) && term_has_size(p, term, MEANS_WIDTH) &&
                  roundl(llabs(term->coefficient) * rows) != bytes);
    return fits;
}

uint32_t strides_samples_by_bound(const Planner *p, const Resource *r) {
    bool agree = p->signature->axes[0].guarded;
    VEC_EACH (each, &p->plan->resources)
        agree &= !each->is_image || fits_bounds(p, each);
    Number own = bytes_by_bound(p, r) / sample_size(r->format.type);
    return agree && (own == 1 || own == 3 || own == 4 ||
                     (own == 2 && planner_own_channels(p, r) == 2))
               ? (uint32_t)own
               : 0;
}

// Whether the bound gives its pixels the file's own channels.
static bool bound_fits_file(const Planner *p, const Resource *r) {
    return bytes_by_bound(p, r) ==
           planner_own_channels(p, r) * sample_size(slot_element(r->slot).type);
}

bool strides_span_pixels(const Planner *p, const Resource *r, uint64_t stride) {
    uint64_t channels = planner_own_channels(p, r);
    if (!channels || stride <= channels)
        return false;
    bool squares = true;
    VEC_EACH (each, &p->plan->resources) {
        if (!each->is_image)
            continue;
        size_t sample = MAX(sample_size(slot_element(each->slot).type), 1);
        uint64_t side = rows_per_thread(p, each), pixel = channels * sample;
        Steps steps = strides_read(p, each, sample);
        bool is_square =
            steps.stride == side * pixel &&
            (fits_bounds(p, each) ? bound_fits_file(p, each)
                                  : !steps.by_one_row || strides_threads_per_pixel(p, 0) > 0);
        squares &= side && (steps.stride == pixel || is_square);
    }
    const Resource *input = r->input ? r : planner_first_input(p);
    return squares || (input && bound_fits_file(p, r) && bound_fits_file(p, input));
}
