#include "image/codec/png.h"

#include "image/codec/metadata.h"
#include "image/codec/png_fast.h"
#include "image/codec/png_storage.h"
#include "image/codec/profile.h"

#include <png.h>

typedef struct {
    PngStorage storage;
    PngKeep keep;
    unsigned level;
    bool is_fast;    // libpng writes only what comes before the pixels
    bool interlaces; // as the frames that are carried over do
    uint8_t *row;
    Text *file;
    Error *err;
} Writer;

static void on_error(png_structp png, png_const_charp message) {
    Writer *writer = png_get_error_ptr(png);
    error_set(writer->err, STATUS_SYSTEM, "cannot encode the PNG: %s", message);
    png_longjmp(png, 1);
}

static void on_write(png_structp png, png_bytep bytes, size_t size) {
    Writer *writer = png_get_io_ptr(png);
    text_append(writer->file, bytes, size);
    if (writer->file->arena->exhausted)
        png_error(png, "out of memory");
}

static void on_flush(png_structp png) {
    (void)png;
}

static void write_chunk(png_structp png, const char *type, Bytes data) {
    png_write_chunk(png, (png_const_bytep)type, data.data, data.size);
}

// Chunks go out as they came in, so libpng cannot normalise or reject them.
static void write_origin_chunks(png_structp png, const Writer *writer, bool after_palette) {
    const PngStorage *storage = &writer->storage;
    const PngOrigin *origin = storage->image->origin;
    if (!origin)
        return;
    if (after_palette && storage->compact && origin->transparency.size)
        write_chunk(png, "tRNS", origin->transparency);
    VEC_EACH (chunk, &origin->chunks)
        if (string_is(chunk->type, "bKGD") == after_palette &&
            png_chunk_applies(chunk, origin, storage->colour, storage->bit_depth, writer->keep))
            write_chunk(png, chunk->type, chunk->data);
}

// What a file of another format said; and the orientation, where the EXIF data is not kept whole.
static void write_metadata(png_structp png, const Writer *writer) {
    const Image *image = writer->storage.image;
    Text exif = {.arena = writer->file->arena};
    bool keeps_exif = false;
    if (image->origin && writer->keep != PNG_KEEP_COLOUR_SPACE)
        VEC_EACH (chunk, &image->origin->chunks)
            keeps_exif |= string_is(chunk->type, "eXIf");
    Bytes profile =
        image->stored && image->stored->profile.size ? profile_of(exif.arena, image) : (Bytes){0};
    if (profile.size && (profile = profile_pack(exif.arena, profile)).size)
        write_chunk(png, "iCCP", profile);
    if (!image_orientation(image) || keeps_exif)
        return;
    exif_put_orientation(&exif, image_orientation(image));
    write_chunk(png, "eXIf", text_bytes(&exif));
}

static void put_animation(Text *file, const PngAnimation *animation, size_t first, size_t end) {
    for (size_t i = first; i < end; i++)
        png_put_chunk(file, animation->chunks.items[i].type, animation->chunks.items[i].data);
}

// They go before the IEND that the file already ends with.
static bool put_later_frames(Text *file, const PngAnimation *animation, Error *err) {
    file->length -= PNG_CHUNK_OVERHEAD;
    put_animation(file, animation, animation->before_data, animation->chunks.count);
    png_put_chunk(file, "IEND", (Bytes){(const uint8_t *)"", 0});
    return arena_check(file->arena, err);
}

static bool write_file(png_structp png, png_infop info, Writer *writer) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    const PngStorage *storage = &writer->storage;
    const Image *image = storage->image;
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_IHDR(png, info, image->extent.width, (png_uint_32)image_rows(image),
                 (int)storage->bit_depth, (int)storage->colour,
                 writer->interlaces ? PNG_INTERLACE_ADAM7 : PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (storage->colour == COLOUR_PALETTE)
        png_set_PLTE(png, info, (png_const_colorp)image->origin->palette.data,
                     (int)(image->origin->palette.size / 3));
    // Below 4, zlib makes files over a tenth larger than at its default. Compact files gain little
    // time.
    png_set_compression_level(png, writer->level != PNG_DEFAULT_LEVEL ? (int)writer->level
                                   : storage->compact                 ? 6
                                                                      : 4);
    png_set_compression_buffer_size(png, 1 << 18);
    png_write_info_before_PLTE(png, info);
    write_origin_chunks(png, writer, false);
    write_metadata(png, writer);
    png_write_info(png, info);
    write_origin_chunks(png, writer, true);
    if (writer->keep == PNG_KEEP_FRAMES)
        put_animation(writer->file, &image->origin->animation, 0,
                      image->origin->animation.before_data);
    if (writer->is_fast)
        return true;
    png_set_packing(png);
    png_set_swap(png);
    for (int passes = png_set_interlace_handling(png); passes--;)
        for (size_t y = 0; y < image_rows(image); y++)
            png_write_row(png, png_storage_row(storage, y, writer->row));
    png_write_end(png, NULL);
    return true;
}

bool png_encode(const Image *image, PngKeep keep, unsigned level, Text *file, Error *err) {
    if (image_rows(image) > INT32_MAX || image->extent.width > INT32_MAX)
        return FAIL(err, STATUS_USAGE, "a PNG cannot hold an image of %s" REMEDY "write .npy",
                    extent_name(image->extent).text);
    Writer writer = {.keep = keep, .level = level, .file = file, .err = err};
    writer.row = arena_alloc(file->arena, image_row_size(image));
    if (!writer.row)
        return FAIL_MEMORY(err);
    png_storage_choose(image, keep, writer.row, &writer.storage);
    writer.interlaces = keep == PNG_KEEP_FRAMES && image->origin->interlaced;
    writer.is_fast = PNG_HAS_FAST_PATH && !writer.interlaces && !writer.storage.compact &&
                     image_row_size(image) <= 1 << 30;

    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, &writer, on_error, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &writer, on_write, on_flush);
    bool ok = info ? write_file(png, info, &writer) : FAIL_MEMORY(err);
    png_destroy_write_struct(&png, &info);
    arena_release(file->arena, writer.row);
    return ok && (!writer.is_fast || png_fast_encode(image, level, file, err)) &&
           (keep != PNG_KEEP_FRAMES || put_later_frames(file, &image->origin->animation, err));
}
