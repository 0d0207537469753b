// Seeded random kernels in PTX: arithmetic on edge values, branches and loops that diverge or do
// not, every space of memory, barriers, atomics, warp operations, calls and textures.
//
// Blocks share nothing that they write, so even a kernel that races has one right result.
#pragma once

#include "unit.h"

#include "base/checked.h"

// A block has AREA bytes of `out` to play in, and after all those each thread has RECORD bytes.
enum { REGISTERS = 8, AREA = 8192, BLOCKS = 3, RECORD = 256, INPUT_SIZE = 1 << 16 };

// In these, a capital is a random register of a kind: R for 32 bits, H for 16, D for 64, P for a
// predicate and U for one that all threads share. `#` is a small number, or a 32-bit register.
// clang-format off
#define FOR_2(op, a, b, rest) op a rest, op b rest
#define INTEGERS(op, rest) FOR_2(op, ".s32", ".u32", rest)
#define SINGLES(op, rest) FOR_2(op, ".f32", ".ftz.f32", rest)
#define ORDERS(type, rest) "setp.lt" type rest, "setp.le" type rest, "setp.gt" type rest, "setp.ge" type rest, "setp.eq" type rest, "setp.ne" type rest
#define REAL_ORDERS(type, rest) ORDERS(type, rest), "setp.ltu" type rest, "setp.leu" type rest, "setp.gtu" type rest, "setp.geu" type rest, "setp.equ" type rest, "setp.neu" type rest, "setp.nan" type rest, "setp.num" type rest
#define SIGNLESS(n, T) "add.s" n " " T "," T "," T, "sub.s" n " " T "," T "," T, "mul.lo.s" n " " T "," T "," T, "mad.lo.s" n " " T "," T "," T "," T, "neg.s" n " " T "," T, "and.b" n " " T "," T "," T, "or.b" n " " T "," T "," T, "xor.b" n " " T "," T "," T, "not.b" n " " T "," T, "selp.b" n " " T "," T "," T ",P", "mov.b" n " " T "," T, "shl.b" n " " T "," T ",#", "shr.u" n " " T "," T ",#", "shr.s" n " " T "," T ",#", "min.s" n " " T "," T "," T, "max.s" n " " T "," T "," T, "min.u" n " " T "," T "," T, "max.u" n " " T "," T "," T, "abs.s" n " " T "," T, "mul.hi.s" n " " T "," T "," T, "mul.hi.u" n " " T "," T "," T, ORDERS(".s" n, " P," T "," T), ORDERS(".u" n, " P," T "," T)
static const char *const computations[] = {
    SIGNLESS("16", "H"), SIGNLESS("32", "R"), SIGNLESS("64", "D"),
    INTEGERS("div", " R,R,R"), INTEGERS("rem", " R,R,R"), INTEGERS("div", " R,R,#"), INTEGERS("mul24.lo", " R,R,R"),
    FOR_2("div", ".s16", ".u16", " H,H,H"), FOR_2("rem", ".s16", ".u16", " H,H,H"), FOR_2("cvt.rn.f32", ".s64", ".u64", " R,D"),
    FOR_2("cvt.rn.f64", ".s64", ".u64", " D,D"),
    INTEGERS("sad", " R,R,R,R"), INTEGERS("bfe", " R,R,#,#"), INTEGERS("mul.wide", " D,R,R"), INTEGERS("mul.wide", " D,R,#"),
    INTEGERS("mad.wide", " D,R,#,D"), FOR_2("mul.wide", ".s16", ".u16", " R,H,H"), "and.b32 R,R,255", "and.b16 H,H,255",
    "bfi.b32 R,R,R,#,#", "lop3.b32 R,R,R,R,0x6a", "shf.l.wrap.b32 R,R,R,#", "shf.r.wrap.b32 R,R,R,#", "prmt.b32 R,R,R,R",
    "popc.b32 R,R", "clz.b32 R,R", "brev.b32 R,R", "bfind.shiftamt.u32 R,R", "dp4a.u32.u32 R,R,R,R",
    "mov.b32 R,{H,H}", "mov.b64 D,{R,R}", "mov.b64 {R,R},D", "mov.b32 {H,H},R", "add.cc.u32 R,R,R; addc.u32 R,R,R",
    "and.pred P,P,P", "or.pred P,P,P", "xor.pred P,P,P", "not.pred P,P", "setp.lt.and.s32 P,R,R,P",
    "cvt.u32.u8 R,R", "cvt.s32.s8 R,R", "cvt.u32.u16 R,H", "cvt.s32.s16 R,H", "cvt.u16.u32 H,R", "cvt.u64.u16 D,H",
    "cvt.u64.u32 D,R", "cvt.s64.s32 D,R", "cvt.s64.s32 D,D", "cvt.u32.u64 R,D", "cvt.u16.u64 H,D", "cvt.u64.u8 D,H",
    "cvt.s64.s16 D,H", "cvt.sat.u8.s32 R,R", "cvt.rn.f32.u8 R,H", FOR_2("cvt.rn.f32", ".u16", ".s16", " R,H"),
    INTEGERS("cvt.rn.f32", " R,R"), FOR_2("cvt.rn.f64", ".u16", ".s16", " D,H"), INTEGERS("cvt.rn.f64", " D,R"),
    "cvt.f64.f32 D,R", "cvt.ftz.f64.f32 D,R", "cvt.rn.f32.f64 R,D", "cvt.rn.f16.f32 H,R", "cvt.f32.f16 R,H",
    "cvt.rn.f16x2.f32 R,R,R", "add.f16 H,H,H", "sub.rn.f16 H,H,H", "mul.f16 H,H,H", "fma.rn.f16 H,H,H,H", "add.rn.f16x2 R,R,R", "sub.f16x2 R,R,R", "mul.f16x2 R,R,R", "fma.rn.f16x2 R,R,R,R",
    FOR_2("cvt.rzi", ".s32", ".u32", ".f32 R,R"), FOR_2("cvt.rni", ".s32", ".u32", ".f32 R,R"),
    FOR_2("cvt.rzi", ".s16", ".u16", ".f32 H,R"), FOR_2("cvt", ".rzi", ".rni", ".u8.f32 R,R"),
    FOR_2("cvt", ".rmi", ".rpi", ".s32.f32 R,R"), "cvt.rmi.ftz.s32.f32 R,R", "cvt.rzi.u32.f64 R,D", FOR_2("cvt", ".rzi", ".rni", ".s32.f64 R,D"),
    FOR_2("cvt", ".rni", ".rzi", ".f32.f32 R,R"), FOR_2("cvt", ".rmi", ".rpi", ".f32.f32 R,R"), "cvt.rmi.ftz.f32.f32 R,R",
    FOR_2("cvt", ".rni", ".rzi", ".f64.f64 D,D"), FOR_2("cvt", ".rmi", ".rpi", ".f64.f64 D,D"), FOR_2("cvt", ".sat", ".ftz.sat", ".f32.f32 R,R"),
    REAL_ORDERS(".f32", " P,R,R"), REAL_ORDERS(".ftz.f32", " P,R,R"), REAL_ORDERS(".f64", " P,D,D"),
    SINGLES("add", " R,R,R"), SINGLES("sub", " R,R,R"), SINGLES("mul", " R,R,R"), SINGLES("fma.rn", " R,R,R,R"),
    SINGLES("div.rn", " R,R,R"), SINGLES("div.approx", " R,R,R"), SINGLES("div.full", " R,R,R"), SINGLES("min", " R,R,R"),
    SINGLES("max", " R,R,R"), SINGLES("neg", " R,R"), SINGLES("abs", " R,R"), SINGLES("rcp.rn", " R,R"), SINGLES("rcp.approx", " R,R"),
    SINGLES("sqrt.rn", " R,R"), SINGLES("sqrt.approx", " R,R"), SINGLES("rsqrt.approx", " R,R"), SINGLES("ex2.approx", " R,R"),
    SINGLES("lg2.approx", " R,R"), SINGLES("sin.approx", " R,R"), SINGLES("cos.approx", " R,R"),
    "fma.rm.f32 R,R,R,R", "mad.rn.f32 R,R,R,R", "add.rz.f32 R,R,R", "copysign.f32 R,R,R", "mul.f32 R,R,0f3f800000", "min.f32 R,R,0f437f0000",
    "add.f64 D,D,D", "sub.f64 D,D,D", "mul.f64 D,D,D", "div.rn.f64 D,D,D", "fma.rn.f64 D,D,D,D", "sqrt.rn.f64 D,D", "rcp.rn.f64 D,D",
    "neg.f64 D,D", "abs.f64 D,D", "min.f64 D,D,D", "max.f64 D,D,D", "copysign.f64 D,D,D",
};
static const char *const others[] = {
    "add.s32 U,U,#", "mul.lo.s32 U,U,U", "mov.b32 R,U", "cvt.rn.f32.s32 U,U", "ex2.approx.ftz.f32 U,U", "brev.b32 U,U",
    "mov.b32 R,id", "mul.lo.s32 t,%ntid.x,%ntid.y; shr.u32 t,t,#; mad.lo.s32 R,id,t,U", "mad.lo.s32 R,id,#,U", "mov.b32 R,%tid.y", "mul.wide.s32 D,id,#", "mad.wide.u32 D,%tid.y,U,D", "mul.wide.s32 D,U,U", "add.s64 D,D,77", "mul.lo.s64 D,D,12", "mov.u32 R,%laneid", "mov.u32 R,%lanemask_lt", "mov.u32 U,%warpid",
    "activemask.b32 t; shfl.sync.bfly.b32 R|P,R,#,31,t", "activemask.b32 t; shfl.sync.up.b32 R,R,#,0x1000,t",
    "activemask.b32 t; shfl.sync.down.b32 R|P,R,3,31,t", "activemask.b32 t; shfl.sync.idx.b32 R,R,R,0x181f,t",
    "activemask.b32 t; vote.sync.ballot.b32 U,P,t", "activemask.b32 t; vote.sync.any.pred P,!P,t",
    "activemask.b32 t; vote.sync.all.pred P,P,t", "activemask.b32 t; vote.sync.uni.pred P,P,t",
    "activemask.b32 t; redux.sync.add.u32 R,R,t", "activemask.b32 t; match.any.sync.b32 R,R,t",
    "{ .param .b32 x; .param .b32 y; st.param.b32 [x],R; call (y),twist,(x); ld.param.b32 R,[y]; }",
};
// These make a warp or a block wait, which is safe only outside all branches.
static const char *const waits[] = {
    "bar.sync 0", "bar.sync 0", "bar.sync 0", "bar.sync 1", "bar.red.popc.u32 R,0,P", "shfl.sync.bfly.b32 R,R,1,31,-1",
    "and.b32 t,lane,16; shl.b32 t,0xffff,t; shfl.sync.down.b32 R,R,1,0x101f,t",
    "{ @!P bra past; bar.sync 0; bra end; past: add.s32 R,R,1; bar.sync 0; end: }",
    "{ and.b32 t,id,32; setp.eq.u32 q,t,0; @q bra past; bar.sync 0; bra end; past: add.s32 R,R,1; bar.sync 0; end: }",
    "setp.eq.u32 q,passes,1; @q bar.sync 0", "setp.gt.u32 q,id,200; @q ret; bar.sync 0", "setp.eq.u32 q,%warpid,2; @q ret; bar.sync 0",
    "{ bar.sync 0; setp.gt.u32 q,id,40; @q bra end; mad.wide.u32 at,id,4,tile; st.shared.b32 [at+8],R; end: bar.sync 0; }",
    "{ @!P bra past; shfl.sync.up.b32 R,R,1,0,-1; bra end; past: shfl.sync.up.b32 R,R,2,0,-1; end: }",
};
static const struct { const char *type, *registers; unsigned size; } moves[] = {
    {"u8", "H", 1}, {"s8", "R", 1}, {"s8", "D", 1}, {"u16", "R", 2}, {"s16", "R", 2}, {"u32", "R", 4}, {"u32", "U", 4}, {"s32", "D", 4},
    {"u64", "D", 8}, {"v2.u8", "{H,H}", 2}, {"v4.u8", "{H,H,H,H}", 4}, {"v4.s8", "{R,R,R,R}", 4}, {"v2.s16", "{R,R}", 4},
    {"v4.u16", "{H,H,H,H}", 8}, {"v2.u32", "{R,R}", 8}, {"v4.u32", "{R,R,R,R}", 16}, {"v2.u64", "{D,D}", 16},
};
static const char *const atomics[] = {"add.u32", "add.f32", "min.s32", "max.u32", "max.s32", "min.u32", "and.b32", "or.b32", "xor.b32", "exch.b32", "inc.u32"};
static const char *const long_atomics[] = {"add.u64", "add.f64", "min.s64", "max.u64", "max.s64", "min.u64", "and.b64", "or.b64", "xor.b64"};
// clang-format on

