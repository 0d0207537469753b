// Structural similarity (Wang et al., 2004) with scikit-image's defaults: a uniform 7x7 window,
// sample covariances, and the mean over all whole windows. A smaller image shrinks the window.
#pragma once

#include "image/image.h"

// The mean over the RGBA channels whose bits are set in `channels`. The sizes must be equal.
MUST_USE bool image_ssim(const Image *a, const Image *b, unsigned channels, double *ssim,
                         Error *err);
