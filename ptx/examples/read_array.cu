// Reads a CUDA array down its columns, where its tiled layout differs most from rows in memory.
//
//   ptxrun run ptx/examples/read_array.cu images/sample.png -o out.png -o source=array.npy
//   ptxrun inspect --array 256x256
//   ptxrun bench ptx/examples/read_array.cu images/sample.png --sweep source.memory=array/pitch
//
// The first also writes what the array holds, as -o source=array.png and --print source would.
// The second draws how the card tiles an array, and the third times it against pitched memory.

extern "C" __global__ void read_array(cudaTextureObject_t source, uchar4 *out, int width,
                                      int height) {
    // Neighbouring threads take neighbouring rows, so the output is the transpose.
    int y = blockIdx.x * blockDim.x + threadIdx.x;
    int x = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height)
        out[x * height + y] = tex2D<uchar4>(source, x, y);
}
