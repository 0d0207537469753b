#include "cuda/driver/loader.h"

#include "base/library.h"
#include "ptx/demangle.h"

#include <link.h>
#include <stdatomic.h>

// Threads may each fill it in: one that waited for another could be holding the loader's lock.
static struct {
    _Atomic(void *) functions[SYSTEM_FUNCTIONS], variable_at;
    atomic_bool is_prepared;
} the_loader;

typedef struct {
    uintptr_t address;
    LoadedFile file;
} Search;

static int find_file(struct dl_phdr_info *info, size_t size, void *data) {
    (void)size;
    Search *search = data;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD &&
            search->address - info->dlpi_addr - part->p_vaddr < part->p_memsz)
            search->file = (LoadedFile){info->dlpi_name, info->dlpi_addr};
    return search->file.name != NULL;
}

// This takes only the lock of the list of files, which is not held around constructors.
LoadedFile loader_file_at(const void *address) {
    Search search = {.address = (uintptr_t)address};
    dl_iterate_phdr(find_file, &search);
    return search.file;
}

void loader_prepare(void) {
    if (the_loader.is_prepared)
        return;
    for (SystemFunction each = 0; each < SYSTEM_FUNCTIONS; each++)
        the_loader.functions[each] = system_function_load(each);
    the_loader.variable_at = dlsym(dlopen(NULL, RTLD_LAZY), "ptxrun_variable_at");
    (void)dlerror();
    the_loader.is_prepared = true;
}

const char *loader_variable_at(uintptr_t address) {
    const char *(*variable_at)(uintptr_t);
    void *symbol = the_loader.variable_at;
    memcpy(&variable_at, &symbol, sizeof symbol);
    return symbol ? variable_at(address) : NULL;
}

bool system_function(SystemFunction function, void *slot) {
    void *symbol =
        the_loader.is_prepared ? the_loader.functions[function] : system_function_load(function);
    memcpy(slot, &symbol, sizeof symbol);
    return symbol != NULL;
}

// They are the program's own.
bool demangle_trusts_names(void) {
    return true;
}
