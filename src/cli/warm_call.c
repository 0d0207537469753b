// Whatever goes wrong before a worker has started on the command, this process can still run it.
#include "cli/warm.h"

#include "base/checked.h"
#include "base/clock.h"
#include "cli/options.h"
#include "cli/signals.h"
#include "cli/warm_fit.h"
#include "engine/warm/caller.h"
#include "engine/worker.h"
#include "jobs/startup.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

// A worker leaves after a fault, so one caller may see several come and go.
enum { MOST_TRIES = 8, GLANCE_MS = 10, MOST_SECONDS_IN_QUEUE = 5 };

// The seconds for which a worker that has no command may take to answer.
#define IDLE_PATIENCE 1.0

typedef enum { TURN_TAKEN, TURN_MISSED, TURN_TOO_LATE } Turn;

// Gives -1 at the end.
static int receive_byte(int connection) {
    uint8_t byte;
    return TEMP_FAILURE_RETRY(recv(connection, &byte, 1, 0)) == 1 ? byte : -1;
}

static bool is_worth_waiting(const WarmEntry *entry, double arrival) {
    WarmState state;
    registry_read(entry, &state);
    double now = clock_seconds();
    return now < arrival + MOST_SECONDS_IN_QUEUE &&
           now < (state.is_busy ? state.since + state.patience
                                : MAX(state.since, arrival) + IDLE_PATIENCE);
}

// Nothing is sent until the worker is ready, so a caller that gives up leaves no command behind.
static Turn take_turn(const Cli *cli, const WarmEntry *entry, const CallerHeader *header,
                      int connection, double arrival) {
    while (poll(&(struct pollfd){connection, POLLIN, 0}, 1, GLANCE_MS) <= 0)
        if (!is_worth_waiting(entry, arrival))
            return TURN_TOO_LATE;
    if (receive_byte(connection) != WARM_READY)
        return TURN_MISSED;
    signals_share_end(connection);
    return caller_send(connection, *header, &cli->words) && receive_byte(connection) == WARM_STARTED
               ? TURN_TAKEN
               : TURN_MISSED;
}

// Of several workers that are started at once, one gets the place, and may not be listening yet.
static int connect_or_start(WarmPlace *place) {
    int connection = registry_connect(&place->entry);
    if (connection >= 0 || (errno != ENOENT && errno != ECONNREFUSED))
        return connection;
    if (registry_read(&place->entry, &(WarmState){0}))
        poll(NULL, 0, GLANCE_MS);
    else
        worker_detach(warm_serve, place);
    return registry_connect(&place->entry);
}

// Gives the connection to a worker that has started on the command; or -1, and why.
static int hand_over(const Cli *cli, WarmPlace *place, const char **obstacle) {
    CallerHeader header;
    *obstacle = "too many descriptors are open, or one from 256 up";
    if (!caller_describe(place->identity.build, &header))
        return -1;
    double arrival = clock_seconds();
    Turn turn = TURN_MISSED;
    for (int tries = 0; turn == TURN_MISSED && tries < MOST_TRIES; tries++) {
        int connection = connect_or_start(place);
        if (connection < 0)
            continue;
        turn = take_turn(cli, &place->entry, &header, connection, arrival);
        if (turn == TURN_TAKEN)
            return connection;
        signals_share_end(-1);
        close(connection);
    }
    *obstacle = turn == TURN_TOO_LATE ? "it is busy" : "none could be started";
    return -1;
}

// A worker that is leaving holds the connection until it has gone, and its kernel with it.
static bool await_code(int connection, int *code, Error *err) {
    int sent = receive_byte(connection);
    if (sent >= 0) {
        *code = sent;
        receive_byte(connection);
    }
    signals_share_end(-1);
    close(connection);
    return sent >= 0 ||
           FAIL(err, STATUS_SYSTEM,
                "the warm worker was stopped, or crashed, as it ran this command" REMEDY
                "run it again; --keep-warm 0 does without a worker");
}

// Gives the connection, or -1. Only a folder that the user must mend is worth a warning.
static int find_worker(Cli *cli, DeviceChoice device) {
    Job *job = cli->job;
    WarmPlace place = {.entry = {.folder = -1, .state = -1, .listener = -1}};
    const char *obstacle = warm_obstacle(cli);
    if (!obstacle && !warm_identify(device, &place.identity))
        obstacle = "/proc cannot be read";
    Error problem = {0};
    if (!obstacle && !registry_open(&job->arena, true, &place.entry.folder, &problem)) {
        notes_add(&job->notes, NOTE_WARNING, "%s; %s", problem.message, problem.remedy);
        return -1;
    }
    place.entry.name = place.identity.setting;
    int connection = obstacle ? -1 : hand_over(cli, &place, &obstacle);
    if (place.entry.folder >= 0)
        close(place.entry.folder);
    if (connection < 0)
        notes_add(&job->notes, NOTE_VERBOSE, "no warm worker is used: %s", obstacle);
    return connection;
}

bool warm_call(Cli *cli, int *code, Error *err) {
    DeviceChoice device;
    if (!option_default_keep_warm(cli, err))
        return false;
    // A wrong device is left for the job to report, in its turn.
    if (cli->keep_warm <= 0 || !startup_choose_device(&cli->job->request, &device, &(Error){0}))
        return true;
    int connection = find_worker(cli, device);
    return connection < 0 || await_code(connection, code, err);
}
