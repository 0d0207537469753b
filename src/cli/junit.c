#include "cli/junit.h"

#include "cli/report.h"

#include <string.h>

// XML has no way at all to hold control characters, U+FFFE or U+FFFF, so they are spelt out.
static void put_escaped(Text *xml, const char *text, bool keep_lines) {
    for (const char *c = report_clean(xml->arena, text, keep_lines); *c; c++) {
        if (string_starts(c, "\xef\xbf\xbe") || string_starts(c, "\xef\xbf\xbf")) {
            c += 2;
            text_printf(xml, "\\xef\\xbf\\x%02x", (uint8_t)*c);
        } else if (strchr("<>&\"'", *c)) {
            text_printf(xml, "&#%d;", *c);
        } else {
            text_putc(xml, *c);
        }
    }
}

static void put_problem(Text *xml, const char *tag, const char *message, const char *body) {
    text_printf(xml, ">\n      <%s message=\"", tag);
    put_escaped(xml, message, false);
    text_puts(xml, "\">");
    put_escaped(xml, body, true);
    text_printf(xml, "</%s>\n    </testcase>\n", tag);
}

void junit_open(Text *xml, const Cli *cli, Totals totals) {
    const char *counts = arena_printf(xml->arena, "tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"",
                                      totals.files, totals.different, totals.failed);
    text_printf(xml,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n"
                "  <testsuite name=\"ptxrun %s\" %s>\n",
                counts, cli->command->name, counts);
    Text properties = {.arena = xml->arena};
    VEC_EACH (note, &cli->notes.list)
        if (note->level == NOTE_WARNING) {
            text_puts(&properties, "      <property name=\"warning\" value=\"");
            put_escaped(&properties, note->text, false);
            text_puts(&properties, "\"/>\n");
        }
    if (properties.length)
        text_printf(xml, "    <properties>\n%s    </properties>\n", properties.data);
}

void junit_put_case(Text *xml, const Cli *cli, const char *name, const Verdict *verdict,
                    const Error *err) {
    // The kernel, or the first folder: it tells apart suites that have the same file names.
    text_puts(xml, "    <testcase classname=\"");
    put_escaped(xml, cli->operands.items[0], false);
    text_puts(xml, "\" name=\"");
    put_escaped(xml, name, false);
    text_putc(xml, '"');
    if (err->status != STATUS_OK) {
        put_problem(xml, "error", err->message, err->remedy);
    } else if (verdict->comparison.match) {
        text_puts(xml, "/>\n");
    } else {
        Text words = {.arena = xml->arena};
        verdict_put_words(&words, verdict, true);
        const char *all = text_string(&words);
        put_problem(xml, "failure", arena_strndup(xml->arena, all, strcspn(all, "\n")), all);
    }
}

void junit_close(Text *xml) {
    text_puts(xml, "  </testsuite>\n</testsuites>\n");
}
