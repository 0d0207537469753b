// Texture and surface references. As on a card, a texture's settings owe nothing to its declared
// type: until they are set it reads one channel of floats, and turns small integers into floats.
#include "cuda/cpu/array.h"
#include "cuda/cpu/module.h"

enum {
    KNOWN_FLAGS = CU_TRSF_READ_AS_INTEGER | CU_TRSF_NORMALIZED_COORDINATES | CU_TRSF_SRGB |
                  CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION,
};

typedef struct {
    Object object;
    const PtxVariable *variable; // NULL if it is in no module
    CUDA_TEXTURE_DESC texture;
    CUarray_format format;
    unsigned channels;
    bool is_bound;
    CUDA_RESOURCE_DESC resource;
} Reference;

// Linear memory is read in the reference's format, and an array in its own.
static CUresult view_of(Reference *reference, DirectView *view) {
    CUDA_RESOURCE_DESC *resource = &reference->resource;
    Texel texel;
    *view = (DirectView){.is_surface = reference->object.kind == OBJECT_SURFACE_REFERENCE};
    if (resource->resType == CU_RESOURCE_TYPE_LINEAR) {
        resource->res.linear.format = reference->format;
        resource->res.linear.numChannels = reference->channels;
    } else if (resource->resType == CU_RESOURCE_TYPE_PITCH2D) {
        resource->res.pitch2D.format = reference->format;
        resource->res.pitch2D.numChannels = reference->channels;
    }
    TRY(emu_view_place(resource, view, &texel));
    if (!view->is_surface)
        emu_view_sample(&reference->texture, texel, view);
    return CUDA_SUCCESS;
}

// Passes its settings on to the device. If its memory has gone, it is left bound to nothing.
static CUresult refresh(Reference *reference) {
    DirectView view;
    bool has_view = reference->is_bound && !view_of(reference, &view);
    if (reference->variable)
        cpu_reference_bind(the_emulator.queue, ((LoadedModule *)reference->object.owner)->loaded,
                           reference->variable, has_view ? &view : NULL);
    return CUDA_SUCCESS;
}

// A failure changes nothing.
static CUresult bind_to(Reference *reference, CUDA_RESOURCE_DESC resource, CUarray_format format,
                        unsigned channels) {
    DirectView view;
    Reference bound = *reference;
    bound.is_bound = true;
    bound.resource = resource;
    bound.format = format;
    bound.channels = channels;
    TRY(view_of(&bound, &view));
    *reference = bound;
    return refresh(reference);
}

static CUresult reference_make(ObjectKind kind, void *owner, Reference **reference) {
    TRY(CREATE(reference, kind, owner));
    (*reference)->format = CU_AD_FORMAT_FLOAT;
    (*reference)->channels = 1;
    for (size_t axis = 0; axis < COUNT_OF((*reference)->texture.addressMode); axis++)
        (*reference)->texture.addressMode[axis] = CU_TR_ADDRESS_MODE_CLAMP;
    return CUDA_SUCCESS;
}

static CUresult reference_named(CUmodule handle, const char *name, PtxType type, void **found) {
    LoadedModule *module;
    Reference *reference;
    TRY(FIND(&module, OBJECT_MODULE, handle));
    TRY(valid_if(is_host_pointer(name)));
    const PtxVariable *variable = ptx_find_variable(&module->program->module, name);
    if (!variable || variable->type != type)
        return CUDA_ERROR_NOT_FOUND;
    if (!module->references[variable->id]) {
        TRY(reference_make(type == PTX_TEXREF ? OBJECT_TEXTURE_REFERENCE : OBJECT_SURFACE_REFERENCE,
                           module, &reference));
        reference->variable = variable;
        module->references[variable->id] = reference->object.handle;
    }
    *found = module->references[variable->id];
    return CUDA_SUCCESS;
}

static CUresult get_texture(CUtexref *handle, CUmodule module, const char *name) {
    void *found;
    TRY(reference_named(module, name, PTX_TEXREF, &found));
    return GIVE(handle, found);
}

