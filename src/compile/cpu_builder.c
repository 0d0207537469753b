// A job's files are in the cache, named by its key. The job holds a lock on KEY.source for as long
// as it lives, and leaves KEY.built, or the compiler's words in KEY.failed.
#include "compile/cpu_builder.h"

#include "base/checked.h"
#include "base/output.h"
#include "base/process.h"
#include "base/processor.h"
#include "compile/build.h"
#include "compile/cache.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

// A failure may have been a full disk's, so it is tried again after this many seconds.
enum { FAILURE_LASTS = 3600 };

// Over so many bytes of source, -O2 takes far longer than -O1.
enum { LARGE_SOURCE = 400 << 10 };

// Fusing a multiply and an add would change results.
#define FLAGS \
    "-std=gnu11 -w -pipe -shared -fPIC -fno-strict-aliasing -fwrapv -ffp-contract=off " \
    "-fno-math-errno -fno-stack-protector"

#define AVX512 " -mavx512f -mavx512vl -mavx512bw -mavx512dq -mfma -mbmi2"

// Its arguments are the files' stem and the compiler's words.
#define JOB \
    "stem=$1; shift; umask 077; " \
    "{ ulimit -t 300; " \
    "if \"$@\" >\"$stem.log\" 2>&1; " \
    "then command -p mv -f \"$stem.linking\" \"$stem.built\"; else command -p mv -f " \
    "\"$stem.log\" \"$stem.failed\"; fi; " \
    "command -p rm -f \"$stem.log\" \"$stem.linking\" \"$stem.source\"; } &"

bool cpu_mode_get(CpuMode *mode, Error *err) {
    static const char *const names[] = {"auto", "interpret", "compile"};
    const char *given = environment_get("PTXRUN_CPU");
    int index = given ? string_index(given, names, COUNT_OF(names)) : CPU_AUTO;
    *mode = (CpuMode)MAX(index, 0);
    return index >= 0 ||
           FAIL(err, STATUS_USAGE,
                "PTXRUN_CPU is '%s'" REMEDY "set it to auto, interpret or compile", given);
}

static void choose_vectors(Builder *builder) {
    *builder = (Builder){.vectors = "128-bit vectors", .flags = "", .lanes = 4};
#ifdef __x86_64__
    if (processor_has_avx2())
        *builder = (Builder){.vectors = "AVX2", .flags = " -mavx2 -mfma -mbmi2", .lanes = 8};
    if (processor_has_avx512())
        *builder = (Builder){.vectors = "AVX-512",
                             .flags = processor_has_vbmi() ? AVX512 " -mavx512vbmi" : AVX512,
                             .lanes = 16};
#endif
}

// Folders that are not absolute are passed over: a kernel is often run among others' files.
static const char *program_find(Arena *arena, const char *name) {
    if (strchr(name, '/'))
        return file_is_regular(name) && access(name, X_OK) == 0 ? name : NULL;
    const char *path = environment_get("PATH");
    Strings folders = string_split(arena, path ? path : "/usr/bin:/bin", ':');
    VEC_EACH (folder, &folders) {
        const char *found =
            **folder == '/' ? program_find(arena, path_join(arena, *folder, name)) : NULL;
        if (found)
            return found;
    }
    return NULL;
}

// The compiler writes by name, so nobody else may be able to put a link there.
static bool is_fit_to_build_in(const char *folder) {
    struct stat status;
    return stat(folder, &status) == 0 && status.st_uid == geteuid() &&
           !(status.st_mode & S_IWOTH) &&
           (!(status.st_mode & S_IWGRP) || status.st_gid == getegid());
}

bool builder_find(Arena *arena, Builder *builder, Error *err) {
    static const char *const usual[] = {"cc", "gcc", "clang"};
    const char *named = environment_get("PTXRUN_CC"), *folder = cache_folder(arena);
    choose_vectors(builder);
    for (size_t i = 0; !builder->compiler && i < COUNT_OF(usual) && !arena->exhausted; i++)
        builder->compiler = program_find(arena, named ? named : usual[i]);
    if (!builder->compiler && named)
        return FAIL(err, STATUS_SYSTEM,
                    "PTXRUN_CC is '%s', which is no program" REMEDY
                    "set it to gcc or clang, with no options",
                    named);
    if (!builder->compiler)
        return FAIL(err, STATUS_SYSTEM,
                    "there is no C compiler on the PATH" REMEDY
                    "install gcc or clang, or name one with PTXRUN_CC");
    if (!folder || (file_exists(folder) && !is_fit_to_build_in(folder)))
        return FAIL(err, STATUS_SYSTEM,
                    "there is no private cache to build in" REMEDY
                    "set PTXRUN_CACHE_DIR to a folder that only you can write");
    builder->folder = folder;
    return arena_check(arena, err);
}

DigestHex builder_key(const Builder *builder, Digest digest) {
    struct stat status = {0};
    (void)!stat(builder->compiler, &status);
    struct utsname system = {0};
    (void)!uname(&system);
    const int64_t stamp[] = {status.st_size, status.st_mtime};
    digest_add(&digest, stamp, sizeof stamp);
    digest_add_string(&digest, builder->compiler);
    digest_add_string(&digest, builder->flags);
    digest_add_string(&digest, FLAGS);
    digest_add_string(&digest, system.machine);
    digest_add_string(&digest, ptxrun_build_id);
    return digest_hex(&digest);
}

