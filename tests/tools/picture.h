// A PNG as libpng alone reads and writes it, always held as 16-bit RGBA. For the tests' oracles.
#pragma once

#include <png.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    uint32_t width, height;
    int colour_type, bit_depth;
    uint16_t *samples;
} Picture;

_Noreturn static inline void die(const char *what, const char *subject) {
    fprintf(stderr, "%s: %s\n", what, subject);
    exit(2);
}

static inline void *checked(void *pointer, const char *subject) {
    if (!pointer)
        die("cannot open or allocate", subject);
    return pointer;
}

static inline uint16_t *picture_at(const Picture *picture, size_t x, size_t y) {
    return picture->samples + 4 * (y * picture->width + x);
}

static inline Picture picture_new(uint32_t width, uint32_t height, int colour_type, int bit_depth) {
    return (Picture){width, height, colour_type, bit_depth,
                     checked(calloc((size_t)width * height + 1, 8), "pixels")};
}

static inline void on_png_error(png_structp png, const char *message) {
    die(message, png_get_error_ptr(png));
}

static inline void on_png_warning(png_structp png, const char *message) {
    (void)png, (void)message;
}

static inline Picture picture_read(const char *path) {
    FILE *file = checked(fopen(path, "rb"), path);
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, (void *)path, on_png_error, on_png_warning);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_read_info(png, info);
    Picture picture = picture_new(png_get_image_width(png, info), png_get_image_height(png, info),
                                  png_get_color_type(png, info), png_get_bit_depth(png, info));
    png_set_expand_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
    png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    while (passes--)
        for (size_t y = 0; y < picture.height; y++)
            png_read_row(png, (png_bytep)picture_at(&picture, 0, y), NULL);
    png_read_end(png, NULL);
    png_destroy_read_struct(&png, &info, NULL);
    fclose(file);
    return picture;
}

// Whether the file has RGBA channel `c`; grey counts as red.
static inline bool picture_stores(const Picture *picture, size_t c) {
    return c == 0 || picture->colour_type & (c == 3 ? PNG_COLOR_MASK_ALPHA : PNG_COLOR_MASK_COLOR);
}

static inline void picture_write(const Picture *picture, const char *path) {
    FILE *file = checked(fopen(path, "wb"), path);
    png_structp png =
        png_create_write_struct(PNG_LIBPNG_VER_STRING, (void *)path, on_png_error, on_png_warning);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_compression_level(png, 1);
    png_set_filter(png, 0, PNG_FILTER_SUB);
    png_set_IHDR(png, info, picture->width, picture->height, picture->bit_depth,
                 picture->colour_type, 0, 0, 0);
    png_write_info(png, info);
    uint8_t *row = checked(calloc((size_t)picture->width + 1, 8), "a row");
    for (size_t y = 0; y < picture->height; y++) {
        uint8_t *at = row;
        for (size_t i = 0; i < 4 * (size_t)picture->width; i++) {
            uint16_t sample = picture_at(picture, 0, y)[i];
            if (picture_stores(picture, i % 4))
                *at++ = (uint8_t)(sample >> 8);
            if (picture_stores(picture, i % 4) && picture->bit_depth == 16)
                *at++ = (uint8_t)sample;
        }
        png_write_row(png, row);
    }
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    free(row);
    if (fclose(file) != 0)
        die("cannot write", path);
}
