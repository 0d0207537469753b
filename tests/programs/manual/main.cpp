// Blurs a PNG of up to 1024 pixels. Usage: main [IN OUT]
#include <blur.h>
#include <png.h>

int main(int argc, char **argv) {
    static unsigned char pixels[4 * 1024];
    png_image image = {nullptr, PNG_IMAGE_VERSION};
    if (!png_image_begin_read_from_file(&image, argc > 2 ? argv[1] : "in.png"))
        return 1;
    image.format = PNG_FORMAT_RGBA;
    if (!png_image_finish_read(&image, nullptr, pixels, 0, nullptr))
        return 1;
    blur_pixels(pixels, image.width, image.height);
    return !png_image_write_to_file(&image, argc > 2 ? argv[2] : "out.png", 0, pixels, 0, nullptr);
}
