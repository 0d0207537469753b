#include "image/codec/libraries.h"

#include "base/library.h"

#include <link.h>

// libjpeg's structures change with its version, so only the one that it was built for will do.
#ifdef HAVE_JPEG
#include <jconfig.h>
#define JPEG_FILE \
    (JPEG_LIB_VERSION == 62   ? "libjpeg.so.62" \
     : JPEG_LIB_VERSION == 70 ? "libjpeg.so.7" \
                              : "libjpeg.so.8")
#else
#define JPEG_FILE NULL
#endif

#ifdef HAVE_TIFF
#define TIFF_FILE "libtiff.so.6"
#else
#define TIFF_FILE NULL
#endif

static const struct {
    const char *format, *name, *package, *file, *older_file;
} libraries[] = {
    [LIBRARY_JPEG] = {"JPEG", "libjpeg-turbo", "libjpeg-dev", JPEG_FILE, NULL},
    [LIBRARY_TIFF] = {"TIFF", "libtiff", "libtiff-dev", TIFF_FILE, "libtiff.so.5"},
};

bool codec_library_fail_unbuilt(CodecLibrary library, Error *err) {
    return FAIL(err, STATUS_USAGE,
                "a %s file needs %s, and this ptxrun was built without it" REMEDY
                "run 'make deps', or install %s and build again",
                libraries[library].format, libraries[library].name, libraries[library].package);
}

static bool fail_load(CodecLibrary library, const char *why, Error *err) {
    return FAIL(err, STATUS_SYSTEM,
                "a %s file needs %s, which cannot be loaded: %s" REMEDY
                "install it; on Debian and Ubuntu, %s brings it",
                libraries[library].format, libraries[library].name, why ? why : "it is too old",
                libraries[library].package);
}

static void *load(CodecLibrary library, Error *err) {
    const char *file = libraries[library].file, *older = libraries[library].older_file;
    if (!file) {
        codec_library_fail_unbuilt(library, err);
        return NULL;
    }
    void *handle = dlopen(file, RTLD_LAZY);
    handle = handle || !older ? handle : dlopen(older, RTLD_LAZY);
    // The first name is the one to tell of.
    handle = handle || !older ? handle : dlopen(file, RTLD_LAZY);
    if (!handle)
        fail_load(library, dlerror(), err);
    return handle;
}

bool codec_library_open(CodecLibrary library, const LibraryFunction *functions, size_t count,
                        void *table, Error *err) {
    void *handle = load(library, err);
    for (size_t i = 0; handle && i < count; i++)
        if (!library_function(handle, functions[i].name, (char *)table + functions[i].offset))
            return fail_load(library, dlerror(), err);
    return handle != NULL;
}

const char *codec_library_path(CodecLibrary library, Error *err) {
    void *handle = load(library, err);
    struct link_map *map;
    if (!handle)
        return NULL;
    return dlinfo(handle, RTLD_DI_LINKMAP, (void *)&map) == 0 ? map->l_name
                                                              : libraries[library].file;
}
