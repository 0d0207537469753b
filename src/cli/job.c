#include "cli/job.h"

#include "base/threads.h"
#include "cli/preview.h"
#include "cli/startup.h"

#include <stdio.h>

Job job_start(Cli *cli) {
    return (Job){.cli = cli,
                 .run = {.arena = &cli->arena,
                         .notes = &cli->notes,
                         .chain = &cli->chain,
                         .printed.arena = &cli->arena}};
}

bool job_prepare(Job *job, const JobSteps *steps, Error *err) {
    return !steps->prepare || steps->prepare(job, err);
}

bool job_finish(Job *job, const JobSteps *steps, Error *err) {
    Cli *cli = job->cli;
    const Result *shown = cli->preview && !cli->explain ? job_main_result(cli, false) : NULL;
    Image picture;
    return steps->finish(job, err) &&
           (!shown || (job_result_image(job, shown, false, &picture, err) &&
                       preview_add(cli, &picture, false, err)));
}

void job_pass_on_printed(Job *job) {
    Cli *cli = job->cli;
    const Text *printed = &job->run.printed;
    if (cli->as_json)
        json_bytes(&cli->json, "printf", text_bytes(printed));
    else if (string_index("-", job->files.items, job->files.count) >= 0)
        fwrite(text_string(printed), 1, printed->length, stderr);
    else
        text_append(&cli->out, printed->data, printed->length);
}

static void shut_down(void *chain) {
    shutdown_device(chain);
}

bool job_run_once(Cli *cli, const JobSteps *steps, Error *err) {
    Job job = job_start(cli);
    job.spends_inputs = !cli->expect && !cli->preview;
    if (!steps->gather(&job, err))
        return false;
    bool ok =
        startup(cli, &job.inputs, err) && job_prepare(&job, steps, err) && steps->launch(&job, err);
    job_pass_on_printed(&job);
    Task closing;
    task_start(&closing, shut_down, &cli->chain);
    ok = ok && job_finish(&job, steps, err);
    task_wait(&closing);
    return ok;
}
