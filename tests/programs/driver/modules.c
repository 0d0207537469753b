// Modules, libraries and links, and what is in them.
#include "expect.h"

#define HEADER ".version 7.8\n.target sm_52\n.address_size 64\n"

static char caller[] = HEADER ".extern .func (.param .b32 r) answer();\n"
                              ".visible .entry ask(.param .u64 out) {\n"
                              ".reg .b32 %r; .reg .b64 %a; .param .b32 r;\n"
                              "call.uni (r), answer, (); ld.param.b32 %r, [r];\n"
                              "ld.param.u64 %a, [out]; st.global.u32 [%a], %r; ret; }\n",
            callee[] = HEADER ".visible .func (.param .b32 r) answer() {\n"
                              "st.param.b32 [r], 42; ret; }\n",
            broken[] = HEADER ".visible .entry k() { mov.u32 %nothing, 1; }\n";

static int attribute(CUfunction function, CUfunction_attribute which) {
    int value;
    MUST(cuFuncGetAttribute(&value, which, function));
    return value;
}

static void loading(void) {
    CUmodule module;
    char log[256] = "";
    CUjit_option names[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)sizeof log};
    FAILS(FILE_NOT_FOUND, cuModuleLoad(&module, "missing.ptx"));
    FAILS(INVALID_VALUE, cuModuleLoadData(&module, NULL));
    FAILS(INVALID_IMAGE, cuModuleLoadData(&module, "kernels.ptx"));
    FAILS(INVALID_PTX, cuModuleLoadDataEx(&module, broken, 2, names, values));
    HOLDS(strstr(log, "%nothing"));
    OK(cuModuleLoadData(&module, callee));
    OK(cuModuleUnload(module));
}

static void contents(CUmodule module) {
    CUfunction function;
    CUdeviceptr address, data = counting(4);
    size_t size;
    int factor = 2;
    FAILS(NOT_FOUND, cuModuleGetFunction(&function, module, "missing"));
    FAILS(NOT_FOUND, cuModuleGetFunction(&function, module, "bias"));
    FAILS(INVALID_VALUE, cuModuleGetFunction(&function, module, NULL));
    FAILS(INVALID_VALUE, cuModuleGetGlobal(&address, &size, module, "scale"));
    FAILS(NOT_FOUND, cuModuleGetGlobal(&address, &size, module, "missing"));
    OK(cuModuleGetGlobal(&address, &size, module, "table"));
    IS(12, size);
    IS(7, integer_at(address, 2));
    OK(cuModuleGetGlobal(&address, NULL, module, "bias"));
    OK(cuMemsetD32(address, 100, 1));
    FAILS(INVALID_VALUE, cuMemFree(address));
    OK(launch(function_in(module, "scale"), 4, NULL, WITH(&data, &factor)));
    IS(106, integer_at(data, 3));
}

static void functions(CUmodule module) {
    CUfunction scale = function_in(module, "scale"), bounded = function_in(module, "bounded");
    size_t offset, size;
    const char *name;
    unsigned count;
    HOLDS(function_in(module, "scale") == scale);
    IS(1024, attribute(scale, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
    IS(64, attribute(bounded, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK));
    IS(1024, attribute(bounded, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES));
    IS(48128, attribute(bounded, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES));
    IS(52, attribute(scale, CU_FUNC_ATTRIBUTE_PTX_VERSION));
    FAILS(INVALID_VALUE, cuFuncSetAttribute(scale, CU_FUNC_ATTRIBUTE_NUM_REGS, 16));
    OK(cuFuncGetName(&name, scale));
    IS(0, strcmp(name, "scale"));
    OK(cuFuncGetParamInfo(scale, 1, &offset, &size));
    HOLDS(offset == 8 && size == 4);
    FAILS(INVALID_VALUE, cuFuncGetParamInfo(scale, 2, &offset, &size));
    OK(cuModuleGetFunctionCount(&count, module));
    IS(12, count);
}

static void libraries(void) {
    CUlibrary library;
    CUkernel kernel;
    CUfunction function;
    CUmodule module;
    CUdeviceptr address, data = counting(4);
    int factor = 3;
    OK(cuLibraryLoadFromFile(&library, "kernels.ptx", NULL, NULL, 0, NULL, NULL, 0));
    FAILS(NOT_FOUND, cuLibraryGetKernel(&kernel, library, "missing"));
    OK(cuLibraryGetKernel(&kernel, library, "scale"));
    OK(cuLibraryGetGlobal(&address, NULL, library, "bias"));
    OK(cuMemsetD32(address, 1, 1));
    OK(launch((CUfunction)kernel, 4, NULL, WITH(&data, &factor)));
    IS(10, integer_at(data, 3));
    FAILS(NOT_FOUND, cuLibraryGetManaged(&address, NULL, library, "bias"));
    OK(cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 50000, kernel, 0));
    OK(cuKernelGetFunction(&function, kernel));
    IS(50000, attribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES));
    OK(cuLibraryGetModule(&module, library));
    HOLDS(function_in(module, "scale") == function);
    FAILS(NOT_PERMITTED, cuModuleUnload(module));
    OK(cuLibraryUnload(library));
}

static void links(void) {
    CUlinkState link;
    CUmodule module;
    CUdeviceptr out = counting(1);
    void *image;
    size_t size;
    OK(cuLinkCreate(0, NULL, NULL, &link));
    OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, caller, sizeof caller, "caller", 0, NULL, NULL));
    OK(cuLinkAddData(link, CU_JIT_INPUT_PTX, callee, sizeof callee, NULL, 0, NULL, NULL));
    OK(cuLinkComplete(link, &image, &size));
    OK(cuModuleLoadData(&module, image));
    OK(cuLinkDestroy(link));
    OK(launch(function_in(module, "ask"), 1, NULL, WITH(&out)));
    IS(42, integer_at(out, 0));
    OK(cuLinkCreate(0, NULL, NULL, &link));
    FAILS(FILE_NOT_FOUND, cuLinkAddFile(link, CU_JIT_INPUT_PTX, "missing.ptx", 0, NULL, NULL));
    FAILS(INVALID_PTX, cuLinkAddData(link, CU_JIT_INPUT_PTX, broken, sizeof broken, "", 0, 0, 0));
    OK(cuLinkDestroy(link));
}

int main(void) {
    start();
    loading();
    contents(load_kernels());
    functions(load_kernels());
    libraries();
    links();
    return finish();
}
