#include "image/codec/netpbm.h"

#include "base/checked.h"
#include "image/codec/metadata.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Bytes file;
    size_t at;
    bool has_run_out; // so more bytes might mend what failed
} Cursor;

typedef struct {
    const char *name;
    bool is_text, is_bitmap, is_cmyk;
    Extent extent;
    Format format;
    uint32_t maximum;
    double scale; // of a PFM; negative for little-endian samples
    size_t length;
} Header;

typedef struct {
    char text[40];
} Word;

bool netpbm_is(Bytes file) {
    return file.size >= 3 && file.data[0] == 'P' && file.data[1] &&
           strchr("1234567Ff", file.data[1]) &&
           (char_is_space((char)file.data[2]) || file.data[2] == '#');
}

// -1 at the end.
static int peek(Cursor *c) {
    c->has_run_out |= c->at >= c->file.size;
    return c->at < c->file.size ? c->file.data[c->at] : -1;
}

static void skip_to_line_end(Cursor *c) {
    while (peek(c) >= 0 && peek(c) != '\n' && peek(c) != '\r')
        c->at++;
}

static void skip_blanks(Cursor *c) {
    while (peek(c) == '#' || char_is_space((char)peek(c)))
        if (c->file.data[c->at++] == '#')
            skip_to_line_end(c);
}

static bool is_at_word_end(Cursor *c) {
    return peek(c) < 0 || peek(c) == '#' || char_is_space((char)peek(c));
}

static Word read_word(Cursor *c) {
    Word word = {""};
    skip_blanks(c);
    for (size_t i = 0; i < sizeof word.text - 1 && !is_at_word_end(c); i++)
        word.text[i] = (char)c->file.data[c->at++];
    return word;
}

// A bitmap's digits need nothing between them.
static bool read_number(Cursor *c, bool is_bit, uint32_t *number) {
    skip_blanks(c);
    size_t start = c->at;
    uint64_t value = 0;
    while (!(is_bit && c->at > start) && char_is_digit((char)peek(c)) && value <= UINT32_MAX)
        value = 10 * value + (uint64_t)(c->file.data[c->at++] - '0');
    *number = (uint32_t)value;
    return c->at > start && value <= UINT32_MAX && (is_bit || is_at_word_end(c));
}

static bool read_pam_fields(Cursor *c, Header *h) {
    static const char *const keys[] = {"WIDTH", "HEIGHT", "DEPTH", "MAXVAL"};
    uint32_t *const fields[] = {&h->extent.width, &h->extent.height, &h->format.channels,
                                &h->maximum};
    for (Word key = read_word(c); !string_is(key.text, "ENDHDR"); key = read_word(c)) {
        int index = string_index(key.text, keys, COUNT_OF(keys));
        if (string_is(key.text, "TUPLTYPE")) {
            size_t start = c->at;
            skip_to_line_end(c);
            h->is_cmyk |= memmem(c->file.data + start, c->at - start, "CMYK", 4) != NULL;
        } else if (index < 0 || !read_number(c, false, fields[index])) {
            return false;
        }
    }
    skip_to_line_end(c);
    return true;
}

static bool read_fields(Cursor *c, char kind, Header *h) {
    if (kind == '7')
        return read_pam_fields(c, h);
    h->format.channels = strchr("36F", kind) ? 3 : 1;
    h->maximum = 1;
    if (!read_number(c, false, &h->extent.width) || !read_number(c, false, &h->extent.height))
        return false;
    if (char_is_digit(kind))
        return h->is_bitmap || read_number(c, false, &h->maximum);
    Word scale = read_word(c);
    char *end;
    h->scale = strtod(scale.text, &end);
    return !*end && isfinite(h->scale) && h->scale != 0;
}

// One blank ends the header. A CR LF counts as one where the first line ends so too.
static void end_header(Cursor *c) {
    if (peek(c) == '#')
        skip_to_line_end(c);
    bool is_return = peek(c) == '\r';
    const uint8_t *feed = memchr(c->file.data, '\n', c->at);
    c->at++;
    c->at += is_return && feed && feed[-1] == '\r' && peek(c) == '\n';
}

