#include "jobs/commands.h"

#include "base/digest.h"
#include "engine/timing.h"
#include "jobs/agreement.h"
#include "jobs/run.h"
#include "jobs/startup.h"
#include "jobs/sweep.h"

#include <math.h>
#include <string.h>

typedef struct {
    Variant variant;
    VariantName name;
    const char *failure; // why it could not run, or NULL
    Measurement measurement;
    Difference difference;
} Row;

typedef struct {
    Job *job;
    Device *device;
    Queue *queue;
    double bandwidth; // the card's for a copy, or NaN
    Variants variants;
    Agreement agreement;
    VEC(Row) rows;
} Bench;

// Comments are left out, since one holds a digest of the compiler's options.
static Digest digest_code(const Chain *chain) {
    Digest digest = digest_start();
    VEC_EACH (stage, &chain->stages) {
        for (const char *line = stage->own_program.ptx, *end; line && *line; line = end + !!*end) {
            end = strchrnul(line, '\n');
            if (strncmp(line, "//", 2) != 0)
                digest_add(&digest, line, (size_t)(end - line));
        }
    }
    return digest;
}

static void take_notes(Job *job, const Job *branch) {
    VEC_EACH (note, &branch->notes.list)
        notes_add(&job->notes, note->level, "%s", note->text);
}

// `code` stays zero if it does not compile.
static bool measure_row(Bench *b, Row *row, Digest *code, Error *err) {
    Job branch;
    job_branch(b->job, b->job->arena.budget, &branch);
    Pipeline pipeline = {
        .chain = &branch.request.chain, .pool.queue = b->queue, .keeps_stages = true};
    Run *run = &branch.run;
    run->inputs = b->job->run.inputs;
    bool ok = variant_compile(&b->variants, row->variant, b->device, &branch, &row->name, err);
    if (ok)
        *code = digest_code(pipeline.chain);
    ok = ok && pipeline_plan(&pipeline, run, err) && pipeline_launch(&pipeline, run, err) &&
         agreement_check(&b->agreement, run, &row->difference, err) &&
         run_measure(&pipeline, run, &row->measurement, err);
    pipeline_release(&pipeline, run);
    pipeline_close(&pipeline);
    take_notes(b->job, &branch);
    job_free(&branch);
    b->job->front->tell(b->job);
    return ok;
}

// In a sweep, a combination that cannot be compiled or launched is just one row.
static bool measure_candidate(Bench *b, const Candidate *candidate, Error *err) {
    Arena *arena = &b->job->arena;
    Digest *codes = arena_array(arena, b->variants.combinations, sizeof *codes);
    if (!codes)
        return FAIL_MEMORY(err);
    Error first_failure = {0};
    bool any_ran = false;
    for (size_t i = 0; i < b->variants.combinations; i++) {
        Row row = {.variant = {candidate, i}};
        Error problem = {0};
        if (variant_repeats(&b->variants, row.variant))
            continue;
        any_ran |= measure_row(b, &row, &codes[i], &problem);
        if (problem.status > STATUS_COMPILE) {
            *err = problem;
            if (*row.name.settings)
                error_prefix(err, arena_printf(arena, "with %s", row.name.settings));
            return false;
        }
        first_failure = i ? first_failure : problem;
        row.failure = problem.status == STATUS_OK ? NULL : arena_strdup(arena, problem.message);
        VEC_EACH (sweep, &b->job->request.sweeps)
            sweep->matters |=
                codes[i].state != codes[i - sweep_value_index(sweep, i) * sweep->stride].state;
        VEC_ADD(arena, &b->rows, row);
    }
    if (!any_ran)
        *err = first_failure;
    return any_ran && arena_check(arena, err);
}

