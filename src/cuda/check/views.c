// The calls that make and bind textures and surfaces.
#include "cuda/check/views.h"

#include "base/checked.h"

enum { KNOWN_FLAGS = 0x7f };

#define SHORT_PITCH \
    "the pitch is %zu bytes, and a row of %zu texels has %zu" REMEDY \
    "give the width in texels, and the pitch in bytes"
#define ZERO_IT "zero the struct first, with memset or `= {}`, and then set its fields"

// A reference that is given no format reads one 32-bit word, as it is, and clamps.
void reference_add(uint64_t handle, Entry *module) {
    TrackedView *view = ledger_find_live(ENTRY_REFERENCE, handle)
                            ? NULL
                            : ledger_add(ENTRY_REFERENCE, handle, 1, sizeof *view, module);
    if (!view)
        return;
    view->format = (Format){SAMPLE_F32, 1};
    for (size_t axis = 0; axis < COUNT_OF(view->sampler.addressMode); axis++)
        view->sampler.addressMode[axis] = CU_TR_ADDRESS_MODE_CLAMP;
}

Allocation *view_memory(const TrackedView *view) {
    return view->kind
               ? ledger_find(view->kind == VIEW_ARRAY ? ENTRY_ARRAY : ENTRY_MEMORY, view->memory)
               : NULL;
}

static void set_format(TrackedView *view, CUarray_format format, unsigned channels) {
    view->format = texel_format(format, channels);
    view->driver_format = format;
    view->has_format = true;
}

static Extent extent_of(size_t width, size_t height, size_t depth) {
    return (Extent){(uint32_t)MIN(width, UINT32_MAX), (uint32_t)MAX(height, 1),
                    (uint32_t)MAX(depth, 1)};
}

static void bind(TrackedView *view, const CUDA_RESOURCE_DESC *resource) {
    const __typeof__(resource->res.pitch2D) *rows = &resource->res.pitch2D;
    view->bound = call_origin();
    view->resource = *resource;
    if (resource->resType == CU_RESOURCE_TYPE_LINEAR) {
        view->memory = resource->res.linear.devPtr;
        view->kind = view->memory ? VIEW_LINEAR : VIEW_UNBOUND;
        view->geometry = GEOMETRY_1D;
        view->size = resource->res.linear.sizeInBytes;
        view->extent = extent_of(view->size, 1, 1);
        if (resource->res.linear.numChannels)
            set_format(view, resource->res.linear.format, resource->res.linear.numChannels);
    } else if (resource->resType == CU_RESOURCE_TYPE_PITCH2D) {
        view->kind = VIEW_PITCHED;
        view->memory = rows->devPtr;
        view->geometry = GEOMETRY_2D;
        view->extent = extent_of(rows->width, rows->height, 1);
        view->pitch = rows->pitchInBytes;
        set_format(view, rows->format, rows->numChannels);
    } else {
        view->kind = VIEW_ARRAY;
        view->memory = handle_of(resource->res.array.hArray);
        const Allocation *memory = view_memory(view);
        CUDA_ARRAY3D_DESCRIPTOR array = memory ? memory->array : (CUDA_ARRAY3D_DESCRIPTOR){0};
        view->geometry = memory ? array_geometry(&array) : GEOMETRY_NONE;
        view->extent = extent_of(array.Width, array.Height, array.Depth);
        set_format(view, array.Format, array.NumChannels);
    }
}

static void explain_rows(const CUDA_RESOURCE_DESC *resource) {
    const __typeof__(resource->res.pitch2D) *rows = &resource->res.pitch2D;
    size_t alignment = (size_t)device_attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT),
           row = size_mul(rows->width, format_size(texel_format(rows->format, rows->numChannels)));
    if (rows->pitchInBytes < row)
        ptxrun_call_explain(SHORT_PITCH, rows->pitchInBytes, rows->width, row);
    if (alignment && rows->pitchInBytes % alignment)
        ptxrun_call_explain("the pitch is %zu bytes, and must be a multiple of %zu" REMEDY
                            "allocate the rows with %s, and give the pitch that it returns",
                            rows->pitchInBytes, alignment,
                            IN_API("cudaMallocPitch", "cuMemAllocPitch"));
}

