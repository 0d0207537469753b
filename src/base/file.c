#include "base/file.h"

#include "base/checked.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <iconv.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Gives 0 or an errno, and `*got` is 0 at the end. The caller may have made a stream non-blocking.
static int read_some(int descriptor, size_t most, Text *contents, size_t *got) {
    ssize_t count;
    while ((count = read(descriptor, contents->data + contents->length, most)) < 0)
        if (errno == EAGAIN)
            poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, -1);
        else if (errno != EINTR)
            return errno;
    *got = (size_t)count;
    contents->length += *got;
    contents->data[contents->length] = '\0';
    return 0;
}

// 0 for a stream, whose size is not known.
static size_t size_left(int descriptor) {
    struct stat status;
    off_t at = lseek(descriptor, 0, SEEK_CUR);
    bool known = at >= 0 && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    return known && status.st_size > at ? (size_t)(status.st_size - at) : 0;
}

int file_drain(int descriptor, size_t limit, Text *contents) {
    size_t left = size_left(descriptor), got = 1;
    if (left > limit)
        return EFBIG;
    int problem = 0;
    for (size_t step = left ? left + 1 : 256; got && !problem; step = 1) {
        if (!text_reserve(contents, step))
            return ENOMEM;
        problem = read_some(descriptor, contents->capacity - contents->length - 1, contents, &got);
        if (contents->length > limit)
            return EFBIG;
    }
    return problem;
}

static bool fail_read(const char *path, int problem, Error *err) {
    if (problem == ENOMEM)
        return FAIL(err, STATUS_SYSTEM, "%s: out of memory to read it" REMEDY "free some memory",
                    path_shown(path));
    return FAIL(err, STATUS_USAGE, "%s: cannot read: %s" REMEDY "%s", path_shown(path),
                strerror(problem),
                problem == EISDIR   ? "name a file inside it"
                : problem == EACCES ? "check the file's permissions"
                                    : "check the path");
}

bool file_open(const char *path, File *file, Error *err) {
    *file = (File){path, path_is_stream(path) ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC)};
    return file->descriptor >= 0 || fail_read(path, errno, err);
}

void file_close(File *file) {
    if (file->descriptor >= 0 && !path_is_stream(file->path))
        close(file->descriptor);
    file->descriptor = -1;
}

bool file_read_start(const File *file, size_t size, Text *contents, Error *err) {
    int problem = text_reserve(contents, size) ? 0 : ENOMEM;
    for (size_t got = 1; got && !problem && contents->length < size;)
        problem = read_some(file->descriptor, size - contents->length, contents, &got);
    return !problem || fail_read(file->path, problem, err);
}

bool file_read_some(const File *file, int stop, void *to, size_t size, size_t *got, Error *err) {
    struct pollfd waits[] = {{file->descriptor, POLLIN, 0}, {stop, POLLIN, 0}};
    ssize_t count;
    do
        count = poll(waits, COUNT_OF(waits), -1) < 0 ? -1
                : waits[1].revents                   ? 0
                                                     : read(file->descriptor, to, size);
    while (count < 0 && (errno == EINTR || errno == EAGAIN));
    *got = count < 0 ? 0 : (size_t)count;
    return count >= 0 || fail_read(file->path, errno, err);
}

void pipe_enlarge(int descriptor) {
    enum { MOST_FOR_ANY_USER = 1 << 20 };
    int size = fcntl(descriptor, F_GETPIPE_SZ);
    if (size > 0 && size < MOST_FOR_ANY_USER)
        fcntl(descriptor, F_SETPIPE_SZ, MOST_FOR_ANY_USER);
}

bool file_read_rest(const File *file, Limit limit, size_t exempt, Text *contents, Error *err) {
    const Budget *budget = contents->arena->budget;
    const char *name = path_shown(file->path), *verb = exempt ? "has a surplus of" : "is";
    size_t left = size_left(file->descriptor), size = size_add(contents->length, left);
    if (left && !limit_check(budget, limit, size - MIN(size, exempt), err, "%s %s", name, verb))
        return false;
    int problem =
        file_drain(file->descriptor, size_add(limit_get(budget, limit), exempt), contents);
    if (problem == EFBIG)
        return limit_fail(budget, limit, err, "%s %s", name, exempt ? "has a surplus" : "is");
    return !problem || fail_read(file->path, problem, err);
}

bool file_read(const char *path, Limit limit, Text *contents, Error *err) {
    File file;
    bool ok = file_open(path, &file, err) && file_read_rest(&file, limit, 0, contents, err);
    file_close(&file);
    return ok;
}

