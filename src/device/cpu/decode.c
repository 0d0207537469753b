// Decodes a kernel function by function, callees first.
#include "device/cpu/decoder.h"

#include "base/checked.h"

#include <string.h>

enum {
    MAX_CALL_NESTING = 256,
    MAX_FRAME_SIZE = 512 << 10, // the card's limit too
    MAX_FILE_SIZE = 256 << 20,
};

void decoder_emit(Decoder *d, Op op) {
    const PtxInstruction *instruction = d->instruction;
    op.source = instruction;
    op.releases |=
        ptx_family(instruction) == FAMILY_FENCE || ptx_has(instruction, "release acq_rel");
    d->code->warps_interleave |= op.is_ordered || op.run == run_barrier;
    if (instruction->guarded) {
        op.guard =
            decoder_output(d, &(PtxOperand){.kind = OPERAND_REGISTER, .index = instruction->guard});
        op.guard_flip = instruction->guard_negated ? UINT32_MAX : 0;
    }
    VEC_ADD(d->arena, &d->code->ops, op);
}

Reg decoder_refuse(Decoder *d) {
    d->refused = true;
    return REG_ZERO;
}

const PtxOperand *decoder_element(Decoder *d, const PtxOperand *operand, size_t index,
                                  size_t count) {
    if (operand->kind == OPERAND_VECTOR && index < operand->count && operand->count >= count)
        return &operand->items[index];
    d->refused |= count > 1;
    return operand;
}

uint8_t decoder_variant(Decoder *d, const char *names) {
    Strings list = string_split(&d->scratch, names, ' ');
    for (size_t i = 0; i < list.count; i++)
        if (ptx_has(d->instruction, list.items[i]))
            return (uint8_t)i;
    return (uint8_t)decoder_refuse(d);
}

// Each block is a cluster by itself, so a cluster's scope and its shared memory are the block's.
static bool needs_cluster(const PtxInstruction *instruction) {
    return ptx_family(instruction) == FAMILY_CLUSTER ||
           ptx_has(instruction, "multicast::cluster") ||
           (ptx_family(instruction) == FAMILY_BARRIER && ptx_has(instruction, "cluster"));
}

// A cache policy changes no result, and the launch before this one has always ended.
static void decode_hint(Decoder *d) {
    if (d->instruction->opcode == OP_createpolicy)
        decoder_emit_loop(d, OP_mov, ".b64", decoder_output(d, d->instruction->operands),
                          decoder_constant(d, 0, true), REG_ZERO);
}

static void decode_instruction(Decoder *d) {
    const PtxInstruction *instruction = d->instruction;
    const PtxOpcodeInfo *info = &ptx_opcodes[instruction->opcode];
    d->refused |= instruction->operand_count < info->least ||
                  instruction->operand_count > info->most || needs_cluster(instruction);
    switch (d->refused ? FAMILY_OTHER : info->family) {
    case FAMILY_COMPUTE:
    case FAMILY_VIDEO: decode_compute(d); break;
    case FAMILY_TRANSFER: decode_transfer(d); break;
    case FAMILY_ATOMIC: decode_atomic(d); break;
    case FAMILY_ADDRESS: decode_address_conversion(d); break;
    case FAMILY_TEXTURE:
    case FAMILY_SURFACE: decode_image(d); break;
    case FAMILY_CONTROL: decode_control(d); break;
    case FAMILY_STACK: decode_stack(d); break;
    case FAMILY_BARRIER: decode_barrier(d); break;
    case FAMILY_COLLECTIVE: decode_collective(d); break;
    case FAMILY_FENCE: decoder_emit(d, (Op){.run = run_fence}); break;
    case FAMILY_HINT: decode_hint(d); break;
    case FAMILY_ASYNC: decode_async(d); break;
    default: decoder_refuse(d);
    }
}

// What kind of thing is refused, and what can stand in for it.
typedef struct {
    const char *kind, *instead;
} Refusal;

static Refusal refusal_of(const PtxInstruction *instruction) {
    PtxCall call;
    if (ptx_family(instruction) == FAMILY_TENSOR)
        return (Refusal){"a tensor core instruction, ", ", or multiply with plain arithmetic"};
    if (needs_cluster(instruction))
        return (Refusal){"a cluster instruction, ", ", or have its blocks share global memory"};
    if (ptx_call_parts(instruction, &call) && call.callee->kind == OPERAND_FUNCTION &&
        (string_starts(call.callee->function->name, "__cudaCDP") ||
         string_starts(call.callee->function->name, "cuda")))
        return (Refusal){"the Runtime API or launches inside a kernel, as in ",
                         ", or make those calls from the host"};
    return (Refusal){"", ""};
}

