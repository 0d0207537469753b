// Usage: runtime CASE wrong|right. Each case makes one mistake, or its twin makes none and checks
// its own result. A comment "told CASE" marks the line at which the mistake is to be told.
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

enum { W = 70, H = 45, N = W * H, BYTES = N * sizeof(float), ROW = W * sizeof(float) };

static bool wrong;
static float host[N], back[N];
static const dim3 block(16, 16), grid(5, 3);

#define X int(blockIdx.x * blockDim.x + threadIdx.x)
#define Y int(blockIdx.y * blockDim.y + threadIdx.y)

texture<float, 1> line;
texture<float, 2> plane;
__constant__ int width_constant;

__global__ void twice(const float *in, float *out, int n) {
    if (X < n)
        out[X] = 2 * in[X];
}

__global__ void twice_rows(const float *in, size_t in_pitch, float *out, size_t out_pitch) {
    if (X < W && Y < H)
        ((float *)((char *)out + Y * out_pitch))[X] =
            2 * ((const float *)((const char *)in + Y * in_pitch))[X];
}

__global__ void twice_by_elements(const float *in, int pitch, float *out) {
    if (X < width_constant && Y < H)
        out[Y * W + X] = 2 * in[Y * pitch + X];
}

__global__ void add_twice(const float *in, float *out) {
    if (X < N)
        out[X] += 2 * in[X];
}

__global__ void twice_in_place(float *data) {
    if (X < N)
        data[X] *= 2;
}

__global__ void twice_shared(const float *in, float *out) {
    extern __shared__ float tile[];
    if (X < N)
        tile[threadIdx.x] = in[X];
    __syncthreads();
    if (X < N)
        out[X] = 2 * tile[threadIdx.x];
}

__global__ void twice_line(float *out) {
    if (X < N)
        out[X] = 2 * tex1Dfetch(line, X);
}

__global__ void twice_plane(float *out) {
    if (X < W && Y < H)
        out[Y * W + X] = 2 * tex2D(plane, X, Y);
}

template <class T> __global__ void twice_texture(cudaTextureObject_t in, float *out, float scale) {
    if (X < W && Y < H)
        out[Y * W + X] = scale * tex2D<T>(in, X, Y);
}

__global__ void twice_if_given(const float *in, const float *mask, float *out) {
    if (X < N)
        out[X] = 2 * in[X] * (mask ? mask[X] : 1);
}

__global__ void twice_strided(const float *in, float *out) {
    for (int i = X; i < N; i += gridDim.x * blockDim.x)
        out[i] = 2 * in[i];
}

__global__ void twice_from(const float *in, float *out, int first) {
    if (first + X < N)
        out[first + X] = 2 * in[first + X];
}

__global__ void twice_table(float *const *table) {
    if (X < N)
        table[1][X] = 2 * table[0][X];
}

__global__ void twice_tiled(const float *in, float *out) {
    __shared__ float tile[16][16];
    int x = blockIdx.x * 14 + threadIdx.x - 1, y = blockIdx.y * 14 + threadIdx.y - 1;
    bool is_inside = x >= 0 && y >= 0 && x < W && y < H;
    tile[threadIdx.y][threadIdx.x] = is_inside ? in[y * W + x] : 0;
    __syncthreads();
    if (is_inside && threadIdx.x - 1 < 14 && threadIdx.y - 1 < 14)
        out[y * W + x] = 2 * tile[threadIdx.y][threadIdx.x];
}

__global__ void add_up(const float *in, float *sum) {
    if (X < N)
        atomicAdd(sum, in[X]);
}

__constant__ float weights[9];

__global__ void twice_weighted(const float *in, float *out) {
    if (X < N)
        out[X] = weights[X % 9] * in[X];
}

static float *device(size_t bytes = BYTES) {
    float *memory;
    cudaMalloc(&memory, bytes);
    return memory;
}

static float *input() {
    float *memory = device();
    cudaMemcpy(memory, host, BYTES, cudaMemcpyHostToDevice);
    return memory;
}

