// Follows each slot through the PTX to the instructions that it reaches.
//
// The instructions are walked twice in their written order, calls included, with a polynomial in
// place of each value. The first walk sees every loop's first round; the second adds what loops
// carry. Branches are not followed: where a register is set in several places, it holds the join.
#include "analysis/pattern.h"
#include "analysis/tracer.h"
#include "base/checked.h"

enum { STEP_BUDGET = 2000000, MAX_CALL_DEPTH = 32, MAX_FIXED_BLOCK = 1024 };

Value tracer_opaque(Tracer *t, AtomSet depends) {
    bool varies = atoms_have_index(&depends) || atoms_have(&depends, ATOM_DATA);
    Atom atom = (ATOM_OPAQUE + t->next_opaque++) | (varies ? ATOM_VARIES : 0);
    return (Value){poly_atom(atom), depends, false};
}

Value tracer_blurred(Tracer *t, AtomSet depends) {
    Value value = tracer_opaque(t, depends);
    value.poly.terms[0].atoms[0] |= ATOM_BLURRED;
    return value;
}

Value tracer_join(Tracer *t, const Value *a, const Value *b) {
    Value both = {.depends = a->depends, .is_float = a->is_float || b->is_float};
    atoms_merge(&both.depends, &b->depends);
    Atom fresh = ATOM_OPAQUE + t->next_opaque;
    t->next_opaque += 2;
    if (!poly_join(&a->poly, &b->poly, fresh, &both.poly))
        both.poly = tracer_blurred(t, both.depends).poly;
    return both;
}

static Value read_special(Tracer *t, const char *name) {
    int place = ptx_index_register(name);
    if (place < 0)
        return tracer_opaque(t, (AtomSet){0});
    Axis *axis = &t->signature->axes[place % 3];
    axis->thread |= place / 3 == 0;
    axis->block |= place / 3 == 1;
    axis->block_dim |= place / 3 == 2;
    Value value = {.poly = poly_atom(ATOM_THREAD + (Atom)place)};
    atoms_add(&value.depends, ATOM_THREAD + (Atom)place);
    return value;
}

static Value read_variable(Tracer *t, const PtxVariable *variable) {
    Value value = {.poly = poly_atom(ATOM_VARIABLE + (Atom)variable->id)};
    t->signature->uses_dynamic_shared |= variable->space == SPACE_SHARED && !variable->size;
    for (size_t i = 0; variable->type >= PTX_TEXREF && i < t->signature->slots.count; i++)
        if (t->signature->slots.items[i].variable == variable)
            atoms_add(&value.depends, ATOM_SLOT + (Atom)i);
    return value;
}

Value tracer_read(Tracer *t, const PtxOperand *operand) {
    Value value = {0};
    if (operand->kind == OPERAND_INTEGER && poly_admits(operand->offset))
        return (Value){.poly = poly_constant(operand->offset)};
    if (operand->kind == OPERAND_SPECIAL)
        return read_special(t, operand->name);
    if (operand->kind == OPERAND_REGISTER && t->frame->registers[operand->index].value) {
        value = *t->frame->registers[operand->index].value;
    } else if (operand->kind == OPERAND_VARIABLE) {
        value = read_variable(t, operand->variable);
    } else if (operand->kind == OPERAND_ADDRESS) {
        value = tracer_read(t, operand->items);
    } else {
        for (size_t i = 0; operand->kind >= OPERAND_VECTOR && i < operand->count; i++) {
            Value part = tracer_read(t, &operand->items[i]);
            atoms_merge(&value.depends, &part.depends);
        }
        value = tracer_opaque(t, value.depends);
        value.is_float = operand->kind == OPERAND_FLOAT || operand->kind == OPERAND_DOUBLE;
        return value;
    }
    Poly offset = poly_constant(operand->offset);
    poly_add_scaled(&value.poly, &offset, 1, &value.poly);
    return value;
}

// blockIdx.x * 16 + threadIdx.x says that blocks are 16 wide.
static void note_fixed_block(Tracer *t, const Poly *poly) {
    for (Atom i = 0; i < 3; i++) {
        Axis *axis = &t->signature->axes[i];
        int64_t block = poly_coefficient(poly, ATOM_BLOCK + i, 0),
                thread = poly_coefficient(poly, ATOM_THREAD + i, 0);
        if (!axis->fixed_block && thread > 0 && block > thread && block % thread == 0 &&
            block / thread <= MAX_FIXED_BLOCK)
            axis->fixed_block = (uint32_t)(block / thread);
    }
}

void tracer_write(Tracer *t, const PtxInstruction *instruction, const PtxOperand *operand,
                  Value value) {
    for (size_t i = 0; operand->kind >= OPERAND_VECTOR && i < operand->count; i++) {
        Value part = tracer_opaque(t, value.depends);
        part.is_float = value.is_float;
        tracer_write(t, instruction, &operand->items[i], part);
    }
    if (operand->kind != OPERAND_REGISTER)
        return;
    note_fixed_block(t, &value.poly);
    Register *target = &t->frame->registers[operand->index];
    if (target->value && target->writers > 1 && (target->block != t->block || instruction->guarded))
        value = tracer_join(t, target->value, &value);
    if (!target->value)
        target->value = arena_alloc(&t->scratch, sizeof(Value));
    if (target->value)
        *target->value = value;
    target->block = t->block;
}

