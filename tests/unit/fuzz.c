// The targets of tests/fuzz, over their seeds, seeded mutations of those, and all that they have
// found. A broken promise aborts, at the same input on every run.
#include "unit.h"

#include "../fuzz/fuzz.h"
#include "image/codec/libraries.h"

// Some mutants must be accepted and some refused, or the target is not being reached.
static void exercise(const FuzzTarget *target, size_t rounds) {
    Samples seeds = fuzz_seeds(&arena, target), findings = {0};
    fuzz_read_files(&arena, arena_printf(&arena, "tests/fuzz/findings/%s/*", target->name),
                    &findings);
    require(seeds.count, "%s has no seeds: run this from the repository's root", target->name);
    VEC_EACH (finding, &findings)
        fuzz_run(target, *finding);
    VEC_EACH (whole, &seeds)
        fuzz_run(target, *whole);
    uint64_t seed = 1;
    size_t accepted = 0;
    for (size_t round = 0; round < rounds; round++) {
        Arena scratch = {0};
        Bytes input = seeds.items[round % seeds.count];
        for (uint32_t changes = random_next(&seed) % 3 + 1; changes--;)
            input = fuzz_mutate(&scratch, input, &seed);
        input.size = round % 19 ? input.size : random_next(&seed) % (input.size + 1);
        accepted += fuzz_run(target, input);
        arena_free(&scratch);
    }
    assert_in_range(accepted, rounds / 50, rounds - rounds / 50);
}

TEST(pngs_agree_with_libpng_or_are_refused) {
    exercise(&png_target, 1500);
}

TEST(streams_agree_with_zlib_or_are_refused) {
    exercise(&inflate_target, 5000);
}

TEST(arrays_are_read_or_refused) {
    exercise(&npy_target, 5000);
}

TEST(netpbm_files_are_read_or_refused) {
    exercise(&netpbm_target, 3000);
}

TEST(jpegs_are_read_or_refused) {
    if (!codec_library_path(LIBRARY_JPEG, &(Error){0}))
        skip();
    exercise(&jpeg_target, 1000);
}

TEST(tiffs_are_read_or_refused) {
    if (!codec_library_path(LIBRARY_TIFF, &(Error){0}))
        skip();
    exercise(&tiff_target, 1000);
}

TEST(streams_of_images_agree_with_files_of_them) {
    exercise(&stream_target, 1000);
}

TEST(ptx_is_planned_and_decoded_or_refused) {
    exercise(&ptx_target, 1000);
}

TEST(binaries_are_read_or_refused) {
    exercise(&binary_target, 1500);
}

TEST(host_code_is_set_aside_and_lines_stay) {
    exercise(&source_target, 600);
}

TEST(expressions_are_evaluated_or_refused) {
    exercise(&expression_target, 5000);
}

TEST(argument_files_are_planned_or_refused) {
    exercise(&arguments_target, 2000);
}

TEST(manifests_are_consistent_or_refused) {
    exercise(&capture_target, 3000);
}

// Too long to keep as files. The target checks that every line keeps its number.
TEST(long_repetitions_in_a_source_are_scanned) {
    static const char *const cases[][3] = {{"__global__ void k() {}", "a<", "b<"},
                                           {"#define F(", "a,", "a) b"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Text text = {.arena = &arena};
        for (size_t part = 0; part < 3; part++)
            for (size_t times = part ? 50000 : 1; times--;)
                text_puts(&text, cases[i][part]);
        text_puts(&text, "\nF() F() F() F()");

        fuzz_run(&source_target, text_bytes(&text));
    }
}

RUN_TESTS(CASE(pngs_agree_with_libpng_or_are_refused), CASE(streams_agree_with_zlib_or_are_refused),
          CASE(arrays_are_read_or_refused), CASE(ptx_is_planned_and_decoded_or_refused),
          CASE(netpbm_files_are_read_or_refused), CASE(jpegs_are_read_or_refused),
          CASE(tiffs_are_read_or_refused), CASE(streams_of_images_agree_with_files_of_them),
          CASE(binaries_are_read_or_refused), CASE(host_code_is_set_aside_and_lines_stay),
          CASE(expressions_are_evaluated_or_refused), CASE(argument_files_are_planned_or_refused),
          CASE(manifests_are_consistent_or_refused), CASE(long_repetitions_in_a_source_are_scanned))
