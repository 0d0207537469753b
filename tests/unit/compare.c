// Comparing images, against the plainest loop that could do it.
#include "unit.h"

#include "base/checked.h"
#include "image/codec/png.h"
#include "image/compare/compare.h"

#include <float.h>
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

// Each type's ends, and the values that a careless comparison would take for others.
static const long double notable[] = {0,
                                      1,
                                      2,
                                      -1,
                                      0.5,
                                      0.2,
                                      51,
                                      127,
                                      -128,
                                      128,
                                      255,
                                      257,
                                      13107,
                                      32767,
                                      -32768,
                                      32768,
                                      65504,
                                      65535,
                                      INT32_MAX,
                                      INT32_MIN,
                                      UINT32_MAX,
                                      0x1p53L,
                                      0x1p53L + 1,
                                      INT64_MAX,
                                      INT64_MAX - 1,
                                      INT64_MIN,
                                      0x1p63L,
                                      UINT64_MAX,
                                      UINT64_MAX - 1,
                                      1 + DBL_EPSILON,
                                      1 + 2 * DBL_EPSILON,
                                      FLT_MAX,
                                      1e305,
                                      1e306,
                                      DBL_MAX,
                                      -DBL_MAX,
                                      1e-200,
                                      DBL_TRUE_MIN,
                                      INFINITY,
                                      -INFINITY,
                                      NAN};

static Image one_sample(SampleType type, long double value) {
    Image image;
    assert_ok(image_create(&arena, (Extent){1, 1, 1}, (Format){type, 1}, &image, &err));
    sample_store(type, image.pixels, value);
    return image;
}

static bool type_holds(SampleType type, long double value) {
    if (!isfinite(value))
        return sample_is_float(type);
    return value >= sample_lowest(type) && value <= sample_highest(type) &&
           sample_load(type, one_sample(type, value).pixels) == value;
}

// The first table in docs/comparing.md.
static long double plain_error(SampleType s, long double u, SampleType t, long double v) {
    static const struct {
        long double white;
        bool is_picture;
    } types[] = {
        [SAMPLE_U8] = {255, true},     [SAMPLE_U16] = {65535, true}, [SAMPLE_I8] = {255, false},
        [SAMPLE_I16] = {65535, false}, [SAMPLE_U32] = {255, false},  [SAMPLE_I32] = {255, false},
        [SAMPLE_U64] = {255, false},   [SAMPLE_I64] = {255, false},  [SAMPLE_F16] = {1, true},
        [SAMPLE_F32] = {1, true},      [SAMPLE_F64] = {1, true},     [SAMPLE_BOOL] = {1, false}};
    long double p = types[s].white, q = types[t].white;
    if (!isfinite(u) || !isfinite(v))
        return u == v || (isnan(u) && isnan(v)) ? 0 : INFINITY;
    if (!types[s].is_picture || !types[t].is_picture || p == q)
        return fabsl(u - v) * 255 / fminl(p, q);
    return (double)u / (double)p == (double)v / (double)q ? 0
                                                          : fabsl(u * q - v * p) * 255 / (p * q);
}

static Comparison compared(const Image *a, const Image *b, CompareOptions options) {
    Comparison got;
    assert_ok(image_compare(&arena, a, b, &options, &got, NULL, &err));
    return got;
}

static void check_pair(SampleType s, long double u, SampleType t, long double v) {
    Image a = one_sample(s, u), b = one_sample(t, v);
    long double error = plain_error(s, u, t, v), capped = fminl(error, 1e308);
    Comparison got = compared(&a, &b, (CompareOptions){0});
    bool finite = isfinite(error);
    bool agrees =
        got.match == (error == 0) && got.non_finite_pixels == !finite &&
        got.rmse == got.max_error &&
        (finite ? fabsl(got.max_error - capped) <= 1e-12L * capped + (s != t) * 1e-16L
                : isinf(got.max_error)) &&
        compared(&a, &b, (CompareOptions){.tolerance = 1}).match == ((double)error <= 1) &&
        compared(&a, &b, (CompareOptions){.tolerance = INFINITY}).match == finite &&
        compared(&a, &b, (CompareOptions){.has_allow = true, .allow = 1}).match &&
        compared(&a, &b, (CompareOptions){.has_min_psnr = true, .min_psnr = 20}).match ==
            (error <= 25.5) &&
        compared(&a, &b, (CompareOptions){.has_min_psnr = true, .min_psnr = INFINITY}).match ==
            (error == 0) &&
        compared(&a, &b, (CompareOptions){.has_min_ssim = true, .min_ssim = -1}).match == finite;
    require(agrees, "%s %Lg and %s %Lg: the error is %Lg, and is told as %g", sample_name(s), u,
            sample_name(t), v, error, got.max_error);
}

