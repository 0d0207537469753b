#include "cli/help.h"
#include "cli/parse.h"
#include "cli/report.h"
#include "cli/signals.h"

#include <fcntl.h>
#include <stdlib.h>

// If a standard stream is closed, the next file opened would take its place and get its writes.
static void occupy_closed_streams(void) {
    for (int descriptor = 0; descriptor < 3; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0)
            return;
}

static bool dispatch(Cli *cli, const Strings *words, Error *err) {
    if (!cli_parse(cli, words, err)) {
        cli->as_json |= string_index("--json", words->items, words->count) >= 0;
        return false;
    }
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
    signals_install();
    occupy_closed_streams();
    // One stream needs one connection, and the default eight double the time to make a context.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);

    static Cli cli;
    cli_start(&cli);
    signals_report_shortage(&cli);
    Error err = {0};
    dispatch(&cli, &(Strings){(const char **)argv + 1, argc > 0 ? (size_t)argc - 1 : 0, 0}, &err);
    Status status = report_finish(&cli, &err);
    arena_free(&cli.arena);
    return (int)status;
}
