// Images as handles: over the caller's memory, or with their own.
#include "library/image.h"

#include "base/checked.h"
#include "device/gpu/guest.h"
#include "engine/results.h"
#include "library/session.h"
#include "library/strided.h"

#include <stdlib.h>

_Static_assert((int)PTXRUN_U8 == SAMPLE_U8 && (int)PTXRUN_F16 == SAMPLE_F16 &&
                   (int)PTXRUN_BOOL == SAMPLE_BOOL,
               "the public types are the samples' own");

enum { MOST_AXES = 4, MOST_CHANNELS = 4 };

static bool check_array(const ptxrun_array *array, Error *err) {
    if (!array->data || array->type < PTXRUN_U8 || array->type > PTXRUN_BOOL)
        return FAIL(err, STATUS_USAGE,
                    "the array has no data, or no known type" REMEDY
                    "give integers or floats of up to 64 bits");
    bool is_sound = array->axes >= 1 && array->axes <= MOST_AXES;
    for (int axis = 0; is_sound && axis < array->axes; axis++)
        is_sound = array->shape[axis] && array->shape[axis] <= UINT32_MAX;
    if (!is_sound)
        return FAIL(err, STATUS_USAGE,
                    "the array is empty, too long, or has no axes or over 4" REMEDY
                    "reshape it to (height, width, channels)");
    return array->axes < MOST_AXES || array->shape[MOST_AXES - 1] <= MOST_CHANNELS ||
           FAIL(err, STATUS_USAGE,
                "the array has %zu channels, and an image has at most 4" REMEDY
                "put the channels last, as in (depth, height, width, channels)",
                array->shape[MOST_AXES - 1]);
}

// As an NPY file's shape is read.
static Image image_of_array(const ptxrun_array *array) {
    int axes = array->axes;
    uint32_t sides[3] = {1, 1, 1}, channels = 1;
    if (axes >= 3 && array->shape[axes - 1] <= MOST_CHANNELS)
        channels = (uint32_t)array->shape[--axes];
    for (int i = 0; i < axes && i < 3; i++)
        sides[i] = (uint32_t)array->shape[axes - 1 - i];
    return (Image){.extent = {sides[0], sides[1], sides[2]},
                   .format = {(SampleType)array->type, channels}};
}

// And as it is written.
static ptxrun_array array_of_image(const Image *image, bool is_flat) {
    ptxrun_array array = {.data = image->pixels, .type = (ptxrun_type)image->format.type};
    Extent extent = image->extent;
    bool has_channels =
        image->format.channels > 1 || (extent.depth > 1 && extent.width <= MOST_CHANNELS);
    if (extent.depth > 1)
        array.shape[array.axes++] = extent.depth;
    if (!is_flat || has_channels || image_rows(image) > 1)
        array.shape[array.axes++] = extent.height;
    array.shape[array.axes++] = extent.width;
    if (has_channels)
        array.shape[array.axes++] = image->format.channels;
    array_set_strides(&array);
    return array;
}

static bool image_new(const ptxrun_array *array, ptxrun_image **image, Error *err) {
    ptxrun_image *own = malloc(sizeof *own);
    if (!own)
        return FAIL_MEMORY(err);
    *own = (ptxrun_image){.array = *array, .image = image_of_array(array), .warnings = ""};
    own->is_packed = array_is_packed(array);
    own->appearance = (Appearance){"the image", own->image.format, RANGE_UNIT, own->image.format};
    *image = own;
    return true;
}

static bool wrap(ptxrun_array array, ptxrun_image **image, Error *err) {
    if (!check_array(&array, err))
        return false;
    ptxrun_array packed = array;
    array_set_strides(&packed);
    if (array_reach(&packed).size == SIZE_MAX ||
        (array.has_strides && array_reach(&array).size == SIZE_MAX))
        return FAIL(err, STATUS_USAGE,
                    "the array is larger than any memory" REMEDY "check its shape and strides");
    return image_new(array.has_strides ? &array : &packed, image, err);
}

