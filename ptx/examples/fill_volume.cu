// Fills a volume with a colour cube, through a surface object. The PNG has its slices stacked.
//
//   ptxrun run ptx/examples/fill_volume.cu --size 10x10x10 -o volume.png
//
// Surface and texture handles are both integers, so a host can mix them up unnoticed. Add
// --arg volume.kind=texture to see that refused.

// ptxrun: --block 8,8,8
extern "C" __global__ void fill_volume(cudaSurfaceObject_t volume, dim3 size) {
    unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    unsigned z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x >= size.x || y >= size.y || z >= size.z)
        return;
    uchar4 colour = make_uchar4(255 * x / size.x, 255 * y / size.y, 255 * z / size.z, 255);
    surf3Dwrite(colour, volume, x * sizeof colour, y, z);
}