static bool read_header(Cursor *c, const ImageSource *source, Header *h, Error *err) {
    static const char *const names[] = {"PBM", "PGM", "PPM", "PBM", "PGM", "PPM", "PAM"};
    if (!netpbm_is(c->file))
        return FAIL(err, STATUS_USAGE, "it does not start as a Netpbm file" REMEDY_DAMAGED);
    char kind = (char)c->file.data[1];
    *h = (Header){.name = char_is_digit(kind) ? names[kind - '1'] : "PFM",
                  .is_text = kind <= '3',
                  .is_bitmap = kind == '1' || kind == '4',
                  .extent.depth = 1};
    c->at = 2;
    bool is_read = read_fields(c, kind, h);
    if (is_read)
        end_header(c);
    h->length = c->at;
    h->format.type = h->scale != 0 ? SAMPLE_F32 : h->maximum > UINT8_MAX ? SAMPLE_U16 : SAMPLE_U8;
    if (c->has_run_out || !is_read)
        return FAIL(err, STATUS_USAGE, "the %s header is %s at byte %zu" REMEDY_DAMAGED, h->name,
                    c->has_run_out ? "cut short" : "malformed", MIN(c->at, c->file.size));
    if (!extent_count(h->extent) || !h->format.channels || !h->maximum || h->maximum > UINT16_MAX)
        return FAIL(
            err, STATUS_USAGE,
            "the %s header gives a size of 0, or a maximum outside 1 to 65535" REMEDY_DAMAGED,
            h->name);
    if (h->format.channels > 4 || h->is_cmyk)
        return FAIL(err, STATUS_USAGE,
                    "this PAM has %u channels%s, and an image has at most red, green, blue and "
                    "alpha" REMEDY "convert it, or pick some with pamchannel",
                    h->format.channels, h->is_cmyk ? " of CMYK" : "");
    return extent_check_limit(h->extent, source->pixel_limit, err);
}

static size_t sample_count(const Header *h) {
    return size_mul(extent_count(h->extent), h->format.channels);
}

// For text, the least.
static size_t data_size(const Header *h) {
    if (h->is_text)
        return h->is_bitmap ? sample_count(h) : size_mul(sample_count(h), 2) - 1;
    return h->is_bitmap ? size_mul(size_div_up(h->extent.width, 8), h->extent.height)
                        : size_mul(sample_count(h), sample_size(h->format.type));
}

bool netpbm_measure(Bytes start, const ImageSource *source, size_t *size, Error *err) {
    enum { ROOM_FOR_TEXT = 8 };
    Cursor c = {.file = start};
    Header h;
    Error problem = {0};
    *size = 0;
    if (read_header(&c, source, &h, &problem))
        *size = size_mul(data_size(&h), h.is_text ? ROOM_FOR_TEXT : 1);
    else if (!c.has_run_out) // else its comments are longer than the start
        *err = problem;
    return *size || c.has_run_out;
}

bool netpbm_find_end(Bytes start, const ImageSource *source, Scan *scan) {
    Cursor c = {.file = start};
    Header h;
    bool is_sound = read_header(&c, source, &h, &(Error){0});
    if (is_sound && !h.is_text) {
        scan->at = size_add(h.length, data_size(&h));
        return scan->at <= start.size;
    }
    c.at = MAX(c.at, scan->at);
    for (uint32_t number; is_sound && scan->count < sample_count(&h); scan->count++) {
        is_sound = read_number(&c, h.is_bitmap, &number);
        if (c.has_run_out)
            return false;
        scan->at = c.at;
    }
    scan->at = is_sound || c.has_run_out ? scan->at : start.size;
    return !c.has_run_out;
}

static bool store(const Header *h, uint32_t value, Image *image, size_t index, Error *err) {
    if (value > h->maximum)
        return FAIL(err, STATUS_USAGE,
                    "sample %zu is %u, over the file's maximum of %u" REMEDY_DAMAGED, index + 1,
                    value, h->maximum);
    value = h->is_bitmap ? !value : value;
    if (h->format.type == SAMPLE_U8)
        image->pixels[index] = (uint8_t)((value * UINT8_MAX + h->maximum / 2) / h->maximum);
    else
        memcpy(image->pixels + 2 * index,
               &(uint16_t){(uint16_t)((value * UINT16_MAX + h->maximum / 2) / h->maximum)}, 2);
    return true;
}

