// What each call of the library works in: a job with the command line's own parser as its front,
// and the C locale, in which numbers are read and written.
#pragma once

#include "cli/cli.h"

#include <locale.h>
#include <ptxrun.h>

// It must stay in place.
typedef struct {
    Budget budget;
    Job job;
    Cli cli;
} Session;

void session_start(Session *session);
// Reads `first` and then `options`, which may be NULL, as a command line. Both end with NULL.
MUST_USE bool session_parse(Session *session, const char *const *first, const char *const *options,
                            bool (*admits)(const Option *option), Error *err);
// Ends the job, and gives the outcome as error_publish does.
ptxrun_status session_end(Session *session, Error *err, const ptxrun_error **error);
// The warnings among them, a line or more each.
const char *warnings_of(Arena *arena, const Notes *notes);

// Gives the thread's locale, for locale_leave.
locale_t locale_enter(void);
void locale_leave(locale_t earlier);

// If memory has not lasted, any other outcome gives way.
void error_check_memory(const Budget *budget, Error *err);
// Gives the status, and for a failure an object, unless `error` is NULL.
ptxrun_status error_publish(const Error *err, const ptxrun_error **error);
