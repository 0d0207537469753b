// The processor's vectors, of N lanes, and what C has no operator for. Assembly stands in for
// intrinsics, whose header takes longer to compile than most kernels do.

#define PARTS (32 / N)
#ifdef __AVX512VL__
#define HAS_MASKS 1
#else
#define HAS_MASKS 0
#endif
#define INLINE static inline __attribute__((always_inline))
#define APART static __attribute__((noinline, unused))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define EACH_PART _Pragma("GCC unroll 2") for (unsigned p = 0; p < PARTS; p++)
#define EACH_LANE for (unsigned l = 0; l < N; l++)
#define EACH_ACTIVE(mask) \
    for (Mask left = (mask), l; left && (l = __builtin_ctz(left), true); left &= left - 1)
#define PART(mask, p) ((Mask)(mask) >> (p)*N & ((1U << N) - 1))
#define CONVERT __builtin_convertvector

typedef uint32_t Word, Mask;
typedef int32_t Int;
typedef uint64_t Long;
typedef int64_t Big;

// Words, Ints and floats; the same for half the lanes; and Longs, Bigs and doubles for those.
#define VECTOR(name, type, lanes) \
    typedef type name __attribute__((vector_size(sizeof(type) * (lanes))))
VECTOR(W, Word, N);
VECTOR(I, Int, N);
VECTOR(F, float, N);
VECTOR(HW, Word, N / 2);
VECTOR(HI, Int, N / 2);
VECTOR(HF, float, N / 2);
VECTOR(L, Long, N / 2);
VECTOR(B, Big, N / 2);
VECTOR(D, double, N / 2);
VECTOR(Bytes, uint8_t, N);
VECTOR(Shorts, uint16_t, N);
typedef W LooseW __attribute__((aligned(1)));
typedef Bytes LooseBytes __attribute__((aligned(1)));
typedef Shorts LooseShorts __attribute__((aligned(1)));

#define LIST_2(f, n) f(n), f((n) + 1)
#define LIST_4(f, n) LIST_2(f, n), LIST_2(f, (n) + 2)
#define LIST_8(f, n) LIST_4(f, n), LIST_4(f, (n) + 4)
#define LIST_16(f, n) LIST_8(f, n), LIST_8(f, (n) + 8)
#if N == 16
#define LIST LIST_16
#define HALF_LIST LIST_8
#elif N == 8
#define LIST LIST_8
#define HALF_LIST LIST_4
#else
#define LIST LIST_4
#define HALF_LIST LIST_2
#endif
#define SAME(n) (n)
#define BIT(n) (1U << (n))
#define EVEN(n) (2 * (n))
#define ODD(n) (2 * (n) + 1)
#define WOVEN(n) ((n) / 2 + (n) % 2 * N)
#define IOTA ((W){LIST(SAME, 0)})

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (W){__VA_ARGS__})
#endif

#define splat(x) ((W){0} + (Word)(x))
#define splat_long(x) ((L){0} + (Long)(x))
#define PICK(T, c, a, b) (((T)(c) & (T)(a)) | (~(T)(c) & (T)(b)))
#define pick(c, a, b) PICK(W, c, a, b)
#define pick_long(c, a, b) PICK(L, c, a, b)
#define evens(a, b) SHUFFLE((W)(a), (W)(b), LIST(EVEN, 0))
#define odds(a, b) SHUFFLE((W)(a), (W)(b), LIST(ODD, 0))
#define weave_0(a, b) SHUFFLE((W)(a), (W)(b), LIST(WOVEN, 0))
#define weave_1(a, b) SHUFFLE((W)(a), (W)(b), LIST(WOVEN, N))

#if defined(__clang__) || __GNUC__ >= 12
#define half_0(a) __builtin_shufflevector((W)(a), (W)(a), HALF_LIST(SAME, 0))
#define half_1(a) __builtin_shufflevector((W)(a), (W)(a), HALF_LIST(SAME, N / 2))
#define join(a, b) __builtin_shufflevector((HW)(a), (HW)(b), LIST(SAME, 0))
#else
typedef union {
    W whole;
    HW halves[2];
} Halved;
#define half_0(a) ((Halved){(W)(a)}.halves[0])
#define half_1(a) ((Halved){(W)(a)}.halves[1])
#define join(a, b) ((Halved){.halves = {(HW)(a), (HW)(b)}}.whole)
#endif

