// Reading the compiler's log.
#pragma once

#include "base/text.h"

typedef struct {
    const char *path;
    uint32_t line;
    const char *message;
} Complaint;

typedef VEC(Complaint) Complaints;

// Turns "file.cu(12): error" into "file.cu:12: error", which editors and terminals can follow.
const char *log_tidy(Arena *arena, const char *log);
// Whether one line of the raw log is an error at some place.
bool log_line_is_error(Arena *arena, const char *line, Complaint *complaint);
Complaints log_errors(Arena *arena, const char *log);
// The name that an error says is not declared, or NULL.
const char *complaint_missing_name(Arena *arena, const Complaint *complaint);
