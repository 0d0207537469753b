// What compiled code asks of the interpreter. Every fault is found and told here, by the
// interpreter's own code, before the operation has had any effect.
#include "device/cpu/native/loaded.h"

#include "base/checked.h"
#include "device/cpu/texture.h"

#include <string.h>

enum { LARGEST_ACCESS = 16 };

static Warp *warp_of(Frame *frame) {
    Runtime *runtime = (Runtime *)frame;
    return &runtime->worker->warps[frame->warp - runtime->warps];
}

static const Op *op_of(Frame *frame, uint32_t index) {
    return &warp_of(frame)->grid->code->ops.items[index];
}

static const Routine *kernel_of(const Warp *warp) {
    const Code *code = warp->grid->code;
    return &code->routines[code->kernel->id];
}

static void exchange_words(const Warp *warp, uint32_t *words, unsigned lane, size_t first,
                           size_t end, bool goes_back) {
    Word *own = (Word *)lane_stack(warp, lane);
    for (size_t i = first; i < end; i++)
        if (goes_back)
            words[i * LANES + lane] = own[i];
        else
            own[i] = words[i * LANES + lane];
}

void stack_exchange(const Warp *warp, uint32_t *words, Mask mask, bool goes_back) {
    size_t count = kernel_of(warp)->frame_size / sizeof(Word);
    EACH_ACTIVE (lane, count ? mask : 0)
        exchange_words(warp, words, lane, 0, count, goes_back);
}

static Mask lanes_using_stack(const Warp *warp, const Op *op, Mask mask) {
    if (op->source->opcode == OP_call)
        return op->loop ? 0 : mask;
    Mask found = 0;
    bool has_address = (op->loads || op->stores) && op->run != run_texture &&
                       op->run != run_surface && op->space != SPACE_GLOBAL;
    EACH_ACTIVE (lane, has_address && warp->grid->code->stack_size ? mask : 0)
        found |= (Mask)(lane_address(warp, op, lane) >> WINDOW_BITS == WINDOW_LOCAL) << lane;
    return found;
}

// Functions lie before the kernel, so its lanes have all returned once one of its own is next.
static bool finish_call(Warp *warp) {
    const Op *ops = warp->grid->code->ops.items;
    uint32_t kernel = kernel_of(warp)->start, polls = warp->polls;
    // Or the function's loops would nap.
    warp->polls = 0;
    while ((warp->pc < warp->rejoin || warp_choose_lanes(warp)) && warp->pc < kernel) {
        const Op *op = &ops[warp->pc++];
        Mask mask = op_lanes(warp, op);
        if (mask && !op_run(warp, op, mask))
            return false;
    }
    warp->polls = polls;
    return true;
}

// What a texture gives is undefined while its launch writes there.
static bool may_reach_global_memory(const Op *op) {
    if (op_computes(op) || op->run == run_special || op->run == run_collective ||
        op->run == run_texture || op->run == run_surface || op->run == run_load_parameter)
        return false;
    return (op->run != run_load && op->run != run_store && op->run != run_atomic) ||
           (op->space != SPACE_SHARED && op->space != SPACE_LOCAL);
}

static bool interpret(Frame *frame, uint32_t index, Mask mask) {
    Warp *warp = warp_of(frame);
    const Op *op = op_of(frame, index);
    Mask on_stack = lanes_using_stack(warp, op, mask);
    if (may_reach_global_memory(op))
        tallies_close((Runtime *)frame);
    warp->alive = op->run == run_collective ? frame->warp->alive : mask;
    warp->active = mask;
    warp->pc = index + 1;
    stack_exchange(warp, frame->warp->stack, on_stack, false);
    bool goes_on = op_run(warp, op, mask) && (op->run != run_call || finish_call(warp));
    stack_exchange(warp, frame->warp->stack, on_stack, true);
    return goes_on;
}

static uint64_t address_of(const Frame *frame, const Op *op, Access access, uint64_t base,
                           unsigned lane) {
    uint64_t index = frame->index[lane];
    if (access.kind != INDEX_UNSIGNED)
        index = access.kind == INDEX_WIDE ? index | (uint64_t)frame->high[lane] << 32
                                          : (uint64_t)(int32_t)index;
    return address_in_space(op, base + index * access.scale);
}

