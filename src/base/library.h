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
