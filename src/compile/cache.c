#include "compile/cache.h"

#include "base/file.h"
#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MAGIC "ptxrun1"
#define ANY_KEY "????????????????????????????????"
#define KERNEL ".kernel"
#define PROGRAM ".program"
// Named by its contents, so that no build replaces one with other lines under a program that runs.
#define EXECUTABLE ".executable"

enum { DAY = 24 * 60 * 60 };

// After it come the bytes, which must be aligned, and then the strings, each with its NUL.
typedef struct {
    char magic[8];
    char key[32];
    uint64_t bytes_size;
    uint64_t size, checksum; // of what follows
} Header;

typedef struct {
    Bytes *bytes;
    const char **strings[6]; // ends with NULL
} Parts;

const char *cache_folder(Arena *arena) {
    const char *own = environment_get("PTXRUN_CACHE_DIR"), *xdg = environment_get("XDG_CACHE_HOME");
    const char *home = environment_get("HOME");
    if (own)
        return own;
    if (xdg)
        return path_join(arena, xdg, "ptxrun");
    return home ? path_join(arena, home, ".cache/ptxrun") : NULL;
}

static const char *entry_name(Arena *arena, DigestHex key, const char *suffix) {
    return arena_printf(arena, "%s%s", key.text, suffix);
}

// Not zlib's, which the libraries for programs do not link.
static uint64_t checksum_of(const char *bytes, size_t size) {
    Digest digest = digest_start();
    digest_add(&digest, bytes, size);
    return (uint64_t)(digest.state ^ digest.state >> 64);
}

static bool entry_parse(const Text *file, DigestHex key, const Parts *parts) {
    Header header;
    if (file->length < sizeof header)
        return false;
    memcpy(&header, file->data, sizeof header);
    const char *at = file->data + sizeof header, *end = file->data + file->length;
    if (memcmp(header.magic, MAGIC, sizeof header.magic) != 0 ||
        memcmp(header.key, key.text, sizeof header.key) != 0 || header.size != (size_t)(end - at) ||
        header.bytes_size > header.size || header.checksum != checksum_of(at, header.size))
        return false;
    *parts->bytes = (Bytes){(const uint8_t *)at, header.bytes_size};
    at += header.bytes_size;
    for (size_t i = 0; parts->strings[i]; i++) {
        if (at >= end)
            return false;
        *parts->strings[i] = at;
        at += strlen(at) + 1;
    }
    return true;
}

bool cache_is_own(const char *folder) {
    struct stat status;
    return stat(folder, &status) == 0 && status.st_uid == geteuid();
}

