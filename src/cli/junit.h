// JUnit XML: one suite, with a test case for each comparison.
#pragma once

#include "cli/verdict.h"

void junit_open(Text *xml, const Cli *cli, Totals totals);
// A difference is a failure. If `err` is set, the case is an error and the verdict is not read.
void junit_put_case(Text *xml, const Cli *cli, const char *name, const Verdict *verdict,
                    const Error *err);
void junit_close(Text *xml);
