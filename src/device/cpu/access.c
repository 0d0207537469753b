// Loads, stores and atomics. No address is used before it is checked. Blocks on other threads may
// race, as on the card, so memory is touched by relaxed atomics, which cost nothing.
#include "device/cpu/observer.h"

#include "base/checked.h"
#include "base/processor.h"
#include "device/cpu/real.h"

#include <math.h>
#include <string.h>

#define LOAD(T, at) __atomic_load_n((const T __attribute__((may_alias)) *)(at), __ATOMIC_RELAXED)
#define STORE(T, at, value) \
    __atomic_store_n((T __attribute__((may_alias)) *)(at), (T)(value), __ATOMIC_RELAXED)

static Span shared_span(const Warp *warp, uint32_t address) {
    const Code *code = warp->grid->code;
    size_t index = (size_t)(address >> SHARED_WINDOW_BITS) - 1;
    if (index >= code->shared.count)
        return (Span){0};
    const SharedVariable *variable = &code->shared.items[index];
    return (Span){.kind = SPAN_SHARED,
                  .bytes = warp->worker->shared + (index ? variable->offset : code->shared_size),
                  .start = window_start(WINDOW_SHARED) + shared_window_middle(index),
                  .size = index ? variable->size : warp->grid->launch->shared,
                  .shared = variable};
}

// Kept out of line, so that the usual path pays nothing for it.
__attribute__((noinline)) static Span far_span(const Cpu *cpu, uint64_t address) {
    const Region *range = is_host_address(address) ? host_range_at(cpu, address) : NULL;
    return range ? span_of_region(range) : heap_span(cpu, address);
}

Span span_at(const Warp *warp, unsigned lane, uint64_t address) {
    const Region *region = region_at(warp->grid->cpu, address);
    size_t window = address >> WINDOW_BITS;
    Bytes parameters = warp->grid->launch->parameters;
    if (region && region->layout.kind != MEMORY_ARRAY)
        return span_of_region(region);
    switch (window) {
    case WINDOW_SHARED: return shared_span(warp, (uint32_t)address);
    case WINDOW_LOCAL:
        return (Span){SPAN_STACK, lane_stack(warp, lane), window_start(window) + STACK_START,
                      .size = warp->top[lane]};
    case WINDOW_PARAMETERS:
        return (Span){SPAN_PARAMETERS, (uint8_t *)parameters.data, window_middle(window),
                      .size = parameters.size};
    default: return far_span(warp->grid->cpu, address);
    }
}

uint64_t lane_address(const Warp *warp, const Op *op, unsigned lane) {
    return address_in_space(op, reg_get(warp, op->in[0], lane) + (uint64_t)op->offset);
}

uint64_t op_address(Warp *warp, const Op *op, unsigned lane, const Region **region) {
    if (op->run != run_texture && op->run != run_surface) {
        uint64_t address = lane_address(warp, op, lane);
        *region = span_at(warp, lane, address).region;
        return address;
    }
    const CpuView *view = view_of(warp, op, lane, region);
    *region = view ? *region : NULL;
    return !view                    ? 0
           : op->run == run_texture ? view->address
                                    : surface_address(warp, op, lane, view);
}

bool span_admits(const Span *span, const Op *op, size_t size) {
    bool is_constant = span->kind == SPAN_PARAMETERS || (span->region && span->region->is_constant);
    return span->size >= size && !(op->stores && is_constant) &&
           (op->space != SPACE_GLOBAL || span_is_global(span));
}

uint8_t *lane_locate(Warp *warp, const Op *op, unsigned lane, uint64_t address) {
    Span span = span_at(warp, lane, address);
    size_t size = (size_t)op->size * op->count, offset = address - span.start;
    if (span_admits(&span, op, size) && offset <= span.size - size && !(address & (size - 1)))
        return !warp->worker->shadows || check_access(warp, op, lane, &span, offset)
                   ? span.bytes + offset
                   : NULL;
    if (!TOLERATE(warp, op->stores ? CONCERN_WRITE : CONCERN_READ,
                  fault_access(warp, op, lane, address, size)))
        return NULL;
    return memset(warp->worker->nowhere, 0, sizeof warp->worker->nowhere);
}

static uint8_t *locate(Warp *warp, const Op *op, unsigned lane) {
    return lane_locate(warp, op, lane, lane_address(warp, op, lane));
}

