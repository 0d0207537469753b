#include "cli/help.h"
#include "cli/parse.h"
#include "cli/report.h"
#include "image/png.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>

enum { DEFAULT_TIMEOUT_SECONDS = 60 };

const Command *const commands[] = {&copy_command,    &run_command,     &bench_command,
                                   &compare_command, &compile_command, &inspect_command,
                                   &doctor_command};
const size_t command_count = COUNT_OF(commands);

// If a standard stream is closed, the next file opened would take its place and get its writes.
static void occupy_closed_streams(void) {
    for (int descriptor = 0; descriptor < 3; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            return;
}

static bool dispatch(Cli *cli, const Strings *words, Error *err) {
    if (!cli_parse(cli, words, err))
        return false;
    if (cli->version) {
        text_puts(&cli->out, "ptxrun " PTXRUN_VERSION "\n");
        json_string(&cli->json, "version", PTXRUN_VERSION);
    } else if (cli->help) {
        help_write(&cli->out, cli->command);
    } else if (!cli->command) {
        return FAIL(err, STATUS_USAGE,
                    "a command is needed" REMEDY
                    "see 'ptxrun --help', or try: ptxrun copy in.png out.png");
    } else {
        return cli->command->run(cli, err);
    }
    return true;
}

int main(int argc, char **argv) {
    // A closed pipe or a file size limit should be an error with a message, not a silent death.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    occupy_closed_streams();
    // One stream needs one connection, and the default eight double the time to make a context.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);

    Cli cli = {.chain = {.pixel_limit = DEFAULT_PIXEL_LIMIT, .timeout = DEFAULT_TIMEOUT_SECONDS},
               .texel_limit = SIZE_MAX,
               .png_level = PNG_DEFAULT_LEVEL};
    cli.notes.arena = cli.out.arena = cli.json.text.arena = &cli.arena;
    Error err = {0};
    dispatch(&cli, &(Strings){(const char **)argv + 1, argc > 0 ? (size_t)argc - 1 : 0, 0}, &err);
    Status status = report_finish(&cli, &err);
    arena_free(&cli.arena);
    return (int)status;
}
