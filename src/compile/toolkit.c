#include "compile/toolkit.h"

#include "base/file.h"
#include "base/own_file.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define INSTALL_ADVICE \
    "install it with 'pip install nvidia-cuda-nvrtc-cu12' in an active environment, or with " \
    "'make deps' in ptxrun's folder; or set PTXRUN_NVRTC to a libnvrtc.so"

// The newest libnvrtc in a toolkit, an environment, a site-packages folder or `root` itself.
static const char *library_under(Arena *arena, const char *root) {
    static const char *const places[] = {
        ".",
        "lib64",
        "lib",
        "lib/*-linux-gnu",
        "targets/*/lib",
        "lib/python3*/site-packages/nvidia/cu[0-9]*/lib",
        "lib/python3*/site-packages/nvidia/cuda_nvrtc/lib",
        "nvidia/cu[0-9]*/lib",
        "nvidia/cuda_nvrtc/lib",
    };
    for (size_t i = 0; root && i < COUNT_OF(places); i++) {
        Strings found = folder_glob(arena, root, arena_printf(arena, "%s/libnvrtc.so*", places[i]));
        for (size_t j = found.count; j--;)
            if (file_is_regular(found.items[j]))
                return found.items[j];
    }
    return NULL;
}

// Looking upwards can reach a shared folder such as /tmp, where anyone may leave a library.
static bool is_trusted(const char *folder) {
    struct stat status, binary;
    return lstat(folder, &status) == 0 && stat(own_file(), &binary) == 0 &&
           (status.st_uid == binary.st_uid || status.st_uid == geteuid() || status.st_uid == 0);
}

// The copy that `make install` made, or else the checkout's.
static const char *beside_binary(Arena *arena) {
    static const char *const places[] = {"../lib/ptxrun", "../.deps", "../../.deps", ".deps",
                                         "../../../.deps"};
    const char *folder = own_folder(arena), *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(places); i++) {
        const char *place = path_join(arena, folder, places[i]);
        if (is_trusted(place))
            found = library_under(arena, path_join(arena, place, "cuda"));
    }
    return found;
}

static const char *in_cuda_home(Arena *arena) {
    const char *found = library_under(arena, environment_get("CUDA_HOME"));
    return found ? found : library_under(arena, environment_get("CUDA_PATH"));
}

static const char *in_environment(Arena *arena) {
    const char *found = library_under(arena, environment_get("VIRTUAL_ENV"));
    return found ? found : library_under(arena, environment_get("CONDA_PREFIX"));
}

// The loader's cache holds plain paths, so they can be read without asking it to load anything.
static const char *in_loader_cache(Arena *arena) {
    Text cache = {.arena = arena};
    Error ignored = {0};
    const char *newest = NULL;
    if (!file_read("/etc/ld.so.cache", LIMIT_BINARY, &cache, &ignored))
        return NULL;
    for (const char *at = cache.data; at < cache.data + cache.length; at += strlen(at) + 1)
        if (at[0] == '/' && string_starts(path_name(at), "libnvrtc.so") && file_is_regular(at) &&
            (!newest || strverscmp(path_name(at), path_name(newest)) > 0))
            newest = at;
    return newest;
}

static const char *on_loader_path(Arena *arena) {
    const char *path = environment_get("LD_LIBRARY_PATH");
    Strings folders = string_split(arena, path ? path : "", ':');
    VEC_EACH (folder, &folders) {
        const char *found = **folder ? library_under(arena, *folder) : NULL;
        if (found)
            return found;
    }
    return in_loader_cache(arena);
}

static const char *in_usual_folder(Arena *arena) {
    const char *found = library_under(arena, "/usr/local/cuda");
    Strings versions = folder_glob(arena, "/usr/local", "cuda-*");
    while (!found && versions.count)
        found = library_under(arena, versions.items[--versions.count]);
    return found ? found : library_under(arena, "/opt/cuda");
}

// Where pip has put ptxrun, the command or the package, with NVIDIA's wheel.
static const char *in_own_packages(Arena *arena) {
    static const char *const places[] = {"lib/python3*/*-packages/nvidia", "nvidia"};
    const char *root = path_folder(arena, own_folder(arena)), *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(places); i++) {
        Strings folders = folder_glob(arena, root, places[i]);
        VEC_EACH (folder, &folders)
            if (!found && is_trusted(*folder))
                found = library_under(arena, path_join(arena, *folder, "cuda_nvrtc"));
    }
    return found;
}