static void explain_linear(const CUDA_RESOURCE_DESC *resource) {
    const __typeof__(resource->res.linear) *linear = &resource->res.linear;
    size_t alignment = (size_t)device_attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
    Arena scratch = {0};
    const char *problem = device_pointer_problem(&scratch, linear->devPtr);
    if (problem)
        ptxrun_call_explain("the memory is %s", problem);
    arena_free(&scratch);
    if (linear->numChannels == 3)
        ptxrun_call_explain("a texel has 1, 2 or 4 channels, and not 3" REMEDY
                            "pad RGB to four channels");
    if (resource->resType == CU_RESOURCE_TYPE_PITCH2D)
        explain_rows(resource);
    if (alignment && linear->devPtr % alignment)
        ptxrun_call_explain("the memory starts %zu bytes past a multiple of %zu" REMEDY
                            "start the texture where its allocation does, and add the offset to "
                            "each fetch",
                            (size_t)(linear->devPtr % alignment), alignment);
}

static void explain_resource(CUresult result, const CUDA_RESOURCE_DESC *resource, bool is_surface) {
    if ((unsigned)resource->resType > CU_RESOURCE_TYPE_PITCH2D || resource->flags) {
        ptxrun_call_explain("the resource's descriptor holds garbage" REMEDY ZERO_IT);
    } else if (is_surface && resource->resType != CU_RESOURCE_TYPE_ARRAY) {
        ptxrun_call_explain("a surface needs an array" REMEDY
                            "write linear memory through a pointer, or make an array");
    } else if (resource->resType >= CU_RESOURCE_TYPE_LINEAR) {
        explain_linear(resource);
    } else {
        uint64_t handle = handle_of(resource->res.array.hArray);
        const Allocation *array = ledger_find_live(ENTRY_ARRAY, handle);
        handle_explain(result, ENTRY_ARRAY, handle);
        if (!handle)
            ptxrun_call_explain("the array is null" REMEDY "make it first, and check that call");
        if (is_surface && array && !(array->array.Flags & CUDA_ARRAY3D_SURFACE_LDST))
            ptxrun_call_explain("the array from " ORIGIN " was not made for surfaces" REMEDY
                                "give that call the flag %s",
                                ORIGIN_PARTS(array->entry.made),
                                IN_API("cudaArraySurfaceLoadStore", "CUDA_ARRAY3D_SURFACE_LDST"));
    }
}

// The driver takes any size and pitch, and a fetch then reads whatever follows.
static void tell_if_beyond(const TrackedView *view) {
    const Allocation *memory = view->kind == VIEW_PITCHED ? view_memory(view) : NULL;
    size_t row = size_mul(view->extent.width, format_size(view->format)),
           end = size_add(size_mul(view->extent.height - 1, view->pitch), row);
    Arena scratch = {0};
    if (memory && view->extent.height > 1 && view->pitch < row)
        TELL(SEVERITY_ERROR, "pitch", "%s: " SHORT_PITCH, call_origin().call, view->pitch,
             (size_t)view->extent.width, row);
    else if (memory && end > memory->entry.start + memory->size - view->memory)
        TELL(SEVERITY_ERROR, "size",
             "%s: %u rows, %zu bytes apart, do not fit in %s" REMEDY
             "give the width in texels, and the allocation's own height and pitch",
             call_origin().call, view->extent.height, view->pitch,
             allocation_name(&scratch, memory));
    arena_free(&scratch);
}

static CUresult after_binding(CUresult result, TrackedView *view,
                              const CUDA_RESOURCE_DESC *resource, bool is_surface) {
    if (result != CUDA_SUCCESS && resource) {
        explain_resource(result, resource, is_surface);
    } else if (result == CUDA_SUCCESS && view) {
        bind(view, resource);
        tell_if_beyond(view);
    }
    return result;
}

