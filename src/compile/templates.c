#include "compile/templates.h"

#include "compile/lexer.h"

#include <string.h>

// Reads "<...>" and gives it on one line.
static const char *read_parameters(Arena *arena, Lexer *lexer) {
    Text out = {.arena = arena};
    int depth = 0;
    do {
        const char *previous_end = lexer->at;
        Lexeme next = lexer_next(lexer);
        if (next.kind == LEXEME_END || lexeme_is(next, "; {"))
            break;
        depth += lexeme_is(next, "<") - lexeme_is(next, ">");
        if (out.length && next.text != previous_end)
            text_putc(&out, ' ');
        text_append(&out, next.text, next.length);
    } while (depth > 0);
    return text_string(&out);
}

// The name of the kernel that is defined here; else an END.
static Lexeme read_kernel_name(Lexer lexer) {
    Lexeme name = {0}, last = {0};
    bool is_kernel = false;
    for (Lexeme next; (next = lexer_next(&lexer)).kind != LEXEME_END; last = next) {
        is_kernel |= lexeme_is(next, "__global__");
        if (!name.kind && lexeme_is(next, "(") && last.kind == LEXEME_WORD &&
            !string_starts(last.text, "__"))
            name = last;
        if (lexeme_is(next, "; { template"))
            return is_kernel && lexeme_is(next, "{") ? name : (Lexeme){0};
    }
    return (Lexeme){0};
}

static void list_file(Arena *arena, const char *text, Strings *templates) {
    Lexer lexer = lexer_start(text);
    for (Lexeme word; (word = lexer_next(&lexer)).kind != LEXEME_END;) {
        if (word.kind != LEXEME_WORD || !lexeme_is(word, "template"))
            continue;
        const char *parameters = read_parameters(arena, &lexer);
        Lexeme name = read_kernel_name(lexer);
        if (name.kind && *parameters == '<' && strlen(parameters) > 2)
            VEC_ADD(arena, templates,
                    arena_printf(arena, "%.*s%s", (int)name.length, name.text, parameters));
    }
}

Strings templates_list(Arena *arena, const Sources *sources) {
    Strings templates = {0};
    VEC_EACH (file, &sources->files)
        if (file->kind == SOURCE_USER && strstr(file->text, "__global__"))
            list_file(arena, file->text, &templates);
    return templates;
}
