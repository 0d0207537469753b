// Reads options from the command line, from @FILEs and from `// ptxrun:` comments.
#pragma once

#include "cli/cli.h"

// `words` leaves out the program's name.
MUST_USE bool cli_parse(Cli *cli, const Strings *words, Error *err);
// Gives a stage one more option, as if it came last on the command line.
MUST_USE bool cli_apply_option(Cli *cli, Stage *stage, const char *name, const char *value,
                               Error *err);
// Adds the defaults in a compiled stage's comment, under the options that it has already.
MUST_USE bool cli_apply_defaults(Cli *cli, Stage *stage, Error *err);
