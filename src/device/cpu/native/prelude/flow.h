// What the generated function needs around its blocks.

enum { JUMPS_BETWEEN_CLOCKS = 1 << 12 };

#define START \
    Site *const sites = f->sites; \
    Word *const stack = f->stack; \
    uint8_t *const saved = f->saved; \
    Mask m = f->alive, g; \
    Word jumps = JUMPS_BETWEEN_CLOCKS

#define CHECK_THE_CLOCK \
    if (UNLIKELY(!--jumps) && (jumps = JUMPS_BETWEEN_CLOCKS, !check_the_clock(f))) \
    goto stop

#define KEEP(offset, value) (*(__typeof__(value) *)(saved + (offset)) = (value))
#define TAKE(offset, value) ((value) = *(__typeof__(value) *)(saved + (offset)))

APART __attribute__((cold)) bool check_the_clock(Frame *f) {
    return f->may_go_on(f);
}

APART __attribute__((cold)) void park(Frame *f, Mask mask, Word pc) {
    EACH_ACTIVE (mask)
        f->pcs[l] = pc;
}
