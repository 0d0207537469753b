#include "image/codec/png_chunks.h"

#include "base/checked.h"

#include <endian.h>
#include <string.h>

#ifdef HAVE_ISAL
#include <isa-l/crc.h>
#define CRC32 crc32_gzip_refl
#else
#include <zlib.h>
#define CRC32 crc32_z
#endif

#define DAMAGED REMEDY_DAMAGED

// Deflate can pack no tighter than this.
enum { BEST_RATIO = 1032 };

static const char colour_space_chunks[] = "gAMA cHRM sRGB iCCP cICP mDCV cLLI";
static const char descriptive_chunks[] = "pHYs tEXt zTXt iTXt eXIf oFFs sCAL tIME sPLT";
static const char animation_chunks[] = "acTL fcTL fdAT";
static const char stored_type_chunks[] = "sBIT bKGD";

const char *png_colour_name(PngColour colour) {
    static const char *const names[] = {"grey", "", "RGB", "palette", "grey+alpha", "", "RGBA"};
    return names[colour];
}

uint32_t png_stored_channels(PngColour colour) {
    static const uint32_t channels[] = {1, 0, 3, 1, 2, 0, 4};
    return colour < COUNT_OF(channels) ? channels[colour] : 0;
}

Format png_decoded_format(const PngOrigin *origin) {
    uint32_t channels = origin->colour == COLOUR_PALETTE ? 3 : png_stored_channels(origin->colour);
    return (Format){origin->bit_depth == 16 ? SAMPLE_U16 : SAMPLE_U8,
                    channels + (origin->transparency.size > 0)};
}

bool png_chunk_applies(const PngChunk *chunk, const PngOrigin *origin, PngColour colour,
                       uint32_t bit_depth, PngKeep keep) {
    // A profile describes either grey or colour, and is invalid in the other kind of file.
    if (string_is(chunk->type, "iCCP"))
        return (colour & COLOUR_RGB) == (origin->colour & COLOUR_RGB);
    if (string_in(chunk->type, colour_space_chunks))
        return true;
    if (string_in(chunk->type, stored_type_chunks))
        return keep != PNG_KEEP_COLOUR_SPACE && colour == origin->colour &&
               bit_depth == origin->bit_depth;
    return keep != PNG_KEEP_COLOUR_SPACE;
}

bool png_is(Bytes file) {
    return file.size >= PNG_MAGIC_SIZE && memcmp(file.data, PNG_MAGIC, PNG_MAGIC_SIZE) == 0;
}

bool png_find_end(Bytes start, const ImageSource *source, Scan *scan) {
    (void)source;
    scan->at = MAX(scan->at, PNG_MAGIC_SIZE);
    while (scan->at + PNG_CHUNK_OVERHEAD <= start.size) {
        const uint8_t *chunk = start.data + scan->at;
        size_t end = scan->at + big_endian_32(chunk) + PNG_CHUNK_OVERHEAD;
        if (end > start.size)
            return false;
        scan->at = end;
        if (memcmp(chunk + 4, "IEND", 4) == 0)
            return true;
    }
    return false;
}

bool png_starts_animated(Bytes start) {
    for (size_t at = PNG_MAGIC_SIZE; png_is(start) && at + PNG_CHUNK_OVERHEAD <= start.size;
         at += (size_t)big_endian_32(start.data + at) + PNG_CHUNK_OVERHEAD)
        if (memcmp(start.data + at + 4, "acTL", 4) == 0)
            return true;
    return false;
}

uint32_t png_chunk_checksum(const char *type, Bytes data) {
    return (uint32_t)CRC32(CRC32(0, (const uint8_t *)type, 4), data.data, data.size);
}

void png_put_summed_chunk(Text *file, const char *type, Bytes data, uint32_t checksum) {
    text_append(file, &(uint32_t){htobe32((uint32_t)data.size)}, 4);
    text_puts(file, type);
    text_append(file, data.data, data.size);
    text_append(file, &(uint32_t){htobe32(checksum)}, 4);
}

