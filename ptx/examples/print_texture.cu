// Prints each texel of a 3x3 texture reference, and the one to its right, which is 0 at the border.
//
//   ptxrun run ptx/examples/print_texture.cu --arg table=1,2,3,4,5,6,7,8,9
//
// The indices have 64 bits. Add -D 'INDEX="%d"' to print them as ints, and see the mismatch shown.

#include <stdint.h>

#ifndef INDEX
#define INDEX "%ld"
#endif

texture<unsigned, 2> table;

// ptxrun: --block 3,3 --address border
extern "C" __global__ void print_texture() {
    int64_t x = threadIdx.x, y = threadIdx.y;
    printf("x " INDEX ", y " INDEX ": %u, then %u\n", x, y, tex2D(table, x, y),
           tex2D(table, x + 1, y));
}
