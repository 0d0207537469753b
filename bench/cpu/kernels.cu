// Kernels of different temperaments, for bench/cpu_kernels.c. After opencl.cl, this is OpenCL too.
// plain.c has the same work in C.

#ifndef __OPENCL_VERSION__
#define KERNEL(name, In, Out) \
    extern "C" __global__ void name(const In *in, Out *out, int width, int height)
#define TEXTURE_KERNEL(name) \
    extern "C" __global__ void name(cudaTextureObject_t in, uchar4 *out, int width, int height)
#define FETCH_BYTES tex2D<uchar4>
#define X int(blockIdx.x * blockDim.x + threadIdx.x)
#define Y int(blockIdx.y * blockDim.y + threadIdx.y)
#define THREADS int(gridDim.x * blockDim.x)
#define COLUMN int(threadIdx.x)
#define ROW int(threadIdx.y)
#define FETCH tex2D<float4>
#define SHUFFLE_ROOM
#define SHUFFLE_UP(value, step) __shfl_up_sync(~0u, value, step)
#endif

typedef unsigned char byte;

#define PIXEL \
    int x = X, y = Y, i = y * width + x; \
    if (x >= width || y >= height) \
    return
#define AT(x, y) in[min(max(y, 0), height - 1) * width + min(max(x, 0), width - 1)]
#define LUMA(p) (0.299f * (p).x + 0.587f * (p).y + 0.114f * (p).z)

KERNEL(invert, uchar4, uchar4) {
    PIXEL;
    uchar4 p = in[i];
    out[i] = make_uchar4(255 - p.x, 255 - p.y, 255 - p.z, p.w);
}

KERNEL(grey, uchar4, byte) {
    PIXEL;
    uchar4 p = in[i];
    out[i] = LUMA(p) + 0.5f;
}

// Three bytes a pixel, indexed by size_t.
KERNEL(sepia, byte, byte) {
    PIXEL;
    size_t at = ((size_t)y * width + x) * 3;
    float r = in[at], g = in[at + 1], b = in[at + 2];
    out[at] = fminf(0.393f * r + 0.769f * g + 0.189f * b, 255);
    out[at + 1] = fminf(0.349f * r + 0.686f * g + 0.168f * b, 255);
    out[at + 2] = fminf(0.272f * r + 0.534f * g + 0.131f * b, 255);
}

// The image's first bytes serve as the table.
KERNEL(lookup, byte, byte) {
    PIXEL;
    out[i] = in[in[i]];
}

KERNEL(halve, uchar4, uchar4) {
    int x = X, y = Y;
    if (x >= width / 2 || y >= height / 2)
        return;
    int i = 2 * y * width + 2 * x;
    uchar4 a = in[i], b = in[i + 1], c = in[i + width], d = in[i + width + 1];
    out[y * (width / 2) + x] = make_uchar4((a.x + b.x + c.x + d.x) / 4, (a.y + b.y + c.y + d.y) / 4,
                                           (a.z + b.z + c.z + d.z) / 4, 255);
}

KERNEL(box7, uchar4, uchar4) {
    PIXEL;
    int r = 0, g = 0, b = 0;
    for (int v = -3; v <= 3; v++) {
        for (int u = -3; u <= 3; u++) {
            uchar4 p = AT(x + u, y + v);
            r += p.x, g += p.y, b += p.z;
        }
    }
    out[i] = make_uchar4(r / 49, g / 49, b / 49, 255);
}

// The radius is not known until the launch.
KERNEL(tent, byte, byte) {
    PIXEL;
    int radius = width / 480;
    float sum = 0;
    for (int u = -radius; u <= radius; u++)
        sum += (radius + 1 - (u < 0 ? -u : u)) * (float)AT(x + u, y);
    out[i] = sum / ((radius + 1) * (radius + 1)) + 0.5f;
}

// The interior alone, with no clamping, so that a C compiler vectorises it with ease.
KERNEL(laplace, byte, byte) {
    PIXEL;
    if (x > 0 && y > 0 && x < width - 1 && y < height - 1)
        out[i] =
            min(max(5 * in[i] - in[i - 1] - in[i + 1] - in[i - width] - in[i + width], 0), 255);
}