static const char *job_name(Arena *arena, DigestHex key, const char *suffix) {
    return arena_printf(arena, "%s%s", key.text, suffix);
}

// The table of sections comes last. Loading a file that was cut short would crash.
static bool is_whole(Bytes library) {
    ElfW(Ehdr) header;
    if (library.size < sizeof header)
        return false;
    memcpy(&header, library.data, sizeof header);
    return !memcmp(header.e_ident, ELFMAG, SELFMAG) &&
           size_add(header.e_shoff, size_mul(header.e_shnum, header.e_shentsize)) <= library.size;
}

static bool check_for_failure(Arena *arena, const Builder *builder, DigestHex key, Error *err) {
    const char *path = path_join(arena, builder->folder, job_name(arena, key, ".failed"));
    struct stat status;
    return lstat(path, &status) != 0 || status.st_mtime < time(NULL) - FAILURE_LASTS ||
           FAIL(err, STATUS_SYSTEM,
                "%s failed, and its words are in %s" REMEDY "name a gcc or a clang with PTXRUN_CC",
                builder->compiler, path);
}

bool builder_collect(Arena *arena, const Builder *builder, DigestHex key, const char **library,
                     Error *err) {
    CachedProgram cached = {.log = "", .remarks = "", .stamps = ""};
    const char *name = job_name(arena, key, CACHE_BUILT);
    Text built = {.arena = arena};
    *library = NULL;
    if (cache_read(name, &built)) {
        bool is_kept = is_whole(text_bytes(&built)) &&
                       cache_store_program(arena, key, text_bytes(&built), &cached, NULL);
        unlink(path_join(arena, builder->folder, name));
        if (!is_kept)
            return FAIL(err, STATUS_SYSTEM,
                        "what %s built cannot be kept and run in %s" REMEDY
                        "set PTXRUN_CACHE_DIR to a folder with room, where programs may run",
                        builder->compiler, builder->folder);
    } else if (!cache_load_program(arena, key, &cached)) {
        return check_for_failure(arena, builder, key, err);
    }
    *library = cached.path;
    return true;
}

static unsigned jobs_at_work(Arena *arena, const char *folder) {
    Strings sources = folder_glob(arena, folder, "*.source");
    unsigned count = 0;
    VEC_EACH (path, &sources) {
        int descriptor = open(*path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
        count += descriptor >= 0 && flock(descriptor, LOCK_SH | LOCK_NB) != 0;
        if (descriptor >= 0)
            close(descriptor);
    }
    return count;
}

// Gives 0 or an errno.
static int job_start(Arena *arena, const Builder *builder, const char *stem, size_t size, int lock,
                     bool is_in_program) {
    const char *const first[] = {"/bin/sh", "-c", JOB, "sh", stem, builder->compiler};
    const char *const last[] = {size > LARGE_SOURCE ? "-O1" : "-O2",
                                "-xc",
                                arena_printf(arena, "%s.source", stem),
                                "-o",
                                arena_printf(arena, "%s.linking", stem),
                                "-lm",
                                NULL};
    Strings flags = string_split(arena, arena_printf(arena, FLAGS "%s", builder->flags), ' ');
    Strings words = {0};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        VEC_ADD(arena, &words, first[i]);
    VEC_EACH (flag, &flags)
        VEC_ADD(arena, &words, *flag);
    for (size_t i = 0; i < COUNT_OF(last); i++)
        VEC_ADD(arena, &words, last[i]);
    return arena->exhausted ? ENOMEM : process_detach(words.items, lock, is_in_program);
}

// The file is taken only if it is a plain one of this user's alone, and still has its name.
static int job_claim(int descriptor) {
    struct stat status;
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 || fstat(descriptor, &status) != 0)
        return errno;
    if (!status.st_nlink)
        return EWOULDBLOCK;
    return !cache_is_private(descriptor) || status.st_nlink > 1 ? EACCES
           : ftruncate(descriptor, 0) != 0                      ? errno
                                                                : 0;
}

bool builder_start(Arena *arena, const Builder *builder, DigestHex key, const char *source,
                   bool is_in_program, Error *err) {
    int problem = !folder_make(builder->folder, 0700)   ? errno
                  : is_fit_to_build_in(builder->folder) ? 0
                                                        : EACCES;
    if (!problem && jobs_at_work(arena, builder->folder) >= budget_threads(NULL))
        return true;
    const char *stem = path_join(arena, path_resolve(arena, builder->folder), key.text),
               *path = arena_printf(arena, "%s.source", stem);
    int lock = problem ? -1 : open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    problem = problem ? problem : lock < 0 ? errno : job_claim(lock);
    if (!problem) {
        if (output_append(path, lock, (Bytes){(const uint8_t *)source, strlen(source)}, err))
            problem = job_start(arena, builder, stem, strlen(source), lock, is_in_program);
        if (problem || err->status != STATUS_OK)
            unlink(path);
    }
    if (lock >= 0)
        close(lock);
    return problem && problem != EWOULDBLOCK ? FAIL(err, STATUS_SYSTEM,
                                                    "nothing can be built in %s: %s" REMEDY
                                                    "set PTXRUN_CACHE_DIR to a folder of your own",
                                                    builder->folder, strerror(problem))
                                             : err->status == STATUS_OK;
}
