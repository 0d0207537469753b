// Texture and surface references for NVRTC 12 and later, which dropped their declarations but can
// still compile them. It is put before any source that declares one.
//
// Each function's first template argument is the texel, and each one calls the compiler's handler
// itself: ptxrun reads the texel type from the name of the function that a fetch was inlined from.
#if __CUDACC_VER_MAJOR__ < 12

// NVRTC 11 has its own, and calls each use deprecated.
#pragma nv_diag_suppress 1215

#else

// Without a member, passing one by value can crash the compiler.
template <class T, int Kind = 1, cudaTextureReadMode Mode = cudaReadModeElementType>
struct __attribute__((device_builtin_texture_type)) texture {
    int unused;
};

template <class T, int Kind = 1> struct __attribute__((device_builtin_surface_type)) surface {
    int unused;
};

namespace ptxrun_prelude {

// The parts of a texel type.
template <class T> struct texel {};

#define PTXRUN_TEXEL(Type, Float, Gathered) \
    template <> struct texel<Type> { \
        typedef Float as_float; \
        typedef Gathered gathered; \
    };
#define PTXRUN_TEXELS(Scalar, stem) \
    PTXRUN_TEXEL(Scalar, float, stem##4) \
    PTXRUN_TEXEL(stem##1, float1, stem##4) \
    PTXRUN_TEXEL(stem##2, float2, stem##4) \
    PTXRUN_TEXEL(stem##3, float3, stem##4) \
    PTXRUN_TEXEL(stem##4, float4, stem##4)
PTXRUN_TEXEL(char, float, char4)
PTXRUN_TEXELS(signed char, char)
PTXRUN_TEXELS(unsigned char, uchar)
PTXRUN_TEXELS(short, short)
PTXRUN_TEXELS(unsigned short, ushort)
PTXRUN_TEXELS(int, int)
PTXRUN_TEXELS(unsigned, uint)
PTXRUN_TEXELS(float, float)
#undef PTXRUN_TEXELS
#undef PTXRUN_TEXEL

// It has no members for a type that is no texel, so the error points at the user's own call.
template <class T, cudaTextureReadMode Mode, class = void> struct read {};

// Three channels can be gathered from, and not fetched.
template <class T, class = char (*)[1]> struct fetch { typedef T fetched; };
template <class T> struct fetch<T, char (*)[sizeof(T) == 3 * sizeof(T::z) ? 1 : 2]> {};

template <class T>
struct read<T, cudaReadModeElementType, decltype(void(sizeof(typename texel<T>::gathered)))>
    : fetch<T> {
    typedef typename texel<T>::gathered gathered;
};

template <class T>
struct read<T, cudaReadModeNormalizedFloat, decltype(void(sizeof(typename texel<T>::as_float)))>
    : fetch<typename texel<T>::as_float> {
    typedef float4 gathered;
};

template <int Size> struct bits {};
template <> struct bits<1> { typedef unsigned char type; };
template <> struct bits<2> { typedef unsigned short type; };
template <> struct bits<4> { typedef unsigned type; };
template <> struct bits<8> { typedef uint2 type; };
template <> struct bits<16> { typedef uint4 type; };

// A surface reference takes any type of a texel's size, but the handlers know only the usual ones.
template <class T, class = void> struct carrier : bits<sizeof(T)> {};

template <class T> struct carrier<T, decltype(void(sizeof(typename texel<T>::gathered)))> {
    typedef T type;
};

// The forms that take a size are for whole values only.
template <class T> static __device__ __forceinline__ void require_whole(int size) {
    if (size != sizeof(T))
        __trap();
}

} // namespace ptxrun_prelude

#define PTXRUN_LIST(...) __VA_ARGS__
#define PTXRUN_FETCH(name, handler, kind, result, parameters, arguments) \
    template <class T, cudaTextureReadMode Mode> \
    static __device__ __forceinline__ typename ptxrun_prelude::read<T, Mode>::result name( \
        texture<T, kind, Mode> reference, PTXRUN_LIST parameters) { \
        typename ptxrun_prelude::read<T, Mode>::result value; \
        __nv_tex_surf_handler(handler, &value, reference, PTXRUN_LIST arguments); \
        return value; \
    }

// The kinds are cudaTextureType1D and its kin, which NVRTC does not define.
PTXRUN_FETCH(tex1Dfetch, "__itex1Dfetch", 1, fetched, (int x), (x))
PTXRUN_FETCH(tex1D, "__itex1D", 1, fetched, (float x), (x))
PTXRUN_FETCH(tex2D, "__itex2D", 2, fetched, (float x, float y), (x, y))
PTXRUN_FETCH(tex3D, "__itex3D", 3, fetched, (float x, float y, float z), (x, y, z))
PTXRUN_FETCH(tex1DLayered, "__itex1DLayered", 0xf1, fetched, (float x, int layer), (x, layer))
PTXRUN_FETCH(tex2DLayered, "__itex2DLayered", 0xf2, fetched, (float x, float y, int layer),
             (x, y, layer))
PTXRUN_FETCH(texCubemap, "__itexCubemap", 0x0c, fetched, (float x, float y, float z), (x, y, z))
PTXRUN_FETCH(texCubemapLayered, "__itexCubemapLayered", 0xfc, fetched,
             (float x, float y, float z, int layer), (x, y, z, layer))
PTXRUN_FETCH(tex2Dgather, "__itex2Dgather", 2, gathered, (float x, float y, int channel = 0),
             (x, y, channel))
PTXRUN_FETCH(tex1DLod, "__itex1DLod", 1, fetched, (float x, float level), (x, level))
PTXRUN_FETCH(tex2DLod, "__itex2DLod", 2, fetched, (float x, float y, float level), (x, y, level))
PTXRUN_FETCH(tex3DLod, "__itex3DLod", 3, fetched, (float x, float y, float z, float level),
             (x, y, z, level))
PTXRUN_FETCH(tex1DLayeredLod, "__itex1DLayeredLod", 0xf1, fetched,
             (float x, int layer, float level), (x, layer, level))
PTXRUN_FETCH(tex2DLayeredLod, "__itex2DLayeredLod", 0xf2, fetched,
             (float x, float y, int layer, float level), (x, y, layer, level))
PTXRUN_FETCH(texCubemapLod, "__itexCubemapLod", 0x0c, fetched,
             (float x, float y, float z, float level), (x, y, z, level))
PTXRUN_FETCH(texCubemapLayeredLod, "__itexCubemapLayeredLod", 0xfc, fetched,
             (float x, float y, float z, int layer, float level), (x, y, z, layer, level))
PTXRUN_FETCH(tex1DGrad, "__itex1DGrad", 1, fetched, (float x, float dx, float dy), (x, dx, dy))
PTXRUN_FETCH(tex2DGrad, "__itex2DGrad_v2", 2, fetched, (float x, float y, float2 dx, float2 dy),
             (x, y, &dx, &dy))
PTXRUN_FETCH(tex3DGrad, "__itex3DGrad_v2", 3, fetched,
             (float x, float y, float z, float4 dx, float4 dy), (x, y, z, &dx, &dy))
PTXRUN_FETCH(tex1DLayeredGrad, "__itex1DLayeredGrad", 0xf1, fetched,
             (float x, int layer, float dx, float dy), (x, layer, dx, dy))
PTXRUN_FETCH(tex2DLayeredGrad, "__itex2DLayeredGrad_v2", 0xf2, fetched,
             (float x, float y, int layer, float2 dx, float2 dy), (x, y, layer, &dx, &dy))
PTXRUN_FETCH(texCubemapGrad, "__itexCubemapGrad_v2", 0x0c, fetched,
             (float x, float y, float z, float4 dx, float4 dy), (x, y, z, &dx, &dy))
PTXRUN_FETCH(texCubemapLayeredGrad, "__itexCubemapLayeredGrad_v2", 0xfc, fetched,
             (float x, float y, float z, int layer, float4 dx, float4 dy),
             (x, y, z, layer, &dx, &dy))

#define PTXRUN_MODE cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap
#define PTXRUN_SURFACE(stem, kind, parameters, arguments) \
    template <class T> \
    static __device__ __forceinline__ void stem##read(T *value, surface<void, kind> reference, \
                                                      PTXRUN_LIST parameters, PTXRUN_MODE) { \
        typename ptxrun_prelude::carrier<T>::type carried; \
        __nv_tex_surf_handler("__i" #stem "read", &carried, reference, PTXRUN_LIST arguments, \
                              mode); \
        memcpy(value, &carried, sizeof carried); \
    } \
    template <class T> \
    static __device__ __forceinline__ T stem##read(surface<void, kind> reference, \
                                                   PTXRUN_LIST parameters, PTXRUN_MODE) { \
        T value; \
        stem##read(&value, reference, PTXRUN_LIST arguments, mode); \
        return value; \
    } \
    template <class T> \
    static __device__ __forceinline__ void stem##write(T value, surface<void, kind> reference, \
                                                       PTXRUN_LIST parameters, PTXRUN_MODE) { \
        typename ptxrun_prelude::carrier<T>::type carried; \
        memcpy(&carried, &value, sizeof carried); \
        __nv_tex_surf_handler("__i" #stem "write_v2", &carried, reference, PTXRUN_LIST arguments, \
                              mode); \
    } \
    template <class T> \
    static __device__ __forceinline__ void stem##read( \
        T *value, surface<void, kind> reference, PTXRUN_LIST parameters, int size, PTXRUN_MODE) { \
        ptxrun_prelude::require_whole<T>(size); \
        stem##read(value, reference, PTXRUN_LIST arguments, mode); \
    } \
    template <class T> \
    static __device__ __forceinline__ void stem##write( \
        T value, surface<void, kind> reference, PTXRUN_LIST parameters, int size, PTXRUN_MODE) { \
        ptxrun_prelude::require_whole<T>(size); \
        stem##write(value, reference, PTXRUN_LIST arguments, mode); \
    }

