// What the lines of implicit.cuh need that stand for GCC's extensions.
template <class _T> struct __ptxrun_value { typedef _T type; };
template <class _T> struct __ptxrun_value<_T &> { typedef _T type; };
template <class _T> struct __ptxrun_value<_T &&> { typedef _T type; };
template <class _T> using __ptxrun_value_t = typename __ptxrun_value<_T>::type;
#define __PTXRUN_TYPEOF(...) __ptxrun_value_t<decltype(__VA_ARGS__)>

__device__ __forceinline__ void *__PTXRUN_ALLOCA(unsigned long long __size) {
    void *__at;
    asm volatile("alloca.u64 %0, %1, 16;\n\tcvta.local.u64 %0, %0;" : "=l"(__at) : "l"(__size));
    return __at;
}
