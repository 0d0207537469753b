#include "image/codec/tiff_file.h"

#ifdef HAVE_TIFF

#include "base/checked.h"
#include "image/codec/metadata.h"

#include <stdio.h>
#include <string.h>
#include <zlib.h>

#define CONVERT_FIRST REMEDY "convert it to grey or RGB of 8, 16 or 32 bits first"

// Strips are taken as tiles of the whole width.
typedef struct {
    Extent extent, tile;
    Format format; // as it is given
    uint16_t bits, samples, photometric, compression;
    bool is_tiled, in_planes;
    uint16_t *palette[3];
} Page;

static uint16_t short_field(const TiffFile *f, uint32_t tag, uint16_t otherwise) {
    uint16_t value;
    return f->lib.TIFFGetField(f->tiff, tag, &value) ? value : otherwise;
}

static uint32_t long_field(const TiffFile *f, uint32_t tag, uint32_t otherwise) {
    uint32_t value;
    return f->lib.TIFFGetField(f->tiff, tag, &value) ? value : otherwise;
}

static SampleType sample_type(uint16_t kind, uint16_t bits) {
    bool is_unsigned = kind == SAMPLEFORMAT_UINT || kind == SAMPLEFORMAT_VOID;
    if (bits % 8)
        return is_unsigned && (bits == 1 || bits == 2 || bits == 4) ? SAMPLE_U8 : SAMPLE_NONE;
    return kind == SAMPLEFORMAT_IEEEFP               ? sample_float(bits / 8)
           : is_unsigned || kind == SAMPLEFORMAT_INT ? sample_integer(bits / 8, !is_unsigned)
                                                     : SAMPLE_NONE;
}

// A palette has 16 bits, which writers make from 8 by repeating them or by adding zeroes.
static bool read_palette(const TiffFile *f, Page *page, Error *err) {
    uint16_t **palette = page->palette;
    if (page->samples != 1 || page->format.type != SAMPLE_U8 ||
        !f->lib.TIFFGetField(f->tiff, TIFFTAG_COLORMAP, palette, palette + 1, palette + 2))
        return FAIL(err, STATUS_USAGE,
                    "a TIFF's palette is read only with one sample of up to 8 bits" CONVERT_FIRST);
    page->format.channels = 3;
    for (size_t i = 0; i < (size_t)3 << page->bits; i++)
        if (palette[i % 3][i / 3] % 256 && palette[i % 3][i / 3] % 257)
            page->format.type = SAMPLE_U16;
    return true;
}

