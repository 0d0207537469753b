// Bounds checks. An axis is guarded if a thread far out along it can reach no store: comparisons
// with its index are decided as they would be for that thread, and the branches are followed.
#include "kernel/tracer.h"

enum { MAX_BOUNDS = 32 };

typedef enum { MAYBE, NO, YES } Truth;

static Truth truth_not(Truth truth, bool negate) {
    return !negate || truth == MAYBE ? truth : truth == YES ? NO : YES;
}

// The sign that the difference takes far out along the axis; 0 if that does not decide it.
static int far_sign(const Poly *difference, Atom axis) {
    int sign = 0;
    if (!difference || poly_has_opaque(difference))
        return 0;
    EACH_TERM (term, difference) {
        for (Atom other = 0; other < 3; other++)
            if (other != axis && term_has(term, ATOM_BLOCK + other))
                return 0;
        if (term_has(term, ATOM_BLOCK + axis))
            sign = term->coefficient > 0 ? 1 : -1;
    }
    return sign;
}

static Truth truth_of(const PtxOperand *operand, const Truth *predicates) {
    return operand->kind == OPERAND_REGISTER
               ? truth_not(predicates[operand->index], operand->negated)
               : MAYBE;
}

static Truth decide(const PtxInstruction *instruction, const Step *step, Atom axis,
                    const Truth *predicates) {
    int sign = far_sign(step->difference, axis);
    if (sign)
        return ptx_has(instruction, sign > 0 ? "gt ge hi hs ne" : "lt le lo ls ne") ? YES : NO;
    if (instruction->types[0] != PTX_PRED || instruction->operand_count < 2)
        return MAYBE;
    Truth a = truth_of(&instruction->operands[1], predicates);
    if (instruction->operand_count == 2)
        return ptx_is(instruction, "mov not") ? truth_not(a, ptx_is(instruction, "not")) : MAYBE;
    Truth b = truth_of(&instruction->operands[2], predicates),
          wins = ptx_is(instruction, "or") ? YES : NO;
    if (!ptx_is(instruction, "and or"))
        return MAYBE;
    return a == wins || b == wins ? wins : a == b ? a : MAYBE;
}

// For each instruction, whether its guard lets it run.
static void decide_guards(Tracer *t, Atom axis, Truth *runs) {
    const PtxFunction *kernel = t->signature->kernel.function;
    Truth *predicates = arena_array(&t->scratch, kernel->registers.count, sizeof *predicates);
    bool *set = arena_array(&t->scratch, kernel->registers.count, sizeof *set);
    for (size_t i = 0; predicates && set && i < kernel->instructions.count; i++) {
        const PtxInstruction *instruction = &kernel->instructions.items[i];
        runs[i] = instruction->guarded
                      ? truth_not(predicates[instruction->guard], instruction->guard_negated)
                      : YES;
        if (!instruction->operand_count || instruction->operands[0].kind != OPERAND_REGISTER)
            continue;
        uint32_t target = instruction->operands[0].index;
        Truth truth =
            instruction->guarded ? MAYBE : decide(instruction, &t->steps[i], axis, predicates);
        predicates[target] = set[target] && predicates[target] != truth ? MAYBE : truth;
        set[target] = true;
    }
}

static bool reaches_effect(Tracer *t, const Truth *runs) {
    const PtxFunction *kernel = t->signature->kernel.function;
    size_t count = kernel->instructions.count;
    bool *seen = arena_array(&t->scratch, count, sizeof *seen);
    VEC(size_t) pending = {0};
    VEC_ADD(&t->scratch, &pending, 0);
    while (seen && pending.count) {
        for (size_t i = pending.items[--pending.count]; i < count && !seen[i]; i++) {
            const PtxInstruction *instruction = &kernel->instructions.items[i];
            seen[i] = true;
            if (runs[i] == NO)
                continue;
            if (t->steps[i].has_effect || ptx_is(instruction, "brx"))
                return true;
            if (ptx_is(instruction, "bra") && instruction->operand_count &&
                instruction->operands[0].kind == OPERAND_LABEL)
                VEC_ADD(&t->scratch, &pending, instruction->operands[0].label->instruction);
            if (runs[i] == YES && ptx_is(instruction, "bra ret exit trap"))
                break;
        }
    }
    return false;
}

void tracer_find_guards(Tracer *t) {
    size_t count = t->signature->kernel.function->instructions.count;
    Truth *runs = arena_array(&t->scratch, count, sizeof *runs);
    for (Atom index = 0; runs && index < 3; index++) {
        Axis *axis = &t->signature->axes[index];
        for (size_t i = 0; i < count && axis->bounds.count < MAX_BOUNDS; i++) {
            Poly bound;
            int sign = far_sign(t->steps[i].difference, index);
            if (sign && poly_add_scaled(&(Poly){0}, t->steps[i].difference, sign, &bound))
                VEC_ADD(t->arena, &axis->bounds, bound);
        }
        decide_guards(t, index, runs);
        axis->guarded = axis->bounds.count && !reaches_effect(t, runs);
    }
}