TEST(notable_values_compare_exactly_in_every_pair_of_types) {
    for (SampleType s = SAMPLE_U8; s <= SAMPLE_BOOL; s++) {
        for (SampleType t = SAMPLE_U8; t <= SAMPLE_BOOL; t++) {
            for (size_t i = 0; i < COUNT_OF(notable); i++)
                for (size_t k = 0; k < COUNT_OF(notable) && type_holds(s, notable[i]); k++)
                    if (type_holds(t, notable[k]))
                        check_pair(s, notable[i], t, notable[k]);
            arena_free(&arena);
        }
    }
}

static long double random_sample(SampleType type, uint64_t *seed) {
    uint32_t bits[] = {random_next(seed), random_next(seed)};
    return type == SAMPLE_BOOL ? bits[0] % 2 : sample_load(type, bits);
}

TEST(random_bits_compare_exactly_in_every_pair_of_types) {
    uint64_t seed = 11;
    for (int round = 0; round < 20000; round++) {
        SampleType s = SAMPLE_U8 + random_next(&seed) % SAMPLE_BOOL,
                   t = SAMPLE_U8 + random_next(&seed) % SAMPLE_BOOL;
        long double u = random_sample(s, &seed), near = u + random_next(&seed) % 2;
        check_pair(s, u, t, round % 2 && type_holds(t, near) ? near : random_sample(t, &seed));
        arena_free(&arena);
    }
}

TEST(against_a_png_true_is_white_and_signed_samples_are_bits) {
    Image white = one_sample(SAMPLE_U8, 255), one = one_sample(SAMPLE_U8, 1);
    white.origin = one.origin = &(PngOrigin){0};
    const Image arrays[] = {one_sample(SAMPLE_BOOL, 1), one_sample(SAMPLE_I8, -1),
                            one_sample(SAMPLE_I16, -1)};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        assert_true(compared(&arrays[i], &white, (CompareOptions){0}).match);
        assert_true(compared(&one, &arrays[i], (CompareOptions){0}).max_error == 254);
    }
}

// One window, with 24 samples of +step, 24 of -step and one of 0 about a base that dwarfs them.
// Against its negative, the variances are step^2 and the covariance is -step^2.
TEST(ssim_sees_detail_on_any_base) {
    static const struct {
        SampleType type;
        long double base, step, c2;
    } cases[] = {{SAMPLE_I64, 0x1p62L, 10, 7.65 * 7.65},
                 {SAMPLE_I32, -2e9, 3, 7.65 * 7.65},
                 {SAMPLE_F64, 0x1p1010L, 0x1p970L, 0.0009},
                 {SAMPLE_F32, 0x1p20, 0.125, 0.0009}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Image a, b;
        Format format = {cases[i].type, 1};
        assert_ok(image_create(&arena, (Extent){7, 7, 1}, format, &a, &err) &&
                  image_create(&arena, a.extent, format, &b, &err));
        for (size_t k = 0; k < 49; k++) {
            long double detail = !k ? 0 : k % 2 ? cases[i].step : -cases[i].step;
            sample_store(format.type, a.pixels + k * format_size(format), cases[i].base + detail);
            sample_store(format.type, b.pixels + k * format_size(format), cases[i].base - detail);
        }
        long double twice = 2 * cases[i].step * cases[i].step;
        double ssim = compared(&a, &b, (CompareOptions){.wants_ssim = true}).ssim;
        require(fabsl(ssim - (cases[i].c2 - twice) / (cases[i].c2 + twice)) < 1e-9,
                "case %zu gives %g", i, ssim);
    }
}

RUN_TESTS(CASE(the_quick_and_the_general_way_both_agree_with_it),
          CASE(notable_values_compare_exactly_in_every_pair_of_types),
          CASE(random_bits_compare_exactly_in_every_pair_of_types),
          CASE(against_a_png_true_is_white_and_signed_samples_are_bits),
          CASE(ssim_sees_detail_on_any_base))