typedef struct {
    Text text;
    uint64_t seed;
    unsigned labels;
    bool may_fault;
    bool is_lone; // its threads share nothing that they write, and know no block or warp
} Author;

static inline uint32_t below(Author *a, size_t limit) {
    return random_next(&a->seed) % (uint32_t)limit;
}

#define ANY(a, list) (list)[below(a, COUNT_OF(list))]

PRINTF_LIKE(2) static inline void say(Author *a, const char *format, ...) {
    va_list args;
    va_start(args, format);
    const char *line = arena_vprintf(&arena, format, args);
    va_end(args);
    for (const char *at = line; *at; at++)
        if (strchr("RHDPU", *at))
            text_printf(&a->text, "%c%u", *at - 'A' + 'a', below(a, REGISTERS));
        else if (*at == '#' && below(a, 4))
            text_printf(&a->text, "%u", below(a, 40));
        else if (*at == '#')
            text_printf(&a->text, "r%u", below(a, REGISTERS));
        else
            text_putc(&a->text, *at);
    text_puts(&a->text, strchr(":}", line[strlen(line) - 1]) && !string_starts(line, "ld") &&
                                !strstr(line, ",{")
                            ? "\n"
                            : ";\n");
}

// Leaves in t an index below `count`, which is a power of two.
static inline void say_index(Author *a, unsigned count) {
    static const char *const ways[] = {"mov.b32 t,id",
                                       "add.s32 t,id,U",
                                       "mov.b32 t,R",
                                       "mov.b32 t,U",
                                       "mul.lo.s32 t,id,3",
                                       "shl.b32 t,id,1",
                                       "sub.s32 t,id,2; max.s32 t,t,0",
                                       "mov.b32 t,id",
                                       "sub.s32 t,500,id"};
    // These need no mask to stay below 256, so their strides can be known.
    static const char *const lines[] = {
        "mov.b32 t,id",
        "mov.b32 t,%tid.y",
        "add.s32 t,%laneid,37",
        "sub.s32 t,255,id",
        "mad.lo.s32 t,%laneid,3,%tid.y",
        "shl.b32 t,%laneid,1; or.b32 t,t,1",
        "shl.b32 t,%laneid,2; add.s32 t,t,passes",
        "mul.lo.s32 t,%laneid,7",
        "not.b32 t,id; add.s32 t,t,256",
        "mad.lo.s32 t,%laneid,-3,200",
        "sub.s32 t,250,id; max.s32 t,t,0",
        "sub.s32 t,id,2; max.s32 t,t,0; min.s32 t,t,84; mul.lo.s32 t,t,3",
        "mad.lo.s32 t,%tid.y,40,%tid.x; min.u32 t,t,255",
        "and.b32 t,%tid.y,3; mad.lo.s32 t,t,32,%laneid",
        "shl.b32 t,passes,1; mul.lo.s32 t,t,%laneid",
        "sub.s32 t,passes,7; mad.lo.s32 t,%laneid,t,230"};
    static const char *const lone_lines[] = {"mov.b32 t,id",
                                             "sub.s32 t,255,id",
                                             "add.s32 t,id,%tid.y",
                                             "add.s32 t,passes,4; mul.lo.s32 t,t,id",
                                             "mul.lo.s32 t,id,passes; sub.s32 t,999,t",
                                             "sub.s32 t,id,2; max.s32 t,t,0"};
    if (count >= 256 && below(a, 2)) {
        say(a, "%s", a->is_lone ? ANY(a, lone_lines) : ANY(a, lines));
        if (a->may_fault && !below(a, 12))
            say(a, "add.s32 t,t,%u", count - 20);
        return;
    }
    say(a, "%s", ANY(a, ways));
    say(a, "and.b32 t,t,%u", a->may_fault && !below(a, 12) ? 16 * count - 1 : count - 1);
}

