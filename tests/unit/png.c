// PNG coding, against libpng used directly.
#include "unit.h"

#include "../tools/picture.h"
#include "base/file.h"
#include "base/output.h"
#include "image/codec/image_file.h"
#include "image/codec/png_chunks.h"
#include "image/convert.h"

#include <unistd.h>
#include <zlib.h>

static const ImageSource source = {.name = "test", .pixel_limit = DEFAULT_PIXEL_LIMIT};

static Picture read_with_libpng(const Text *file) {
    char path[] = "/tmp/ptxrun-png-XXXXXX";
    close(mkstemp(path));
    assert_ok(output_write(&arena, path, text_bytes(file), &err));
    Picture picture = picture_read(path);
    unlink(path);
    return picture;
}

static void assert_same_samples(const Image *image, const Picture *picture, const char *name) {
    Image wide;
    assert_ok(image_convert(&arena, image, (Format){SAMPLE_U16, 4}, RANGE_UNIT, &wide, NULL, &err));
    require(wide.extent.width == picture->width && wide.extent.height == picture->height &&
                memcmp(wide.pixels, picture->samples, image_size(&wide)) == 0,
            "%s differs from what libpng reads", name);
}

TEST(pngsuite_decodes_and_encodes_as_libpng_has_it) {
    const char *data = environment_get("PTXRUN_TEST_DATA");
    Strings paths = folder_glob(&arena, data ? data : "../shared", "pngsuite/[!x]*.png");
    if (!paths.count)
        skip();
    VEC_EACH (path, &paths) {
        Image image;
        Text file = {.arena = &arena};
        assert_ok(image_read(&arena, *path, (ReadOptions){0}, NULL, &image, &err) &&
                  png_encode(&image, PNG_KEEP_ALL, PNG_DEFAULT_LEVEL, &file, &err));
        Picture before = picture_read(*path), after = read_with_libpng(&file);
        assert_same_samples(&image, &before, *path);
        assert_same_samples(&image, &after, *path);
        assert_int_equal(after.colour_type, before.colour_type);
        assert_int_equal(after.bit_depth, before.bit_depth);
        free(before.samples);
        free(after.samples);
    }
}

TEST(a_compact_type_gives_way_when_it_cannot_hold_the_pixels) {
    static const uint8_t palette[] = {1, 2, 3, 4, 5, 6}, key[] = {0, 9};
    const struct {
        PngOrigin origin;
        uint32_t channels;
        uint8_t pixel[3];
        int colour_type;
    } cases[] = {
        {{.colour = COLOUR_PALETTE, .bit_depth = 1, .palette = {palette, 6}},
         3,
         {4, 5, 6},
         PNG_COLOR_TYPE_PALETTE},
        {{.colour = COLOUR_PALETTE, .bit_depth = 1, .palette = {palette, 6}},
         3,
         {4, 5, 7},
         PNG_COLOR_TYPE_RGB},
        {{.colour = COLOUR_GREY, .bit_depth = 2}, 1, {86}, PNG_COLOR_TYPE_GRAY},
        {{.colour = COLOUR_GREY, .bit_depth = 8, .transparency = {key, 2}},
         2,
         {9, 0},
         PNG_COLOR_TYPE_GRAY},
        {{.colour = COLOUR_GREY, .bit_depth = 8, .transparency = {key, 2}},
         2,
         {9, 255},
         PNG_COLOR_TYPE_GA},
        {{.colour = COLOUR_GREY, .bit_depth = 8, .transparency = {key, 2}},
         2,
         {8, 0},
         PNG_COLOR_TYPE_GA},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Image image = {.extent = {1, 1, 1},
                       .format = {SAMPLE_U8, cases[i].channels},
                       .pixels = (uint8_t *)cases[i].pixel,
                       .origin = &cases[i].origin};
        Text file = {.arena = &arena};
        assert_ok(png_encode(&image, PNG_KEEP_ALL, PNG_DEFAULT_LEVEL, &file, &err));
        Picture picture = read_with_libpng(&file);
        assert_same_samples(&image, &picture, "the pixel");
        assert_int_equal(picture.colour_type, cases[i].colour_type);
        free(picture.samples);
    }
}

static Text random_png(Image *image) {
    uint64_t seed = 7;
    Text file = {.arena = &arena};
    assert_ok(image_create(&arena, (Extent){7, 5, 1}, FORMAT_RGBA8, image, &err));
    for (size_t i = 0; i < image_size(image); i++)
        image->pixels[i] = (uint8_t)random_next(&seed);
    assert_ok(png_encode(image, PNG_KEEP_ALL, PNG_DEFAULT_LEVEL, &file, &err));
    return file;
}

TEST(every_truncation_is_refused) {
    Image image;
    Text file = random_png(&image);
    for (size_t size = 1; size < file.length; size++)
        assert_fails(png_decode(&arena, (Bytes){(uint8_t *)file.data, size}, &source, &image, &err),
                     STATUS_USAGE, "cut short");
}

// The chunk's CRC is mended, so that only the compressed stream's own checks are left.
TEST(damaged_data_is_never_misread) {
    Image image, back;
    Text file = random_png(&image);
    PngLayout layout;
    size_t tried = 0, refused = 0;
    assert_ok(png_scan(&arena, text_bytes(&file), &source, &layout, &err));
    VEC_EACH (chunk, &layout.data) {
        uint8_t *bytes = (uint8_t *)chunk->data;
        for (size_t i = 0; i < 2 * chunk->size; i++) {
            bytes[i / 2] ^= 0x10;
            png_save_uint_32(bytes + chunk->size,
                             (png_uint_32)crc32_z(0, bytes - 4, chunk->size + 4));
            if (png_decode(&arena, text_bytes(&file), &source, &back, &err))
                assert_memory_equal(back.pixels, image.pixels, image_size(&image));
            // Every second round undoes the damage.
            assert_true(i % 2 == 0 || err.status == STATUS_OK);
            refused += err.status == STATUS_USAGE;
            tried += i % 2;
            error_clear(&err);
        }
    }
    assert_true(refused > tried - 4);
}

RUN_TESTS(CASE(pngsuite_decodes_and_encodes_as_libpng_has_it),
          CASE(a_compact_type_gives_way_when_it_cannot_hold_the_pixels),
          CASE(every_truncation_is_refused), CASE(damaged_data_is_never_misread))
