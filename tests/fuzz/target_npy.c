// An array that is read survives being written.
#include "fuzz.h"

#include "image/codec/npy.h"

#include <string.h>

static const ImageSource source = {.name = "fuzz.npy", .pixel_limit = DEFAULT_PIXEL_LIMIT};

static bool run(Arena *arena, Bytes input, Error *err) {
    Image image, back;
    if (!npy_decode(arena, input, &source, &image, err))
        return false;
    PROMISE(image_size(&image) && image_size(&image) < input.size);
    Text file = {.arena = arena};
    PROMISE(npy_encode(&image, (Encoding){0}, &file, err) && npy_is(text_bytes(&file)));
    PROMISE(npy_decode(arena, text_bytes(&file), &source, &back, err));
    PROMISE(extent_equal(back.extent, image.extent) && format_equal(back.format, image.format));
    PROMISE(memcmp(back.pixels, image.pixels, image_size(&image)) == 0);
    return true;
}

static void make_seeds(Arena *arena, Samples *seeds) {
    static const char *const arrays[][3] = {
        {"'|u1'", "False", "3, 4, 4"},
        {"'>f4'", "True", "2, 3, 2, 2"},
        {"'<i2'", "True", "2, 3, 5"},
        {"'>u8'", "False", "7,"},
        {"'<f2'", "False", "4L, 5L"},
        {"'|b1'", "False", ""},
        {"[('x', '<f4'), ('v', '<f4', (2,))]", "False", "2, 3"},
        {"[('a', '|u1'), ('', '|V3'), ('b', [('c', '<i2', (2, 2))])]", "False", "4,"},
    };
    for (size_t i = 0; i < COUNT_OF(arrays); i++) {
        const char *header =
            arena_printf(arena, "{'descr': %s, 'fortran_order': %s, 'shape': (%s), }\n",
                         arrays[i][0], arrays[i][1], arrays[i][2]);
        uint8_t version_and_length[6] = {i % 2 ? 2 : 1, 0, (uint8_t)strlen(header)};
        Text file = {.arena = arena};
        text_puts(&file, "\x93NUMPY");
        text_append(&file, version_and_length, i % 2 ? 6 : 4);
        text_puts(&file, header);
        for (char sample = 0; sample < 96; sample++)
            text_putc(&file, sample);
        VEC_ADD(arena, seeds, text_bytes(&file));
    }
}

const FuzzTarget npy_target = {"npy", run, NULL, make_seeds};
