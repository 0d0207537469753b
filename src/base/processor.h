// Vector code is chosen at run time, so that one binary runs on any processor.
#pragma once

#include "base/file.h"

#ifdef __x86_64__
#define FOR_AVX2 __attribute__((target("avx2,fma,bmi2")))
#else
#define FOR_AVX2
#endif

// Compiled into each caller, with that caller's instructions and constants.
#define INLINE static inline __attribute__((always_inline))

// Whether FOR_AVX2 functions may be called. PTXRUN_PORTABLE keeps to the portable ones.
static inline bool processor_has_avx2(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi2") && !environment_get("PTXRUN_PORTABLE");
#else
    return false;
#endif
}

// Only compiled kernels use these.
static inline bool processor_has_avx512(void) {
#ifdef __x86_64__
    return processor_has_avx2() && __builtin_cpu_supports("avx512f") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && !environment_get("PTXRUN_NO_AVX512");
#else
    return false;
#endif
}

static inline bool processor_has_vbmi(void) {
#ifdef __x86_64__
    return processor_has_avx512() && __builtin_cpu_supports("avx512vbmi") &&
           !environment_get("PTXRUN_NO_VBMI");
#else
    return false;
#endif
}
