#include "engine/warm/registry.h"

#include "base/clock.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define STATE_ENDING ".state"
#define FOLDER_REMEDY "set PTXRUN_WARM_DIR to a folder of your own, with mode 700"

enum { SECONDS_TO_END = 3 };

// Under sudo, XDG_RUNTIME_DIR may still be the other user's.
static const char *folder_path(Arena *arena) {
    const char *own = environment_get("PTXRUN_WARM_DIR"), *xdg = environment_get("XDG_RUNTIME_DIR");
    struct stat status;
    if (own)
        return own;
    return xdg && stat(xdg, &status) == 0 && status.st_uid == geteuid()
               ? path_join(arena, xdg, "ptxrun")
               : arena_printf(arena, "/tmp/ptxrun-%u", geteuid());
}

bool registry_open(Arena *arena, bool make, int *folder, Error *err) {
    const char *path = folder_path(arena);
    bool may_exist = !make || file_exists(path) || folder_make(path, 0700);
    *folder = may_exist ? open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
    if (*folder < 0)
        return (!make && errno == ENOENT) ||
               FAIL(err, STATUS_SYSTEM, "%s cannot hold a warm worker: %s" REMEDY FOLDER_REMEDY,
                    path, strerror(errno));
    struct stat status;
    bool is_own = fstat(*folder, &status) == 0 && status.st_uid == geteuid();
    if (is_own && !(status.st_mode & 077))
        return true;
    close(*folder);
    *folder = -1;
    return FAIL(err, STATUS_SYSTEM, "%s cannot hold a warm worker: %s" REMEDY FOLDER_REMEDY, path,
                is_own ? "it is open to other users" : "it belongs to another user");
}

// By way of the descriptor, it is in the folder that was checked, and short enough for a socket.
static struct sockaddr_un address_of(const WarmEntry *entry, const char *ending) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s%s", entry->folder,
             entry->name.text, ending);
    return address;
}

static int open_state(const WarmEntry *entry, int flags) {
    return open(address_of(entry, STATE_ENDING).sun_path, flags | O_NOFOLLOW | O_CLOEXEC, 0600);
}

// A file that its last holder has removed meanwhile is no longer the place.
static bool lock(int file) {
    struct stat status;
    return fcntl(file, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0 &&
           fstat(file, &status) == 0 && status.st_nlink;
}

static pid_t holder_of(int file) {
    struct flock held = {.l_type = F_WRLCK};
    return fcntl(file, F_GETLK, &held) == 0 && held.l_type != F_UNLCK && held.l_pid > 0 ? held.l_pid
                                                                                        : 0;
}

static void remove_files(const WarmEntry *entry) {
    unlink(address_of(entry, "").sun_path);
    unlink(address_of(entry, STATE_ENDING).sun_path);
}

bool registry_claim(WarmEntry *entry) {
    entry->state = open_state(entry, O_RDWR | O_CREAT);
    if (entry->state < 0 || !lock(entry->state) || ftruncate(entry->state, 0) != 0)
        return false;
    struct sockaddr_un address = address_of(entry, "");
    unlink(address.sun_path);
    entry->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    return entry->listener >= 0 &&
           bind(entry->listener, (struct sockaddr *)&address, sizeof address) == 0 &&
           listen(entry->listener, SOMAXCONN) == 0;
}

void registry_publish(const WarmEntry *entry, const WarmState *state) {
    (void)!pwrite(entry->state, state, sizeof *state, 0);
}

// If the files were deleted under it, those of that name are now another worker's.
void registry_withdraw(WarmEntry *entry) {
    if (entry->listener < 0)
        return;
    if (lock(entry->state))
        remove_files(entry);
    close(entry->listener);
    entry->listener = -1;
}

static int drop(int connection, int problem) {
    close(connection);
    errno = problem;
    return -1;
}

static int check_peer(int connection) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
                   peer.uid == geteuid()
               ? connection
               : drop(connection, EPERM);
}

int registry_accept(const WarmEntry *entry) {
    int connection = accept4(entry->listener, NULL, NULL, SOCK_CLOEXEC);
    return connection < 0 ? -1 : check_peer(connection);
}

// It does not wait for room in a full queue.
int registry_connect(const WarmEntry *entry) {
    struct sockaddr_un address = address_of(entry, "");
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0)
        return -1;
    if (connect(connection, (struct sockaddr *)&address, sizeof address) != 0 ||
        fcntl(connection, F_SETFL, 0) != 0)
        return drop(connection, errno);
    return check_peer(connection);
}

pid_t registry_read(const WarmEntry *entry, WarmState *state) {
    *state = (WarmState){0};
    int file = open_state(entry, O_RDONLY);
    if (file < 0)
        return 0;
    pid_t holder = holder_of(file);
    if (holder)
        (void)!pread(file, state, sizeof *state, 0);
    state->device[sizeof state->device - 1] = '\0';
    close(file);
    return holder;
}

WarmEntries registry_list(Arena *arena, int folder) {
    WarmEntries entries = {0};
    Strings paths =
        folder_glob(arena, arena_printf(arena, "/proc/self/fd/%d", folder), "*" STATE_ENDING);
    VEC_EACH (path, &paths) {
        WarmEntry entry = {.folder = folder, .state = -1, .listener = -1};
        const char *name = path_name(*path);
        string_copy(entry.name.text, sizeof entry.name.text, name);
        if (string_is(name + strspn(name, "0123456789abcdef"), STATE_ENDING) &&
            strlen(name) == sizeof entry.name.text - 1 + strlen(STATE_ENDING))
            VEC_ADD(arena, &entries, entry);
    }
    return entries;
}

static bool end_holder(int file, int signal_number) {
    pid_t holder = holder_of(file);
    if (holder)
        kill(holder, signal_number);
    double deadline = clock_seconds() + SECONDS_TO_END;
    while (holder && holder_of(file) == holder) {
        if (clock_seconds() > deadline)
            return false;
        poll(NULL, 0, 2);
    }
    return true;
}

bool registry_stop(const WarmEntry *entry, Error *err) {
    int file = open_state(entry, O_RDWR);
    if (file < 0)
        return true;
    bool ok = end_holder(file, SIGTERM) || end_holder(file, SIGKILL) ||
              FAIL(err, STATUS_SYSTEM,
                   "the warm worker, process %d, does not end" REMEDY
                   "it may be stuck in the driver: check the GPU with nvidia-smi",
                   holder_of(file));
    if (ok && lock(file))
        remove_files(entry);
    close(file);
    return ok;
}
