#include "cuda/runtime/reference.h"

#include "base/checked.h"
#include "cuda/runtime/texture.h"

#include <string.h>

typedef struct textureReference Reference;
typedef struct cudaChannelFormatDesc Channels;

static Result apply_mipmap_fields(CUtexref texture, const Reference *fields) {
    TRY(cuTexRefSetMipmapFilterMode(texture, (CUfilter_mode)fields->mipmapFilterMode));
    TRY(cuTexRefSetMipmapLevelBias(texture, fields->mipmapLevelBias));
    TRY(cuTexRefSetMipmapLevelClamp(texture, fields->minMipmapLevelClamp,
                                    fields->maxMipmapLevelClamp));
    return cuTexRefSetMaxAnisotropy(texture, MAX(fields->maxAnisotropy, 1));
}

static Result apply_fields(const Resolved *texture, TextureBinding *binding) {
    const Reference *fields = texture->symbol->host;
    struct cudaTextureDesc sampler = {
        .filterMode = fields->filterMode,
        .readMode = texture->symbol->reads_normalized ? cudaReadModeNormalizedFloat
                                                      : cudaReadModeElementType,
        .sRGB = fields->sRGB,
        .normalizedCoords = fields->normalized,
        .disableTrilinearOptimization = fields->disableTrilinearOptimization};
    unsigned flags;
    TRY(sampler_flags(&sampler, texel_integer_bits(binding->texel), binding->kind == BOUND_LINEAR,
                      &flags));
    TRY(cuTexRefSetFlags(texture->texture, flags));
    TRY(cuTexRefSetFilterMode(texture->texture, (CUfilter_mode)fields->filterMode));
    for (int axis = 0; axis < (int)COUNT_OF(fields->addressMode); axis++)
        TRY(cuTexRefSetAddressMode(texture->texture, axis,
                                   (CUaddress_mode)fields->addressMode[axis]));
    if (binding->kind == BOUND_MIPMAP)
        TRY(apply_mipmap_fields(texture->texture, fields));
    binding->applied = *fields;
    return cudaSuccess;
}

static bool has_changed(const Resolved *texture) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a NaN must equal itself
    return memcmp(&texture->binding.applied, texture->symbol->host, sizeof(Reference)) != 0;
}

Result references_update(Module *module) {
    Result result = cudaSuccess;
    pthread_mutex_lock(&module->binary->lock);
    VEC_EACH (texture, &module->textures) {
        if (!result && (*texture)->binding.kind != BOUND_NOT && has_changed(*texture))
            result = apply_fields(*texture, &(*texture)->binding);
    }
    pthread_mutex_unlock(&module->binary->lock);
    return result;
}

static Result remember(Resolved *texture, const TextureBinding *binding) {
    pthread_mutex_lock(&texture->module->binary->lock);
    texture->binding = *binding;
    pthread_mutex_unlock(&texture->module->binary->lock);
    return cudaSuccess;
}

// All of a binding but its memory. Its fields wait for the launch, as NVIDIA's runtime has them do.
static Result prepare(const Reference *reference, TextureBinding *binding, Resolved **texture) {
    TRY(module_resolve(SYMBOL_TEXTURE, reference, texture));
    memset(&binding->applied, 0xff, sizeof binding->applied);
    return cuTexRefSetFormat((*texture)->texture, binding->texel.format,
                             (int)binding->texel.channels);
}

// A texture starts at an aligned address, and the kernel must add what that leaves over.
static Result find_offset(const void *memory, size_t *told, size_t *offset) {
    int device, alignment;
    TRY(context_device(&device));
    TRY(cuDeviceGetAttribute(&alignment, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, device));
    *offset = (uintptr_t)memory % (unsigned)alignment;
    if (told)
        *told = *offset;
    return cudaSuccess;
}

static Result check_offset(const size_t *told, size_t offset) {
    if (told || !offset)
        return cudaSuccess;
    return REFUSE(cudaErrorInvalidValue,
                  "the memory starts %zu bytes past a texture's alignment, and the pointer to the "
                  "offset is NULL" REMEDY
                  "bind the start of an allocation, or take the offset and add it to each fetch",
                  offset);
}

// UINT_MAX, the size that a program gets by giving none, means the rest of the allocation.
static size_t size_to_bind(CUdeviceptr address, size_t size) {
    CUdeviceptr start;
    size_t whole;
    if (size != UINT_MAX || cuMemGetAddressRange(&start, &whole, address))
        return size;
    return start + whole - address;
}

// The driver goes first, since it may have more to say of a pointer than that it is not aligned.
Result RUNTIME(cudaBindTexture)(size_t *offset, const Reference *reference, const void *memory,
                                const Channels *channels, size_t size) {
    TextureBinding binding = {.kind = BOUND_LINEAR};
    Resolved *texture;
    CUdeviceptr address = device_address(memory);
    TRY(texel_from_channels(channels, &binding.texel));
    TRY(prepare(reference, &binding, &texture));
    TRY(cuTexRefSetAddress(&binding.offset, texture->texture, address,
                           size_to_bind(address, size)));
    TRY(check_offset(offset, binding.offset));
    if (offset)
        *offset = binding.offset;
    return remember(texture, &binding);
}