static float *pitched_input(size_t *pitch) {
    float *memory;
    cudaMallocPitch(&memory, pitch, ROW, H);
    cudaMemcpy2D(memory, *pitch, host, ROW, ROW, H, cudaMemcpyHostToDevice);
    return memory;
}

static void fetch(const float *memory) {
    cudaMemcpy(back, memory, BYTES, cudaMemcpyDeviceToHost);
}

static float *doubled(const float *in) {
    float *out = device();
    twice<<<13, 256>>>(in, out, N);
    return out;
}

template <class T> static cudaResourceDesc array_of() {
    static T texels[N];
    for (int i = 0; i < N; i++)
        texels[i] = (T)host[i];
    cudaChannelFormatDesc channels = cudaCreateChannelDesc<T>();
    cudaResourceDesc resource = {cudaResourceTypeArray};
    cudaMallocArray(&resource.res.array.array, &channels, W, H);
    cudaMemcpyToArray(resource.res.array.array, 0, 0, texels, sizeof texels,
                      cudaMemcpyHostToDevice);
    return resource;
}

static cudaTextureObject_t texture_of(cudaResourceDesc resource, cudaTextureDesc sampler = {}) {
    cudaTextureObject_t texture = 0;
    cudaCreateTextureObject(&texture, &resource, &sampler, nullptr); // told unzeroed told unaligned
    return texture;
}

template <class T> static void double_through(cudaTextureObject_t texture, float scale = 2) {
    float *out = device();
    // told read_mode told narrow_texel told destroyed told freed_array told normalized
    twice_texture<T><<<grid, block>>>(texture, out, scale);
    fetch(out);
}

static std::map<std::string, void (*)()> cases;
#define CASE(name) \
    static void case_##name(); \
    static const bool has_##name = (cases[#name] = case_##name); \
    static void case_##name()

CASE(large_block) {
    float *in = input(), *out = device();
    twice<<<wrong ? 1 : 13, wrong ? N : 256>>>(in, out, N); // told large_block
    fetch(out);
}

CASE(swapped_with_block) {
    float *in = input(), *out = device();
    twice<<<wrong ? 32 : 1600, wrong ? 1600 : 32>>>(in, out, N); // told swapped_with_block
    fetch(out);
}

CASE(empty_grid) {
    float *in = input(), *out = device();
    twice<<<wrong ? 0 : 13, 256>>>(in, out, N); // told empty_grid
    fetch(out);
}

CASE(rounded_down) {
    float *in = input(), *out = device();
    cudaMemset(out, 0, BYTES);
    twice<<<wrong ? N / 256 : 13, 256>>>(in, out, N); // told rounded_down
    fetch(out);
}

CASE(axes_swapped) {
    float *in = input(), *out = device();
    twice_rows<<<wrong ? dim3(3, 5) : grid, block>>>(in, ROW, out, ROW); // told axes_swapped
    fetch(out);
}

CASE(gap_between_kernels) {
    float *in = input(), *middle = device(), *out = device();
    twice<<<wrong ? 12 : 13, 256>>>(in, middle, N); // told gap_between_kernels
    cudaMemset(out, 0, BYTES);
    add_twice<<<13, 256>>>(middle, out);
    fetch(out);
    for (float &value : back)
        value /= 2;
}

CASE(tiles_with_halos) {
    float *in = input(), *out = device();
    twice_tiled<<<wrong ? grid : dim3(5, 4), block>>>(in, out); // told tiles_with_halos
    fetch(out);
}

CASE(tail_of_a_sum) {
    float *in = input(), *sum = device(4), total = 0;
    cudaMemset(sum, 0, 4);
    add_up<<<wrong ? 12 : 13, 256>>>(in, sum); // told tail_of_a_sum
    cudaMemcpy(&total, sum, 4, cudaMemcpyDeviceToHost);
    for (int i = 0; i < N; i++)
        total -= host[i], back[i] = 2 * host[i];
    back[0] += total;
}

