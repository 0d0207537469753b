// Each is its kernel's own loop over pixels. Where threads share work, it is the direct way
// instead.
#include "plain.h"

#include <math.h>
#include <stdint.h>

typedef uint8_t Byte;
typedef struct {
    Byte x, y, z, w;
} Pixel;

static inline int least(int a, int b) {
    return a < b ? a : b;
}

static inline int most(int a, int b) {
    return a > b ? a : b;
}

static inline Byte capped(float x) {
    return (Byte)(x < 255 ? x : 255);
}

static inline float luma(Pixel p) {
    return 0.299F * (float)p.x + 0.587F * (float)p.y + 0.114F * (float)p.z;
}

#define AT(x, y) in[least(most(y, 0), height - 1) * width + least(most(x, 0), width - 1)]

// clang-format off
#define ROWS(name, In, Out) \
    static inline void name##_rows(const In *restrict in, Out *restrict out, int width, int height, int top, int bottom); \
    static void name(const void *in, void *out, int width, int height, int top, int bottom) { \
        name##_rows(in, out, width, height, top, bottom); \
    } \
    static inline void name##_rows(const In *restrict in, Out *restrict out, int width, __attribute__((unused)) int height, int top, int bottom)
// clang-format on
#define PIXELS \
    for (int y = top; y < bottom; y++) \
        for (int x = 0, i = y * width; x < width; x++, i++)

ROWS(invert, Pixel, Pixel) {
    PIXELS {
        Pixel p = in[i];
        out[i] = (Pixel){(Byte)(255 - p.x), (Byte)(255 - p.y), (Byte)(255 - p.z), p.w};
    }
}

ROWS(grey, Pixel, Byte) {
    PIXELS {
        out[i] = (Byte)(luma(in[i]) + 0.5F);
    }
}

ROWS(sepia, Byte, Byte) {
    PIXELS {
        size_t at = (size_t)i * 3;
        float r = in[at], g = in[at + 1], b = in[at + 2];
        out[at] = capped(0.393F * r + 0.769F * g + 0.189F * b);
        out[at + 1] = capped(0.349F * r + 0.686F * g + 0.168F * b);
        out[at + 2] = capped(0.272F * r + 0.534F * g + 0.131F * b);
    }
}

ROWS(lookup, Byte, Byte) {
    PIXELS {
        out[i] = in[in[i]];
    }
}

ROWS(halve, Pixel, Pixel) {
    for (int y = top / 2; y < bottom / 2; y++) {
        for (int x = 0; x < width / 2; x++) {
            int i = 2 * y * width + 2 * x;
            Pixel a = in[i], b = in[i + 1], c = in[i + width], d = in[i + width + 1];
            out[y * (width / 2) + x] =
                (Pixel){(Byte)((a.x + b.x + c.x + d.x) / 4), (Byte)((a.y + b.y + c.y + d.y) / 4),
                        (Byte)((a.z + b.z + c.z + d.z) / 4), 255};
        }
    }
}

ROWS(box7, Pixel, Pixel) {
    PIXELS {
        int r = 0, g = 0, b = 0;
        for (int v = -3; v <= 3; v++) {
            for (int u = -3; u <= 3; u++) {
                Pixel p = AT(x + u, y + v);
                r += p.x, g += p.y, b += p.z;
            }
        }
        out[i] = (Pixel){(Byte)(r / 49), (Byte)(g / 49), (Byte)(b / 49), 255};
    }
}

ROWS(tent, Byte, Byte) {
    int radius = width / 480;
    PIXELS {
        float sum = 0;
        for (int u = -radius; u <= radius; u++)
            sum += (float)(radius + 1 - (u < 0 ? -u : u)) * (float)AT(x + u, y);
        out[i] = (Byte)(sum / (float)((radius + 1) * (radius + 1)) + 0.5F);
    }
}

ROWS(laplace, Byte, Byte) {
    for (int y = most(top, 1); y < least(bottom, height - 1); y++)
        for (int i = y * width + 1; i < (y + 1) * width - 1; i++)
            out[i] = (Byte)least(
                most(5 * in[i] - in[i - 1] - in[i + 1] - in[i - width] - in[i + width], 0), 255);
}

