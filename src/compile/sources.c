#include "compile/sources.h"

#include "base/file.h"
#include "compile/stand_ins.h"

#include <string.h>

static bool add_file(Arena *arena, Sources *sources, SourceFile file, size_t *index, Error *err) {
    const char *real = file.text ? file.path : path_resolve(arena, file.path);
    if (map_get(&sources->by_real_path, real, strlen(real), index))
        return true;
    const char *first = sources->files.count ? sources->files.items[0].path : file.path;
    if (sources->files.count > limit_get(LIMIT_FILES))
        return limit_fail(LIMIT_FILES, err, "what %s includes is", first);
    Text text = {.arena = arena};
    if (!file.text && !file_read_text(file.path, LIMIT_SOURCE, &text, err))
        return false;
    file.text = file.text ? file.text : text_string(&text);
    sources->size += file.kind == SOURCE_USER ? strlen(file.text) : 0;
    if (sources->size > limit_get(LIMIT_SOURCE))
        return limit_fail(LIMIT_SOURCE, err, "%s with its headers is", first);
    *index = sources->files.count;
    map_put(arena, &sources->by_real_path, real, strlen(real), *index);
    return VEC_PUSH(arena, &sources->files, file) || FAIL_MEMORY(err);
}

static const char *find_in(Arena *arena, const Strings *folders, const char *name) {
    VEC_EACH (folder, folders) {
        const char *path = path_join(arena, *folder, name);
        if (file_is_regular(path))
            return path;
    }
    return NULL;
}

// The search order is the compiler's: beside the includer, -I, the stand-ins, the toolkit.
static SourceFile locate(Arena *arena, const Sources *sources, const SourceFile *from,
                         const char *name, bool quoted) {
    const char *path = path_join(arena, path_folder(arena, from->path), name);
    if (quoted && from->kind != SOURCE_EMBEDDED && file_is_regular(path))
        return (SourceFile){.kind = from->kind, .path = path};
    path = from->kind == SOURCE_EMBEDDED ? NULL : find_in(arena, &sources->user_folders, name);
    if (path)
        return (SourceFile){.kind = from->kind == SOURCE_TOOLKIT ? SOURCE_TOOLKIT : SOURCE_USER,
                            .path = path};
    const char *text = from->kind == SOURCE_TOOLKIT ? NULL : stand_in_text(arena, name);
    if (text)
        return (SourceFile){.kind = SOURCE_EMBEDDED,
                            .path = arena_printf(arena, "<ptxrun>/%s", name),
                            .text = text};
    return (SourceFile){.kind = SOURCE_TOOLKIT,
                        .path = find_in(arena, &sources->toolkit_folders, name)};
}

static bool scan_directive(Arena *arena, Sources *sources, size_t index, Lexeme directive,
                           Error *err) {
    SourceFile from = sources->files.items[index];
    Lexer lexer = lexer_inside(directive);
    bool is_include = lexeme_is(lexer_next(&lexer), "include");
    if (from.kind == SOURCE_USER &&
        (memmem(directive.text, directive.length, "__has_include", 13) ||
         memmem(directive.text, directive.length, "include_next", 12)))
        sources->incomplete = true;
    if (!is_include)
        return true;
    const char *open = lexer_next(&lexer).text;
    size_t length = *open ? strcspn(open + 1, *open == '"' ? "\"\n" : ">\n") : 0;
    if ((*open != '"' && *open != '<') || open + length + 2 > directive.text + directive.length) {
        sources->incomplete |= from.kind == SOURCE_USER;
        return true;
    }
    size_t start = (size_t)(directive.text - from.text);
    Include include = {start,          start + directive.length,
                       directive.line, arena_strndup(arena, open + 1, length),
                       false,          0};
    SourceFile target = locate(arena, sources, &from, include.name, *open == '"');
    include.found = target.path != NULL;
    if (include.found && !add_file(arena, sources, target, &include.file, err))
        return false;
    VEC_ADD(arena, &sources->files.items[index].includes, include);
    return true;
}

static bool declares_reference(const char *text) {
    for (size_t i = 0; i < 2; i++) {
        const char *word = i ? "surface" : "texture";
        for (const char *at = strstr(text, word); at; at = strstr(at + 1, word)) {
            Lexer after = lexer_start(at + strlen(word));
            if ((at == text || !char_is_word(at[-1])) && lexeme_is(lexer_next(&after), "<") &&
                lexer_next(&after).kind == LEXEME_WORD)
                return true;
        }
    }
    return false;
}

// Those of ptx/prelude/retired.cuh. Macros may hold them, so the whole text is searched.
static bool calls_retired(const char *text) {
    for (const char *at = strstr(text, "__"); at; at = strstr(at + 2, "__")) {
        Lexer lexer = lexer_start(at);
        if (lexeme_is(lexer_next(&lexer),
                      "__any __all __ballot __shfl __shfl_up __shfl_down __shfl_xor"))
            return true;
    }
    return false;
}

static bool scan_file(Arena *arena, Sources *sources, size_t index, Error *err) {
    SourceFile file = sources->files.items[index];
    sources->uses_references |= file.kind == SOURCE_USER && declares_reference(file.text);
    sources->uses_libcudacxx |= string_ends(file.path, "cuda/std/cstdint");
    sources->uses_retired |= file.kind == SOURCE_USER && calls_retired(file.text);
    Lexer lexer = lexer_start(file.text);
    for (Lexeme lexeme; (lexeme = lexer_next(&lexer)).kind != LEXEME_END;)
        if (lexeme.kind == LEXEME_DIRECTIVE && !scan_directive(arena, sources, index, lexeme, err))
            return false;
    return true;
}

bool sources_gather(Arena *arena, const char *path, const char *text, Sources *sources,
                    Error *err) {
    size_t index;
    if (!add_file(arena, sources, (SourceFile){.path = path, .text = text}, &index, err))
        return false;
    for (index = 0; index < sources->files.count; index++)
        if (!scan_file(arena, sources, index, err))
            return false;
    return arena_check(arena, err);
}

void sources_digest(const Sources *sources, Digest *digest) {
    VEC_EACH (file, &sources->files) {
        digest_add_string(digest, file->path);
        digest_add_string(digest, file->text);
        VEC_EACH (include, &file->includes) {
            size_t target = include->found ? include->file : SIZE_MAX;
            digest_add(digest, &target, sizeof target);
        }
    }
}

const Include *source_include_at(const SourceFile *file, size_t start) {
    VEC_EACH (include, &file->includes)
        if (include->start == start)
            return include;
    return NULL;
}

Strings sources_headers(Arena *arena, const Sources *sources) {
    Strings paths = {0};
    VEC_EACH (file, &sources->files) {
        if (file->kind != SOURCE_USER)
            continue;
        if (file != sources->files.items)
            VEC_ADD(arena, &paths, file->path);
        VEC_EACH (include, &file->includes)
            if (!include->found)
                VEC_ADD(arena, &paths,
                        path_join(arena, path_folder(arena, file->path), include->name));
    }
    return paths;
}

const char *sources_text(const Sources *sources, const char *path) {
    VEC_EACH (file, &sources->files)
        if (file->kind == SOURCE_USER && string_is(file->path, path))
            return file->text;
    return NULL;
}