CASE(block_with_no_y) {
    float *in = input(), *out = device();
    twice_rows<<<grid, wrong ? 16 : block>>>(in, ROW, out, ROW); // told block_with_no_y
    fetch(out);
}

CASE(short_symbol) {
    const float twos[9] = {2, 2, 2, 2, 2, 2, 2, 2, 2};
    float *in = input(), *out = device();
    cudaMemcpyToSymbol(weights, twos, wrong ? 9 : sizeof twos); // told short_symbol
    twice_weighted<<<13, 256>>>(in, out);
    fetch(out);
}

CASE(symbol_as_pointer) {
    float twos[9] = {2, 2, 2, 2, 2, 2, 2, 2, 2}, *in = input(), *out = device();
    if (wrong)
        cudaMemcpy(weights, twos, sizeof twos, cudaMemcpyHostToDevice); // told symbol_as_pointer
    else
        cudaMemcpyToSymbol(weights, twos, sizeof twos);
    twice_weighted<<<13, 256>>>(in, out);
    fetch(out);
}

CASE(short_host) {
    float *out = doubled(input()), *to = (float *)malloc(wrong ? N : BYTES);
    cudaMemcpy(to, out, BYTES, cudaMemcpyDeviceToHost); // told short_host
    memcpy(back, to, BYTES);
}

CASE(input_fetched) {
    float *in = input(), *out = doubled(in);
    cudaMemcpy(back, wrong ? in : out, BYTES, cudaMemcpyDeviceToHost); // told input_fetched
}

CASE(source_changed) {
    float *in = device(), *pinned;
    cudaMallocHost(&pinned, BYTES);
    memcpy(pinned, host, BYTES);
    cudaMemcpyAsync(in, pinned, BYTES, cudaMemcpyHostToDevice);
    if (!wrong)
        cudaDeviceSynchronize();
    pinned[N / 2] = 0; // told source_changed
    fetch(doubled(in));
}

CASE(written_too_soon) {
    float *out = doubled(input()), *pinned;
    FILE *file = tmpfile();
    cudaMallocHost(&pinned, BYTES);
    setbuf(file, nullptr);
    cudaMemcpyAsync(pinned, out, BYTES, cudaMemcpyDeviceToHost); // told written_too_soon
    if (!wrong)
        cudaDeviceSynchronize();
    fwrite(pinned, 1, BYTES, file);
    cudaDeviceSynchronize();
    memcpy(back, pinned, BYTES);
}

CASE(short_allocation) {
    float *in = device(wrong ? N : BYTES);
    cudaMemcpy(in, host, BYTES, cudaMemcpyHostToDevice); // told short_allocation
    fetch(doubled(wrong ? input() : in));
}

CASE(short_output) {
    float *in = input(), *out = device(wrong ? N : BYTES);
    twice<<<13, 256>>>(in, out, N); // told short_output
    if (!wrong)
        fetch(out);
}

CASE(short_upload) {
    float *in = device();
    cudaMemcpy(in, host, wrong ? N : BYTES, cudaMemcpyHostToDevice); // told short_upload
    fetch(doubled(in));
}

CASE(short_fetch) {
    float *out = doubled(input());
    cudaMemcpy(back, out, wrong ? N : BYTES, cudaMemcpyDeviceToHost); // told short_fetch
    cudaFree(out);
}

CASE(short_memset) {
    float *in = input(), *out = device();
    cudaMemset(out, 0, wrong ? N : BYTES); // told short_memset
    add_twice<<<13, 256>>>(in, out);
    fetch(out);
}

CASE(short_width) {
    float *in, *out = device();
    size_t pitch, width = wrong ? W : ROW;
    cudaMallocPitch(&in, &pitch, ROW, H);
    cudaMemcpy2D(in, pitch, host, ROW, width, H, cudaMemcpyHostToDevice); // told short_width
    twice_rows<<<grid, block>>>(in, pitch, out, ROW);
    fetch(out);
}

CASE(short_binding) {
    float *out = device();
    cudaBindTexture(nullptr, line, input(), wrong ? N : BYTES);
    twice_line<<<13, 256>>>(out); // told short_binding
    fetch(out);
}

