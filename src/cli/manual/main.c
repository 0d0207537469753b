// make-manual TEMPLATE: prints a file of packaging/ with @VERSION@ and its @TABLE@ line filled in.
#include "base/file.h"
#include "base/output.h"
#include "cli/manual/manual.h"

#include <stdio.h>
#include <string.h>

static void fill(Text *out, const char *at, void (*write_table)(Text *)) {
    while (*at) {
        if (string_starts(at, "@TABLE@\n")) {
            write_table(out);
            at += strlen("@TABLE@\n");
        } else if (string_starts(at, "@VERSION@")) {
            text_puts(out, PTXRUN_VERSION);
            at += strlen("@VERSION@");
        } else {
            text_putc(out, *at++);
        }
    }
}

static bool print(Arena *arena, const char *path, Error *err) {
    static const struct {
        const char *ending;
        void (*write_table)(Text *);
    } formats[] = {{".1.in", man_write},
                   {".md.in", markdown_write},
                   {".bash.in", bash_write},
                   {".zsh.in", zsh_write}};
    Text template = {.arena = arena}, out = {.arena = arena};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (!string_ends(path, formats[i].ending))
            continue;
        if (!file_read_text(path, LIMIT_SOURCE, &template, err))
            return false;
        fill(&out, text_string(&template), formats[i].write_table);
        return arena_check(arena, err) && output_write(arena, "-", text_bytes(&out), err);
    }
    return FAIL(err, STATUS_USAGE, "give one template of packaging/");
}

int main(int argc, char **argv) {
    Arena arena = {0};
    Error err = {0};
    if (!print(&arena, argc == 2 ? argv[1] : "", &err))
        fprintf(stderr, "make-manual: %s\n", err.message);
    arena_free(&arena);
    return (int)err.status;
}