ptxrun_status ptxrun_image_wrap(const ptxrun_array *array, ptxrun_image **image,
                                const ptxrun_error **error) {
    Error err;
    error_clear(&err);
    wrap(*array, image, &err);
    return error_publish(&err, error);
}

bool image_adopt(Arena *arena, const Image *read, ptxrun_image **image, Error *err) {
    ptxrun_array array = array_of_image(read, false);
    if (!image_new(&array, image, err))
        return false;
    (*image)->image = *read;
    (*image)->image.pixels = NULL;
    arena_adopt(&(*image)->arena, arena);
    return true;
}

ptxrun_array array_of_result(const Result *result, bool is_flat) {
    Result planned = *result;
    planned.image = (Image){.extent = result->resource->extent, .format = result->resource->format};
    Image numbers = result_numbers(&planned);
    return array_of_image(&numbers, is_flat || !result->resource->is_image);
}

bool image_for_result(const Run *run, const Result *result, bool is_flat, bool has_data,
                      ptxrun_image **image, Error *err) {
    ptxrun_array array = array_of_result(result, is_flat);
    if (!image_new(&array, image, err))
        return false;
    ptxrun_image *own = *image;
    const Resource *r = result->resource;
    own->appearance.name = arena_strdup(&own->arena, r->slot->name);
    own->appearance.range = r->range;
    if (r->format.channels <= MOST_CHANNELS)
        own->appearance.format = r->format;
    if (run->inputs.count)
        own->appearance.input = run->inputs.items->image.format;
    if (has_data)
        own->array.data = arena_pixels(&own->arena, image_size(&own->image), false);
    return arena_check(&own->arena, err);
}

const ptxrun_array *ptxrun_image_array(const ptxrun_image *image) {
    return &image->array;
}

const char *ptxrun_image_warnings(const ptxrun_image *image) {
    return image->warnings;
}

void ptxrun_image_free(ptxrun_image *image) {
    if (image)
        arena_free(&image->arena);
    free(image);
}

// A copy on the host of all that it reaches on a GPU.
static bool download_reach(Arena *arena, Queue *queue, const ptxrun_image *from, uint8_t **copy,
                           Error *err) {
    Reach reach = array_reach(&from->array);
    *copy = arena_pixels(arena, reach.size, false);
    return (*copy || FAIL_MEMORY(err)) &&
           gpu_download(queue, *copy, image_address(from) + (uint64_t)reach.start, reach.size, err);
}

bool image_gather(Arena *arena, Queue *queue, const ptxrun_image *from, bool must_copy,
                  Image *image, Error *err) {
    const ptxrun_array *array = &from->array;
    uint8_t *first = array->data;
    if (!first || (array->on_gpu && !queue))
        return FAIL(err, STATUS_USAGE, "%s",
                    first ? "the image is on a GPU, where it must be on the host"
                          : "the image comes from a plan, and has no pixels");
    if (array->on_gpu) {
        if (!download_reach(arena, queue, from, &first, err))
            return false;
        first -= array_reach(array).start;
        must_copy = false;
    }
    *image = from->image;
    if (from->is_packed && !must_copy && (uintptr_t)first % sample_size(image->format.type) == 0) {
        image->pixels = first;
        return true;
    }
    if (!(image->pixels = arena_pixels(arena, image_size(image), false)))
        return FAIL_MEMORY(err);
    array_gather(array, first, image->pixels, arena->budget);
    return true;
}

bool image_scatter(Arena *arena, Queue *queue, const uint8_t *pixels, ptxrun_image *to,
                   Error *err) {
    const ptxrun_array *array = &to->array;
    Reach reach = array_reach(array);
    uint8_t *copy;
    if (!array->on_gpu) {
        array_scatter(array, array->data, pixels, arena->budget);
        return true;
    }
    if (!to->is_packed) {
        if (!download_reach(arena, queue, to, &copy, err))
            return false;
        array_scatter(array, copy - reach.start, pixels, arena->budget);
        pixels = copy;
    }
    return gpu_upload(queue, image_address(to) + (uint64_t)reach.start, pixels, reach.size, err);
}
