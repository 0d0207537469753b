// Errors as the library hands them out.
#include "cli/options.h"
#include "library/session.h"

#include <stdlib.h>
#include <string.h>

static const ptxrun_error out_of_memory = {
    PTXRUN_SYSTEM, "out of memory", MEMORY_REMEDY, "", "", 0};

// Of a line that starts as in "blur.cu:12: ", or with a column too.
static bool take_place(Arena *arena, const char *line, ptxrun_error *error) {
    const char *end = strstr(line, ": "), *colon = line;
    while ((colon = strchr(colon + 1, ':')) && colon < end) {
        if (colon + strspn(colon, ":0123456789") != end + 1 || !char_is_digit(colon[1]))
            continue;
        error->file = arena_strndup(arena, line, (size_t)(colon - line));
        error->line = (unsigned)strtoul(colon + 1, NULL, 10);
        return true;
    }
    return false;
}

// A fault's place leads its message, and that of a compiler's first error is in the log.
static void find_place(Arena *arena, ptxrun_error *error) {
    if (*error->message && take_place(arena, error->message, error))
        return;
    Strings lines = string_split(arena, error->detail, '\n');
    VEC_EACH (line, &lines)
        if (strstr(*line, "error") && **line != ' ' && take_place(arena, *line, error))
            return;
}

static const ptxrun_error *error_make(const Error *err) {
    Arena arena = {0};
    ptxrun_error draft = {(ptxrun_status)err->status,
                          settings_spell(&arena, err->message, option_spell),
                          settings_spell(&arena, err->remedy, option_spell),
                          settings_spell(&arena, err->detail, option_spell),
                          "",
                          0};
    find_place(&arena, &draft);
    const char **texts[] = {&draft.message, &draft.remedy, &draft.detail, &draft.file};
    size_t size = sizeof draft;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        size += strlen(*texts[i]) + 1;
    ptxrun_error *error = arena.exhausted ? NULL : malloc(size);
    if (error) {
        char *at = (char *)(error + 1);
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            size_t length = strlen(*texts[i]) + 1;
            *texts[i] = memcpy(at, *texts[i], length);
            at += length;
        }
        *error = draft;
    }
    arena_free(&arena);
    return error ? error : &out_of_memory;
}

ptxrun_status error_publish(const Error *err, const ptxrun_error **error) {
    if (err->status == STATUS_OK || !error)
        return (ptxrun_status)err->status;
    *error = error_make(err);
    return (*error)->status;
}

void ptxrun_error_free(const ptxrun_error *error) {
    if (error != &out_of_memory)
        free((void *)error);
}
