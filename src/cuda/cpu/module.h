// Code that has been loaded, and the things in it that have handles.
#pragma once

#include "cuda/cpu/emulator.h"

enum { FUNCTION_ATTRIBUTES = 16, MOST_PARAMETER_BYTES = 32764, OLD_PARAMETER_BYTES = 4096 };

// Parsed PTX. A library's is shared by its module in each context.
typedef struct {
    Arena arena;
    Program program;
} Source;

// The attributes that a program has set.
typedef struct {
    bool is_set[FUNCTION_ATTRIBUTES];
    int values[FUNCTION_ATTRIBUTES];
} Choices;

typedef struct Function Function;
typedef struct Library Library;

typedef struct {
    Object object;
    Source own; // unless it is a library's
    const Program *program;
    Library *library; // or NULL
    Module *loaded;
    bool allocates; // some kernel of it does
    Arena arena;
    Function **functions; // by id; each is made when it is first asked for
    void **references;    // their handles, by the variable's id
} LoadedModule;

// A library's function, in whichever context is current.
typedef struct {
    Object object;
    const PtxFunction *code;
    Choices choices;
} LibraryKernel;

struct Library {
    Object object;
    Source source;
    VEC(CUmodule) modules;   // some may have gone with their contexts
    LibraryKernel **kernels; // by id
};

struct Function {
    Object object;
    LoadedModule *module;
    Signature signature; // with no slots until it is studied
    bool is_studied;
    Choices choices;
    bool allocates; // from the heap
    size_t fixed_shared, local;
    Error *refusal; // if the device cannot run it
    // For the launches that take no shape or parameters of their own.
    uint32_t block[3], shared;
    size_t parameter_size;
    uint8_t *parameters; // OLD_PARAMETER_BYTES of them, once any is set
};

// source.c

typedef struct {
    unsigned count;
    CUjit_option *names;
    void **values;
} JitOptions;

CUresult emu_image_read(Arena *arena, const char *path, Bytes *image);
// Fills in the program's PTX and its module.
CUresult emu_source_parse(Source *source, const char *name, Bytes image, JitOptions options);
CUresult emu_jit_check(JitOptions options);
// Fills in the logs and the time. With an error, it is a refusal with that result.
CUresult emu_jit_finish(JitOptions options, const Error *err, CUresult result);

// module.c

// In the current context. The program must outlive it.
CUresult emu_module_load(const Program *program, Library *library, LoadedModule **module);
CUresult emu_kernel_named(const Program *program, const char *name, const PtxFunction **code);
// Finds what the parameters are for, once, if that can be found.
void emu_function_study(Function *function);
CUresult emu_module_function(LoadedModule *module, const PtxFunction *code, Function **function);
CUresult emu_module_variable(LoadedModule *module, const char *name, bool must_be_managed,
                             CUdeviceptr *address, size_t *size);
size_t emu_kernel_count(const Program *program);

static inline bool is_kernel(const PtxFunction *code) {
    return code && code->is_entry && code->is_defined;
}

// library.c

// A library's kernel may stand for its function in the current context.
CUresult emu_function_find(CUfunction handle, Function **function);
// The same, if that needs nothing to be loaded.
CUresult emu_function_loaded(CUfunction handle, Function **function);

// function.c

// What has been chosen for it or for its library's kernel, or else the standard.
CUresult emu_function_attribute(const Function *function, CUfunction_attribute attribute,
                                int *value);
CUresult emu_function_choose(const Function *function, CUfunction_attribute attribute, int value,
                             Choices *choices);
CUresult emu_parameter_info(const PtxFunction *code, size_t index, size_t *offset, size_t *size);

// occupancy.c

CUresult emu_resident_blocks(const Function *function, size_t threads, size_t shared, int *blocks);
