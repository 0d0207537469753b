// What a pointer's steps, held against the threads' bounds, say of its pixels. It decides nothing.
#pragma once

#include "plan/planner.h"

// What a scalar pointer's addresses step by.
typedef struct {
    uint64_t stride;             // the bytes between neighbouring pixels; 0 if nothing varies
    uint64_t loop, longest_loop; // the same for a loop's rounds, unrolled or not
    uint32_t planes;             // where constants step from plane to plane
    bool by_plane, by_channel;   // some index does
    bool by_row;                 // some term has a row's length
    bool by_one_row;             // some term is just that, and so shows a pixel's size
    bool by_thread_area;         // some term has an area, and differs between threads
} Steps;

// The image that it holds, or that it is made from; or NULL.
const Image *planner_own_image(const Planner *p, const Resource *r);
uint32_t planner_own_channels(const Planner *p, const Resource *r);
// What one element of a pointer is. A `char *` or `void *` may be cast to anything.
Format slot_element(const Slot *slot);
// Of a pointer: its first store's, or else its first load's. NULL if there is none.
const Poly *strides_first_address(const Resource *r);
Steps strides_read(const Planner *p, const Resource *r, size_t sample);
// By the bounds of the axis: 3 if x < 3 * width, and 0.25 if 4 * i < width * height; else 0.
Number strides_threads_per_pixel(const Planner *p, Atom axis);
// Of a kernel with a thread for each sample: the channels that it counts on, or 0 for any.
uint32_t strides_counted_channels(const Planner *p);
// A pixel's samples by the bounds, where every image agrees with them; else 0.
uint32_t strides_samples_by_bound(const Planner *p, const Resource *r);
// Whether a stride of that many samples spans several pixels like the file's own: the bound gives
// a thread as many, or it has a square of them in every image.
bool strides_span_pixels(const Planner *p, const Resource *r, uint64_t stride);
// The side of the square of its pixels that the bounds give each thread; else 1.
uint64_t strides_side_by_bound(const Planner *p, const Resource *r);
