// One thread fills a 10x10 surface reference with the float 100.
//
//   ptxrun run ptx/examples/fill_surface.cu --size 10x10 --print sheet
//
// A surface's x is in bytes. Add -D STEP=1 to count it in elements, and see the fault explained.

#ifndef STEP
#define STEP 4
#endif

surface<void, 2> sheet;

extern "C" __global__ void fill_surface() {
    for (int y = 0; y < 10; y++)
        for (int x = 0; x < 10; x++)
            surf2Dwrite(100.0f, sheet, STEP * x, y);
}
