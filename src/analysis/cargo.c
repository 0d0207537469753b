// LINEAGE_DATA would not do: it passes over guards, by which a pixel can set an index.
#include "analysis/cargo.h"

enum { MOST_ROUNDS = 16 };

static bool holds(const bool *is_data, const PtxOperand *operand) {
    bool found = operand->kind == OPERAND_REGISTER && is_data[operand->index];
    for (size_t i = 0; operand->kind >= OPERAND_ADDRESS && i < operand->count; i++)
        found |= holds(is_data, &operand->items[i]);
    return found;
}

// Whether that was news.
static bool mark(bool *is_data, const PtxOperand *operand) {
    bool is_new = operand->kind == OPERAND_REGISTER && !is_data[operand->index];
    if (is_new)
        is_data[operand->index] = true;
    for (size_t i = 0; operand->kind >= OPERAND_VECTOR && i < operand->count; i++)
        is_new |= mark(is_data, &operand->items[i]);
    return is_new;
}

// The operands that the instruction goes by are all but its result, or what it writes out.
static bool goes_by_data(const bool *is_data, const PtxInstruction *instruction) {
    bool writes_out = instruction->opcode == OP_sust ||
                      (instruction->opcode == OP_st && instruction->space == SPACE_GLOBAL),
         found = instruction->guarded && is_data[instruction->guard];
    for (size_t i = ptx_has_result(instruction); i < instruction->operand_count; i++)
        found |= !(writes_out && i) && holds(is_data, &instruction->operands[i]);
    return found;
}

const bool *cargo_find(Arena *arena, const PtxFunction *kernel) {
    bool *is_data = arena_array(arena, kernel->registers.count, sizeof *is_data),
         *cargo = arena_array(arena, kernel->instructions.count, sizeof *cargo);
    for (size_t round = 0; is_data && cargo && round < MOST_ROUNDS; round++) {
        bool has_grown = false;
        for (size_t i = 0; i < kernel->instructions.count; i++) {
            const PtxInstruction *instruction = &kernel->instructions.items[i];
            PtxFamily family = ptx_family(instruction);
            cargo[i] = goes_by_data(is_data, instruction);
            // What a callee, an asynchronous copy or a carry passes on is out of sight.
            if (instruction->opcode == OP_call || family == FAMILY_ASYNC ||
                ptx_does(instruction, TAKES_CARRY) || (cargo[i] && family != FAMILY_COMPUTE))
                return NULL;
            bool reads = ptx_does(instruction, LOADS) && instruction->space != SPACE_PARAM &&
                         instruction->space != SPACE_CONST;
            if ((cargo[i] || reads) && ptx_has_result(instruction))
                has_grown |= mark(is_data, instruction->operands);
        }
        if (!has_grown)
            return cargo;
    }
    return NULL;
}
