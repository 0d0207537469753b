// What the generated function needs around its blocks.

enum { JUMPS_BETWEEN_CLOCKS = 1 << 12 };

#define EACH_WARP \
    Site *const sites = f->sites; \
    Word jumps = JUMPS_BETWEEN_CLOCKS; \
    for (WarpFrame *w = f->warp, *const end = f->end; w != end; f->warp = ++w)

#define ALONG(p) (IOTA + (p)*N % ROW)

#define CHECK_THE_CLOCK \
    if (UNLIKELY(!--jumps) && (jumps = JUMPS_BETWEEN_CLOCKS, !check_the_clock(f))) \
    goto stop

APART __attribute__((cold)) bool check_the_clock(Frame *f) {
    return f->may_go_on(f);
}

APART __attribute__((cold)) void park(Frame *f, Mask mask, Word pc) {
    EACH_ACTIVE (mask)
        f->warp->pcs[l] = pc;
}
