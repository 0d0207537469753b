// Makes the benchmarks' RGBA images, written by libpng with its defaults.
// Usage: make_image photo|screenshot|noise WIDTH HEIGHT SEED FILE
#include <math.h>
#include <png.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

static uint32_t seed;

static uint32_t hash(uint32_t a, uint32_t b, uint32_t c) {
    uint64_t x = ((uint64_t)a << 32 | b) + (c + ((uint64_t)seed << 16) + 1) * 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 31) * 0xd6e8feb86659fd93U;
    x = (x ^ x >> 29) * 0xca5a826395121157U;
    return (uint32_t)(x >> 32);
}

// Between -1 and 1, changing over about `cell` pixels.
static float smooth(uint32_t x, uint32_t y, uint32_t cell, uint32_t layer) {
    float u = (float)(x % cell) / (float)cell, v = (float)(y % cell) / (float)cell, sum = 0;
    u *= u * (3 - 2 * u), v *= v * (3 - 2 * v);
    for (uint32_t i = 0; i < 4; i++)
        sum += (i & 1 ? u : 1 - u) * (i & 2 ? v : 1 - v) *
               (float)(hash(x / cell + (i & 1), y / cell + i / 2, layer) >> 8);
    return sum * 0x1p-23F - 1;
}

// Broad colours, edges, patches of fine detail, and a sensor's grain.
static void photo(uint32_t x, uint32_t y, uint8_t *pixel) {
    float detail =
        (0.6F + 0.5F * smooth(x, y, 500, 0)) * (18 * smooth(x, y, 23, 1) + 10 * smooth(x, y, 4, 2));
    float edge = smooth(x, y, 170, 3) > 0.2F ? 25 : 0;
    for (uint32_t c = 0; c < 3; c++) {
        uint32_t grain = hash(x, y, 10 + c);
        float noise = (float)((grain & 255) + (grain >> 8 & 255) + (grain >> 16 & 255)) / 64 - 6;
        pixel[c] = (uint8_t)fminf(
            fmaxf(115 + 70 * smooth(x, y, 900, 4 + c) + edge + detail + noise, 0), 255);
    }
}

// How much of a pixel a made-up letter covers, from 0 to 4.
static uint32_t ink(uint32_t letter, uint32_t x, uint32_t y) {
    uint32_t strokes = hash(letter, 0, 20), covered = 0;
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t u = (2 * x + (i & 1)) / 5, v = (2 * y + i / 2) / 5;
        covered += u < 3 && v >= 1 && v < 7 && strokes >> (v * 3 + u) & 1;
    }
    return covered;
}

// Windows with title bars and lines of smoothed text, on a gradient.
static void screenshot(uint32_t x, uint32_t y, uint8_t *pixel) {
    uint32_t window = hash(x / 1280, y / 720, 21), u = x % 1280, v = y % 720,
             line = hash(window, v / 22, 22);
    bool is_desk = u < 40 || v < 30, is_title = v < 66, is_dark = window & 1;
    uint32_t column = (u - 60) / 10, word = hash(line, column / 7, 23) % 300;
    bool has_letter =
        u >= 60 && column >= line % 5 * 4 && column < line / 8 % 110 && column % 7 < 3 + word % 4;
    uint32_t covered =
        has_letter && !is_title ? ink(hash(word, column % 7, 24) % 40, u % 10, v % 22) : 0;
    for (uint32_t c = 0; c < 3; c++) {
        uint32_t paper = is_title  ? 90 + 40 * c
                         : is_dark ? 30 + 3 * c
                                   : 250,
                 pen = hash(word % 4, c, 25) % 120 + (is_dark ? 130 : 0);
        pixel[c] = (uint8_t)(is_desk ? 40 + 30 * c + (x + y) / 64 % 128
                                     : (paper * (4 - covered) + pen * covered) / 4);
    }
}

static void noise(uint32_t x, uint32_t y, uint8_t *pixel) {
    memcpy(pixel, &(uint32_t){hash(x, y, 30)}, 4);
}

int main(int argc, char **argv) {
    if (argc != 6)
        return 2;
    void (*paint)(uint32_t, uint32_t, uint8_t *) = *argv[1] == 'p'   ? photo
                                                   : *argv[1] == 's' ? screenshot
                                                                     : noise;
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (uint32_t)strtoul(argv[2], NULL, 10),
                       .height = (uint32_t)strtoul(argv[3], NULL, 10),
                       .format = PNG_FORMAT_RGBA};
    seed = (uint32_t)strtoul(argv[4], NULL, 10);
    uint8_t *pixels = calloc((size_t)image.width * image.height, 4), *at = pixels;
    for (uint32_t y = 0; pixels && y < image.height; y++) {
        for (uint32_t x = 0; x < image.width; x++, at += 4) {
            at[3] = 255;
            paint(x, y, at);
        }
    }
    bool ok = pixels && png_image_write_to_file(&image, argv[5], 0, pixels, 0, NULL);
    free(pixels);
    return !ok;
}
