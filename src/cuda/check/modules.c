#include "cuda/check/modules.h"

#include "base/file.h"
#include "compile/program/image.h"
#include "cuda/check/session.h"
#include "cuda/check/views.h"
#include "cuda/cpu/cubins.h"
#include "cuda/driver/loader.h"
#include "ptx/binary.h"

#include <stdio.h>

struct LoadedModule {
    Entry entry;
    LoadedModule *library; // if this only stands for one
    Bytes image;
    const char *name;
    bool is_library;
    bool is_read, is_readable;
    Program program;
    Map symbols;
};

static struct {
    Origin origin;
    char name[256];
} the_missing_kernel;

static LoadedModule *module_at(const void *handle) {
    LoadedModule *module = ledger_find_live(ENTRY_MODULE, handle_of(handle));
    return module && module->library ? module->library : module;
}

static LoadedModule *module_add(const void *handle, bool is_library, Entry *owner) {
    LoadedModule *module = ledger_add(ENTRY_MODULE, handle_of(handle), 1, sizeof *module, owner);
    if (module && (module->is_library = is_library))
        module->entry.context = NULL;
    return module;
}

// The driver gives only a code.
static void explain_load(CUresult result, const void *image) {
    if (!image || !session()->is_gpu ||
        (result != CUDA_ERROR_INVALID_IMAGE && result != CUDA_ERROR_INVALID_PTX) ||
        binary_is(binary_at(image)))
        return;
    Arena scratch = {0};
    Error err = {0};
    if (!strstr(image, ".version"))
        ptxrun_call_explain(NOT_CODE, "the module");
    else if (!program_parse(&scratch, &(Program){.name = "the module", .ptx = image}, &err))
        ptxrun_call_explain("%s" REMEDY "%s", err.message, err.remedy);
    arena_free(&scratch);
}

// Code is read only when it is launched. What lies in a program's own file lasts until then.
static CUresult after_load(CUresult result, const void *handle, const void *image,
                           bool is_library) {
    LoadedModule *module = handle ? module_add(handle, is_library, NULL) : NULL;
    explain_load(result, image);
    if (!module)
        return result;
    Text copy = {.arena = &module->entry.arena};
    module->image = binary_at(image);
    const char *ptx = binary_is(module->image) ? emu_ptx_of_cubin(module->image) : NULL;
    if (ptx) {
        module->image = binary_at(ptx);
        return result;
    }
    if (!loader_file_at(module->image.data).name) {
        text_append(&copy, module->image.data, module->image.size);
        module->image = text_bytes(&copy);
    }
    return result;
}

static CUresult after_file(CUresult result, const void *handle, const char *path, bool is_library) {
    LoadedModule *module = handle ? module_add(handle, is_library, NULL) : NULL;
    Text contents = {.arena = module ? &module->entry.arena : NULL};
    Error unread = {0};
    if (module && file_read(path, LIMIT_BINARY, &contents, &unread))
        module->image = text_bytes(&contents);
    if (result == CUDA_ERROR_FILE_NOT_FOUND && path)
        ptxrun_call_explain("there is no file %s" REMEDY
                            "check the path, which starts from the working folder",
                            path);
    return result;
}

static CUresult after_alias(CUresult result, const void *handle, const void *library) {
    LoadedModule *real = module_at(library), *alias = handle && real && !module_at(handle)
                                                          ? module_add(handle, false, &real->entry)
                                                          : NULL;
    if (alias)
        alias->library = real;
    return result;
}

// A program from source brings machine code too, which spares the driver its compilation.
static CUresult load_data(CUmodule *made, const void *image) {
    Bytes cubin = session()->is_gpu && image ? image_cubin(image) : (Bytes){0};
    CUresult result =
        cubin.size ? DEVICE(cuModuleLoadData, made, cubin.data) : CUDA_ERROR_NOT_FOUND;
    if (result != CUDA_SUCCESS)
        result = DEVICE(cuModuleLoadData, made, image);
    return after_load(result, result == CUDA_SUCCESS ? *made : NULL, image, false);
}

static const Program *module_program(LoadedModule *module) {
    Program *program = &module->program;
    Error unread = {0};
    if (!module->is_read && module->image.size) {
        *program = (Program){.name = module->name ? module->name : "the module"};
        if (binary_is(module->image))
            program->binary = module->image;
        else
            program->ptx = (const char *)module->image.data;
        module->is_readable = program_parse(&module->entry.arena, program, &unread);
    }
    module->is_read = true;
    return module->is_readable ? program : NULL;
}

