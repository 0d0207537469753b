#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets output and stderr
# Programs that others built: FFmpeg, one from nvcc, and scripts on CuPy and PyTorch.

load ../helpers

FFMPEG=(ffmpeg -nostdin -loglevel error -y)
CLIP=(-f lavfi -i testsrc2=size=64x48:rate=3:duration=1)

# agrees GRAPH GRAPH: the first, on the device, makes of the clip what the second does on the host.
agrees() {
    exits 0 exec -- "${FFMPEG[@]}" -init_hw_device cuda=card -filter_hw_device card "${CLIP[@]}" \
        -filter_complex "$1" -f rawvideo device.raw
    says_nothing
    "${FFMPEG[@]}" "${CLIP[@]}" -filter_complex "$2" -f rawvideo host.raw
    [[ -s host.raw ]]
    cmp host.raw device.raw
}

@test "FFmpeg scales as its own filter for the host does" {
    needs_filter scale_cuda
    agrees hwupload,scale_cuda=128:96:interp_algo=nearest,hwdownload,format=yuv420p scale=128:96:flags=neighbor
}

@test "FFmpeg lays one picture over another" {
    needs_filter overlay_cuda
    local bars=smptebars=size=16x16:rate=3:duration=1,format=yuv420p
    agrees "[0]hwupload[a];$bars,hwupload[b];[a][b]overlay_cuda=8:16,hwdownload,format=yuv420p" "${bars}[b];[0][b]overlay=8:16"
}

@test "FFmpeg keys green out, and keeps red" {
    needs_filter chromakey_cuda
    for pair in 0x00ff00:0 red:255; do
        exits 0 exec -- "${FFMPEG[@]}" -f lavfi -i "color=${pair%:*}:size=32x32:rate=1:duration=1" -f rawvideo \
            -vf hwupload_cuda,chromakey_cuda=0x00ff00:0.1,hwdownload,format=yuva420p,alphaextract alpha.raw
        equal "$(od -An -v -tu1 -w1 alpha.raw | uniq -c | xargs)" "1024 ${pair#*:}"
    done
}

@test "FFmpeg picks a thumbnail, and frees its memory with no context current" {
    needs_filter thumbnail_cuda
    agrees hwupload,thumbnail_cuda=3,hwdownload,format=yuv420p thumbnail=3
}

@test "FFmpeg's launches are captured, and one of its kernels is swapped" {
    needs_filter scale_cuda
    local scale=(-- "${FFMPEG[@]}" -init_hw_device cuda=card -filter_hw_device card "${CLIP[@]}" -frames 1
        -vf 'hwupload,scale_cuda=32:24:interp_algo=nearest,hwdownload,format=yuv420p' -f rawvideo)
    exits 0 exec --capture cap "${scale[@]}" plain.raw
    for folder in cap/*; do
        exits 0 run "$folder"
        prints 'match: '
    done
    cat >stripes.cu <<'END'
typedef cudaTextureObject_t Plane;
__global__ void stripes(Plane, Plane, Plane, Plane, unsigned char *luma, char *, char *, char *,
                        int width, int height, int pitch, int, int, float) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height)
        luma[y * pitch + x] = y;
}
END
    exits 0 exec --swap Subsample_Nearest_yuv420p_yuv420p=stripes.cu "${scale[@]}" swapped.raw
    equal "$(od -An -v -tu1 -w1 -N768 swapped.raw | uniq -c | xargs)" "$(seq -f '32 %g' 0 23 | xargs)"
    cmp -i 768 plain.raw swapped.raw
}

@test "a launch of a program from nvcc is captured, and its kernel swapped" {
    needs_command nvcc
    [[ ${CXX:-} != *-fsanitize* ]] || skip "nvcc's program cannot load sanitized libraries"
    local runtime=static
    [[ $PTXRUN_DEVICE == gpu ]] || runtime=shared
    nvcc -cudart $runtime "$ROOT/bench/whole_program.cu" -o program
    exits 0 exec --capture cap -- ./program
    prints_exactly '0 pixels are wrong'
    for device in "$PTXRUN_DEVICE" cpu; do
        exits 0 run cap/0001-blur --device "$device"
        prints 'match: '
    done
    echo '__global__ void blur(const unsigned char *, unsigned char *out, int side) {
        int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
        out[y * side + x] = 0; }' >black.cu
    exits 1 exec --swap blur=black.cu -- ./program
    prints_exactly '65536 pixels are wrong'
    says_nothing
}

@test "a program with the static runtime gets the checks that its source does" {
    [[ $PTXRUN_DEVICE == gpu ]] || skip "the static runtime needs a GPU"
    needs_command nvcc
    needs_data mistakes
    nvcc -g "$DATA/mistakes/grid-rounded-down.cu" -o program
    exits 4 exec -- ./program
    says grid-rounded-down.cu:27 'a grid of 5x3'
}

needs_module() {
    [[ $PTXRUN_DEVICE == gpu ]] || skip "$1 has machine code"
    python3 -c "from importlib.util import find_spec; exit(not find_spec('$1'))" || skip "$1 is not installed"
}

@test "a launch of a CuPy script is captured, and its kernel swapped" {
    needs_module cupy
    local script=(-- python3 "$ROOT/tests/programs/scripts/on_cupy.py")
    exits 0 exec "${script[@]}"
    prints_exactly 50500
    says_nothing
    exits 0 exec --capture cap --only brighten "${script[@]}"
    exits 0 run cap/0001-brighten
    prints 'match: '
    echo '__global__ void brighten(const unsigned char *in, unsigned char *out, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) out[i] = in[i] + 3; }' >more.cu
    exits 1 run cap/0001-brighten --swap more.cu
    exits 0 exec --swap brighten=more.cu "${script[@]}"
    prints_exactly 52500
    says_nothing
}

@test "a PyTorch script runs unchanged" {
    needs_module torch
    local script=(python3 "$ROOT/tests/programs/scripts/on_torch.py")
    exits 0 exec -- "${script[@]}"
    says_nothing
    prints_exactly "$("${script[@]}")"
}