// The text starts with a byte-order mark, from which iconv takes the order.
static bool decode_utf16(Text *text, const char *path, Error *err) {
    Text narrow = {.arena = text->arena};
    // A shell's >> leaves a stray last byte.
    size_t whole = text->length / 2 * 2, left = whole, room = size_mul(left / 2, 3);
    char *from = text->data, *to = text_reserve(&narrow, room);
    if (!to)
        return FAIL_MEMORY(err);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return FAIL(err, STATUS_SYSTEM,
                    "%s: iconv cannot convert it from UTF-16: %s" REMEDY "save it as UTF-8",
                    path_shown(path), strerror(errno));
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
    if (left)
        return FAIL(err, STATUS_USAGE,
                    "%s: it is marked as UTF-16, but is cut short or damaged at byte %zu" REMEDY
                    "save it again, as UTF-8",
                    path_shown(path), whole - left);
    *to = '\0';
    narrow.length = (size_t)(to - narrow.data);
    arena_release(text->arena, text->data);
    *text = narrow;
    return true;
}

bool file_read_text(const char *path, Limit limit, Text *contents, Error *err) {
    return file_read(path, limit, contents, err) && text_normalise(contents, path, err);
}

bool text_normalise(Text *contents, const char *path, Error *err) {
    const char *start = text_string(contents);
    if ((string_starts(start, "\xfe\xff") || string_starts(start, "\xff\xfe")) &&
        !decode_utf16(contents, path, err))
        return false;
    if (!text_reserve(contents, 0))
        return FAIL_MEMORY(err);
    char *data = contents->data;
    if (strlen(data) != contents->length)
        return FAIL(err, STATUS_USAGE,
                    "%s: it has NUL bytes, so it is a binary file, UTF-32, or UTF-16 with no "
                    "byte-order mark" REMEDY "if it is the text that you meant, save it as UTF-8",
                    path_shown(path));
    size_t kept = 0;
    for (size_t i = string_starts(data, "\xef\xbb\xbf") ? 3 : 0; i < contents->length; i++)
        if (data[i] != '\r')
            data[kept++] = data[i];
        else if (data[i + 1] != '\n')
            data[kept++] = '\n';
    data[kept] = '\0';
    contents->length = kept;
    return arena_check(contents->arena, err);
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool file_is_missing(const char *path) {
    struct stat status;
    return lstat(path, &status) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

bool file_is_regular(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_is_same(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool folder_make(const char *path, unsigned mode) {
    char partial[PATH_MAX];
    size_t length = strlen(path);
    if (length >= sizeof partial) {
        errno = ENAMETOOLONG;
        return false;
    }
    for (size_t i = 1; i <= length; i++) {
        if (path[i] != '/' && path[i])
            continue;
        memcpy(partial, path, i);
        partial[i] = '\0';
        if (!file_is_folder(partial) && mkdir(partial, mode) != 0 && errno != EEXIST)
            return false;
    }
    errno = ENOTDIR;
    return file_is_folder(path);
}

static int by_version(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

Strings folder_glob(Arena *arena, const char *folder, const char *pattern) {
    Text whole = {.arena = arena};
    for (const char *c = folder; *c; c++) {
        if (strchr("*?[\\", *c))
            text_putc(&whole, '\\');
        text_putc(&whole, *c);
    }
    text_printf(&whole, "/%s", pattern);
    Strings paths = {0};
    glob_t found = {0};
    int problem = glob(text_string(&whole), GLOB_NOSORT, NULL, &found);
    arena->exhausted |= problem == GLOB_NOSPACE;
    if (!problem)
        for (size_t i = 0; i < found.gl_pathc; i++)
            VEC_ADD(arena, &paths, arena_strdup(arena, found.gl_pathv[i]));
    globfree(&found);
    if (paths.count)
        qsort(paths.items, paths.count, sizeof *paths.items, by_version);
    return paths;
}

bool path_is_stream(const char *path) {
    return string_is(path, "-");
}

const char *path_shown(const char *path) {
    return path_is_stream(path) ? "standard input" : path;
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_folder(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    return !slash ? "." : slash == path ? "/" : arena_strndup(arena, path, (size_t)(slash - path));
}

const char *path_join(Arena *arena, const char *folder, const char *name) {
    if (name[0] == '/' || string_is(folder, "."))
        return name;
    return arena_printf(arena, "%s%s%s", folder, string_ends(folder, "/") ? "" : "/", name);
}

const char *path_resolve(Arena *arena, const char *path) {
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? arena_strdup(arena, resolved) : path;
}

const char *environment_get(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}