ROWS(median5, Byte, Byte) {
    PIXELS {
        int v[25];
#pragma GCC unroll 25
        for (int k = 0; k < 25; k++)
            v[k] = AT(x + k % 5 - 2, y + k / 5 - 2);
#pragma GCC unroll 25
        for (int j = 0; j < 13; j++) {
#pragma GCC unroll 25
            for (int k = j + 1; k < 25; k++) {
                int low = least(v[j], v[k]);
                v[k] = most(v[j], v[k]);
                v[j] = low;
            }
        }
        out[i] = (Byte)v[12];
    }
}

ROWS(insertion, Byte, Byte) {
    PIXELS {
        Byte v[9];
        for (int j = 0; j < 9; j++) {
            Byte next = AT(x + j % 3 - 1, y + j / 3 - 1);
            int k = j;
            for (; k > 0 && v[k - 1] > next; k--)
                v[k] = v[k - 1];
            v[k] = next;
        }
        out[i] = v[4];
    }
}

ROWS(mandelbrot, Byte, Byte) {
    (void)in;
    PIXELS {
        float cx = 3.0F * (float)x / (float)width - 2.1F, cy = 2.0F * (float)y / (float)height - 1;
        float zx = 0, zy = 0;
        int n = 0;
        for (; n < 64 && zx * zx + zy * zy < 4; n++) {
            float next = zx * zx - zy * zy + cx;
            zy = 2 * zx * zy + cy;
            zx = next;
        }
        out[i] = (Byte)n;
    }
}

ROWS(degamma, Byte, Byte) {
    PIXELS {
        out[i] = (Byte)(255 * powf((float)in[i] / 255.0F, 2.2F) + 0.5F);
    }
}

ROWS(waves, Byte, Byte) {
    (void)in;
    PIXELS {
        float dx = (float)(x - (width >> 1)), dy = (float)(y - (height >> 1));
        float r = sqrtf(dx * dx + dy * dy);
        out[i] = (Byte)(128 + 127 * sinf(r / 9) * expf(-r / 900));
    }
}

ROWS(bilateral, Byte, Byte) {
    PIXELS {
        float centre = in[i], sum = 0, total = 0;
        for (int v = -1; v <= 1; v++) {
            for (int u = -1; u <= 1; u++) {
                float p = AT(x + u, y + v), d = p - centre;
                float weight = expf(-d * d * 0.0005F - (float)(u * u + v * v) * 0.25F);
                sum += weight * p, total += weight;
            }
        }
        out[i] = (Byte)(sum / total + 0.5F);
    }
}

ROWS(vignette, Byte, Byte) {
    PIXELS {
        double dx = (x - 0.5 * width) / width, dy = (y - 0.5 * height) / height;
        out[i] = (Byte)(in[i] * (1 - sqrt(dx * dx + dy * dy)));
    }
}

ROWS(swizzle, Pixel, Pixel) {
    PIXELS {
        out[i] = (Pixel){in[i].z, in[i].y, in[i].x, in[i].w};
    }
}

ROWS(turn, Pixel, Pixel) {
    PIXELS {
        float dx = (float)(x - (width >> 1)), dy = (float)(y - (height >> 1));
        float u = 0.875F * dx - 0.5F * dy + (float)(width >> 1) - 0.5F;
        float v = 0.5F * dx + 0.875F * dy + (float)(height >> 1) - 0.5F;
        int left = (int)floorf(u), up = (int)floorf(v);
        float s = u - (float)left, t = v - (float)up;
        Pixel a = AT(left, up), b = AT(left + 1, up), c = AT(left, up + 1),
              d = AT(left + 1, up + 1);
#define MIX(m) \
    (Byte)((1 - t) * ((1 - s) * (float)a.m + s * (float)b.m) + \
           t * ((1 - s) * (float)c.m + s * (float)d.m) + 0.5F)
        out[i] = (Pixel){MIX(x), MIX(y), MIX(z), MIX(w)};
    }
}

ROWS(mirror, uint32_t, uint32_t) {
    PIXELS {
        out[i] = in[y * width + width - 1 - x];
    }
}

ROWS(enlarge, Pixel, Pixel) {
    PIXELS {
        out[i] = in[y / 2 * width + x / 2];
    }
}

