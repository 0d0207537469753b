#include "ptx/demangle.h"

#include "base/library.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_NAME = 16 << 10,
    // Each reference to an earlier part can double a name, and the runtime sets no bound. One with
    // more than these is tried in a process of its own first.
    SAFE_LENGTH = 1024,
    SAFE_REFERENCES = 10,
    MAX_MICROSECONDS = 20000, // of the processor's time; a real name takes a few dozen
    MAX_SLOW_NAMES = 8,
};

typedef char *Demangler(const char *, char *, size_t *, int *);

// Too many rather than too few: the letters of an identifier may look like one. A pack's expansion
// multiplies, so it counts for several.
static size_t count_references(const char *symbol) {
    size_t count = 0;
    for (const char *at = symbol; *at; at++) {
        if (*at == 'S' || *at == 'T')
            count += at[strspn(at, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '_';
        count += string_starts(at, "Dp") || string_starts(at, "sp") ? 5 : 0;
    }
    return count;
}

// Runs in the child, which the timer ends if the name takes too long.
static void demangle_with_timer(Demangler *function, const char *symbol, bool *ended) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPROF, SIG_DFL);
    int status;
    if (setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = MAX_MICROSECONDS}, NULL) ==
        0) {
        free(function(symbol, NULL, NULL, &status));
        *ended = true;
    }
    _exit(0);
}

// The answer is in shared memory, since a caller that ignores SIGCHLD leaves no exit status.
static bool ends_in_time(Budget *budget, Demangler *function, const char *symbol) {
    if (budget && budget->slow_names >= MAX_SLOW_NAMES)
        return false;
    bool *ended = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (ended == MAP_FAILED)
        return false;
    pid_t child = fork();
    if (child == 0)
        demangle_with_timer(function, symbol, ended);
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    bool passed = *ended;
    munmap(ended, 1);
    if (budget)
        budget->slow_names += !passed;
    return passed;
}

__attribute__((weak)) bool demangle_trusts_names(void) {
    return false;
}

static bool is_affordable(Budget *budget, Demangler *function, const char *symbol) {
    size_t length = strlen(symbol);
    return (length <= SAFE_LENGTH && count_references(symbol) <= SAFE_REFERENCES) ||
           (length <= MAX_NAME &&
            (demangle_trusts_names() || ends_in_time(budget, function, symbol)));
}

// The C++ runtime is on nearly every system, but a run with no mangled name should not load it.
static char *runtime_demangle(Budget *budget, const char *symbol) {
    Demangler *function;
    int status;
    char *text =
        system_function(SYSTEM_DEMANGLE, &function) && is_affordable(budget, function, symbol)
            ? function(symbol, NULL, NULL, &status)
            : NULL;
    if (!text || strlen(text) <= MAX_NAME)
        return text;
    free(text);
    return NULL;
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
    char *text = string_starts(symbol, "_Z") ? runtime_demangle(arena->budget, symbol) : NULL;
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
