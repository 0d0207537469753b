#include "base/digest.h"
#include "cli/dropped.h"
#include "cli/referee.h"
#include "cli/report.h"
#include "cli/startup.h"

#include <string.h>

typedef struct {
    Job job;
    Contest contest;
    Referee referee;
    Trials trials;
    struct {
        const Contender *contender;
        size_t combination;
        double seconds;
    } best;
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

static bool launch_and_measure(Bench *b, Cli *branch, Trial *trial, Error *err) {
    Job job = job_start(branch);
    job.inputs = b->job.inputs;
    bool ok = run_plan(&job.run, &job.inputs, err) && run_launch(&job.run, err) &&
              referee_judge(&b->referee, &job, trial, err) &&
              run_measure(&job.run, &trial->measurement, err);
    run_free(&job.run);
    chain_unload(&branch->chain);
    return ok;
}

// `code` stays zero if it does not compile.
static bool try_one(Bench *b, const Contender *contender, size_t combination, Trial *trial,
                    Digest *code, Error *err) {
    Cli *cli = b->job.cli, branch;
    cli_branch(cli, &branch);
    bool ok =
        contest_enter(cli, &b->contest, contender, combination, &branch, &trial->spelling, err) &&
        startup_compile(&branch, &branch.chain, err);
    if (ok) {
        *code = digest_code(&branch.chain);
        contest_drop_inherited(cli, contender, branch.chain.stages.items);
        ok = launch_and_measure(b, &branch, trial, err);
    }
    VEC_EACH (note, &branch.notes.list)
        notes_add(&cli->notes, note->level, "%s", note->text);
    arena_free(&branch.arena);
    report_notes(cli);
    return ok;
}

static void note_what_matters(Contest *contest, const Digest *codes, size_t combination) {
    VEC_EACH (sweep, &contest->sweeps) {
        size_t with_first = combination - sweep_value_index(sweep, combination) * sweep->stride;
        sweep->matters |= codes[combination].state != codes[with_first].state;
    }
}

// In a sweep, a combination that cannot be compiled or launched is just one row.
static bool try_contender(Bench *b, const Contender *contender, Error *err) {
    Cli *cli = b->job.cli;
    Digest *codes = arena_array(&cli->arena, b->contest.combinations, sizeof *codes);
    if (!codes)
        return FAIL_MEMORY(err);
    Error first_failure = {0};
    bool any_ran = false;
    for (size_t i = 0; i < b->contest.combinations; i++) {
        if (contest_repeats(&b->contest, contender, i))
            continue;
        Trial trial = {0};
        Error problem = {0};
        if (try_one(b, contender, i, &trial, &codes[i], &problem)) {
            any_ran = true;
            double seconds = trial.measurement.warm.median;
            if (trial.comparison.match && (!b->best.contender || seconds < b->best.seconds)) {
                b->best.contender = contender;
                b->best.combination = i;
                b->best.seconds = seconds;
            }
            cli->status = trial.comparison.match ? cli->status : STATUS_DIFFERENT;
        } else if (problem.status > STATUS_COMPILE) {
            *err = problem;
            if (*trial.spelling.flags)
                error_prefix(err, arena_printf(&cli->arena, "with %s", trial.spelling.flags));
            return false;
        } else {
            first_failure = i ? first_failure : problem;
            trial.failure = arena_strdup(&cli->arena, problem.message);
        }
        note_what_matters(&b->contest, codes, i);
        VEC_ADD(&cli->arena, &b->trials, trial);
    }
    if (!any_ran)
        *err = first_failure;
    return any_ran && arena_check(&cli->arena, err);
}

static bool try_all(Bench *b, Error *err) {
    Cli *cli = b->job.cli;
    const Inputs *inputs = &b->job.inputs;
    b->referee =
        (Referee){.arena = &cli->arena,
                  .expected = cli->expect ? &inputs->items[inputs->count - 1].image : NULL};

    VEC_EACH (contender, &b->contest.contenders)
        if (!try_contender(b, contender, err))
            return false;
    VEC_EACH (sweep, &b->contest.sweeps)
        if (sweep->kind == SWEEP_MACRO && sweep->values.count > 1 && !sweep->matters)
            notes_add(&cli->notes, NOTE_WARNING,
                      "'%s' was swept as a macro, and changes no kernel's PTX; check its spelling",
                      sweep->name);
    return true;
}

// One row as `run` would do it, for -o, --print and --explain.
static bool run_plainly(Bench *b, const Contender *contender, size_t combination, Error *err) {
    Cli *cli = b->job.cli, branch;
    Trial trial = {0};
    cli_branch(cli, &branch);
    branch.expect = NULL;
    Job job = job_start(&branch);
    job.inputs = b->job.inputs;
    bool ok =
        contest_enter(cli, &b->contest, contender, combination, &branch, &trial.spelling, err) &&
        startup_compile(&branch, &branch.chain, err);
    if (ok)
        contest_drop_inherited(cli, contender, branch.chain.stages.items);
    ok = ok && run_steps.launch(&job, err) && run_steps.finish(&job, err);
    if (ok)
        json_literal(&cli->json, NULL, text_string(&branch.json.text));
    text_append(&cli->out, branch.out.data, branch.out.length);
    VEC_EACH (note, &branch.notes.list)
        notes_add(&cli->notes, note->level, "%s", note->text);
    chain_unload(&branch.chain);
    arena_free(&branch.arena);
    return ok;
}

static bool race(Bench *b, bool keeps_results, Error *err) {
    Device *device = b->job.cli->chain.device;
    double bandwidth = 0;
    if (!device_adopt(device, err) ||
        (device->kind == DEVICE_GPU && !measure_copy_bandwidth(device, &bandwidth, err)) ||
        !try_all(b, err))
        return false;
    referee_weigh(&b->referee, &b->trials, &b->job.cli->notes);
    trials_present(b->job.cli, &b->trials, bandwidth);
    return !keeps_results || !b->best.contender ||
           run_plainly(b, b->best.contender, b->best.combination, err);
}

static bool run(Cli *cli, Error *err) {
    Bench b = {.job = job_start(cli)};
    bool keeps_results = cli->results.count;
    bool ok = job_take_kernel(cli, err) && run_steps.gather(&b.job, err) &&
              inputs_read(cli, &b.job.inputs, err) && job_check_dropped(&b.job, false, err) &&
              startup_device(cli, err);
    json_device(&cli->json, cli->chain.device);
    ok = ok && contest_plan(cli, &b.contest, err) &&
         (cli->explain ? run_plainly(&b, b.contest.contenders.items, 0, err)
                       : race(&b, keeps_results, err));
    device_close(&cli->chain.device);
    return ok;
}

const Command bench_command = {
    .name = "bench",
    .bit = COMMAND_BENCH,
    .usage = "KERNEL [IN...] [--vs KERNEL]... [--sweep NAME=A/B/C]... [OPTIONS]",
    .summary = "Time kernels, and check that their outputs agree",
    .description = "Times a kernel by events after a warm-up, with a warm and a cold L2 cache. "
                   "Every other kernel and swept "
                   "value is held against the first one's output, or against --expect: one that "
                   "differs cannot be the best, and makes the exit code 1.",
    .examples = "  ptxrun bench blur.cu in.png\n"
                "  ptxrun bench blur.cu:naive in.png --vs blur.cu:tiled --tolerance 1\n"
                "  ptxrun bench blur.cu in.png --sweep block=16,16/32,8/64,4 --sweep UNROLL=1/2/4\n"
                "  ptxrun bench rotate.cu in.png --sweep in.memory=array/pitch\n",
    .run = run,
};