static Site site_over(uint8_t *bytes, uint64_t start, size_t size, size_t each, size_t row) {
    if ((uintptr_t)bytes % sizeof(Word) || size < each)
        return (Site){0};
    return (Site){.start = start,
                  .size = size,
                  .room = size - each + 1,
                  .row_room = size < row ? 0 : size - row + 1,
                  .bytes = bytes};
}

// The heap changes during a launch, and the grid's barrier is watched, so neither gets a site.
static Site site_at(const Warp *warp, const Op *op, uint64_t address, size_t reach) {
    Span span = span_at(warp, 0, address);
    size_t each = (size_t)op->size * op->count, skipped = (0 - span.start) % LARGEST_ACCESS;
    if (span.kind == SPAN_HEAP || span.kind == SPAN_STACK || span.start == warp->grid->workspace ||
        !span_admits(&span, op, each + skipped))
        return (Site){0};
    uint64_t start = op->space == SPACE_SHARED ? (uint32_t)span.start : span.start;
    return site_over(span.bytes + skipped, start + skipped, span.size - skipped, each, reach);
}

static void renew_site(Frame *frame, Access access, uint64_t base, Mask mask) {
    const Op *op = op_of(frame, access.op);
    Site site = site_at(warp_of(frame), op, address_of(frame, op, access, base, first_lane(mask)),
                        access.reach);
    tallies_close_over((Runtime *)frame, site.bytes, site.size);
    if (site.room)
        frame->sites[access.site] = site;
}

static Site find_home(Frame *frame, uint32_t index, uint64_t address) {
    const Op *op = op_of(frame, index);
    return site_at(warp_of(frame), op, address_in_space(op, address), 0);
}

// The host can watch its own memory.
static void open_tally(Frame *frame, uint32_t tally, uint32_t index, uint64_t address,
                       bool is_one_word) {
    const Op *op = op_of(frame, index);
    Site site = find_home(frame, index, address);
    uint64_t offset = address - site.start;
    if (offset >= site.room || offset % op->size || is_host_address(address))
        site = (Site){0};
    else
        site = (Site){.start = address,
                      .size = is_one_word ? op->size : site.size - offset,
                      .bytes = site.bytes + offset};
    tally_open((Runtime *)frame, tally, op, site);
}

// A message may quote the register.
static uint8_t *locate(Warp *warp, const Op *op, unsigned lane, uint64_t address) {
    uint64_t kept = reg_get(warp, op->in[0], lane);
    reg_set(warp, op->in[0], lane, address - (uint64_t)op->offset);
    uint8_t *at = lane_locate(warp, op, lane, address);
    reg_set(warp, op->in[0], lane, kept);
    return at;
}

static void move_lane(Frame *frame, unsigned lane, uint8_t *at, size_t size, bool stores) {
    size_t piece = MIN(size, sizeof(Word));
    for (size_t i = 0; i * piece < size; i++)
        if (stores)
            element_store(at + i * piece, piece, frame->words[i][lane]);
        else
            frame->words[i][lane] = (uint32_t)element_load(at + i * piece, piece);
}

static bool transfer(Frame *frame, Access access, uint64_t base, Mask mask) {
    Warp *warp = warp_of(frame);
    const Op *op = op_of(frame, access.op);
    size_t size = (size_t)op->size * op->count;
    EACH_ACTIVE (lane, mask) {
        uint64_t address = address_of(frame, op, access, base, lane);
        uint8_t *at = locate(warp, op, lane, address);
        if (!at)
            return false;
        tallies_close_over((Runtime *)frame, at, size);
        size_t first = 0, end = 0;
        if (address >> WINDOW_BITS == WINDOW_LOCAL) {
            first = (size_t)(at - lane_stack(warp, lane)) / sizeof(Word);
            end = first + size_div_up(size, sizeof(Word));
        }
        exchange_words(warp, frame->warp->stack, lane, first, end, false);
        move_lane(frame, lane, at, size, op->stores);
        exchange_words(warp, frame->warp->stack, lane, first, end, true);
    }
    renew_site(frame, access, base, mask);
    return true;
}

