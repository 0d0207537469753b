#include "image/codec/jpeg.h"

#include "image/codec/libraries.h"

#ifdef HAVE_JPEG

#include "image/codec/metadata.h"
#include "image/codec/profile.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>
// This needs the header above.
#include <jerror.h>

// clang-format off
#define FUNCTIONS(X) \
    X(jpeg_std_error) X(jpeg_destroy) X(jpeg_CreateDecompress) X(jpeg_mem_src) \
    X(jpeg_save_markers) X(jpeg_read_header) X(jpeg_read_icc_profile) X(jpeg_start_decompress) \
    X(jpeg_read_scanlines) X(jpeg_finish_decompress) X(jpeg_CreateCompress) X(jpeg_set_defaults) \
    X(jpeg_set_quality) X(jpeg_start_compress) X(jpeg_write_marker) X(jpeg_write_icc_profile) \
    X(jpeg_write_scanlines) X(jpeg_finish_compress)
// clang-format on

typedef struct {
    FUNCTIONS(LIBRARY_POINTER)
} Library;

// Each scan is a pass over the picture, so thousands of empty ones would take hours.
enum { MOST_SCANS = 500, PIECE = 64 << 10, FULL_COLOUR_QUALITY = 90 };

typedef struct {
    Library lib;
    struct jpeg_error_mgr errors;
    jmp_buf escape;
    Error *err;
    Bytes input;
    Text *output;
} Session;

static void on_error(j_common_ptr jpeg) {
    Session *s = jpeg->client_data;
    char words[JMSG_LENGTH_MAX];
    int code = jpeg->err->msg_code;
    jpeg->err->format_message(jpeg, words);
    if (code == JERR_OUT_OF_MEMORY)
        (void)FAIL_MEMORY(s->err);
    else if (!jpeg->is_decompressor)
        error_set(s->err, STATUS_SYSTEM, "cannot encode the JPEG: %s", words);
    else if (code == JERR_BAD_PRECISION || code == JERR_SOF_UNSUPPORTED)
        error_set(s->err, STATUS_USAGE,
                  "only 8-bit lossy JPEG is read: %s" REMEDY "convert it to PNG or TIFF first",
                  words);
    else
        error_set(s->err, STATUS_USAGE, "libjpeg cannot decode it: %s" REMEDY_DAMAGED, words);
    longjmp(s->escape, 1);
}

// Cameras leave zeroes before a marker. Any other bytes after a scan mean that it was misread.
static bool is_padding(const Session *s, j_decompress_ptr jpeg) {
    if (!jpeg->input_scan_number)
        return true;
    size_t count = (size_t)jpeg->err->msg_parm.i[0];
    const uint8_t *at = jpeg->src->next_input_byte;
    if (at < s->input.data || at > s->input.data + s->input.size)
        return false;
    // The marker itself may be behind it, and the decoder may have counted a word that it held.
    size_t zeroes = 0;
    for (int back = 0; back < 2 && at > s->input.data && at[-1]; back++)
        at--;
    while (at > s->input.data && !*--at)
        zeroes++;
    return zeroes >= count;
}

// After any other warning, libjpeg goes on with pixels that it makes up.
static void on_message(j_common_ptr jpeg, int level) {
    int code = jpeg->err->msg_code;
    if (level < 0 && code != JWRN_JFIF_MAJOR && code != JWRN_BOGUS_ICC &&
        code != JWRN_NOT_SEQUENTIAL && code != JWRN_ADOBE_XFORM &&
        !(code == JWRN_EXTRANEOUS_DATA && is_padding(jpeg->client_data, (j_decompress_ptr)jpeg)))
        on_error(jpeg);
}

static bool session_open(Session *s, Error *err) {
    static const LibraryFunction functions[] = {FUNCTIONS(LIBRARY_FUNCTION)};
    s->err = err;
    if (!codec_library_open(LIBRARY_JPEG, functions, COUNT_OF(functions), &s->lib, err))
        return false;
    s->lib.jpeg_std_error(&s->errors);
    s->errors.error_exit = on_error;
    s->errors.emit_message = on_message;
    return true;
}

