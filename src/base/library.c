#include "base/library.h"

void *system_function_load(SystemFunction function) {
    static const struct {
        const char *file, *name;
    } known[] = {[SYSTEM_DEMANGLE] = {"libstdc++.so.6", "__cxa_demangle"},
                 [SYSTEM_ZSTD] = {"libzstd.so.1", "ZSTD_decompress"},
                 [SYSTEM_LZ4] = {"liblz4.so.1", "LZ4_decompress_safe"}};
    void *library = dlopen(known[function].file, RTLD_LAZY | RTLD_NODELETE);
    if (!library)
        return NULL;
    void *symbol = dlsym(library, known[function].name);
    dlclose(library);
    return symbol;
}

__attribute__((weak)) bool system_function(SystemFunction function, void *slot) {
    void *symbol = system_function_load(function);
    memcpy(slot, &symbol, sizeof symbol);
    return symbol != NULL;
}
