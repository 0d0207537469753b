// Runs a command with its output thrown away, and prints its exit code, its seconds and its peak
// memory in bytes. A process inherits its parent's peak, so the parent must be this small.
#include "base/clock.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv) {
    double start = clock_seconds();
    pid_t child = argc > 1 ? fork() : -1;
    if (child == 0) {
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        execvp(argv[1], argv + 1);
        _exit(127);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0)
        return 2;
    printf("%d %.6f %ld\n", WIFEXITED(status) ? WEXITSTATUS(status) : 128, clock_seconds() - start,
           usage.ru_maxrss * 1024);
    return 0;
}
