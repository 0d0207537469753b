// The HTML view: the files of report/page/, with the records as blocks of JSON between them.
// case_log.h has their members.
#pragma once

#include "report/record.h"

// What bounds its size. docs/comparing.md states these.
enum {
    PAGE_MAX_ROWS = 5000,
    PAGE_MAX_PICTURED = 200,
    PAGE_PICTURE_BYTES = 64 << 20,
};

void html_open(Text *html, const Record *suite);
void html_put_row(Text *html, const Record *test_case);
// The true samples of both images, to follow their row. Of a pair that would take over half of
// PAGE_PICTURE_BYTES, it holds the part around the worst pixel. False if memory ran out.
MUST_USE bool html_put_pictures(Text *html, const Record *test_case);
void html_close(Text *html);
// A page more for a report that is closed; in an empty text, a report of its own.
void html_put_profile(Text *html, const Record *profile);