// Each defines a function by one instruction, or else by what it gives in lane `l`.
// clang-format off
#if N > 4
#define UNARY(T, name, A, instruction, result) \
    INLINE T name(A a) { T r; __asm__(instruction " %1, %0" : "=v"(r) : "v"(a)); return r; }
#define BINARY(T, name, instruction, result) \
    INLINE T name(T a, T b) { T r; __asm__(instruction " %2, %1, %0" : "=v"(r) : "v"(a), "v"(b)); return r; }
#define FUSED(T, name, instruction, result) \
    INLINE T name(T a, T b, T c) { __asm__(instruction " %2, %1, %0" : "+v"(c) : "v"(a), "v"(b)); return c; }
#else
#define BY_LANE(T, result) { T r; for (unsigned l = 0; l < sizeof r / sizeof r[0]; l++) r[l] = result; return r; }
#define UNARY(T, name, A, instruction, result) INLINE T name(A a) BY_LANE(T, result)
#define BINARY(T, name, instruction, result) INLINE T name(T a, T b) BY_LANE(T, result)
#define FUSED(T, name, instruction, result) INLINE T name(T a, T b, T c) BY_LANE(T, result)
#endif
#if HAS_MASKS
#define ROUND "vrndscale"
#else
#define ROUND "vround"
#endif

BINARY(I, min_int, "vpminsd", a[l] < b[l] ? a[l] : b[l])
BINARY(I, max_int, "vpmaxsd", a[l] > b[l] ? a[l] : b[l])
BINARY(W, min_word, "vpminud", a[l] < b[l] ? a[l] : b[l])
BINARY(W, max_word, "vpmaxud", a[l] > b[l] ? a[l] : b[l])
BINARY(F, lesser, "vminps", a[l] < b[l] ? a[l] : b[l])
BINARY(F, greater, "vmaxps", a[l] > b[l] ? a[l] : b[l])
BINARY(W, shift_left, "vpsllvd", b[l] < 32 ? a[l] << b[l] : 0)
BINARY(W, shift_right, "vpsrlvd", b[l] < 32 ? a[l] >> b[l] : 0)
BINARY(W, shift_signed, "vpsravd", (Word)((Int)a[l] >> (b[l] < 32 ? b[l] : 31)))
BINARY(L, low_product, "vpmuludq", (Long)(Word)a[l] * (Word)b[l])
BINARY(L, low_signed_product, "vpmuldq", (Long)((Big)(Int)a[l] * (Int)b[l]))
FUSED(F, fused, "vfmadd231ps", __builtin_fmaf(a[l], b[l], c[l]))
FUSED(D, fused_double, "vfmadd231pd", __builtin_fma(a[l], b[l], c[l]))
UNARY(F, root, F, "vsqrtps", __builtin_sqrtf(a[l]))
UNARY(D, root_double, D, "vsqrtpd", __builtin_sqrt(a[l]))
UNARY(F, nearest, F, ROUND "ps $8,", __builtin_rintf(a[l]))
UNARY(F, below, F, ROUND "ps $9,", __builtin_floorf(a[l]))
UNARY(F, above, F, ROUND "ps $10,", __builtin_ceilf(a[l]))
UNARY(F, cut, F, ROUND "ps $11,", __builtin_truncf(a[l]))
UNARY(D, nearest_double, D, ROUND "pd $8,", __builtin_rint(a[l]))
UNARY(D, below_double, D, ROUND "pd $9,", __builtin_floor(a[l]))
UNARY(D, above_double, D, ROUND "pd $10,", __builtin_ceil(a[l]))
UNARY(D, cut_double, D, ROUND "pd $11,", __builtin_trunc(a[l]))
// What is out of range gives the least Int.
UNARY(I, int_of, F, "vcvttps2dq", __builtin_fabsf(a[l]) < 0x1p31F ? (Int)a[l] : INT32_MIN)
UNARY(HI, int_of_double, D, "vcvttpd2dq", __builtin_fabs(a[l]) < 0x1p31 ? (Int)a[l] : INT32_MIN)
UNARY(L, widen, HW, "vpmovzxdq", a[l])
UNARY(L, widen_signed, HW, "vpmovsxdq", (Long)(Int)a[l])
UNARY(D, double_of_int, HW, "vcvtdq2pd", (Int)a[l])
// Volatile, since a compiler would drop a conversion there and back, which quietens a NaN.
UNARY(D, double_of, HF, "vcvtps2pd", ((volatile float *)&a)[l])
UNARY(HF, float_of, D, "vcvtpd2ps", (float)((volatile double *)&a)[l])
#if N == 16
UNARY(Bytes, bytes_of, W, "vpmovdb", )
UNARY(Shorts, shorts_of, W, "vpmovdw", )
#elif N == 8
#define shorts_of(a) CONVERT(a, Shorts)
#define bytes_of(a) CONVERT(shorts_of(a), Bytes)
#else
#define shorts_of(a) CONVERT(a, Shorts)
#define bytes_of(a) CONVERT(a, Bytes)
#endif
// clang-format on

