#include "engine/variables.h"

#include <string.h>

enum { LARGEST = 1 << 20 };

// The compiler's own strings are never written. Machine code hides what it uses.
static bool may_have_changed(const PtxVariable *variable, bool is_known, bool with_constants) {
    return (variable->space == SPACE_GLOBAL ||
            (variable->space == SPACE_CONST && with_constants)) &&
           variable->type < PTX_TEXREF && variable->name[0] != '$' &&
           (variable->is_mentioned || !is_known);
}

static bool restore(Arena *arena, Queue *queue, Module *module, const PtxVariable *variable) {
    if (variable->owner || variable->relocations.count || variable->size > LARGEST ||
        !variable->size)
        return false;
    MemoryLayout layout = {.name = variable->name,
                           .kind = MEMORY_VARIABLE,
                           .format = {SAMPLE_U8, 1},
                           .extent = {(uint32_t)variable->size, 1, 1},
                           .pitch = variable->size,
                           .symbol = variable->name};
    Memory memory;
    Error ignored = {0};
    uint8_t *bytes = arena_alloc(arena, variable->size);
    if (bytes)
        memcpy(bytes, text_string(&variable->initial), variable->initial.length);
    return bytes && memory_create(queue, module, &layout, &memory, &ignored) &&
           memory_write(queue, &memory, bytes, &ignored);
}

// A fatbin's machine code need not have come from its PTX.
static bool is_code_known(const Program *program) {
    return program->compiler || !program->binary.size;
}

bool variables_may_change(const Program *program) {
    VEC_EACH (variable, &program->module.variables)
        if (may_have_changed(*variable, is_code_known(program), false))
            return true;
    return false;
}

bool variables_restore(Arena *arena, Queue *queue, Module *module, const Program *program,
                       bool with_constants) {
    bool is_known = is_code_known(program);
    VEC_EACH (variable, &program->module.variables)
        if (may_have_changed(*variable, is_known, with_constants) &&
            !(is_known && restore(arena, queue, module, *variable)))
            return false;
    return true;
}
