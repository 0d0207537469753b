#include "cli/signals.h"

#include "base/output.h"

#include <signal.h>
#include <sys/wait.h>

static volatile sig_atomic_t worker_id;

void signals_set_worker(pid_t worker) {
    worker_id = worker;
}

// It dies of the signal itself, so that a shell's loop ends too.
static void on_signal(int number) {
    output_undo_all();
    if (worker_id > 0 && kill(worker_id, SIGTERM) == 0)
        waitpid(worker_id, NULL, 0);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(number);
}

void signals_install(void) {
    static const int endings[] = {SIGINT, SIGTERM, SIGHUP};
    // A closed pipe or a file size limit should be an error with a message, not a silent death.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct sigaction old;
        // What nohup or a background job ignores stays ignored. A worker is ended by SIGTERM.
        if (sigaction(endings[i], NULL, &old) == 0 &&
            (old.sa_handler != SIG_IGN || endings[i] == SIGTERM))
            sigaction(endings[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    }
}
