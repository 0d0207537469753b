// Other programs, found on the PATH and started with no shell. They keep this thread's signal mask.
#pragma once

#include "base/text.h"

#include <sys/types.h>

// `words` ends with NULL. A stream that is -1 is /dev/null, as standard error always is. Gives 0 or
// an errno.
MUST_USE int process_start(const char *const *words, int input, int output, pid_t *id);
// Gives the status as waitpid does.
int process_wait(pid_t id);
// Appends what the program prints, and says whether it succeeded.
MUST_USE bool process_read(const char *const *words, size_t limit, Text *output);
// Appends what it prints on either stream, up to the limit, and waits. Gives 0 or an errno.
MUST_USE int process_run(const char *const *words, size_t limit, Text *log, int *status);
// Runs a program that leaves its work to a child and ends at once. Both are in a session of their
// own, with no signal blocked or ignored, and no descriptor but /dev/null and `kept`, as number 3.
// If it `is_hidden`, this process gets no SIGCHLD, and its `wait` sees nothing. Gives 0 or an
// errno.
MUST_USE int process_detach(const char *const *words, int kept, bool is_hidden);
