#include "cli/progress.h"

#include "cli/report.h"

#include <stdio.h>

enum { BAR_WIDTH = 24 };

void progress_draw(size_t done, size_t total, double seconds) {
    if (!done || !report_is_terminal(stderr))
        return;
    double rate = (double)done / seconds;
    unsigned left = (unsigned)((double)(total - done) / rate + 0.5);
    fprintf(stderr, "\r[%-*.*s] %zu/%zu  %.1f images/s  %u:%02u left\033[K", BAR_WIDTH,
            (int)(done * BAR_WIDTH / total), "########################", done, total, rate,
            left / 60, left % 60);
}

void progress_clear(void) {
    if (report_is_terminal(stderr))
        fputs("\r\033[K", stderr);
}
