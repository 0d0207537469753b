#include "cli/worker.h"

#include "cli/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void *worker_share(size_t size) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

bool worker_run(void (*work)(void *context), void *context, int *signal_number, Error *err) {
    // A caller that ignores this would leave no status to wait for.
    signal(SIGCHLD, SIG_DFL);
    fflush(NULL);
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGTERM) != 0 || getppid() == parent)
            work(context);
        _exit(0);
    }
    int status = 0;
    signals_set_worker(child);
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    signals_set_worker(0);
    // A sanitizer or a library that exits by itself counts as a crash.
    *signal_number = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) ? SIGABRT : 0;
    return child > 0 ||
           FAIL(err, STATUS_SYSTEM,
                "cannot start a worker process: %s" REMEDY "end some processes, or raise ulimit -u",
                strerror(errno));
}
