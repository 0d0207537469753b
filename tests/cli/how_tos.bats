#!/usr/bin/env bats
# The how-to pages' commands, as they stand there, on files made here under the names that they use.

load ../helpers

export PTXRUN_DEVICE=cpu

# shown PAGE PATTERN: runs the page's one command that matches, with its continued lines.
shown() {
    local command
    command=$(sed -e ':a' -e '/[\\|]$/{/^|/!{N;s/\\\?\n//;ba}}' "$ROOT/docs/$1.md" |
        sed -nE 's/^(    )?(\$ )?((ptxrun|ffmpeg|head|for) )/\3/p' | grep -- "$2")
    equal "$(wc -l <<<"$command")" 1
    bash -o pipefail -c "$command" </dev/null
}

# What a page shows below a command, up to the end of the block.
shown_output() {
    awk -v text="$2" '/^(```)?$/ { on = 0 } on; index($0, "$ ") && index($0, text) { on = 1 }' "$ROOT/docs/$1.md"
}

# A kernel that copies when sigma is 1 and halves each colour when it is 2, so that results are known.
blur() {
    cat <<'EOF'
// ptxrun: --arg sigma=2
__global__ void blur(const uchar4 *in, uchar4 *out, int width, int height, int sigma) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;
    uchar4 p = in[y * width + x];
    out[y * width + x] = make_uchar4(p.x / sigma, p.y / sigma, p.z / sigma, p.w);
}
EOF
}

frames_of() { ffprobe -v error -count_frames -show_entries stream=width,height,nb_read_frames -of csv=p=0 "$1"; }

props() {
    blur >blur.cu
    mkdir photos golden
    pngtool make photos/a.png 8x6 rgb8 200,96,48,16,32,64
    pngtool make golden/a.png 8x6 rgb8 100,48,24,8,16,32
}

@test "batches: a folder is run, copied and held to a golden one" {
    props
    shown batches 'blurred/$'
    pngtool same golden/a.png blurred/a.png
    shown batches 'copy photos/'
    pngtool same photos/a.png copies/a.png
    shown batches '--expect golden/'
    cp photos/a.png golden/a.png
    run -1 shown batches '--expect golden/'
    [[ -s diffs/a.png ]]
}

@test "batches: other formats are taken when asked for" {
    needs_library jpeg
    needs_library tiff
    props
    ptxrun copy photos/a.png photos/b.tif
    shown batches --input-formats
    pngtool same golden/a.png blurred/b.png
}

@test "batches: folders pair up by name, and a file goes with each pair" {
    mkdir left right
    pngtool make left/a.png 4x2 rgb8 10,20,30,40,50,60
    pngtool make right/a.png 4x2 rgb8 11,21,31,41,51,61
    pngtool make mask.png 4x2 rgb8 255,255,255,0,0,0
    pngtool make expected.png 4x2 rgb8 10,20,30,41,51,61
    cat >blend.cu <<'EOF'
__global__ void blend(const uchar4 *a, const uchar4 *b, const uchar4 *mask, uchar4 *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = mask[i].x ? a[i] : b[i];
}
EOF
    shown batches blend.cu
    pngtool same expected.png out/a.png
}

@test "images: folders are compared" {
    props
    cp -r golden out
    shown images 'compare out/'
    cp photos/a.png out
    run -1 shown images 'compare out/'
    [[ -s diffs/a.png && -s report.html ]]
    contains "$(cat results.xml)" '<failure'
}

@test "frames: video goes through both pipes whole" {
    needs_command ffmpeg
    ln -s "$ROOT/ptx" ptx
    ffmpeg -v error -f lavfi -i testsrc=size=1920x1080:rate=30 -frames:v 2 -c:v mpeg4 in.mp4
    shown frames nv12.cu
    shown frames image2pipe
    for video in out.mp4 edges.mp4; do
        equal "$(frames_of $video)" 1920,1080,2
    done
}

