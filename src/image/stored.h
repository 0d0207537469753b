// What a file of any format said beyond its samples, which an output made from it says again.
#pragma once

#include "image/image.h"

// An array of structs. Up to four like members are channels. Any others are bytes, a struct a row.
typedef struct {
    const char *type; // as NumPy spells it; NULL if the image is no such array
    size_t size, axes;
    Extent extent;
    bool are_channels;
} Records;

struct Stored {
    const char *format;  // "JPEG" and so on
    const char *details; // for `inspect`, or NULL
    uint8_t orientation; // EXIF's, from 1 to 8; or 0
    Bytes profile;       // ICC; a PNG's stays in its origin
    bool is_nchw;        // an array with the shape (1, channels, height, width)
    bool is_in_yuv_planes;
    Records records;
};

// 0 if the image shows as it is stored.
static inline unsigned image_orientation(const Image *image) {
    return image->stored && image->stored->orientation > 1 ? image->stored->orientation : 0;
}
