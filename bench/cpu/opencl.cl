// Makes OpenCL of kernels.cu.
#define KERNEL(name, In, Out) \
    __kernel void name(__global const In *in, __global Out *out, int width, int height)
#define TEXTURE_KERNEL(name) \
    __kernel void name(__read_only image2d_t in, __global uchar4 *out, int width, int height)
#define X ((int)get_global_id(0))
#define Y ((int)get_global_id(1))
#define THREADS ((int)get_global_size(0))
#define atomicMax atomic_max
#define COLUMN ((int)get_local_id(0))
#define ROW ((int)get_local_id(1))
#define __shared__ __local
#define __syncthreads() barrier(CLK_LOCAL_MEM_FENCE)
#define atomicAdd atomic_add
#define make_uchar4(x, y, z, w) ((uchar4)((uchar)(x), (uchar)(y), (uchar)(z), (uchar)(w)))
#define fminf(a, b) fmin(a, (float)(b))
#define sqrtf sqrt
#define powf pow
#define sinf sin
#define expf exp
#define __expf native_exp

__constant sampler_t linear = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
#define FETCH(image, x, y) read_imagef(image, linear, (float2)(x, y))
__constant sampler_t nearest = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
#define FETCH_BYTES(image, x, y) convert_uchar4_rte(255 * read_imagef(image, nearest, (float2)(x, y)))

// OpenCL 1.2 has no shuffles.
#define SHUFFLE_ROOM __local unsigned room[256]
#define SHUFFLE_UP(value, step) \
    (__syncthreads(), room[COLUMN] = value, __syncthreads(), room[max(COLUMN - step, 0)])