// Leaves in `at` an address of that many bytes, and gives the space to use it in.
static inline const char *say_address(Author *a, unsigned size, bool stores, bool may_be_local) {
    static const char *const sums[] = {
        "mul.wide.u32 at,t,%u; add.s64 at,%s,at",
        "mad.wide.s32 at,t,%u,%s",
        "cvt.u64.u32 at,t; mul.lo.s64 at,at,%u; add.s64 at,at,%s",
        "mul.wide.u32 at,t,%u; mul.wide.u32 row,%tid.y,0; add.s64 at,at,row; add.s64 at,at,%s",
        "mul.wide.u32 at,t,%u; or.b64 at,at,0x100000; and.b64 at,at,0xfffff; add.s64 at,at,%s",
        "mul.lo.s32 t,t,%u; mov.b64 at,{t,0}; add.s64 at,at,%s"};
    static const struct {
        const char *base, *space;
        unsigned size;
    } places[] = {{"area", ".global", AREA}, {"area", "", AREA},
                  {"tile", ".shared", 4096}, {"any_tile", "", 4096},
                  {"own", ".local", 64},     {"own", ".local", 64},
                  {"any_own", "", 64},       {"in", ".global", INPUT_SIZE}};
    size_t place = below(a, may_be_local ? COUNT_OF(places) - stores : 4);
    if (a->is_lone)
        place = stores || place < 3 ? 4 : COUNT_OF(places) - 1;
    say_index(a, places[place].size / size);
    const char *sum = ANY(a, sums), *first = strstr(sum, "%u"), *second = strstr(sum, "%s");
    say(a, "%.*s%u%.*s%s%s", (int)(first - sum), sum,
        a->may_fault && !below(a, 40) ? size + 1 : size, (int)(second - first - 2), first + 2,
        places[place].base, second + 2);
    return places[place].space;
}

