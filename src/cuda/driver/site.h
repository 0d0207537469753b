// Places in the host's code, as text that engine/channel.h describes. The same place gives the same
// pointer, which lasts; "" if it is not known.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Where the program called into the libraries.
const char *site_here(void);
// Whether it is in the program's own file, and not in a library.
bool site_is_in_program(const char *site);
// The same, from the handler of a signal that came at that instruction.
const char *site_of_signal(uintptr_t instruction);

// Whether those bytes start in a frame on this thread's stack, and run past its end.
bool overruns_frame(uintptr_t start, size_t size);
// Whether an exported function of that name is among this thread's innermost callers.
bool is_called_from(const char *function);
