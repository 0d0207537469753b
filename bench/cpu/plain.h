// The work of kernels.cu as plain C, which is built with -O3 -march=native.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Does the rows from `top` up to `bottom`, which are multiples of 16.
typedef void Plain(const void *in, void *out, int width, int height, int top, int bottom);

typedef enum { BY_POINTER, BY_NEAREST_TEXEL, BY_LINEAR_FILTER, READINGS } Reading;

typedef struct {
    const char *name, *temperament;
    Plain *plain;
    unsigned block[2];
    unsigned shrink[2]; // the grid covers the image's sides divided by these
    bool is_exact;      // else bytes may differ by 1, and one in a hundred by more
    Reading reading;
} Work;

extern const Work works[];
extern const size_t work_count;