static CUresult get_surface(CUsurfref *handle, CUmodule module, const char *name) {
    void *found;
    TRY(reference_named(module, name, PTX_SURFREF, &found));
    return GIVE(handle, found);
}

static CUresult texture_find(CUtexref handle, Reference **reference) {
    return valid_if(!FIND(reference, OBJECT_TEXTURE_REFERENCE, handle));
}

static CUresult create(CUtexref *handle) {
    Reference *reference;
    TRY(valid_if(is_host_pointer(handle)));
    TRY(reference_make(OBJECT_TEXTURE_REFERENCE, emu_context(), &reference));
    return GIVE(handle, reference->object.handle);
}

static CUresult destroy(CUtexref handle) {
    Reference *reference;
    TRY(texture_find(handle, &reference));
    TRY(valid_if(!reference->variable));
    emu_object_destroy(reference);
    return CUDA_SUCCESS;
}

// The texture starts at the aligned address below, and the program must add the offset itself.
static CUresult set_address(size_t *offset, CUtexref handle, CUdeviceptr address, size_t size) {
    Reference *reference;
    size_t before = address % TEXTURE_ALIGNMENT;
    TRY(texture_find(handle, &reference));
    TRY(GIVE_IF_WANTED(offset, before));
    if (!address) {
        reference->is_bound = false;
        return refresh(reference);
    }
    // Old programs bind "as much as there is" with the largest size.
    const Allocation *allocation = emu_allocation_at(address);
    TRY(valid_if(allocation));
    size = MIN(size, allocation->size - (address - allocation->address));
    return bind_to(
        reference,
        (CUDA_RESOURCE_DESC){CU_RESOURCE_TYPE_LINEAR,
                             .res.linear = {address - before, .sizeInBytes = size + before}},
        reference->format, reference->channels);
}

static CUresult set_rows(CUtexref handle, const CUDA_ARRAY_DESCRIPTOR *shape, CUdeviceptr address,
                         size_t pitch) {
    Reference *reference;
    TRY(texture_find(handle, &reference));
    TRY(valid_if(is_host_pointer(shape)));
    return bind_to(
        reference,
        (CUDA_RESOURCE_DESC){CU_RESOURCE_TYPE_PITCH2D,
                             .res.pitch2D = {address, .width = shape->Width,
                                             .height = shape->Height, .pitchInBytes = pitch}},
        shape->Format, shape->NumChannels);
}

static CUresult bind_array(Reference *reference, ObjectKind kind, void *handle) {
    Array *array;
    TRY(FIND(&array, kind, handle));
    CUDA_RESOURCE_DESC resource = {CU_RESOURCE_TYPE_ARRAY, .res.array = {handle}};
    if (kind == OBJECT_MIPMAP)
        resource = (CUDA_RESOURCE_DESC){CU_RESOURCE_TYPE_MIPMAPPED_ARRAY, .res.mipmap = {handle}};
    return bind_to(reference, resource, array->description.Format, array->description.NumChannels);
}

static CUresult set_array(CUtexref handle, CUarray array, unsigned flags) {
    Reference *reference;
    TRY(texture_find(handle, &reference));
    TRY(valid_if(flags <= CU_TRSA_OVERRIDE_FORMAT));
    return bind_array(reference, OBJECT_ARRAY, array);
}

static CUresult set_mipmap(CUtexref handle, CUmipmappedArray mipmap, unsigned flags) {
    Reference *reference;
    TRY(texture_find(handle, &reference));
    TRY(valid_if(flags <= CU_TRSA_OVERRIDE_FORMAT));
    return bind_array(reference, OBJECT_MIPMAP, mipmap);
}

static CUresult set_surface_array(CUsurfref handle, CUarray array_handle, unsigned flags) {
    Reference *reference;
    Array *array;
    TRY(valid_if(!FIND(&reference, OBJECT_SURFACE_REFERENCE, handle) && !flags));
    TRY(FIND(&array, OBJECT_ARRAY, array_handle));
    TRY(valid_if(array->memory.layout.for_surface));
    return bind_array(reference, OBJECT_ARRAY, array_handle);
}

