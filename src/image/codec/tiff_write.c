#include "image/codec/tiff_file.h"

#ifdef HAVE_TIFF

#include "base/checked.h"
#include "image/codec/profile.h"

#include <string.h>

enum { STRIP_SIZE = 256 << 10 };

static bool set(const TiffFile *f, uint32_t tag, uint32_t value) {
    return f->lib.TIFFSetField(f->tiff, tag, value);
}

static bool describe_samples(const TiffFile *f, Format format) {
    SampleType type = format.type;
    return set(f, TIFFTAG_SAMPLESPERPIXEL, format.channels) &&
           set(f, TIFFTAG_BITSPERSAMPLE, 8 * (uint32_t)sample_size(type)) &&
           set(f, TIFFTAG_SAMPLEFORMAT,
               sample_is_float(type)    ? SAMPLEFORMAT_IEEEFP
               : sample_is_signed(type) ? SAMPLEFORMAT_INT
                                        : SAMPLEFORMAT_UINT) &&
           set(f, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) &&
           set(f, TIFFTAG_PHOTOMETRIC,
               format_has_colour(format) ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK) &&
           (!format_has_alpha(format) || f->lib.TIFFSetField(f->tiff, TIFFTAG_EXTRASAMPLES, 1,
                                                             &(uint16_t){EXTRASAMPLE_UNASSALPHA}));
}

// Not every reader knows the predictors for floats and wide integers.
static bool choose_compression(const TiffFile *f, SampleType type, unsigned level) {
    return !level || (set(f, TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE) &&
                      set(f, TIFFTAG_ZIPQUALITY, level) &&
                      (sample_is_float(type) || sample_size(type) > 2 ||
                       set(f, TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL)));
}

static bool write_pages(Arena *scratch, const TiffFile *f, const Image *image, unsigned level) {
    size_t row = image_row_size(image), height = image->extent.height,
           rows = MIN(MAX(STRIP_SIZE / row, 1), height);
    Bytes profile = profile_of(scratch, image);
    // libtiff may change what it is given.
    uint8_t *strip = arena_array(scratch, rows, row);
    bool ok = strip;
    for (size_t z = 0; ok && z < image->extent.depth; z++) {
        ok = set(f, TIFFTAG_IMAGEWIDTH, image->extent.width) &&
             set(f, TIFFTAG_IMAGELENGTH, image->extent.height) &&
             describe_samples(f, image->format) && set(f, TIFFTAG_ROWSPERSTRIP, (uint32_t)rows) &&
             choose_compression(f, image->format.type, level) &&
             (!image_orientation(image) || set(f, TIFFTAG_ORIENTATION, image_orientation(image))) &&
             (!profile.size || f->lib.TIFFSetField(f->tiff, TIFFTAG_ICCPROFILE,
                                                   (uint32_t)profile.size, profile.data));
        for (size_t y = 0; ok && y < height; y += rows) {
            size_t size = MIN(rows, height - y) * row;
            memcpy(strip, image->pixels + (z * height + y) * row, size);
            ok = f->lib.TIFFWriteEncodedStrip(f->tiff, (uint32_t)(y / rows), strip,
                                              (tmsize_t)size) >= 0;
        }
        ok = ok && f->lib.TIFFWriteDirectory(f->tiff);
    }
    return ok;
}

bool tiff_encode(const Image *image, Encoding encoding, Text *file, Error *err) {
    TiffFile f = {.output = file};
    Arena scratch = arena_beside(file->arena);
    // Beyond 4 GiB it takes BigTIFF, and compression may add a little.
    bool ok = tiff_open(&f, image_size(image) > (size_t)3 << 30 ? "w8" : "w", err) &&
              (write_pages(&scratch, &f, image, encoding.level) ||
               (arena_check(&scratch, err) && tiff_fail(&f, err)));
    tiff_close(&f);
    arena_free(&scratch);
    return ok && arena_check(file->arena, err);
}

#endif