#define low_words(a) CONVERT((L)(a), HW)

// A bit for each lane whose top bit is set.
INLINE Mask bits_of(W a) {
#if HAS_MASKS
    uint16_t bits;
    __asm__("vpmovd2m %1, %0" : "=k"(bits) : "v"(a));
#elif N == 8
    Mask bits;
    __asm__("vmovmskps %1, %0" : "=r"(bits) : "x"(a));
#else
    Mask bits = 0;
    EACH_LANE
        bits |= a[l] >> 31 << l;
#endif
    return bits;
}

#define COMPARED(type, how, a, b) \
    ({ \
        uint16_t bits; \
        __asm__("vpcmp" type " $" #how ", %2, %1, %0" : "=k"(bits) : "v"((W)(a)), "v"((W)(b))); \
        (Mask) bits; \
    })

INLINE Mask unequal(W a, W b) {
#if HAS_MASKS
    return COMPARED("d", 4, a, b);
#else
    return bits_of((W)(a == b)) ^ ((1U << N) - 1);
#endif
}

INLINE bool has_nan(D a) {
#if HAS_MASKS
    uint8_t bits;
    __asm__("vcmpunordpd %1, %1, %0" : "=k"(bits) : "v"(a));
    return bits;
#else
    return bits_of((W)(a != a));
#endif
}

INLINE Mask under(W a, Word bound) {
#if HAS_MASKS
    return COMPARED("ud", 1, a, splat(bound));
#else
    return bits_of((W)(a < bound));
#endif
}

// These ignore the bits of the mask that are beyond their lanes.
INLINE W lanes_of(Mask mask) {
    return (W)((splat(mask) & (W){LIST(BIT, 0)}) == (W){LIST(BIT, 0)});
}

INLINE W blend(W old, W new, Mask mask) {
#if HAS_MASKS
    __asm__("vmovdqa32 %1, %0%{%2%}" : "+v"(old) : "v"(new), "Yk"((uint16_t)mask));
    return old;
#else
    return pick(lanes_of(mask), new, old);
#endif
}

INLINE L blend_long(L old, L new, Mask mask) {
#if HAS_MASKS
    __asm__("vmovdqa64 %1, %0%{%2%}" : "+v"(old) : "v"(new), "Yk"((uint16_t)mask));
    return old;
#else
    return pick_long((splat_long(mask) & (L){HALF_LIST(BIT, 0)}) != 0, new, old);
#endif
}

// Of 2N words, by the low bits of each index.
INLINE W permute(W low, W high, W index) {
#if HAS_MASKS
    __asm__("vpermt2d %2, %1, %0" : "+v"(low) : "v"(index), "v"(high));
    return low;
#elif N == 8
    __asm__("vpermd %0, %1, %0" : "+x"(low) : "x"(index));
    __asm__("vpermd %0, %1, %0" : "+x"(high) : "x"(index));
    return pick((I)(index << 28) >> 31, high, low);
#else
    W r;
    EACH_LANE
        r[l] = index[l] & N ? high[index[l] % N] : low[index[l] % N];
    return r;
#endif
}

// The words at those offsets, which are below 2^31.
INLINE W gather(const void *bytes, W offsets) {
    W r = {0};
#if N == 16
    uint16_t all = 0xffff;
    __asm__ volatile("vpgatherdd (%2,%3), %0%{%1%}"
                     : "+&v"(r), "+Yk"(all)
                     : "r"(bytes), "v"(offsets)
                     : "memory");
#else
    EACH_LANE
        r[l] = *(const Word *)((const uint8_t *)bytes + offsets[l]);
#endif
    return r;
}
