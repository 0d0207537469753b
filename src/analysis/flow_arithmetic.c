// Integer arithmetic on polynomials. Overflow and truncation are ignored: an index that wraps is
// not one that can be planned for.
#include "analysis/tracer.h"

#include "base/checked.h"

static bool is_multiple(const Poly *poly, int64_t of) {
    EACH_TERM (term, poly)
        if (term->coefficient % of)
            return false;
    return true;
}

static bool shift(const PtxInstruction *instruction, const Poly *a, const Poly *b, Poly *result) {
    int64_t bits;
    if (!poly_is_constant(b, &bits) || bits < 0 || bits > 48)
        return false;
    int64_t factor = (int64_t)1 << bits;
    if (instruction->opcode == OP_shl)
        return poly_add_scaled(&(Poly){0}, a, factor, result);
    *result = *a;
    for (size_t i = 0; i < result->count; i++)
        result->terms[i].coefficient /= factor;
    return is_multiple(a, factor);
}

// The compiler writes 4 * i + 1 with an `or`, and widens a short with an `and`.
static bool mask(const PtxInstruction *instruction, const Poly *a, const Poly *b, Poly *result) {
    int64_t bits;
    if (!poly_is_constant(b, &bits) || bits <= 0 || bits > UINT32_MAX)
        return false;
    if (instruction->opcode == OP_or)
        return is_multiple(a, (int64_t)1 << (64 - __builtin_clzll((uint64_t)bits))) &&
               poly_add_scaled(a, b, 1, result);
    int64_t low = bits & -bits, top = bits + low;
    *result = *a;
    return (top == 1 << 16 || top == 1 << 24 || top == (int64_t)1 << 32) && is_multiple(a, low);
}

static bool compute_poly(const PtxInstruction *instruction, const Value *in, size_t count,
                         Poly *result) {
    const Poly *a = &in[0].poly, *b = &in[1].poly, minus_one = poly_constant(-1);
    *result = *a;
    if (count + 1 != ptx_opcodes[instruction->opcode].least || ptx_has(instruction, "hi"))
        return false;
    switch (instruction->opcode) {
    case OP_mov:
    case OP_cvt:
    case OP_cvta: return true;
    case OP_neg: return poly_add_scaled(&(Poly){0}, a, -1, result);
    case OP_not: return poly_add_scaled(&minus_one, a, -1, result);
    case OP_add: return poly_add_scaled(a, b, 1, result);
    case OP_sub: return poly_add_scaled(a, b, -1, result);
    case OP_mul:
    case OP_mul24: return poly_multiply(a, b, result);
    case OP_mad:
    case OP_mad24:
        return poly_multiply(a, b, result) && poly_add_scaled(result, &in[2].poly, 1, result);
    case OP_shl:
    case OP_shr: return shift(instruction, a, b, result);
    case OP_or:
    case OP_and: return mask(instruction, a, b, result);
    default: return false;
    }
}

static bool is_sum(const PtxInstruction *instruction) {
    PtxOpcode op = instruction->opcode;
    return op == OP_add || op == OP_sub || (op == OP_mad && !ptx_has(instruction, "hi"));
}

static void note_comparison(Tracer *t, const Value *a, const Value *b) {
    Poly *difference = t->depth || t->walk ? NULL : arena_alloc(&t->scratch, sizeof *difference);
    if (difference && poly_add_scaled(&a->poly, &b->poly, -1, difference))
        t->effect->difference = difference;
}

Value tracer_compute(Tracer *t, const PtxInstruction *instruction) {
    Value in[4] = {0}, out = {0};
    size_t count = MIN(instruction->operand_count - 1, COUNT_OF(in));
    bool chooses = ptx_does(instruction, CHOOSES) && count >= 2;
    for (size_t i = 0; i < (chooses ? 2 : count); i++) {
        in[i] = tracer_read(t, &instruction->operands[i + 1]);
        atoms_merge(&out.depends, &in[i].depends);
    }
    if (atoms_have_index(&out.depends))
        atoms_merge(&t->meet_index, &out.depends);
    bool is_float = ptx_type_is_float(instruction->types[0]);
    bool is_integer =
        !is_float && !ptx_type_is_float(instruction->types[1]) && instruction->types[0] != PTX_PRED;
    if (instruction->opcode == OP_cvta && ptx_has(instruction, "to") &&
        instruction->space == SPACE_GLOBAL)
        tracer_claim_pointer(t, &in[0]);
    if (instruction->opcode == OP_setp && is_integer && count == 2)
        note_comparison(t, &in[0], &in[1]);

    if (chooses && is_integer && tracer_extreme(t, instruction, in, &out.poly))
        return out;
    if (chooses && is_integer) {
        // The side that is not a constant says more.
        int64_t ignored;
        bool swap = poly_is_constant(&in[0].poly, &ignored);
        return tracer_join(t, &in[swap], &in[!swap]);
    }
    // An unsigned division's reciprocal is printed as a negative number.
    int64_t constant;
    if (instruction->opcode == OP_mul && ptx_has(instruction, "wide") &&
        instruction->types[0] == PTX_U32 && poly_is_constant(&in[1].poly, &constant))
        in[1].poly = poly_constant((uint32_t)constant);
    if (!is_integer || !(compute_poly(instruction, in, count, &out.poly) ||
                         (count == 2 && tracer_divide(t, instruction, in, &out))))
        out = is_integer && is_sum(instruction) ? tracer_blurred(t, out.depends)
                                                : tracer_opaque(t, out.depends);
    out.is_float = is_float || (instruction->opcode == OP_mov && in[0].is_float);
    return out;
}
