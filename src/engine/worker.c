#include "engine/worker.h"

#include "base/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t worker_id; // for a signal handler

void worker_stop(void) {
    if (worker_id > 0 && kill(worker_id, SIGTERM) == 0)
        waitpid(worker_id, NULL, 0);
}

void worker_leave(void) {
    _exit(0);
}

void *worker_share(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

// Small images are freed and made again all the time, and malloc would give each back.
static void keep_freed_memory(void) {
    mallopt(M_MMAP_THRESHOLD, HEAP_LARGE);
    mallopt(M_TRIM_THRESHOLD, 4 * HEAP_LARGE);
}

bool worker_start(void (*work)(void *context), void *context, pid_t *id, Error *err) {
    // A caller that ignores this would leave no status to wait for.
    signal(SIGCHLD, SIG_DFL);
    fflush(NULL);
    pid_t parent = getpid();
    *id = fork();
    if (*id == 0) {
        keep_freed_memory();
        if (prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || getppid() == parent)
            work(context);
        worker_leave();
    }
    return *id > 0 ||
           FAIL(err, STATUS_SYSTEM,
                "cannot start a worker process: %s" REMEDY "end some processes, or raise ulimit -u",
                strerror(errno));
}

static pid_t wait_for(pid_t child, int *signal_number) {
    int status = 0;
    pid_t id = (pid_t)TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    // A sanitizer or a library that exits by itself counts as a crash.
    *signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) ? SIGABRT : 0;
    return id;
}

pid_t worker_wait_any(int *signal_number) {
    return wait_for(-1, signal_number);
}

bool worker_run(void (*work)(void *context), void *context, int *signal_number, Error *err) {
    pid_t child;
    *signal_number = 0;
    if (!worker_start(work, context, &child, err))
        return false;
    worker_id = child;
    wait_for(child, signal_number);
    worker_id = 0;
    return true;
}

// Its standard output is the pipe that its starter waits on, until worker_announce.
static bool leave_starter(int pipe_end) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_NAME, "ptxrun-warm");
    keep_freed_memory();
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    return null >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDERR_FILENO) >= 0 &&
           dup2(pipe_end, STDOUT_FILENO) >= 0 && close(null) == 0 && close(pipe_end) == 0;
}

// After the second fork it is no one's child to wait for, and can gain no terminal.
void worker_detach(void (*work)(void *context), void *context) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        if (setsid() >= 0 && fork() == 0 && leave_starter(ends[1]))
            work(context);
        worker_leave();
    }
    close(ends[1]);
    if (child > 0)
        (void)TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    (void)!TEMP_FAILURE_RETRY(read(ends[0], &(char){0}, 1));
    close(ends[0]);
}

void worker_announce(void) {
    dup2(STDERR_FILENO, STDOUT_FILENO);
}
