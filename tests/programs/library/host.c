// A program around libptxrun. Its argument names the behaviour to check.
#define _GNU_SOURCE
#include <dirent.h>
#include <malloc.h>
#include <pthread.h>
#include <ptxrun.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(holds) ((holds) ? (void)0 : (printf("line %d: %s\n", __LINE__, #holds), exit(1)))

// The library has functions of these names too.
int arena_free, error_set;

static ptxrun_device *device;

static ptxrun_pipeline *load(const char *kernel, const char *const *options) {
    ptxrun_pipeline *pipeline;
    CHECK(ptxrun_pipeline_load(device, kernel, options, &pipeline, NULL) == PTXRUN_OK);
    return pipeline;
}

// Of two pixels, right to left.
static void invert(ptxrun_pipeline *pipeline, unsigned char seed) {
    unsigned char pixels[8] = {seed, 2, 3, 4, 5, 6, 7, 8};
    ptxrun_array array = {pixels + 4, PTXRUN_U8, 3, {1, 2, 4}, true, {0, -4, 1}};
    ptxrun_binding in = {0}, out = {0};
    CHECK(ptxrun_image_wrap(&array, &in.image, NULL) == PTXRUN_OK);
    CHECK(ptxrun_pipeline_run(pipeline, &(ptxrun_call){&in, 1, &out, 1}, NULL) == PTXRUN_OK);
    unsigned char wanted[8] = {250, 249, 248, 8, 255 - seed, 253, 252, 4};
    CHECK(memcmp(ptxrun_image_array(out.image)->data, wanted, sizeof wanted) == 0);
    ptxrun_image_free(in.image);
    ptxrun_image_free(out.image);
}

static int entries(const char *path) {
    DIR *folder = opendir(path);
    int count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void repeat(ptxrun_pipeline *pipeline, int calls) {
    for (int i = 0; i < calls; i++) {
        invert(pipeline, (unsigned char)i);
        if (i % 500)
            continue;
        const ptxrun_error *error = NULL;
        CHECK(ptxrun_pipeline_run(pipeline, &(ptxrun_call){0}, &error) == PTXRUN_USAGE);
        ptxrun_error_free(error);
        ptxrun_pipeline_free(load("invert", NULL));
    }
}

// A byte lost in each call would be 32 or more to malloc.
static void leaks(void) {
    ptxrun_pipeline *pipeline = load("invert", (const char *[]){"--block", "2,1", NULL});
    repeat(pipeline, 1000);
    int files = entries("/proc/self/fd"), threads = entries("/proc/self/task");
    size_t bytes = mallinfo2().uordblks;
    repeat(pipeline, 10000);
    CHECK(entries("/proc/self/fd") == files && entries("/proc/self/task") == threads);
    CHECK(mallinfo2().uordblks < bytes + 64000);
    ptxrun_pipeline_free(pipeline);
}

static void *work(void *pipeline) {
    for (int i = 0; i < 50; i++)
        invert(pipeline, (unsigned char)i);
    ptxrun_pipeline_free(pipeline);
    return NULL;
}

static void threads(void) {
    pthread_t each[4];
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&each[i], NULL, work, load("invert", NULL)) == 0);
    ptxrun_device_free(device);
    device = NULL;
    for (int i = 0; i < 4; i++)
        pthread_join(each[i], NULL);
}

static void manners(void) {
    pid_t child = fork();
    if (!child)
        _exit(42);
    ptxrun_pipeline *pipeline = load("invert.cu", NULL);
    invert(pipeline, 1);
    ptxrun_pipeline_free(pipeline);
    int status;
    CHECK(wait(&status) == child && WEXITSTATUS(status) == 42 && wait(NULL) < 0);
    struct sigaction action;
    CHECK(sigaction(SIGTERM, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
}

static void shortage(void) {
    ptxrun_pipeline *pipeline = load("ripples", (const char *[]){"--size", "16000x16000", NULL});
    ptxrun_binding out = {0};
    const ptxrun_error *error = NULL;
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){900 << 20, 900 << 20}) == 0);
    CHECK(ptxrun_pipeline_run(pipeline, &(ptxrun_call){NULL, 0, &out, 1}, &error) == PTXRUN_SYSTEM);
    CHECK(strstr(error->message, "memory") && !out.image);
    invert(load("invert", NULL), 1);
}

int main(int argc, char **argv) {
    CHECK(argc == 2 && ptxrun_device_open(NULL, &device, NULL) == PTXRUN_OK);
    (!strcmp(argv[1], "leaks")     ? leaks
     : !strcmp(argv[1], "threads") ? threads
     : !strcmp(argv[1], "manners") ? manners
                                   : shortage)();
    ptxrun_device_free(device);
    puts(argv[1]);
}
