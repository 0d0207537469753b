// An operand is a W. In a form with any 64-bit operand, which works on half the lanes at a time, it
// is an L or an HW.
#include "device/cpu/native/forms.h"

#include "device/cpu/warp.h"

enum {
    SCALAR = FORM_SCALAR,
    BLIND = FORM_IGNORES_NANS,
    PASSES = FORM_PASSES_NANS,
    QUIET = FORM_IGNORES_NANS | FORM_QUIETENS,
};

// clang-format off
#define COMPARISON(name, traits, AS, relation) {name, traits, AS "(a) " relation " " AS "(b)"}
#define LONG_COMPARISON(name, traits, AS, relation) {name, traits, "low_words(" AS "(a) " relation " " AS "(b))"}
#define ORDERS(X, t, traits, AS) \
    X("lt_" t, traits, AS, "<"), X("le_" t, traits, AS, "<="), X("gt_" t, traits, AS, ">"), X("ge_" t, traits, AS, ">=")
#define REAL_ORDERS(X, t, AS, OF) \
    ORDERS(X, t, BLIND, AS), X("eq_" t, BLIND, AS, "=="), X("neu_" t, BLIND, AS, "!="), \
    {"ltu_" t, BLIND, "~" OF "(" AS "(a) >= " AS "(b))"}, {"leu_" t, BLIND, "~" OF "(" AS "(a) > " AS "(b))"}, \
    {"gtu_" t, BLIND, "~" OF "(" AS "(a) <= " AS "(b))"}, {"geu_" t, BLIND, "~" OF "(" AS "(a) < " AS "(b))"}

#define ON_HALVES(name, result) \
    {name "_f16", FORM_HALVES, "HALF_AT(0, " result ")"}, \
    {name "_f16x2", FORM_HALVES, "HALF_AT(0, " result ") | HALF_AT(16, " result ")"}

