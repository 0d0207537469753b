#include "image/image_file.h"

#include "base/checked.h"
#include "base/file.h"
#include "image/npy.h"
#include "image/png_chunks.h"

#include <stdio.h>
#include <string.h>

bool image_read(Arena *arena, const char *path, size_t pixel_limit, Notes *notes, Image *image,
                Error *err) {
    // Room for the widest pixels uncompressed, and for any metadata.
    size_t byte_limit = size_add(size_mul(pixel_limit, 32), (size_t)1 << 28);
    Text file = {.arena = arena};
    if (!file_read(path, byte_limit, &file, err))
        return false;
    ImageSource source = {path_shown(path), pixel_limit, notes};
    Bytes bytes = text_bytes(&file);
    bool ok = npy_is(bytes) ? npy_decode(arena, bytes, &source, image, err)
                            : png_decode(arena, bytes, &source, image, err);
    arena_release(arena, file.data);
    if (!ok)
        error_prefix(err, source.name);
    return ok;
}

bool path_is_npy(const char *path) {
    return string_ends(path, ".npy");
}

bool path_is_image(const char *path) {
    return string_ends(path, ".png") || string_ends(path, ".apng") || path_is_npy(path);
}

bool file_holds_image(const char *path) {
    uint8_t start[PNG_MAGIC_SIZE] = {0};
    FILE *file = file_is_regular(path) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    Bytes bytes = {start, fread(start, 1, sizeof start, file)};
    fclose(file);
    return npy_is(bytes) || memcmp(start, PNG_MAGIC, sizeof start) == 0;
}

bool image_check_output_name(const char *path, Error *err) {
    static const char *const others[] = {".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff",
                                         ".exr", ".pgm",  ".ppm",  ".cu",  ".cuh", ".ptx"};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (string_ends(path, others[i]))
            return FAIL(err, STATUS_USAGE,
                        "%s: images are written as PNG or NPY, not as %s" REMEDY
                        "end the output's name with .png or .npy",
                        path, others[i]);
    return true;
}
