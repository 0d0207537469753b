#include "ptx/binary.h"

#include "base/checked.h"
#include "base/library.h"

#include <elf.h>

#define FATBIN_MAGIC 0xba55ed50U
#define WRAPPER_MAGIC 0x466243b1U

enum {
    FATBIN_PTX = 1,
    FATBIN_LTO = 8,
    FATBIN_LZ4 = 0x2000,
    FATBIN_ZSTD = 0x8000,
    MAX_UNPACKED_SIZE = 1 << 30,
    // All entries together may unpack to this much, and this many times the file's size.
    UNPACKED_ALLOWANCE = 64 << 20,
    UNPACKED_RATIO = 256,
    // In a cubin's symbols and its .nv.info sections.
    SYMBOL_TEXTURE = 10,
    SYMBOL_SURFACE = 12,
    SYMBOL_OBJECT = 13,
    SYMBOL_IS_ENTRY = 0x10,
    INFO_SIZED = 4,
    INFO_PARAMETER = 0x17,
    INFO_WIDE_PARAMETER = 0x45,
    MAX_PARAMETERS = 8192,
};

typedef struct {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size;
} FatbinHeader;

typedef struct {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t packed_size, unused;
    uint16_t minor, major;
    uint32_t architecture, name_offset, name_size;
    uint64_t flags, reserved, unpacked_size;
} FatbinEntry;

static bool slice(Bytes whole, uint64_t offset, uint64_t size, Bytes *part) {
    if (offset > whole.size || size > whole.size - offset)
        return false;
    *part = (Bytes){whole.data + offset, size};
    return true;
}

static bool read_at(Bytes whole, uint64_t offset, void *record, size_t size) {
    Bytes part;
    return slice(whole, offset, size, &part) && memcpy(record, part.data, size);
}

static bool is_elf(Bytes file) {
    return file.size >= SELFMAG && memcmp(file.data, ELFMAG, SELFMAG) == 0;
}

bool binary_is(Bytes file) {
    uint32_t magic;
    return is_elf(file) || (read_at(file, 0, &magic, sizeof magic) && magic == FATBIN_MAGIC);
}

typedef struct {
    Elf64_Shdr header;
    Bytes data;
} Section;

typedef struct {
    Arena *arena;
    PtxModule *outline;
    VEC(Section) sections;
    Map section_ids; // by name
} Cubin;

static const char *string_at(const Cubin *cubin, size_t table, size_t offset) {
    Bytes strings = table < cubin->sections.count ? cubin->sections.items[table].data : (Bytes){0};
    bool valid = offset < strings.size && memchr(strings.data + offset, 0, strings.size - offset);
    return valid ? (const char *)strings.data + offset : "";
}

static PtxVariable *variable_add(Cubin *cubin, PtxVariable variable) {
    PtxVariable *added = arena_alloc(cubin->arena, sizeof *added);
    variable.id = cubin->outline->variables.count;
    if (!added || !VEC_PUSH(cubin->arena, &cubin->outline->variables, added))
        return NULL;
    *added = variable;
    if (!variable.owner)
        map_put(cubin->arena, &cubin->outline->variable_ids, variable.name, strlen(variable.name),
                variable.id);
    return added;
}

static bool parameter_add(Cubin *cubin, PtxFunction *kernel, Bytes record, bool wide) {
    struct {
        uint32_t unused;
        uint16_t ordinal, offset;
        uint32_t packed;
    } info;
    if (!read_at(record, 0, &info, sizeof info) || info.ordinal >= MAX_PARAMETERS)
        return false;
    while (kernel->parameters.count <= info.ordinal)
        if (!VEC_PUSH(cubin->arena, &kernel->parameters, NULL))
            return false;
    PtxVariable parameter = {
        .name = "", .space = SPACE_PARAM, .type = PTX_B8, .align = 1, .owner = kernel};
    parameter.offset = info.offset;
    parameter.size = wide ? info.packed & 0xffff : info.packed >> 18;
    kernel->parameter_size = MAX(kernel->parameter_size, parameter.offset + parameter.size);
    return (kernel->parameters.items[info.ordinal] = variable_add(cubin, parameter)) != NULL;
}

static bool parameters_read(Cubin *cubin, PtxFunction *kernel, Bytes info) {
    struct {
        uint8_t layout, attribute;
        uint16_t size;
    } item;
    for (size_t at = 0; read_at(info, at, &item, sizeof item);) {
        Bytes record;
        if (!slice(info, at + sizeof item, item.layout == INFO_SIZED ? item.size : 0, &record))
            return false;
        bool wide = item.attribute == INFO_WIDE_PARAMETER;
        if ((wide || item.attribute == INFO_PARAMETER) &&
            !parameter_add(cubin, kernel, record, wide))
            return false;
        at += sizeof item + record.size;
    }
    VEC_EACH (parameter, &kernel->parameters)
        if (!*parameter)
            return false;
    return true;
}

