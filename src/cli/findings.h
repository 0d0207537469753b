// What a command's comparisons found, kept for --report and --junit. It outlives a batch's workers,
// and of the pictures it holds only those that the page has room for.
#pragma once

#include "cli/verdict.h"

typedef struct Findings Findings;

// For `count` comparisons; call it before any worker starts. Gives NULL if no file is asked for,
// and the other functions then do nothing.
MUST_USE bool findings_open(Cli *cli, size_t count, Findings **findings, Error *err);
// Records the verdict, or `err` if that is set, in which case the verdict is not read. Any thread
// may call it. If it fails, so does findings_stage.
void findings_add(Findings *findings, size_t index, const char *name, const Verdict *verdict,
                  const Error *err);
MUST_USE bool findings_stage(Findings *findings, Outputs *outputs, Error *err);
void findings_close(Findings **findings);

// All of that for a lone comparison. In a batch it does nothing.
MUST_USE bool findings_stage_one(Cli *cli, const Verdict *verdict, Outputs *outputs, Error *err);