ROWS(threshold, Byte, Byte) {
    PIXELS {
        out[i] = in[i] > 100 ? 255 : 0;
    }
}

ROWS(upend, Pixel, Pixel) {
    PIXELS {
        out[(height - 1 - y) * width + x] = in[i];
    }
}

ROWS(stretch, uint32_t, float) {
    PIXELS {
        out[i] = (float)(in[i] & 0xffff) * 0.25F;
    }
}

// Each band takes its share of the columns.
ROWS(down, Byte, uint32_t) {
    int left = top * width / height, right = bottom * width / height;
    for (int y = 0; y < height; y++)
        for (int x = left; x < right; x++)
            out[y * width + x] = (y ? out[(y - 1) * width + x] : 0) + in[y * width + x];
}

ROWS(across, Byte, uint32_t) {
    for (int y = top; y < bottom; y++) {
        uint32_t sum = 0;
        for (int i = y * width; i < (y + 1) * width; i++)
            out[i] = sum += in[i];
    }
}

ROWS(count, Byte, uint32_t) {
    uint32_t bins[256] = {0};
    PIXELS {
        bins[in[i]]++;
    }
    for (int i = 0; i < 256; i++)
        __atomic_fetch_add(&out[i], bins[i], __ATOMIC_RELAXED);
}

ROWS(brightest, Byte, uint32_t) {
    uint32_t best = 0, known = 0;
    PIXELS {
        best = in[i] > best ? in[i] : best;
    }
    while (known < best && !__atomic_compare_exchange_n(out, &known, best, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED))
        continue;
}

ROWS(sobel, Pixel, Byte) {
    PIXELS {
#define T(u, v) luma(AT(x + (u), y + (v)))
        float across = T(1, -1) + 2 * T(1, 0) + T(1, 1) - T(-1, -1) - 2 * T(-1, 0) - T(-1, 1);
        float down = T(-1, 1) + 2 * T(0, 1) + T(1, 1) - T(-1, -1) - 2 * T(0, -1) - T(1, -1);
        out[i] = capped(0.5F * sqrtf(across * across + down * down) + 0.5F);
    }
}

ROWS(flip, uint32_t, uint32_t) {
    for (int x = 0; x < width; x++)
        for (int y = top; y < bottom; y++)
            out[x * height + y] = in[y * width + x];
}

ROWS(histogram, uint32_t, uint32_t) {
    uint32_t bins[256] = {0};
    PIXELS {
        bins[in[i] & 255]++;
    }
    for (int i = 0; i < 256; i++)
        __atomic_fetch_add(&out[i], bins[i], __ATOMIC_RELAXED);
}

ROWS(reduce, Byte, uint32_t) {
    for (int y = top; y < bottom; y += 16) {
        for (int x = 0; x < width; x += 16) {
            uint32_t sum = 0;
            for (int v = 0; v < 16; v++)
                for (int u = 0; u < 16; u++)
                    sum += in[(y + v) * width + x + u];
            out[y / 16 * (width / 16) + x / 16] = sum;
        }
    }
}

ROWS(pairs, Byte, uint32_t) {
    for (int y = top; y < bottom; y += 16) {
        for (int x = 0; x < width; x += 16) {
            uint32_t sums[256];
            for (int v = 0; v < 16; v++)
                for (int u = 0; u < 16; u++)
                    sums[v * 16 + u] = in[(y + v) * width + x + u];
            for (int step = 1; step < width / 15; step *= 2)
                for (int own = 0; own < 256; own += 2 * step)
                    sums[own] += sums[own + step];
            out[y / 16 * (width / 16) + x / 16] = sums[0];
        }
    }
}

ROWS(square, Byte, uint32_t) {
    (void)bottom;
    for (int left = top * width; left < (top + 1) * width; left += 16) {
        for (int y = 0; y < 16; y++) {
            for (int x = 0; x < 16; x++) {
                uint32_t sum = 0;
                for (int k = 0; k < 16; k++)
                    sum += (uint32_t)in[left + y * width + k] * in[left + k * width + x];
                out[left + y * width + x] = sum;
            }
        }
    }
}

