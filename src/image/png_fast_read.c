#include "image/png_fast.h"

#ifdef HAVE_ISAL
#include "base/checked.h"
#include "image/png_filter.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <string.h>

// Inflated rows are unfiltered while they are still in the cache.
enum { BATCH_SIZE = 256 << 10, MAX_ROW_SIZE = 1 << 30 };

uint32_t png_checksum(const uint8_t *bytes, size_t size) {
    return crc32_gzip_refl(0, bytes, size);
}

typedef struct {
    struct inflate_state state;
    const Bytes *next, *end;
    size_t taken; // of the next chunk
    uint8_t input[BATCH_SIZE / 2];
    uint32_t adler;
} Stream;

// Chunks are joined, since they are often small, and ISA-L copies its whole window at each call.
static bool stream_has_input(Stream *s) {
    if (s->state.avail_in)
        return true;
    s->state.next_in = s->input;
    while (s->state.avail_in < sizeof s->input && s->next != s->end) {
        size_t size = MIN(s->next->size - s->taken, sizeof s->input - s->state.avail_in);
        memcpy(s->input + s->state.avail_in, s->next->data + s->taken, size);
        s->state.avail_in += (uint32_t)size;
        s->taken = s->taken + size == s->next->size ? 0 : s->taken + size;
        s->next += !s->taken;
    }
    return s->state.avail_in;
}

static bool stream_start(Stream *s, const PngLayout *layout) {
    isal_inflate_init(&s->state);
    s->next = layout->data.items;
    s->end = s->next + layout->data.count;
    s->adler = 1;
    unsigned header = 0;
    for (int i = 0; i < 2; i++, s->state.avail_in--) {
        if (!stream_has_input(s))
            return false;
        header = header << 8 | *s->state.next_in++;
    }
    return header % 31 == 0 && (header & 0x8f20) == 0x0800;
}

// Gives how many bytes there were, or SIZE_MAX for a stream that is damaged or cut short.
static size_t stream_read(Stream *s, uint8_t *to, size_t size) {
    s->state.next_out = to;
    s->state.avail_out = (uint32_t)size;
    while (s->state.avail_out && s->state.block_state != ISAL_BLOCK_FINISH) {
        bool has_input = stream_has_input(s);
        uint32_t room = s->state.avail_out, input = s->state.avail_in;
        if (isal_inflate(&s->state) != ISAL_DECOMP_OK ||
            (s->state.avail_out == room && (!has_input || s->state.avail_in == input) &&
             s->state.block_state != ISAL_BLOCK_FINISH))
            return SIZE_MAX;
    }
    s->adler = isal_adler32(s->adler, to, size - s->state.avail_out);
    return size - s->state.avail_out;
}

static uint32_t stated_adler(const PngLayout *layout) {
    uint32_t adler = 0, shift = 0;
    for (size_t i = layout->data.count; i--;)
        for (size_t at = layout->data.items[i].size; at-- && shift < 32; shift += 8)
            adler |= (uint32_t)layout->data.items[i].data[at] << shift;
    return adler;
}

static bool read_rows(Stream *s, Image *image, uint8_t *batch, size_t batch_rows,
                      const uint8_t *zeroes) {
    RowUnfilterer *unfilter = png_row_unfilterer();
    size_t size = image_row_size(image), height = image->extent.height;
    for (size_t y = 0; y < height;) {
        size_t rows = MIN(batch_rows, height - y);
        if (stream_read(s, batch, rows * (size + 1)) != rows * (size + 1))
            return false;
        for (const uint8_t *at = batch; rows--; at += size + 1, y++) {
            uint8_t *row = image->pixels + y * size;
            if (*at >= ROW_FILTERS)
                return false;
            unfilter(*at, row, at + 1, y ? row - size : zeroes, size, format_size(image->format));
        }
    }
    return stream_read(s, batch, 1) == 0;
}

bool png_fast_decode(const PngLayout *layout, Image *image) {
    const PngOrigin *origin = layout->origin;
    size_t size = image_row_size(image), batch_rows = MAX(BATCH_SIZE / (size + 1), 1);
    if (origin->interlaced || origin->colour == COLOUR_PALETTE || origin->bit_depth < 8 ||
        origin->transparency.size || size > MAX_ROW_SIZE)
        return false;
    Arena scratch = {0};
    Stream *stream = arena_alloc(&scratch, sizeof *stream);
    uint8_t *batch = arena_resize(&scratch, NULL, batch_rows * (size + 1)),
            *zeroes = arena_alloc(&scratch, size);
    bool ok = stream && batch && zeroes && stream_start(stream, layout) &&
              read_rows(stream, image, batch, batch_rows, zeroes) &&
              stream->adler == stated_adler(layout);
    if (ok && origin->bit_depth == 16)
        png_swap_samples(image->pixels, image->pixels, image_size(image));
    arena_free(&scratch);
    return ok;
}
#else
#include <zlib.h>

uint32_t png_checksum(const uint8_t *bytes, size_t size) {
    return (uint32_t)crc32_z(0, bytes, size);
}

bool png_fast_decode(const PngLayout *layout, Image *image) {
    (void)layout, (void)image;
    return false;
}
#endif
