// Integer arithmetic, logic, bit fields and SIMD within a word.
#include "table.cuh"

#define ARITHMETIC(t, T) \
    OP2("mul.hi" t, T) \
    OP3("mad.hi" t, T) \
    OP2("div" t, T) \
    OP2("rem" t, T) OP2("min" t, T) OP2("max" t, T) OP3("sad" t, T) ORDERED(SETP, "setp", t, T)
#define WIDTH(n, T) \
    INTEGERS(n) \
    ARITHMETIC(".s" #n, T) \
    ARITHMETIC(".u" #n, T) \
    OP2("add.s" #n, T) \
    OP2("sub.s" #n, T) \
    OP2("mul.lo.s" #n, T) \
    OP3("mad.lo.s" #n, T) \
    OP1("abs.s" #n, T) \
    OP1("neg.s" #n, T) \
    OP2("and.b" #n, T) \
    OP2("or.b" #n, T) \
    OP2("xor.b" #n, T) \
    OP1("not.b" #n, T) \
    OP1("cnot.b" #n, T) \
    SETP("setp.lo.u" #n, T) \
    SETP("setp.ls.u" #n, T) \
    SETP("setp.hi.u" #n, T) \
    SETP("setp.hs.u" #n, T) \
    SETP("setp.ne.b" #n, T) \
    MIXED2("set.lt.u32.s" #n, R, T, T) \
    MIXED2("set.ge.f32.u" #n, R, T, T) MIXED3("slct.b" #n ".s32", T, T, T, R)
#define WIDE(t, D, T) MIXED2("mul.wide" t, D, T, T) MIXED3("mad.wide" t, D, T, T, D)
// The second instruction takes the first one's carry; a row shows its sum, and another its carry.
#define CHAIN(first, x, second, y, last, t, T) \
    PTX(first t " " second t, T, T, T, T, \
        ".reg " t " s; " first t " s, " x "; " second t " %0, " y ";") \
    PTX(first t " " second t " carry", T, T, T, T, \
        ".reg " t " s; " first t " s, " x "; " second t " s, " y "; " last t " %0, 0, 0;")
#define CARRIES(t, T) \
    CHAIN("add.cc", "%1, %3", "addc.cc", "%1, %2", "addc", t, T) \
    CHAIN("sub.cc", "%1, %3", "subc.cc", "%1, %2", "subc", t, T) \
    CHAIN("mad.lo.cc", "%1, %2, %3", "madc.hi.cc", "%1, %2, %3", "addc", t, T) \
    CHAIN("mad.hi.cc", "%1, %2, %3", "madc.lo.cc", "%1, %2, %3", "addc", t, T)
#define SIGNS(M, head, ...) \
    M(head ".u32.u32", __VA_ARGS__) \
    M(head ".u32.s32", __VA_ARGS__) M(head ".s32.u32", __VA_ARGS__) M(head ".s32.s32", __VA_ARGS__)
#define PREDICATES(name, text) \
    PTX(name, R, R, R, R, \
        ".reg .pred p, q, r; .reg .b32 t; setp.lt.s32 r, %3, 0; " text \
        " selp.u32 t, 2, 0, q; selp.u32 %0, 1, 0, p; or.b32 %0, %0, t;")

KERNEL integers(u64 *out) {
    BEGIN;
    WIDTH(16, H);
    WIDE(".s16", R, H);
    WIDE(".u16", R, H);
    WIDTH(64, L);
    CARRIES(".u64", L);
    WIDTH(32, R);
    WIDE(".s32", L, R);
    WIDE(".u32", L, R);
    CARRIES(".u32", R);
    OP2("add.sat.s32", R);
    OP2("sub.sat.s32", R);
    OP3("mad.hi.sat.s32", R);
    OP2("mul24.lo.s32", R);
    OP2("mul24.lo.u32", R);
    OP2("mul24.hi.s32", R);
    OP2("mul24.hi.u32", R);
    OP3("mad24.lo.s32", R);
    OP3("mad24.hi.u32", R);
    OP3("mad24.hi.sat.s32", R);
    SIGNS(OP3, "dp4a", R);
    SIGNS(OP3, "dp2a.lo", R);
    SIGNS(OP3, "dp2a.hi", R);
    PREDICATES("setp.and p|q", "setp.lt.and.s32 p|q, %1, %2, r;");
    PREDICATES("setp.or p|q !r", "setp.lt.or.u32 p|q, %1, %2, !r;");
    PREDICATES("setp.xor p|q", "setp.eq.xor.b32 p|q, %1, %2, r;");
    PREDICATES("and.pred not.pred", "setp.gt.s32 p, %1, %2; not.pred q, p; and.pred p, p, r;");
    PREDICATES("or.pred xor.pred", "setp.gt.s32 p, %1, %2; xor.pred q, p, r; or.pred p, p, r;");
    PREDICATES("guards",
               "mov.pred p, 0; mov.pred q, 1; @r setp.gt.s32 p, %1, %2; @!r mov.pred q, p;");
    // NVRTC 11.8's PTX lacks these, so there the rows hold what they are defined to be.
#if __CUDACC_VER_MAJOR__ >= 12
#define SINCE_12(op, otherwise) OP2(op, R)
#else
#define SINCE_12(op, otherwise) ROW(op, otherwise)
#endif
    SINCE_12("add.s16x2", __vadd2(a, b));
    SINCE_12("min.s16x2", __vmins2(a, b));
    SINCE_12("max.s16x2", __vmaxs2(a, b));
    SINCE_12("min.u16x2", __vminu2(a, b));
    SINCE_12("max.u16x2", __vmaxu2(a, b));
    SINCE_12("min.relu.s16x2", __vmaxs2(__vmins2(a, b), 0));
    SINCE_12("max.relu.s16x2", __vmaxs2(__vmaxs2(a, b), 0));
    SINCE_12("min.relu.s32", max(min((int)a, (int)b), 0));
    SINCE_12("max.relu.s32", max(max((int)a, (int)b), 0));
}

__device__ u32 shift_count(u32 column, int k) {
    const u32 edges[16] = {0, 1, 4, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 255, 260, ~0U};
    return column < CROSS ? edges[edge(column, k)] : noise(column, k) % 40;
}

#define SHIFTS(n, T) \
    OPERANDS(integer<n>(i, 0), shift_count(i, 1), shift_count(i, 2)) \
    MIXED2("shl.b" #n, T, T, R) MIXED2("shr.u" #n, T, T, R) MIXED2("shr.s" #n, T, T, R)
#define FIELDS(n, T) \
    CVT("popc.b" #n, R, T) \
    CVT("clz.b" #n, R, T) \
    OP1("brev.b" #n, T) \
    CVT("bfind.u" #n, R, T) \
    CVT("bfind.s" #n, R, T) CVT("bfind.shiftamt.u" #n, R, T) CVT("bfind.shiftamt.s" #n, R, T)
// Positions and lengths are defined up to 255.
#define EXTRACTS(n, T) \
    OPERANDS(a, b & 255, c & 255) \
    MIXED3("bfe.u" #n, T, T, R, R) \
    MIXED3("bfe.s" #n, T, T, R, R) \
    PTX("bfi.b" #n, T, T, R, R, \
        ".reg .b" #n " t; not.b" #n " t, %1; bfi.b" #n " %0, %1, t, %2, %3;")
#define LOP3(table) PTX("lop3.b32 " #table, R, R, R, R, "lop3.b32 %0, %1, %2, %3, " #table ";")

KERNEL logic(u64 *out) {
    BEGIN;
    SHIFTS(16, H);
    SHIFTS(64, L);
    FIELDS(64, L);
    EXTRACTS(64, L);
    SHIFTS(32, R);
    FIELDS(32, R);
    OP2("szext.clamp.s32", R);
    OP2("szext.wrap.s32", R);
    OP2("szext.clamp.u32", R);
    OP2("szext.wrap.u32", R);
    EXTRACTS(32, R);
    OPERANDS(shift_count(i, 0), shift_count(i, 1), 0);
    OP2("bmsk.clamp.b32", R);
    OP2("bmsk.wrap.b32", R);
    OPERANDS(integer<32>(i, 0), integer<32>(i, 2), shift_count(i, 1));
    OP3("shf.l.clamp.b32", R);
    OP3("shf.l.wrap.b32", R);
    OP3("shf.r.clamp.b32", R);
    OP3("shf.r.wrap.b32", R);
    OPERANDS(integer<32>(i, 0), noise(i, 1) % 32, (int)(i % 9) - 4);
    OP3("fns.b32", R);
    INTEGERS(32);
    LOP3(0x00);
    LOP3(0x1e);
    LOP3(0x80);
    LOP3(0x96);
    LOP3(0xca);
    LOP3(0xe8);
    LOP3(0x47);
    PTX("mov.b64 pack", L, R, R, R, "mov.b64 %0, {%1, %2};");
    PTX("mov.b32 unpack", R, R, R, R, ".reg .b16 l, h; mov.b32 {l, h}, %1; mov.b32 %0, {h, l};");
    PTX("mov.b64 quarters", L, R, R, R,
        ".reg .b16 w, x, y, z; mov.b64 %0, {%1, %2}; "
        "mov.b64 {w, x, y, z}, %0; mov.b64 %0, {y, w, z, x};");
    PTX("mov.b32 bytes", R, R, R, R,
        ".reg .b8 w, x, y, z; mov.b32 {w, x, y, z}, %1; mov.b32 %0, {y, w, z, x};");
    OPERANDS(0x83c27110 + i / 64 * 0x40404040, 0x47f6a534, (u32)noise(i, 2) & 0x1ffff);
    OP3("prmt.b32", R);
    OP3("prmt.b32.f4e", R);
    OP3("prmt.b32.b4e", R);
    OP3("prmt.b32.rc8", R);
    OP3("prmt.b32.ecl", R);
    OP3("prmt.b32.ecr", R);
    OP3("prmt.b32.rc16", R);
    SHOW(__byte_perm(a, b, c));
}

#define UNARY(f) ROW(#f "2", f##2(a)) ROW(#f "4", f##4(a))
#define BINARY(f) ROW(#f "2", f##2(a, b)) ROW(#f "4", f##4(a, b))
#define BOTH(f) BINARY(f##s) BINARY(f##u)
#define VIDEO(op, operands) PTX(op " " operands, R, R, R, R, op " " operands ";")
#define LANES(n) \
    OP3("vadd" n ".u32.u32.u32", R) \
    OP3("vadd" n ".s32.s32.u32.sat", R) \
    OP3("vsub" n ".u32.s32.s32.sat", R) \
    OP3("vsub" n ".s32.s32.s32.add", R) \
    OP3("vavrg" n ".s32.s32.s32", R) \
    OP3("vavrg" n ".u32.u32.u32", R) \
    OP3("vabsdiff" n ".u32.u32.u32.add", R) \
    OP3("vabsdiff" n ".s32.s32.s32.sat", R) \
    OP3("vmin" n ".s32.s32.s32", R) \
    OP3("vmax" n ".u32.u32.u32", R) \
    OP3("vset" n ".s32.s32.lt", R) OP3("vset" n ".u32.u32.ge.add", R)

KERNEL simd(u64 *out) {
    BEGIN;
    INTEGERS(32);
    UNARY(__vabs);
    UNARY(__vabsss);
    UNARY(__vneg);
    UNARY(__vnegss);
    BINARY(__vadd);
    BINARY(__vaddss);
    BINARY(__vaddus);
    BINARY(__vsub);
    BINARY(__vsubss);
    BINARY(__vsubus);
    BINARY(__vhaddu);
    BINARY(__vcmpeq);
    BINARY(__vcmpne);
    BINARY(__vseteq);
    BINARY(__vsetne);
    BOTH(__vabsdiff);
    BOTH(__vavg);
    BOTH(__vmax);
    BOTH(__vmin);
    BOTH(__vsad);
    BOTH(__vcmpge);
    BOTH(__vcmpgt);
    BOTH(__vcmple);
    BOTH(__vcmplt);
    BOTH(__vsetge);
    BOTH(__vsetgt);
    BOTH(__vsetle);
    BOTH(__vsetlt);
}

KERNEL video(u64 *out) {
    BEGIN;
    INTEGERS(32);
    LANES("2");
    LANES("4");
    VIDEO("vadd4.u32.u32.u32.sat", "%0.b20, %1.b0123, %2.b4400, %3");
    VIDEO("vmin2.s32.s32.s32", "%0.h1, %1.h01, %2.h20, %3");
    OP2("vadd.s32.s32.s32.sat", R);
    OP2("vsub.u32.u32.u32.sat", R);
    OP2("vabsdiff.u32.s32.s32", R);
    OP3("vabsdiff.u32.u32.u32.add", R);
    OP3("vmin.s32.s32.s32.min", R);
    OP3("vmax.u32.u32.u32.max", R);
    OP2("vset.s32.u32.lt", R);
    OP3("vset.u32.u32.ne.add", R);
    VIDEO("vadd.s32.u32.s32", "%0, %1.b2, %2.h1");
    VIDEO("vsub.s32.s32.s32", "%0.h1, %1.h0, %2.b3, %3");
    VIDEO("vadd.u32.u32.u32.sat", "%0.h1, %1.h0, %2.h1, %3");
    VIDEO("vadd.u32.u32.u32.sat", "%0.b0, %1.b1, %2.b3, %3");
    VIDEO("vadd.u32.u32.u32.sat", "%0.b1, %1.b1, %2.b3, %3");
    VIDEO("vsub.s32.s32.s32", "%0.b2, %1, %2, %3");
    VIDEO("vmax.s32.s32.s32", "%0.h0, %1, %2, %3");
    VIDEO("vmad.u32.u32.u32.sat", "%0, %1.h0, %2.h1, %3");
    OP2("vshl.u32.u32.u32.clamp", R);
    OP2("vshl.u32.u32.u32.wrap", R);
    OP3("vshr.s32.s32.u32.clamp.add", R);
    OP2("vshr.u32.u32.u32.wrap", R);
    OP3("vmad.u32.u32.u32", R);
    VIDEO("vmad.s32.s32.s32.sat", "%0, %1.h0, %2.h1, %3");
    VIDEO("vmad.u32.u32.u32.po.shr7", "%0, %1.b0, %2.b1, %3");
}