// What every lane's stack has in use.
static uint64_t common_top(const Warp *warp, Mask mask) {
    const Code *code = warp->grid->code;
    size_t top = code->stack_size;
    bool has_one_frame = code->routines[code->kernel->id].frame_size == code->stack_size;
    EACH_ACTIVE (lane, has_one_frame ? 0 : mask)
        top = MIN(top, warp->top[lane]);
    return top;
}

// The usual case: the lanes are all inside one buffer. If not, each must be located by itself.
INLINE bool locate_lanes(const Warp *warp, const Op *op, Mask mask, uint8_t **at) {
    unsigned first = first_lane(mask);
    uint64_t address = lane_address(warp, op, first), size = (uint64_t)op->size * op->count;
    Span span = span_at(warp, first, address);
    size_t stride = span.kind == SPAN_STACK ? warp->grid->code->stack_size : 0;
    if (stride) {
        span.bytes = warp->stacks;
        span.size = common_top(warp, mask);
    }
    if (!span_admits(&span, op, size))
        return false;
    uint64_t shift = address - reg_get(warp, op->in[0], first) - span.start,
             last = span.size - size;
    Long offsets[LANES], all = 0, beyond = 0;
    const void *bases = reg_at(warp, op->in[0]);
    if (reg_is_wide(op->in[0]))
        EACH_LANE (lane)
            offsets[lane] = ((const Long *)bases)[lane] + shift;
    else
        EACH_LANE (lane)
            offsets[lane] = ((const Word *)bases)[lane] + shift;
    EACH_ACTIVE (lane, ~mask)
        offsets[lane] = 0;
    EACH_LANE (lane) {
        all |= offsets[lane];
        beyond |= last - offsets[lane];
    }
    if ((all | beyond) >> 63 || (all | span.start) & (size - 1))
        return false;
    EACH_LANE (lane)
        at[lane] = span.bytes + offsets[lane];
    if (stride)
        EACH_LANE (lane)
            at[lane] += lane * stride;
    EACH_ACTIVE (lane, ~mask)
        at[lane] = warp->worker->nowhere;
    return true;
}

FOR_AVX2 static bool locate_with_avx2(const Warp *warp, const Op *op, Mask mask, uint8_t **at) {
    return locate_lanes(warp, op, mask, at);
}

static bool locate_together(const Warp *warp, const Op *op, Mask mask, uint8_t **at) {
    return warp->grid->tools->is_avx2 ? locate_with_avx2(warp, op, mask, at)
                                      : locate_lanes(warp, op, mask, at);
}

bool lane_read(Warp *warp, const Op *op, unsigned lane, uint64_t address, void *to, size_t size) {
    Span span = span_at(warp, lane, address);
    if (!span.bytes || span.size < size || address - span.start > span.size - size)
        return fault_access(warp, op, lane, address, size);
    memcpy(to, span.bytes + (address - span.start), size);
    return true;
}

uint64_t element_load(const uint8_t *at, size_t size) {
    return size == 1   ? LOAD(uint8_t, at)
           : size == 2 ? LOAD(uint16_t, at)
           : size == 4 ? LOAD(uint32_t, at)
                       : LOAD(uint64_t, at);
}

void elements_load(const Warp *warp, const Op *op, unsigned lane, const uint8_t *at) {
    for (size_t i = 0; i < op->count; i++)
        reg_set(
            warp, op->data[i], lane,
            (uint64_t)integer_value(op->mode.types[0], element_load(at + i * op->size, op->size)));
}

void element_store(uint8_t *at, size_t size, uint64_t value) {
    switch (size) {
    case 1: STORE(uint8_t, at, value); break;
    case 2: STORE(uint16_t, at, value); break;
    case 4: STORE(uint32_t, at, value); break;
    default: STORE(uint64_t, at, value); break;
    }
}

void elements_store(const Warp *warp, const Op *op, unsigned lane, uint8_t *at) {
    for (size_t i = 0; i < op->count; i++)
        element_store(at + i * op->size, op->size, reg_get(warp, op->data[i], lane));
}