void png_put_chunk(Text *file, const char *type, Bytes data) {
    png_put_summed_chunk(file, type, data, png_chunk_checksum(type, data));
}

const char *png_other_format(Bytes file) {
    static const struct {
        size_t at;
        const char *magic, *name;
    } known[] = {
        {8, "WEBP", "WebP"},       {0, "GIF8", "GIF"},      {0, "BM", "BMP"},
        {4, "ftypavif", "AVIF"},   {4, "ftypheic", "HEIC"}, {0, "%PDF", "PDF"},
        {0, "v/1\x01", "OpenEXR"},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        size_t length = strlen(known[i].magic);
        if (file.size >= known[i].at + length &&
            memcmp(file.data + known[i].at, known[i].magic, length) == 0)
            return known[i].name;
    }
    return NULL;
}

static bool check_signature(Bytes file, Error *err) {
    if (!file.size)
        return FAIL(err, STATUS_USAGE, "the file is empty" REMEDY "check what was to write it");
    if (memcmp(file.data, PNG_MAGIC, MIN(file.size, PNG_MAGIC_SIZE)) == 0)
        return true;
    if (file.size >= 4 && memcmp(file.data, "PK\3\4", 4) == 0)
        return FAIL(err, STATUS_USAGE,
                    "this is a ZIP archive, as NumPy's .npz is, and not one image" REMEDY
                    "unzip it and name one of its .npy files, or save the array with numpy.save");
    const char *other = png_other_format(file);
    if (other)
        return FAIL(err, STATUS_USAGE,
                    "this is a %s file, not a PNG" REMEDY "convert it to PNG first", other);
    size_t same = 0;
    for (size_t i = 0; i < 4 && i < file.size; i++)
        same += file.data[i] == (uint8_t)PNG_MAGIC[i];
    if (same == 4)
        return FAIL(err, STATUS_USAGE,
                    "the PNG signature is damaged, as when a transfer in text mode changes line "
                    "endings" REMEDY "copy the file again, as binary");
    if (same == 3)
        return FAIL(err, STATUS_USAGE, "the PNG signature is damaged" DAMAGED);
    return FAIL(
        err, STATUS_USAGE,
        "not a PNG, nor a JPEG, TIFF, Netpbm or NPY file: it has none of their signatures" REMEDY
        "check that it is the file you meant, and convert it to PNG; for frames with no header, "
        "add " SETTING_TO("raw", "WxH:FORMAT"));
}

static bool read_header(Bytes data, PngLayout *layout, Error *err) {
    PngOrigin *origin = layout->origin;
    layout->extent = (Extent){big_endian_32(data.data), big_endian_32(data.data + 4), 1};
    uint32_t depth = origin->bit_depth = data.data[8];
    origin->colour = data.data[9];
    origin->interlaced = data.data[12];
    if (layout->extent.width - 1 >= INT32_MAX || layout->extent.height - 1 >= INT32_MAX)
        return FAIL(err, STATUS_USAGE, "the header gives the impossible size %s" DAMAGED,
                    extent_name(layout->extent).text);
    if (!png_stored_channels(origin->colour))
        return FAIL(err, STATUS_USAGE, "the header gives the unknown colour type %u" DAMAGED,
                    origin->colour);
    uint32_t least = png_stored_channels(origin->colour) == 1 ? 1 : 8;
    uint32_t most = origin->colour == COLOUR_PALETTE ? 8 : 16;
    if (depth < least || depth > most || (depth & (depth - 1)))
        return FAIL(err, STATUS_USAGE,
                    "the header gives bit depth %u, which %s images cannot have" DAMAGED, depth,
                    png_colour_name(origin->colour));
    if (data.data[10] || data.data[11] || data.data[12] > 1)
        return FAIL(err, STATUS_USAGE,
                    "the header names an unknown compression, filter or interlace method" DAMAGED);
    return true;
}

