#include "cli/signals.h"

#include "base/output.h"
#include "cli/print.h"
#include "engine/worker.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { WARM_END_MS = 2000 };

static volatile sig_atomic_t warm_connection = -1;

void signals_share_end(int connection) {
    warm_connection = connection;
}

// The worker takes the hang-up as its own signal, and closes its end once it has cleaned up.
static void end_warm_worker(void) {
    if (warm_connection >= 0 && shutdown(warm_connection, SHUT_WR) == 0)
        poll(&(struct pollfd){warm_connection, 0, 0}, 1, WARM_END_MS);
}

// It dies of the signal itself, so that a shell's loop ends too.
static void on_signal(int number) {
    output_undo_all();
    worker_stop();
    end_warm_worker();
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    raise(number);
}

void signals_end_as_interrupted(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    on_signal(SIGINT);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

// Adding a variable leaves the first array of them as it was.
Inheritance signals_inherited(void) {
    Inheritance inheritance = {.environment = environ};
    sigprocmask(SIG_BLOCK, NULL, &inheritance.blocked);
    sigemptyset(&inheritance.ignored);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            sigaddset(&inheritance.ignored, number);
    }
    return inheritance;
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

static const int crashes[] = {SIGSEGV, SIGBUS, SIGABRT};

static struct {
    const Job *job;
    pid_t process; // a child's crash is for its parent to report
    struct sigaction earlier[COUNT_OF(crashes)];
    atomic_flag is_reported;
} shortage = {.is_reported = ATOMIC_FLAG_INIT};

static bool is_memory_short(void) {
    enum { AMPLE = 16 << 20 };
    return errno == ENOMEM || shortage.job->arena.budget->is_short ||
           mmap(NULL, AMPLE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
               MAP_FAILED;
}

static void on_crash(int number, siginfo_t *info, void *context) {
    (void)context;
    bool is_shortage = shortage.job && getpid() == shortage.process && is_memory_short();
    output_undo_all();
    if (is_shortage) {
        while (atomic_flag_test_and_set(&shortage.is_reported))
            pause();
        print_out_of_memory(shortage.job);
        _exit(STATUS_SYSTEM);
    }
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(crashes[i], &shortage.earlier[i], NULL);
    // A fault happens again by itself, with its address for a sanitizer or a core dump.
    if (info->si_code <= 0)
        raise(number);
}

void signals_report_shortage(const Job *job) {
    static char stack[64 << 10];
    shortage.job = job;
    if (!job)
        return;
    bool is_installed = shortage.process != 0;
    shortage.process = getpid();
    if (is_installed)
        return;
    stack_t current;
    if (sigaltstack(NULL, &current) == 0 && current.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (size_t i = 0; i < COUNT_OF(crashes); i++)
        sigaction(
            crashes[i],
            &(struct sigaction){.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK},
            &shortage.earlier[i]);
}