CASE(width_for_pitch) {
    size_t pitch;
    float *in = pitched_input(&pitch), *out = device();
    twice_rows<<<grid, block>>>(in, wrong ? ROW : pitch, out, ROW); // told width_for_pitch
    fetch(out);
}

CASE(width_for_output_pitch) {
    size_t pitch;
    float *in = input(), *out;
    cudaMallocPitch(&out, &pitch, ROW, H);
    twice_rows<<<grid, block>>>(in, ROW, out, wrong ? ROW : pitch); // told width_for_output_pitch
    cudaMemcpy2D(back, ROW, out, pitch, ROW, H, cudaMemcpyDeviceToHost);
}

CASE(flat_copy_of_rows) {
    size_t pitch;
    float *in = input(), *out;
    cudaMallocPitch(&out, &pitch, ROW, H);
    twice_rows<<<grid, block>>>(in, ROW, out, pitch);
    if (wrong)
        cudaMemcpy(back, out, BYTES, cudaMemcpyDeviceToHost); // told flat_copy_of_rows
    else
        cudaMemcpy2D(back, ROW, out, pitch, ROW, H, cudaMemcpyDeviceToHost);
}

CASE(pitch_in_bytes) {
    size_t pitch;
    int width = W;
    float *in = pitched_input(&pitch), *out = device();
    cudaMemcpyToSymbol(width_constant, &width, sizeof width);
    twice_by_elements<<<grid, block>>>(in, wrong ? pitch : pitch / 4, out); // told pitch_in_bytes
    fetch(out);
}

CASE(host_pointer) {
    float *out = device();
    twice<<<13, 256>>>(wrong ? host : input(), out, N); // told host_pointer
    fetch(out);
}

CASE(pointer_address) {
    float *in = input(), *out = device();
    twice<<<13, 256>>>(in, wrong ? (float *)&out : out, N); // told pointer_address
    fetch(out);
}

CASE(device_pointer_on_host) {
    float *out = doubled(input());
    fetch(out);
    back[0] = wrong ? out[0] : back[0]; // told device_pointer_on_host
}

CASE(fetch_to_pointer) {
    float *out = doubled(input()), *to = back;
    // told fetch_to_pointer
    cudaMemcpy(wrong ? (float *)&to : to, out, BYTES, cudaMemcpyDeviceToHost);
}

CASE(wrong_kind) {
    float *out = doubled(input());
    cudaMemcpyKind kind = wrong ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
    cudaMemcpy(back, out, BYTES, kind); // told wrong_kind
}

CASE(upload_reversed) {
    float *in = device();
    if (wrong)
        cudaMemcpy(host, in, BYTES, cudaMemcpyDeviceToHost); // told upload_reversed
    fetch(doubled(wrong ? in : input()));
}

CASE(overwritten) {
    float *out = doubled(input());
    if (wrong)
        cudaMemcpy(out, back, BYTES, cudaMemcpyHostToDevice); // told overwritten
    else
        fetch(out);
}

CASE(never_fetched) {
    float *in = input(), *out = device();
    twice<<<13, 256>>>(in, out, N); // told never_fetched
    if (!wrong)
        fetch(out);
    cudaFree(out);
}

CASE(never_fetched_then_assert) {
    float *in = input(), *out = device();
    twice<<<13, 256>>>(in, out, N); // told never_fetched_then_assert
    if (!wrong)
        fetch(out);
    assert(back[1] == 2 * host[1]);
}

CASE(never_uploaded) {
    float *in = wrong ? device() : input(), *out = device();
    twice<<<13, 256>>>(in, out, N); // told never_uploaded
    fetch(out);
}

CASE(unbound) {
    float *out = device();
    if (!wrong)
        cudaBindTextureToArray(plane, array_of<float>().res.array.array);
    twice_plane<<<grid, block>>>(out); // told unbound
    fetch(out);
}

