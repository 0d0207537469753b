#include "image/statistics.h"

#include <math.h>
#include <string.h>

Statistics image_statistics(const Image *image, uint32_t channel) {
    Statistics s = {NAN, NAN, 0, 0};
    SampleType type = image->format.type;
    size_t count = extent_count(image->extent), step = format_size(image->format);
    const uint8_t *first = image->pixels + channel * sample_size(type);
    Number sum = 0;
    for (size_t i = 0; i < count; i++) {
        double value =
            type == SAMPLE_U8 ? first[i * step] : (double)sample_load(type, first + i * step);
        if (!isfinite(value)) {
            s.not_finite++;
            continue;
        }
        s.least = value >= s.least ? s.least : value;
        s.most = value <= s.most ? s.most : value;
        sum += value;
    }
    s.mean = (double)(sum / (count - s.not_finite));
    return s;
}

bool image_is_flat(const Image *image) {
    size_t pixel = format_size(image->format);
    return memcmp(image->pixels, image->pixels + pixel, image_size(image) - pixel) == 0;
}