static const char *garbage_field(const CUDA_TEXTURE_DESC *sampler) {
    for (size_t axis = 0; axis < COUNT_OF(sampler->addressMode); axis++)
        if ((unsigned)sampler->addressMode[axis] > CU_TR_ADDRESS_MODE_BORDER)
            return "addressMode";
    return (unsigned)sampler->filterMode > CU_TR_FILTER_MODE_LINEAR         ? "filterMode"
           : (unsigned)sampler->mipmapFilterMode > CU_TR_FILTER_MODE_LINEAR ? "mipmapFilterMode"
           : sampler->flags > KNOWN_FLAGS                                   ? "flags"
                                                                            : NULL;
}

static CUresult texture_create(CUtexObject *made, const CUDA_RESOURCE_DESC *resource,
                               const CUDA_TEXTURE_DESC *sampler,
                               const CUDA_RESOURCE_VIEW_DESC *other_format) {
    CUresult result = DEVICE(cuTexObjectCreate, made, resource, sampler, other_format);
    const char *field = sampler ? garbage_field(sampler) : NULL;
    Arena scratch = {0};
    if (field)
        problem_settle(problem_printf(&scratch, "descriptor",
                                      "the texture's descriptor holds garbage in %s" REMEDY ZERO_IT,
                                      field),
                       result);
    arena_free(&scratch);
    TrackedView *view =
        result == CUDA_SUCCESS ? ledger_add(ENTRY_TEXTURE, *made, 1, sizeof *view, NULL) : NULL;
    after_binding(result, view, resource, false);
    if (view && sampler)
        view->sampler = *sampler;
    if (view && other_format) {
        view->format = (Format){0};
        view->geometry = GEOMETRY_NONE;
    }
    return result;
}

static CUresult surface_create(CUsurfObject *made, const CUDA_RESOURCE_DESC *resource) {
    CUresult result = DEVICE(cuSurfObjectCreate, made, resource);
    return after_binding(result,
                         result == CUDA_SUCCESS
                             ? ledger_add(ENTRY_SURFACE, *made, 1, sizeof(TrackedView), NULL)
                             : NULL,
                         resource, true);
}

static TrackedView *reference_at(const void *handle) {
    return ledger_find_live(ENTRY_REFERENCE, handle_of(handle));
}

static CUresult after_address(CUresult result, const size_t *offset, CUtexref reference,
                              CUdeviceptr address, size_t size) {
    size_t alignment = (size_t)device_attribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT);
    if (result == CUDA_SUCCESS && !offset && alignment && address % alignment)
        TELL(SEVERITY_ERROR, "texture",
             "%s: the texture starts %zu bytes before this address, at a multiple of %zu, and the "
             "offset is not taken" REMEDY
             "bind the start of an allocation, or take the offset and add it to each fetch",
             call_origin().call, (size_t)(address % alignment), alignment);
    size_t skipped = alignment ? address % alignment : 0;
    return after_binding(
        result, reference_at(reference),
        &(CUDA_RESOURCE_DESC){CU_RESOURCE_TYPE_LINEAR,
                              .res.linear = {address - skipped, .sizeInBytes = size + skipped}},
        false);
}

static CUresult after_rows(CUresult result, CUtexref reference, const CUDA_ARRAY_DESCRIPTOR *rows,
                           CUdeviceptr address, size_t pitch) {
    return !rows ? result
                 : after_binding(result, reference_at(reference),
                                 &(CUDA_RESOURCE_DESC){
                                     CU_RESOURCE_TYPE_PITCH2D,
                                     .res.pitch2D = {address, rows->Format, rows->NumChannels,
                                                     rows->Width, rows->Height, pitch}},
                                 false);
}

static CUresult after_array(CUresult result, const void *reference, void *array, bool is_surface) {
    return after_binding(result, reference_at(reference),
                         &(CUDA_RESOURCE_DESC){CU_RESOURCE_TYPE_ARRAY, .res.array = {array}},
                         is_surface);
}

