// Linear, pitched and array memory on the GPU, and copies between them and the host.
#include "device/gpu/context.h"

#include "base/checked.h"

#include <stdlib.h>

CUarray_format gpu_array_format(SampleType type) {
    switch (type) {
    case SAMPLE_U8: return CU_AD_FORMAT_UNSIGNED_INT8;
    case SAMPLE_I8: return CU_AD_FORMAT_SIGNED_INT8;
    case SAMPLE_U16: return CU_AD_FORMAT_UNSIGNED_INT16;
    case SAMPLE_I16: return CU_AD_FORMAT_SIGNED_INT16;
    case SAMPLE_I32: return CU_AD_FORMAT_SIGNED_INT32;
    case SAMPLE_F16: return CU_AD_FORMAT_HALF;
    case SAMPLE_F32: return CU_AD_FORMAT_FLOAT;
    default: return CU_AD_FORMAT_UNSIGNED_INT32;
    }
}

static size_t row_size(const MemoryLayout *layout) {
    return layout->extent.width * format_size(layout->format);
}

// The driver counts 1D layers as depth.
static Extent driver_extent(const MemoryLayout *layout) {
    Extent extent = layout->extent;
    bool turned = layout->kind == MEMORY_ARRAY && layout->geometry == GEOMETRY_1D_LAYERED;
    return turned ? (Extent){extent.width, 1, extent.height} : extent;
}

bool gpu_memory_get_level(Queue *queue, const Memory *memory, uint32_t level, Memory *own,
                          Error *err) {
    CUarray array;
    if (!GPU(gpu_of(queue), err, MipmappedArrayGetLevel, &array, memory->own_levels, level))
        return false;
    own->own = array;
    return true;
}

static bool array_create(Queue *queue, Memory *memory, Error *err) {
    const MemoryLayout *layout = &memory->layout;
    Geometry geometry = layout->geometry;
    bool layered = geometry == GEOMETRY_1D_LAYERED || geometry == GEOMETRY_2D_LAYERED ||
                   geometry == GEOMETRY_CUBE_LAYERED;
    Extent extent = driver_extent(layout);
    CUDA_ARRAY3D_DESCRIPTOR descriptor = {
        .Width = extent.width,
        .Height = geometry == GEOMETRY_1D || geometry == GEOMETRY_1D_LAYERED ? 0 : extent.height,
        .Depth = geometry > GEOMETRY_2D ? extent.depth : 0,
        .Format = gpu_array_format(layout->format.type),
        .NumChannels = layout->format.channels,
        .Flags = (layered ? CUDA_ARRAY3D_LAYERED : 0U) |
                 (geometry_is_cube(geometry) ? CUDA_ARRAY3D_CUBEMAP : 0U) |
                 (layout->for_surface ? CUDA_ARRAY3D_SURFACE_LDST : 0U) |
                 (layout->for_gather ? CUDA_ARRAY3D_TEXTURE_GATHER : 0U),
    };
    if (layout->levels) {
        CUmipmappedArray levels;
        if (!GPU(gpu_of(queue), err, MipmappedArrayCreate, &levels, &descriptor, layout->levels))
            return false;
        memory->own_levels = levels;
        memory->exists = true;
        return gpu_memory_get_level(queue, memory, 0, memory, err);
    }
    CUarray array;
    if (!GPU(gpu_of(queue), err, Array3DCreate, &array, &descriptor))
        return false;
    memory->own = array;
    return memory->exists = true;
}

static void count_if_left(Queue *queue) {
    gpu_queue_of(queue)->left_count += gpu_queue_of(queue)->last_left != NULL;
}

bool gpu_memory_clear(Queue *queue, Memory *memory, Error *err) {
    count_if_left(queue);
    const MemoryLayout *layout = &memory->layout;
    if (layout->kind != MEMORY_ARRAY)
        return (layout->will_be_filled && !layout->padding && layout->pitch == row_size(layout)) ||
               ENQUEUE(queue, err, MemsetD8Async, memory->address, 0, memory_size(layout));
    if (layout->will_be_filled)
        return true;
    void *zeroes = calloc(1, memory_size(layout));
    bool ok = zeroes ? gpu_memory_write(queue, memory, zeroes, err) : FAIL_MEMORY(err);
    free(zeroes);
    return ok;
}