static bool describe_texture(const CpuView *view, const Op *op, Picture *picture) {
    static const Edge edges[] = {[ADDRESS_CLAMP] = EDGE_CLAMP,
                                 [ADDRESS_WRAP] = EDGE_WRAP,
                                 [ADDRESS_MIRROR] = EDGE_MIRROR,
                                 [ADDRESS_BORDER] = EDGE_BORDER};
    Texture t = texture_of(view, &view->layout, NULL, op->geometry);
    picture->filters = t.filters;
    picture->is_normalized = t.is_normalized;
    picture->promotes = t.promotes;
    picture->is_direct = !t.filters && !t.is_normalized && t.strides[0] <= sizeof(Word);
    picture->texel_size = (uint32_t)t.strides[0];
    picture->sample_size = (uint32_t)t.sample_size;
    picture->channels = (uint32_t)t.channels;
    picture->step_bits = (uint32_t)__builtin_ctz((unsigned)t.steps);
    for (size_t axis = 0; axis < 2; axis++) {
        picture->sides[axis] = (int32_t)t.sides[axis];
        picture->edges[axis] = edges[t.address[axis]];
    }
    for (size_t i = 0; i < MIN(t.channels, COUNT_OF(picture->masks)); i++)
        picture->masks[i] = (uint32_t)low_bits(8 * (unsigned)t.sample_size);
    bool is_2d = view->layout.geometry == GEOMETRY_2D && !t.is_linear &&
                 MAX(t.sides[0], t.sides[1]) <= 1 << 16 &&
                 t.strides[1] % MIN(t.strides[0], sizeof(Word)) == 0;
    return (op->geometry == GEOMETRY_2D ? is_2d : t.is_linear && t.sides[0]) &&
           texture_is_plain(&t) && t.channels != 3 &&
           (t.sample_size == sizeof(Word) || t.type == SAMPLE_U8 || t.type == SAMPLE_U16);
}

static bool describe(Frame *frame, uint32_t index, Picture *picture, Mask mask) {
    Warp *warp = warp_of(frame);
    const Op *op = op_of(frame, index);
    const Region *region;
    const CpuView *view = view_of(warp, op, first_lane(mask), &region);
    if (!view)
        return false;
    const MemoryLayout *layout = &view->layout;
    size_t offset = view->address - region->start, size = region->size - offset,
           each = view->is_surface ? (size_t)op->size * op->count : format_size(layout->format);
    unsigned lanes = ((Runtime *)frame)->compilation->needs.lanes;
    *picture = (Picture){.handle = reg_get(warp, op->in[0], first_lane(mask)),
                         .is_known = true,
                         .memory = site_over(region->bytes + offset, 0, size, each, each * lanes),
                         .sides = {(int32_t)(layout->extent.width * format_size(layout->format)),
                                   (int32_t)layout->extent.height},
                         .pitch = (uint32_t)layout->pitch};
    picture->is_simple = picture->memory.room && size <= INT32_MAX &&
                         (view->is_surface ? layout->pitch % MIN(each, sizeof(Word)) == 0
                                           : describe_texture(view, op, picture));
    if (picture->is_simple && picture->is_direct && picture->texel_size == sizeof(Word))
        picture->row_width = (uint32_t)picture->sides[0];
    return true;
}

static bool may_go_on(Frame *frame) {
    Worker *worker = warp_of(frame)->worker;
    worker->patience = 0;
    return worker_may_go_on(worker);
}

static bool can_meet(Frame *frame, uint32_t index, Mask mask) {
    const Warp *warp = warp_of(frame);
    Reg members = op_of(frame, index)->in[3];
    for (Mask left = mask; left;) {
        Mask wanted = (Mask)reg_get(warp, members, first_lane(left)) & frame->warp->alive,
             there = 0;
        EACH_ACTIVE (lane, left)
            there |= (Mask)(((Mask)reg_get(warp, members, lane) & frame->warp->alive) == wanted)
                     << lane;
        if (there != wanted)
            return false;
        left &= ~there;
    }
    return true;
}

static uint32_t apply(Frame *frame, uint32_t index, uint32_t input) {
    const Op *op = op_of(frame, index);
    return op->loop ? lanes_ex2(input)
                    : (uint32_t)scalar_apply(op->compute, &op->mode, (uint64_t[MAX_INPUTS]){input});
}

void services_offer(Frame *frame) {
    frame->interpret = interpret;
    frame->transfer = transfer;
    frame->renew_site = renew_site;
    frame->find_home = find_home;
    frame->open_tally = open_tally;
    frame->describe = describe;
    frame->may_go_on = may_go_on;
    frame->can_meet = can_meet;
    frame->apply = apply;
}
