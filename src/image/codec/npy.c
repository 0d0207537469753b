#include "image/codec/npy.h"

#include "base/checked.h"
#include "image/codec/metadata.h"
#include "image/codec/npy_members.h"

#include <stdlib.h>
#include <string.h>

#define NPY_MAGIC "\x93NUMPY"
#define MALFORMED REMEDY "save it again with numpy.save"

enum { MAGIC_SIZE = 6, MAX_AXES = 4 };

typedef struct {
    Format format;
    Extent extent;
    size_t length, data_size; // in bytes: its own, and that of the numbers after it
    bool big_endian, fortran, planar, is_nchw;
    Records records;
    size_t type_at, type_length; // of the list of their members, in the dictionary
    size_t axes, shape[MAX_AXES], strides[MAX_AXES]; // with the channels last; in samples
} Header;

bool npy_is(Bytes file) {
    return file.size >= MAGIC_SIZE && memcmp(file.data, NPY_MAGIC, MAGIC_SIZE) == 0;
}

// The text after `'key':` in the header's dictionary; "" if there is none.
static const char *field(const char *dictionary, const char *key) {
    const char *at = strstr(dictionary, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static bool parse_type(const char *text, Header *header, Error *err) {
    size_t length = strcspn(text, "'\"");
    if (length == 3 && strchr("<>|=", text[0])) {
        size_t size = (size_t)(text[2] - '0');
        header->big_endian = text[0] == '>';
        if (text[1] == 'f')
            header->format.type = sample_float(size);
        else if (text[1] == 'b' && size == 1)
            header->format.type = SAMPLE_BOOL;
        else if (strchr("iu", text[1]))
            header->format.type = sample_integer(size, text[1] == 'i');
    }
    return header->format.type != SAMPLE_NONE ||
           FAIL(err, STATUS_USAGE,
                "the array's type '%.*s' is not a plain integer or float of up to 64 bits" REMEDY
                "convert it first, for example with astype('float32')",
                (int)MIN(length, 20), text);
}

static bool parse_shape(const char *text, Header *header, Error *err) {
    if (*text++ != '(')
        return FAIL(err, STATUS_USAGE, "the NPY header has no shape" MALFORMED);
    for (text += strspn(text, " "); *text != ')'; text += strspn(text, "L, ")) {
        if (!char_is_digit(*text))
            return FAIL(err, STATUS_USAGE, "the NPY header's shape is malformed" MALFORMED);
        char *end;
        unsigned long long length = strtoull(text, &end, 10);
        text = end;
        if (header->axes == MAX_AXES || length == 0 || length > UINT32_MAX)
            return FAIL(err, STATUS_USAGE,
                        "the array is empty, too long or has over 4 axes" REMEDY
                        "reshape it to (height, width, channels)");
        header->shape[header->axes++] = length;
    }
    return true;
}

static void move_last(size_t *three) {
    memcpy(three, (size_t[]){three[1], three[2], three[0]}, 3 * sizeof *three);
}

static void measure_image(Header *header) {
    size_t axes = header->axes;
    if (axes >= 3 && header->shape[axes - 1] <= 4)
        header->format.channels = (uint32_t)header->shape[--axes];
    uint32_t sides[3] = {1, 1, 1};
    for (size_t i = 0; i < axes && i < 3; i++)
        sides[i] = (uint32_t)header->shape[axes - 1 - i];
    header->extent = (Extent){sides[0], sides[1], sides[2]};
    header->data_size = size_mul(extent_count(header->extent), format_size(header->format));
}

static bool arrange_axes(Header *header, Error *err) {
    size_t axes = header->axes;
    for (size_t i = 0, stride = 1; i < axes; i++) {
        size_t axis = header->fortran ? i : axes - 1 - i;
        header->strides[axis] = stride;
        stride = size_mul(stride, header->shape[axis]);
    }
    bool is_one_of_batch = axes == MAX_AXES && header->shape[0] == 1;
    header->planar |= is_one_of_batch && header->shape[3] > 4;
    header->planar &= axes >= 3 && header->shape[axes - 3] <= 4;
    header->is_nchw = header->planar && is_one_of_batch;
    if (header->planar) {
        move_last(header->shape + axes - 3);
        move_last(header->strides + axes - 3);
    }
    if (axes == MAX_AXES && header->shape[3] > 4)
        return FAIL(err, STATUS_USAGE,
                    "the array has %zu channels, and an image has at most 4" REMEDY
                    "put the channels last, as in (depth, height, width, channels), or add "
                    "%s for (depth, channels, height, width)",
                    header->shape[3], SETTING("planes"));
    measure_image(header);
    return true;
}

// The members are one more axis, which is the innermost in either order.
static bool arrange_records(Header *header, const NpyMembers *members, Error *err) {
    Records *records = &header->records;
    if (header->axes == MAX_AXES || (header->fortran && header->axes > 1))
        return FAIL(err, STATUS_USAGE,
                    "an array of structs is read with up to 3 axes, in C order" REMEDY
                    "save it after ravel()");
    uint32_t sides[3] = {1, 1, 1};
    for (size_t i = 0; i < header->axes; i++)
        sides[i] = (uint32_t)header->shape[header->axes - 1 - i];
    *records = (Records){.size = members->size,
                         .axes = header->axes,
                         .extent = {sides[0], sides[1], sides[2]},
                         .are_channels = members->are_alike && members->count <= 4};
    size_t count = extent_count(records->extent);
    if (count > UINT32_MAX || (members->is_big_endian && !records->are_channels))
        return FAIL(err, STATUS_USAGE,
                    "the structs are too many, or have big-endian members" REMEDY
                    "save fewer, with astype(a.dtype.newbyteorder('<'))");
    header->format = records->are_channels ? (Format){members->type, (uint32_t)members->count}
                                           : (Format){SAMPLE_U8, 1};
    header->extent = records->are_channels ? records->extent
                                           : (Extent){(uint32_t)members->size, (uint32_t)count, 1};
    header->data_size = size_mul(count, members->size);
    header->big_endian = members->is_big_endian;
    header->fortran = header->planar = false;
    header->axes = header->strides[0] = 1;
    header->shape[0] = header->data_size / sample_size(header->format.type);
    return true;
}

// A member may have the name of a key, so a list of them is blanked once it is read.
static bool parse_dictionary(char *dictionary, Header *header, Error *err) {
    const char *type = field(dictionary, "descr");
    NpyMembers members = {0};
    if (*type == '[') {
        if (!npy_members_parse(type, &members, err))
            return false;
        header->type_at = (size_t)(type - dictionary);
        header->type_length = members.length;
        memset(dictionary + header->type_at, ' ', members.length);
    }
    const char *order = field(dictionary, "fortran_order");
    header->fortran = string_starts(order, "True");
    return (header->fortran || string_starts(order, "False") ||
            FAIL(err, STATUS_USAGE, "the NPY header is malformed" MALFORMED)) &&
           (members.size || parse_type(type, header, err)) &&
           parse_shape(field(dictionary, "shape"), header, err) &&
           (members.size ? arrange_records(header, &members, err) : arrange_axes(header, err));
}

static size_t dictionary_start(Bytes file) {
    return file.size > MAGIC_SIZE && file.data[MAGIC_SIZE] == 1 ? 10 : 12;
}

static size_t header_length(Bytes file) {
    size_t start = dictionary_start(file), length = 0;
    if (file.size >= start)
        memcpy(&length, file.data + 8, start - 8);
    return start + length;
}

static bool parse_header(Bytes file, const ImageSource *source, Header *header, Error *err) {
    size_t start = dictionary_start(file), end = header_length(file);
    if (file.size < end)
        return FAIL(err, STATUS_USAGE, "the NPY header is cut short" MALFORMED);
    Arena scratch = {0};
    Text dictionary = {.arena = &scratch};
    text_append(&dictionary, file.data + start, end - start);
    text_putc(&dictionary, ' ');
    *header = (Header){.format.channels = 1, .length = end, .planar = source->in_planes};
    bool ok = arena_check(&scratch, err) && parse_dictionary(dictionary.data, header, err);
    arena_free(&scratch);
    return ok;
}

static void copy_reordered(const Header *header, const uint8_t *from, uint8_t *to) {
    size_t size = sample_size(header->format.type), count = header->data_size / size;
    for (size_t i = 0; i < count; i++) {
        size_t place = 0;
        for (size_t axis = header->axes, rest = i; axis--;) {
            place += rest % header->shape[axis] * header->strides[axis];
            rest /= header->shape[axis];
        }
        for (size_t b = 0; b < size; b++)
            *to++ = from[place * size + (header->big_endian ? size - 1 - b : b)];
    }
}

bool npy_measure(Bytes start, const ImageSource *source, size_t *size, Error *err) {
    Header header;
    if (!parse_header(start, source, &header, err))
        return false;
    *size = header.data_size;
    return extent_check_limit(header.extent, source->pixel_limit, err);
}

bool npy_find_end(Bytes start, const ImageSource *source, Scan *scan) {
    Header header;
    if (start.size < header_length(start))
        return false;
    scan->at = parse_header(start, source, &header, &(Error){0})
                   ? size_add(header.length, header.data_size)
                   : start.size;
    return scan->at <= start.size;
}

static void note_planes(const Header *header, const ImageSource *source) {
    const size_t *shape = header->shape;
    if (header->axes == 3 && (shape[0] == 3 || shape[0] == 4) && shape[2] > 4 && !header->planar)
        notes_add(source->notes, NOTE_NOTICE,
                  "%s has the shape (%zu, %zu, %zu), and is read as %zu grey slices; %s "
                  "reads it as one %s picture",
                  source->name, shape[0], shape[1], shape[2], shape[0], SETTING("planes"),
                  shape[0] == 3 ? "RGB" : "RGBA");
}

bool npy_decode(Arena *arena, Bytes file, const ImageSource *source, Image *image, Error *err) {
    Header header;
    if (!parse_header(file, source, &header, err) ||
        !extent_check_limit(header.extent, source->pixel_limit, err))
        return false;
    if (file.size - header.length < header.data_size)
        return FAIL(err, STATUS_USAGE, "the file is cut short: %zu of %zu bytes of data" MALFORMED,
                    file.size - header.length, header.data_size);
    if (!image_create(arena, header.extent, header.format, image, err))
        return false;
    note_planes(&header, source);
    if (header.fortran || header.big_endian || header.planar)
        copy_reordered(&header, file.data + header.length, image->pixels);
    else
        memcpy(image->pixels, file.data + header.length, header.data_size);
    for (size_t i = 0; header.format.type == SAMPLE_BOOL && i < header.data_size; i++)
        image->pixels[i] = image->pixels[i] != 0;
    Stored stored = {.format = "NPY", .is_nchw = header.is_nchw, .records = header.records};
    if (header.records.size) {
        const char *dictionary = (const char *)file.data + dictionary_start(file);
        stored.details = arena_strndup(arena, dictionary + header.type_at, header.type_length);
        // They have been put in the host's order, and are written so.
        stored.records.type = header.big_endian ? NULL : stored.details;
    }
    return metadata_attach(arena, image, stored, false, err);
}

// An axis of one channel is there only where the shape would be misread without it.
static void put_shape(Text *header, Extent extent, uint32_t channels, bool in_planes) {
    bool has_channels = channels > 1 || (extent.depth > 1 &&
                                         (extent.width <= 4 || (in_planes && extent.depth <= 4)));
    if (extent.depth > 1)
        text_printf(header, "%u, ", extent.depth);
    if (has_channels && in_planes)
        text_printf(header, "%u, ", channels);
    text_printf(header, "%u, %u", extent.height, extent.width);
    if (has_channels && !in_planes)
        text_printf(header, ", %u", channels);
}

static void put_planes(Text *file, const Image *image) {
    size_t size = sample_size(image->format.type), step = format_size(image->format),
           slice = image_size(image) / image->extent.depth;
    for (size_t start = 0; start < image_size(image); start += slice)
        for (size_t channel = 0; channel < step; channel += size)
            for (size_t at = channel; at < slice; at += step)
                text_append(file, image->pixels + start + at, size);
}

static void put_records(Text *header, const Records *records, Extent extent) {
    text_printf(header, "%s, 'fortran_order': False, 'shape': (", records->type);
    if (records->axes > 2 || extent.depth > 1)
        text_printf(header, "%u, ", extent.depth);
    if (records->axes > 1 || extent.depth > 1 || extent.height > 1)
        text_printf(header, "%u, %u", extent.height, extent.width);
    else
        text_printf(header, "%u,", extent.width);
}

// The first version's header is short, and in Latin-1.
static void put_header(Text *file, Text *header) {
    enum { ALIGNMENT = 64 }; // NumPy's, for the data
    bool is_plain = header->length < UINT16_MAX - ALIGNMENT;
    for (size_t i = 0; i < header->length; i++)
        is_plain &= utf8_length(header->data + i, header->length - i) < 2;
    size_t start = is_plain ? 10 : 12;
    text_printf(header, "%*s\n", (int)(ALIGNMENT - 1 - (start + header->length) % ALIGNMENT), "");
    text_puts(file, NPY_MAGIC);
    text_append(file, (uint8_t[]){is_plain ? 1 : 3, 0}, 2);
    text_append(file, &header->length, start - 8);
    text_append(file, header->data, header->length);
}

// A kernel may have changed the channels of what was read as structs.
static bool holds_records(const Image *image, const Records *records) {
    return records->are_channels
               ? format_size(image->format) == records->size
               : image_size(image) == extent_count(records->extent) * records->size;
}

bool npy_encode(const Image *image, Encoding encoding, Text *file, Error *err) {
    static const Stored nothing;
    const Stored *stored = image->stored ? image->stored : &nothing;
    const Records *records =
        holds_records(image, &stored->records) ? &stored->records : &nothing.records;
    SampleType type = image->format.type;
    Extent extent = image->extent;
    bool in_planes = !records->type && (encoding.in_planes || stored->is_nchw);
    Text header = {.arena = file->arena};
    text_puts(&header, "{'descr': ");
    if (records->type)
        put_records(&header, records, records->are_channels ? extent : records->extent);
    else
        text_printf(&header, "'%c%c%zu', 'fortran_order': False, 'shape': (",
                    sample_size(type) == 1 ? '|' : '<', sample_name(type)[0], sample_size(type));
    if (stored->is_nchw)
        text_printf(&header, "%u, %u, %u, %u", extent.depth, image->format.channels, extent.height,
                    extent.width);
    else if (!records->type)
        put_shape(&header, extent, image->format.channels, in_planes);
    text_puts(&header, "), }");
    put_header(file, &header);
    if (in_planes)
        put_planes(file, image);
    else
        text_append(file, image->pixels, image_size(image));
    return arena_check(file->arena, err);
}