static bool fail_instruction(Decoder *d) {
    const PtxInstruction *instruction = d->instruction;
    const Program *program = d->module->program;
    const char *subject = arena_printf(&d->scratch, "'%s'", instruction->spelling);
    Refusal refusal = refusal_of(instruction);
    for (size_t i = 0; i < MIN(instruction->operand_count, MAX_INPUTS + 1); i++) {
        const PtxOperand *operand = &instruction->operands[i];
        if (operand->kind == OPERAND_SPECIAL)
            subject = arena_printf(&d->scratch, "%s with %s", subject, operand->name);
        else if (operand->kind == OPERAND_FUNCTION && instruction->opcode == OP_call)
            subject = arena_printf(&d->scratch, "this call of '%s'",
                                   demangle(&d->scratch, operand->function->name).name);
    }
    return FAIL(d->err, STATUS_COMPILE,
                "%s: the CPU device does not run %s%s" REMEDY
                "use a GPU for this kernel%s; docs/cpu.md lists what the CPU device leaves out",
                code_line(&d->scratch, program, instruction), refusal.kind, subject,
                refusal.instead);
}

// Compilers add to an aligned address with `or`, so every frame starts as any variable may need.
static size_t frame_alignment(const PtxModule *module) {
    size_t align = 16;
    VEC_EACH (each, &module->variables)
        if ((*each)->space == SPACE_LOCAL || (*each)->space == SPACE_PARAM)
            align = MAX(align, MIN((*each)->align, MAX_FRAME_SIZE));
    return align;
}

static Places own_places(Decoder *d, const PtxVariables *variables) {
    Places places = {0};
    VEC_EACH (each, variables) {
        const PtxVariable *variable = *each;
        PtxOperand own = {.kind = OPERAND_REGISTER, .index = variable->own_register};
        VEC_ADD(d->arena, &places,
                (Place){d->places[variable->id], (uint32_t)variable->size,
                        variable->is_register ? decoder_output(d, &own) : 0});
    }
    return places;
}

static bool lay_out_frame(Decoder *d, const PtxFunction *function) {
    Routine *routine = d->routine;
    size_t size = 0;
    VEC_EACH (each, &function->frame) {
        const PtxVariable *variable = *each;
        size = size_round_up(size, variable->align);
        d->places[variable->id] = (uint32_t)size;
        size = size_add(size, variable->size);
        if (size > MAX_FRAME_SIZE)
            return FAIL(d->err, STATUS_COMPILE,
                        "%s: '%s' needs over %d KiB of local memory for each thread" REMEDY
                        "make its arrays smaller, or pass it a scratch buffer",
                        d->module->program->name, demangle(&d->scratch, function->name).name,
                        MAX_FRAME_SIZE >> 10);
    }
    routine->frame_size = (uint32_t)size_round_up(size, d->code->frame_alignment);
    d->code->stack_size += routine->frame_size;
    routine->parameters = own_places(d, &function->parameters);
    routine->results = own_places(d, &function->results);
    return true;
}

// Branches hold instructions' numbers until `first_op` is complete.
static bool decode_blocks(Decoder *d, const uint32_t *block_of, const uint32_t *next_block,
                          uint32_t *first_op) {
    const PtxFunction *function = d->routine->function;
    static const PtxInstruction added = {.opcode = OP_ret, .spelling = "ret", .modifiers = ""};
    uint32_t block = 0;
    do {
        uint32_t at = block;
        first_op[at] = (uint32_t)d->code->ops.count;
        for (; at < function->instructions.count && block_of[at] == block; at++) {
            d->instruction = &function->instructions.items[at];
            if (!d->module->left_out || !d->module->left_out[at])
                decode_instruction(d);
            if (d->refused)
                return fail_instruction(d);
            decoder_release(d);
        }
        bool is_end = at == block, goes_on = is_end || instruction_falls_through(d->instruction);
        d->instruction = &added;
        if (is_end)
            decode_control(d);
        else if (goes_on && next_block[block] != at)
            decoder_emit(d, (Op){.run = run_branch, .target = at});
    } while ((block = next_block[block]));
    return true;
}

