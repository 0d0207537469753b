// Plans and tables, in words and in JSON.
#pragma once

#include "cli/cli.h"

// Adds "stages": each kernel with its launch, and with its time if it ran.
void present_stages(Cli *cli, const Run *run, bool launched);
// The choices of each stage's plan, in words.
void present_explanation(Cli *cli, const Run *run);
// Adds "tables" for the results that have no file.
void present_tables(Cli *cli);
