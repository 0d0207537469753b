// Modules, with their functions and variables.
#include "cuda/cpu/module.h"

#include "cuda/cpu/memory.h"
#include "ptx/binary.h"
#include "ptx/ptx_needs.h"

static void module_release(void *object) {
    LoadedModule *module = object;
    module_free(the_emulator.queue, &module->loaded);
    arena_free(&module->arena);
    arena_free(&module->own.arena);
}

static CUresult module_create(LoadedModule **module) {
    TRY(CREATE(module, OBJECT_MODULE, emu_context()));
    (*module)->object.release = module_release;
    return CUDA_SUCCESS;
}

// Copies and pointer queries find a variable as they do any other memory.
static CUresult variables_enter(LoadedModule *module) {
    const Object *context = module->object.owner;
    VEC_EACH (each, &module->program->module.variables) {
        Allocation *added, model = {.kind = ALLOCATION_VARIABLE,
                                    .address = cpu_variable_address(module->loaded, *each),
                                    .size = (*each)->size,
                                    .is_managed = (*each)->is_managed,
                                    .context = context ? context->handle : NULL};
        if (model.address && model.size)
            TRY(emu_allocation_add(&model, module, &added));
    }
    return CUDA_SUCCESS;
}

static CUresult module_fill(LoadedModule *module, const Program *program) {
    Error err = {0};
    Arena *arena = &module->arena;
    module->program = program;
    module->allocates = ptx_allocates(&program->module);
    module->functions = arena_array(arena, program->module.functions.count, sizeof(Function *));
    module->references = arena_array(arena, program->module.variables.count, sizeof(void *));
    if (!arena_check(arena, &err) ||
        !module_load(the_emulator.queue, program, &module->loaded, &err))
        return emu_refuse(&err, CUDA_ERROR_OUT_OF_MEMORY);
    return variables_enter(module);
}

CUresult emu_module_load(const Program *program, Library *library, LoadedModule **module) {
    TRY(module_create(module));
    (*module)->library = library;
    CUresult result = module_fill(*module, program);
    if (result)
        emu_object_destroy(*module);
    return result;
}

static CUresult load_image(CUmodule *handle, const char *name, Bytes image, JitOptions options) {
    LoadedModule *module;
    TRY(valid_if(is_host_pointer(handle)));
    TRY(emu_jit_check(options));
    TRY(module_create(&module));
    CUresult result = emu_source_parse(&module->own, name, image, options);
    if (!result)
        result = module_fill(module, &module->own.program);
    if (result) {
        emu_object_destroy(module);
        return result;
    }
    *handle = module->object.handle;
    return emu_jit_finish(options, NULL, CUDA_SUCCESS);
}

static CUresult load_data_with(CUmodule *handle, const void *image, unsigned count,
                               CUjit_option *names, void **values) {
    TRY(valid_if(is_host_pointer(image)));
    return load_image(handle, "the module", binary_at(image), (JitOptions){count, names, values});
}

static CUresult load_data(CUmodule *handle, const void *image) {
    return load_data_with(handle, image, 0, NULL, NULL);
}

static CUresult load_file(CUmodule *handle, const char *path) {
    Arena scratch = {.budget = &the_emulator.budget};
    Bytes image;
    CUresult result = emu_image_read(&scratch, path, &image);
    if (!result)
        result = load_image(handle, path, image, (JitOptions){0});
    arena_free(&scratch);
    return result;
}

static CUresult unload(CUmodule handle) {
    LoadedModule *module;
    TRY(FIND(&module, OBJECT_MODULE, handle));
    if (module->library)
        return CUDA_ERROR_NOT_PERMITTED;
    emu_object_destroy(module);
    return CUDA_SUCCESS;
}

