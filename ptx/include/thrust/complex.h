// Thrust's complex numbers, whose own header needs the host's. It stands alone, without the
// toolkit.
#ifndef __PTXRUN_THRUST_COMPLEX_H
#define __PTXRUN_THRUST_COMPLEX_H

namespace thrust {

template <class _T> struct alignas(2 * sizeof(_T)) complex {
    typedef _T value_type;
    _T __re, __im;

    complex() = default;
    __device__ constexpr complex(const _T &__x, const _T &__y = _T()) : __re(__x), __im(__y) {
    }
    template <class _U>
    __device__ constexpr complex(const complex<_U> &__z) : __re(_T(__z.__re)), __im(_T(__z.__im)) {
    }
    __device__ constexpr _T real() const {
        return __re;
    }
    __device__ constexpr _T imag() const {
        return __im;
    }
    __device__ void real(_T __x) {
        __re = __x;
    }
    __device__ void imag(_T __y) {
        __im = __y;
    }
};

// The type in which two operands meet, if one of them is complex.
template <class _A, class _B, class = void> struct __met {};
template <class _A, class _B> struct __met<complex<_A>, _B, decltype(void(double(_B())))> {
    typedef complex<decltype(_A() + _B())> type;
};
template <class _A, class _B>
struct __met<_A, complex<_B>, decltype(void(double(_A())))> : __met<complex<_B>, _A> {};
template <class _A, class _B>
struct __met<complex<_A>, complex<_B>, void> : __met<complex<_A>, _B> {};

#define __PTXRUN_OF_ONE(_Result, __name, ...) \
    template <class _T> __device__ _Result __name(const complex<_T> &__z) { \
        const _T __x = __z.__re, __y = __z.__im; \
        (void)__x, (void)__y; \
        return __VA_ARGS__; \
    }
#define __PTXRUN_OF_TWO(__name, _Left, _Right, ...) \
    template <class _A, class _B> \
    __device__ typename __met<_Left, _Right>::type __name(const _Left &__a, const _Right &__b) { \
        typedef typename __met<_Left, _Right>::type _Z; \
        return _Z(__VA_ARGS__); \
    }
#define __PTXRUN_COMPLEX(__name, ...) __PTXRUN_OF_TWO(__name, complex<_A>, complex<_B>, __VA_ARGS__)
#define __PTXRUN_RIGHT(__name, ...) __PTXRUN_OF_TWO(__name, complex<_A>, _B, __VA_ARGS__)
#define __PTXRUN_LEFT(__name, ...) __PTXRUN_OF_TWO(__name, _A, complex<_B>, __VA_ARGS__)
#define __PTXRUN_ASSIGN(__op) \
    template <class _T, class _B> \
    __device__ complex<_T> &operator __op##=(complex<_T> &__a, const _B &__b) { \
        return __a = __a __op __b; \
    }

// Scaled, so that the divisor's square cannot overflow.
template <class _T> __device__ complex<_T> __divide(complex<_T> __a, complex<_T> __b) {
    const _T __s = 1 / (::fabs(__b.__re) + ::fabs(__b.__im));
    const _T __p = __a.__re * __s, __q = __a.__im * __s, __u = __b.__re * __s, __v = __b.__im * __s;
    const _T __n = 1 / (__u * __u + __v * __v);
    return {(__p * __u + __q * __v) * __n, (__q * __u - __p * __v) * __n};
}

__PTXRUN_COMPLEX(operator+, __a.__re + __b.__re, __a.__im + __b.__im)
__PTXRUN_COMPLEX(operator-, __a.__re - __b.__re, __a.__im - __b.__im)
__PTXRUN_COMPLEX(operator*, (__a.__re * __b.__re) - (__a.__im * __b.__im),
                 (__a.__re * __b.__im) + (__a.__im * __b.__re))
__PTXRUN_COMPLEX(operator/, __divide(_Z(__a), _Z(__b)))
__PTXRUN_RIGHT(operator+, __a.__re + __b, __a.__im)
__PTXRUN_RIGHT(operator-, __a.__re - __b, __a.__im)
__PTXRUN_RIGHT(operator*, (__a.__re * __b), (__a.__im * __b))
__PTXRUN_RIGHT(operator/, __a.__re / __b, __a.__im / __b)
__PTXRUN_LEFT(operator+, __a + __b.__re, __b.__im)
__PTXRUN_LEFT(operator-, __a - __b.__re, -__b.__im)
__PTXRUN_LEFT(operator*, (__a * __b.__re), (__a * __b.__im))
__PTXRUN_LEFT(operator/, __divide(_Z(__a), _Z(__b)))
__PTXRUN_ASSIGN(+)
__PTXRUN_ASSIGN(-)
__PTXRUN_ASSIGN(*)
__PTXRUN_ASSIGN(/)

