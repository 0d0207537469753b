#include "cuda/runtime/transfer.h"

#include "base/checked.h"
#include "cuda/runtime/context.h"
#include "cuda/runtime/format.h"

#include <string.h>

static const struct {
    const char *name;
    CUmemorytype to, from;
} directions[] = {
    [cudaMemcpyHostToHost] = {"cudaMemcpyHostToHost", CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST},
    [cudaMemcpyHostToDevice] = {"cudaMemcpyHostToDevice", CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST},
    [cudaMemcpyDeviceToHost] = {"cudaMemcpyDeviceToHost", CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE},
    [cudaMemcpyDeviceToDevice] = {"cudaMemcpyDeviceToDevice", CU_MEMORYTYPE_DEVICE,
                                  CU_MEMORYTYPE_DEVICE},
    [cudaMemcpyDefault] = {"cudaMemcpyDefault", CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED},
};

Result transfer_check_kind(enum cudaMemcpyKind kind, const char *to, const char *from) {
    if ((unsigned)kind >= COUNT_OF(directions))
        return REFUSE(cudaErrorInvalidMemcpyDirection,
                      "%d is no direction of a copy" REMEDY
                      "pass cudaMemcpyHostToDevice or one of its kin, after the size",
                      (int)kind);
    bool is_to_wrong = to && directions[kind].to == CU_MEMORYTYPE_HOST,
         is_from_wrong = from && directions[kind].from == CU_MEMORYTYPE_HOST;
    if (!is_to_wrong && !is_from_wrong)
        return cudaSuccess;
    const char *other = to && from ? ""
                        : to       ? "cudaMemcpyHostToDevice, or for a source on the device "
                                   : "cudaMemcpyDeviceToHost, or for a destination on the device ";
    return REFUSE(cudaErrorInvalidMemcpyDirection,
                  "the direction is %s, but the %s is %s, which is on the device" REMEDY
                  "use %scudaMemcpyDeviceToDevice",
                  directions[kind].name, is_to_wrong ? "destination" : "source",
                  is_to_wrong ? to : from, other);
}

Result array_texel_bytes(cudaArray_const_t array, size_t *bytes, struct cudaExtent *extent) {
    ArrayShape shape;
    TRY(context_use());
    TRY(array_shape(array, &shape));
    *extent = shape.extent;
    if (!(*bytes = texel_bytes(shape.texel)))
        return REFUSE(cudaErrorNotSupported,
                      "the array's texels are stored in blocks or planes" REMEDY
                      "copy its bytes with cudaMemcpy2DToArray or cudaMemcpy2DFromArray");
    return cudaSuccess;
}

// `texel` is left as it is for linear memory.
static Result end_from_3d(const char *side, cudaArray_t array, struct cudaPitchedPtr memory,
                          struct cudaPos at, TransferEnd *end, size_t *texel) {
    if (!array == !memory.ptr)
        return REFUSE(cudaErrorInvalidValue,
                      "%s %sArray %s %sPtr %s set" REMEDY
                      "zero the parameters first, with `= {0}`, and set one of the two",
                      array ? "both" : "neither", side, array ? "and" : "nor", side,
                      array ? "are" : "is");
    *end = (TransferEnd){false, memory.ptr, at.x, at.y, at.z, memory.pitch, memory.ysize};
    if (!array)
        return cudaSuccess;
    struct cudaExtent unused;
    TRY(array_texel_bytes(array, texel, &unused));
    *end = (TransferEnd){true, array, size_mul(at.x, *texel), at.y, at.z, 0, 0};
    return cudaSuccess;
}

Result transfer_from_3d(const struct cudaMemcpy3DParms *parameters, Transfer *transfer) {
    REQUIRE(parameters, "the parameters");
    size_t to = 0, from = 0;
    *transfer = (Transfer){.extent = parameters->extent, .kind = parameters->kind};
    if (!transfer->extent.width && !parameters->srcArray && !parameters->dstArray)
        return cudaSuccess;
    TRY(end_from_3d("src", parameters->srcArray, parameters->srcPtr, parameters->srcPos,
                    &transfer->from, &from));
    TRY(end_from_3d("dst", parameters->dstArray, parameters->dstPtr, parameters->dstPos,
                    &transfer->to, &to));
    if (to && from && to != from)
        return REFUSE(cudaErrorInvalidValue,
                      "the source's texels have %zu bytes, and the destination's %zu" REMEDY
                      "make both arrays with one channel descriptor",
                      from, to);
    struct cudaExtent *extent = &transfer->extent;
    if (extent->width && !(extent->height && extent->depth))
        ptxrun_call_warn("empty-copy",
                         "the extent is %zu x %zu x %zu, so nothing is copied" REMEDY
                         "a copy's height and depth are 1 where an array's are 0",
                         extent->width, extent->height, extent->depth);
    extent->width = size_mul(extent->width, MAX(MAX(to, from), 1));
    return cudaSuccess;
}