static void gather(void *to, uint8_t *const *at, size_t offset, size_t size) {
#define GATHER(T, Lane) \
    EACH_LANE (lane) \
        ((Lane *)to)[lane] = LOAD(T, at[lane] + offset); \
    break
    switch (size) {
    case 1: GATHER(uint8_t, Word);
    case 2: GATHER(uint16_t, Word);
    case 4: GATHER(uint32_t, Word);
    default: GATHER(uint64_t, Long);
    }
#undef GATHER
}

static void scatter(const void *from, uint8_t *const *at, size_t offset, size_t size) {
#define SCATTER(T, Lane) \
    EACH_LANE (lane) \
        STORE(T, at[lane] + offset, ((const Lane *)from)[lane]); \
    break
    switch (size) {
    case 1: SCATTER(uint8_t, Word);
    case 2: SCATTER(uint16_t, Word);
    case 4: SCATTER(uint32_t, Word);
    default: SCATTER(uint64_t, Long);
    }
#undef SCATTER
}

// Whether the elements go to or from their registers with no change of width.
static bool is_plain(const Op *op) {
    bool plain = true;
    for (size_t i = 0; i < op->count; i++)
        plain &= reg_is_wide(op->data[i]) == (op->size == 8);
    return plain;
}

// The narrow elements of a vector come in one load, and are then taken apart.
static void load_together(const Warp *warp, const Op *op, Mask mask, uint8_t *const *at) {
    bool is_one_word = op->count > 1 && op->size * op->count <= 4;
    Word words[LANES], low = (Word)low_bits(8U * op->size);
    Word sign = op->size < 4 && ptx_type_is_signed(op->mode.types[0]) ? low / 2 + 1 : 0;
    if (is_one_word)
        gather(words, at, 0, (size_t)op->size * op->count);
    for (unsigned i = 0; i < op->count; i++) {
        Word *target = reg_target(warp, op->data[i], mask);
        unsigned shift = 8 * i * op->size;
        if (is_one_word)
            EACH_LANE (lane)
                target[lane] = words[lane] >> shift & low;
        else
            gather(target, at, (size_t)i * op->size, op->size);
        if (sign)
            EACH_LANE (lane)
                target[lane] = (target[lane] ^ sign) - sign;
        reg_commit(warp, op->data[i], mask);
    }
}

bool elements_pack(const Warp *warp, const Op *op, Word *restrict words) {
    if (op->size * op->count > 4 || !is_plain(op))
        return false;
    Word low = (Word)low_bits(8U * op->size);
    memset(words, 0, LANES * sizeof *words);
    for (unsigned i = 0; i < op->count; i++) {
        const Word *source = reg_at(warp, op->data[i]);
        unsigned shift = 8 * i * op->size;
        EACH_LANE (lane)
            words[lane] |= (source[lane] & low) << shift;
    }
    return true;
}

static void store_together(const Warp *warp, const Op *op, uint8_t *const *at) {
    Word words[LANES];
    if (op->count > 1 && elements_pack(warp, op, words))
        scatter(words, at, 0, (size_t)op->size * op->count);
    else
        for (unsigned i = 0; i < op->count; i++)
            scatter(reg_at(warp, op->data[i]), at, (size_t)i * op->size, op->size);
}

bool run_load(Warp *warp, const Op *op, Mask mask) {
    uint8_t *at[LANES];
    if (op->is_ordered)
        warp_poll(warp, op, lane_address(warp, op, first_lane(mask)));
    if (is_plain(op) && locate_together(warp, op, mask, at)) {
        if (warp->worker->shadows && !check_together(warp, op, mask, at))
            return false;
        load_together(warp, op, mask, at);
    } else {
        EACH_ACTIVE (lane, mask) {
            if (!(at[0] = locate(warp, op, lane)))
                return false;
            elements_load(warp, op, lane, at[0]);
        }
    }
    return !op->is_ordered || run_fence(warp, op, mask);
}

bool run_store(Warp *warp, const Op *op, Mask mask) {
    uint8_t *at[LANES];
    // Arguments and spills are no news to other threads.
    warp->worker->has_acted |= op->space != SPACE_LOCAL;
    if (op->is_ordered)
        run_fence(warp, op, mask);
    if (is_plain(op) && locate_together(warp, op, mask, at)) {
        if (warp->worker->shadows && !check_together(warp, op, mask, at))
            return false;
        store_together(warp, op, at);
        return true;
    }
    EACH_ACTIVE (lane, mask) {
        if (!(at[0] = locate(warp, op, lane)))
            return false;
        elements_store(warp, op, lane, at[0]);
    }
    return true;
}