static inline void say_access(Author *a) {
    size_t move = below(a, COUNT_OF(moves));
    bool stores = below(a, 2);
    const char *space = say_address(a, moves[move].size, stores, true),
               *guard = below(a, 6) ? "" : "@P ",
               *order = below(a, 12) || a->is_lone ? "" : ".volatile";
    if (stores)
        say(a, "%sst%s%s.%s [at],%s", guard, order, space, moves[move].type, moves[move].registers);
    else
        say(a, "%sld%s%s.%s %s,[at]", guard, order, space, moves[move].type, moves[move].registers);
}

// The lanes that take no part would be outside the array. A faulty kernel lets one of them in.
static inline void say_overhang(Author *a) {
    unsigned count = a->may_fault && !below(a, 4) ? 1025 : 1024;
    say(a, "add.s32 t,id,%d; setp.lt.u32 q,t,%u; mad.wide.s32 at,t,4,tile",
        (below(a, 2) ? 1000 : -40) + (int)below(a, 30), count);
    say(a, "%s", below(a, 2) ? "@q ld.shared.b32 R,[at]" : "@q st.shared.b32 [at],R");
}

static inline void say_block(Author *a, unsigned count, unsigned depth, bool is_together);

static inline void say_loop(Author *a, unsigned depth, bool is_together) {
    unsigned label = a->labels++, kind = below(a, 4);
    say(a, "and.b32 n%u,%s,3", depth, kind < 2 ? "passes" : "R");
    say(a, "top%u:", label);
    say_block(a, 2 + below(a, 5), depth + 1, is_together && !kind);
    if (kind % 2)
        say(a, "@P bra %s%u", below(a, 2) ? "end" : "next", label);
    say_block(a, below(a, 3), depth + 1, is_together && !kind);
    say(a, "next%u: sub.s32 n%u,n%u,1; setp.ge.s32 q,n%u,0; @q bra top%u; end%u:", label, depth,
        depth, depth, label, label);
}

