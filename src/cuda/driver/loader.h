// What the checker needs of the dynamic loader. A library's constructors may call in while they
// hold the loader's lock, so nothing under the checker's own lock may take that: no dlopen, dlsym
// or dladdr. Nor may anything there fork, since a fork takes the checker's lock.
#pragma once

#include <stdint.h>

typedef struct {
    const char *name; // "" for the program itself; NULL if the address is in no file
    uintptr_t base;
} LoadedFile;

LoadedFile loader_file_at(const void *address);

// Looks up, the first time, all that is needed later. Call it before taking the checker's lock.
void loader_prepare(void);
// The device's variable for which the host has a stand-in at that address, or NULL.
const char *loader_variable_at(uintptr_t address);
