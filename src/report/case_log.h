// A command's comparisons, kept for the JUnit and HTML views. It outlives a batch's workers, and of
// the pictures it holds only those that the page has room for.
//
// The suite has "command", "class", "tolerance" and "ignore_alpha", and in the end "warnings" and
// the totals. A case has "name", and either "error" and "remedy" or the members of a comparison.
// It may have its own "tolerance" and "ignore_alpha". One that passed with no pictures has "words".
#pragma once

#include "base/notes.h"
#include "report/record.h"

typedef struct CaseLog CaseLog;

// For `count` comparisons; call it before any worker starts. The suite's arena owns it.
MUST_USE bool case_log_open(Record *suite, size_t count, bool for_junit, bool for_html,
                            CaseLog **log, Error *err);
// Keeps the comparison, or `err` if that is set. Any thread may call it, with an arena of its own.
// If it fails, so does case_log_compose. The log may be NULL.
void case_log_add(CaseLog *log, Arena *arena, size_t index, const char *name,
                  const Record *comparison, const Error *err);
MUST_USE bool case_log_compose(CaseLog *log, const Notes *notes, Text *junit, Text *html,
                               Error *err);
void case_log_close(CaseLog **log);