static PtxFunction *function_add(Cubin *cubin, const char *name) {
    PtxFunction *function = arena_alloc(cubin->arena, sizeof *function);
    if (!function || !VEC_PUSH(cubin->arena, &cubin->outline->functions, function))
        return NULL;
    *function = (PtxFunction){.name = name, .id = cubin->outline->functions.count - 1};
    map_put(cubin->arena, &cubin->outline->function_ids, name, strlen(name), function->id);
    return function;
}

static bool kernel_add(Cubin *cubin, const char *name) {
    PtxFunction *kernel = function_add(cubin, name);
    if (!kernel)
        return false;
    kernel->is_entry = kernel->is_defined = true;
    const char *wanted = arena_printf(cubin->arena, ".nv.info.%s", name);
    size_t id;
    return !map_get(&cubin->section_ids, wanted, strlen(wanted), &id) ||
           parameters_read(cubin, kernel, cubin->sections.items[id].data);
}

static bool sections_read(Cubin *cubin, Bytes file, const Elf64_Ehdr *elf) {
    for (size_t i = 0; i < elf->e_shnum; i++) {
        Elf64_Shdr header;
        Bytes data = {file.data, 0};
        if (!read_at(file, size_add(elf->e_shoff, i * sizeof header), &header, sizeof header))
            return false;
        // Sections of CUDA's own types may stand for memory and have no bytes in the file.
        bool is_whole = slice(file, header.sh_offset, header.sh_size, &data) ||
                        header.sh_type == SHT_NOBITS || header.sh_type > SHT_LOPROC;
        if (!is_whole || !VEC_PUSH(cubin->arena, &cubin->sections, (Section){header, data}))
            return false;
    }
    for (size_t i = cubin->sections.count; i--;) {
        const char *name =
            string_at(cubin, elf->e_shstrndx, cubin->sections.items[i].header.sh_name);
        map_put(cubin->arena, &cubin->section_ids, name, strlen(name), i);
    }
    return true;
}

// Those that the file does not define are system calls, such as malloc and vprintf.
static bool function_symbol_add(Cubin *cubin, const Elf64_Sym *symbol, const char *name) {
    bool is_entry = symbol->st_other & SYMBOL_IS_ENTRY;
    if (is_entry || symbol->st_shndx == SHN_UNDEF)
        return ptx_find_function(cubin->outline, name) ||
               (is_entry ? kernel_add(cubin, name) : function_add(cubin, name) != NULL);
    // A kernel's own copy of one is $KERNEL$NAME. The compiler's, which never recurse, start with
    // __.
    const char *last = strrchr(name, '$');
    cubin->outline->has_hidden_calls |= !string_starts(last ? last + 1 : name, "__");
    return true;
}

static bool symbol_add(Cubin *cubin, const Elf64_Sym *symbol, const char *name) {
    int type = ELF64_ST_TYPE(symbol->st_info);
    PtxVariable variable = {.name = name, .space = SPACE_GLOBAL, .type = PTX_B8, .align = 1};
    if (type == STT_FUNC)
        return function_symbol_add(cubin, symbol, name);
    if (type == SYMBOL_TEXTURE || type == SYMBOL_SURFACE) {
        variable.type = type == SYMBOL_TEXTURE ? PTX_TEXREF : PTX_SURFREF;
        variable.size = 8;
    } else if ((type == STT_OBJECT || type == SYMBOL_OBJECT) && symbol->st_size &&
               char_is_word(*name) && !string_starts(name, "__nv")) {
        variable.size = symbol->st_size;
        variable.is_array = true;
    }
    return !variable.size || ptx_find_variable(cubin->outline, name) ||
           variable_add(cubin, variable);
}

static bool cubin_read(Arena *arena, Bytes file, PtxModule *outline) {
    Cubin cubin = {.arena = arena, .outline = outline};
    Elf64_Ehdr elf;
    Bytes segments;
    if (!read_at(file, 0, &elf, sizeof elf) || elf.e_machine != EM_CUDA ||
        elf.e_ident[EI_CLASS] != ELFCLASS64 ||
        !slice(file, elf.e_phoff, elf.e_phnum * sizeof(Elf64_Phdr), &segments) ||
        !sections_read(&cubin, file, &elf))
        return false;
    outline->target = elf.e_flags >> (elf.e_ident[EI_ABIVERSION] >= 8 ? 8 : 0) & 0xff;
    VEC_EACH (section, &cubin.sections) {
        Bytes table = section->header.sh_type == SHT_SYMTAB ? section->data : (Bytes){0};
        Elf64_Sym symbol;
        for (size_t at = 0; read_at(table, at, &symbol, sizeof symbol); at += sizeof symbol)
            if (!symbol_add(&cubin, &symbol,
                            string_at(&cubin, section->header.sh_link, symbol.st_name)))
                return false;
    }
    return true;
}