static Bytes bytes_copy(Arena *arena, Bytes bytes) {
    const char *copy = arena_strndup(arena, (const char *)bytes.data, bytes.size);
    return (Bytes){(const uint8_t *)copy, arena->exhausted ? 0 : bytes.size};
}

static bool transparency_is_valid(const PngLayout *layout, size_t size) {
    const PngOrigin *origin = layout->origin;
    if (layout->data.count || origin->transparency.size)
        return false;
    if (origin->colour == COLOUR_PALETTE)
        return size && size <= origin->palette.size / 3;
    return origin->colour <= COLOUR_RGB && size == 2 * (size_t)png_stored_channels(origin->colour);
}

static bool take_chunk(Arena *arena, PngChunk chunk, const ImageSource *source, PngLayout *layout,
                       Error *err) {
    PngOrigin *origin = layout->origin;
    if (string_is(chunk.type, "IDAT")) {
        VEC_ADD(arena, &layout->data, chunk.data);
    } else if (string_is(chunk.type, "PLTE")) {
        if (origin->colour != COLOUR_PALETTE)
            return true;
        if (origin->palette.size || chunk.data.size % 3 || chunk.data.size > 768)
            return FAIL(err, STATUS_USAGE, "the palette (PLTE) is malformed" DAMAGED);
        chunk.data.size = MIN(chunk.data.size, (size_t)3 << origin->bit_depth);
        origin->palette = bytes_copy(arena, chunk.data);
    } else if (string_is(chunk.type, "tRNS")) {
        if (transparency_is_valid(layout, chunk.data.size))
            origin->transparency = bytes_copy(arena, chunk.data);
        else
            notes_add(source->notes, NOTE_WARNING, "%s: ignored an invalid tRNS chunk",
                      source->name);
    } else if (string_in(chunk.type, animation_chunks)) {
        chunk.data = bytes_copy(arena, chunk.data);
        VEC_ADD(arena, &origin->animation.chunks, chunk);
        origin->animation.before_data += !layout->data.count;
    } else if (string_in(chunk.type, colour_space_chunks) ||
               string_in(chunk.type, descriptive_chunks) ||
               string_in(chunk.type, stored_type_chunks)) {
        chunk.data = bytes_copy(arena, chunk.data);
        VEC_ADD(arena, &origin->chunks, chunk);
    } else if (chunk.type[0] < 'a') {
        return FAIL(err, STATUS_USAGE, "unexpected critical chunk %s" DAMAGED, chunk.type);
    }
    return true;
}

static bool next_chunk(Bytes file, size_t *at, PngChunk *chunk, bool *intact, Error *err) {
    if (file.size < *at + PNG_CHUNK_OVERHEAD ||
        big_endian_32(file.data + *at) > file.size - *at - PNG_CHUNK_OVERHEAD)
        return FAIL(err, STATUS_USAGE, "the file is cut short, after %zu bytes" DAMAGED, file.size);
    const uint8_t *start = file.data + *at;
    *chunk = (PngChunk){.data = {start + 8, big_endian_32(start)}};
    memcpy(chunk->type, start + 4, 4);
    for (int i = 0; i < 4; i++)
        if ((unsigned)(start[4 + i] | 0x20) - 'a' >= 26)
            return FAIL(err, STATUS_USAGE, "there is no valid chunk at byte %zu" DAMAGED, *at);
    *intact = png_chunk_checksum(chunk->type, chunk->data) ==
              big_endian_32(chunk->data.data + chunk->data.size);
    *at += chunk->data.size + PNG_CHUNK_OVERHEAD;
    // A lost tRNS would change the pixels, so it counts as critical.
    if (!*intact && (chunk->type[0] < 'a' || string_is(chunk->type, "tRNS")))
        return FAIL(err, STATUS_USAGE, "the %s chunk fails its checksum (CRC)" DAMAGED,
                    chunk->type);
    return true;
}

