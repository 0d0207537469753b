// Times bench/blur5.cu in the CPU device's interpreter beside the same loop in plain C, in turns
// within one run, on a 4K image and the same number of threads. Run it from the repository's root.
#include "bench.h"
#include "launched.h"

#include "base/checked.h"
#include "base/clock.h"
#include "base/threads.h"

#include <stdio.h>
#include <string.h>

enum { WIDTH = 3840, HEIGHT = 2160, ROUNDS = 7 };

typedef struct {
    uint8_t x, y, z, w;
} Pixel;

typedef struct {
    const Pixel *in;
    Pixel *out;
} Blur;

static void blur_row(void *context, size_t row) {
    static const float weights[5] = {1 / 16.0F, 4 / 16.0F, 6 / 16.0F, 4 / 16.0F, 1 / 16.0F};
    const Pixel *in = ((Blur *)context)->in;
    Pixel *out = ((Blur *)context)->out;
    for (int x = 0, y = (int)row; x < WIDTH; x++) {
        float r = 0, g = 0, b = 0, a = 0;
        for (int j = -2; j <= 2; j++) {
            for (int i = -2; i <= 2; i++) {
                Pixel p =
                    in[MIN(MAX(y + j, 0), HEIGHT - 1) * WIDTH + MIN(MAX(x + i, 0), WIDTH - 1)];
                float w = weights[j + 2] * weights[i + 2];
                r += w * (float)p.x, g += w * (float)p.y, b += w * (float)p.z, a += w * (float)p.w;
            }
        }
        out[y * WIDTH + x] = (Pixel){(uint8_t)(r + 0.5F), (uint8_t)(g + 0.5F), (uint8_t)(b + 0.5F),
                                     (uint8_t)(a + 0.5F)};
    }
}

static bool race(Execution *e, const Image *image, Error *err) {
    Image expected, result = {0};
    if (!image_create(e->arena, image->extent, image->format, &expected, err))
        return false;
    Blur blur = {(const Pixel *)image->pixels, (Pixel *)expected.pixels};
    double plain[ROUNDS], executor[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        double start = clock_seconds();
        threads_for(HEIGHT, budget_threads(NULL), blur_row, &blur);
        plain[i] = clock_seconds() - start;
        if (!queue_launch(e->pool->queue, e->module, &e->launch, &executor[i], err))
            return false;
    }
    if (!execution_fetch(e, plan_find_resource(e->plan, "out"), &result, err))
        return false;
    // The weights are powers of two apart from a 6, so every sum is exact.
    if (memcmp(result.pixels, expected.pixels, image_size(image)) != 0)
        return FAIL(err, STATUS_DIFFERENT, "the two blurs differ");
    printf("5x5 blur of %dx%d RGBA; median of %d rounds\n%s %6.0f ms   plain C %6.0f ms   ratio "
           "%.2f\n",
           WIDTH, HEIGHT, ROUNDS, e->pool->queue->device->name, median(executor, ROUNDS) * 1e3,
           median(plain, ROUNDS) * 1e3, median(executor, ROUNDS) / median(plain, ROUNDS));
    return true;
}

int main(void) {
    setenv("PTXRUN_CPU", "interpret", 1);
    Arena arena = {0};
    Error err = {0};
    Device *device = NULL;
    Image image;
    bool ok = image_create(&arena, (Extent){WIDTH, HEIGHT, 1}, FORMAT_RGBA8, &image, &err);
    if (ok)
        fill_random(&image);
    ok = ok && device_open((DeviceChoice){DEVICE_CPU, 0}, NULL, NULL, &device, &err) &&
         with_launched(device, "bench/blur5.cu", &image, race, &err);
    if (!ok)
        fprintf(stderr, "%s\ncpu_blur: %s\n", err.detail, err.message);
    device_close(&device);
    arena_free(&arena);
    return (int)err.status;
}