// By the names of the loops in lanes.c.
static const struct {
    const char *names;
    unsigned traits;
    const char *result;
} loops[] = {
    {"add_32 add_64", SCALAR, "a + b"},
    {"sub_32 sub_64", SCALAR, "a - b"},
    {"mul_32 mul_64", SCALAR, "a * b"},
    {"mad_32 mad_64", SCALAR, "a * b + c"},
    {"neg_32 neg_64", SCALAR, "-a"},
    {"and_32 and_64", SCALAR, "a & b"},
    {"or_32 or_64", SCALAR, "a | b"},
    {"xor_32 xor_64", SCALAR, "a ^ b"},
    {"not_32 not_64", SCALAR, "~a"},
    {"selp_32", SCALAR | PASSES, "pick(c, a, b)"},
    {"selp_64", SCALAR | PASSES, "pick_long(widen_signed(c), a, b)"},
    {"mov_32 mov_64", SCALAR | PASSES, "a"},
    {"same_64", SCALAR, "a"},
    {"join_32", SCALAR, "U16(a) | b << 16"},
    {"join_64", SCALAR, "widen(a) | widen(b) << 32"},
    {"piece_64", SCALAR, "low_words(a >> CONVERT(b & 63, L))"},
    ORDERS(COMPARISON, "s16", SCALAR, "S16"),
    ORDERS(COMPARISON, "u16", SCALAR, "U16"),
    ORDERS(COMPARISON, "s32", SCALAR, "(I)"),
    ORDERS(COMPARISON, "u32", SCALAR, ""),
    ORDERS(LONG_COMPARISON, "s64", SCALAR, "(B)"),
    ORDERS(LONG_COMPARISON, "u64", SCALAR, ""),
    COMPARISON("eq_16", SCALAR, "U16", "=="), COMPARISON("ne_16", SCALAR, "U16", "!="),
    COMPARISON("eq_32", SCALAR, "", "=="), COMPARISON("ne_32", SCALAR, "", "!="),
    LONG_COMPARISON("eq_64", SCALAR, "", "=="), LONG_COMPARISON("ne_64", SCALAR, "", "!="),
    {"min_s16", SCALAR, "min_int(S16(a), S16(b))"},
    {"max_s16", SCALAR, "max_int(S16(a), S16(b))"},
    {"min_u16", SCALAR, "min_word(U16(a), U16(b))"},
    {"max_u16", SCALAR, "max_word(U16(a), U16(b))"},
    {"min_s32", SCALAR, "min_int((I)a, (I)b)"},
    {"max_s32", SCALAR, "max_int((I)a, (I)b)"},
    {"min_u32", SCALAR, "min_word(a, b)"},
    {"max_u32", SCALAR, "max_word(a, b)"},
    {"min_s64", SCALAR, "pick_long((B)a < (B)b, a, b)"},
    {"max_s64", SCALAR, "pick_long((B)a > (B)b, a, b)"},
    {"min_u64", SCALAR, "pick_long(a < b, a, b)"},
    {"max_u64", SCALAR, "pick_long(a > b, a, b)"},
    {"abs_32", SCALAR, "max_int((I)a, (I)-a)"},
    {"wide_s32", SCALAR, "low_signed_product(widen(a), widen(b))"},
    {"wide_u32", SCALAR, "low_product(widen(a), widen(b))"},
    {"mad_wide_s32", SCALAR, "low_signed_product(widen(a), widen(b)) + c"},
    {"mad_wide_u32", SCALAR, "low_product(widen(a), widen(b)) + c"},
    {"wide_s16", SCALAR, "S16(a) * S16(b)"},
    {"wide_u16", SCALAR, "U16(a) * U16(b)"},
    {"high_s32", SCALAR, "high_word(a, b, true)"},
    {"high_u32", SCALAR, "high_word(a, b, false)"},
    {"high_u16", SCALAR, "U16(a) * U16(b) >> 16"},
    {"mul_s24", SCALAR, "S24(a) * S24(b)"},
    {"mul_u24", SCALAR, "(a & 0xffffff) * (b & 0xffffff)"},
    {"div_s32", SCALAR, "SIGNED_QUOTIENT(a, b)"},
    {"rem_s32", SCALAR, "SIGNED_REST(a, b)"},
    {"div_u32", SCALAR, "QUOTIENT(a, b)"},
    {"rem_u32", SCALAR, "REST(a, b)"},
    {"shl_32", SCALAR, "shift_left(a, b)"},
    {"shr_u32", SCALAR, "shift_right(a, b)"},
    {"shr_u16", SCALAR, "shift_right(U16(a), b)"},
    {"shr_s32", SCALAR, "shift_signed(a, b)"},
    {"shr_s16", SCALAR, "shift_signed((W)S16(a), b)"},
    {"shl_64", SCALAR, "a << CONVERT(b & 63, L) & (L)CONVERT(b < 64, B)"},
    {"shr_u64", SCALAR, "a >> CONVERT(b & 63, L) & (L)CONVERT(b < 64, B)"},
    {"shr_s64", SCALAR, "(B)a >> CONVERT((b | (HW)(b > 63)) & 63, B)"},
    {"popc", SCALAR, "ones_in(a)"},
    {"clz", SCALAR, "leading_zeroes(a)"},
    {"bfind", SCALAR, "leading_zeroes(a) | (W)(a == 0)"},
    {"prmt", 0, "picked_bytes(a, b, c)"},
    {"from_u8", SCALAR, "BITS <= 8 ? a : a & 255"},
    {"from_s8", SCALAR, "(I)(a << 24) >> 24"},
    {"from_u16", SCALAR, "U16(a)"},
    {"from_s16", SCALAR, "S16(a)"},
    {"widen_u16", SCALAR, "widen(U16(a))"},
    {"widen_u32", SCALAR, "widen(a)"},
    {"widen_s32", SCALAR, "widen_signed(a)"},
    {"narrow_64", SCALAR, "low_words(a)"},
    {"float_u16", FORM_QUIETENS, "CONVERT((I)U16(a), F)"},
    {"float_s16", FORM_QUIETENS, "CONVERT(S16(a), F)"},
    {"float_u32", FORM_QUIETENS, "BITS < 32 ? CONVERT((I)a, F) : CONVERT(a, F)"},
    {"float_s32", FORM_QUIETENS, "CONVERT((I)a, F)"},
    {"double_u16", 0, "double_of_int(U16(a))"},
    {"double_u32", 0, "double_of_word(a)"},
    {"double_s32", 0, "double_of_int(a)"},
    {"double_f32", PASSES, "double_of((HF)a)"},
    {"float_f64", PASSES, "float_of((D)a)"},
    {"cut_s32", BLIND, "to_int((F)a)"},
    {"cut_u32", BLIND, "to_word((F)a)"},
    {"near_s32", BLIND, "to_int(nearest((F)a))"},
    {"near_u32", BLIND, "to_word(nearest((F)a))"},
    {"near_f32", QUIET, "SINGLE(nearest((F)a))"},
    {"cut_f32", QUIET, "SINGLE(cut((F)a))"},
    {"floor_f32", QUIET, "SINGLE(below((F)a))"},
    {"floor_ftz", QUIET, "SINGLE(below(flush(a)))"},
    {"sat_f32", QUIET, "lesser(greater((F)a, (F){0}), (F){0} + 1)"},
    {"sat_ftz", QUIET, "lesser(greater(flush(a), (F){0}), (F){0} + 1)"},
    REAL_ORDERS(COMPARISON, "f32", "(F)", ""),
    REAL_ORDERS(COMPARISON, "ftz", "flush", ""),
    REAL_ORDERS(LONG_COMPARISON, "f64", "(D)", "low_words"),
    {"add_f32", BLIND, "SINGLE((F)a + (F)b)"},
    {"sub_f32", BLIND, "SINGLE((F)a - (F)b)"},
    {"mul_f32", BLIND, "SINGLE((F)a * (F)b)"},
    {"fma_f32", QUIET, "SINGLE(fused((F)a, (F)b, (F)c))"},
    {"fma_rm", QUIET, "SINGLE(fma_down((F)a, (F)b, (F)c))"},
    {"div_f32", BLIND, "SINGLE((F)a / (F)b)"},
    {"rcp_f32", QUIET, "SINGLE(1 / (F)a)"},
    {"sqrt_f32", QUIET, "SINGLE(root((F)a))"},
    {"neg_f32", BLIND, "SINGLE((F)(a ^ SIGN))"},
    {"abs_f32", BLIND, "SINGLE(magnitude(a))"},
    {"min_f32", QUIET, "SINGLE(least((F)a, (F)b))"},
    {"max_f32", QUIET, "SINGLE(most((F)a, (F)b))"},
    {"add_ftz", BLIND, "SINGLE(flush((W)(flush(a) + flush(b))))"},
    {"sub_ftz", BLIND, "SINGLE(flush((W)(flush(a) - flush(b))))"},
    {"mul_ftz", BLIND, "SINGLE(flushed_product(flush(a), flush(b)))"},
    {"fma_ftz", QUIET, "SINGLE(flushed_fma(flush(a), flush(b), flush(c)))"},
    {"div_ftz", BLIND, "SINGLE(unless_huge(flush(a), flush(b), flushed_quotient(flush(a), flush(b))))"},
    {"sqrt_ftz", QUIET, "SINGLE(root(flush(a)))"},
    {"neg_ftz", BLIND, "SINGLE(flush(a ^ SIGN))"},
    {"abs_ftz", BLIND, "SINGLE(flush(a & ~SIGN))"},
    {"min_ftz", QUIET, "SINGLE(least(flush(a), flush(b)))"},
    {"max_ftz", QUIET, "SINGLE(most(flush(a), flush(b)))"},
    {"rcp_ftz", QUIET, "SINGLE(flush((W)(1 / flush(a))))"},
    {"ex2_ftz", QUIET, "quick_ex2(HERE, a)"},
    {"float_f16", FORM_HALVES | FORM_QUIETENS, "SINGLE(from_half(a))"},
    {"half_f32", FORM_HALVES | BLIND, "to_half((F)a)"},
    {"halves_f32", FORM_HALVES | BLIND, "to_half((F)a) << 16 | to_half((F)b)"},
    ON_HALVES("add", "HALF(a) + HALF(b)"),
    ON_HALVES("sub", "HALF(a) - HALF(b)"),
    ON_HALVES("mul", "HALF(a) * HALF(b)"),
    ON_HALVES("fma", "odd_sum(HALF(a) * HALF(b), HALF(c))"),
    {"add_f64", PASSES, "TWICE((D)a + (D)b, a, b, b)"},
    {"sub_f64", PASSES, "TWICE((D)a - (D)b, a, b, b)"},
    {"mul_f64", PASSES, "TWICE((D)a * (D)b, a, b, b)"},
    {"div_f64", PASSES, "TWICE((D)a / (D)b, a, b, b)"},
    {"fma_f64", PASSES, "TWICE(fused_double((D)a, (D)b, (D)c), a, c, b)"},
};

