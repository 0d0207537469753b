#include "cuda/runtime/texture.h"

#include "cuda/runtime/context.h"
#include "cuda/runtime/format.h"

#include <string.h>

// The fields of a cudaTextureDesc that the driver has as flags.
#define SWITCH(field, flag) \
    { #field, offsetof(struct cudaTextureDesc, field), CU_TRSF_##flag }
static const struct {
    const char *name;
    size_t offset;
    unsigned flag;
} switches[] = {
    SWITCH(normalizedCoords, NORMALIZED_COORDINATES),
    SWITCH(sRGB, SRGB),
    SWITCH(disableTrilinearOptimization, DISABLE_TRILINEAR_OPTIMIZATION),
    SWITCH(seamlessCubemap, SEAMLESS_CUBEMAP),
};

static int switch_value(const struct cudaTextureDesc *sampler, size_t index) {
    int value;
    memcpy(&value, (const char *)sampler + switches[index].offset, sizeof value);
    return value;
}

static void warn_of_garbage(const struct cudaTextureDesc *sampler) {
    const char *name = "readMode";
    int value = (int)sampler->readMode;
    for (size_t i = 0; i < COUNT_OF(switches) && (unsigned)value <= 1; i++) {
        name = switches[i].name;
        value = switch_value(sampler, i);
    }
    if ((unsigned)value > 1)
        ptxrun_call_warn("descriptor",
                         "the texture descriptor's %s is %d, and not 0 or 1" REMEDY
                         "zero the descriptor first: cudaTextureDesc desc = {};",
                         name, value);
}

Result sampler_flags(const struct cudaTextureDesc *sampler, unsigned integer_bits, bool is_linear,
                     unsigned *flags) {
    bool reads_integers = integer_bits && sampler->readMode == cudaReadModeElementType;
    if ((reads_integers || integer_bits == 32) && !is_linear &&
        sampler->filterMode == cudaFilterModeLinear)
        return REFUSE(
            cudaErrorInvalidFilterSetting,
            "the filter is cudaFilterModeLinear, but the texels are %u-bit integers%s" REMEDY
            "use cudaFilterModePoint, or %s",
            integer_bits, reads_integers ? ", read as cudaReadModeElementType" : "",
            integer_bits < 32 ? "read them as floats, with cudaReadModeNormalizedFloat"
                              : "store them as floats");
    if (integer_bits == 32 && sampler->readMode == cudaReadModeNormalizedFloat)
        return REFUSE(cudaErrorInvalidNormSetting,
                      "cudaReadModeNormalizedFloat takes integers of 8 or 16 bits, and these have "
                      "32" REMEDY "use cudaReadModeElementType, or store them as floats");
    *flags = reads_integers ? CU_TRSF_READ_AS_INTEGER : 0;
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        *flags |= switch_value(sampler, i) ? switches[i].flag : 0;
    return cudaSuccess;
}

static Result resource_to_driver(const struct cudaResourceDesc *ours, CUDA_RESOURCE_DESC *drivers) {
    REQUIRE(ours, "the resource's descriptor");
    memset(drivers, 0, sizeof *drivers);
    drivers->resType = (CUresourcetype)ours->resType;
    TexelFormat texel;
    if (ours->resType == cudaResourceTypeLinear) {
        TRY(texel_from_channels(&ours->res.linear.desc, &texel));
        drivers->res.linear.devPtr = device_address(ours->res.linear.devPtr);
        drivers->res.linear.format = texel.format;
        drivers->res.linear.numChannels = texel.channels;
        drivers->res.linear.sizeInBytes = ours->res.linear.sizeInBytes;
    } else if (ours->resType == cudaResourceTypePitch2D) {
        TRY(texel_from_channels(&ours->res.pitch2D.desc, &texel));
        drivers->res.pitch2D.devPtr = device_address(ours->res.pitch2D.devPtr);
        drivers->res.pitch2D.format = texel.format;
        drivers->res.pitch2D.numChannels = texel.channels;
        drivers->res.pitch2D.width = ours->res.pitch2D.width;
        drivers->res.pitch2D.height = ours->res.pitch2D.height;
        drivers->res.pitch2D.pitchInBytes = ours->res.pitch2D.pitchInBytes;
    } else if (ours->resType == cudaResourceTypeMipmappedArray) {
        drivers->res.mipmap.hMipmappedArray = (CUmipmappedArray)ours->res.mipmap.mipmap;
    } else {
        drivers->res.array.hArray = (CUarray)ours->res.array.array;
    }
    return context_use();
}

// A kind of resource that there is not has no texels, and the driver refuses it later.
static Result resource_texel(const CUDA_RESOURCE_DESC *resource, TexelFormat *texel) {
    ArrayShape shape = {0};
    if (resource->resType == CU_RESOURCE_TYPE_LINEAR)
        shape.texel = (TexelFormat){resource->res.linear.format, resource->res.linear.numChannels};
    if (resource->resType == CU_RESOURCE_TYPE_PITCH2D)
        shape.texel =
            (TexelFormat){resource->res.pitch2D.format, resource->res.pitch2D.numChannels};
    if (resource->resType == CU_RESOURCE_TYPE_ARRAY)
        TRY(array_shape((cudaArray_const_t)resource->res.array.hArray, &shape));
    if (resource->resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY)
        TRY(mipmap_shape((cudaMipmappedArray_const_t)resource->res.mipmap.hMipmappedArray, &shape));
    *texel = shape.texel;
    return cudaSuccess;
}

static Result resource_from_driver(const CUDA_RESOURCE_DESC *drivers,
                                   struct cudaResourceDesc *ours) {
    REQUIRE(ours, "the resource's descriptor");
    memset(ours, 0,
           offsetof(struct cudaResourceDesc, res) + sizeof ours->res.pitch2D); // CUDA 12's size
    ours->resType = (enum cudaResourceType)drivers->resType;
    TexelFormat texel;
    switch (ours->resType) {
    case cudaResourceTypeLinear:
        ours->res.linear.devPtr = device_pointer(drivers->res.linear.devPtr);
        ours->res.linear.sizeInBytes = drivers->res.linear.sizeInBytes;
        TRY(resource_texel(drivers, &texel));
        return texel_to_channels(texel, &ours->res.linear.desc);
    case cudaResourceTypePitch2D:
        ours->res.pitch2D.devPtr = device_pointer(drivers->res.pitch2D.devPtr);
        ours->res.pitch2D.width = drivers->res.pitch2D.width;
        ours->res.pitch2D.height = drivers->res.pitch2D.height;
        ours->res.pitch2D.pitchInBytes = drivers->res.pitch2D.pitchInBytes;
        TRY(resource_texel(drivers, &texel));
        return texel_to_channels(texel, &ours->res.pitch2D.desc);
    case cudaResourceTypeMipmappedArray:
        ours->res.mipmap.mipmap = (cudaMipmappedArray_t)drivers->res.mipmap.hMipmappedArray;
        return cudaSuccess;
    default: ours->res.array.array = (cudaArray_t)drivers->res.array.hArray; return cudaSuccess;
    }
}

static unsigned viewed_integer_bits(TexelFormat texel, CUresourceViewFormat view) {
    return view == CU_RES_VIEW_FORMAT_NONE        ? texel_integer_bits(texel)
           : view <= CU_RES_VIEW_FORMAT_SINT_4X8  ? 8
           : view <= CU_RES_VIEW_FORMAT_SINT_4X16 ? 16
           : view <= CU_RES_VIEW_FORMAT_SINT_4X32 ? 32
                                                  : 0;
}

// The two APIs name these members alike, and number their modes alike.
#define COPY_SAMPLER(to, from) \
    do { \
        for (size_t axis = 0; axis < COUNT_OF((to)->addressMode); axis++) \
            (to)->addressMode[axis] = (unsigned)(from)->addressMode[axis]; \
        (to)->filterMode = (unsigned)(from)->filterMode; \
        (to)->maxAnisotropy = (from)->maxAnisotropy; \
        (to)->mipmapFilterMode = (unsigned)(from)->mipmapFilterMode; \
        (to)->mipmapLevelBias = (from)->mipmapLevelBias; \
        (to)->minMipmapLevelClamp = (from)->minMipmapLevelClamp; \
        (to)->maxMipmapLevelClamp = (from)->maxMipmapLevelClamp; \
        memcpy((to)->borderColor, (from)->borderColor, sizeof(to)->borderColor); \
    } while (0)

// The driver's view begins as the runtime's does.
#define VIEW_BYTES offsetof(CUDA_RESOURCE_VIEW_DESC, reserved)
_Static_assert(VIEW_BYTES <= sizeof(struct cudaResourceViewDesc), "a view's members");

Result RUNTIME(cudaCreateTextureObject)(cudaTextureObject_t *texture,
                                        const struct cudaResourceDesc *resource,
                                        const struct cudaTextureDesc *sampler,
                                        const struct cudaResourceViewDesc *view) {
    REQUIRE(sampler, "the texture's descriptor");
    CUDA_RESOURCE_DESC driver_resource;
    CUDA_TEXTURE_DESC driver_sampler = {0};
    CUDA_RESOURCE_VIEW_DESC driver_view = {0};
    TexelFormat texel;
    warn_of_garbage(sampler);
    TRY(resource_to_driver(resource, &driver_resource));
    TRY(resource_texel(&driver_resource, &texel));
    if (view)
        memcpy(&driver_view, view, VIEW_BYTES);
    COPY_SAMPLER(&driver_sampler, sampler);
    TRY(sampler_flags(sampler, viewed_integer_bits(texel, driver_view.format),
                      resource->resType == cudaResourceTypeLinear, &driver_sampler.flags));
    return cuTexObjectCreate(texture, &driver_resource, &driver_sampler,
                             view ? &driver_view : NULL);
}

Result RUNTIME(cudaGetTextureObjectResourceDesc)(struct cudaResourceDesc *resource,
                                                 cudaTextureObject_t texture) {
    CUDA_RESOURCE_DESC found;
    TRY(context_use());
    TRY(cuTexObjectGetResourceDesc(&found, texture));
    return resource_from_driver(&found, resource);
}

Result RUNTIME(cudaGetTextureObjectTextureDesc)(struct cudaTextureDesc *sampler,
                                                cudaTextureObject_t texture) {
    REQUIRE(sampler, "the texture's descriptor");
    CUDA_TEXTURE_DESC found;
    CUDA_RESOURCE_DESC resource;
    TexelFormat texel;
    TRY(context_use());
    TRY(cuTexObjectGetTextureDesc(&found, texture));
    TRY(cuTexObjectGetResourceDesc(&resource, texture));
    TRY(resource_texel(&resource, &texel));
    memset(sampler, 0, sizeof *sampler);
    COPY_SAMPLER(sampler, &found);
    if (texel_integer_bits(texel) && !(found.flags & CU_TRSF_READ_AS_INTEGER))
        sampler->readMode = cudaReadModeNormalizedFloat;
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        int is_on = (found.flags & switches[i].flag) != 0;
        memcpy((char *)sampler + switches[i].offset, &is_on, sizeof is_on);
    }
    return cudaSuccess;
}

Result RUNTIME(cudaGetTextureObjectResourceViewDesc)(struct cudaResourceViewDesc *view,
                                                     cudaTextureObject_t texture) {
    REQUIRE(view, "the view's descriptor");
    CUDA_RESOURCE_VIEW_DESC found = {0};
    TRY(context_use());
    TRY(cuTexObjectGetResourceViewDesc(&found, texture));
    memcpy(view, &found, VIEW_BYTES);
    return cudaSuccess;
}

Result RUNTIME(cudaCreateSurfaceObject)(cudaSurfaceObject_t *surface,
                                        const struct cudaResourceDesc *resource) {
    CUDA_RESOURCE_DESC driver_resource;
    TRY(resource_to_driver(resource, &driver_resource));
    return cuSurfObjectCreate(surface, &driver_resource);
}

Result RUNTIME(cudaGetSurfaceObjectResourceDesc)(struct cudaResourceDesc *resource,
                                                 cudaSurfaceObject_t surface) {
    CUDA_RESOURCE_DESC found;
    TRY(context_use());
    TRY(cuSurfObjectGetResourceDesc(&found, surface));
    return resource_from_driver(&found, resource);
}
