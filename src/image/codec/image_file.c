#include "image/codec/image_file.h"

#include "base/checked.h"
#include "base/file.h"
#include "image/codec/file_formats.h"
#include "image/codec/png_chunks.h"
#include "image/codec/sequence.h"
#include "image/convert.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { START_SIZE = 64 << 10, SLACK = 1 << 20 };

// Pixels may start as a short signature does, so against raw frames only a name or a long one
// counts.
ImageSource image_source(const Budget *budget, const char *path, ReadOptions options, Bytes start,
                         Notes *notes) {
    const FileFormat *named = file_format_of_path(path), *found = file_format_of_contents(start);
    bool is_known = !path_is_stream(path) &&
                    (named ? !file_format_is(named, FILE_RAW) : found && found->is_unmistakable);
    return (ImageSource){path_shown(path), limit_get(budget, LIMIT_PIXELS), notes,
                         options.in_planes,
                         is_known ? (RawLayout){.planes = RAW_PACKED} : options.raw};
}

// The header says how much of a file can be pixels, so a wrong one is refused before it is read.
static bool read_rest(const File *file, const ImageSource *source, Text *contents, Error *err) {
    if (contents->length < START_SIZE)
        return true;
    Bytes start = text_bytes(contents);
    size_t size;
    if (!file_format_to_read(start, source)->measure(start, source, &size, err)) {
        error_prefix(err, source->name);
        return false;
    }
    return file_read_rest(file, LIMIT_CHUNK, size_add(size, SLACK), contents, err);
}

bool image_read(Arena *arena, const char *path, ReadOptions options, Notes *notes, Image *image,
                Error *err) {
    Text contents = {.arena = arena};
    File file;
    bool is_read =
        file_open(path, &file, err) && file_read_start(&file, START_SIZE, &contents, err);
    ImageSource source = image_source(arena->budget, path, options, text_bytes(&contents), notes);
    is_read = is_read && read_rest(&file, &source, &contents, err);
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

static bool is_picture_type(SampleType type) {
    return type == SAMPLE_U8 || type == SAMPLE_U16;
}

bool encoding_keeps_numbers(const Encoding *encoding, SampleType type) {
    const FileFormat *format = encoding->format;
    Format held = format->fit ? format->fit((Format){type, 1}, encoding) : (Format){type, 1};
    return format->holds == HOLDS_NUMBERS ||
           (format->holds == HOLDS_BOTH && !is_picture_type(type) && !is_picture_type(held.type));
}

bool image_fit(Arena *arena, const char *path, const Encoding *encoding, Notes *notes, Image *image,
               bool *is_lossy, Error *err) {
    const FileFormat *format = encoding->format;
    const char *name = path_is_stream(path) ? "standard output" : path;
    Format held = format->fit ? format->fit(image->format, encoding) : image->format;
    unsigned loss = 0;
    if (!format_equal(held, image->format) &&
        !image_convert(arena, image, held, RANGE_UNIT, image, &loss, err))
        return false;
    if (loss)
        notes_add(notes, NOTE_WARNING,
                  "%s loses %s, since it is %s %s; .png, .tif and .npy keep more", name,
                  loss_describe(arena, loss), format_name(held).text, format->name);
    if (format->is_lossy)
        notes_add(notes, NOTE_NOTICE,
                  "%s is a %s of quality %u, which is lossy: its samples are not the kernel's",
                  name, format->name, encoding->quality);
    if (image_orientation(image) && !format->has_orientation && format->holds != HOLDS_NUMBERS)
        notes_add(notes, NOTE_WARNING,
                  "%s cannot hold the input's EXIF orientation (%u), so it will show turned or "
                  "mirrored; .png, .jpg and .tif hold it",
                  name, image_orientation(image));
    *is_lossy |= loss || format->is_lossy;
    return true;
}

bool path_is_npy(const char *path) {
    return string_ends(path, ".npy");
}

// An .npz is not read, but whoever names one means an image, and is told what to do.
bool path_is_image(const char *path) {
    return file_format_of_path(path) || string_ends(path, ".npz");
}

// Empty unless it is a regular file.
static Bytes read_start(const char *path, uint8_t *start, size_t size) {
    FILE *file = file_is_regular(path) ? fopen(path, "rbe") : NULL;
    if (!file)
        return (Bytes){start, 0};
    Bytes bytes = {start, fread(start, 1, size, file)};
    fclose(file);
    return bytes;
}

bool file_holds_image(const char *path) {
    uint8_t start[FILE_FORMAT_MAGIC_SIZE] = {0};
    return file_format_of_contents(read_start(path, start, sizeof start));
}

bool file_holds_animation(const char *path) {
    uint8_t start[START_SIZE];
    return png_starts_animated(read_start(path, start, sizeof start));
}

typedef enum {
    ENDING_PLAIN,  // says nothing of a format
    ENDING_LABEL,  // probably the user's own
    ENDING_FORMAT, // another format's, or a misspelling
} Ending;

// As in mktemp's a1B9.
static bool has_mixed_case(const char *letters) {
    return strpbrk(letters, "abcdefghijklmnopqrstuvwxyz") &&
           strpbrk(letters + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
}

// Formats are too many to list, so a short ending is taken for one unless it is known not to be.
static Ending ending_of(const char *letters) {
    static const char plain[] = "tmp temp part new old bak orig out";
    static const char labels[] = "ref copy gold good bad test base prev next last final first "
                                 "want got diff saved cpu gpu a b";
    static const char formats[] = "bitmap fatbin farbfeld geotiff jpeg2000 jpeg2k jpegls jpegxl "
                                  "jpegxr netcdf openexr parquet pickle safetensors webp";
    char lower[sizeof "safetensors"] = "";
    size_t length = strlen(letters);
    if (!length || length >= sizeof lower || char_is_digit(*letters))
        return ENDING_PLAIN;
    for (size_t i = 0; i < length; i++) {
        if (!char_is_word(letters[i]))
            return ENDING_PLAIN;
        lower[i] = (char)tolower((unsigned char)letters[i]);
    }
    if (string_in(lower, formats))
        return ENDING_FORMAT;
    // mktemp ends a name with six letters or more.
    if (length >= 6 || string_in(lower, plain))
        return ENDING_PLAIN;
    bool is_version = *lower == 'v' && length > 1 && strspn(lower + 1, "0123456789") == length - 1;
    return is_version || string_in(lower, labels) || has_mixed_case(letters) ? ENDING_LABEL
                                                                             : ENDING_FORMAT;
}

bool image_check_output_name(const char *path, Notes *notes, Error *err) {
    const char *name = path_name(path), *dot = strrchr(name, '.');
    if (!dot || dot == name || file_format_of_path(name) ||
        (file_exists(path) && !file_is_regular(path)))
        return true;
    Ending ending = ending_of(dot + 1);
    Arena scratch = {0};
    if (ending == ENDING_FORMAT)
        error_set(err, STATUS_USAGE,
                  "%s: images are not written as %s" REMEDY
                  "end the output's name with .png or .npy, or another of: %s",
                  path, dot, file_format_words(&scratch));
    else if (ending == ENDING_LABEL || (strstr(name, ".npy.") && !path_is_image(name)))
        notes_add(notes, NOTE_WARNING,
                  "%s is written as a PNG; end its name with .png or .npy to choose", path);
    arena_free(&scratch);
    return ending != ENDING_FORMAT;
}
