#include "base/process.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int spawn(const char *const *words, const int streams[3], pid_t *id) {
    posix_spawn_file_actions_t actions;
    int problem = posix_spawn_file_actions_init(&actions);
    if (problem)
        return problem;
    for (int i = 0; !problem && i <= STDERR_FILENO; i++)
        problem = streams[i] < 0
                      ? posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_RDWR, 0)
                      : posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    if (!problem)
        problem = posix_spawnp(id, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

int process_start(const char *const *words, int input, int output, pid_t *id) {
    return spawn(words, (int[]){input, output, -1}, id);
}

int process_wait(pid_t id) {
    int status = -1;
    (void)TEMP_FAILURE_RETRY(waitpid(id, &status, 0));
    return status;
}

bool process_read(const char *const *words, size_t limit, Text *output) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return false;
    pid_t id = 0;
    bool is_started = !process_start(words, -1, ends[1], &id);
    close(ends[1]);
    bool is_read = is_started && !file_drain(ends[0], limit, output);
    close(ends[0]);
    return is_started && process_wait(id) == 0 && is_read;
}

int process_run(const char *const *words, size_t limit, Text *log, int *status) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return errno;
    pid_t id = 0;
    int problem = spawn(words, (int[]){-1, ends[1], ends[1]}, &id);
    close(ends[1]);
    char rest[4096];
    if (!problem && file_drain(ends[0], limit, log))
        while (TEMP_FAILURE_RETRY(read(ends[0], rest, sizeof rest)) > 0)
            continue;
    close(ends[0]);
    *status = problem ? -1 : process_wait(id);
    return problem;
}

enum { KEPT_DESCRIPTOR = 3, GO_BETWEEN_STACK = 256 << 10 };

typedef struct {
    const char *const *words;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int problem;
} Detaching;

static int start_and_wait(void *context) {
    Detaching *d = context;
    pid_t id;
    d->problem = posix_spawn(&id, d->words[0], &d->actions, &d->attributes, (char *const *)d->words,
                             environ);
    if (!d->problem)
        process_wait(id);
    return 0;
}

// A child that is made with no signal for its end keeps that only until it runs another program, so
// it has a child of its own do so. It shares this thread's memory, and must run no handler.
static void start_by_go_between(Detaching *d) {
    char *stack = malloc(GO_BETWEEN_STACK);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t id =
        stack ? clone(start_and_wait, stack + GO_BETWEEN_STACK, CLONE_VM | CLONE_VFORK, d) : -1;
    if (id < 0)
        d->problem = errno;
    else
        (void)TEMP_FAILURE_RETRY(waitpid(id, NULL, (int)__WCLONE));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    free(stack);
}

static int close_the_rest(posix_spawn_file_actions_t *actions) {
#if __GLIBC_PREREQ(2, 34)
    return posix_spawn_file_actions_addclosefrom_np(actions, KEPT_DESCRIPTOR + 1);
#else
    Arena arena = {0};
    Strings open = folder_glob(&arena, "/proc/self/fd", "*");
    int problem = 0;
    VEC_EACH (path, &open) {
        int descriptor = (int)strtol(path_name(*path), NULL, 10);
        if (!problem && descriptor > KEPT_DESCRIPTOR)
            problem = posix_spawn_file_actions_addclose(actions, descriptor);
    }
    arena_free(&arena);
    return problem;
#endif
}

static int detaching_prepare(Detaching *d, int kept) {
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_setsigdefault(&d->attributes, &all);
    posix_spawnattr_setsigmask(&d->attributes, &none);
    posix_spawnattr_setflags(&d->attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    int problem = posix_spawn_file_actions_adddup2(&d->actions, kept, KEPT_DESCRIPTOR);
    for (int i = 0; !problem && i <= STDERR_FILENO; i++)
        problem = posix_spawn_file_actions_addopen(&d->actions, i, "/dev/null", O_RDWR, 0);
    return problem ? problem : close_the_rest(&d->actions);
}

int process_detach(const char *const *words, int kept, bool is_hidden) {
    Detaching d = {.words = words};
    if ((d.problem = posix_spawn_file_actions_init(&d.actions)))
        return d.problem;
    if (!(d.problem = posix_spawnattr_init(&d.attributes))) {
        if (!(d.problem = detaching_prepare(&d, kept)))
            is_hidden ? start_by_go_between(&d) : (void)start_and_wait(&d);
        posix_spawnattr_destroy(&d.attributes);
    }
    posix_spawn_file_actions_destroy(&d.actions);
    return d.problem;
}
