#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void copy_cut(char *to, size_t size, const char *from) {
    static const char mark[] = "...";
    size_t length = strlen(from);
    if (length < size) {
        memcpy(to, from, length + 1);
        return;
    }
    memcpy(to, from, size - sizeof mark);
    memcpy(to + size - sizeof mark, mark, sizeof mark);
}

void error_set(Error *err, Status status, const char *format, ...) {
    if (err->status != STATUS_OK)
        return;
    char whole[sizeof err->message + sizeof err->remedy];
    va_list args;
    va_start(args, format);
    vsnprintf(whole, sizeof whole, format, args);
    va_end(args);

    char *split = strstr(format, REMEDY) ? strrchr(whole, REMEDY[0]) : NULL;
    if (split)
        *split = '\0';
    err->status = status;
    copy_cut(err->message, sizeof err->message, whole);
    copy_cut(err->remedy, sizeof err->remedy, split ? split + 1 : "");
    err->detail[0] = '\0';
}

void error_prefix(Error *err, const char *subject) {
    char whole[2 * sizeof err->message];
    snprintf(whole, sizeof whole, "%.2000s: %s", subject, err->message);
    copy_cut(err->message, sizeof err->message, whole);
}

void error_set_detail(Error *err, const char *detail) {
    copy_cut(err->detail, sizeof err->detail, detail);
}

void error_clear(Error *err) {
    err->status = STATUS_OK;
    err->message[0] = err->remedy[0] = err->detail[0] = '\0';
}