KERNEL(median5, byte, byte) {
    PIXEL;
    int v[25];
#pragma unroll
    for (int k = 0; k < 25; k++)
        v[k] = AT(x + k % 5 - 2, y + k / 5 - 2);
#pragma unroll
    for (int j = 0; j < 13; j++) {
#pragma unroll
        for (int k = j + 1; k < 25; k++) {
            int low = min(v[j], v[k]);
            v[k] = max(v[j], v[k]);
            v[j] = low;
        }
    }
    out[i] = v[12];
}

// Each thread indexes its array in its own way.
KERNEL(insertion, byte, byte) {
    PIXEL;
    byte v[9];
    for (int j = 0; j < 9; j++) {
        byte next = AT(x + j % 3 - 1, y + j / 3 - 1);
        int k = j;
        for (; k > 0 && v[k - 1] > next; k--)
            v[k] = v[k - 1];
        v[k] = next;
    }
    out[i] = v[4];
}

KERNEL(mandelbrot, byte, byte) {
    PIXEL;
    float cx = 3.0f * x / width - 2.1f, cy = 2.0f * y / height - 1, zx = 0, zy = 0;
    int n = 0;
    for (; n < 64 && zx * zx + zy * zy < 4; n++) {
        float next = zx * zx - zy * zy + cx;
        zy = 2 * zx * zy + cy;
        zx = next;
    }
    out[i] = n;
}

KERNEL(degamma, byte, byte) {
    PIXEL;
    out[i] = 255 * powf(in[i] / 255.0f, 2.2f) + 0.5f;
}

KERNEL(waves, byte, byte) {
    PIXEL;
    float dx = x - width / 2, dy = y - height / 2, r = sqrtf(dx * dx + dy * dy);
    out[i] = 128 + 127 * sinf(r / 9) * expf(-r / 900);
}

KERNEL(bilateral, byte, byte) {
    PIXEL;
    float centre = in[i], sum = 0, total = 0;
    for (int v = -1; v <= 1; v++) {
        for (int u = -1; u <= 1; u++) {
            float p = AT(x + u, y + v), d = p - centre;
            float weight = __expf(-d * d * 0.0005f - (u * u + v * v) * 0.25f);
            sum += weight * p, total += weight;
        }
    }
    out[i] = sum / total + 0.5f;
}

KERNEL(vignette, byte, byte) {
    PIXEL;
    double dx = (x - 0.5 * width) / width, dy = (y - 0.5 * height) / height;
    out[i] = in[i] * (1 - sqrt(dx * dx + dy * dy));
}

TEXTURE_KERNEL(swizzle) {
    PIXEL;
    uchar4 p = FETCH_BYTES(in, x + 0.5f, y + 0.5f);
    out[i] = make_uchar4(p.z, p.y, p.x, p.w);
}

TEXTURE_KERNEL(turn) {
    PIXEL;
    float dx = x - width / 2, dy = y - height / 2;
    float4 p = FETCH(in, 0.875f * dx - 0.5f * dy + width / 2, 0.5f * dx + 0.875f * dy + height / 2);
    out[i] = make_uchar4(255 * p.x + 0.5f, 255 * p.y + 0.5f, 255 * p.z + 0.5f, 255 * p.w + 0.5f);
}

KERNEL(mirror, unsigned, unsigned) {
    PIXEL;
    out[i] = in[y * width + width - 1 - x];
}

KERNEL(enlarge, uchar4, uchar4) {
    PIXEL;
    out[i] = in[y / 2 * width + x / 2];
}

KERNEL(transpose, unsigned, unsigned) {
    PIXEL;
    out[x * height + y] = in[i];
}

KERNEL(threshold, byte, byte) {
    PIXEL;
    out[i] = in[i] > 100 ? 255 : 0;
}

// The same in blocks of 20x20, whose warps straddle rows.
KERNEL(ragged, byte, byte) {
    PIXEL;
    out[i] = in[i] > 100 ? 255 : 0;
}

KERNEL(upend, uchar4, uchar4) {
    int i = Y * THREADS + X, x = i % width, y = i / width;
    out[(height - 1 - y) * width + x] = in[i];
}

// Few threads stride over the whole image.
KERNEL(stretch, unsigned, float) {
    for (int i = X; i < width * height; i += THREADS)
        out[i] = (in[i] & 0xffff) * 0.25f;
}

// A thread for each column, and then for each row.
KERNEL(down, byte, unsigned) {
    unsigned sum = 0;
    for (int y = 0; y < height; y++)
        out[y * width + X] = sum += in[y * width + X];
}

