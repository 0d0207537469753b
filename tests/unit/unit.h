// What every unit test includes.
#pragma once

#include "base/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

// Each test gets an empty arena and a clear error.
static Arena arena;
static Error err;

static inline int reset(void **state) {
    (void)state;
    arena_free(&arena);
    error_clear(&err);
    return 0;
}

#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test_teardown(name, reset)
#define RUN_TESTS(...) \
    int main(void) { \
        const struct CMUnitTest tests[] = {__VA_ARGS__}; \
        return cmocka_run_group_tests(tests, NULL, NULL); \
    }

// cmocka's failures leave by longjmp, which the static analyser cannot see.
#define require(condition, ...) \
    do { \
        if (!(condition)) { \
            fail_msg(__VA_ARGS__); \
            __builtin_trap(); \
        } \
    } while (0)

#define assert_ok(call) require(call, "%s\n%s", err.message, err.detail)

#define assert_fails(call, code, words) \
    do { \
        require(!(call), "%s", "it should have failed"); \
        assert_int_equal(err.status, code); \
        require(strstr(err.message, words), "'%s' is not in '%s'", words, err.message); \
        error_clear(&err); \
    } while (0)

static inline uint32_t random_next(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*seed >> 32);
}
