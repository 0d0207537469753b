#include "jobs/suite_case.h"

#include "base/checked.h"
#include "base/file.h"
#include "image/codec/image_file.h"
#include "jobs/batch_files.h"
#include "jobs/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static const char *verdict_of(const CaseState *state, Status status) {
    return status == STATUS_DIFFERENT ? "different"
           : status != STATUS_OK      ? "failed"
           : state->updated           ? "updated"
                                      : "passed";
}

// A case that goes on after its faults has them in its result, and no error.
static Error error_to_log(Job *job, const Error *err, Status status) {
    Error logged = *err;
    RECORD_EACH (fault, job->result, "faults")
        error_set(&logged, status, "%s" REMEDY "%s", record_get_string(fault, "message"),
                  record_get_string(fault, "remedy"));
    if (status > STATUS_DIFFERENT || (status != STATUS_OK && !job->comparison))
        error_set(&logged, status, "it ended with exit code %d" REMEDY "see what it printed",
                  status);
    // These files are often all that is kept of a run in CI.
    if (*logged.detail)
        string_copy(logged.remedy, sizeof logged.remedy,
                    arena_printf(&job->arena, "%s\n%s", logged.remedy, logged.detail));
    return logged;
}

static void log_case(const Case *c, Job *job, const Error *err, Status status) {
    Record *outcome = record_new(&job->arena, job->front->spell), *aside = record_aside(outcome);
    record_exact(aside, "tolerance", job->request.compare.tolerance);
    record_bool(aside, "ignore_alpha", job->request.compare.ignore_alpha);
    if (job->comparison) {
        record_include(outcome, job->comparison);
    } else {
        record_bool(outcome, "match", true);
        record_bool(outcome, "same_size", true);
        record_number(outcome, "rmse", 0);
        record_string(aside, "words",
                      job->request.expect && !job->request.explain ? "every image matches"
                                                                   : "it ran; nothing is compared");
    }
    Error logged = error_to_log(job, err, status);
    case_log_add(c->suite->log, &job->arena, c->index, c->suite->names.items[c->index], outcome,
                 &logged);
}

// What is chosen for the user would be told again by every case.
static void hide_notices(Job *job) {
    VEC_EACH (note, &job->notes.list)
        if (note->level == NOTE_NOTICE && !job->request.as_json)
            note->level = NOTE_VERBOSE;
}

static void entitle(const Case *c, Job *job, Status status) {
    const char *name = c->suite->names.items[c->index];
    Record *own = job->result;
    job->result = record_new(&job->arena, job->front->spell);
    record_string(job->result, "case", name);
    record_string(job->result, "verdict", verdict_of(&c->suite->states[c->index], status));
    record_include(job->result, own);
    record_bool(record_aside(job->result), "compares",
                job->request.expect && !job->request.explain);
    job->subject = job->subject ? arena_printf(&job->arena, "%s: %s", name, job->subject) : name;
    job->request.command = c->suite->job->request.command;
}

// Where the case is a batch, each of its files comes here, and then the case itself.
static Status deliver(Job *job, const Error *err) {
    const Case *c = (const Case *)job->front;
    const Suite *suite = c->suite;
    CaseState *state = &suite->states[c->index];
    bool is_whole = !job->subject;
    Error outcome = *err;
    if (outcome.status == STATUS_OK && arena_check(&job->arena, &outcome) &&
        job_commit(job, &outcome))
        state->updated += job->updated;
    Status status = outcome.status != STATUS_OK ? outcome.status : job->status;
    (void)!TEMP_FAILURE_RETRY(lockf(suite->turn, F_LOCK, 0));
    if (record_get(job->result, "device"))
        string_copy(state->device, sizeof state->device, record_get_string(job->result, "device"));
    if (state->status == STATUS_OK && (status != STATUS_OK || (is_whole && !suite->is_updating)))
        log_case(c, job, &outcome, status);
    hide_notices(job);
    entitle(c, job, status);
    if (status != STATUS_OK || !suite->is_updating)
        status = suite->job->front->deliver(job, &outcome);
    else
        suite->job->front->tell(job);
    state->status = MAX(state->status, status);
    state->has_ended |= is_whole;
    (void)!lockf(suite->turn, F_ULOCK, 0);
    return status;
}

static void tell_later(Job *job) {
    (void)job;
}

static void show_no_progress(size_t done, size_t total, double seconds) {
    (void)done, (void)total, (void)seconds;
}

static void start(Case *c, Job *job, Budget *budget) {
    c->front = *c->suite->job->front;
    c->front.tell = tell_later;
    c->front.deliver = deliver;
    c->front.show_progress = show_no_progress;
    job_init(job, &c->front, budget);
}

// What the suite is given holds where the case says nothing.
static void inherit(const Suite *suite, Job *job) {
    const Request *all = &suite->job->request;
    const Budget *shared = suite->job->arena.budget;
    Request *own = &job->request;
    Budget *budget = job->arena.budget;
    own->chain.check |= all->chain.check;
    own->chain.no_cache |= all->chain.no_cache;
    if (!own->device && !chain_needs_cpu(&own->chain))
        own->device = all->device;
    if (!own->has_timeout)
        own->chain.timeout = all->chain.timeout;
    for (size_t i = 0; i < LIMIT_COUNT; i++)
        if (!budget->limits.chosen[i])
            budget->limits.chosen[i] = shared->limits.chosen[i];
    budget->threads = budget->threads ? budget->threads : shared->threads;
    own->is_case = true;
    own->update = suite->is_updating;
    own->as_json = all->as_json;
    own->quiet = all->quiet;
    own->verbose = all->verbose;
    own->measures_all = all->report || all->junit;
}

static bool check_streams(const Request *request, Error *err) {
    bool found = request->preview || (request->expect && path_is_stream(request->expect)) ||
                 (request->diff && path_is_stream(request->diff));
    VEC_EACH (input, &request->inputs)
        found |= path_is_stream(*input);
    VEC_EACH (result, &request->results)
        found |= result->path && path_is_stream(result->path);
    return !found || FAIL(err, STATUS_USAGE,
                          "a case has no standard input or output, and no terminal" REMEDY
                          "name a file in place of -, and leave out " SETTING("preview"));
}

static bool enter_folder(Arena *arena, const char *path, Error *err) {
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    bool ok = nothing >= 0 && dup2(nothing, STDIN_FILENO) >= 0 && close(nothing) == 0 &&
              chdir(path_folder(arena, path)) == 0;
    return ok || FAIL(err, STATUS_USAGE,
                      "cannot enter its folder: %s" REMEDY "check the folder's permissions",
                      strerror(errno));
}

// A batch's references are in a folder, which the first update must make.
static void make_golden_folder(const Request *request) {
    if (request->update && request->expect && batch_is_wanted(request) &&
        !path_is_image(request->expect))
        (void)!folder_make(request->expect, 0777);
}

void case_run(void *context) {
    Case *c = context;
    const char *path = c->suite->names.items[c->index];
    Budget budget = {0};
    Job job;
    Error err = {0};
    start(c, &job, &budget);
    bool ok =
        enter_folder(&job.arena, path, &err) && c->front.read_case(&job, path_name(path), &err);
    inherit(c->suite, &job);
    if (ok && check_streams(&job.request, &err)) {
        make_golden_folder(&job.request);
        (void)!job_run(&job, &err);
    }
    deliver(&job, &err);
    job_free(&job);
}

void case_fail(Case *lost, const Error *err) {
    Budget budget = {0};
    Job job;
    start(lost, &job, &budget);
    inherit(lost->suite, &job);
    deliver(&job, err);
    job_free(&job);
}