static CUresult set_format(CUtexref handle, CUarray_format format, int channels) {
    Reference *reference;
    Texel texel;
    TRY(texture_find(handle, &reference));
    TRY(emu_texel_of(format, (unsigned)channels, &texel));
    reference->format = format;
    reference->channels = (unsigned)channels;
    return refresh(reference);
}

static CUresult get_format(CUarray_format *format, int *channels, CUtexref handle) {
    Reference *reference;
    TRY(texture_find(handle, &reference));
    TRY(GIVE_IF_WANTED(format, reference->format));
    return GIVE_IF_WANTED(channels, (int)reference->channels);
}

// The setter and the getter of a member of its sampler. `is_valid` speaks of `value`.
#define SETTING_CALLS(name, member, Given, Taken, is_valid) \
    static CUresult set_##name(CUtexref handle, Given value) { \
        Reference *reference; \
        TRY(texture_find(handle, &reference)); \
        TRY(valid_if(is_valid)); \
        reference->texture.member = value; \
        return refresh(reference); \
    } \
    static CUresult get_##name(__typeof__(Taken) *value, CUtexref handle) { \
        Reference *reference; \
        TRY(texture_find(handle, &reference)); \
        return GIVE(value, (Taken)reference->texture.member); \
    }
SETTING_CALLS(flags, flags, unsigned, unsigned, !(value & ~(unsigned)KNOWN_FLAGS))
SETTING_CALLS(filter, filterMode, CUfilter_mode, CUfilter_mode, value <= CU_TR_FILTER_MODE_LINEAR)
SETTING_CALLS(level_filter, mipmapFilterMode, CUfilter_mode, CUfilter_mode,
              value <= CU_TR_FILTER_MODE_LINEAR)
SETTING_CALLS(level_bias, mipmapLevelBias, float, float, true)
SETTING_CALLS(anisotropy, maxAnisotropy, unsigned, int, true)

static CUresult set_address_mode(CUtexref handle, int axis, CUaddress_mode mode) {
    Reference *reference;
    TRY(texture_find(handle, &reference));
    TRY(valid_if(axis >= 0 && axis < 3 && mode <= CU_TR_ADDRESS_MODE_BORDER));
    reference->texture.addressMode[axis] = mode;
    return refresh(reference);
}

static CUresult get_address_mode(CUaddress_mode *mode, CUtexref handle, int axis) {
    Reference *reference;
    TRY(texture_find(handle, &reference));
    TRY(valid_if(axis >= 0 && axis < 3));
    return GIVE(mode, reference->texture.addressMode[axis]);
}

static CUresult set_level_range(CUtexref handle, float lowest, float highest) {
    Reference *reference;
    TRY(texture_find(handle, &reference));
    reference->texture.minMipmapLevelClamp = lowest;
    reference->texture.maxMipmapLevelClamp = highest;
    return refresh(reference);
}

static CUresult get_level_range(float *lowest, float *highest, CUtexref handle) {
    Reference *reference;
    TRY(texture_find(handle, &reference));
    TRY(GIVE(lowest, reference->texture.minMipmapLevelClamp));
    return GIVE(highest, reference->texture.maxMipmapLevelClamp);
}

static CUresult set_border(CUtexref handle, float *colour) {
    Reference *reference;
    TRY(texture_find(handle, &reference));
    TRY(valid_if(is_host_pointer(colour)));
    memcpy(reference->texture.borderColor, colour, sizeof reference->texture.borderColor);
    return refresh(reference);
}

static CUresult get_border(float *colour, CUtexref handle) {
    Reference *reference;
    TRY(texture_find(handle, &reference));
    TRY(valid_if(is_host_pointer(colour)));
    memcpy(colour, reference->texture.borderColor, sizeof reference->texture.borderColor);
    return CUDA_SUCCESS;
}