// A single row may leave out its pitch, and a single slice its height, but the driver checks them.
static TransferEnd end_relaxed(TransferEnd end, struct cudaExtent extent) {
    if (end.is_array || extent.depth > 1 || end.z)
        return end;
    end.height = MAX(end.height, size_add(end.y, extent.height));
    if (extent.height == 1 && !end.y && !end.pitch)
        end.pitch = size_add(end.x, extent.width);
    return end;
}

// The driver's three kinds of parameters name their members alike.
#define SET_END(copy, side, end, type) \
    do { \
        (copy)->side##MemoryType = (end).is_array ? CU_MEMORYTYPE_ARRAY : (type); \
        (copy)->side##XInBytes = (end).x; \
        (copy)->side##Y = (end).y; \
        (copy)->side##Z = (end).z; \
        (copy)->side##Pitch = (end).pitch; \
        (copy)->side##Height = (end).height; \
        if ((end).is_array) \
            (copy)->side##Array = (CUarray)(end).memory; \
        else if ((type) == CU_MEMORYTYPE_HOST) \
            (copy)->side##Host = (void *)(end).memory; \
        else \
            (copy)->side##Device = device_address((end).memory); \
    } while (0)

Result transfer_describe(const Transfer *transfer, CUDA_MEMCPY3D *copy) {
    struct cudaExtent extent = transfer->extent;
    TransferEnd to = end_relaxed(transfer->to, extent), from = end_relaxed(transfer->from, extent);
    TRY(transfer_check_kind(transfer->kind, to.is_array ? "an array" : NULL,
                            from.is_array ? "an array" : NULL));
    *copy = (CUDA_MEMCPY3D){
        .WidthInBytes = extent.width, .Height = extent.height, .Depth = extent.depth};
    SET_END(copy, dst, to, directions[transfer->kind].to);
    SET_END(copy, src, from, directions[transfer->kind].from);
    return context_use();
}

static bool is_empty(const CUDA_MEMCPY3D *copy) {
    return !copy->WidthInBytes || !copy->Height || !copy->Depth;
}

// The runtime has a code of its own for what the driver calls an invalid value.
static Result blame_pitch(Result result, const CUDA_MEMCPY3D *copy) {
    bool is_narrow =
        (copy->srcMemoryType != CU_MEMORYTYPE_ARRAY && copy->srcPitch < copy->WidthInBytes) ||
        (copy->dstMemoryType != CU_MEMORYTYPE_ARRAY && copy->dstPitch < copy->WidthInBytes);
    return result == CUDA_ERROR_INVALID_VALUE && is_narrow && copy->Height > 1
               ? cudaErrorInvalidPitchValue
               : result;
}

#define FLAT_END(copy, side) \
    (copy).side##XInBytes, (copy).side##Y, (copy).side##MemoryType, (copy).side##Host, \
        (copy).side##Device, (copy).side##Array, (copy).side##Pitch

// Plain cuMemcpy2D may refuse a pitch that no allocation gave.
Result transfer_2d(const Transfer *transfer, Async async) {
    CUDA_MEMCPY3D copy;
    TRY(transfer_describe(transfer, &copy));
    if (is_empty(&copy))
        return cudaSuccess;
    CUDA_MEMCPY2D flat = {FLAT_END(copy, src), FLAT_END(copy, dst), copy.WidthInBytes, copy.Height};
    return blame_pitch(async ? cuMemcpy2DAsync(&flat, *async) : cuMemcpy2DUnaligned(&flat), &copy);
}

Result transfer_3d(const Transfer *transfer, Async async) {
    CUDA_MEMCPY3D copy;
    TRY(transfer_describe(transfer, &copy));
    if (is_empty(&copy))
        return cudaSuccess;
    return blame_pitch(async ? cuMemcpy3DAsync(&copy, *async) : cuMemcpy3D(&copy), &copy);
}

Result transfer_3d_peer(const Transfer *transfer, int to_device, int from_device, Async async) {
    CUDA_MEMCPY3D copy;
    CUDA_MEMCPY3D_PEER peer;
    _Static_assert(sizeof peer == sizeof copy, "it has contexts where the other reserves room");
    TRY(transfer_describe(transfer, &copy));
    memcpy(&peer, &copy, sizeof peer);
    TRY(context_primary(to_device, &peer.dstContext));
    TRY(context_primary(from_device, &peer.srcContext));
    if (is_empty(&copy))
        return cudaSuccess;
    return blame_pitch(async ? cuMemcpy3DPeerAsync(&peer, *async) : cuMemcpy3DPeer(&peer), &copy);
}
