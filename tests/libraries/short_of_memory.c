// For LD_PRELOAD: makes malloc, calloc and realloc fail.
//
// SHORT_AT=N     fails the Nth call of the process
// SHORT_FROM=N   fails that and every later one
// SHORT_COUNT=F  writes the number of calls to the file F as the process ends
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);

static atomic_ulong calls;
static unsigned long only, from;

static unsigned long setting(const char *name) {
    const char *value = getenv(name);
    return value ? strtoul(value, NULL, 10) : 0;
}

__attribute__((constructor)) static void start(void) {
    only = setting("SHORT_AT");
    from = setting("SHORT_FROM");
}

__attribute__((destructor)) static void end(void) {
    const char *path = getenv("SHORT_COUNT");
    if (path)
        dprintf(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), "%lu\n", calls + 0);
}

static bool fails(void) {
    unsigned long call = ++calls;
    if (call != only && (!from || call < from))
        return false;
    errno = ENOMEM;
    return true;
}

void *malloc(size_t size) {
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
    return fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size) {
    return fails() ? NULL : __libc_realloc(memory, size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*,readability-inconsistent-declaration-parameter-name)
