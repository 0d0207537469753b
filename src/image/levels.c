#include "image/levels.h"

void levels_load_row(const Image *image, size_t y, size_t count, double *rgba) {
    const uint8_t *at = image->pixels + y * image_row_size(image);
    SampleType type = sample_as_image(image->format.type);
    size_t channels = image->format.channels, size = sample_size(type);
    double scale = sample_is_float(type) ? LEVEL_WHITE : size == 2 ? 1 : LEVEL_STEP;
    bool colour = format_has_colour(image->format), alpha = format_has_alpha(image->format);
    for (size_t x = 0; x < count; x++, rgba += 4) {
        for (size_t c = 0; c < channels; c++, at += size)
            rgba[c] = scale * (type == SAMPLE_U8 ? *at : (double)sample_load(type, at));
        rgba[3] = alpha ? rgba[channels - 1] : LEVEL_WHITE;
        if (!colour)
            rgba[1] = rgba[2] = rgba[0];
    }
}
