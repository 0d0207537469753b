#include "cli/startup.h"
#include "cli/verdict.h"

static bool run(Cli *cli, Error *err) {
    if (!cli_expect_operands(cli, 2, 2, err) ||
        !files_check(cli, &cli->operands, &(Strings){&cli->diff, cli->diff != NULL, 0}, !cli->quiet,
                     err))
        return false;
    Input both[] = {{.label = cli->operands.items[0]}, {.label = cli->operands.items[1]}};
    Verdict verdict = {
        .a = &both[0].image, .b = &both[1].image, .name_a = both[0].label, .name_b = both[1].label};
    Outputs outputs = {0};
    if (!inputs_read(cli, &(Inputs){both, 2, 2}, err) ||
        !files_finish(&outputs, verdict_reach(cli, &verdict, &outputs, err), err))
        return false;
    verdict_report(cli, &verdict);
    return true;
}

const Command compare_command = {
    .name = "compare",
    .bit = COMMAND_COMPARE,
    .usage = "A B [OPTIONS]",
    .summary = "Compare two images",
    .description = "Compares two PNG or NPY images, and exits with 1 if they differ, in size too. "
                   "It is exact by default: every channel at full "
                   "depth, colour under transparent pixels included, whatever the files' colour "
                   "types. It needs no GPU.",
    .examples = "  ptxrun compare out.png golden.png\n"
                "  ptxrun compare out.png golden.png --tolerance 1 --allow 0.1% --diff diff.png\n",
    .run = run,
};
