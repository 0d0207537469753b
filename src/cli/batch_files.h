// Which files a batch takes, and where each one's results go.
#pragma once

#include "cli/passed_over.h"

typedef struct {
    Strings names;  // below the folders, in order: those of this shard that are to be done
    size_t skipped; // by --skip-existing
    PassedOver passed_over;
} BatchFiles;

bool batch_is_wanted(const Cli *cli);
// Checks the folders, and lists the PNGs that are in any of them.
MUST_USE bool batch_files_find(Cli *cli, BatchFiles *files, Error *err);
// Puts one file's paths in place of the folders, in a Cli from cli_branch, and makes the outputs'
// folders. Gives the path of its first input.
const char *batch_files_apply(Cli *item, const char *name);
// For such a Cli: one folder may have a FIFO where another has an image, and reading would hang.
MUST_USE bool batch_files_check_kinds(const Cli *cli, const Cli *item, Error *err);
