// The overloads that nvcc takes from the host's <cmath>: with an integer among the arguments, or a
// float beside a double, a function works in double. They are variadic, so that a program's own
// templates are more specialised, and are preferred. Only a source that NVRTC refuses gets them.
#if __cplusplus >= 201103L

template <class _T> struct __ptxrun_number {};
#define __PTXRUN_NUMBER(_T) \
    template <> struct __ptxrun_number<_T> { typedef void type; };
__PTXRUN_NUMBER(float)
__PTXRUN_NUMBER(double)
__PTXRUN_NUMBER(bool)
__PTXRUN_NUMBER(char)
__PTXRUN_NUMBER(signed char)
__PTXRUN_NUMBER(unsigned char)
__PTXRUN_NUMBER(short)
__PTXRUN_NUMBER(unsigned short)
__PTXRUN_NUMBER(int)
__PTXRUN_NUMBER(unsigned)
__PTXRUN_NUMBER(long)
__PTXRUN_NUMBER(unsigned long)
__PTXRUN_NUMBER(long long)
__PTXRUN_NUMBER(unsigned long long)
#undef __PTXRUN_NUMBER

template <bool, class _Result, class...> struct __ptxrun_if {};
template <class _Result, class... _Valid> struct __ptxrun_if<true, _Result, _Valid...> {
    typedef _Result type;
};

// Floats beside integers have NVRTC's own functions, which work in float.
#ifdef __PTXRUN_AS_NVCC
#define __PTXRUN_IS_FLOAT(...) false
#else
template <class _T> struct __ptxrun_rank {
    enum { value = 0 };
};
template <> struct __ptxrun_rank<float> {
    enum { value = 1 };
};
template <> struct __ptxrun_rank<double> {
    enum { value = 2 };
};
template <class... _A> struct __ptxrun_ranks {
    enum { value = 0 };
};
template <class _T, class... _A> struct __ptxrun_ranks<_T, _A...> {
    enum { value = int(__ptxrun_rank<_T>::value) | int(__ptxrun_ranks<_A...>::value) };
};
#define __PTXRUN_IS_FLOAT(...) (__ptxrun_ranks<__VA_ARGS__>::value == 1)
#endif

#define __PTXRUN_PROMOTE_AS(_Result, __name, __callee, __count) \
    template <class... _A> \
    static __device__ __forceinline__ \
        typename __ptxrun_if<sizeof...(_A) == __count && !__PTXRUN_IS_FLOAT(_A...), _Result, \
                             typename __ptxrun_number<_A>::type...>::type \
        __name(_A... __a) { \
        return __callee(double(__a)...); \
    }
#define __PTXRUN_PROMOTE(_Result, __name, __count) \
    __PTXRUN_PROMOTE_AS(_Result, __name, __name, __count)
#define __PTXRUN_UNARY(__a, __b, __c, __d) \
    __PTXRUN_PROMOTE(double, __a, 1) \
    __PTXRUN_PROMOTE(double, __b, 1) \
    __PTXRUN_PROMOTE(double, __c, 1) \
    __PTXRUN_PROMOTE(double, __d, 1)
__PTXRUN_UNARY(sin, asin, sinh, asinh)
__PTXRUN_UNARY(cos, acos, cosh, acosh)
__PTXRUN_UNARY(tan, atan, tanh, atanh)
__PTXRUN_UNARY(exp, exp2, expm1, logb)
__PTXRUN_UNARY(log, log2, log10, log1p)
__PTXRUN_UNARY(erf, erfc, lgamma, tgamma)
__PTXRUN_UNARY(ceil, floor, round, trunc)
__PTXRUN_UNARY(rint, nearbyint, sqrt, cbrt)
__PTXRUN_PROMOTE(double, fabs, 1)
__PTXRUN_PROMOTE(int, ilogb, 1)
__PTXRUN_PROMOTE(long, lrint, 1)
__PTXRUN_PROMOTE(long, lround, 1)
__PTXRUN_PROMOTE(long long, llrint, 1)
__PTXRUN_PROMOTE(long long, llround, 1)
__PTXRUN_PROMOTE(bool, isfinite, 1)
__PTXRUN_PROMOTE(bool, isinf, 1)
__PTXRUN_PROMOTE(bool, isnan, 1)
__PTXRUN_PROMOTE(bool, signbit, 1)
__PTXRUN_PROMOTE(double, atan2, 2)
__PTXRUN_PROMOTE(double, copysign, 2)
__PTXRUN_PROMOTE(double, fdim, 2)
__PTXRUN_PROMOTE(double, fmax, 2)
__PTXRUN_PROMOTE(double, fmin, 2)
__PTXRUN_PROMOTE(double, fmod, 2)
__PTXRUN_PROMOTE(double, hypot, 2)
__PTXRUN_PROMOTE(double, nextafter, 2)
__PTXRUN_PROMOTE(double, pow, 2)
__PTXRUN_PROMOTE(double, remainder, 2)
__PTXRUN_PROMOTE(double, fma, 3)

// Of these only the first argument counts. Only an integer has a %.
#define __PTXRUN_PROMOTE_FIRST(__name, _Second) \
    template <class _A, class = typename __ptxrun_number<_A>::type, class = decltype(_A() % 1)> \
    static __device__ __forceinline__ double __name(_A __a, _Second __b) { \
        return __name(double(__a), __b); \
    }
__PTXRUN_PROMOTE_FIRST(frexp, int *)
__PTXRUN_PROMOTE_FIRST(ldexp, int)
__PTXRUN_PROMOTE_FIRST(scalbn, int)
__PTXRUN_PROMOTE_FIRST(scalbln, long)

template <class _A, class _B>
static __device__ __forceinline__
    typename __ptxrun_if<!__PTXRUN_IS_FLOAT(_A, _B), double, typename __ptxrun_number<_A>::type,
                         typename __ptxrun_number<_B>::type>::type
    remquo(_A __a, _B __b, int *__quotient) {
    return remquo(double(__a), double(__b), __quotient);
}

// NVRTC has a pow(float, int) of C++98's, which gives a float. Only another name can hide it.
#ifdef __PTXRUN_CALLS_POW
static __device__ __forceinline__ float __ptxrun_pow(float __a, float __b) {
    return powf(__a, __b);
}
static __device__ __forceinline__ double __ptxrun_pow(double __a, double __b) {
    return pow(__a, __b);
}
__PTXRUN_PROMOTE_AS(double, __ptxrun_pow, pow, 2)
#define pow __ptxrun_pow
#endif

#undef __PTXRUN_IS_FLOAT
#undef __PTXRUN_PROMOTE_FIRST
#undef __PTXRUN_UNARY
#undef __PTXRUN_PROMOTE
#undef __PTXRUN_PROMOTE_AS

#endif