KERNEL(across, byte, unsigned) {
    unsigned sum = 0;
    for (int x = 0; X < height && x < width; x++)
        out[X * width + x] = sum += in[X * width + x];
}

KERNEL(count, byte, unsigned) {
    PIXEL;
    atomicAdd(&out[in[i]], 1);
}

KERNEL(brightest, byte, unsigned) {
    PIXEL;
    atomicMax(out, in[i]);
}

// The rest have blocks of 16x16, or of 256 for `scan`.
KERNEL(sobel, uchar4, byte) {
    __shared__ float tile[18][18];
    for (int row = ROW; row < 18; row += 16) {
        for (int column = COLUMN; column < 18; column += 16) {
            uchar4 p = AT(X - COLUMN + column - 1, Y - ROW + row - 1);
            tile[row][column] = LUMA(p);
        }
    }
    __syncthreads();
    PIXEL;
#define T(u, v) tile[ROW + 1 + v][COLUMN + 1 + u]
    float across = T(1, -1) + 2 * T(1, 0) + T(1, 1) - T(-1, -1) - 2 * T(-1, 0) - T(-1, 1);
    float down = T(-1, 1) + 2 * T(0, 1) + T(1, 1) - T(-1, -1) - 2 * T(0, -1) - T(1, -1);
    out[i] = fminf(0.5f * sqrtf(across * across + down * down) + 0.5f, 255);
}

KERNEL(flip, unsigned, unsigned) {
    __shared__ unsigned tile[16][17];
    tile[ROW][COLUMN] = in[Y * width + X];
    __syncthreads();
    out[(X - COLUMN + ROW) * height + Y - ROW + COLUMN] = tile[COLUMN][ROW];
}

KERNEL(histogram, unsigned, unsigned) {
    __shared__ unsigned bins[256];
    int own = ROW * 16 + COLUMN;
    bins[own] = 0;
    __syncthreads();
    for (int y = Y; y < height; y += 16)
        atomicAdd(&bins[in[y * width + X] & 255], 1);
    __syncthreads();
    atomicAdd(&out[own], bins[own]);
}

// The sum of each block, by halves.
KERNEL(reduce, byte, unsigned) {
    __shared__ unsigned sums[256];
    int own = ROW * 16 + COLUMN;
    sums[own] = in[Y * width + X];
    for (int step = 128; step > 0; step /= 2) {
        __syncthreads();
        if (own < step)
            sums[own] += sums[own + step];
    }
    if (!own)
        out[Y / 16 * (width / 16) + X / 16] = sums[0];
}

// The same in a loop that cannot be unrolled, as when it starts from blockDim.x / 2.
KERNEL(tree, byte, unsigned) {
    __shared__ unsigned sums[256];
    int own = ROW * 16 + COLUMN;
    sums[own] = in[Y * width + X];
    __syncthreads();
    for (int step = width / 30; step > 0; step /= 2) {
        if (own < step)
            sums[own] += sums[own + step];
        __syncthreads();
    }
    if (!own)
        out[Y / 16 * (width / 16) + X / 16] = sums[0];
}

// The same, by pairs that lie further and further apart.
KERNEL(pairs, byte, unsigned) {
    __shared__ unsigned sums[256];
    int own = ROW * 16 + COLUMN;
    sums[own] = in[Y * width + X];
    for (int step = 1; step < width / 15; step *= 2) {
        __syncthreads();
        if (own % (2 * step) == 0)
            sums[own] += sums[own + step];
    }
    if (!own)
        out[Y / 16 * (width / 16) + X / 16] = sums[0];
}

// Each tile of 16x16, as a matrix, times itself.
KERNEL(square, byte, unsigned) {
    __shared__ unsigned tile[16][16];
    tile[ROW][COLUMN] = in[Y * width + X];
    __syncthreads();
    unsigned sum = 0;
    for (int k = 0; k < 16; k++)
        sum += tile[ROW][k] * tile[k][COLUMN];
    out[Y * width + X] = sum;
}

// The running sum along each 32 pixels.
KERNEL(scan, byte, unsigned) {
    int i = Y * width + X;
    unsigned sum = in[i];
    SHUFFLE_ROOM;
    for (int step = 1; step < 32; step *= 2) {
        unsigned other = SHUFFLE_UP(sum, step);
        sum += COLUMN % 32 >= step ? other : 0;
    }
    out[i] = sum;
}