static void name_symbol(LoadedModule *module, const char *symbol, uint64_t value) {
    Arena *arena = &module->entry.arena;
    if (module_symbol(module, symbol) == value)
        return;
    symbol = arena_strdup(arena, symbol);
    map_put(arena, &module->symbols, symbol, strlen(symbol), value);
}

uint64_t module_symbol(const LoadedModule *module, const char *symbol) {
    size_t value;
    return map_get(&module->symbols, symbol, strlen(symbol), &value) ? value : 0;
}

// A name that is not there may be a probe, unless it is there in C++'s spelling.
static void tell_if_mangled(LoadedModule *module, const char *name) {
    const Program *program = module_program(module);
    Arena scratch = {0};
    Kernels kernels = program ? program_kernels(&scratch, program) : (Kernels){0};
    VEC_EACH (kernel, &kernels)
        if (source_name_matches(&scratch, kernel->name, name, false))
            TELL(SEVERITY_ERROR, "call-failed",
                 "%s failed: no kernel has the symbol '%s', since C++ names it %s" REMEDY
                 "declare the kernel extern \"C\", or ask for that symbol",
                 call_origin().call, name, kernel->function->name);
    arena_free(&scratch);
}

static CUresult after_function(CUresult result, const void *handle, LoadedModule *module,
                               const char *symbol) {
    if (result == CUDA_ERROR_NOT_FOUND && module && symbol) {
        the_missing_kernel.origin = call_origin();
        snprintf(the_missing_kernel.name, sizeof the_missing_kernel.name, "%s", symbol);
        tell_if_mangled(module, symbol);
    }
    LoadedKernel *kernel =
        handle && module && !ledger_find_live(ENTRY_FUNCTION, handle_of(handle))
            ? ledger_add(ENTRY_FUNCTION, handle_of(handle), 1, sizeof *kernel, &module->entry)
            : NULL;
    if (kernel) {
        kernel->module = module;
        kernel->symbol = arena_strdup(&kernel->entry.arena, symbol);
        kernel->parameters.arena = &kernel->entry.arena;
    }
    return result;
}

const char *kernel_lookup_problem(Arena *arena) {
    return !the_missing_kernel.origin.call
               ? NULL
               : arena_printf(arena,
                              "no kernel: " ORIGIN " found none named '%s'" REMEDY
                              "check that name; 'ptxrun inspect' lists a file's kernels",
                              ORIGIN_PARTS(the_missing_kernel.origin), the_missing_kernel.name);
}

static CUresult after_instance(CUresult result, const void *function, const void *handle) {
    const LoadedKernel *kernel = ledger_find_live(ENTRY_FUNCTION, handle_of(handle));
    return kernel ? after_function(result, function, kernel->module, kernel->symbol) : result;
}

static CUresult after_variable(CUresult result, const CUdeviceptr *address, const size_t *size,
                               const void *handle, const char *symbol) {
    LoadedModule *module = module_at(handle);
    if (result != CUDA_SUCCESS || !module || !address || allocation_at(*address))
        return handle_explain(result, ENTRY_MODULE, handle_of(handle));
    const Program *program = size ? NULL : module_program(module);
    const PtxVariable *declared = program ? ptx_find_variable(&program->module, symbol) : NULL;
    unsigned is_managed = 0;
    session()->device->cuPointerGetAttribute(&is_managed, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                             *address);
    Allocation *variable = size || declared
                               ? allocation_add(is_managed ? HOME_MANAGED : HOME_VARIABLE, *address,
                                                size ? *size : declared->size, &module->entry)
                               : NULL;
    Arena scratch = {0};
    if (variable) {
        snprintf(variable->name, sizeof variable->name, "%s", demangle(&scratch, symbol).name);
        variable->symbol = arena_strdup(&variable->entry.arena, symbol);
        variable->constants_are_lost = is_managed;
        contents_untrack(variable);
    }
    name_symbol(module, symbol, *address);
    arena_free(&scratch);
    return result;
}

static CUresult after_reference(CUresult result, const void *made, const void *handle,
                                const char *symbol) {
    LoadedModule *module = module_at(handle);
    if (made && module) {
        reference_add(handle_of(made), &module->entry);
        name_symbol(module, symbol, handle_of(made));
    }
    return handle_explain(result, ENTRY_MODULE, handle_of(handle));
}

static void traits_gather(const PtxModule *module, const PtxFunction *function, bool *is_seen,
                          KernelTraits *traits);

