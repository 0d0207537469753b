// Puts a plan on the CPU device's dry run, and supplies what its threads read.
#include "plan/probe.h"

#include "base/checked.h"

#include <math.h>
#include <string.h>

enum { MAX_PIXEL = 32 };

// In the resource's format. Noise keeps a plan's shapes from depending on the pixels.
static void read_pixel(Probe *probe, const Resource *r, size_t index, uint8_t pixel[MAX_PIXEL]) {
    const Image *image = r->input ? &r->input->image : NULL;
    size_t size = format_size(r->format);
    uint32_t noise = ((uint32_t)index + 1) * 2654435761U;
    noise = (noise ^ noise >> 15) * 2246822519U ^ (probe->pixels == PIXELS_INVERSE_NOISE ? ~0U : 0);
    probe->lacked_contents |= image && !image->pixels;
    memset(pixel, 0, MAX_PIXEL);
    if (image && image->pixels && (probe->pixels == PIXELS_REAL || !r->is_image))
        pixels_convert(image->pixels + index * format_size(image->format), image->format, pixel,
                       r->format, 1, r->range);
    else if (image)
        pixels_convert((const uint8_t *)&noise, FORMAT_RGBA8, pixel, r->format, 1, r->range);
    else if (r->fill || r->listed.size >= (index + 1) * size)
        memcpy(pixel, r->fill ? r->fill : r->listed.data + index * size, size);
}

static void read_bytes(Probe *probe, const Resource *r, int64_t at, size_t size, uint8_t *data) {
    size_t count = extent_count(r->extent), sample = sample_size(r->format.type),
           row = r->layout.extent.width * format_size(r->layout.format);
    for (size_t i = 0; at >= 0 && i < size; i += sample) {
        uint8_t pixel[MAX_PIXEL];
        size_t byte = (size_t)at + i, within = byte % r->layout.pitch,
               place = (byte / r->layout.pitch * row + within) / sample;
        if (within >= row || place / r->format.channels >= count)
            return;
        if (r->format.channels > 4) {
            probe->lacked_contents = true;
            return;
        }
        size_t channel = r->planar ? place / count : place % r->format.channels;
        read_pixel(probe, r, r->planar ? place % count : place / r->format.channels, pixel);
        memcpy(data + i, pixel + (r->is_bgr && channel < 3 ? 2 - channel : channel) * sample,
               MIN(sample, size - i));
    }
}

// The nearest texel is near enough to tell where a later fetch goes.
static void read_texel(Probe *probe, const Resource *r, const double at[3], uint8_t *words) {
    Format format = r->layout.format;
    Extent extent = r->layout.extent;
    double sides[] = {extent.width, extent.height, extent.depth}, index = 0;
    if (r->layout.kind == MEMORY_LINEAR)
        sides[0] = (double)extent_count(extent), sides[1] = sides[2] = 1;
    for (size_t i = 3; i--;)
        index = index * sides[i] +
                fmin(fmax(floor(at[i] * (r->sampler.normalized ? sides[i] : 1)), 0), sides[i] - 1);
    uint8_t texel[MAX_PIXEL] = {0};
    size_t linear = (size_t)index;
    read_bytes(probe, r,
               (int64_t)(linear / extent.width * r->layout.pitch +
                         linear % extent.width * format_size(format)),
               format_size(format), texel);
    SampleType word =
        r->slot->use.reads_float ? SAMPLE_F32 : sample_integer(4, sample_is_signed(format.type));
    for (size_t c = 0; c < format.channels; c++)
        sample_store(word, words + 4 * c,
                     sample_load(format.type, texel + c * sample_size(format.type)) /
                         (r->sampler.read_float ? sample_highest(format.type) : 1));
}

static void handle(void *context, const DryAccess *access, uint8_t *data) {
    Probe *probe = context;
    const Resource *r = NULL;
    VEC_EACH (each, &probe->plan->resources)
        if (access->kind != DRY_PRINT &&
            each->slot == &probe->plan->signature->slots.items[access->slot])
            r = each;
    bool supplies = r && probe->pixels != PIXELS_NONE;
    if (supplies && access->kind == DRY_FETCH)
        read_texel(probe, r, access->at, data);
    else if (supplies && access->kind == DRY_LOAD)
        read_bytes(probe, r, access->y * (int64_t)r->layout.pitch + access->x, access->size, data);
    probe->note(probe->context, r, access);
}

static void fill_variable(Arena *arena, Probe *probe, const Resource *r) {
    const Resource *setter = r->layout.will_be_filled || r->listed.size ? r : r->inherited;
    if (!setter)
        return;
    probe->lacked_contents |= setter != r && setter->slot->use.written;
    size_t size = MIN(extent_count(setter->extent) * format_size(setter->format), r->slot->size);
    uint8_t *bytes = setter->input || setter->fill ? arena_alloc(arena, size) : NULL;
    if (bytes)
        read_bytes(probe, setter, 0, size, bytes);
    dry_run_fill(probe->run, r->slot, bytes ? (Bytes){bytes, size} : setter->listed);
}

bool probe_open(Arena *arena, Probe *probe) {
    const Plan *plan = probe->plan;
    if (plan_is_steered_late(plan))
        return false;
    Launch launch = plan_as_launch(plan);
    probe->run = dry_run_open(arena->budget, &launch, handle, probe);
    if (!probe->run)
        return false;
    VEC_EACH (r, &plan->resources)
        if (r->kind == SLOT_VALUE)
            fill_variable(arena, probe, r);
        else
            dry_run_bind(probe->run, (size_t)(r->slot - plan->signature->slots.items),
                         r->layout.extent);
    return true;
}
