// Arrays with any strides, and their copying to and from packed pixels.
#pragma once

#include "image/image.h"

#include <ptxrun.h>

// The bytes that an array reaches, from its first sample.
typedef struct {
    ptrdiff_t start;
    size_t size; // SIZE_MAX if no memory could hold them
} Reach;

// Gives a packed array its strides.
void array_set_strides(ptxrun_array *array);
// The rest need the strides to be set.
bool array_is_packed(const ptxrun_array *array);
Reach array_reach(const ptxrun_array *array);
// `first` stands for the array's data, on the host.
void array_gather(const ptxrun_array *array, const uint8_t *first, uint8_t *packed,
                  const Budget *budget);
void array_scatter(const ptxrun_array *array, uint8_t *first, const uint8_t *packed,
                   const Budget *budget);