static inline void say_branch(Author *a, unsigned depth) {
    static const char *const tests[] = {
        "mov.pred q,P",
        "setp.lt.s32 q,U,U",
        "setp.lt.u32 q,id,#",
        "add.s32 t,id,U; setp.gt.s32 q,t,U",
        "sub.s32 t,id,9; setp.ge.u32 q,20,t; or.pred q,q,P",
        "add.s32 t,id,0x7ffffff0; setp.le.s32 q,t,U; setp.ne.s32 p0,id,3; and.pred q,q,p0",
        "setp.eq.s32 q,id,#; setp.gt.u32 p1,%tid.y,2; xor.pred q,q,p1; not.pred q,q"};
    unsigned label = a->labels++;
    if (below(a, 5))
        say(a, "%s; @%sq bra else%u", ANY(a, tests), below(a, 2) ? "!" : "", label);
    else
        say(a,
            "rem.u32 t,R,3; ways%u: .branchtargets then%u,else%u,end%u; brx.idx t,ways%u; then%u:",
            label, label, label, label, label, label);
    say_block(a, 1 + below(a, 4), depth + 1, false);
    say(a, "bra end%u; else%u:", label, label);
    say_block(a, below(a, 3), depth + 1, false);
    say(a, "end%u:", label);
}

static inline void say_block(Author *a, unsigned count, unsigned depth, bool is_together) {
    while (count--) {
        unsigned kind = below(a, 100);
        if (a->is_lone && kind >= 45 && kind < 86)
            kind = 70;
        if (kind < 45)
            say(a, "%s%s", below(a, 10) ? "" : "@P ", ANY(a, computations));
        else if (kind < 57)
            say(a, "%s", ANY(a, others));
        else if (kind < 59)
            say_overhang(a);
        else if (kind < 76)
            say_access(a);
        else if (kind < 77)
            say(a, "atom%s.%s %s,[at],D", say_address(a, 8, true, false), ANY(a, long_atomics),
                a->labels % 2 ? "D" : "row");
        else if (kind < 80)
            say(a, "atom%s.%s %s,[at],R", say_address(a, 4, true, false),
                atomics[a->labels % COUNT_OF(atomics)], a->labels % 2 ? "R" : "t");
        else if (kind < 86 && is_together)
            say(a, "%s", ANY(a, waits));
        else if (kind == 86 && !is_together)
            say(a, "setp.eq.u32 q,id,#; @q ret");
        else if (kind < 94 && depth < 3)
            say_branch(a, depth);
        else if (depth < 3)
            say_loop(a, depth, is_together);
    }
}

