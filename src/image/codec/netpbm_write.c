#include "image/codec/netpbm.h"

#include "image/codec/png_filter.h"

static unsigned maximum_of(const Image *image) {
    return image->format.type == SAMPLE_U8 ? UINT8_MAX : UINT16_MAX;
}

static bool put_samples(const Image *image, Text *file, Error *err) {
    size_t start = file->length;
    text_append(file, image->pixels, image_size(image));
    if (!arena_check(file->arena, err))
        return false;
    uint8_t *samples = (uint8_t *)file->data + start;
    if (image->format.type == SAMPLE_U16)
        png_swap_samples(samples, samples, image_size(image));
    return true;
}

bool pnm_encode(const Image *image, Encoding encoding, Text *file, Error *err) {
    (void)encoding;
    text_printf(file, "P%c\n%u %zu\n%u\n", format_has_colour(image->format) ? '6' : '5',
                image->extent.width, image_rows(image), maximum_of(image));
    return put_samples(image, file, err);
}

bool pbm_encode(const Image *image, Encoding encoding, Text *file, Error *err) {
    (void)encoding;
    size_t width = image->extent.width;
    text_printf(file, "P4\n%zu %zu\n", width, image_rows(image));
    unsigned bits = 0;
    for (size_t i = 0, count = image_size(image); i < count; i++) {
        if (image->pixels[i] % UINT8_MAX)
            return FAIL(err, STATUS_USAGE,
                        "a PBM holds only black and white, and the image has grey" REMEDY
                        "write .pgm");
        size_t x = i % width;
        bits = (x % 8 ? bits : 0) | (unsigned)!image->pixels[i] << (7 - x % 8);
        if (x % 8 == 7 || x + 1 == width)
            text_putc(file, (char)bits);
    }
    return arena_check(file->arena, err);
}

bool pam_encode(const Image *image, Encoding encoding, Text *file, Error *err) {
    (void)encoding;
    text_printf(file, "P7\nWIDTH %u\nHEIGHT %zu\nDEPTH %u\nMAXVAL %u\nTUPLTYPE %s%s\nENDHDR\n",
                image->extent.width, image_rows(image), image->format.channels, maximum_of(image),
                format_has_colour(image->format) ? "RGB" : "GRAYSCALE",
                format_has_alpha(image->format) ? "_ALPHA" : "");
    return put_samples(image, file, err);
}

bool pfm_encode(const Image *image, Encoding encoding, Text *file, Error *err) {
    (void)encoding;
    text_printf(file, "P%c\n%u %zu\n-1.0\n", format_has_colour(image->format) ? 'F' : 'f',
                image->extent.width, image_rows(image));
    for (size_t y = image_rows(image); y--;)
        text_append(file, image->pixels + y * image_row_size(image), image_row_size(image));
    return arena_check(file->arena, err);
}