static bool check_outline(Bytes file, const ImageSource *source, Error *err) {
    // A block of 8 by 8 takes a bit at least.
    enum { MOST_PIXELS_PER_BYTE = 8 * 64 };
    JpegOutline outline;
    bool is_whole = jpeg_outline(file, &outline);
    if (!extent_check_limit(outline.extent, source->pixel_limit, err))
        return false;
    if (!is_whole)
        return FAIL(err, STATUS_USAGE, "the JPEG file is cut short, after %zu bytes" REMEDY_DAMAGED,
                    file.size);
    if (outline.scans > MOST_SCANS)
        return FAIL(err, STATUS_USAGE,
                    "the JPEG has %zu scans, and at most %d are read" REMEDY_DAMAGED, outline.scans,
                    MOST_SCANS);
    return outline.is_arithmetic ||
           extent_count(outline.extent) / MOST_PIXELS_PER_BYTE <= file.size ||
           FAIL(err, STATUS_USAGE, "%zu bytes of JPEG cannot hold %s pixels" REMEDY_DAMAGED,
                file.size, extent_name(outline.extent).text);
}

static Stored read_metadata(Arena *arena, const Session *s, j_decompress_ptr jpeg) {
    Stored stored = {.format = "JPEG",
                     .details = jpeg->progressive_mode ? "progressive" : "sequential"};
    for (jpeg_saved_marker_ptr m = jpeg->marker_list; m && !stored.orientation; m = m->next)
        if (m->marker == JPEG_APP0 + 1)
            stored.orientation = exif_orientation((Bytes){m->data, m->data_length});
    JOCTET *profile;
    unsigned size;
    if (s->lib.jpeg_read_icc_profile(jpeg, &profile, &size)) {
        Text copy = {.arena = arena};
        text_append(&copy, profile, size);
        stored.profile = text_bytes(&copy);
        free(profile);
    }
    return stored;
}

// A progressive file that is cut between two scans and closed again looks whole, and is blurred.
static void warn_if_unrefined(j_decompress_ptr jpeg, const ImageSource *source) {
    for (int c = 0; jpeg->coef_bits && c < jpeg->num_components; c++)
        for (size_t i = 0; i < DCTSIZE2; i++)
            if (jpeg->coef_bits[c][i])
                notes_add(source->notes, NOTE_WARNING,
                          "%s is a progressive JPEG that lacks its last scans", source->name);
}

static bool read_pixels(Arena *arena, Session *s, j_decompress_ptr jpeg, const ImageSource *source,
                        Image *image) {
    if (setjmp(s->escape))
        return false;
    s->lib.jpeg_CreateDecompress(jpeg, JPEG_LIB_VERSION, sizeof *jpeg);
    s->lib.jpeg_mem_src(jpeg, s->input.data, s->input.size);
    s->lib.jpeg_save_markers(jpeg, JPEG_APP0 + 1, 0xffff);
    s->lib.jpeg_save_markers(jpeg, JPEG_APP0 + 2, 0xffff);
    s->lib.jpeg_read_header(jpeg, TRUE);
    if (jpeg->out_color_space != JCS_GRAYSCALE && jpeg->out_color_space != JCS_RGB)
        return FAIL(s->err, STATUS_USAGE,
                    "this JPEG is %s, and turning that into RGB takes colour management" REMEDY
                    "convert it first, as in: convert IN -colorspace sRGB OUT.png",
                    jpeg->out_color_space == JCS_CMYK ? "CMYK" : "neither grey nor RGB");
    Extent extent = {jpeg->image_width, jpeg->image_height, 1};
    if (!extent_check_limit(extent, source->pixel_limit, s->err) ||
        !image_reserve(arena, extent, (Format){SAMPLE_U8, (uint32_t)jpeg->num_components}, image,
                       s->err) ||
        !metadata_attach(arena, image, read_metadata(arena, s, jpeg), true, s->err))
        return false;
    s->lib.jpeg_start_decompress(jpeg);
    warn_if_unrefined(jpeg, source);
    while (jpeg->output_scanline < extent.height)
        s->lib.jpeg_read_scanlines(
            jpeg, &(JSAMPROW){image->pixels + jpeg->output_scanline * image_row_size(image)}, 1);
    s->lib.jpeg_finish_decompress(jpeg);
    return true;
}

bool jpeg_decode(Arena *arena, Bytes file, const ImageSource *source, Image *image, Error *err) {
    Session s = {.input = file};
    if (!session_open(&s, err) || !check_outline(file, source, err))
        return false;
    struct jpeg_decompress_struct jpeg = {.err = &s.errors, .client_data = &s};
    bool ok = read_pixels(arena, &s, &jpeg, source, image);
    s.lib.jpeg_destroy((j_common_ptr)&jpeg);
    return ok;
}

