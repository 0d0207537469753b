#include "compile/nvrtc.h"

#include "base/file.h"
#include "base/own_file.h"
#include "compile/nvrtc_server.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// Gives the signal that it died of. One that is dying already keeps its own.
static int server_stop(NvrtcServer *server) {
    int status = 0;
    if (!server->id)
        return 0;
    kill(server->id, SIGKILL);
    while (waitpid(server->id, &status, 0) < 0 && errno == EINTR)
        continue;
    close(server->socket);
    server->id = 0;
    return WIFSIGNALED(status) ? WTERMSIG(status) : SIGABRT;
}

// A program that has this code in it serves for itself. A shared library has a program beside it.
static const char *find_program(Arena *arena) {
    if (string_is(own_file(), OWN_PROGRAM))
        return OWN_PROGRAM;
    const char *folder = own_folder(arena), *beside = path_join(arena, folder, NVRTC_SERVER_NAME);
    return file_exists(beside) ? beside : path_join(arena, folder, "ptxrun/" NVRTC_SERVER_NAME);
}

// A fork would not do: the driver's threads may hold locks, and its pages may be pinned.
static int spawn(const char *program, const Toolkit *toolkit, int socket, pid_t *id) {
    const char *words[] = {NVRTC_SERVER_NAME, toolkit->library, toolkit->origin, NULL};
    posix_spawn_file_actions_t actions;
    int problem = posix_spawn_file_actions_init(&actions);
    if (problem)
        return problem;
    if (!(problem = posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO)) &&
        !(problem = posix_spawn_file_actions_addopen(&actions, 1, "/dev/null", O_WRONLY, 0)) &&
        !(problem = posix_spawn_file_actions_adddup2(&actions, 1, 2)))
        problem = posix_spawn(id, program, &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return problem;
}

// Does nothing if it is idle with that library already.
static bool server_start(NvrtcServer *server, const Toolkit *toolkit, Error *err) {
    Digest digest = digest_start();
    digest_add_string(&digest, toolkit->identity);
    DigestHex library = digest_hex(&digest);
    char byte;
    if (server->id && string_is(server->library.text, library.text) &&
        recv(server->socket, &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN)
        return true;
    server_stop(server);
    Arena scratch = {0};
    const char *program = find_program(&scratch);
    int ends[2], problem = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? errno : 0;
    if (!problem) {
        pid_t id = 0;
        problem = spawn(program, toolkit, ends[1], &id);
        *server = (NvrtcServer){problem ? 0 : id, ends[0], library};
        close(ends[1]);
        if (problem)
            close(ends[0]);
    }
    if (problem == ENOENT && arena_check(&scratch, err))
        error_set(err, STATUS_SYSTEM,
                  "%s, in which NVRTC runs, is missing" REMEDY
                  "keep it with the library, as 'make install' does",
                  program);
    arena_free(&scratch);
    return !problem || FAIL(err, STATUS_SYSTEM,
                            "cannot start a process for NVRTC: %s" REMEDY
                            "end some processes, or raise ulimit -u or -n",
                            strerror(problem));
}

static bool fail_death(const Nvrtc *nvrtc, const NvrtcJob *job, int signal_number, Error *err) {
    if (!job)
        return FAIL(err, STATUS_SYSTEM,
                    "%s crashed as it was loaded (%s)" REMEDY
                    "install it again, or set PTXRUN_NVRTC to another libnvrtc.so",
                    nvrtc->toolkit->library, strsignal(signal_number));
    if (signal_number == SIGKILL || signal_number == SIGXCPU)
        return FAIL(err, STATUS_SYSTEM,
                    "%s was ended while it compiled %s (%s)" REMEDY
                    "it may have run out of memory or time: raise the limit, or compile less",
                    nvrtc->description, job->path, strsignal(signal_number));
    return FAIL(err, STATUS_COMPILE,
                "%s crashed while it compiled %s (%s)" REMEDY
                "if an expression is very long or deep, split it or raise ulimit -s; else choose "
                "another NVRTC with PTXRUN_NVRTC",
                nvrtc->description, job->path, strsignal(signal_number));
}

// With no job, it only asks what the library is.
static bool ask(Arena *arena, const Nvrtc *nvrtc, const NvrtcJob *job, NvrtcReply *reply,
                Error *err) {
    NvrtcServer *server = &nvrtc->servers->each[job && job->is_second];
    if (!server_start(server, nvrtc->toolkit, err))
        return false;
    NvrtcJob request = job ? *job : (NvrtcJob){0};
    if (!nvrtc_job_carry(&(Channel){server->socket, NULL}, &request) ||
        !nvrtc_reply_carry(&(Channel){server->socket, arena}, reply)) {
        int signal_number = server_stop(server);
        return arena_check(arena, err) && fail_death(nvrtc, job, signal_number, err);
    }
    if (reply->err.status != STATUS_OK && err->status == STATUS_OK)
        *err = reply->err;
    return reply->err.status == STATUS_OK;
}

bool nvrtc_open(Arena *arena, NvrtcServers *servers, const Toolkit *toolkit, Nvrtc *nvrtc,
                Error *err) {
    NvrtcReply reply = {0};
    *nvrtc = (Nvrtc){.servers = servers, .toolkit = toolkit};
    // Both load the library at once.
    if (!server_start(&servers->each[1], toolkit, err) || !ask(arena, nvrtc, NULL, &reply, err))
        return false;
    *nvrtc = reply.nvrtc;
    nvrtc->calls = NULL;
    nvrtc->servers = servers;
    nvrtc->toolkit = toolkit;
    return true;
}

bool nvrtc_compile(Arena *arena, const Nvrtc *nvrtc, const NvrtcJob *job, NvrtcOutput *output,
                   Error *err) {
    NvrtcReply reply = {0};
    bool ok = ask(arena, nvrtc, job, &reply, err);
    *output = ok ? reply.output : (NvrtcOutput){.log = ""};
    return ok;
}

void nvrtc_servers_stop(NvrtcServers *servers) {
    for (size_t i = 0; i < COUNT_OF(servers->each); i++)
        server_stop(&servers->each[i]);
}
