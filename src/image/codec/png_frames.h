// The frames of an animated PNG, each as it is shown: drawn over what those before it left.
#pragma once

#include "image/codec/png.h"

typedef struct PngFrame PngFrame;

// How an animation shows a frame. All zeroes is unknown.
typedef struct {
    uint16_t delay[2]; // seconds, as a fraction
    uint32_t plays;    // of the whole; 0 for no end
} FrameTiming;

typedef struct {
    Image shown;     // the latest frame; it has alpha if the file has, or if a frame clears to none
    uint32_t number; // of that frame, from 1
    FrameTiming timing;
    Arena *arena;
    const Image *still;
    VEC(PngFrame) frames;
    Image saved; // what the latest frame covers, if that is to come back
} PngPlayer;

// Whether the file has frames other than its still image. `origin` may be NULL.
bool png_is_animated(const PngOrigin *origin);
// Whether a viewer that knows no animation shows the first frame, and not a picture of its own.
bool png_still_is_a_frame(const PngOrigin *origin);
// Whether the chunks of the animation are whole and in order. It decodes no frame.
MUST_USE bool png_frames_check(const Image *still, Error *err);

// `still` is what png_decode gave. The limit is on the pixels of all frames together.
MUST_USE bool png_player_start(Arena *arena, const Image *still, size_t pixel_limit,
                               PngPlayer *player, Error *err);
// Shows the next frame; there are origin->animation.frames. Errors do not name the file.
MUST_USE bool png_player_next(PngPlayer *player, Error *err);
