// What an image keeps of a file of any format, and the EXIF data that holds its orientation.
#pragma once

#include "image/codec/codec.h"

// Gives the image a copy of `stored`, whose bytes the arena must own. With `is_picture`, samples of
// 8 or 16 unsigned bits are then treated as a PNG's.
MUST_USE bool metadata_attach(Arena *arena, Image *image, Stored stored, bool is_picture,
                              Error *err);

// EXIF data starts with the byte order, as a TIFF does. These give a number from its first
// directory, or 0.
uint32_t exif_find(Bytes exif, uint16_t tag);
uint8_t exif_orientation(Bytes exif);
// Appends EXIF data that has nothing else.
void exif_put_orientation(Text *exif, unsigned orientation);
