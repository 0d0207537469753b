#include "compile/nvrtc_server.h"

#include "base/checked.h"
#include "compile/nvrtc_library.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

static bool carry(const Channel *c, void *data, size_t size) {
    for (char *at = data; size;) {
        ssize_t done =
            c->arena ? recv(c->socket, at, size, 0) : send(c->socket, at, size, MSG_NOSIGNAL);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return false;
        at += done;
        size -= (size_t)done;
    }
    return true;
}

// What is received ends in a NUL.
static bool carry_bytes(const Channel *c, Bytes *bytes) {
    return carry(c, &bytes->size, sizeof bytes->size) &&
           (!c->arena || (bytes->data = arena_alloc(c->arena, size_add(bytes->size, 1)))) &&
           carry(c, (void *)bytes->data, bytes->size);
}

// NULL arrives as "".
static bool carry_string(const Channel *c, const char **string) {
    Bytes bytes = {(const uint8_t *)*string, !c->arena && *string ? strlen(*string) : 0};
    bool ok = carry_bytes(c, &bytes);
    if (c->arena)
        *string = (const char *)bytes.data;
    return ok;
}

static bool carry_strings(const Channel *c, Strings *strings) {
    bool ok =
        carry(c, &strings->count, sizeof strings->count) &&
        (!c->arena || (strings->items = arena_array(c->arena, strings->count, sizeof(char *))));
    for (size_t i = 0; ok && i < strings->count; i++)
        ok = carry_string(c, &strings->items[i]);
    return ok;
}

bool nvrtc_job_carry(const Channel *c, NvrtcJob *job) {
    return carry_string(c, &job->name) && carry_string(c, &job->source) &&
           carry_strings(c, &job->header_names) && carry_strings(c, &job->header_texts) &&
           carry_strings(c, &job->options) && carry_strings(c, &job->instances) &&
           carry(c, &job->want_cubin, sizeof job->want_cubin);
}

bool nvrtc_reply_carry(const Channel *c, NvrtcReply *reply) {
    NvrtcOutput *output = &reply->output;
    return carry(c, reply, sizeof *reply) && carry_string(c, &reply->nvrtc.description) &&
           carry_string(c, &output->log) && carry_string(c, &output->ptx) &&
           carry_string(c, &output->instance_symbols) && carry_bytes(c, &output->cubin);
}

// A compilation must not outlive whoever asked for it.
static void *end_on_hang_up(void *unused) {
    while (poll(&(struct pollfd){STDIN_FILENO, POLLRDHUP, 0}, 1, -1) < 0)
        continue;
    _exit(0);
    return unused;
}

static void serve(const Toolkit *toolkit) {
    Arena lasting = {0};
    NvrtcReply opened = {0};
    bool is_open = nvrtc_library_open(&lasting, toolkit, &opened.nvrtc, &opened.err);
    for (bool goes_on = true; goes_on;) {
        Arena arena = {0};
        NvrtcJob job = {0};
        NvrtcReply reply = opened;
        goes_on = nvrtc_job_carry(&(Channel){STDIN_FILENO, &arena}, &job);
        if (goes_on && is_open && !string_is(job.name, "") &&
            !nvrtc_library_compile(&arena, &opened.nvrtc, &job, &reply.output, &reply.err))
            reply.output = (NvrtcOutput){0};
        goes_on = goes_on && nvrtc_reply_carry(&(Channel){STDIN_FILENO, NULL}, &reply);
        arena_free(&arena);
    }
}

// Before the constructors of a program that has the static library.
__attribute__((constructor(101))) static void serve_if_asked(int count, char **words) {
    if (count != 3 || !string_is(words[0], NVRTC_SERVER_NAME))
        return;
    // A crash here is foreseen, and reported by the other end.
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    // NVRTC would name files by this, where ptxrun expects the real working folder.
    unsetenv("PWD");
    pthread_t thread;
    pthread_create(&thread, NULL, end_on_hang_up, NULL);
    serve(&(Toolkit){.library = words[1], .origin = words[2]});
    _exit(0);
}