static void find_includes(Arena *arena, Toolkit *toolkit) {
    // A toolkit's own layout, then the separate wheels of CUDA 11 and 12.
    static const char *const places[] = {
        "../include",
        "../include/cccl",
        "../../cuda_runtime/include",
        "../../cuda_cccl/include",
        "../../cuda_nvcc/include",
    };
    const char *folder = path_folder(arena, toolkit->library);
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *path = path_resolve(arena, path_join(arena, folder, places[i]));
        // The host's own headers are of no use to NVRTC.
        if (file_is_folder(path) && !file_exists(path_join(arena, path, "stdio.h")))
            VEC_ADD(arena, &toolkit->includes, path);
    }
    // Debian and Ubuntu put the library in /usr/lib/TRIPLET, and its headers among the host's.
    const char *shared = path_resolve(arena, path_join(arena, folder, "../../include"));
    if (!toolkit->includes.count && file_exists(path_join(arena, shared, "cuda_fp16.h")))
        VEC_ADD(arena, &toolkit->includes, shared);
}

bool toolkit_is_chosen(void) {
    const char *chosen = environment_get("PTXRUN_NVRTC");
    return chosen && !string_is(chosen, "none");
}

static const struct {
    const char *(*find)(Arena *);
    const char *origin;
} searches[] = {
    {beside_binary, "beside ptxrun"},
    {in_cuda_home, "in CUDA_HOME"},
    {in_environment, "in the active conda or Python environment"},
    {on_loader_path, "on the loader's path"},
    {in_usual_folder, "in the toolkit's usual folder"},
    {in_own_packages, "among the Python packages beside ptxrun"},
};

static bool find_library(Arena *arena, Toolkit *toolkit, Error *err) {
    const char *chosen = environment_get("PTXRUN_NVRTC");
    if (toolkit_is_chosen()) {
        toolkit->library = file_is_regular(chosen) ? chosen : library_under(arena, chosen);
        toolkit->origin = "through PTXRUN_NVRTC";
        return toolkit->library || FAIL(err, STATUS_SYSTEM,
                                        "NVRTC was not found at PTXRUN_NVRTC=%s" REMEDY
                                        "set it to a libnvrtc.so or to its folder, or unset it to "
                                        "search the usual places",
                                        chosen);
    }
    for (size_t i = 0; !chosen && !toolkit->library && i < COUNT_OF(searches); i++) {
        toolkit->library = searches[i].find(arena);
        toolkit->origin = searches[i].origin;
    }
    return toolkit->library ||
           FAIL(err, STATUS_SYSTEM,
                "NVRTC, the CUDA compiler library, was not found (%s)" REMEDY INSTALL_ADVICE,
                chosen ? "PTXRUN_NVRTC is 'none'"
                       : "looked beside ptxrun, in CUDA_HOME, in the active conda or Python "
                         "environment, on the loader's path and in /usr/local/cuda");
}

static void complete(Arena *arena, Toolkit *toolkit) {
    toolkit->library = path_resolve(arena, toolkit->library);
    struct stat status = {0};
    stat(toolkit->library, &status);
    toolkit->identity = arena_printf(arena, "%s %jd %ju %jd.%ld", toolkit->library,
                                     (intmax_t)status.st_size, (uintmax_t)status.st_ino,
                                     (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    find_includes(arena, toolkit);
}

bool toolkit_find(Arena *arena, Toolkit *toolkit, Error *err) {
    *toolkit = (Toolkit){0};
    if (!find_library(arena, toolkit, err))
        return false;
    complete(arena, toolkit);
    return arena_check(arena, err);
}

static void add_other(Arena *arena, Toolkit other, const Toolkit *first, Toolkits *others) {
    if (!other.library)
        return;
    complete(arena, &other);
    bool is_known = string_is(other.library, first->library);
    VEC_EACH (each, others)
        is_known |= string_is(other.library, each->library);
    if (!is_known)
        VEC_ADD(arena, others, other);
}

Toolkits toolkit_others(Arena *arena, const Toolkit *first) {
    Toolkits others = {0};
    if (toolkit_is_chosen())
        return others;
    const char *origin = NULL;
    for (size_t i = 0; i < COUNT_OF(searches); i++) {
        origin = searches[i].origin;
        add_other(arena, (Toolkit){.library = searches[i].find(arena), .origin = origin}, first,
                  &others);
    }
    Strings versions = folder_glob(arena, "/usr/local", "cuda-*");
    while (versions.count) {
        const char *library = library_under(arena, versions.items[--versions.count]);
        add_other(arena, (Toolkit){.library = library, .origin = origin}, first, &others);
    }
    return others;
}
