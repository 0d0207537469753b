#include "device/gpu/gpu.h"

#include "device/gpu/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ATTRIBUTE(name) CU_DEVICE_ATTRIBUTE_##name

static bool read_limits(const Driver *driver, CUdevice card, Device *device, Error *err) {
    DeviceLimits *l = &device->limits;
    for (size_t i = 0; i < GEOMETRIES; i++)
        l->texture[i] = l->surface[i] = l->pitched = l->gather = (Extent){1, 1, 1};
    uint32_t major, minor;
    Extent *cube = &l->texture[GEOMETRY_CUBE], *cubes = &l->texture[GEOMETRY_CUBE_LAYERED];
    const struct {
        uint32_t *value;
        CUdevice_attribute attribute;
    } rows[] = {
        {&major, ATTRIBUTE(COMPUTE_CAPABILITY_MAJOR)},
        {&minor, ATTRIBUTE(COMPUTE_CAPABILITY_MINOR)},
        {&l->shared_per_block, ATTRIBUTE(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)},
        {&l->pitched.width, ATTRIBUTE(MAXIMUM_TEXTURE2D_LINEAR_WIDTH)},
        {&l->pitched.height, ATTRIBUTE(MAXIMUM_TEXTURE2D_LINEAR_HEIGHT)},
        {&l->gather.width, ATTRIBUTE(MAXIMUM_TEXTURE2D_GATHER_WIDTH)},
        {&l->gather.height, ATTRIBUTE(MAXIMUM_TEXTURE2D_GATHER_HEIGHT)},
        {&cube->width, ATTRIBUTE(MAXIMUM_TEXTURECUBEMAP_WIDTH)},
        {&cubes->width, ATTRIBUTE(MAXIMUM_TEXTURECUBEMAP_LAYERED_WIDTH)},
        {&cubes->depth, ATTRIBUTE(MAXIMUM_TEXTURECUBEMAP_LAYERED_LAYERS)},
#define ARRAY_ROWS(list, KIND) \
    {&l->list[GEOMETRY_1D].width, ATTRIBUTE(MAXIMUM_##KIND##1D_WIDTH)}, \
        {&l->list[GEOMETRY_2D].width, ATTRIBUTE(MAXIMUM_##KIND##2D_WIDTH)}, \
        {&l->list[GEOMETRY_2D].height, ATTRIBUTE(MAXIMUM_##KIND##2D_HEIGHT)}, \
        {&l->list[GEOMETRY_3D].width, ATTRIBUTE(MAXIMUM_##KIND##3D_WIDTH)}, \
        {&l->list[GEOMETRY_3D].height, ATTRIBUTE(MAXIMUM_##KIND##3D_HEIGHT)}, \
        {&l->list[GEOMETRY_3D].depth, ATTRIBUTE(MAXIMUM_##KIND##3D_DEPTH)}, \
        {&l->list[GEOMETRY_1D_LAYERED].width, ATTRIBUTE(MAXIMUM_##KIND##1D_LAYERED_WIDTH)}, \
        {&l->list[GEOMETRY_1D_LAYERED].height, ATTRIBUTE(MAXIMUM_##KIND##1D_LAYERED_LAYERS)}, \
        {&l->list[GEOMETRY_2D_LAYERED].width, ATTRIBUTE(MAXIMUM_##KIND##2D_LAYERED_WIDTH)}, \
        {&l->list[GEOMETRY_2D_LAYERED].height, ATTRIBUTE(MAXIMUM_##KIND##2D_LAYERED_HEIGHT)}, \
        {&l->list[GEOMETRY_2D_LAYERED].depth, ATTRIBUTE(MAXIMUM_##KIND##2D_LAYERED_LAYERS)}
        ARRAY_ROWS(texture, TEXTURE),
        ARRAY_ROWS(surface, SURFACE),
#undef ARRAY_ROWS
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (!DRIVER(driver, err, DeviceGetAttribute, (int *)rows[i].value, rows[i].attribute, card))
            return false;
    *cube = (Extent){cube->width, cube->width, CUBE_FACES};
    *cubes = (Extent){cubes->width, cubes->width, cubes->depth * CUBE_FACES};
    device->architecture = 10 * major + minor;
    return DRIVER(driver, err, DeviceTotalMem, &l->memory, card) &&
           DRIVER(driver, err, DeviceGetTexture1DLinearMaxWidth, &l->linear_texels,
                  CU_AD_FORMAT_UNSIGNED_INT8, 4, card);
}

static bool describe(const Driver *driver, int index, CUdevice *card, Device *device, Error *err) {
    device->kind = DEVICE_GPU;
    snprintf(device->id, sizeof device->id, "gpu:%d", index);
    return DRIVER(driver, err, DeviceGet, card, index) &&
           DRIVER(driver, err, DeviceGetName, device->name, sizeof device->name, *card) &&
           read_limits(driver, *card, device, err);
}

bool gpu_list(Arena *arena, GpuList *list, bool *absent, Error *err) {
    Driver driver = {0};
    bool ok = driver_open(&driver, absent, err);
    *list = (GpuList){.major = driver.version / 1000, .minor = driver.version % 1000 / 10};
    memcpy(list->path, driver.path, sizeof list->path);
    for (int i = 0; ok && i < driver.devices; i++) {
        Device device = {0};
        CUdevice card;
        ok = describe(&driver, i, &card, &device, err) &&
             (VEC_PUSH(arena, &list->devices, device) || FAIL_MEMORY(err));
    }
    return ok;
}

static bool gpu_adopt(Device *device, Error *err) {
    Gpu *gpu = (Gpu *)device;
    task_wait(&gpu->starting);
    if (gpu->start_error.status == STATUS_OK)
        return GPU(gpu, err, CtxSetCurrent, gpu->context);
    *err = gpu->start_error;
    return false;
}

static void gpu_close(Device *device) {
    Gpu *gpu = (Gpu *)device;
    task_wait(&gpu->starting);
    if (gpu->context && !gpu->is_lost) {
        gpu->driver.CtxSetCurrent(gpu->context);
        if (gpu->heap.refused)
            gpu->driver.MemFreeHost(gpu->heap.refused);
        if (gpu->log)
            gpu->driver.MemFreeHost(gpu->log);
        gpu->driver.DevicePrimaryCtxRelease(gpu->card);
    }
    free(gpu);
}

static const DeviceCalls calls = {
    .adopt = gpu_adopt,
    .close = gpu_close,
    .queue_open = gpu_queue_open,
    .queue_close = gpu_queue_close,
    .queue_is_bystander = gpu_queue_is_bystander,
    .module_load = gpu_module_load,
    .module_free = gpu_module_free,
    .memory_create = gpu_memory_create,
    .memory_clear = gpu_memory_clear,
    .memory_free = gpu_memory_free,
    .memory_write = gpu_memory_write,
    .memory_read = gpu_memory_read,
    .memory_copy = gpu_memory_copy,
    .memory_get_level = gpu_memory_get_level,
    .view_create = gpu_view_create,
    .view_free = gpu_view_free,
    .launch = gpu_launch,
    .launch_again = gpu_launch_again,
    .settle = gpu_settle,
};

static void make_context(void *context) {
    Gpu *gpu = context;
    (void)!GPU(gpu, &gpu->start_error, DevicePrimaryCtxRetain, &gpu->context, gpu->card);
}

static bool start(Gpu *gpu, int index, bool *absent, Error *err) {
    if (!driver_open(&gpu->driver, absent, err))
        return false;
    if (index >= gpu->driver.devices)
        return FAIL(err, STATUS_SYSTEM,
                    "there is no gpu:%d: the driver sees %d GPU%s" REMEDY
                    "they count from 0, and 'ptxrun doctor' lists them",
                    index, gpu->driver.devices, plural((uint64_t)gpu->driver.devices));
    if (!describe(&gpu->driver, index, &gpu->card, &gpu->device, err))
        return false;
    task_start(&gpu->starting, make_context, gpu);
    return true;
}

bool gpu_open(int index, Device **device, bool *absent, Error *err) {
    *absent = false;
    Gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu)
        return FAIL_MEMORY(err);
    gpu->device.calls = &calls;
    pthread_mutex_init(&gpu->lock, NULL);
    *device = &gpu->device;
    if (!start(gpu, index, absent, err))
        device_close(device);
    return *device != NULL;
}

bool gpu_is_as_new(const Device *device) {
    const Gpu *gpu = (const Gpu *)device;
    return gpu->start_error.status == STATUS_OK && !gpu->is_lost && !gpu->stack.size &&
           !gpu->heap.size;
}

bool gpu_answers(Device *device) {
    return gpu_adopt(device, &(Error){0}) &&
           ((Gpu *)device)->driver.CtxSynchronize() == CUDA_SUCCESS;
}
