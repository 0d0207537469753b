#include "image/codec/png.h"

#include "image/codec/metadata.h"
#include "image/codec/png_fast.h"

#include <png.h>
#include <string.h>

typedef struct {
    Bytes rest;
    Error *err;
} Reader;

static void on_error(png_structp png, png_const_charp message) {
    Reader *reader = png_get_error_ptr(png);
    if (strstr(message, "memory"))
        (void)FAIL_MEMORY(reader->err);
    error_set(reader->err, STATUS_USAGE,
              "the image data cannot be decoded (%s)" REMEDY
              "the file is damaged: export or fetch it again",
              message);
    png_longjmp(png, 1);
}

// png_scan has reported what matters about the chunks. libpng only warns of a wrong checksum at
// the very end of the data, but by then the pixels cannot be trusted.
static void on_warning(png_structp png, png_const_charp message) {
    if (strstr(message, "incorrect data check") || strstr(message, "ADLER32"))
        on_error(png, message);
}

static void on_read(png_structp png, png_bytep to, size_t size) {
    Reader *reader = png_get_io_ptr(png);
    if (size > reader->rest.size)
        png_error(png, "the file is cut short");
    memcpy(to, reader->rest.data, size);
    reader->rest.data += size;
    reader->rest.size -= size;
}

// An index past the palette is opaque black, so the palette gets that for every index it lacks.
static bool fill_palette(Arena *arena, PngOrigin *origin, const ImageSource *source, Error *err) {
    notes_add(source->notes, NOTE_WARNING,
              "%s: pixels whose index is past the palette's %zu colour%s are read as opaque black",
              source->name, origin->palette.size / 3, plural(origin->palette.size / 3));
    size_t size = (size_t)3 << origin->bit_depth;
    uint8_t *whole = arena_alloc(arena, size);
    if (!whole)
        return FAIL_MEMORY(err);
    origin->palette = (Bytes){memcpy(whole, origin->palette.data, origin->palette.size), size};
    return true;
}

// Works backwards, so that each row's indices can share its memory.
static bool expand_palette(Arena *arena, PngOrigin *origin, const ImageSource *source, Image *image,
                           Error *err) {
    Bytes alphas = origin->transparency;
    size_t channels = image->format.channels;
    for (size_t y = 0; y < image->extent.height; y++) {
        uint8_t *row = image->pixels + y * image_row_size(image);
        for (size_t x = image->extent.width; x--;) {
            size_t index = row[x];
            if (index >= origin->palette.size / 3 && !fill_palette(arena, origin, source, err))
                return false;
            memcpy(row + x * channels, origin->palette.data + index * 3, 3);
            if (channels == 4)
                row[x * 4 + 3] = index < alphas.size ? alphas.data[index] : 255;
        }
    }
    return true;
}

static bool read_pixels(png_structp png, png_infop info, Image *image) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    bool indexed = image->origin->colour == COLOUR_PALETTE;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_malloc_max(png, 0);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE); // png_scan checked them
    png_read_info(png, info);
    if (indexed)
        png_set_packing(png);
    else
        png_set_expand(png);
    png_set_swap(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    size_t row_size = image_row_size(image);
    if (png_get_rowbytes(png, info) != (indexed ? image->extent.width : row_size))
        png_error(png, "its chunks contradict each other");
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < image->extent.height; y++)
            png_read_row(png, image->pixels + y * row_size, NULL);
    png_read_end(png, NULL);
    return true;
}

bool png_decode(Arena *arena, Bytes file, const ImageSource *source, Image *image, Error *err) {
    PngLayout layout;
    if (!png_scan(arena, file, source, &layout, err))
        return false;
    // Interlaced rows are read before they are whole.
    if (!(layout.origin->interlaced ? image_create : image_reserve)(
            arena, layout.extent, png_decoded_format(layout.origin), image, err))
        return false;
    image->origin = layout.origin;
    Stored stored = {.format = "PNG"};
    VEC_EACH (chunk, &layout.origin->chunks)
        if (string_is(chunk->type, "eXIf"))
            stored.orientation = exif_orientation(chunk->data);
    if (!metadata_attach(arena, image, stored, false, err))
        return false;
    if (png_fast_decode(&layout, image))
        return true;
    Reader reader = {file, err};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &reader, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &reader, on_read);
    bool ok = info ? read_pixels(png, info, image) : FAIL_MEMORY(err);
    png_destroy_read_struct(&png, &info, NULL);
    return ok && (layout.origin->colour != COLOUR_PALETTE ||
                  expand_palette(arena, layout.origin, source, image, err));
}