static void start_piece(j_compress_ptr jpeg) {
    Session *s = jpeg->client_data;
    jpeg->dest->next_output_byte = (JOCTET *)text_reserve(s->output, PIECE);
    jpeg->dest->free_in_buffer = PIECE;
    if (!jpeg->dest->next_output_byte)
        ERREXIT(jpeg, JERR_OUT_OF_MEMORY);
}

static boolean next_piece(j_compress_ptr jpeg) {
    ((Session *)jpeg->client_data)->output->length += PIECE;
    start_piece(jpeg);
    return TRUE;
}

static void end_piece(j_compress_ptr jpeg) {
    Text *output = ((Session *)jpeg->client_data)->output;
    output->length += PIECE - jpeg->dest->free_in_buffer;
    output->data[output->length] = '\0';
}

static void write_metadata(const Session *s, j_compress_ptr jpeg, const Image *image) {
    Text exif = {.arena = s->output->arena};
    if (image_orientation(image)) {
        text_append(&exif, "Exif\0", 6);
        exif_put_orientation(&exif, image_orientation(image));
        s->lib.jpeg_write_marker(jpeg, JPEG_APP0 + 1, text_bytes(&exif).data,
                                 (unsigned)exif.length);
    }
    Bytes profile = profile_of(exif.arena, image);
    if (profile.size)
        s->lib.jpeg_write_icc_profile(jpeg, profile.data, (unsigned)profile.size);
}

static bool write_pixels(Session *s, j_compress_ptr jpeg, struct jpeg_destination_mgr *destination,
                         const Image *image, unsigned quality) {
    if (setjmp(s->escape))
        return false;
    s->lib.jpeg_CreateCompress(jpeg, JPEG_LIB_VERSION, sizeof *jpeg);
    jpeg->dest = destination;
    jpeg->image_width = image->extent.width;
    jpeg->image_height = (JDIMENSION)image_rows(image);
    jpeg->input_components = (int)image->format.channels;
    jpeg->in_color_space = format_has_colour(image->format) ? JCS_RGB : JCS_GRAYSCALE;
    s->lib.jpeg_set_defaults(jpeg);
    s->lib.jpeg_set_quality(jpeg, (int)quality, TRUE);
    if (quality >= FULL_COLOUR_QUALITY)
        jpeg->comp_info->h_samp_factor = jpeg->comp_info->v_samp_factor = 1;
    s->lib.jpeg_start_compress(jpeg, TRUE);
    write_metadata(s, jpeg, image);
    while (jpeg->next_scanline < jpeg->image_height)
        s->lib.jpeg_write_scanlines(
            jpeg, &(JSAMPROW){image->pixels + jpeg->next_scanline * image_row_size(image)}, 1);
    s->lib.jpeg_finish_compress(jpeg);
    return true;
}

bool jpeg_encode(const Image *image, Encoding encoding, Text *file, Error *err) {
    if (image->extent.width > JPEG_MAX_DIMENSION || image_rows(image) > JPEG_MAX_DIMENSION)
        return FAIL(err, STATUS_USAGE,
                    "a JPEG has at most %ld pixels a side, and the image is %s" REMEDY "write .png",
                    JPEG_MAX_DIMENSION, extent_name(image->extent).text);
    Session s = {.output = file};
    if (!session_open(&s, err))
        return false;
    struct jpeg_compress_struct jpeg = {.err = &s.errors, .client_data = &s};
    struct jpeg_destination_mgr destination = {.init_destination = start_piece,
                                               .empty_output_buffer = next_piece,
                                               .term_destination = end_piece};
    bool ok = write_pixels(&s, &jpeg, &destination, image, encoding.quality);
    s.lib.jpeg_destroy((j_common_ptr)&jpeg);
    return ok && arena_check(file->arena, err);
}

#else

bool jpeg_decode(Arena *arena, Bytes file, const ImageSource *source, Image *image, Error *err) {
    (void)arena, (void)file, (void)source, (void)image;
    return codec_library_fail_unbuilt(LIBRARY_JPEG, err);
}

bool jpeg_encode(const Image *image, Encoding encoding, Text *file, Error *err) {
    (void)image, (void)encoding, (void)file;
    return codec_library_fail_unbuilt(LIBRARY_JPEG, err);
}

#endif
