// What a parameter's name says it is: imageW, dst_height, numRows, srcPitch, n.
#pragma once

#include "kernel/signature.h"

typedef enum {
    MEANS_NOTHING,
    MEANS_WIDTH,
    MEANS_HEIGHT,
    MEANS_DEPTH,
    MEANS_COUNT, // of whatever the threads handle
    MEANS_PIXELS,
    MEANS_BYTES,
    MEANS_PITCH,
    MEANS_CHANNELS,
} SizeKind;

typedef enum { SIDE_EITHER, SIDE_INPUT, SIDE_OUTPUT } Side;

typedef struct {
    SizeKind kind;
    Side side;
    const Slot *owner; // the pointer, texture or surface that the name mentions, or NULL
} SizeName;

// Only whole names count: blockWidth and kernel_size say nothing about the image.
SizeName size_name_read(const Signature *signature, const Slot *slot);
