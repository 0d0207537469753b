#include "cuda/check/allocation.h"

#include "cuda/check/session.h"
#include "cuda/driver/loader.h"

#include <errno.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

Allocation *allocation_add(Home home, uint64_t start, size_t size, Entry *owner) {
    Allocation *allocation = home == HOME_ARRAY
                                 ? ledger_add(ENTRY_ARRAY, start, 1, sizeof *allocation, owner)
                                 : ledger_add(ENTRY_MEMORY, start, size, sizeof *allocation, owner);
    if (allocation) {
        allocation->home = home;
        allocation->size = size;
        allocation->constants.arena = &allocation->entry.arena;
    }
    return allocation;
}

Allocation *allocation_at(uint64_t address) {
    return ledger_find_live(ENTRY_MEMORY, address);
}

const char *allocation_name(Arena *arena, const Allocation *allocation) {
    const CUDA_ARRAY3D_DESCRIPTOR *array = &allocation->array;
    Text text = {.arena = arena};
    if (allocation->home == HOME_VARIABLE)
        return arena_printf(arena, "the variable '%s' (%zu byte%s)", allocation->name,
                            allocation->size, plural(allocation->size));
    if (*allocation->name)
        text_printf(&text, "'%s' (", allocation->name);
    else
        text_printf(&text, "the %s (", allocation->home == HOME_ARRAY ? "array" : "memory");
    if (allocation->home != HOME_ARRAY) {
        text_printf(&text, "%zu byte%s", allocation->size, plural(allocation->size));
    } else {
        text_printf(&text, "%zu", array->Width);
        if (array->Height || array->Depth)
            text_printf(&text, array->Depth ? "x%zux%zu" : "x%zu", array->Height, array->Depth);
        Format format = texel_format(array->Format, array->NumChannels);
        text_printf(&text, " %s", format.type ? format_name(format).text : "texels");
    }
    text_printf(&text, " from " ORIGIN ")", ORIGIN_PARTS(allocation->entry.made));
    return text_string(&text);
}

bool host_read(uint64_t address, void *to, size_t size) {
    struct iovec local = {to, size}, remote = {pointer_of(address), size};
    return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == (ssize_t)size;
}

bool host_lacks(uint64_t address) {
    uint8_t byte;
    return !host_read(address, &byte, 1) && errno == EFAULT;
}

bool driver_knows(uint64_t address) {
    unsigned type = 0;
    return session()->device->cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                                    address) == CUDA_SUCCESS;
}

const char *device_pointer_problem(Arena *arena, uint64_t address) {
    uint64_t word = 0;
    if (allocation_at(address) || driver_knows(address))
        return NULL;
    if (!address)
        return "a null pointer" REMEDY "allocate it first, and check that the allocation succeeded";
    const char *problem = handle_problem(arena, ENTRY_MEMORY, address);
    if (problem || host_lacks(address))
        return problem;
    const Allocation *meant = host_read(address, &word, sizeof word) ? allocation_at(word) : NULL;
    if (meant && meant->entry.start == word)
        return arena_printf(arena,
                            "the address of the host's pointer to %s, and not that pointer" REMEDY
                            "drop the &; if it is a table of pointers, copy it to the device first",
                            allocation_name(arena, meant));
    const char *variable = loader_variable_at(address);
    if (variable)
        return arena_printf(
            arena,
            "the host's stand-in for the device's variable '%s', which has none of its "
            "data" REMEDY "use cudaMemcpyToSymbol or cudaMemcpyFromSymbol, name it in "
            "the kernel, or take its address with cudaGetSymbolAddress",
            demangle(arena, variable).name);
    if (device_attribute(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS))
        return NULL;
    return arena_printf(arena,
                        "a pointer to the host's own memory, which the device cannot reach" REMEDY
                        "use a pointer from %s, and copy the data to it",
                        IN_API("cudaMalloc", "cuMemAlloc"));
}

Format texel_format(CUarray_format format, unsigned channels) {
    static const SampleType types[] = {
        [CU_AD_FORMAT_UNSIGNED_INT8] = SAMPLE_U8,   [CU_AD_FORMAT_SIGNED_INT8] = SAMPLE_I8,
        [CU_AD_FORMAT_UNSIGNED_INT16] = SAMPLE_U16, [CU_AD_FORMAT_SIGNED_INT16] = SAMPLE_I16,
        [CU_AD_FORMAT_UNSIGNED_INT32] = SAMPLE_U32, [CU_AD_FORMAT_SIGNED_INT32] = SAMPLE_I32,
        [CU_AD_FORMAT_HALF] = SAMPLE_F16,           [CU_AD_FORMAT_FLOAT] = SAMPLE_F32};
    bool is_plain = (size_t)format < COUNT_OF(types) && types[format] && channels - 1 < 4;
    return is_plain ? (Format){types[format], channels} : (Format){0};
}

Geometry array_geometry(const CUDA_ARRAY3D_DESCRIPTOR *array) {
    if (array->Flags & CUDA_ARRAY3D_CUBEMAP)
        return array->Flags & CUDA_ARRAY3D_LAYERED ? GEOMETRY_CUBE_LAYERED : GEOMETRY_CUBE;
    if (array->Flags & CUDA_ARRAY3D_LAYERED)
        return array->Height ? GEOMETRY_2D_LAYERED : GEOMETRY_1D_LAYERED;
    return array->Depth ? GEOMETRY_3D : array->Height ? GEOMETRY_2D : GEOMETRY_1D;
}
