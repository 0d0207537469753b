// A JPEG, a TIFF or a Netpbm file that is read survives being written; and a stream that is read
// picture by picture has those that the same bytes have as a file.
#include "fuzz.h"

#include "image/codec/file_formats.h"
#include "image/codec/frame_reader.h"
#include "image/codec/metadata.h"
#include "image/codec/sequence.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PIXEL_LIMIT = 1 << 16 };

static const ImageSource source = {.name = "fuzz", .pixel_limit = PIXEL_LIMIT};

static bool are_equal(const Image *a, const Image *b) {
    return extent_equal(a->extent, b->extent) && format_equal(a->format, b->format) &&
           memcmp(a->pixels, b->pixels, image_size(a)) == 0;
}

static bool encode(const Image *image, FileFormatId id, unsigned level, Text *file) {
    Encoding encoding = {.format = &file_formats[id], .level = level, .quality = 80};
    return encoding.format->encode(image, encoding, file, &(Error){0});
}

// The end must be the same however the bytes come.
static void check_end(const FileFormat *format, Bytes input) {
    Scan whole = {0}, stepped = {0};
    bool ends = format->find_end(input, &source, &whole), is_found = false;
    for (size_t size = FILE_FORMAT_MAGIC_SIZE; !is_found && size < input.size; size += 3)
        is_found = format->find_end((Bytes){input.data, size}, &source, &stepped);
    is_found = is_found || format->find_end(input, &source, &stepped);
    PROMISE(ends == is_found && (!ends || (whole.at == stepped.at && whole.at <= input.size)));
}

static bool run_as(FileFormatId id, Arena *arena, Bytes input, Error *err) {
    const FileFormat *format = &file_formats[id];
    Image image, back;
    if (!format->recognise(input))
        return FAIL(err, STATUS_USAGE, "another format");
    bool is_measured = format->measure(input, &source, &(size_t){0}, &(Error){0});
    if (!format->decode(arena, input, &source, &image, err))
        return false;
    PROMISE(is_measured && image_size(&image) && extent_count(image.extent) <= PIXEL_LIMIT);
    if (format->find_end)
        check_end(format, input);
    Text file = {.arena = arena};
    id = id == FILE_PAM && sample_is_float(image.format.type) ? FILE_PFM : id;
    PROMISE(encode(&image, id, 1, &file));
    PROMISE(format->decode(arena, text_bytes(&file), &source, &back, err));
    PROMISE(format->is_lossy ? extent_equal(image.extent, back.extent) : are_equal(&image, &back));
    PROMISE(image_orientation(&image) == image_orientation(&back));
    return true;
}

static bool run_netpbm(Arena *arena, Bytes input, Error *err) {
    return run_as(FILE_PAM, arena, input, err);
}

static bool run_jpeg(Arena *arena, Bytes input, Error *err) {
    PROMISE(exif_orientation(input) <= 8);
    return run_as(FILE_JPEG, arena, input, err);
}

static bool run_tiff(Arena *arena, Bytes input, Error *err) {
    return run_as(FILE_TIFF, arena, input, err);
}

static bool run_stream(Arena *arena, Bytes input, Error *err) {
    int memory = memfd_create("stream", MFD_CLOEXEC);
    PROMISE(memory >= 0 && write(memory, input.data, input.size) == (ssize_t)input.size);
    Budget budget = {.limits.chosen[LIMIT_PIXELS] = PIXEL_LIMIT, .threads = 1};
    FrameReader reader = {.arena.budget = &budget,
                          .path = arena_printf(arena, "/proc/self/fd/%d", memory),
                          .stop = -1};
    Image frame, image = {0};
    bool ok, agrees = true;
    while ((ok = frame_reader_next(&reader, arena, NULL, &frame, err)) && frame.pixels) {
        Image before = image;
        Error *unused = &(Error){0};
        agrees = agrees &&
                 (before.pixels ? sequence_length(&before).images > 1 &&
                                      sequence_next(arena, &before, &image, unused)
                                : sequence_decode(arena, input, &source, &image, unused)) &&
                 are_equal(&frame, &image);
    }
    PROMISE(agrees || !ok);
    frame_reader_close(&reader);
    close(memory);
    return ok;
}

// It is empty in a build that cannot write the format.
static Bytes sample(Arena *arena, FileFormatId id, Format format, uint32_t depth, unsigned level) {
    static const Stored turned = {.orientation = 6};
    Image image;
    Text file = {.arena = arena};
    PROMISE(image_create(arena, (Extent){9, 5, depth}, format, &image, &(Error){0}));
    for (size_t i = 0; i < image_size(&image); i++)
        image.pixels[i] = (uint8_t)(i * i / 7);
    image.stored = &turned;
    (void)encode(&image, id, level, &file);
    return text_bytes(&file);
}

static void make_netpbm_seeds(Arena *arena, Samples *seeds) {
    static const char *const typed[] = {
        "P1\n# a comment\n3 2\n010\n1 1 0\n", "P2 2 2 1000 0 1 500 1000\n",
        "P3\r\n1 2\r\n7#seven\r\n1 2 3\r\n4 5 6\r\n", "P4 9 2\nabcd", "P5\r\n2 1\r\n100\r\n\1\2"};
    for (size_t i = 0; i < COUNT_OF(typed); i++)
        VEC_ADD(arena, seeds, (Bytes){(const uint8_t *)typed[i], strlen(typed[i])});
    VEC_ADD(arena, seeds, sample(arena, FILE_PPM, (Format){SAMPLE_U8, 3}, 1, 0));
    VEC_ADD(arena, seeds, sample(arena, FILE_PAM, (Format){SAMPLE_U16, 2}, 1, 0));
    VEC_ADD(arena, seeds, sample(arena, FILE_PFM, (Format){SAMPLE_F32, 1}, 1, 0));
}

static void make_jpeg_seeds(Arena *arena, Samples *seeds) {
    for (uint32_t channels = 1; channels <= 3; channels += 2)
        VEC_ADD(arena, seeds, sample(arena, FILE_JPEG, (Format){SAMPLE_U8, channels}, 1, 0));
}

static void make_tiff_seeds(Arena *arena, Samples *seeds) {
    VEC_ADD(arena, seeds, sample(arena, FILE_TIFF, FORMAT_RGBA8, 1, 0));
    VEC_ADD(arena, seeds, sample(arena, FILE_TIFF, (Format){SAMPLE_U16, 1}, 3, 1));
    VEC_ADD(arena, seeds, sample(arena, FILE_TIFF, (Format){SAMPLE_F32, 3}, 2, 0));
}

static void make_stream_seeds(Arena *arena, Samples *seeds) {
    static const FileFormatId ids[] = {FILE_PNG, FILE_PPM, FILE_NPY, FILE_PAM, FILE_JPEG};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        Text stream = {.arena = arena};
        for (size_t j = 0; j < 2; j++) {
            Bytes one = sample(arena, ids[i / (j + 1)], (Format){SAMPLE_U8, 3}, 1, 1);
            text_append(&stream, one.data, one.size);
        }
        text_puts(&stream, "P2 1 1 9 4\n");
        VEC_ADD(arena, seeds, text_bytes(&stream));
    }
}

const FuzzTarget netpbm_target = {"netpbm", run_netpbm, NULL, make_netpbm_seeds},
                 jpeg_target = {"jpeg", run_jpeg, NULL, make_jpeg_seeds},
                 tiff_target = {"tiff", run_tiff, NULL, make_tiff_seeds},
                 stream_target = {"stream", run_stream, NULL, make_stream_seeds};