PTXRUN_SURFACE(surf1D, 1, (int x), (x))
PTXRUN_SURFACE(surf2D, 2, (int x, int y), (x, y))
PTXRUN_SURFACE(surf3D, 3, (int x, int y, int z), (x, y, z))
PTXRUN_SURFACE(surf1DLayered, 0xf1, (int x, int layer), (x, layer))
PTXRUN_SURFACE(surf2DLayered, 0xf2, (int x, int y, int layer), (x, y, layer))
PTXRUN_SURFACE(surfCubemap, 0x0c, (int x, int y, int face), (x, y, face))
PTXRUN_SURFACE(surfCubemapLayered, 0xfc, (int x, int y, int face), (x, y, face))

#undef PTXRUN_SURFACE
#undef PTXRUN_MODE
#undef PTXRUN_FETCH
#undef PTXRUN_LIST

#endif

#ifndef cudaTextureType1D
#define cudaTextureType1D 0x01
#define cudaTextureType2D 0x02
#define cudaTextureType3D 0x03
#define cudaTextureTypeCubemap 0x0C
#define cudaTextureType1DLayered 0xF1
#define cudaTextureType2DLayered 0xF2
#define cudaTextureTypeCubemapLayered 0xFC
#endif

#ifndef cudaSurfaceType1D
#define cudaSurfaceType1D 0x01
#define cudaSurfaceType2D 0x02
#define cudaSurfaceType3D 0x03
#define cudaSurfaceTypeCubemap 0x0C
#define cudaSurfaceType1DLayered 0xF1
#define cudaSurfaceType2DLayered 0xF2
#define cudaSurfaceTypeCubemapLayered 0xFC
#endif