static bool read_text(Cursor *c, const Header *h, const ImageSource *source, Image *image,
                      Error *err) {
    uint32_t value = 0;
    for (size_t i = 0, count = sample_count(h); i < count; i++) {
        if (!read_number(c, h->is_bitmap, &value))
            return FAIL(
                err, STATUS_USAGE, "the %s file %s, at sample %zu of %zu" REMEDY_DAMAGED, h->name,
                c->has_run_out ? "is cut short" : "has something that is no number", i + 1, count);
        if (!store(h, value, image, i, err))
            return false;
    }
    if (c->has_run_out && value && 10 * value <= h->maximum)
        notes_add(source->notes, NOTE_WARNING,
                  "%s ends at a digit, with no line end, so its last sample may be cut short",
                  source->name);
    skip_blanks(c);
    return !char_is_digit((char)peek(c)) ||
           FAIL(err, STATUS_USAGE,
                "the %s file has more samples than its size of %s takes" REMEDY
                "correct the size in its header",
                h->name, extent_name(h->extent).text);
}

static bool read_binary(const uint8_t *data, const Header *h, Image *image, Error *err) {
    size_t width = h->extent.width, pitch = size_div_up(width, 8);
    if (h->maximum == UINT8_MAX) {
        memcpy(image->pixels, data, image_size(image));
        return true;
    }
    for (size_t i = 0, count = sample_count(h); i < count; i++) {
        uint32_t value =
            h->is_bitmap
                ? (uint32_t)data[i / width * pitch + i % width / 8] >> (7 - i % width % 8) & 1U
            : h->format.type == SAMPLE_U8 ? data[i]
                                          : (uint32_t)data[2 * i] << 8 | data[2 * i + 1];
        if (!store(h, value, image, i, err))
            return false;
    }
    return true;
}

// The bottom row comes first.
static void read_floats(const uint8_t *data, const Header *h, Image *image) {
    size_t row = image_row_size(image), turn = h->scale > 0 ? 3 : 0;
    for (size_t y = h->extent.height; y--; data += row)
        for (size_t i = 0; i < row; i++)
            image->pixels[y * row + i] = data[i ^ turn];
}

static void note_scale(const Header *h, const ImageSource *source) {
    unsigned white = h->format.type == SAMPLE_U8 ? UINT8_MAX : UINT16_MAX;
    if (h->scale != 0 && fabs(h->scale) != 1)
        notes_add(source->notes, NOTE_NOTICE, "%s states a scale of %g, which is not applied",
                  source->name, fabs(h->scale));
    else if (h->maximum != 1 && h->maximum != white)
        notes_add(source->notes, NOTE_NOTICE, "%s has the maximum %u, which is scaled to %u",
                  source->name, h->maximum, white);
}

bool netpbm_decode(Arena *arena, Bytes file, const ImageSource *source, Image *image, Error *err) {
    Cursor c = {.file = file};
    Header h;
    if (!read_header(&c, source, &h, err))
        return false;
    if (file.size - h.length < data_size(&h))
        return FAIL(err, STATUS_USAGE,
                    "the %s file is cut short: %zu of %s%zu bytes of data" REMEDY_DAMAGED, h.name,
                    file.size - h.length, h.is_text ? "at least " : "", data_size(&h));
    if (!image_reserve(arena, h.extent, h.format, image, err))
        return false;
    note_scale(&h, source);
    const char *details = h.scale != 0 ? "floats"
                                       : arena_printf(arena, "%s, maximum %u",
                                                      h.is_text ? "text" : "binary", h.maximum);
    if (h.scale != 0)
        read_floats(file.data + h.length, &h, image);
    else if (!(h.is_text ? read_text(&c, &h, source, image, err)
                         : read_binary(file.data + h.length, &h, image, err)))
        return false;
    return metadata_attach(arena, image, (Stored){.format = h.name, .details = details}, true, err);
}
