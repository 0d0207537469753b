// `test`: runs a suite's cases side by side, and sums them up.
#include "jobs/commands.h"

#include "base/checked.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/threads.h"
#include "engine/worker.h"
#include "jobs/compare.h"
#include "jobs/file_checks.h"
#include "jobs/startup.h"
#include "jobs/suite_case.h"
#include "jobs/suite_cases.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// Each has a context on the GPU, of hundreds of megabytes.
enum { USUAL_MOST_AT_ONCE = 8 };

typedef struct {
    pid_t id;
    Case running;
} Seat;

static void free_a_seat(Seat *seats, size_t *taken) {
    int signal_number;
    pid_t id = worker_wait_any(&signal_number);
    for (Seat *seat = seats; seat < seats + *taken; seat++) {
        if (seat->id != id && id >= 0)
            continue;
        Error err = {0};
        error_set(&err, STATUS_SYSTEM,
                  "its process died (%s)" REMEDY
                  "if memory ran out, give a smaller " SETTING("jobs"),
                  strsignal(signal_number));
        if (!seat->running.suite->states[seat->running.index].has_ended)
            case_fail(&seat->running, &err);
        *seat = seats[--*taken];
        return;
    }
}

// Runs the cases that have not failed yet.
static bool run_round(const Suite *suite, Error *err) {
    const Budget *budget = suite->job->arena.budget;
    size_t taken = 0,
           most = MIN(budget_threads(budget), budget->threads ? MAX_THREADS : USUAL_MOST_AT_ONCE);
    Seat seats[MAX_THREADS];
    bool ok = true;
    for (size_t i = 0; ok && i < suite->names.count; i++) {
        if (suite->states[i].status != STATUS_OK)
            continue;
        while (taken && taken >= most)
            free_a_seat(seats, &taken);
        suite->states[i].has_ended = false;
        Seat *seat = &seats[taken];
        seat->running = (Case){.suite = suite, .index = i};
        ok = worker_start(case_run, &seat->running, &seat->id, err);
        taken += ok;
    }
    while (taken)
        free_a_seat(seats, &taken);
    return ok;
}

// Two cases may share a file, and a kernel may give another result each time. So an update proves
// nothing, and the cases are then run as usual.
static bool run_rounds(Suite *suite, Error *err) {
    suite->is_updating = suite->job->request.update;
    if (suite->is_updating && !run_round(suite, err))
        return false;
    suite->is_updating = false;
    return run_round(suite, err);
}

static void summarise(const Suite *suite, double seconds) {
    Job *job = suite->job;
    size_t different = 0, failed = 0, updated = 0;
    Strings devices = {0};
    for (const CaseState *each = suite->states; each < suite->states + suite->names.count; each++) {
        different += each->status == STATUS_DIFFERENT;
        failed += each->status > STATUS_DIFFERENT;
        updated += each->updated > 0;
        job->status = MAX(job->status, each->status);
        if (*each->device && string_index(each->device, devices.items, devices.count) < 0)
            VEC_ADD(&job->arena, &devices, each->device);
    }
    Record *summary = record_object(job->result, "summary");
    record_count(summary, "cases", suite->names.count);
    record_count(summary, "passed", suite->names.count - different - failed);
    record_count(summary, "different", different);
    record_count(summary, "failed", failed);
    record_count(summary, "updated", updated);
    record_number(summary, "seconds", seconds);
    record_strings(summary, "devices", &devices);
}

bool job_test(Job *job, Error *err) {
    double start = clock_seconds();
    Suite suite = {.job = job};
    if (!startup_choose_device(&job->request, &(DeviceChoice){0}, err) ||
        !suite_find_cases(job, &suite.names, err) || !files_check_reports(job, &suite.names, err))
        return false;
    job->front->tell(job);
    suite.states = worker_share(size_mul(suite.names.count, sizeof *suite.states));
    if (!suite.states)
        return FAIL_MEMORY(err);
    suite.turn = memfd_create("turn", MFD_CLOEXEC);
    if (suite.turn < 0)
        return FAIL(err, STATUS_SYSTEM, "cannot make a lock: %s" REMEDY "raise ulimit -n",
                    strerror(errno));
    bool ok = compare_open_log(job, suite.names.count, &suite.log, err) &&
              run_rounds(&suite, err) && compare_stage_log(job, suite.log, err) &&
              job_write_streams(job, err);
    if (ok)
        summarise(&suite, clock_seconds() - start);
    case_log_close(&suite.log);
    close(suite.turn);
    return ok;
}