template <class _A, class _B, class _Z = typename __met<_A, _B>::type>
__device__ bool operator==(const _A &__a, const _B &__b) {
    return _Z(__a).__re == _Z(__b).__re && _Z(__a).__im == _Z(__b).__im;
}

template <class _A, class _B, class = typename __met<_A, _B>::type>
__device__ bool operator!=(const _A &__a, const _B &__b) {
    return !(__a == __b);
}

template <class _A, class _B = _A>
__device__ typename __met<complex<_A>, _B>::type polar(const _A &__size, const _B &__angle = _B()) {
    typedef decltype(_A() + _B()) _T;
    return {_T(__size * ::cos(__angle)), _T(__size * ::sin(__angle))};
}

// The larger part comes from the root, and the other from it, so nothing cancels.
template <class _T> __device__ complex<_T> sqrt(const complex<_T> &__z) {
    const _T __large = ::sqrt(::fabs(__z.__re) / 2 + ::hypot(__z.__re, __z.__im) / 2);
    const _T __small = __large == 0 ? 0 : ::fabs(__z.__im) / (2 * __large);
    return {__z.__re < 0 ? __small : __large,
            ::copysign(__z.__re < 0 ? __large : __small, __z.__im)};
}

template <class _T> __device__ complex<_T> tanh(const complex<_T> &__z) {
    const _T __h = ::tanh(__z.__re), __t = ::tan(__z.__im);
    return complex<_T>(__h, __t) / complex<_T>(1, __h * __t);
}

#define __PTXRUN_MAP(__name, ...) __PTXRUN_OF_ONE(complex<_T>, __name, __VA_ARGS__)
__PTXRUN_OF_ONE(_T, abs, ::hypot(__x, __y))
__PTXRUN_OF_ONE(_T, arg, ::atan2(__y, __x))
__PTXRUN_OF_ONE(_T, norm, (__x * __x) + (__y * __y))
__PTXRUN_MAP(operator+, __z)
__PTXRUN_MAP(operator-, {-__x, -__y})
__PTXRUN_MAP(__times_i, {-__y, __x})
__PTXRUN_MAP(__over_i, {__y, -__x})
__PTXRUN_MAP(conj, {__x, -__y})
__PTXRUN_MAP(exp, __y == 0 ? complex<_T>(::exp(__x), __y) : polar(::exp(__x), __y))
__PTXRUN_MAP(log, {::log(abs(__z)), arg(__z)})
__PTXRUN_MAP(log10, log(__z) / _T(2.302585092994046))
__PTXRUN_MAP(sinh, {::sinh(__x) * ::cos(__y), ::cosh(__x) * ::sin(__y)})
__PTXRUN_MAP(cosh, {::cosh(__x) * ::cos(__y), ::sinh(__x) * ::sin(__y)})
__PTXRUN_MAP(sin, __over_i(sinh(__times_i(__z))))
__PTXRUN_MAP(cos, cosh(__times_i(__z)))
__PTXRUN_MAP(tan, __over_i(tanh(__times_i(__z))))

// Kahan's forms, which keep to the branch cuts.
template <class _T> __device__ complex<_T> asin(const complex<_T> &__z) {
    const complex<_T> __m = sqrt(1 - __z), __p = sqrt(1 + __z);
    return {::atan2(__z.__re, (__m * __p).__re), ::asinh((conj(__m) * __p).__im)};
}

template <class _T> __device__ complex<_T> acos(const complex<_T> &__z) {
    const complex<_T> __m = sqrt(1 - __z), __p = sqrt(1 + __z);
    return {2 * ::atan2(__m.__re, __p.__re), ::asinh((conj(__p) * __m).__im)};
}

template <class _T> __device__ complex<_T> acosh(const complex<_T> &__z) {
    const complex<_T> __m = sqrt(__z - 1), __p = sqrt(__z + 1);
    return {::asinh((conj(__m) * __p).__re), 2 * ::atan2(__m.__im, __p.__re)};
}

__PTXRUN_MAP(asinh, __over_i(asin(__times_i(__z))))
__PTXRUN_MAP(atanh, {::log1p(4 * __x / norm(1 - __z)) / 4,
                     ::atan2(2 * __y, (1 - __x) * (1 + __x) - __y * __y) / 2})
__PTXRUN_MAP(atan, __over_i(atanh(__times_i(__z))))
__PTXRUN_COMPLEX(pow, exp(log(_Z(__a)) * _Z(__b)))
__PTXRUN_RIGHT(pow, exp(log(_Z(__a)) * __b))
__PTXRUN_LEFT(pow, exp(::log(typename _Z::value_type(__a)) * _Z(__b)))

#undef __PTXRUN_MAP
#undef __PTXRUN_ASSIGN
#undef __PTXRUN_LEFT
#undef __PTXRUN_RIGHT
#undef __PTXRUN_COMPLEX
#undef __PTXRUN_OF_TWO
#undef __PTXRUN_OF_ONE

} // namespace thrust

#endif
