#!/usr/bin/env bats
# The examples of each command's --help, as docs/options.md has them.
# shellcheck disable=SC2154 # bats sets output

load ../helpers
load ../manual
load ../pictures

export PTXRUN_DEVICE=cpu

# wrote FILE: out.png has its pixels. It is removed, so that the next command must write it anew.
wrote() { pngtool same "$1" out.png && rm out.png; }

@test "copy" {
    with_props
    shown options 'copy in.png out.png$'
    wrote in.png
    shown options '--via texref'
    wrote in.png
    sed 's/= texels\[i\];/= make_uchar4(texels[i].x \/ 2, texels[i].y \/ 2, texels[i].z \/ 2, 255);/' "$ROOT/ptx/copy.cu" >my_copy.cu
    shown options 'my_copy.cu'
    wrote golden.png
    for name in b c d e; do cp golden.png photos/$name.png; done
    shown options '--shard'
    equal "$(echo copies/*)" 'copies/a.png copies/e.png'
    pngtool same golden.png copies/e.png
}

@test "run" {
    with_props
    shown options 'run invert'
    shows 8 6 'c == 3 ? 255 : 255 - at(x, y, c)'
    rm out.png
    { sed 's/void blur/void other/' blur.cu && sed 1,3d blur.cu; } >filters.cu
    shown options 'filters.cu'
    chose sigma 2
    [[ ! -e out.png ]]
    kernel shrink.cu <<<'__global__ void shrink(cudaTextureObject_t in, float4 *out, int out_width, int out_height) {
        if (X < out_width && Y < out_height) out[Y * out_width + X] = tex2D<float4>(in, 2 * X + 1, 2 * Y + 1); }'
    shown options 'shrink.cu'
    shows 4 3 'c == 3 ? 255 : (at(0, 0, c) + at(1, 0, c)) / 2'
    mkdir blurred
    cp in.png photos/done.png
    cp in.png blurred/done.png
    shown options '--skip-existing'
    pngtool same golden.png blurred/a.png
    pngtool same in.png blurred/done.png
    # The character d is 100, and 2 is 50.
    head -c $((1920 * 1080 * 4)) /dev/zero | tr '\0' d >frame
    succeeds "$(snippet options '--raw') <frame >halved"
    yes 222d | tr -d '\n' | head -c $((1920 * 1080 * 4)) | cmp - halved
    shown options '^ptxrun run .* --expect'
    prints 'match: '
}

@test "exec of source" {
    with_props
    with_launcher kernels.cu
    shown options 'kernels.cu'
    wrote golden.png
    # With no library for PNG, this one takes the files for a pixel each.
    cat kernels.cu - >blur.cu <<'END'
#include <stdio.h>
int main(int, char **argv) {
    unsigned char pixel[4];
    size_t count = fread(pixel, 4, 1, fopen(argv[1], "rb"));
    blur_pixels(pixel, 1, 1);
    return fwrite(pixel, 4, count, fopen(argv[2], "wb")) != 1;
}
END
    printf dddd >in.png
    shown options 'exec blur.cu'
    equal "$(<out.png)" 222d
}

@test "exec of a built program" {
    viewer blur 8
    shown options '--log' 1
    contains "$(<calls.jsonl)" cuMemcpyDtoH
    viewer viewer 4
    shown options '--capture'
    contains "$(<cap/0001-blur/launch.txt)" 'end=ended'
    sed 's,/ sigma,/ (2 * sigma),g' "$PROPS/blur.cu" >mine.cu
    shown options '--swap'
    prints 'red 50'
}

@test "watch" {
    with_props
    watching options 'watch .* --preview'
    wrote golden.png
    (($(wc -l <<<"$output") > 1))
    echo '--arg sigma=1' >blur.args
    watching options '@blur.args'
    prints '48 pixels (100%) changed from golden.png, by up to 100'
    echo '--arg sigma=2' >new.args
    mv new.args blur.args
    watched 2
    contains "${output##*$'\n'}" '[2] blur.args' 'the same as golden.png'
}

@test "bench" {
    with_props
    shown options 'bench blur.cu in.png$'
    prints MPixel/s
    sed -i 's,p.x / sigma,p.x * UNROLL / (sigma * UNROLL),' blur.cu
    shown options 'UNROLL'
    equal "$(grep -c 'identical$' <<<"$output")" 8
    two_blurs
    shown options '--vs'
    prints blur.cu:naive blur.cu:tiled identical
    cp "$ROOT/ptx/rotate.cu" .
    shown options 'in.memory'
    prints in.memory=array in.memory=pitch identical
}

@test "compare" {
    with_props
    pngtool make out.png 8x6 rgb8 101,48,24,8,16,32
    shown options 'compare out.png golden.png$' 1
    prints 'differ: 24 of 48 pixels' 'max error 1,'
    shown options '--allow'
    prints 'match: '
    contains "$(pngtool type diff.png)" 8x6
    cp -r photos out
    shown options 'compare out/' 1
    contains "$(<results.xml)" a.png '<failure'
    contains "$(<report.html)" a.png
}

@test "test" {
    with_props
    mkdir tests
    echo '../blur.cu ../in.png --expect blur.png' >tests/blur.args
    echo 'copy ../in.png --expect ../in.png' >tests/copy.args
    shown options '--update'
    lacks "$output" copy.args
    pngtool same golden.png tests/blur.png
    shown options 'test tests/'
    prints '2 passed'
    cp in.png tests/blur.png
    shown options 'test --check' 1
    contains "$(<results.xml)" 'tests="2"' 'failures="1"'
    contains "$(<report.html)" blur.args
}

@test "compile" {
    with_props
    shown options '-o blur.ptx'
    exits 0 run blur.ptx in.png -o out.png
    wrote golden.png
    echo 'template <class T> __global__ void blur(T *out) { *out = 1; }' >blur.cu
    shown options 'blur.cubin'
    equal "$(head -c 4 blur.cubin)" $'\177ELF'
    grep -q _Z4blurIfEvPT_ blur.cubin
}

@test "inspect" {
    with_props
    shown options 'inspect$'
    for source in "$ROOT"/ptx/*.cu; do prints "  $(basename "$source" .cu) "; done
    shown options 'inspect blur.cu'
    prints sigma uchar4
    cp in.png out.png
    shown options 'inspect out.png'
    prints '"width":8,"height":6' '"format":"rgb8"'
}

@test "doctor" {
    shown options '^ptxrun doctor'
    prints 'NVRTC ' "$PTXRUN_CACHE_DIR"
    library=$(ptxrun doctor --json | sed -n 's/.*"nvrtc":{[^}]*"path":"\([^"]*\)".*/\1/p')
    mkdir -p cuda-12.4/lib64
    ln -s "$library" "${library%/*}"/libnvrtc-builtins.so.* cuda-12.4/lib64
    HOME=$PWD shown options '^PTXRUN_NVRTC='
    prints PTXRUN_NVRTC '"nvrtc":{'
}