// The kernel takes `in`, `out`, a number, and a handle.
static inline void say_head(Author *a) {
    say(a, "%s",
        ".version 8.0\n.target sm_90\n.address_size 64\n"
        ".func (.param .b32 y) twist(.param .b32 x) { .reg .b32 v; .reg .pred odd;\n"
        "ld.param.b32 v,[x]; again: shr.u32 v,v,5; setp.gt.u32 odd,v,99; @odd bra again;\n"
        "st.param.b32 [y],v; ret; }\n"
        ".entry k(.param .b64 input, .param .b64 output, .param .b64 number, .param .b64 view) {\n"
        ".reg .b32 r<8>,u<8>,n<4>,t,id,lane,passes,place,block,blocks; .reg .b16 h<8>; .reg .pred "
        "p<8>,q;\n"
        ".reg .b64 d<8>,in,out,area,at,tile,any_tile,own,any_own,handle,row,record;\n"
        ".local .align 16 .b8 array[64];\n"
        "ld.param.b64 in,[input]; ld.param.b64 out,[output]; ld.param.b32 passes,[number];\n"
        "ld.param.b64 handle,[view]; mov.u64 own,array; cvta.local.u64 any_own,own");
}

static inline void say_start(Author *a) {
    say_head(a);
    say(a, "%s",
        ".shared .align 16 .b8 common[4096]; mov.u64 tile,common; cvta.shared.u64 any_tile,tile;\n"
        "mov.u32 lane,%laneid;\n"
        "mad.lo.s32 t,%tid.z,%ntid.y,%tid.y; mad.lo.s32 id,t,%ntid.x,%tid.x;\n"
        "mad.lo.s32 block,%ctaid.y,%nctaid.x,%ctaid.x; mul.lo.s32 blocks,%nctaid.x,%nctaid.y;\n"
        "mul.lo.s32 t,%ntid.x,%ntid.y; mul.lo.s32 t,t,%ntid.z; mad.lo.s32 place,block,t,id");
    if (below(a, 3))
        say(a, "cvta.to.global.u64 in,in; cvta.to.global.u64 out,out");
    say(a, "mad.wide.u32 area,block,%d,out", AREA);
}

