#include "image/codec/file_formats.h"

#include "image/codec/jpeg.h"
#include "image/codec/netpbm.h"
#include "image/codec/npy.h"
#include "image/codec/png_chunks.h"
#include "image/codec/raw.h"
#include "image/codec/tiff.h"

#include <strings.h>

static bool png_encode_as(const Image *image, Encoding encoding, Text *file, Error *err) {
    return png_encode(image, encoding.keep, encoding.level, file, err);
}

static uint32_t without_alpha(Format own) {
    return format_has_colour(own) ? 3 : 1;
}

static Format fit_jpeg(Format own, const Encoding *encoding) {
    (void)encoding;
    return (Format){SAMPLE_U8, without_alpha(own)};
}

static Format fit_ppm(Format own, const Encoding *encoding) {
    (void)encoding;
    return (Format){own.type, 3};
}

static Format fit_pgm(Format own, const Encoding *encoding) {
    (void)encoding;
    return (Format){own.type, 1};
}

static Format fit_pbm(Format own, const Encoding *encoding) {
    (void)own, (void)encoding;
    return (Format){SAMPLE_U8, 1};
}

static Format fit_pnm(Format own, const Encoding *encoding) {
    (void)encoding;
    return (Format){own.type, without_alpha(own)};
}

static Format fit_pfm(Format own, const Encoding *encoding) {
    (void)encoding;
    return (Format){SAMPLE_F32, without_alpha(own)};
}

#define NETPBM \
    .many = MANY_IN_TURN, .recognise = netpbm_is, .measure = netpbm_measure, \
    .find_end = netpbm_find_end, .decode = netpbm_decode

const FileFormat file_formats[] = {
    [FILE_PNG] = {.name = "PNG",
                  .endings = {".png", ".apng"},
                  .many = MANY_AS_FRAMES,
                  .has_orientation = true,
                  .is_unmistakable = true,
                  .recognise = png_is,
                  .measure = png_measure,
                  .find_end = png_find_end,
                  .decode = png_decode,
                  .encode = png_encode_as},
    [FILE_NPY] = {.name = "NPY",
                  .endings = {".npy"},
                  .holds = HOLDS_NUMBERS,
                  .many = MANY_AS_SLICES,
                  .is_unmistakable = true,
                  .recognise = npy_is,
                  .measure = npy_measure,
                  .find_end = npy_find_end,
                  .decode = npy_decode,
                  .encode = npy_encode},
    [FILE_JPEG] = {.name = "JPEG",
                   .endings = {".jpg", ".jpeg"},
                   .is_lossy = true,
                   .has_orientation = true,
                   .recognise = jpeg_is,
                   .measure = jpeg_measure,
                   .find_end = jpeg_find_end,
                   .decode = jpeg_decode,
                   .fit = fit_jpeg,
                   .encode = jpeg_encode},
    [FILE_TIFF] = {.name = "TIFF",
                   .endings = {".tif", ".tiff"},
                   .holds = HOLDS_BOTH,
                   .many = MANY_AS_SLICES,
                   .has_orientation = true,
                   .recognise = tiff_is,
                   .measure = tiff_measure,
                   .decode = tiff_decode,
                   .encode = tiff_encode},
    [FILE_PPM] = {.name = "PPM", .endings = {".ppm"}, NETPBM, .fit = fit_ppm, .encode = pnm_encode},
    [FILE_PGM] = {.name = "PGM", .endings = {".pgm"}, NETPBM, .fit = fit_pgm, .encode = pnm_encode},
    [FILE_PBM] = {.name = "PBM", .endings = {".pbm"}, NETPBM, .fit = fit_pbm, .encode = pbm_encode},
    [FILE_PAM] = {.name = "PAM", .endings = {".pam"}, NETPBM, .encode = pam_encode},
    [FILE_PFM] = {.name = "PFM",
                  .endings = {".pfm"},
                  .holds = HOLDS_BOTH,
                  NETPBM,
                  .fit = fit_pfm,
                  .encode = pfm_encode},
    [FILE_PNM] = {.name = "PNM", .endings = {".pnm"}, NETPBM, .fit = fit_pnm, .encode = pnm_encode},
    [FILE_RAW] = {.name = "raw",
                  .endings = {".raw", ".yuv"},
                  .holds = HOLDS_BOTH,
                  .many = MANY_IN_TURN,
                  .measure = raw_measure,
                  .find_end = raw_find_end,
                  .decode = raw_decode,
                  .fit = raw_fit,
                  .encode = raw_encode},
};

#define EACH_FORMAT(format) \
    for (const FileFormat *format = file_formats; format < file_formats + FILE_FORMAT_COUNT; \
         format++)

const FileFormat *file_format_of_contents(Bytes start) {
    EACH_FORMAT (format)
        if (format->recognise && format->recognise(start))
            return format;
    return NULL;
}

const FileFormat *file_format_of_path(const char *path) {
    EACH_FORMAT (format)
        for (size_t i = 0; i < COUNT_OF(format->endings) && format->endings[i]; i++)
            if (string_ends(path, format->endings[i]))
                return format;
    return NULL;
}

const FileFormat *file_format_of_word(const char *word) {
    EACH_FORMAT (format)
        for (size_t i = 0; i < COUNT_OF(format->endings) && format->endings[i]; i++)
            if (strcasecmp(word, format->endings[i] + 1) == 0)
                return format;
    return NULL;
}

const FileFormat *file_format_to_read(Bytes start, const ImageSource *source) {
    const FileFormat *format =
        raw_is_given(&source->raw) ? &file_formats[FILE_RAW] : file_format_of_contents(start);
    return format ? format : &file_formats[FILE_PNG];
}

const char *file_format_words(Arena *arena) {
    Text words = {.arena = arena};
    EACH_FORMAT (format)
        text_join(&words, ", ", format->endings[0] + 1);
    return text_string(&words);
}
