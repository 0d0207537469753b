// Gray and Scott's reaction and diffusion of two chemicals, as an animation.
// docs/pipelines.md has the command.
#define PIXEL \
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y; \
    if (x >= width || y >= height) \
    return

__global__ void seed(float2 *mix, int width, int height) {
    PIXEL;
    bool is_seeded = abs(x - width / 2) < 6 && abs(y - height / 2) < 3;
    mix[y * width + x] = is_seeded ? make_float2(0.5f, 0.25f) : make_float2(1, 0);
}

// ptxrun: --arg feed=0.055 --arg kill=0.062
__global__ void react(const float2 *in, float2 *out, int width, int height, float feed,
                      float kill) {
    PIXEL;
    float2 own = in[y * width + x], left = in[y * width + (x + width - 1) % width],
           right = in[y * width + (x + 1) % width], up = in[(y + height - 1) % height * width + x],
           down = in[(y + 1) % height * width + x];
    float spread_x = left.x + right.x + up.x + down.x - 4 * own.x,
          spread_y = left.y + right.y + up.y + down.y - 4 * own.y, turned = own.x * own.y * own.y;
    out[y * width + x] = make_float2(own.x + 0.16f * spread_x - turned + feed * (1 - own.x),
                                     own.y + 0.08f * spread_y + turned - (feed + kill) * own.y);
}

__global__ void show(const float2 *mix, float *out, int width, int height) {
    PIXEL;
    out[y * width + x] = __saturatef(2.5f * mix[y * width + x].y);
}
