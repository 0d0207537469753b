#include "jobs/batch.h"

#include "base/checked.h"
#include "base/clock.h"
#include "engine/worker.h"
#include "jobs/batch_worker.h"
#include "jobs/compare.h"
#include "report/describe.h"

#include <string.h>

// The files that a worker had under way are done again. If it died, any of them may be the cause.
static void take_back(Batch *b, int signal_number) {
    uint8_t *states = b->ledger->states;
    for (size_t i = 0; i < b->files.names.count; i++) {
        if (states[i] == FILE_STARTED && (!signal_number || b->threads > 1))
            states[i] = signal_number ? FILE_SUSPECT : FILE_WAITING;
        if (states[i] != FILE_STARTED && states[i] != FILE_REPORTING)
            continue;
        Error err = {0};
        error_set(&err, STATUS_SYSTEM,
                  "the worker process died (%s)" REMEDY
                  "if memory ran out, give a smaller " SETTING("jobs") "%s",
                  strsignal(signal_number),
                  b->steps->launch ? "; then run again with " SETTING("skip-existing") : "");
        batch_fail_file(b, i, &err);
    }
}

static bool has_suspects(const Batch *b) {
    return memchr(b->ledger->states, FILE_SUSPECT, b->files.names.count);
}

static bool run_workers(Batch *b, Error *err) {
    Ledger *ledger = b->ledger;
    unsigned most = budget_threads(b->job->arena.budget);
    size_t failed_before = 0;
    while (ledger->done < b->files.names.count && ledger->fatal.status == STATUS_OK) {
        size_t before = ledger->done;
        // Suspects that all pass alone were too many at once.
        if (b->wanted != FILE_SUSPECT)
            failed_before = ledger->failed;
        else if (!has_suspects(b) && ledger->failed == failed_before)
            most = MAX(most / 2, 1);
        b->wanted = has_suspects(b) ? FILE_SUSPECT : FILE_WAITING;
        b->threads =
            b->wanted == FILE_SUSPECT ? 1 : (unsigned)MIN(most, b->files.names.count - before);
        int signal_number;
        if (!worker_run(batch_work, b, &signal_number, err))
            return false;
        if (ledger->has_started)
            take_back(b, signal_number);
        if (ledger->done == before && (b->wanted == FILE_SUSPECT || !has_suspects(b)))
            error_set(&ledger->fatal, STATUS_SYSTEM,
                      "the worker process died as it started (%s)" REMEDY "run 'ptxrun doctor'",
                      strsignal(signal_number));
    }
    if (!b->job->request.quiet)
        b->job->front->show_progress(0, 0, 0);
    *err = ledger->fatal;
    return err->status == STATUS_OK;
}

// The files that an error of the whole batch has left undone have failed.
static void summarise(const Batch *b) {
    const Ledger *ledger = b->ledger;
    size_t count = b->files.names.count;
    describe_device(b->job->result, *ledger->device.id ? &ledger->device : NULL);
    Record *summary = record_object(b->job->result, "summary");
    record_count(summary, "files", count + b->files.skipped);
    record_count(summary, "done", ledger->done - ledger->failed - ledger->different);
    record_count(summary, "different", ledger->different);
    record_count(summary, "failed", ledger->failed + count - ledger->done);
    record_count(summary, "skipped", b->files.skipped);
    record_number(summary, "seconds", clock_seconds() - b->start);
    record_count(summary, "passed_over", passed_over_count(&b->files.passed_over));
    passed_over_describe(b->job, &b->files.passed_over);
    b->job->status = ledger->worst;
}

// The job fails, so it would keep no file; but an earlier run's, which may pass, must not stay.
static void keep_log_of_failure(Batch *b, const Error *err) {
    Job *job = b->job;
    for (size_t i = 0; i < b->files.names.count; i++)
        if (b->ledger->states[i] != FILE_DONE)
            case_log_add(b->log, &job->arena, i, b->files.names.items[i], NULL, err);
    Error ignored = {0};
    if (compare_stage_log(job, b->log, &ignored) && job_write_streams(job, &ignored) &&
        job_commit(job, &ignored))
        VEC_EACH (output, &job->outputs)
            output_keep(output);
}

bool batch_run(Job *job, const JobSteps *steps, Error *err) {
    Batch b = {.job = job, .steps = steps, .start = clock_seconds()};
    // Files that are done stay done, though the summary should then fail to print.
    if ((job->request.as_json || !job->request.quiet) && !output_check_stream(err))
        return false;
    Text endings = {.arena = &job->arena};
    VEC_EACH (ending, &job->request.input_endings)
        text_join(&endings, " ", *ending);
    const char *taken = endings.length ? text_string(&endings) : steps->endings;
    bool is_found = batch_files_find(job, taken, &b.files, err);
    passed_over_warn(job, &b.files.passed_over, taken);
    if (!is_found)
        return false;
    b.ledger = worker_share(sizeof(Ledger) + b.files.names.count);
    if (!b.ledger)
        return FAIL_MEMORY(err);
    bool ok = compare_open_log(job, b.files.names.count, &b.log, err) && run_workers(&b, err) &&
              compare_stage_log(job, b.log, err) && job_write_streams(job, err);
    if (b.ledger->is_met_by_files)
        keep_log_of_failure(&b, err);
    case_log_close(&b.log);
    summarise(&b);
    return ok;
}
