#!/usr/bin/env bats
# The commands and snippets of the how-to and reference pages, on files made here under the names that they use.
# shellcheck disable=SC2030,SC2031,SC2154 # each test has its own variables, and bats sets output

load ../helpers
load ../manual
load ../pictures

export PTXRUN_DEVICE=cpu
BUILT=${BUILD:-$ROOT/build}

frames_of() { ffprobe -v error -count_frames -show_entries stream=width,height,nb_read_frames -of csv=p=0 "$1"; }

# photos N: the folder has so many, named from 0.
photos() {
    rm photos/a.png
    for ((i = 0; i < $1; i++)); do cp in.png "photos/$i.png"; done
}

# blurred NAME...: just those are done, and are right.
blurred() {
    equal "$(cd blurred && echo *)" "${*/%/.png}"
    for name; do pngtool same golden.png "blurred/$name.png"; done
}

@test "batches: a folder is run, copied and held to a golden one" {
    with_props
    shown batches '^ptxrun run .* blurred/$'
    blurred a
    shown batches 'copy photos/'
    pngtool same in.png copies/a.png
    shown batches '--expect golden/'
    cp in.png golden/a.png
    shown batches '--expect golden/' 1
    contains "$(pngtool type diffs/a.png)" 8x6
}

@test "batches: other formats are taken when asked for" {
    needs_library jpeg
    needs_library tiff
    with_props
    ptxrun copy in.png photos/b.tif
    ptxrun copy in.png photos/c.jpg
    shown batches '--input-formats'
    equal "$(echo blurred/*)" 'blurred/b.png blurred/c.png'
    pngtool same golden.png blurred/b.png
}

@test "batches: folders pair up by name, and a file goes with each pair" {
    mkdir left right
    pngtool make left/a.png 4x2 rgb8 10,20,30,40,50,60
    pngtool make right/a.png 4x2 rgb8 11,21,31,41,51,61
    pngtool make mask.png 4x2 rgb8 255,255,255,0,0,0
    pngtool make expected.png 4x2 rgb8 10,20,30,41,51,61
    kernel blend.cu <<<'__global__ void blend(const uchar4 *a, const uchar4 *b, const uchar4 *mask, uchar4 *out, int n) {
        if (I < n) out[I] = mask[I].x ? a[I] : b[I]; }'
    shown batches 'blend.cu'
    pngtool same expected.png out/a.png
}

@test "batches: the summary is as shown" {
    with_props
    photos 35
    cp golden.png photos/0.png
    touch photos/{empty.png,a.txt,b.txt}
    exits 2 run blur.cu photos --expect golden.png
    reads_as "$(snippet batches 'passed over')" "${lines[-1]}"
}

@test "batches: Slurm's tasks share the files, and each row of its table does as it says" {
    in_checkout
    with_props
    photos 9
    mkdir bin
    ln -s "$ROOT/tests/tools/sbatch.sh" bin/sbatch
    PATH=$PWD/bin:$PATH
    shown batches '^sbatch'
    blurred {0..8}
    rm blurred/4.png
    shown batches '^sbatch'
    equal "$(grep -c '^1 done' <<<"$output")" 1
    blurred {0..8}
    rest=$(snippet batches '^sbatch' | cut -d' ' -f3-)
    row() { rm -rf blurred && succeeds "$(mentioned batches "$1" | sed "s,\.\.\.,$rest,")"; }
    row '^SHARDS='
    blurred 2 5
    row '^sbatch --cpus'
    blurred {0..8}
    PATH=$PWD/bin:/usr/bin:/bin row '^PTXRUN='
    blurred {0..8}
    unset PTXRUN_DEVICE
    export PTXRUN_DRIVER=none
    rm -r blurred
    shown batches '^sbatch' 5
    row '^PTXRUN_DEVICE='
    blurred {0..8}
}

