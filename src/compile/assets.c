#include "compile/assets.h"

#include <string.h>

const char *asset_text(const char *path) {
    for (const Asset *asset = assets; asset->path; asset++)
        if (string_is(asset->path, path))
            return asset->text;
    return NULL;
}

Strings builtin_names(Arena *arena) {
    Strings names = {0};
    for (const Asset *asset = assets; asset->path; asset++)
        if (!strchr(asset->path, '/') && string_ends(asset->path, ".cu"))
            VEC_ADD(arena, &names, arena_strndup(arena, asset->path, strlen(asset->path) - 3));
    return names;
}

const char *builtin_source(Arena *arena, const char *name) {
    return strchr(name, '/') ? NULL : asset_text(arena_printf(arena, "%s.cu", name));
}

const char *builtin_ptx(Arena *arena, const char *name) {
    return asset_text(arena_printf(arena, "%s.ptx", name));
}

const char *builtin_summary(Arena *arena, const char *name) {
    const char *line = builtin_source(arena, name);
    line += strspn(line, "/ ");
    return arena_strndup(arena, line, strcspn(line, "\n"));
}