static inline void say_registers(Author *a) {
    say(a, "add.cc.u32 t,id,0");
    for (unsigned i = 0; i < REGISTERS; i++) {
        say(a,
            "and.b32 t,place,4095; add.s32 t,t,%u; mad.wide.u32 at,t,8,in; ld.global.u64 d%u,[at]",
            below(a, 4000), i);
        say(a, "mov.b64 {t,r%u},d%u; cvt.u16.u32 h%u,t; setp.lt.s16 p%u,h%u,0", i, i, i, i, i);
        say(a, "ld.global.u32 u%u,[in+%u]", i, 4 * below(a, 4000));
    }
    for (unsigned i = 0; i < 4; i++)
        say(a, "st.local.v4.u32 [own+%u],{R,R,R,R}", 16 * i);
}

// Only some registers are shown, so that the rest are as short-lived as in real kernels.
static inline void say_record(Author *a) {
    say(a, "st.global.v4.u32 [record],{r0,r1,r2,r3}; st.global.v4.u32 [record+16],{r4,u0,u1,u2}");
    say(a, "st.global.v2.u64 [record+32],{d0,d1}; st.global.v2.u64 [record+48],{d2,d3}");
    say(a, "selp.b16 h3,1,0,p0; st.global.v4.u16 [record+64],{h0,h1,h2,h3}");
    for (unsigned i = 0; i < 4; i++)
        say(a, "ld.local.v2.u64 {d0,d1},[own+%u]; st.global.v2.u64 [record+%u],{d0,d1}", 16 * i,
            80 + 16 * i);
}

static inline const char *random_kernel(uint64_t seed, bool may_fault) {
    Author *a = &(Author){.text.arena = &arena, .seed = seed, .may_fault = may_fault};
    say_start(a);
    say_registers(a);
    say_block(a, 24, 0, true);
    say(a, "mad.wide.u32 at,place,%d,out; mad.wide.u32 record,blocks,%d,at", RECORD, AREA);
    say_record(a);
    say(a, "shl.b32 t,id,4; cvt.u64.u32 d0,t; add.s64 d0,d0,tile; ld.shared.v2.u64 {d0,d1},[d0]");
    say(a, "st.global.v2.u64 [record+144],{d0,d1}; ret; }");
    return text_string(&a->text);
}

// Each leaves the thread's x in `id`, with W for the block's width, and may leave in `lane` what
// no join of blocks would keep.
// clang-format off
static const struct { bool joins; const char *text; } columns[] = {
    {true, "mad.lo.s32 id,%ctaid.x,%ntid.x,%tid.x"},
    {true, "mul.lo.s32 t,W,%ctaid.x; add.s32 n0,t,passes; add.s32 n1,%tid.x,n0; sub.s32 id,n1,passes"},
    {true, "mov.u32 n0,%ntid.x; mul24.lo.u32 t,%ctaid.x,n0; add.s32 id,t,%tid.x"},
    {true, "mul.wide.u32 d0,%ntid.x,%ctaid.x; cvt.u64.u32 d1,%tid.x; add.s64 d2,d0,d1; cvt.u32.u64 id,d2"},
    {true, "mul.lo.s32 t,%ctaid.x,W; shl.b32 n0,t,2; mad.lo.s32 n1,%tid.x,4,n0; shr.u32 id,n1,2"},
    {true, "and.b32 n0,%ctaid.x,0xffffff; shl.b32 n1,n0,8; shr.s32 n2,n1,8; shl.b32 t,%ntid.x,8; shr.s32 n3,t,8; mad.lo.s32 id,n3,n2,%tid.x"},
    {false, "mad.lo.s32 id,%ctaid.x,%ntid.x,%tid.x; and.b32 n0,%ctaid.x,1; mad.lo.s32 lane,n0,W,%tid.x"},
    {false, "mad.lo.s32 id,%ctaid.x,%ntid.x,%tid.x; mov.u32 lane,%laneid"},
    {false, "mad.lo.s32 id,%ctaid.x,%ntid.x,%tid.x; mad.lo.s32 lane,%ctaid.x,77,%tid.x"},
    {false, "mad.lo.s32 id,%ctaid.x,%ntid.x,%tid.x; mad.lo.s32 lane,%ctaid.x,passes,%tid.x"},
    {false, "mad.lo.s32 id,%ctaid.x,%ntid.x,%tid.x; mul.lo.s32 t,%ctaid.x,W; sub.s32 lane,t,%tid.x"},
    {false, "mad.lo.s32 id,%ctaid.x,%ntid.x,%tid.x; setp.eq.u32 q,passes,1; @q mov.u32 lane,%tid.x"},
    {false, "mul.lo.s32 t,%ctaid.x,W; add.s32 id,t,%tid.x; sub.s32 n0,%tid.x,1; cvt.u64.u32 d0,n0; cvt.u64.u32 d1,t; add.s64 d2,d0,d1; mov.b64 {n1,lane},d2"},
};
// clang-format on