@test "batches: GNU parallel runs a shard for each GPU, and counts those that fail" {
    [[ $(parallel --version 2>&1) == 'GNU parallel'* ]] || skip "GNU parallel is not installed"
    with_props
    photos 9
    # This ptxrun notes the GPU that it is given, and takes the CPU in its place.
    mkdir bin
    # shellcheck disable=SC2016 # the script expands them
    printf '#!/bin/sh\necho $CUDA_VISIBLE_DEVICES >>gpus\nexec "%s" "$@" --device cpu\n' "$BUILT/ptxrun" >bin/ptxrun
    chmod +x bin/ptxrun
    export PARALLEL_HOME=$PWD PATH=$PWD/bin:$PATH
    shown batches '^parallel'
    equal "$(sort gpus | xargs)" '0 1 2 3'
    blurred {0..8}
    rm blurred/[12].png
    truncate -s 20 photos/[12].png
    shown batches '^parallel' 2
}

@test "comparing: folders are compared" {
    with_props
    cp -r golden out
    shown comparing 'compare out/'
    cp in.png out/a.png
    shown comparing 'compare out/' 1
    contains "$(pngtool type diffs/a.png)" 8x6
    contains "$(<report.html)" a.png
    contains "$(<results.xml)" '<failure'
}

@test "frames: video goes through both pipes whole" {
    needs_command ffmpeg
    in_checkout
    ffmpeg -v error -f lavfi -i testsrc=size=1920x1080:rate=30 -frames:v 2 -c:v mpeg4 in.mp4
    shown frames 'nv12.cu'
    shown frames 'image2pipe'
    for video in out.mp4 edges.mp4; do
        equal "$(frames_of $video)" 1920,1080,2
    done
}

@test "frames: an animation stays one, and a torn frame is reported as shown" {
    pngtool make a.png 1x1 rgb8 10,20,30
    pngtool make b.png 1x1 rgb8 40,50,60
    pngtool animate spinner.png a.png:0,0,0,0 b.png:0,0,0,0
    shown frames 'spinner.png'
    exits 0 copy negative.png 'frame%d.png'
    holds frame1.png 245,235,225,255
    holds frame2.png 215,205,195,255
    shown frames '/dev/zero' 2
    equal "$(tr -d '\377' <out.raw | wc -c) $(wc -c <out.raw)" '0 24576'
}

@test "debugging: the trace is as shown" {
    in_checkout
    shown debugging '--trace 20,1'
}

@test "warm: the loop writes each result, in one worker" {
    with_props
    export PTXRUN_WARM_DIR=$PWD/warm
    succeeds "$(snippet warm '^export' && snippet warm '^for sigma')"
    exits 0 doctor --stop-warm --json
    prints '"commands":4'
    for sigma in 1 2 4 8; do
        cp out$sigma.png out.png
        shows 8 6 "c == 3 ? 255 : at(x, y, c) / $sigma"
    done
}

@test "captures: a launch is recorded, replayed, watched, timed and swapped" {
    viewer viewer 4
    shown captures '--capture cap'
    prints 'red 100'
    shown captures 'inspect cap/'
    prints blur sigma
    shown captures 'run cap/0001-blur --check'
    prints 'match: '
    holds out.png 100,48,24,255
    cp "$PROPS/blur.cu" mine.cu
    shown captures '--vs mine.cu'
    prints mine.cu identical
    watching captures 'watch'
    prints 'the same as cap/0001-blur/'
    sed -i 's,/ sigma,/ (2 * sigma),g' mine.cu
    watched 2
    prints '[2] mine.cu' 'by up to 50'
    shown captures '--swap blur=mine.cu'
    prints 'red 50'
}

@test "programs: one is built from C++, CUDA, a header and a library" {
    with_props
    with_launcher blur.cu
    shown programs 'main.cpp'
    pngtool same golden.png out.png
}

@test "programs: a built program's mistake is logged" {
    viewer blur 8
    shown programs '--log calls.jsonl' 1
    contains "$(<calls.jsonl)" '"severity":"error"' cuMemcpyDtoH
}

@test "programs: FFmpeg scales a video" {
    needs_filter scale_cuda
    ffmpeg -v error -f lavfi -i testsrc=size=64x48 -frames:v 1 -c:v mpeg4 in.mp4
    shown programs 'scale_cuda'
    equal "$(frames_of out.mp4)" 640,360,1
}

