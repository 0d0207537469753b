// Holds the outputs of each of `bench`'s trials against the first one's, and against --expect.
#pragma once

#include "cli/job.h"
#include "cli/trial.h"

typedef struct {
    const char *name;
    Image image;
    bool is_optional; // a variable beside real outputs, such as a counter, which a rival may lack
} Reference;

typedef struct {
    Arena *arena;
    const Image *expected; // or NULL
    bool has_started;
    VEC(Reference) references;
} Referee;

// The job must have been launched, and still be on its device. Sets the trial's verdict.
MUST_USE bool referee_judge(Referee *referee, Job *job, Trial *trial, Error *err);
// Warns if trials agreed on outputs that any kernel could have got right by chance.
void referee_weigh(const Referee *referee, const Trials *trials, Notes *notes);
