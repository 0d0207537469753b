// The page of --report: the files of cli/page/, with the results as blocks of JSON between them.
#pragma once

#include "cli/verdict.h"

// What bounds its size. docs/images.md states these.
enum {
    PAGE_MAX_ROWS = 5000,
    PAGE_MAX_PICTURED = 200,
    PAGE_PICTURE_BYTES = 64 << 20,
};

void page_open(Text *html, const Cli *cli, Totals totals);
// If `err` is set, the row shows that and the verdict is not read.
void page_put_row(Text *html, const char *name, const Verdict *verdict, const Error *err);
// The true samples of both images, to follow their row. Of a pair that would take over half of
// PAGE_PICTURE_BYTES, it holds the part around the worst pixel. False if memory ran out.
MUST_USE bool page_put_pictures(Text *html, const Verdict *verdict);
void page_close(Text *html);
