// A tally is a worker's own copy of words that a kernel only counts in, as with a histogram's bins.
// The order of integer atomics cannot show, so they are gathered there with no locks, and reach
// memory when the worker ends, or before anything else of the worker's can look at it.
#include "device/cpu/native/loaded.h"

#include "base/checked.h"

// Bins for 16 bits.
enum { LARGEST_TALLY = sizeof(Word) << 16 };

static uint64_t neutral_of(const Op *op) {
    uint64_t all = low_bits(8U * op->size),
             sign = ptx_type_is_signed(op->mode.types[0]) ? all / 2 + 1 : 0;
    return op->mode.opcode == OP_min   ? all - sign
           : op->mode.opcode == OP_max ? sign
           : op->mode.opcode == OP_and ? all
                                       : 0;
}

static size_t own_size(const Tally *tally) {
    return tally->size == tally->op->size ? TALLY_SPREAD : tally->size;
}

static bool is_reached(const Runtime *runtime, const uint8_t *bytes, size_t size) {
    const Frame *frame = &runtime->frame;
    bool found = false;
    for (uint32_t i = 0; i < runtime->compilation->needs.sites; i++)
        found |= bytes_overlap(bytes, size, frame->sites[i].bytes, frame->sites[i].size);
    EACH_ACTIVE (i, runtime->open_tallies)
        found |= bytes_overlap(bytes, size, runtime->tallies[i].bytes, runtime->tallies[i].size);
    return found;
}

void tally_open(Runtime *runtime, uint32_t index, const Op *op, Site site) {
    Tally tally = {site.bytes, MIN(site.size, LARGEST_TALLY) / op->size * op->size, op};
    uint8_t *own = !tally.size || is_reached(runtime, tally.bytes, tally.size)
                       ? NULL
                       : worker_bytes(runtime->worker, own_size(&tally));
    runtime->frame.tallies[index].is_sought = true;
    if (!own)
        return;
    uint64_t neutral = neutral_of(op);
    for (size_t at = 0; neutral && at < own_size(&tally); at += op->size)
        element_store(own + at, op->size, neutral);
    runtime->frame.tallies[index] = (Site){.start = site.start,
                                           .size = tally.size,
                                           .room = tally.size - op->size + 1,
                                           .bytes = own,
                                           .is_sought = true};
    runtime->tallies[index] = tally;
    runtime->open_tallies |= 1U << index;
}

static void tally_close(Runtime *runtime, unsigned index) {
    Site *site = &runtime->frame.tallies[index];
    const Tally *tally = &runtime->tallies[index];
    const Op *op = tally->op;
    uint64_t neutral = neutral_of(op);
    for (size_t at = 0; at < own_size(tally); at += op->size) {
        uint64_t count = element_load(site->bytes + at, op->size);
        if (count != neutral)
            atomic_apply(op, tally->bytes + at % tally->size, (uint64_t[MAX_INPUTS]){0, count},
                         true);
    }
    *site = (Site){.is_sought = true};
    runtime->open_tallies &= ~(1U << index);
}

void tallies_close_over(Runtime *runtime, const uint8_t *bytes, size_t size) {
    EACH_ACTIVE (i, runtime->open_tallies)
        if (bytes_overlap(bytes, size, runtime->tallies[i].bytes, runtime->tallies[i].size))
            tally_close(runtime, i);
}

void tallies_close(Runtime *runtime) {
    EACH_ACTIVE (i, runtime->open_tallies)
        tally_close(runtime, i);
}
