// ICC profiles, which pass from file to file and are never applied.
#pragma once

#include "image/stored.h"

// The ICC profile of the image's file, if that describes its channels; else empty.
Bytes profile_of(Arena *arena, const Image *image);
// The contents of an iCCP chunk.
Bytes profile_pack(Arena *arena, Bytes profile);
