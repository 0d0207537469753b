// The warp intrinsics from before Volta, put before any source that names one. The functions are
// templates, so that the compiler's or the program's own are preferred where they exist.

// NVRTC still declares the votes, but they do not assemble for sm_70 and later. A program may
// define these macros again.
#pragma nv_diag_suppress 47
#define __any(predicate) __any_sync(__activemask(), predicate)
#define __all(predicate) __all_sync(__activemask(), predicate)
#define __ballot(predicate) __ballot_sync(__activemask(), predicate)

#define PTXRUN_SHUFFLE(name) \
    template <class T, class Lane, class Width = int> \
    static __device__ __forceinline__ auto name(T value, Lane lane, Width width = 32) \
        ->decltype(name##_sync(0, +value, lane)) { \
        return name##_sync(__activemask(), +value, lane, width); \
    }
PTXRUN_SHUFFLE(__shfl)
PTXRUN_SHUFFLE(__shfl_up)
PTXRUN_SHUFFLE(__shfl_down)
PTXRUN_SHUFFLE(__shfl_xor)
#undef PTXRUN_SHUFFLE
