#include "kernel/demangle.h"

#include "base/library.h"

#include <stdlib.h>

// The C++ runtime is on nearly every system, but a run with no mangled name should not load it.
static char *runtime_demangle(const char *symbol) {
    char *(*function)(const char *, char *, size_t *, int *);
    void *library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NODELETE);
    int status;
    char *text = library_function(library, "__cxa_demangle", &function)
                     ? function(symbol, NULL, NULL, &status)
                     : NULL;
    if (library)
        dlclose(library);
    return text;
}

// Drops a template's return type and the namespaces that the compiler invents.
static const char *without_noise(Arena *arena, const char *text) {
    static const char anonymous[] = "(anonymous namespace)::";
    Text kept = {.arena = arena};
    for (text += string_starts(text, "void ") ? 5 : 0; *text;) {
        if (string_starts(text, anonymous))
            text += sizeof anonymous - 1;
        else if (string_starts(text, "_INTERNAL_") && strstr(text, "::"))
            text = strstr(text, "::") + 2;
        else
            text_putc(&kept, *text++);
    }
    return text_string(&kept);
}

SourceName source_name_split(Arena *arena, const char *full) {
    const char *end = full;
    for (int depth = 0; *end && (depth || *end != '('); end++)
        depth += (*end == '<') - (*end == '>');
    return (SourceName){arena_strndup(arena, full, (size_t)(end - full)), full};
}

SourceName demangle(Arena *arena, const char *symbol) {
    char *text = string_starts(symbol, "_Z") ? runtime_demangle(symbol) : NULL;
    if (!text)
        return (SourceName){symbol, symbol};
    const char *full = without_noise(arena, text);
    free(text);
    return source_name_split(arena, full);
}

// "const float *" and "float const*" agree only without their const.
static const char *squeezed(Arena *arena, const char *text, bool keep_const) {
    Text kept = {.arena = arena};
    while (*text) {
        size_t length = 1;
        while (char_is_word(*text) && char_is_word(text[length]))
            length++;
        if (*text != ' ' && (keep_const || !word_in(text, length, "const")))
            text_append(&kept, text, length);
        text += length;
    }
    return text_string(&kept);
}

bool source_name_matches(Arena *arena, SourceName name, const char *wanted, bool exactly) {
    const char *have = squeezed(arena, name.full, exactly);
    wanted = squeezed(arena, wanted + (string_starts(wanted, "::") ? 2 : 0), exactly);
    for (const char *stop = have + strcspn(have, "<("); have && have < stop;) {
        if (string_starts(have, wanted) && strchr(exactly ? "(" : "<(", have[strlen(wanted)]))
            return true;
        have = exactly ? NULL : strstr(have, "::");
        have = have ? have + 2 : NULL;
    }
    return false;
}

static bool texel_from_mangled(const char *at, Format *texel) {
    static const struct {
        char code;
        const char *stem;
        SampleType type;
    } known[] = {
        {'h', "uchar", SAMPLE_U8},      {'c', "char", SAMPLE_I8},   {'a', "char", SAMPLE_I8},
        {'t', "ushort", SAMPLE_U16},    {'s', "short", SAMPLE_I16}, {'j', "uint", SAMPLE_U32},
        {'i', "int", SAMPLE_I32},       {'f', "float", SAMPLE_F32}, {'x', "longlong", SAMPLE_I64},
        {'y', "ulonglong", SAMPLE_U64},
    };
    char *name;
    size_t length = char_is_digit(*at) ? strtoul(at, &name, 10) : 0;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        *texel = (Format){known[i].type, 1};
        if (*at == known[i].code)
            return true;
        if (length == strlen(known[i].stem) + 1 && string_starts(name, known[i].stem)) {
            texel->channels = (uint32_t)(name[length - 1] - '0');
            return texel->channels >= 1 && texel->channels <= 4;
        }
    }
    return false;
}

bool demangle_texel(const char *symbol, Format *texel, bool *normalised_read) {
    if (!string_starts(symbol, "_Z"))
        return false;
    const char *at = symbol + 2 + strspn(symbol + 2, "NL"), *name = "";
    while (char_is_digit(*at)) {
        char *end;
        size_t length = strtoul(at, &end, 10);
        if (strnlen(end, length) < length)
            return false;
        name = end;
        at = end + length;
    }
    size_t stem = string_starts(name, "tex") ? 3 : string_starts(name, "surf") ? 4 : 0;
    bool is_access = stem && ((char_is_digit(name[stem]) && name[stem + 1] == 'D') ||
                              string_starts(name + stem, "Cubemap"));
    *normalised_read = strstr(at, "cudaTextureReadMode1E") != NULL;
    return is_access && *at == 'I' && texel_from_mangled(at + 1, texel);
}
