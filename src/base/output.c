#include "base/output.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

// Copies, since a handler may run while their arenas are being freed.
static struct {
    atomic_int state;
    char path[PATH_MAX];
} temporaries[512];

enum { SLOT_FREE, SLOT_FILLING, SLOT_IN_USE };

static void remember_temporary(Output *output) {
    for (size_t i = 0; i < COUNT_OF(temporaries) && !output->slot; i++) {
        if (!atomic_compare_exchange_strong(&temporaries[i].state, &(int){SLOT_FREE}, SLOT_FILLING))
            continue;
        snprintf(temporaries[i].path, PATH_MAX, "%s", output->temporary);
        temporaries[i].state = SLOT_IN_USE;
        output->slot = i + 1;
    }
}

void output_remove_temporaries(void) {
    for (size_t i = 0; i < COUNT_OF(temporaries); i++)
        if (temporaries[i].state == SLOT_IN_USE)
            unlink(temporaries[i].path);
}

static bool fail_write(const char *path, int problem, Error *err) {
    const char *remedy = "choose another place for the output";
    if (problem == ENOENT)
        remedy = "make its folder first";
    else if (problem == ENOSPC || problem == EDQUOT)
        remedy = "free some space on that disk";
    else if (problem == EISDIR)
        remedy = "name a file inside it";
    else if (problem == EPIPE)
        remedy = "check the command that reads the pipe";
    return FAIL(err, STATUS_USAGE, "%s: cannot write: %s" REMEDY "%s",
                path_is_stream(path) ? "standard output" : path, strerror(problem), remedy);
}

// /dev/stdout and /dev/fd/N lead to /proc, where a link stands for an open file, not for its name.
static bool is_in_proc(Arena *arena, const char *path) {
    struct statfs status;
    return statfs(path_folder(arena, path), &status) == 0 && status.f_type == PROC_SUPER_MAGIC;
}

// Unlike realpath, this follows a link to a file that is yet to be made.
static const char *follow_links(Arena *arena, const char *path) {
    char link[PATH_MAX];
    for (int depth = 0; depth < 40; depth++) {
        ssize_t length = readlink(path, link, sizeof link);
        if (length <= 0 || is_in_proc(arena, path))
            break;
        path =
            path_join(arena, path_folder(arena, path), arena_strndup(arena, link, (size_t)length));
    }
    return path;
}

static bool is_written_through(Arena *arena, const char *path) {
    return path_is_stream(path) ||
           (file_exists(path) &&
            (!file_is_regular(path) || is_in_proc(arena, follow_links(arena, path))));
}

bool output_check(Arena *arena, const char *path, Error *err) {
    if (path_is_stream(path))
        return true;
    if (!*path)
        return FAIL(err, STATUS_USAGE, "the output's name is empty" REMEDY "name a file");
    if (file_is_folder(path))
        return fail_write(path, EISDIR, err);
    if (access(path, W_OK) != 0 && errno != ENOENT)
        return fail_write(path, errno, err);
    if (is_written_through(arena, path) ||
        access(path_folder(arena, follow_links(arena, path)), W_OK | X_OK) == 0)
        return true;
    return fail_write(path, errno, err);
}

static bool write_all(int descriptor, Bytes bytes) {
    for (size_t done = 0; done < bytes.size;) {
        ssize_t wrote = write(descriptor, bytes.data + done, bytes.size - done);
        if (wrote >= 0)
            done += (size_t)wrote;
        else if (errno == EAGAIN) // the caller made the stream non-blocking
            poll(&(struct pollfd){descriptor, POLLOUT, 0}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static const char *temporary_name(Arena *arena, const char *folder) {
    static atomic_uint serial;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return arena_printf(arena, "%s/.ptxrun-%ld-%u-%ld.tmp", folder, (long)getpid(),
                        atomic_fetch_add(&serial, 1), now.tv_nsec);
}

// Only root can give a file away, but others may be able to keep its group.
static void inherit_permissions(int descriptor, const struct stat *old) {
    bool has_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                     fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    // Another group gets no more than anyone had.
    fchmod(descriptor, old->st_mode & (has_group ? 0777 : 0707 | (old->st_mode & 07) << 3));
}

// `old` is the file that it will replace, or NULL.
static bool stage(Arena *arena, Output *output, mode_t mode, const struct stat *old, Error *err) {
    const char *folder = path_folder(arena, output->target);
    output->temporary = temporary_name(arena, folder);
    if (!arena_check(arena, err))
        return false;

    remember_temporary(output);
    // A nameless file leaves nothing behind if the process is killed. Naming it needs /proc.
    bool can_name = file_is_folder("/proc/self/fd");
    output->descriptor = can_name ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode) : -1;
    if (output->descriptor < 0) {
        output->descriptor = open(output->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
        output->named = output->descriptor >= 0;
    }
    output->staged = output->descriptor >= 0;
    if (output->staged && old)
        inherit_permissions(output->descriptor, old);
    if (output->staged && write_all(output->descriptor, output->contents))
        return true;
    int problem = errno;
    output_discard(output);
    return fail_write(output->path, problem, err);
}

bool output_stage(Arena *arena, const char *path, Bytes contents, Output *output, Error *err) {
    *output = (Output){.path = path, .contents = contents};
    if (!output_check(arena, path, err))
        return false;
    if (is_written_through(arena, path))
        return true;
    output->target = follow_links(arena, path);
    struct stat old;
    return stage(arena, output, 0666, stat(output->target, &old) == 0 ? &old : NULL, err);
}

static bool write_through(const Output *output, Error *err) {
    bool stream = path_is_stream(output->path);
    int descriptor =
        stream ? STDOUT_FILENO : open(output->path, O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC);
    bool ok = (descriptor >= 0 && write_all(descriptor, output->contents)) ||
              fail_write(output->path, errno, err);
    if (descriptor >= 0 && !stream)
        close(descriptor);
    return ok;
}

bool output_commit(Output *output, Error *err) {
    if (!output->staged)
        return write_through(output, err);
    char self[40];
    snprintf(self, sizeof self, "/proc/self/fd/%d", output->descriptor);
    if (!output->named)
        output->named = linkat(AT_FDCWD, self, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) == 0;
    bool ok = output->named;
    if (ok) {
        // Network file systems report a full disk only here.
        output->staged = false;
        ok = close(output->descriptor) == 0 && rename(output->temporary, output->target) == 0;
    }
    int problem = errno;
    output->named &= !ok;
    output_discard(output);
    return ok || fail_write(output->path, problem, err);
}

void output_discard(Output *output) {
    if (output->staged)
        close(output->descriptor);
    if (output->named)
        unlink(output->temporary);
    if (output->slot)
        temporaries[output->slot - 1].state = SLOT_FREE;
    output->slot = 0;
    output->staged = output->named = false;
}

bool output_write(Arena *arena, const char *path, Bytes contents, Error *err) {
    Output output;
    return output_stage(arena, path, contents, &output, err) && output_commit(&output, err);
}

bool output_write_private(Arena *arena, const char *path, Bytes contents, Error *err) {
    Output output = {.path = path, .target = path, .contents = contents};
    return stage(arena, &output, 0600, NULL, err) && output_commit(&output, err);
}