static void describe_measurement(Record *object, const Bench *b, const Row *row, const Row *first) {
    const Measurement *m = &row->measurement;
    const Comparison *c = &row->difference.comparison;
    // From memory, not from the cache, where that can be told apart.
    double rate = (double)m->bytes / (m->cold.median > 0 ? m->cold.median : m->warm.median);
    // What only a GPU has is null on the CPU.
    double gpu = isnan(b->bandwidth) ? NAN : 1;
    record_number(object, "warm_ms", m->warm.median * 1e3);
    record_number(object, "warm_spread_ms", m->warm.spread * 1e3);
    record_number(object, "cold_ms", gpu * m->cold.median * 1e3);
    record_number(object, "cold_spread_ms", gpu * m->cold.spread * 1e3);
    record_number(object, "mpixels_per_second", (double)m->pixels / m->warm.median / 1e6);
    record_number(object, "gb_per_second", rate / 1e9);
    record_number(object, "share_of_copy", rate / b->bandwidth);
    record_number(object, "registers", gpu * m->usage.registers);
    record_number(object, "shared", gpu * m->usage.shared);
    record_number(object, "local", gpu * m->usage.local);
    record_number(object, "occupancy", gpu * m->usage.occupancy);
    record_number(object, "speed", first->measurement.warm.median / m->warm.median);
    record_bool(object, "match", c->match);
    if (c->same_size)
        record_count(object, "different_pixels", c->different_pixels);
    else
        record_null(object, "different_pixels");
    record_number(object, "max_error", c->same_size ? c->max_error : NAN);
    record_bool(record_aside(object), "is_reference", row == first && !b->job->request.expect);
    record_bool(record_aside(object), "was_compared", row->difference.was_compared);
    record_string(record_aside(object), "lacks", row->difference.lacks);
}

static void describe_row(Record *object, const Bench *b, const Row *row, const Row *first) {
    record_message(object, "kernel", row->name.kernel);
    record_message(object, "flags", row->name.settings);
    record_message(record_aside(object), "whole", row->name.whole);
    record_message(object, "failure", row->failure);
    if (!row->failure)
        describe_measurement(object, b, row, first);
}

// Gives the fastest row whose result is right, or NULL.
static const Row *describe_rows(const Bench *b) {
    const Row *first = NULL, *best = NULL;
    Record *result = b->job->result;
    record_number(result, "copy_gb_per_second", b->bandwidth / 1e9);
    Record *trials = record_array(result, "trials");
    VEC_EACH (row, &b->rows) {
        first = first || row->failure ? first : row;
        describe_row(record_object(trials, NULL), b, row, first);
        if (row->failure)
            continue;
        if (!row->difference.comparison.match)
            b->job->status = STATUS_DIFFERENT;
        else if (!best || row->measurement.warm.median < best->measurement.warm.median)
            best = row;
    }
    if (best)
        describe_row(record_object(result, "best"), b, best, first);
    else
        record_null(result, "best");
    return best;
}

// One variant as `run` would do it, for the results that were asked for, or to explain.
static bool run_plainly(Bench *b, Variant variant, Error *err) {
    Job *job = b->job, branch;
    job_branch(job, job->arena.budget, &branch);
    Pipeline pipeline = {.chain = &branch.request.chain, .pool.queue = b->queue};
    bool ok = variant_compile(&b->variants, variant, b->device, &branch, &(VariantName){0}, err);
    take_notes(job, &branch);
    job->request.expect = NULL;
    ok = ok && run_steps.launch(job, &pipeline, err) && run_steps.finish(job, err);
    pipeline_close(&pipeline);
    job_free(&branch);
    return ok;
}

static bool measure_all(Bench *b, Error *err) {
    Job *job = b->job;
    if (!startup_queue(job, b->device, &b->queue, err) ||
        (b->device->kind == DEVICE_GPU && !measure_copy_bandwidth(b->queue, &b->bandwidth, err)))
        return false;
    VEC_EACH (candidate, &b->variants.candidates)
        if (!measure_candidate(b, candidate, err))
            return false;
    VEC_EACH (sweep, &job->request.sweeps)
        if (sweep->kind == SWEEP_MACRO && sweep->values.count > 1 && !sweep->matters)
            notes_add(&job->notes, NOTE_WARNING,
                      "'%s' was swept as a macro, and changes no kernel's PTX; check its spelling",
                      sweep->name);
    agreement_warn_if_flat(&b->agreement);
    const Row *best = describe_rows(b);
    return !job->request.results.count || !best || run_plainly(b, best->variant, err);
}

bool job_bench(Job *job, Error *err) {
    Bench b = {.job = job, .bandwidth = NAN, .agreement.job = job};
    bool ok = run_gather_files(job, true, err) && startup_read(job, err) &&
              run_steps.prepare(job, err) && startup_device(job, &b.device, err) &&
              variants_list(job, b.device, &b.variants, err) &&
              (b.device ? measure_all(&b, err)
                        : run_plainly(&b, (Variant){b.variants.candidates.items, 0}, err));
    queue_close(&b.queue);
    device_close(&b.device);
    return ok;
}
