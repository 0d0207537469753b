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
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

typedef enum { SLOT_FREE, SLOT_FILLING, SLOT_REMOVE, SLOT_RESTORE } SlotState;

// What a signal must undo. They are copies, since a handler may run while arenas are being freed.
static struct {
    _Atomic SlotState state;
    pid_t process; // a child must leave its parent's alone
    char path[PATH_MAX], restore_as[PATH_MAX];
} slots[512];

// Gives the slot's number, from 1; or 0 if there is none to spare. `restore_as` may be NULL.
static size_t slot_take(const char *path, const char *restore_as) {
    for (size_t i = 0; i < COUNT_OF(slots); i++) {
        if (!atomic_compare_exchange_strong(&slots[i].state, &(SlotState){SLOT_FREE}, SLOT_FILLING))
            continue;
        slots[i].process = getpid();
        snprintf(slots[i].path, PATH_MAX, "%s", path);
        snprintf(slots[i].restore_as, PATH_MAX, "%s", restore_as ? restore_as : "");
        slots[i].state = restore_as ? SLOT_RESTORE : SLOT_REMOVE;
        return i + 1;
    }
    return 0;
}

static void slot_free(size_t *slot) {
    if (*slot)
        slots[*slot - 1].state = SLOT_FREE;
    *slot = 0;
}

// If both names are of one file, rename leaves both. If it fails, the backup is the only copy.
static void restore(const char *backup, const char *target) {
    if (rename(backup, target) == 0)
        unlink(backup);
}

void output_undo_all(void) {
    pid_t process = getpid();
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        if (slots[i].state == SLOT_REMOVE && slots[i].process == process)
            unlink(slots[i].path);
        else if (slots[i].state == SLOT_RESTORE && slots[i].process == process)
            restore(slots[i].path, slots[i].restore_as);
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
const char *output_target(Arena *arena, const char *path) {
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
            (!file_is_regular(path) || is_in_proc(arena, output_target(arena, path))));
}

// In a folder such as /tmp, another user's file may be writable and yet cannot be replaced.
static bool is_held_by_another(const char *folder, const char *file) {
    struct stat place, old;
    uid_t user = geteuid();
    return user && stat(file, &old) == 0 && old.st_uid != user && stat(folder, &place) == 0 &&
           place.st_mode & S_ISVTX && place.st_uid != user;
}