static bool read_colour(const TiffFile *f, Page *page, Error *err) {
    if (page->photometric == PHOTOMETRIC_YCBCR && page->compression == COMPRESSION_JPEG &&
        !page->in_planes && f->lib.TIFFSetField(f->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        page->photometric = PHOTOMETRIC_RGB;
    uint16_t kind = page->photometric;
    if (kind == PHOTOMETRIC_PALETTE)
        return read_palette(f, page, err);
    if (kind > PHOTOMETRIC_RGB)
        return FAIL(err, STATUS_USAGE,
                    "this TIFF is %s, and turning that into RGB takes colour management" REMEDY
                    "convert it first, as in: convert IN -colorspace sRGB OUT.png",
                    kind == PHOTOMETRIC_SEPARATED ? "CMYK"
                    : kind == PHOTOMETRIC_YCBCR   ? "YCbCr"
                    : kind == PHOTOMETRIC_CIELAB  ? "L*a*b*"
                                                  : "neither grey nor RGB");
    return kind != PHOTOMETRIC_MINISWHITE || !sample_is_signed(page->format.type) ||
           FAIL(err, STATUS_USAGE,
                "in this TIFF 0 is white, and its signed samples have no black" CONVERT_FIRST);
}

static bool read_page(const TiffFile *f, Page *page, Error *err) {
    *page = (Page){
        .extent = {long_field(f, TIFFTAG_IMAGEWIDTH, 0), long_field(f, TIFFTAG_IMAGELENGTH, 0), 1},
        .bits = short_field(f, TIFFTAG_BITSPERSAMPLE, 1),
        .samples = short_field(f, TIFFTAG_SAMPLESPERPIXEL, 1),
        .photometric = short_field(f, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK),
        .compression = short_field(f, TIFFTAG_COMPRESSION, COMPRESSION_NONE),
        .is_tiled = f->lib.TIFFIsTiled(f->tiff),
        .in_planes = short_field(f, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE};
    uint32_t rows = MIN(long_field(f, TIFFTAG_ROWSPERSTRIP, UINT32_MAX), page->extent.height);
    page->tile = page->is_tiled ? (Extent){long_field(f, TIFFTAG_TILEWIDTH, 0),
                                           long_field(f, TIFFTAG_TILELENGTH, 0), 1}
                                : (Extent){page->extent.width, rows, 1};
    uint16_t kind = short_field(f, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    page->format = (Format){sample_type(kind, page->bits), page->samples};
    if (!extent_count(page->extent) || !extent_count(page->tile) || !page->samples)
        return FAIL(err, STATUS_USAGE, "a page of the TIFF has no pixels" REMEDY_DAMAGED);
    if (page->format.type == SAMPLE_NONE || page->samples > 4)
        return FAIL(
            err, STATUS_USAGE,
            "this TIFF has %u %ssample%s of %u bits to a pixel, which is not read" CONVERT_FIRST,
            page->samples, kind > SAMPLEFORMAT_VOID ? "complex " : "", plural(page->samples),
            page->bits);
    if (long_field(f, TIFFTAG_IMAGEDEPTH, 1) > 1)
        return FAIL(err, STATUS_USAGE,
                    "this TIFF has a volume in one page" REMEDY
                    "save it with a page for each slice");
    return read_colour(f, page, err);
}

static bool is_thumbnail(const TiffFile *f) {
    return long_field(f, TIFFTAG_SUBFILETYPE, 0) & FILETYPE_REDUCEDIMAGE;
}

// Moves to the next page that is no thumbnail, if there is one.
static bool turn_page(TiffFile *f, bool *has_page, Error *err) {
    do {
        *has_page = !f->lib.TIFFLastDirectory(f->tiff);
        *f->problem = '\0';
        if (*has_page && (!f->lib.TIFFReadDirectory(f->tiff) || f->was_cut_short))
            return tiff_fail(f, err);
    } while (*has_page && is_thumbnail(f));
    return true;
}

static size_t stored_row_size(const Page *page, uint32_t width) {
    return size_div_up(size_mul(width, (size_t)(page->in_planes ? 1 : page->samples) * page->bits),
                       8);
}

// Every page is held to the limit before any memory is taken.
static bool measure_pages(TiffFile *f, const ImageSource *source, Page *first, Error *err) {
    enum { USUAL_TILE = 1 << 22 };
    if (is_thumbnail(f))
        return FAIL(err, STATUS_USAGE,
                    "the TIFF starts with a thumbnail, as a camera's raw file does" REMEDY
                    "export the picture itself as a TIFF or a PNG");
    size_t uncompressed = 0;
    uint32_t count = 0;
    for (bool has_page = true; has_page;) {
        Page page;
        if (!read_page(f, &page, err))
            return false;
        *first = count++ ? *first : page;
        if (!extent_equal(page.extent, first->extent) || !format_equal(page.format, first->format))
            return FAIL(err, STATUS_USAGE,
                        "page %u is %s %s and page 1 is %s %s, so they are no slices of one "
                        "volume" REMEDY "split the file, as tiffsplit does",
                        count, extent_name(page.extent).text, format_name(page.format).text,
                        extent_name(first->extent).text, format_name(first->format).text);
        if (page.compression == COMPRESSION_NONE)
            uncompressed =
                size_add(uncompressed,
                         size_mul(stored_row_size(&page, page.extent.width), page.extent.height));
        if (!extent_check_limit((Extent){page.extent.width, page.extent.height, count},
                                source->pixel_limit, err) ||
            !extent_check_limit(page.tile, MAX(source->pixel_limit, USUAL_TILE), err) ||
            !turn_page(f, &has_page, err))
            return false;
    }
    first->extent.depth = count;
    f->was_cut_short = uncompressed > f->input.size;
    return (!f->was_cut_short && f->lib.TIFFSetDirectory(f->tiff, 0)) || tiff_fail(f, err);
}

static unsigned packed_sample(const uint8_t *row, size_t index, unsigned bits) {
    return (unsigned)row[index * bits / 8] >> (8 - bits - index * bits % 8) & ((1U << bits) - 1);
}

// `to` is at the plane's sample of the first pixel.
static void place_row(const Page *page, const uint8_t *from, uint8_t *to, size_t pixels) {
    size_t size = sample_size(page->format.type), step = format_size(page->format),
           count = page->in_planes ? pixels : pixels * page->samples;
    if (page->palette[0]) {
        for (size_t i = 0; i < 3 * pixels; i++) {
            uint16_t value = page->palette[i % 3][packed_sample(from, i / 3, page->bits)];
            memcpy(to + i * size, &(uint16_t){size == 1 ? value >> 8 : value}, size);
        }
    } else if (page->bits < 8) {
        for (size_t i = 0; i < count; i++)
            to[page->in_planes ? i * step : i] =
                (uint8_t)(packed_sample(from, i, page->bits) * 255 / ((1U << page->bits) - 1));
    } else if (page->in_planes) {
        for (size_t i = 0; i < count; i++)
            memcpy(to + i * step, from + i * size, size);
    } else {
        memcpy(to, from, count * size);
    }
}

// libtiff stops once it has enough, and so misses the checksum where damage has made more.
static bool check_deflate(TiffFile *f, const Page *page, uint32_t index, size_t most) {
    if ((page->compression != COMPRESSION_DEFLATE &&
         page->compression != COMPRESSION_ADOBE_DEFLATE) ||
        short_field(f, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB)
        return true;
    size_t at = MIN(f->lib.TIFFGetStrileOffset(f->tiff, index), f->input.size),
           size = MIN(f->lib.TIFFGetStrileByteCount(f->tiff, index), f->input.size - at);
    z_stream stream = {.next_in = (Bytef *)f->input.data + at, .avail_in = (uInt)size};
    if (size > UINT32_MAX)
        return true;
    uint8_t unused[32 << 10];
    int status = inflateInit(&stream);
    while (status == Z_OK && stream.total_out <= most) {
        stream.next_out = unused;
        stream.avail_out = sizeof unused;
        status = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    if (status != Z_STREAM_END)
        snprintf(f->problem, sizeof f->problem, "strip or tile %u %s", index,
                 status == Z_MEM_ERROR ? "ran out of memory" : "fails its checksum");
    return status == Z_STREAM_END;
}

static bool read_tile(TiffFile *f, const Page *page, const uint32_t at[2], uint16_t plane,
                      uint8_t *buffer, uint8_t *slice) {
    size_t columns = MIN(page->tile.width, page->extent.width - at[0]),
           rows = MIN(page->tile.height, page->extent.height - at[1]),
           pitch = stored_row_size(page, page->tile.width), step = format_size(page->format);
    tmsize_t size = (tmsize_t)(pitch * (page->is_tiled ? page->tile.height : rows));
    uint32_t index = page->is_tiled ? f->lib.TIFFComputeTile(f->tiff, at[0], at[1], 0, plane)
                                    : f->lib.TIFFComputeStrip(f->tiff, at[1], plane);
    tmsize_t got = (page->is_tiled ? f->lib.TIFFReadEncodedTile
                                   : f->lib.TIFFReadEncodedStrip)(f->tiff, index, buffer, size);
    // A writer may fill up the last strip.
    if (got != size || *f->problem ||
        !check_deflate(f, page, index, size_add(pitch * page->tile.height, 1 << 24)))
        return false;
    for (size_t y = 0; y < rows; y++)
        place_row(page, buffer + y * pitch,
                  slice + ((at[1] + y) * page->extent.width + at[0]) * step +
                      plane * sample_size(page->format.type),
                  columns);
    return true;
}

static bool read_slice(Arena *arena, TiffFile *f, const Page *page, uint8_t *slice, Error *err) {
    uint8_t *buffer =
        arena_array(arena, stored_row_size(page, page->tile.width), page->tile.height);
    if (!buffer)
        return FAIL_MEMORY(err);
    *f->problem = '\0';
    f->was_cut_short = false;
    bool ok = f->is_decoding = true;
    uint16_t planes = page->in_planes ? page->samples : 1;
    for (uint16_t plane = 0; plane < planes; plane++)
        for (size_t y = 0; ok && y < page->extent.height; y += page->tile.height)
            for (size_t x = 0; ok && x < page->extent.width; x += page->tile.width)
                ok = read_tile(f, page, (uint32_t[]){(uint32_t)x, (uint32_t)y}, plane, buffer,
                               slice);
    f->is_decoding = false;
    arena_release(arena, buffer);
    size_t step = format_size(page->format), end = extent_count(page->extent) * step;
    for (size_t at = 0; ok && page->photometric == PHOTOMETRIC_MINISWHITE && at < end; at += step)
        for (size_t i = 0; i < sample_size(page->format.type); i++)
            slice[at + i] ^= 0xff;
    return ok || tiff_fail(f, err);
}

static Stored read_metadata(Arena *arena, const TiffFile *f, const Page *page,
                            const ImageSource *source) {
    const TIFFCodec *codec = f->lib.TIFFFindCODEC(page->compression);
    uint16_t orientation = short_field(f, TIFFTAG_ORIENTATION, 0), extra_count, *extras;
    Stored stored = {.format = "TIFF",
                     .details = arena_printf(arena, "%u-bit %s%s, compression %s", page->bits,
                                             page->is_tiled ? "tiles" : "strips",
                                             page->in_planes ? " in planes" : "",
                                             codec ? codec->name : "unknown"),
                     .orientation = orientation <= 8 ? (uint8_t)orientation : 0};
    uint32_t size;
    void *profile;
    if (f->lib.TIFFGetField(f->tiff, TIFFTAG_ICCPROFILE, &size, &profile)) {
        Text copy = {.arena = arena};
        text_append(&copy, profile, size);
        stored.profile = text_bytes(&copy);
    }
    if (f->lib.TIFFGetField(f->tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras) && extra_count &&
        extras[0] == EXTRASAMPLE_ASSOCALPHA)
        notes_add(source->notes, NOTE_WARNING,
                  "%s has colours that are multiplied by alpha; they are used as they are",
                  source->name);
    return stored;
}

static bool read_pages(Arena *arena, TiffFile *f, const ImageSource *source, Image *image,
                       Error *err) {
    Page page;
    if (!measure_pages(f, source, &page, err) ||
        !image_reserve(arena, page.extent, page.format, image, err) ||
        !metadata_attach(arena, image, read_metadata(arena, f, &page, source), true, err))
        return false;
    size_t slice = image_size(image) / image->extent.depth;
    for (size_t z = 0; z < image->extent.depth; z++)
        if ((z && !turn_page(f, &(bool){0}, err)) || !read_page(f, &page, err) ||
            !((extent_count(page.extent) * format_size(page.format) == slice) ||
              tiff_fail(f, err)) ||
            !read_slice(arena, f, &page, image->pixels + z * slice, err))
            return false;
    return true;
}

// Nothing tells where a TIFF ends, so one that follows would be lost unseen.
static bool check_alone(const TiffFile *f, Error *err) {
    enum { MOST_PADDING = 16 };
    for (size_t at = f->furthest; at < MIN(f->input.size, f->furthest + MOST_PADDING); at++)
        if (tiff_is((Bytes){f->input.data + at, f->input.size - at}))
            return FAIL(err, STATUS_USAGE,
                        "it holds TIFF files one after another, which cannot be told apart" REMEDY
                        "join them with tiffcp, or stream PNG or PPM");
    return true;
}

bool tiff_decode(Arena *arena, Bytes file, const ImageSource *source, Image *image, Error *err) {
    TiffFile f = {.input = file};
    bool ok = tiff_open(&f, "rm", err);
    // libtiff takes a link to the next page that is cut off for the lack of one.
    ok = ok && (!f.was_cut_short || tiff_fail(&f, err)) &&
         read_pages(arena, &f, source, image, err) && check_alone(&f, err);
    tiff_close(&f);
    return ok;
}

#endif
