// libFuzzer's way in. FUZZ_TARGET names the target; its seeds are written to FUZZ_CORPUS, if set.
#include "fuzz.h"

#include "base/checked.h"
#include "base/file.h"

#include <stdio.h>
#include <string.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t limit);

static const FuzzTarget *target;

static void write_seeds(const char *folder) {
    Arena arena = {0};
    Samples seeds = fuzz_seeds(&arena, target);
    VEC_EACH (seed, &seeds) {
        FILE *file = fopen(arena_printf(&arena, "%s/seed-%td", folder, seed - seeds.items), "wb");
        PROMISE(file && fwrite(seed->data, 1, seed->size, file) == seed->size && !fclose(file));
    }
    arena_free(&arena);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    const char *corpus = environment_get("FUZZ_CORPUS");
    target = fuzz_find(environment_get("FUZZ_TARGET"));
    PROMISE(target && "FUZZ_TARGET names a target");
    if (corpus)
        write_seeds(corpus);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_run(target, (Bytes){data, size});
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t limit, unsigned seed) {
    if (seed % 2)
        return LLVMFuzzerMutate(data, size, limit);
    Arena arena = {0};
    Bytes changed = fuzz_mutate(&arena, (Bytes){data, size}, &(uint64_t){seed});
    size = MIN(changed.size, limit);
    memcpy(data, changed.data, size);
    arena_free(&arena);
    return size;
}
