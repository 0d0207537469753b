#include "base/file.h"
#include "cli/batch.h"
#include "cli/findings.h"
#include "cli/startup.h"

#include <errno.h>
#include <sys/stat.h>

// A broken link, or a file in a locked folder, is there and cannot be read.
static bool is_missing(const char *path) {
    struct stat status;
    return lstat(path, &status) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

static bool gather(Job *job, Error *err) {
    Cli *cli = job->cli;
    job->verdict = (Verdict){.name_a = cli->operands.items[0], .name_b = cli->operands.items[1]};
    VEC_EACH (path, &cli->operands)
        if (cli->subject && is_missing(*path)) {
            job->verdict.missing = *path;
            return true;
        }
    VEC_EACH (path, &cli->operands)
        VEC_ADD(&cli->arena, &job->inputs, (Input){.label = *path});
    return arena_check(&cli->arena, err) &&
           files_check(cli, &cli->operands, &(Strings){&cli->diff, cli->diff != NULL, 0},
                       !cli->quiet, err);
}

static bool finish(Job *job, Error *err) {
    Cli *cli = job->cli;
    Verdict *verdict = &job->verdict;
    if (!verdict->missing) {
        verdict->a = &job->inputs.items[0].image;
        verdict->b = &job->inputs.items[1].image;
        bool ok = verdict_reach(cli, verdict, &job->outputs, err) &&
                  findings_stage_one(cli, verdict, &job->outputs, err);
        if (!files_finish(&job->outputs, ok, err))
            return false;
    }
    // In a folder, a line for every match would bury the differences.
    if (cli->subject && verdict->comparison.match && !cli->verbose)
        verdict_put_json(&cli->json, verdict);
    else
        verdict_report(cli, verdict);
    return true;
}

static bool run(Cli *cli, Error *err) {
    static const JobSteps steps = {.gather = gather, .finish = finish};
    if (!cli_expect_operands(cli, 2, 2, err))
        return false;
    const char *const *both = cli->operands.items;
    bool first_is_folder = file_is_folder(both[0]);
    if (first_is_folder != file_is_folder(both[1]))
        return FAIL(err, STATUS_USAGE,
                    "%s is a folder, and %s %s" REMEDY "give two images or two folders",
                    both[!first_is_folder], path_shown(both[first_is_folder]),
                    is_missing(both[first_is_folder]) ? "does not exist" : "is not");
    if (first_is_folder)
        return batch_run(cli, &steps, err);
    Job job = job_start(cli);
    return gather(&job, err) && inputs_read(cli, &job.inputs, err) && finish(&job, err);
}

const Command compare_command = {
    .name = "compare",
    .bit = COMMAND_COMPARE,
    .usage = "A B [OPTIONS]",
    .summary = "Compare two images, or two folders of them",
    .description = "Compares two PNG or NPY images, and exits with 1 if they differ, in size or in "
                   "any frame too. "
                   "It is exact by default: every channel at full "
                   "depth, colour under transparent pixels included, whatever the files' colour "
                   "types. Two folders are compared by name, and a file that only one has is a "
                   "difference. -v gives each channel's errors. It needs no GPU.",
    .examples = "  ptxrun compare out.png golden.png\n"
                "  ptxrun compare out.png golden.png --tolerance 1 --allow 0.1% --diff diff.png\n"
                "  ptxrun compare out/ golden/ --report report.html --junit results.xml\n",
    .run = run,
};
