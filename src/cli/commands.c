#include "cli/cli.h"

const Command *const commands[] = {&copy_command,    &run_command,     &watch_command,
                                   &bench_command,   &compare_command, &compile_command,
                                   &inspect_command, &doctor_command};
const size_t command_count = COUNT_OF(commands);