ROWS(scan, Byte, uint32_t) {
    for (int first = top * width; first < bottom * width; first += 32) {
        uint32_t sum = 0;
        for (int i = first; i < first + 32; i++)
            out[i] = sum += in[i];
    }
}

const Work works[] = {
    {"invert", "pointwise", invert, {32, 8}, {1, 1}, true, BY_POINTER},
    {"grey", "pointwise, in floats", grey, {16, 16}, {1, 1}, false, BY_POINTER},
    {"sepia", "pointwise, 3 bytes a pixel", sepia, {32, 8}, {1, 1}, false, BY_POINTER},
    {"lookup", "a table", lookup, {32, 8}, {1, 1}, true, BY_POINTER},
    {"halve", "strided reads", halve, {16, 16}, {2, 2}, true, BY_POINTER},
    {"box7", "7x7 stencil", box7, {16, 16}, {1, 1}, true, BY_POINTER},
    {"tent", "stencil of any radius", tent, {32, 8}, {1, 1}, false, BY_POINTER},
    {"laplace", "small stencil", laplace, {32, 8}, {1, 1}, true, BY_POINTER},
    {"median5", "sorting network", median5, {16, 16}, {1, 1}, true, BY_POINTER},
    {"insertion", "indexed local array", insertion, {16, 16}, {1, 1}, true, BY_POINTER},
    {"mandelbrot", "divergent loop", mandelbrot, {16, 16}, {1, 1}, false, BY_POINTER},
    {"degamma", "powf", degamma, {32, 8}, {1, 1}, false, BY_POINTER},
    {"waves", "sinf and expf", waves, {16, 16}, {1, 1}, false, BY_POINTER},
    {"bilateral", "__expf in a stencil", bilateral, {16, 16}, {1, 1}, false, BY_POINTER},
    {"vignette", "doubles", vignette, {32, 8}, {1, 1}, false, BY_POINTER},
    {"swizzle", "point texture reads", swizzle, {16, 16}, {1, 1}, true, BY_NEAREST_TEXEL},
    {"turn", "linear texture reads", turn, {16, 16}, {1, 1}, false, BY_LINEAR_FILTER},
    {"mirror", "reads backwards", mirror, {16, 16}, {1, 1}, true, BY_POINTER},
    {"enlarge", "repeated reads", enlarge, {32, 8}, {1, 1}, true, BY_POINTER},
    {"transpose", "scattered writes", flip, {16, 16}, {1, 1}, true, BY_POINTER},
    {"threshold", "pointwise, in bytes", threshold, {16, 16}, {1, 1}, true, BY_POINTER},
    {"upend", "a divided index", upend, {256, 1}, {1, 1}, true, BY_POINTER},
    {"ragged", "blocks of 20x20", threshold, {20, 20}, {1, 1}, true, BY_POINTER},
    {"stretch", "a grid-stride loop", stretch, {256, 1}, {1, 1 << 16}, true, BY_POINTER},
    {"down", "a thread for each column", down, {128, 1}, {1, 1 << 16}, true, BY_POINTER},
    {"across", "a thread for each row", across, {128, 1}, {1, 1 << 16}, true, BY_POINTER},
    {"count", "atomics in global memory", count, {16, 16}, {1, 1}, true, BY_POINTER},
    {"brightest", "atomics on one word", brightest, {32, 8}, {1, 1}, true, BY_POINTER},
    {"sobel", "shared tile", sobel, {16, 16}, {1, 1}, false, BY_POINTER},
    {"flip", "transposing by a shared tile", flip, {16, 16}, {1, 1}, true, BY_POINTER},
    {"histogram", "atomics", histogram, {16, 16}, {1, 1 << 16}, true, BY_POINTER},
    {"reduce", "a tree of barriers", reduce, {16, 16}, {1, 1}, true, BY_POINTER},
    {"tree", "a loop of barriers", reduce, {16, 16}, {1, 1}, true, BY_POINTER},
    {"pairs", "a loop of barriers, with %", pairs, {16, 16}, {1, 1}, true, BY_POINTER},
    {"square", "tiles as matrices", square, {16, 16}, {1, 1}, true, BY_POINTER},
    {"scan", "shuffles", scan, {256, 1}, {1, 1}, true, BY_POINTER},
};
const size_t work_count = sizeof works / sizeof *works;
