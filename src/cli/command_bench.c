#include "cli/job.h"
#include "cli/parse.h"
#include "cli/report.h"
#include "cli/startup.h"
#include "cli/trial.h"

#include "base/checked.h"

#include <string.h>

enum { MAX_TRIALS = 10000 };

typedef struct {
    const char *option; // "--block", "--arg" or "-D"
    const char *prefix; // of the option's value: "sigma="
    Strings values;
} Sweep;

typedef struct {
    Job job;
    VEC(Sweep) sweeps;
    Trials trials;
    VEC(Image) references; // the first trial's outputs, or the image of --expect
    Error first_failure;
} Bench;

// A slash inside brackets divides.
static Strings split_values(Arena *arena, const char *at) {
    Strings values = {0};
    for (int length = 0, depth = 0;; length++) {
        depth += (at[length] == '(') - (at[length] == ')');
        if (at[length] && (at[length] != '/' || depth))
            continue;
        VEC_ADD(arena, &values, arena_strndup(arena, at, (size_t)length));
        if (!at[length])
            return values;
        at += length + 1;
        length = -1;
    }
}

static Chain chain_from(Cli *cli, const Stage *first) {
    Chain chain = cli->chain;
    memset(&chain.stages, 0, sizeof chain.stages);
    const Stage *end = cli->chain.stages.items + cli->chain.stages.count;
    for (const Stage *stage = first; stage < end && (stage == first || !stage->is_rival); stage++)
        VEC_ADD(&cli->arena, &chain.stages, stage_copy(&cli->arena, stage));
    return chain;
}

static bool has_argument(const Signature *signature, const char *name) {
    VEC_EACH (slot, &signature->slots)
        if (string_starts(slot->name, name) && !char_is_word(slot->name[strlen(name)]))
            return true;
    return strchr(name, '.') || char_is_digit(*name);
}

// A name that the first kernel does not have as an argument is a macro's.
static Sweep sweep_parse(Cli *cli, const char *text) {
    Arena *arena = &cli->arena;
    const char *equals = strchr(text, '='), *start = text + strspn(text, "-");
    const char *name = arena_strndup(arena, start, (size_t)(equals - start));
    Sweep sweep = {"-D", arena_printf(arena, "%s=", name + string_starts(text, "-D")),
                   split_values(arena, equals + 1)};
    if (string_in(name, "block grid threads shared filter address"))
        return (Sweep){arena_printf(arena, "--%s", name), "", sweep.values};
    Chain chain = chain_from(cli, cli->chain.stages.items);
    Error ignored = {0};
    bool is_argument = strchr(name, '.');
    if (!is_argument && start == text && chain_compile(arena, &chain, NULL, &ignored))
        VEC_EACH (stage, &chain.stages)
            is_argument |= has_argument(&stage->signature, name);
    sweep.option = is_argument ? "--arg" : sweep.option;
    return sweep;
}

static const char *quoted(Arena *arena, const char *word) {
    return strpbrk(word, " *()<>") ? arena_printf(arena, "'%s'", word) : word;
}

// `combination` counts through the sweeps, the last one fastest. They apply to a chain's first
// stage.
static bool apply_sweeps(Bench *b, size_t combination, size_t combinations, Stage *stage,
                         Trial *trial, Error *err) {
    Cli *cli = b->job.cli;
    Text flags = {.arena = &cli->arena};
    VEC_EACH (sweep, &b->sweeps) {
        combinations /= sweep->values.count;
        const char *value =
            arena_printf(&cli->arena, "%s%s", sweep->prefix,
                         sweep->values.items[combination / combinations % sweep->values.count]);
        text_join(&flags, " ", sweep->option);
        text_join(&flags, " ", quoted(&cli->arena, value));
        trial->flags = text_string(&flags);
        if (!cli_apply_option(cli, stage, sweep->option, value, err))
            return false;
    }
    return true;
}

static bool judge_output(Bench *b, Job *own, const Result *result, size_t index, Trial *trial,
                         Error *err) {
    Cli *cli = own->cli;
    const Image *reference = index < b->references.count ? &b->references.items[index] : NULL;
    Image image = result->image;
    Comparison comparison;
    if (reference && reference->origin && !job_result_image(own, result, false, &image, err))
        return false;
    if (!reference ||
        !image_compare(own->run.arena, &image, reference, &cli->compare, &comparison, NULL, err))
        return !reference;
    if (!index || (trial->comparison.match &&
                   (!comparison.match || comparison.max_error > trial->comparison.max_error)))
        trial->comparison = comparison;
    return true;
}

