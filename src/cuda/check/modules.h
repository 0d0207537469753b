// The program's code: modules, libraries, and the kernels and symbols that it has looked up in
// them.
#pragma once

#include "cuda/check/contents.h"

typedef struct LoadedModule LoadedModule;

// What decides how far threads that run alone can be trusted.
typedef struct {
    bool cooperates;     // it has barriers, or other work between threads
    bool hides_pointers; // it loads what may be one
    bool hides_handles;  // it uses one that is no parameter
    bool reads_grid[3];
} KernelTraits;

// One of the old API's parameters.
typedef struct {
    size_t offset, size;
    bool is_float;
} Parameter;

typedef struct {
    Entry entry;
    const char *symbol;
    LoadedModule *module;
    bool is_analysed;
    // These are set by kernel_analyse.
    const Signature *signature;
    Strings slot_names; // "parameter 'out'"
    KernelTraits traits;
    KernelRecord *record;
    bool is_listed; // among those launched, and then these have a bit for each order that names it:
    uint64_t only, swaps;
    // What cuFuncSetBlockShape, cuParamSetv and their kin have set.
    uint32_t block[3], shared;
    Text parameters;
    size_t parameter_size;
    VEC(Parameter) given;
} LoadedKernel;

// NULL unless the handle is a live kernel whose parameters are known.
LoadedKernel *kernel_analyse(const void *handle);
// The address of a variable, or the handle of a reference; 0 if the program has not looked it up.
uint64_t module_symbol(const LoadedModule *module, const char *symbol);
// The address of a variable of the kernel's module, or 0. It may let the lock go.
CUdeviceptr kernel_variable(CUfunction function, const char *symbol);
Bytes module_image(const LoadedModule *module);
// For one that was loaded from something else than the image that tells of it.
void module_note_loaded(CUmodule handle, const void *image);
// Sets what messages call it. The name must last.
void module_rename(LoadedModule *module, const char *name);
// Why a handle that is no kernel was never set, with a remedy; or NULL.
const char *kernel_lookup_problem(Arena *arena);