@test "frames: an animation stays one, and a torn frame is told as shown" {
    pngtool make a.png 4x2 rgb8 random
    pngtool make b.png 4x2 rgb8 ramp
    pngtool animate spinner.png a.png:0,0,0,0 b.png:0,0,0,0
    shown frames spinner.png
    contains "$(pngtool chunks negative.png)" acTL
    run ! shown frames /dev/zero
    prints_exactly "$(shown_output frames /dev/zero)"
}

@test "debugging: the trace is as shown" {
    ln -s "$ROOT/ptx" "$ROOT/images" .
    run -0 shown debugging '--trace 20,1'
    prints_exactly "$(shown_output debugging '--trace 20,1' | cut -c5-)"
}

@test "warm: the loop writes each result" {
    props
    cp photos/a.png in.png
    export PTXRUN_WARM_DIR=$PWD/warm
    PTXRUN_KEEP_WARM=10 shown warm 'for sigma'
    exits 0 doctor --stop-warm
    pngtool same in.png out1.png
    pngtool same golden/a.png out2.png
    [[ -s out8.png ]]
}

# viewer NAME BYTES: builds a program that sends one pixel through blur, fetches BYTES of it and prints its red.
viewer() {
    blur >blur.cu
    ptxrun compile blur.cu -o blur.ptx
    ${CC:-cc} -x c - -x none "${BUILD:-$ROOT/build}/cuda/libcuda.so.1" -DKERNEL='"_Z4blurPK6uchar4PS_iii"' -DBYTES="$2" -o "$1" <<'EOF'
#include <stdio.h>
typedef unsigned long long Address;
int cuInit(unsigned), cuCtxCreate_v2(void **, unsigned, int), cuModuleLoad(void **, const char *),
    cuModuleGetFunction(void **, void *, const char *), cuMemAlloc_v2(Address *, size_t),
    cuMemcpyHtoD_v2(Address, const void *, size_t), cuMemcpyDtoH_v2(void *, Address, size_t),
    cuLaunchKernel(void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **, void **);
int main(void) {
    unsigned char pixel[8] = {200, 96, 48, 255};
    void *context, *module, *kernel;
    Address in, out;
    int one = 1, sigma = 2;
    void *arguments[] = {&in, &out, &one, &one, &sigma};
    return cuInit(0) || cuCtxCreate_v2(&context, 0, 0) || cuModuleLoad(&module, "blur.ptx") ||
           cuModuleGetFunction(&kernel, module, KERNEL) || cuMemAlloc_v2(&in, 4) || cuMemAlloc_v2(&out, 4) ||
           cuMemcpyHtoD_v2(in, pixel, 4) || cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL) ||
           cuMemcpyDtoH_v2(pixel, out, BYTES) || printf("red %d\n", pixel[0]) < 0;
}
EOF
}

@test "captures: a launch is recorded, replayed, timed and swapped" {
    viewer viewer 4
    run -0 shown captures '--capture cap'
    prints 'red 100'
    run -0 shown captures 'inspect cap/'
    prints blur
    run -0 shown captures 'run cap/0001-blur --check'
    prints 'match: '
    blur >mine.cu
    run -0 shown captures '--vs mine.cu'
    prints mine.cu
    blur | sed 's,/ sigma,/ (2 * sigma),g' >mine.cu
    run -0 shown captures '--swap blur=mine.cu'
    prints 'red 50'
}

@test "programs: a built program's mistake is logged" {
    viewer blur 8
    run ! shown programs '--log calls.jsonl'
    contains "$(cat calls.jsonl)" '"severity":"error"' cuMemcpyDtoH
}

@test "programs: FFmpeg scales a video" {
    needs_filter scale_cuda
    ffmpeg -v error -f lavfi -i testsrc=size=64x48 -frames:v 1 -c:v mpeg4 in.mp4
    shown programs scale_cuda
    equal "$(frames_of out.mp4)" 640,360,1
}

@test "tuning: bench sweeps both kernels" {
    props
    cp photos/a.png in.png
    { blur | sed 's/void blur/void naive/'; blur | sed 's/void blur/void tiled/; s,p.x / sigma,p.x * UNROLL / (sigma * UNROLL),'; } >blur.cu
    run -0 shown tuning --sweep
    prints naive tiled UNROLL=4 32,8
}
