// Sends packed RGBA pixels through the kernel, in place.
void blur_pixels(unsigned char *pixels, int width, int height);