// The system's own LZ4 and Zstandard libraries unpack an entry, where they are installed.
static bool unpack(Arena *arena, const FatbinEntry *entry, Bytes *data, size_t *room) {
    if (!(entry->flags & (FATBIN_LZ4 | FATBIN_ZSTD)))
        return true;
    if (entry->packed_size > data->size || entry->packed_size > MAX_UNPACKED_SIZE ||
        entry->unpacked_size > MIN(*room, MAX_UNPACKED_SIZE))
        return false;
    *room -= entry->unpacked_size;
    size_t (*zstd)(void *, size_t, const void *, size_t);
    int (*lz4)(const void *, void *, int, int);
    bool is_zstd = entry->flags & FATBIN_ZSTD;
    uint8_t *plain = arena_alloc(arena, entry->unpacked_size);
    size_t size = SIZE_MAX;
    if (plain && is_zstd && system_function(SYSTEM_ZSTD, &zstd))
        size = zstd(plain, entry->unpacked_size, data->data, entry->packed_size);
    else if (plain && !is_zstd && system_function(SYSTEM_LZ4, &lz4))
        size = (size_t)lz4(data->data, plain, (int)entry->packed_size, (int)entry->unpacked_size);
    *data = (Bytes){plain, size};
    return size <= entry->unpacked_size;
}

// The entries that could not be read.
typedef struct {
    bool packed, lto;
} Unread;

static bool fatbin_read(Arena *arena, Bytes file, const char **ptx, PtxModule *outline,
                        Unread *unread) {
    FatbinHeader header;
    FatbinEntry entry;
    Bytes entries, data;
    if (!read_at(file, 0, &header, sizeof header) ||
        !slice(file, header.header_size, header.size, &entries))
        return false;
    size_t room = size_add(UNPACKED_ALLOWANCE, size_mul(file.size, UNPACKED_RATIO));
    for (size_t at = 0; at < entries.size; at += entry.header_size + entry.size) {
        if (!read_at(entries, at, &entry, sizeof entry) || entry.header_size < sizeof entry ||
            !slice(entries, at + entry.header_size, entry.size, &data))
            return false;
        if (entry.kind == FATBIN_LTO)
            unread->lto = true;
        else if (!unpack(arena, &entry, &data, &room))
            unread->packed = true;
        else if (entry.kind == FATBIN_PTX && !*ptx)
            *ptx = arena_strndup(arena, (const char *)data.data, data.size);
        else if (is_elf(data) && !cubin_read(arena, data, outline))
            return false;
    }
    return true;
}

bool binary_read(Arena *arena, const char *name, Bytes file, const char **ptx, PtxModule *outline,
                 Error *err) {
    *ptx = NULL;
    *outline = (PtxModule){.is_outline = true};
    Unread unread = {0};
    bool ok = is_elf(file) ? cubin_read(arena, file, outline)
                           : fatbin_read(arena, file, ptx, outline, &unread);
    if (!arena_check(arena, err))
        return false;
    if (!ok)
        return FAIL(err, STATUS_COMPILE,
                    "%s: not a whole CUDA binary: it is cut short, damaged or for another "
                    "processor" REMEDY "build it again with nvcc -cubin or nvcc -fatbin",
                    name);
    if (*ptx || outline->functions.count)
        return true;
    if (unread.packed)
        return FAIL(err, STATUS_COMPILE,
                    "%s: its contents are compressed and could not be unpacked" REMEDY
                    "install libzstd and liblz4, or build it with nvcc -no-compress",
                    name);
    return !unread.lto ||
           FAIL(err, STATUS_COMPILE,
                "%s: it holds only code for link-time optimisation (LTO), which cannot run until "
                "it is linked" REMEDY "build it without -dlto and with code=sm_NN or "
                "code=compute_NN in place of code=lto_NN, or run its source",
                name);
}

// A cubin ends with one of its two tables.
Bytes binary_at(const void *image) {
    struct {
        uint32_t magic, version;
        const void *image;
    } wrapper = {0};
    memcpy(&wrapper.magic, image, strnlen(image, sizeof wrapper.magic));
    if (wrapper.magic == WRAPPER_MAGIC) {
        memcpy(&wrapper, image, sizeof wrapper);
        return binary_at(wrapper.image);
    }
    if (wrapper.magic == FATBIN_MAGIC) {
        FatbinHeader fatbin;
        memcpy(&fatbin, image, sizeof fatbin);
        return (Bytes){image, size_add(fatbin.header_size, fatbin.size)};
    }
    if (memcmp(&wrapper.magic, ELFMAG, SELFMAG) != 0)
        return (Bytes){image, strlen(image) + 1};
    Elf64_Ehdr elf;
    memcpy(&elf, image, sizeof elf);
    return (Bytes){image, MAX(size_add(elf.e_shoff, size_mul(elf.e_shnum, elf.e_shentsize)),
                              size_add(elf.e_phoff, size_mul(elf.e_phnum, elf.e_phentsize)))};
}