// Those that have no loop. The widths, in words, are of the result and then of the inputs.
static const struct {
    PtxOpcode opcode;
    const char *modifiers, *widths;
    unsigned traits;
    const char *result;
} others[] = {
    {OP_ex2, ".approx.f32", "11", QUIET, "quick_ex2(HERE, a)"},
    {OP_lg2, ".approx.f32 .approx.ftz.f32", "11", QUIET, "quick_lg2(HERE, a)"},
    {OP_rsqrt, ".approx.f32 .approx.ftz.f32", "11", QUIET, "quick_rsqrt(HERE, a)"},
    {OP_sin, ".approx.f32 .approx.ftz.f32", "11", QUIET, "quick_sine(HERE, a, 0)"},
    {OP_cos, ".approx.f32 .approx.ftz.f32", "11", QUIET, "quick_sine(HERE, a, 0.5)"},
    {OP_sqrt, ".approx.f32", "11", QUIET, "SINGLE(root((F)a))"},
    {OP_sqrt, ".rn.ftz.f32", "11", QUIET, "SINGLE(root(flush(a)))"},
    {OP_rcp, ".approx.f32", "11", QUIET, "SINGLE(1 / (F)a)"},
    {OP_div, ".full.f32", "111", BLIND, "SINGLE((F)a / (F)b)"},
    {OP_div, ".approx.f32", "111", BLIND, "SINGLE(unless_huge((F)a, (F)b, (F)a / (F)b))"},
    {OP_div, ".rn.ftz.f32 .full.ftz.f32", "111", BLIND, "SINGLE(flushed_quotient(flush(a), flush(b)))"},
    {OP_add, ".rz.f32", "111", BLIND, "SINGLE(sum_towards_zero((F)a, (F)b))"},
    {OP_mad, ".rn.f32", "1111", QUIET, "SINGLE(fused((F)a, (F)b, (F)c))"},
    {OP_copysign, ".f32", "111", 0, "pick(splat(SIGN), a, b)"},
    {OP_copysign, ".f64", "222", 0, "pick_long(splat_long(LONG_SIGN), a, b)"},
    {OP_setp, ".ne.f32", "111", BLIND, "((F)a < (F)b) | ((F)a > (F)b)"},
    {OP_setp, ".equ.f32", "111", BLIND, "~(((F)a < (F)b) | ((F)a > (F)b))"},
    {OP_setp, ".nan.f32 .nan.ftz.f32", "111", BLIND, "((F)a != (F)a) | ((F)b != (F)b)"},
    {OP_setp, ".num.f32 .num.ftz.f32", "111", BLIND, "((F)a == (F)a) & ((F)b == (F)b)"},
    {OP_setp, ".ne.f64", "122", BLIND, "low_words(((D)a < (D)b) | ((D)a > (D)b))"},
    {OP_setp, ".equ.f64", "122", BLIND, "~low_words(((D)a < (D)b) | ((D)a > (D)b))"},
    {OP_setp, ".num.f64", "122", BLIND, "low_words(((D)a == (D)a) & ((D)b == (D)b))"},
    {OP_setp, ".nan.f64", "122", BLIND, "low_words(((D)a != (D)a) | ((D)b != (D)b))"},
    {OP_cvt, ".rpi.f32.f32", "11", QUIET, "SINGLE(above((F)a))"},
    {OP_cvt, ".rmi.s32.f32", "11", BLIND, "to_int(below((F)a))"},
    {OP_cvt, ".rmi.ftz.s32.f32", "11", BLIND, "to_int(below(flush(a)))"},
    {OP_cvt, ".rpi.s32.f32", "11", BLIND, "to_int(above((F)a))"},
    {OP_cvt, ".rzi.u16.f32 .rzi.ftz.u16.f32", "11", BLIND, "min_word(to_word((F)a), splat(65535))"},
    {OP_cvt, ".rzi.s16.f32 .rzi.ftz.s16.f32", "11", BLIND, "max_int(min_int((I)to_int((F)a), (I){0} + 32767), (I){0} - 32768)"},
    {OP_cvt, ".rzi.u8.f32 .rzi.sat.u8.f32", "11", BLIND, "min_word(to_word((F)a), splat(255))"},
    {OP_cvt, ".rni.u8.f32 .rni.sat.u8.f32", "11", BLIND, "min_word(to_word(nearest((F)a)), splat(255))"},
    {OP_cvt, ".sat.u8.s32", "11", 0, "min_int(max_int((I)a, (I){0}), (I){0} + 255)"},
    {OP_cvt, ".rn.f32.u8", "11", FORM_QUIETENS, "CONVERT((I)a & 255, F)"},
    {OP_cvt, ".rn.f32.u64", "12", FORM_QUIETENS, "CONVERT(a, HF)"},
    {OP_cvt, ".rn.f32.s64", "12", FORM_QUIETENS, "CONVERT((B)a, HF)"},
    {OP_cvt, ".rn.f64.u64", "22", 0, "CONVERT(a, D)"},
    {OP_cvt, ".rn.f64.s64", "22", 0, "CONVERT((B)a, D)"},
    {OP_cvt, ".rn.f64.s16", "21", 0, "double_of_int((HW)((HI)(a << 16) >> 16))"},
    {OP_cvt, ".ftz.f64.f32", "21", 0, "double_of((HF)PICK(HW, (a & ~SIGN) > 0x7f800000, ~SIGN + (HW){0}, a & (SIGN | (HW)((a & 0x7f800000) != 0))))"},
    {OP_cvt, ".rzi.s32.f64", "12", BLIND, "double_to_int((D)a)"},
    {OP_cvt, ".rni.s32.f64", "12", BLIND, "double_to_int(nearest_double((D)a))"},
    {OP_cvt, ".rzi.u32.f64", "12", BLIND, "double_to_word((D)a)"},
    {OP_cvt, ".rni.f64.f64", "22", PASSES, "TWICE(nearest_double((D)a), a, a, a)"},
    {OP_cvt, ".rmi.f64.f64", "22", PASSES, "TWICE(below_double((D)a), a, a, a)"},
    {OP_cvt, ".rpi.f64.f64", "22", PASSES, "TWICE(above_double((D)a), a, a, a)"},
    {OP_cvt, ".rzi.f64.f64", "22", PASSES, "TWICE(cut_double((D)a), a, a, a)"},
    {OP_cvt, ".u16.u64", "12", 0, "low_words(a) & 0xffff"},
    {OP_cvt, ".u64.u8", "21", 0, "widen(a & 255)"},
    {OP_cvt, ".s64.s16", "21", 0, "widen_signed((HW)((HI)(a << 16) >> 16))"},
    {OP_cvt, ".s64.s32", "22", 0, "widen_signed(low_words(a))"},
    {OP_sqrt, ".rn.f64", "22", PASSES, "TWICE(root_double((D)a), a, a, a)"},
    {OP_rcp, ".rn.f64", "22", PASSES, "TWICE(1 / (D)a, a, a, a)"},
    {OP_neg, ".f64", "22", PASSES, "TWICE((D)(a ^ LONG_SIGN), a, a, a)"},
    {OP_abs, ".f64", "22", PASSES, "TWICE(magnitude_double(a), a, a, a)"},
    {OP_min, ".f64", "222", PASSES, "TWICE(least_double((D)a, (D)b), a, b, b)"},
    {OP_max, ".f64", "222", PASSES, "TWICE(most_double((D)a, (D)b), a, b, b)"},
    {OP_abs, ".s16", "11", 0, "pick(S16(a) < 0, -a, a)"},
    {OP_mul, ".hi.s16", "111", 0, "S16(a) * S16(b) >> 16"},
    {OP_mul, ".hi.u64", "222", 0, "high_long(a, b)"},
    {OP_mul, ".hi.s64", "222", 0, "high_long(a, b) - (b & (L)((B)a < 0)) - (a & (L)((B)b < 0))"},
    {OP_div, ".u16", "111", 0, "SIGNED_QUOTIENT(U16(a), U16(b))"},
    {OP_div, ".s16", "111", 0, "SIGNED_QUOTIENT(S16(a), S16(b))"},
    {OP_rem, ".u16", "111", 0, "SIGNED_REST(U16(a), U16(b))"},
    {OP_rem, ".s16", "111", 0, "SIGNED_REST(S16(a), S16(b))"},
    {OP_sad, ".u32", "1111", 0, "c + max_word(a, b) - min_word(a, b)"},
    {OP_sad, ".s32", "1111", 0, "c + (W)max_int((I)a, (I)b) - (W)min_int((I)a, (I)b)"},
    {OP_dp4a, ".u32.u32", "1111", 0, "c + byte_products(a, b)"},
    {OP_bfe, ".u32", "1111", 0, "shift_right(a, b & 255) & low_mask(c & 255)"},
    {OP_bfi, ".b32", "11111", 0, "field_insert(a, b, c & 255, d & 255)"},
    {OP_lop3, ".b32", "11111", 0, "logic_by_table(a, b, c, d)"},
    {OP_shf, ".l.wrap.b32", "1111", 0, "b << (c & 31) | shift_right(a, 32 - (c & 31))"},
    {OP_shf, ".r.wrap.b32", "1111", 0, "a >> (c & 31) | shift_left(b, 32 - (c & 31))"},
};
// clang-format on