bool run_load_parameter(Warp *warp, const Op *op, Mask mask) {
    for (size_t i = 0; i < op->count; i++) {
        uint64_t value = 0;
        memcpy(&value, warp->grid->launch->parameters.data + op->offset + i * op->size, op->size);
        if (op->size < (reg_is_wide(op->data[i]) ? sizeof(Long) : sizeof(Word)))
            value = (uint64_t)integer_value(op->mode.types[0], value);
        reg_fill(warp, op->data[i], mask, value);
    }
    return true;
}

static uint64_t updated(const Op *op, const uint64_t *in, bool is_global) {
    uint64_t low = low_bits(8U * op->size), old = in[0], b = in[1] & low;
    Mode mode = op->mode;
    switch (op->target) {
    case ATOMIC_EXCHANGE: return b;
    case ATOMIC_SWAP: return old == b ? in[2] : old;
    case ATOMIC_INCREMENT: return old >= b ? 0 : old + 1;
    case ATOMIC_DECREMENT: return !old || old > b ? b : old - 1;
    default: break;
    }
    // Global memory has adders of its own, which flush floats and pass a double's NaN untouched.
    if (is_global && mode.types[0] == PTX_F64 && (isnan(double_from(old)) || isnan(double_from(b))))
        return isnan(double_from(b)) ? b : old;
    mode.flags |= is_global && mode.types[0] == PTX_F32 ? FLAG(ftz) : 0;
    return scalar_apply(op->compute, &mode, in);
}

static bool exchange(uint8_t *at, size_t size, uint64_t old, uint64_t value) {
#define EXCHANGE(T) \
    __sync_bool_compare_and_swap((T __attribute__((may_alias)) *)at, (T)old, (T)value)
    return size == 2 ? EXCHANGE(uint16_t) : size == 4 ? EXCHANGE(uint32_t) : EXCHANGE(uint64_t);
#undef EXCHANGE
}

uint64_t atomic_apply(const Op *op, uint8_t *at, uint64_t *in, bool is_global) {
    uint64_t value;
    do {
        in[0] = element_load(at, op->size);
        value = updated(op, in, is_global);
    } while (!exchange(at, op->size, in[0], value));
    return value;
}

bool run_atomic(Warp *warp, const Op *op, Mask mask) {
    uint64_t first = lane_address(warp, op, first_lane(mask)), changed = 0;
    warp_poll(warp, op, first);
    warp->worker->phase += first == warp->grid->workspace + WORKSPACE_BARRIER;
    check_ordering(warp, op);
    EACH_ACTIVE (lane, mask) {
        uint8_t *at = locate(warp, op, lane);
        if (!at)
            return false;
        bool is_global = is_global_address(lane_address(warp, op, lane));
        uint64_t in[MAX_INPUTS] = {0, reg_get(warp, op->in[1], lane),
                                   reg_get(warp, op->in[2], lane)};
        uint64_t value = atomic_apply(op, at, in, is_global);
        changed |= value ^ in[0];
        reg_set(warp, op->out[0], lane, in[0]);
    }
    warp->worker->has_acted |= (changed & low_bits(8U * op->size)) != 0;
    return true;
}

bool run_test_space(Warp *warp, const Op *op, Mask mask) {
    static const PtxSpace spaces[] = {SPACE_GLOBAL, SPACE_GLOBAL, SPACE_GLOBAL,
                                      SPACE_SHARED, SPACE_LOCAL,  SPACE_PARAM};
    EACH_ACTIVE (lane, mask) {
        Span span = span_at(warp, lane, reg_get(warp, op->in[0], lane));
        PtxSpace space = span.region && span.region->is_constant ? SPACE_CONST : spaces[span.kind];
        reg_set(warp, op->out[0], lane, space == op->space ? UINT64_MAX : 0);
    }
    return true;
}

// An update of one counter orders the threads as a fence would, and ThreadSanitizer understands it.
bool run_fence(Warp *warp, const Op *op, Mask mask) {
    (void)mask;
    check_ordering(warp, op);
    atomic_fetch_add(&warp->worker->grid->fences, 1);
    return true;
}
