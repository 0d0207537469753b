#include "image/ssim.h"

#include "base/checked.h"
#include "base/threads.h"
#include "image/levels.h"

#include <math.h>

enum { WINDOW = 7, ROWS_PER_BAND = 64 };

typedef struct {
    double a, b, aa, bb, ab;
} Moments;

typedef struct {
    const Image *a, *b;
    unsigned channels;
    size_t window, tops; // the number of rows at which a window can start
    struct {
        double sums[4];
        bool done;
    } * bands;
} Job;

static double window_similarity(const Moments *columns, size_t window) {
    Moments m = {0};
    for (size_t i = 0; i < window; i++) {
        m.a += columns[i].a;
        m.b += columns[i].b;
        m.aa += columns[i].aa;
        m.bb += columns[i].bb;
        m.ab += columns[i].ab;
    }
    const double c1 = pow(0.01 * LEVEL_WHITE, 2), c2 = pow(0.03 * LEVEL_WHITE, 2);
    double n = (double)(window * window), freedom = MAX(n - 1, 1);
    double mean_a = m.a / n, mean_b = m.b / n;
    double variances = (m.aa - m.a * mean_a + m.bb - m.b * mean_b) / freedom;
    double covariance = (m.ab - m.a * mean_b) / freedom;
    return (2 * mean_a * mean_b + c1) * (2 * covariance + c2) /
           ((mean_a * mean_a + mean_b * mean_b + c1) * (variances + c2));
}

// `a` and `b` each hold `window` rows of RGBA levels, in any order.
static double row_similarity(const Job *job, const double *a, const double *b, size_t channel,
                             Moments *columns) {
    size_t width = job->a->extent.width;
    for (size_t x = 0; x < width; x++) {
        Moments m = {0};
        for (size_t row = 0; row < job->window; row++) {
            double u = a[(row * width + x) * 4 + channel], v = b[(row * width + x) * 4 + channel];
            m = (Moments){m.a + u, m.b + v, m.aa + u * u, m.bb + v * v, m.ab + u * v};
        }
        columns[x] = m;
    }
    double sum = 0;
    for (size_t x = 0; x + job->window <= width; x++)
        sum += window_similarity(columns + x, job->window);
    return sum;
}

static void clear_shared_non_finite(double *a, double *b, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!isfinite(a[i]) && (a[i] == b[i] || (isnan(a[i]) && isnan(b[i]))))
            a[i] = b[i] = 0;
}

static void measure_band(void *context, size_t band) {
    Job *job = context;
    size_t width = job->a->extent.width, first = band * ROWS_PER_BAND;
    size_t end = MIN(first + ROWS_PER_BAND, job->tops) + job->window - 1;
    Arena scratch = {0};
    double *a = arena_array(&scratch, width * job->window, 4 * sizeof *a);
    double *b = arena_array(&scratch, width * job->window, 4 * sizeof *b);
    Moments *columns = arena_array(&scratch, width, sizeof *columns);
    job->bands[band].done = a && b && columns;
    for (size_t y = first; y < end && job->bands[band].done; y++) {
        size_t row = y % job->window * width * 4;
        levels_load_row(job->a, y, width, a + row);
        levels_load_row(job->b, y, width, b + row);
        clear_shared_non_finite(a + row, b + row, width * 4);
        for (size_t c = 0; c < 4 && y + 1 >= first + job->window; c++)
            if (job->channels >> c & 1)
                job->bands[band].sums[c] += row_similarity(job, a, b, c, columns);
    }
    arena_free(&scratch);
}

bool image_ssim(const Image *a, const Image *b, unsigned channels, double ssim[4], Error *err) {
    Job job = {.a = a, .b = b, .channels = channels};
    job.window = MIN(WINDOW, MIN(a->extent.width, image_rows(a)));
    job.tops = image_rows(a) - job.window + 1;
    size_t bands = size_div_up(job.tops, ROWS_PER_BAND);
    Arena scratch = {0};
    job.bands = arena_array(&scratch, bands, sizeof *job.bands);
    bool ok = job.bands;
    if (ok)
        threads_for(bands, threads_available(), measure_band, &job);
    double sums[4] = {0};
    for (size_t i = 0; ok && i < bands; i++) {
        for (size_t c = 0; c < 4; c++)
            sums[c] += job.bands[i].sums[c];
        ok = job.bands[i].done;
    }
    arena_free(&scratch);
    size_t windows = job.tops * (a->extent.width - job.window + 1);
    for (size_t c = 0; c < 4; c++)
        ssim[c] = sums[c] / (double)windows;
    return ok || FAIL_MEMORY(err);
}
