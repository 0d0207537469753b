#include "engine/warm/caller.h"

#include "base/checked.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_TEXT = 64 << 20 };

typedef union {
    struct cmsghdr header;
    char room[CMSG_SPACE((1 + CALLER_MOST_OPEN) * sizeof(int))];
} Rights;

bool caller_describe(DigestHex build, CallerHeader *header) {
    memset(header, 0, sizeof *header);
    header->build = build;
    header->umask = umask(0);
    umask(header->umask);
    DIR *list = opendir("/proc/self/fd");
    if (!list)
        return false;
    bool fits = true;
    for (const struct dirent *each; fits && (each = readdir(list));) {
        long number = strtol(each->d_name, NULL, 10);
        // What is closed by an exec cannot have been inherited.
        if (!char_is_digit(each->d_name[0]) || fcntl((int)number, F_GETFD) != 0)
            continue;
        fits = number < CALLER_NUMBERS && header->open_count < CALLER_MOST_OPEN;
        if (fits)
            header->numbers[header->open_count++] = (uint8_t)number;
    }
    closedir(list);
    return fits;
}

static bool send_header(int connection, CallerHeader *header, int folder) {
    int descriptors[1 + CALLER_MOST_OPEN] = {folder};
    for (size_t i = 0; i < header->open_count; i++)
        descriptors[1 + i] = header->numbers[i];
    size_t size = (1 + header->open_count) * sizeof(int);
    Rights rights = {.room = {0}};
    rights.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(rights.room + CMSG_LEN(0), descriptors, size);
    struct msghdr message = {.msg_iov = &(struct iovec){header, sizeof *header},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = CMSG_SPACE(size)};
    return sendmsg(connection, &message, MSG_NOSIGNAL) == (ssize_t)sizeof *header;
}

bool caller_send(int connection, CallerHeader header, const Strings *words) {
    Arena arena = {0};
    Text text = {.arena = &arena};
    VEC_EACH (word, words)
        text_append(&text, *word, strlen(*word) + 1);
    for (char **variable = environ; *variable; variable++, header.variable_count++)
        text_append(&text, *variable, strlen(*variable) + 1);
    header.word_count = (uint32_t)words->count;
    header.text_size = text.length;
    int folder = open(".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool ok = folder >= 0 && !arena.exhausted && send_header(connection, &header, folder) &&
              send(connection, text.data, text.length, MSG_NOSIGNAL) == (ssize_t)text.length;
    if (folder >= 0)
        close(folder);
    arena_free(&arena);
    return ok;
}

static int move_up(int descriptor) {
    int moved = descriptor < 0 ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, CALLER_NUMBERS);
    if (descriptor >= 0)
        close(descriptor);
    return moved;
}

// The filler cannot be opened by a name, so nothing that is meant for /dev/fd/N is lost in it.
bool caller_make_room(Vacancy *vacancy) {
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < files.rlim_max) {
        files.rlim_cur += MIN(files.rlim_max - files.rlim_cur, (rlim_t)CALLER_NUMBERS);
        setrlimit(RLIMIT_NOFILE, &files);
    }
    vacancy->null = move_up(open("/dev/null", O_RDWR | O_CLOEXEC));
    vacancy->filler = move_up(eventfd(0, EFD_CLOEXEC));
    vacancy->environment = environ;
    bool ok = vacancy->null >= 0 && vacancy->filler >= 0 && chdir("/") == 0;
    for (int number = STDERR_FILENO + 1; ok && number < CALLER_NUMBERS; number++)
        ok = dup3(vacancy->filler, number, O_CLOEXEC) == number;
    return ok;
}

static bool receive_header(int connection, Caller *caller) {
    Rights rights = {.room = {0}};
    CallerHeader *header = &caller->header;
    struct msghdr message = {.msg_iov = &(struct iovec){header, sizeof *header},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = CMSG_LEN(sizeof caller->descriptors)};
    ssize_t size = recvmsg(connection, &message, MSG_CMSG_CLOEXEC);
    if (size > 0 && message.msg_controllen && rights.header.cmsg_type == SCM_RIGHTS) {
        size_t bytes = MIN(rights.header.cmsg_len - CMSG_LEN(0), sizeof caller->descriptors);
        memcpy(caller->descriptors, rights.room + CMSG_LEN(0), bytes);
        caller->descriptor_count = bytes / sizeof(int);
    }
    header->build.text[sizeof header->build.text - 1] = '\0';
    return size == (ssize_t)sizeof *header && header->text_size <= LONGEST_TEXT &&
           caller->descriptor_count == (size_t)header->open_count + 1;
}

bool caller_receive(int connection, Caller *caller) {
    const CallerHeader *header = &caller->header;
    if (!receive_header(connection, caller))
        return false;
    const size_t size = header->text_size;
    char *text = arena_alloc(&caller->arena, size + 1);
    if (!text || recv(connection, text, size, MSG_WAITALL) != (ssize_t)size)
        return false;
    for (const char *at = text; at < text + size; at += strlen(at) + 1) {
        Strings *list =
            caller->words.count < header->word_count ? &caller->words : &caller->environment;
        VEC_ADD(&caller->arena, list, at);
    }
    return caller->environment.count == header->variable_count &&
           VEC_PUSH(&caller->arena, &caller->environment, NULL) && !caller->arena.exhausted;
}

bool caller_enter(const Caller *caller) {
    const CallerHeader *header = &caller->header;
    umask(header->umask);
    environ = (char **)caller->environment.items;
    for (size_t i = 0; i < header->open_count; i++)
        if (dup2(caller->descriptors[1 + i], header->numbers[i]) < 0)
            return false;
    return fchdir(caller->descriptors[0]) == 0;
}

void caller_leave(Caller *caller, const Vacancy *vacancy) {
    for (size_t i = 0; i < caller->descriptor_count; i++) {
        close(caller->descriptors[i]);
        int number = i ? caller->header.numbers[i - 1] : -1;
        if (number > STDERR_FILENO)
            dup3(vacancy->filler, number, O_CLOEXEC);
        else if (number >= 0)
            dup2(vacancy->null, number);
    }
    caller->descriptor_count = 0;
    environ = vacancy->environment;
    (void)!chdir("/");
}
