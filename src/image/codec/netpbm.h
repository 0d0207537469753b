// PBM, PGM, PPM and PAM, in text or binary, and their cousin PFM.
#pragma once

#include "image/codec/codec.h"

bool netpbm_is(Bytes file);
bool netpbm_find_end(Bytes start, const ImageSource *source, Scan *scan);
MUST_USE bool netpbm_measure(Bytes start, const ImageSource *source, size_t *size, Error *err);
// A maximum under 255 is scaled to 255, and one over it to 65535, to nearest.
MUST_USE bool netpbm_decode(Arena *arena, Bytes file, const ImageSource *source, Image *image,
                            Error *err);

// These write binary files, with slices stacked. The first writes PGM or PPM, by the channels.
MUST_USE bool pnm_encode(const Image *image, Encoding encoding, Text *file, Error *err);
MUST_USE bool pbm_encode(const Image *image, Encoding encoding, Text *file, Error *err);
MUST_USE bool pam_encode(const Image *image, Encoding encoding, Text *file, Error *err);
MUST_USE bool pfm_encode(const Image *image, Encoding encoding, Text *file, Error *err);
