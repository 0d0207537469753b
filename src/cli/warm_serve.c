// A warm worker runs one caller's command at a time, as that caller's own process would have.
#include "cli/warm.h"

#include "base/checked.h"
#include "base/clock.h"
#include "cli/options.h"
#include "cli/parse.h"
#include "cli/print.h"
#include "cli/signals.h"
#include "cli/warm_fit.h"
#include "engine/warm/caller.h"
#include "engine/worker.h"
#include "jobs/kept.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// Others wait for a command about as long as a device of their own would take to start. They wait
// longer for the one that starts this device, and hardly at all for one that may be waiting for
// them.
#define PATIENCE 0.5
#define FIRST_PATIENCE 2.0
#define PIPE_PATIENCE 0.02

enum { SECONDS_FOR_FIRST_CALLER = 2, SECONDS_TO_SEND = 1, LONGEST_POLL_MS = 60000 };

typedef struct {
    WarmPlace place;
    WarmState state;
    Vacancy vacancy;
    Kept kept;
    int connection, done; // the latter tells the guard that the command has ended
    // The last caller's environment, which a thread of the driver's may still be reading.
    Arena last_caller;
    bool must_leave;
} Server;

static bool send_byte(int connection, int byte) {
    return send(connection, &(uint8_t){(uint8_t)byte}, 1, MSG_NOSIGNAL) == 1;
}

// Only the end of the process stops a kernel. The signal's handler takes the outputs back.
static void *guard(void *context) {
    const Server *server = context;
    struct pollfd events[] = {{server->done, POLLIN, 0}, {server->connection, POLLIN, 0}};
    while (poll(events, COUNT_OF(events), -1) < 0 && errno == EINTR)
        continue;
    if (!events[0].revents)
        kill(getpid(), SIGTERM);
    return NULL;
}

static void publish(Server *server, bool is_busy) {
    server->state.is_busy = is_busy;
    server->state.since = clock_seconds();
    string_copy(server->state.device, sizeof server->state.device, server->kept.device_id);
    registry_publish(&server->place.entry, &server->state);
}

// Gives the exit code, or -1 if the command was not started.
static int run_guarded(Server *server, Cli *cli) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, guard, server) != 0)
        return -1;
    int code = -1;
    if (send_byte(server->connection, WARM_STARTED)) {
        server->state.stays = cli->keep_warm;
        server->state.patience = warm_may_block(cli)      ? PIPE_PATIENCE
                                 : server->state.commands ? PATIENCE
                                                          : FIRST_PATIENCE;
        publish(server, true);
        Error err = {0};
        (void)!cli->command->run(cli, &err);
        code = (int)print_result(cli->job, &err);
        fflush(NULL);
        clearerr(stdout);
        clearerr(stderr);
    }
    eventfd_write(server->done, 1);
    pthread_join(thread, NULL);
    eventfd_read(server->done, &(eventfd_t){0});
    return code;
}

// The caller has read the same words, but the files that they name may have changed since.
static int run_command(Server *server, const Strings *words) {
    Job job;
    Cli cli;
    cli_start(&cli, &job, &server->kept.budget);
    cli.words = *words;
    job.kept = &server->kept;
    signals_report_shortage(&job);
    Error err = {0};
    bool is_fit = cli_parse(&cli, &err) && !cli.help && cli_take_operands(&cli, &err) &&
                  option_default_keep_warm(&cli, &err) && !warm_obstacle(&cli);
    int code = is_fit ? run_guarded(server, &cli) : -1;
    signals_report_shortage(NULL);
    job_free(&job);
    return code;
}

static int serve_caller(Server *server) {
    Caller caller = {0};
    setsockopt(server->connection, SOL_SOCKET, SO_RCVTIMEO,
               &(struct timeval){.tv_sec = SECONDS_TO_SEND}, sizeof(struct timeval));
    bool has_come =
        send_byte(server->connection, WARM_READY) && caller_receive(server->connection, &caller);
    const char *build = caller.header.build.text;
    server->must_leave = *build && !string_is(build, server->place.identity.build.text);
    bool has_entered = has_come && !server->must_leave && caller_enter(&caller);
    server->must_leave |= has_entered && !kept_has_lasted(&server->kept);
    int code = has_entered && !server->must_leave ? run_command(server, &caller.words) : -1;
    caller_leave(&caller, &server->vacancy);
    arena_free(&server->last_caller);
    server->last_caller = caller.arena;
    return code;
}

// By the time that the caller has its exit code, the next one finds this worker ready, or gone.
static void serve_connection(Server *server) {
    int code = serve_caller(server);
    if (code >= 0) {
        server->state.commands++;
        server->must_leave = !kept_is_sound(&server->kept, (Status)code);
        publish(server, false);
    }
    if (server->must_leave)
        registry_withdraw(&server->place.entry);
    if (code >= 0)
        send_byte(server->connection, code);
    if (server->must_leave)
        return;
    close(server->connection);
    kept_renew(&server->kept);
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
}

// False once it has been idle for long enough.
static bool await_caller(Server *server) {
    const WarmEntry *entry = &server->place.entry;
    for (;;) {
        double left = server->state.since + server->state.stays - clock_seconds();
        int wait = (int)MIN(MAX(left * 1e3 + 1, 0), LONGEST_POLL_MS);
        if (poll(&(struct pollfd){entry->listener, POLLIN, 0}, 1, wait) > 0) {
            server->connection = registry_accept(entry);
            if (server->connection >= 0)
                return true;
            if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
                return false;
        }
        if (left <= 0)
            return false;
    }
}

void warm_serve(void *place) {
    Server server = {.place = *(const WarmPlace *)place, .state.stays = SECONDS_FOR_FIRST_CALLER};
    WarmEntry *entry = &server.place.entry;
    umask(077);
    entry->folder = fcntl(entry->folder, F_DUPFD_CLOEXEC, CALLER_NUMBERS);
    if (entry->folder < 0 || !caller_make_room(&server.vacancy) ||
        (server.done = eventfd(0, EFD_CLOEXEC)) < 0 || !registry_claim(entry))
        return;
    kept_renew(&server.kept);
    publish(&server, false);
    worker_announce();
    while (!server.must_leave && await_caller(&server))
        serve_connection(&server);
    registry_withdraw(entry);
}