static bool judge(Bench *b, Job *own, Trial *trial, Error *err) {
    StageRun *last = &own->run.stages[own->run.chain->stages.count - 1];
    bool is_first = !b->references.count;
    size_t index = 0;
    trial->comparison = (Comparison){.match = is_first, .same_size = is_first};
    VEC_EACH (r, &last->plan.resources) {
        Result result = {.stage = last, .resource = r};
        if (!resource_is_output(r) && !(r->kind == SLOT_VALUE && r->slot->use.written))
            continue;
        if (!image_create(is_first ? &own->cli->arena : own->run.arena, r->extent, r->format,
                          &result.image, err) ||
            !execution_fetch(&last->execution, r, &result.image, err))
            return false;
        if (is_first)
            VEC_ADD(&own->cli->arena, &b->references, result.image);
        else if (!judge_output(b, own, &result, index++, trial, err))
            return false;
    }
    return true;
}

static bool try_one(Bench *b, const Stage *first, size_t combination, size_t combinations,
                    Trial *trial, Error *err) {
    Cli *cli = b->job.cli;
    Arena scratch = {0};
    Chain chain = chain_from(cli, first);
    Job own = b->job;
    own.run = (Run){.arena = &scratch, .notes = &cli->notes, .chain = &chain};
    Text name = {.arena = &cli->arena};
    VEC_EACH (stage, &chain.stages)
        text_join(&name, " --then ",
                  quoted(&cli->arena, arena_printf(&cli->arena, "%s%s%s", stage->spec.file,
                                                   stage->spec.name ? ":" : "",
                                                   stage->spec.name ? stage->spec.name : "")));
    *trial = (Trial){.kernel = text_string(&name), .flags = ""};
    bool ok = arena_check(&cli->arena, err) &&
              apply_sweeps(b, combination, combinations, chain.stages.items, trial, err) &&
              startup_compile(cli, &chain, err) && run_plan(&own.run, &own.inputs, err) &&
              run_launch(&own.run, err) && judge(b, &own, trial, err) &&
              run_measure(&own.run, &trial->measurement, err);
    run_free(&own.run);
    chain_unload(&chain);
    arena_free(&scratch);
    report_notes(cli);
    return ok;
}

// In a sweep, a combination that cannot be compiled or launched is just one row.
static bool try_kernel(Bench *b, const Stage *first, size_t combinations, Error *err) {
    Cli *cli = b->job.cli;
    size_t ran = 0;
    for (size_t i = 0; i < combinations; i++) {
        Trial trial;
        Error problem = {0};
        bool ok = try_one(b, first, i, combinations, &trial, &problem);
        if (!ok && *trial.flags && problem.status > STATUS_COMPILE)
            error_prefix(&problem, arena_printf(&cli->arena, "with %s", trial.flags));
        if (!ok && (!i || problem.status > STATUS_COMPILE))
            b->first_failure = problem;
        trial.failure = ok ? NULL : arena_strdup(&cli->arena, problem.message);
        cli->status = ok && !trial.comparison.match ? STATUS_DIFFERENT : cli->status;
        ran += ok;
        if (problem.status > STATUS_COMPILE || (i + 1 == combinations && !ran)) {
            *err = b->first_failure;
            return false;
        }
        VEC_ADD(&cli->arena, &b->trials, trial);
    }
    return arena_check(&cli->arena, err);
}

static bool try_all(Bench *b, Error *err) {
    Cli *cli = b->job.cli;
    size_t combinations = 1;
    VEC_EACH (text, &cli->sweeps) {
        Sweep sweep = sweep_parse(cli, *text);
        combinations = size_mul(combinations, sweep.values.count);
        VEC_ADD(&cli->arena, &b->sweeps, sweep);
    }
    if (combinations > MAX_TRIALS)
        return FAIL(err, STATUS_USAGE,
                    "the sweeps make %zu combinations, over the limit of %d" REMEDY
                    "sweep fewer values",
                    combinations, MAX_TRIALS);
    if (cli->expect)
        VEC_ADD(&cli->arena, &b->references, b->job.inputs.items[b->job.inputs.count - 1].image);
    VEC_EACH (stage, &cli->chain.stages)
        if ((stage == cli->chain.stages.items || stage->is_rival) &&
            !try_kernel(b, stage, combinations, err))
            return false;
    return true;
}

static bool run(Cli *cli, Error *err) {
    Bench b = {.job = job_start(cli)};
    double bandwidth = 0;
    bool ok = job_take_kernel(cli, err) && run_steps.gather(&b.job, err) &&
              inputs_read(cli, &b.job.inputs, err) && startup_device(cli, err);
    Device *device = cli->chain.device;
    json_device(&cli->json, device);
    ok = ok && device_adopt(device, err) &&
         (device->kind != DEVICE_GPU || measure_copy_bandwidth(device, &bandwidth, err)) &&
         try_all(&b, err);
    if (ok)
        trials_present(cli, &b.trials, bandwidth);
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
