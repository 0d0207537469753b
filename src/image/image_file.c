#include "image/image_file.h"

#include "base/checked.h"
#include "base/file.h"
#include "image/npy.h"
#include "image/png_chunks.h"
#include "image/sequence.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { START_SIZE = 64 << 10, SLACK = 1 << 20 };

// The header says how much of a file can be pixels, so a wrong one is refused before it is read.
static bool read_bytes(const File *file, const ImageSource *source, Text *contents, Error *err) {
    if (!file_read_start(file, START_SIZE, contents, err))
        return false;
    if (contents->length < START_SIZE)
        return true;
    Bytes start = text_bytes(contents);
    size_t size;
    if (!(npy_is(start) ? npy_measure(contents->arena, start, source, &size, err)
                        : png_measure(start, source, &size, err))) {
        error_prefix(err, source->name);
        return false;
    }
    return file_read_rest(file, LIMIT_CHUNK, size_add(size, SLACK), contents, err);
}

bool image_read(Arena *arena, const char *path, size_t pixel_limit, Notes *notes, Image *image,
                Error *err) {
    ImageSource source = {path_shown(path), pixel_limit, notes};
    Text contents = {.arena = arena};
    File file;
    bool is_read = file_open(path, &file, err) && read_bytes(&file, &source, &contents, err);
    file_close(&file);
    if (!is_read)
        return false;
    bool ok = sequence_decode(arena, text_bytes(&contents), &source, image, err);
    if (!ok || sequence_length(image).images == 1)
        arena_release(arena, contents.data);
    if (!ok)
        error_prefix(err, source.name);
    return ok;
}

bool path_is_npy(const char *path) {
    return string_ends(path, ".npy");
}

bool path_is_image(const char *path) {
    return string_ends(path, ".png") || string_ends(path, ".apng") || path_is_npy(path) ||
           string_ends(path, ".npz");
}

bool file_holds_image(const char *path) {
    uint8_t start[PNG_MAGIC_SIZE] = {0};
    FILE *file = file_is_regular(path) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    Bytes bytes = {start, fread(start, 1, sizeof start, file)};
    fclose(file);
    return npy_is(bytes) || png_is(bytes);
}

const char *output_name_promise(const char *path, const char *endings) {
    static const char neutral[] = ".tmp .temp .part .new .old .bak .orig .out";
    static const char long_ones[] = ".fatbin .jpegxl .parquet .pickle .safetensors";
    const char *name = path_name(path), *dot = strrchr(name, '.');
    char ending[sizeof ".safetensors"] = ".";
    if (!dot || dot == name || char_is_digit(dot[1]) || !dot[1] || strlen(dot) >= sizeof ending ||
        (file_exists(path) && !file_is_regular(path)))
        return NULL;
    for (size_t i = 1; dot[i]; i++) {
        if (!char_is_word(dot[i]))
            return NULL;
        ending[i] = (char)tolower((unsigned char)dot[i]);
    }
    // mktemp ends a name with six letters or more.
    bool is_format =
        strlen(dot + 1) < 6 ? !string_in(ending, neutral) : string_in(ending, long_ones);
    return is_format && !string_in(ending, endings) ? dot : NULL;
}

bool image_check_output_name(const char *path, Error *err) {
    const char *other = output_name_promise(path, ".png .apng .npy");
    return !other || FAIL(err, STATUS_USAGE,
                          "%s: images are written as PNG or NPY, not as %s" REMEDY
                          "end the output's name with .png or .npy",
                          path, other);
}
