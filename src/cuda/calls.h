// The program's call that is in progress on this thread. libcuda.so.1 exports these for the
// runtime, so that a failure is told once, under the name that the program used.
#pragma once

#include <stdbool.h>

#define EXPORTED __attribute__((visibility("default")))

// Calls nest, and only the outermost counts. The name must be a literal.
EXPORTED void ptxrun_call_begin(const char *name);
// Says why the call will fail: the cause, then REMEDY and what to do. The first explanation wins,
// and is dropped if the call succeeds after all.
EXPORTED __attribute__((format(printf, 1, 2))) void ptxrun_call_explain(const char *format, ...);
// Warns of what is probably wrong, once for each kind and place, in the same form.
EXPORTED __attribute__((format(printf, 2, 3))) void ptxrun_call_warn(const char *kind,
                                                                     const char *format, ...);
// The two APIs number their errors alike. `error_name` is read only after a failure, which is then
// reported unless it is an answer, such as "not ready".
EXPORTED void ptxrun_call_end(int result, const char *error_name);

#define NOT_CODE \
    "%s is not PTX, a cubin or a fatbin" REMEDY \
    "pass compiled code, and not its source or its file's name"