// Its grid is at most 256 threads wide. Records lie along rows, or down columns.
static inline const char *lone_kernel(uint64_t seed, bool may_fault, const char *column,
                                      unsigned width) {
    Author *a = &(Author){.text.arena = &arena, .seed = seed, .is_lone = true};
    a->may_fault = may_fault;
    say_head(a);
    say(a, "cvta.to.global.u64 in,in; cvta.to.global.u64 out,out");
    text_puts(&a->text, "mov.u32 lane,0; ");
    for (; *column; column++)
        if (*column == 'W')
            text_printf(&a->text, "%u", width);
        else
            text_putc(&a->text, *column);
    say(a, "%s", "; mad.lo.s32 t,%ctaid.y,%ntid.z,%tid.z; mad.lo.s32 block,t,%ntid.y,%tid.y");
    say(a, "%s",
        below(a, 2) ? "mul.lo.s32 t,%nctaid.x,%ntid.x; mad.lo.s32 place,block,t,id"
                    : "mul.lo.s32 t,%nctaid.y,%ntid.y; mul.lo.s32 t,t,%ntid.z; "
                      "mad.lo.s32 place,id,t,block");
    say_registers(a);
    say_block(a, 20, 0, false);
    say(a, "add.s32 r0,r0,lane; mad.wide.u32 record,place,%d,out", RECORD);
    say_record(a);
    say(a, "ret; }");
    return text_string(&a->text);
}

// It only counts in `out`, through that and through its last parameter, and so may keep tallies.
// One block's has atomics of every kind, and looks at its counts; that of many has a single kind.
static inline const char *counting_kernel(uint64_t seed, bool has_one_block) {
    static const char *const kinds[] = {"add.u32", "min.s32", "max.u32", "max.s32",
                                        "min.u32", "and.b32", "or.b32",  "xor.b32",
                                        "add.u64", "min.s64", "max.u64", "and.b64"};
    static const char *const places[] = {"add.s64 at,out,16",
                                         "add.s64 at,out,8",
                                         "add.s64 at,row,0",
                                         "and.b32 t,R,255; mad.wide.u32 at,t,8,row",
                                         "and.b32 t,R,0xffff; mad.wide.u32 at,t,8,row",
                                         "mad.wide.u32 at,id,8,out",
                                         "and.b32 t,block,7; mad.wide.u32 at,t,8,out"};
    static const char *const looks[] = {
        "ld.global.b32 r0,[at]", "red.global.add.u64 [out+8],d0",
        "mul.wide.u32 d1,lane,0; mad.lo.s64 at,d1,in,at; ld.b32 r0,[at]"};
    Author *a = &(Author){.text.arena = &arena, .seed = seed};
    say_start(a);
    say_registers(a);
    say(a, "cvta.to.global.u64 row,handle");
    for (unsigned i = 0; i < 4; i++) {
        say(a, "%s", ANY(a, places));
        const char *kind =
            has_one_block && i % 2 ? ANY(a, kinds) : kinds[seed * 5 / 3 % COUNT_OF(kinds)];
        say(a, "%sred.global.%s [at],%s", below(a, 3) ? "" : "@P ", kind,
            !below(a, 4)         ? "1"
            : strstr(kind, "64") ? "D"
                                 : "R");
        if (has_one_block && i == 2)
            say(a, "%s; red.global.xor.b32 [out+%d],r0", ANY(a, looks), 1 << 19);
    }
    say(a, "ret; }");
    return text_string(&a->text);
}