CASE(linear_as_2d) {
    size_t pitch;
    float *in = pitched_input(&pitch), *out = device();
    if (wrong)
        cudaBindTexture(nullptr, plane, in, pitch * H);
    else
        cudaBindTexture2D(nullptr, plane, in, W, H, pitch);
    twice_plane<<<grid, block>>>(out); // told linear_as_2d
    fetch(out);
}

CASE(read_mode) {
    cudaTextureDesc sampler = {};
    sampler.readMode = wrong ? cudaReadModeElementType : cudaReadModeNormalizedFloat;
    double_through<float>(texture_of(array_of<unsigned char>(), sampler), 2 * 255);
}

CASE(narrow_texel) {
    double_through<unsigned char>(
        texture_of(wrong ? array_of<unsigned short>() : array_of<unsigned char>()));
}

CASE(normalized) {
    cudaTextureDesc sampler = {};
    sampler.normalizedCoords = wrong;
    double_through<float>(texture_of(array_of<float>(), sampler));
}

CASE(unzeroed) {
    cudaTextureDesc sampler;
    memset(&sampler, wrong ? 0x5a : 0, sizeof sampler);
    sampler.readMode = cudaReadModeElementType;
    sampler.filterMode = cudaFilterModePoint;
    cudaTextureObject_t texture = texture_of(array_of<float>(), sampler);
    if (!wrong)
        double_through<float>(texture);
}

CASE(unaligned) {
    cudaResourceDesc resource = {cudaResourceTypePitch2D};
    size_t pitch = ROW;
    float *in = wrong ? input() : pitched_input(&pitch);
    resource.res.pitch2D = {in, cudaCreateChannelDesc<float>(), W, H, pitch};
    cudaTextureObject_t texture = texture_of(resource);
    if (!wrong)
        double_through<float>(texture);
}

CASE(short_pitch) {
    cudaResourceDesc resource = {cudaResourceTypePitch2D};
    size_t pitch;
    float *in = pitched_input(&pitch);
    resource.res.pitch2D = {in, cudaCreateChannelDesc<float>(), W, H, wrong ? pitch / 4 : pitch};
    cudaTextureObject_t texture = texture_of(resource);
    if (!wrong)
        double_through<float>(texture);
}

CASE(destroyed) {
    cudaTextureObject_t texture = texture_of(array_of<float>());
    if (wrong)
        cudaDestroyTextureObject(texture);
    double_through<float>(texture);
}

CASE(freed_array) {
    cudaResourceDesc resource = array_of<float>();
    cudaTextureObject_t texture = texture_of(resource);
    if (wrong)
        cudaFreeArray(resource.res.array.array);
    double_through<float>(texture);
}

CASE(freed) {
    float *in = input(), *out = device();
    if (wrong)
        cudaFree(in);
    twice<<<13, 256>>>(in, out, N); // told freed
    fetch(out);
}

CASE(freed_twice) {
    float *out = doubled(input());
    fetch(out);
    for (int i = 0; i <= wrong; i++)
        cudaFree(out); // told freed_twice
}

CASE(no_shared) {
    float *in = input(), *out = device();
    twice_shared<<<13, 256, wrong ? 0 : 1024>>>(in, out); // told no_shared
    fetch(out);
}

CASE(shared_in_elements) {
    float *in = input(), *out = device();
    twice_shared<<<13, 256, wrong ? 256 : 1024>>>(in, out); // told shared_in_elements
    fetch(out);
}

CASE(copy_not_awaited) {
    float *out = doubled(input()), *pinned;
    cudaStream_t stream;
    cudaMallocHost(&pinned, BYTES);
    cudaStreamCreate(&stream);
    cudaMemcpyAsync(pinned, out, BYTES, cudaMemcpyDeviceToHost, stream);
    if (!wrong)
        cudaStreamSynchronize(stream);
    memcpy(back, pinned, BYTES); // told copy_not_awaited
}

CASE(launch_not_awaited) {
    float *in = input(), *out;
    cudaMallocHost(&out, BYTES);
    twice<<<13, 256>>>(in, out, N);
    if (!wrong)
        cudaDeviceSynchronize();
    memcpy(back, out, BYTES); // told launch_not_awaited
}

