#include "base/watcher.h"

#include "base/file.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// A network file system sends no events for another machine's writes, so it is looked at this
// often.
enum { POLL_MS = 500, SETTLE_MS = 200 };

static int64_t nanoseconds(struct timespec time) {
    return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return nanoseconds(now);
}

Stamp file_stamp(const char *path) {
    struct stat s;
    return stat(path, &s)
               ? (Stamp){0}
               : (Stamp){s.st_dev, s.st_ino, (uint64_t)s.st_size, nanoseconds(s.st_ctim)};
}

bool stamp_equal(Stamp a, Stamp b) {
    return a.device == b.device && a.inode == b.inode && a.size == b.size &&
           a.changed_ns == b.changed_ns;
}

bool watcher_open(Watcher *w, Error *err) {
    w->events = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    return w->events >= 0 ||
           FAIL(err, STATUS_SYSTEM,
                "cannot watch files: %s" REMEDY "raise fs.inotify.max_user_instances",
                strerror(errno));
}

// A link's target is saved in a folder of its own.
static void watch_folders(const Watcher *w, const char *path) {
    Arena scratch = {0};
    const char *paths[] = {path, path_resolve(&scratch, path)};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        inotify_add_watch(w->events, path_folder(&scratch, paths[i]), IN_CLOSE_WRITE | IN_MOVED_TO);
    arena_free(&scratch);
}

void watcher_begin(Watcher *w) {
    w->round_ns = now_ns();
    for (size_t i = 0; i < w->count; i++) {
        watch_folders(w, w->files[i].path);
        w->files[i].stamp = file_stamp(w->files[i].path);
        w->files[i].is_current = false;
    }
}

bool watcher_add(Watcher *w, const char *path, Error *err) {
    // A folder changes with each file written in it, and may share a built-in kernel's name.
    if (file_is_folder(path))
        return true;
    for (size_t i = 0; i < w->count; i++) {
        if (string_is(w->files[i].path, path)) {
            w->files[i].is_current = true;
            return true;
        }
    }
    if (w->count == MAX_WATCHED)
        return FAIL(err, STATUS_USAGE,
                    "there are over %d files to watch" REMEDY "include fewer headers", MAX_WATCHED);
    watch_folders(w, path);
    Stamp stamp = file_stamp(path);
    snprintf(w->files[w->count].path, PATH_MAX, "%s", path);
    w->files[w->count].is_current = true;
    // It may have been saved since it was read.
    w->files[w->count++].stamp =
        stamp.changed_ns > w->round_ns && stamp.changed_ns <= now_ns() ? (Stamp){0} : stamp;
    return true;
}

void watcher_drop_rest(Watcher *w) {
    size_t kept = 0;
    for (size_t i = 0; i < w->count; i++)
        if (w->files[i].is_current)
            memmove(&w->files[kept++], &w->files[i], sizeof *w->files);
    w->count = kept;
}

// Whether any of the events is about a file of that name.
static bool events_name(const char *events, size_t size, const char *path) {
    Arena scratch = {0};
    const char *target = path_name(path_resolve(&scratch, path));
    bool named = false;
    for (size_t at = 0; at < size;) {
        const struct inotify_event *event = (const struct inotify_event *)(events + at);
        named |= event->len &&
                 (string_is(event->name, path_name(path)) || string_is(event->name, target));
        at += sizeof *event + event->len;
    }
    arena_free(&scratch);
    return named;
}

// A file that is missing, or has changed with no event, may be in the middle of being saved.
const char *watcher_wait(Watcher *w) {
    _Alignas(struct inotify_event) char events[16384];
    for (;;) {
        poll(&(struct pollfd){w->events, POLLIN, 0}, 1, POLL_MS);
        ssize_t size = read(w->events, events, sizeof events);
        for (size_t i = 0; i < w->count; i++) {
            Stamp stamp = file_stamp(w->files[i].path);
            int64_t age_ms = (now_ns() - stamp.changed_ns) / 1000000;
            if (stamp.inode && !stamp_equal(stamp, w->files[i].stamp) &&
                (age_ms > SETTLE_MS || age_ms < 0 ||
                 (size > 0 && events_name(events, (size_t)size, w->files[i].path))))
                return w->files[i].path;
        }
    }
}
