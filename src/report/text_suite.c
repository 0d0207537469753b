// A suite's results: a line for each case, and one for them all.
#include "report/text.h"

void text_put_case(Text *out, const Record *result, bool quiet, bool verbose) {
    bool is_good = record_get_bool(result, "ok"), is_part = record_get(result, "input");
    if (is_good && (quiet || (is_part && !verbose)))
        return;
    text_printf(out, "%-9s %s", record_get_string(result, "verdict"),
                text_clean(out, result, "case"));
    if (is_part)
        text_printf(out, ": %s", text_clean(out, result, "input"));
    if (record_get(result, "match") && (!is_good || verbose)) {
        text_puts(out, ": ");
        text_put_comparisons(out, result, verbose);
        return;
    }
    bool has_compared = record_get_bool(result, "compares") || record_get(result, "match");
    text_puts(out, is_good && !has_compared ? " (nothing is compared)\n" : "\n");
}

void text_put_suite(Text *out, const Record *summary) {
    static const char *const others[] = {"different", "failed", "updated"};
    text_printf(out, "%zu passed", record_get_count(summary, "passed"));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (record_get_count(summary, others[i]))
            text_printf(out, ", %zu %s", record_get_count(summary, others[i]), others[i]);
    text_printf(out, " in %.2f s", record_get_number(summary, "seconds"));
    const char *before = " on ";
    RECORD_EACH (device, summary, "devices") {
        text_printf(out, "%s%s", before, record_as_string(device));
        before = " and ";
    }
    text_putc(out, '\n');
}