// Whether the handle is a reference, or was last set from a parameter or a constant.
static bool handle_is_given(const PtxFunction *function, const PtxInstruction *use) {
    const PtxOperand *where =
        use->operand_count >= 2 ? &use->operands[!ptx_does(use, STORES)] : NULL;
    if (!where || where->kind != OPERAND_ADDRESS || where->items->kind != OPERAND_REGISTER)
        return true;
    for (const PtxInstruction *setter = use; setter-- != function->instructions.items;) {
        if (!ptx_has_result(setter) || !setter->operand_count)
            continue;
        const PtxOperand *result = setter->operands;
        bool is_vector = result->kind == OPERAND_VECTOR;
        for (size_t i = 0; i < (is_vector ? result->count : 1); i++) {
            const PtxOperand *part = is_vector ? &result->items[i] : result;
            if (part->kind == OPERAND_REGISTER && part->index == where->items->index)
                return setter->operand_count == 2 &&
                       (setter->operands[1].kind == OPERAND_VARIABLE ||
                        (setter->operands[1].kind == OPERAND_ADDRESS &&
                         setter->operands[1].items->kind == OPERAND_VARIABLE));
        }
    }
    return false;
}

static void traits_of_call(const PtxModule *module, PtxCall call, bool *is_seen,
                           KernelTraits *traits) {
    if (call.callee->kind == OPERAND_FUNCTION)
        traits_gather(module, call.callee->function, is_seen, traits);
    else
        *traits = (KernelTraits){true, true, true, {true, true, true}};
}

static void traits_gather(const PtxModule *module, const PtxFunction *function, bool *is_seen,
                          KernelTraits *traits) {
    enum { FIRST_GRID_REGISTER = 9 };
    if (is_seen[function->id])
        return;
    is_seen[function->id] = true;
    VEC_EACH (instruction, &function->instructions) {
        PtxFamily family = ptx_family(instruction);
        PtxType type = instruction->types[0];
        PtxCall call;
        traits->cooperates |= family == FAMILY_BARRIER || family == FAMILY_COLLECTIVE ||
                              family == FAMILY_ASYNC || instruction->space == SPACE_SHARED ||
                              (family == FAMILY_ATOMIC && ptx_has_result(instruction));
        if ((family == FAMILY_TEXTURE || family == FAMILY_SURFACE) && !traits->hides_handles)
            traits->hides_handles = !handle_is_given(function, instruction);
        traits->hides_pointers |= ptx_does(instruction, LOADS) && ptx_type_size(type) >= 8 &&
                                  !ptx_type_is_float(type) && instruction->space <= SPACE_CONST;
        for (size_t i = 0; i < instruction->operand_count; i++) {
            const PtxOperand *operand = &instruction->operands[i];
            int place = operand->kind == OPERAND_SPECIAL ? ptx_index_register(operand->name) : -1;
            if (place >= FIRST_GRID_REGISTER)
                traits->reads_grid[place - FIRST_GRID_REGISTER] = true;
        }
        if (ptx_call_parts(instruction, &call))
            traits_of_call(module, call, is_seen, traits);
    }
}

static void analyse(LoadedKernel *kernel) {
    Arena *arena = &kernel->entry.arena;
    const Program *program = module_program(kernel->module);
    const PtxFunction *function =
        program ? ptx_find_function(&program->module, kernel->symbol) : NULL;
    if (!function)
        return;
    Signature *signature = arena_alloc(arena, sizeof *signature);
    bool *is_seen = arena_array(arena, program->module.functions.count, sizeof *is_seen);
    SourceName name = demangle(arena, kernel->symbol);
    Error unread = {0};
    if (!signature || !is_seen ||
        !signature_build(arena, program, (Kernel){function, name, name.name}, signature, &unread))
        return;
    traits_gather(&program->module, function, is_seen, &kernel->traits);
    kernel->record = kernel_record(kernel->symbol, name.name, signature->prints);
    Arena *lasting = &kernel->entry.arena;
    VEC_EACH (slot, &signature->slots)
        VEC_ADD(lasting, &kernel->slot_names,
                arena_printf(lasting, "%s %s%s%s", slot_noun(slot), slot->named ? "'" : "",
                             slot->name, slot->named ? "'" : ""));
    kernel->signature = kernel->record && !lasting->exhausted ? signature : NULL;
}

