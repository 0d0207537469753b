// Canny's edges, with weak ones grown from strong ones until nothing changes.
// docs/pipelines.md has the command.
enum { NONE = 0, WEAK = 128, STRONG = 255 };

#define PIXEL \
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y; \
    if (x >= width || y >= height) \
    return

__global__ void gradient(const unsigned char *in, short2 *slopes, int width, int height) {
    PIXEL;
    int across = 0, down = 0;
    for (int j = -1; j <= 1; j++) {
        for (int i = -1; i <= 1; i++) {
            int value = in[min(max(y + j, 0), height - 1) * width + min(max(x + i, 0), width - 1)];
            across += value * i * (2 - abs(j));
            down += value * j * (2 - abs(i));
        }
    }
    slopes[y * width + x] = make_short2(across, down);
}

__device__ int steepness(const short2 *slopes, int x, int y, int width, int height) {
    if (x < 0 || y < 0 || x >= width || y >= height)
        return 0;
    return abs(slopes[y * width + x].x) + abs(slopes[y * width + x].y);
}

// ptxrun: --arg low=60 --arg high=180
__global__ void thin(const short2 *slopes, unsigned char *edges, int width, int height, int low,
                     int high) {
    PIXEL;
    short2 slope = slopes[y * width + x];
    // The nearest of four directions. tan 22.5 is 13573 / 32768, and tan 67.5 is 2 more.
    int run = abs(slope.x), rise = abs(slope.y) << 15;
    int j = rise >= run * 13573;
    int i = !j ? 1 : rise > run * (13573 + 65536) ? 0 : (slope.x < 0) == (slope.y < 0) ? 1 : -1;
    int own = steepness(slopes, x, y, width, height),
        behind = steepness(slopes, x - i, y - j, width, height),
        ahead = steepness(slopes, x + i, y + j, width, height);
    bool is_ridge = own > behind && (i && j ? own > ahead : own >= ahead);
    edges[y * width + x] = !is_ridge || own <= low ? NONE : own > high ? STRONG : WEAK;
}

__global__ void grow(const unsigned char *in, unsigned char *out, int *changed, int width,
                     int height) {
    PIXEL;
    int value = in[y * width + x];
    for (int j = max(y - 1, 0); j <= min(y + 1, height - 1); j++)
        for (int i = max(x - 1, 0); i <= min(x + 1, width - 1); i++)
            if (value == WEAK && in[j * width + i] == STRONG) {
                value = STRONG;
                *changed = 1;
            }
    out[y * width + x] = value;
}

__global__ void keep(const unsigned char *in, unsigned char *out, int width, int height) {
    PIXEL;
    out[y * width + x] = in[y * width + x] == STRONG ? 255 : 0;
}
