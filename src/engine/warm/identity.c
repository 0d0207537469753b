#include "engine/warm/identity.h"

#include "base/file.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_number(Digest *digest, uint64_t number) {
    digest_add(digest, &number, sizeof number);
}

static bool add_file(Digest *digest, const char *path, bool with_version) {
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    add_number(digest, status.st_dev);
    add_number(digest, status.st_ino);
    if (with_version) {
        add_number(digest, (uint64_t)status.st_size);
        digest_add(digest, &status.st_mtim, sizeof status.st_mtim);
    }
    return true;
}

// The lines that start with one of the space-separated `keys`; or all, for NULL.
static void add_lines(Arena *arena, Digest *digest, const char *path, const char *keys) {
    Text text = {.arena = arena};
    if (!file_read(path, LIMIT_SOURCE, &text, &(Error){0}))
        return;
    Strings lines = string_split(arena, text_string(&text), '\n');
    VEC_EACH (line, &lines)
        if (!keys || word_in(*line, strcspn(*line, ":"), keys))
            digest_add_string(digest, *line);
}

// The loader and the driver read these once. A sum leaves their order out of it.
static void add_variables(Digest *digest) {
    static const char *const prefixes[] = {"CUDA_",          "NVIDIA_",        "NV_", "__NV", "LD_",
                                           "PTXRUN_DRIVER=", "GLIBC_TUNABLES="};
    Digest sum = {0};
    for (char **variable = environ; *variable; variable++)
        for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
            if (!string_starts(*variable, prefixes[i]))
                continue;
            Digest one = digest_start();
            digest_add_string(&one, *variable);
            sum.state += one.state;
        }
    digest_add(digest, &sum, sizeof sum);
}

static void add_surroundings(Arena *arena, Digest *digest) {
    static const char *const places[] = {"/", "/proc/self/ns/mnt", "/proc/self/ns/user",
                                         "/proc/self/ns/pid"};
    for (size_t i = 0; i < COUNT_OF(places); i++)
        add_file(digest, places[i], false);
    add_lines(arena, digest, "/proc/self/status",
              "Uid Gid Groups CapEff NoNewPrivs Seccomp Seccomp_filters Cpus_allowed Mems_allowed");
    add_lines(arena, digest, "/proc/self/cgroup", NULL);
    add_number(digest, budget_threads(NULL));
    add_number(digest, (uint64_t)getpriority(PRIO_PROCESS, 0));
    for (unsigned resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit = {0};
        getrlimit(resource, &limit);
        digest_add(digest, &limit, sizeof limit);
    }
}

bool warm_identify(DeviceChoice device, WarmIdentity *identity) {
    Arena arena = {0};
    Digest setting = digest_start(), build = digest_start();
    digest_add_string(&setting, path_resolve(&arena, "/proc/self/exe"));
    digest_add_string(&setting,
                      device.kind == DEVICE_CPU ? "cpu" : arena_printf(&arena, "%d", device.index));
    add_variables(&setting);
    add_surroundings(&arena, &setting);
    const char *driver = environment_get("PTXRUN_DRIVER");
    if (driver && strchr(driver, '/'))
        add_file(&build, driver, true);
    bool ok = add_file(&build, "/proc/self/exe", true) && !arena.exhausted;
    *identity = (WarmIdentity){digest_hex(&setting), digest_hex(&build)};
    arena_free(&arena);
    return ok;
}
