#include "cli/warm_fit.h"

#include "base/file.h"
#include "jobs/batch_files.h"
#include "jobs/frames.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_path(const Request *request, bool (*test)(const char *path, int stream)) {
    bool found = (request->expect && test(request->expect, STDIN_FILENO)) ||
                 (request->kernel && test(request->kernel, STDIN_FILENO));
    VEC_EACH (more, &request->also_expect)
        found |= test(more->path, STDIN_FILENO);
    VEC_EACH (input, &request->inputs)
        found |= test(*input, STDIN_FILENO);
    VEC_EACH (result, &request->results)
        found |= result->path && test(result->path, STDOUT_FILENO);
    return found;
}

// A worker has no terminal of its own, and none of its low descriptors is closed.
static bool is_this_process_only(const char *path, int stream) {
    return string_is(path, "/dev/tty") ||
           ((path_is_stream(path) || string_is(path, "/dev/stdin")) && isatty(stream)) ||
           ((string_starts(path, "/dev/fd/") || string_starts(path, "/proc/self/")) &&
            !file_exists(path));
}

static bool is_pipe(const char *path, int stream) {
    struct stat status;
    return (path_is_stream(path) ? fstat(stream, &status) : stat(path, &status)) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

static bool is_limited(unsigned resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

const char *warm_obstacle(const Cli *cli) {
    const Request *request = &cli->job->request;
    if (!(cli->command->bit & (COMMAND_COPY | COMMAND_RUN)) || batch_is_wanted(request) ||
        frames_are_wanted(request))
        return "this command keeps a device of its own";
    if (request->explain)
        return "nothing is launched";
    VEC_EACH (path, &cli->argument_files)
        if (path_is_stream(*path) || !file_is_regular(*path))
            return "an argument file can be read only once";
    if (has_path(request, is_this_process_only))
        return "a file is a terminal, or a closed descriptor";
    if (is_limited(RLIMIT_CPU) || is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA))
        return "earlier commands would count towards the limit on memory or processor time";
    return NULL;
}

bool warm_may_block(const Cli *cli) {
    return has_path(&cli->job->request, is_pipe);
}
