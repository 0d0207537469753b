#include "cli/help.h"
#include "cli/parse.h"
#include "cli/print.h"
#include "cli/signals.h"
#include "cli/warm.h"

#include <fcntl.h>
#include <stdlib.h>

// If a standard stream is closed, the next file opened would take its place and get its writes.
static void occupy_closed_streams(void) {
    for (int descriptor = 0; descriptor < 3; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            return;
}

// Sets `*warm_code` if a warm worker has run the command, and printed its result.
static bool dispatch(Cli *cli, int *warm_code, Error *err) {
    Job *job = cli->job;
    if (!cli_parse(cli, err))
        return false;
    if (!cli->version && !cli->help)
        return cli_take_operands(cli, err) && warm_call(cli, warm_code, err) &&
               (*warm_code >= 0 || cli->command->run(cli, err));
    Text words = {.arena = &job->arena};
    if (cli->version) {
        text_puts(&words, "ptxrun " PTXRUN_VERSION "\n");
        record_string(job->result, "version", PTXRUN_VERSION);
    } else {
        help_write(&words, cli->command);
    }
    job->request.as_json &= !cli->help;
    record_bytes(record_aside(job->result), "verbatim", text_bytes(&words));
    return true;
}

int main(int argc, char **argv) {
    Inheritance inheritance = signals_inherited();
    signals_install();
    occupy_closed_streams();
    // The default of eight connections doubles the time to make a context.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);

    Budget budget = {0};
    Job job;
    Cli cli;
    cli_start(&cli, &job, &budget);
    cli.words = (Strings){(const char **)argv + 1, argc > 0 ? (size_t)argc - 1 : 0, 0};
    job.request.exec.inheritance = &inheritance;
    signals_report_shortage(&job);
    Error err = {0};
    int warm_code = -1;
    dispatch(&cli, &warm_code, &err);
    Status status = warm_code >= 0 ? (Status)warm_code : print_result(&job, &err);
    signals_report_shortage(NULL);
    job_free(&job);
    if (job.was_interrupted)
        signals_end_as_interrupted();
    return job.program_code ? job.program_code : (int)status;
}
