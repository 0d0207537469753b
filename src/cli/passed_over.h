// What lies in a batch's folders and is not done, so that the user can be told.
#pragma once

#include "cli/cli.h"

typedef enum {
    PASSED_OTHER_FORMAT,
    PASSED_HIDDEN,
    PASSED_BROKEN_LINK,
    PASSED_SPECIAL,
    PASSED_REPEATED_FOLDER,
    PASSED_OWN_FOLDER,
    PASSED_SAME_FILE,
    PASSED_UNUSED_REFERENCE,
    PASSED_REASON_COUNT,
} PassedReason;

typedef struct {
    Strings paths[PASSED_REASON_COUNT];
} PassedOver;

size_t passed_over_count(const PassedOver *passed);
// A line for each reason, with a count and the first few names; with -v, all of them.
Strings passed_over_lines(Cli *cli, const PassedOver *passed);
// Adds "passed_over".
void passed_over_put_json(Cli *cli, const PassedOver *passed);
