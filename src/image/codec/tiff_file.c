#include "image/codec/tiff_file.h"

#include "base/checked.h"

#include <stdio.h>
#include <string.h>

bool tiff_is(Bytes file) {
    static const char magics[][5] = {"II*\0", "MM\0*", "II+\0", "MM\0+"};
    for (size_t i = 0; file.size >= 4 && i < COUNT_OF(magics); i++)
        if (memcmp(file.data, magics[i], 4) == 0)
            return true;
    return false;
}

// The size is told in a directory that is mostly at the end, so the limit on pixels is all there
// is.
bool tiff_measure(Bytes start, const ImageSource *source, size_t *size, Error *err) {
    (void)start, (void)err;
    *size = size_mul(source->pixel_limit, 4 * sizeof(double));
    return true;
}

#ifdef HAVE_TIFF

static Bytes contents(const TiffFile *f) {
    if (!f->output)
        return f->input;
    return (Bytes){text_bytes(f->output).data + f->start, f->output->length - f->start};
}

static tmsize_t on_read(thandle_t handle, void *to, tmsize_t wanted) {
    TiffFile *f = handle;
    Bytes all = contents(f);
    size_t size = MIN((size_t)wanted, all.size - MIN(f->position, all.size));
    if (size)
        memcpy(to, all.data + f->position, size);
    f->position += size;
    f->furthest = size ? MAX(f->furthest, f->position) : f->furthest;
    f->was_cut_short |= size < (size_t)wanted;
    return (tmsize_t)size;
}

static tmsize_t on_write(thandle_t handle, void *from, tmsize_t size) {
    TiffFile *f = handle;
    Text *output = f->output;
    size_t at = size_add(f->start, f->position), end = size_add(at, (size_t)size);
    if (!output || !text_reserve(output, end - MIN(end, output->length)))
        return -1;
    if (end > output->length) {
        memset(output->data + output->length, 0, end - output->length + 1);
        output->length = end;
    }
    memcpy(output->data + at, from, (size_t)size);
    f->position += (size_t)size;
    return size;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int whence) {
    TiffFile *f = handle;
    f->position = offset + (whence == SEEK_SET   ? 0
                            : whence == SEEK_CUR ? f->position
                                                 : contents(f).size);
    return f->position;
}

static toff_t on_size(thandle_t handle) {
    return contents(handle).size;
}

static int on_close(thandle_t handle) {
    (void)handle;
    return 0;
}

__attribute__((format(printf, 3, 0))) static void on_error(thandle_t handle, const char *module,
                                                           const char *format, va_list args) {
    (void)module;
    TiffFile *f = handle;
    if (f && !*f->problem)
        vsnprintf(f->problem, sizeof f->problem, format, args);
}

__attribute__((format(printf, 3, 0))) static void on_warning(thandle_t handle, const char *module,
                                                             const char *format, va_list args) {
    const TiffFile *f = handle;
    if (f && f->is_decoding && !strstr(format, "Old-style LZW") &&
        !strstr(format, "exceeds expected dimensions") && !strstr(format, "progressive mode"))
        on_error(handle, module, format, args);
}

bool tiff_fail(const TiffFile *f, Error *err) {
    if (f->output)
        return arena_check(f->output->arena, err) &&
               FAIL(err, STATUS_SYSTEM, "cannot encode the TIFF: %s", f->problem);
    if (strstr(f->problem, "No space") || strstr(f->problem, "of memory"))
        return FAIL_MEMORY(err);
    if (f->was_cut_short)
        return FAIL(err, STATUS_USAGE, "the TIFF file is cut short, after %zu bytes" REMEDY_DAMAGED,
                    f->input.size);
    return FAIL(err, STATUS_USAGE, "libtiff cannot decode it: %s" REMEDY_DAMAGED,
                *f->problem ? f->problem : "its directories or its data are unsound");
}

bool tiff_open(TiffFile *f, const char *mode, Error *err) {
    typedef TiffLibrary Library;
    static const LibraryFunction functions[] = {TIFF_FUNCTIONS(LIBRARY_FUNCTION)};
    if (!codec_library_open(LIBRARY_TIFF, functions, COUNT_OF(functions), &f->lib, err))
        return false;
    // Before libtiff 4.5, a file cannot have handlers of its own. These get its handle.
    f->lib.TIFFSetErrorHandler(NULL);
    f->lib.TIFFSetWarningHandler(NULL);
    f->lib.TIFFSetErrorHandlerExt(on_error);
    f->lib.TIFFSetWarningHandlerExt(on_warning);
    f->start = f->output ? f->output->length : 0;
    f->tiff = f->lib.TIFFClientOpen("TIFF", mode, f, on_read, on_write, on_seek, on_close, on_size,
                                    NULL, NULL);
    return f->tiff || tiff_fail(f, err);
}

void tiff_close(TiffFile *f) {
    if (f->tiff)
        f->lib.TIFFClose(f->tiff);
    f->tiff = NULL;
}

#else

bool tiff_decode(Arena *arena, Bytes file, const ImageSource *source, Image *image, Error *err) {
    (void)arena, (void)file, (void)source, (void)image;
    return codec_library_fail_unbuilt(LIBRARY_TIFF, err);
}

bool tiff_encode(const Image *image, Encoding encoding, Text *file, Error *err) {
    (void)image, (void)encoding, (void)file;
    return codec_library_fail_unbuilt(LIBRARY_TIFF, err);
}

#endif
