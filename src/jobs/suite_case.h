// One case of a suite, in a process of its own: a fault on a GPU costs the whole process.
#pragma once

#include "jobs/job.h"
#include "report/case_log.h"

// What the suite's processes all see of a case.
typedef struct {
    Status status;  // the worst so far
    size_t updated; // files
    bool has_ended; // in this round
    char device[sizeof(Device){0}.id];
} CaseState;

typedef struct {
    Job *job;
    Strings names;
    CaseState *states;
    CaseLog *log;     // or NULL
    int turn;         // a file, locked by the process that is telling; a death unlocks it
    bool is_updating; // in this round, of which only failures are told
} Suite;

typedef struct {
    Front front; // the suite's, but that results come here first
    const Suite *suite;
    size_t index;
} Case;

// For a worker, with a Case of which the last two members are set.
void case_run(void *context);
// For such a case whose worker has died.
void case_fail(Case *lost, const Error *err);