static CUresult after_format(CUresult result, CUtexref reference, CUarray_format format,
                             int channels) {
    TrackedView *view = reference_at(reference);
    if (result == CUDA_SUCCESS && view)
        set_format(view, format, (unsigned)channels);
    if (result != CUDA_SUCCESS && channels != 1 && channels != 2 && channels != 4)
        ptxrun_call_explain("a texel has 1, 2 or 4 channels, and not %d" REMEDY
                            "pad RGB to four channels",
                            channels);
    return result;
}

// What is set on a reference that is not known goes nowhere.
static CUDA_TEXTURE_DESC *sampler_after(CUresult result, CUtexref reference,
                                        CUDA_TEXTURE_DESC *spare) {
    TrackedView *view = result == CUDA_SUCCESS ? reference_at(reference) : NULL;
    return view ? &view->sampler : spare;
}

#define SAMPLER sampler_after(result, t, &(CUDA_TEXTURE_DESC){0})

#define VIEW_CALLS(X) \
    X(cuTexObjectDestroy, (CUtexObject t), (t), \
      handle_destroyed(result, ENTRY_TEXTURE, t, serial)) \
    X(cuSurfObjectDestroy, (CUsurfObject s), (s), \
      handle_destroyed(result, ENTRY_SURFACE, s, serial)) \
    X(cuTexRefSetAddress_v2, (size_t * offset, CUtexref t, CUdeviceptr at, size_t size), \
      (offset, t, at, size), after_address(result, offset, t, at, size)) \
    X(cuTexRefSetAddress2D_v3, \
      (CUtexref t, const CUDA_ARRAY_DESCRIPTOR *rows, CUdeviceptr at, size_t pitch), \
      (t, rows, at, pitch), after_rows(result, t, rows, at, pitch)) \
    X(cuTexRefSetArray, (CUtexref t, CUarray a, unsigned flags), (t, a, flags), \
      after_array(result, t, a, false)) \
    X(cuTexRefSetMipmappedArray, (CUtexref t, CUmipmappedArray a, unsigned flags), (t, a, flags), \
      after_array(result, t, a, false)) \
    X(cuSurfRefSetArray, (CUsurfref s, CUarray a, unsigned flags), (s, a, flags), \
      after_array(result, s, a, true)) \
    X(cuTexRefSetFormat, (CUtexref t, CUarray_format format, int channels), (t, format, channels), \
      after_format(result, t, format, channels)) \
    X(cuTexRefSetFlags, (CUtexref t, unsigned flags), (t, flags), \
      (SAMPLER->flags = flags, result)) \
    X(cuTexRefSetFilterMode, (CUtexref t, CUfilter_mode mode), (t, mode), \
      (SAMPLER->filterMode = mode, result)) \
    X(cuTexRefSetAddressMode, (CUtexref t, int axis, CUaddress_mode mode), (t, axis, mode), \
      (SAMPLER->addressMode[(unsigned)axis % 3] = mode, result)) \
    X(cuTexRefSetBorderColor, (CUtexref t, float *colour), (t, colour), \
      (colour ? memcpy(SAMPLER->borderColor, colour, 4 * sizeof *colour) : NULL, result)) \
    X(cuTexRefSetMipmapFilterMode, (CUtexref t, CUfilter_mode mode), (t, mode), \
      (SAMPLER->mipmapFilterMode = mode, result)) \
    X(cuTexRefSetMipmapLevelBias, (CUtexref t, float bias), (t, bias), \
      (SAMPLER->mipmapLevelBias = bias, result)) \
    X(cuTexRefSetMipmapLevelClamp, (CUtexref t, float low, float high), (t, low, high), \
      (SAMPLER->minMipmapLevelClamp = low, SAMPLER->maxMipmapLevelClamp = high, result))
VIEW_CALLS(CHECK_AFTER)

void check_view_calls(DriverApi *checks) {
    VIEW_CALLS(INSTALL)
    checks->cuTexObjectCreate = texture_create;
    checks->cuSurfObjectCreate = surface_create;
}
