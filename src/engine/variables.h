// Gives a module's variables their first values back, which is far quicker than loading it again.
#pragma once

#include "device/device.h"

// Whether a launch could leave any changed.
bool variables_may_change(const Program *program);
// False if that cannot be done; the module must then be loaded again. Constants are left alone
// unless `with_constants`.
MUST_USE bool variables_restore(Arena *arena, Queue *queue, Module *module, const Program *program,
                                bool with_constants);
