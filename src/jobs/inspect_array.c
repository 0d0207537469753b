#include "jobs/commands.h"

#include "device/gpu/gpu.h"
#include "jobs/file_checks.h"
#include "jobs/image_output.h"
#include "jobs/startup.h"
#include "plan/expression.h"
#include "report/describe.h"

#include <math.h>

// The hue runs from red to violet through memory, and each tile darkens from its start to its end.
static bool draw_picture(Arena *arena, const Tiling *tiling, Image *picture, Error *err) {
    const uint32_t *places = (const uint32_t *)tiling->places.pixels;
    size_t count = extent_count(tiling->places.extent), per_tile = extent_count(tiling->tile);
    if (!image_create(arena, tiling->places.extent, (Format){SAMPLE_U8, 3}, picture, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        size_t within = places[i] % per_tile;
        double hue = 5.0 * (double)(places[i] - within) / (places[count - 1] + 1.0);
        double light = (within % tiling->tile.width ? 255 : 160) *
                       (1 - 0.6 * (double)within / (double)per_tile);
        for (size_t c = 0; c < 3; c++)
            picture->pixels[3 * i + c] =
                (uint8_t)(light * fmin(fmax(fabs(fmod(hue + 4.0 * (double)c, 6) - 3) - 1, 0), 1));
    }
    return true;
}

static bool keep_tiling(Job *job, const Tiling *tiling, Error *err) {
    VEC_EACH (result, &job->request.results) {
        Image image = tiling->places;
        Encoding encoding = job_encoding(job, result->path);
        if ((!encoding_keeps_numbers(&encoding, image.format.type) &&
             !draw_picture(&job->arena, tiling, &image, err)) ||
            !job_stage_image(job, result->path, &image, PNG_KEEP_COLOUR_SPACE, err))
            return false;
    }
    if (!job_write_streams(job, err))
        return false;
    describe_shape(job->result, tiling->places.extent, tiling->places.format);
    record_count(job->result, "bytes", tiling->bytes);
    record_count(job->result, "tile_width", tiling->tile.width);
    record_count(job->result, "tile_height", tiling->tile.height);
    record_bool(job->result, "tiles_in_rows", tiling->in_rows);
    record_image(record_aside(job->result), "places", &tiling->places);
    return true;
}

bool job_inspect_array(Job *job, const char *size, Error *err) {
    const Budget *budget = job->arena.budget;
    uint32_t sides[3];
    size_t given;
    if (!files_check(job, &(Strings){0}, true, err))
        return false;
    if (!expression_triple(budget, size, NULL, DIVIDE_DOWN, sides, &given, &(Error){0}) ||
        given != 2)
        return FAIL(err, STATUS_USAGE,
                    SETTING("array") " '%s' is not a width and a height" REMEDY
                                     "write it as in " SETTING_TO("array", "256x256"),
                    size);
    Extent extent = {sides[0], sides[1], 1};
    Tiling tiling = {0};
    Device *device = NULL;
    Queue *queue = NULL;
    bool ok = extent_check_limit(extent, limit_get(budget, LIMIT_PIXELS), err) &&
              startup_gpu(job, SETTING("array") " measures a real card", &device, err) &&
              startup_queue(job, device, &queue, err) &&
              gpu_measure_tiling(&job->arena, queue, extent, &tiling, err) &&
              keep_tiling(job, &tiling, err);
    queue_close(&queue);
    device_close(&device);
    return ok;
}
