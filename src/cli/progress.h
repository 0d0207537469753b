// A progress bar on standard error, if that is a terminal.
#pragma once

#include <stddef.h>

void progress_draw(size_t done, size_t total, double seconds);
// Call it before any other output.
void progress_clear(void);
