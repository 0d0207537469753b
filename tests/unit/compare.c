// Comparing 8-bit images, against the plainest loop that could do it.
#include "unit.h"

#include "base/checked.h"
#include "image/compare.h"

#include <math.h>
#include <stdlib.h>

static Comparison plainly(const Image *a, const Image *b, const CompareOptions *options) {
    Comparison c = {0};
    uint32_t channels = a->format.channels,
             counted = channels - (options->ignore_alpha && channels % 2 == 0);
    uint32_t left = UINT32_MAX, top = UINT32_MAX, right = 0, bottom = 0;
    for (uint32_t i = 0; i < extent_count(a->extent); i++) {
        int worst = 0;
        for (uint32_t k = 0; k < counted; k++) {
            int error = abs(a->pixels[i * channels + k] - b->pixels[i * channels + k]);
            worst = MAX(worst, error);
            c.rmse += error * error;
            c.channels[k].rmse += error * error;
            c.channels[k].max_error = MAX(c.channels[k].max_error, error);
            c.channels[k].different_pixels += error > options->tolerance;
        }
        if (worst > c.max_error)
            c.max_error = worst, c.worst_x = i % a->extent.width, c.worst_y = i / a->extent.width;
        if (worst <= options->tolerance)
            continue;
        uint32_t x = i % a->extent.width, y = i / a->extent.width;
        left = MIN(left, x), top = MIN(top, y), right = MAX(right, x + 1), bottom = y + 1;
        c.different_pixels++;
    }
    c.rmse = sqrt(c.rmse / (double)extent_count(a->extent) / counted);
    for (; c.channel_count < counted; c.channel_count++)
        c.channels[c.channel_count].rmse =
            sqrt(c.channels[c.channel_count].rmse / (double)extent_count(a->extent));
    c.bounds = c.different_pixels ? (Bounds){left, top, right - left, bottom - top} : c.bounds;
    return c;
}

TEST(the_quick_and_the_general_way_both_agree_with_it) {
    uint64_t seed = 4;
    for (uint32_t round = 0; round < 400; round++) {
        Image a, b, diff;
        Extent extent = {random_next(&seed) % 700 + 1, random_next(&seed) % 40 + 1, 1};
        Format format = {SAMPLE_U8, round % 4 + 1};
        assert_ok(image_create(&arena, extent, format, &a, &err) &&
                  image_create(&arena, extent, format, &b, &err));
        uint32_t rarity = 1U << random_next(&seed) % 14, reach = 2U << random_next(&seed) % 8;
        for (size_t i = 0; i < image_size(&a); i++) {
            a.pixels[i] = (uint8_t)random_next(&seed);
            b.pixels[i] = (uint8_t)(a.pixels[i] ^
                                    (random_next(&seed) % rarity ? 0 : random_next(&seed) % reach));
        }
        CompareOptions options = {.tolerance = random_next(&seed) % 4 * 1.5,
                                  .ignore_alpha = round / 4 % 2,
                                  .wants_channels = round / 16 % 2};
        Comparison got, expected = plainly(&a, &b, &options);
        assert_ok(
            image_compare(&arena, &a, &b, &options, &got, round / 8 % 2 ? &diff : NULL, &err));
        assert_int_equal(got.different_pixels, expected.different_pixels);
        assert_true(got.max_error == expected.max_error && fabs(got.rmse - expected.rmse) < 1e-9);
        assert_memory_equal(&got.bounds, &expected.bounds, sizeof got.bounds);
        assert_true(got.worst_x == expected.worst_x && got.worst_y == expected.worst_y);
        assert_int_equal(got.channel_count, options.wants_channels ? expected.channel_count : 0);
        for (size_t c = 0; c < got.channel_count; c++) {
            assert_int_equal(got.channels[c].different_pixels,
                             expected.channels[c].different_pixels);
            assert_true(got.channels[c].max_error == expected.channels[c].max_error &&
                        fabs(got.channels[c].rmse - expected.channels[c].rmse) < 1e-9);
        }
        arena_free(&arena);
    }
}

RUN_TESTS(CASE(the_quick_and_the_general_way_both_agree_with_it))