// NULL unless it is bound to that kind of thing.
static const CUDA_RESOURCE_DESC *bound_to(ObjectKind kind, const void *handle,
                                          CUresourcetype type) {
    const Reference *reference = emu_object_find(kind, handle);
    return reference && reference->is_bound && reference->resource.resType == type
               ? &reference->resource
               : NULL;
}

static CUresult get_address(CUdeviceptr *address, CUtexref handle) {
    const CUDA_RESOURCE_DESC *line = bound_to(OBJECT_TEXTURE_REFERENCE, handle,
                                              CU_RESOURCE_TYPE_LINEAR),
                             *rows = bound_to(OBJECT_TEXTURE_REFERENCE, handle,
                                              CU_RESOURCE_TYPE_PITCH2D);
    TRY(valid_if(line || rows));
    return GIVE(address, line ? line->res.linear.devPtr : rows->res.pitch2D.devPtr);
}

static CUresult give_array(CUarray *array, ObjectKind kind, const void *handle) {
    const CUDA_RESOURCE_DESC *resource = bound_to(kind, handle, CU_RESOURCE_TYPE_ARRAY);
    TRY(valid_if(resource));
    return GIVE(array, resource->res.array.hArray);
}

static CUresult get_array(CUarray *array, CUtexref handle) {
    return give_array(array, OBJECT_TEXTURE_REFERENCE, handle);
}

static CUresult get_surface_array(CUarray *array, CUsurfref handle) {
    return give_array(array, OBJECT_SURFACE_REFERENCE, handle);
}

static CUresult get_mipmap(CUmipmappedArray *mipmap, CUtexref handle) {
    const CUDA_RESOURCE_DESC *resource =
        bound_to(OBJECT_TEXTURE_REFERENCE, handle, CU_RESOURCE_TYPE_MIPMAPPED_ARRAY);
    TRY(valid_if(resource));
    return GIVE(mipmap, resource->res.mipmap.hMipmappedArray);
}

void emu_serve_references(Calls *calls) {
    // A launch that was put off must find them as they were.
    const Needs to_change = NEEDS_CONTEXT | AFTER_HOST_FUNCTIONS;
    SERVE(cuModuleGetTexRef, get_texture, NEEDS_CONTEXT);
    SERVE(cuModuleGetSurfRef, get_surface, NEEDS_CONTEXT);
    SERVE(cuTexRefCreate, create, NEEDS_CONTEXT);
    SERVE(cuTexRefDestroy, destroy, NEEDS_CONTEXT);
    SERVE(cuTexRefSetAddress_v2, set_address, to_change);
    SERVE(cuTexRefSetAddress2D_v2, set_rows, to_change);
    SERVE(cuTexRefSetAddress2D_v3, set_rows, to_change);
    SERVE(cuTexRefGetAddress_v2, get_address, NEEDS_CONTEXT);
    SERVE(cuSurfRefSetArray, set_surface_array, to_change);
    SERVE(cuSurfRefGetArray, get_surface_array, NEEDS_CONTEXT);
#define SERVE_BOTH(Name, name) \
    (SERVE(cuTexRefSet##Name, set_##name, to_change), \
     SERVE(cuTexRefGet##Name, get_##name, NEEDS_CONTEXT))
    SERVE_BOTH(Array, array);
    SERVE_BOTH(MipmappedArray, mipmap);
    SERVE_BOTH(Format, format);
    SERVE_BOTH(Flags, flags);
    SERVE_BOTH(AddressMode, address_mode);
    SERVE_BOTH(FilterMode, filter);
    SERVE_BOTH(BorderColor, border);
    SERVE_BOTH(MipmapFilterMode, level_filter);
    SERVE_BOTH(MipmapLevelBias, level_bias);
    SERVE_BOTH(MipmapLevelClamp, level_range);
    SERVE_BOTH(MaxAnisotropy, anisotropy);
}
