#include "compile/program/scratch.h"

#include "base/file.h"
#include "base/output.h"
#include "compile/assets.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// Old programs include these parts of cuda_runtime.h, which are gone, or warn of it.
#define RETIRED_HEADERS \
    "cuda_texture_types.h cuda_surface_types.h texture_fetch_functions.h surface_functions.h " \
    "sm_11_atomic_functions.h sm_12_atomic_functions.h sm_13_double_functions.h " \
    "device_functions.h device_double_functions.h math_functions.h common_functions.h " \
    "host_defines.h"

enum { DAY = 24 * 60 * 60, OPEN_FOLDERS = 4 };

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

void scratch_remove(const char *folder) {
    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

// A build that was killed leaves its folder.
static void remove_leftovers(Arena *arena, const char *parent) {
    Strings paths = folder_glob(arena, parent, "ptxrun-build-*/" SCRATCH_HEADERS);
    VEC_EACH (path, &paths) {
        const char *folder = path_folder(arena, *path);
        struct stat status;
        if (!lstat(folder, &status) && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
            status.st_mtime < time(NULL) - DAY)
            scratch_remove(folder);
    }
}

static bool put_header(Arena *arena, const char *folder, const char *name, const char *text,
                       Error *err) {
    return output_write_private(arena, path_join(arena, folder, name),
                                (Bytes){(const uint8_t *)text, strlen(text)}, false, err);
}

bool scratch_make(Arena *arena, const char **folder, Error *err) {
    const char *parent = environment_get("TMPDIR");
    parent = path_resolve(arena, parent ? parent : "/tmp");
    remove_leftovers(arena, parent);
    Text path = {.arena = arena};
    text_printf(&path, "%s/ptxrun-build-XXXXXX", parent);
    if (!arena_check(arena, err))
        return false;
    *folder = mkdtemp(path.data);
    const char *headers = *folder ? path_join(arena, *folder, SCRATCH_HEADERS) : NULL;
    if (!headers || !folder_make(headers, 0700))
        return FAIL(err, STATUS_SYSTEM,
                    "cannot make a folder to build in, in %s: %s" REMEDY
                    "set TMPDIR to a folder that can be written",
                    parent, strerror(errno));
    for (const Asset *asset = assets; asset->path; asset++)
        if (string_starts(asset->path, "host/") &&
            !put_header(arena, headers, path_name(asset->path), asset->text, err))
            return false;
    Strings retired = string_split(arena, RETIRED_HEADERS, ' ');
    VEC_EACH (name, &retired)
        if (!put_header(arena, headers, *name, "#include <cuda_runtime.h>\n", err))
            return false;
    return true;
}

const char *scratch_hide(Arena *arena, const char *folder, const char *text) {
    Text out = {.arena = arena};
    const char *prefix = arena_printf(arena, "%s/", folder);
    for (const char *at; *prefix && (at = strstr(text, prefix)); text = at + strlen(prefix))
        text_append(&out, text, (size_t)(at - text));
    text_puts(&out, text);
    return text_string(&out);
}
