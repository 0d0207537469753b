// Copies. Each is turned into the most general kind: a box of bytes between any two places.
#include "cuda/cpu/array.h"
#include "cuda/cpu/turn.h"

// One end of a copy, as its description gives it.
typedef struct {
    size_t x, y, z, level;
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    CUarray array;
    size_t pitch, rows;
} End;

// Where its first byte is. `address` is the device's.
typedef struct {
    uint8_t *bytes;
    uint64_t address;
    size_t pitch, slice;
} Place;

#define END_OF(copy, side) \
    ((End){(copy)->side##XInBytes, (copy)->side##Y, (copy)->side##Z, (copy)->side##LOD, \
           (copy)->side##MemoryType, (copy)->side##Host, (copy)->side##Device, \
           (copy)->side##Array, (copy)->side##Pitch, (copy)->side##Height})

static CUresult array_bounds(End *end, const CUDA_MEMCPY3D *copy) {
    Array *array;
    TRY(FIND(&array, OBJECT_ARRAY, end->array));
    end->device = array->memory.address;
    end->pitch = array->memory.layout.pitch;
    end->rows = MAX(array->description.Height, 1);
    return valid_if(size_add(end->x, copy->WidthInBytes) <= end->pitch &&
                    size_add(end->y, copy->Height) <= end->rows &&
                    size_add(end->z, copy->Depth) <= MAX(array->description.Depth, 1));
}

// A pitch or a height of 0 is the copy's own.
static CUresult linear_bounds(End *end, const CUDA_MEMCPY3D *copy) {
    size_t right = size_add(end->x, copy->WidthInBytes), bottom = size_add(end->y, copy->Height);
    bool has_slices = copy->Depth > 1 || end->z, has_rows = has_slices || bottom > 1;
    if (end->type == CU_MEMORYTYPE_HOST)
        end->device = (uintptr_t)end->host;
    end->pitch = end->pitch ? end->pitch : copy->WidthInBytes;
    end->rows = end->rows ? end->rows : copy->Height;
    return valid_if(end->type >= CU_MEMORYTYPE_HOST && end->type <= CU_MEMORYTYPE_UNIFIED &&
                    copy->WidthInBytes <= end->pitch &&
                    (!has_rows || (right <= end->pitch && end->pitch <= LONGEST_PITCH)) &&
                    (!has_slices || bottom <= end->rows));
}

// Addresses are unified, so one that CUDA knows may stand on either side. Any other is the host's,
// and cannot be checked.
static uint8_t *bytes_at(uint64_t address, size_t size, CUmemorytype type) {
    uint8_t *known = emu_device_bytes(address, size);
    if (known || type == CU_MEMORYTYPE_DEVICE || emu_allocation_at(address) ||
        emu_is_reserved(address))
        return known;
    return is_host_pointer(pointer_from(address)) &&
                   is_host_pointer(pointer_from(size_add(address, size)))
               ? pointer_from(address)
               : NULL;
}

static CUresult place_find(End end, const CUDA_MEMCPY3D *copy, Place *place) {
    TRY(valid_if(!end.level));
    TRY(end.type == CU_MEMORYTYPE_ARRAY ? array_bounds(&end, copy) : linear_bounds(&end, copy));
    size_t slice = size_mul(end.pitch, end.rows),
           start = size_add(size_add(size_mul(end.z, slice), size_mul(end.y, end.pitch)), end.x),
           span = size_add(size_mul(copy->Depth - 1, slice),
                           size_add(size_mul(copy->Height - 1, end.pitch), copy->WidthInBytes));
    uint64_t address = size_add(end.device, start);
    *place = (Place){bytes_at(address, span, end.type), address, end.pitch, slice};
    return valid_if(end.device && place->bytes);
}

CUresult emu_copy_work(const CUDA_MEMCPY3D *copy, bool runs) {
    Place from, to;
    size_t width = copy->WidthInBytes, height = copy->Height, depth = copy->Depth;
    if (!width || !height || !depth)
        return CUDA_SUCCESS;
    TRY(place_find(END_OF(copy, src), copy, &from));
    TRY(place_find(END_OF(copy, dst), copy, &to));
    if (from.pitch == width && to.pitch == width)
        width *= height, height = 1;
    for (size_t z = 0; runs && z < depth; z++) {
        for (size_t y = 0; y < height; y++) {
            size_t at = z * to.slice + y * to.pitch;
            memmove(to.bytes + at, from.bytes + z * from.slice + y * from.pitch, width);
            emu_mark_written(to.address + at, width);
        }
    }
    return CUDA_SUCCESS;
}

static bool is_pageable(End end) {
    return end.type != CU_MEMORYTYPE_ARRAY &&
           !emu_allocation_at(end.type == CU_MEMORYTYPE_HOST ? (uintptr_t)end.host : end.device);
}

// The program may use pageable memory again as soon as the call returns.
static CUresult copy_3d_in(const CUDA_MEMCPY3D *copy, CUstream stream) {
    TRY(valid_if(is_host_pointer(copy)));
    if (is_pageable(END_OF(copy, src)) || is_pageable(END_OF(copy, dst)))
        emu_await(LATEST_TICKET);
    return emu_submit(stream, &(Work){CU_GRAPH_NODE_TYPE_MEMCPY, .copy = *copy});
}

static CUresult copy_3d(const CUDA_MEMCPY3D *copy) {
    return copy_3d_in(copy, NULL);
}

// The two differ only in that a peer's has contexts where the other has reserved members.
static CUresult copy_peer_3d_in(const CUDA_MEMCPY3D_PEER *peer, CUstream stream) {
    CUDA_MEMCPY3D copy;
    _Static_assert(sizeof copy == sizeof *peer, "a peer's copy");
    TRY(valid_if(is_host_pointer(peer)));
    memcpy(&copy, peer, sizeof copy);
    copy.reserved0 = copy.reserved1 = NULL;
    return copy_3d_in(&copy, stream);
}

static CUresult copy_peer_3d(const CUDA_MEMCPY3D_PEER *peer) {
    return copy_peer_3d_in(peer, NULL);
}

#define SIDE_2D(side) \
    .side##XInBytes = c->side##XInBytes, .side##Y = c->side##Y, \
    .side##MemoryType = c->side##MemoryType, .side##Host = c->side##Host, \
    .side##Device = c->side##Device, .side##Array = c->side##Array, .side##Pitch = c->side##Pitch

static CUresult copy_2d_in(const CUDA_MEMCPY2D *c, CUstream stream) {
    TRY(valid_if(is_host_pointer(c)));
    return copy_3d_in(&(CUDA_MEMCPY3D){SIDE_2D(src), SIDE_2D(dst), .WidthInBytes = c->WidthInBytes,
                                       .Height = c->Height, .Depth = 1},
                      stream);
}

static CUresult copy_2d(const CUDA_MEMCPY2D *copy) {
    return copy_2d_in(copy, NULL);
}

#define HOST(side, pointer) .side##MemoryType = CU_MEMORYTYPE_HOST, .side##Host = (pointer)
#define DEVICE(side, address) .side##MemoryType = CU_MEMORYTYPE_DEVICE, .side##Device = (address)
#define EITHER(side, address) .side##MemoryType = CU_MEMORYTYPE_UNIFIED, .side##Device = (address)
#define ARRAY(side, array, x) \
    .side##MemoryType = CU_MEMORYTYPE_ARRAY, .side##Array = (array), .side##XInBytes = (x)
#define LINE(stream, ...) \
    copy_3d_in(&(CUDA_MEMCPY3D){__VA_ARGS__, .WidthInBytes = size, .Height = 1, .Depth = 1}, stream)

static CUresult copy_any_in(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    return LINE(stream, EITHER(dst, to), EITHER(src, from));
}

static CUresult copy_any(CUdeviceptr to, CUdeviceptr from, size_t size) {
    return copy_any_in(to, from, size, NULL);
}

static CUresult upload_in(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
    return LINE(stream, DEVICE(dst, to), HOST(src, from));
}

static CUresult upload(CUdeviceptr to, const void *from, size_t size) {
    return upload_in(to, from, size, NULL);
}

static CUresult download_in(void *to, CUdeviceptr from, size_t size, CUstream stream) {
    return LINE(stream, HOST(dst, to), DEVICE(src, from));
}

static CUresult download(void *to, CUdeviceptr from, size_t size) {
    return download_in(to, from, size, NULL);
}

static CUresult copy_within_in(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream) {
    return LINE(stream, DEVICE(dst, to), DEVICE(src, from));
}

static CUresult copy_within(CUdeviceptr to, CUdeviceptr from, size_t size) {
    return copy_within_in(to, from, size, NULL);
}

static CUresult copy_peer_in(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                             CUcontext from_context, size_t size, CUstream stream) {
    Context *context;
    TRY(emu_context_find(to_context, &context));
    TRY(emu_context_find(from_context, &context));
    return copy_within_in(to, from, size, stream);
}

static CUresult copy_peer(CUdeviceptr to, CUcontext to_context, CUdeviceptr from,
                          CUcontext from_context, size_t size) {
    return copy_peer_in(to, to_context, from, from_context, size, NULL);
}

static CUresult upload_array_in(CUarray to, size_t x, const void *from, size_t size,
                                CUstream stream) {
    return LINE(stream, ARRAY(dst, to, x), HOST(src, from));
}

static CUresult upload_array(CUarray to, size_t x, const void *from, size_t size) {
    return upload_array_in(to, x, from, size, NULL);
}

static CUresult download_array_in(void *to, CUarray from, size_t x, size_t size, CUstream stream) {
    return LINE(stream, HOST(dst, to), ARRAY(src, from, x));
}

static CUresult download_array(void *to, CUarray from, size_t x, size_t size) {
    return download_array_in(to, from, x, size, NULL);
}

static CUresult copy_to_array(CUarray to, size_t x, CUdeviceptr from, size_t size) {
    return LINE(NULL, ARRAY(dst, to, x), DEVICE(src, from));
}

static CUresult copy_from_array(CUdeviceptr to, CUarray from, size_t x, size_t size) {
    return LINE(NULL, DEVICE(dst, to), ARRAY(src, from, x));
}

static CUresult copy_arrays(CUarray to, size_t to_x, CUarray from, size_t from_x, size_t size) {
    return LINE(NULL, ARRAY(dst, to, to_x), ARRAY(src, from, from_x));
}

// Those that stay inside the device do not wait for it.
void emu_serve_copies(Calls *calls) {
    SERVE(cuMemcpy, copy_any, NEEDS_IDLE);
    SERVE(cuMemcpyAsync, copy_any_in, NEEDS_TURN);
    SERVE(cuMemcpyHtoD_v2, upload, NEEDS_IDLE);
    SERVE(cuMemcpyHtoDAsync_v2, upload_in, NEEDS_TURN);
    SERVE(cuMemcpyDtoH_v2, download, NEEDS_IDLE);
    SERVE(cuMemcpyDtoHAsync_v2, download_in, NEEDS_TURN);
    SERVE(cuMemcpyDtoD_v2, copy_within, NEEDS_TURN);
    SERVE(cuMemcpyDtoDAsync_v2, copy_within_in, NEEDS_TURN);
    SERVE(cuMemcpyPeer, copy_peer, NEEDS_TURN);
    SERVE(cuMemcpyPeerAsync, copy_peer_in, NEEDS_TURN);
    SERVE(cuMemcpyHtoA_v2, upload_array, NEEDS_IDLE);
    SERVE(cuMemcpyHtoAAsync_v2, upload_array_in, NEEDS_TURN);
    SERVE(cuMemcpyAtoH_v2, download_array, NEEDS_IDLE);
    SERVE(cuMemcpyAtoHAsync_v2, download_array_in, NEEDS_TURN);
    SERVE(cuMemcpyDtoA_v2, copy_to_array, NEEDS_TURN);
    SERVE(cuMemcpyAtoD_v2, copy_from_array, NEEDS_TURN);
    SERVE(cuMemcpyAtoA_v2, copy_arrays, NEEDS_TURN);
    SERVE(cuMemcpy2D_v2, copy_2d, NEEDS_IDLE);
    SERVE(cuMemcpy2DUnaligned_v2, copy_2d, NEEDS_IDLE);
    SERVE(cuMemcpy2DAsync_v2, copy_2d_in, NEEDS_TURN);
    SERVE(cuMemcpy3D_v2, copy_3d, NEEDS_IDLE);
    SERVE(cuMemcpy3DAsync_v2, copy_3d_in, NEEDS_TURN);
    SERVE(cuMemcpy3DPeer, copy_peer_3d, NEEDS_IDLE);
    SERVE(cuMemcpy3DPeerAsync, copy_peer_3d_in, NEEDS_TURN);
}
