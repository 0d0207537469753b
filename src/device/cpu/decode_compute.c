// Instructions that touch no memory.
#include "device/cpu/decoder.h"

#include "base/checked.h"

static void emit_scalar(Decoder *d, const Operation *operation, Mode mode, Reg out, const Reg *in) {
    Op *op = decoder_emit(d, run_scalar);
    op->compute = operation->compute;
    op->mode = mode;
    op->out[0] = out;
    for (size_t i = 0; i < MAX_INPUTS; i++)
        op->in[i] = in[i];
}

// A loop serves only if each register is as wide as it expects.
static void emit_result(Decoder *d, const Operation *operation, Mode mode, LaneForm form, Reg out,
                        const Reg *in) {
    bool fits = form.loop && form.wide[0] == reg_is_wide(out);
    for (size_t i = 0; i < 3; i++)
        fits &= !in[i] || form.wide[i + 1] == reg_is_wide(in[i]);
    emit_scalar(d, operation, mode, out, in);
    if (fits && d->code->ops.count)
        d->code->ops.items[d->code->ops.count - 1].loop = form.loop;
}

static PtxType input_type(const PtxInstruction *instruction, const Mode *mode, size_t index) {
    return ptx_is(instruction, "cvt set") || (index == 2 && ptx_is(instruction, "slct"))
               ? mode->types[1]
               : mode->types[0];
}

static void decode_join(Decoder *d, const Operation *move, Mode mode) {
    const PtxOperand *operands = d->instruction->operands;
    Reg in[MAX_INPUTS] = {0};
    mode.pieces = (uint8_t)MIN(operands[1].count, 4);
    d->refused |= operands[1].count != 2 && operands[1].count != 4;
    for (size_t i = 0; i < mode.pieces; i++)
        in[i] = decoder_input(d, &operands[1].items[i], PTX_B32, false);
    const char *spelling =
        arena_printf(&d->scratch, "join.%u%s", mode.pieces, d->instruction->modifiers);
    emit_result(d, move, mode, lanes_find(spelling), decoder_output(d, operands), in);
}

static void decode_split(Decoder *d, PtxType type) {
    const PtxOperand *operands = d->instruction->operands;
    unsigned bits = type_bits(type);
    Reg whole = decoder_input(d, &operands[1], type, bits == 64);
    for (uint32_t i = 0; i < operands->count; i++)
        decoder_emit_loop(d, bits == 64 ? "piece.b64" : "piece.b32",
                          decoder_output(d, &operands->items[i]), whole,
                          decoder_constant(d, (uint64_t)i * bits / operands->count, false));
}

// The other result is computed first and kept aside, since either may overwrite an input.
static void decode_results(Decoder *d, const Operation *operation, Mode mode, LaneForm form,
                           const Reg *in) {
    const PtxOperand *result = d->instruction->operands;
    bool is_pair = result->kind == OPERAND_PAIR;
    Reg other = is_pair ? decoder_output(d, &result->items[1]) : HAS(&mode, cc) ? d->carry : 0;
    Reg aside = other ? decoder_temporary(d, false) : 0;
    if (other) {
        Mode second = mode;
        second.flags |= FLAG(second);
        emit_scalar(d, operation, second, aside, in);
    }
    emit_result(d, operation, mode, form, decoder_output(d, is_pair ? result->items : result), in);
    if (other)
        decoder_emit_loop(d, "mov.b32", other, aside, REG_ZERO);
}

void decode_compute(Decoder *d) {
    const PtxInstruction *instruction = d->instruction;
    const PtxOperand *operands = instruction->operands;
    size_t inputs = instruction->operand_count - 1;
    Mode mode;
    const Operation *operation = NULL;
    if (mode_parse(instruction, "", &mode)) {
        operation = operation_find(instruction->opcode, &mode);
        mode.variant = operation ? operation->variant : 0;
        operation = operation ? operation : video_parse(instruction, &mode);
    }
    if (!operation || inputs < operation->least || inputs > operation->most) {
        decoder_refuse(d);
    } else if (ptx_is(instruction, "mov") && operands[0].kind == OPERAND_VECTOR) {
        decode_split(d, mode.types[0]);
    } else if (ptx_is(instruction, "mov") && operands[1].kind == OPERAND_VECTOR) {
        decode_join(d, operation, mode);
    } else {
        LaneForm form = lanes_find(
            arena_printf(&d->scratch, "%s%s", instruction->opcode, instruction->modifiers));
        Reg in[MAX_INPUTS] = {0};
        for (size_t i = 0; i < inputs; i++)
            in[i] = decoder_input(d, &operands[i + 1], input_type(instruction, &mode, i),
                                  !form.loop || (i < 3 && form.wide[i + 1]));
        if (ptx_is(instruction, "addc subc madc"))
            in[inputs] = d->carry;
        decode_results(d, operation, mode, form, in);
    }
}