@test "tuning: watch prints the lines shown" {
    cp "$ROOT/ptx/examples/plain/invert.cu" .
    cp "$ROOT/images/sample.png" in.png
    watching tuning 'watch'
    pngtool same "$ROOT/images/gallery/invert.png" out.png
    sed -i 's/255 - pixel.x/(255 - pixel.x) ^ 1/' invert.cu
    watched 2
    reads_as "$(snippet tuning 'watch' output)" "$output"
}

@test "tuning: bench sweeps both kernels" {
    with_props
    two_blurs
    shown tuning '--sweep'
    prints naive tiled UNROLL=4 32,8
    equal "$(grep -c 'identical$' <<<"$output")" 11
}

@test "arguments: a cubemap gets mipmaps, and the output a size of its own" {
    # Each face is a pattern of 40 and 200, so its last level is 120 throughout.
    pngtool make faces.png 2x12 r8 40,200
    kernel sky.cu <<<'__global__ void panorama(cudaTextureObject_t sky, float *out, int width, int height) {
        if (X < width && Y < height) out[Y * width + X] = texCubemapLod<float>(sky, X - 511.5f, Y - 255.5f, 300, 1); }'
    shown arguments 'sky.cu'
    pngtool make expected.png 1024x512 r8 120
    pngtool same expected.png panorama.png
}

@test "arguments: a binary is bound by index" {
    # The CPU device needs PTX, so it is given that under the binary's name. device/manual.bats runs a cubin.
    pngtool make in.png 64x48 rgba8 random
    exits 0 compile copy -o copy.ptx
    sed -i '/^\/\/ ptxrun-/d' copy.ptx
    succeeds "$(snippet arguments 'copy.cubin' | sed s/copy.cubin/copy.ptx/)"
    pngtool same in.png out.png
}

@test "formats: a kernel's comments give its block, its argument and its sampler" {
    snippet formats 'void slide' >slide.cu
    pngtool make in.png 3x1 r8 20,100,200
    exits 0 run slide.cu in.png -o out.png
    says_nothing
    holds out.png '40 125 200'
    exits 0 run slide.cu in.png --explain
    chose block 32,8
}

@test "references: the old kernel copies" {
    snippet references 'void copy' >copy.cu
    pngtool make in.png 37x21 rgba8 random
    exits 0 run copy.cu in.png -o out.png
    pngtool same in.png out.png
}

@test "cpu: a fault reads as shown" {
    printf '%s\n' '__global__ void k(int *out) {' '    out[threadIdx.x] = 1; }' >k.cu
    exits 4 run k.cu --arg out.size=4 --block 5 --grid 1 --print out
    equal "$stderr" "$(snippet cpu 'k.cu:2')"
}

@test "performance: the benchmarks that take a small case finish it" {
    needs_command python3
    [[ ${CC:-} != *-fsanitize* ]] || skip "nothing is timed under a sanitizer"
    ln -s "$BUILT" build
    ln -s "$ROOT/bench" bench
    export PTXRUN_DRIVER=none PYTHONDONTWRITEBYTECODE=1
    succeeds "$(mentioned performance '^build/bench/inflate ' | sed "s,FILE.*,$ROOT/images/sample.png,")"
    [[ $output == *'no ISA-L'* ]] || prints sample.png
    succeeds "$(mentioned performance '^build/bench/cpu_kernels ' | sed 's/\[.*/invert/')"
    prints invert 'geometric mean'
    # What is seen here is the script, so neither the program nor its peer need do anything.
    echo 'int main(void) { return 0; }' >empty.c
    mkdir bin
    ln -s "$(type -P true)" bin/nvcc
    PATH=$PWD/bin:$PATH succeeds "$(snippet performance 'programs.py' | sed 's/\[.*/empty.c/')"
    prints 'from the cache' 'the first time'
}

@test "performance: each part of peers.py that is named exists" {
    needs_command python3
    PYTHONDONTWRITEBYTECODE=1 succeeds "python3 '$ROOT/bench/peers.py' --help"
    parts=$(grep -oE 'peers.py build [a-z]+' "$ROOT/docs/performance.md" | cut -d' ' -f3)
    [[ $parts ]]
    for part in $parts; do contains "$output" " $part,"; done
}