bool gpu_memory_create(Queue *queue, Module *module, Memory *memory, Error *err) {
    Gpu *gpu = gpu_of(queue);
    const MemoryLayout *layout = &memory->layout;
    CUdeviceptr address;
    size_t size = memory_size(layout);
    if (layout->kind == MEMORY_ARRAY)
        return array_create(queue, memory, err) && gpu_memory_clear(queue, memory, err);
    if (layout->kind == MEMORY_VARIABLE) {
        if (!GPU(gpu, err, ModuleGetGlobal, &address, &size, module_handle(module), layout->symbol))
            return false;
        memory->address = address + layout->offset;
        return true;
    }
    if (!GPU(gpu, err, MemAlloc, &address, MAX(size, layout->room)))
        return false;
    memory->address = address;
    memory->exists = true;
    return gpu_memory_clear(queue, memory, err);
}

// Freeing waits for any kernel that is running, and must not keep its queue from timing it out.
void gpu_memory_free(Queue *queue, Memory *memory) {
    Gpu *gpu = gpu_of(queue);
    pthread_mutex_lock(&gpu->lock);
    if (!gpu->is_lost && memory->own_levels)
        gpu->driver.MipmappedArrayDestroy(memory->own_levels);
    else if (!gpu->is_lost && memory->layout.kind == MEMORY_ARRAY)
        gpu->driver.ArrayDestroy(memory->own);
    else if (!gpu->is_lost)
        gpu->driver.MemFree(memory->address);
    pthread_mutex_unlock(&gpu->lock);
}

static bool is_flat(const Memory *memory) {
    return memory->layout.kind != MEMORY_ARRAY && memory->layout.pitch == row_size(&memory->layout);
}

static size_t packed_size(const Memory *memory) {
    return extent_count(memory->layout.extent) * format_size(memory->layout.format);
}

// A copy of `shape` from the host to the host, for the caller to point elsewhere.
static CUDA_MEMCPY3D copy_of(const MemoryLayout *shape) {
    Extent extent = driver_extent(shape);
    return (CUDA_MEMCPY3D){.srcMemoryType = CU_MEMORYTYPE_HOST,
                           .srcPitch = row_size(shape),
                           .srcHeight = extent.height,
                           .dstMemoryType = CU_MEMORYTYPE_HOST,
                           .dstPitch = row_size(shape),
                           .dstHeight = extent.height,
                           .WidthInBytes = row_size(shape),
                           .Height = extent.height,
                           .Depth = extent.depth};
}

static void set_source(CUDA_MEMCPY3D *copy, const Memory *memory) {
    copy->srcMemoryType =
        memory->layout.kind == MEMORY_ARRAY ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_DEVICE;
    copy->srcArray = memory->own;
    copy->srcDevice = memory->address;
    copy->srcPitch = memory->layout.pitch;
}

static void set_destination(CUDA_MEMCPY3D *copy, const Memory *memory) {
    copy->dstMemoryType =
        memory->layout.kind == MEMORY_ARRAY ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_DEVICE;
    copy->dstArray = memory->own;
    copy->dstDevice = memory->address;
    copy->dstPitch = memory->layout.pitch;
}

// The host's memory is the caller's again once the call returns.
static bool finish(Queue *queue, Error *err) {
    return GPU(gpu_of(queue), err, StreamSynchronize, gpu_queue_of(queue)->stream);
}

bool gpu_memory_write(Queue *queue, Memory *memory, const void *from, Error *err) {
    CUDA_MEMCPY3D copy = copy_of(&memory->layout);
    copy.srcHost = from;
    set_destination(&copy, memory);
    gpu_pin(queue, from);
    return (is_flat(memory)
                ? ENQUEUE(queue, err, MemcpyHtoDAsync, memory->address, from, packed_size(memory))
                : ENQUEUE(queue, err, Memcpy3DAsync, &copy)) &&
           finish(queue, err);
}

bool gpu_memory_read(Queue *queue, const Memory *memory, void *to, Error *err) {
    CUDA_MEMCPY3D copy = copy_of(&memory->layout);
    copy.dstHost = to;
    set_source(&copy, memory);
    gpu_pin(queue, to);
    return (is_flat(memory)
                ? ENQUEUE(queue, err, MemcpyDtoHAsync, to, memory->address, packed_size(memory))
                : ENQUEUE(queue, err, Memcpy3DAsync, &copy)) &&
           finish(queue, err);
}

bool gpu_memory_copy(Queue *queue, Memory *to, const Memory *from, Error *err) {
    count_if_left(queue);
    if (is_flat(to) && is_flat(from))
        return ENQUEUE(queue, err, MemcpyDtoDAsync, to->address, from->address, packed_size(to));
    CUDA_MEMCPY3D copy = copy_of(to->layout.kind == MEMORY_ARRAY ? &to->layout : &from->layout);
    set_source(&copy, from);
    set_destination(&copy, to);
    return ENQUEUE(queue, err, Memcpy3DAsync, &copy);
}
