// A tally is a worker's own copy of words that a kernel only counts in, as with a histogram's bins.
// The order of integer atomics cannot show, so they are gathered there with no locks, and reach
// memory when the worker ends, or before anything else of the worker's can look at it.
#include "device/cpu/native/loaded.h"

#include "base/checked.h"

// Bins for 16 bits.
enum { LARGEST_TALLY = sizeof(Word) << 16 };

static bool overlaps(const uint8_t *bytes, size_t size, const uint8_t *other, size_t other_size) {
    return (uintptr_t)bytes < (uintptr_t)other + other_size &&
           (uintptr_t)other < (uintptr_t)bytes + size;
}

static Word neutral_of(const Op *op) {
    Word sign = op->mode.types[0] == PTX_S32 ? 1U << 31 : 0;
    return op->mode.opcode == OP_min   ? ~sign
           : op->mode.opcode == OP_max ? sign
           : op->mode.opcode == OP_and ? UINT32_MAX
                                       : 0;
}

static size_t word_count(size_t size) {
    return size == sizeof(Word) ? TALLY_SPREAD : size / sizeof(Word);
}

static bool is_reached(const Runtime *runtime, const uint8_t *bytes, size_t size) {
    const Frame *frame = &runtime->frame;
    bool found = false;
    for (uint32_t i = 0; i < runtime->compilation->needs.sites; i++)
        found |= overlaps(bytes, size, frame->sites[i].bytes, frame->sites[i].size);
    EACH_ACTIVE (i, runtime->open_tallies)
        found |= overlaps(bytes, size, runtime->tallies[i].bytes, runtime->tallies[i].size);
    return found;
}

void tally_open(Runtime *runtime, uint32_t index, const Op *op, Site site) {
    size_t size = MIN(site.size, LARGEST_TALLY) / sizeof(Word) * sizeof(Word),
           count = word_count(size);
    Word *words = !size || is_reached(runtime, site.bytes, size)
                      ? NULL
                      : (Word *)worker_bytes(runtime->worker, count * sizeof(Word));
    runtime->frame.tallies[index].last = true;
    if (!words)
        return;
    for (size_t i = 0; neutral_of(op) && i < count; i++)
        words[i] = neutral_of(op);
    runtime->frame.tallies[index] = (Site){.start = site.start,
                                           .size = size,
                                           .room = size - sizeof(Word) + 1,
                                           .bytes = (uint8_t *)words,
                                           .last = true};
    runtime->tallies[index] = (Tally){site.bytes, size, op};
    runtime->open_tallies |= 1U << index;
}

static void update(const Op *op, Word *at, Word operand) {
    Word old = __atomic_load_n(at, __ATOMIC_SEQ_CST), new;
    do
        new = (Word)scalar_apply(op->compute, &op->mode, (uint64_t[MAX_INPUTS]){old, operand});
    while (!__atomic_compare_exchange_n(at, &old, new, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));
}

static void tally_close(Runtime *runtime, unsigned index) {
    Site *site = &runtime->frame.tallies[index];
    const Tally *tally = &runtime->tallies[index];
    const Word *words = (const Word *)site->bytes, neutral = neutral_of(tally->op);
    for (size_t i = 0; i < word_count(tally->size); i++)
        if (words[i] != neutral)
            update(tally->op, (Word *)tally->bytes + (tally->size == sizeof(Word) ? 0 : i),
                   words[i]);
    *site = (Site){.last = true};
    runtime->open_tallies &= ~(1U << index);
}

void tallies_close_over(Runtime *runtime, const uint8_t *bytes, size_t size) {
    EACH_ACTIVE (i, runtime->open_tallies)
        if (overlaps(bytes, size, runtime->tallies[i].bytes, runtime->tallies[i].size))
            tally_close(runtime, i);
}

void tallies_close(Runtime *runtime) {
    EACH_ACTIVE (i, runtime->open_tallies)
        tally_close(runtime, i);
}
