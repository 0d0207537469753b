// What each gallery kernel should give, in plain C and double precision, with libpng alone.
//
// Usage: reference KERNEL IN OUT WxH [NUMBER]
// WxH is the output's size, and NUMBER the sigma, gain, angle or wavelength. `ripples` ignores IN.
// `histogram` prints its counts, and draws them as `plot` does.
#include "picture.h"

#include <math.h>
#include <string.h>

enum { LEVELS = 256 };

// Each channel runs from 0 to 1.
typedef struct {
    double c[4];
} Colour;

typedef struct {
    Picture in;
    double width, height, number;
    double counts[LEVELS], most;
} Job;

static Colour opaque_grey(double level) {
    return (Colour){{level, level, level, 1}};
}

static void add(Colour *sum, Colour colour, double weight) {
    for (int c = 0; c < 4; c++)
        sum->c[c] += weight * colour.c[c];
}

// Beyond the edge is the nearest pixel, or with `border` nothing.
static Colour texel(const Picture *in, double x, double y, bool border) {
    double near_x = fmin(fmax(x, 0), in->width - 1), near_y = fmin(fmax(y, 0), in->height - 1);
    Colour colour = {{0}};
    if (border && (near_x != x || near_y != y))
        return colour;
    for (int c = 0; c < 4; c++)
        colour.c[c] = picture_at(in, (size_t)near_x, (size_t)near_y)[c] / 65535.0;
    return colour;
}

// Whole coordinates are pixels' centres.
static Colour bilinear(const Picture *in, double x, double y, bool border) {
    Colour sum = {{0}};
    for (int corner = 0; corner < 4; corner++) {
        double cx = floor(x) + (corner & 1), cy = floor(y) + (corner >> 1);
        add(&sum, texel(in, cx, cy, border), (1 - fabs(x - cx)) * (1 - fabs(y - cy)));
    }
    return sum;
}

// From 0 to 255. The sum is of whole numbers, so a tie is exact.
static double luma(const Picture *in, double x, double y) {
    Colour p = texel(in, x, y, false);
    return round(255 * (299 * p.c[0] + 587 * p.c[1] + 114 * p.c[2])) / 1000;
}

static Colour invert(const Job *job, double x, double y) {
    Colour p = texel(&job->in, x, y, false);
    return (Colour){{1 - p.c[0], 1 - p.c[1], 1 - p.c[2], p.c[3]}};
}

static Colour grey(const Job *job, double x, double y) {
    Colour colour = opaque_grey(round(luma(&job->in, x, y)) / 255);
    colour.c[3] = texel(&job->in, x, y, false).c[3];
    return colour;
}

// In one pass over the whole square, unlike the kernels.
static Colour blur(const Job *job, double x, double y) {
    int radius = (int)ceil(3 * job->number);
    Colour sum = {{0}}, mean = {{0}};
    double total = 0;
    for (int dy = -radius; dy <= radius; dy++) {
        for (int dx = -radius; dx <= radius; dx++) {
            double weight = exp(-(dx * dx + dy * dy) / (2 * job->number * job->number));
            add(&sum, texel(&job->in, x + dx, y + dy, false), weight);
            total += weight;
        }
    }
    add(&mean, sum, 1 / total);
    return mean;
}

static Colour sobel(const Job *job, double x, double y) {
    double across = 0, down = 0;
    for (int dy = -1; dy <= 1; dy++) {
        for (int dx = -1; dx <= 1; dx++) {
            across += dx * (2 - abs(dy)) * luma(&job->in, x + dx, y + dy);
            down += dy * (2 - abs(dx)) * luma(&job->in, x + dx, y + dy);
        }
    }
    return opaque_grey(fmin(job->number * hypot(across, down) / 255, 1));
}

// With y downwards, a point that turned anticlockwise came from a greater angle.
static Colour rotate(const Job *job, double x, double y) {
    double dx = x - (job->width - 1) / 2, dy = y - (job->height - 1) / 2;
    double radius = hypot(dx, dy), angle = atan2(dy, dx) + job->number * M_PI / 180;
    return bilinear(&job->in, (job->in.width - 1) / 2.0 + radius * cos(angle),
                    (job->in.height - 1) / 2.0 + radius * sin(angle), true);
}

static Colour resize(const Job *job, double x, double y) {
    return bilinear(&job->in, (x + 0.5) * job->in.width / job->width - 0.5,
                    (y + 0.5) * job->in.height / job->height - 0.5, false);
}

static Colour histogram(const Job *job, double x, double y) {
    double bar = ceil(job->counts[(int)(x * LEVELS / job->width)] * job->height / job->most);
    return opaque_grey((y >= job->height - bar ? 48 : 240) / 255.0);
}

static Colour ripples(const Job *job, double x, double y) {
    double level = 0.5;
    for (int third = 1; third <= 2; third++) {
        double distance = hypot(x - third * job->width / 3, y - job->height / 2);
        level += cos(2 * M_PI * distance / job->number) / 4;
    }
    Colour colour = {{0}};
    add(&colour, (Colour){{0.05, 0.15, 0.4, 1}}, 1 - level);
    add(&colour, (Colour){{1, 0.85, 0.5, 1}}, level);
    return colour;
}

static void count_levels(Job *job) {
    for (uint32_t y = 0; y < job->in.height; y++)
        for (uint32_t x = 0; x < job->in.width; x++)
            job->most = fmax(job->most, ++job->counts[lround(luma(&job->in, x, y))]);
    for (int level = 0; level < LEVELS; level++)
        printf("%.0f%c", job->counts[level], level + 1 < LEVELS ? ' ' : '\n');
}

typedef Colour Shader(const Job *job, double x, double y);

static Shader *find_shader(const char *name) {
    static const struct {
        const char *name;
        Shader *shader;
    } shaders[] = {{"invert", invert},       {"grey", grey},      {"blur", blur},
                   {"sobel", sobel},         {"rotate", rotate},  {"resize", resize},
                   {"histogram", histogram}, {"ripples", ripples}};
    for (size_t i = 0; i < sizeof shaders / sizeof *shaders; i++)
        if (strcmp(name, shaders[i].name) == 0)
            return shaders[i].shader;
    die("no such kernel", name);
}

// At 16 bits, so that a tolerance of 1 is measured from the true value.
static void draw(const Job *job, Shader *shader, const char *path) {
    Picture out = picture_new((uint32_t)job->width, (uint32_t)job->height, PNG_COLOR_TYPE_RGBA, 16);
    for (uint32_t y = 0; y < out.height; y++) {
        for (uint32_t x = 0; x < out.width; x++) {
            Colour colour = shader(job, x, y);
            for (int c = 0; c < 4; c++)
                picture_at(&out, x, y)[c] = (uint16_t)lround(colour.c[c] * 65535);
        }
    }
    picture_write(&out, path);
    free(out.samples);
}

int main(int argc, char **argv) {
    if (argc < 5 || !strchr(argv[4], 'x'))
        die("usage", "see tests/tools/reference.c");
    Shader *shader = find_shader(argv[1]);
    Job job = {.width = (double)strtol(argv[4], NULL, 10),
               .height = (double)strtol(strchr(argv[4], 'x') + 1, NULL, 10),
               .number = argc > 5 ? strtod(argv[5], NULL) : 0};
    if (shader != ripples)
        job.in = picture_read(argv[2]);
    if (shader == histogram)
        count_levels(&job);
    draw(&job, shader, argv[3]);
    free(job.in.samples);
    return 0;
}