static bool decode_body(Decoder *d, Routine *routine) {
    const PtxFunction *function = routine->function;
    size_t count = function->instructions.count;
    uint32_t *block_of = arena_array(&d->scratch, count + 1, sizeof *block_of),
             *next_block = arena_array(&d->scratch, count + 1, sizeof *next_block),
             *first_op = arena_array(&d->scratch, count + 1, sizeof *first_op);
    d->lifetimes = arena_array(&d->scratch, function->registers.count, sizeof *d->lifetimes);
    if (!block_of || !next_block || !first_op || !d->lifetimes)
        return FAIL_MEMORY(d->err);
    d->routine = routine;
    d->spare[0].count = d->spare[1].count = 0;
    d->carry = decoder_new_register(d, false);
    routine->frame = decoder_new_register(d, true);
    routine->start = (uint32_t)d->code->ops.count;
    decode_order(&d->scratch, function, block_of, next_block);
    decoder_find_lifetimes(d, block_of);
    if (!lay_out_frame(d, function) || !decode_blocks(d, block_of, next_block, first_op))
        return false;
    routine->end = (uint32_t)d->code->ops.count;
    for (size_t i = routine->start; i < routine->end; i++) {
        Op *op = &d->code->ops.items[i];
        op->target = op->run == run_branch ? first_op[op->target] : op->target;
        VEC_EACH (target, &op->targets)
            *target = first_op[*target];
    }
    return d->code->file_size <= MAX_FILE_SIZE ||
           FAIL(d->err, STATUS_COMPILE,
                "%s: the kernel has too many registers for the CPU device" REMEDY "use a GPU",
                d->module->program->name);
}

static bool decode_routine(Decoder *d, const PtxFunction *function);

// An indirect call may reach any function whose address is taken.
static bool decode_pointed_to(Decoder *d) {
    const PtxModule *module = &d->module->program->module;
    d->is_recursive = true;
    VEC_EACH (variable, &module->variables)
        VEC_EACH (relocation, &(*variable)->relocations)
            if (relocation->function && !decode_routine(d, relocation->function))
                return false;
    VEC_EACH (function, &module->functions)
        VEC_EACH (instruction, &(*function)->instructions)
            if (instruction->operand_count == 2 &&
                instruction->operands[1].kind == OPERAND_FUNCTION &&
                instruction->opcode != OP_call &&
                !decode_routine(d, instruction->operands[1].function))
                return false;
    return true;
}

static bool decode_routine(Decoder *d, const PtxFunction *function) {
    Routine *routine = &d->code->routines[function->id];
    d->is_recursive |= routine->function && !routine->frame;
    if (routine->function || !function->is_defined || (function->is_entry && d->depth))
        return true;
    if (++d->depth > MAX_CALL_NESTING)
        return FAIL(d->err, STATUS_COMPILE,
                    "%s: its functions call each other over %d deep" REMEDY "use a GPU",
                    d->module->program->name, MAX_CALL_NESTING);
    routine->function = function;
    VEC_EACH (instruction, &function->instructions) {
        PtxCall call;
        if (ptx_call_parts(instruction, &call) &&
            !(call.callee->kind == OPERAND_FUNCTION ? decode_routine(d, call.callee->function)
                                                    : decode_pointed_to(d)))
            return false;
    }
    d->depth--;
    return decode_body(d, routine);
}

static bool decode_kernel(Decoder *d) {
    const Program *program = d->module->program;
    Code *code = d->code;
    if (code->kernel->uses_clusters)
        return FAIL(d->err, STATUS_COMPILE,
                    "%s: the CPU device does not run clusters of blocks" REMEDY
                    "use a GPU for this kernel",
                    program->name);
    code->routines = arena_array(d->arena, program->module.functions.count, sizeof *code->routines);
    d->places = arena_array(&d->scratch, program->module.variables.count, sizeof *d->places);
    if (!code->routines || !d->places ||
        !VEC_PUSH(d->arena, &code->shared, (SharedVariable){.name = "dynamic"}))
        return FAIL_MEMORY(d->err);
    d->code->frame_alignment = frame_alignment(&program->module);
    if (!ptx_needs(&program->module, code->kernel, &code->needs, d->err) ||
        !decode_routine(d, code->kernel))
        return false;
    code->stack_size += d->is_recursive || code->needs.stack ? code->stack_limit : 0;
    code->shared_size = size_round_up(code->shared_size, 16);
    return arena_check(&d->scratch, d->err) && arena_check(d->arena, d->err);
}

bool code_decode(Module *module, const PtxFunction *kernel, const Code **code, Error *err) {
    // Frames are larger here than on a card, so a program never gets less than the standard.
    size_t stack_limit = MAX(limit_get(module->arena.budget, LIMIT_STACK),
                             module->is_programs ? limit_rule(LIMIT_STACK)->standard : 0);
    VEC_EACH (known, &module->kernels) {
        *code = *known;
        if ((*known)->kernel == kernel && (*known)->stack_limit == stack_limit)
            return true;
    }
    Decoder d = {.arena = &module->arena,
                 .scratch = arena_beside(&module->arena),
                 .module = module,
                 .err = err};
    *code = d.code = arena_alloc(d.arena, sizeof *d.code);
    if (!d.code)
        return FAIL_MEMORY(err);
    *d.code = (Code){.kernel = kernel, .file_size = REG_FIRST, .stack_limit = stack_limit};
    bool ok =
        decode_kernel(&d) && (VEC_PUSH(d.arena, &module->kernels, d.code) || FAIL_MEMORY(err));
    arena_free(&d.scratch);
    return ok;
}
