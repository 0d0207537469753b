// What the generated function needs around its blocks.

enum { JUMPS_BETWEEN_CLOCKS = 1 << 12 };

#define ALL_WARPS ((Mask)((1ULL << WARPS) - 1))
#define LANES_OF(warp) (THREADS % 32 && (warp) == WARPS - 1 ? (1U << THREADS % 32) - 1 : ~0U)

// What is the same in every warp is worked out for the first.
#define START_CALL \
    Site *const sites = f->sites; \
    WarpFrame *const warps = f->warps; \
    uint8_t *const shared = f->shared; \
    const bool is_whole = f->is_whole; \
    const Word warp = 0; \
    Word jumps = f->jumps, resume = f->resume; \
    Mask turns = f->turns; \
    const Word first_turn = __builtin_ctz(turns), end_of_turns = 32 - __builtin_clz(turns); \
    WarpEnd end = WARP_DONE

#if JOINS
// All the call's blocks are one, and its warps take turns in the first one's frame.
#define END_BLOCK \
    f->block_index[0] += f->more_blocks, *f->block += f->more_blocks; \
    return f->turns = 0, WARP_DONE

#define EACH_WARP(resume) \
    for (Word column = f->block_index[0] * WIDTH, right = column + (f->more_blocks + 1) * WIDTH; \
         column < right; column += 32) \
        for (Word line = 0; line < THREADS / WIDTH; line++)

#define START_WARP(resume) \
    WarpFrame *const w = warps; \
    Mask alive = LIKELY(right - column >= 32) ? ~0U : (1U << (right - column)) - 1, m = alive, g
#else
#define END_BLOCK \
    if (!f->more_blocks) \
        return f->turns = 0, WARP_DONE; \
    f->more_blocks--, f->block_index[0]++, ++*f->block; \
    if (f->shared_size) \
        __builtin_memset(shared, 0, f->shared_size); \
    turns = ALL_WARPS, resume = 0; \
    goto start

// At the kernel's start, the warps that have turns follow each other.
#define EACH_WARP(resume) \
    for (Word warp = (resume) ? 0 : first_turn; warp < ((resume) ? WARPS : end_of_turns); warp++)

#define START_WARP(resume) \
    if ((resume) && UNLIKELY(!(turns >> warp & 1))) \
        continue; \
    if (warp >= WARPS) \
        __builtin_unreachable(); \
    WarpFrame *const w = warps + warp; \
    Saved *const saved = (Saved *)w->saved; \
    Mask alive = THINS && (resume) ? w->alive : LANES_OF(warp), m = alive, g
#endif

#define SHOW_WARP f->warp = w, w->alive = alive

#define ARRIVE(waiting) \
    if (THINS) \
        w->alive = alive; \
    waiting |= 1U << warp; \
    goto next

#define LEAVE(how) \
    SHOW_WARP, end = how; \
    goto leave

APART __attribute__((cold)) void note_places(Frame *f, Mask waiting, Word resume) {
    f->turns |= waiting;
    EACH_ACTIVE (waiting) {
        f->warps[l].resume = resume;
        if (!THINS || !resume)
            f->warps[l].alive = LANES_OF(l);
    }
}

// If a warp has cut the round short, those after it have not had their turns.
APART __attribute__((cold)) void note_leaving(Frame *f, WarpEnd end, Mask turns, Word resume) {
    Mask own = 1U << (f->warp - f->warps);
    f->turns = end == WARP_DONE ? 0 : own;
    note_places(f, end == WARP_DONE ? 0 : turns & ~(own | (own - 1)), resume);
}

#define CHECK_THE_CLOCK \
    if (UNLIKELY(++jumps == JUMPS_BETWEEN_CLOCKS) && (jumps = 0, !check_the_clock(f))) \
    goto stop

APART __attribute__((cold)) bool check_the_clock(Frame *f) {
    return f->may_go_on(f);
}

APART __attribute__((cold)) void park(Frame *f, Mask mask, Word pc) {
    EACH_ACTIVE (mask)
        f->warp->pcs[l] = pc;
}