static void count_operand(Register *registers, const PtxOperand *operand, bool written,
                          bool narrow) {
    for (size_t i = 0; operand->kind >= OPERAND_ADDRESS && i < operand->count; i++)
        count_operand(registers, &operand->items[i], written, narrow);
    if (operand->kind != OPERAND_REGISTER)
        return;
    registers[operand->index].writers += written;
    registers[operand->index].readers += !written;
    registers[operand->index].narrowed |= narrow && !written;
}

// Counts each register's readers and writers, and marks where basic blocks start.
static void count_uses(const PtxFunction *function, Register *registers, bool *starts_block) {
    VEC_EACH (instruction, &function->instructions) {
        const PtxOperand *operands = instruction->operands;
        size_t count = instruction->operand_count;
        PtxOpcode op = instruction->opcode;
        bool narrow =
            ((op == OP_cvt || op == OP_st) && ptx_type_size(instruction->types[0]) <= 2) ||
            (op == OP_and && count == 3 && operands[2].kind == OPERAND_INTEGER &&
             (operands[2].bits == 0xff || operands[2].bits == 0xffff));
        for (size_t i = 0; i < count; i++) {
            count_operand(registers, &operands[i], i == 0 && ptx_has_result(instruction), narrow);
            if (operands[i].kind == OPERAND_LABEL)
                starts_block[operands[i].label->instruction] = true;
        }
        if (ptx_does(instruction, JUMPS))
            starts_block[instruction - function->instructions.items + 1] = true;
    }
}

Cells *tracer_cells(Tracer *t, const PtxVariable *variable) {
    const char *key = (const char *)&variable->id;
    size_t place = t->cells.count;
    if (!map_get(&t->cell_places, key, sizeof variable->id, &place)) {
        if (!VEC_PUSH(&t->scratch, &t->cells, (Cells){0}))
            return &t->spare;
        map_put(&t->scratch, &t->cell_places, key, sizeof variable->id, place);
    }
    return &t->cells.items[place];
}

static void copy_cells(Tracer *t, const PtxVariable *from, const PtxVariable *to) {
    Cells source = *tracer_cells(t, from), *target = tracer_cells(t, to);
    target->count = 0;
    VEC_EACH (cell, &source)
        VEC_ADD(&t->scratch, target, *cell);
}

// What is passed in a register waits in its parameter's one cell.
static void hold_value(Tracer *t, const PtxVariable *parameter, const PtxOperand *from) {
    Cell cell = {0, ptx_type_size(parameter->type), t->block, tracer_read(t, from)};
    Cells *cells = tracer_cells(t, parameter);
    cells->count = 0;
    VEC_ADD(&t->scratch, cells, cell);
}

static void take_value(Tracer *t, const PtxVariable *parameter, const PtxOperand *to) {
    static const PtxInstruction move = {.opcode = OP_mov, .spelling = "mov", .modifiers = ""};
    const Cells *cells = tracer_cells(t, parameter);
    if (cells->count)
        tracer_write(t, &move, to, cells->items[0].value);
}

static void pass_registers(Tracer *t, const PtxVariables *list,
                           void (*pass)(Tracer *, const PtxVariable *, const PtxOperand *)) {
    VEC_EACH (each, list)
        if ((*each)->is_register)
            pass(t, *each, &(PtxOperand){.kind = OPERAND_REGISTER, .index = (*each)->own_register});
}

static void walk_function(Tracer *t, const PtxFunction *function);

static void enter(Tracer *t, const PtxCall *call, const PtxFunction *callee) {
    size_t arguments = call->arguments ? call->arguments->count : 0;
    if (!callee->is_defined || callee->is_entry || arguments != callee->parameters.count ||
        t->depth == MAX_CALL_DEPTH)
        return;
    for (const Frame *frame = t->frame; frame; frame = frame->caller)
        if (frame->function == callee)
            return;
    for (size_t i = 0; i < arguments; i++) {
        const PtxOperand *argument = &call->arguments->items[i];
        if (argument->kind == OPERAND_VARIABLE && argument->variable->space == SPACE_PARAM)
            copy_cells(t, argument->variable, callee->parameters.items[i]);
        else
            hold_value(t, callee->parameters.items[i], argument);
    }
    t->depth++;
    walk_function(t, callee);
    t->depth--;
    for (size_t i = 0; call->results && i < call->results->count && i < callee->results.count;
         i++) {
        const PtxOperand *result = &call->results->items[i];
        if (result->kind == OPERAND_VARIABLE)
            copy_cells(t, callee->results.items[i], result->variable);
        else
            take_value(t, callee->results.items[i], result);
    }
}