bool cache_is_private(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

bool cache_read(const char *name, Text *file) {
    Arena *arena = file->arena;
    const char *folder = cache_folder(arena);
    if (!folder || !cache_is_own(folder))
        return false;
    int descriptor =
        open(path_join(arena, folder, name), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (descriptor < 0)
        return false;
    bool ok = cache_is_private(descriptor) &&
              file_drain(descriptor, limit_get(arena->budget, LIMIT_CACHE), file) == 0;
    if (ok)
        futimens(descriptor, NULL);
    close(descriptor);
    return ok;
}

static Parts parts_of(Compiled *c) {
    return (Parts){&c->cubin, {&c->ptx, &c->log, &c->remarks, &c->compiler, &c->instances}};
}

bool cache_load(Arena *arena, DigestHex key, Compiled *compiled) {
    Text file = {.arena = arena};
    Parts parts = parts_of(compiled);
    return cache_read(entry_name(arena, key, KERNEL), &file) && entry_parse(&file, key, &parts);
}

static const char *executable_name(Arena *arena, Bytes executable) {
    Digest digest = digest_start();
    digest_add(&digest, executable.data, executable.size);
    return entry_name(arena, digest_hex(&digest), EXECUTABLE);
}

bool cache_load_program(Arena *arena, DigestHex key, CachedProgram *program) {
    Text file = {.arena = arena}, executable = {.arena = arena};
    const char *name;
    Parts parts = {&(Bytes){0}, {&name, &program->log, &program->remarks, &program->stamps}};
    bool ok = cache_read(entry_name(arena, key, PROGRAM), &file) &&
              entry_parse(&file, key, &parts) && cache_read(name, &executable) &&
              string_is(name, executable_name(arena, text_bytes(&executable)));
    arena_release(arena, executable.data);
    if (ok)
        program->path = path_resolve(arena, path_join(arena, cache_folder(arena), name));
    return ok && access(program->path, X_OK) == 0;
}

typedef struct {
    const char *path;
    size_t size;
    double used;
} Entry;

typedef VEC(Entry) Entries;

static int newest_first(const void *a, const void *b) {
    double left = ((const Entry *)a)->used, right = ((const Entry *)b)->used;
    return (left < right) - (left > right);
}

static Entries entries_list(Arena *arena, const char *folder) {
    Entries entries = {0};
    Strings paths = folder_glob(arena, folder, ANY_KEY ".*");
    VEC_EACH (path, &paths) {
        struct stat status;
        if (string_in(strrchr(*path, '.'), KERNEL " " PROGRAM " " EXECUTABLE " " CACHE_BUILT) &&
            lstat(*path, &status) == 0)
            VEC_ADD(arena, &entries,
                    (Entry){*path, (size_t)status.st_size,
                            (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9});
    }
    if (entries.count)
        qsort(entries.items, entries.count, sizeof(Entry), newest_first);
    return entries;
}

static void remove_old(Arena *arena, const char *folder, const char *pattern) {
    Strings leftovers = folder_glob(arena, folder, pattern);
    struct stat status;
    VEC_EACH (path, &leftovers)
        if (lstat(*path, &status) == 0 && status.st_mtime < time(NULL) - DAY)
            unlink(*path);
}

static void trim(Arena *arena, const char *folder) {
    Entries entries = entries_list(arena, folder);
    size_t total = 0;
    VEC_EACH (entry, &entries)
        if ((total += entry->size) > limit_get(arena->budget, LIMIT_CACHE))
            unlink(entry->path);
    // Where files cannot start nameless, as on NFS, a killed run leaves one of these.
    remove_old(arena, folder, OUTPUT_TEMPORARY_PATTERN);
    static const char *const of_jobs[] = {ANY_KEY ".source", ANY_KEY ".linking", ANY_KEY ".log",
                                          ANY_KEY ".failed"};
    for (size_t i = 0; i < COUNT_OF(of_jobs); i++)
        remove_old(arena, folder, of_jobs[i]);
}

static Bytes entry_pack(Arena *arena, DigestHex key, const Parts *parts) {
    Header header = {.magic = MAGIC, .bytes_size = parts->bytes->size};
    Text file = {.arena = arena};
    text_append(&file, &header, sizeof header);
    text_append(&file, parts->bytes->data, parts->bytes->size);
    for (size_t i = 0; parts->strings[i]; i++)
        text_append(&file, *parts->strings[i], strlen(*parts->strings[i]) + 1);
    if (arena->exhausted)
        return (Bytes){0};
    memcpy(header.key, key.text, sizeof header.key);
    header.size = file.length - sizeof header;
    header.checksum = checksum_of(file.data + sizeof header, header.size);
    memcpy(file.data, &header, sizeof header);
    return text_bytes(&file);
}

// Gives its path, or NULL.
static const char *entry_write(Arena *arena, const char *name, Bytes contents, Notes *notes) {
    const char *folder = cache_folder(arena);
    if (!folder || arena->exhausted)
        return NULL;
    const char *path = path_join(arena, folder, name);
    Error err = {0};
    if (contents.size > limit_get(arena->budget, LIMIT_CACHE))
        notes_add(notes, NOTE_VERBOSE,
                  "not cached: it alone is over " SETTING_TO("limit", "cache"));
    else if (!folder_make(folder, 0700))
        notes_add(notes, NOTE_VERBOSE, "not cached: %s: %s", folder, strerror(errno));
    else if (!cache_is_own(folder))
        notes_add(notes, NOTE_VERBOSE, "not cached: %s belongs to another user", folder);
    else if (!output_write_private(arena, path, contents, string_ends(name, EXECUTABLE), &err))
        notes_add(notes, NOTE_VERBOSE, "not cached: %s", err.message);
    else
        return path;
    return NULL;
}

void cache_store(Arena *arena, DigestHex key, const Compiled *compiled, Notes *notes) {
    Compiled copy = *compiled;
    Parts parts = parts_of(&copy);
    if (entry_write(arena, entry_name(arena, key, KERNEL), entry_pack(arena, key, &parts), notes))
        trim(arena, cache_folder(arena));
}

bool cache_store_program(Arena *arena, DigestHex key, Bytes executable, CachedProgram *program,
                         Notes *notes) {
    const char *name = executable_name(arena, executable);
    Parts parts = {&(Bytes){0}, {&name, &program->log, &program->remarks, &program->stamps}};
    const char *path = entry_write(arena, name, executable, notes);
    if (!path ||
        !entry_write(arena, entry_name(arena, key, PROGRAM), entry_pack(arena, key, &parts), notes))
        return false;
    trim(arena, cache_folder(arena));
    program->path = path_resolve(arena, path);
    return access(path, X_OK) == 0;
}

CacheUsage cache_usage(Arena *arena) {
    const char *folder = cache_folder(arena);
    Entries entries = folder ? entries_list(arena, folder) : (Entries){0};
    CacheUsage usage = {entries.count, 0};
    VEC_EACH (entry, &entries)
        usage.bytes += entry->size;
    return usage;
}