static Form form_of_loop(const Op *op, unsigned lanes) {
    Form form = {.source = lanes_source(op->loop)};
    for (size_t i = 0; i < COUNT_OF(loops) && !form.result; i++)
        if (form_is(&form, loops[i].names) && (lanes > 4 || !(loops[i].traits & FORM_HALVES)))
            form.result = loops[i].result, form.traits = loops[i].traits;
    return form;
}

// An input is read as wide as the form has it, which would show bits that a narrow register lacks.
static bool widths_fit(const Op *op, const char *widths, Form *form) {
    bool fits = (widths[0] == '2') == reg_is_wide(op->out[0]);
    for (size_t i = 0; widths[i] && i < COUNT_OF(form->source.wide); i++) {
        form->source.wide[i] = widths[i] == '2';
        fits &= !i || !form->source.wide[i] || reg_is_wide(op->in[i - 1]);
    }
    return fits;
}

Form form_of(const Op *op, unsigned lanes) {
    if (op->loop)
        return form_of_loop(op, lanes);
    for (size_t i = 0; op->run == run_scalar && !HAS(&op->mode, second) && i < COUNT_OF(others);
         i++) {
        Form form = {.result = others[i].result, .traits = others[i].traits};
        if (others[i].opcode == op->source->opcode &&
            string_in(op->source->modifiers, others[i].modifiers) &&
            widths_fit(op, others[i].widths, &form))
            return form;
    }
    return (Form){0};
}