CUresult emu_kernel_named(const Program *program, const char *name, const PtxFunction **code) {
    TRY(valid_if(is_host_pointer(name)));
    *code = ptx_find_function(&program->module, name);
    return is_kernel(*code) ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

void emu_function_study(Function *function) {
    LoadedModule *module = function->module;
    Signature whole;
    if (!function->is_studied && signature_build(&module->arena, module->program,
                                                 function->signature.kernel, &whole, &(Error){0}))
        function->signature = whole;
    function->is_studied = true;
}

// A kernel that the device cannot run has a handle all the same, and is refused when it is used.
static CUresult function_fill(Function *function, LoadedModule *module, const PtxFunction *code) {
    Error err = {0};
    PtxNeeds needs = {0};
    const Program *program = module->program;
    const Declaration *facts = facts_find(&program->facts, code->name);
    SourceName name = facts ? source_name_split(&module->arena, facts->name)
                            : demangle(&module->arena, code->name);
    function->module = module;
    function->signature = (Signature){.program = program, .kernel = {code, name, name.name}};
    if (cpu_kernel_needs(module->loaded, code, &function->fixed_shared, &function->local, &err) &&
        (!module->allocates || ptx_needs(&program->module, code, &needs, &err))) {
        function->allocates = needs.heap;
        return CUDA_SUCCESS;
    }
    if (!(function->refusal = arena_alloc(&module->arena, sizeof err)))
        return CUDA_ERROR_OUT_OF_MEMORY;
    *function->refusal = err;
    return CUDA_SUCCESS;
}

CUresult emu_module_function(LoadedModule *module, const PtxFunction *code, Function **function) {
    if ((*function = module->functions[code->id]))
        return CUDA_SUCCESS;
    TRY(CREATE(function, OBJECT_FUNCTION, module));
    CUresult result = function_fill(*function, module, code);
    if (result)
        emu_object_destroy(*function);
    else
        module->functions[code->id] = *function;
    return result;
}

static CUresult get_function(CUfunction *handle, CUmodule module_handle, const char *name) {
    LoadedModule *module;
    const PtxFunction *code;
    Function *function;
    TRY(FIND(&module, OBJECT_MODULE, module_handle));
    TRY(emu_kernel_named(module->program, name, &code));
    TRY(emu_module_function(module, code, &function));
    return GIVE(handle, function->object.handle);
}

CUresult emu_module_variable(LoadedModule *module, const char *name, bool must_be_managed,
                             CUdeviceptr *address, size_t *size) {
    TRY(valid_if(is_host_pointer(name) && (address || size)));
    const PtxVariable *variable = ptx_find_variable(&module->program->module, name);
    uint64_t own = variable ? cpu_variable_address(module->loaded, variable) : 0;
    TRY(valid_if(variable || !ptx_find_function(&module->program->module, name)));
    if (!own || (must_be_managed && !variable->is_managed))
        return CUDA_ERROR_NOT_FOUND;
    TRY(GIVE_IF_WANTED(address, own));
    return GIVE_IF_WANTED(size, variable->size);
}

static CUresult get_variable(CUdeviceptr *address, size_t *size, CUmodule handle,
                             const char *name) {
    LoadedModule *module;
    TRY(FIND(&module, OBJECT_MODULE, handle));
    return emu_module_variable(module, name, false, address, size);
}

static CUresult get_loading_mode(CUmoduleLoadingMode *mode) {
    return GIVE(mode, CU_MODULE_EAGER_LOADING);
}

size_t emu_kernel_count(const Program *program) {
    size_t count = 0;
    VEC_EACH (code, &program->module.functions)
        count += is_kernel(*code);
    return count;
}

#if CUDA_VERSION >= 12040
static CUresult count_functions(unsigned *count, CUmodule handle) {
    LoadedModule *module;
    TRY(FIND(&module, OBJECT_MODULE, handle));
    return GIVE(count, (unsigned)emu_kernel_count(module->program));
}

static CUresult list_functions(CUfunction *handles, unsigned room, CUmodule handle) {
    LoadedModule *module;
    unsigned count = 0;
    TRY(FIND(&module, OBJECT_MODULE, handle));
    TRY(valid_if(is_host_pointer(handles)));
    VEC_EACH (code, &module->program->module.functions)
        if (is_kernel(*code) && count < room)
            TRY(get_function(&handles[count++], handle, (*code)->name));
    return CUDA_SUCCESS;
}
#endif

void emu_serve_modules(Calls *calls) {
    SERVE(cuModuleLoad, load_file, NEEDS_CONTEXT);
    SERVE(cuModuleLoadData, load_data, NEEDS_CONTEXT);
    SERVE(cuModuleLoadDataEx, load_data_with, NEEDS_CONTEXT);
    SERVE(cuModuleLoadFatBinary, load_data, NEEDS_CONTEXT);
    SERVE(cuModuleUnload, unload, TO_FREE);
    SERVE(cuModuleGetFunction, get_function, NEEDS_CONTEXT);
    SERVE(cuModuleGetGlobal_v2, get_variable, NEEDS_CONTEXT);
    SERVE(cuModuleGetLoadingMode, get_loading_mode, NEEDS_INIT);
#if CUDA_VERSION >= 12040
    SERVE(cuModuleGetFunctionCount, count_functions, NEEDS_HEALTH);
    SERVE(cuModuleEnumerateFunctions, list_functions, NEEDS_HEALTH);
#endif
}
