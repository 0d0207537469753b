// Branches, calls, barriers and what a warp's lanes do together.
#include "device/cpu/decoder.h"

static uint32_t label_target(Decoder *d, const PtxOperand *operand) {
    return operand->kind == OPERAND_LABEL ? (uint32_t)operand->label->instruction
                                          : decoder_refuse(d);
}

static void decode_indexed_branch(Decoder *d) {
    const PtxOperand *operands = d->instruction->operands;
    d->refused |= d->instruction->operand_count != 2 || operands[1].kind != OPERAND_LABEL;
    if (d->refused)
        return;
    Reg index = decoder_input(d, operands, PTX_U32, false);
    Op *op = decoder_emit(d, run_indexed_branch);
    op->in[0] = index;
    for (size_t i = 0; i < operands[1].label->target_count; i++)
        VEC_ADD(d->arena, &op->targets, label_target(d, &operands[1].label->targets[i]));
}

static Places places_of(Decoder *d, const PtxOperand *list) {
    Places places = {0};
    for (size_t i = 0; list && i < list->count; i++) {
        const PtxVariable *variable =
            list->items[i].kind == OPERAND_VARIABLE ? list->items[i].variable : NULL;
        if (variable && d->is_placed[variable->id] && variable->owner == d->routine->function)
            VEC_ADD(d->arena, &places, (Place){d->places[variable->id], (uint32_t)variable->size});
        else
            decoder_refuse(d);
    }
    return places;
}

static Handler *handler_of_call(Decoder *d, const PtxOperand *callee, const Places *arguments) {
    if (callee->kind != OPERAND_FUNCTION || callee->function->is_defined)
        return run_call;
    const char *name = callee->function->name;
    bool prints = string_is(name, "vprintf");
    d->refused |=
        prints ? arguments->count != 2 : !string_is(name, "__assertfail") || arguments->count < 3;
    return prints ? run_printf : run_assert;
}

static void decode_call(Decoder *d) {
    PtxCall call;
    if (!ptx_call_parts(d->instruction, &call)) {
        decoder_refuse(d);
        return;
    }
    Reg callee = decoder_input(d, call.callee, PTX_U64, true);
    Places arguments = places_of(d, call.arguments);
    Op *op = decoder_emit(d, handler_of_call(d, call.callee, &arguments));
    op->in[0] = callee;
    op->arguments = arguments;
    op->results = places_of(d, call.results);
}

// in[0] is the barrier, in[1] the count of threads or 0, and in[2] the vote.
static void decode_barrier(Decoder *d) {
    const PtxInstruction *instruction = d->instruction;
    const PtxOperand *operands = instruction->operands;
    uint8_t kind = decoder_variant(d, "sync arrive popc and or");
    bool votes = kind >= BARRIER_COUNT;
    size_t numbers = instruction->operand_count - (votes ? 2 : 0);
    d->refused |= numbers < 1 || numbers > 2 || ptx_has(instruction, "cluster");
    if (d->refused)
        return;
    Reg in[] = {decoder_input(d, &operands[votes], PTX_U32, false),
                numbers == 2 ? decoder_input(d, &operands[votes + 1], PTX_U32, false) : REG_ZERO,
                votes ? decoder_input(d, &operands[numbers + 1], PTX_PRED, false) : REG_ZERO};
    Reg out = votes ? decoder_output(d, operands) : REG_SINK;
    Op *op = decoder_emit(d, run_barrier);
    op->target = kind;
    op->out[0] = out;
    for (size_t i = 0; i < COUNT_OF(in); i++)
        op->in[i] = in[i];
    d->code->warps_interleave = true;
}

static Collective collective_of(Decoder *d, size_t *inputs) {
    const PtxInstruction *instruction = d->instruction;
    *inputs = ptx_is(instruction, "shfl") ? 3 : ptx_is(instruction, "vote match redux");
    if (ptx_is(instruction, "shfl"))
        return SHUFFLE_UP + decoder_variant(d, "up down bfly idx");
    if (ptx_is(instruction, "vote"))
        return VOTE_ALL + decoder_variant(d, "all any uni ballot");
    if (ptx_is(instruction, "match"))
        return MATCH_ANY + decoder_variant(d, "any all");
    if (ptx_is(instruction, "redux"))
        return REDUCE_ADD + decoder_variant(d, "add min max and or xor");
    if (ptx_is(instruction, "elect"))
        return ELECT;
    return ptx_is(instruction, "activemask") ? ACTIVE_MASK : WARP_BARRIER;
}

// in[3] has the members. With no .sync it is 0, and the lanes that are together take part.
static void decode_collective(Decoder *d) {
    const PtxInstruction *instruction = d->instruction;
    const PtxOperand *operands = instruction->operands;
    size_t inputs;
    Collective kind = collective_of(d, &inputs);
    bool has_result = kind != WARP_BARRIER, syncs = ptx_has(instruction, "sync");
    PtxType type = instruction->types[0];
    d->refused |= instruction->operand_count != has_result + inputs + syncs ||
                  (inputs && (!type || ptx_type_is_float(type)));
    if (d->refused)
        return;
    Reg in[4] = {0}, out[] = {REG_SINK, REG_SINK};
    for (size_t i = 0; i < inputs; i++)
        in[i] =
            decoder_input(d, &operands[i + 1], ptx_is(instruction, "vote") ? PTX_PRED : type, true);
    in[3] = syncs ? decoder_input(d, &operands[has_result + inputs], PTX_B32, false) : REG_ZERO;
    for (size_t i = 0; has_result && i < (operands->kind == OPERAND_PAIR ? 2U : 1U); i++)
        out[i] = decoder_output(d, operands->kind == OPERAND_PAIR ? &operands->items[i] : operands);
    Op *op = decoder_emit(d, run_collective);
    op->target = kind;
    op->mode.types[0] = inputs ? type : PTX_B32;
    for (size_t i = 0; i < COUNT_OF(in); i++)
        op->in[i] = in[i];
    op->out[0] = out[0];
    op->out[1] = out[1];
}

bool decode_control(Decoder *d) {
    const PtxInstruction *instruction = d->instruction;
    if (ptx_is(instruction, "bra"))
        decoder_emit(d, run_branch)->target = instruction->operand_count == 1
                                                  ? label_target(d, instruction->operands)
                                                  : decoder_refuse(d);
    else if (ptx_is(instruction, "ret exit"))
        decoder_emit(d, ptx_is(instruction, "exit") || d->routine->function->is_entry ? run_exit
                                                                                      : run_return);
    else if (ptx_is(instruction, "brx"))
        decode_indexed_branch(d);
    else if (ptx_is(instruction, "call"))
        decode_call(d);
    else if (ptx_is(instruction, "trap brkpt"))
        decoder_emit(d, run_trap);
    else if (ptx_is(instruction, "bar barrier") && !ptx_has(instruction, "warp"))
        decode_barrier(d);
    else if (ptx_is(instruction, "bar shfl vote match redux elect activemask"))
        decode_collective(d);
    else
        return false;
    return true;
}