CASE(managed_rounded_down) {
    float *data;
    cudaMallocManaged(&data, BYTES);
    memcpy(data, host, BYTES);
    twice_in_place<<<wrong ? 12 : 13, 256>>>(data); // told managed_rounded_down
    cudaDeviceSynchronize();
    memcpy(back, data, BYTES);
}

// The rest look like mistakes, and are none.

CASE(probes) {
    cudaPointerAttributes attributes;
    cudaDeviceProp properties;
    cudaPointerGetAttributes(&attributes, host);
    cudaGetDeviceProperties(&properties, 99);
    cudaGetLastError();
    cudaFree(nullptr);
    fetch(doubled(input()));
    cudaStreamQuery(0);
}

CASE(optional_pointer) {
    float *in = input(), *out = device();
    twice_if_given<<<13, 256>>>(in, nullptr, out);
    fetch(out);
}

CASE(grid_stride) {
    float *in = input(), *out = device();
    twice_strided<<<2, 64>>>(in, out);
    fetch(out);
}

CASE(chunks_backwards) {
    float *in = input(), *out = device();
    for (int first = 3072; first >= 0; first -= 1024)
        twice_from<<<4, 256>>>(in, out, first);
    fetch(out);
}

CASE(chunks_in_streams) {
    float *in = device(), *out = device();
    const int part = N / 5;
    for (int first = 0; first < N; first += part) {
        cudaStream_t stream;
        cudaStreamCreate(&stream);
        cudaMemcpyAsync(in + first, host + first, 4 * part, cudaMemcpyHostToDevice, stream);
        twice<<<3, 256, 0, stream>>>(in + first, out + first, part);
        cudaMemcpyAsync(back + first, out + first, 4 * part, cudaMemcpyDeviceToHost, stream);
    }
    cudaDeviceSynchronize();
}

CASE(chunks_with_previews) {
    float *in = input(), *out = device();
    for (int first = 0; first < N; first += 1024) {
        twice_from<<<4, 256>>>(in, out, first);
        fetch(out);
    }
}

CASE(first_quarter) {
    float *in = input(), *out = device(), *quarter = (float *)malloc(N);
    twice<<<13, 256>>>(in, out, N);
    cudaMemcpy(quarter, out, N, cudaMemcpyDeviceToHost);
    fetch(doubled(in));
    free(quarter);
}

CASE(warm_up) {
    float *data = input();
    twice_in_place<<<13, 256>>>(data);
    cudaMemcpy(data, host, BYTES, cudaMemcpyHostToDevice);
    twice_in_place<<<13, 256>>>(data);
    fetch(data);
}

CASE(packed_in_pitched) {
    size_t pitch;
    float *in, *out = device();
    cudaMallocPitch(&in, &pitch, ROW, H);
    cudaMemcpy(in, host, BYTES, cudaMemcpyHostToDevice);
    twice_rows<<<grid, block>>>(in, ROW, out, ROW);
    fetch(out);
}

CASE(table_of_pointers) {
    float *pointers[] = {device(), device()}, **table = (float **)device(sizeof pointers);
    cudaMemcpy(table, pointers, sizeof pointers, cudaMemcpyHostToDevice);
    cudaMemcpy(pointers[0], host, BYTES, cudaMemcpyHostToDevice);
    twice_table<<<13, 256>>>(table);
    float *out = device();
    cudaMemset(out, 0, BYTES);
    add_twice<<<13, 256>>>(pointers[1], out);
    fetch(out);
    for (float &value : back)
        value /= 2;
}

int main(int, char **argv) {
    wrong = !strcmp(argv[2], "wrong");
    for (int i = 0; i < N; i++)
        host[i] = i * 7 % 256;
    cases.at(argv[1])();
    int bad = 0;
    for (int i = 0; i < N; i++)
        bad += !(back[i] > 2 * host[i] - 0.01f && back[i] < 2 * host[i] + 0.01f);
    puts(bad ? "differs" : "equal");
}