Result RUNTIME(cudaBindTexture2D)(size_t *offset, const Reference *reference, const void *memory,
                                  const Channels *channels, size_t width, size_t height,
                                  size_t pitch) {
    TextureBinding binding = {.kind = BOUND_ROWS};
    Resolved *texture;
    TRY(texel_from_channels(channels, &binding.texel));
    TRY(prepare(reference, &binding, &texture));
    TRY(find_offset(memory, offset, &binding.offset));
    size_t skipped = binding.offset / MAX(texel_bytes(binding.texel), 1);
    CUDA_ARRAY_DESCRIPTOR rows = {size_add(width, skipped), height, binding.texel.format,
                                  binding.texel.channels};
    TRY(check_offset(offset, binding.offset));
    TRY(cuTexRefSetAddress2D(texture->texture, &rows, device_address(memory) - binding.offset,
                             pitch));
    return remember(texture, &binding);
}

// An array has a format of its own, which is the one that counts.
static Result compare_with_array(const Channels *given, TexelFormat texel) {
    Channels own;
    TRY(texel_to_channels(texel, &own));
    if (given && memcmp(given, &own, sizeof own) != 0)
        ptxrun_call_warn("descriptor",
                         "the channel descriptor has %d, %d, %d and %d bits of kind %d, but the "
                         "array has %d, %d, %d and %d bits of kind %d, and is bound as it is" REMEDY
                         "make and bind the array with one descriptor",
                         given->x, given->y, given->z, given->w, (int)given->f, own.x, own.y, own.z,
                         own.w, (int)own.f);
    return cudaSuccess;
}

Result RUNTIME(cudaBindTextureToArray)(const Reference *reference, cudaArray_const_t array,
                                       const Channels *channels) {
    ArrayShape shape;
    Resolved *texture;
    TRY(context_use());
    TRY(array_shape(array, &shape));
    TRY(compare_with_array(channels, shape.texel));
    TextureBinding binding = {.kind = BOUND_ROWS, .texel = shape.texel};
    TRY(prepare(reference, &binding, &texture));
    TRY(cuTexRefSetArray(texture->texture, (CUarray)array, CU_TRSA_OVERRIDE_FORMAT));
    return remember(texture, &binding);
}

Result RUNTIME(cudaBindTextureToMipmappedArray)(const Reference *reference,
                                                cudaMipmappedArray_const_t mipmap,
                                                const Channels *channels) {
    ArrayShape shape;
    Resolved *texture;
    TRY(context_use());
    TRY(mipmap_shape(mipmap, &shape));
    TRY(compare_with_array(channels, shape.texel));
    TextureBinding binding = {.kind = BOUND_MIPMAP, .texel = shape.texel};
    TRY(prepare(reference, &binding, &texture));
    TRY(cuTexRefSetMipmappedArray(texture->texture, (CUmipmappedArray)mipmap,
                                  CU_TRSA_OVERRIDE_FORMAT));
    return remember(texture, &binding);
}

Result RUNTIME(cudaUnbindTexture)(const Reference *reference) {
    Resolved *texture;
    TextureBinding none = {.kind = BOUND_NOT};
    TRY(module_resolve(SYMBOL_TEXTURE, reference, &texture));
    TRY(cuTexRefSetAddress(&none.offset, texture->texture, 0, 0));
    return remember(texture, &none);
}

Result RUNTIME(cudaGetTextureAlignmentOffset)(size_t *offset, const Reference *reference) {
    REQUIRE(offset, "the offset");
    Resolved *texture;
    TRY(module_resolve(SYMBOL_TEXTURE, reference, &texture));
    pthread_mutex_lock(&texture->module->binary->lock);
    TextureBinding binding = texture->binding;
    pthread_mutex_unlock(&texture->module->binary->lock);
    if (binding.kind == BOUND_NOT)
        return REFUSE(cudaErrorInvalidTextureBinding,
                      "texture '%s' is not bound" REMEDY "call cudaBindTexture first",
                      texture->symbol->name);
    *offset = binding.offset;
    return cudaSuccess;
}

Result RUNTIME(cudaGetTextureReference)(const Reference **reference, const void *symbol) {
    REQUIRE(reference, "the result");
    Resolved *texture;
    TRY(module_resolve(SYMBOL_TEXTURE, symbol, &texture));
    *reference = symbol;
    return cudaSuccess;
}

Result RUNTIME(cudaBindSurfaceToArray)(const struct surfaceReference *reference,
                                       cudaArray_const_t array, const Channels *channels) {
    ArrayShape shape;
    Resolved *surface;
    TRY(module_resolve(SYMBOL_SURFACE, reference, &surface));
    TRY(cuSurfRefSetArray(surface->surface, (CUarray)array, 0));
    TRY(array_shape(array, &shape));
    return compare_with_array(channels, shape.texel);
}

Result RUNTIME(cudaGetSurfaceReference)(const struct surfaceReference **reference,
                                        const void *symbol) {
    REQUIRE(reference, "the result");
    Resolved *surface;
    TRY(module_resolve(SYMBOL_SURFACE, symbol, &surface));
    *reference = symbol;
    return cudaSuccess;
}
