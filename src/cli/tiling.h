// `inspect --array`.
#pragma once

#include "cli/cli.h"

MUST_USE bool inspect_array(Cli *cli, Error *err);