static void trace_call(Tracer *t, PtxCall call) {
    if (call.callee->kind != OPERAND_FUNCTION) {
        VEC_EACH (function, &t->module->functions)
            enter(t, &call, *function);
    } else if (string_is(call.callee->function->name, "vprintf")) {
        t->signature->prints = t->effect->prints = true;
    } else {
        enter(t, &call, call.callee->function);
    }
}

static bool jumps_back(const PtxFunction *function, size_t index) {
    return index < function->instructions.count &&
           ptx_branch_target(&function->instructions.items[index]) <= index;
}

static void move_elements(Tracer *t, const PtxInstruction *move) {
    const PtxOperand *to = &move->operands[0], *from = &move->operands[1];
    Value values[4];
    size_t count = to->kind == OPERAND_VECTOR && from->kind == OPERAND_VECTOR
                       ? MIN(MIN(to->count, from->count), COUNT_OF(values))
                       : 0;
    for (size_t i = 0; i < count; i++)
        values[i] = tracer_read(t, &from->items[i]);
    for (size_t i = 0; i < count; i++)
        tracer_write(t, move, &to->items[i], values[i]);
}

static void trace_instruction(Tracer *t, const PtxInstruction *instruction) {
    const PtxFunction *function = t->frame->function;
    size_t index = (size_t)(instruction - function->instructions.items);
    const Value *guard =
        instruction->guarded ? t->frame->registers[instruction->guard].value : NULL;
    if (guard && (jumps_back(function, index) || jumps_back(function, index + 1)))
        atoms_merge(&t->end_loops, &guard->depends);
    if (guard)
        atoms_merge(&t->signature->steers, &guard->depends);
    PtxFamily family = ptx_family(instruction);
    PtxCall call;
    if (instruction->opcode == OP_brx ||
        (ptx_call_parts(instruction, &call) && call.callee->kind != OPERAND_FUNCTION))
        atoms_add(&t->signature->steers, ATOM_DATA);
    if (instruction->opcode == OP_mov && instruction->vector > 1 && instruction->operand_count == 2)
        move_elements(t, instruction);
    else if (family == FAMILY_TEXTURE || family == FAMILY_SURFACE)
        tracer_access_image(t, instruction);
    else if (ptx_does(instruction, LOADS | STORES))
        tracer_access_memory(t, instruction);
    else if (ptx_call_parts(instruction, &call))
        trace_call(t, call);
    else if (ptx_has_result(instruction))
        tracer_write(t, instruction, instruction->operands, tracer_compute(t, instruction));
}

static void walk_function(Tracer *t, const PtxFunction *function) {
    size_t count = function->instructions.count;
    // A call takes time too, for registers that may be declared and never used.
    size_t unused = function->registers.count - MIN(function->registers.count, 8 * count);
    t->budget -= MIN(t->budget, 1 + unused / 2);
    if (!t->budget)
        return;
    Frame frame = {function, arena_array(&t->scratch, function->registers.count, sizeof(Register)),
                   t->frame};
    bool *starts_block = arena_array(&t->scratch, count + 1, sizeof *starts_block);
    if (!frame.registers || !starts_block)
        return;
    count_uses(function, frame.registers, starts_block);
    t->frame = &frame;
    pass_registers(t, &function->parameters, take_value);
    // Only the kernel itself is walked twice, or deep calls would double at every level.
    for (size_t walk = 0; walk < (t->depth ? 1U : 2U); walk++) {
        t->walk = t->depth ? t->walk : walk;
        t->block++;
        for (size_t i = 0; i < count && t->budget; i++, t->budget--) {
            t->block += starts_block[i];
            t->effect = t->depth ? t->effect : &t->effects[i];
            trace_instruction(t, &function->instructions.items[i]);
            t->budget += !t->budget;
        }
    }
    pass_registers(t, &function->results, hold_value);
    t->frame = frame.caller;
    for (size_t i = 0; i < function->registers.count; i++)
        arena_release(&t->scratch, frame.registers[i].value);
    arena_release(&t->scratch, frame.registers);
    arena_release(&t->scratch, starts_block);
}

bool flow_trace(Arena *arena, Signature *signature, Error *err) {
    Tracer t = {.arena = arena,
                .scratch = arena_beside(arena),
                .signature = signature,
                .module = &signature->program->module,
                .kernel = signature->kernel.function,
                .budget = STEP_BUDGET};
    t.effects = arena_array(&t.scratch, t.kernel->instructions.count, sizeof *t.effects);
    if (t.effects) {
        walk_function(&t, t.kernel);
        tracer_find_guards(&t);
        tracer_narrow_blocks(&t);
        pattern_gather(signature, &t.meet_index, &t.end_loops);
    }
    bool ok = arena_check(&t.scratch, err) && arena_check(arena, err);
    arena_free(&t.scratch);
    if (ok && !t.budget)
        return FAIL(
            err, STATUS_COMPILE,
            "%s: the kernel is too large to follow (over %d instructions with its calls)" REMEDY
            "compile it to a cubin and bind its parameters by index",
            signature->program->name, STEP_BUDGET);
    return ok;
}
