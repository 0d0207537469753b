// The least that a batch can take: reads, decodes, encodes and writes each PNG of a folder with
// ptxrun's codecs, a file to a core, and prints the seconds.
// Usage: codec_floor IN OUT [RESULTS]
//
// With RESULTS, each file is decoded, but the picture that is encoded is its namesake in that
// folder, which was decoded before the clock started.
#include "base/clock.h"
#include "base/file.h"
#include "base/threads.h"
#include "image/codec/image_file.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    Arena arena;
    Image image;
} Result;

typedef struct {
    Strings inputs;
    const char *out_folder, *results_folder;
    Result *results; // or NULL
    atomic_bool has_failed;
} Floor;

static void fail(Floor *run, const char *message) {
    if (!atomic_exchange(&run->has_failed, true))
        fprintf(stderr, "codec_floor: %s\n", message);
}

static void load_result(void *context, size_t index) {
    Floor *run = context;
    Result *result = &run->results[index];
    const char *path =
        path_join(&result->arena, run->results_folder, path_name(run->inputs.items[index]));
    Error err = {0};
    if (!image_read(&result->arena, path, (ReadOptions){0}, NULL, &result->image, &err))
        fail(run, err.message);
}

static bool write_plainly(const char *path, Bytes contents, Error *err) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    bool ok = file >= 0 && write(file, contents.data, contents.size) == (ssize_t)contents.size;
    return (file >= 0 && close(file) == 0 && ok) ||
           FAIL(err, STATUS_SYSTEM, "cannot write %s", path);
}

static void recode(void *context, size_t index) {
    Floor *run = context;
    const char *path = run->inputs.items[index];
    Budget budget = {.threads = 1};
    Arena arena = {.budget = &budget};
    Text file = {.arena = &arena};
    Image image;
    Error err = {0};
    if (!image_read(&arena, path, (ReadOptions){0}, NULL, &image, &err) ||
        !png_encode(run->results ? &run->results[index].image : &image,
                    run->results ? PNG_KEEP_COLOUR_SPACE : PNG_KEEP_ALL, PNG_DEFAULT_LEVEL, &file,
                    &err) ||
        !write_plainly(path_join(&arena, run->out_folder, path_name(path)), text_bytes(&file),
                       &err))
        fail(run, err.message);
    arena_free(&arena);
}

// Freed memory stays with malloc, so that no file but a thread's first few faults pages in.
static void keep_pages(void) {
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    mallopt(M_TOP_PAD, 64 << 20);
}

int main(int argc, char **argv) {
    if (argc != 3 && argc != 4) {
        puts("codec_floor IN OUT [RESULTS] is run by the part 'small' of bench/peers.py");
        return argc == 1 ? 0 : 2;
    }
    keep_pages();
    Arena arena = {0};
    Floor run = {.inputs = folder_glob(&arena, argv[1], "*.png"),
                 .out_folder = argv[2],
                 .results_folder = argv[3]};
    size_t count = run.inputs.count;
    unsigned cores = budget_threads(NULL);
    if (run.results_folder && (run.results = arena_array(&arena, count, sizeof *run.results)))
        threads_for(count, cores, load_result, &run);
    if (!count || arena.exhausted || !folder_make(run.out_folder, 0777))
        fail(&run, "no PNG files, no memory, or no folder to write to");
    if (!run.has_failed) {
        double start = clock_seconds();
        threads_for(count, cores, recode, &run);
        printf("%.6f\n", clock_seconds() - start);
    }
    for (size_t i = 0; run.results && i < count; i++)
        arena_free(&run.results[i].arena);
    arena_free(&arena);
    return run.has_failed;
}
