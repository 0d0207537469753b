// Which files a batch takes, and where each one's results go.
#pragma once

#include "cli/cli.h"

typedef struct {
    Strings names;  // below the folders, in order: those of this shard that are to be done
    size_t skipped; // by --skip-existing
} BatchFiles;

bool batch_is_wanted(const Cli *cli);
// Checks the folders, and lists the PNGs that are in any of them.
MUST_USE bool batch_files_find(Cli *cli, BatchFiles *files, Error *err);
// Puts one file's paths in place of the folders, in a Cli from cli_branch, and makes the outputs'
// folders. Gives the path of its first input.
const char *batch_files_apply(Cli *item, const char *name);