bool output_check_stream(Error *err) {
    struct pollfd stream = {STDOUT_FILENO, POLLOUT, 0};
    if (write(STDOUT_FILENO, "", 0) < 0 && errno != EAGAIN)
        return fail_write("-", errno, err);
    return poll(&stream, 1, 0) <= 0 || !(stream.revents & POLLERR) || fail_write("-", EPIPE, err);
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
    if (is_written_through(arena, path))
        return true;
    const char *target = output_target(arena, path), *folder = path_folder(arena, target);
    if (access(folder, W_OK | X_OK) != 0)
        return fail_write(path, errno, err);
    return !is_held_by_another(folder, target) || fail_write(path, EPERM, err);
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

// Only root can give a file away, but others may be able to keep its group.
static void inherit_permissions(int descriptor, const struct stat *old) {
    bool has_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                     fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    // Another group gets no more than anyone had.
    fchmod(descriptor, old->st_mode & (has_group ? 0777 : 0707 | (old->st_mode & 07) << 3));
}

static bool close_file(Output *output) {
    output->is_open = false;
    return close(output->descriptor) == 0;
}

// `old` is the file that it will replace, or NULL.
static bool stage(Arena *arena, Output *output, mode_t mode, const struct stat *old, Error *err) {
    const char *folder = path_folder(arena, output->target);
    uint64_t chance;
    if (getrandom(&chance, sizeof chance, 0) < 0)
        return fail_write(output->path, errno, err);
    output->temporary = arena_printf(arena, "%s/.ptxrun-%jx.tmp", folder, (uintmax_t)chance);
    output->backup = arena_printf(arena, "%s/.ptxrun-%jx-old.tmp", folder, (uintmax_t)chance);
    if (!arena_check(arena, err))
        return false;

    output->temporary_slot = slot_take(output->temporary, NULL);
    // A nameless file leaves nothing behind if the process is killed. Naming it needs /proc.
    bool can_name = file_is_folder("/proc/self/fd");
    output->descriptor = can_name ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode) : -1;
    if (output->descriptor < 0) {
        output->descriptor = open(output->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
        output->is_named = output->descriptor >= 0;
    }
    output->is_open = output->descriptor >= 0;
    if (output->is_open && old)
        inherit_permissions(output->descriptor, old);
    bool ok = output->is_open && write_all(output->descriptor, output->contents);
    // ext4 would start this as the file replaces another, when a batch's other threads must wait.
    if (ok && old)
        sync_file_range(output->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    // Network file systems report a full disk only at the close.
    if (ok && (!output->is_named || output->in_pieces || close_file(output)))
        return true;
    int problem = errno;
    output_discard(output);
    return fail_write(output->path, problem, err);
}

static bool stage_for_path(Arena *arena, Output *output, Error *err) {
    const char *path = output->path;
    if (!output_check(arena, path, err))
        return false;
    if (is_written_through(arena, path))
        return true;
    output->target = output_target(arena, path);
    struct stat old;
    return stage(arena, output, 0666, stat(output->target, &old) == 0 ? &old : NULL, err);
}

bool output_stage(Arena *arena, const char *path, Bytes contents, Output *output, Error *err) {
    *output = (Output){.path = path, .contents = contents};
    return stage_for_path(arena, output, err);
}

static int open_through(const char *path) {
    return path_is_stream(path) ? STDOUT_FILENO
                                : open(path, O_WRONLY | O_TRUNC | O_NOCTTY | O_CLOEXEC);
}

bool output_begin(Arena *arena, const char *path, Output *output, Error *err) {
    *output = (Output){.path = path, .in_pieces = true};
    if (!stage_for_path(arena, output, err))
        return false;
    if (output->target)
        return true;
    if ((output->descriptor = open_through(path)) < 0)
        return fail_write(path, errno, err);
    output->is_open = !path_is_stream(path);
    pipe_enlarge(output->descriptor);
    return true;
}

bool output_put(Output *output, Bytes piece, int64_t offset, Error *err) {
    return (offset < 0 ? write_all(output->descriptor, piece)
                       : pwrite(output->descriptor, piece.data, piece.size, offset) ==
                             (ssize_t)piece.size) ||
           fail_write(output->path, errno, err);
}

bool output_end(Output *output, Error *err) {
    return !output->is_open || (output->target && !output->is_named) || close_file(output) ||
           fail_write(output->path, errno, err);
}

static bool write_through(const Output *output, Error *err) {
    bool stream = path_is_stream(output->path);
    int descriptor = open_through(output->path);
    bool ok = (descriptor >= 0 && write_all(descriptor, output->contents)) ||
              fail_write(output->path, errno, err);
    if (descriptor >= 0 && !stream)
        close(descriptor);
    return ok;
}

// These two leave the cause of a failure in errno.
static bool give_name(Output *output) {
    if (output->is_named)
        return true;
    char self[40];
    snprintf(self, sizeof self, "/proc/self/fd/%d", output->descriptor);
    output->is_named = linkat(AT_FDCWD, self, AT_FDCWD, output->temporary, AT_SYMLINK_FOLLOW) == 0;
    return output->is_named && close_file(output);
}

// A second name keeps the old file in its place meanwhile, where the file system has hard links.
static bool prepare_undo(Output *output) {
    if (!file_is_regular(output->target)) {
        output->undo_slot = slot_take(output->target, NULL);
        return true;
    }
    output->undo_slot = slot_take(output->backup, output->target);
    output->has_backup =
        link(output->target, output->backup) == 0 || rename(output->target, output->backup) == 0;
    return output->has_backup;
}

static bool commit(Output *output, bool can_undo, Error *err) {
    if (!output->temporary)
        return output->in_pieces || write_through(output, err);
    if (!give_name(output) || (can_undo && !prepare_undo(output)) ||
        rename(output->temporary, output->target) != 0) {
        int problem = errno;
        output_discard(output);
        return fail_write(output->path, problem, err);
    }
    output->is_named = false;
    output->is_placed = true;
    return true;
}

bool output_commit(Output *output, Error *err) {
    return commit(output, true, err);
}

void output_outlast_signals(Output *output) {
    if (!output->has_backup)
        slot_free(&output->undo_slot);
    else if (output->undo_slot)
        slots[output->undo_slot - 1].state = SLOT_REMOVE;
}

void output_keep(Output *output) {
    if (output->has_backup)
        unlink(output->backup);
    output->has_backup = output->is_placed = false;
    output_discard(output);
}

void output_discard(Output *output) {
    if (output->is_open)
        close_file(output);
    if (output->is_named)
        unlink(output->temporary);
    if (output->has_backup)
        restore(output->backup, output->target);
    else if (output->is_placed)
        unlink(output->target);
    slot_free(&output->temporary_slot);
    slot_free(&output->undo_slot);
    output->is_named = output->has_backup = output->is_placed = false;
}

static bool commit_for_good(Output *output, Error *err) {
    bool ok = commit(output, false, err);
    output_keep(output);
    return ok;
}

bool output_write(Arena *arena, const char *path, Bytes contents, Error *err) {
    Output output;
    return output_stage(arena, path, contents, &output, err) && commit_for_good(&output, err);
}

bool output_write_private(Arena *arena, const char *path, Bytes contents, bool can_run,
                          Error *err) {
    if (arena->exhausted || (arena->budget && arena->budget->is_short))
        return FAIL_MEMORY(err);
    Output output = {.path = path, .target = path, .contents = contents};
    return stage(arena, &output, can_run ? 0700 : 0600, NULL, err) && commit_for_good(&output, err);
}

bool output_open_log(Arena *arena, const char *path, int *descriptor, Error *err) {
    int emptying = is_written_through(arena, path) ? 0 : O_TRUNC;
    *descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC | emptying, 0666);
    return *descriptor >= 0 || fail_write(path, errno, err);
}

bool output_append(const char *path, int descriptor, Bytes contents, Error *err) {
    return write_all(descriptor, contents) || fail_write(path, errno, err);
}