LoadedKernel *kernel_analyse(const void *handle) {
    LoadedKernel *kernel = ledger_find_live(ENTRY_FUNCTION, handle_of(handle));
    if (kernel && !kernel->is_analysed) {
        kernel->is_analysed = true;
        analyse(kernel);
    }
    return kernel && kernel->signature ? kernel : NULL;
}

#define MADE (result == CUDA_SUCCESS ? *made : NULL)
#define MODULE_CALLS(X) \
    X(cuModuleLoad, (CUmodule * made, const char *path), (made, path), \
      after_file(result, MADE, path, false)) \
    X(cuModuleLoadFatBinary, (CUmodule * made, const void *image), (made, image), \
      after_load(result, MADE, image, false)) \
    X(cuModuleLoadDataEx, \
      (CUmodule * made, const void *image, unsigned count, CUjit_option *options, void **values), \
      (made, image, count, options, values), after_load(result, MADE, image, false)) \
    X(cuModuleUnload, (CUmodule m), (m), \
      handle_destroyed(result, ENTRY_MODULE, handle_of(m), serial)) \
    X(cuModuleGetFunction, (CUfunction * made, CUmodule m, const char *name), (made, m, name), \
      after_function(handle_explain(result, ENTRY_MODULE, handle_of(m)), MADE, module_at(m), \
                     name)) \
    X(cuModuleGetGlobal_v2, (CUdeviceptr * at, size_t * size, CUmodule m, const char *name), \
      (at, size, m, name), after_variable(result, at, size, m, name)) \
    X(cuModuleGetTexRef, (CUtexref * made, CUmodule m, const char *name), (made, m, name), \
      after_reference(result, MADE, m, name)) \
    X(cuModuleGetSurfRef, (CUsurfref * made, CUmodule m, const char *name), (made, m, name), \
      after_reference(result, MADE, m, name)) \
    LIBRARY_CALLS(X)

#if CUDA_VERSION >= 12000
#define OPTIONS \
    CUjit_option *jit, void **jit_values, unsigned jit_count, CUlibraryOption *options, \
        void **values, unsigned count
#define OPTION_NAMES jit, jit_values, jit_count, options, values, count
#define LIBRARY_CALLS(X) \
    X(cuLibraryLoadData, (CUlibrary * made, const void *image, OPTIONS), \
      (made, image, OPTION_NAMES), after_load(result, MADE, image, true)) \
    X(cuLibraryLoadFromFile, (CUlibrary * made, const char *path, OPTIONS), \
      (made, path, OPTION_NAMES), after_file(result, MADE, path, true)) \
    X(cuLibraryUnload, (CUlibrary l), (l), \
      handle_destroyed(result, ENTRY_MODULE, handle_of(l), serial)) \
    X(cuLibraryGetModule, (CUmodule * made, CUlibrary l), (made, l), after_alias(result, MADE, l)) \
    X(cuLibraryGetKernel, (CUkernel * made, CUlibrary l, const char *name), (made, l, name), \
      after_function(result, MADE, module_at(l), name)) \
    X(cuKernelGetFunction, (CUfunction * made, CUkernel k), (made, k), \
      after_instance(result, MADE, k)) \
    X(cuLibraryGetGlobal, (CUdeviceptr * at, size_t * size, CUlibrary l, const char *name), \
      (at, size, l, name), after_variable(result, at, size, l, name))
#else
#define LIBRARY_CALLS(X)
#endif
MODULE_CALLS(CHECK_AFTER)

CUdeviceptr kernel_variable(CUfunction function, const char *symbol) {
    const LoadedKernel *kernel = ledger_find_live(ENTRY_FUNCTION, handle_of(function));
    CUdeviceptr address = kernel ? module_symbol(kernel->module, symbol) : 0;
    size_t size;
    if (address || !kernel)
        return address;
    void *handle = pointer_of(kernel->module->entry.start);
#if CUDA_VERSION >= 12000
    if (kernel->module->is_library)
        return check_cuLibraryGetGlobal(&address, &size, handle, symbol) ? 0 : address;
#endif
    return check_cuModuleGetGlobal_v2(&address, &size, handle, symbol) ? 0 : address;
}

Bytes module_image(const LoadedModule *module) {
    return module->image;
}

void module_note_loaded(CUmodule handle, const void *image) {
    after_load(CUDA_SUCCESS, handle, image, false);
}

void module_rename(LoadedModule *module, const char *name) {
    module->name = name;
}

void check_module_calls(DriverApi *checks) {
    MODULE_CALLS(INSTALL)
    checks->cuModuleLoadData = load_data;
}
