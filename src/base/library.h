// Shared libraries opened at run time.
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

// Stores the function `name` in the function pointer at `slot`. `library` may be NULL.
static inline bool library_function(void *library, const char *name, void *slot) {
    void *symbol = library ? dlsym(library, name) : NULL;
    memcpy(slot, &symbol, sizeof symbol);
    return symbol != NULL;
}

// The functions that ptxrun borrows from the system, where they are installed.
typedef enum { SYSTEM_DEMANGLE, SYSTEM_ZSTD, SYSTEM_LZ4, SYSTEM_FUNCTIONS } SystemFunction;

// NULL if it is missing. Its library stays loaded.
void *system_function_load(SystemFunction function);
// As library_function. libcuda has a definition of its own, which keeps clear of the loader.
bool system_function(SystemFunction function, void *slot);