static bool read_start(Bytes file, const ImageSource *source, size_t *at, PngLayout *layout,
                       Error *err) {
    PngChunk chunk;
    bool intact;
    *at = PNG_MAGIC_SIZE;
    if (!check_signature(file, err) || !next_chunk(file, at, &chunk, &intact, err))
        return false;
    if (string_is(chunk.type, "CgBI"))
        return FAIL(err, STATUS_USAGE,
                    "this is Apple's CgBI variant of PNG, which Xcode makes for iOS apps" REMEDY
                    "make it a standard PNG first: xcrun -sdk iphoneos pngcrush "
                    "-revert-iphone-optimizations IN OUT");
    if (!string_is(chunk.type, "IHDR") || chunk.data.size != 13)
        return FAIL(err, STATUS_USAGE, "the file does not begin with a header (IHDR)" DAMAGED);
    return read_header(chunk.data, layout, err) &&
           extent_check_limit(layout->extent, source->pixel_limit, err);
}

// Of the samples as they are stored, before compression.
static size_t stored_size(const PngLayout *layout) {
    size_t bits = (size_t)png_stored_channels(layout->origin->colour) * layout->origin->bit_depth;
    return size_mul(extent_count(layout->extent), bits) / 8;
}

bool png_measure(Bytes start, const ImageSource *source, size_t *size, Error *err) {
    PngLayout layout = {.origin = &(PngOrigin){0}};
    size_t at;
    if (!read_start(start, source, &at, &layout, err))
        return false;
    // A poor encoder makes data larger, and may give each row a chunk and a block of its own.
    *size = size_add(size_mul(stored_size(&layout), 2), size_mul(layout.extent.height, 64));
    return true;
}

static bool check_whole(const PngLayout *layout, Error *err) {
    if (!layout->data.count)
        return FAIL(err, STATUS_USAGE, "the file has no image data (IDAT)" DAMAGED);
    if (layout->origin->colour == COLOUR_PALETTE && !layout->origin->palette.size)
        return FAIL(err, STATUS_USAGE, "the palette (PLTE) is missing" DAMAGED);
    size_t packed = 0;
    VEC_EACH (data, &layout->data)
        packed += data->size;
    return size_mul(packed, BEST_RATIO) >= stored_size(layout) ||
           FAIL(err, STATUS_USAGE, "%zu bytes of image data cannot hold %s pixels" DAMAGED, packed,
                extent_name(layout->extent).text);
}

// A damaged animation still counts as one, so that its frames are not lost unseen.
static void count_frames(const PngChunk *chunk, bool intact, uint32_t *controls,
                         PngAnimation *animation) {
    if (string_is(chunk->type, "acTL")) {
        animation->is_declared = true;
        animation->frames = intact && chunk->data.size == 8 ? big_endian_32(chunk->data.data) : 0;
    }
    *controls += string_is(chunk->type, "fcTL");
    animation->frames = MAX(animation->frames, *controls);
    animation->is_damaged |= !intact && string_in(chunk->type, animation_chunks);
}

bool png_scan(Arena *arena, Bytes file, const ImageSource *source, PngLayout *layout, Error *err) {
    *layout = (PngLayout){.origin = arena_alloc(arena, sizeof(PngOrigin))};
    if (!layout->origin)
        return FAIL_MEMORY(err);
    size_t at;
    if (!read_start(file, source, &at, layout, err))
        return false;
    PngChunk chunk;
    uint32_t controls = 0;
    for (bool intact; next_chunk(file, &at, &chunk, &intact, err);) {
        if (string_is(chunk.type, "IEND"))
            return arena_check(arena, err) && check_whole(layout, err);
        if (!string_is(chunk.type, "IDAT") &&
            !limit_check(arena->budget, LIMIT_CHUNK, chunk.data.size, err, "its %s chunk is",
                         chunk.type))
            return false;
        count_frames(&chunk, intact, &controls, &layout->origin->animation);
        if (!intact)
            notes_add(source->notes, NOTE_WARNING, "%s: ignored a damaged %s chunk", source->name,
                      chunk.type);
        else if (!take_chunk(arena, chunk, source, layout, err))
            return false;
    }
    return false;
}
